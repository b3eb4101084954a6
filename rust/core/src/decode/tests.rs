//! The table and the stream against the chain.

use std::sync::Arc;

use fastrand::Rng;

use super::table::Table;
use super::{DecodeStream, Lookup};
use crate::Engine;
use crate::spec::*;
use crate::testing::seeds;

#[rustfmt::skip]
const TOKENS: [&str; 27] = [
    "<0xE4>", "<0xB8>", "<0x80>", "<0xFF>", "<0x41>", "<0x20>", "ä", "¸", "Ģ", "aä", "Ģä¸", "ÿ",
    "a", "▁", "▁b", "▁▁c▁", "##", "##d", ".", "'s", "e</w>", "Ġf", " ", "一", "\u{FFFD}",
    "▁a▁token▁too▁long▁for▁an▁entry", "<s>",
];
const FAR_ID: u32 = 4_000_000_000;
const UNKNOWN_ID: u32 = 1000;
const BYTE_LEVEL: Decoder = Decoder::ByteLevel(ByteLevel {
    add_prefix_space: true,
    trim_offsets: true,
    use_regex: true,
});

fn tokenizer(decoder: Option<Decoder>) -> Engine {
    let mut vocab = Vocab::from_list(TOKENS).unwrap();
    vocab.insert("past a gap", TOKENS.len() as u32 + 1).unwrap();
    vocab.insert("##▁", FAR_ID).unwrap();
    let model = Model::WordLevel(WordLevel {
        vocab: Arc::new(vocab),
        unk_token: "a".into(),
    });
    let mut spec = Spec {
        decoder,
        ..Spec::new(model)
    };
    spec.add_tokens([AddedToken::new("<s>", true)]).unwrap();
    Engine::new(spec)
}

fn replace(old: &str, new: &str) -> Decoder {
    Decoder::Replace {
        pattern: Pattern::Literal(old.into()),
        content: new.into(),
    }
}

fn llama() -> Decoder {
    let strip = Decoder::Strip {
        content: ' ',
        start: 1,
        stop: 0,
    };
    Decoder::Sequence(vec![
        replace("▁", " "),
        Decoder::ByteFallback,
        Decoder::Fuse,
        strip,
    ])
}

const LEADING_MARKS: [LeadingMarks; 3] = [
    LeadingMarks::Kept,
    LeadingMarks::FirstDropped,
    LeadingMarks::AllDropped,
];

fn sentencepiece(leading_marks: LeadingMarks) -> Decoder {
    Decoder::SentencePiece(Arc::new(SentencePieceDecoder {
        leading_marks,
        unknown: Some(("##".into(), " ⁇ ".into())),
        byte_fallback: true,
        denormalizer: None,
    }))
}

fn random_rewrite(rng: &mut Rng) -> Decoder {
    let prepend_scheme = if rng.bool() {
        PrependScheme::Always
    } else {
        PrependScheme::Never
    };
    match rng.u8(..5) {
        0 => Decoder::Metaspace(Metaspace {
            replacement: '▁',
            prepend_scheme,
            split: true,
        }),
        1 => Decoder::WordPiece {
            prefix: "##".into(),
            cleanup: rng.bool(),
        },
        2 => Decoder::Bpe {
            suffix: "</w>".into(),
        },
        3 => replace("▁", if rng.bool() { " " } else { "" }),
        _ => Decoder::Strip {
            content: '▁',
            start: rng.usize(..3),
            stop: rng.usize(..3),
        },
    }
}

fn random_tabled_decoder(rng: &mut Rng) -> Decoder {
    let mut steps: Vec<_> = (0..rng.u8(..3)).map(|_| random_rewrite(rng)).collect();
    match rng.u8(..6) {
        0 => {}
        1 => steps.push(Decoder::ByteFallback),
        2 => steps.extend([Decoder::ByteFallback, Decoder::Fuse, random_rewrite(rng)]),
        3 => steps.push(BYTE_LEVEL),
        4 => steps.extend([BYTE_LEVEL, random_rewrite(rng)]),
        _ => steps.extend([Decoder::Fuse, random_rewrite(rng)]),
    }
    Decoder::Sequence(steps)
}

fn random_ids(rng: &mut Rng) -> Vec<u32> {
    let mut ids = Vec::new();
    let count = if rng.u8(..8) == 0 { 300 } else { 6 };
    let least = rng.choice([0, 12]).unwrap();
    for _ in 0..rng.usize(..count) {
        match rng.u8(..12) {
            0 => ids.extend([0, 1, 2]),
            1 => ids.extend([
                0,
                rng.choice([13, 16, 26, FAR_ID, UNKNOWN_ID]).unwrap(),
                1,
                2,
            ]),
            _ => ids.push(rng.u32(least..TOKENS.len() as u32 + 3)),
        }
    }
    ids
}

fn ids_of(tokens: &[&str]) -> Vec<u32> {
    tokens
        .iter()
        .map(|token| TOKENS.iter().position(|known| known == token).unwrap() as u32)
        .collect()
}

#[test]
fn the_table_equals_the_chain() {
    for mut rng in seeds(400) {
        let rng = &mut rng;
        let tokenizer = &tokenizer((rng.u8(..50) > 0).then(|| random_tabled_decoder(rng)));
        let decoder = tokenizer.spec().decoder.as_ref();
        let table = Table::new(Lookup::new(tokenizer, rng.bool()).unwrap()).unwrap();
        for _ in 0..60 {
            let ids = random_ids(rng);
            let lookup = Lookup::new(tokenizer, rng.bool()).unwrap();
            let expected = lookup.chain().decode(lookup.tokens(&ids).unwrap());
            assert_eq!(
                table.decode(lookup, &ids).unwrap(),
                expected.unwrap(),
                "{decoder:?} {ids:?}"
            );
        }
    }
}

#[test]
fn joining_bytes_equals_decoding_the_window() {
    for mut rng in seeds(600) {
        let rng = &mut rng;
        let decoder = match rng.u8(..4) {
            0 => sentencepiece(rng.choice(LEADING_MARKS).unwrap()),
            _ => random_tabled_decoder(rng),
        };
        let tokenizer = &tokenizer(Some(decoder.clone()));
        let mut fast = DecodeStream::new(random_ids(rng), rng.bool());
        let mut reference = fast.clone();
        let ids: Vec<u32> = (0..20).flat_map(|_| random_ids(rng)).take(200).collect();
        for (at, &id) in ids.iter().enumerate() {
            let expected = reference.unsteady().step(tokenizer, &[id]).ok();
            assert_eq!(
                fast.step(tokenizer, &[id]).ok(),
                expected,
                "{decoder:?} {:?}",
                &ids[..=at]
            );
            if expected.is_none() {
                break;
            }
        }
    }
}

#[test]
fn stripping_more_than_a_token_has_leaves_it_empty() {
    let strip = Decoder::Strip {
        content: '▁',
        start: 2,
        stop: 2,
    };
    let tokens = ["", "▁", "▁▁▁", "▁▁▁▁▁"].map(String::from).to_vec();
    assert_eq!(
        super::decode_chain(&strip, tokens).unwrap(),
        ["", "", "", "▁"]
    );
}

/// Each step's text, with an empty one for none.
fn chunks(decoder: Decoder, prompt: &[&str], tokens: &[&str]) -> Vec<String> {
    let tokenizer = tokenizer(Some(decoder));
    let mut stream = DecodeStream::new(ids_of(prompt), true);
    ids_of(tokens)
        .iter()
        .map(|&id| stream.step(&tokenizer, &[id]).unwrap())
        .map(|chunk| chunk.unwrap_or_default().into())
        .collect()
}

#[test]
fn a_prompt_may_end_inside_a_character() {
    assert_eq!(
        chunks(BYTE_LEVEL, &["a", "aä"], &["¸", "Ģ", "a"]),
        ["", "一", "a"]
    );
    let character = ["<0xE4>", "<0xB8>", "<0x80>"];
    for len in 0..40 {
        let bytes = character.repeat(20);
        let expected = (len..len + 6).map(|at| if at % 3 == 2 { "一" } else { "" });
        assert_eq!(
            chunks(llama(), &bytes[..len], &bytes[len..len + 6]),
            expected.collect::<Vec<_>>()
        );
    }
    assert_eq!(
        chunks(llama(), &["<0x41>", "<0xE4>"], &["▁b"]),
        ["\u{FFFD} b"]
    );
}

#[test]
fn invalid_bytes_and_replacement_characters_come_out_at_once() {
    assert_eq!(
        chunks(BYTE_LEVEL, &[], &["ÿ", "a", "\u{FFFD}"]),
        ["\u{FFFD}", "a", "\u{FFFD}"]
    );
    let tokens = [
        "<0xE4>", "<0xB8>", "<0x80>", "<0xFF>", "<0x41>", "▁b", "<0x41>",
    ];
    assert_eq!(
        chunks(llama(), &[], &tokens),
        ["", "", "一", "\u{FFFD}", "\u{FFFD}", " b", "A"]
    );
}

#[test]
fn chunks_add_up_to_the_decoded_text() {
    let word_piece = Decoder::WordPiece {
        prefix: "##".into(),
        cleanup: true,
    };
    let ctc = Decoder::Ctc {
        pad_token: "a".into(),
        word_delimiter_token: "▁".into(),
        cleanup: true,
    };
    let others = [BYTE_LEVEL, word_piece, ctc, llama()];
    for decoder in LEADING_MARKS.map(sentencepiece).into_iter().chain(others) {
        let is_llama = decoder == llama();
        let tokenizer = tokenizer(Some(decoder));
        for mut rng in seeds(300) {
            let rng = &mut rng;
            let mut ids = [ids_of(&["▁"]), random_ids(rng), ids_of(&["."])].concat();
            let at = rng.usize(1..ids.len());
            ids.splice(
                at..at,
                vec![rng.u32(..TOKENS.len() as u32); rng.usize(..80)],
            );
            if is_llama {
                // A run of bytes that is spoiled from its start takes nothing back.
                ids = ids
                    .iter()
                    .flat_map(|&id| if id < 6 { vec![3, id] } else { vec![id] })
                    .collect();
            }
            let mut stream = DecodeStream::new(Vec::new(), true);
            let steps = ids
                .chunks(rng.usize(1..4))
                .map(|ids| stream.step(&tokenizer, ids).unwrap());
            assert_eq!(
                steps.flatten().collect::<String>(),
                tokenizer.decode(&ids, true).unwrap(),
                "{ids:?}"
            );
        }
    }
}

#[test]
fn a_prompt_that_ends_in_many_spaces_keeps_the_next() {
    let prompt = [&["a"][..], &["▁"; 50]].concat();
    let decoder = sentencepiece(LeadingMarks::AllDropped);
    assert_eq!(chunks(decoder.clone(), &prompt, &["▁", "▁b"]), [" ", " b"]);
    assert_eq!(chunks(decoder, &prompt[1..], &["▁", "▁b"]), ["", "b"]);
}

#[test]
fn a_stream_ends_before_the_first_stop_string() {
    let tokenizer = &tokenizer(Some(BYTE_LEVEL));
    let alphabet = ids_of(&["a", "aä", "¸", "Ģ", ".", "'s", "一", " "]);
    for mut rng in seeds(2000) {
        let rng = &mut rng;
        let ids: Vec<u32> = (0..12).map(|_| *rng.choice(&alphabet).unwrap()).collect();
        let stop: String = (0..rng.u8(1..4))
            .map(|_| rng.choice("aa.s'一".chars().collect::<Vec<_>>()).unwrap())
            .collect();
        let stops = vec!["never".into(), stop.clone()];
        let mut stream = DecodeStream::new(Vec::new(), true)
            .with_stop(stops)
            .unwrap();
        let steps = ids
            .chunks(rng.usize(1..3))
            .map(|ids| stream.step(tokenizer, ids).unwrap());
        let mut text: String = steps.flatten().collect();
        text.extend(stream.flush(tokenizer).unwrap());
        let whole = tokenizer.decode(&ids, true).unwrap();
        assert_eq!(Some(&*text), whole.split(&stop).next(), "{ids:?} {stop}");
        assert_eq!(stream.stopped(), whole.contains(&stop));
    }
}

/// Fails if it is ever given many tokens at once.
struct ShortSighted;

impl CustomDecoder for ShortSighted {
    fn decode_chain(&self, tokens: Vec<String>) -> crate::Result<Vec<String>> {
        assert!(tokens.len() < 50, "a step decoded {} tokens", tokens.len());
        Ok(tokens)
    }
}

#[test]
fn a_step_decodes_few_tokens_whatever_came_before() {
    for decoder in [BYTE_LEVEL, llama(), replace("a", "")] {
        let watch = Decoder::Custom(Custom(Arc::new(ShortSighted)));
        let tokenizer = tokenizer(Some(Decoder::Sequence(vec![watch, decoder])));
        for id in 0..TOKENS.len() as u32 + 1 {
            let mut stream = DecodeStream::new(vec![id; 200], true);
            (0..200).for_each(|_| drop(stream.step(&tokenizer, &[id]).unwrap()));
        }
    }
}
