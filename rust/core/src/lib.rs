//! The engine of brisktok. It compiles a [`spec::Spec`] and runs it, and knows no file format.

mod added;

pub mod decode;
mod encoder;
mod engine;
mod error;
#[cfg(unix)]
mod fork;
pub mod limits;
mod model;
pub mod normalize;
pub mod pattern;
pub mod post;
mod pre_tokenize;
pub mod scan;
mod simd;
pub mod spec;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
pub mod text;
pub mod threads;
mod unicode;
mod words;

pub use added::Guard;
pub use decode::DecodeStream;
pub use encoder::Decision;
#[cfg(feature = "testing")]
pub use encoder::comparison::compare_paths;
pub use engine::{Columns, Engine, Flat, Options, Padded};
pub use error::{Error, ErrorKind, Result};
pub use model::UNKNOWN_PENALTY;
pub use normalize::CompiledNormalizer;
pub use post::{Encoding, Row};
#[cfg(feature = "testing")]
pub use pre_tokenize::comparison::compare_splitters;
pub use pre_tokenize::{CompiledPreTokenizer, usual_spelling};
pub use simd::ByteSet;
pub use text::{Input, OffsetUnit, Sequence, Span, Text, byte_level};
