//! Text as it comes in, its rewriting, and positions in it.

pub mod byte_level;
mod char_index;
mod input;
pub mod rewrite;
mod span;
mod spelling;
mod transcode;

pub use char_index::CharIndex;
pub use input::{Input, Sequence, Text};
pub use span::Span;
pub use spelling::Spelling;
