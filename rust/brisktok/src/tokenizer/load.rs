//! Loading and saving.

use std::path::Path;
use std::sync::Arc;

use brisktok_core::Engine;
use brisktok_formats::{Finding, Loaded, ReadOptions, json, read_bytes, read_path};

use super::{Source, Tokenizer};
use crate::Result;
use crate::lengths::FileLengths;

impl Tokenizer {
    /// Loads a model's folder, or one file in any format.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        read_path(path, &ReadOptions::default()).map(Self::of_loaded)
    }

    /// Loads the content of a file in any format that needs no other file beside it.
    pub fn from_bytes(bytes: impl AsRef<[u8]>) -> Result<Self> {
        read_bytes(bytes.as_ref(), &ReadOptions::default()).map(Self::of_loaded)
    }

    /// What the files left open, and how it was read. Show these to your user.
    pub fn assumptions(&self) -> &[String] {
        &self.0.source.assumptions
    }

    /// The text of a tokenizer.json.
    pub fn to_json(&self, pretty: bool) -> Result<String> {
        json::write(&self.whole_spec(), pretty)
    }

    pub(super) fn of_loaded(mut loaded: Loaded) -> Self {
        let findings = loaded.findings.iter();
        let assumed = findings.filter(|finding| matches!(finding, Finding::Assumed(_)));
        let source = Source {
            assumptions: assumed.map(Finding::to_string).collect(),
            metadata: Arc::new(loaded.metadata),
            lengths: FileLengths::take_from(&mut loaded.spec),
        };
        Self::new(Engine::new(loaded.spec), source)
    }
}
