//! From ids back to text.
//!
//! The chain of steps in `chain` defines the behaviour. `piece` gives one token's share of it as
//! bytes, `table` memoizes those shares by id, and `stream` decodes ids as a model makes them.

mod budget;
mod bytes;
mod chain;
mod lookup;
mod piece;
mod rewrite;
mod sentencepiece;
mod stream;
mod table;
#[cfg(test)]
mod tests;

pub use bytes::{fallback_byte, push_unspelled};
pub use chain::decode_chain;
pub use lookup::CompiledDecoder;
pub(crate) use lookup::Lookup;
pub use stream::DecodeStream;

use crate::Result;
use crate::spec::Spec;

/// What decoding needs of a tokenizer.
pub trait Decodes {
    fn spec(&self) -> &Spec;
    fn id_to_token(&self, id: u32) -> Result<Option<&str>>;
    fn compiled_decoder(&self) -> Result<&CompiledDecoder>;
}
