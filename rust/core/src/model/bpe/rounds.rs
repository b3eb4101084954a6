//! Merging many short runs of symbols at once.
//!
//! In one word, each merge waits for the table look-ups of the merge before it. Here a round makes
//! one merge in every run, so the look-ups of a round overlap.
//!
//! Against a heap for each run, that doubles the speed of a whole encode, on English and CJK alike.

use std::hint::select_unpredictable;

use super::packed::{self, DEAD, PackedSymbol, WORD_END};
use super::ranks::{EMPTY, MergeEntry, NO_MERGE, RankTable, RankView, SPARE_BITS, filter_bits};
use crate::simd::{Block, Kernel, dispatch, low_bits, pop_lowest};

/// A place takes the spare bits of an order.
const PLACES: usize = 1 << SPARE_BITS;
// Links hold a place in 16 bits, and columns are filled in whole steps.
const _: () = assert!(PLACES < 1 << u16::BITS && PLACES.is_multiple_of(LANES));

/// Columns a whole number of pages apart would make the CPU take their loads and stores for each
/// other's. The room also lets a search read [`LANES`] from any place.
const COLUMN: usize = PLACES + 6 * LANES;

/// The most symbols in one call, with a place to spare at each end.
pub const MOST_SYMBOLS: usize = PLACES - 2;

/// Pairs that one step of the search for the lowest rank reads.
pub const LANES: usize = 16;

/// The CPU overlaps about this many look-ups by itself, with no prefetching.
const OVERLAPPED: usize = 16;

/// Symbols that no merge can leave: where they start, and how many pairs they make.
#[derive(Clone, Copy)]
pub struct Run {
    pub start: u16,
    pub pairs: u16,
}

/// The symbols as a linked list. A pair belongs to its right symbol, which survives their merge.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct Rounds {
    symbols: [PackedSymbol; COLUMN],
    previous: [u16; COLUMN],
    next: [u16; COLUMN],
    /// Each pair's rank above its place, so the lowest is the next to merge.
    order: [u32; COLUMN],
    entries: [MergeEntry; COLUMN],
    /// The order of the pair that each run merges in this round.
    chosen: [u32; COLUMN],
    /// The pairs that wait to be looked up, in columns so that vectors can hash them.
    lefts: [PackedSymbol; COLUMN],
    rights: [PackedSymbol; COLUMN],
    places: [u16; COLUMN],
    hashes: [u32; COLUMN],
    buckets: [u32; COLUMN],
    /// The number of each pair's word in the filter, and then that word.
    filter_words: [u32; COLUMN],
    /// The pairs that the filter let through.
    passed: [u16; COLUMN],
}

impl Default for Rounds {
    fn default() -> Self {
        bytemuck::Zeroable::zeroed()
    }
}

struct MergeRuns<'a, const FILTERS: bool> {
    rounds: &'a mut Rounds,
    table: RankView<'a>,
    symbols: &'a mut [PackedSymbol],
    runs: &'a mut [Run],
}

impl<const FILTERS: bool> Kernel for MergeRuns<'_, FILTERS> {
    type Output = ();

    #[inline(always)]
    fn run<B: Block>(self) {
        self.rounds
            .run::<B, FILTERS>(self.table, self.symbols, self.runs);
    }
}

impl Rounds {
    /// Makes every merge in `runs`, which is left empty. With `tables_are_cold` the filter is
    /// skipped: it would only add a wait for memory before the wait for the bucket.
    pub fn merge(
        &mut self,
        ranks: &RankTable,
        tables_are_cold: bool,
        symbols: &mut [PackedSymbol],
        runs: &mut Vec<Run>,
    ) {
        let Some(table) = ranks.packed() else { return };
        match tables_are_cold {
            _ if runs.is_empty() => {}
            true => dispatch(MergeRuns::<false> {
                rounds: self,
                table,
                symbols,
                runs,
            }),
            false => dispatch(MergeRuns::<true> {
                rounds: self,
                table,
                symbols,
                runs,
            }),
        }
        runs.clear();
    }

    #[inline(always)]
    fn run<B: Block, const FILTERS: bool>(
        &mut self,
        table: RankView<'_>,
        symbols: &mut [PackedSymbol],
        mut runs: &mut [Run],
    ) {
        let count = symbols.len();
        self.symbols[0] = DEAD;
        self.symbols[count + 1] = DEAD;
        self.symbols[1..=count].copy_from_slice(symbols);
        for place in 0..(count + 2).next_multiple_of(LANES).min(PLACES) {
            self.previous[place] = (place as u16).wrapping_sub(1);
            self.next[place] = place as u16 + 1;
            self.lefts[place] = self.symbols[place];
            self.order[place] = u32::MAX;
            self.places[place] = place as u16 + 1;
        }
        self.rights[..count].copy_from_slice(symbols);
        let mut waiting = count;
        while !runs.is_empty() {
            self.look_up::<B, FILTERS>(table, waiting);
            // Runs that are finished drop out, and the others keep their lowest pair's order.
            let mut kept = 0;
            for index in 0..runs.len() {
                B::one_turn_at_a_time();
                let order = self.lowest::<B>(runs[index]);
                runs[kept] = runs[index];
                self.chosen[kept % PLACES] = order;
                kept += usize::from(order < NO_MERGE);
            }

            for index in 0..kept.min(PLACES / 2) {
                self.merge_pair(table, index);
            }
            runs = &mut runs[..kept];
            waiting = 2 * kept;
        }
        symbols.copy_from_slice(&self.symbols[1..=count]);
    }

    /// Sets the order of each waiting pair that has a merge.
    #[inline(always)]
    fn look_up<B: Block, const FILTERS: bool>(&mut self, table: RankView<'_>, waiting: usize) {
        let padded = waiting.next_multiple_of(B::WORDS).min(PLACES);
        for first in (0..padded).step_by(B::WORDS) {
            B::one_turn_at_a_time();
            for index in first..first + B::WORDS {
                let left = self.lefts[index];
                let right = self.rights[index];
                let (hash, bucket) = table.hasher().of(left, right);
                let is_pair = packed::id(left).max(packed::id(right)) < WORD_END;
                self.hashes[index] = hash;
                self.buckets[index] = select_unpredictable(is_pair, bucket, EMPTY);
                if FILTERS {
                    self.filter_words[index] =
                        select_unpredictable(is_pair, table.hasher().filter_word(hash), EMPTY);
                }
            }
        }
        if FILTERS {
            for nth in 0..self.filter::<B>(table, waiting).min(PLACES) {
                self.answer::<B>(table, usize::from(self.passed[nth]) % PLACES);
            }
        } else {
            if waiting > OVERLAPPED {
                self.buckets[..waiting]
                    .iter()
                    .for_each(|&bucket| table.prefetch(bucket));
            }
            for index in 0..waiting.min(PLACES) {
                self.answer::<B>(table, index);
            }
        }
    }

    /// Lists the pairs that pass and starts fetching their buckets, and gives their number.
    #[inline(always)]
    fn filter<B: Block>(&mut self, table: RankView<'_>, waiting: usize) -> usize {
        let words = &mut self.filter_words[..waiting.next_multiple_of(8)];
        let mut count = 0;
        for eight in words.as_chunks_mut::<8>().0 {
            B::one_turn_at_a_time();
            for word in eight {
                *word = table.filter()[*word as usize];
            }
        }
        for (first, words) in (0..).step_by(64).zip(words.chunks(64)) {
            let vectors = words
                .as_chunks::<8>()
                .0
                .iter()
                .zip(self.hashes[first..].as_chunks::<8>().0);
            let mut passed = 0;
            for ((words, hashes), shift) in vectors.zip((0..64).step_by(8)) {
                B::one_turn_at_a_time();
                let mut missing = [0; 8];
                for lane in 0..8 {
                    missing[lane] = filter_bits(hashes[lane]) & !words[lane];
                }
                passed |= u64::from(B::equal_words(&missing, 0)) << shift;
            }
            passed &= low_bits(waiting - first);
            while passed != 0 {
                let index = (first + pop_lowest(&mut passed)) % PLACES;
                table.prefetch(self.buckets[index]);
                self.passed[count % PLACES] = index as u16;
                count += 1;
            }
        }
        count
    }

    #[inline(always)]
    fn answer<B: Block>(&mut self, table: RankView<'_>, index: usize) {
        let pair = || {
            (
                packed::id(self.lefts[index]),
                packed::id(self.rights[index]),
            )
        };
        let entry = table.entry::<B>(self.hashes[index], self.buckets[index], pair);
        let place = usize::from(self.places[index]) % PLACES;
        self.order[place] = entry.order() | place as u32;
        self.entries[place] = entry;
    }

    #[inline(always)]
    fn lowest<B: Block>(&self, run: Run) -> u32 {
        let mut place = usize::from(run.start) + 2;
        let mut pairs = usize::from(run.pairs);
        let mut lowest = u32::MAX;
        loop {
            let orders = &self.order[place % PLACES..].as_chunks().0[0];
            lowest = lowest.min(B::lowest(orders, pairs));
            if pairs <= LANES {
                return lowest;
            }
            place += LANES;
            pairs -= LANES;
        }
    }

    /// Makes the merge that a run chose, and sets its two new pairs waiting.
    #[inline(always)]
    fn merge_pair(&mut self, table: RankView<'_>, run: usize) {
        let order = self.chosen[run];
        let symbols = &mut self.symbols;
        let right = order as usize % PLACES;
        let left = usize::from(self.previous[right]) % PLACES;
        let before = usize::from(self.previous[left]) % PLACES;
        let after = usize::from(self.next[right]) % PLACES;
        let pair = (symbols[left], symbols[right]);
        let id = table.merged(self.entries[right], || {
            (packed::id(pair.0), packed::id(pair.1))
        });
        let merged = packed::merged(pair.0, pair.1, id);
        symbols[left] = DEAD;
        symbols[right] = merged;
        self.previous[right] = before as u16;
        self.next[before] = right as u16;
        self.order[left] = u32::MAX;
        self.order[right] = u32::MAX;
        self.order[after] = u32::MAX;
        let first = 2 * run;
        let second = 2 * run + 1;
        self.lefts[first] = symbols[before];
        self.rights[first] = merged;
        self.lefts[second] = merged;
        self.rights[second] = symbols[after];
        self.places[first] = right as u16;
        self.places[second] = after as u16;
    }
}
