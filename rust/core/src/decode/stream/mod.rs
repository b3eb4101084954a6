//! Decoding ids as they come: `window` finds the text that they add, and `stop` may end it.

mod stop;
mod window;

use std::borrow::Cow;

use stop::StopStrings;
use window::StreamWindow;

use super::{Decodes, Lookup};
use crate::Result;

/// Turns ids into text step by step, never giving half a character.
#[derive(Clone, Debug)]
pub struct DecodeStream {
    skip_special_tokens: bool,
    window: StreamWindow,
    stop: StopStrings,
}

impl DecodeStream {
    /// A stream that goes on from `prompt`, whose own text is never given out.
    pub fn new(prompt: Vec<u32>, skip_special_tokens: bool) -> Self {
        Self {
            skip_special_tokens,
            window: StreamWindow::new(prompt),
            stop: StopStrings::NONE,
        }
    }

    /// Makes the text end before the first of these strings. An empty one is refused.
    pub fn with_stop(self, strings: Vec<String>) -> Result<Self> {
        Ok(Self {
            stop: StopStrings::new(strings)?,
            ..self
        })
    }

    /// Whether a stop string has come. The stream then gives nothing more.
    #[inline]
    pub fn stopped(&self) -> bool {
        self.stop.has_matched()
    }

    /// Takes more ids, and gives the text that they complete, if any.
    #[inline]
    pub fn step<'a>(
        &mut self,
        tokenizer: &'a impl Decodes,
        ids: &[u32],
    ) -> Result<Option<Cow<'a, str>>> {
        if self.stopped() {
            return Ok(None);
        }
        let lookup = Lookup::new(tokenizer, self.skip_special_tokens)?;
        let chunk = self.window.advance(lookup, ids)?;
        Ok(chunk.and_then(|chunk| self.stop.pass(chunk)))
    }

    /// Gives what is still withheld when the ids have ended: the start of a stop string that never
    /// came, or U+FFFD for an incomplete character.
    pub fn flush(&mut self, tokenizer: &impl Decodes) -> Result<Option<String>> {
        if self.stopped() {
            return Ok(None);
        }
        let lookup = Lookup::new(tokenizer, self.skip_special_tokens)?;
        let chunk = self.window.flush(lookup)?;
        let passed = self.stop.pass(chunk.into()).unwrap_or_default();
        let text = passed.into_owned() + &self.stop.release();
        Ok((!text.is_empty()).then_some(text))
    }

    /// Keeps to the reference path for one step.
    #[cfg(test)]
    pub(super) fn unsteady(&mut self) -> &mut Self {
        self.window.unsteady();
        self
    }
}
