//! Mistral's `tekken.json`: tiktoken ranks with a pattern, after a block of special tokens.

mod read;

pub(super) use read::{is_tekken, read};
