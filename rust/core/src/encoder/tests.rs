//! The tuned path against the general one, on seeded cases.

use fastrand::Rng;

use super::comparison::{Comparison, long_text};
use crate::testing::{hard_text, pick};

fn for_random_cases(seed: u64, count: u64, mut check: impl FnMut(&Comparison, &str)) {
    for_random_batches(seed, count, |comparison, texts| {
        texts.iter().for_each(|text| check(comparison, text))
    });
}

fn for_random_batches(seed: u64, count: u64, mut check: impl FnMut(&Comparison, &[String])) {
    let scale: u64 = std::env::var("BRISKTOK_SEEDS").map_or(1, |scale| scale.parse().unwrap());
    for seed in (seed << 32..).take((count * scale) as usize) {
        println!("seed {seed}");
        let random = &mut Rng::with_seed(seed);
        let mut texts: Vec<String> = (0..12).map(|_| hard_text(random, 40)).collect();
        let comparison = Comparison::new(random, &texts);
        texts.insert(0, long_text(random, &texts));
        check(&comparison, &texts);
    }
}

#[test]
fn the_tuned_path_equals_the_general_one() {
    for_random_cases(1, 300, Comparison::check_tokens);
}

#[test]
fn the_path_for_short_texts_equals_the_general_one() {
    let mut taken = 0;
    for_random_cases(6, 400, |comparison, text| {
        // Texts of a few words each, so that their new words are few.
        let chars: Vec<char> = text.chars().take(1100).collect();
        let texts = chars
            .chunks(30)
            .take(8)
            .chain([&chars[..chars.len().min(1000)], &chars]);
        taken += texts
            .filter(|chars| comparison.check_short(&String::from_iter(*chars)))
            .count();
    });
    assert!(taken > 2000, "only {taken} texts took it");
}

#[test]
fn rows_encoded_together_equal_those_encoded_alone() {
    for_random_batches(4, 100, |comparison, texts| {
        comparison.check_rows(&[&texts[1..], texts].concat())
    });
}

#[test]
fn words_and_tokens_too_long_for_lanes_are_exact() {
    let random = &mut Rng::with_seed(5);
    for _ in 0..40 {
        let mut run = || pick(random, &["a", "ab", "é", "中"]).repeat(random.usize(60..700));
        let texts: Vec<String> = (0..2).map(|_| run() + &run()).collect();
        let comparison = Comparison::new(random, &texts);
        texts
            .iter()
            .chain(&texts)
            .for_each(|text| comparison.check_tokens(text));
    }
}

#[test]
fn every_seam_gives_the_tokens_of_the_whole() {
    let mut seams = 0;
    for_random_cases(2, 260, |comparison, text| {
        seams += comparison.check_seams(text)
    });
    assert!(seams > 5000, "only {seams} seams were tried");
}

#[test]
fn stopping_early_gives_enough_of_the_same_tokens() {
    for_random_cases(3, 100, |comparison, text| {
        [0, 7, 200]
            .into_iter()
            .for_each(|count| comparison.check_stopping_early(text, count));
    });
}
