//! The pre-tokenizers that go by character class alone.

use super::window::run_starts;
use super::{Cursor, Cuts, Rule, Window};
use crate::simd::{Block, ByteSet};
use crate::unicode::plain::{MAIN_HAN, PUNCTUATION, SPACE, WORD};
use crate::unicode::{FlagTable, PLAIN, decode_at};

/// Words between whitespace, with each punctuation mark on its own.
#[derive(Clone, Copy)]
pub struct BertRule {
    /// The flags of the characters that no word goes on through.
    pub alone: u8,
}

impl BertRule {
    pub const PLAIN: Self = Self {
        alone: SPACE | PUNCTUATION,
    };
    pub const AND_HAN: Self = Self {
        alone: SPACE | PUNCTUATION | MAIN_HAN,
    };
}

impl Rule for BertRule {
    const FLAGGED: ByteSet = PLAIN.first_bytes(Self::AND_HAN.alone);
    const TABLE: &'static FlagTable = &PLAIN;
    const DROPS_SPACE: bool = true;

    fn word<'a>(self, start: Cursor<'a>) -> Cursor<'a> {
        if start.is(self.alone) {
            return start.next();
        }
        start.skip_while(|cursor| cursor.lacks(self.alone))
    }

    #[inline(always)]
    fn cuts<B: Block>(self, window: &Window<'_, B>) -> Cuts {
        let alone = window.class(self.alone);
        let starts = alone & !window.tails | run_starts(!alone);
        Cuts {
            starts,
            dropped: window.class(SPACE),
            unsure: 0,
        }
    }
}

/// `\w+|[^\w\s]+`
#[derive(Clone, Copy)]
pub struct Whitespace;

impl Rule for Whitespace {
    const TABLE: &'static FlagTable = &PLAIN;
    const DROPS_SPACE: bool = true;

    fn word<'a>(self, start: Cursor<'a>) -> Cursor<'a> {
        start.skip_while(|at| at.is(WORD) == start.is(WORD) && at.is(SPACE) == start.is(SPACE))
    }

    #[inline(always)]
    fn cuts<B: Block>(self, window: &Window<'_, B>) -> Cuts {
        let words = window.class(WORD);
        let spaces = window.class(SPACE);
        Cuts {
            starts: (words ^ words << 1) | (spaces ^ spaces << 1),
            dropped: spaces,
            unsure: 0,
        }
    }
}

/// `\S+`
#[derive(Clone, Copy)]
pub struct WhitespaceSplit;

impl Rule for WhitespaceSplit {
    const FLAGGED: ByteSet = PLAIN.first_bytes(SPACE);
    const TABLE: &'static FlagTable = &PLAIN;
    const DROPS_SPACE: bool = true;

    fn word<'a>(self, start: Cursor<'a>) -> Cursor<'a> {
        if start.is(SPACE) {
            return start.skip(SPACE);
        }
        // In some scripts a word is a whole paragraph.
        let rest = start.rest();
        let space = Self::FLAGGED.find_where(rest, 0, |at| PLAIN.has(decode_at(rest, at).0, SPACE));
        start.advance(space.unwrap_or(rest.len()))
    }

    #[inline(always)]
    fn cuts<B: Block>(self, window: &Window<'_, B>) -> Cuts {
        let spaces = window.class(SPACE);
        Cuts {
            starts: spaces ^ spaces << 1,
            dropped: spaces,
            unsure: 0,
        }
    }
}

/// ` [^ ]*|[^ ]+`
#[derive(Clone, Copy)]
pub struct BeforeSpace;

impl Rule for BeforeSpace {
    const FLAGGED: ByteSet = ByteSet::EMPTY;

    fn word<'a>(self, start: Cursor<'a>) -> Cursor<'a> {
        let body = start.next();
        body.advance(memchr::memchr(b' ', body.rest()).unwrap_or(body.rest().len()))
    }

    #[inline(always)]
    fn cuts<B: Block>(self, window: &Window<'_, B>) -> Cuts {
        Cuts {
            starts: window.bytes.equal(b' '),
            ..Cuts::default()
        }
    }
}
