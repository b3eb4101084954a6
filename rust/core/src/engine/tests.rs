//! The calls against each other, on random pipelines.

use std::ops::Range;

use super::*;
use crate::OffsetUnit;
use crate::spec::{self, AddedToken, Direction, PostProcessor, TruncationStrategy, Vocab};
use crate::testing::{hard_text, pick, seeds, specs::random_spec};

fn random_engine(random: &mut fastrand::Rng, texts: &[String]) -> Engine {
    let mut spec = random_spec(random, texts);
    spec.post_processor = random.bool().then(|| PostProcessor::Roberta {
        sep: ("</s>".into(), 1 << 30),
        cls: ("<s>".into(), 7),
        trim_offsets: random.bool(),
        add_prefix_space: random.bool(),
    });
    spec.truncation = random.bool().then(|| Truncation {
        max_length: random.usize(6..60),
        stride: 0,
        strategy: TruncationStrategy::LongestFirst,
        direction: pick(random, &[Direction::Left, Direction::Right]),
    });
    Engine::new(spec)
}

#[test]
fn every_call_gives_the_main_row_of_the_encoding() {
    for mut random in seeds(150) {
        let mut texts: Vec<String> = (0..8).map(|_| hard_text(&mut random, 40)).collect();
        texts.push(texts.concat().repeat(3));
        let engine = random_engine(&mut random, &texts);
        let mut options = engine.options();
        options.offset_unit = pick(&mut random, &[OffsetUnit::Chars, OffsetUnit::Bytes]);
        let inputs: Vec<Text<'_>> = texts.iter().map(|text| text.as_str().into()).collect();
        let ids_only = engine.encode_flat(&inputs, &options, false).unwrap();
        let flat = engine.encode_flat(&inputs, &options, true).unwrap();
        assert_eq!((&ids_only.ids, &ids_only.starts), (&flat.ids, &flat.starts));
        let counts = engine.count(&inputs, &options).unwrap();
        for (nth, &text) in inputs.iter().enumerate() {
            let expected = engine.encode(text, &options).unwrap();
            let row = flat.starts[nth]..flat.starts[nth + 1];
            assert_eq!(counts[nth], expected.len());
            assert_eq!(&flat.ids[row.clone()], expected.ids());
            assert_eq!(&flat.offsets.as_ref().unwrap()[row], expected.offsets());
            assert_eq!(
                engine.encode_row(text, &options).unwrap().ids(),
                expected.ids()
            );
            assert_eq!(
                engine.encode_offsets(text, &options).unwrap(),
                expected.offsets()
            );
            let main = engine.encode_without_overflow(text, &options).unwrap();
            assert_eq!(main.word_ids(), expected.word_ids());
        }
    }
}

#[test]
fn byte_offsets_of_a_pair_cover_what_its_character_offsets_do() {
    for mut random in seeds(100) {
        let texts = [0, 1].map(|_| hard_text(&mut random, 30));
        let engine = random_engine(&mut random, &texts);
        let pair = (texts[0].as_str(), texts[1].as_str());
        let mut options = engine.options();
        let in_chars = engine.encode(pair, &options).unwrap();
        options.offset_unit = OffsetUnit::Bytes;
        let in_bytes = engine.encode(pair, &options).unwrap();
        assert_eq!(in_bytes.word_ids(), in_chars.word_ids());
        for (nth, sequence) in in_chars.sequence_ids().into_iter().enumerate() {
            let text = &texts[sequence.unwrap_or(0)];
            let byte_of = |at: u32| text.chars().take(at as usize).map(char::len_utf8).sum();
            let Span { start, end } = in_chars.offsets()[nth];
            assert_eq!(
                in_bytes.offsets()[nth],
                Span::new(byte_of(start), byte_of(end))
            );
        }
    }
}

/// A Unigram model that, like T5's, has its end token among its pieces.
fn engine_with_end_piece() -> Engine {
    let mut spec = Spec::new(spec::Model::Unigram(spec::Unigram {
        vocab: Arc::new(Vocab::from_list(["<unk>", "</s>", "<", "/", "s", ">", "a"]).unwrap()),
        scores: Arc::new(vec![0.0, 0.0, -1.0, -1.0, -1.0, -1.0, -1.0]),
        unk_id: Some(0),
        ..spec::Unigram::default()
    }));
    spec.normalizer = Some(spec::Normalizer::Nfkc);
    spec.add_tokens([AddedToken::new("</s>", true), AddedToken::new("aa", false)])
        .unwrap();
    Engine::new(spec)
}

#[test]
fn as_text_neither_matches_a_special_token_nor_lets_the_model_make_it() {
    let engine = engine_with_end_piece();
    let ids = |engine: &Engine, text| {
        engine
            .encode_row(text, &engine.options())
            .unwrap()
            .into_ids()
    };
    for text in ["aa</s>", "aa＜/s＞"] {
        assert_eq!(ids(&engine, text), [7, 1]);
        assert_eq!(ids(engine.as_text(), text), [7, 2, 3, 4, 5]);
    }
}

#[test]
fn a_guard_sees_each_match_where_it_is_in_the_text() {
    let engine = engine_with_end_piece();
    let filler = "s ".repeat(40_000);
    let text = format!("</s>ａａ{filler}</s>ａａ");
    let second = 10 + filler.len();
    let guard = |id, range: Range<usize>| {
        assert_eq!(&text[range.clone()], if id == 1 { "</s>" } else { "ａａ" });
        range.start >= second
    };
    let ids = engine
        .encode_guarded(&text, &guard, &engine.options(), false)
        .unwrap()
        .ids;
    assert_eq!(ids[..6], [2, 3, 4, 5, 6, 6]);
    assert_eq!(ids[ids.len() - 2..], [1, 7]);
}
