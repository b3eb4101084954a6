//! The first pieces: all characters, and the repeated substrings of the distinct words.
//!
//! A substring qualifies if its occurrences are followed by at least two different characters,
//! the end of a word being one. These are the inner nodes of the words' suffix tree. Only the top
//! few levels matter, so they are found by sorting the places one character at a time.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use foldhash::HashMap;

use super::UnigramOptions;
use super::lattice::{CorpusLattice, CountedWord, NONE, ScoredPiece};
use crate::{Observer, Phase, Words};
use brisktok_core::limits::MAX_TRAINED_PIECE_CHARS;
use brisktok_core::{Error, Result, threads};

pub(super) fn find(
    words: &Words,
    char_counts: &BTreeMap<char, u64>,
    options: &UnigramOptions,
    observer: Observer<'_>,
) -> Result<CorpusLattice> {
    let mut text = Vec::with_capacity(words.joined_length()?);
    let mut spans = Vec::with_capacity(words.len());
    let mut places = HashMap::<char, Vec<u32>>::default();
    for (word, count) in words.iter() {
        if spans.len().is_multiple_of(1 << 10) {
            observer(Phase::FindSeeds.at(0, text.capacity()))?;
        }
        let start = text.len() as u32;
        for character in word.chars() {
            places.entry(character).or_default().push(text.len() as u32);
            text.push(u32::from(character));
        }
        spans.push(CountedWord {
            places: start..text.len() as u32,
            count,
        });
        text.push(NONE);
    }
    let longest_word = spans.iter().map(|it| it.places.len()).max().unwrap_or(0);
    if options.max_piece_length.min(longest_word) > MAX_TRAINED_PIECE_CHARS {
        return Err(Error::limit(format!(
            "max_piece_length is {}, past the limit of {MAX_TRAINED_PIECE_CHARS}; lower it",
            options.max_piece_length
        )));
    }

    let alphabet: Vec<_> = char_counts.iter().collect();
    let mut pieces = Vec::new();
    let mut longest = vec![NONE; text.len()];
    let done = AtomicUsize::new(0);
    let interrupt = || observer(Phase::FindSeeds.at(done.load(Relaxed), text.len()));
    let work = |job: usize| {
        let (character, &count) = alphabet[job];
        let max_length = options.max_piece_length;
        Ok(Subtree::new(&text, &places[character], count, max_length))
    };
    threads::run_in_order(alphabet.len(), Some(&interrupt), work, |subtree| {
        let first = pieces.len() as u32;
        done.fetch_add(subtree.longest.len(), Relaxed);
        for Labeled { label, place } in subtree.longest {
            longest[place as usize] = first + label;
        }
        let moved = |piece: ScoredPiece| ScoredPiece {
            shorter: piece.shorter.saturating_add(first),
            ..piece
        };
        pieces.extend(subtree.pieces.into_iter().map(moved));
        Ok(())
    })?;
    drop(places);

    // The pieces are in the order of their texts, so among equal weights the last text goes first.
    let mut ranked: Vec<_> = (pieces.iter().enumerate())
        .map(|(number, piece)| Reverse((piece.length == 1, piece.score as u64, number as u32)))
        .collect();
    let count = options.seed_size.max(alphabet.len() + 1);
    if count < ranked.len() {
        ranked.select_nth_unstable(count);
        ranked.truncate(count);
    }
    ranked.sort_unstable();
    let weights = ranked.iter().map(|Reverse((_, weight, _))| *weight as f64);
    let log_total = weights.sum::<f64>().ln();
    observer(Phase::FindSeeds.finished(text.len()))?;
    let mut lattice = CorpusLattice::new(text, spans, longest, pieces);
    let scored = |Reverse((_, weight, number))| (number as usize, (weight as f64).ln() - log_total);
    lattice.retain(ranked.into_iter().map(scored));
    Ok(lattice)
}

/// A place with its next character while it is being sorted, and then with its longest piece.
#[derive(Clone, Copy)]
struct Labeled {
    label: u32,
    place: u32,
}

/// The pieces that start with one character, numbered from zero. Their scores are plain weights.
struct Subtree {
    pieces: Vec<ScoredPiece>,
    longest: Vec<Labeled>,
}

impl Subtree {
    fn new(text: &[u32], places: &[u32], char_count: u64, max_length: usize) -> Self {
        let mut pieces = vec![ScoredPiece {
            score: char_count as f64,
            start: places[0],
            length: 1,
            shorter: NONE,
        }];
        let mut all: Vec<_> = places
            .iter()
            .map(|&place| Labeled { label: 0, place })
            .collect();
        // Each group is the places that share their first `length` characters.
        let mut groups = vec![(&mut all[..], 1, 0)];
        while let Some((group, length, mut piece)) = groups.pop() {
            group
                .iter_mut()
                .for_each(|it| it.label = text[it.place as usize + length]);
            group.sort_unstable_by_key(|it| it.label);
            if length > 1 && group[0].label != group[group.len() - 1].label {
                let score = (group.len() * length) as f64;
                let start = group[0].place;
                pieces.push(ScoredPiece {
                    score,
                    start,
                    length: length as u32,
                    shorter: piece,
                });
                piece = pieces.len() as u32 - 1;
            }
            for part in group
                .chunk_by_mut(|one, other| one.label == other.label)
                .rev()
            {
                if part.len() > 1 && part[0].label != NONE && length < max_length {
                    groups.push((part, length + 1, piece));
                } else {
                    part.iter_mut().for_each(|it| it.label = piece);
                }
            }
        }
        Self {
            pieces,
            longest: all,
        }
    }
}
