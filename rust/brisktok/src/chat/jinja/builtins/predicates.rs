//! Jinja's tests, as in `value is defined`.

use std::rc::Rc;

use brisktok_core::{Error, Result};

use super::case::{is_lower, is_upper};
use super::filter_named;
use crate::chat::jinja::syntax::{Arithmetic, Comparison};
use crate::chat::jinja::{Value, budget};

#[derive(Clone, Copy)]
pub enum Test {
    OfType(fn(&Value<'_>) -> bool),
    OfText(fn(&str) -> bool),
    /// The remainder after dividing by two.
    Parity(i64),
    DivisibleBy,
    SameAs,
    Compare(Comparison),
}

pub fn test_named(name: &str) -> Option<Test> {
    use Value::*;
    Some(match name {
        "defined" => Test::OfType(|value| !matches!(value, Undefined(_))),
        "undefined" => Test::OfType(|value| matches!(value, Undefined(_))),
        "none" => Test::OfType(|value| matches!(value, None)),
        "boolean" => Test::OfType(|value| matches!(value, Bool(_))),
        "true" => Test::OfType(|value| matches!(value, Bool(true))),
        "false" => Test::OfType(|value| matches!(value, Bool(false))),
        "integer" => Test::OfType(|value| matches!(value, Int(_) | BigInt(_))),
        "float" => Test::OfType(|value| matches!(value, Float(_))),
        "number" => Test::OfType(|value| matches!(value, Bool(_) | Int(_) | BigInt(_) | Float(_))),
        "string" => Test::OfType(|value| matches!(value, Str(_))),
        "escaped" => Test::OfType(|value| matches!(value, Str(text) if text.is_markup())),
        "mapping" => Test::OfType(|value| matches!(value, Dict(_))),
        "iterable" => Test::OfType(|value| {
            matches!(value, Undefined(_) | Str(_) | Seq(_) | Dict(_) | Loop(_))
        }),
        "sequence" => Test::OfType(|value| match value {
            Seq(seq) => seq.has_index(),
            _ => matches!(value, Undefined(_) | Str(_) | Dict(_)),
        }),
        "callable" => Test::OfType(|value| {
            matches!(
                value,
                Undefined(_) | Macro(_) | Function(_) | Method(_) | Loop(_)
            )
        }),
        "lower" => Test::OfText(is_lower),
        "upper" => Test::OfText(is_upper),
        "filter" => Test::OfText(|name| filter_named(name).is_some()),
        "test" => Test::OfText(|name| test_named(name).is_some()),
        "even" => Test::Parity(0),
        "odd" => Test::Parity(1),
        "divisibleby" => Test::DivisibleBy,
        "sameas" => Test::SameAs,
        "in" => Test::Compare(Comparison::In),
        "==" | "eq" | "equalto" => Test::Compare(Comparison::Equal),
        "!=" | "ne" => Test::Compare(Comparison::NotEqual),
        "<" | "lt" | "lessthan" => Test::Compare(Comparison::Less),
        "<=" | "le" => Test::Compare(Comparison::AtMost),
        ">" | "gt" | "greaterthan" => Test::Compare(Comparison::Greater),
        ">=" | "ge" => Test::Compare(Comparison::AtLeast),
        _ => return Option::None,
    })
}

impl Test {
    #[inline]
    pub fn run<'a>(self, value: &Value<'a>, operands: &[Value<'a>]) -> Result<bool> {
        let leaves = |divisor: &Value<'a>, remainder: i64| {
            let left = value.calculate(Arithmetic::Remainder, divisor)?;
            left.equals(&Value::Int(remainder))
        };
        match (self, operands) {
            (Self::OfType(test), []) => Ok(test(value)),
            (Self::OfText(test), []) => {
                let text = value.to_str()?;
                budget::walk(&text).map(|()| test(&text))
            }
            (Self::Parity(remainder), []) => leaves(&Value::Int(2), remainder),
            (Self::DivisibleBy, [divisor]) => leaves(divisor, 0),
            (Self::Compare(comparison), [other]) => value.compare(comparison, other),
            (Self::SameAs, [other]) => match (value, other) {
                (Value::Seq(left), Value::Seq(right)) => Ok(Rc::ptr_eq(left, right)),
                (Value::Dict(left), Value::Dict(right)) => Ok(Rc::ptr_eq(left, right)),
                (Value::Undefined(_), _) => Ok(false),
                _ => Ok(value.type_name() == other.type_name() && value.equals(other)?),
            },
            _ => Err(Error::invalid("a test has the wrong number of arguments")),
        }
    }
}
