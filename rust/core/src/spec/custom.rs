//! Components written by the caller. They run in the pipeline but can't be saved.

use std::sync::Arc;

use crate::Result;

/// A text made from another one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rewritten {
    pub text: String,
    /// For each character of `text`, the index of the input character that it came from. `None`
    /// marks one put in front of the whole input, whose span is empty.
    pub sources: Vec<Option<usize>>,
}

/// A part of one of a pre-tokenizer's input pieces.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    /// Which input piece `content.sources` refers to.
    pub input: usize,
    pub content: Rewritten,
}

pub trait CustomNormalizer: Send + Sync {
    fn normalize(&self, text: &str) -> Result<Rewritten>;
}

pub trait CustomPreTokenizer: Send + Sync {
    fn pre_tokenize(&self, pieces: &[&str]) -> Result<Vec<Piece>>;
}

pub trait CustomDecoder: Send + Sync {
    fn decode_chain(&self, tokens: Vec<String>) -> Result<Vec<String>>;
}

/// A shared custom component, equal only to itself.
pub struct Custom<T: ?Sized>(pub Arc<T>);

impl<T: ?Sized> Clone for Custom<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T: ?Sized> PartialEq for Custom<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T: ?Sized> std::fmt::Debug for Custom<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Custom")
    }
}
