//! The tokens of many words, packed for the cache.

use super::Token;
use crate::Span;

/// A token in 32 bits: its id, below where it ends in its word. It starts where the last ended.
pub type Lane = u32;

pub const ID_BITS: u32 = 24;
pub const ID_MASK: u32 = (1 << ID_BITS) - 1;

/// The most bytes in a word whose tokens can be lanes.
pub const LONGEST_WORD: usize = (1 << (32 - ID_BITS)) - 1;

/// Where one word's tokens are in a [`WordTokens`].
#[derive(Clone, Copy, PartialEq)]
pub enum Share {
    /// A shortcut left the word for the model's definition.
    Missing,
    Lanes(Span),
    /// For tokens that lanes can't express.
    Tokens(Span),
}

impl Share {
    /// The number of tokens.
    #[inline(always)]
    pub fn len(self) -> usize {
        match self {
            Self::Missing => 0,
            Self::Lanes(span) | Self::Tokens(span) => span.len(),
        }
    }
}

#[derive(Default)]
pub struct WordTokens {
    pub lanes: Vec<Lane>,
    pub tokens: Vec<Token>,
}

impl WordTokens {
    pub fn clear(&mut self) {
        self.lanes.clear();
        self.tokens.clear();
    }

    /// The share of the word whose tokens start at `first`. They become lanes if they can.
    #[inline(always)]
    pub fn pack(&mut self, first: usize) -> Share {
        let (first_lane, mut end, mut misfit) = (self.lanes.len(), 0, 0);
        if self.tokens.len() - first <= LONGEST_WORD {
            self.lanes
                .extend(self.tokens[first..].iter().map(|&Token { id, span }| {
                    misfit |= id >> ID_BITS | span.end >> (32 - ID_BITS) | span.start ^ end;
                    end = span.end;
                    id | end << ID_BITS
                }));
        }
        if misfit != 0 || self.lanes.len() == first_lane {
            self.lanes.truncate(first_lane);
            return Share::Tokens(Span::new(first, self.tokens.len()));
        }
        self.tokens.truncate(first);
        Share::Lanes(Span::new(first_lane, self.lanes.len()))
    }
}
