//! brisktok's C interface. It converts arguments and results, and the `brisktok` crate does the rest.
//!
//! # Safety
//!
//! Every function has the same contract. Each pointer is null, or points to as many initialized
//! items as its length says, which nothing changes or frees during the call. An `out` pointer is
//! null or writable. A handle came from this library and hasn't been freed.

#![allow(unsafe_code, clippy::missing_safety_doc)]

mod chat;
mod chunk;
mod decode;
mod encode;
mod encoding;
mod error;
mod memory;
mod options;
mod padded;
mod stream;
mod text;
mod tokenizer;
mod vocabulary;

use std::ffi::c_char;

/// The library's version, such as "0.1.0". It is a constant: don't free it.
#[unsafe(no_mangle)]
pub extern "C" fn brisktok_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Sets the most threads that one call may use. Zero restores the default, which is every core.
#[unsafe(no_mangle)]
pub extern "C" fn brisktok_set_num_threads(count: usize) {
    brisktok::set_num_threads(count);
}

/// Ends the helper threads, and waits until they are gone. Call it after your last call has
/// returned and before you unload the library. Later calls start new helpers.
#[unsafe(no_mangle)]
pub extern "C" fn brisktok_stop_threads() {
    brisktok::stop_threads();
}
