//! Finds the commonest pair while counts keep falling.

use std::collections::BinaryHeap;

use super::TokenPair;

/// Each pair is filed under the count it had then. That is corrected only when it reaches the top,
/// which most pairs never do. A pair whose count rises must be pushed again.
#[derive(Default)]
pub(super) struct PairQueue<K: Ord> {
    heap: BinaryHeap<(u64, K, TokenPair)>,
}

impl<K: Ord> PairQueue<K> {
    /// Among equal counts, the greatest `tie_break` wins.
    pub(super) fn push(&mut self, pair: TokenPair, count: u64, tie_break: K) {
        if count > 0 {
            self.heap.push((count, tie_break, pair));
        }
    }

    pub(super) fn pop(
        &mut self,
        min_count: u64,
        count: impl Fn(TokenPair) -> u64,
    ) -> Option<TokenPair> {
        loop {
            let (filed, tie_break, pair) = self.heap.pop().filter(|top| top.0 >= min_count)?;
            match count(pair) {
                now if now == filed => return Some(pair),
                now => self.push(pair, now, tie_break),
            }
        }
    }
}
