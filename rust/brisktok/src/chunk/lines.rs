//! Line breaks, and telling those that an author meant from those that wrap prose.
//!
//! A chunk has several lines to end at. One wrapped line taken for a meant one cuts a sentence,
//! while one meant line that is missed leaves the others. So a break must show that it was meant.

use std::ops::Range;

use brisktok_core::ByteSet;

use super::gap::{Gap, after, before, chars_in};
use super::sentences::ends_sentence;

/// Nobody wraps text outside these widths, in characters.
const WRAP_WIDTHS: Range<usize> = 20..160;
/// Bytes that hold the widest wrapped line.
const REACH: usize = 4 * WRAP_WIDTHS.end;
const NEWLINES: [char; 2] = ['\n', '\r'];

/// The places of the line breaks in `block`.
pub fn breaks(text: &str, block: Range<usize>) -> impl DoubleEndedIterator<Item = usize> {
    const FIRST_BYTES: ByteSet = ByteSet::of(b"\n\r\x0C\xE2");
    let is_break = |it: char| it.is_ascii() || matches!(it, '\u{2028}' | '\u{2029}');
    chars_in(text, block, &FIRST_BYTES).filter_map(move |(at, it)| is_break(it).then_some(at))
}

/// Whether whitespace holds a blank line, or a break between pages or paragraphs.
pub fn ends_paragraph(gap: &str) -> bool {
    if gap.len() < 2 {
        return gap == "\x0C";
    }
    let count = |wanted: u8| gap.bytes().filter(|&byte| byte == wanted).count();
    let mut lines = match count(b'\n') {
        0 => count(b'\r'),
        newlines => newlines,
    };
    if !gap.is_ascii() {
        lines += gap.matches('\u{2028}').count() + 2 * gap.matches('\u{2029}').count();
    }
    lines > 1 || gap.as_bytes().contains(&b'\x0C')
}

/// The lines on either side of one line break, with their indentation.
pub struct LineBreak<'a> {
    text: &'a str,
    cut: Gap,
    above: &'a str,
    below: &'a str,
}

impl<'a> LineBreak<'a> {
    pub fn new(text: &'a str, cut: Gap) -> Self {
        let gap = cut.whitespace(text).bytes().rev();
        let indent = gap.take_while(|byte| !b"\n\r".contains(byte)).count();
        let above = before(text, cut.end, REACH);
        let below = after(text, cut.next - indent, REACH);
        let start = memchr::memrchr2(b'\n', b'\r', above.as_bytes()).map_or(0, |at| at + 1);
        let end = memchr::memchr2(b'\n', b'\r', below.as_bytes()).unwrap_or(below.len());
        Self {
            text,
            cut,
            above: &above[start..],
            below: &below[..end],
        }
    }

    /// Whether something shows that the break at `cut` doesn't just wrap a sentence.
    pub fn is_meant(text: &'a str, cut: Gap) -> bool {
        let gap = cut.whitespace(text);
        let line_end = before(text, cut.end, 16).rsplit(NEWLINES).next();
        if !gap.contains(NEWLINES)
            || line_end.is_some_and(ends_sentence)
            || starts_with_marker(&text[cut.next..])
            || ends_paragraph(gap)
        {
            return true;
        }
        let it = Self::new(text, cut);
        !it.runs_on()
            && (it.ends_as_code()
                || it.is_ragged()
                || it.is_dense()
                || it.indents()
                || it.is_among_records())
    }

    /// Whether both lines are words, with none of the signs of code.
    pub fn is_between_words(&self) -> bool {
        let is_sign = |byte: u8| matches!(byte, b'<'..=b'>' | b'['..=b']' | b'{'..=b'}' | b'_' | b'/' | b'(' | b'\t');
        let has_sign = |line: &str| line.trim_start().bytes().any(is_sign);
        !has_sign(self.above) && !has_sign(self.below)
    }

    fn runs_on(&self) -> bool {
        let is_open = |last: char| last.is_alphabetic() || last == ',';
        self.below.trim_start().starts_with(char::is_lowercase)
            && self.above.ends_with(is_open)
            && self.above.trim_start().matches(' ').nth(1).is_some()
            && self.is_between_words()
    }

    fn ends_as_code(&self) -> bool {
        self.above.ends_with(['{', '}', '[', '(', '|', '\\']) || self.above.ends_with(");")
    }

    /// With signs, as code and data are.
    fn is_dense(&self) -> bool {
        let is_dense = |line: &str| {
            let is_sign = |byte: &u8| byte.is_ascii_punctuation() || byte.is_ascii_digit();
            let signs = || line.bytes().filter(is_sign).count();
            line.contains('=') || 5 * signs() > line.trim().len().max(50)
        };
        is_dense(self.above) && is_dense(self.below)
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
