//! Settings that hold for one call.

use crate::OffsetUnit;
use crate::spec::{Padding, Spec, Truncation};
use crate::threads::Interrupt;

/// Settings for one call. Start from [`Engine::options`](super::Engine::options) and change what
/// differs.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Options<'a> {
    pub add_special_tokens: bool,
    /// Whether special tokens in the text are left for the model, as `tokenizers` does it.
    pub split_special_tokens: bool,
    pub truncation: Option<Truncation>,
    pub padding: Option<&'a Padding>,
    pub offset_unit: OffsetUnit,
    pub interrupt: Interrupt<'a>,
}

impl<'a> Options<'a> {
    #[inline]
    pub(super) fn stored_in(spec: &'a Spec) -> Self {
        Self {
            add_special_tokens: true,
            split_special_tokens: spec.split_special_tokens,
            truncation: spec.truncation,
            padding: spec.padding.as_ref(),
            offset_unit: OffsetUnit::Chars,
            interrupt: None,
        }
    }
}
