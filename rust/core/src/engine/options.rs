//! Settings that hold for one call.

use super::Engine;
use crate::spec::{Padding, Truncation};
use crate::threads::Interrupt;

/// Settings for one call. Start from [`Engine::options`] and change what differs.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Options<'a> {
    pub add_special_tokens: bool,
    /// Whether special tokens in the text are encoded as ordinary text.
    pub split_special_tokens: bool,
    pub truncation: Option<Truncation>,
    pub padding: Option<&'a Padding>,
    pub interrupt: Interrupt<'a>,
}

impl Engine {
    /// The stored settings, with special tokens added.
    #[inline]
    pub fn options(&self) -> Options<'_> {
        let spec = self.spec();
        Options {
            add_special_tokens: true,
            split_special_tokens: spec.split_special_tokens,
            truncation: spec.truncation,
            padding: spec.padding.as_ref(),
            interrupt: None,
        }
    }
}
