//! Ending a stream's text before a stop string, which may span any number of chunks.

use std::borrow::Cow;
use std::mem::take;

use crate::simd::ByteSet;
use crate::{Error, Result};

#[derive(Clone, Debug)]
pub(super) struct StopStrings {
    strings: Vec<String>,
    first_bytes: ByteSet,
    /// The end of the text so far, where it may yet become a stop string.
    withheld: String,
    has_matched: bool,
}

impl StopStrings {
    pub const NONE: Self = Self {
        strings: Vec::new(),
        first_bytes: ByteSet::EMPTY,
        withheld: String::new(),
        has_matched: false,
    };

    pub fn new(strings: Vec<String>) -> Result<Self> {
        if strings.iter().any(String::is_empty) {
            return Err(Error::invalid(
                "a stop string is empty, and would end the text at once; leave it out",
            ));
        }
        let starts = strings.iter().map(|string| string.as_bytes()[0]);
        let first_bytes = ByteSet::of(&Vec::from_iter(starts));
        Ok(Self {
            strings,
            first_bytes,
            ..Self::NONE
        })
    }

    #[inline]
    pub fn has_matched(&self) -> bool {
        self.has_matched
    }

    /// Takes more text, and gives what is now known to come before any stop string.
    #[inline]
    pub fn pass<'a>(&mut self, chunk: Cow<'a, str>) -> Option<Cow<'a, str>> {
        // Most chunks hold no stop string's first byte.
        let may_start = |byte| self.first_bytes.contains(byte);
        let is_clear =
            self.strings.is_empty() || self.withheld.is_empty() && !chunk.bytes().any(may_start);
        let text = if is_clear {
            chunk
        } else {
            self.cut(&chunk).into()
        };
        (!text.is_empty()).then_some(text)
    }

    fn cut(&mut self, chunk: &str) -> String {
        let mut text = take(&mut self.withheld) + chunk;
        if let Some(start) = self.strings.iter().filter_map(|stop| text.find(stop)).min() {
            self.has_matched = true;
            text.truncate(start);
            return text;
        }
        let may_begin = |&at: &usize| self.strings.iter().any(|s| s.starts_with(&text[at..]));
        let start = text.char_indices().map(|(at, _)| at).find(may_begin);
        self.withheld = text.split_off(start.unwrap_or(text.len()));
        text
    }

    /// Gives up the text that was withheld.
    pub fn release(&mut self) -> String {
        take(&mut self.withheld)
    }
}
