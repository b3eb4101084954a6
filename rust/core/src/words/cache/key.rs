//! Words as keys.
//!
//! Nearly every word fits in sixteen bytes, so its key is the word itself: one load and one OR make
//! it, and comparing keys compares words.

use crate::Span;
use crate::simd::{Block, cold};

/// The longest word whose bytes fit in a key.
pub const SHORT: usize = 15;

/// A short word's bytes, made up to sixteen with 0xFF, which UTF-8 never has. A long word has its
/// hash in `low` and its length in `high`. Either way the last byte is 0xFF.
#[derive(Clone, Copy, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(16))]
pub struct Key {
    pub(super) low: u64,
    pub(super) high: u64,
}

/// The bytes to set in a key, sixteen for each length. Long words take the first sixteen, and keep
/// no byte of their own. Sixteen more at the end spare a bounds check.
static PADDING: [u8; 256 + 16] = {
    let mut padding = [0; _];
    let mut at = 0;
    while at < 256 {
        padding[at] = if at % 16 < at / 16 { 0 } else { 0xFF };
        at += 1;
    }
    padding
};

/// Where a word's part of [`PADDING`] starts.
#[inline(always)]
fn padding_of(word: Span) -> u32 {
    let len = word.end.wrapping_sub(word.start);
    if len <= SHORT as u32 { len * 16 } else { 0 }
}

impl Key {
    /// A key that matches nothing.
    pub const NONE: Self = Self {
        low: u64::MAX,
        high: u64::MAX,
    };

    #[inline(always)]
    fn padded(bytes: &[u8], padding: &[u8]) -> Self {
        let halves = |bytes| bytemuck::pod_read_unaligned::<[u64; 2]>(bytes).map(u64::from_le);
        let bytes = halves(bytes);
        let padding = halves(padding);
        Self {
            low: bytes[0] | padding[0],
            high: bytes[1] | padding[1],
        }
    }

    /// Zeros follow a padding byte here, so it is no short word's key.
    #[inline(always)]
    pub(super) fn long(hash: u64, len: usize) -> Self {
        Self {
            low: hash,
            high: 0xFF << 56 | (len as u64) << 8 | 0xFF,
        }
    }
}

/// A text that can be read sixteen bytes at a time, right up to its end.
pub struct KeyText<'a> {
    bytes: &'a [u8],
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
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// A word's key, or [`Key::NONE`] if it is long or empty.
    #[inline(always)]
    pub fn short_key(&self, word: Span) -> Key {
        self.padded(word.start as usize, padding_of(word))
    }

    /// Sets the [`Self::short_key`] of each word.
    #[inline(always)]
    pub fn short_keys<B: Block, const MOST: usize>(&self, words: &[Span], keys: &mut [Key; MOST]) {
        // In a loop of their own, vectors work these out.
        let words = &words[..words.len().min(MOST)];
        let mut paddings = [0; MOST];
        let (eights, rest) = words.as_chunks::<8>();
        for (words, paddings) in eights.iter().zip(paddings.as_chunks_mut::<8>().0) {
            B::one_turn_at_a_time();
            *paddings = std::array::from_fn(|lane| padding_of(words[lane]));
        }
        let lots = keys.as_chunks_mut::<8>().0.iter_mut();
        for (words, (keys, paddings)) in eights.iter().zip(lots.zip(paddings.as_chunks::<8>().0)) {
            if let Some(eight) = B::short_words(self.bytes, words) {
                *keys = bytemuck::cast(eight);
                continue;
            }
            for lane in 0..8 {
                keys[lane] = self.padded(words[lane].start as usize, paddings[lane]);
            }
        }
        for (key, &word) in keys[8 * eights.len()..].iter_mut().zip(rest) {
            *key = self.short_key(word);
        }
    }

    #[inline(always)]
    fn padded(&self, start: usize, padding: u32) -> Key {
        let padding = &PADDING[usize::from(padding as u8)..][..16];
        match self.bytes.get(start..start + 16) {
            Some(bytes) => Key::padded(bytes, padding),
            None => {
                cold();
                Key::padded(
                    &self.tail[start.wrapping_sub(self.bytes.len()) % 16..][..16],
                    padding,
                )
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::{Kernel, on_every_set};

    struct EightKeys<'a>(&'a KeyText<'a>, &'a [Span; 8]);

    impl Kernel for EightKeys<'_> {
        type Output = [Key; 8];
        fn run<B: Block>(self) -> [Key; 8] {
            let mut keys = [Key::NONE; 8];
            self.0.short_keys::<B, 8>(self.1, &mut keys);
            keys
        }
    }

    #[test]
    fn eight_keys_at_once_are_those_of_each_word() {
        let mut random = crate::testing::seeded();
        for _ in 0..crate::testing::scaled(5000) {
            let mut end = random.usize(..9);
            let mut words = std::array::from_fn(|_| {
                let start = end + random.usize(..3);
                end = start + random.usize(1..26);
                Span::new(start, end)
            });
            words.swap(0, random.usize(..8).saturating_sub(6));
            let bytes: Vec<u8> = (0..end + random.usize(..40))
                .map(|_| random.u8(..0xFF))
                .collect();
            let text = KeyText::new(&bytes);
            for keys in on_every_set(|| EightKeys(&text, &words)) {
                assert!(keys == words.map(|word| text.short_key(word)), "{words:?}");
            }
        }
    }
}
