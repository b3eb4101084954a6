//! Tokens with their details.

use std::ops::Range;

/// A token and its place, from [`Tokenizer::tokens`](crate::Tokenizer::tokens).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Token {
    /// Its id.
    pub id: u32,
    /// The part of the text that it came from. It covers whole characters, so tokens that share a
    /// character overlap. It is empty for a token that the model's template added.
    pub bytes: Range<usize>,
}

/// All that is known of one input's tokens, from
/// [`Tokenizer::encode_full`](crate::Tokenizer::encode_full). Each column has an item for each token.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Encoding(brisktok_core::Encoding);

impl Encoding {
    pub(crate) fn new(encoding: brisktok_core::Encoding) -> Self {
        Self(encoding)
    }

    /// The number of tokens, padding included.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no tokens.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each token's id.
    pub fn ids(&self) -> &[u32] {
        self.0.ids()
    }

    /// Each token's segment, as the model's template numbers them.
    pub fn type_ids(&self) -> &[u32] {
        self.0.type_ids()
    }

    /// Zero for padding, and one for the rest.
    pub fn attention_mask(&self) -> &[u32] {
        self.0.attention_mask()
    }

    /// One for padding and the template's tokens. Special tokens found in the text have zero.
    pub fn special_tokens_mask(&self) -> &[u32] {
        self.0.special_tokens_mask()
    }

    /// Each token as the vocabulary spells it.
    pub fn tokens(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.tokens().iter().map(|token| token.as_str())
    }

    /// Each token's place in its own text, as in [`Token::bytes`] but in the options' unit.
    pub fn offsets(&self) -> impl ExactSizeIterator<Item = Range<usize>> {
        self.0.offsets().iter().map(|span| span.range())
    }

    /// Which word of its text each token is from. Padding and the template's tokens have none.
    pub fn word_ids(&self) -> &[Option<u32>] {
        self.0.word_ids()
    }

    /// Which text of a pair each token is from.
    pub fn sequence_ids(&self) -> Vec<Option<usize>> {
        self.0.sequence_ids()
    }

    /// The windows that truncation cut off, each a row of its own.
    pub fn overflowing(&self) -> impl ExactSizeIterator<Item = Self> {
        self.0.overflowing().iter().cloned().map(Self)
    }
}
