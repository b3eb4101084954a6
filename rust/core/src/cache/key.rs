//! Words as keys, and tokens as values.

use crate::Span;
use crate::model::Token;

/// The longest word whose bytes fit in a key.
pub const SHORT: usize = 15;

/// Whether a word is likely enough to come again. Chinese and Japanese have no spaces, so a long
/// word that ends in Han or kana is a whole phrase.
#[inline(always)]
pub fn is_worth_keeping(word: &[u8]) -> bool {
    const LONGEST: usize = (1 << (32 - ID_BITS)) - 1;
    word.len() <= SHORT || word.len() <= LONGEST && !matches!(word[word.len() - 3], 0xE3..=0xE9)
}

/// A short word's bytes, with its length in the low half of the last byte. A long word has its
/// hash in `low` and its length in `high`. The top four bits are left to the table.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Key {
    pub low: u64,
    pub high: u64,
}

/// By length: the bytes to keep, and the length in its place. Long words keep nothing.
const SHAPES: [[u64; 4]; SHORT + 2] = {
    let (mut shapes, mut len) = ([[0; 4]; SHORT + 2], 1);
    while len <= SHORT {
        let kept = (1_u128 << (8 * len)) - 1;
        shapes[len] = [kept as u64, (kept >> 64) as u64, (len as u64) << 56, 0];
        len += 1;
    }
    shapes
};

impl Key {
    /// The key of a short word. For a long or empty one it is zero, which matches nothing.
    #[inline(always)]
    pub fn short(text: &[u8], word: Span) -> Self {
        let start = word.start as usize;
        let bytes = match text.get(start..start + 16).and_then(<[u8]>::first_chunk) {
            Some(&bytes) => u128::from_le_bytes(bytes),
            None => near_end(text, start),
        };
        let [low, high, len, _] = SHAPES[word.len().min(SHORT + 1)];
        Self { low: bytes as u64 & low, high: (bytes >> 64) as u64 & high | len }
    }
}

#[inline(never)]
fn near_end(text: &[u8], start: usize) -> u128 {
    match (text.last_chunk(), text.get(start..).unwrap_or_default()) {
        (Some(&bytes), rest @ [_, ..]) => u128::from_le_bytes(bytes) >> (8 * (16 - rest.len())),
        (_, rest) => rest.iter().rev().fold(0, |bytes, &byte| bytes << 8 | u128::from(byte)),
    }
}

/// A token in 32 bits: its id, below where it ends in its word. It starts where the last ended.
pub type Lane = u32;

pub const ID_BITS: u32 = 24;

/// Appends the lanes of one word's tokens, if they can all be written that way.
#[inline(always)]
pub fn push_lanes(tokens: &[Token], lanes: &mut Vec<Lane>) -> bool {
    let (first, mut end, mut misfit) = (lanes.len(), 0, 0);
    lanes.extend(tokens.iter().map(|token| {
        misfit |= token.id >> ID_BITS | token.span.end >> (32 - ID_BITS) | token.span.start ^ end;
        end = token.span.end;
        token.id | end << ID_BITS
    }));
    if misfit != 0 {
        lanes.truncate(first);
    }
    lanes.len() > first
}
