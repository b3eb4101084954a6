//! Python's `%` and `str.format`.

use brisktok_core::{Error, Result};

use super::numbers::truncated;
use super::strings::justify;
use crate::chat::jinja::access::characters;
use crate::chat::jinja::calls::Arguments;
use crate::chat::jinja::print::{repr, with_python_exponent};
use crate::chat::jinja::{SeqKind, Str, TracedText, Value, budget, unsupported};

/// The most digits that may follow a number's point.
const MAX_PRECISION: usize = 1000;

/// How to lay out one value.
#[derive(Default)]
struct FormatSpec<'a> {
    fill: Option<Str<'a>>,
    /// As [`justify`] takes it.
    align: Option<&'static str>,
    /// What a number that isn't negative starts with.
    sign: &'static str,
    pads_with_zeros: bool,
    width: usize,
    groups_thousands: bool,
    precision: Option<usize>,
    kind: Option<char>,
}

fn eat(rest: &mut &str, c: char) -> bool {
    rest.strip_prefix(c).map(|after| *rest = after).is_some()
}

fn eat_number(rest: &mut &str) -> usize {
    let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = std::mem::replace(rest, after);
    match &digits[..digits.len() - after.len()] {
        "" => 0,
        digits => digits.parse().unwrap_or(isize::MAX as usize),
    }
}

fn eat_char(rest: &mut &str) -> Option<char> {
    let c = rest.chars().next()?;
    *rest = &rest[c.len_utf8()..];
    Some(c)
}

fn repr_of<'a>(value: &Value<'a>) -> Result<Value<'a>> {
    Str::build(false, |text| repr(value, text)).map(Value::Str)
}

pub fn zero_filled<'a>(text: &Str<'a>, width: i64) -> Result<Str<'a>> {
    let sign = usize::from(text.starts_with(['+', '-']));
    let digits = text.part(sign..text.len())?;
    let width = width.saturating_sub(sign as i64);
    let mut out = TracedText::default();
    out.append_part(text, 0..sign)?;
    out.append(&justify(&digits, "rjust", width, &"0".into())?)?;
    Ok(out.finish_as(text.is_markup()))
}

impl<'a> FormatSpec<'a> {
    /// Reads what follows the colon in a pair of braces.
    fn parse(format: &Str<'a>, written: &str) -> Result<Self> {
        let align = |c: Option<char>| match c? {
            '<' => Some("ljust"),
            '>' => Some("rjust"),
            '^' => Some("^"),
            _ => None,
        };
        let mut layout = Self::default();
        let mut rest = written;
        if align(written.chars().nth(1)).is_some() {
            eat_char(&mut rest);
            layout.fill = Some(format.keep(&written[..written.len() - rest.len()])?);
        }
        layout.align = align(rest.chars().next()).inspect(|_| rest = &rest[1..]);
        if eat(&mut rest, '+') {
            layout.sign = "+";
        }
        layout.pads_with_zeros = layout.align.is_none() && eat(&mut rest, '0');
        let is_zero_after_align = rest.starts_with('0');
        layout.width = eat_number(&mut rest);
        layout.groups_thousands = !layout.pads_with_zeros && eat(&mut rest, ',');
        layout.precision = eat(&mut rest, '.').then(|| eat_number(&mut rest));
        layout.kind = eat_char(&mut rest);
        match rest.is_empty() && !is_zero_after_align {
            true => Ok(layout),
            false => Err(unsupported(format_args!("the format {written:?}"))),
        }
    }

    fn write(&self, value: &Value<'a>, out: &mut TracedText) -> Result<()> {
        let width = self.width as i64;
        let (text, usual) = match value {
            Value::Str(text) if matches!(self.kind, None | Some('s')) && !self.pads_with_zeros => {
                let end = self.precision.unwrap_or(text.len());
                (characters(text, 0, end)?, "ljust")
            }
            _ if self.pads_with_zeros => (zero_filled(&self.number(value)?, width)?, "rjust"),
            _ => (self.number(value)?, "rjust"),
        };
        let fill = self.fill.clone().unwrap_or(" ".into());
        out.append(&justify(&text, self.align.unwrap_or(usual), width, &fill)?)
    }

    fn number(&self, value: &Value<'a>) -> Result<Str<'a>> {
        let refusal = || {
            let kind = self.kind.map(String::from).unwrap_or_default();
            unsupported(format_args!(
                "the format {kind:?} for this {}",
                value.type_name()
            ))
        };
        let number = value.as_float().filter(|number| number.is_finite());
        let number = number.ok_or_else(refusal)?;
        let size = number.abs();
        let whole = value.as_int().filter(|_| self.precision.is_none());
        let places = self.precision.unwrap_or(6);
        budget::spend(places.min(MAX_PRECISION) + 20)?;
        let mut digits = match (self.kind, whole.map(i64::unsigned_abs)) {
            _ if places > MAX_PRECISION => return Err(refusal()),
            (None | Some('d'), Some(whole)) => whole.to_string(),
            (Some('x'), Some(whole)) => format!("{whole:x}"),
            (Some('X'), Some(whole)) => format!("{whole:X}"),
            (Some('o'), Some(whole)) => format!("{whole:o}"),
            (Some('b'), Some(whole)) => format!("{whole:b}"),
            (Some('f' | 'F'), _) => format!("{size:.places$}"),
            (Some('%'), _) => format!("{:.places$}%", size * 100.0),
            (Some('e'), _) => with_python_exponent(&format!("{size:.places$e}")),
            (None, _) if self.precision.is_none() && matches!(value, Value::Float(_)) => {
                Value::Float(size).to_str()?.to_string()
            }
            _ => return Err(refusal()),
        };
        if self.groups_thousands {
            let len = digits.bytes().take_while(u8::is_ascii_digit).count();
            for at in (1..len).rev().skip(2).step_by(3) {
                digits.insert(at, ',');
            }
        }
        let is_negative = number.is_sign_negative();
        digits.insert_str(0, if is_negative { "-" } else { self.sign });
        Str::build(false, |text| text.write(&digits))
    }
}

fn check_plain(format: &Str<'_>) -> Result<()> {
    match format.is_markup() {
        true => Err(unsupported("formatting with a string marked safe")),
        false => budget::spend(format.len()),
    }
}

/// `format % values`
pub fn percent_format<'a>(format: &Str<'a>, values: &Value<'a>) -> Result<Value<'a>> {
    check_plain(format)?;
    let mut unused = match values {
        Value::Seq(seq) if seq.kind() == SeqKind::Tuple => seq.items().iter(),
        _ => std::slice::from_ref(values).iter(),
    };
    let mismatch = || Error::invalid("a % format and its values don't match");
    let mut out = TracedText::default();
    let mut rest: &str = format;
    while let Some((before, after)) = rest.split_once('%') {
        out.append_part(format, format.range_of(before))?;
        rest = after;
        if eat(&mut rest, '%') {
            out.append_part(format, format.range_of(&after[..1]))?;
            continue;
        }
        let named = rest.strip_prefix('(').and_then(|rest| rest.split_once(')'));
        let value = match (named, values) {
            (Some((name, after)), Value::Dict(dict)) => {
                rest = after;
                dict.field(name)?
            }
            _ => unused.next(),
        };
        let (layout, value) = percent_layout(&mut rest, value.ok_or_else(mismatch)?)?;
        layout.write(&value, &mut out)?;
    }
    out.append_part(format, format.range_of(rest))?;
    // Python lets anything that has items go unused, as it might be a mapping.
    let may_be_unused = match values {
        Value::Seq(seq) => seq.has_index() && seq.kind() != SeqKind::Tuple,
        _ => matches!(values, Value::Dict(_) | Value::Undefined(_)),
    };
    match unused.len() == 0 || may_be_unused {
        true => Ok(out.into()),
        false => Err(mismatch()),
    }
}

/// Reads what follows a `%`, and converts the value as that says.
fn percent_layout<'a>(rest: &mut &str, value: &Value<'a>) -> Result<(FormatSpec<'a>, Value<'a>)> {
    let after_flags = rest.trim_start_matches(['-', '+', ' ', '0']);
    let flags = std::mem::replace(rest, after_flags);
    let flags = &flags[..flags.len() - after_flags.len()];
    let sign = ["+", " "].into_iter().find(|sign| flags.contains(sign));
    let is_left = flags.contains('-');
    let mut layout = FormatSpec {
        align: Some(if is_left { "ljust" } else { "rjust" }),
        sign: sign.unwrap_or_default(),
        width: eat_number(rest),
        precision: eat(rest, '.').then(|| eat_number(rest)),
        kind: eat_char(rest),
        ..FormatSpec::default()
    };
    let (kind, value) = match (layout.kind, value) {
        (Some('s'), _) => ('s', Value::Str(value.to_str()?)),
        (Some('r'), _) => ('s', repr_of(value)?),
        (Some('d' | 'i'), Value::Float(number)) => ('d', truncated(*number)?),
        (Some('d' | 'i'), _) => ('d', value.clone()),
        (Some(kind @ ('x' | 'X' | 'o' | 'f' | 'F' | 'e')), _) => (kind, value.clone()),
        (kind, _) => {
            let kind = kind.unwrap_or(' ');
            return Err(unsupported(format_args!("the format %{kind}")));
        }
    };
    layout.kind = Some(kind);
    layout.pads_with_zeros = kind != 's' && flags.contains('0') && !is_left;
    Ok((layout, value))
}

/// `format.format(arguments)`
pub fn brace_format<'a>(format: &Str<'a>, arguments: &Arguments<'a>) -> Result<Str<'a>> {
    check_plain(format)?;
    let mut unused = arguments.positional.iter();
    let mut out = TracedText::default();
    let mut rest: &str = format;
    while let Some(at) = rest.find(['{', '}']) {
        let (brace, after) = rest[at..].split_at(1);
        let is_doubled = after.starts_with(brace);
        let literal = &rest[..at + usize::from(is_doubled)];
        out.append_part(format, format.range_of(literal))?;
        if is_doubled {
            rest = &after[1..];
            continue;
        }
        let field = after.split_once('}').filter(|_| brace == "{");
        let (field, after) = field.ok_or_else(|| Error::invalid("a format has a lone brace"))?;
        rest = after;
        let (name, layout) = field.split_once(':').unwrap_or((field, ""));
        let (name, conversion) = name.split_once('!').unwrap_or((name, ""));
        budget::spend(arguments.named.len())?;
        let named = || arguments.named.iter().find(|(given, _)| **given == *name);
        let value = match name.parse::<usize>() {
            _ if name.is_empty() => unused.next(),
            Ok(place) => arguments.positional.get(place),
            Err(_) => named().map(|(_, value)| value),
        };
        let value = match (value, conversion) {
            (Some(value), "") if !layout.is_empty() => value.clone(),
            (Some(value), "" | "s") => Value::Str(value.to_str()?),
            (Some(value), "r") => repr_of(value)?,
            (None, _) if !name.contains(['.', '[']) => {
                return Err(Error::invalid(format!(
                    "a format has no value for {{{field}}}"
                )));
            }
            _ => return Err(unsupported(format_args!("the format {{{field}}}"))),
        };
        FormatSpec::parse(format, layout)?.write(&value, &mut out)?;
    }
    out.append_part(format, format.range_of(rest))?;
    Ok(out.finish())
}
