//! What follows the model: truncation, special tokens, offset trimming and padding.
//!
//! [`Encoding`] and [`join`] define the behaviour. A [`Layout`] records what they do to a main
//! row, so that ids can skip the rest.

mod encoding;
mod layout;
mod overflow;
mod pad;
mod process;
mod row;
mod stored;
#[cfg(test)]
mod tests;
mod trim;
mod truncate;

pub use encoding::Encoding;
pub(crate) use layout::{Layout, LayoutSlot, Layouts};
pub(crate) use pad::{pad_encodings, pad_rows, padded_length};
pub(crate) use process::trimming;
pub use process::{added_tokens, join};
pub use row::Row;
pub(crate) use trim::{Trim, token_texts};
pub(crate) use truncate::{TokenBudget, check_stride};
