//! The values that messages, tools and variables are made of.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::{Error, Result};

/// A value as JSON has them, with the few more that a template can tell apart. Strings may borrow.
#[derive(Clone, Debug, PartialEq)]
pub enum Data<'a> {
    /// JSON's `null`, which is Python's `None`.
    Null,
    /// True or false.
    Bool(bool),
    /// An integer.
    Int(i64),
    /// The digits of an integer past 64 bits. A template can print it, but not calculate with it.
    BigInt(Cow<'a, str>),
    /// A number that is printed with a point or an exponent.
    Float(f64),
    /// Text.
    Str(Cow<'a, str>),
    /// Items in order.
    List(Vec<Data<'a>>),
    /// A list that is printed in round brackets.
    Tuple(Vec<Data<'a>>),
    /// Keys, which must differ, and their values, in the order in which they are rendered.
    Map(Vec<(Data<'a>, Data<'a>)>),
    /// Something with no text, such as an image. A template can see that it is there, but it is an
    /// error to print it.
    Media,
}

impl<'a> Data<'a> {
    /// How deep lists and maps may nest.
    pub const MAX_DEPTH: usize = super::jinja::MAX_DEPTH - 16;

    /// Reads JSON as Python does: keys keep their order, and integers all their digits.
    pub fn from_json(json: &'a str) -> Result<Self> {
        Self::from_raw(parse(json.strip_prefix('\u{feff}').unwrap_or(json))?, 0)
    }

    /// A map with text for keys.
    pub fn map(entries: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        let entries = entries.into_iter();
        Self::Map(entries.map(|(key, value)| (key.into(), value)).collect())
    }

    /// A map's entries, as [`ChatOptions::variables`](super::ChatOptions::variables) takes them.
    pub fn to_variables(&self) -> Result<Vec<(&str, Self)>> {
        let variables = match self {
            Self::Map(entries) => (entries.iter())
                .map(|(name, value)| Some((name.as_str()?, value.clone())))
                .collect(),
            _ => None,
        };
        variables.ok_or_else(|| {
            Error::invalid(r#"variables must be an object such as {"enable_thinking": false}"#)
        })
    }

    /// It is read a level at a time, as that is how serde_json gives a number's own digits.
    fn from_raw(raw: &'a RawValue, depth: usize) -> Result<Self> {
        if depth > Self::MAX_DEPTH {
            let most = Self::MAX_DEPTH;
            return Err(Error::limit(format!(
                "JSON is nested more than {most} deep"
            )));
        }
        let json = raw.get();
        let inner = |raw| Self::from_raw(raw, depth + 1);
        Ok(match json.as_bytes() {
            [b'{', ..] => {
                let entries = parse::<Members<'a>>(json)?.0.into_iter();
                let entries = entries.map(|(key, value)| Ok((Self::Str(key), inner(value)?)));
                Self::Map(entries.collect::<Result<_>>()?)
            }
            [b'[', ..] => {
                let items = parse::<Vec<&RawValue>>(json)?.into_iter().map(inner);
                Self::List(items.collect::<Result<_>>()?)
            }
            [b'"', ..] => Self::Str(unquoted(json).map_err(not_json)?),
            b"null" => Self::Null,
            b"true" | b"false" => Self::Bool(json == "true"),
            _ if json.contains(['.', 'e', 'E']) => Self::Float(json.parse().map_err(not_json)?),
            _ => json.parse().map_or(Self::BigInt(json.into()), Self::Int),
        })
    }

    /// Whether a field is missing from a table, for which pandas has NaN.
    pub(super) fn is_null(&self) -> bool {
        matches!(self, Self::Null) || matches!(self, Self::Float(number) if number.is_nan())
    }

    pub(super) fn as_str(&self) -> Option<&str> {
        match self {
            Self::Str(text) => Some(text),
            _ => None,
        }
    }

    pub(super) fn items(&self) -> Option<&[Self]> {
        match self {
            Self::List(items) | Self::Tuple(items) => Some(items),
            _ => None,
        }
    }

    pub(super) fn entries(&self) -> &[(Self, Self)] {
        match self {
            Self::Map(entries) => entries,
            _ => &[],
        }
    }

    pub(super) fn get(&self, key: &str) -> Option<&Self> {
        let is_it = |(name, _): &&(Self, Self)| name.as_str() == Some(key);
        Some(&self.entries().iter().find(is_it)?.1)
    }

    /// A field's text.
    pub(super) fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    /// A measure of the work that it makes, in bytes of text.
    pub(super) fn size(&self) -> usize {
        32 + match self {
            Self::Str(text) | Self::BigInt(text) => text.len(),
            Self::List(items) | Self::Tuple(items) => items.iter().map(Self::size).sum(),
            Self::Map(entries) => entries.iter().map(|(k, v)| k.size() + v.size()).sum(),
            _ => 0,
        }
    }
}

impl<'a> From<&'a str> for Data<'a> {
    fn from(text: &'a str) -> Self {
        Self::Str(text.into())
    }
}

impl From<String> for Data<'_> {
    fn from(text: String) -> Self {
        Self::Str(text.into())
    }
}

impl From<bool> for Data<'_> {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

fn not_json(error: impl fmt::Display) -> Error {
    Error::invalid(format!("it is not valid JSON: {error}"))
}

fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T> {
    serde_json::from_str(json).map_err(not_json)
}

fn unquoted(json: &str) -> serde_json::Result<Cow<'_, str>> {
    match json.contains('\\') {
        true => serde_json::from_str(json).map(Cow::Owned),
        false => Ok(json[1..json.len() - 1].into()),
    }
}

/// An object's members. A repeated key has its first place and its last value.
struct Members<'a>(Vec<(Cow<'a, str>, &'a RawValue)>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut members: M) -> Result<Self, M::Error> {
        let mut places = HashMap::new();
        while let Some((key, value)) = members.next_entry::<&RawValue, _>()? {
            let key = unquoted(key.get()).map_err(serde::de::Error::custom)?;
            let place = *places.entry(key.clone()).or_insert(self.0.len());
            match self.0.get_mut(place) {
                Some(entry) => entry.1 = value,
                None => self.0.push((key, value)),
            }
        }
        Ok(self)
    }
}
