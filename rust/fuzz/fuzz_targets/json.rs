//! tokenizer.json, versions 1.0 and 2.0.

#![no_main]

use brisktok::internals::formats::json;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(mut spec) = json::read(input) else {
        return;
    };
    // A file in our own version that needs no extension is saved as 1.0. There, as in the
    // reference, added tokens get the next free ids, so they get those here first.
    if json::extensions(&spec).is_empty() {
        let added = std::mem::take(&mut spec.added_tokens);
        if spec
            .add_tokens(added.iter().map(|(_, token)| token.clone()))
            .is_err()
        {
            return;
        }
    }
    brisktok_fuzz::exercise(spec);
});
