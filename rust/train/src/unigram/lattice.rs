//! Every way to cut the distinct words into the current pieces.
//!
//! Pieces are only ever dropped, so matching is done once. Each place in the text names the longest
//! piece that starts there, and each piece names the longest one that it starts with. Following
//! that chain gives all the matches at a place, with no trie and no look at the text.

use std::ops::Range;

use crate::per_thread::PerThread;
use brisktok_core::Result;
use brisktok_core::UNKNOWN_PENALTY;
use brisktok_core::threads::{self, Interrupt};

/// The character between words, and the end of a chain of pieces.
pub(super) const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) struct ScoredPiece {
    /// The log probability.
    pub score: f64,
    /// A place where it occurs.
    pub start: u32,
    pub length: u32,
    /// The longest other piece that it starts with.
    pub shorter: u32,
}

impl ScoredPiece {
    pub(super) fn places(&self) -> Range<usize> {
        self.start as usize..(self.start + self.length) as usize
    }
}

pub(super) struct CountedWord {
    pub places: Range<u32>,
    pub count: u64,
}

pub(super) struct CorpusLattice {
    /// The code points of all words, each followed by [`NONE`].
    text: Vec<u32>,
    words: Vec<CountedWord>,
    /// The longest piece that starts at each place.
    longest: Vec<u32>,
    /// The live pieces, and then the dropped characters. Those stand in for the unknown token, so
    /// that every word can still be cut.
    pieces: Vec<ScoredPiece>,
    live: usize,
    lowest_score: f64,
}

impl CorpusLattice {
    pub(super) fn new(
        text: Vec<u32>,
        words: Vec<CountedWord>,
        longest: Vec<u32>,
        pieces: Vec<ScoredPiece>,
    ) -> Self {
        Self {
            text,
            words,
            longest,
            live: pieces.len(),
            pieces,
            lowest_score: 0.0,
        }
    }

    pub(super) fn pieces(&self) -> &[ScoredPiece] {
        &self.pieces
    }

    pub(super) fn live(&self) -> &[ScoredPiece] {
        &self.pieces[..self.live]
    }

    pub(super) fn lowest_score(&self) -> f64 {
        self.lowest_score
    }

    pub(super) fn text_of(&self, piece: &ScoredPiece) -> String {
        let codes = self.text[piece.places()].iter();
        codes.copied().filter_map(char::from_u32).collect()
    }

    /// The characters in the whole corpus, which no piece's count can exceed.
    pub(super) fn corpus_length(&self) -> u64 {
        let length = |word: &CountedWord| word.count * word.places.len() as u64;
        self.words.iter().map(length).sum()
    }

    /// The pieces that start at `place` with their numbers, longest first.
    #[inline]
    pub(super) fn matches(&self, place: usize) -> impl Iterator<Item = (u32, &ScoredPiece)> {
        let mut next = self.longest[place];
        std::iter::from_fn(move || {
            let piece = self.pieces.get(next as usize)?;
            Some((std::mem::replace(&mut next, piece.shorter), piece))
        })
    }

    /// Keeps only the pieces listed, in that order and with those scores.
    pub(super) fn retain(&mut self, kept: impl IntoIterator<Item = (usize, f64)>) {
        let mut numbers = vec![NONE; self.pieces.len()];
        let mut pieces = Vec::new();
        for (old, score) in kept {
            numbers[old] = pieces.len() as u32;
            pieces.push(ScoredPiece {
                score,
                ..self.pieces[old]
            });
        }
        self.live = pieces.len();
        self.lowest_score = pieces.iter().map(|piece| piece.score).fold(0.0, f64::min);
        for (number, piece) in numbers.iter_mut().zip(&self.pieces) {
            if *number == NONE && piece.length == 1 {
                *number = pieces.len() as u32;
                pieces.push(ScoredPiece {
                    score: self.lowest_score - UNKNOWN_PENALTY,
                    ..*piece
                });
            }
        }
        for old in 0..numbers.len() {
            let mut heir = old;
            while numbers[heir] == NONE {
                heir = self.pieces[heir].shorter as usize;
            }
            numbers[old] = numbers[heir];
        }
        let links = pieces
            .iter_mut()
            .map(|piece| &mut piece.shorter)
            .chain(&mut self.longest);
        links.for_each(|link| *link = numbers.get(*link as usize).copied().unwrap_or(NONE));
        self.pieces = pieces;
    }

    /// Sums what `tally` adds to each piece over all words, given a word's places and count. The
    /// sums are integers, so they don't depend on how the threads shared the work.
    pub(super) fn sum_over_words<S: Default + Send>(
        &self,
        interrupt: Interrupt<'_>,
        tally: impl Fn(Range<usize>, u64, &mut S, &mut [u64]) + Sync,
    ) -> Result<Vec<u64>> {
        let jobs = threads::group_rows(self.words.iter().map(|word| word.places.len()));
        let tallies = PerThread::<(S, Vec<u64>)>::default();
        let work = |job: usize| {
            tallies.with(|(scratch, sums)| {
                sums.resize(self.pieces.len(), 0);
                for CountedWord { places, count } in &self.words[jobs[job].clone()] {
                    let places = places.start as usize..places.end as usize;
                    tally(places, *count, scratch, sums);
                }
            });
            Ok(())
        };
        threads::run_in_order(jobs.len(), interrupt, work, Ok)?;
        let mut totals = vec![0; self.pieces.len()];
        for (_, sums) in tallies.into_all() {
            for (total, sum) in totals.iter_mut().zip(sums) {
                *total += sum;
            }
        }
        Ok(totals)
    }
}
