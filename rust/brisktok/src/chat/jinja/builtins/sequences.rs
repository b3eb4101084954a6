//! The filters that go through a value's items.

use std::cmp::Ordering;

use brisktok_core::{Error, Result};

use super::{case, filter_named, methods, strings, test_named};
use crate::chat::jinja::calls::{Arguments, flag, given, required};
use crate::chat::jinja::containers::place_of;
use crate::chat::jinja::machine::Machine;
use crate::chat::jinja::syntax::Arithmetic;
use crate::chat::jinja::{SeqKind, Value, access, budget, unsupported};

/// What a filter's `attribute`, such as "function.name", leads to in an item.
fn follow<'a>(
    machine: &mut Machine<'a>,
    item: &Value<'a>,
    path: Option<&Value<'a>>,
) -> Result<Value<'a>> {
    let path = match path {
        None | Some(Value::None) => return Ok(item.clone()),
        Some(Value::Str(path)) => path,
        Some(key) => return access::item(machine, item, key),
    };
    budget::spend(path.len())?;
    path.split('.').try_fold(item.clone(), |item, part| {
        let key = match part.parse::<u32>() {
            Ok(index) => Value::Int(index.into()),
            Err(_) => Value::Str(path.keep(part)?),
        };
        access::item(machine, &item, &key)
    })
}

fn folded(key: Value<'_>, is_case_sensitive: bool) -> Result<Value<'_>> {
    match key {
        Value::Str(text) if !is_case_sensitive => case::lower(&text).map(Value::Str),
        key => Ok(key),
    }
}

/// Each item after its key, for a filter with the arguments `case_sensitive` and `attribute`.
fn keyed<'a>(
    machine: &mut Machine<'a>,
    value: &Value<'a>,
    arguments: Arguments<'a>,
) -> Result<Vec<(Value<'a>, Value<'a>)>> {
    let [is_case_sensitive, path] = arguments.bind(["case_sensitive", "attribute"])?;
    let is_case_sensitive = flag(is_case_sensitive);
    let with_key = |item: Value<'a>| {
        let key = follow(machine, &item, path.as_ref())?;
        Ok((folded(key, is_case_sensitive)?, item))
    };
    value.to_vec()?.into_iter().map(with_key).collect()
}

/// How a key compares with one that it goes ahead of.
fn ahead(is_descending: bool) -> Ordering {
    match is_descending {
        true => Ordering::Greater,
        false => Ordering::Less,
    }
}

/// A stable merge sort. The standard one may panic when keys have no order, as NaN hasn't.
pub fn sort_by_key<T>(keyed: Vec<(Value<'_>, T)>, is_reversed: bool) -> Result<Vec<T>> {
    fn sorted<T>(mut left: Vec<(Value<'_>, T)>, first: Ordering) -> Result<Vec<(Value<'_>, T)>> {
        if left.len() < 2 {
            return Ok(left);
        }
        budget::spend(4 * left.len())?;
        let mut merged = Vec::with_capacity(left.len());
        let right = left.split_off(left.len() / 2);
        let mut right = sorted(right, first)?.into_iter().peekable();
        for entry in sorted(left, first)? {
            while let Some((key, _)) = right.peek()
                && key.order(&entry.0)? == Some(first)
            {
                merged.extend(right.next());
            }
            merged.push(entry);
        }
        merged.extend(right);
        Ok(merged)
    }
    let sorted = sorted(keyed, ahead(is_reversed))?;
    Ok(sorted.into_iter().map(|(_, item)| item).collect())
}

pub fn sort<'a>(
    machine: &mut Machine<'a>,
    value: Value<'a>,
    arguments: Arguments<'a>,
) -> Result<Value<'a>> {
    let [is_reversed, is_case_sensitive, path] =
        arguments.bind(["reverse", "case_sensitive", "attribute"])?;
    let is_case_sensitive = flag(is_case_sensitive);
    let paths = match path {
        Some(Value::Str(paths)) => {
            let comma = Arguments {
                positional: vec![Value::Str(",".into())],
                named: Vec::new(),
            };
            strings::call(&paths, "split", comma)?.to_vec()?
        }
        path => vec![path.unwrap_or(Value::None)],
    };
    let with_key = |item: Value<'a>| {
        let key = |path| folded(follow(machine, &item, Some(path))?, is_case_sensitive);
        Ok((Value::collect(SeqKind::List, paths.iter().map(key))?, item))
    };
    let keyed = value.to_vec()?.into_iter().map(with_key);
    let sorted = sort_by_key(keyed.collect::<Result<_>>()?, flag(is_reversed))?;
    Value::seq(SeqKind::List, sorted)
}

pub fn dictsort<'a>(value: &Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let [is_case_sensitive, by, is_reversed] =
        arguments.bind(["case_sensitive", "by", "reverse"])?;
    let Value::Dict(dict) = value else {
        return Err(value.cannot("be sorted as a dict"));
    };
    let is_by_value = match &**by.unwrap_or(Value::Str("key".into())).string()? {
        "key" => false,
        "value" => true,
        _ => return Err(Error::invalid("dictsort sorts by key or by value")),
    };
    let is_case_sensitive = flag(is_case_sensitive);
    let keyed = dict.entries().iter().map(|entry| {
        let key = if is_by_value { &entry.1 } else { &entry.0 };
        Ok((folded(key.clone(), is_case_sensitive)?, entry.clone()))
    });
    let sorted = sort_by_key(keyed.collect::<Result<_>>()?, flag(is_reversed))?;
    Value::seq(SeqKind::List, methods::pairs(&sorted)?)
}

pub fn unique<'a>(
    machine: &mut Machine<'a>,
    value: Value<'a>,
    arguments: Arguments<'a>,
) -> Result<Value<'a>> {
    let mut kept = Vec::new();
    for (key, item) in keyed(machine, &value, arguments)? {
        key.check_hashable()?;
        if place_of(&key, &kept)?.is_none() {
            kept.push((key, item));
        }
    }
    let items = kept.iter().map(|(_, item)| item.clone());
    Value::seq(SeqKind::Generator, items.collect())
}

/// The first of the `GREATEST` items, or else of the least.
pub fn extreme<'a, const GREATEST: bool>(
    machine: &mut Machine<'a>,
    value: Value<'a>,
    arguments: Arguments<'a>,
) -> Result<Value<'a>> {
    let mut keyed = keyed(machine, &value, arguments)?.into_iter();
    let Some(mut best) = keyed.next() else {
        return Ok(Value::Undefined(""));
    };
    for entry in keyed {
        if entry.0.order(&best.0)? == Some(ahead(GREATEST)) {
            best = entry;
        }
    }
    Ok(best.1)
}

pub fn sum<'a>(
    machine: &mut Machine<'a>,
    value: Value<'a>,
    arguments: Arguments<'a>,
) -> Result<Value<'a>> {
    let [path, start] = arguments.bind(["attribute", "start"])?;
    let add = |total: Value<'a>, item: &Value<'a>| {
        total.calculate(Arithmetic::Add, &follow(machine, item, path.as_ref())?)
    };
    let start = start.unwrap_or(Value::Int(0));
    value.iterate()?.read()?.iter().try_fold(start, add)
}

pub fn join<'a>(
    machine: &mut Machine<'a>,
    value: Value<'a>,
    arguments: Arguments<'a>,
) -> Result<Value<'a>> {
    let [glue, path] = arguments.bind(["d", "attribute"])?;
    let glue = glue.map_or(Ok("".into()), |glue| glue.to_str()?.with_markup(false))?;
    let items = value.iterate()?;
    let part = |item| follow(machine, item, path.as_ref())?.to_str();
    strings::join(&glue, items.read()?.iter().map(part)).map(Value::Str)
}

/// The items for `map` and `select`, which take anything false to have none.
fn items_if_any<'a>(value: &Value<'a>) -> Result<Vec<Value<'a>>> {
    match value.is_true() {
        true => value.to_vec(),
        false => Ok(Vec::new()),
    }
}

fn shift<'a>(arguments: &mut Arguments<'a>) -> Option<Value<'a>> {
    (!arguments.positional.is_empty()).then(|| arguments.positional.remove(0))
}

pub fn map<'a>(
    machine: &mut Machine<'a>,
    value: Value<'a>,
    mut arguments: Arguments<'a>,
) -> Result<Value<'a>> {
    let items = items_if_any(&value)?.into_iter();
    if let Some(name) = shift(&mut arguments) {
        machine.check_stack()?;
        let name: &str = name.string()?;
        let unknown = || unsupported(format_args!("the filter {name}"));
        let apply = |item| {
            budget::spend(4 + arguments.positional.len() + arguments.named.len())?;
            filter_named(name).ok_or_else(unknown)?(machine, item, arguments.clone())
        };
        return Value::collect(SeqKind::Generator, items.map(apply));
    }
    let [path, default] = arguments.bind(["attribute", "default"])?;
    let path = required(path)?;
    let default = given(default);
    let pick = |item| match (follow(machine, &item, Some(&path))?, &default) {
        (Value::Undefined(_), Some(default)) => Ok(default.clone()),
        (found, _) => Ok(found),
    };
    Value::collect(SeqKind::Generator, items.map(pick))
}

/// `select` if the items that pass are `WANTED`, else `reject`; with `BY_PATH`, their `attr` forms.
pub fn select<'a, const WANTED: bool, const BY_PATH: bool>(
    machine: &mut Machine<'a>,
    value: Value<'a>,
    mut arguments: Arguments<'a>,
) -> Result<Value<'a>> {
    let path = BY_PATH
        .then(|| required(shift(&mut arguments)))
        .transpose()?;
    let name = shift(&mut arguments);
    let name = name.as_ref().map(Value::string).transpose()?;
    let test = name.map(|name| test_named(name).ok_or(&**name));
    let mut kept = Vec::new();
    for item in items_if_any(&value)? {
        let tested = follow(machine, &item, path.as_ref())?;
        let passes = match test {
            Some(Ok(test)) => test.run(&tested, &arguments.positional)?,
            Some(Err(name)) => return Err(unsupported(format_args!("the test {name}"))),
            None => tested.is_true(),
        };
        if passes == WANTED {
            kept.push(item);
        }
    }
    Value::seq(SeqKind::Generator, kept)
}

pub fn batch<'a>(value: &Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let [size, fill] = arguments.bind(["linecount", "fill_with"])?;
    let size = usize::try_from(required(size)?.int()?).unwrap_or(0);
    if size == 0 {
        return Err(unsupported("a batch of less than one item"));
    }
    let mut items = value.to_vec()?;
    if let Some(fill) = given(fill) {
        budget::check_room(size)?;
        items.resize(items.len().next_multiple_of(size), fill);
    }
    let row = |row: &[Value<'a>]| Value::seq(SeqKind::List, row.to_vec());
    Value::collect(SeqKind::Generator, items.chunks(size).map(row))
}

pub fn reverse<'a>(value: &Value<'a>) -> Result<Value<'a>> {
    let mut items = value.to_vec()?;
    items.reverse();
    match value {
        Value::Str(text) => {
            let reversed = strings::join(&"".into(), items.iter().map(Value::to_str))?;
            reversed.with_markup(text.is_markup()).map(Value::Str)
        }
        Value::Seq(seq) if seq.kind() == SeqKind::Generator => Value::seq(SeqKind::List, items),
        _ => Value::seq(SeqKind::Generator, items),
    }
}

pub fn last<'a>(machine: &mut Machine<'a>, value: &Value<'a>) -> Result<Value<'a>> {
    if let Value::Str(_) = value {
        return access::item(machine, value, &Value::Int(-1));
    }
    let items = value.iterate()?;
    if items.kind() == SeqKind::Generator {
        return Err(value.cannot("have a last item"));
    }
    let last = items.items().last().cloned();
    Ok(last.unwrap_or(Value::Undefined("")))
}
