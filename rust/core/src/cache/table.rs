//! The table of words that all threads share.
//!
//! A slot is 32 bytes: a [`Key`], then four lanes. The key's last byte is flipped by a tag: one less
//! than the number of lanes, or that the slot points into the arena. There a long word's bytes
//! come before the lanes, so that whole words are compared and never only hashes.
//!
//! A slot is written once. The writer claims it, fills it and stores the high half last; a reader
//! loads the high half first. So there are no locks, and a reader never sees half an entry.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};

use super::arena::Arena;
use super::key::{Key, KeyText, SHORT, is_worth_keeping};
use crate::model::Lane;
use crate::simd::{Pages, cold, prefetch};
use crate::{Result, Span};

pub const INLINE_LANES: usize = 4;
const TAG_SHIFT: u32 = 56;
const IN_ARENA: u64 = 8;
/// The high half of a slot that is being filled. As in an empty one, the last byte matches no tag.
const CLAIMED: u64 = 1;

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
    /// The slot's tag if it holds `key`, and otherwise a number above any tag.
    #[inline(always)]
    fn tag(&self, key: Key) -> u64 {
        let tag = self.tag_for_high(key);
        if self.low.load(Relaxed) == key.low { tag } else { u64::MAX }
    }

    #[inline(always)]
    fn tag_for_high(&self, key: Key) -> u64 {
        (self.high.load(Acquire) ^ key.high).rotate_right(TAG_SHIFT)
    }

    /// The slot's value and its number of lanes, if it holds `key` and the lanes are inline.
    #[inline(always)]
    pub fn inline_lanes(&self, key: Key) -> Option<([u64; 2], usize)> {
        let tag = self.tag_for_high(key);
        if tag >= INLINE_LANES as u64 || self.low.load(Relaxed) != key.low {
            cold();
            return None;
        }
        Some((self.value(), tag as usize + 1))
    }

    #[inline(always)]
    fn value(&self) -> [u64; 2] {
        [self.value[0].load(Relaxed), self.value[1].load(Relaxed)]
    }
}

/// What a search for a key found.
pub enum Lookup {
    Inline([Lane; INLINE_LANES], usize),
    InArena(Stored),
    /// With the number of the probe that met an empty slot.
    Absent(usize),
}

/// An entry in the arena.
#[derive(Clone, Copy)]
pub struct Stored {
    position: u32,
    lanes: u32,
}

pub struct Table {
    slots: Pages<Slot>,
    pub(super) arena: Arc<Arena>,
    filled: AtomicUsize,
    /// The id of the process that is making the next table, if one is.
    pub(super) replacer: AtomicU32,
    seeds: [u64; 3],
    hasher: foldhash::fast::RandomState,
}

/// What it takes to find a key's first slot, as plain values that a loop can keep in registers.
#[derive(Clone, Copy)]
pub struct Homes<'a> {
    slots: &'a [Slot],
    seeds: [u64; 3],
}

impl<'a> Homes<'a> {
    #[inline(always)]
    pub fn of(self, key: Key) -> usize {
        // Products of 32-bit halves, which vectors can do for several keys at once.
        let product = |halves: u64| (halves >> 32) * (halves & 0xFFFF_FFFF);
        let sum = product(key.low ^ self.seeds[0]).wrapping_add(product(key.high ^ self.seeds[1]));
        (product(sum ^ self.seeds[2]) >> 20) as usize & (self.slots.len() - 1)
    }

    #[inline(always)]
    pub fn slot(self, place: usize) -> &'a Slot {
        &self.slots[place]
    }

    #[inline(always)]
    pub fn prefetch(self, place: usize) {
        prefetch(self.slots.as_ptr().wrapping_add(place));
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
            seeds: std::array::from_fn(|_| fastrand::u64(..)),
            hasher: foldhash::fast::RandomState::default(),
        })
    }

    /// A table of `slots` slots with the same words. Any added meanwhile may be left out.
    pub(super) fn grown(&self, slots: usize) -> Result<Self> {
        let mut next = Self::new(slots, Arc::clone(&self.arena))?;
        // With the same hashes the slots keep their order, so this writes memory in a few sequences.
        (next.seeds, next.hasher) = (self.seeds, self.hasher.clone());
        let mut filled = 0;
        for slot in self.slots.iter() {
            let high = slot.high.load(Acquire);
            if high > CLAIMED {
                let (low, value) = (slot.low.load(Relaxed), slot.value());
                let home = next.homes().of(Key { low, high: high | 0xFF << TAG_SHIFT });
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

    #[inline(always)]
    pub fn key(&self, text: &KeyText<'_>, word: Span, keeps_long: bool) -> Key {
        let bytes = &text.bytes[word.range()];
        if bytes.len() <= SHORT {
            text.short_key(word)
        } else if keeps_long && is_worth_keeping(bytes) {
            Key::long(self.hasher.hash_one(bytes), bytes.len())
        } else {
            Key::NONE
        }
    }

    #[inline(always)]
    pub fn homes(&self) -> Homes<'_> {
        Homes { slots: &self.slots, seeds: self.seeds }
    }

    /// Finds a key, and starts fetching what its slot points to.
    #[inline(always)]
    pub fn find(&self, key: Key, home: usize) -> Lookup {
        for (nth, place) in probes(home).enumerate() {
            let slot = &self.slots[place];
            let tag = slot.tag(key);
            if tag < INLINE_LANES as u64 {
                return Lookup::Inline(bytemuck::cast(slot.value().map(unpack)), tag as usize + 1);
            } else if tag == IN_ARENA {
                let [position, lanes] = slot.value().map(|number| number as u32);
                let cells = self.arena.from(position as usize).as_ptr();
                prefetch(cells);
                prefetch(cells.wrapping_add(7));
                return Lookup::InArena(Stored { position, lanes });
            } else if slot.high.load(Relaxed) == 0 {
                return Lookup::Absent(nth);
            }
        }
        Lookup::Absent(MOST_PROBES)
    }

    /// Appends an entry's lanes, unless it is for another word with the same hash.
    #[inline(always)]
    pub fn read(&self, entry: Stored, word: &[u8], lanes: &mut Vec<Lane>) -> bool {
        let (expected, first, count) = (word_cells(word), lanes.len(), entry.lanes as usize);
        let (stored, cells) = self.arena.from(entry.position as usize).split_at(expected.len());
        if stored.iter().zip(expected).any(|(cell, bytes)| cell.load(Relaxed) != bytes) {
            return false;
        }
        // Copying a fixed number of cells, most of them needed, beats a loop that is hard to predict.
        match cells.first_chunk::<8>().filter(|_| count <= 16) {
            Some(cells) => {
                let pairs: [_; 8] = std::array::from_fn(|nth| unpack(cells[nth].load(Relaxed)));
                lanes.extend_from_slice(pairs.as_flattened());
            }
            None => {
                let cells = cells[..count.div_ceil(2)].iter();
                lanes.extend(cells.flat_map(|cell| unpack(cell.load(Relaxed))));
            }
        }
        lanes.truncate(first + count);
        true
    }

    /// The cells of the arena that a word needs.
    #[inline(always)]
    pub fn cells_for(word_len: usize, lanes: usize) -> usize {
        let word_cells = if word_len > SHORT { word_len.div_ceil(8) } else { 0 };
        if word_cells == 0 && lanes <= INLINE_LANES { 0 } else { word_cells + lanes.div_ceil(2) }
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
    /// Adds a word, unless it is there already or there is no room. The first `taken` slots that
    /// it may be in are known to hold other words.
    #[inline(always)]
    pub fn insert(&mut self, key: Key, (home, taken): (usize, usize), word: &[u8], lanes: &[Lane]) {
        let needed = Table::cells_for(word.len(), lanes.len());
        let Some((cells, rest)) = self.cells.split_at_checked(needed) else { return };
        let mut slots = (taken..MOST_PROBES).map(|nth| &self.table.slots[home ^ nth]);
        let ends_search = |slot: &&Slot| slot.high.load(Relaxed) == 0 || slot.tag(key) <= IN_ARENA;
        let Some(slot) = slots.find(ends_search) else { return };
        if slot.high.compare_exchange(0, CLAIMED, Relaxed, Relaxed).is_err() {
            return;
        }
        let tag = if needed == 0 {
            let lane = |nth: usize| u64::from(lanes[nth.min(lanes.len() - 1)]);
            slot.value[0].store(lane(0) | lane(1) << 32, Relaxed);
            slot.value[1].store(lane(2) | lane(3) << 32, Relaxed);
            lanes.len() as u64 - 1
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
        slot.high.store(key.high ^ tag << TAG_SHIFT, Release);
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
        match table.find(key, home) {
            Lookup::Inline(found, count) => lanes.extend(&found[..count]),
            Lookup::InArena(entry) => _ = table.read(entry, word, &mut lanes),
            Lookup::Absent(_) => {}
        }
        lanes
    }

    fn key_of(table: &Table, word: &[u8]) -> Key {
        table.key(&KeyText::new(word), Span::new(0, word.len()), true)
    }

    #[test]
    fn words_with_one_hash_are_told_apart() {
        let table = Table::new(64, Arc::new(Arena::new(4096))).unwrap();
        let (word, other) = (b"a word of some length", b"a word of same length");
        let key = key_of(&table, word);
        table.writer(Table::cells_for(word.len(), 3)).insert(key, (0, 0), word, &[7, 8, 9]);
        assert_eq!(lanes_of(&table, key, 0, word), [7, 8, 9]);
        assert!(lanes_of(&table, key, 0, other).is_empty());
    }

    #[test]
    fn words_with_one_home_fill_only_a_few_slots() {
        let table = Table::new(1024, Arc::new(Arena::new(4096))).unwrap();
        let words = (0_u32..).map(|number| (number, number.to_string().into_bytes()));
        let colliding = words.filter(|(_, word)| table.homes().of(key_of(&table, word)) == 60);
        for (nth, (id, word)) in colliding.take(100).enumerate() {
            let key = key_of(&table, &word);
            table.writer(0).insert(key, (60, 0), &word, &[id]);
            let expected = if nth < MOST_PROBES { vec![id] } else { vec![] };
            assert_eq!(lanes_of(&table, key, 60, &word), expected);
        }
        assert_eq!(table.len(), MOST_PROBES);
    }

    #[test]
    fn zero_bytes_match_no_empty_slot() {
        let table = Table::new(64, Arc::new(Arena::new(4096))).unwrap();
        for len in 1..=20 {
            let word = vec![0; len];
            assert!(lanes_of(&table, key_of(&table, &word), 0, &word).is_empty());
        }
    }
}
