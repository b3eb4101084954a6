//! An exact and fast tokenizer for language and embedding models.
//!
//! It loads a model's folder, or a tokenizer file in any common format, and gives the ids that the
//! model was trained on.
//!
//! ```
//! use brisktok::Tokenizer;
//!
//! let tokenizer = Tokenizer::load("examples/tiny-bert")?;
//! let text = "Hello, tokens!";
//! let ids = tokenizer.encode(text)?;
//! for token in tokenizer.tokens(text)? {
//!     println!("{} {:?}", token.id, &text[token.bytes]);
//! }
//! # assert_eq!(ids, [2, 4, 1, 6, 7, 8, 3]);
//! # Ok::<(), brisktok::Error>(())
//! ```
//!
//! | For | Call |
//! |---|---|
//! | Ids | [`Tokenizer::encode`], or [`Tokenizer::encode_with`] for a pair or [`EncodeOptions`] |
//! | Ids and their places in the text | [`Tokenizer::tokens`] |
//! | A corpus | [`Tokenizer::encode_batch`], [`Tokenizer::count_batch`] |
//! | A model's input arrays | [`Tokenizer::encode_padded`] |
//! | Masks, words and overflow windows | [`Tokenizer::encode_full`] |
//! | Parts of a document that fit a budget | [`Tokenizer::chunk`], [`Tokenizer::chunk_batch`] |
//! | Text | [`Tokenizer::decode`], or a [`DecodeStream`] while generating |
//!
//! Offsets count bytes by default. Nothing is cut or padded unless you ask. No input causes a panic:
//! each failure is an [`Error`] with an [`ErrorKind`].

#![deny(missing_docs)]

mod batch;
#[cfg(feature = "chat")]
pub mod chat;
#[cfg(feature = "chunk")]
mod chunk;
mod encode;
mod encoding;
mod input;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;
mod lengths;
mod options;
mod state;
mod stream;
mod tokenizer;

pub use batch::Batch;
pub use brisktok_core::threads::{num_threads, set_num_threads, stop_threads};
pub use brisktok_core::{Columns, Error, ErrorKind, OffsetUnit, Padded, Result};
#[cfg(feature = "export")]
pub use brisktok_formats::export::{Export, Report};
pub use brisktok_formats::{Metadata, ReadOptions};
#[cfg(feature = "chunk")]
pub use chunk::{Chunk, ChunkOptions};
pub use encoding::{Encoding, Token};
pub use input::Input;
pub use options::{EncodeOptions, Pad, Side, Truncate};
pub use stream::DecodeStream;
pub use tokenizer::Tokenizer;

/// Runs the examples in the guide.
#[cfg(all(doctest, feature = "chunk"))]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Guide;
