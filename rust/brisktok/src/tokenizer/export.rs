//! Converting to other runtimes' formats.

use std::path::Path;

use brisktok_formats::export::{Export, Target, export};

use super::Tokenizer;
use crate::Result;

impl Tokenizer {
    /// Converts this tokenizer for `destination`, a file or a folder, and writes nothing yet.
    ///
    /// `format` is `json`, `gguf`, `mtok`, `mnn-txt`, `tiktoken`, `sentencepiece` or `vocab`. With
    /// `json`, `compat` names the oldest release of `tokenizers` that must read it, such as `0.15`.
    /// Look at the losses in [`Export::report`] before calling [`Export::save`].
    ///
    /// ```
    /// # let tokenizer = brisktok::Tokenizer::load("examples/tiny-bert")?;
    /// let converted = tokenizer.export("old/tokenizer.json", "json", Some("0.15"))?;
    /// assert!(converted.report().losses().is_empty());
    /// # Ok::<(), brisktok::Error>(())
    /// ```
    pub fn export(
        &self,
        destination: impl AsRef<Path>,
        format: &str,
        compat: Option<&str>,
    ) -> Result<Export> {
        let target = Target::parse(format, compat)?;
        let metadata = &self.0.source.metadata;
        export(&self.whole_spec(), metadata, target, destination.as_ref())
    }
}
