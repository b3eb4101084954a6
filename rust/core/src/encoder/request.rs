//! What a caller asks of the encoder, and what it gets.

use compact_str::CompactString;

use crate::Span;
use crate::simd::ask_for_huge_pages;
use crate::threads::Interrupt;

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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    All,
    /// Gives all tokens, or a run from the start that is longer than this.
    First(usize),
    /// Gives all tokens, or a run up to the end that is longer than this.
    Last(usize),
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub detail: Detail,
    pub wanted: Wanted,
    pub split_special_tokens: bool,
    /// Polled between the parts of a long text.
    pub interrupt: Interrupt<'a>,
}

/// Tokens in columns. Those that the [`Detail`] leaves out stay empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tokens {
    pub ids: Vec<u32>,
    pub spans: Vec<Span>,
    pub words: Vec<u32>,
    /// The text of each token that may not be the model's for its id, by ascending index.
    pub texts: Vec<(usize, CompactString)>,
}

impl Tokens {
    /// Makes room for about `count` more tokens. That is a guess, so a refusal is no fault.
    pub fn reserve(&mut self, count: usize, detail: Detail) {
        self.ids.try_reserve(count).ok();
        self.spans
            .try_reserve(if detail >= Detail::Spans { count } else { 0 })
            .ok();
        ask_for_huge_pages(self.ids.spare_capacity_mut());
        ask_for_huge_pages(self.spans.spare_capacity_mut());
    }

    pub fn truncate(&mut self, len: usize) {
        self.ids.truncate(len);
        self.spans.truncate(len);
        self.words.truncate(len);
        self.texts
            .truncate(self.texts.partition_point(|(index, _)| *index < len));
    }

    /// Appends `other`, with its spans moved on by `shift`.
    pub fn append(&mut self, other: Self, shift: u32) {
        let first = self.ids.len();
        self.ids.extend(other.ids);
        self.spans
            .extend(other.spans.iter().map(|span| span.shifted(shift)));
        self.words.extend(other.words);
        self.texts.extend(
            other
                .texts
                .into_iter()
                .map(|(index, text)| (first + index, text)),
        );
    }
}
