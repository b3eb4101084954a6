//! The twin of the vector code, for other CPUs and as the tests' oracle.

use super::{Block, ByteSet};

#[derive(Clone, Copy)]
pub struct Scalar([u8; 64]);

impl Scalar {
    #[inline(always)]
    fn mask(self, test: impl Fn(u8) -> bool) -> u64 {
        self.0
            .iter()
            .rev()
            .fold(0, |mask, &byte| mask << 1 | u64::from(test(byte)))
    }
}

impl Block for Scalar {
    fn load(bytes: &[u8; 64]) -> Self {
        Self(*bytes)
    }

    fn to_array(self) -> [u8; 64] {
        self.0
    }

    fn equal(self, wanted: u8) -> u64 {
        self.mask(|byte| byte == wanted)
    }

    fn any_of(self, bits: u8) -> u64 {
        self.mask(|byte| byte & bits != 0)
    }

    fn within(self, set: &ByteSet) -> u64 {
        self.mask(|byte| set.contains(byte))
    }

    #[inline(always)]
    fn equal_words(words: &[u32; 8], wanted: u32) -> u32 {
        words
            .iter()
            .rev()
            .fold(0, |mask, &word| mask << 1 | u32::from(word == wanted))
    }

    fn look_up(self, table: &[u8; 128]) -> Self {
        Self(
            self.0
                .map(|byte| table.get(usize::from(byte)).copied().unwrap_or(0)),
        )
    }
}
