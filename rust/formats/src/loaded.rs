//! What reading takes and gives, whatever the format.

use std::path::PathBuf;

use super::Metadata;
use brisktok_core::spec::Spec;
use brisktok_core::{Error, Result};

/// What a tiktoken ranks file doesn't hold.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The regex that cuts text into words, in tiktoken's syntax.
    pub pattern: Option<String>,
    pub special_tokens: Option<Vec<(String, u32)>>,
    /// Whether text is put in NFC before `pattern` cuts it.
    pub nfc: bool,
}

/// Something amiss in the files that doesn't stop them from loading, and that the spec forgets.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Finding {
    #[error("the added token {token:?} has the id {written} in the file, but gets {actual}")]
    AddedIdDiffers {
        token: String,
        written: u32,
        actual: u32,
    },
    #[error("the added tokens {first:?} and {second:?} both have the id {id} in the file")]
    AddedIdRepeats {
        id: u32,
        first: String,
        second: String,
    },
    #[error("the added token {token:?} is listed more than once")]
    AddedTokenRepeats { token: String },
    #[error("{file} contradicts the tokenizer: {detail}")]
    ConfigContradicts { file: String, detail: String },
    /// The file leaves something open, and this is how it was read.
    #[error("{0}")]
    Assumed(String),
}

/// A tokenizer as it was read.
#[derive(Clone, Debug)]
pub struct Loaded {
    pub spec: Spec,
    /// What the files say. [`Metadata::completed`] adds what follows from the spec.
    pub metadata: Metadata,
    /// The format's name, such as `gguf`.
    pub format: &'static str,
    /// The file that held the vocabulary.
    pub path: Option<PathBuf>,
    pub findings: Vec<Finding>,
}

impl Loaded {
    /// The findings that bear on the ids, and so deserve a warning.
    pub fn assumptions(&self) -> impl Iterator<Item = String> {
        let assumed = |finding: &&Finding| matches!(finding, Finding::Assumed(_));
        self.findings.iter().filter(assumed).map(Finding::to_string)
    }

    pub(crate) fn new(spec: Spec, format: &'static str) -> Self {
        Self {
            spec,
            metadata: Metadata::default(),
            format,
            path: None,
            findings: Vec::new(),
        }
    }
}

/// The [`ReadOptions`] that a format has a use for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Takes {
    Nothing,
    Pattern,
    Everything,
}

impl ReadOptions {
    /// Refuses options that the format has no use for.
    pub(crate) fn check(&self, format: &str, takes: Takes) -> Result<()> {
        let unused = match takes {
            Takes::Nothing | Takes::Pattern if self.special_tokens.is_some() => "special_tokens",
            Takes::Nothing if self.pattern.is_some() => "pattern",
            _ => return Ok(()),
        };
        Err(Error::invalid(format!(
            "{unused} is for tiktoken ranks, and this file's format is {format}; leave it out"
        )))
    }

    /// Where the caller set nothing, a wrong setting can only be the file's.
    pub(crate) fn blame(&self, error: Error) -> Error {
        match self.pattern.is_none() && self.special_tokens.is_none() {
            true => error.blame_file(),
            false => error,
        }
    }
}
