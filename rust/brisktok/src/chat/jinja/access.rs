//! Attributes, items and slices. What isn't there is undefined, as in Jinja's sandbox.

use brisktok_core::{Error, Result};

use super::arithmetic::too_large;
use super::builtins::{changes_its_value, has_method};
use super::containers::Seq;
use super::loops;
use super::machine::Machine;
use super::{SeqKind, Str, TracedText, Value, budget};

/// The data that a value holds under a name.
pub fn field<'a>(
    machine: &mut Machine<'a>,
    value: &Value<'a>,
    name: &str,
) -> Result<Option<Value<'a>>> {
    match value {
        Value::Dict(dict) => Ok(dict.field(name)?.cloned()),
        Value::Namespace(namespace) => Ok(machine.fetch(*namespace, name)),
        Value::Loop(level) => loops::loop_field(machine, *level, name),
        Value::Undefined(_) => Err(value.cannot(&format!("have the attribute {name:?}"))),
        _ => Ok(None),
    }
}

/// `value.name`, where a method comes before an item.
pub fn attribute<'a>(
    machine: &mut Machine<'a>,
    value: &Value<'a>,
    name: &'a str,
) -> Result<Value<'a>> {
    let found = match has_method(value, name) {
        true => method(value, &name.into())?,
        false => field(machine, value, name)?,
    };
    Ok(found.unwrap_or(Value::Undefined(name)))
}

/// `value[key]`, where an item comes before a method.
pub fn item<'a>(
    machine: &mut Machine<'a>,
    value: &Value<'a>,
    key: &Value<'a>,
) -> Result<Value<'a>> {
    let found = match (value, key) {
        (_, Value::Str(name)) => match field(machine, value, name)? {
            None if has_method(value, name) => method(value, name)?,
            found => found,
        },
        (Value::Undefined(_), _) => return Err(value.cannot("have items")),
        (Value::Dict(dict), _) if key.check_hashable().is_ok() => dict.get(key)?.cloned(),
        (Value::Seq(seq), _) if seq.has_index() => {
            place(key, seq.items().len()).map(|place| seq.items()[place].clone())
        }
        (Value::Str(text), _) => {
            let place = place(key, value.len()?);
            let part = place.map(|place| characters(text, place, place + 1));
            part.transpose()?.map(Value::Str)
        }
        _ => None,
    };
    Ok(found.unwrap_or(match key {
        Value::Str(Str::Borrowed(name, _)) if name.len() < 40 => Value::Undefined(name),
        _ => Value::Undefined(""),
    }))
}

pub fn method<'a>(value: &Value<'a>, name: &Str<'a>) -> Result<Option<Value<'a>>> {
    if changes_its_value(value, name) {
        return Ok(None);
    }
    let pair = vec![value.clone(), Value::Str(name.clone())];
    Ok(Some(Value::Method(Seq::new(SeqKind::Tuple, pair)?)))
}

fn place(index: &Value<'_>, len: usize) -> Option<usize> {
    let index = index.as_int()?;
    let place = if index < 0 { index + len as i64 } else { index };
    usize::try_from(place).ok().filter(|&place| place < len)
}

/// The part of a string between two places, which count characters.
pub fn characters<'a>(text: &Str<'a>, start: usize, end: usize) -> Result<Str<'a>> {
    budget::scan(text.len())?;
    let offset = |text: &str, place: usize| {
        let mut rest = text.chars();
        if place > 0 {
            rest.nth(place - 1);
        }
        text.len() - rest.as_str().len()
    };
    let from = offset(text, start);
    text.part(from..from + offset(&text[from..], end.saturating_sub(start)))
}

/// The numbers of Python's `range`.
pub struct Steps {
    pub start: i64,
    pub stop: i64,
    pub step: i64,
}

impl Steps {
    /// The places that a slice with this start, stop and step takes from `len` items.
    pub fn of_slice(bounds: &[Value<'_>], len: usize) -> Result<Self> {
        let bound = |place: usize| match bounds.get(place) {
            None | Some(Value::None) => Ok(None),
            Some(value) => value.int().map(Some),
        };
        let len = len as i64;
        let step = bound(2)?.unwrap_or(1);
        let lowest = if step < 0 { -1 } else { 0 };
        let within = |at: i64| (if at < 0 { at + len } else { at }).clamp(lowest, lowest + len);
        let start = bound(0)?.map_or(if step < 0 { len - 1 } else { 0 }, within);
        let stop = bound(1)?.map_or(if step < 0 { -1 } else { len }, within);
        Ok(Self { start, stop, step })
    }

    pub fn numbers(&self) -> Result<impl ExactSizeIterator<Item = i64> + use<>> {
        let Self { start, stop, step } = *self;
        if step == 0 {
            return Err(Error::invalid("a step can't be zero"));
        }
        let is_empty = stop.cmp(&start) != step.cmp(&0);
        let count = stop.abs_diff(start).div_ceil(step.unsigned_abs());
        let count = usize::try_from(if is_empty { 0 } else { count }).unwrap_or(usize::MAX);
        Ok((0..count).map(move |n| start.wrapping_add(step.wrapping_mul(n as i64))))
    }
}

/// `value[start:stop:step]`
pub fn slice<'a>(value: &Value<'a>, bounds: &[Value<'a>]) -> Result<Value<'a>> {
    match value {
        Value::Str(text) => {
            let steps = Steps::of_slice(bounds, value.len()?)?;
            if steps.step == 1 {
                return characters(text, steps.start as usize, steps.stop as usize).map(Value::Str);
            }
            let all = value.iterate()?;
            let mut taken = TracedText::default();
            for place in steps.numbers()? {
                taken.append(all.items()[place as usize].string()?)?;
            }
            Ok(Value::Str(taken.finish_as(text.is_markup())))
        }
        Value::Seq(seq) if seq.has_index() => {
            let steps = Steps::of_slice(bounds, seq.items().len())?;
            let mut kind = seq.kind();
            if let SeqKind::Range { start, step, .. } = kind {
                let scaled = |n: i64| n.checked_mul(step).ok_or_else(too_large);
                kind = SeqKind::Range {
                    start: start.wrapping_add(scaled(steps.start)?),
                    stop: start.wrapping_add(scaled(steps.stop)?),
                    step: scaled(steps.step)?,
                };
            }
            let taken = steps.numbers()?.map(|at| seq.items()[at as usize].clone());
            Value::seq(kind, taken.collect())
        }
        _ => Err(value.cannot("be sliced")),
    }
}
