//! Unigram on the fragments of one long piece.
//!
//! The best path passes through every cut that no piece crosses. But each fragment's sums start
//! from the score so far, and their rounding can decide a near tie. So a fragment's tokens are
//! *certain*, and may be cached, only if its best path wins by more than rounding can undo.

use super::{Best, Lattice, Unigram};
use crate::Result;
use crate::model::BytePairs;
use crate::model::trie::ROOT;
use crate::text::Alphabet;

/// The size of the sums that a certain path is good for, and the most that one addition within
/// that size can be off by. SentencePiece starts its `f32` sums again at that size.
pub(super) const F32_RANGE: (f64, f64) = (1e5, 1.0 / 256.0);
// An `f32` below 2^25 times that error rounds by no more, and sums go a tenth past that size.
const _: () = assert!(1.1 * F32_RANGE.0 < F32_RANGE.1 * (1 << 25) as f64);
const F64_RANGE: (f64, f64) = (1e9, 1e-6);

fn range(model: &Unigram) -> (f64, f64) {
    match model.spec.sentencepiece {
        Some(_) => F32_RANGE,
        None => F64_RANGE,
    }
}

/// Where unspelled text can be cut into fragments.
pub fn byte_pairs(model: &Unigram, alphabet: Alphabet) -> Option<BytePairs> {
    let unknown = model.spec.vocab.token(model.spec.unk_id?)?;
    if model.alpha().is_some() || alphabet.adds_prefix() || alphabet == Alphabet::Bytes {
        return None;
    }
    let mut pairs = BytePairs::new(alphabet);
    for (piece, _) in model.spec.vocab.iter() {
        for (left, right) in piece.chars().zip(piece.chars().skip(1)) {
            pairs.join(left, right);
        }
    }
    // The unknown piece's own text fuses with unknowns too.
    let is_piece = |text: &str| model.trie.longest(ROOT, text.as_bytes()).is_some();
    pairs.join_unknowns(|text| is_piece(text) && !unknown.starts_with(text));
    Some(pairs)
}

/// The id that stands for a whole fragment whose tokens aren't certain.
pub fn uncertain_id(model: &Unigram) -> u32 {
    model.unknown()
}

/// Finds the best paths, and what [`Unigram::is_certain`] needs to know about them.
pub fn solve_with_margins(model: &Unigram, lattice: &mut Lattice) -> Result<()> {
    let mut seconds = std::mem::take(&mut lattice.seconds);
    seconds.clear();
    seconds.resize(lattice.text.len(), f64::NEG_INFINITY);
    let outcome = model.find_best::<false>(lattice, 0.0, |end, loser| {
        seconds[end] = if loser > seconds[end] {
            loser
        } else {
            seconds[end]
        };
    });
    lattice.seconds = seconds;
    outcome
}

/// Whether a word's best path has no unknowns, and each of its pieces beat its rivals clearly.
pub fn is_certain(model: &Unigram, lattice: &Lattice, word: usize) -> bool {
    let word = lattice.words[word];
    let bytes = lattice.text[word.range()].iter();
    let chars = bytes.filter(|byte| !(0x80..0xC0).contains(*byte));
    let margin = 2.0 * chars.count() as f64 * range(model).1;
    let mut end = word.end as usize;
    while end > word.start as usize {
        let Best { score, last } = lattice.best[end];
        let [start, id] = last;
        if model.is_unknown(id) || score - lattice.seconds[end] <= margin {
            return false;
        }
        end = start as usize;
    }
    !word.is_empty()
}

/// Whether the tokens of a fragment of `bytes` are certain whatever the running score is.
///
/// Only SentencePiece bounds its sums. One addition takes them too little past the bound to round
/// more coarsely, and starting again subtracts numbers within a factor of two, which is exact.
pub fn holds_after_any_score(model: &Unigram, ids: &[u32], bytes: usize) -> bool {
    model.spec.sentencepiece.is_some()
        && bytes as f64 * model.largest_score < F32_RANGE.0 / 10.0
        && ids.first() != Some(&uncertain_id(model))
}

/// Adds certain tokens to the running score, if their fragment of `bytes` stays within range.
#[inline]
pub fn add_certain(model: &Unigram, so_far: f64, ids: &[u32], bytes: usize) -> Option<f64> {
    let is_in_range = so_far.abs() + bytes as f64 * model.largest_score < range(model).0;
    if !is_in_range || ids.first() == Some(&uncertain_id(model)) {
        return None;
    }
    let scores = ids.iter().map(|&id| model.spec.scores[id as usize]);
    Some(match model.spec.sentencepiece {
        Some(_) => scores
            .fold(so_far as f32, |sum, score| sum + score as f32)
            .into(),
        None => scores.fold(so_far, |sum, score| sum + score),
    })
}
