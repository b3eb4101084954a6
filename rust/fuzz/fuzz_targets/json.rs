//! tokenizer.json, versions 1.0 and 2.0.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Ok(spec) = brisktok::formats::json::read(input) {
        brisktok_fuzz::exercise(spec);
    }
});
