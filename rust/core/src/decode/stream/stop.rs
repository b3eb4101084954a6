//! Ending a stream's text before a stop string, which may span any number of chunks.

use std::mem::take;

use crate::{Error, Result};

#[derive(Clone, Debug, Default)]
pub(super) struct StopStrings {
    strings: Vec<String>,
    /// The end of the text so far, where it may yet become a stop string.
    withheld: String,
    has_matched: bool,
}

impl StopStrings {
    pub fn new(strings: Vec<String>) -> Result<Self> {
        if strings.iter().any(String::is_empty) {
            return Err(Error::invalid(
                "a stop string is empty, and would end the text at once; leave it out",
            ));
        }
        Ok(Self {
            strings,
            ..Self::default()
        })
    }

    pub fn has_matched(&self) -> bool {
        self.has_matched
    }

    /// Takes more text, and gives what is now known to come before any stop string.
    #[inline]
    pub fn pass(&mut self, chunk: String) -> Option<String> {
        let mut text = if self.withheld.is_empty() {
            chunk
        } else {
            take(&mut self.withheld) + &chunk
        };
        // Most chunks hold no stop string's first byte.
        let may_start = |byte| self.strings.iter().any(|stop| stop.as_bytes()[0] == byte);
        if !self.strings.is_empty() && text.bytes().any(may_start) {
            text = self.cut(text);
        }
        (!text.is_empty()).then_some(text)
    }

    fn cut(&mut self, mut text: String) -> String {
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
