//! An exact and fast tokenizer for language and embedding models.
//!
//! A file is read into a [`spec::Spec`], which a [`Tokenizer`] compiles and runs.
//! [`formats::read_path`] reads any supported format.
//!
//! ```
//! use brisktok::{Span, Tokenizer};
//!
//! let json = r#"{
//!     "pre_tokenizer": {"type": "Whitespace"},
//!     "model": {"type": "BPE", "vocab": {"a": 0, "b": 1, "ab": 2}, "merges": [["a", "b"]]}
//! }"#;
//! let tokenizer = Tokenizer::new(brisktok::formats::json::read(json.as_bytes())?);
//! let options = tokenizer.options();
//!
//! let encoding = tokenizer.encode("ab ba", &options)?;
//! assert_eq!(encoding.ids(), [2, 1, 0]);
//! assert_eq!(encoding.offsets()[0], Span::new(0, 2));
//!
//! let batch = tokenizer.encode_flat(&["abab".into(), "b".into()], &options, false)?;
//! assert_eq!((batch.ids, batch.starts), (vec![2, 2, 1], vec![0, 2, 3]));
//! # Ok::<(), brisktok::Error>(())
//! ```

mod added;
mod cache;
pub mod corpus;
mod decode;
mod encoder;
mod error;
#[cfg(unix)]
mod fork;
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
#[cfg(any(test, fuzzing))]
mod testing;
mod text;
pub mod threads;
mod tokenizer;
pub mod train;
mod unicode;

pub use decode::DecodeStream;
#[cfg(fuzzing)]
pub use encoder::comparison::compare_paths;
pub use error::{Error, Result};
pub use normalize::CompiledNormalizer;
#[cfg(fuzzing)]
pub use pattern::comparison::compare_matchers;
pub use post::{Encoding, Row};
pub use pre_tokenize::CompiledPreTokenizer;
pub use text::{Input, Sequence, Span, Text, byte_level};
pub use tokenizer::{Columns, Flat, Options, Padded, Tokenizer};
