//! Scanners for the common ways of cutting text into words.
//!
//! Each [`Rule`] is written twice. `word` follows the pattern one character at a time, and is the
//! definition. `cuts` finds all the word starts in 64 bytes with shifts and carries. No rule looks
//! behind, so each window begins afresh at a known word start and nothing is carried between
//! windows. Where a window can't tell, as in a very long word, `word` takes one step.

mod clip;
mod cursor;
mod deepseek;
mod gpt2;
mod plain;
#[cfg(test)]
mod tests;
mod tiktoken;
mod window;

pub use clip::PATTERNS as CLIP_PATTERNS;
use cursor::Cursor;
pub use deepseek::PATTERNS as DEEPSEEK_PATTERNS;
pub use gpt2::PATTERN as GPT2_PATTERN;
pub use tiktoken::{CL100K, LLAMA3, O200K, QWEN2, QWEN35, TEKKEN};
use window::{Cuts, Window};

use crate::Span;
use crate::simd::{Block, Kernel, dispatch, low_bits, pop_lowest};
use crate::unicode::{PATTERN, PLAIN, Table, decode_at, pattern};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Gpt2,
    Tiktoken(tiktoken::Tiktoken),
    /// Three patterns in a row.
    DeepSeek,
    /// The matches alone, without the whitespace between them.
    Clip,
    Bert,
    /// With most Han characters on their own too, which saves putting spaces around them.
    BertAndHan,
    Whitespace,
    WhitespaceSplit,
    /// Each space starts a word.
    BeforeSpace,
}

trait Rule: Copy {
    const TABLE: &'static Table = &PATTERN;
    /// Whether whitespace belongs to no word.
    const DROPS_SPACE: bool = false;

    /// Where the word at `start` ends.
    fn word<'a>(self, start: Cursor<'a>) -> Cursor<'a>;
    fn cuts<B: Block>(self, window: &Window<'_, B>) -> Cuts;
}

macro_rules! with_rule {
    ($family:expr, |$rule:ident| $body:expr) => {
        with_rule!($family, $rule, $body,
            Family::Gpt2 => gpt2::Gpt2,
            Family::Tiktoken(variant) => variant,
            Family::DeepSeek => deepseek::DeepSeek,
            Family::Clip => clip::Clip,
            Family::Bert => plain::Bert::PLAIN,
            Family::BertAndHan => plain::Bert::AND_HAN,
            Family::Whitespace => plain::Whitespace,
            Family::WhitespaceSplit => plain::WhitespaceSplit,
            Family::BeforeSpace => plain::BeforeSpace)
    };
    ($family:expr, $rule:ident, $body:expr, $($case:pat => $value:expr),*) => {
        match $family { $($case => { let $rule = $value; $body })* }
    };
}
#[cfg(test)]
use with_rule;

impl Family {
    /// The family whose words are exactly the matches of `regex`.
    pub fn recognize(regex: &str) -> Option<Self> {
        if regex == gpt2::PATTERN {
            Some(Self::Gpt2)
        } else if clip::PATTERNS.contains(&regex) {
            Some(Self::Clip)
        } else {
            tiktoken::Tiktoken::recognize(regex).map(Self::Tiktoken)
        }
    }

    /// Appends the words of `text[piece]`. `classes` is a buffer to reuse.
    pub fn split(self, text: &str, piece: Span, classes: &mut Vec<u8>, words: &mut Vec<Span>) {
        let (text, base) = (&text.as_bytes()[piece.range()], piece.start as usize);
        with_rule!(self, |rule| dispatch(Scan { rule, text, base, classes, words }));
    }

    /// Whether words always end between these two characters, and the words on each side don't
    /// depend on the other side.
    pub fn always_cuts(self, before: char, after: char) -> bool {
        match self {
            Self::BeforeSpace => after == ' ',
            Self::Bert => PLAIN.has(after, plain::Bert::PLAIN.alone),
            Self::BertAndHan => PLAIN.has(after, plain::Bert::AND_HAN.alone),
            Self::Whitespace | Self::WhitespaceSplit => after.is_whitespace(),
            // An apostrophe may go on as a contraction, and a bar as one of CLIP's markers.
            Self::Gpt2 | Self::Tiktoken(_) | Self::DeepSeek | Self::Clip => {
                PATTERN.has(before, LETTER)
                    && !PATTERN.has(after, LETTER | pattern::MARK)
                    && !matches!(after, '\'' | '|')
            }
        }
    }
}

const LETTER: u8 = pattern::UPPER | pattern::LOWER;

/// Below this many bytes, setting up a window costs more than it saves.
const SHORT: usize = 12;

struct Scan<'a, R> {
    rule: R,
    text: &'a [u8],
    base: usize,
    classes: &'a mut Vec<u8>,
    words: &'a mut Vec<Span>,
}

impl<R: Rule> Scan<'_, R> {
    /// Takes one word by the definition.
    fn step(&mut self, start: usize) -> usize {
        let cursor = Cursor::new(self.text, start, R::TABLE);
        let end = self.rule.word(cursor).at;
        if !(R::DROPS_SPACE && PATTERN.has(decode_at(self.text, start).0, pattern::SPACE)) {
            self.words.push(Span::new(self.base + start, self.base + end));
        }
        end
    }

    /// Gives each character's first byte its class, and the other bytes none.
    #[inline(always)]
    fn classify<B: Block>(&mut self) {
        let room = self.text.len().next_multiple_of(64) + 64;
        if self.classes.len() < room {
            self.classes.resize(room, 0);
        }
        let blocks = self.classes[..room].as_chunks_mut::<64>().0;
        for (start, classes) in (0..).step_by(64).zip(blocks) {
            R::TABLE.classify::<B>(self.text.get(start..).unwrap_or_default(), classes);
        }
    }

    /// Appends the words that begin at the bits of `starts` and end at those of `ends`.
    #[inline(always)]
    fn emit(&mut self, at: usize, mut starts: u64, mut ends: u64) {
        let total = self.words.len() + ends.count_ones() as usize;
        let base = self.base + at;
        let mut start = base;
        // A fixed number of writes, most of them needed, beats a loop that is hard to predict.
        while self.words.len() < total {
            let mut words = [Span::default(); 16];
            for word in &mut words {
                if R::DROPS_SPACE {
                    start = base + pop_lowest(&mut starts);
                }
                let end = base + pop_lowest(&mut ends);
                *word = Span::new(start, end);
                start = end;
            }
            self.words.extend_from_slice(&words);
        }
        self.words.truncate(total);
    }
}

impl<R: Rule> Kernel for Scan<'_, R> {
    type Output = ();

    #[inline(always)]
    fn run<B: Block>(mut self) {
        let mut at = 0;
        if self.text.len() >= SHORT {
            self.classify::<B>();
            while at < self.text.len() {
                let window = Window::<B>::new(&self.text[at..], &self.classes[at..]);
                let cuts = self.rule.cuts(&window);
                let text_end = window.valid.wrapping_add(1);
                let sure = low_bits(cuts.unsure.trailing_zeros() as usize);
                let ends = (cuts.starts & window.valid | text_end) & sure & !1;
                if ends == 0 {
                    at = self.step(at);
                    continue;
                }
                self.emit(at, (ends | 1) & !cuts.dropped, ends & !(cuts.dropped << 1));
                at += ends.ilog2() as usize;
            }
        }
        while at < self.text.len() {
            at = self.step(at);
        }
    }
}
