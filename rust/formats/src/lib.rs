//! Reading and writing tokenizer files.
//!
//! Every reader makes a `Spec` and every writer takes one. A format is a folder with a row in
//! `table`. Each group of modules below imports only from the groups above it.

// What every format is made of.
mod common;
mod loaded;
mod metadata;

// The JSON form of a tokenizer's parts, a model's config, and what writers share.
mod config;
pub mod json;
#[cfg(feature = "export")]
mod writing;

// What a format is, and how a folder's files are chosen.
mod folder;
#[cfg_attr(
    not(feature = "formats"),
    expect(dead_code, reason = "tokenizer.json's row uses few of the columns")
)]
mod format;

// The formats, which don't know each other.
#[cfg(feature = "formats")]
mod gguf;
#[cfg(feature = "formats")]
mod mnn;
#[cfg(feature = "formats")]
mod sentencepiece;
#[cfg(feature = "formats")]
mod tekken;
#[cfg(feature = "formats")]
mod tiktoken;
mod tokenizer_json;

// What a model's class makes of its files, and the format that takes its whole pipeline from that.
mod class;
#[cfg(feature = "formats")]
pub mod plain;

// The table of formats, and what is done with it.
#[cfg(feature = "export")]
pub mod export;
#[cfg(feature = "export")]
pub mod inspect;
mod read;
mod replace;
mod table;

#[cfg(feature = "export")]
use common::atomic;
pub use common::atomic::{write_all_atomically, write_atomically};
pub use common::merges::MergeList;
#[cfg(feature = "formats")]
use common::{charsmap, cursor, pieces, ranking};
use common::{file, languages, merges, parts, rust_regex, template_size};
pub use config::CONFIG_FILES;
pub use folder::model_gguf;
pub use loaded::{Finding, Loaded, ReadOptions};
pub use metadata::{Metadata, completed_metadata, role_tokens};
pub use read::{
    has_tokenizer_extension, read_bytes, read_path, tokenizer_files, vocabulary_files, weight_files,
};
pub use replace::check_replaceable;
