//! The table of words that all threads share.
//!
//! A slot is 32 bytes: a [`Key`], then four lanes. The top four bits of the key's high half are a
//! tag: the number of lanes, or that the slot points into the arena. There a long word's bytes
//! come before the lanes, so that whole words are compared and never only hashes.
//!
//! A slot is written once. The writer claims it, fills it and stores the high half last; a reader
//! loads the high half first. So there are no locks, and a reader never sees half an entry.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};

use super::arena::Arena;
use super::key::{Key, Lane, SHORT};
use crate::Result;
use crate::simd::{Pages, prefetch};

pub const INLINE_LANES: usize = 4;
const TAG_SHIFT: u32 = 60;
const IN_ARENA: u64 = 8;
const CLAIMED: u64 = u64::MAX;

/// A word that finds no room this near its home isn't kept, so collisions can't slow a look-up.
pub const MOST_PROBES: usize = 16;

#[derive(bytemuck::Zeroable)]
#[repr(C, align(32))]
pub struct Slot {
    low: AtomicU64,
    high: AtomicU64,
    /// The lanes, or their position in the arena and their number.
    value: [AtomicU64; 2],
}

impl Slot {
    /// The slot's value and its number of lanes, if it holds `key` and the lanes are inline.
    #[inline(always)]
    pub fn inline_lanes(&self, key: Key) -> Option<([u64; 2], usize)> {
        let tag = (self.high.load(Acquire) ^ key.high).rotate_left(64 - TAG_SHIFT);
        let is_inline = tag.wrapping_sub(1) < INLINE_LANES as u64;
        (is_inline && self.low.load(Relaxed) == key.low).then(|| (self.value(), tag as usize))
    }

    #[inline(always)]
    fn value(&self) -> [u64; 2] {
        [self.value[0].load(Relaxed), self.value[1].load(Relaxed)]
    }
}

/// Where a word's lanes are.
#[derive(Clone, Copy, Default)]
pub struct Entry {
    tag: u64,
    value: [u64; 2],
}

pub struct Table {
    slots: Pages<Slot>,
    pub(super) arena: Arc<Arena>,
    filled: AtomicUsize,
    /// The id of the process that is making the next table, if one is.
    pub(super) replacer: AtomicU32,
    seeds: [u64; 2],
    hasher: foldhash::fast::RandomState,
}

/// What it takes to find a key's first slot, as plain values that a loop can keep in registers.
#[derive(Clone, Copy)]
pub struct Homes<'a> {
    pub slots: &'a [Slot],
    seeds: [u64; 2],
    shift: u32,
}

impl Homes<'_> {
    #[inline(always)]
    pub fn of(self, key: Key) -> usize {
        let product = u128::from(key.low ^ self.seeds[0]) * u128::from(key.high ^ self.seeds[1]);
        ((product as u64 ^ (product >> 64) as u64) >> self.shift) as usize
    }
}

/// The slots that a key may be in, starting with those of its own cache line.
#[inline(always)]
fn probes(home: usize) -> impl Iterator<Item = usize> {
    (0..MOST_PROBES).map(move |nth| home ^ nth)
}

/// Two lanes in each cell.
#[inline(always)]
fn pack(lanes: &[Lane]) -> impl Iterator<Item = u64> {
    lanes.chunks(2).map(|pair| u64::from(pair[0]) | u64::from(pair[pair.len() - 1]) << 32)
}

#[inline(always)]
pub fn unpack(cell: u64) -> [Lane; 2] {
    [cell as u32, (cell >> 32) as u32]
}

/// A long word's bytes as cells, the last overlapping the one before. A short word has none.
#[inline(always)]
fn word_cells(word: &[u8]) -> impl ExactSizeIterator<Item = u64> {
    let count = if word.len() > SHORT { word.len().div_ceil(8) } else { 0 };
    (0..count).map(move |cell| {
        word[(cell * 8).min(word.len() - 8)..]
            .first_chunk()
            .map_or(0, |&bytes| u64::from_le_bytes(bytes))
    })
}

impl Table {
    /// `slots` is a power of two, and at least [`MOST_PROBES`].
    pub(super) fn new(slots: usize, arena: Arc<Arena>) -> Result<Self> {
        Ok(Self {
            slots: Pages::zeroed(slots)?,
            arena,
            filled: AtomicUsize::new(0),
            replacer: AtomicU32::new(0),
            seeds: [fastrand::u64(..), fastrand::u64(..)],
            hasher: foldhash::fast::RandomState::default(),
        })
    }

    /// A table of `slots` slots with the same words. Any added meanwhile may be left out.
    pub(super) fn grown(&self, slots: usize) -> Result<Self> {
        let mut next = Self::new(slots, Arc::clone(&self.arena))?;
        // With the same hashes the slots keep their order, so this writes memory in sequence.
        (next.seeds, next.hasher) = (self.seeds, self.hasher.clone());
        let mut filled = 0;
        for slot in self.slots.iter() {
            let high = slot.high.load(Acquire);
            if high != 0 && high != CLAIMED {
                let (low, value) = (slot.low.load(Relaxed), slot.value());
                let home = next.homes().of(Key { low, high: high & !(15 << TAG_SHIFT) });
                let mut places = probes(home);
                if let Some(place) = places.find(|&place| next.slots[place].high.load(Relaxed) == 0)
                {
                    let value = value.map(AtomicU64::new);
                    next.slots[place] = Slot { low: low.into(), high: high.into(), value };
                    filled += 1;
                }
            }
        }
        next.filled = filled.into();
        Ok(next)
    }

    #[inline(always)]
    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    /// The number of words.
    pub fn len(&self) -> usize {
        self.filled.load(Relaxed)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.slots()) + self.arena.bytes_used()
    }

    /// The key of a word longer than [`SHORT`].
    #[inline(always)]
    pub fn long_key(&self, word: &[u8]) -> Key {
        Key { low: self.hasher.hash_one(word), high: word.len() as u64 }
    }

    #[inline(always)]
    pub fn homes(&self) -> Homes<'_> {
        Homes {
            slots: &self.slots,
            seeds: self.seeds,
            shift: 64 - self.slots.len().trailing_zeros(),
        }
    }

    #[inline(always)]
    fn probes(&self, home: usize) -> impl Iterator<Item = &Slot> {
        probes(home).map(|place| &self.slots[place])
    }

    /// Finds a key, and starts fetching what its slot points to.
    #[inline(always)]
    pub fn find(&self, key: Key, home: usize) -> Option<Entry> {
        for slot in self.probes(home) {
            let high = slot.high.load(Acquire);
            if high == 0 {
                break;
            } else if (high ^ key.high) << (64 - TAG_SHIFT) == 0
                && high != CLAIMED
                && slot.low.load(Relaxed) == key.low
            {
                let entry = Entry { tag: high >> TAG_SHIFT, value: slot.value() };
                if entry.tag == IN_ARENA {
                    let cells = self.arena.from(entry.value[0] as usize).as_ptr();
                    prefetch(cells);
                    prefetch(cells.wrapping_add(7));
                }
                return Some(entry);
            }
        }
        None
    }

    /// Appends an entry's lanes, unless it is for another word with the same hash.
    #[inline(always)]
    pub fn read(&self, entry: Entry, word: &[u8], lanes: &mut Vec<Lane>) -> bool {
        let first = lanes.len();
        if entry.tag != IN_ARENA {
            lanes.extend_from_slice(entry.value.map(unpack).as_flattened());
            lanes.truncate(first + entry.tag as usize);
            return true;
        }
        let (expected, count) = (word_cells(word), entry.value[1] as usize);
        let (stored, cells) = self.arena.from(entry.value[0] as usize).split_at(expected.len());
        if stored.iter().zip(expected).any(|(cell, bytes)| cell.load(Relaxed) != bytes) {
            return false;
        }
        lanes.extend(cells[..count.div_ceil(2)].iter().flat_map(|cell| unpack(cell.load(Relaxed))));
        lanes.truncate(first + count);
        true
    }

    /// The cells of the arena that a word needs.
    #[inline(always)]
    pub fn cells_for(word: &[u8], lanes: usize) -> usize {
        let fits = word.len() <= SHORT && lanes <= INLINE_LANES;
        if fits { 0 } else { word_cells(word).len() + lanes.div_ceil(2) }
    }

    /// A writer with `cells` cells of the arena to itself, if they are to be had.
    pub fn writer(&self, cells: usize) -> Writer<'_> {
        let room = (cells > 0).then(|| self.arena.reserve(cells)).flatten();
        let (position, cells) = room.unwrap_or_default();
        Writer { table: self, position, cells, added: 0 }
    }
}

/// Adds several words, touching the shared counters only once.
pub struct Writer<'a> {
    table: &'a Table,
    position: usize,
    cells: &'a [AtomicU64],
    added: usize,
}

impl Writer<'_> {
    /// Adds a word, unless it is there already or there is no room.
    #[inline(always)]
    pub fn insert(&mut self, key: Key, home: usize, word: &[u8], lanes: &[Lane]) {
        let needed = Table::cells_for(word, lanes.len());
        let Some((cells, rest)) = self.cells.split_at_checked(needed) else { return };
        let ends_search = |slot: &&Slot| {
            let high = slot.high.load(Relaxed);
            high == 0
                || (high ^ key.high) << (64 - TAG_SHIFT) == 0 && slot.low.load(Relaxed) == key.low
        };
        let Some(slot) = self.table.probes(home).find(ends_search) else { return };
        if slot.high.compare_exchange(0, CLAIMED, Relaxed, Relaxed).is_err() {
            return;
        }
        let tag = if needed == 0 {
            slot.value.iter().zip(pack(lanes)).for_each(|(cell, pair)| cell.store(pair, Relaxed));
            lanes.len() as u64
        } else {
            let (word_part, lane_part) = cells.split_at(word_cells(word).len());
            word_part
                .iter()
                .zip(word_cells(word))
                .for_each(|(cell, bytes)| cell.store(bytes, Relaxed));
            lane_part.iter().zip(pack(lanes)).for_each(|(cell, pair)| cell.store(pair, Relaxed));
            slot.value[0].store(self.position as u64, Relaxed);
            slot.value[1].store(lanes.len() as u64, Relaxed);
            (self.position, self.cells) = (self.position + needed, rest);
            IN_ARENA
        };
        slot.low.store(key.low, Relaxed);
        slot.high.store(key.high | tag << TAG_SHIFT, Release);
        self.added += 1;
    }
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        self.table.filled.fetch_add(self.added, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lanes_of(table: &Table, key: Key, home: usize, word: &[u8]) -> Vec<Lane> {
        let mut lanes = Vec::new();
        table.find(key, home).map(|entry| table.read(entry, word, &mut lanes));
        lanes
    }

    #[test]
    fn words_with_one_hash_are_told_apart() {
        let table = Table::new(64, Arc::new(Arena::new(4096))).unwrap();
        let (word, other) = (b"a word of some length", b"a word of same length");
        let key = table.long_key(word);
        table.writer(Table::cells_for(word, 3)).insert(key, 0, word, &[7, 8, 9]);
        assert_eq!(lanes_of(&table, key, 0, word), [7, 8, 9]);
        assert!(lanes_of(&table, key, 0, other).is_empty());
    }

    #[test]
    fn words_with_one_home_fill_only_a_few_slots() {
        let table = Table::new(64, Arc::new(Arena::new(4096))).unwrap();
        for byte in 0..=255 {
            let key = Key::short(&[byte], crate::Span::new(0, 1));
            table.writer(0).insert(key, 60, &[byte], &[byte.into()]);
            let expected =
                if usize::from(byte) < MOST_PROBES { vec![u32::from(byte)] } else { vec![] };
            assert_eq!(lanes_of(&table, key, 60, &[byte]), expected);
        }
    }
}
