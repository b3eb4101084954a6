//! What reading takes and gives, whatever the format.

use std::path::PathBuf;

use super::Metadata;
use brisktok_core::spec::Spec;
use brisktok_core::{Error, Result};

/// The formats that can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Json,
    /// tokenizer.json version "2.0".
    Json2,
    SentencePiece,
    Tiktoken,
    Tekken,
    /// `vocab.json` with `merges.txt`, or `vocab.txt`.
    Plain,
    Gguf,
    Mtok,
    MnnText,
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Json2 => "json-2.0",
            Self::SentencePiece => "sentencepiece",
            Self::Tiktoken => "tiktoken",
            Self::Tekken => "tekken",
            Self::Plain => "vocab",
            Self::Gguf => "gguf",
            Self::Mtok => "mtok",
            Self::MnnText => "mnn-txt",
        }
    }
}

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
    pub format: Format,
    /// The file that held the vocabulary.
    pub path: Option<PathBuf>,
    pub findings: Vec<Finding>,
}

impl Loaded {
    pub(crate) fn new(spec: Spec, format: Format) -> Self {
        Self {
            spec,
            metadata: Metadata::default(),
            format,
            path: None,
            findings: Vec::new(),
        }
    }
}

impl ReadOptions {
    /// Refuses options that the format has no use for.
    pub(crate) fn check(&self, loaded: Loaded) -> Result<Loaded> {
        let unused = match loaded.format {
            Format::Tiktoken => return Ok(loaded),
            _ if self.special_tokens.is_some() => "special_tokens",
            format
                if self.pattern.is_some() && !matches!(format, Format::MnnText | Format::Gguf) =>
            {
                "pattern"
            }
            _ => return Ok(loaded),
        };
        Err(Error::invalid(format!(
            "{unused} is for tiktoken ranks, and this file's format is {}; leave it out",
            loaded.format.name()
        )))
    }
}
