//! Merging a few words, such as the new ones of a short text.
//!
//! They can't fill the vectors of [`Rounds`](super::rounds::Rounds), so each merge waits for all the
//! stages of the one before. Here only its own two look-ups stand between a merge and the next.

use std::hint::select_unpredictable;

use super::Bpe;
use super::ascii_pairs::AsciiPairs;
use super::packed::{self, DEAD, Packed};
use super::ranks::{EMPTY, Entry, NO_MERGE, Parts, SPARE_BITS};
use super::seeds::Seeds;
use crate::Span;
use crate::model::{ID_MASK, LONGEST_WORD, Lane, Share, WordTokens};
use crate::simd::{Block, Kernel, pop_lowest};

/// With more words than this, rounds are quicker.
pub const FEW: usize = 6;

/// One for each bit of a mask. The last is never a symbol's, and stands for what precedes the word.
const PLACES: usize = u32::BITS as usize;

/// The most bytes in a word. Its seeds need room for three more.
pub const LONGEST: usize = PLACES - 4;

/// Two neighbours, and where the merge table would have them.
#[derive(Clone, Copy)]
struct Pair {
    symbols: (Packed, Packed),
    hash: u32,
    home: u32,
}

impl Pair {
    #[inline(always)]
    fn new(table: Parts<'_>, left: Packed, right: Packed) -> Self {
        let (hash, home) = table.places.of(left, right);
        let home = select_unpredictable((left != DEAD) & (right != DEAD), home, EMPTY);
        Self {
            symbols: (left, right),
            hash,
            home,
        }
    }

    #[inline(always)]
    fn entry<B: Block>(self, table: Parts<'_>) -> Entry {
        let Self {
            symbols: (left, right),
            hash,
            home,
        } = self;
        table.entry::<B>((hash, home), || (packed::id(left), packed::id(right)))
    }
}

/// One merge.
struct Step {
    /// Of its two symbols, and of the one after them.
    places: [usize; 3],
    merged: Packed,
    new_pairs: [Pair; 2],
}

// An order has room for a place, and a word's lengths never wrap.
const _: () = assert!(PLACES <= 1 << SPARE_BITS && LONGEST <= LONGEST_WORD);

/// A word being merged. A pair belongs to its right symbol, which survives their merge.
#[derive(bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Word {
    symbols: [Packed; PLACES],
    /// Each pair's rank above its place, so the lowest is the next to merge.
    order: [u32; PLACES],
    entries: [Entry; PLACES],
    /// The places of the symbols that are left, and the one after them.
    alive: u32,
    lowest: u32,
}

impl Default for Word {
    fn default() -> Self {
        bytemuck::Zeroable::zeroed()
    }
}

impl Word {
    /// Where the first symbols go.
    #[inline(always)]
    fn room(&mut self) -> &mut [Packed] {
        &mut self.symbols[..PLACES - 1]
    }

    #[inline(always)]
    fn reset(&mut self, count: usize) {
        (self.symbols[count], self.symbols[PLACES - 1]) = (DEAD, DEAD);
        (self.order, self.alive) = ([u32::MAX; PLACES], (2 << count) - 1);
    }

    /// Looks up the pairs of the first `count` symbols.
    #[inline(always)]
    fn start<B: Block>(&mut self, table: Parts<'_>, count: usize) {
        self.reset(count);
        let mut lowest = u32::MAX;
        for place in 1..count {
            let pair = Pair::new(table, self.symbols[place - 1], self.symbols[place]);
            lowest = lowest.min(self.note(place, pair.entry::<B>(table)));
        }
        self.lowest = lowest;
    }

    /// Starts from the bytes of `word`, and says whether that is right: they must be ASCII.
    #[inline(always)]
    fn start_ascii(&mut self, pairs: &AsciiPairs, word: &[u8]) -> bool {
        self.reset(word.len());
        let (mut lowest, mut all_bits) = (u32::MAX, word[0]);
        self.symbols[0] = pairs.symbol(word[0]);
        for place in 1..word.len() {
            self.symbols[place] = pairs.symbol(word[place]);
            lowest = lowest.min(self.note(place, pairs.entry(word[place - 1], word[place])));
            all_bits |= word[place];
        }
        self.lowest = lowest;
        all_bits.is_ascii()
    }

    /// Notes what the pair at `place` merges to, and gives its order.
    #[inline(always)]
    fn note(&mut self, place: usize, entry: Entry) -> u32 {
        (self.order[place], self.entries[place]) = (entry.order() | place as u32, entry);
        self.order[place]
    }

    /// What merging the pair with this order would do.
    #[inline(always)]
    fn step(&self, table: Parts<'_>, order: u32) -> Step {
        let last_of = |places: u32| 31_usize.wrapping_sub(places.leading_zeros() as usize) % PLACES;
        let right = order as usize % PLACES;
        let earlier = self.alive & ((1 << right) - 1);
        let left = last_of(earlier);
        let before = self.symbols[last_of(earlier ^ 1 << left)];
        let next = (self.alive & (!1 << right)).trailing_zeros() as usize % PLACES;
        let pair = (self.symbols[left], self.symbols[right]);
        let id = table.merged(self.entries[right], || {
            (packed::id(pair.0), packed::id(pair.1))
        });
        Step {
            places: [left, right, next],
            merged: packed::merged(pair, id),
            new_pairs: [
                Pair::new(table, before, id),
                Pair::new(table, id, self.symbols[next]),
            ],
        }
    }

    #[inline(always)]
    fn merge_lowest<B: Block>(&mut self, table: Parts<'_>) {
        let Step {
            places: [left, right, next],
            merged,
            new_pairs,
        } = self.step(table, self.lowest);
        new_pairs.iter().for_each(|pair| table.prefetch(pair.home));
        (self.symbols[right], self.alive) = (merged, self.alive ^ 1 << left);
        (self.order[left], self.order[right], self.order[next]) = (u32::MAX, u32::MAX, u32::MAX);
        let others = B::lowest(&self.order);
        if others < NO_MERGE {
            // That merge often comes next, and then its buckets have been fetched along with these.
            self.step(table, others)
                .new_pairs
                .iter()
                .for_each(|pair| table.prefetch(pair.home));
        }
        let first = self.note(right, new_pairs[0].entry::<B>(table));
        let second = self.note(next, new_pairs[1].entry::<B>(table));
        self.lowest = others.min(first).min(second);
    }

    /// Appends the symbols that are left.
    #[inline(always)]
    fn push_lanes(&self, lanes: &mut Vec<Lane>) {
        let (mut places, mut lane) = (u64::from(self.alive), 0);
        lanes.extend((1..self.alive.count_ones()).map(|_| {
            lane = self.symbols[pop_lowest(&mut places) % PLACES].wrapping_add(lane & !ID_MASK);
            lane
        }));
    }
}

/// Makes every merge. The words take turns, so that their waits for memory overlap.
#[inline(always)]
fn merge<B: Block>(table: Parts<'_>, words: &mut [Word]) {
    let mut has_merged = true;
    while std::mem::take(&mut has_merged) {
        for word in words.iter_mut().filter(|word| word.lowest < NO_MERGE) {
            word.merge_lowest::<B>(table);
            has_merged = true;
        }
    }
}

/// Appends the tokens of some unspelled words, and sets the share of each that has only known
/// characters. Each word has from one to [`LONGEST`] bytes, and `merging` has one item for each.
pub struct InTurns<'a> {
    pub seeds: &'a Seeds,
    pub ascii_pairs: Option<&'a AsciiPairs>,
    pub bpe: &'a Bpe,
    pub unspelled: (&'a [u8], &'a [Span]),
    pub merging: &'a mut [Word],
    pub results: (&'a mut WordTokens, &'a mut [Share]),
}

impl Kernel for InTurns<'_> {
    type Output = ();

    #[inline(always)]
    fn run<B: Block>(self) {
        let Self {
            seeds,
            ascii_pairs,
            bpe,
            unspelled: (text, words),
            merging,
            results: (out, shares),
        } = self;
        let Some(table) = bpe.ranks.packed() else {
            return;
        };
        for (word, merging) in words.iter().zip(&mut *merging) {
            let word = &text[word.range()];
            if !ascii_pairs.is_some_and(|pairs| merging.start_ascii(pairs, word)) {
                seeds.prepare(bpe, word.len());
                let seeded = seeds.write(bpe, word, merging.room());
                merging.start::<B>(table, seeded.map_or(0, |(count, _)| count));
            }
        }
        merge::<B>(table, merging);
        for (merged, share) in merging.iter().zip(shares) {
            let first = out.lanes.len();
            merged.push_lanes(&mut out.lanes);
            if out.lanes.len() > first {
                *share = Share::Lanes(Span::new(first, out.lanes.len()));
            }
        }
    }
}
