//! The incremental counts against counting everything again before each merge.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::*;
use crate::Method;
use brisktok_core::spec::Bpe;

fn train_naively(options: &BpeOptions, words: &Words) -> Bpe {
    let mut learned = Learned::new(options, &[], [words]).unwrap();
    // Each token is its id and its length in characters.
    let mut spelled: Vec<(Vec<(u32, usize)>, u64)> = Vec::new();
    for (word, count) in words.iter() {
        let mut ids = Vec::new();
        learned.spell(word, &mut ids).unwrap();
        spelled.push((ids.into_iter().map(|id| (id, 1)).collect(), count));
    }
    let pair_of = |two: &[(u32, usize)]| {
        let length = two[0].1 + two[1].1;
        let fits = length == 2 || options.max_token_length.is_none_or(|limit| length < limit);
        fits.then_some(TokenPair {
            left: two[0].0,
            right: two[1].0,
        })
    };
    loop {
        let mut counts = BTreeMap::<TokenPair, u64>::new();
        for (tokens, count) in &spelled {
            for pair in tokens.windows(2).filter_map(pair_of) {
                *counts.entry(pair).or_default() += count;
            }
        }
        let best = counts
            .into_iter()
            .max_by_key(|&(pair, count)| (count, Reverse(pair)));
        let Some((pair, _)) = best.filter(|&(_, count)| count >= options.min_frequency) else {
            return learned.into_model(&Bpe::default());
        };
        let merged = learned.add_merge(pair).unwrap();
        for (tokens, _) in &mut spelled {
            let mut place = 0;
            while place + 1 < tokens.len() {
                if pair_of(&tokens[place..]) == Some(pair) {
                    tokens[place] = (merged, tokens[place].1 + tokens.remove(place + 1).1);
                }
                place += 1;
            }
        }
    }
}

/// The affixes are made of the words' own letters, so that different pairs make the same token.
#[test]
fn gives_the_merges_of_the_naive_algorithm() {
    let mut random = brisktok_core::testing::seeded();
    for _ in 0..brisktok_core::testing::scaled(2000) {
        let mut word = || -> String {
            (0..random.usize(1..12))
                .map(|_| ['a', 'a', '#', 'é'][random.usize(..4)])
                .collect()
        };
        let words: Words = (0..20).map(|_| word()).collect();
        let options = BpeOptions {
            min_frequency: random.u64(..3),
            limit_alphabet: random.bool().then(|| random.usize(..5)),
            initial_alphabet: Vec::new(),
            continuing_subword_prefix: random.bool().then(|| "#".repeat(random.usize(..3))),
            end_of_word_suffix: random.bool().then(|| "a".into()),
            max_token_length: random.bool().then(|| random.usize(..8)),
        };
        let method = Method::Bpe(options.clone());
        let trainer = Trainer {
            method,
            vocab_size: usize::MAX,
            special_tokens: Vec::new(),
        };
        let learned = train(&trainer, &options, &words, &|_| Ok(())).unwrap();
        let expected = train_naively(&options, &words);
        assert_eq!(
            learned.into_model(&Bpe::default()),
            expected,
            "{words:?} {options:?}"
        );
    }
}
