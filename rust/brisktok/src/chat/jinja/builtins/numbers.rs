//! The filters that make numbers.

use brisktok_core::{Error, Result};

use crate::chat::jinja::arithmetic::too_large;
use crate::chat::jinja::calls::{Arguments, int_or};
use crate::chat::jinja::{Value, budget, is_space, unsupported};

/// Python's `int` of a float.
pub fn truncated<'a>(number: f64) -> Result<Value<'a>> {
    match number.abs() < i64::MAX as f64 {
        true => Ok(Value::Int(number as i64)),
        false => Err(too_large()),
    }
}

/// A number's text without the spaces around it and the underscores between its digits.
fn digits(text: &str) -> Result<String> {
    budget::walk(text)?;
    if text.chars().any(|c| c.is_numeric() && !c.is_ascii()) {
        return Err(unsupported("reading a number whose digits aren't ASCII"));
    }
    let text = text.trim_matches(is_space);
    let is_between_digits = |(at, _): (usize, &str)| {
        let is_digit = |c: char| c.is_ascii_hexdigit();
        text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit)
    };
    Ok(match text.match_indices('_').all(is_between_digits) {
        true => text.replace('_', ""),
        false => text.to_owned(),
    })
}

fn to_float(value: &Value<'_>) -> Result<Option<f64>> {
    match value {
        Value::Undefined(_) => Err(value.cannot("be a number")),
        Value::Str(text) => Ok(digits(text)?.parse().ok()),
        _ => Ok(value.as_float()),
    }
}

pub fn float<'a>(value: &Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let [default] = arguments.bind(["default"])?;
    let number = to_float(value)?.map(Value::Float);
    Ok(number.or(default).unwrap_or(Value::Float(0.0)))
}

pub fn int<'a>(value: &Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let [default, base] = arguments.bind(["default", "base"])?;
    let whole = match value {
        Value::BigInt(_) => return Ok(value.clone()),
        Value::Str(text) => {
            let base = int_or(base, 10)?;
            let prefix = match base {
                2 => "0b",
                8 => "0o",
                16 => "0x",
                3..=36 => "",
                _ => return Err(unsupported(format_args!("the base {base}"))),
            };
            let digits = digits(text)?.to_lowercase();
            let unsigned = digits.trim_start_matches(['+', '-']);
            let sign = &digits[..digits.len() - unsigned.len()];
            let bare = unsigned.strip_prefix(prefix).unwrap_or(unsigned);
            i64::from_str_radix(&format!("{sign}{bare}"), base as u32).ok()
        }
        _ => value.as_int(),
    };
    match (whole, to_float(value)?) {
        (Some(whole), _) => Ok(Value::Int(whole)),
        (_, Some(number)) if number.is_finite() => truncated(number),
        _ => Ok(default.unwrap_or(Value::Int(0))),
    }
}

pub fn abs<'a>(value: &Value<'a>) -> Result<Value<'a>> {
    match value {
        Value::Float(number) => Ok(Value::Float(number.abs())),
        _ => value
            .int()?
            .checked_abs()
            .map(Value::Int)
            .ok_or_else(too_large),
    }
}

pub fn round<'a>(value: &Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let [places, method] = arguments.bind(["precision", "method"])?;
    let places = int_or(places, 0)?;
    if !(0..=18).contains(&places) {
        return Err(unsupported(format_args!("rounding to {places} places")));
    }
    let number = value.as_float().ok_or_else(|| value.cannot("be rounded"))?;
    let scale = 10_f64.powi(places as i32);
    let method = method.unwrap_or(Value::Str("common".into()));
    budget::spend(20)?;
    Ok(Value::Float(match &**method.string()? {
        "common" if !matches!(value, Value::Float(_)) => return value.int().map(Value::Int),
        // Through its digits, which are rounded exactly.
        "common" => format!("{number:.*}", places as usize)
            .parse()
            .unwrap_or(number),
        // Adding zero drops the sign of a negative one, as Python's integers have none.
        "floor" => (number * scale).floor() / scale + 0.0,
        "ceil" => (number * scale).ceil() / scale + 0.0,
        _ => return Err(Error::invalid("round's method is common, ceil or floor")),
    }))
}
