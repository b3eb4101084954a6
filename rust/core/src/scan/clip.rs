//! The CLIP pattern.

use super::cursor::contraction;
use super::window::run_starts;
use super::{Cursor, Cuts, LETTER, Rule, Window};
use crate::simd::Block;
use crate::unicode::pattern::{NUMBER, SPACE};

pub const PATTERNS: [&str; 1] = [
    r"<\|startoftext\|>|<\|endoftext\|>|'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+",
];

const MARKERS: [&[u8]; 2] = [b"<|startoftext|>", b"<|endoftext|>"];

#[derive(Clone, Copy)]
pub struct Clip;

impl Rule for Clip {
    const DROPS_SPACE: bool = true;

    fn word<'a>(self, start: Cursor<'a>) -> Cursor<'a> {
        let rest = start.rest();
        let marker = MARKERS.into_iter().find(|marker| rest.starts_with(marker));
        if let Some(len) = marker.map(<[u8]>::len).or(contraction(rest, false)) {
            start.advance(len)
        } else if start.is(LETTER) {
            start.skip(LETTER)
        } else if start.is(NUMBER) {
            start.next()
        } else if start.is(SPACE) {
            start.skip(SPACE)
        } else {
            start.skip_while(|cursor| cursor.lacks(LETTER | NUMBER | SPACE))
        }
    }

    #[inline(always)]
    fn cuts<B: Block>(self, window: &Window<'_, B>) -> Cuts {
        let letters = window.class(LETTER);
        let digits = window.class(NUMBER);
        let spaces = window.class(SPACE);
        let others = run_starts(window.valid & !(letters | digits | spaces));
        let starts = run_starts(letters) | digits & !window.tails | run_starts(spaces) | others;
        Cuts {
            starts: window.contract(starts, others, false, false),
            dropped: spaces,
            unsure: (others & window.bytes.equal(b'<')) << 1,
        }
    }
}
