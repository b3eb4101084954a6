//! Merging many short runs of symbols at once.
//!
//! In one word, each merge waits for the table look-ups of the merge before it. Here a round makes
//! one merge in every run, so the look-ups of a round overlap.

use super::ranks::{Packed, Probe, RANK_BITS, RankTable};
use super::{NO_ID, Symbol};
use crate::simd::{Block, Kernel, dispatch};

/// A place takes the bits of a `u32` that a rank leaves.
const PLACE_BITS: u32 = 32 - RANK_BITS;
const PLACES: usize = 1 << PLACE_BITS;

/// The most symbols in one call, with a place to spare at each end.
pub const MOST_SYMBOLS: usize = PLACES - 2;

/// Pairs that one step of the search for the lowest rank reads.
pub const LANES: usize = 16;

/// Read from `LANES - n`, it hides all lanes but the first `n`.
const HIDDEN: [u32; 2 * LANES] = {
    let (mut hidden, mut lane) = ([0; 2 * LANES], LANES);
    while lane < 2 * LANES {
        hidden[lane] = u32::MAX;
        lane += 1;
    }
    hidden
};

/// Symbols that no merge can leave: where they start, and how many pairs they make.
#[derive(Clone, Copy)]
pub struct Run {
    pub start: u16,
    pub pairs: u16,
}

/// The symbols as a linked list. A pair belongs to its right symbol, which survives their merge.
pub struct Rounds {
    ids: [u32; PLACES],
    previous: [u16; PLACES],
    next: [u16; PLACES],
    /// Each pair's rank above its place, so the lowest is the next to merge.
    order: [u32; PLACES + LANES],
    /// The pairs that wait to be looked up, with their places.
    probes: [Probe; PLACES],
    probed: [u16; PLACES],
    /// The order of the pair that each run merges in this round.
    chosen: [u32; PLACES],
}

impl Default for Rounds {
    fn default() -> Self {
        let probes = [Probe::default(); PLACES];
        Self {
            ids: [0; _],
            previous: [0; _],
            next: [0; _],
            order: [0; _],
            probes,
            probed: [0; _],
            chosen: [0; _],
        }
    }
}

impl Rounds {
    /// Makes every merge in `runs`, which is left empty.
    pub fn merge(&mut self, ranks: &RankTable, symbols: &mut [Symbol], runs: &mut Vec<Run>) {
        struct Merge<'a>(&'a mut Rounds, &'a RankTable, &'a mut [Symbol], &'a mut Vec<Run>);
        impl Kernel for Merge<'_> {
            type Output = ();
            #[inline(always)]
            fn run<B: Block>(self) {
                self.0.run::<B>(self.1, self.2, self.3);
            }
        }
        dispatch(Merge(self, ranks, symbols, runs));
    }

    #[inline(always)]
    fn run<B: Block>(&mut self, ranks: &RankTable, symbols: &mut [Symbol], runs: &mut Vec<Run>) {
        let Some(packed) = ranks.packed().filter(|_| !runs.is_empty()) else { return };
        let count = symbols.len().min(MOST_SYMBOLS);
        (self.ids[0], self.ids[count + 1]) = (NO_ID, NO_ID);
        self.ids[1..].iter_mut().zip(&*symbols).for_each(|(id, symbol)| *id = symbol.id);
        for place in 0..count + 2 {
            (self.previous[place], self.next[place]) =
                ((place as u16).wrapping_sub(1), place as u16 + 1);
        }
        let mut waiting = 0;
        for place in 1..=count {
            self.ask(packed, place, (self.ids[place - 1], self.ids[place]), &mut waiting);
        }
        while !runs.is_empty() {
            self.answer::<B>(packed, std::mem::take(&mut waiting));
            let (live, mut kept) = (runs.as_mut_slice(), 0);
            // Runs that are finished drop out, and the others keep their lowest pair's order.

            for index in 0..live.len() {
                let order = self.lowest(live[index]);
                (live[kept], self.chosen[kept % PLACES]) = (live[index], order);
                kept += usize::from(order < u32::MAX << PLACE_BITS);
            }
            runs.truncate(kept);
            self.chosen[..kept]
                .iter()
                .for_each(|order| packed.prefetch_merged(order >> PLACE_BITS));
            for index in 0..kept.min(PLACES) {
                self.merge_pair(packed, self.chosen[index], &mut waiting);
            }
        }
        symbols.iter_mut().zip(&self.ids[1..]).for_each(|(symbol, &id)| symbol.id = id);
    }

    #[inline(always)]
    fn ask(
        &mut self,
        packed: Packed<'_>,
        place: usize,
        (left, right): (u32, u32),
        waiting: &mut usize,
    ) {
        let probe = packed.probe(left, right);
        self.order[place % PLACES] = u32::MAX;
        (self.probes[*waiting % PLACES], self.probed[*waiting % PLACES]) = (probe, place as u16);
        packed.prefetch_filter(probe);
        *waiting += 1;
    }

    #[inline(always)]
    fn answer<B: Block>(&mut self, packed: Packed<'_>, waiting: usize) {
        let mut passed = 0;
        for index in 0..waiting.min(PLACES) {
            let probe = self.probes[index];
            (self.probes[passed % PLACES], self.probed[passed % PLACES]) =
                (probe, self.probed[index]);
            passed += usize::from(packed.may_have(probe));
        }
        let probes = &self.probes[..passed];
        probes.iter().for_each(|&probe| packed.prefetch(probe));
        for (&probe, &place) in probes.iter().zip(&self.probed) {
            self.order[usize::from(place) % PLACES] =
                packed.rank::<B>(probe) << PLACE_BITS | u32::from(place);
        }
    }

    #[inline(always)]
    fn lowest(&self, run: Run) -> u32 {
        let (mut place, mut pairs) = (usize::from(run.start) + 2, usize::from(run.pairs));
        let mut lowest = u32::MAX;
        loop {
            let hidden = &HIDDEN[LANES - pairs.min(LANES)..][..LANES];
            let lanes = self.order[place % PLACES..][..LANES].iter().zip(hidden);
            lowest = lanes.fold(lowest, |lowest, (order, hidden)| lowest.min(order | hidden));
            if pairs <= LANES {
                return lowest;
            }
            (place, pairs) = (place + LANES, pairs - LANES);
        }
    }

    #[inline(always)]
    fn merge_pair(&mut self, packed: Packed<'_>, order: u32, waiting: &mut usize) {
        let right = order as usize % PLACES;
        let left = usize::from(self.previous[right]) % PLACES;
        let (before, after) =
            (usize::from(self.previous[left]) % PLACES, usize::from(self.next[right]) % PLACES);
        let id = packed.merged(order >> PLACE_BITS, || (self.ids[left], self.ids[right]));
        (self.ids[left], self.ids[right], self.order[left]) = (NO_ID, id, u32::MAX);
        (self.previous[right], self.next[before]) = (before as u16, right as u16);
        self.ask(packed, right, (self.ids[before], id), waiting);
        self.ask(packed, after, (id, self.ids[after]), waiting);
    }
}
