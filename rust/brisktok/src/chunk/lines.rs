//! Line breaks, and telling those that an author meant from those that wrap prose.
//!
//! A chunk has several lines to end at. One wrapped line taken for a meant one cuts a sentence,
//! while one meant line that is missed leaves the others. So a break must show that it was meant.

use std::ops::Range;

use memchr::{memchr2_iter, memchr3_iter};

use super::cut::{Cut, after, before};
use super::sentences::ends_sentence;

/// Nobody wraps text outside these widths, in characters.
const WRAP_WIDTHS: Range<usize> = 20..160;
/// Bytes that hold the widest wrapped line.
const REACH: usize = 4 * WRAP_WIDTHS.end;
const NEWLINES: [char; 2] = ['\n', '\r'];

/// Adds the place of each line break in `block`, in order.
pub fn find_breaks(text: &str, block: Range<usize>, found: &mut Vec<usize>) {
    let bytes = text[block.clone()].as_bytes();
    // The last bytes of the line and paragraph separators, U+2028 and U+2029.
    let separators = memchr2_iter(0xA8, 0xA9, bytes)
        .filter(|&last| bytes[..last].ends_with(&[0xE2, 0x80]))
        .map(|last| last - 2);
    let breaks = memchr3_iter(b'\n', b'\r', b'\x0C', bytes).chain(separators);
    found.extend(breaks.map(|at| block.start + at));
    found.sort_unstable();
}

/// Whether whitespace holds a blank line, or a break between pages or paragraphs.
pub fn ends_paragraph(gap: &str) -> bool {
    let newline = if gap.contains('\n') { '\n' } else { '\r' };
    gap.matches([newline, '\u{2028}']).nth(1).is_some() || gap.contains(['\x0C', '\u{2029}'])
}

/// The lines on either side of one line break, with their indentation.
pub struct LineBreak<'a> {
    text: &'a str,
    cut: Cut,
    above: &'a str,
    below: &'a str,
}

impl<'a> LineBreak<'a> {
    pub fn new(text: &'a str, cut: Cut) -> Self {
        let indent = cut.gap(text).rsplit(NEWLINES).next().unwrap_or_default();
        let above = before(text, cut.end, REACH);
        let below = after(text, cut.next - indent.len(), REACH);
        let start = memchr::memrchr2(b'\n', b'\r', above.as_bytes()).map_or(0, |at| at + 1);
        let end = memchr::memchr2(b'\n', b'\r', below.as_bytes()).unwrap_or(below.len());
        Self {
            text,
            cut,
            above: &above[start..],
            below: &below[..end],
        }
    }

    /// Whether something shows that it doesn't just wrap a sentence.
    pub fn is_meant(&self) -> bool {
        let gap = self.cut.gap(self.text);
        if !gap.contains(NEWLINES)
            || ends_paragraph(gap)
            || starts_with_marker(self.below)
            || ends_sentence(self.above)
        {
            return true;
        }
        !self.runs_on()
            && (self.is_code() || self.is_ragged() || self.indents() || self.is_among_records())
    }

    /// Whether both lines are words, with none of the signs of code.
    pub fn is_between_words(&self) -> bool {
        let is_sign = |byte: u8| b"={}<>[]|_/\\(\t".contains(&byte);
        ![self.above, self.below]
            .iter()
            .any(|line| line.trim_start().bytes().any(is_sign))
    }

    fn runs_on(&self) -> bool {
        let is_open = |last: char| last.is_alphabetic() || last == ',';
        self.above.ends_with(is_open)
            && self.below.trim_start().starts_with(char::is_lowercase)
            && self.above.trim_start().matches(' ').nth(1).is_some()
            && self.is_between_words()
    }

    fn is_code(&self) -> bool {
        let is_dense = |line: &str| {
            let is_sign = |byte: &u8| byte.is_ascii_punctuation() || byte.is_ascii_digit();
            let signs = line.bytes().filter(is_sign).count();
            line.contains('=') || 5 * signs > line.trim().len().max(50)
        };
        self.above.ends_with(['{', '}', '[', '(', '|', '\\'])
            || self.above.ends_with(");")
            || is_dense(self.above) && is_dense(self.below)
    }

    /// Whether the next word had room on the line above, or that is too wide to be wrapped.
    fn is_ragged(&self) -> bool {
        let above = self.above.chars().count();
        let word = self.below.split_whitespace().next().unwrap_or_default();
        let with_word = above + 1 + word.chars().count();
        above >= WRAP_WIDTHS.end
            || with_word < WRAP_WIDTHS.start
            || 10 * with_word < 7 * self.below.chars().count()
    }

    /// As code does, and not as prose with a hanging indent.
    fn indents(&self) -> bool {
        let indent = |line: &str| line.len() - line.trim_start().len();
        indent(self.below) > indent(self.above)
            && !starts_with_marker(self.above)
            && (self.above.ends_with(':') || !self.is_between_words())
    }

    /// Whether six lines in a row start afresh, as in a log, a poem or a transcript.
    fn is_among_records(&self) -> bool {
        let starts_afresh = |line: &&str| {
            let is_start = |first: char| {
                first.is_uppercase() || first.is_ascii() && !first.is_ascii_lowercase()
            };
            line.trim_start().starts_with(is_start) && line.contains(char::is_lowercase)
        };
        let above = before(self.text, self.cut.end, REACH).lines().rev();
        let below = after(self.text, self.cut.next, REACH).lines();
        let lines = above.take(3).chain(below.take(3));
        lines.take_while(starts_afresh).count() == 6
    }
}

/// As an item of a list, a row of a table, a heading or a comment does.
fn starts_with_marker(line: &str) -> bool {
    let line = line.trim_start();
    let unnumbered = line.trim_start_matches(|first: char| first.is_ascii_digit());
    let markers: &[&str] = match line.len() - unnumbered.len() {
        0 => &["- ", "* ", "+ ", "•", "#", "|", "//", "```"],
        1 | 2 => &[". ", ") "],
        _ => &[],
    };
    markers.iter().any(|marker| unnumbered.starts_with(marker))
}
