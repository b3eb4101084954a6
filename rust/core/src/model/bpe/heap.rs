//! Merging one word in n log n time: the lowest rank first, and among equals the leftmost.

use super::candidates::{Candidate, Candidates};
use super::ranks::{RankTable, RankedMerge};
use super::{NO_ID, Symbol};

#[derive(Clone, Copy)]
struct Link {
    previous: u32,
    next: u32,
    /// What merging with the next symbol gives.
    outcome: Option<RankedMerge>,
}

#[derive(Default)]
pub struct MergeHeap {
    links: Vec<Link>,
    queue: Candidates,
    dropped: Vec<Candidate>,
}

/// A merge that `dropout` passes over gets another chance after the next one that is made.
pub fn merge(
    ranks: &RankTable,
    symbols: &mut [Symbol],
    dropout: Option<f32>,
    space: &mut MergeHeap,
) {
    let MergeHeap {
        links,
        queue,
        dropped,
    } = space;
    let outcome_of = |symbols: &[Symbol], left: u32, right: u32| {
        let pair = symbols.get(left as usize).zip(symbols.get(right as usize));
        pair.and_then(|(left, right)| ranks.get(left.id, right.id))
    };
    let offer = |queue: &mut Candidates, at: u32, link: &Link| {
        if let Some(outcome) = link.outcome {
            queue.push((outcome.rank, at));
        }
    };
    links.clear();
    links.extend((0..symbols.len() as u32).map(|at| Link {
        previous: at.wrapping_sub(1),
        next: at + 1,
        outcome: outcome_of(symbols, at, at + 1),
    }));
    dropped.clear();
    queue.start(symbols.len());
    for (link, at) in links.iter().zip(0..) {
        offer(queue, at, link);
    }
    while let Some(best) = queue.pop() {
        if dropout.is_some_and(|dropout| fastrand::f32() < dropout) {
            dropped.push(best);
            continue;
        }
        dropped.drain(..).for_each(|again| queue.push(again));
        let (rank, at) = best;
        let link = links[at as usize];
        let right = link.next;
        let Some(outcome) = link.outcome.filter(|outcome| outcome.rank == rank) else {
            continue;
        };
        symbols[at as usize] = Symbol {
            id: outcome.merged,
            end: symbols[right as usize].end,
        };
        symbols[right as usize].id = NO_ID;
        links[right as usize].outcome = None;
        let next = links[right as usize].next;
        links[at as usize].next = next;
        if let Some(link) = links.get_mut(next as usize) {
            link.previous = at;
        }
        for (left, right) in [(link.previous, at), (at, next)] {
            if let Some(link) = links.get_mut(left as usize) {
                link.outcome = outcome_of(symbols, left, right);
                offer(queue, left, link);
            }
        }
    }
}
