//! Where a word can be cut without the model noticing.

use crate::simd::ByteSet;
use crate::text::{Alphabet, byte_level};

/// For the last byte of an unspelled character and the first of the next: whether a token may
/// hold both, so that the word must stay whole there.
pub struct BytePairs {
    joined: Box<[[u64; 4]; 256]>,
    after_letters: ByteSet,
    alphabet: Alphabet,
}

impl BytePairs {
    pub(super) fn new(alphabet: Alphabet) -> Self {
        Self {
            joined: Box::new([[0; 4]; 256]),
            after_letters: ByteSet::EMPTY,
            alphabet,
        }
    }

    #[inline(always)]
    pub fn are_joined(&self, left: u8, right: u8) -> bool {
        self.joined[usize::from(left)][usize::from(right / 64)] >> (right % 64) & 1 != 0
    }

    /// The bytes that are joined to some ASCII letter before them.
    #[inline(always)]
    pub fn joined_after_letters(&self) -> &ByteSet {
        &self.after_letters
    }

    fn join_bytes(&mut self, left: u8, right: u8) {
        if left.is_ascii_alphabetic() {
            self.after_letters = self.after_letters.with(right, right);
        }
        self.joined[usize::from(left)][usize::from(right / 64)] |= 1 << (right % 64);
    }

    /// The first and last bytes of each text that is spelled as this character.
    fn edges(&self, character: char) -> impl Iterator<Item = (u8, u8)> + use<> {
        let mut buffer = [0; 4];
        let bytes = character.encode_utf8(&mut buffer).as_bytes();
        let own = match self.alphabet {
            Alphabet::Bytes => byte_level::byte_of(character).map(|byte| (byte, byte)),
            _ => Some((bytes[0], bytes[bytes.len() - 1])),
        };
        let unspelled = match self.alphabet {
            Alphabet::AsciiBytes => byte_level::byte_of(character).filter(u8::is_ascii),
            alphabet => (alphabet.marker() == Some(character)).then_some(b' '),
        };
        own.into_iter().chain(unspelled.map(|byte| (byte, byte)))
    }

    /// Forbids a cut between two spelled characters.
    pub(super) fn join(&mut self, left: char, right: char) {
        for (_, last) in self.edges(left) {
            self.edges(right)
                .for_each(|(first, _)| self.join_bytes(last, first));
        }
    }

    /// Unknown characters fuse, so allows cuts only before a character known to pass `is_known`.
    pub(super) fn join_unknowns(&mut self, is_known: impl Fn(&str) -> bool) {
        for right in 0..=255_u8 {
            if !right.is_ascii() || !is_known(&self.alphabet.of_part(&[right], false)) {
                (0..=255).for_each(|left| self.join_bytes(left, right));
            }
        }
    }
}
