//! Text as it comes in, and positions in it.

pub mod byte_level;
mod input;
mod span;

pub use input::{Input, Sequence, Text};
pub use span::Span;
