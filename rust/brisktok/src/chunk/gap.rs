//! A place between two chunks, and the text around it.

use std::ops::Range;

use brisktok_core::ByteSet;

/// The whitespace between two chunks, which may be empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gap {
    /// Where the text before it ends.
    pub end: usize,
    /// Where the text after it starts.
    pub next: usize,
}

impl Gap {
    /// The cut that takes in the byte `at` and all the whitespace beside it.
    pub fn at(text: &str, at: usize) -> Self {
        // Most whitespace is ASCII, and so is most of what is beside it.
        let bytes = text.as_bytes();
        let mut end = bytes[..at].trim_ascii_end().len();
        let may_be_space = |byte: &u8| !byte.is_ascii_graphic();
        if bytes[..end].last().is_some_and(may_be_space) {
            end = text[..end].trim_end_matches(is_space).len();
        }
        let mut next = bytes.len() - bytes[at..].trim_ascii_start().len();
        if bytes.get(next).is_some_and(may_be_space) {
            next = text.len() - text[next..].trim_start_matches(is_space).len();
        }
        Self { end, next }
    }

    pub fn whitespace(self, text: &str) -> &str {
        &text[self.end..self.next]
    }
}

/// Unicode's whitespace, and the four separators that Python's `strip` takes too.
pub fn is_space(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\x1C'..='\x1F')
}

/// The whole characters in about `bytes` bytes that end at `at`.
pub fn before(text: &str, at: usize, bytes: usize) -> &str {
    &text[text.floor_char_boundary(at.saturating_sub(bytes))..at]
}

/// The whole characters in about `bytes` bytes that start at `at`.
pub fn after(text: &str, at: usize, bytes: usize) -> &str {
    &text[at..text.ceil_char_boundary(at + bytes)]
}

/// The characters in `block` that start with one of `first_bytes`, and their places.
pub fn chars_in<'a>(
    text: &'a str,
    block: Range<usize>,
    first_bytes: &'a ByteSet,
) -> impl DoubleEndedIterator<Item = (usize, char)> {
    let places = first_bytes.places(text.as_bytes(), block);
    places.filter_map(|at| Some((at, text[at..].chars().next()?)))
}
