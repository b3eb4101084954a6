//! Values as text: Python's `str`, `repr` and `json.dumps`.

use std::borrow::Cow;

use brisktok_core::{Error, Result};
use unicode_properties::{GeneralCategoryGroup as Group, UnicodeGeneralCategory};

use super::builtins::sort_by_key;
use super::{SeqKind, Str, TracedText, Value, budget, unsupported};

#[inline]
pub fn display(value: &Value<'_>, out: &mut TracedText) -> Result<()> {
    match value {
        Value::Str(text) => out.append(text),
        Value::Undefined(_) => Ok(()),
        _ => repr(value, out),
    }
}

pub fn repr(value: &Value<'_>, out: &mut TracedText) -> Result<()> {
    budget::spend(4)?;
    match value {
        Value::Undefined(_) => out.write("Undefined"),
        Value::None => out.write("None"),
        Value::Bool(value) => out.write(if *value { "True" } else { "False" }),
        Value::Int(value) => out.write(&value.to_string()),
        Value::BigInt(digits) => out.write(digits),
        Value::Float(value) => out.write(&float(*value)),
        Value::Str(text) if text.is_markup() => {
            out.write("Markup(")?;
            quoted(text, out)?;
            out.write(")")
        }
        Value::Str(text) => quoted(text, out),
        Value::Seq(seq) => match seq.kind() {
            SeqKind::List => listed("[", seq.items(), "]", out),
            SeqKind::Tuple if seq.items().len() == 1 => listed("(", seq.items(), ",)", out),
            SeqKind::Tuple => listed("(", seq.items(), ")", out),
            SeqKind::View(name) => listed(&format!("{name}(["), seq.items(), "])", out),
            SeqKind::Range { start, stop, step } => out.write(&match step {
                1 => format!("range({start}, {stop})"),
                _ => format!("range({start}, {stop}, {step})"),
            }),
            SeqKind::Generator => Err(unprintable(value)),
        },
        Value::Dict(dict) => {
            out.write("{")?;
            for (place, (key, value)) in dict.entries().iter().enumerate() {
                out.write(if place == 0 { "" } else { ", " })?;
                repr(key, out)?;
                out.write(": ")?;
                repr(value, out)?;
            }
            out.write("}")
        }
        _ => Err(unprintable(value)),
    }
}

/// Python would print an address or the object's insides, which no model was trained on.
fn unprintable(value: &Value<'_>) -> Error {
    unsupported(format_args!("printing a {} value", value.type_name()))
}

fn listed(open: &str, items: &[Value<'_>], close: &str, out: &mut TracedText) -> Result<()> {
    out.write(open)?;
    for (place, item) in items.iter().enumerate() {
        out.write(if place == 0 { "" } else { ", " })?;
        repr(item, out)?;
    }
    out.write(close)
}

/// The shortest digits that read back as `value`, with an exponent where Python uses one.
fn float(value: f64) -> String {
    if !value.is_finite() {
        return value.to_string().to_lowercase();
    }
    let shortest = format!("{value:?}");
    match shortest.contains('e') {
        true => with_python_exponent(&shortest),
        false => shortest,
    }
}

/// Gives the exponent of a number such as `1e-7` a sign and two digits.
pub fn with_python_exponent(number: &str) -> String {
    match number.split_once('e') {
        Some((digits, exponent)) => match exponent.strip_prefix('-') {
            Some(exponent) => format!("{digits}e-{exponent:0>2}"),
            None => format!("{digits}e+{exponent:0>2}"),
        },
        None => number.to_owned(),
    }
}

pub fn is_printable(c: char) -> bool {
    match c.is_ascii() {
        true => !c.is_ascii_control(),
        false => !matches!(c.general_category_group(), Group::Other | Group::Separator),
    }
}

/// A character as an escape in Python's source.
pub fn python_escape(c: char) -> String {
    match u32::from(c) {
        code @ ..0x100 => format!("\\x{code:02x}"),
        code @ ..0x10000 => format!("\\u{code:04x}"),
        code => format!("\\U{code:08x}"),
    }
}

fn common_escape(c: char) -> Option<Cow<'static, str>> {
    Some(Cow::Borrowed(match c {
        '\\' => "\\\\",
        '\n' => "\\n",
        '\r' => "\\r",
        '\t' => "\\t",
        _ => return None,
    }))
}

fn quoted(text: &Str<'_>, out: &mut TracedText) -> Result<()> {
    let is_double = text.contains('\'') && !text.contains('"');
    let quote = if is_double { "\"" } else { "'" };
    out.write(quote)?;
    out.append_escaped(text, |c| match c {
        '\'' if !is_double => Some("\\'".into()),
        _ => common_escape(c).or_else(|| (!is_printable(c)).then(|| python_escape(c).into())),
    })?;
    out.write(quote)
}

/// The arguments of `json.dumps`.
pub struct Json<'a> {
    pub ensure_ascii: bool,
    pub indent: Option<Str<'a>>,
    pub after_item: Str<'a>,
    pub after_key: Str<'a>,
    pub sort_keys: bool,
}

impl Json<'_> {
    pub fn write(&self, value: &Value<'_>, depth: usize, out: &mut TracedText) -> Result<()> {
        budget::spend(4)?;
        match value {
            Value::None => out.write("null"),
            Value::Bool(value) => out.write(if *value { "true" } else { "false" }),
            Value::Float(value) if value.is_nan() => out.write("NaN"),
            Value::Float(f64::INFINITY) => out.write("Infinity"),
            Value::Float(f64::NEG_INFINITY) => out.write("-Infinity"),
            Value::Int(_) | Value::BigInt(_) | Value::Float(_) => repr(value, out),
            Value::Str(text) => self.string(text, out),
            Value::Seq(seq) if matches!(seq.kind(), SeqKind::List | SeqKind::Tuple) => {
                out.write("[")?;
                self.items(seq.items(), depth, out, |item, out| {
                    self.write(item, depth + 1, out)
                })?;
                out.write("]")
            }
            Value::Dict(dict) => {
                let mut entries = Cow::Borrowed(dict.entries());
                if self.sort_keys {
                    let keyed = entries.iter().map(|entry| (entry.0.clone(), entry.clone()));
                    entries = sort_by_key(keyed.collect(), false)?.into();
                }
                out.write("{")?;
                self.items(&entries, depth, out, |(key, value), out| {
                    self.key(key, out)?;
                    out.append(&self.after_key)?;
                    self.write(value, depth + 1, out)
                })?;
                out.write("}")
            }
            _ => Err(value.cannot("be written as JSON")),
        }
    }

    fn items<T>(
        &self,
        items: &[T],
        depth: usize,
        out: &mut TracedText,
        write: impl Fn(&T, &mut TracedText) -> Result<()>,
    ) -> Result<()> {
        for (place, item) in items.iter().enumerate() {
            if place > 0 {
                out.append(&self.after_item)?;
            }
            self.new_line(depth + 1, out)?;
            write(item, out)?;
        }
        match items {
            [] => Ok(()),
            _ => self.new_line(depth, out),
        }
    }

    fn new_line(&self, depth: usize, out: &mut TracedText) -> Result<()> {
        let Some(indent) = &self.indent else {
            return Ok(());
        };
        out.write("\n")?;
        out.repeat(indent, depth)
    }

    fn key(&self, key: &Value<'_>, out: &mut TracedText) -> Result<()> {
        match key {
            Value::Str(text) => self.string(text, out),
            Value::Seq(_) => Err(key.cannot("be a key in JSON")),
            _ => {
                out.write("\"")?;
                self.write(key, 0, out)?;
                out.write("\"")
            }
        }
    }

    fn string(&self, text: &Str<'_>, out: &mut TracedText) -> Result<()> {
        let in_units = |c: char| {
            let units = c.encode_utf16(&mut [0; 2]).to_vec();
            let escapes = units.iter().map(|unit| format!("\\u{unit:04x}"));
            Cow::Owned(escapes.collect())
        };
        out.write("\"")?;
        out.append_escaped(text, |c| match c {
            '"' => Some("\\\"".into()),
            '\x08' => Some("\\b".into()),
            '\x0c' => Some("\\f".into()),
            '\\' | ..' ' => common_escape(c).or_else(|| Some(in_units(c))),
            '\x7f'.. if self.ensure_ascii => Some(in_units(c)),
            _ => None,
        })?;
        out.write("\"")
    }
}
