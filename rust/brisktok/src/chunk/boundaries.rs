//! Finding the first or last boundary of a kind in a stretch of plain text.
//!
//! Segmenting is slower than tokenizing, so the search starts at the wanted end and stops early.

use std::ops::{Range, RangeInclusive};

use brisktok_core::ByteSet;
use icu_segmenter::WordSegmenter;
use unicode_segmentation::GraphemeCursor;

use super::gap::{Gap, after, before, chars_in, is_space};
use super::lines::{self, LineBreak};
use super::sentences;

/// The kinds of boundary, from the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Boundary {
    Paragraph,
    /// A line break that shows it was meant.
    Line,
    Sentence,
    /// Any other line break, unless it is in prose.
    BareLine,
    /// After a stop that Unicode passes over, as in text without capitals.
    Stop,
    /// A space that may break, or a comma of a script without spaces.
    Space,
    /// Unicode's, with dictionaries for Chinese, Japanese, Thai, Lao, Khmer and Burmese.
    Word,
    /// Between a word and its punctuation too.
    BareWord,
    Grapheme,
    /// Beside whitespace that is part of a grapheme, such as a space under an accent.
    SpacedGrapheme,
}

impl Boundary {
    /// Those that no sentence runs through.
    pub const STRONG: [Self; 4] = [Self::Paragraph, Self::Line, Self::Sentence, Self::BareLine];

    /// Those that no word runs through, from the strongest.
    pub const RANKED: [Self; 7] = [
        Self::Paragraph,
        Self::Line,
        Self::Sentence,
        Self::BareLine,
        Self::Stop,
        Self::Space,
        Self::Word,
    ];

    /// Those of them that are stronger than this.
    pub fn stronger(self) -> &'static [Self] {
        &Self::RANKED[..Self::RANKED.partition_point(|&kind| kind < self)]
    }
}

const NO_BREAK: [char; 3] = ['\u{A0}', '\u{2007}', '\u{202F}'];

/// Bytes that are given to the word segmenter at a time.
const WORD_BLOCK: usize = 96;

/// A text to search.
#[derive(Clone, Copy)]
pub struct Boundaries<'a> {
    text: &'a str,
    /// A recent start of a grapheme. Looking no further back keeps a long run of flags linear.
    origin: usize,
}

/// The text that holds the cuts whose `end` is in `ends`.
struct Stretch {
    ends: RangeInclusive<usize>,
    low: usize,
    high: usize,
}

impl Stretch {
    fn new(text: &str, ends: RangeInclusive<usize>) -> Option<Self> {
        (!ends.is_empty()).then(|| Self {
            low: text.floor_char_boundary(*ends.start()),
            high: Gap::at(text, text.floor_char_boundary(*ends.end())).next,
            ends,
        })
    }
}

impl<'a> Boundaries<'a> {
    pub fn new(text: &'a str, origin: usize) -> Self {
        Self { text, origin }
    }

    /// An origin for searches from `start` on.
    pub fn origin_for(self, start: usize) -> usize {
        match self.is_between_graphemes(start) {
            true => start,
            false => (start - before(self.text, start, 64).len()).max(self.origin),
        }
    }

    /// The first cut of this kind whose `end` is in `ends`.
    pub fn first(self, kind: Boundary, ends: RangeInclusive<usize>) -> Option<Gap> {
        self.find(kind, &Stretch::new(self.text, ends)?, false)
    }

    /// The last cut of this kind whose `end` is in `ends`.
    pub fn last(self, kind: Boundary, ends: RangeInclusive<usize>) -> Option<Gap> {
        Some(self.strongest(&[kind], ends)?.1)
    }

    /// The first of `kinds` that has such a cut, and its last one.
    pub fn strongest(
        self,
        kinds: &[Boundary],
        ends: RangeInclusive<usize>,
    ) -> Option<(Boundary, Gap)> {
        if kinds.is_empty() {
            return None;
        }
        let stretch = Stretch::new(self.text, ends)?;
        let last = |&kind| Some((kind, self.find(kind, &stretch, true)?));
        kinds.iter().find_map(last)
    }

    fn find(self, kind: Boundary, stretch: &Stretch, backwards: bool) -> Option<Gap> {
        let text = self.text;
        let Stretch { low, high, .. } = *stretch;
        let mut tried: Option<Gap> = None;
        let accept = |at: usize| {
            // A long run of whitespace is measured once.
            if tried.is_some_and(|cut| (cut.end..=cut.next).contains(&at)) {
                return None;
            }
            let cut = *tried.insert(Gap::at(text, at));
            (stretch.ends.contains(&cut.end) && self.is_of_kind(cut, kind)).then_some(cut)
        };
        match kind {
            Boundary::Paragraph => {
                // A newline straight after text is not the one that ends a blank line.
                let may_end_blank =
                    |&at: &usize| !matches!(text.as_bytes()[..=at], [.., b'!'..=b'~', b'\n']);
                let places = lines::breaks(text, low..high).filter(may_end_blank);
                search(places, backwards, accept)
            }
            Boundary::Line | Boundary::BareLine => {
                search(lines::breaks(text, low..high), backwards, accept)
            }
            Boundary::Sentence => search(sentences::starts(text, low..high), backwards, accept),
            Boundary::Stop | Boundary::Space => {
                const STOPS: ByteSet = ByteSet::of(b".!?;\xEF");
                const SPACES: ByteSet =
                    ByteSet::of(b"\t\n\x0B\x0C\r\xC2\xE1\xE2\xE3\xEF").with(0x1C, b' ');
                let is_breaking = |it: char| is_space(it) && !NO_BREAK.contains(&it);
                // The mark that a cut at `low` follows is before it.
                let from = low - before(text, low, 1).len();
                let first_bytes = match kind {
                    Boundary::Stop => &STOPS,
                    _ => &SPACES,
                };
                let chars = chars_in(text, from..high, first_bytes);
                let places = chars.filter_map(|(at, character)| match character {
                    '，' | '、' | '；' => Some(at + character.len_utf8()),
                    '.' | '!' | '?' | ';' => text[at + 1..]
                        .trim_start_matches(NO_BREAK)
                        .starts_with(is_breaking)
                        .then_some(at + 1),
                    _ => is_breaking(character).then_some(at),
                });
                search(places, backwards, accept)
            }
            Boundary::Word | Boundary::BareWord => {
                let edge = |at: usize| text.floor_char_boundary(at.min(high));
                let starts = (low..high + 1).step_by(WORD_BLOCK);
                let places =
                    starts.flat_map(|at| self.word_breaks(edge(at)..edge(at + WORD_BLOCK)));
                search(places, backwards, accept)
            }
            Boundary::Grapheme | Boundary::SpacedGrapheme => {
                let places = text[low..high].char_indices().map(|(at, _)| low + at);
                search(places.chain([high]), backwards, accept)
            }
        }
    }

    /// Unicode's word boundaries in `block` and at its ends.
    fn word_breaks(self, block: Range<usize>) -> Vec<usize> {
        let text = self.text;
        // A dictionary that starts inside a word is back in step within a few more.
        let from = (block.start - before(text, block.start, 60).len()).max(self.origin);
        let window = &text[from..block.end + after(text, block.end, 36).len()];
        let is_one_word = window.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let has_no_word = || !window.contains(|it: char| it.is_alphanumeric() || is_space(it));
        let breaks = match is_one_word || has_no_word() {
            true => vec![0, window.len()],
            false => {
                (WordSegmenter::new_dictionary(Default::default()).segment_str(window)).collect()
            }
        };
        let is_inside = |at: &usize| (block.start..=block.end).contains(at);
        let breaks = breaks.into_iter().map(|at| from + at);
        breaks.filter(is_inside).collect()
    }

    fn is_of_kind(self, cut: Gap, kind: Boundary) -> bool {
        let text = self.text;
        if cut.next == text.len() {
            return true;
        }
        let left = before(text, cut.end, 16);
        let is_of_kind = match kind {
            Boundary::Paragraph => lines::ends_paragraph(cut.whitespace(text)),
            Boundary::Line => LineBreak::is_meant(text, cut),
            Boundary::Sentence => sentences::is_convincing(text, cut),
            Boundary::BareLine => !self.is_in_prose(cut),
            Boundary::Stop => {
                left.ends_with(['.', '!', '?', ';', '；'])
                    && !sentences::ends_with_abbreviation(left)
            }
            // Punctuation stays with its word.
            Boundary::Word if cut.end == cut.next => {
                text[cut.next..].starts_with(char::is_alphanumeric)
                    && !left.ends_with(sentences::OPENING)
            }
            Boundary::Space | Boundary::Word | Boundary::BareWord | Boundary::Grapheme => true,
            Boundary::SpacedGrapheme => {
                return cut.end < cut.next || self.is_between_graphemes(cut.end);
            }
        };
        is_of_kind && self.keeps_graphemes(cut)
    }

    pub fn keeps_graphemes(self, cut: Gap) -> bool {
        self.is_between_graphemes(cut.end) && self.is_between_graphemes(cut.next)
    }

    /// Whether a line break is among words, and a sentence ends somewhere near.
    fn is_in_prose(self, cut: Gap) -> bool {
        const NEAR: usize = 768;
        let near = cut.end.saturating_sub(NEAR)..cut.end + NEAR;
        let near = &self.text
            [self.text.floor_char_boundary(near.start)..self.text.floor_char_boundary(near.end)];
        LineBreak::new(self.text, cut).is_between_words()
            && Self::new(near, 0)
                .first(Boundary::Sentence, 0..=near.len().saturating_sub(8))
                .is_some_and(|found| found.next < near.len())
    }

    fn is_between_graphemes(self, at: usize) -> bool {
        if let Some(&[left, right]) = self.text.as_bytes().get(at.wrapping_sub(1)..=at)
            && left.is_ascii()
            && right.is_ascii()
        {
            return [left, right] != *b"\r\n";
        }
        let text = &self.text[self.origin..];
        let mut cursor = GraphemeCursor::new(at - self.origin, text.len(), true);
        cursor.is_boundary(text, 0) == Ok(true)
    }
}

fn search(
    mut places: impl DoubleEndedIterator<Item = usize>,
    backwards: bool,
    accept: impl FnMut(usize) -> Option<Gap>,
) -> Option<Gap> {
    match backwards {
        true => places.rev().find_map(accept),
        false => places.find_map(accept),
    }
}
