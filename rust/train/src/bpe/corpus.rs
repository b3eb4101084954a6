//! The distinct words as tokens, with the count and the places of every adjacent pair.
//!
//! A merge visits only the places where its pair stands, so its cost doesn't depend on how long
//! the words are. That matters without a pre-tokenizer, when a word is a whole document.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::TokenPair;
use crate::{Observer, Phase, Words};
use brisktok_core::Result;

/// The id in a gap between words, and in every slot of a token but its first.
const NO_TOKEN: u32 = u32::MAX;

/// One character of a word.
#[derive(Clone, Copy)]
struct Position {
    token: u32,
    /// The token's length in slots. It is kept in the first and the last, to step either way.
    length: u32,
    word: u32,
}

const GAP: Position = Position {
    token: NO_TOKEN,
    length: 1,
    word: 0,
};

#[derive(Default)]
struct Occurrences {
    count: u64,
    /// Where the left token starts. A place stays listed after a merge has spoiled it.
    places: Vec<u32>,
}

pub(super) struct Corpus {
    slots: Vec<Position>,
    word_counts: Vec<u64>,
    pairs: HashMap<TokenPair, Occurrences>,
    /// Pairs whose count may have risen.
    new_pairs: Vec<TokenPair>,
    /// Pairs that cover more slots than this aren't counted.
    longest_pair: usize,
    token_count: u64,
}

impl Corpus {
    /// `spell` appends the ids of a word's characters.
    pub(super) fn new(
        words: &Words,
        max_token_length: Option<usize>,
        mut spell: impl FnMut(&str, &mut Vec<u32>) -> Result<()>,
        observer: Observer<'_>,
    ) -> Result<Self> {
        let mut corpus = Self {
            slots: Vec::with_capacity(words.joined_length()?),
            word_counts: words.iter().map(|(_, count)| count).collect(),
            pairs: HashMap::default(),
            new_pairs: Vec::new(),
            longest_pair: max_token_length.map_or(usize::MAX, |limit| limit.max(3) - 1),
            token_count: 0,
        };
        corpus.slots.push(GAP);
        let mut ids = Vec::new();
        for (word, (text, count)) in (0..).zip(words.iter()) {
            Phase::SpellWords.tick(word as usize, words.len(), observer)?;
            spell(text, &mut ids)?;
            corpus.token_count += ids.len() as u64 * count;
            corpus.slots.extend(ids.drain(..).map(|token| Position {
                token,
                length: 1,
                word,
            }));
            corpus.slots.push(GAP);
        }
        observer(Phase::SpellWords.finished(words.len()))?;

        let places = corpus.slots.len() - 1;
        for place in 0..places {
            Phase::CountPairs.tick(place, places, observer)?;
            corpus.add_pair(place);
        }
        corpus.new_pairs = corpus.pairs.keys().copied().collect();
        observer(Phase::CountPairs.finished(places))?;
        Ok(corpus)
    }

    /// Overlaps count: `aaa` has the pair `a a` twice.
    pub(super) fn count(&self, pair: TokenPair) -> u64 {
        self.pairs.get(&pair).map_or(0, |found| found.count)
    }

    /// The length of the whole text in tokens.
    pub(super) fn token_count(&self) -> u64 {
        self.token_count
    }

    /// The pairs whose count may have risen since the last call.
    pub(super) fn take_new_pairs(&mut self) -> Vec<TokenPair> {
        self.new_pairs.sort_unstable();
        self.new_pairs.dedup();
        std::mem::take(&mut self.new_pairs)
    }

    /// Replaces `pair` with `merged` everywhere, from left to right.
    pub(super) fn merge(&mut self, pair: TokenPair, merged: u32) {
        let Some(Occurrences { mut places, .. }) = self.pairs.remove(&pair) else {
            return;
        };
        places.sort_unstable();
        for place in places.into_iter().map(|place| place as usize) {
            if self.slots[place].token != pair.left || self.pair_at(place) != Some(pair) {
                continue;
            }
            let before = place - self.slots[place - 1].length as usize;
            let right = place + self.slots[place].length as usize;
            let length = self.slots[place].length + self.slots[right].length;
            self.remove_pair(before, pair);
            self.remove_pair(right, pair);
            self.slots[right].token = NO_TOKEN;
            self.slots[place].token = merged;
            self.slots[place].length = length;
            self.slots[place + length as usize - 1].length = length;
            self.token_count -= self.weight(place);
            for changed in [before, place] {
                let added = self.add_pair(changed);
                self.new_pairs.extend(added);
            }
        }
    }

    fn weight(&self, place: usize) -> u64 {
        self.word_counts[self.slots[place].word as usize]
    }

    /// The pair whose left token starts at `place`, if it is one that counts.
    #[inline]
    fn pair_at(&self, place: usize) -> Option<TokenPair> {
        let left = Some(self.slots[place]).filter(|slot| slot.token != NO_TOKEN)?;
        let right = self.slots[place + left.length as usize];
        let fits = (left.length + right.length) as usize <= self.longest_pair;
        (right.token != NO_TOKEN && fits).then_some(TokenPair {
            left: left.token,
            right: right.token,
        })
    }

    #[inline]
    fn add_pair(&mut self, place: usize) -> Option<TokenPair> {
        let pair = self.pair_at(place)?;
        let weight = self.weight(place);
        let found = self.pairs.entry(pair).or_default();
        found.count += weight;
        found.places.push(place as u32);
        Some(pair)
    }

    /// `merging` has left the table already.
    #[inline]
    fn remove_pair(&mut self, place: usize, merging: TokenPair) {
        let Some(pair) = self.pair_at(place).filter(|&pair| pair != merging) else {
            return;
        };
        let weight = self.weight(place);
        if let Entry::Occupied(mut found) = self.pairs.entry(pair) {
            found.get_mut().count -= weight;
            if found.get().count == 0 {
                found.remove();
            }
        }
    }
}
