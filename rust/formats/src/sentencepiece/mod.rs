//! SentencePiece's `.model`, a protocol buffer.

mod proto;
mod read;
mod write;

pub(super) use read::{ModelFile, is_model, read, simplest};
pub(super) use write::write;
