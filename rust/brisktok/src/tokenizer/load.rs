//! Loading and saving.

use std::path::Path;
use std::sync::Arc;

use brisktok_core::Engine;
use brisktok_core::spec::Spec;
use brisktok_formats::{
    Finding, Loaded, ReadOptions, check_replaceable, json, read_bytes, read_path, write_atomically,
};

use super::{Source, Tokenizer};
use crate::Result;
use crate::lengths::FileLengths;

impl Tokenizer {
    /// Loads a model's folder, or one file in any format.
    ///
    /// A folder gives the ids that the model was trained on, since its config is read too.
    ///
    /// ```
    /// use brisktok::{ErrorKind, Tokenizer};
    ///
    /// assert_eq!(Tokenizer::load("examples/tiny-bert")?.vocab_size(), 13);
    /// assert_eq!(Tokenizer::load("missing.json").unwrap_err().kind(), ErrorKind::Io);
    /// # Ok::<(), brisktok::Error>(())
    /// ```
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path, &ReadOptions::default())
    }

    /// As [`Self::load`], for a file that lacks its pattern or special tokens, as tiktoken's do.
    pub fn load_with(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        read_path(path, options).map(Self::of_loaded)
    }

    /// Loads the content of a file in any format that needs no other file beside it.
    ///
    /// ```
    /// let json = r#"{"model": {"vocab": {"a": 0, "b": 1, "ab": 2}, "merges": [["a", "b"]]}}"#;
    /// assert_eq!(brisktok::Tokenizer::from_bytes(json)?.encode("abb")?, [2, 1]);
    /// # Ok::<(), brisktok::Error>(())
    /// ```
    pub fn from_bytes(bytes: impl AsRef<[u8]>) -> Result<Self> {
        read_bytes(bytes.as_ref(), &ReadOptions::default()).map(Self::of_loaded)
    }

    /// What the files left open, and how it was read. Show these to your user.
    pub fn assumptions(&self) -> &[String] {
        &self.0.source.assumptions
    }

    /// The text of a tokenizer.json. It keeps any truncation and padding that the file had.
    ///
    /// ```
    /// # let tokenizer = brisktok::Tokenizer::load("examples/tiny-bert")?;
    /// let copy = brisktok::Tokenizer::from_bytes(tokenizer.to_json(false)?)?;
    /// assert_eq!(copy.encode("hello")?, tokenizer.encode("hello")?);
    /// # Ok::<(), brisktok::Error>(())
    /// ```
    pub fn to_json(&self, pretty: bool) -> Result<String> {
        json::write(&self.whole_spec(), pretty)
    }

    /// Writes a tokenizer.json. If that fails, a file that was there is left as it was. It
    /// refuses to replace a model's weights or config.
    pub fn save(&self, path: impl AsRef<Path>, pretty: bool) -> Result<()> {
        check_replaceable(path.as_ref())?;
        write_atomically(path.as_ref(), self.to_json(pretty)?.as_bytes())
    }

    pub(super) fn of_loaded(mut loaded: Loaded) -> Self {
        let findings = loaded.findings.iter();
        let assumed = findings.filter(|finding| matches!(finding, Finding::Assumed(_)));
        let source = Source {
            assumptions: assumed.map(Finding::to_string).collect(),
            metadata: Arc::new(loaded.metadata),
            lengths: FileLengths::take_from(&mut loaded.spec),
        };
        Self::compiled(loaded.spec, source)
    }

    /// Compiles while loading, so that no early call pauses. A fault is left for the first call:
    /// the tokenizer may still be saved, converted or, from Python, repaired.
    pub(super) fn compiled(spec: Spec, source: Source) -> Self {
        let engine = Engine::new(spec);
        _ = engine.compile();
        Self::new(engine, source)
    }
}
