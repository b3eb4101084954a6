//! Compiled splits and their cut points against Oniguruma.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| brisktok_core::compare_splitters(input));
