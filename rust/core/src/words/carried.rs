//! Carrying Unigram's running score through the fragments of a piece.
//!
//! The score so far decides how later sums round, and so which of two close paths wins. Most
//! fragments win clearly, and come from the cache. The others are worked out from the score.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::long_word;
use super::tokens::Tokens;
use super::writer::WordWriter;
use crate::Result;
use crate::model::Unigram;
use crate::model::unigram::carried::{add_certain, holds_after_any_score};
use crate::text::WordList;

/// Fragments that are looked up together. One thread's part of a long text has fewer, so it does
/// all its look-ups before it waits for the score of the part before.
const BLOCK: usize = 1 << 14;

/// The score of the best path up to some place in a piece.
#[derive(Clone, Copy)]
pub enum ScoreBefore<'a> {
    Known(f64),
    /// Another thread is working it out.
    Awaited(&'a OnceLock<f64>),
    /// The text before was not read. The flag is set if the tokens may depend on it.
    Unknown(&'a AtomicBool),
}

impl Default for ScoreBefore<'_> {
    fn default() -> Self {
        Self::Known(0.0)
    }
}

impl ScoreBefore<'_> {
    fn get(self) -> f64 {
        match self {
            Self::Known(score) => score,
            Self::Awaited(score) => *score.wait(),
            Self::Unknown(_) => 0.0,
        }
    }
}

/// Adds the tokens of one piece's fragments, and gives the score after them.
pub fn push_fragments<const SPANS: bool>(
    unigram: &Unigram,
    fragments: WordList<'_>,
    mut before: ScoreBefore<'_>,
    writer: &mut WordWriter<'_>,
) -> Result<f64> {
    let runner = writer.runner();
    let start = before;
    let mut cached = std::mem::take(writer.spare_tokens());
    for block in fragments.spans.chunks(BLOCK) {
        cached.truncate(0);
        let mut aside = writer.redirect(&mut cached)?;
        for run in block.split(|&fragment| long_word::is_long(fragment)) {
            aside.push_words::<true>(WordList::new(fragments.text, run))?;
        }
        aside.flush::<true>()?;

        let (out, buffers) = writer.out_and_buffers();
        let copy = |range: std::ops::Range<usize>, out: &mut Tokens| {
            if SPANS {
                out.extend_from(&cached, range);
            } else {
                out.ids.extend_from_slice(&cached.ids[range]);
            }
        };
        let mut score = before.get();
        let mut copied = 0;
        let mut next = 0;
        for &fragment in block {
            let first = next;
            let spans = cached.spans[first..].iter();
            next += spans.take_while(|span| span.start < fragment.end).count();
            let is_long = long_word::is_long(fragment);
            if let ScoreBefore::Unknown(matters) = start
                && (is_long
                    || !holds_after_any_score(unigram, &cached.ids[first..next], fragment.len()))
            {
                matters.store(true, Relaxed);
            }
            if !is_long
                && let Some(sum) =
                    add_certain(unigram, score, &cached.ids[first..next], fragment.len())
            {
                score = sum;
                continue;
            }
            copy(std::mem::replace(&mut copied, next)..first, out);
            if is_long {
                runner.push_long_path::<SPANS>(
                    unigram,
                    fragments.text,
                    fragment,
                    &mut score,
                    buffers,
                    out,
                )?;
            } else {
                let word = &fragments.text[fragment.range()];
                let tokens = runner.continue_path(unigram, word, &mut score, buffers)?;
                out.push_wide::<SPANS>(tokens, fragment);
            }
        }
        copy(copied..next, out);
        before = ScoreBefore::Known(score);
    }
    *writer.spare_tokens() = cached;
    Ok(before.get())
}
