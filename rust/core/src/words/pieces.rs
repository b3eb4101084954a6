//! Sending each pre-token the way that its length calls for.

use std::mem::take;

use super::carried::{self, ScoreBefore};
use super::writer::WordWriter;
use super::{fragments, long_word};
use crate::Result;
use crate::model::BytePairs;
use crate::text::WordList;

/// Fragments to gather before they are looked up.
const ENOUGH_FRAGMENTS: usize = 1024;

/// Adds the tokens of a text's pre-tokens. Where a Unigram score is carried, the path through the
/// first starts from `before`, and the score of the last one's is returned.
#[inline]
pub fn push_pieces<const SPANS: bool>(
    pieces: WordList<'_>,
    before: ScoreBefore<'_>,
    writer: &mut WordWriter<'_>,
) -> Result<f64> {
    match writer.runner().byte_pairs() {
        Some(pairs) => push_in_fragments::<SPANS>(pairs, pieces, before, writer),
        None => long_word::push_words::<SPANS>(pieces, writer).map(|()| 0.0),
    }
}

fn push_in_fragments<const SPANS: bool>(
    pairs: &BytePairs,
    pieces: WordList<'_>,
    mut before: ScoreBefore<'_>,
    writer: &mut WordWriter<'_>,
) -> Result<f64> {
    let mut spans = take(writer.spare_spans());
    let mut score = 0.0;
    spans.clear();
    for (index, &piece) in pieces.spans.iter().enumerate() {
        fragments::cut(pairs, pieces.text, piece, &mut spans);
        let words = WordList::new(pieces.text, &spans);
        if let Some(unigram) = writer.runner().carried() {
            score = carried::push_fragments::<SPANS>(unigram, words, take(&mut before), writer)?;
            spans.clear();
        } else if spans.len() >= ENOUGH_FRAGMENTS || index + 1 == pieces.spans.len() {
            long_word::push_words::<SPANS>(words, writer)?;
            spans.clear();
        }
    }
    *writer.spare_spans() = spans;
    Ok(score)
}
