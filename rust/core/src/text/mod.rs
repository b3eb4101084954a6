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

/// UTF-8 without the byte order mark that some editors put first.
pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}
