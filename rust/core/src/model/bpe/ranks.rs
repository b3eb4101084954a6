//! The merge table, kept small so that it stays in the CPU's cache.
//!
//! Most pairs that are looked up have no merge, and a filter of a byte or two per merge turns away
//! nearly all of those. The rest hash to a bucket of one cache line, which one vector compare
//! searches. It holds eight entries: two ids of 21 bits and a rank of 22, as eight low halves and
//! eight high halves. A full bucket spills into the next. Merges go in by rank, so the common ones
//! are never those that spill.

use std::hint::select_unpredictable;

use bytemuck::{cast_slice, cast_slice_mut};
use foldhash::HashMap;

use super::NO_ID;
use crate::Result;
use crate::simd::{Block, Pages, prefetch};
use crate::spec::Merge;

const ID_BITS: u32 = 21;
pub const RANK_BITS: u32 = 22;
pub const NO_RANK: u32 = (1 << RANK_BITS) - 1;

/// Ids from here up don't fit. That leaves room for the low bits of the ids that mark no symbol.
pub const WIDE_ID: u32 = (1 << ID_BITS) - 2;

/// What merging a pair gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Outcome {
    pub rank: u32,
    pub merged: u32,
}

/// Entries are stored inverted, so a zeroed one is a pair that doesn't exist.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Bucket {
    low: [u32; 8],
    high: [u32; 8],
}

/// A pair and its hash.
#[derive(Clone, Copy, Default)]
pub struct Probe {
    key: u64,
    hash: u64,
}

impl Probe {
    /// The entry for this pair with a rank of zero.
    #[inline(always)]
    fn halves(self) -> (u32, u32) {
        (!(self.key as u32), !(((self.key >> 32) as u32) << RANK_BITS))
    }

    #[inline(always)]
    fn filter_bits(self) -> u64 {
        1 << (self.hash % 64) | 1 << (self.hash / 64 % 64)
    }
}

pub struct RankTable {
    /// The buckets, the filter and the merged ids, together so that they share huge pages.
    memory: Pages<Bucket>,
    buckets: usize,
    filter_words: usize,
    /// Set if every merged id is its rank plus this, which saves reading it.
    first_merged: Option<u32>,
    /// What those can't tell: merges that share a rank but not a result, or all if any doesn't fit an entry.
    others: HashMap<(u32, u32), Outcome>,
    is_packed: bool,
    /// Random, so that no file can be made to fill one run of buckets.
    seed: u64,
}

/// The table's parts as plain values, which a loop can keep in registers.
#[derive(Clone, Copy)]
pub struct Packed<'a> {
    filter: &'a [u64],
    buckets: &'a [Bucket],
    /// By rank: the merged id, or [`NO_ID`] where merges of that rank differ.
    merged: &'a [u32],
    first_merged: Option<u32>,
    others: &'a HashMap<(u32, u32), Outcome>,
    seed: u64,
}

impl RankTable {
    pub fn new(merges: &[Merge]) -> Result<Self> {
        let fits = |merge: &Merge| {
            merge.left.max(merge.right) < WIDE_ID
                && merge.rank < NO_RANK.min(2 * merges.len() as u32 + 1024)
        };
        let is_packed = merges.iter().all(fits);
        let packed = if is_packed { merges } else { &[] };
        let mut merged =
            vec![None; packed.iter().map(|merge| merge.rank as usize + 1).max().unwrap_or(0)];
        for merge in packed {
            let slot = &mut merged[merge.rank as usize];
            *slot =
                Some(if slot.is_none_or(|id| id == merge.merged) { merge.merged } else { NO_ID });
        }
        let merged: Vec<u32> = merged.into_iter().map(|id| id.unwrap_or(NO_ID)).collect();
        let others =
            merges.iter().filter(|merge| !is_packed || merged[merge.rank as usize] == NO_ID);
        let others = others
            .map(|&Merge { left, right, merged, rank }| ((left, right), Outcome { rank, merged }));
        let (buckets, filter_words) =
            (packed.len() / 5 + 2, (packed.len() / 8).next_power_of_two().max(8));
        let is_in_step = |&first: &u32| {
            merged.iter().zip(first..NO_ID).filter(|(id, expected)| *id == expected).count()
                == merged.len()
        };
        let first_merged = merged.first().copied().filter(is_in_step);
        let mut memory = Pages::hot(buckets + filter_words / 8 + merged.len().div_ceil(16))?;
        cast_slice_mut(&mut memory[buckets + filter_words / 8..])[..merged.len()]
            .copy_from_slice(&merged);
        let mut table = Self {
            first_merged,
            memory,
            buckets,
            filter_words,
            others: others.collect(),
            is_packed,
            seed: fastrand::u64(..),
        };
        for (index, merge) in packed.iter().enumerate() {
            if let Some(later) = packed.get(index + 16) {
                table.parts().prefetch(table.parts().probe(later.left, later.right));
            }
            table.insert(merge);
        }
        Ok(table)
    }

    fn insert(&mut self, merge: &Merge) {
        let parts = self.parts();
        let probe = parts.probe(merge.left, merge.right);
        let (word, (place, lane), (low, high)) =
            (parts.word(probe), parts.entry(probe), probe.halves());
        cast_slice_mut::<_, u64>(&mut self.memory[self.buckets..])[word] |= probe.filter_bits();
        (self.memory[place].low[lane], self.memory[place].high[lane]) = (low, high ^ merge.rank);
    }

    #[inline(always)]
    fn parts(&self) -> Packed<'_> {
        let (buckets, rest) = self.memory.split_at(self.buckets);
        let (filter, merged) = rest.split_at(self.filter_words / 8);
        Packed {
            filter: cast_slice(filter),
            buckets,
            merged: cast_slice(merged),
            first_merged: self.first_merged,
            others: &self.others,
            seed: self.seed,
        }
    }

    /// For looking up pairs of ids below [`WIDE_ID`] in stages.
    #[inline(always)]
    pub fn packed(&self) -> Option<Packed<'_>> {
        self.is_packed.then(|| self.parts())
    }

    pub fn get(&self, left: u32, right: u32) -> Option<Outcome> {
        let Some(packed) = self.packed() else { return self.others.get(&(left, right)).copied() };
        let probe = packed.probe(left, right);
        let rank =
            (left.max(right) < WIDE_ID && packed.may_have(probe)).then(|| packed.search(probe));
        let rank = rank.filter(|&rank| rank != NO_RANK)?;
        Some(Outcome { rank, merged: packed.merged(rank, || (left, right)) })
    }
}

impl Packed<'_> {
    #[inline(always)]
    pub fn prefetch_merged(self, rank: u32) {
        if self.first_merged.is_none() {
            prefetch(self.merged.as_ptr().wrapping_add(rank as usize));
        }
    }

    /// The merged id of a pair that is known to have this rank.
    #[inline(always)]
    pub fn merged(self, rank: u32, pair: impl FnOnce() -> (u32, u32)) -> u32 {
        if let Some(first) = self.first_merged {
            return first + rank;
        }
        match self.merged[rank as usize] {
            NO_ID => self.others.get(&pair()).map_or(NO_ID, |outcome| outcome.merged),
            id => id,
        }
    }

    #[inline(always)]
    pub fn prefetch_filter(self, probe: Probe) {
        prefetch(self.filter.as_ptr().wrapping_add(self.word(probe)));
    }

    #[inline(always)]
    pub fn probe(self, left: u32, right: u32) -> Probe {
        let key = u64::from(left) << ID_BITS | u64::from(right);
        let product = u128::from(key ^ self.seed) * 0x9E37_79B9_7F4A_7C15;
        Probe { key, hash: (product >> 64) as u64 ^ product as u64 }
    }

    #[inline(always)]
    fn word(self, probe: Probe) -> usize {
        (probe.hash >> 12) as usize & (self.filter.len() - 1)
    }

    #[inline(always)]
    fn home(self, probe: Probe) -> usize {
        (((probe.hash >> 32) * self.buckets.len() as u64) >> 32) as usize
    }

    #[inline(always)]
    pub fn may_have(self, probe: Probe) -> bool {
        !self.filter[self.word(probe)] & probe.filter_bits() == 0
    }

    #[inline(always)]
    pub fn prefetch(self, probe: Probe) {
        prefetch(self.buckets.as_ptr().wrapping_add(self.home(probe)));
    }

    /// The pair's rank, or [`NO_RANK`].
    #[inline(always)]
    pub fn rank<B: Block>(self, probe: Probe) -> u32 {
        let (bucket, (low, high)) = (&self.buckets[self.home(probe)], probe.halves());
        let lanes = B::equal_words(&bucket.low, low);
        let rank = bucket.high[lanes.trailing_zeros() as usize % 8] ^ high;
        let is_found = (lanes != 0) & (rank < NO_RANK);
        // The pair can be elsewhere only if the bucket is full, or two low halves in it are alike.
        let doubt = bucket.low[7] | lanes & lanes.wrapping_sub(1);
        if select_unpredictable(is_found, 0, doubt) != 0 {
            return self.search(probe);
        }
        select_unpredictable(is_found, rank, NO_RANK)
    }

    /// What [`Self::rank`] gives, entry by entry.
    #[inline(never)]
    fn search(self, probe: Probe) -> u32 {
        let (place, lane) = self.entry(probe);
        let bucket = &self.buckets[place];
        if bucket.low[lane] == 0 { NO_RANK } else { bucket.high[lane] ^ probe.halves().1 }
    }

    /// The bucket and lane where the pair is, or else where it would go.
    #[inline]
    fn entry(self, probe: Probe) -> (usize, usize) {
        let (mut place, (low, high)) = (self.home(probe), probe.halves());
        loop {
            let bucket = &self.buckets[place];
            let ends_search = |&lane: &usize| {
                bucket.low[lane] == 0
                    || (bucket.low[lane] == low && bucket.high[lane] ^ high <= NO_RANK)
            };
            if let Some(lane) = (0..8).find(ends_search) {
                return (place, lane);
            }
            place = (place + 1) % self.buckets.len();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_answers_as_a_map_does() {
        let mut random = fastrand::Rng::with_seed(7);
        for (first_id, ranks) in
            [(0, 5000), (WIDE_ID - 90, 50), (WIDE_ID - 40, 5000), (0, u32::MAX)]
        {
            let ids = first_id..first_id + 90;
            let mut merge = |merged| {
                let (left, right) = (random.u32(ids.clone()), random.u32(ids.clone()));
                Merge { left, right, merged, rank: random.u32(..ranks) }
            };
            let merges: Vec<_> = (0..3000).map(&mut merge).collect();
            let table = RankTable::new(&merges).unwrap();
            let map: HashMap<_, _> =
                merges.iter().map(|m| ((m.left, m.right), (m.rank, m.merged))).collect();
            for pair in ids.clone().flat_map(|left| ids.clone().map(move |right| (left, right))) {
                let found = table.get(pair.0, pair.1).map(|outcome| (outcome.rank, outcome.merged));
                assert_eq!(found, map.get(&pair).copied());
            }
        }
    }
}
