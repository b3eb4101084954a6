//! One step of expectation-maximization.

use std::ops::Range;

use super::lattice::CorpusLattice;
use brisktok_core::Result;
use brisktok_core::threads::Interrupt;

/// A piece that is expected to occur less often than this is dropped.
const MIN_EXPECTED_COUNT: f64 = 0.5;

/// Scores each piece by how often the current scores expect it to occur.
pub(super) fn step(lattice: &mut CorpusLattice, interrupt: Interrupt<'_>) -> Result<()> {
    let counts = (0..lattice.live().len()).zip(expected_counts(lattice, interrupt)?);
    let kept: Vec<_> = counts.filter(|it| it.1 >= MIN_EXPECTED_COUNT).collect();
    // Digamma in place of the logarithm is the variational Bayes update, which favours few pieces.
    let total = digamma(kept.iter().map(|(_, count)| count).sum());
    let scored = |(piece, count)| (piece, digamma(count) - total);
    lattice.retain(kept.into_iter().map(scored));
    Ok(())
}

pub(super) fn expected_counts(
    lattice: &CorpusLattice,
    interrupt: Interrupt<'_>,
) -> Result<Vec<f64>> {
    // The finest fixed-point unit with which no sum can overflow.
    let unit = (1u64 << lattice.corpus_length().leading_zeros().saturating_sub(2)) as f64;
    let sums = lattice.sum_over_words(
        interrupt,
        |places, count, walk: &mut ForwardBackward, sums| {
            walk.find_choices(lattice, places);
            walk.spread(count as f64 * unit, sums);
        },
    )?;
    Ok(sums.into_iter().map(|sum| sum as f64 / unit).collect())
}

/// A piece at a place in a word.
struct Choice {
    piece: u32,
    from: u32,
    to: u32,
    /// The chance that a cut of the word which reaches `from` goes on with this piece.
    chance: f64,
}

/// The forward-backward algorithm. Only the backward pass needs logarithms.
#[derive(Default)]
struct ForwardBackward {
    /// From the end of the word to its start.
    choices: Vec<Choice>,
    /// For each place, first the log probability of the rest of the word, then the weight of the
    /// cuts that reach it.
    values: Vec<f64>,
}

impl ForwardBackward {
    fn find_choices(&mut self, lattice: &CorpusLattice, places: Range<usize>) {
        self.choices.clear();
        self.values.clear();
        self.values.resize(places.len() + 1, 0.0);
        for (from, place) in places.enumerate().rev() {
            let first = self.choices.len();
            let mut best = f64::NEG_INFINITY;
            for (number, piece) in lattice.matches(place) {
                let to = from as u32 + piece.length;
                let score = piece.score + self.values[to as usize];
                best = best.max(score);
                self.choices.push(Choice {
                    piece: number,
                    from: from as u32,
                    to,
                    chance: score,
                });
            }
            let here = &mut self.choices[first..];
            let mut total = 0.0;
            for choice in here.iter_mut() {
                choice.chance = (choice.chance - best).exp();
                total += choice.chance;
            }
            here.iter_mut().for_each(|choice| choice.chance /= total);
            self.values[from] = best + total.ln();
        }
    }

    fn spread(&mut self, weight: f64, sums: &mut [u64]) {
        self.values.fill(0.0);
        self.values[0] = weight;
        for choice in self.choices.iter().rev() {
            let share = self.values[choice.from as usize] * choice.chance;
            self.values[choice.to as usize] += share;
            sums[choice.piece as usize] += share as u64;
        }
    }
}

/// By the recurrence up to where the asymptotic series is good to about twelve digits.
pub(super) fn digamma(mut x: f64) -> f64 {
    let mut shift = 0.0;
    while x < 10.0 {
        shift += x.recip();
        x += 1.0;
    }
    let inverse_square = (x * x).recip();
    let series = [-1.0 / 240.0, 1.0 / 252.0, -1.0 / 120.0, 1.0 / 12.0]
        .into_iter()
        .fold(0.0, |sum, coefficient| (sum + coefficient) * inverse_square);
    x.ln() - 0.5 / x - series - shift
}
