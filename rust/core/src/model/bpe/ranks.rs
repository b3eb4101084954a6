//! The merge table, kept small so that it stays in the CPU's cache.
//!
//! Most pairs that are looked up have no merge, and a filter of a byte or two per merge turns away
//! nearly all of those. The rest hash to a bucket of one cache line, which one vector compare
//! searches. It holds eight entries. A pair is two ids of 21 bits: 32 of those bits are mixed, one to
//! one, into its hash, and the other 10 are kept beside its rank. A full bucket spills into the next.
//! Pairs of low ids are looked up far more often, so each power of two of the larger id has its own
//! region of buckets, and most look-ups stay within a few pages.
//! Merges go in by rank, so the common ones are never those that spill.

use std::hint::select_unpredictable;

use bytemuck::{cast_slice, cast_slice_mut};
use foldhash::HashMap;

use super::NO_ID;
use crate::Result;
use crate::simd::{Block, Pages, Scalar, cold, prefetch};
use crate::spec::Merge;

const ID_BITS: u32 = 21;
/// The bits of a pair that its hash leaves out. An *order* is a rank above this many other bits.
pub const SPARE_BITS: u32 = 2 * ID_BITS - 32;
const NO_RANK: u32 = u32::MAX >> SPARE_BITS;
/// The order of a pair that has no merge. Its spare bits may be anything.
pub const NO_MERGE: u32 = NO_RANK << SPARE_BITS;

/// A word of the filter that stays empty.
pub const NO_WORD: u32 = 0;

/// Ids from here up don't fit. That leaves room for the low bits of the ids that mark no symbol.
pub const WIDE_ID: u32 = (1 << ID_BITS) - 2;

/// What merging a pair gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Outcome {
    pub rank: u32,
    pub merged: u32,
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Bucket {
    hashes: [u32; 8],
    /// The rank above the pair's spare bits, inverted, so that a zeroed entry has no rank.
    entries: [u32; 8],
}

/// What it takes to find a pair.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct Probe {
    hash: u32,
    spare: u32,
    /// The first bucket that it may be in.
    home: u32,
}

/// What a pair's entry has beside its hash.
#[inline(always)]
fn spare_bits(left: u32) -> u32 {
    left % (1 << ID_BITS) >> (ID_BITS - SPARE_BITS)
}

/// The bits that a pair sets in its word of the filter.
#[inline(always)]
pub fn filter_bits(hash: u32) -> u32 {
    1 << (hash % 32) | 1 << (hash / 32 % 32) | 1 << (hash / 1024 % 32)
}

/// By [`region_of`]: the first bucket, and how many there are.
type Regions = [[u32; 2]; 32];

#[inline(always)]
fn region_of(left: u32, right: u32) -> usize {
    ((left | right) % (1 << ID_BITS) | 0xFF).ilog2() as usize
}

/// Leaves about three entries in eight free, and gives the number of buckets too.
fn lay_out(merges: &[Merge]) -> (Regions, usize) {
    let (mut counts, mut buckets) = ([0; 32], 0);
    merges.iter().for_each(|merge| counts[region_of(merge.left, merge.right)] += 1);
    let regions = counts.map(|count: usize| {
        let (first, len) = (buckets, count / 5 + 1);
        buckets += len;
        [first as u32, len as u32]
    });
    (regions, buckets)
}

/// The merged ids of 32 ranks: the first, and a bit for each that is one more than the one before.
/// The others are the same as the one before.
#[derive(Clone, Copy)]
struct Steps {
    first: u32,
    rises: u32,
}

impl Steps {
    fn of(merged: &[u32]) -> Option<Vec<Self>> {
        let of_chunk = |ids: &[u32]| {
            let mut rises = ids.windows(2).zip(1..).map(|(pair, bit)| {
                pair[1].checked_sub(pair[0]).filter(|&rise| rise <= 1).map(|rise| rise << bit)
            });
            let rises = rises.try_fold(0, |all, rise| Some(all | rise?))?;
            (!ids.contains(&NO_ID)).then_some(Self { first: ids[0], rises })
        };
        merged.chunks(32).map(of_chunk).collect()
    }
}

pub struct RankTable {
    /// The buckets, the filter and the merged ids, together so that they share huge pages.
    memory: Pages<Bucket>,
    buckets: usize,
    regions: Regions,
    filter_words: usize,
    /// Set if the merged ids rise by steps of one, which saves reading them from a long list.
    steps: Option<Vec<Steps>>,
    /// What those can't tell: merges that share a rank but not a result, or all if any doesn't fit an entry.
    others: HashMap<(u32, u32), Outcome>,
    is_packed: bool,
    /// Random, so that no file can be made to fill one run of buckets.
    seeds: [u32; 2],
}

/// The table's parts as plain values, which a loop can keep in registers.
#[derive(Clone, Copy)]
pub struct Parts<'a> {
    filter: &'a [u32],
    filter_shift: u32,
    buckets: &'a [Bucket],
    regions: &'a Regions,
    /// By rank: the merged id, or [`NO_ID`] where merges of that rank differ.
    merged: &'a [u32],
    steps: Option<&'a [Steps]>,
    others: &'a HashMap<(u32, u32), Outcome>,
    seeds: [u32; 2],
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
        let (regions, buckets) = lay_out(packed);
        let filter_words = (packed.len() / 4).next_power_of_two().max(16);
        let steps = Steps::of(&merged);
        let merged = if steps.is_some() { &[] } else { merged.as_slice() };
        let mut memory = Pages::hot(buckets + filter_words / 16 + merged.len().div_ceil(16))?;
        cast_slice_mut(&mut memory[buckets + filter_words / 16..])[..merged.len()]
            .copy_from_slice(merged);
        let mut table = Self {
            regions,
            steps,
            memory,
            buckets,
            filter_words,
            others: others.collect(),
            is_packed,
            seeds: [fastrand::u32(..), fastrand::u32(..)],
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
        let probe @ Probe { hash, spare, .. } = parts.probe(merge.left, merge.right);
        let (word, (place, lane)) = (parts.word(hash), parts.entry::<Scalar>(probe));
        cast_slice_mut::<_, u32>(&mut self.memory[self.buckets..])[word as usize] |=
            filter_bits(hash);
        self.memory[place].hashes[lane] = hash;
        self.memory[place].entries[lane] = !(merge.rank << SPARE_BITS | spare);
    }

    #[inline(always)]
    fn parts(&self) -> Parts<'_> {
        let (buckets, rest) = self.memory.split_at(self.buckets);
        let (filter, merged) = rest.split_at(self.filter_words / 16);
        Parts {
            regions: &self.regions,
            filter: cast_slice(filter),
            filter_shift: 32 - self.filter_words.trailing_zeros(),
            buckets,
            merged: cast_slice(merged),
            steps: self.steps.as_deref(),
            others: &self.others,
            seeds: self.seeds,
        }
    }

    /// For looking up pairs of ids below [`WIDE_ID`] in stages.
    #[inline(always)]
    pub fn packed(&self) -> Option<Parts<'_>> {
        self.is_packed.then(|| self.parts())
    }

    pub fn get(&self, left: u32, right: u32) -> Option<Outcome> {
        let Some(packed) = self.packed() else { return self.others.get(&(left, right)).copied() };
        let hash = packed.hash(left, right);
        let may_have = left.max(right) < WIDE_ID
            && filter_bits(hash) & !packed.filter_word(packed.word(hash)) == 0;
        let rank =
            may_have.then(|| packed.search::<Scalar>(packed.probe(left, right)) >> SPARE_BITS);
        let rank = rank.filter(|&rank| rank != NO_RANK)?;
        Some(Outcome { rank, merged: packed.merged(rank, || (left, right)) })
    }
}

#[cold]
#[inline(never)]
fn merged_of_tie(others: &HashMap<(u32, u32), Outcome>, pair: (u32, u32)) -> u32 {
    others.get(&pair).map_or(NO_ID, |outcome| outcome.merged)
}

impl Parts<'_> {
    #[inline(always)]
    pub fn prefetch_merged(self, ranks: impl Iterator<Item = u32>) {
        match self.steps {
            Some(steps) => {
                ranks.for_each(|rank| prefetch(steps.as_ptr().wrapping_add(rank as usize / 32)))
            }
            None => {
                ranks.for_each(|rank| prefetch(self.merged.as_ptr().wrapping_add(rank as usize)))
            }
        }
    }

    /// The merged id of a pair that is known to have this rank.
    #[inline(always)]
    pub fn merged(self, rank: u32, pair: impl FnOnce() -> (u32, u32)) -> u32 {
        if let Some(steps) = self.steps {
            let Steps { first, rises } = steps[rank as usize / 32];
            return first + (rises << (31 - rank % 32)).count_ones();
        }
        match self.merged[rank as usize] {
            NO_ID => merged_of_tie(self.others, pair()),
            id => id,
        }
    }

    /// Only the ids' low bits count. This is all in 32 bits, so that a vector does eight at once.
    #[inline(always)]
    pub fn hash(self, left: u32, right: u32) -> u32 {
        let low = left << ID_BITS | right % (1 << ID_BITS);
        let mixed = (low ^ self.seeds[0]).wrapping_mul(0x9E37_79B1);
        let mixed = (mixed ^ mixed >> 15 ^ self.seeds[1]).wrapping_add(spare_bits(left));
        let mixed = mixed.wrapping_mul(0x85EB_CA6B);
        mixed ^ mixed >> 17
    }

    /// The place of a pair's word in the filter.
    #[inline(always)]
    pub fn word(self, hash: u32) -> u32 {
        (hash >> self.filter_shift).max(NO_WORD + 1)
    }

    #[inline(always)]
    fn probe(self, left: u32, right: u32) -> Probe {
        self.probe_of_hash(self.hash(left, right), left, right)
    }

    #[inline(always)]
    pub fn probe_of_hash(self, hash: u32, left: u32, right: u32) -> Probe {
        let [first, len] = self.regions[region_of(left, right)];
        let home = first + ((u64::from(hash) * u64::from(len)) >> 32) as u32;
        Probe { hash, spare: spare_bits(left), home }
    }

    #[inline(always)]
    pub fn filter_word(self, word: u32) -> u32 {
        self.filter[word as usize]
    }

    #[inline(always)]
    pub fn prefetch(self, probe: Probe) {
        prefetch(self.buckets.as_ptr().wrapping_add(probe.home as usize));
    }

    /// The pair's order with no spare bit set, unless that takes a [`Self::search`].
    #[inline(always)]
    pub fn order<B: Block>(self, probe: Probe) -> Option<u32> {
        let bucket = &self.buckets[probe.home as usize];
        let lanes = B::equal_words(&bucket.hashes, probe.hash);
        let order = !bucket.entries[lanes.trailing_zeros() as usize % 8] ^ probe.spare;
        let is_found = (lanes != 0) & (order & !NO_MERGE == 0);
        // The pair can be elsewhere only if the bucket is full, or another pair has its hash.
        if select_unpredictable(is_found, 0, bucket.entries[7] | lanes) != 0 {
            cold();
            self.prefetch(Probe { home: probe.home + 1, ..probe });
            return None;
        }
        Some(select_unpredictable(is_found, order, NO_MERGE))
    }

    /// The pair's order, bucket by bucket.
    #[inline(always)]
    pub fn search<B: Block>(self, probe: Probe) -> u32 {
        let (place, lane) = self.entry::<B>(probe);
        !self.buckets[place].entries[lane] & NO_MERGE
    }

    /// The bucket and lane where the pair is, or else where it would go.
    #[inline(always)]
    fn entry<B: Block>(self, Probe { hash, spare, home }: Probe) -> (usize, usize) {
        let mut place = home as usize;
        loop {
            let Bucket { hashes, entries } = &self.buckets[place];
            let spares = entries.map(|entry| !entry & !NO_MERGE);
            let lanes = B::equal_words(hashes, hash) & B::equal_words(&spares, spare)
                | B::equal_words(entries, 0);
            if lanes != 0 {
                return (place, lanes.trailing_zeros() as usize % 8);
            }
            place = if place + 1 < self.buckets.len() { place + 1 } else { 0 };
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
            [(0, 0), (0, 5000), (WIDE_ID - 90, 50), (WIDE_ID - 40, 5000), (0, u32::MAX)]
        {
            let ids = first_id..first_id + 90;
            let mut merge = |merged| {
                let (left, right) = (random.u32(ids.clone()), random.u32(ids.clone()));
                match ranks {
                    0 => Merge { left, right, merged: merged * 2 / 3, rank: merged },
                    _ => Merge { left, right, merged, rank: random.u32(..ranks) },
                }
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
