//! The output: tokens in columns.
//!
//! Columns let a batch become NumPy arrays with no copy, and let ids alone leave the others empty.

use std::ops::Range;

use compact_str::CompactString;

use crate::Span;
use crate::model::{ID_BITS, ID_MASK, MAX_PACKED_WORD, PackedToken, Token, TokenRange, WordTokens};
use crate::simd::ask_for_huge_pages;

/// Set in the start of a span that reaches past its word. The reference leaves such a span as the
/// model gave it, and reads it as bytes of the original text.
pub const UNMAPPED: u32 = 1 << 31;

/// How much is worked out besides the ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Ids,
    /// Character spans, and `texts` too if the post-processor trims spans.
    Spans,
    /// Spans, texts and word numbers.
    Words,
}

/// Which tokens the caller will use. The encoder may stop once it has them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wanted {
    #[default]
    All,
    /// Gives all tokens, or a run from the start that is longer than this.
    First(usize),
    /// Gives all tokens, or a run up to the end that is longer than this.
    Last(usize),
}

/// Tokens in columns. Those that the [`Detail`] leaves out stay empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tokens {
    pub ids: Vec<u32>,
    pub spans: Vec<Span>,
    pub words: Vec<u32>,
    /// The text of each token that may not be the model's for its id, by ascending index.
    pub texts: Vec<(usize, CompactString)>,
    /// The number of tokens up to the end of each row of a batch.
    pub row_ends: Vec<usize>,
    /// The [`UNMAPPED`] spans of the text being encoded, with their tokens' indices.
    pub unmapped: Vec<(usize, Span)>,
    /// Of the text being encoded. A huge word holds only as many of its own.
    pub wanted: Wanted,
}

impl Tokens {
    /// Makes room for about `count` more tokens. That is a guess, so a refusal is no fault.
    pub fn reserve(&mut self, count: usize, detail: Detail) {
        self.ids.try_reserve(count).ok();
        ask_for_huge_pages(self.ids.spare_capacity_mut());
        if detail >= Detail::Spans {
            self.spans.try_reserve(count).ok();
            ask_for_huge_pages(self.spans.spare_capacity_mut());
        }
    }

    /// Leaves, of the tokens from `first` on, those that are wanted and one more.
    pub fn keep_wanted(&mut self, first: usize) {
        match self.wanted {
            Wanted::All => {}
            Wanted::First(count) => self.truncate(count.saturating_add(first + 1)),
            Wanted::Last(count) => {
                let end = self.ids.len().saturating_sub(count).max(first + 1) - 1;
                self.ids.drain(first..end);
                // These two columns may be empty, or not yet filled in.
                self.spans
                    .drain(first.min(self.spans.len())..end.min(self.spans.len()));
                self.words
                    .drain(first.min(self.words.len())..end.min(self.words.len()));
                self.texts
                    .retain(|(index, _)| !(first..end).contains(index));
                for (index, _) in self.texts.iter_mut().filter(|(index, _)| *index >= end) {
                    *index -= end - first;
                }
            }
        }
    }

    pub fn truncate(&mut self, len: usize) {
        self.ids.truncate(len);
        self.spans.truncate(len);
        self.words.truncate(len);
        truncate_notes(&mut self.texts, len);
        truncate_notes(&mut self.unmapped, len);
    }

    /// Appends all of `other`.
    pub fn append(&mut self, other: Self) {
        let first = self.ids.len();
        self.extend_from(&other, 0..other.ids.len());
        self.words.extend(other.words);
        let texts = other.texts.into_iter();
        self.texts
            .extend(texts.map(|(index, text)| (first + index, text)));
        self.row_ends
            .extend(other.row_ends.iter().map(|end| first + end));
    }

    /// Appends the ids and spans of some of `other`'s tokens.
    pub fn extend_from(&mut self, other: &Self, range: Range<usize>) {
        self.ids.extend_from_slice(&other.ids[range.clone()]);
        self.spans
            .extend_from_slice(other.spans.get(range).unwrap_or_default());
    }

    /// Moves the spans and word numbers on, from the token at `first`.
    pub fn shift(&mut self, first: usize, chars: u32, words: u32) {
        if chars > 0 {
            for span in self.spans.iter_mut().skip(first) {
                *span = span.shifted(chars);
            }
        }
        for word in self.words.iter_mut().skip(first) {
            *word += words;
        }
    }

    /// The first token must start its word. Starts tell the words apart, so with `SPANS` all must
    /// be from one text.
    #[inline(always)]
    pub(super) fn push_packed<const SPANS: bool>(
        &mut self,
        tokens: &[PackedToken],
        word_starts: &[u32],
    ) {
        self.ids.extend(tokens.iter().map(|token| token & ID_MASK));
        if SPANS && let Some(first) = tokens.first() {
            let starts = &word_starts[..tokens.len()];
            self.spans.push(Span {
                start: starts[0],
                end: starts[0] + (first >> ID_BITS),
            });
            let earlier = tokens.iter().zip(starts);
            let neighbours = earlier.zip(tokens[1..].iter().zip(&starts[1..]));
            self.spans.extend(neighbours.map(|(earlier, later)| {
                let (previous, previous_word) = earlier;
                let (token, word) = later;
                let is_same_word = word == previous_word;
                let skipped = if is_same_word { previous >> ID_BITS } else { 0 };
                Span {
                    start: word + skipped,
                    end: word + (token >> ID_BITS),
                }
            }));
        }
    }

    /// Appends one word's `range` of `resolved`.
    pub(super) fn push_word<const SPANS: bool>(
        &mut self,
        resolved: &WordTokens,
        range: TokenRange,
        word: Span,
    ) {
        match range {
            TokenRange::Packed(range) => self.push_packed::<SPANS>(
                &resolved.packed[range.range()],
                &[word.start; MAX_PACKED_WORD + 1],
            ),
            TokenRange::Wide(range) => self.push_wide::<SPANS>(&resolved.wide[range.range()], word),
            TokenRange::Missing => {}
        }
    }

    /// Appends tokens whose spans count from the start of `word`.
    #[inline(always)]
    pub(super) fn push_wide<const SPANS: bool>(&mut self, tokens: &[Token], word: Span) {
        if SPANS {
            for (&Token { span, .. }, index) in tokens.iter().zip(self.ids.len()..) {
                if span.start & UNMAPPED == 0 {
                    self.spans.push(span.shifted(word.start));
                } else {
                    let start = span.start & !UNMAPPED;
                    self.unmapped.push((index, Span { start, ..span }));
                    self.spans.push(word);
                }
            }
        }
        self.ids.extend(tokens.iter().map(|token| token.id));
    }
}

/// Keeps the notes on the first `len` tokens.
fn truncate_notes<T>(notes: &mut Vec<(usize, T)>, len: usize) {
    notes.truncate(notes.partition_point(|(index, _)| *index < len));
}
