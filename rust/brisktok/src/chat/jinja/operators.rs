//! Python's comparisons and arithmetic.

use std::cmp::Ordering;
use std::mem::discriminant;
use std::rc::Rc;

use brisktok_core::{Error, Result};

use super::builtins::percent_format;
use super::syntax::{Arithmetic, Comparison};
use super::value::Seq;
use super::{Kind, Text, Value, budget, unsupported};

impl<'a> Value<'a> {
    #[inline]
    pub fn equals(&self, other: &Self) -> Result<bool> {
        if let (Self::Str(left), Self::Str(right)) = (self, other) {
            budget::scan(left.len().min(right.len()))?;
            return Ok(**left == **right);
        }
        self.equals_other_than_text(other)
    }

    fn equals_other_than_text(&self, other: &Self) -> Result<bool> {
        Ok(match (self, other) {
            (Self::Undefined(_), Self::Undefined(_)) | (Self::None, Self::None) => true,
            (Self::BigInt(left), Self::BigInt(right)) => left == right,
            (Self::Seq(left), Self::Seq(right)) => {
                Rc::ptr_eq(left, right) || sequences_equal(left, right)?
            }
            (Self::Dict(left), Self::Dict(right)) => {
                if left.entries().len() != right.entries().len() {
                    return Ok(false);
                }
                budget::spend(left.entries().len())?;
                for (key, value) in left.entries() {
                    match right.get(key)? {
                        Some(twin) if value.equals(twin)? => {}
                        _ => return Ok(false),
                    }
                }
                true
            }
            (Self::Namespace(left), Self::Namespace(right)) => left == right,
            (Self::Macro(left), Self::Macro(right)) => std::ptr::eq(*left, *right),
            _ => self.order_as_numbers(other) == Some(Some(Ordering::Equal)),
        })
    }

    /// Nothing unless both are numbers, and then no order if one is NaN.
    fn order_as_numbers(&self, other: &Self) -> Option<Option<Ordering>> {
        if let (Some(left), Some(right)) = (self.as_int(), other.as_int()) {
            return Some(Some(left.cmp(&right)));
        }
        Some(self.as_float()?.partial_cmp(&other.as_float()?))
    }

    pub fn order(&self, other: &Self) -> Result<Option<Ordering>> {
        match (self, other) {
            (Self::Str(left), Self::Str(right)) => {
                budget::scan(left.len().min(right.len()))?;
                Ok(Some(str::cmp(left, right)))
            }
            (Self::Seq(left), Self::Seq(right)) if are_both_lists_or_tuples(left, right) => {
                for (left, right) in left.read()?.iter().zip(right.items()) {
                    if !left.equals(right)? {
                        return left.order(right);
                    }
                }
                Ok(Some(left.items().len().cmp(&right.items().len())))
            }
            _ => self
                .order_as_numbers(other)
                .ok_or_else(|| mismatch(self, "be compared with", other)),
        }
    }

    pub fn contains(&self, item: &Self) -> Result<bool> {
        match self {
            Self::Str(text) => {
                budget::scan(text.len())?;
                Ok(text.contains(&**item.string()?))
            }
            Self::Dict(dict) => Ok(dict.get(item)?.is_some()),
            _ => {
                let items = self.iterate()?;
                let mut seen = 0;
                while let Some(other) = items.next(seen) {
                    seen += 1;
                    if item.equals(other)? {
                        return budget::spend(seen).map(|()| true);
                    }
                }
                budget::spend(seen).map(|()| false)
            }
        }
    }

    #[inline]
    pub fn compare(&self, comparison: Comparison, other: &Self) -> Result<bool> {
        Ok(match comparison {
            Comparison::Equal => self.equals(other)?,
            Comparison::NotEqual => !self.equals(other)?,
            Comparison::In => other.contains(self)?,
            Comparison::NotIn => !other.contains(self)?,
            Comparison::Less => self.order(other)?.is_some_and(Ordering::is_lt),
            Comparison::AtMost => self.order(other)?.is_some_and(Ordering::is_le),
            Comparison::Greater => self.order(other)?.is_some_and(Ordering::is_gt),
            Comparison::AtLeast => self.order(other)?.is_some_and(Ordering::is_ge),
        })
    }

    pub fn calculate(&self, operator: Arithmetic, other: &Self) -> Result<Self> {
        if let (Some(left), Some(right)) = (self.as_int(), other.as_int()) {
            return with_integers(left, operator, right);
        }
        match (self, operator, other) {
            (Self::Str(left), Arithmetic::Add, Self::Str(right)) => {
                let is_markup = left.is_markup() || right.is_markup();
                let mut text = Text::default();
                for side in [left, right] {
                    text.append(&if is_markup {
                        side.escaped()?
                    } else {
                        side.clone()
                    })?;
                }
                Ok(Self::Str(text.finish_as(is_markup)))
            }
            (Self::Seq(left), Arithmetic::Add, Self::Seq(right))
                if are_both_lists_or_tuples(left, right) =>
            {
                budget::check_room(left.items().len() + right.items().len())?;
                Self::seq(left.kind(), [left.items(), right.items()].concat())
            }
            (Self::Str(format), Arithmetic::Remainder, _) => percent_format(format, other),
            (Self::Str(_) | Self::Seq(_), Arithmetic::Multiply, _) => self.repeated(other.int()?),
            (_, Arithmetic::Multiply, Self::Str(_) | Self::Seq(_)) => other.repeated(self.int()?),
            (Self::BigInt(_), ..) | (.., Self::BigInt(_)) => Err(too_large()),
            _ => match (self.as_float(), other.as_float()) {
                (Some(left), Some(right)) => with_floats(left, operator, right),
                _ if operator == Arithmetic::Add => Err(mismatch(self, "be added to", other)),
                _ => Err(mismatch(self, "be in a calculation with", other)),
            },
        }
    }

    fn repeated(&self, times: i64) -> Result<Self> {
        let times = usize::try_from(times).unwrap_or(0);
        match self {
            Self::Str(piece) => {
                let mut text = Text::default();
                text.repeat(piece, times)?;
                Ok(Self::Str(text.finish_as(piece.is_markup())))
            }
            Self::Seq(seq) if are_both_lists_or_tuples(seq, seq) => {
                let len = seq.items().len().saturating_mul(times);
                budget::check_room(len)?;
                let items = seq.items().iter().cycle().take(len).cloned();
                Self::seq(seq.kind(), items.collect())
            }
            _ => Err(self.cannot("be repeated")),
        }
    }
}

fn are_both_lists_or_tuples(left: &Seq<'_>, right: &Seq<'_>) -> bool {
    matches!(left.kind(), Kind::List | Kind::Tuple) && left.kind() == right.kind()
}

fn sequences_equal<'a>(left: &Rc<Seq<'a>>, right: &Rc<Seq<'a>>) -> Result<bool> {
    let is_alike = match left.kind() {
        Kind::Generator | Kind::View("dict_values") => false,
        Kind::View(_) => left.kind() == right.kind(),
        kind => discriminant(&kind) == discriminant(&right.kind()),
    };
    if !is_alike || left.items().len() != right.items().len() {
        return Ok(false);
    }
    for (item, twin) in left.read()?.iter().zip(right.items()) {
        let is_matched = match left.kind() {
            Kind::View(_) => Value::Seq(Rc::clone(right)).contains(item)?,
            _ => item.equals(twin)?,
        };
        if !is_matched {
            return Ok(false);
        }
    }
    Ok(true)
}

#[cold]
fn mismatch(left: &Value<'_>, verb: &str, right: &Value<'_>) -> Error {
    match right {
        Value::Undefined(_) => right.cannot(&format!("{verb} a {}", left.type_name())),
        _ => left.cannot(&format!("{verb} a {}", right.type_name())),
    }
}

pub fn too_large() -> Error {
    unsupported("working with an integer past 64 bits")
}

fn with_integers<'a>(left: i64, operator: Arithmetic, right: i64) -> Result<Value<'a>> {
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

fn with_floats<'a>(left: f64, operator: Arithmetic, right: f64) -> Result<Value<'a>> {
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
