//! A JSON value that knows its path, so that every error can name it.

use std::fmt::Display;

use serde_json::Value;

use brisktok_core::limits::MAX_NESTING;
use brisktok_core::{Error, Result};

pub(crate) fn parse(json: &str) -> Result<Value> {
    serde_json::from_str(json).map_err(|error| syntax_error(&error))
}

/// The text with each stretch between its strings replaced by what `edit` makes of it.
pub(crate) fn edit_outside_strings(text: &str, edit: impl Fn(&str) -> String) -> String {
    let mut json = String::new();
    let mut is_string = false;
    for part in text.split_inclusive('"') {
        match is_string {
            true => json += part,
            false => json += &edit(part),
        }
        let before_quote = part.bytes().rev().skip(1);
        let backslashes = before_quote.take_while(|&byte| byte == b'\\').count();
        is_string ^= backslashes.is_multiple_of(2);
    }
    json
}

pub(crate) fn syntax_error(error: &serde_json::Error) -> Error {
    let remedy = if error.is_eof() {
        "the file is cut short, so download or copy it again"
    } else {
        "correct it there, or get the original file"
    };
    Error::invalid(format!("invalid JSON: {error}; {remedy}"))
}

#[derive(Clone, Copy)]
enum PathStep<'a> {
    Key(&'a str),
    Index(usize),
}

/// A value, or the place where one is missing.
#[derive(Clone, Copy)]
pub(crate) struct JsonNode<'a> {
    value: Option<&'a Value>,
    step: PathStep<'a>,
    parent: Option<&'a JsonNode<'a>>,
}

impl<'a> JsonNode<'a> {
    /// `name` starts every path, and may be empty.
    pub fn root(value: &'a Value, name: &'a str) -> Self {
        Self {
            value: Some(value),
            step: PathStep::Key(name),
            parent: None,
        }
    }

    pub fn get<'b>(&'b self, key: &'b str) -> JsonNode<'b> {
        let value = self.value.and_then(|value| value.get(key));
        JsonNode {
            value,
            step: PathStep::Key(key),
            parent: Some(self),
        }
    }

    pub fn at(&self, index: usize) -> JsonNode<'_> {
        let value = self.value.and_then(|value| value.get(index));
        JsonNode {
            value,
            step: PathStep::Index(index),
            parent: Some(self),
        }
    }

    /// Whether `key` is there and not null.
    pub fn has(&self, key: &str) -> bool {
        self.get(key).value().is_some()
    }

    /// The value, unless it is missing or null.
    pub fn value(&self) -> Option<&'a Value> {
        self.value.filter(|value| !value.is_null())
    }

    /// Reads the value unless it is missing or null.
    pub fn optional<T>(&self, read: impl FnOnce(&Self) -> Result<T>) -> Result<Option<T>> {
        self.value().map(|_| read(self)).transpose()
    }

    /// What `convert` makes of the value, or else an error that asks for what is `wanted`.
    fn read<T>(&self, wanted: impl Display, convert: fn(&'a Value) -> Option<T>) -> Result<T> {
        let converted = self.value.and_then(convert);
        converted.ok_or_else(|| self.expected(wanted))
    }

    pub fn flag(&self) -> Result<bool> {
        self.read("true or false", Value::as_bool)
    }

    /// As [`Self::optional`], with the type's default for a value that is missing or null.
    pub fn or_default<T: Default>(&self, read: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        Ok(self.optional(read)?.unwrap_or_default())
    }

    pub fn flag_or(&self, default: bool) -> Result<bool> {
        Ok(self.optional(Self::flag)?.unwrap_or(default))
    }

    pub fn str(&self) -> Result<&'a str> {
        self.read("a string", Value::as_str)
    }

    pub fn string(&self) -> Result<String> {
        self.str().map(str::to_owned)
    }

    pub fn char(&self) -> Result<char> {
        self.read("one character", |value| value.as_str()?.parse().ok())
    }

    pub fn whole<T: TryFrom<u64>>(&self) -> Result<T> {
        let wanted = format_args!("a whole number from 0 to 2^{} - 1", size_of::<T>() * 8);
        self.read(wanted, |value| value.as_u64()?.try_into().ok())
    }

    pub fn number(&self) -> Result<f64> {
        self.read("a number", Value::as_f64)
    }

    pub fn list<T>(&self, mut read: impl FnMut(&JsonNode<'_>) -> Result<T>) -> Result<Vec<T>> {
        let indices = 0..self.read("a list", Value::as_array)?.len();
        indices.map(|index| read(&self.at(index))).collect()
    }

    /// Reads each of an object's values.
    pub fn entries<T>(
        &self,
        mut read: impl FnMut(&JsonNode<'_>) -> Result<T>,
    ) -> Result<Vec<(String, T)>> {
        let keys = self.read("an object", Value::as_object)?.keys();
        keys.map(|key| Ok((key.clone(), read(&self.get(key))?)))
            .collect()
    }

    /// The choice that this string names.
    pub fn one_of<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        let name = self.value.and_then(Value::as_str);
        let found = choices.iter().find(|(choice, _)| Some(*choice) == name);
        found.map(|&(_, choice)| choice).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
            self.expected(format_args!("one of {}", names.join(", ")))
        })
    }

    pub fn one_of_or<T: Copy>(&self, choices: &[(&str, T)], default: T) -> Result<T> {
        Ok(self.optional(|it| it.one_of(choices))?.unwrap_or(default))
    }

    /// A component's `type`. Old files leave it out, and then the first of `shapes` whose key is
    /// present gives it.
    pub fn component_type(&self, shapes: &[(&str, &'a str)]) -> Result<&'a str> {
        let ancestors = std::iter::successors(Some(self), |node| node.parent);
        let lists = ancestors.filter(|node| matches!(node.step, PathStep::Index(_)));
        if lists.count() > MAX_NESTING {
            return Err(self.error(format_args!(
                "sequences are nested past the limit of {MAX_NESTING} levels; flatten them"
            )));
        }
        let fields = self.read("an object with a \"type\"", Value::as_object)?;
        let by_shape = || Some(shapes.iter().find(|(key, _)| self.has(key))?.1);
        let name = fields.get("type").map_or_else(by_shape, Value::as_str);
        name.ok_or_else(|| self.get("type").expected("the component's name"))
    }

    pub fn unknown_type(&self, name: &str, known: &str) -> Error {
        self.get("type").error(format_args!(
            "unknown component {name:?}; use one of {known}, or upgrade brisktok if the file comes \
             from a newer library"
        ))
    }

    pub fn expected(&self, wanted: impl Display) -> Error {
        const SHOWN_CHARS: usize = 80;
        let Some(value) = self.value else {
            return self.error(format_args!("is missing; set it to {wanted}"));
        };
        let mut shown = value.to_string();
        if let Some((end, _)) = shown.char_indices().nth(SHOWN_CHARS) {
            shown.replace_range(end.., "...");
        }
        self.error(format_args!("found {shown}; change it to {wanted}"))
    }

    pub fn error(&self, problem: impl Display) -> Error {
        self.locate(Error::invalid(problem.to_string()))
    }

    pub fn locate(&self, error: Error) -> Error {
        match self.path() {
            path if path.is_empty() => error,
            path => error.at(path),
        }
    }

    fn path(&self) -> String {
        let before = self.parent.map(JsonNode::path).unwrap_or_default();
        match self.step {
            PathStep::Key(key) if before.is_empty() => key.escape_debug().to_string(),
            PathStep::Key(key) => format!("{before}.{}", key.escape_debug()),
            PathStep::Index(index) => format!("{before}[{index}]"),
        }
    }
}
