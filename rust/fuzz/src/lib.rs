//! What the targets do with a tokenizer that was read. Errors are fine; panics and hangs are not.

use brisktok::internals::formats::json;
use brisktok::internals::spec::{PadLength, Spec};
use brisktok::internals::{DecodeStream, Encoding, Input, Options, Engine};

const TEXTS: [&str; 4] = [
    "",
    "ab abc  a b\n",
    " É\u{301}ﬁ 中文▁😀 12's <s>[UNK]\0\t",
    "aaaaaaaaaaaaaaaaaaaabababcc <unk> ",
];

/// The stored settings, less padding that would only be slow.
fn options(tokenizer: &Engine) -> Options<'_> {
    let mut options = tokenizer.options();
    options.padding = options.padding.filter(|padding| {
        !matches!(padding.length, PadLength::Fixed(1000..))
            && padding
                .pad_to_multiple_of
                .is_none_or(|multiple| multiple < 1000)
    });
    options
}

fn decode(tokenizer: &Engine, ids: &[u32]) {
    for skip_special_tokens in [false, true] {
        _ = tokenizer.decode(ids, skip_special_tokens);
    }
    let mut stream = DecodeStream::new(Vec::new(), false);
    for id in ids.chunks(1).take(40) {
        _ = stream.step(tokenizer, id);
    }
}

fn encode(tokenizer: &Engine, text: &str) -> Option<Encoding> {
    let mut options = options(tokenizer);
    _ = tokenizer.encode(
        Input {
            first: text.into(),
            second: Some("b a".into()),
        },
        &options,
    );
    options.padding = None;
    let flat = tokenizer.encode_flat(&[text.into()], &options, false);
    let encoding = tokenizer.encode(text, &options).ok()?;
    if tokenizer.is_repeatable() {
        assert_eq!(
            flat.unwrap().ids,
            encoding.ids(),
            "encode_flat differs for {text:?}"
        );
    }
    Some(encoding)
}

/// Compiles, encodes and decodes. Then writes tokenizer.json, which must read back with the same ids.
pub fn exercise(spec: Spec) {
    let tokenizer = Engine::new(spec);
    let spec = tokenizer.spec();
    let own: String = (0..24).filter_map(|id| spec.token(id)).collect();
    let texts = || {
        TEXTS
            .into_iter()
            .chain([&own[..own.floor_char_boundary(100)]])
    };
    let encodings: Vec<_> = texts().map(|text| encode(&tokenizer, text)).collect();
    encodings
        .iter()
        .flatten()
        .for_each(|encoding| decode(&tokenizer, encoding.ids()));
    decode(&tokenizer, &Vec::from_iter((0..24).rev().chain([u32::MAX])));

    let Ok(written) = json::write(spec, false) else {
        return;
    };
    let again = Engine::new(json::read(written.as_bytes()).expect("what was written is read"));
    // Which of two tokens with one id is saved is left open, as in the reference.
    let vocab = spec.model.vocab();
    let is_one_to_one = vocab
        .iter()
        .all(|(token, id)| (vocab.token(id), vocab.id(token)) == (Some(token), Some(id)));
    if is_one_to_one && tokenizer.is_repeatable() {
        for (text, before) in texts().zip(&encodings) {
            let after = encode(&again, text);
            let [before, after] = [before, &after].map(|found| found.as_ref().map(Encoding::ids));
            assert_eq!(
                before, after,
                "saving changes the ids of {text:?}: {written}"
            );
        }
    }
}
