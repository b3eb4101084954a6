//! An exact and fast tokenizer for language and embedding models.

#![deny(missing_docs)]

mod decode;
mod lengths;
mod options;
mod tokenizer;

pub use brisktok_core::{Error, ErrorKind, Result};
pub use brisktok_formats::Metadata;
pub use decode::DecodeStream;
pub use options::{EncodeOptions, Pad, Side, Truncate};
pub use tokenizer::Tokenizer;

/// What only brisktok's Python package needs. It may change in any release.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    pub use brisktok_core::*;
    pub use brisktok_corpus as corpus;
    pub use brisktok_formats as formats;
    pub use brisktok_train as train;

    pub use crate::tokenizer::internals::Scope;
}
