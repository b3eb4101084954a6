//! An exact and fast tokenizer for language and embedding models.
//!
//! A file is read into a [`spec::Spec`], which a [`Tokenizer`] compiles and runs.

mod added;
mod cache;
pub mod corpus;
mod decode;
mod encoder;
mod error;
pub mod formats;
pub mod inspect;
pub mod limits;
mod model;
pub mod normalize;
pub mod pattern;
mod post;
mod pre_tokenize;
mod scan;
mod simd;
pub mod spec;
#[cfg(test)]
mod testing;
mod text;
pub mod threads;
mod tokenizer;
pub mod train;
mod unicode;

pub use decode::DecodeStream;
pub use error::{Error, Result};
pub use normalize::CompiledNormalizer;
pub use post::{Encoding, Row};
pub use pre_tokenize::CompiledPreTokenizer;
pub use text::{Input, Sequence, Span, Text, byte_level};
pub use tokenizer::{Columns, Flat, Options, Padded, Tokenizer};
