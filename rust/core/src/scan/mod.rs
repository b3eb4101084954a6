//! Scanners for the common ways of cutting text into words.
//!
//! Each [`Rule`] is written twice. `word` follows the pattern one character at a time, and is the
//! definition. `cuts` finds all the word starts in 64 bytes with shifts and carries. No rule looks
//! behind, so each window begins afresh at a known word start and nothing is carried between
//! windows. Where a window can't tell, as in a very long word, `word` takes one step.
//!
//! The windows make a whole encode of English 2.6 times as fast as `word` alone does.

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
use crate::simd::{Block, ByteSet, Kernel, dispatch, low_bits};
use crate::unicode::{FlagTable, HAN_APART, PATTERN, PLAIN, decode_at, pattern};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Gpt2,
    Tiktoken(tiktoken::Tiktoken),
    HanApart(tiktoken::HanApart),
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
    const TABLE: &'static FlagTable = &PATTERN;
    /// The first bytes of the characters that have any flag that `cuts` reads.
    const FLAGGED: ByteSet = ByteSet::LEADS;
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
            Family::HanApart(variant) => variant,
            Family::DeepSeek => deepseek::DeepSeek,
            Family::Clip => clip::Clip,
            Family::Bert => plain::BertRule::PLAIN,
            Family::BertAndHan => plain::BertRule::AND_HAN,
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
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        use Family::*;
        let by_class = [Bert, BertAndHan, Whitespace, WhitespaceSplit, BeforeSpace];
        let variants = tiktoken::Tiktoken::all().map(tiktoken::Tiktoken::family);
        let others = [Gpt2, DeepSeek, Clip].into_iter().chain(by_class);
        others.chain(variants)
    }

    /// The regexes that it stands for, in order. Those that go by class alone have none.
    pub(crate) fn patterns(self) -> Vec<String> {
        match self {
            Self::Gpt2 => vec![gpt2::PATTERN.into()],
            Self::Tiktoken(variant) => vec![variant.pattern()],
            Self::HanApart(variant) => vec![variant.pattern()],
            Self::DeepSeek => deepseek::PATTERNS.map(Into::into).into(),
            Self::Clip => clip::PATTERNS.map(Into::into).into(),
            _ => Vec::new(),
        }
    }

    /// The family whose pattern is spelled as `regex` is. This saves the milliseconds of a proof.
    pub fn recognize(regex: &str) -> Option<Self> {
        if regex == gpt2::PATTERN {
            Some(Self::Gpt2)
        } else if clip::PATTERNS.contains(&regex) {
            Some(Self::Clip)
        } else {
            tiktoken::Tiktoken::recognize(regex).map(tiktoken::Tiktoken::family)
        }
    }

    /// Appends the words of `text[piece]`.
    pub fn split(self, text: &str, piece: Span, buffers: &mut Buffers, words: &mut Vec<Span>) {
        let text = &text.as_bytes()[piece.range()];
        let base = piece.start as usize;
        with_rule!(self, |rule| dispatch(Scan {
            rule,
            text,
            base,
            buffers,
            words
        }));
    }

    /// Whether words always end between these two characters, and the words on each side don't
    /// depend on the other side.
    pub fn always_cuts(self, before: char, after: char) -> bool {
        match self {
            Self::BeforeSpace => after == ' ',
            Self::Bert => PLAIN.has(after, plain::BertRule::PLAIN.alone),
            Self::BertAndHan => PLAIN.has(after, plain::BertRule::AND_HAN.alone),
            Self::Whitespace | Self::WhitespaceSplit => after.is_whitespace(),
            Self::HanApart(_) if HAN_APART.has(after, pattern::HAN) => false,
            // An apostrophe may go on as a contraction, and a bar as one of CLIP's markers.
            Self::Gpt2 | Self::Tiktoken(_) | Self::HanApart(_) | Self::DeepSeek | Self::Clip => {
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

/// Words whose bounds are found before they are paired up.
const BOUNDS: usize = 256;

/// What a scanner reuses from text to text.
pub struct Buffers {
    classes: Vec<u8>,
    starts: [u32; BOUNDS + 64],
    /// After one place for the first word's start.
    ends: [u32; 1 + BOUNDS + 64],
}

impl Default for Buffers {
    fn default() -> Self {
        Self {
            classes: Vec::new(),
            starts: [0; _],
            ends: [0; _],
        }
    }
}

struct Scan<'a, R> {
    rule: R,
    text: &'a [u8],
    base: usize,
    buffers: &'a mut Buffers,
    words: &'a mut Vec<Span>,
}

impl<R: Rule> Scan<'_, R> {
    /// Takes one word by the definition.
    fn step(&mut self, start: usize) -> usize {
        let cursor = Cursor::new(self.text, start, R::TABLE);
        let end = self.rule.word(cursor).at();
        if !(R::DROPS_SPACE && PATTERN.has(decode_at(self.text, start).0, pattern::SPACE)) {
            self.words
                .push(Span::new(self.base + start, self.base + end));
        }
        end
    }

    /// Gives each character's first byte its class, and the other bytes none.
    #[inline(always)]
    fn classify<B: Block>(&mut self) {
        let room = self.text.len().next_multiple_of(64) + 64;
        if self.buffers.classes.len() < room {
            self.buffers.classes.resize(room, 0);
        }
        let (blocks, beyond) = self.buffers.classes[..room].split_at_mut(room - 64);
        for (start, classes) in (0..).step_by(64).zip(blocks.as_chunks_mut::<64>().0) {
            R::TABLE.classify::<B>(&self.text[start..], &R::FLAGGED, classes);
        }
        beyond.fill(R::TABLE.get('\0'));
    }

    /// Appends the words whose bounds were found.
    #[inline(always)]
    fn emit(&mut self, first_start: usize, count: usize) {
        let Buffers { starts, ends, .. } = &mut *self.buffers;
        ends[0] = (self.base + first_start) as u32;
        let starts = if R::DROPS_SPACE {
            &starts[..count]
        } else {
            &ends[..count]
        };
        self.words.extend(
            starts
                .iter()
                .zip(&ends[1..=count])
                .map(|(&start, &end)| Span { start, end }),
        );
    }

    /// Finds words from `at` on, until enough are found or a window can't tell. Gives where they end.
    #[inline(always)]
    fn take_windows<B: Block>(&mut self, first_start: usize) -> usize {
        let Buffers {
            classes,
            starts,
            ends,
        } = &mut *self.buffers;
        let mut at = first_start;
        let mut count = 0;
        while at < self.text.len() && count < BOUNDS {
            let window = Window::<B>::new(&self.text[at..], &classes[at..]);
            // Compiled twice: with no tails, a third of the work folds away.
            let cuts = match window.tails {
                0 => self.rule.cuts(&Window { tails: 0, ..window }),
                _ => self.rule.cuts(&window),
            };
            let text_end = window.valid.wrapping_add(1);
            let sure = low_bits(cuts.unsure.trailing_zeros() as usize);
            let bounds = (cuts.starts & window.valid | text_end) & sure & !1;
            let (Some(starts), Some(ends), 1..) = (
                starts[count..].first_chunk_mut(),
                ends[count + 1..].first_chunk_mut(),
                bounds,
            ) else {
                break;
            };
            let base = (self.base + at) as u32;
            if R::DROPS_SPACE {
                B::write_places((bounds | 1) & !cuts.dropped, base, starts);
            }
            count += B::write_places(bounds & !(cuts.dropped << 1), base, ends);
            at += bounds.ilog2() as usize;
        }
        self.emit(first_start, count);
        at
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
                let end = self.take_windows::<B>(at);
                at = if end > at { end } else { self.step(at) };
            }
        }
        while at < self.text.len() {
            at = self.step(at);
        }
    }
}
