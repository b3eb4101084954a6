//! Tokens with every detail, and the mappings between tokens, words and characters.

use std::collections::BTreeMap;
use std::ops::Range;

use compact_str::CompactString;

use super::stored::Stored;
use crate::spec::{Direction, Padding};
use crate::{Result, Span};

/// Where each sequence's tokens are, by sequence id. If empty, all tokens are sequence 0.
pub(super) type SequenceRanges = BTreeMap<usize, Range<usize>>;

/// The tokens of one input, in columns of equal length.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub struct Encoding {
    pub(super) ids: Vec<u32>,
    pub(super) type_ids: Vec<u32>,
    pub(super) tokens: Vec<CompactString>,
    pub(super) word_ids: Vec<Option<u32>>,
    pub(super) offsets: Vec<Span>,
    pub(super) special_tokens_mask: Vec<u32>,
    pub(super) attention_mask: Vec<u32>,
    pub(super) overflowing: Vec<Encoding>,
    pub(super) sequences: SequenceRanges,
}

impl Encoding {
    /// One sequence's tokens, each as its id, text, characters and word.
    pub fn from_tokens<T: Into<CompactString>>(
        tokens: impl IntoIterator<Item = (u32, T, Span, Option<u32>)>,
        type_id: u32,
    ) -> Self {
        let columns = tokens
            .into_iter()
            .map(|(id, text, span, word)| (id, text.into(), span, word));
        let (ids, tokens, offsets, word_ids): (Vec<_>, _, _, _) = columns.collect();
        Self {
            type_ids: vec![type_id; ids.len()],
            special_tokens_mask: vec![0; ids.len()],
            attention_mask: vec![1; ids.len()],
            ids,
            tokens,
            word_ids,
            offsets,
            ..Self::default()
        }
    }

    /// Tokens that stand for no part of the text.
    pub(super) fn special<'a>(tokens: impl Iterator<Item = (u32, &'a str)>, type_id: u32) -> Self {
        let tokens = tokens.map(|(id, text)| (id, text, Span::default(), None));
        let mut encoding = Self::from_tokens(tokens, type_id);
        encoding.special_tokens_mask.fill(1);
        encoding
    }

    /// A copy of some of the tokens, without overflow or sequence ids.
    pub(super) fn window(&self, range: Range<usize>) -> Self {
        let mut window = Self::default();
        window.push_tokens(self, range);
        window
    }

    pub(super) fn push_tokens(&mut self, other: &Self, range: Range<usize>) {
        self.ids.extend_from_slice(&other.ids[range.clone()]);
        self.type_ids
            .extend_from_slice(&other.type_ids[range.clone()]);
        self.tokens.extend_from_slice(&other.tokens[range.clone()]);
        self.word_ids
            .extend_from_slice(&other.word_ids[range.clone()]);
        self.offsets
            .extend_from_slice(&other.offsets[range.clone()]);
        self.special_tokens_mask
            .extend_from_slice(&other.special_tokens_mask[range.clone()]);
        self.attention_mask
            .extend_from_slice(&other.attention_mask[range]);
    }

    /// Edits the word and offsets of each token that came from the text, in every window.
    pub(crate) fn edit_places(&mut self, edit: &mut impl FnMut(&mut u32, &mut Span)) {
        for (word, span) in self.word_ids.iter_mut().zip(&mut self.offsets) {
            if let Some(word) = word {
                edit(word, span);
            }
        }
        for window in &mut self.overflowing {
            window.edit_places(edit);
        }
    }

    /// The number of tokens, padding included.
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// Whether there are no tokens.
    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// Each token's id.
    pub fn ids(&self) -> &[u32] {
        &self.ids
    }

    /// Each token's segment, as the post-processor numbers them.
    pub fn type_ids(&self) -> &[u32] {
        &self.type_ids
    }

    /// Each token's text, as the vocabulary spells it.
    pub fn tokens(&self) -> &[CompactString] {
        &self.tokens
    }

    /// Each token's word in its sequence. Padding and a template's tokens have none.
    pub fn word_ids(&self) -> &[Option<u32>] {
        &self.word_ids
    }

    /// Each token's characters in its sequence, or in its word if the input was a list of words.
    pub fn offsets(&self) -> &[Span] {
        &self.offsets
    }

    /// One for padding and a template's tokens. Special tokens found in the text have zero.
    pub fn special_tokens_mask(&self) -> &[u32] {
        &self.special_tokens_mask
    }

    /// Zero for padding.
    pub fn attention_mask(&self) -> &[u32] {
        &self.attention_mask
    }

    /// The windows that truncation cut off.
    pub fn overflowing(&self) -> &[Self] {
        &self.overflowing
    }

    /// Two for a pair, and otherwise one.
    pub fn n_sequences(&self) -> usize {
        count_sequences(&self.sequences)
    }

    /// Each token's sequence.
    pub fn sequence_ids(&self) -> Vec<Option<usize>> {
        sequence_ids(&self.sequences, self.len())
    }

    /// Marks all the tokens as being this sequence.
    pub fn set_sequence_id(&mut self, sequence: usize) {
        self.sequences.insert(sequence, 0..self.len());
    }

    /// Which sequence a token is from.
    pub fn token_to_sequence(&self, token: usize) -> Option<usize> {
        if self.sequences.is_empty() {
            // The reference answers for the place just past the end too.
            return (token <= self.len()).then_some(0);
        }
        self.sequences
            .iter()
            .find(|(_, range)| range.contains(&token))
            .map(|(&id, _)| id)
    }

    /// A token's [offsets](Self::offsets), which count characters and not bytes.
    pub fn token_to_chars(&self, token: usize) -> Option<Span> {
        self.token_to_sequence(token)
            .and(self.offsets.get(token).copied())
    }

    /// A token's word in its sequence.
    pub fn token_to_word(&self, token: usize) -> Option<u32> {
        self.token_to_sequence(token)
            .and(*self.word_ids.get(token)?)
    }

    /// The tokens of a word of that sequence.
    pub fn word_to_tokens(&self, word: u32, sequence: usize) -> Option<Range<usize>> {
        let mut tokens = sequence_range(&self.sequences, sequence, self.len())
            .take_while(|&token| self.word_ids[token] <= Some(word))
            .filter(|&token| self.word_ids[token] == Some(word));
        let first = tokens.next()?;
        Some(first..tokens.last().unwrap_or(first) + 1)
    }

    /// The characters that a word's tokens cover.
    pub fn word_to_chars(&self, word: u32, sequence: usize) -> Option<Span> {
        let tokens = self.word_to_tokens(word, sequence)?;
        Some(Span {
            start: self.offsets[tokens.start].start,
            end: self.offsets[tokens.end - 1].end,
        })
    }

    /// The first token that covers the nth character of that sequence.
    pub fn char_to_token(&self, character: usize, sequence: usize) -> Option<usize> {
        sequence_range(&self.sequences, sequence, self.len())
            .find(|&token| self.offsets[token].range().contains(&character))
    }

    /// The word that covers the nth character of that sequence.
    pub fn char_to_word(&self, character: usize, sequence: usize) -> Option<u32> {
        self.token_to_word(self.char_to_token(character, sequence)?)
    }

    /// Keeps `max_length` tokens. The rest become the overflow, in windows of that length which
    /// share `stride` tokens. Earlier overflow and sequence ids are lost if anything is cut.
    pub fn truncate(
        &mut self,
        max_length: usize,
        stride: usize,
        direction: Direction,
    ) -> Result<()> {
        super::truncate::truncate(self, max_length, stride, direction)
    }

    /// Pads this encoding and its overflow, as a batch of one.
    pub fn pad(&mut self, padding: &Padding) -> Result<()> {
        super::pad_encodings(std::slice::from_mut(self), padding)
    }

    /// Joins encodings. The overflow holds every other way to pick one window from each. With
    /// `growing_offsets`, each one's offsets go on from where the last token before it ends.
    pub fn merge(parts: impl IntoIterator<Item = Self>, growing_offsets: bool) -> Result<Self> {
        super::merge::merge(parts, growing_offsets)
    }
}

pub(super) fn count_sequences(sequences: &SequenceRanges) -> usize {
    sequences.len().max(1)
}

/// A sequence that isn't listed covers every token, padding included.
fn sequence_range(sequences: &SequenceRanges, sequence: usize, len: usize) -> Range<usize> {
    sequences.get(&sequence).cloned().unwrap_or(0..len)
}

pub(super) fn sequence_ids(sequences: &SequenceRanges, len: usize) -> Vec<Option<usize>> {
    let mut ids = vec![None; len];
    for sequence in 0..count_sequences(sequences) {
        ids[sequence_range(sequences, sequence, len)].fill(Some(sequence));
    }
    ids
}

pub(super) fn shifted(range: &Range<usize>, by: usize) -> Range<usize> {
    range.start + by..range.end + by
}
