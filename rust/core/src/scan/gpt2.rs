//! The GPT-2 pattern.

use super::cursor::contraction;
use super::window::run_starts;
use super::{Cursor, Cuts, LETTER, Rule, Window};
use crate::simd::Block;
use crate::unicode::pattern::{NUMBER, SPACE};

pub const PATTERN: &str =
    r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+";

#[derive(Clone, Copy)]
pub struct Gpt2;

impl Rule for Gpt2 {
    fn word<'a>(self, start: Cursor<'a>) -> Cursor<'a> {
        let body = start.skip_one_space();
        if let Some(len) = contraction(start.rest(), false) {
            start.advance(len)
        } else if body.is(LETTER) {
            body.skip(LETTER)
        } else if body.is(NUMBER) {
            body.skip(NUMBER)
        } else if body.lacks(SPACE) {
            body.skip_while(|cursor| cursor.lacks(LETTER | NUMBER | SPACE))
        } else {
            start.spaces(Cursor::is_end)
        }
    }

    #[inline(always)]
    fn cuts<B: Block>(self, window: &Window<'_, B>) -> Cuts {
        let letters = window.class(LETTER);
        let digits = window.class(NUMBER);
        let spaces = window.class(SPACE);
        let solid = window.valid & !spaces;
        let runs =
            run_starts(letters) | run_starts(digits) | run_starts(solid & !letters & !digits);
        let words = runs & !(window.bytes.equal(b' ') << 1);
        let starts = words | run_starts(spaces) | window.before(spaces, solid);
        Cuts {
            starts: window.contract(starts, words, false, false),
            dropped: 0,
            unsure: window.open_run(spaces),
        }
    }
}
