//! The fast path against the reference path, on seeded cases.

use super::SHARED_TEXT;
use super::comparison::{Comparison, long_text};
use crate::testing::{hard_text, pick, seeds};

fn for_random_cases(count: u64, mut check: impl FnMut(&Comparison, &str)) {
    for_random_batches(count, |comparison, texts| {
        texts.iter().for_each(|text| check(comparison, text))
    });
}

fn for_random_batches(count: u64, mut check: impl FnMut(&Comparison, &[String])) {
    for mut random in seeds(count) {
        let mut texts: Vec<String> = (0..12).map(|_| hard_text(&mut random, 40)).collect();
        let comparison = Comparison::new(&mut random, &texts);
        // Long enough to bring in the tables that are built late.
        texts.insert(0, long_text(&mut random, &texts, 150));
        check(&comparison, &texts);
    }
}

#[test]
fn the_fast_path_equals_the_reference_path() {
    for_random_cases(400, Comparison::check_tokens);
}

#[test]
fn rows_encoded_together_equal_those_encoded_alone() {
    for_random_batches(100, |comparison, texts| {
        comparison.check_rows(&[&texts[1..], texts].concat())
    });
}

#[test]
fn words_and_tokens_too_long_to_pack_are_exact() {
    for mut random in seeds(40) {
        let mut run = || pick(&mut random, &["a", "ab", "é", "中"]).repeat(random.usize(60..700));
        let texts: Vec<String> = (0..2).map(|_| run() + &run()).collect();
        let comparison = Comparison::new(&mut random, &texts);
        for text in texts.iter().chain(&texts) {
            comparison.check_tokens(text);
        }
    }
}

#[test]
fn texts_and_words_long_enough_for_threads_and_windows_are_exact() {
    for (nth, mut random) in seeds(24).enumerate() {
        let mut texts: Vec<String> = (0..6).map(|_| hard_text(&mut random, 40) + "a").collect();
        if nth % 2 == 0 {
            texts
                .iter_mut()
                .for_each(|text| text.retain(|letter| letter.is_ascii_lowercase()));
        }
        let comparison = Comparison::new(&mut random, &texts);
        let mut text = String::new();
        while text.len() < SHARED_TEXT * 5 / 4 {
            text.push_str(&texts[random.usize(..texts.len())]);
        }
        comparison.check_tokens(&text);
    }
}

#[test]
fn every_cut_point_gives_the_tokens_of_the_whole() {
    let mut cuts = 0;
    for_random_cases(300, |comparison, text| {
        cuts += comparison.check_cut_points(text)
    });
    assert!(cuts > 5000, "only {cuts} cut points were tried");
}

#[test]
fn stopping_early_gives_enough_of_the_same_tokens() {
    for_random_cases(100, |comparison, text| {
        for count in [0, 7, 200] {
            comparison.check_stopping_early(text, count);
        }
    });
}
