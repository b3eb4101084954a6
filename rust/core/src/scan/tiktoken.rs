//! The patterns that descend from tiktoken's cl100k (Llama 3, Qwen) and o200k (gpt-oss, tekken, Kimi).

use super::cursor::contraction;
use super::window::run_starts;
use super::{Cursor, Cuts, Family, LETTER, Rule, Window};
use crate::simd::{Block, fill};
use crate::unicode::pattern::{HAN, LOWER, MARK, NEWLINE, NUMBER, SPACE, SYMBOL, UPPER};
use crate::unicode::{FlagTable, HAN_APART};

// The variants that models publish.
pub const LLAMA3: &str = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";
/// Llama 3's, except that the whitespace which ends a text is always one word.
pub const CL100K: &str = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s+\z|\s*[\r\n]+|\s+(?!\S)|\s+";
pub const QWEN2: &str = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";
pub const QWEN35: &str = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";
pub const O200K: &str = r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+(?i:'s|'t|'re|'ve|'m|'ll|'d)?|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*(?i:'s|'t|'re|'ve|'m|'ll|'d)?|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+";
pub const TEKKEN: &str = r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tiktoken {
    letters: Letters,
    /// Words of their own, or the ends of words where letters are cut by case.
    contractions: bool,
    /// The most digits in a word.
    digits: u8,
    /// Whether whitespace at the end of the text is one word, even with newlines inside it.
    whole_tail: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Letters {
    Plain,
    WithMarks,
    /// A word ends where lower case turns to upper case. Marks count as caseless letters.
    ByCase,
    /// Likewise, but a run of Han is a word of its own, and no slash trails after a line break.
    HanApart,
}

/// A variant with [`Letters::HanApart`], which needs a table of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HanApart(Tiktoken);

impl Tiktoken {
    pub fn all() -> impl Iterator<Item = Self> {
        use Letters::*;
        let letters = [Plain, WithMarks, ByCase, HanApart].into_iter();
        letters.flat_map(|letters| {
            (0..8).map(move |bits| Self {
                letters,
                contractions: bits & 1 != 0,
                digits: 1 + (bits & 2),
                whole_tail: bits & 4 != 0,
            })
        })
    }

    pub fn recognize(regex: &str) -> Option<Self> {
        let escaped = regex.replace("\r\n", r"\r\n");
        Self::all().find(|variant| variant.pattern() == escaped)
    }

    pub fn family(self) -> Family {
        match self.letters {
            Letters::HanApart => Family::HanApart(HanApart(self)),
            _ => Family::Tiktoken(self),
        }
    }

    pub fn pattern(self) -> String {
        const CONTRACTION: &str = "(?i:'s|'t|'re|'ve|'m|'ll|'d)";
        const LEAD: &str = r"[^\r\n\p{L}\p{N}]?";
        const UPPERS: &str = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]";
        const LOWERS: &str = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]";
        let contraction = |then| match self.contractions {
            true => format!("{CONTRACTION}{then}"),
            false => String::new(),
        };
        let first = contraction('|');
        let end = contraction('?');
        let cased = |uppers: &str, lowers: &str| {
            format!("{LEAD}{uppers}*{lowers}+{end}|{LEAD}{uppers}+{lowers}*{end}")
        };
        let but_han = |class: &str| class.replace(']', r"&&[^\p{Han}]]");
        let words = match self.letters {
            Letters::Plain => format!(r"{first}{LEAD}\p{{L}}+"),
            Letters::WithMarks => format!(r"{first}{LEAD}[\p{{L}}\p{{M}}]+"),
            Letters::ByCase => cased(UPPERS, LOWERS),
            Letters::HanApart => {
                r"[\p{Han}]+|".to_owned() + &cased(&but_han(UPPERS), &but_han(LOWERS))
            }
        };
        let others = match self.letters {
            Letters::Plain | Letters::HanApart => r"[^\s\p{L}\p{N}]+[\r\n]*",
            Letters::WithMarks => r"[^\s\p{L}\p{M}\p{N}]+[\r\n]*",
            Letters::ByCase => r"[^\s\p{L}\p{N}]+[\r\n/]*",
        };
        let digits = if self.digits == 1 { "" } else { "{1,3}" };
        let tail = if self.whole_tail { r"\s+\z|" } else { "" };
        format!(r"{words}|\p{{N}}{digits}| ?{others}|{tail}\s*[\r\n]+|\s+(?!\S)|\s+")
    }

    #[inline(always)]
    fn letter_flags(self) -> u8 {
        if self.letters == Letters::Plain {
            LETTER
        } else {
            LETTER | MARK
        }
    }

    #[inline(always)]
    fn cuts_by_case(self) -> bool {
        matches!(self.letters, Letters::ByCase | Letters::HanApart)
    }

    fn past_contraction(self, at: Cursor<'_>) -> Option<Cursor<'_>> {
        contraction(at.rest(), true)
            .filter(|_| self.contractions)
            .map(|len| at.advance(len))
    }
}

/// `UPPERS*LOWERS+|UPPERS+LOWERS*`, at a letter.
fn cased_word(mut at: Cursor<'_>) -> Cursor<'_> {
    let mut past_caseless = None;
    while at.is(UPPER | MARK) {
        if at.is(LOWER | MARK) {
            past_caseless = Some(at.next());
        }
        at = at.next();
    }
    if at.is(LOWER) {
        at.skip(LOWER | MARK)
    } else {
        past_caseless.unwrap_or(at)
    }
}

impl HanApart {
    pub fn pattern(self) -> String {
        self.0.pattern()
    }
}

impl Rule for HanApart {
    const TABLE: &'static FlagTable = &HAN_APART;

    fn word<'a>(self, start: Cursor<'a>) -> Cursor<'a> {
        if start.is(HAN) {
            start.skip(HAN)
        } else {
            self.0.word(start)
        }
    }

    #[inline(always)]
    fn cuts<B: Block>(self, window: &Window<'_, B>) -> Cuts {
        let han = window.class(HAN);
        let mut cuts = self.0.cuts_around(window, han);
        cuts.starts |= run_starts(han);
        // The few that aren't letters may also go on a run of digits or symbols.
        cuts.unsure |= han & window.class(NUMBER | SYMBOL);
        cuts
    }
}

impl Rule for Tiktoken {
    fn word<'a>(self, start: Cursor<'a>) -> Cursor<'a> {
        let letter = self.letter_flags();
        let by_case = self.cuts_by_case();
        if !by_case && let Some(end) = self.past_contraction(start) {
            return end;
        }
        let body = if start.is(letter | NUMBER | NEWLINE) {
            start
        } else {
            start.next()
        };
        if body.is(letter) && by_case {
            let end = cased_word(body);
            return self.past_contraction(end).unwrap_or(end);
        } else if body.is(letter) {
            return body.skip(letter);
        } else if start.is(NUMBER) {
            return start.skip_at_most(self.digits, NUMBER);
        }
        let not_other = (if by_case { LETTER } else { letter }) | NUMBER | SPACE;
        let is_han_letter =
            |at: Cursor<'_>| self.letters == Letters::HanApart && at.is(HAN) && !at.is(SYMBOL);
        let is_other = |at: Cursor<'_>| at.lacks(not_other) && !is_han_letter(at);
        let body = start.skip_one_space();
        if is_other(body) {
            let is_slash = |cursor: Cursor<'_>| {
                self.letters == Letters::ByCase && cursor.byte_is(|&byte| byte == b'/')
            };
            let end = body.skip_while(is_other);
            return end.skip_while(|cursor| cursor.is(NEWLINE) || is_slash(cursor));
        }
        if self.whole_tail && start.skip(SPACE).is_end() {
            return start.skip(SPACE);
        }
        let lines = start.through_newlines();
        lines.unwrap_or_else(|| start.spaces(Cursor::is_end))
    }

    #[inline(always)]
    fn cuts<B: Block>(self, window: &Window<'_, B>) -> Cuts {
        self.cuts_around(window, 0)
    }
}

impl Tiktoken {
    /// The cuts, but for the starts of the runs in `apart`, which no other word takes in.
    #[inline(always)]
    fn cuts_around<B: Block>(self, window: &Window<'_, B>, apart: u64) -> Cuts {
        let by_case = self.cuts_by_case();
        let letters = window.class(self.letter_flags());
        let digits = window.class(NUMBER);
        let all_spaces = window.class(SPACE);
        let newlines = window.class(NEWLINE);
        let solid = window.valid & !all_spaces;
        let others = solid & !letters & !digits & !apart;
        let slashes = if self.letters == Letters::ByCase {
            window.bytes.equal(b'/')
        } else {
            0
        };
        let trailers = fill(others << 1 & newlines, newlines | slashes);
        let others = others & !trailers;
        let spaces = all_spaces & !trailers;

        let other_starts = run_starts(others) & !(window.bytes.equal(b' ') << 1);
        let led = (spaces & !newlines) << 1 | window.after(other_starts);
        let mut starts = run_starts(letters) & !led
            | other_starts
            | window.digit_groups(digits, self.digits)
            | window.line_starts(spaces, newlines & spaces, solid);
        let mut unsure = window.open_run(all_spaces);
        if self.whole_tail {
            unsure |= window.open_run(all_spaces | !window.valid) & window.valid;
        }
        if by_case {
            let marks = window.class(MARK);
            let lowers = window.class(LOWER) | marks;
            let capitals = letters & !lowers;
            starts |= capitals & lowers << 1;
            // A capital after a caseless letter, and a mark after punctuation, depend on more.
            unsure |= capitals & (lowers & window.class(UPPER | MARK)) << 1 | marks & others << 1;
        }
        if self.contractions {
            let allowed = if by_case { letters << 1 } else { other_starts };
            starts = window.contract(starts, allowed, true, by_case);
        }
        Cuts {
            starts,
            dropped: 0,
            unsure,
        }
    }
}
