//! From one sequence to its tokens, before truncation, special tokens and padding.

use crate::{Result, Sequence, Span};

/// How much is worked out besides the ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Ids,
    /// Character spans, and token texts where the vocabulary doesn't give them.
    Spans,
    /// All that, and word numbers.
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

#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub detail: Detail,
    pub wanted: Wanted,
    pub split_special_tokens: bool,
}

/// Tokens in columns. Those that the [`Detail`] leaves out stay empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tokens {
    pub ids: Vec<u32>,
    pub spans: Vec<Span>,
    pub words: Vec<u32>,
    /// The text of each token that may not be the model's for its id, by ascending index.
    pub texts: Vec<(usize, compact_str::CompactString)>,
}

pub struct Encoder;

impl Encoder {
    /// Appends the tokens of `sequence` to `tokens`.
    pub fn encode(
        &self,
        _sequence: Sequence<'_>,
        _request: Request,
        _tokens: &mut Tokens,
    ) -> Result<()> {
        todo!()
    }
}
