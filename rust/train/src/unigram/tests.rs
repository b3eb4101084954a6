//! Each step against its definition, on words short enough to list every substring and cut.

use std::collections::{BTreeMap, BTreeSet};

use super::*;

const MAX_LENGTH: usize = 4;

fn seeded(mut random: fastrand::Rng) -> (Words, CorpusLattice) {
    let mut word = || -> String {
        (0..random.usize(1..9))
            .map(|_| random.char('a'..='c'))
            .collect()
    };
    let words: Words = (0..30).map(|_| word()).collect();
    let options = UnigramOptions {
        initial_alphabet: Vec::new(),
        unk_token: None,
        max_piece_length: MAX_LENGTH,
        seed_size: usize::MAX,
        shrinking_factor: 0.75,
        n_sub_iterations: 2,
    };
    let lattice = seeds::find(&words, &words.char_counts(), &options, &|_| Ok(())).unwrap();
    (words, lattice)
}

#[test]
fn seeds_are_the_substrings_that_branch() {
    for (words, lattice) in brisktok_core::testing::seeds(50).map(seeded) {
        let mut followers = BTreeMap::<&str, BTreeSet<Option<char>>>::new();
        for (word, _) in words.iter() {
            for start in 0..word.len() {
                for end in start + 1..=word.len().min(start + MAX_LENGTH) {
                    followers
                        .entry(&word[start..end])
                        .or_default()
                        .insert(word.chars().nth(end));
                }
            }
        }
        followers.retain(|text, next| text.len() == 1 || next.len() > 1);
        let mut found: Vec<_> = lattice
            .live()
            .iter()
            .map(|piece| lattice.text_of(piece))
            .collect();
        found.sort();
        assert_eq!(found, followers.into_keys().collect::<Vec<_>>());
    }
}

fn all_cuts(word: &str, texts: &[String]) -> Vec<Vec<usize>> {
    let mut cuts = Vec::from_iter(word.is_empty().then(Vec::new));
    for (piece, text) in texts.iter().enumerate() {
        for rest in word
            .strip_prefix(text)
            .map(|rest| all_cuts(rest, texts))
            .unwrap_or_default()
        {
            cuts.push([vec![piece], rest].concat());
        }
    }
    cuts
}

#[test]
fn expected_counts_weigh_every_cut_after_pieces_are_dropped() {
    for (words, mut lattice) in brisktok_core::testing::seeds(20).map(seeded) {
        let kept = lattice
            .live()
            .iter()
            .map(|piece| piece.score)
            .enumerate()
            .rev()
            .step_by(2);
        lattice.retain(kept.collect::<Vec<_>>());
        let pieces = lattice.pieces();
        let texts: Vec<_> = pieces.iter().map(|piece| lattice.text_of(piece)).collect();
        let chance = |cut: &Vec<usize>| cut.iter().map(|&it| pieces[it].score).sum::<f64>().exp();
        let mut expected = vec![0.0; pieces.len()];
        for (word, count) in words.iter() {
            let cuts = all_cuts(word, &texts);
            let total: f64 = cuts.iter().map(chance).sum();
            for cut in &cuts {
                cut.iter()
                    .for_each(|&it| expected[it] += count as f64 * chance(cut) / total);
            }
        }
        let found = estimate::expected_counts(&lattice, None).unwrap();
        assert!(
            found
                .iter()
                .zip(&expected)
                .all(|(one, other)| (one - other).abs() < 1e-9)
        );
    }
}

#[test]
fn digamma_has_its_known_values() {
    let euler = 0.577_215_664_901_532_9;
    assert!((estimate::digamma(1.0) + euler).abs() < 1e-11);
    assert!((estimate::digamma(0.5) + euler + 4f64.ln()).abs() < 1e-11);
}
