//! Sixty-four bytes as bit masks, and the pattern parts that several rules share.
//!
//! Bit `i` is byte `i`, so `mask << 1` marks the bytes that follow those in `mask`.

use super::cursor::contraction;
use crate::simd::{Block, low_bits, pop_lowest};

/// What a rule finds in a window.
#[derive(Default)]
pub struct Cuts {
    /// The first byte of each word, and of each stretch that is dropped.
    pub starts: u64,
    pub dropped: u64,
    /// From the lowest of these on, `starts` may be wrong.
    pub unsure: u64,
}

#[derive(Clone, Copy)]
pub struct Window<'a, B> {
    /// The text from the window's start on.
    pub text: &'a [u8],
    pub bytes: B,
    pub classes: B,
    /// The bytes that continue a character.
    pub tails: u64,
    /// The bytes before the end of the text.
    pub valid: u64,
}

/// The first bit of each run.
#[inline(always)]
pub fn run_starts(mask: u64) -> u64 {
    mask & !(mask << 1)
}

impl<'a, B: Block> Window<'a, B> {
    #[inline(always)]
    pub fn new(text: &'a [u8], classes: &[u8]) -> Self {
        let bytes = B::load_padded(text);
        let classes = B::load_padded(&classes[..64]);
        Self {
            text,
            bytes,
            classes,
            tails: bytes.continuations(),
            valid: low_bits(text.len()),
        }
    }

    /// Every byte of the characters that have any of `flags`.
    #[inline(always)]
    pub fn class(&self, flags: u8) -> u64 {
        let heads = self.classes.any_of(flags);
        heads | (self.tails.wrapping_add(heads << 1) ^ self.tails) & self.tails
    }

    /// The first byte of the character after each of `heads`.
    #[inline(always)]
    pub fn after(&self, heads: u64) -> u64 {
        self.tails.wrapping_add(heads << 1) & !self.tails
    }

    /// The first byte of each character of `mask` that comes just before a byte of `next`.
    /// Whitespace, which this is for, has at most three bytes.
    #[inline(always)]
    pub fn before(&self, mask: u64, next: u64) -> u64 {
        let back = |bits: u64| bits & !self.tails | (bits & self.tails) >> 1;
        back(back(mask & next >> 1))
    }

    /// Where a run of whitespace that may go on past the window stops being certain.
    #[inline(always)]
    pub fn open_run(&self, spaces: u64) -> u64 {
        !low_bits(64 - spaces.leading_ones() as usize) << 1
    }

    /// The starts of `\p{N}{1,size}`.
    #[inline(always)]
    pub fn digit_groups(&self, digits: u64, size: u8) -> u64 {
        if size == 1 {
            return digits & !self.tails;
        }
        let mut starts = 0;
        let mut next = run_starts(digits);
        while next != 0 {
            starts |= next;
            for _ in 0..size {
                next = self.after(next) & digits;
            }
        }
        starts
    }

    /// The starts of `\s*[\r\n]+|\s+(?!\S)|\s+` in `spaces`. `solid` marks what counts as `\S`.
    #[inline(always)]
    pub fn line_starts(&self, spaces: u64, newlines: u64, solid: u64) -> u64 {
        let blanks = spaces & !newlines;
        let mut indents = newlines << 1 & blanks;
        // Blanks that another newline follows are inside that newline's word.
        let mut enclosed = blanks.wrapping_add(indents) & !blanks & newlines;
        while enclosed != 0 {
            let earlier = indents & low_bits(pop_lowest(&mut enclosed));
            indents &= !(1 << (earlier | 1).ilog2());
        }
        run_starts(spaces) | indents | self.before(blanks, solid)
    }

    /// Applies the contractions that begin at any of `allowed`: none has a start inside it, and
    /// each is followed by one. As a `suffix` it also joins the word before it, unless that word
    /// ended in a contraction already.
    #[inline(always)]
    pub fn contract(&self, mut starts: u64, allowed: u64, any_case: bool, suffix: bool) -> u64 {
        let mut apostrophes = self.bytes.equal(b'\'') & allowed;
        while apostrophes != 0 {
            let at = pop_lowest(&mut apostrophes);
            if let Some(len) = contraction(&self.text[at..], any_case) {
                let end = 1 << len << at;
                starts = starts & !((low_bits(len) - u64::from(!suffix)) << at) | end;
                apostrophes &= if suffix { !end } else { u64::MAX };
            }
        }
        starts
    }
}
