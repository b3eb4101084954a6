//! SentencePiece's `.model`, a protocol buffer.

mod proto;
mod read;
mod write;

pub(super) use read::{is_model, read};
pub(super) use write::write;
