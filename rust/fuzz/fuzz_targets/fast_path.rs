//! The fast path against the reference path.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| brisktok_core::compare_paths(input));
