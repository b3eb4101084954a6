//! Reading and writing tokenizer files.

mod cursor;
mod file;
mod gguf;
pub mod json;
mod load;
mod merges;
mod metadata;
mod mnn;
mod parts;
mod pieces;
pub mod plain;
mod sentencepiece;
mod tekken;
mod tiktoken;

pub use load::{Finding, Format, Loaded, ReadOptions, read_bytes, read_path};
pub use merges::MergeList;
pub use metadata::Metadata;
