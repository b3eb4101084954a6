//! Words as places in one text.

use super::Span;

/// Some words of a text. None is empty, and each is whole characters.
#[derive(Clone, Copy)]
pub struct WordList<'a> {
    pub text: &'a str,
    pub spans: &'a [Span],
}

impl<'a> WordList<'a> {
    #[inline(always)]
    pub fn new(text: &'a str, spans: &'a [Span]) -> Self {
        Self { text, spans }
    }

    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = &'a str> {
        self.spans.iter().map(|word| &self.text[word.range()])
    }

    #[inline(always)]
    pub fn bytes_of(self, index: usize) -> &'a [u8] {
        &self.text.as_bytes()[self.spans[index].range()]
    }

    /// The number of bytes in all the words.
    #[inline(always)]
    pub fn bytes(self) -> usize {
        self.spans.iter().map(|word| word.len()).sum()
    }
}
