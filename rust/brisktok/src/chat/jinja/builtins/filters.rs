//! Jinja's filters by name, and those that make text.

use brisktok_core::{Error, Result};

use super::{case, has_method, methods, numbers, percent_format, sequences, strings};
use crate::chat::jinja::access::{self, characters, method};
use crate::chat::jinja::calls::{Arguments, flag, given, int_or, required};
use crate::chat::jinja::machine::Machine;
use crate::chat::jinja::print::Json;
use crate::chat::jinja::syntax::Arithmetic;
use crate::chat::jinja::{SeqKind, Str, TracedText, Value, budget, unsupported};

pub type Filter = for<'a> fn(&mut Machine<'a>, Value<'a>, Arguments<'a>) -> Result<Value<'a>>;

pub fn filter_named(name: &str) -> Option<Filter> {
    Some(match name {
        "abs" => |_, value, _| numbers::abs(&value),
        "attr" => attr,
        "batch" => |_, value, arguments| sequences::batch(&value, arguments),
        "capitalize" => |_, value, _| case::capitalize(&value.to_str()?).map(Value::Str),
        "center" => |_, value, arguments| {
            let [width] = arguments.bind(["width"])?;
            let width = int_or(width, 80)?;
            strings::justify(&value.to_str()?, "center", width, &" ".into()).map(Value::Str)
        },
        "count" | "length" => |_, value, _| value.len().map(Value::count),
        "d" | "default" => |_, value, arguments| {
            let [default, if_false] = arguments.bind(["default_value", "boolean"])?;
            match matches!(value, Value::Undefined(_)) || (flag(if_false) && !value.is_true()) {
                true => Ok(default.unwrap_or(Value::Str("".into()))),
                false => Ok(value),
            }
        },
        "dictsort" => |_, value, arguments| sequences::dictsort(&value, arguments),
        "e" | "escape" => |_, value, _| value.to_str()?.escaped().map(Value::Str),
        "first" => |_, value, _| {
            let first = value.iterate()?.next(0).cloned();
            Ok(first.unwrap_or(Value::Undefined("")))
        },
        "float" => |_, value, arguments| numbers::float(&value, arguments),
        "forceescape" => |_, value, _| {
            let plain = value.to_str()?.with_markup(false)?;
            plain.escaped().map(Value::Str)
        },
        "format" => |_, value, arguments| {
            let values = match arguments.named.is_empty() {
                true => Value::seq(SeqKind::Tuple, arguments.positional)?,
                false => Value::dict(arguments.named_entries().collect())?,
            };
            percent_format(&value.to_str()?, &values)
        },
        "indent" => |_, value, arguments| indent(value.string()?, arguments),
        "int" => |_, value, arguments| numbers::int(&value, arguments),
        "items" => |_, value, _| match value {
            Value::Dict(dict) => Value::seq(SeqKind::Generator, methods::pairs(dict.entries())?),
            Value::Undefined(_) => Value::seq(SeqKind::Generator, Vec::new()),
            _ => Err(value.cannot("have items, as a dict does")),
        },
        "join" => sequences::join,
        "last" => |machine, value, _| sequences::last(machine, &value),
        "list" => |_, value, _| Value::seq(SeqKind::List, value.to_vec()?),
        "lower" => |_, value, _| case::lower(&value.to_str()?).map(Value::Str),
        "map" => sequences::map,
        "max" => sequences::extreme::<true>,
        "min" => sequences::extreme::<false>,
        "reject" => sequences::select::<false, false>,
        "rejectattr" => sequences::select::<false, true>,
        "replace" => |_, value, arguments| {
            let [old, new, count] = arguments.bind(["old", "new", "count"])?;
            let text = value.to_str()?.with_markup(false)?;
            let new = required(new)?.to_str()?;
            strings::replace(&text, &required(old)?.to_str()?, &new, int_or(count, -1)?)
                .map(Value::Str)
        },
        "reverse" => |_, value, _| sequences::reverse(&value),
        "round" => |_, value, arguments| numbers::round(&value, arguments),
        "safe" => |_, value, _| value.to_str()?.with_markup(true).map(Value::Str),
        "select" => sequences::select::<true, false>,
        "selectattr" => sequences::select::<true, true>,
        "sort" => sequences::sort,
        "string" => |_, value, _| value.to_str().map(Value::Str),
        "sum" => sequences::sum,
        "title" => |_, value, _| case::title_words(&value.to_str()?).map(Value::Str),
        "tojson" => |_, value, arguments| to_json(&value, arguments),
        "trim" => |_, value, arguments| {
            let [chars] = arguments.bind(["chars"])?;
            strings::strip(&value.to_str()?, "strip", chars).map(Value::Str)
        },
        "truncate" => |_, value, arguments| truncate(value, arguments),
        "unique" => sequences::unique,
        "upper" => |_, value, _| case::upper(&value.to_str()?).map(Value::Str),
        "wordcount" => |_, value, _| {
            let text = value.to_str()?;
            budget::spend(text.len())?;
            let words = text.split(|c| !strings::is_alphanumeric(c) && c != '_');
            Ok(Value::count(words.filter(|word| !word.is_empty()).count()))
        },
        _ => return None,
    })
}

/// An attribute, and never a dict's item.
fn attr<'a>(
    machine: &mut Machine<'a>,
    value: Value<'a>,
    arguments: Arguments<'a>,
) -> Result<Value<'a>> {
    let name = arguments.only("name")?.to_str()?;
    let found = match value {
        _ if has_method(&value, &name) => method(&value, &name)?,
        Value::Dict(_) => None,
        _ => access::field(machine, &value, &name)?,
    };
    Ok(found.unwrap_or(Value::Undefined("")))
}

/// A string as it is, or that many spaces.
fn indentation<'a>(width: Value<'a>) -> Result<Str<'a>> {
    match width {
        Value::Str(text) => Ok(text),
        _ => Value::Str(" ".into())
            .calculate(Arithmetic::Multiply, &width)?
            .to_str(),
    }
}

/// transformers' filter, which is `json.dumps`. Jinja's own escapes HTML and sorts keys.
fn to_json<'a>(value: &Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let [ensure_ascii, indent, separators, sort_keys] =
        arguments.bind(["ensure_ascii", "indent", "separators", "sort_keys"])?;
    let indent = given(indent).map(indentation).transpose()?;
    let separators = given(separators).map(|pair| pair.to_vec()).transpose()?;
    let [after_item, after_key] = match separators.as_deref() {
        Some([after_item, after_key]) => {
            [after_item.string()?.clone(), after_key.string()?.clone()]
        }
        Some(_) => return Err(Error::invalid("tojson takes two separators")),
        None if indent.is_some() => [",".into(), ": ".into()],
        None => [", ".into(), ": ".into()],
    };
    let json = Json {
        ensure_ascii: flag(ensure_ascii),
        indent,
        after_item,
        after_key,
        sort_keys: flag(sort_keys),
    };
    Str::build(false, |text| json.write(value, 0, text)).map(Value::Str)
}

fn indent<'a>(text: &Str<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let [width, first, blank] = arguments.bind(["width", "first", "blank"])?;
    let margin = indentation(width.unwrap_or(Value::Int(4)))?;
    let indents_first = flag(first);
    let indents_blank = flag(blank);
    // Jinja adds a line break, so that one at the end of the text is kept.
    let mut ended = TracedText::default();
    ended.append(text)?;
    ended.write("\n")?;
    let ended = ended.finish();
    let mut out = TracedText::default();
    for (place, line) in strings::lines(&ended, false)?.enumerate() {
        let is_indented = match place {
            0 => indents_first,
            _ => indents_blank || !line.is_empty(),
        };
        out.write(if place == 0 { "" } else { "\n" })?;
        out.repeat(&margin, usize::from(is_indented))?;
        out.append_part(&ended, ended.range_of(line))?;
    }
    Ok(Value::Str(out.finish_as(text.is_markup())))
}

fn truncate<'a>(value: Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let [length, cuts_words, end, leeway] =
        arguments.bind(["length", "killwords", "end", "leeway"])?;
    let length = int_or(length, 255)?;
    let end = end.unwrap_or(Value::Str("...".into()));
    let kept = usize::try_from(length.saturating_sub(end.len()? as i64))
        .map_err(|_| unsupported("truncating to less than the ending"))?;
    if value.len()? as i64 <= length.saturating_add(int_or(leeway, 5)?) {
        return Ok(value);
    }
    let mut text = characters(value.string()?, 0, kept)?;
    if let Some(space) = text.rfind(' ').filter(|_| !flag(cuts_words)) {
        text = text.part(0..space)?;
    }
    Value::Str(text).calculate(Arithmetic::Add, &end)
}
