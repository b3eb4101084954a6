//! Rows, frames and arrays against full encodings, and the limits.

use std::collections::BTreeMap;
use std::sync::Arc;

use fastrand::Rng;

use crate::limits::{MAX_OVERFLOW_WINDOWS, MAX_PADDED_LENGTH};
use crate::spec::*;
use crate::{Columns, Encoding, Engine, Input, Options, Result, Span, Text};

const WORDS: [&str; 6] = ["a", "bb", "Ġc", "ĠĠd", "eĠ", "Ġ"];
const BYTE_LEVEL: ByteLevel = ByteLevel {
    add_prefix_space: true,
    trim_offsets: true,
    use_regex: true,
};

fn tokenizer(post_processor: Option<PostProcessor>) -> Engine {
    let vocab = Arc::new(Vocab::from_list(WORDS).unwrap());
    let model = Model::WordLevel(WordLevel {
        vocab,
        unk_token: "a".into(),
    });
    let pre_tokenizer = Some(PreTokenizer::WhitespaceSplit);
    Engine::new(Spec {
        pre_tokenizer,
        post_processor,
        ..Spec::new(model)
    })
}

fn bert() -> PostProcessor {
    PostProcessor::Bert {
        sep: ("[SEP]".into(), 11),
        cls: ("[CLS]".into(), 10),
    }
}

fn random_template(rng: &mut Rng) -> Template {
    let special = |name: &str, ids: &[u32]| {
        let tokens = vec![name.to_owned(); ids.len()];
        (
            name.to_owned(),
            SpecialToken {
                id: name.into(),
                ids: ids.into(),
                tokens,
            },
        )
    };
    let mut pieces = |sequences: &[SequenceId]| {
        let mut piece = || match (rng.u32(..3), rng.u8(..4)) {
            (type_id, 0) => TemplatePiece::SpecialToken {
                id: "one".into(),
                type_id,
            },
            (type_id, 1) => TemplatePiece::SpecialToken {
                id: "two".into(),
                type_id,
            },
            (type_id, _) => TemplatePiece::Sequence {
                id: *rng.choice(sequences).unwrap(),
                type_id,
            },
        };
        let pieces = [piece(), piece(), piece(), piece()];
        pieces[rng.usize(..4)..].to_vec()
    };
    Template {
        single: pieces(&[SequenceId::A]),
        pair: pieces(&[SequenceId::A, SequenceId::B]),
        special_tokens: BTreeMap::from([special("one", &[12]), special("two", &[13, 14])]),
    }
}

fn random_processor(rng: &mut Rng) -> PostProcessor {
    match rng.u8(..6) {
        0 => bert(),
        1 => PostProcessor::Roberta {
            sep: ("</s>".into(), 16),
            cls: ("<s>".into(), 15),
            trim_offsets: rng.bool(),
            add_prefix_space: rng.bool(),
        },
        2 => PostProcessor::ByteLevel(ByteLevel {
            add_prefix_space: rng.bool(),
            ..BYTE_LEVEL
        }),
        3 => PostProcessor::Template(random_template(rng)),
        _ => PostProcessor::Sequence((0..rng.u8(..3)).map(|_| random_processor(rng)).collect()),
    }
}

fn random_direction(rng: &mut Rng) -> Direction {
    if rng.bool() {
        Direction::Left
    } else {
        Direction::Right
    }
}

fn random_truncation(rng: &mut Rng) -> Truncation {
    use TruncationStrategy::*;
    Truncation {
        max_length: rng.usize(..16),
        strategy: rng
            .choice([LongestFirst, LongestFirst, OnlyFirst, OnlySecond])
            .unwrap(),
        stride: rng.usize(..5).saturating_sub(2),
        direction: random_direction(rng),
    }
}

fn padding(length: PadLength) -> Padding {
    Padding {
        length,
        direction: Direction::Right,
        pad_to_multiple_of: None,
        pad_id: 20,
        pad_type_id: 7,
        pad_token: "[PAD]".into(),
    }
}

fn random_padding(rng: &mut Rng) -> Padding {
    let length = if rng.bool() {
        PadLength::BatchLongest
    } else {
        PadLength::Fixed(rng.usize(..30))
    };
    let pad_to_multiple_of = rng.bool().then(|| rng.usize(..5));
    Padding {
        direction: random_direction(rng),
        pad_to_multiple_of,
        ..padding(length)
    }
}

fn random_text(rng: &mut Rng, most_words: usize) -> String {
    let word = |rng: &mut Rng| {
        [
            if rng.bool() { " " } else { "" },
            rng.choice(WORDS).unwrap(),
            " ",
        ]
        .concat()
    };
    (0..rng.usize(..most_words)).map(|_| word(rng)).collect()
}

/// Runs `check` on random post-processors, options and batches.
fn for_random_calls(check: impl Fn(&Engine, &[Input<'_>], &Options<'_>)) {
    for mut random in crate::testing::seeds(1500) {
        let rng = &mut random;
        let tokenizer = tokenizer((rng.u8(..8) != 0).then(|| random_processor(rng)));
        let padding = rng.bool().then(|| random_padding(rng));
        let mut options = tokenizer.options();
        options.add_special_tokens = rng.u8(..4) != 0;
        options.truncation = rng.bool().then(|| random_truncation(rng));
        options.padding = padding.as_ref();
        let texts = [0; 4].map(|_| random_text(rng, 10));
        let inputs = [0, 2].map(|at| match rng.bool() {
            true => Input::from((texts[at].as_str(), texts[at + 1].as_str())),
            false => Input::from(texts[at].as_str()),
        });
        check(&tokenizer, &inputs, &options);
    }
}

/// Both results, unless they are the same error.
fn both<A, B>(fast: Result<A>, general: Result<B>) -> Option<(A, B)> {
    assert_eq!(
        fast.as_ref().err().map(ToString::to_string),
        general.as_ref().err().map(ToString::to_string)
    );
    fast.ok().zip(general.ok())
}

fn main_window(encoding: Encoding) -> Encoding {
    let mut saved = serde_json::to_value(encoding).unwrap();
    saved["overflowing"] = serde_json::json!([]);
    serde_json::from_value(saved).unwrap()
}

#[test]
fn rows_equal_encodings() {
    for_random_calls(|tokenizer, inputs, options| {
        let results = both(
            tokenizer.encode_rows(inputs, options),
            tokenizer.encode_batch(inputs, options),
        );
        let (rows, encodings) = results.unwrap_or_default();
        for (row, encoding) in rows.iter().zip(&encodings) {
            assert_eq!(row.ids(), encoding.ids());
            assert_eq!(row.type_ids(), encoding.type_ids());
            assert_eq!(row.attention_mask(), encoding.attention_mask());
            assert_eq!(row.special_tokens_mask(), encoding.special_tokens_mask());
            assert_eq!(row.sequence_ids(), encoding.sequence_ids());
            assert_eq!(row.n_sequences(), encoding.n_sequences());
        }
    });
}

#[test]
fn leaving_out_overflow_changes_nothing_else() {
    for_random_calls(|tokenizer, inputs, options| {
        let general = tokenizer.encode(inputs[0], options).map(main_window);
        if let Some((fast, general)) = both(
            tokenizer.encode_without_overflow(inputs[0], options),
            general,
        ) {
            assert_eq!(fast, general);
        }
    });
}

#[test]
fn stopping_early_keeps_the_same_tokens_of_long_pairs() {
    let tokenizer = tokenizer(Some(bert()));
    for mut random in crate::testing::seeds(12) {
        let rng = &mut random;
        let texts = [0; 2].map(|_| random_text(rng, 8000));
        let mut options = tokenizer.options();
        let [first, second] = [0, 1].map(|at| {
            let options = Options {
                add_special_tokens: false,
                ..options
            };
            tokenizer.encode(texts[at].as_str(), &options).unwrap()
        });
        let strategy = TruncationStrategy::LongestFirst;
        options.truncation = Some(Truncation {
            max_length: rng.usize(1000..1010),
            strategy,
            ..random_truncation(rng)
        });
        let row = tokenizer
            .encode_row((texts[0].as_str(), texts[1].as_str()), &options)
            .unwrap();
        assert_eq!(
            row.ids(),
            tokenizer
                .post_process(first, Some(second), &options)
                .unwrap()
                .ids()
        );
    }
}

#[test]
fn flat_rows_equal_encodings() {
    for_random_calls(|tokenizer, inputs, options| {
        let texts = inputs.iter().filter_map(|input| match input.first {
            crate::Sequence::Text(text) => Some(text),
            crate::Sequence::Words(_) => None,
        });
        let texts: Vec<Text<'_>> = texts.collect();
        let inputs: Vec<Input<'_>> = texts.iter().map(|&text| text.into()).collect();
        let general = tokenizer.encode_batch(
            &inputs,
            &Options {
                padding: None,
                ..*options
            },
        );
        let flat = tokenizer.encode_flat(&texts, options, true);
        assert_eq!(flat.is_ok(), general.is_ok());
        if let (Ok(flat), Ok(rows)) = (flat, general) {
            assert_eq!(flat.ids, [rows[0].ids(), rows[1].ids()].concat());
            assert_eq!(
                flat.offsets,
                Some([rows[0].offsets(), rows[1].offsets()].concat())
            );
        }
    });
}

#[test]
fn arrays_equal_encodings() {
    for_random_calls(|tokenizer, inputs, options| {
        let Ok(encodings) = tokenizer.encode_batch(inputs, options) else {
            return;
        };
        for (offsets, overflow) in [(false, false), (true, false), (true, true)] {
            let mut rows = Vec::new();
            let mut samples = Vec::new();
            for (encoding, sample) in encodings.iter().zip(0..) {
                rows.push(encoding);
                rows.extend(encoding.overflowing().iter().filter(|_| overflow));
                samples.resize(rows.len(), sample);
            }
            let columns = Columns {
                type_ids: true,
                attention_mask: true,
                special_tokens_mask: true,
                offsets,
                overflow,
            };
            let padded = tokenizer.encode_padded(inputs, options, columns);
            if rows.iter().any(|row| row.len() != rows[0].len()) {
                assert!(
                    padded
                        .unwrap_err()
                        .to_string()
                        .contains("don't make one array")
                );
                continue;
            }
            let padded = padded.unwrap();
            let array = |column: fn(&Encoding) -> &[u32]| -> Vec<i64> {
                rows.iter()
                    .flat_map(|row| column(row))
                    .map(|&value| value.into())
                    .collect()
            };
            assert_eq!((padded.rows, padded.width), (rows.len(), rows[0].len()));
            assert_eq!(padded.ids, array(Encoding::ids));
            assert_eq!(padded.type_ids, Some(array(Encoding::type_ids)));
            assert_eq!(padded.attention_mask, Some(array(Encoding::attention_mask)));
            assert_eq!(
                padded.special_tokens_mask,
                Some(array(Encoding::special_tokens_mask))
            );
            assert_eq!(
                padded.offsets,
                offsets.then(|| array(|row| bytemuck::cast_slice(row.offsets())))
            );
            assert_eq!(
                padded.overflow_to_sample_mapping,
                overflow.then_some(samples)
            );
        }
    });
}

#[test]
fn saved_encodings_come_back_the_same() {
    for_random_calls(|tokenizer, inputs, options| {
        if let Ok(encoding) = tokenizer.encode(inputs[0], options) {
            let saved = serde_json::to_string(&encoding).unwrap();
            assert_eq!(serde_json::from_str::<Encoding>(&saved).unwrap(), encoding);
        }
    });
}

fn encoding_of(len: usize) -> Encoding {
    Encoding::from_tokens((0..len).map(|at| (0, "a", Span::new(at, at + 1), None)), 0)
}

#[test]
fn damaged_or_newer_saved_encodings_are_refused() {
    let saved = serde_json::to_string(&encoding_of(1)).unwrap();
    for (old, new, message) in [
        (r#""words":[null]"#, r#""words":[]"#, "words do not fit"),
        (
            "{}",
            r#"{"0":{"start":0,"end":2}}"#,
            "sequence_ranges do not fit",
        ),
        (r#""version":1"#, r#""version":2"#, "upgrade"),
    ] {
        let error = serde_json::from_str::<Encoding>(&saved.replace(old, new)).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
}

#[test]
fn lengths_past_the_limits_are_refused() {
    let assert_refused =
        |result: Result<()>| assert!(result.unwrap_err().to_string().contains("limit"));
    assert_refused(encoding_of(1).pad(&padding(PadLength::Fixed(MAX_PADDED_LENGTH + 1))));
    let multiple = Padding {
        pad_to_multiple_of: Some(usize::MAX),
        ..padding(PadLength::BatchLongest)
    };
    assert_refused(encoding_of(1).pad(&multiple));
    assert_refused(encoding_of(20_000).truncate(10_000, 9_999, Direction::Right));

    let mut windows = encoding_of(MAX_OVERFLOW_WINDOWS.isqrt() + 1);
    windows.truncate(1, 0, Direction::Right).unwrap();
    assert_refused(windows.clone().pad(&padding(PadLength::Fixed(1 << 16))));
    assert_refused(Encoding::merge([windows.clone(), windows], false).map(drop));
}
