//! The table of words that all threads share.
//!
//! A word has one [`Slot`]. If it is long or has many tokens, that points into the arena. There a long
//! word's bytes come before the tokens, so that whole words are compared and never only hashes.

use std::hash::BuildHasher;
use std::hint::select_unpredictable;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};

use super::arena::Arena;
use super::key::{Key, KeyText, SHORT};
use super::policy::{MOST_PROBES, is_worth_keeping};
use super::slot::{ArenaEntry, INLINE_TOKENS, Slot, SlotValue};
use crate::model::PackedToken;
use crate::simd::{Block, Pages, Wrapped, mix, prefetch};
use crate::{Result, Span};

pub struct WordTable {
    slots: Pages<Slot>,
    arena: Arc<Arena>,
    filled: AtomicUsize,
    replacer: AtomicU32,
    seeds: [u64; 3],
    hasher: foldhash::fast::RandomState,
}

/// What it takes to find a key's slots, as plain values that a loop can keep in registers.
///
/// A key's *bucket* is the offset in bytes of the first line that it may be in.
pub struct Buckets<'a> {
    lines: Wrapped<'a, Line>,
    seeds: [u64; 3],
}

/// The slots of one cache line.
type Line = [Slot; 2];
pub const LINE_BYTES: usize = size_of::<Line>();

/// The offset of the `nth` slot that a key may be in.
#[inline(always)]
fn probe(bucket: usize, nth: usize) -> usize {
    bucket ^ (nth * size_of::<Slot>())
}

impl Buckets<'_> {
    #[inline(always)]
    pub fn of(&self, key: Key) -> usize {
        self.of_hash(mix([key.low, key.high], self.seeds))
    }

    #[inline(always)]
    pub fn of_eight<B: Block>(&self, keys: [Key; 8]) -> [usize; 8] {
        let hashes = B::mix_eight(bytemuck::cast(keys), self.seeds);
        std::array::from_fn(|nth| self.of_hash(hashes[nth]))
    }

    /// The middle of a product is its best part.
    #[inline(always)]
    fn of_hash(&self, hash: u64) -> usize {
        self.lines.wrap((hash >> 14) as usize)
    }

    /// The `nth` slot that a key may be in.
    #[inline(always)]
    fn slot(&self, bucket: usize, nth: usize) -> &Slot {
        &self.lines.at(probe(bucket, nth))[nth % 2]
    }

    /// Starts fetching the `nth` line that a key may be in.
    #[inline(always)]
    pub fn prefetch(&self, bucket: usize, nth: usize) {
        self.lines.prefetch(probe(bucket, 2 * nth));
    }

    /// A key's tokens and their number, if they are inline in its first line.
    #[inline(always)]
    pub fn in_first_line(
        &self,
        key: Key,
        bucket: usize,
    ) -> Option<([PackedToken; INLINE_TOKENS], usize)> {
        let [first, second] = self.lines.at(bucket);
        select_unpredictable(first.may_hold(key), first, second).inline_tokens(key)
    }

    /// A key's value, or else how many of the slots that it may be in hold other keys.
    #[inline(always)]
    pub fn find(
        &self,
        key: Key,
        bucket: usize,
        from: usize,
    ) -> std::result::Result<SlotValue, usize> {
        for nth in from..MOST_PROBES {
            let slot = self.slot(bucket, nth);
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

/// Two tokens in each cell.
#[inline(always)]
fn pack(tokens: &[PackedToken]) -> impl Iterator<Item = u64> {
    tokens
        .chunks(2)
        .map(|pair| u64::from(pair[0]) | u64::from(pair[pair.len() - 1]) << 32)
}

#[inline(always)]
fn unpack(cell: u64) -> [PackedToken; 2] {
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

impl WordTable {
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

    #[inline(always)]
    pub(super) fn arena(&self) -> &Arena {
        &self.arena
    }

    /// The id of the process that is making the next table, if one is.
    #[inline(always)]
    pub(super) fn replacer(&self) -> &AtomicU32 {
        &self.replacer
    }

    /// A table of `slots` slots with the same words. Any added meanwhile may be left out.
    pub(super) fn grown(&self, slots: usize) -> Result<Self> {
        let mut next = Self::new(slots, Arc::clone(&self.arena))?;
        // With the same hashes the slots keep their order, so this writes memory in a few sequences.
        next.seeds = self.seeds;
        next.hasher = self.hasher.clone();
        let mut filled = 0;
        for (key, value) in self.slots.iter().filter_map(Slot::entry) {
            let bucket = next.buckets().of(key);
            let mut places = (0..MOST_PROBES).map(|nth| probe(bucket, nth) / size_of::<Slot>());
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
        let bytes = &text.bytes()[word.range()];
        if bytes.len() <= SHORT {
            text.short_key(word)
        } else if keeps_long && is_worth_keeping(bytes) {
            Key::long(self.hasher.hash_one(bytes), bytes.len())
        } else {
            Key::NONE
        }
    }

    #[inline(always)]
    pub fn buckets(&self) -> Buckets<'_> {
        Buckets {
            lines: Wrapped::new(self.slots.as_chunks().0),
            seeds: self.seeds,
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, entry: ArenaEntry) {
        let cells = self.arena.from(entry.position as usize).as_ptr();
        prefetch(cells);
        prefetch(cells.wrapping_add(7));
    }

    /// Appends an entry's tokens, unless it is for another word with the same hash.
    #[inline(always)]
    pub fn read(&self, entry: ArenaEntry, word: &[u8], tokens: &mut Vec<PackedToken>) -> bool {
        let expected = word_cells(word);
        let first = tokens.len();
        let count = entry.tokens as usize;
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
                tokens.extend_from_slice(pairs.as_flattened());
            }
            None => {
                let cells = cells[..count.div_ceil(2)].iter();
                tokens.extend(cells.flat_map(|cell| unpack(cell.load(Relaxed))));
            }
        }
        tokens.truncate(first + count);
        true
    }

    /// Adds the words with these numbers, but none that is there already or finds no room. It
    /// touches the shared counters only once.
    #[inline(always)]
    pub fn insert_all<'a>(
        &self,
        numbers: impl Iterator<Item = usize> + Clone,
        word_of: impl Fn(usize) -> Option<NewWord<'a>>,
    ) {
        let mut needed = 0;
        for nth in numbers.clone() {
            needed += word_of(nth).map_or(0, |word| word.cells());
        }
        let room = (needed > 0).then(|| self.arena.reserve(needed)).flatten();
        let (mut position, mut free_cells) = room.unwrap_or_default();
        let buckets = self.buckets();
        let mut added = 0;
        for nth in numbers {
            let Some(word) = word_of(nth) else { continue };
            let Some((cells, rest)) = free_cells.split_at_checked(word.cells()) else {
                continue;
            };
            let Err(free @ ..MOST_PROBES) = buckets.find(word.key, word.bucket, word.taken) else {
                continue;
            };
            let value = word.store(cells, position);
            position += cells.len();
            free_cells = rest;
            added += usize::from(buckets.slot(word.bucket, free).fill(word.key, value));
        }
        self.filled.fetch_add(added, Relaxed);
    }
}

/// A word on its way into the table.
pub struct NewWord<'a> {
    pub key: Key,
    pub bucket: usize,
    /// How many of the slots that it may be in are known to hold other words.
    pub taken: usize,
    pub text: &'a [u8],
    pub tokens: &'a [PackedToken],
}

impl NewWord<'_> {
    /// The cells of the arena that it needs.
    #[inline(always)]
    fn cells(&self) -> usize {
        match word_cell_count(self.text.len()) {
            0 if self.tokens.len() <= INLINE_TOKENS => 0,
            word_cells => word_cells + self.tokens.len().div_ceil(2),
        }
    }

    /// Fills its `cells`, which are at `position` in the arena, and gives what its slot holds.
    #[inline(always)]
    fn store(&self, cells: &[AtomicU64], position: usize) -> SlotValue {
        let count = self.tokens.len();
        if cells.is_empty() {
            return SlotValue::Inline(
                std::array::from_fn(|nth| self.tokens[nth.min(count - 1)]),
                count,
            );
        }
        let (text_cells, token_cells) = cells.split_at(word_cell_count(self.text.len()));
        for (cell, bytes) in text_cells.iter().zip(word_cells(self.text)) {
            cell.store(bytes, Relaxed);
        }
        for (cell, pair) in token_cells.iter().zip(pack(self.tokens)) {
            cell.store(pair, Relaxed);
        }
        SlotValue::InArena(ArenaEntry {
            position: position as u32,
            tokens: count as u32,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tokens_of(table: &WordTable, key: Key, bucket: usize, word: &[u8]) -> Vec<PackedToken> {
        let mut tokens = Vec::new();
        match table.buckets().find(key, bucket, 0) {
            Ok(SlotValue::Inline(found, count)) => tokens.extend(&found[..count]),
            Ok(SlotValue::InArena(entry)) => _ = table.read(entry, word, &mut tokens),
            Err(_) => {}
        }
        tokens
    }

    fn key_of(table: &WordTable, word: &[u8]) -> Key {
        table.key(&KeyText::new(word), Span::new(0, word.len()), true)
    }

    fn insert(table: &WordTable, text: &[u8], bucket: usize, tokens: &[PackedToken]) {
        let key = key_of(table, text);
        table.insert_all(0..1, |_| {
            Some(NewWord {
                key,
                bucket,
                taken: 0,
                text,
                tokens,
            })
        });
    }

    #[test]
    fn words_with_one_hash_are_told_apart() {
        let table = WordTable::new(64, Arc::new(Arena::new(4096))).unwrap();
        let word = b"a word of some length";
        let other = b"a word of same length";
        let key = key_of(&table, word);
        insert(&table, word, 0, &[7, 8, 9]);
        assert_eq!(tokens_of(&table, key, 0, word), [7, 8, 9]);
        assert!(tokens_of(&table, key, 0, other).is_empty());
    }

    #[test]
    fn words_with_one_home_fill_only_a_few_slots() {
        let table = WordTable::new(1024, Arc::new(Arena::new(4096))).unwrap();
        let words = (0_u32..).map(|number| (number, number.to_string().into_bytes()));
        let colliding = words.filter(|(_, word)| table.buckets().of(key_of(&table, word)) == 640);
        for (nth, (id, word)) in colliding.take(100).enumerate() {
            let key = key_of(&table, &word);
            insert(&table, &word, 640, &[id]);
            let expected = if nth < MOST_PROBES { vec![id] } else { vec![] };
            assert_eq!(tokens_of(&table, key, 640, &word), expected);
        }
        assert_eq!(table.len(), MOST_PROBES);
    }

    #[test]
    fn zero_bytes_match_no_empty_slot() {
        let table = WordTable::new(64, Arc::new(Arena::new(4096))).unwrap();
        for len in 1..=20 {
            let word = vec![0; len];
            assert!(tokens_of(&table, key_of(&table, &word), 0, &word).is_empty());
        }
    }
}
