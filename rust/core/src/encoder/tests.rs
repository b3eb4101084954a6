//! The fast path against the reference path, on seeded cases.

use super::SHARED_TEXT;
use super::comparison::{Comparison, long_text};
use crate::pre_tokenize::Step;
use crate::testing::{hard_text, pick, seeds, text_from};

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

/// Random pipelines seldom meet these paths with a text that is mostly ASCII, as real ones are.
#[test]
fn expressions_and_steps_after_bytes_are_exact_on_mostly_ascii() {
    let mut reached = [0; 2];
    for mut random in seeds(300) {
        let random = &mut random;
        let mut text = || {
            let mut stretch =
                |_| text_from(random, "aabte  1[]=*;\n", 0..=150) + &hard_text(random, 2);
            (0..3).map(&mut stretch).collect::<String>()
        };
        let texts = [text(), text(), text()];
        // Trained on little, the model leaves places to cut at.
        let comparison = Comparison::new(random, &[texts[0].chars().take(60).collect()]);
        let plan = comparison.fast();
        let is_spelling = |step: &Step| matches!(step, Step::SpellBeyondAscii);
        reached[0] += usize::from(plan.steps().iter().any(is_spelling));
        reached[1] += usize::from(plan.cuts_expressions());
        texts.iter().for_each(|text| comparison.check_tokens(text));
    }
    assert!(reached.iter().all(|&count| count >= 3), "{reached:?}");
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
        comparison.check_stopping_early(&text, 200);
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
