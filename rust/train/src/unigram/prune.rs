//! Drops the pieces that would be missed least.

use std::ops::Range;

use super::lattice::{CorpusLattice, NONE};
use brisktok_core::Result;
use brisktok_core::threads::{self, Interrupt};

/// Keeps the characters and then the most useful pieces, up to `count` in all.
pub(super) fn keep_most_useful(
    lattice: &mut CorpusLattice,
    count: usize,
    interrupt: Interrupt<'_>,
) -> Result<()> {
    let mut uses =
        lattice.sum_over_words(interrupt, |places, count, cut: &mut BestCut, uses| {
            cut.find(lattice, places, NONE)
                .for_each(|piece| uses[piece] += count);
        })?;
    let total = uses.iter().sum::<u64>() as f64;
    let live = lattice.live();
    let unknown_uses = uses[live.len()..].iter().sum();
    uses[live.len()..].fill(unknown_uses);

    // The likelihood that is lost if each use of a piece gives way to its next best cut.
    let loss = |piece: usize, cut: &mut BestCut| {
        let own = uses[piece] as f64;
        // The reference grows the total by the number of all pieces, not of those in the cut.
        // That favours pieces with long cuts, and the same vocabulary needs the same bias.
        let new_total = total + own * live.len() as f64;
        let instead = cut.find(lattice, live[piece].places(), piece as u32);
        let instead: f64 = instead
            .map(|it| ((uses[it] as f64 + own) / new_total).ln())
            .sum();
        own * ((own / total).ln() - instead)
    };
    let (mut kept, mut longer): (Vec<_>, Vec<_>) =
        (0..live.len()).partition(|&piece| live[piece].length == 1);
    longer.retain(|&piece| uses[piece] > 0);
    let jobs = threads::group_rows(longer.iter().map(|&piece| live[piece].length as usize));
    let work = |job: usize| -> Result<Vec<_>> {
        let mut cut = BestCut::default();
        let with_loss = |&piece: &usize| (piece, loss(piece, &mut cut));
        Ok(longer[jobs[job].clone()].iter().map(with_loss).collect())
    };
    let mut losses = Vec::with_capacity(longer.len());
    threads::run_in_order(jobs.len(), interrupt, work, |part| {
        losses.extend(part);
        Ok(())
    })?;
    losses.sort_by(|(_, one), (_, other)| other.total_cmp(one));

    let room = count.saturating_sub(kept.len());
    kept.extend(losses.into_iter().take(room).map(|(piece, _)| piece));
    let kept: Vec<_> = kept.into_iter().map(|it| (it, live[it].score)).collect();
    lattice.retain(kept);
    Ok(())
}

/// The Viterbi algorithm.
#[derive(Default)]
struct BestCut {
    /// For each place, the best score up to it and the last piece on the way.
    ends: Vec<(f64, u32)>,
}

impl BestCut {
    /// The pieces of the likeliest cut of `places` that avoids `banned`, last first.
    fn find(
        &mut self,
        lattice: &CorpusLattice,
        places: Range<usize>,
        banned: u32,
    ) -> impl Iterator<Item = usize> {
        let mut end = places.len();
        self.ends.clear();
        self.ends.push((0.0, NONE));
        self.ends.resize(end + 1, (f64::NEG_INFINITY, NONE));
        for (from, place) in places.enumerate() {
            let before = self.ends[from].0;
            for (number, piece) in lattice.matches(place) {
                if number != banned
                    && let Some(best) = self.ends.get_mut(from + piece.length as usize)
                    && before + piece.score > best.0
                {
                    *best = (before + piece.score, number);
                }
            }
        }
        std::iter::from_fn(move || {
            let piece = self.ends[end].1 as usize;
            end -= lattice.pieces().get(piece)?.length as usize;
            Some(piece)
        })
    }
}
