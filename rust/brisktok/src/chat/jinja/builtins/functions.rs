//! The global functions: Jinja's, and the two that transformers adds.

use std::fmt::Write;

use brisktok_core::{Error, Result};

use crate::chat::jinja::access::Steps;
use crate::chat::jinja::calls::Arguments;
use crate::chat::jinja::machine::Machine;
use crate::chat::jinja::{SeqKind, Str, TracedText, Value, budget, unsupported};

pub const FUNCTIONS: [&str; 8] = [
    "range",
    "dict",
    "namespace",
    "raise_exception",
    "strftime_now",
    "cycler",
    "joiner",
    "lipsum",
];

/// The limit of Jinja's sandbox.
const MAX_RANGE: usize = 100_000;

pub fn call_function<'a>(
    machine: &mut Machine<'a>,
    name: &str,
    arguments: Arguments<'a>,
) -> Result<Value<'a>> {
    match name {
        "range" => range(arguments),
        "dict" => Value::merged_dict(entries(arguments)?),
        "namespace" => {
            let namespace = machine.new_namespace()?;
            for (name, value) in entries(arguments)? {
                machine.store(namespace, name.string()?.clone(), value)?;
                machine.pay()?;
            }
            Ok(Value::Namespace(namespace))
        }
        "raise_exception" => Err(Error::invalid(&*arguments.only("message")?.to_str()?)),
        "strftime_now" => strftime_now(arguments.only("format")?.string()?),
        _ => Err(unsupported(format_args!("the function {name}"))),
    }
}

fn range(arguments: Arguments<'_>) -> Result<Value<'_>> {
    let numbers = arguments.positional.iter().map(Value::int);
    let [start, stop, step] = match numbers.collect::<Result<Vec<_>>>()?[..] {
        [stop] => [0, stop, 1],
        [start, stop] => [start, stop, 1],
        [start, stop, step] => [start, stop, step],
        _ => return Err(Error::invalid("range takes one to three integers")),
    };
    let numbers = Steps { start, stop, step }.numbers()?;
    if numbers.len() > MAX_RANGE {
        let message = format!("a range is longer than the limit of {MAX_RANGE}");
        return Err(Error::limit(message));
    }
    let kind = SeqKind::Range { start, stop, step };
    Value::seq(kind, numbers.map(Value::Int).collect())
}

/// The entries that Python's `dict` makes of its arguments.
fn entries<'a>(arguments: Arguments<'a>) -> Result<Vec<(Value<'a>, Value<'a>)>> {
    let pair = |item: &Value<'a>| match &item.to_vec()?[..] {
        [key, value] => Ok((key.clone(), value.clone())),
        _ => Err(Error::invalid("a dict is made of pairs")),
    };
    let mut entries = match &arguments.positional[..] {
        [] => Vec::new(),
        [Value::Dict(dict)] => dict.entries().to_vec(),
        [pairs] => pairs.to_vec()?.iter().map(pair).collect::<Result<_>>()?,
        _ => return Err(Error::invalid("a dict is made of one value and names")),
    };
    entries.extend(arguments.named_entries());
    Ok(entries)
}

fn strftime_now<'a>(format: &Str<'a>) -> Result<Value<'a>> {
    budget::spend(100 + format.len())?;
    let now = chrono::Local::now().naive_local();
    let mut text = TracedText::default();
    format.each_piece(0..format.len(), |piece, origin| {
        // Python's time has microseconds and no zone.
        let like_python = |part: &str| {
            part.replace("%f", "%6f")
                .replace("%z", "")
                .replace("%Z", "")
        };
        let parts: Vec<_> = piece.split("%%").map(like_python).collect();
        let mut formatted = String::new();
        write!(formatted, "{}", now.format(&parts.join("%%")))
            .map_err(|_| unsupported(format_args!("the time format {piece:?}")))?;
        text.push(&formatted, origin)
    })?;
    Ok(text.into())
}
