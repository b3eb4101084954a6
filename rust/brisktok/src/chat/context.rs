//! What a template is given: messages as transformers prepares them, and every string's origin.

use super::Data;
use super::conversation::Role;
use super::jinja::{Author, Origin, SeqKind, Str, TracedText, Value, try_map};
use crate::{Error, Result};

/// The names that reasoning goes by. The first that a message has counts.
const REASONING: [&str; 3] = ["reasoning_content", "thinking", "reasoning"];

/// The types of content part from which a template may build a placeholder, as in `<|image|>`.
const MEDIA: [&str; 3] = ["image", "audio", "video"];

/// The fields and types of content part under which some templates take a tool's results inside
/// the assistant's message.
const RESULTS: [&str; 4] = [
    "tool_responses",
    "tool_outputs",
    "tool_response",
    "tool_result",
];

/// Ends the text that is to be continued. Its space tells whether the template trims that text.
pub const CONTINUE_HERE: &str = "CONTINUE_FINAL_MESSAGE_TAG ";

pub fn value<'a>(data: &'a Data<'a>, origin: Origin) -> Result<Value<'a>> {
    let all = |items: &'a [Data<'a>]| try_map(items, |item| value(item, origin));
    match data {
        Data::Null => Ok(Value::None),
        Data::Bool(flag) => Ok(Value::Bool(*flag)),
        Data::Int(number) => Ok(Value::Int(*number)),
        Data::BigInt(digits) => Ok(Value::BigInt(digits)),
        Data::Float(number) => Ok(Value::Float(*number)),
        Data::Str(text) => Ok(Value::Str(Str::Borrowed(text, origin))),
        Data::List(items) => Value::seq(SeqKind::List, all(items)?),
        Data::Tuple(items) => Value::seq(SeqKind::Tuple, all(items)?),
        Data::Map(entries) => Value::dict(try_map(entries, |(key, item)| {
            Ok((value(key, origin)?, value(item, origin)?))
        })?),
        Data::Media => Ok(Value::Media),
    }
}

/// What a template is given for a message's null content, or for none beside tool calls.
#[derive(Clone, Copy, PartialEq)]
pub enum Fill {
    /// No such field, as in transformers.
    Nothing,
    Empty,
    Null,
}

pub fn has_null_content(message: &Data<'_>) -> bool {
    message.get("content").is_some_and(Data::is_null)
}

pub fn lacks_content(message: &Data<'_>) -> bool {
    let has_calls = || message.get("tool_calls").is_some();
    message.get("content").map_or_else(has_calls, Data::is_null)
}

/// `continued` is the field of the last message to end with [`CONTINUE_HERE`].
pub fn messages<'a>(all: &'a [Data<'a>], fill: Fill, continued: Option<&str>) -> Result<Value<'a>> {
    let mut values = Vec::with_capacity(all.len());
    for (index, message) in all.iter().enumerate() {
        let mut entries = fields(message, index, fill)?;
        alias_reasoning(&mut entries);
        if let Some(field) = continued.filter(|_| index + 1 == all.len()) {
            mark_end(&mut entries, field)?;
        }
        values.push(Value::dict(entries)?);
    }
    Value::seq(SeqKind::List, values)
}

type Entries<'a> = Vec<(Value<'a>, Value<'a>)>;

/// A message's fields, without those that are null: templates test for a key, and would print None.
fn fields<'a>(message: &'a Data<'a>, index: usize, fill: Fill) -> Result<Entries<'a>> {
    let role = Role::of(message);
    let source = match role {
        Role::System => Author::System,
        Role::Assistant => Author::Call,
        _ => Author::Untrusted,
    };
    let own = |source| Origin::in_message(source, index);
    let mut entries = Vec::with_capacity(message.entries().len());
    for (key, data) in message.entries() {
        let name = key.as_str().unwrap_or_default();
        let origin = match role {
            _ if name == "role" && role != Role::Unknown => Origin::TEMPLATE,
            // A speaker's name is part of the turn's header.
            Role::Assistant if name == "name" => Origin::new(Author::System),
            Role::Assistant if name == "content" || REASONING.contains(&name) => own(Author::Reply),
            Role::Assistant if RESULTS.contains(&name) => own(Author::Untrusted),
            _ => own(source),
        };
        let field = match (name, data) {
            ("content", _) if data.is_null() && fill != Fill::Nothing => Value::None,
            _ if data.is_null() => continue,
            ("content", _) => content(data, origin, own(Author::Untrusted))?,
            _ => value(data, origin)?,
        };
        entries.push((value(key, Origin::new(source))?, field));
    }
    if fill != Fill::Nothing && lacks_content(message) {
        let empty = Some(Value::Str("".into())).filter(|_| fill == Fill::Empty);
        set(&mut entries, "content", empty.unwrap_or(Value::None));
    }
    Ok(entries)
}

fn content<'a>(data: &'a Data<'a>, origin: Origin, of_results: Origin) -> Result<Value<'a>> {
    let within = |part: &'a Data<'a>| content(part, origin, of_results);
    let kind = data.text("type").unwrap_or_default();
    match data {
        Data::List(parts) => Value::seq(SeqKind::List, try_map(parts, within)?),
        Data::Tuple(parts) => Value::seq(SeqKind::Tuple, try_map(parts, within)?),
        Data::Map(_) if RESULTS.contains(&kind) => value(data, of_results),
        Data::Map(entries) => Value::dict(try_map(entries, |(key, field)| {
            let field = match key.as_str() {
                Some("type") if MEDIA.contains(&kind) => value(field, Origin::TEMPLATE)?,
                _ => within(field)?,
            };
            Ok((value(key, origin)?, field))
        })?),
        _ => value(data, origin),
    }
}

fn place(entries: &[(Value<'_>, Value<'_>)], name: &str) -> Option<usize> {
    entries.iter().position(|(key, _)| key.is_str(name))
}

fn set<'a>(entries: &mut Entries<'a>, name: &'a str, value: Value<'a>) {
    match place(entries, name) {
        Some(place) => entries[place].1 = value,
        None => entries.push((Value::Str(name.into()), value)),
    }
}

/// Gives reasoning the two names that templates read, in transformers' order.
fn alias_reasoning(entries: &mut Entries<'_>) {
    let Some(found) = REASONING.iter().find_map(|name| place(entries, name)) else {
        return;
    };
    let reasoning = entries[found].1.clone();
    let thinking = match place(entries, "thinking") {
        Some(place) => entries.remove(place),
        None => (Value::Str("thinking".into()), reasoning.clone()),
    };
    entries.insert(0, thinking);
    set(entries, "reasoning_content", reasoning);
}

fn mark_end(entries: &mut Entries<'_>, field: &str) -> Result<()> {
    let nothing = || {
        Error::invalid(format!(
            "the last message has no text in {field:?} to continue"
        ))
    };
    let (_, original) = entries[place(entries, field).ok_or_else(nothing)?].clone();
    let marked = marked(&original)?.ok_or_else(nothing)?;
    let names = match REASONING.contains(&field) {
        true => &REASONING[..],
        false => &[field],
    };
    for name in names {
        if let Some(place) = place(entries, name)
            && entries[place].1.equals(&original)?
        {
            entries[place].1 = marked.clone();
        }
    }
    Ok(())
}

/// Some text, or content parts, with the mark after the last text.
fn marked<'a>(content: &Value<'a>) -> Result<Option<Value<'a>>> {
    match content {
        Value::Str(string) => {
            let mut text = TracedText::default();
            text.append(string)?;
            text.write(CONTINUE_HERE)?;
            Ok(Some(text.into()))
        }
        Value::Seq(seq) => {
            let mut parts = seq.items().to_vec();
            for part in parts.iter_mut().rev() {
                if let Value::Dict(dict) = part
                    && let Some(text @ Value::Str(_)) = dict.field("text")?
                    && let Some(text) = marked(text)?
                {
                    let mut entries = dict.entries().to_vec();
                    set(&mut entries, "text", text);
                    *part = Value::dict(entries)?;
                    return Value::seq(seq.kind(), parts).map(Some);
                }
            }
            Ok(None)
        }
        _ => Ok(None),
    }
}
