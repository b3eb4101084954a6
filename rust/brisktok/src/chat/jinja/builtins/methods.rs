//! Which methods Python's values have, and those of dicts and lists.

use brisktok_core::{Error, Result};

use super::strings;
use crate::chat::jinja::calls::{Arguments, required};
use crate::chat::jinja::loops;
use crate::chat::jinja::machine::Machine;
use crate::chat::jinja::{SeqKind, Value, unsupported};

#[rustfmt::skip]
fn is_of_string(name: &str) -> bool {
    matches!(
        name,
        "capitalize" | "casefold" | "center" | "count" | "encode" | "endswith" | "expandtabs"
            | "find" | "format" | "format_map" | "index" | "isalnum" | "isalpha" | "isascii"
            | "isdecimal" | "isdigit" | "isidentifier" | "islower" | "isnumeric" | "isprintable"
            | "isspace" | "istitle" | "isupper" | "join" | "ljust" | "lower" | "lstrip"
            | "maketrans" | "partition" | "removeprefix" | "removesuffix" | "replace" | "rfind"
            | "rindex" | "rjust" | "rpartition" | "rsplit" | "rstrip" | "split" | "splitlines"
            | "startswith" | "strip" | "swapcase" | "title" | "translate" | "upper" | "zfill"
    )
}

fn changes_dict(name: &str) -> bool {
    matches!(name, "clear" | "pop" | "popitem" | "setdefault" | "update")
}

fn changes_list(name: &str) -> bool {
    matches!(
        name,
        "append" | "clear" | "extend" | "insert" | "pop" | "remove" | "reverse" | "sort"
    )
}

fn is_of_dict(name: &str) -> bool {
    matches!(
        name,
        "get" | "items" | "keys" | "values" | "copy" | "fromkeys"
    ) || changes_dict(name)
}

fn is_of_loop(name: &str) -> bool {
    matches!(name, "cycle" | "changed")
}

/// Whether a value of any type has a method of this name.
pub fn may_be_method(name: &str) -> bool {
    is_of_string(name) || is_of_dict(name) || changes_list(name) || is_of_loop(name)
}

pub fn has_method(value: &Value<'_>, name: &str) -> bool {
    match value {
        Value::Str(_) => is_of_string(name),
        Value::Dict(_) => is_of_dict(name),
        Value::Seq(seq) if seq.has_index() => {
            let is_of_list = || name == "copy" || changes_list(name);
            matches!(name, "index" | "count") || (seq.kind() == SeqKind::List && is_of_list())
        }
        Value::Loop(_) => is_of_loop(name),
        Value::Function("dict") => name == "fromkeys",
        _ => false,
    }
}

/// Whether the sandbox hides this method.
pub fn changes_its_value(value: &Value<'_>, name: &str) -> bool {
    match value {
        Value::Dict(_) => changes_dict(name),
        Value::Seq(_) => changes_list(name),
        _ => false,
    }
}

pub fn pairs<'a>(entries: &[(Value<'a>, Value<'a>)]) -> Result<Vec<Value<'a>>> {
    let entries = entries.iter().cloned();
    let pairs = entries.map(|(key, value)| Value::seq(SeqKind::Tuple, vec![key, value]));
    pairs.collect()
}

/// Calls a method that [`has_method`] says is there.
pub fn call_method<'a>(
    machine: &mut Machine<'a>,
    value: &Value<'a>,
    name: &str,
    arguments: Arguments<'a>,
) -> Result<Value<'a>> {
    match (value, name) {
        (Value::Str(text), _) => strings::call(text, name, arguments),
        (Value::Loop(level), _) => loops::loop_method(machine, *level, name, arguments),
        (Value::Dict(dict), "get") => {
            let [key, default] = arguments.bind(["", ""])?;
            let found = dict.get(&required(key)?)?.cloned();
            Ok(found.or(default).unwrap_or(Value::None))
        }
        (Value::Dict(dict), "items") => {
            Value::seq(SeqKind::View("dict_items"), pairs(dict.entries())?)
        }
        (Value::Dict(_), "keys") => Value::seq(SeqKind::View("dict_keys"), value.to_vec()?),
        (Value::Dict(dict), "values") => {
            let values = dict.entries().iter().map(|(_, value)| value.clone());
            Value::seq(SeqKind::View("dict_values"), values.collect())
        }
        (_, "fromkeys") => {
            let [keys, fill] = arguments.bind(["", ""])?;
            let fill = fill.unwrap_or(Value::None);
            let keys = required(keys)?.to_vec()?.into_iter();
            Value::merged_dict(keys.map(|key| (key, fill.clone())).collect())
        }
        (_, "copy") => Ok(value.clone()),
        (Value::Seq(seq), "index" | "count") => {
            let wanted = arguments.only("")?;
            let mut count = 0;
            for (place, item) in seq.read()?.iter().enumerate() {
                match item.equals(&wanted)? {
                    true if name == "index" => return Ok(Value::count(place)),
                    is_equal => count += usize::from(is_equal),
                }
            }
            match name {
                "count" => Ok(Value::count(count)),
                _ => Err(Error::invalid("index found no such item")),
            }
        }
        _ if changes_its_value(value, name) => Err(Error::invalid(format!(
            "a template may not change a {} with {name}",
            value.type_name()
        ))),
        _ => Err(unsupported(format_args!("the method {name}"))),
    }
}
