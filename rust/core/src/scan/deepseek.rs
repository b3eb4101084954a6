//! DeepSeek's three patterns in one pass.
//!
//! The first two set apart digits, and runs of Han and kana. To the third, the text ends wherever
//! one of those begins or ends.

use super::window::run_starts;
use super::{Cursor, Cuts, LETTER, Rule, Window};
use crate::simd::{Block, fill};
use crate::unicode::pattern::{HAN_OR_KANA, MARK, NEWLINE, NUMBER, SPACE, SYMBOL};

pub const PATTERNS: [&str; 3] = [
    r"\p{N}{1,3}",
    "[\u{4E00}-\u{9FA5}\u{3040}-\u{309F}\u{30A0}-\u{30FF}]+",
    concat!(
        r##"[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|"##,
        "[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+| ?[\\p{P}\\p{S}]+[\r\n]*|",
        "\\s*[\r\n]+|\\s+(?!\\S)|\\s+"
    ),
];

const WORD: u8 = LETTER | MARK;

#[derive(Clone, Copy)]
pub struct DeepSeek;

impl Rule for DeepSeek {
    fn word<'a>(self, start: Cursor<'a>) -> Cursor<'a> {
        let ends = |at: Cursor<'_>| {
            at.is_end() || at.is(NUMBER) || at.is(HAN_OR_KANA) != start.is(HAN_OR_KANA)
        };
        let is = |at: Cursor<'_>, flags| at.is(flags) && !ends(at);
        let is_ascii_letter = |at: Cursor<'_>| at.byte_is(u8::is_ascii_alphabetic);
        let leads_word = |at: Cursor<'_>| !at.is(NEWLINE | SYMBOL) && is(at.next(), WORD);
        if start.is(NUMBER) {
            start.skip_at_most(3, NUMBER)
        } else if start.byte_is(u8::is_ascii_punctuation) && is_ascii_letter(start.next()) {
            start.next().skip_while(is_ascii_letter)
        } else if start.is(WORD) || leads_word(start) {
            start.next().skip_while(|at| is(at, WORD))
        } else if is(start.skip_one_space(), SYMBOL) {
            let symbols = start.next().skip_while(|at| is(at, SYMBOL));
            symbols.skip_while(|at| is(at, NEWLINE))
        } else if start.is(SPACE) {
            let lines = start.through_newlines();
            lines.unwrap_or_else(|| start.spaces(ends))
        } else {
            // What the pattern doesn't match stays together.
            start.skip_while(|at| !ends(at) && !at.is(WORD | SYMBOL | SPACE) && !leads_word(at))
        }
    }

    #[inline(always)]
    fn cuts<B: Block>(self, window: &Window<'_, B>) -> Cuts {
        let apart = window.class(HAN_OR_KANA);
        let digits = window.class(NUMBER);
        let all_letters = window.class(WORD);
        let symbols = window.class(SYMBOL);
        let all_spaces = window.class(SPACE);
        let newlines = window.class(NEWLINE);
        let letters = all_letters & !apart;
        let spaces = all_spaces & !fill(symbols << 1, newlines);
        let ascii = !window.bytes.any_of(0x80);

        let symbol_starts = run_starts(symbols) & !(window.bytes.equal(b' ') << 1);
        let suffixes = fill((symbol_starts & ascii) << 1, letters & ascii);
        let solid = window.valid & !(all_spaces | apart | digits);
        let starts = run_starts(letters & !suffixes) & !((spaces & !newlines) << 1)
            | symbol_starts
            | run_starts(apart)
            | window.digit_groups(digits, 3)
            | window.line_starts(spaces, newlines & spaces, solid);
        let rare = solid & !(letters | symbols) | apart & !all_letters;
        Cuts {
            starts,
            dropped: 0,
            unsure: rare | window.open_run(all_spaces),
        }
    }
}
