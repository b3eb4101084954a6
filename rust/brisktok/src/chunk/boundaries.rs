//! Finding the first or last boundary of a kind in a stretch of plain text.
//!
//! Segmenting is slower than tokenizing, so the search goes in small blocks from the wanted end.

use std::ops::{Range, RangeInclusive};

use icu_segmenter::WordSegmenter;
use unicode_segmentation::GraphemeCursor;

use super::cut::{Cut, after, before, is_space};
use super::lines::{self, LineBreak};
use super::sentences;

/// The kinds of boundary, from the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    Grapheme,
    /// Beside whitespace that is part of a grapheme, such as a space under an accent.
    SpacedGrapheme,
}

/// A text to search.
#[derive(Clone, Copy)]
pub struct Boundaries<'a> {
    text: &'a str,
    /// A recent start of a grapheme. Looking no further back keeps a long run of flags linear.
    origin: usize,
}

impl<'a> Boundaries<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, origin: 0 }
    }

    /// Says that no search will be before `start` any more.
    pub fn advance(&mut self, start: usize) {
        self.origin = match self.is_between_graphemes(start) {
            true => start,
            false => (start - before(self.text, start, 64).len()).max(self.origin),
        };
    }

    /// The first cut of this kind whose `end` is in `ends`.
    pub fn first(self, kind: Boundary, ends: RangeInclusive<usize>) -> Option<Cut> {
        self.find(kind, ends, false)
    }

    /// The last cut of this kind whose `end` is in `ends`.
    pub fn last(self, kind: Boundary, ends: RangeInclusive<usize>) -> Option<Cut> {
        self.find(kind, ends, true)
    }

    fn find(self, kind: Boundary, ends: RangeInclusive<usize>, backwards: bool) -> Option<Cut> {
        let text = self.text;
        if ends.is_empty() {
            return None;
        }
        let high = Cut::at(text, text.floor_char_boundary(*ends.end())).next;
        let mut rest = text.floor_char_boundary(*ends.start())..high;
        let mut size = match kind {
            Boundary::Paragraph | Boundary::Line | Boundary::BareLine => 512,
            Boundary::Sentence => 96,
            _ => 24,
        };
        let mut places = Vec::new();
        let mut tried: Option<Cut> = None;
        loop {
            let mut block = rest.clone();
            if backwards {
                block.start = rest.end - before(text, rest.end, size.min(rest.len())).len();
                rest.end = block.start;
            } else {
                block.end = rest.start + after(text, rest.start, size.min(rest.len())).len();
                rest.start = block.end;
            }
            self.find_places(kind, block, &mut places);
            if backwards {
                places.reverse();
            }
            for at in places.drain(..) {
                // A long run of whitespace is measured once.
                if tried.is_some_and(|cut| (cut.end..=cut.next).contains(&at)) {
                    continue;
                }
                let cut = *tried.insert(Cut::at(text, at));
                if ends.contains(&cut.end) && self.is_of_kind(cut, kind) {
                    return Some(cut);
                }
            }
            if rest.is_empty() {
                return None;
            }
            size = (size + size / 2).min(4096);
        }
    }

    /// Adds, in order, the places in `block` that may be boundaries of this kind.
    fn find_places(self, kind: Boundary, block: Range<usize>, places: &mut Vec<usize>) {
        let text = self.text;
        let chars = text[block.clone()].char_indices();
        let chars = chars.map(|(at, character)| (block.start + at, character));
        match kind {
            Boundary::Paragraph | Boundary::Line | Boundary::BareLine => {
                lines::find_breaks(text, block, places);
            }
            Boundary::Sentence => sentences::find_starts(text, block, places),
            Boundary::Stop | Boundary::Space => {
                places.extend(chars.filter_map(|(at, character)| match character {
                    '\u{A0}' | '\u{2007}' | '\u{202F}' => None,
                    '，' | '、' | '；' => Some(at + character.len_utf8()),
                    _ => is_space(character).then_some(at),
                }));
            }
            Boundary::Word => {
                // A dictionary that starts inside a word is back in step within a few more.
                let from = (block.start - before(text, block.start, 60).len()).max(self.origin);
                let window = &text[from..block.end + after(text, block.end, 36).len()];
                let breaks = WordSegmenter::new_dictionary(Default::default()).segment_str(window);
                let breaks = breaks.map(|at| from + at);
                places.extend(breaks.filter(|at| (block.start..=block.end).contains(at)));
            }
            Boundary::Grapheme | Boundary::SpacedGrapheme => {
                places.extend(chars.map(|(at, _)| at).chain([block.end]));
            }
        }
    }

    fn is_of_kind(self, cut: Cut, kind: Boundary) -> bool {
        let text = self.text;
        if cut.next == text.len() {
            return true;
        }
        let left = before(text, cut.end, 16);
        let is_of_kind = match kind {
            Boundary::Paragraph => lines::ends_paragraph(cut.gap(text)),
            Boundary::Line => LineBreak::new(text, cut).is_meant(),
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
            Boundary::Space | Boundary::Word | Boundary::Grapheme => true,
            Boundary::SpacedGrapheme => {
                return cut.end < cut.next || self.is_between_graphemes(cut.end);
            }
        };
        is_of_kind && self.keeps_graphemes(cut)
    }

    pub fn keeps_graphemes(self, cut: Cut) -> bool {
        self.is_between_graphemes(cut.end) && self.is_between_graphemes(cut.next)
    }

    /// Whether a line break is among words, and a sentence ends somewhere near.
    fn is_in_prose(self, cut: Cut) -> bool {
        const NEAR: usize = 768;
        let near = cut.end.saturating_sub(NEAR)..cut.end + NEAR;
        let near = &self.text
            [self.text.floor_char_boundary(near.start)..self.text.floor_char_boundary(near.end)];
        LineBreak::new(self.text, cut).is_between_words()
            && Self::new(near)
                .first(Boundary::Sentence, 0..=near.len().saturating_sub(8))
                .is_some_and(|found| found.next < near.len())
    }

    fn is_between_graphemes(self, at: usize) -> bool {
        let text = &self.text[self.origin..];
        let mut cursor = GraphemeCursor::new(at - self.origin, text.len(), true);
        cursor.is_boundary(text, 0) == Ok(true)
    }
}
