//! What several formats are made of: files and fields, vocabularies, merges and components.

pub mod atomic;
pub mod file;
pub mod languages;
pub mod merges;
pub mod parts;
pub mod rust_regex;
pub mod template_size;

// What only the formats other than tokenizer.json need.
#[cfg(feature = "formats")]
pub mod added_words;
#[cfg(feature = "formats")]
pub mod charsmap;
#[cfg(feature = "formats")]
pub mod cursor;
#[cfg(feature = "formats")]
pub mod pieces;
#[cfg(feature = "formats")]
mod pipelines;
#[cfg(feature = "formats")]
pub mod ranking;
#[cfg(feature = "formats")]
pub mod ranks;
