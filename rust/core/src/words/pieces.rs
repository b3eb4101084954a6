//! Sending each pre-token the way that its length calls for.

use std::mem::take;

use super::carried::{self, ScoreBefore};
use super::probe::BLOCK;
use super::writer::WordWriter;
use super::{fragments, long_word};
use crate::Result;
use crate::model::BytePairs;
use crate::text::WordList;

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
    let carried = writer.runner().carried();
    // Each piece has a path of its own.
    for some in pieces
        .spans
        .chunks(if carried.is_some() { 1 } else { BLOCK })
    {
        spans.clear();
        fragments::cut(pairs, WordList::new(pieces.text, some), &mut spans);
        let words = WordList::new(pieces.text, &spans);
        match carried {
            Some(unigram) => {
                score =
                    carried::push_fragments::<SPANS>(unigram, words, take(&mut before), writer)?;
            }
            None => long_word::push_words::<SPANS>(words, writer)?,
        }
    }
    *writer.spare_spans() = spans;
    Ok(score)
}
