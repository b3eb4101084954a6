//! Vector against scalar, windows against the definition, and the definition against Oniguruma.

use super::*;
use crate::pattern::Regex;
use crate::simd::Scalar;
use crate::testing::{hard_text, pick, scaled, seeded};

/// Each family with the patterns that it stands for, if Oniguruma has its classes.
fn families() -> Vec<(Family, Vec<String>)> {
    let patterns = |family| match family {
        Family::WhitespaceSplit => vec![r"\S+".to_owned()],
        Family::BeforeSpace => vec![" [^ ]*|[^ ]+".to_owned()],
        _ => family.patterns(),
    };
    Family::all()
        .map(|family| (family, patterns(family)))
        .collect()
}

/// Some of its Han characters are no letters.
fn text_for(random: &mut fastrand::Rng, most: usize) -> String {
    hard_text(random, most).replace('高', pick(random, &["高", "々", "〇", "⺀", "\u{16FF0}"]))
}

fn split(family: Family, text: &str) -> Vec<Span> {
    let mut words = Vec::new();
    family.split(
        text,
        Span::new(0, text.len()),
        &mut Buffers {
            classes: vec![0xFF; 300],
            ..Buffers::default()
        },
        &mut words,
    );
    words
}

fn by_regexes(family: Family, matchers: &[Regex], text: &str) -> Vec<Span> {
    let mut pieces = vec![Span::new(0, text.len())];
    for matcher in matchers {
        let mut next = Vec::new();
        for piece in pieces {
            let mut done = piece.start;
            let found = |found: Span| {
                let found = found.shifted(piece.start);
                next.extend([
                    Span {
                        start: done,
                        end: found.start,
                    },
                    found,
                ]);
                done = found.end;
            };
            matcher.search(&text[piece.range()], found).unwrap();
            next.push(Span {
                start: done,
                end: piece.end,
            });
        }
        pieces = next;
    }
    let drops = matches!(family, Family::Clip | Family::WhitespaceSplit);
    pieces.retain(|piece| !(piece.is_empty() || drops && text[piece.range()].trim().is_empty()));
    pieces
}

#[test]
fn every_way_of_scanning_agrees() {
    let mut random = seeded();
    for (family, patterns) in families() {
        let matchers: Vec<_> = patterns.iter().map(|regex| Regex::lazy(regex)).collect();
        for _ in 0..scaled(1500) {
            let source = text_for(&mut random, 90);
            let text = source.as_bytes();
            let buffers = &mut Buffers::default();
            let mut defined = Vec::new();
            let mut scalar = Vec::new();
            with_rule!(family, |rule| {
                Scan {
                    rule,
                    text,
                    base: 0,
                    buffers,
                    words: &mut scalar,
                }
                .run::<Scalar>();
                let mut scan = Scan {
                    rule,
                    text,
                    base: 0,
                    buffers,
                    words: &mut defined,
                };
                let mut at = 0;
                while at < text.len() {
                    at = scan.step(at);
                }
            });
            if !matchers.is_empty() {
                assert_eq!(
                    defined,
                    by_regexes(family, &matchers, &source),
                    "{family:?} {source:?}"
                );
            }
            assert_eq!(scalar, defined, "{family:?} {source:?}");
            assert_eq!(split(family, &source), defined, "{family:?} {source:?}");
        }
    }
}

#[test]
fn the_two_sides_of_a_certain_cut_are_independent() {
    let mut random = seeded();
    for (family, _) in families() {
        for _ in 0..scaled(200) {
            let text = text_for(&mut random, 30);
            for (before, (at, after)) in text.chars().zip(text.char_indices().skip(1)) {
                if family.always_cuts(before, after) {
                    let mut words = split(family, &text[..at]);
                    words.extend(
                        split(family, &text[at..])
                            .iter()
                            .map(|w| w.shifted(at as u32)),
                    );
                    assert_eq!(words, split(family, &text), "{family:?} {text:?} at {at}");
                }
            }
        }
    }
}

#[test]
fn the_table_has_onigurumas_classes() {
    let text: String = ('\0'..=char::MAX).collect();
    for (table, flag, class) in [
        (&PATTERN, pattern::UPPER, r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}]+"),
        (&PATTERN, pattern::LOWER, r"[\p{Ll}\p{Lm}\p{Lo}]+"),
        (&PATTERN, LETTER, r"\p{L}+"),
        (&PATTERN, pattern::MARK, r"\p{M}+"),
        (&PATTERN, pattern::NUMBER, r"\p{N}+"),
        (&PATTERN, pattern::SPACE, r"\s+"),
        (&PATTERN, pattern::SYMBOL, r"[\p{P}\p{S}]+"),
        (&HAN_APART, pattern::HAN, r"\p{Han}+"),
        (
            &HAN_APART,
            LETTER | pattern::MARK,
            r"[\p{L}\p{M}&&\P{Han}]+",
        ),
    ] {
        let mut matched = String::new();
        let found = |span: Span| matched += &text[span.range()];
        Regex::lazy(class).search(&text, found).unwrap();
        let flagged = text.chars().filter(|&c| table.has(c, flag));
        assert!(matched.chars().eq(flagged), "{class}");
    }
}
