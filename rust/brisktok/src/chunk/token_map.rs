//! Where a text's tokens are, counted from the start of the chunk being cut.
//!
//! It is an estimate: a chunk's ends may encode differently alone, and some pipelines give odd
//! offsets. Whatever they are, every answer is a character boundary from the chunk's start on.

use brisktok_core::Span;

use super::budget::Budget;
use super::cut::after;
use crate::Result;

/// Bytes encoded at a time: few enough to bound memory, and enough for threads to share.
const WINDOW: usize = if cfg!(test) { 200 } else { 1 << 20 };

#[derive(Default)]
pub struct TokenMap<'a> {
    /// The encoded text from the chunk's start on.
    rest: &'a str,
    /// Where that is in the text's bytes, in the window's characters, and in its tokens.
    start: usize,
    start_char: usize,
    first: usize,
    /// In the window's characters, which the engine gives soonest.
    spans: Vec<Span>,
}

impl<'a> TokenMap<'a> {
    /// Moves on to a chunk that starts at `start`, with `tokens` in view if the text has them.
    pub fn seek(
        &mut self,
        text: &'a str,
        start: usize,
        tokens: usize,
        budget: &Budget<'_>,
    ) -> Result<()> {
        let (passed, rest) = self.rest.split_at(self.rest.len().min(start - self.start));
        self.rest = rest;
        self.start = start;
        self.start_char += passed.chars().count();
        let is_passed = |span: &&Span| span.end as usize <= self.start_char;
        self.first += self.ahead().iter().take_while(is_passed).count();
        while self.rest.is_empty()
            || self.ahead().len() <= tokens && start + self.rest.len() < text.len()
        {
            // What is encoded again is at most a quarter of the new window.
            self.rest = after(text, start, WINDOW.max(4 * self.rest.len()));
            self.spans = budget.spans(self.rest)?;
            self.start_char = 0;
            self.first = 0;
        }
        Ok(())
    }

    /// The byte up to which the chunk has `tokens` tokens.
    pub fn reach(&self, tokens: usize) -> usize {
        let ahead = self.ahead();
        // Offsets go back to the start where a template repeats the text.
        let Some(span) = ahead.get(tokens).filter(|span| span.end >= ahead[0].start) else {
            return self.start + self.rest.len();
        };
        let mut chars = self.rest.chars();
        if let Some(last) = (span.start as usize).checked_sub(self.start_char + 1) {
            chars.nth(last);
        }
        self.start + self.rest.len() - chars.as_str().len()
    }

    /// The chunk's tokens if it ends at the byte `end`.
    pub fn tokens_to(&self, end: usize) -> usize {
        let chunk = &self.rest[..self.rest.len().min(end - self.start)];
        let end_char = self.start_char + chunk.chars().count();
        let is_inside = |span: &&Span| (span.start as usize) < end_char;
        self.ahead().iter().take_while(is_inside).count()
    }

    fn ahead(&self) -> &[Span] {
        &self.spans[self.first..]
    }
}
