//! Python's arithmetic on numbers.

use brisktok_core::{Error, Result};

use super::syntax::Arithmetic;
use super::{Value, unsupported};

pub fn too_large() -> Error {
    unsupported("working with an integer past 64 bits")
}

pub fn with_integers<'a>(left: i64, operator: Arithmetic, right: i64) -> Result<Value<'a>> {
    // Python rounds a quotient down, and gives a remainder the sign of the divisor.
    let is_rounded_up = || left.wrapping_rem(right) != 0 && (left < 0) != (right < 0);
    let result = match operator {
        Arithmetic::Add => left.checked_add(right),
        Arithmetic::Subtract => left.checked_sub(right),
        Arithmetic::Multiply => left.checked_mul(right),
        Arithmetic::FloorDivide if right != 0 => {
            let quotient = left.checked_div(right);
            quotient.map(|quotient| quotient - i64::from(is_rounded_up()))
        }
        Arithmetic::Remainder if right != 0 => {
            Some(left.wrapping_rem(right) + if is_rounded_up() { right } else { 0 })
        }
        Arithmetic::Power if right >= 0 => {
            let exponent = u32::try_from(right).ok();
            exponent.and_then(|exponent| left.checked_pow(exponent))
        }
        _ => return with_floats(left as f64, operator, right as f64),
    };
    result.map(Value::Int).ok_or_else(too_large)
}

pub fn with_floats<'a>(left: f64, operator: Arithmetic, right: f64) -> Result<Value<'a>> {
    let remainder = || match left % right {
        0.0 => 0.0_f64.copysign(right),
        rest if (rest < 0.0) != (right < 0.0) => rest + right,
        rest => rest,
    };
    Ok(Value::Float(match operator {
        Arithmetic::Add => left + right,
        Arithmetic::Subtract => left - right,
        Arithmetic::Multiply => left * right,
        Arithmetic::Power => match left.powf(right) {
            power if power.is_finite() => power,
            _ => return Err(unsupported("a power that is no finite, real number")),
        },
        _ if right == 0.0 => return Err(Error::invalid("division by zero")),
        Arithmetic::Divide => left / right,
        Arithmetic::FloorDivide => ((left - remainder()) / right)
            .round()
            .copysign(left / right),
        Arithmetic::Remainder => remainder(),
    }))
}
