//! What callers pass to be encoded.

use std::ops::Range;

use super::transcode::convert;
use crate::Result;

/// A borrowed text. The fixed-width forms are how Python stores strings: taking them as they are
/// lets the worker threads do the conversion, and only for the part that gets encoded.
#[derive(Clone, Copy, Debug)]
pub enum Text<'a> {
    Utf8(&'a str),
    Latin1(&'a [u8]),
    /// One code point in each unit. Surrogates are refused, even in pairs.
    Ucs2(&'a [u16]),
    Ucs4(&'a [u32]),
}

impl<'a> Text<'a> {
    /// The length in the text's own units.
    pub fn len(self) -> usize {
        match self {
            Self::Utf8(text) => text.len(),
            Self::Latin1(units) => units.len(),
            Self::Ucs2(units) => units.len(),
            Self::Ucs4(units) => units.len(),
        }
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    pub(crate) fn char_count(self) -> usize {
        match self {
            Self::Utf8(text) => text.chars().count(),
            _ => self.len(),
        }
    }

    /// Where the character that holds this unit starts.
    pub(crate) fn char_start(self, unit: usize) -> usize {
        match self {
            Self::Utf8(text) => text.floor_char_boundary(unit),
            _ => unit,
        }
    }

    /// The part in a range of the text's own units, with both ends moved back to where a
    /// character starts.
    pub(crate) fn slice(self, range: Range<usize>) -> Self {
        match self {
            Self::Utf8(text) => {
                Self::Utf8(&text[self.char_start(range.start)..self.char_start(range.end)])
            }
            Self::Latin1(units) => Self::Latin1(&units[range]),
            Self::Ucs2(units) => Self::Ucs2(&units[range]),
            Self::Ucs4(units) => Self::Ucs4(&units[range]),
        }
    }

    /// The text as UTF-8, in `buffer` if it needs converting.
    pub fn to_utf8(self, buffer: &'a mut Vec<u8>) -> Result<&'a str> {
        match self {
            Self::Utf8(text) => Ok(text),
            Self::Latin1(units) => convert(units, buffer),
            Self::Ucs2(units) => convert(units, buffer),
            Self::Ucs4(units) => convert(units, buffer),
        }
    }
}

/// One text, whole or already cut into words.
#[derive(Clone, Copy, Debug)]
pub enum Sequence<'a> {
    Text(Text<'a>),
    Words(&'a [Text<'a>]),
}

impl Sequence<'_> {
    /// A measure of the work to encode it.
    pub(crate) fn size(self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Words(words) => words.iter().map(|word| word.len() + 1).sum(),
        }
    }
}

/// One sequence or a pair.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    pub first: Sequence<'a>,
    pub second: Option<Sequence<'a>>,
}

impl<'a> Input<'a> {
    pub(crate) fn sequences(self) -> impl Iterator<Item = Sequence<'a>> {
        std::iter::once(self.first).chain(self.second)
    }

    /// A measure of the work to encode it.
    pub fn size(self) -> usize {
        self.first.size() + self.second.map_or(0, Sequence::size)
    }
}

impl<'a> From<&'a str> for Text<'a> {
    fn from(text: &'a str) -> Self {
        Self::Utf8(text)
    }
}

impl<'a, T: Into<Text<'a>>> From<T> for Sequence<'a> {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

impl<'a> From<Text<'a>> for Input<'a> {
    fn from(text: Text<'a>) -> Self {
        Self {
            first: text.into(),
            second: None,
        }
    }
}

impl<'a> From<&'a str> for Input<'a> {
    fn from(text: &'a str) -> Self {
        Text::from(text).into()
    }
}

impl<'a> From<(&'a str, &'a str)> for Input<'a> {
    fn from(pair: (&'a str, &'a str)) -> Self {
        let (first, second) = pair;
        Self {
            first: first.into(),
            second: Some(second.into()),
        }
    }
}
