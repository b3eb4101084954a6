//! With `ignore_merges`, finding the words that are tokens as they stand.
//!
//! The vocabulary is far larger than the CPU's cache, so a filter turns most other words away.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;

use super::Bpe;
use crate::simd::prefetch;
use crate::spec::Vocab;
use crate::text::{Alphabet, byte_level};

pub struct WholeWords {
    /// Whether a word that merges into one token has that token's text, and so needs no look-up.
    /// A suffix or a fallback byte would add to the text.
    agrees_with_merges: bool,
    /// Two bits for each token's bytes. Empty unless words are spelled in the byte-level alphabet.
    filter: Vec<u64>,
    hasher: RandomState,
    alphabet: Alphabet,
}

impl WholeWords {
    pub fn new(bpe: &Bpe, alphabet: Alphabet) -> Self {
        let vocab = &bpe.spec.vocab;
        let agrees_with_merges = bpe.suffix().is_empty() && !bpe.spec.byte_fallback;
        let mut words = Self {
            agrees_with_merges,
            filter: Vec::new(),
            hasher: RandomState::default(),
            alphabet,
        };
        if alphabet == Alphabet::Bytes {
            words.filter = vec![0; (vocab.len() / 8).next_power_of_two()];
            let mut bytes = Vec::new();
            for (token, _) in vocab.iter() {
                bytes.clear();
                bytes.extend(token.chars().filter_map(byte_level::byte_of));
                let (word, bits) = words.place(&bytes);
                words.filter[word] |= bits;
            }
        }
        words
    }

    #[inline(always)]
    pub fn agrees_with_merges(&self) -> bool {
        self.agrees_with_merges
    }

    #[inline(always)]
    fn place(&self, word: &[u8]) -> (usize, u64) {
        let hash = self.hasher.hash_one(word);
        (
            (hash >> 12) as usize & self.filter.len().wrapping_sub(1),
            1 << (hash % 64) | 1 << (hash / 64 % 64),
        )
    }

    #[inline(always)]
    pub fn prefetch(&self, word: &[u8]) {
        prefetch(self.filter.as_ptr().wrapping_add(self.place(word).0));
    }

    #[inline(always)]
    pub fn id(&self, vocab: &Vocab, word: &str, spelled: &mut String) -> Option<u32> {
        let (place, bits) = self.place(word.as_bytes());
        let may_be_token = self
            .filter
            .get(place)
            .is_none_or(|filter| !filter & bits == 0);
        may_be_token.then(|| vocab.id(self.alphabet.of_word(word, spelled)))?
    }
}
