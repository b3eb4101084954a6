//! A text that is being cut, and a place in it where a chunk starts.

use super::boundaries::Boundaries;
use super::budget::ChunkBudget;
use super::markdown::Outline;

/// What is the same for every chunk of a text.
pub struct Document<'a> {
    /// Without the whitespace at its end.
    pub text: &'a str,
    pub budget: &'a ChunkBudget<'a>,
    /// If the text is Markdown.
    pub outline: Option<Outline>,
}

/// All that a chunk takes from the text before it.
#[derive(Clone, Copy, PartialEq)]
pub struct ChunkStart {
    pub start: usize,
    /// Where its text that is in no earlier chunk starts.
    pub fresh: usize,
    /// The tokens of the overlap before that.
    pub shared: usize,
    /// Whether the fresh text starts inside a word that no chunk could hold.
    pub is_inside_word: bool,
    /// In the chunk before.
    pub bytes_per_token: f64,
    /// A recent start of a grapheme.
    pub origin: usize,
}

impl ChunkStart {
    /// That of a first chunk.
    pub fn first(start: usize, bytes_per_token: f64) -> Self {
        Self {
            start,
            fresh: start,
            shared: 0,
            is_inside_word: false,
            bytes_per_token,
            origin: start,
        }
    }

    /// The same fresh text, after an overlap of `shared` tokens from `start`.
    pub fn starting_at(self, text: &str, start: usize, shared: usize) -> Self {
        Self {
            start,
            shared,
            origin: Boundaries::new(text, self.origin).origin_for(start),
            ..self
        }
    }
}
