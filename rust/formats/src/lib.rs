//! Reading and writing tokenizer files.

mod atomic;
mod charsmap;
mod class;
mod compat;
mod config;
mod cursor;
mod describe;
mod detect;
pub mod export;
mod file;
mod folder;
mod gguf;
pub mod inspect;
pub mod json;
mod languages;
mod load;
mod merges;
mod metadata;
mod mnn;
mod parts;
mod pieces;
pub mod plain;
mod sentencepiece;
mod tekken;
mod template_size;
mod tiktoken;
mod writing;

pub use atomic::{write_all_atomically, write_atomically};
pub use config::CONFIG_FILES;
pub(crate) use describe::Describe;
pub use detect::{read_bytes, read_path};
pub use folder::{TOKENIZER_FILES, model_gguf, vocabulary_files};
pub use load::{Finding, Format, Loaded, ReadOptions};
pub use merges::MergeList;
pub use metadata::Metadata;
