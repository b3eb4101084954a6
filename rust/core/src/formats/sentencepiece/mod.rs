//! SentencePiece's `.model`, a protocol buffer.

mod proto;
mod read;

pub(super) use read::{is_model, read};
