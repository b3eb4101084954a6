//! tiktoken's ranks: a token in base64 and its rank on each line.

mod known;
mod pattern;
mod read;
mod write;

pub(super) use pattern::{pre_tokenizer, to_oniguruma};
pub(super) use read::{Ranks, is_ranks, read, with_sidecar};
pub(super) use write::write;
