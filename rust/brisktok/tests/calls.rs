//! The calls agree with each other, and follow their options.

use brisktok::{Columns, EncodeOptions, ErrorKind, Metadata, Pad, Side, Tokenizer, Truncate};

/// Byte-level, so that tokens split characters. It has no special tokens.
const BYTES: &str = r#"{
    "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true},
    "model": {"type": "BPE", "vocab": {"a": 0, "Ã": 1, "©": 2, "Ġ": 3}, "merges": []}
}"#;

fn bert() -> Tokenizer {
    Tokenizer::load("examples/tiny-bert").unwrap()
}

fn padded_to(length: usize) -> EncodeOptions {
    EncodeOptions {
        padding: Some(Pad::MaxLength),
        max_length: Some(length),
        ..Default::default()
    }
}

#[test]
fn every_call_gives_the_same_ids_and_byte_offsets() {
    let long = "Héllo 世界 tokens! ".repeat(9000);
    let plain = EncodeOptions::default();
    let columns = Columns {
        offsets: true,
        ..Default::default()
    };
    for tokenizer in [bert(), Tokenizer::from_bytes(BYTES).unwrap()] {
        for text in ["", "é a éé", "😀 Héllo [SEP] wörld", &long] {
            let ids = tokenizer.encode(text).unwrap();
            let full = tokenizer.encode_full(text, &plain).unwrap();
            let tokens = tokenizer.tokens(text).unwrap();
            assert_eq!(full.ids(), ids);
            assert_eq!(tokenizer.encode_with(text, &plain).unwrap(), ids);
            assert_eq!(
                tokenizer.encode_batch(&["a", text], &plain).unwrap()[1],
                ids
            );
            assert_eq!(tokenizer.count_batch(&[text], &plain).unwrap(), [ids.len()]);
            assert!(tokens.iter().map(|token| token.id).eq(ids));
            assert!(tokens.into_iter().map(|it| it.bytes).eq(full.offsets()));
            assert!(full.offsets().all(|bytes| text.get(bytes).is_some()));

            let arrays = tokenizer.encode_padded([text], &plain, columns).unwrap();
            let ends = full.offsets().flat_map(|it| [it.start, it.end]);
            assert!(ends.map(|end| end as i64).eq(arrays.offsets.unwrap()));
        }
    }
}

#[test]
fn tokens_that_share_a_character_each_cover_it() {
    let tokens = Tokenizer::from_bytes(BYTES).unwrap().tokens("éa").unwrap();
    let places: Vec<_> = tokens.into_iter().map(|token| token.bytes).collect();
    assert_eq!(places, [0..2, 0..2, 2..3]);
}

#[test]
fn the_files_truncation_is_saved_and_never_applied() {
    let text = "one two three four ".repeat(3);
    let truncate = EncodeOptions {
        truncation: Some(Truncate::LongestFirst),
        ..Default::default()
    };
    assert_eq!(bert().count(&text).unwrap(), 14);
    assert_eq!(bert().encode_with(&text, &truncate).unwrap().len(), 8);
    assert!(bert().to_json(false).unwrap().contains(r#""max_length":4"#));
}

#[test]
fn padding_follows_the_metadata_and_then_the_call() {
    let tokenizer = bert().with_metadata(Metadata {
        padding_side: Some(Side::Left),
        ..Metadata::default()
    });
    let right = EncodeOptions {
        padding_side: Some(Side::Right),
        pad_id: Some(1),
        ..padded_to(4)
    };
    let ids = |options| tokenizer.encode_with("hello", &options).unwrap();
    assert_eq!(ids(padded_to(4)), [0, 2, 4, 3]);
    assert_eq!(ids(right), [2, 4, 3, 1]);
}

#[test]
fn no_call_pads_with_an_ordinary_token() {
    let tokenizer = Tokenizer::from_bytes(BYTES).unwrap();
    let options = padded_to(2);
    let columns = Columns::default();
    for error in [
        tokenizer.encode_with("a", &options).err(),
        tokenizer.encode_full("a", &options).err(),
        tokenizer.encode_full_batch(["aa", "a"], &options).err(),
        tokenizer.encode_padded(["a"], &options, columns).err(),
    ] {
        assert_eq!(error.unwrap().kind(), ErrorKind::InvalidInput);
    }
    assert_eq!(tokenizer.encode_with("aa", &options).unwrap(), [0, 0]);
}

#[test]
fn an_errors_kind_says_what_to_blame() {
    let too_long = bert().encode_with("a", &padded_to(usize::MAX));
    assert_eq!(too_long.unwrap_err().kind(), ErrorKind::LimitExceeded);
}

#[test]
fn debug_output_is_short() {
    assert!(format!("{:?}", bert()).starts_with("Tokenizer { vocab_size: 13,"));
}
