//! The limits on overflow, checked before any window is made.

use crate::limits::{MAX_OVERFLOW_TOKENS, MAX_OVERFLOW_WINDOWS};
use crate::{Error, Result};

/// A running count of one encoding's overflow.
#[derive(Default)]
pub(super) struct Tally {
    windows: usize,
    tokens: usize,
}

impl Tally {
    pub(super) fn add_window(&mut self, tokens: usize) -> Result<()> {
        self.windows += 1;
        self.tokens += tokens;
        if self.windows > MAX_OVERFLOW_WINDOWS || self.tokens > MAX_OVERFLOW_TOKENS {
            return Err(Error::limit(format!(
                "the overflow is past the limit of {MAX_OVERFLOW_WINDOWS} windows or \
                 {MAX_OVERFLOW_TOKENS} tokens; raise max_length, lower the stride, truncate only \
                 one sequence of a pair, or split the text"
            )));
        }
        Ok(())
    }
}
