//! The table of words that all threads share.
//!
//! A word has one [`Slot`]. If it is long or has many lanes, that points into the arena. There a long
//! word's bytes come before the lanes, so that whole words are compared and never only hashes.

use std::hash::BuildHasher;
use std::hint::select_unpredictable;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};

use super::arena::Arena;
use super::key::{Key, KeyText, SHORT, is_worth_keeping};
use super::slot::{INLINE_LANES, Slot, Stored, Value};
use crate::model::Lane;
use crate::simd::{Block, Pages, Wrapped, mix, prefetch};
use crate::{Result, Span};

/// A word that finds no room this near its home isn't kept, so collisions can't slow a look-up.
pub const MOST_PROBES: usize = 16;

pub struct Table {
    slots: Pages<Slot>,
    pub(super) arena: Arc<Arena>,
    filled: AtomicUsize,
    /// The id of the process that is making the next table, if one is.
    pub(super) replacer: AtomicU32,
    seeds: [u64; 3],
    hasher: foldhash::fast::RandomState,
}

/// What it takes to find a key's slots, as plain values that a loop can keep in registers.
///
/// A key's *home* is the offset in bytes of the first line that it may be in.
pub struct Homes<'a> {
    lines: Wrapped<'a, Line>,
    seeds: [u64; 3],
}

/// The slots of one cache line.
type Line = [Slot; 2];
pub const LINE_BYTES: usize = size_of::<Line>();

/// The offset of the `nth` slot that a key may be in.
#[inline(always)]
fn probe(home: usize, nth: usize) -> usize {
    home ^ (nth * size_of::<Slot>())
}

impl Homes<'_> {
    #[inline(always)]
    pub fn of(&self, key: Key) -> usize {
        self.of_hash(mix([key.low, key.high], self.seeds))
    }

    #[inline(always)]
    pub fn of_four<B: Block>(&self, keys: [Key; 4]) -> [usize; 4] {
        let hashes = B::mix_four(bytemuck::cast(keys), self.seeds);
        std::array::from_fn(|nth| self.of_hash(hashes[nth]))
    }

    /// The middle of a product is its best part.
    #[inline(always)]
    fn of_hash(&self, hash: u64) -> usize {
        self.lines.wrap((hash >> 14) as usize)
    }

    /// The `nth` slot that a key may be in.
    #[inline(always)]
    fn slot(&self, home: usize, nth: usize) -> &Slot {
        &self.lines.at(probe(home, nth))[nth % 2]
    }

    /// Starts fetching the `nth` line that a key may be in.
    #[inline(always)]
    pub fn prefetch(&self, home: usize, nth: usize) {
        self.lines.prefetch(probe(home, 2 * nth));
    }

    /// A key's lanes and their number, if they are inline in its first line.
    #[inline(always)]
    pub fn in_first_line(&self, key: Key, home: usize) -> Option<([Lane; INLINE_LANES], usize)> {
        let [first, second] = self.lines.at(home);
        select_unpredictable(first.may_hold(key), first, second).inline_lanes(key)
    }

    /// A key's value, or else how many of the slots that it may be in hold other keys.
    #[inline(always)]
    pub fn find(&self, key: Key, home: usize, from: usize) -> std::result::Result<Value, usize> {
        for nth in from..MOST_PROBES {
            let slot = self.slot(home, nth);
            if slot.is_empty() {
                return Err(nth);
            } else if slot.may_hold(key)
                && let Some(value) = slot.get(key)
            {
                return Ok(value);
            }
        }
        Err(MOST_PROBES)
    }
}

/// Two lanes in each cell.
#[inline(always)]
fn pack(lanes: &[Lane]) -> impl Iterator<Item = u64> {
    lanes
        .chunks(2)
        .map(|pair| u64::from(pair[0]) | u64::from(pair[pair.len() - 1]) << 32)
}

#[inline(always)]
fn unpack(cell: u64) -> [Lane; 2] {
    [cell as u32, (cell >> 32) as u32]
}

/// A short word has none, since it is all in its key.
#[inline(always)]
fn word_cell_count(word_len: usize) -> usize {
    if word_len > SHORT {
        word_len.div_ceil(8)
    } else {
        0
    }
}

/// A word's bytes as cells, the last overlapping the one before.
#[inline(always)]
fn word_cells(word: &[u8]) -> impl ExactSizeIterator<Item = u64> {
    (0..word_cell_count(word.len())).map(move |cell| {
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
        for (key, value) in self.slots.iter().filter_map(Slot::entry) {
            let home = next.homes().of(key);
            let mut places = (0..MOST_PROBES).map(|nth| probe(home, nth) / size_of::<Slot>());
            if let Some(place) = places.find(|&place| next.slots[place].is_empty()) {
                next.slots[place] = Slot::new(key, value);
                filled += 1;
            }
        }
        next.filled = filled.into();
        Ok(next)
    }

    #[inline(always)]
    pub(super) fn slots(&self) -> &[Slot] {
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
        Homes {
            lines: Wrapped::new(self.slots.as_chunks().0),
            seeds: self.seeds,
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, entry: Stored) {
        let cells = self.arena.from(entry.position as usize).as_ptr();
        prefetch(cells);
        prefetch(cells.wrapping_add(7));
    }

    /// Appends an entry's lanes, unless it is for another word with the same hash.
    #[inline(always)]
    pub fn read(&self, entry: Stored, word: &[u8], lanes: &mut Vec<Lane>) -> bool {
        let (expected, first, count) = (word_cells(word), lanes.len(), entry.lanes as usize);
        let (stored, cells) = self
            .arena
            .from(entry.position as usize)
            .split_at(expected.len());
        if stored
            .iter()
            .zip(expected)
            .any(|(cell, bytes)| cell.load(Relaxed) != bytes)
        {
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
        let word_cells = word_cell_count(word_len);
        if word_cells == 0 && lanes <= INLINE_LANES {
            0
        } else {
            word_cells + lanes.div_ceil(2)
        }
    }

    /// A writer with `cells` cells of the arena to itself, if they are to be had.
    #[inline(always)]
    pub fn writer(&self, cells: usize) -> Writer<'_> {
        let room = (cells > 0).then(|| self.arena.reserve(cells)).flatten();
        let (position, cells) = room.unwrap_or_default();
        Writer {
            table: self,
            homes: self.homes(),
            position,
            cells,
            added: 0,
        }
    }
}

/// Adds several words, touching the shared counters only once.
pub struct Writer<'a> {
    table: &'a Table,
    homes: Homes<'a>,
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
        let Some((cells, rest)) = self.cells.split_at_checked(needed) else {
            return;
        };
        let Err(free @ ..MOST_PROBES) = self.homes.find(key, home, taken) else {
            return;
        };
        let value = if needed == 0 {
            Value::Inline(
                std::array::from_fn(|nth| lanes[nth.min(lanes.len() - 1)]),
                lanes.len(),
            )
        } else {
            let (word_part, lane_part) = cells.split_at(word_cells(word).len());
            for (cell, bytes) in word_part.iter().zip(word_cells(word)) {
                cell.store(bytes, Relaxed);
            }
            for (cell, pair) in lane_part.iter().zip(pack(lanes)) {
                cell.store(pair, Relaxed);
            }
            let stored = Stored {
                position: self.position as u32,
                lanes: lanes.len() as u32,
            };
            (self.position, self.cells) = (self.position + needed, rest);
            Value::InArena(stored)
        };
        self.added += usize::from(self.homes.slot(home, free).fill(key, value));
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
        match table.homes().find(key, home, 0) {
            Ok(Value::Inline(found, count)) => lanes.extend(&found[..count]),
            Ok(Value::InArena(entry)) => _ = table.read(entry, word, &mut lanes),
            Err(_) => {}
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
        table
            .writer(Table::cells_for(word.len(), 3))
            .insert(key, (0, 0), word, &[7, 8, 9]);
        assert_eq!(lanes_of(&table, key, 0, word), [7, 8, 9]);
        assert!(lanes_of(&table, key, 0, other).is_empty());
    }

    #[test]
    fn words_with_one_home_fill_only_a_few_slots() {
        let table = Table::new(1024, Arc::new(Arena::new(4096))).unwrap();
        let words = (0_u32..).map(|number| (number, number.to_string().into_bytes()));
        let colliding = words.filter(|(_, word)| table.homes().of(key_of(&table, word)) == 640);
        for (nth, (id, word)) in colliding.take(100).enumerate() {
            let key = key_of(&table, &word);
            table.writer(0).insert(key, (640, 0), &word, &[id]);
            let expected = if nth < MOST_PROBES { vec![id] } else { vec![] };
            assert_eq!(lanes_of(&table, key, 640, &word), expected);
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
