//! Settings that hold for one call.

use crate::OffsetUnit;
use crate::spec::{Padding, Truncation};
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
