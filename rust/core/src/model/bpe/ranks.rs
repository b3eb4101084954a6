//! The merge table, in which a look-up reads one cache line and has no branch to mispredict.
//!
//! A pair is two ids of 21 bits. Its low 32 bits are mixed, one to one, into a hash. The hash picks
//! a bucket, and the other 10 bits are added to the bucket's number. So a hash within a bucket
//! names one pair exactly, and one vector compare finds it. A bucket holds seven merges. They go in
//! by rank, so the few that don't fit and go to a map are rare ones. Pairs of low ids, which are
//! looked up most, have buckets of their own close together.
//!
//! Where most pairs have no merge, a filter of a byte or two per merge turns those away first.
//! That is worth 8% on CJK.

use std::hint::select_unpredictable;

use bytemuck::{cast_slice, cast_slice_mut};
use foldhash::HashMap;

use super::NO_ID;
use crate::Result;
use crate::model::ID_BITS;
use crate::simd::{Block, Pages, Scalar, cold, prefetch};
use crate::spec::Merge;

/// The bits of each id in a pair.
const HALF_BITS: u32 = 21;
/// The bits of a pair that its hash leaves out. An *order* is a rank above this many other bits.
pub const SPARE_BITS: u32 = 2 * HALF_BITS - 32;
const NO_RANK: u32 = u32::MAX >> SPARE_BITS;
/// The order of a pair that has no merge.
pub const NO_MERGE: u32 = NO_RANK << SPARE_BITS;

/// Ids from here up don't fit. That leaves room for the low bits of the ids that mark no symbol.
pub const WIDE_ID: u32 = (1 << HALF_BITS) - 2;
// A packed symbol's low bits are its id's, and none of its length's.
const _: () = assert!(HALF_BITS <= ID_BITS);
const LOW_IDS: u32 = 1 << 12;
/// More than the spare bits of any low pair come to.
const LOW_SPARES: u32 = LOW_IDS.div_ceil(1 << (HALF_BITS - SPARE_BITS));

/// The number of a bucket, and of a word of the filter, that stays empty.
pub const EMPTY: u32 = 0;

/// The ids of two neighbours.
type Pair = (u32, u32);

/// What merging a pair gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct RankedMerge {
    pub rank: u32,
    pub merged: u32,
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Bucket {
    hashes: [u32; 8],
    /// Each a [`MergeEntry`], but for the last, which has the [`spill_bits`] of the pairs that didn't fit.
    entries: [u32; 8],
}

/// A merge: its rank, inverted so that zero is no merge; then its merged id, as nine bits to add to
/// the base of its rank; then a clear bit. Merged ids mostly rise with rank, so nine are enough.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct MergeEntry(u32);

/// Ranks that share a base.
const RANKS_PER_BASE: usize = 256;
/// In place of an id that is too far from its base.
const FAR: u32 = 511;
// It is a mask too, and fills the spare bits above the clear one.
const _: () = assert!(FAR << 1 | 1 == !NO_MERGE);

impl MergeEntry {
    #[inline(always)]
    fn new(rank: u32, distance: u32) -> Self {
        Self(!rank << SPARE_BITS | distance.min(FAR) << 1)
    }

    /// With no spare bit set.
    #[inline(always)]
    pub fn order(self) -> u32 {
        !self.0 & NO_MERGE
    }

    #[inline(always)]
    fn rank(self) -> u32 {
        !self.0 >> SPARE_BITS
    }
}

const LAST_LANE: usize = 7;

/// The lowest is a bit that no entry has.
#[inline(always)]
fn spill_bits(hash: u32) -> u32 {
    1 | 1 << (hash % 32)
}

/// The bits that a pair sets in its word of the filter.
#[inline(always)]
pub fn filter_bits(hash: u32) -> u32 {
    1 << (hash % 32) | 1 << (hash / 32 % 32) | 1 << (hash / 1024 % 32)
}

/// Where pairs go. It is all in 32 bits, so that a vector does eight at once, and only the ids' low
/// bits count.
#[derive(Clone, Copy)]
pub struct PairHasher {
    /// Random, so that no file can be made to crowd the buckets.
    seeds: [u32; 2],
    low_buckets: u32,
    other_buckets: u32,
    filter_shift: u32,
}

impl PairHasher {
    fn new(merges: &[Merge]) -> Self {
        let is_low = |merge: &&Merge| merge.left | merge.right < LOW_IDS;
        let low = merges.iter().filter(is_low).count();
        Self {
            seeds: [fastrand::u32(..), fastrand::u32(..)],
            low_buckets: low as u32 / 3 + 1,
            other_buckets: (merges.len() - low) as u32 / 4 + 1,
            filter_shift: 32 - (merges.len() / 4).next_power_of_two().max(16).ilog2(),
        }
    }

    fn buckets(self) -> usize {
        (self.first_other() + self.other_buckets + (1 << SPARE_BITS)) as usize
    }

    /// The first bucket that no low pair can have.
    #[inline(always)]
    fn first_other(self) -> u32 {
        1 + self.low_buckets + LOW_SPARES
    }

    fn filter_lines(self) -> usize {
        (1 << (32 - self.filter_shift)) / 16
    }

    /// A pair's hash and bucket.
    #[inline(always)]
    pub fn of(self, left: u32, right: u32) -> (u32, u32) {
        let left = left % (1 << HALF_BITS);
        let right = right % (1 << HALF_BITS);
        let spare = left >> (HALF_BITS - SPARE_BITS);
        let mixed = ((left << HALF_BITS | right) ^ self.seeds[0]).wrapping_mul(0x9E37_79B1);
        let mixed = (mixed ^ mixed >> 15 ^ self.seeds[1])
            .wrapping_add(spare)
            .wrapping_mul(0x85EB_CA6B);
        let hash = mixed ^ mixed >> 17;
        let is_low = left | right < LOW_IDS;
        let first = select_unpredictable(is_low, 1, self.first_other()) + spare;
        let count = select_unpredictable(is_low, self.low_buckets, self.other_buckets);
        (
            hash,
            first + ((u64::from(hash) * u64::from(count)) >> 32) as u32,
        )
    }

    /// The number of a hash's word in the filter.
    #[inline(always)]
    pub fn filter_word(self, hash: u32) -> u32 {
        (hash >> self.filter_shift).max(EMPTY + 1)
    }
}

pub struct RankTable {
    /// The buckets, the filter and the merged ids, together so that they share huge pages.
    memory: Pages<Bucket>,
    hasher: PairHasher,
    bases: Vec<u32>,
    /// What those can't tell: merges that found their bucket full or that share a rank but not a
    /// result, or all of them if any has numbers that don't fit.
    others: HashMap<Pair, RankedMerge>,
    is_packed: bool,
}

/// The table's parts as plain values, which a loop can keep in registers.
#[derive(Clone, Copy)]
pub struct RankView<'a> {
    hasher: PairHasher,
    filter: &'a [u32],
    buckets: &'a [Bucket],
    /// By rank: the merged id, or [`NO_ID`] where merges of that rank differ.
    merged: &'a [u32],
    bases: &'a [u32],
    others: &'a HashMap<Pair, RankedMerge>,
}

/// By rank: the merged id, or [`NO_ID`] where there isn't just one.
fn merged_by_rank(merges: &[Merge]) -> Vec<u32> {
    let ranks = merges.iter().map(|merge| merge.rank as usize + 1).max();
    let mut merged = vec![None; ranks.unwrap_or(0)];
    for merge in merges {
        let slot = &mut merged[merge.rank as usize];
        let is_alone = slot.is_none_or(|id| id == merge.merged);
        *slot = Some(if is_alone { merge.merged } else { NO_ID });
    }
    merged.into_iter().map(|id| id.unwrap_or(NO_ID)).collect()
}

impl RankTable {
    pub fn new(merges: &[Merge]) -> Result<Self> {
        let fits = |merge: &Merge| {
            merge.left.max(merge.right) < WIDE_ID
                && merge.rank < NO_RANK.min(2 * merges.len() as u32 + 1024)
        };
        let is_packed = merges.iter().all(fits);
        let packed = if is_packed { merges } else { &[] };
        let hasher = PairHasher::new(packed);
        let merged = merged_by_rank(packed);
        let base = |ids: &[u32]| ids[ids.len() / 2].wrapping_sub(FAR / 2);
        let bases = merged.chunks(RANKS_PER_BASE).map(base).collect();
        let tables = hasher.buckets() + hasher.filter_lines();
        let mut memory = Pages::hot(tables + merged.len().div_ceil(16))?;
        cast_slice_mut(&mut memory[tables..])[..merged.len()].copy_from_slice(&merged);
        let mut table = Self {
            memory,
            hasher,
            bases,
            others: HashMap::default(),
            is_packed,
        };
        for (index, merge) in merges.iter().enumerate() {
            if let Some(later) = packed.get(index + 16) {
                table.view().prefetch(hasher.of(later.left, later.right).1);
            }
            if !(is_packed && table.insert(merge) && merged[merge.rank as usize] != NO_ID) {
                let Merge { rank, merged, .. } = *merge;
                let pair = (merge.left, merge.right);
                table.others.insert(pair, RankedMerge { rank, merged });
            }
        }
        Ok(table)
    }

    /// Says whether the bucket had room.
    fn insert(&mut self, merge: &Merge) -> bool {
        let (hash, bucket) = self.hasher.of(merge.left, merge.right);
        let (buckets, filter) = self.memory.split_at_mut(self.hasher.buckets());
        cast_slice_mut::<_, u32>(filter)[self.hasher.filter_word(hash) as usize] |=
            filter_bits(hash);
        let Bucket { hashes, entries } = &mut buckets[bucket as usize];
        let lanes = Scalar::equal_words(hashes, hash) | Scalar::equal_words(entries, 0);
        let lane = (lanes | 1 << LAST_LANE).trailing_zeros() as usize;
        if lane == LAST_LANE {
            entries[lane] |= spill_bits(hash);
        } else {
            let base = self.bases[merge.rank as usize / RANKS_PER_BASE];
            hashes[lane] = hash;
            entries[lane] = MergeEntry::new(merge.rank, merge.merged.wrapping_sub(base)).0;
        }
        lane < LAST_LANE
    }

    #[inline(always)]
    fn view(&self) -> RankView<'_> {
        let (buckets, rest) = self.memory.split_at(self.hasher.buckets());
        let (filter, merged) = rest.split_at(self.hasher.filter_lines());
        RankView {
            hasher: self.hasher,
            filter: cast_slice(filter),
            buckets,
            merged: cast_slice(merged),
            bases: &self.bases,
            others: &self.others,
        }
    }

    /// For looking up pairs of ids below [`WIDE_ID`] in stages.
    #[inline(always)]
    pub fn packed(&self) -> Option<RankView<'_>> {
        self.is_packed.then(|| self.view())
    }

    #[inline]
    pub fn get(&self, left: u32, right: u32) -> Option<RankedMerge> {
        let Some(view) = self.packed().filter(|_| left.max(right) < WIDE_ID) else {
            return self.others.get(&(left, right)).copied();
        };
        let (hash, bucket) = self.hasher.of(left, right);
        let entry = view.entry::<Scalar>(hash, bucket, || (left, right));
        (entry.order() != NO_MERGE).then(|| RankedMerge {
            rank: entry.rank(),
            merged: view.merged(entry, || (left, right)),
        })
    }
}

#[cold]
#[inline(never)]
fn other(others: &HashMap<Pair, RankedMerge>, pair: Pair) -> RankedMerge {
    others.get(&pair).copied().unwrap_or(RankedMerge {
        rank: NO_RANK,
        merged: NO_ID,
    })
}

impl RankView<'_> {
    #[inline(always)]
    pub fn hasher(&self) -> PairHasher {
        self.hasher
    }

    #[inline(always)]
    pub fn filter(&self) -> &[u32] {
        self.filter
    }

    #[inline(always)]
    pub fn prefetch(self, bucket: u32) {
        prefetch(self.buckets.as_ptr().wrapping_add(bucket as usize));
    }

    /// The entry of the pair with this hash and bucket.
    #[inline(always)]
    pub fn entry<B: Block>(
        self,
        hash: u32,
        bucket: u32,
        pair: impl FnOnce() -> Pair,
    ) -> MergeEntry {
        let Bucket { hashes, entries } = &self.buckets[bucket as usize];
        let entry =
            entries[(B::equal_words(hashes, hash) | 1 << LAST_LANE).trailing_zeros() as usize];
        if entry & 1 == 0 {
            return MergeEntry(entry);
        }
        cold();
        let may_be_spilled = spill_bits(hash) & !entry == 0;
        MergeEntry::new(
            if may_be_spilled {
                other(self.others, pair()).rank
            } else {
                NO_RANK
            },
            FAR,
        )
    }

    /// The merged id of a pair that has a merge.
    #[inline(always)]
    pub fn merged(self, entry: MergeEntry, pair: impl FnOnce() -> Pair) -> u32 {
        let rank = entry.rank() as usize;
        let distance = entry.0 >> 1 & FAR;
        if distance != FAR {
            return self.bases[rank / RANKS_PER_BASE].wrapping_add(distance);
        }
        match self.merged[rank] {
            NO_ID => other(self.others, pair()).merged,
            id => id,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With this many pairs, dozens share a hash, and only their buckets tell those apart.
    #[test]
    fn no_two_pairs_share_a_hash_and_a_bucket() {
        let mut random = crate::testing::seeded();
        for ids in [LOW_IDS, 2 * LOW_IDS, 1 << 17, WIDE_ID] {
            let hasher = PairHasher {
                low_buckets: random.u32(1..4),
                other_buckets: random.u32(1..4),
                ..PairHasher::new(&[])
            };
            let mut named = HashMap::default();
            for _ in 0..1 << 20 {
                let pair = (random.u32(..ids), random.u32(..ids));
                let (hash, bucket) = hasher.of(pair.0, pair.1);
                assert!((EMPTY + 1..hasher.buckets() as u32).contains(&bucket));
                assert_eq!(*named.entry((hash, bucket)).or_insert(pair), pair);
            }
        }
    }

    #[test]
    fn it_answers_as_a_map_does() {
        let mut random = crate::testing::seeded();
        for (first_id, ranks) in [
            (0, 0),
            (0, 5000),
            (WIDE_ID - 90, 50),
            (WIDE_ID - 40, 5000),
            (0, u32::MAX),
        ] {
            let ids = first_id..first_id + 90;
            let mut merge = |merged| {
                let left = random.u32(ids.clone());
                let right = random.u32(ids.clone());
                match ranks {
                    0 => Merge {
                        left,
                        right,
                        merged: merged * 2 / 3,
                        rank: merged,
                    },
                    _ => Merge {
                        left,
                        right,
                        merged,
                        rank: random.u32(..ranks),
                    },
                }
            };
            let merges: Vec<_> = (0..3000).map(&mut merge).collect();
            let table = RankTable::new(&merges).unwrap();
            let map: HashMap<_, _> = merges
                .iter()
                .map(|m| ((m.left, m.right), (m.rank, m.merged)))
                .collect();
            for pair in ids
                .clone()
                .flat_map(|left| ids.clone().map(move |right| (left, right)))
            {
                let found = table
                    .get(pair.0, pair.1)
                    .map(|outcome| (outcome.rank, outcome.merged));
                assert_eq!(found, map.get(&pair).copied());
            }
        }
    }
}
