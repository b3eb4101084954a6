//! What reading takes and gives, whatever the format.

use std::path::PathBuf;

use super::Metadata;
use brisktok_core::Error;
use brisktok_core::spec::Spec;

/// What a tiktoken ranks file doesn't hold.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The regex that cuts text into words, in tiktoken's syntax.
    pub pattern: Option<String>,
    /// Each special token's text and id.
    pub special_tokens: Option<Vec<(String, u32)>>,
    /// Whether text is put in NFC before `pattern` cuts it.
    pub nfc: bool,
}

/// Something amiss in the files that doesn't stop them from loading, and that the spec forgets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// A fixed name for its kind, such as `added_id_differs`.
    pub check: &'static str,
    pub message: String,
}

impl Finding {
    pub(crate) fn new(check: &'static str, message: String) -> Self {
        Self { check, message }
    }

    /// The file leaves something open, and `how` it was read bears on the ids.
    pub(crate) fn assumed(how: impl Into<String>) -> Self {
        Self::new("assumed", how.into())
    }

    pub(crate) fn is_assumption(&self) -> bool {
        self.check == "assumed"
    }
}

/// A tokenizer as it was read.
#[derive(Clone, Debug)]
pub struct Loaded {
    pub spec: Spec,
    /// What the files say. [`crate::completed_metadata`] adds what follows from the spec.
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
        let assumed = self.findings.iter().filter(|it| it.is_assumption());
        assumed.map(|finding| finding.message.clone())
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

impl ReadOptions {
    /// Where the caller set nothing, a wrong setting can only be the file's.
    pub(crate) fn blame(&self, error: Error) -> Error {
        match self.pattern.is_none() && self.special_tokens.is_none() {
            true => crate::file::blame(error),
            false => error,
        }
    }
}
