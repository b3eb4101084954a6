//! What several formats are made of: files and fields, vocabularies, merges and components.

pub mod added_words;
pub mod atomic;
pub mod charsmap;
pub mod cursor;
pub mod file;
pub mod languages;
pub mod merges;
pub mod parts;
pub mod pieces;
#[cfg(feature = "formats")]
pub mod ranks;
pub mod rust_regex;
pub mod template_size;
