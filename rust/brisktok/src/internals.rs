//! What only brisktok's Python package needs. It may change in any release.

pub use brisktok_core::*;
pub use brisktok_corpus as corpus;
pub use brisktok_formats as formats;
pub use brisktok_train as train;

use crate::Tokenizer;
#[cfg(feature = "chat")]
pub use crate::chat::encode::{chat_options_size, conversation_size, encode_chats};
#[cfg(feature = "chat")]
pub use crate::chat::records::ChatEncoder;
#[cfg(feature = "chunk")]
pub use crate::chunk::chunk_texts;
pub use crate::encode::padded as encode_padded;
pub use crate::state::State;

/// The inside of a tokenizer.
#[inline]
pub fn state(tokenizer: &Tokenizer) -> &State {
    tokenizer.state()
}

impl From<State> for Tokenizer {
    fn from(state: State) -> Self {
        Self::new(state)
    }
}

/// The calls that a stored truncation or padding applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LengthScope {
    /// The caller stored it.
    AllCalls,
    /// It came with a file that the `tokenizers` API read.
    DropInCalls,
    /// It came with a file that `load` read, and is only saved.
    NoCalls,
}

impl LengthScope {
    pub(crate) fn of<T>(in_engine: &Option<T>, in_file: &Option<T>) -> Self {
        match (in_engine, in_file) {
            (_, None) => Self::AllCalls,
            (Some(_), Some(_)) => Self::DropInCalls,
            (None, Some(_)) => Self::NoCalls,
        }
    }

    /// Gives the file's part of a setting, and leaves the engine's.
    pub(crate) fn divide<T: Clone>(self, setting: &mut Option<T>) -> Option<T> {
        match self {
            Self::AllCalls => None,
            Self::DropInCalls => setting.clone(),
            Self::NoCalls => setting.take(),
        }
    }
}
