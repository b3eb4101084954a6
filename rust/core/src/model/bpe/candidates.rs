//! The merges that wait their turn in one word: the lowest rank first, and then the leftmost.
//!
//! A heap of millions would wait for memory at every level. So in a long word only the ranks up to
//! the current one are ordered, and each later rank has a list that is sorted when its turn comes.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

/// A rank and a position.
pub type Candidate = (u32, u32);

/// The most symbols for which a heap alone is quicker.
const FEW_SYMBOLS: usize = 1 << 12;

#[derive(Default)]
pub struct Candidates {
    /// The last rank whose list was taken, if any was. Ranks up to it go to the heap.
    current: Option<u32>,
    /// What is left of that list, with the next one last.
    positions: Vec<u32>,
    heap: BinaryHeap<Reverse<Candidate>>,
    later: BTreeMap<u32, Vec<u32>>,
}

impl Candidates {
    /// Gets ready for a word of this many symbols. All earlier candidates must have been taken.
    pub fn start(&mut self, symbols: usize) {
        self.current = (symbols <= FEW_SYMBOLS).then_some(u32::MAX);
    }

    pub fn push(&mut self, candidate: Candidate) {
        let (rank, at) = candidate;
        if Some(rank) <= self.current {
            self.heap.push(Reverse((rank, at)));
        } else {
            self.later.entry(rank).or_default().push(at);
        }
    }

    pub fn pop(&mut self) -> Option<Candidate> {
        if self.positions.is_empty() && self.heap.is_empty() {
            let (rank, mut positions) = self.later.pop_first()?;
            positions.sort_unstable_by_key(|&at| Reverse(at));
            self.current = Some(rank);
            self.positions = positions;
        }
        match self.current.zip(self.positions.last().copied()) {
            Some(listed) if self.heap.peek().is_none_or(|other| listed <= other.0) => {
                self.positions.pop();
                Some(listed)
            }
            _ => self.heap.pop().map(|best| best.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_come_out_as_from_one_heap() {
        let mut random = crate::testing::seeded();
        let mut candidates = Candidates::default();
        for symbols in [1, usize::MAX].repeat(20) {
            let mut heap = BinaryHeap::new();
            candidates.start(symbols);
            for step in 0..2000 {
                if step < 300 || step < 1000 && random.bool() {
                    let candidate = (random.u32(..40), random.u32(..100));
                    candidates.push(candidate);
                    heap.push(Reverse(candidate));
                } else {
                    assert_eq!(candidates.pop(), heap.pop().map(|best| best.0));
                }
            }
        }
    }
}
