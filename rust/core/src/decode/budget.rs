//! How much text a decoder may make. A few steps that each double it would fill any memory.

use crate::limits::{DECODER_SLACK_BYTES, MAX_DECODER_GROWTH, MAX_TEXT_BYTES};
use crate::{Error, Result};

/// The most bytes that any step's output may have.
#[derive(Clone, Copy)]
pub(super) struct OutputBudget(usize);

impl OutputBudget {
    /// Each token counts one byte more than its text, for the space that may join it.
    pub fn for_tokens(tokens: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let sizes = tokens.into_iter().map(|token| token.as_ref().len() + 1);
        Self::for_bytes(sizes.sum())
    }

    pub fn for_bytes(bytes: usize) -> Self {
        let grown = bytes.saturating_mul(MAX_DECODER_GROWTH);
        Self(grown.min(MAX_TEXT_BYTES - DECODER_SLACK_BYTES) + DECODER_SLACK_BYTES)
    }

    /// One token's share, so that any row of tokens that keep to theirs keeps to its own.
    pub fn share_of(token: &str) -> Self {
        Self((token.len() + 1) * MAX_DECODER_GROWTH)
    }

    pub fn allows(self, bytes: usize) -> bool {
        bytes <= self.0
    }

    pub fn check(self, bytes: usize) -> Result<()> {
        if self.allows(bytes) {
            return Ok(());
        }
        Err(Error::limit(format!(
            "a decoder's output is past the limit of {MAX_DECODER_GROWTH} times its tokens' size, \
             or of {MAX_TEXT_BYTES} bytes; check the decoder's settings, or decode fewer ids"
        )))
    }
}
