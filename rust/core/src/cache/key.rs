//! Words as keys.

use crate::Span;
use crate::model::LONGEST_WORD;
use crate::simd::cold;

/// The longest word whose bytes fit in a key.
pub const SHORT: usize = 15;

/// Whether a word is likely enough to come again. Chinese and Japanese have no spaces, so a long
/// word that ends in Han or kana is a whole phrase.
#[inline(always)]
pub fn is_worth_keeping(word: &[u8]) -> bool {
    word.len() <= SHORT
        || word.len() <= LONGEST_WORD && !matches!(word[word.len() - 3], 0xE3..=0xE9)
}

/// A short word's bytes, made up to sixteen with 0xFF, which UTF-8 never has. A long word has its
/// hash in `low` and its length in `high`. Either way the last byte is 0xFF.
#[derive(Clone, Copy, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(16))]
pub struct Key {
    pub low: u64,
    pub high: u64,
}

/// By length: the bytes to set. Long words keep none of their own.
static PADDING: [[u8; 16]; SHORT + 2] = {
    let (mut padding, mut len) = ([[0xFF; 16]; SHORT + 2], 1);
    while len <= SHORT {
        padding[len] = (u128::MAX << (8 * len)).to_le_bytes();
        len += 1;
    }
    padding
};

impl Key {
    /// A key that matches nothing.
    pub const NONE: Self = Self { low: u64::MAX, high: u64::MAX };

    /// The key of the word of `len` bytes that `bytes` starts with, or [`Self::NONE`] if it is long.
    #[inline(always)]
    fn short(bytes: &[u8; 16], len: usize) -> Self {
        let halves = |bytes: &[u8; 16]| bytemuck::cast::<_, [u64; 2]>(*bytes).map(u64::from_le);
        let (bytes, padding) = (halves(bytes), halves(&PADDING[len.min(SHORT + 1)]));
        Self { low: bytes[0] | padding[0], high: bytes[1] | padding[1] }
    }

    /// Zeros follow a padding byte here, so it is no short word's key.
    #[inline(always)]
    pub(super) fn long(hash: u64, len: usize) -> Self {
        Self { low: hash, high: 0xFF << 56 | (len as u64) << 8 | 0xFF }
    }
}

/// A text that can be read sixteen bytes at a time, right up to its end.
pub struct KeyText<'a> {
    pub bytes: &'a [u8],
    /// The text's last bytes, up to the middle.
    tail: [u8; 32],
}

impl<'a> KeyText<'a> {
    #[inline(always)]
    pub fn new(bytes: &'a [u8]) -> Self {
        let mut tail = [0; 32];
        match bytes.last_chunk::<16>() {
            Some(last) => tail[..16].copy_from_slice(last),
            None => tail[16 - bytes.len()..16].copy_from_slice(bytes),
        }
        Self { bytes, tail }
    }

    #[inline(always)]
    pub fn short_key(&self, word: Span) -> Key {
        let start = word.start as usize;
        let bytes = match self.bytes.get(start..start + 16) {
            Some(bytes) => bytes,
            None => {
                cold();
                &self.tail[start.wrapping_sub(self.bytes.len()) % 16..]
            }
        };
        bytes.first_chunk().map_or(Key::NONE, |bytes| Key::short(bytes, word.len()))
    }
}
