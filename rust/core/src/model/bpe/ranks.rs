//! The merge table.
//!
//! A pair hashes to a bucket of one cache line: four keys, then their four values. A full bucket
//! spills into the next. Merges go in by rank, so the common ones are never the ones that spill.

use std::hint::select_unpredictable;

use crate::limits::MAX_VOCAB_ENTRIES;
use crate::simd::{Pages, prefetch};
use crate::spec::Merge;
use crate::{Error, Result};

/// What merging a pair gives: the rank above the merged id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Outcome(u64);

impl Outcome {
    pub const NONE: Self = Self(u64::MAX);

    #[inline(always)]
    pub fn rank(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline(always)]
    pub fn merged(self) -> u32 {
        self.0 as u32
    }
}

/// Keys and values are stored inverted, so a zeroed entry is the pair that doesn't exist.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Bucket {
    keys: [u64; 4],
    values: [u64; 4],
}

/// A pair whose bucket is known.
#[derive(Clone, Copy, Default)]
pub struct Probe {
    key: u64,
    bucket: u32,
}

pub struct RankTable {
    buckets: Pages<Bucket>,
    /// Random, so that no file can be made to fill one run of buckets.
    seed: u64,
}

impl RankTable {
    pub fn new(merges: &[Merge]) -> Result<Self> {
        if merges.iter().any(|merge| merge.rank as usize >= MAX_VOCAB_ENTRIES) {
            return Err(Error::invalid(format!(
                "the number of merges is past the limit of {MAX_VOCAB_ENTRIES}"
            )));
        }
        let buckets = Pages::zeroed(merges.len() * 2 / 3 + 2)?;
        let mut table = Self { buckets, seed: fastrand::u64(..) };
        for (index, merge) in merges.iter().enumerate() {
            if let Some(later) = merges.get(index + 16) {
                table.start(later.left, later.right);
            }
            table.insert(merge);
        }
        Ok(table)
    }

    fn insert(&mut self, merge: &Merge) {
        let Probe { key, mut bucket } = self.start(merge.left, merge.right);
        loop {
            let entries = &mut self.buckets[bucket as usize];
            if let Some(lane) = entries.keys.iter().position(|&other| other == key || other == 0) {
                entries.keys[lane] = key;
                entries.values[lane] = !(u64::from(merge.rank) << 32 | u64::from(merge.merged));
                return;
            }
            bucket = self.following(bucket);
        }
    }

    fn following(&self, bucket: u32) -> u32 {
        (bucket + 1) % self.buckets.len() as u32
    }

    /// Starts fetching a pair's bucket.
    #[inline(always)]
    pub fn start(&self, left: u32, right: u32) -> Probe {
        let key = !(u64::from(left) << 32 | u64::from(right));
        let product = u128::from(key ^ self.seed) * 0x9E37_79B9_7F4A_7C15;
        let hash = (product >> 64) as u64 ^ product as u64;
        let bucket = (hash >> 32) * self.buckets.len() as u64 >> 32;
        prefetch(self.buckets.as_ptr().wrapping_add(bucket as usize));
        Probe { key, bucket: bucket as u32 }
    }

    #[inline(always)]
    pub fn finish(&self, Probe { key, mut bucket }: Probe) -> Outcome {
        loop {
            let Bucket { keys, values } = &self.buckets[bucket as usize];
            let mut value = 0;
            for lane in 0..4 {
                value = select_unpredictable(keys[lane] == key, values[lane], value);
            }
            if select_unpredictable(value == 0, keys[3], 0) == 0 {
                return Outcome(!value);
            }
            bucket = self.following(bucket);
        }
    }

    #[inline(always)]
    pub fn get(&self, left: u32, right: u32) -> Outcome {
        self.finish(self.start(left, right))
    }
}
