//! Tokens with every detail, and the mappings between tokens, words and characters.

use std::collections::BTreeMap;
use std::iter::once;
use std::ops::Range;

use compact_str::CompactString;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::overflow::Tally;
use super::pad::pad_column;
use super::truncate::overflow_windows;
use super::{Trim, pad_encodings, stored};
use crate::spec::{Direction, Padding};
use crate::{Error, Result, Span};

/// Where each sequence's tokens are, by sequence id. If empty, all tokens are sequence 0.
pub(super) type SequenceRanges = BTreeMap<usize, Range<usize>>;

/// The tokens of one input, in columns of equal length.
///
/// It is saved as the reference saves it, with a version.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
// This leaves the traits to be written below, so that reading can check the columns.
#[serde(remote = "Self")]
pub struct Encoding {
    #[serde(default, with = "stored::version")]
    version: (),
    ids: Vec<u32>,
    type_ids: Vec<u32>,
    #[serde(with = "stored::tokens")]
    tokens: Vec<CompactString>,
    #[serde(rename = "words")]
    word_ids: Vec<Option<u32>>,
    #[serde(with = "stored::offsets")]
    offsets: Vec<Span>,
    special_tokens_mask: Vec<u32>,
    attention_mask: Vec<u32>,
    overflowing: Vec<Encoding>,
    #[serde(rename = "sequence_ranges")]
    sequences: SequenceRanges,
}

impl Encoding {
    /// One sequence's tokens, each as its id, text, characters and word.
    pub fn from_tokens<T: Into<CompactString>>(
        tokens: impl IntoIterator<Item = (u32, T, Span, Option<u32>)>,
        type_id: u32,
    ) -> Self {
        let tokens = tokens.into_iter();
        let columns = tokens.map(|(id, text, span, word)| (id, text.into(), span, word));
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
        self.sequences.len().max(1)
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
        let holds = |(&id, range): (_, &Range<_>)| range.contains(&token).then_some(id);
        self.sequences.iter().find_map(holds)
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
        if self.len() <= max_length {
            return Ok(());
        }
        if max_length == 0 {
            self.overflowing = vec![std::mem::take(self)];
            return Ok(());
        }
        let (main, others) = overflow_windows(self.len(), max_length, stride, direction)?;
        *self = Self {
            overflowing: others.map(|range| self.window(range)).collect(),
            ..self.window(main)
        };
        Ok(())
    }

    /// Pads this encoding and its overflow, as a batch of one.
    pub fn pad(&mut self, padding: &Padding) -> Result<()> {
        pad_encodings(std::slice::from_mut(self), padding)
    }

    /// Joins encodings. The overflow holds every other way to pick one window from each. With
    /// `growing_offsets`, each one's offsets go on from where the last token before it ends.
    pub fn merge(parts: impl IntoIterator<Item = Self>, growing_offsets: bool) -> Result<Self> {
        let mut parts = parts.into_iter();
        let mut whole = parts.next().unwrap_or_default();
        for part in parts {
            whole.tally_pairings(&part, &mut Tally::default())?;
            whole.append(&part, growing_offsets)?;
        }
        Ok(whole)
    }
}

/// What post-processing is made of. Each edit leaves the columns with one length.
impl Encoding {
    /// Tokens that stand for no part of the text.
    pub(super) fn special<'a>(tokens: impl Iterator<Item = (u32, &'a str)>, type_id: u32) -> Self {
        let tokens = tokens.map(|(id, text)| (id, text, Span::default(), None));
        let mut encoding = Self::from_tokens(tokens, type_id);
        encoding.special_tokens_mask.fill(1);
        encoding
    }

    pub(super) fn sequences(&self) -> &SequenceRanges {
        &self.sequences
    }

    /// Gives all the tokens of the main window one type id.
    pub(super) fn set_type_id(&mut self, type_id: u32) {
        self.type_ids.fill(type_id);
    }

    /// Edits the main window and those of its overflow, but not their own overflow.
    pub(super) fn for_each_window(&mut self, mut edit: impl FnMut(&mut Self)) {
        self.overflowing.iter_mut().for_each(&mut edit);
        edit(self);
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

    pub(super) fn trim_offsets(&mut self, trim: Trim) {
        for (index, (token, span)) in self.tokens.iter().zip(&mut self.offsets).enumerate() {
            trim.apply(token, span, index == 0);
        }
    }

    /// Puts special tokens around each window. All that was there counts as the sequence.
    pub(super) fn enclose(&mut self, opener: &Self, closer: &Self, sequence: usize) {
        for window in &mut self.overflowing {
            window.overflowing.clear();
        }
        self.for_each_window(|window| {
            window.special_tokens_mask.fill(0);
            window.attention_mask.fill(1);
            let mut enclosed = opener.clone();
            enclosed.push_tokens(window, 0..window.len());
            enclosed.sequences = [(sequence, opener.len()..enclosed.len())].into();
            enclosed.push_tokens(closer, 0..closer.len());
            enclosed.overflowing = std::mem::take(&mut window.overflowing);
            *window = enclosed;
        });
    }

    /// Pads every window to `target` tokens.
    pub(super) fn pad_to(&mut self, target: usize, padding: &Padding) {
        for window in &mut self.overflowing {
            window.pad_to(target, padding);
        }
        let count = target.saturating_sub(self.len());
        let side = padding.direction;
        let token = padding.pad_token.as_str();
        pad_column(&mut self.ids, padding.pad_id, count, side);
        pad_column(&mut self.type_ids, padding.pad_type_id, count, side);
        pad_column(&mut self.tokens, token.into(), count, side);
        pad_column(&mut self.word_ids, None, count, side);
        pad_column(&mut self.offsets, Span::default(), count, side);
        pad_column(&mut self.special_tokens_mask, 1, count, side);
        pad_column(&mut self.attention_mask, 0, count, side);
        if side == Direction::Left {
            for range in self.sequences.values_mut() {
                *range = shifted(range, count);
            }
        }
    }

    /// A copy of some of the tokens, without overflow or sequence ids.
    fn window(&self, range: Range<usize>) -> Self {
        let mut window = Self::default();
        window.push_tokens(self, range);
        window
    }

    fn push_tokens(&mut self, other: &Self, range: Range<usize>) {
        let Range { start, end } = range;
        self.ids.extend(&other.ids[start..end]);
        self.type_ids.extend(&other.type_ids[start..end]);
        self.tokens.extend_from_slice(&other.tokens[start..end]);
        self.word_ids.extend(&other.word_ids[start..end]);
        self.offsets.extend(&other.offsets[start..end]);
        self.special_tokens_mask
            .extend(&other.special_tokens_mask[start..end]);
        self.attention_mask.extend(&other.attention_mask[range]);
    }

    /// The windows that joining gives, besides this with `other`, in the reference's order.
    fn pairings<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (&'a Self, &'a Self)> {
        let rights = move || once(other).chain(&other.overflowing);
        let with_rights = move |left| rights().map(move |right| (left, right));
        let cut_left = self.overflowing.iter().flat_map(with_rights);
        cut_left.chain(other.overflowing.iter().map(move |right| (self, right)))
    }

    fn tally_pairings(&self, other: &Self, tally: &mut Tally) -> Result<()> {
        self.pairings(other).try_for_each(|(left, right)| {
            tally.add_window(left.len() + right.len())?;
            left.tally_pairings(right, tally)
        })
    }

    /// A window is joined as a whole encoding is, so windows get overflow of their own.
    fn append(&mut self, other: &Self, growing_offsets: bool) -> Result<()> {
        if other.overflowing.is_empty() {
            for left in &mut self.overflowing {
                left.append(other, growing_offsets)?;
            }
        } else {
            let joined = self.pairings(other).map(|(left, right)| {
                let mut window = left.clone();
                window.append(right, growing_offsets).map(|()| window)
            });
            self.overflowing = joined.collect::<Result<_>>()?;
        }
        let start = self.len();
        let last_end = self.offsets.last().map_or(0, |span| span.end);
        for (&sequence, range) in &other.sequences {
            self.sequences.insert(sequence, shifted(range, start));
        }
        self.push_tokens(other, 0..other.len());
        if growing_offsets {
            for span in &mut self.offsets[start..] {
                if span.start.max(span.end).checked_add(last_end).is_none() {
                    let message = "the merged offsets don't fit in 32 bits; merge fewer encodings";
                    return Err(Error::invalid(message));
                }
                *span = span.shifted(last_end);
            }
        }
        Ok(())
    }
}

impl Serialize for Encoding {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, out)
    }
}

impl<'de> Deserialize<'de> for Encoding {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let read = Self::deserialize(input)?;
        let len = read.len();
        let is_inside = |range: &Range<usize>| read.ids.get(range.clone()).is_some();
        let columns = [
            ("type_ids", read.type_ids.len() == len),
            ("tokens", read.tokens.len() == len),
            ("words", read.word_ids.len() == len),
            ("offsets", read.offsets.len() == len),
            ("special_tokens_mask", read.special_tokens_mask.len() == len),
            ("attention_mask", read.attention_mask.len() == len),
            ("sequence_ranges", read.sequences.values().all(is_inside)),
        ];
        match columns.iter().find(|(_, fits)| !fits) {
            Some((name, _)) => Err(serde::de::Error::custom(format!(
                "the saved encoding is damaged: its {name} do not fit its {len} ids"
            ))),
            None => Ok(read),
        }
    }
}

/// A sequence that isn't listed covers every token, padding included.
fn sequence_range(sequences: &SequenceRanges, sequence: usize, len: usize) -> Range<usize> {
    sequences.get(&sequence).cloned().unwrap_or(0..len)
}

pub(super) fn sequence_ids(sequences: &SequenceRanges, len: usize) -> Vec<Option<usize>> {
    let mut ids = vec![None; len];
    for sequence in 0..sequences.len().max(1) {
        ids[sequence_range(sequences, sequence, len)].fill(Some(sequence));
    }
    ids
}

fn shifted(range: &Range<usize>, by: usize) -> Range<usize> {
    range.start + by..range.end + by
}
