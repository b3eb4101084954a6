//! Merging many words at once.
//!
//! In one word, each merge waits for the table look-ups of the merge before it. Here the words are
//! cut into short runs of symbols, and each round makes one merge in every run, so the look-ups of
//! a round overlap.

use std::hint::select_unpredictable;

use super::ranks::{Probe, RankTable};
use super::seeds::Seeds;
use super::{Bpe, NO_ID, Symbol, heap, push_tokens};
use crate::model::Token;
use crate::simd::{low_bits, vectorized};
use crate::text::Spelling;
use crate::{Result, Span};

/// Ranks that one step of the search for the lowest reads.
const LANES: usize = 16;
/// The most symbols in a run: one bit each in [`Run::alive`].
const LONGEST_RUN: usize = 64;
/// Places for the runs that are merged together. It keeps them in the first-level cache.
const GROUP: usize = 1024;

/// The tables for [`Batch::tokenize`], which depend on how words are spelled.
pub struct Batch {
    seeds: Seeds,
    spelling: Spelling,
    /// With `ignore_merges`, the length of the longest token.
    whole_word_limit: usize,
}

#[derive(Clone, Copy)]
struct Run {
    /// Its first symbol.
    start: u32,
    /// Its first place in the group's arrays.
    place: u16,
    /// How many steps of [`LANES`] cover it.
    steps: u16,
    alive: u64,
}

/// A look-up under way, and the place and position in its run that it is for.
#[derive(Clone, Copy, Default)]
struct Pending {
    probe: Probe,
    place: u16,
    position: u16,
}

#[derive(Default)]
pub struct Workspace {
    symbols: Vec<Symbol>,
    /// Each word's symbols, or none if it is left to the caller.
    words: Vec<Span>,
    group: Group,
}

struct Group {
    runs: Vec<Run>,
    places: usize,
    pending: Vec<Pending>,
    /// For each symbol: the rank of its merge with the next, above its position in its run.
    order: Box<[u32; GROUP + LANES]>,
    merged: Box<[u32; GROUP]>,
}

impl Default for Group {
    fn default() -> Self {
        let (order, merged) = (Box::new([0; GROUP + LANES]), Box::new([0; GROUP]));
        Self { runs: Vec::new(), places: 0, pending: Vec::new(), order, merged }
    }
}

impl Batch {
    pub fn new(bpe: &Bpe, spelling: Spelling) -> Result<Option<Self>> {
        let lengths = bpe.spec.vocab.iter().map(|(token, _)| token.len());
        let whole_word_limit = bpe.spec.ignore_merges.then(|| lengths.max()).flatten().unwrap_or(0);
        let seeds = Seeds::new(bpe, spelling)?.filter(|_| bpe.dropout().is_none());
        Ok(seeds.map(|seeds| Self { seeds, spelling, whole_word_limit }))
    }

    /// Appends each word's tokens to `out`, and their range to `ranges`. Spans count unspelled
    /// bytes. A word with an unknown character gets an empty range, for the definition to handle.
    pub fn tokenize(
        &self,
        bpe: &Bpe,
        (text, words): (&str, &[Span]),
        space: &mut super::Workspace,
        (out, ranges): (&mut Vec<Token>, &mut Vec<Span>),
    ) {
        let bytes: usize = words.iter().map(|word| word.len()).sum();
        self.seeds.prepare(bpe, bytes);
        let super::Workspace { text: spelled, heap, batch, .. } = space;
        let Workspace { symbols, words: seeded, group } = batch;
        symbols.resize(symbols.len().max(bytes + words.len() + 3), Symbol::default());
        seeded.clear();
        vectorized(
            #[inline(always)]
            || {
                let mut used = 0;
                for word in words {
                    let count = self.seed(bpe, &text[word.range()], spelled, &mut symbols[used..]);
                    seeded.push(Span::new(used, used + count));
                    used += count;
                }
                for word in seeded.iter() {
                    let (mut start, end) = (word.start as usize, word.end as usize);
                    while end - start > 1 {
                        let len = run_length(bpe, &symbols[start..end]);
                        if len > LONGEST_RUN {
                            heap::merge(&bpe.ranks, &mut symbols[start..start + len], None, heap);
                        } else {
                            if group.places + LONGEST_RUN > GROUP {
                                group.merge(&bpe.ranks, symbols);
                            }
                            group.add(&bpe.ranks, start, &symbols[start..start + len]);
                        }
                        start += len;
                    }
                }
                group.merge(&bpe.ranks, symbols);
                for word in seeded.iter() {
                    let first = out.len();
                    push_tokens(&symbols[word.range()], out);
                    ranges.push(Span::new(first, out.len()));
                }
            },
        );
    }

    #[inline(always)]
    fn seed(&self, bpe: &Bpe, word: &str, spelled: &mut String, out: &mut [Symbol]) -> usize {
        if word.len() <= self.whole_word_limit
            && let Some(id) = bpe.spec.vocab.id(self.spelling.of_word(word, spelled))
        {
            out[0] = Symbol { id, end: word.len() as u32 };
            return 1;
        }
        self.seeds.write(bpe, word.as_bytes(), out).unwrap_or(0)
    }
}

/// How many of `symbols` to merge as one run: about [`LANES`] if no merge can cross near there.
#[inline(always)]
fn run_length(bpe: &Bpe, symbols: &[Symbol]) -> usize {
    let Some(joins) = (symbols.len() > 2 * LANES).then(|| bpe.joins()).flatten() else {
        return symbols.len();
    };
    let mut lengths = (LANES / 2..=LANES).rev().chain(LANES + 1..symbols.len());
    lengths
        .find(|&len| !joins.may_join(symbols[len - 1].id, symbols[len].id))
        .unwrap_or(symbols.len())
}

impl Group {
    #[inline(always)]
    fn add(&mut self, ranks: &RankTable, start: usize, symbols: &[Symbol]) {
        let (place, steps) = (self.places, symbols.len().div_ceil(LANES));
        for step in 0..steps {
            self.order[place + step * LANES..][..LANES].fill(u32::MAX);
        }
        self.pending.extend(symbols.windows(2).enumerate().map(|(position, pair)| Pending {
            probe: ranks.start(pair[0].id, pair[1].id),
            place: (place + position) as u16,
            position: position as u16,
        }));
        let alive = low_bits(symbols.len());
        self.runs.push(Run {
            start: start as u32,
            place: place as u16,
            steps: steps as u16,
            alive,
        });
        self.places += steps * LANES;
    }

    #[inline(always)]
    fn merge(&mut self, ranks: &RankTable, symbols: &mut [Symbol]) {
        let Self { runs, pending, order, merged, .. } = self;
        while !runs.is_empty() {
            for &Pending { probe, place, position } in pending.iter() {
                let outcome = ranks.finish(probe);
                // No outcome has a rank of all ones, which stays above every real one.
                order[usize::from(place) % GROUP] = outcome.rank() << 6 | u32::from(position);
                merged[usize::from(place) % GROUP] = outcome.merged();
            }
            pending.clear();
            let mut kept = 0;
            for index in 0..runs.len() {
                let mut run = runs[index];
                let place = usize::from(run.place);
                let mut lowest = u32::MAX;
                for step in 0..usize::from(run.steps) {
                    let lanes = &order[(place + step * LANES) % GROUP..][..LANES];
                    lowest = lanes.iter().fold(lowest, |lowest, &lane| lowest.min(lane));
                }
                if lowest >> 6 == u32::MAX >> 6 {
                    continue;
                }
                let at = lowest as usize % LONGEST_RUN;
                let (earlier, later) = (run.alive & ((1 << at) - 1), run.alive & (!1 << at));
                let right = later.trailing_zeros() as usize;
                run.alive &= !(1 << right);
                // A missing neighbour is played by the symbol just absorbed, which merges with none.
                let next =
                    select_unpredictable(later & (later - 1) == 0, later, later & (later - 1));
                let previous =
                    select_unpredictable(earlier == 0, right, (earlier | 1).ilog2() as usize);
                let symbols = &mut symbols[run.start as usize..];
                let id = merged[(place + at) % GROUP];
                symbols[at] = Symbol { id, end: symbols[right].end };
                symbols[right].id = NO_ID;
                order[(place + right) % GROUP] = u32::MAX;
                let look_up = |position: usize, left, right| Pending {
                    probe: ranks.start(left, right),
                    place: (place + position) as u16,
                    position: position as u16,
                };
                let after = symbols[next.trailing_zeros() as usize].id;
                pending
                    .extend([look_up(previous, symbols[previous].id, id), look_up(at, id, after)]);
                runs[kept] = run;
                kept += 1;
            }
            runs.truncate(kept);
        }
        self.places = 0;
    }
}
