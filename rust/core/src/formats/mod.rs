//! Reading and writing tokenizer files.

mod file;
pub mod json;
mod load;
mod merges;
mod metadata;
pub mod plain;

pub use load::{Finding, Format, Loaded, ReadOptions, read_bytes, read_path};
pub use merges::MergeList;
pub use metadata::Metadata;
