//! The methods of Python's strings.

use brisktok_core::{Error, Result};
use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

use super::{case, format};
use crate::chat::jinja::access::{Steps, characters};
use crate::chat::jinja::calls::{Arguments, flag, given, int_or, required};
use crate::chat::jinja::print::is_printable;
use crate::chat::jinja::{SeqKind, Str, TracedText, Value, budget, is_space, unsupported};

pub fn call<'a>(text: &Str<'a>, name: &str, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let changed = match name {
        "strip" | "lstrip" | "rstrip" => {
            let [chars] = arguments.bind([""])?;
            strip(text, name, chars)
        }
        "startswith" | "endswith" => return has_affix(text, name, arguments),
        "split" | "rsplit" => return split(text, name == "rsplit", arguments),
        "splitlines" => {
            let [keeps_ends] = arguments.bind(["keepends"])?;
            return list_of(text, lines(text, flag(keeps_ends))?);
        }
        "partition" | "rpartition" => return partition(text, name == "rpartition", arguments),
        "find" | "rfind" | "index" | "rindex" | "count" => return search(text, name, arguments),
        "replace" => {
            let [old, new, count] = arguments.bind(["", "", "count"])?;
            let new = argument_of(text, &required(new)?)?;
            replace(text, required(old)?.string()?, &new, int_or(count, -1)?)
        }
        "join" => {
            let items = arguments.only("")?.to_vec()?;
            join(text, items.iter().map(|item| argument_of(text, item)))
        }
        "removeprefix" | "removesuffix" => {
            let affix = arguments.only("")?;
            let affix: &str = affix.string()?;
            budget::scan(affix.len())?;
            let rest = match name {
                "removeprefix" => text.strip_prefix(affix),
                _ => text.strip_suffix(affix),
            };
            text.keep(rest.unwrap_or(text))
        }
        "center" | "ljust" | "rjust" => {
            let [width, fill] = arguments.bind(["", ""])?;
            let fill = fill.unwrap_or(Value::Str(" ".into()));
            justify(text, name, required(width)?.int()?, fill.string()?)
        }
        "zfill" => format::zero_filled(text, arguments.only("")?.int()?),
        "format" => format::brace_format(text, &arguments),
        "lower" => case::lower(text),
        "casefold" if text.is_ascii() => case::lower(text),
        "upper" => case::upper(text),
        "title" => case::title(text),
        "capitalize" => case::capitalize(text),
        "swapcase" => case::swapcase(text),
        _ => return classify(text, name).map(Value::Bool),
    };
    changed.map(Value::Str)
}

/// Markup escapes the strings that its methods put into it.
fn argument_of<'a>(text: &Str<'a>, argument: &Value<'a>) -> Result<Str<'a>> {
    match text.is_markup() {
        true => argument.to_str()?.escaped(),
        false => argument.string().cloned(),
    }
}

pub fn is_alphanumeric(c: char) -> bool {
    c.is_numeric() || c.general_category_group() == GeneralCategoryGroup::Letter
}

fn classify(text: &str, name: &str) -> Result<bool> {
    budget::spend(text.len())?;
    let is_all = |test: fn(char) -> bool| !text.is_empty() && text.chars().all(test);
    let is_decimal = |c: char| c.general_category() == GeneralCategory::DecimalNumber;
    // Which other characters are digits or numbers is in none of the tables at hand.
    let is_plain = || text.chars().all(is_decimal) || text.chars().any(|c| c.is_ascii_alphabetic());
    Ok(match name {
        "isspace" => is_all(is_space),
        "isalpha" => is_all(|c| c.general_category_group() == GeneralCategoryGroup::Letter),
        "isalnum" => is_all(is_alphanumeric),
        "isdecimal" => is_all(is_decimal),
        "isdigit" if is_plain() || text.is_ascii() || !is_all(char::is_numeric) => {
            is_all(is_decimal)
        }
        "isnumeric" if is_plain() || text.is_ascii() => is_all(is_decimal),
        "isascii" => text.is_ascii(),
        "isprintable" => text.chars().all(is_printable),
        "islower" => case::is_lower(text),
        "isupper" => case::is_upper(text),
        _ => return Err(unsupported(format_args!("the string method {name}"))),
    })
}

pub fn strip<'a>(text: &Str<'a>, name: &str, chars: Option<Value<'a>>) -> Result<Str<'a>> {
    let chars = given(chars);
    let chars = chars.as_ref().map(Value::string).transpose()?;
    // A long set makes each character dear, so that is paid for beforehand.
    let cost = chars.map_or(0, |set| set.len() / 256);
    budget::spend(text.len().saturating_mul(cost))?;
    let is_stripped = |c: char| chars.map_or_else(|| is_space(c), |set| set.contains(c));
    let rest = match name {
        "lstrip" => text.trim_start_matches(is_stripped),
        "rstrip" => text.trim_end_matches(is_stripped),
        _ => text.trim_matches(is_stripped),
    };
    budget::spend(text.len() - rest.len())?;
    text.keep(rest)
}

/// The part of a string that a method's optional start and end choose, with where it starts.
fn window<'a>(text: &Str<'a>, bounds: &[Value<'a>]) -> Result<Option<(Str<'a>, usize)>> {
    if bounds.is_empty() {
        return Ok(Some((text.clone(), 0)));
    }
    let len = text.chars().count();
    let Steps { start, stop, .. } = Steps::of_slice(bounds, len)?;
    let is_past_end = bounds[0].as_int().is_some_and(|start| start > len as i64);
    let part = characters(text, start as usize, stop as usize)?;
    Ok((start <= stop && !is_past_end).then_some((part, start as usize)))
}

fn has_affix<'a>(text: &Str<'a>, name: &str, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let (wanted, bounds) = first_and_rest(&arguments)?;
    let Some((text, _)) = window(text, bounds)? else {
        return Ok(Value::Bool(false));
    };
    let choices = match wanted {
        Value::Seq(seq) if seq.kind() == SeqKind::Tuple => seq.read()?,
        _ => std::slice::from_ref(wanted),
    };
    for choice in choices {
        let affix: &str = choice.string()?;
        budget::scan(affix.len())?;
        let is_there = match name {
            "startswith" => text.starts_with(affix),
            _ => text.ends_with(affix),
        };
        if is_there {
            return Ok(Value::Bool(true));
        }
    }
    Ok(Value::Bool(false))
}

fn first_and_rest<'v, 'a>(all: &'v Arguments<'a>) -> Result<(&'v Value<'a>, &'v [Value<'a>])> {
    let split = all.positional.split_first();
    let split = split.filter(|(_, rest)| rest.len() <= 2 && all.named.is_empty());
    split.ok_or_else(|| Error::invalid("a search takes a string, and perhaps a start and an end"))
}

fn search<'a>(text: &Str<'a>, name: &str, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let (wanted, bounds) = first_and_rest(&arguments)?;
    let wanted: &str = wanted.string()?;
    budget::walk(text)?;
    budget::walk(wanted)?;
    let window = window(text, bounds)?;
    if name == "count" {
        let count = window.map_or(0, |(text, _)| text.matches(wanted).count());
        return Ok(Value::count(count));
    }
    let found = window.and_then(|(text, start)| {
        let at = match name.starts_with('r') {
            true => text.rfind(wanted),
            false => text.find(wanted),
        };
        Some(start + text[..at?].chars().count())
    });
    match found {
        Some(place) => Ok(Value::count(place)),
        None if name.ends_with("find") => Ok(Value::Int(-1)),
        None => Err(Error::invalid("index found no such text")),
    }
}

fn separator<'v>(value: &'v Value<'_>) -> Result<&'v str> {
    match &**value.string()? {
        "" => Err(Error::invalid("a separator can't be empty")),
        separator => budget::walk(separator).map(|()| separator),
    }
}

fn split<'a>(text: &Str<'a>, from_right: bool, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let [at, most] = arguments.bind(["sep", "maxsplit"])?;
    let pieces = usize::try_from(int_or(most, -1)?).map_or(usize::MAX, |cuts| cuts + 1);
    let at = given(at);
    budget::walk(text)?;
    let parts = match at.as_ref().map(separator).transpose()? {
        Some(at) if from_right => list_of(text, text.rsplitn(pieces, at))?,
        Some(at) => list_of(text, text.splitn(pieces, at))?,
        None => list_of(text, words(text, pieces, from_right))?,
    };
    match from_right {
        true => Value::seq(SeqKind::List, parts.to_vec()?.into_iter().rev().collect()),
        false => Ok(parts),
    }
}

/// A list of some slices of `text`.
fn list_of<'a, 't>(text: &'t Str<'a>, parts: impl Iterator<Item = &'t str>) -> Result<Value<'a>> {
    let parts = parts.map(|part| text.keep(part).map(Value::Str));
    Value::collect(SeqKind::List, parts)
}

/// At most `pieces` words, of which the last is all the rest of the text.
fn words(mut rest: &str, pieces: usize, from_right: bool) -> impl Iterator<Item = &str> {
    (1..=pieces).map_while(move |piece| {
        let cut = if from_right {
            rest = rest.trim_end_matches(is_space);
            rest.rsplit_once(is_space).map(|(rest, word)| (word, rest))
        } else {
            rest = rest.trim_start_matches(is_space);
            rest.split_once(is_space)
        };
        let (word, after) = cut.filter(|_| piece < pieces).unwrap_or((rest, ""));
        rest = after;
        (!word.is_empty()).then_some(word)
    })
}

pub fn lines(mut rest: &str, keeps_ends: bool) -> Result<impl Iterator<Item = &str>> {
    budget::walk(rest)?;
    let ends_line =
        |c: char| matches!(c, '\n'..='\r' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}');
    Ok(std::iter::from_fn(move || {
        let end = rest.find(ends_line).unwrap_or(rest.len());
        let ending = match rest[end..].starts_with("\r\n") {
            true => 2,
            false => rest[end..].chars().next().map_or(0, char::len_utf8),
        };
        let (line, after) = rest.split_at(end + ending);
        rest = after;
        (!line.is_empty()).then(|| if keeps_ends { line } else { &line[..end] })
    }))
}

fn partition<'a>(text: &Str<'a>, from_right: bool, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let at = arguments.only("")?;
    let at = separator(&at)?;
    budget::walk(text)?;
    let around = |start: usize| start..start + at.len();
    let middle = match from_right {
        true => text.rfind(at).map_or(0..0, around),
        false => text.find(at).map_or(text.len()..text.len(), around),
    };
    let parts = [0..middle.start, middle.clone(), middle.end..text.len()].into_iter();
    let parts = parts.map(|part| text.part(part).map(Value::Str));
    Value::collect(SeqKind::Tuple, parts)
}

/// A negative `count` means all.
pub fn replace<'a>(text: &Str<'a>, old: &str, new: &Str<'a>, count: i64) -> Result<Str<'a>> {
    budget::scan(text.len() + old.len())?;
    if !text.contains(old) {
        return Ok(text.clone());
    }
    let mut out = TracedText::default();
    let mut done = 0;
    let count = usize::try_from(count).unwrap_or(usize::MAX);
    for (at, _) in text.match_indices(old).take(count) {
        budget::spend(2)?;
        out.append_part(text, done..at)?;
        out.append(new)?;
        done = at + old.len();
    }
    out.append_part(text, done..text.len())?;
    Ok(out.finish_as(text.is_markup()))
}

pub fn join<'a>(glue: &Str<'a>, parts: impl Iterator<Item = Result<Str<'a>>>) -> Result<Str<'a>> {
    let mut out = TracedText::default();
    for (place, part) in parts.enumerate() {
        if place > 0 {
            out.append(glue)?;
        }
        out.append(&part?)?;
    }
    Ok(out.finish_as(glue.is_markup()))
}

/// `how` is "ljust", "rjust", "center", or "^" for the centring of a format.
pub fn justify<'a>(text: &Str<'a>, how: &str, width: i64, fill: &Str<'a>) -> Result<Str<'a>> {
    let width = usize::try_from(width).unwrap_or(0);
    let missing = width.saturating_sub(text.chars().count());
    let before = match how {
        "ljust" => 0,
        "rjust" => missing,
        "center" => missing / 2 + (missing & width & 1),
        _ => missing / 2,
    };
    let mut out = TracedText::default();
    out.repeat(fill, before)?;
    out.append(text)?;
    out.repeat(fill, missing - before)?;
    Ok(out.finish_as(text.is_markup()))
}
