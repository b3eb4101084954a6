//! The tokens of many words, packed for the cache.

use super::Token;
use crate::Span;

/// A token in 32 bits: its id, below where it ends in its word. It starts where the last ended.
pub type PackedToken = u32;

pub const ID_BITS: u32 = 24;
pub const ID_MASK: u32 = (1 << ID_BITS) - 1;

/// The most bytes in a word whose tokens can be packed.
pub const MAX_PACKED_WORD: usize = (1 << (32 - ID_BITS)) - 1;

/// Where one word's tokens are in a [`WordTokens`].
#[derive(Clone, Copy, PartialEq)]
pub enum TokenRange {
    /// A fast path left the word for the model's definition.
    Missing,
    Packed(Span),
    /// For tokens that can't be packed.
    Wide(Span),
}

impl TokenRange {
    /// The number of tokens.
    #[inline(always)]
    pub fn len(self) -> usize {
        match self {
            Self::Missing => 0,
            Self::Packed(span) | Self::Wide(span) => span.len(),
        }
    }
}

#[derive(Default)]
pub struct WordTokens {
    pub packed: Vec<PackedToken>,
    pub wide: Vec<Token>,
}

impl WordTokens {
    pub fn clear(&mut self) {
        self.packed.clear();
        self.wide.clear();
    }

    /// The range of the word whose wide tokens start at `first`. They are packed if they can be.
    #[inline(always)]
    pub fn pack(&mut self, first: usize) -> TokenRange {
        let first_packed = self.packed.len();
        let mut end = 0;
        let mut misfit = 0;
        if self.wide.len() - first <= MAX_PACKED_WORD {
            self.packed
                .extend(self.wide[first..].iter().map(|&Token { id, span }| {
                    misfit |= id >> ID_BITS | span.end >> (32 - ID_BITS) | span.start ^ end;
                    end = span.end;
                    id | end << ID_BITS
                }));
        }
        if misfit != 0 || self.packed.len() == first_packed {
            self.packed.truncate(first_packed);
            return TokenRange::Wide(Span::new(first, self.wide.len()));
        }
        self.wide.truncate(first);
        TokenRange::Packed(Span::new(first_packed, self.packed.len()))
    }

    /// One word's tokens in full.
    pub fn unpacked(&self, range: TokenRange) -> Vec<Token> {
        match range {
            TokenRange::Missing => Vec::new(),
            TokenRange::Packed(range) => unpack(&self.packed[range.range()]).collect(),
            TokenRange::Wide(range) => self.wide[range.range()].to_vec(),
        }
    }
}

/// The ends in a long word wrap round. They come out right unless one token is as long.
pub fn unpack(tokens: &[PackedToken]) -> impl Iterator<Item = Token> {
    let mut end = 0;
    tokens.iter().map(move |token| {
        let start = end;
        end += ((token >> ID_BITS) as usize).wrapping_sub(start) & MAX_PACKED_WORD;
        Token::new(token & ID_MASK, start, end)
    })
}
