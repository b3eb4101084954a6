//! A place between two chunks, and the text around it.

/// The whitespace between two chunks, which may be empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cut {
    /// Where the text before it ends.
    pub end: usize,
    /// Where the text after it starts.
    pub next: usize,
}

impl Cut {
    /// The cut that takes in the byte `at` and all the whitespace beside it.
    pub fn at(text: &str, at: usize) -> Self {
        Self {
            end: text[..at].trim_end_matches(is_space).len(),
            next: text.len() - text[at..].trim_start_matches(is_space).len(),
        }
    }

    pub fn gap(self, text: &str) -> &str {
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
