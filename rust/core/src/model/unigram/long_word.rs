//! The best path through a very long word, at two bytes for each position in place of sixteen.
//!
//! Only the positions that a piece can still reach need their scores. For those behind, the length
//! of the last piece is enough to read the path back.

use super::edges::{Edge, STRETCH};
use super::{Best, Lattice, PathSearch, Unigram};
use crate::limits::MAX_TOKEN_BYTES;
use crate::model::Token;
use crate::{Result, Span};

/// Positions that are settled between two slides of the window.
const WINDOW: usize = 128 * STRETCH;
// One less than a piece's length fits in two bytes.
const _: () = assert!(MAX_TOKEN_BYTES <= 1 << u16::BITS);

/// Hands `emit` the tokens of the lattice's one word, with sums that start from `score`, and leaves
/// the path's score there.
pub fn solve_long(
    model: &Unigram,
    lattice: &mut Lattice,
    score: &mut f64,
    mut emit: impl FnMut(Token),
) -> Result<()> {
    let mut lengths = match model.spec.sentencepiece {
        Some(_) => last_piece_lengths::<true>(model, lattice, score)?,
        None => last_piece_lengths::<false>(model, lattice, score)?,
    };
    // Turns the path round, so that each position on it has the length of the next piece.
    let mut end = lengths.len() - 1;
    let mut next = 0;
    while end > 0 {
        next = std::mem::replace(&mut lengths[end], next);
        end -= usize::from(next) + 1;
    }
    lengths[0] = next;

    let text = &lattice.text[..lengths.len() - 1];
    let piece_at = |start: usize| {
        let piece = &text[start..=start + usize::from(lengths[start])];
        let id = model.trie.get(piece).unwrap_or(model.unknown());
        (id, start + piece.len())
    };
    let mut start = 0;
    let mut unknown = Vec::new();
    while start < text.len() {
        let (id, mut end) = piece_at(start);
        if model.is_unknown(id) {
            while end < text.len() && model.is_unknown(piece_at(end).0) {
                end = piece_at(end).1;
            }
            model.push_unknown_backwards(&text[start..end], Span::new(start, end), &mut unknown);
            unknown.drain(..).rev().for_each(&mut emit);
        } else {
            emit(Token::new(id, start, end));
        }
        start = end;
    }
    Ok(())
}

/// For each position, one less than the length of the best path's last piece.
fn last_piece_lengths<const F32: bool>(
    model: &Unigram,
    lattice: &mut Lattice,
    score: &mut f64,
) -> Result<Vec<u16>> {
    let Lattice { text, edges, .. } = lattice;
    let mut lengths = Vec::with_capacity(text.len());
    let mut best = vec![Best::UNREACHED; WINDOW + MAX_TOKEN_BYTES + 1];
    let mut search = PathSearch::default();
    best[0].score = *score;
    for base in (0..text.len()).step_by(WINDOW) {
        let end = text.len().min(base + WINDOW);
        for from in (base..end).step_by(STRETCH) {
            for &edge in edges.find(model, text, from) {
                let [start, end] = [edge.start, edge.end].map(|at| at - base as u32);
                model.relax::<F32>(&mut best, Edge { start, end, ..edge }, &mut search);
            }
        }
        let settled = best[..end - base].iter().zip(0_u32..);
        lengths
            .extend(settled.map(|(best, at)| at.wrapping_sub(best.last[0]).wrapping_sub(1) as u16));
        *score = best[end - base - 1].score;
        best.drain(..WINDOW);
        best.iter_mut()
            .for_each(|best| best.last[0] = best.last[0].wrapping_sub(WINDOW as u32));
        best.extend(std::iter::repeat_n(Best::UNREACHED, WINDOW));
        search.reached = search.reached.saturating_sub(WINDOW);
    }
    model.check_unknown(search.has_unknown).map(|()| lengths)
}
