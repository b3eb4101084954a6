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

pub use brisktok_core::Engine as Tokenizer;
pub use brisktok_core::*;
pub use brisktok_corpus as corpus;
pub use brisktok_formats as formats;
pub use brisktok_formats::inspect;
pub use brisktok_train as train;
