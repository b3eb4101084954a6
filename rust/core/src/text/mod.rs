//! Text as it comes in, its rewriting, and positions in it.

mod alphabet;
pub mod byte_level;
mod char_index;
mod input;
mod offset_unit;
pub mod rewrite;
mod span;
mod transcode;
mod word_list;

pub use alphabet::Alphabet;
pub use char_index::CharIndex;
pub use input::{Input, Sequence, Text};
pub use offset_unit::OffsetUnit;
pub(crate) use offset_unit::UnitConverter;
pub use span::Span;
pub use word_list::WordList;

/// UTF-8 without the byte order mark that some editors put first.
pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}
