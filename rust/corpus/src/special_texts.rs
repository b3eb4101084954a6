//! Telling which documents hold the text of a special token, for a job's summary.

use aho_corasick::AhoCorasick;
use brisktok_core::{Engine, Error, Result};

/// The texts of a tokenizer's special tokens.
pub struct SpecialTexts(AhoCorasick);

impl SpecialTexts {
    pub fn new(engine: &Engine) -> Result<Self> {
        let added = engine.spec().added_tokens.with_aliases();
        let special = added.filter(|(_, token)| token.special);
        let finder = AhoCorasick::new(special.map(|(_, token)| &token.content));
        let finder = finder.map_err(|error| Error::limit(format!("special tokens: {error}")))?;
        Ok(Self(finder))
    }

    pub fn occur_in(&self, text: &str) -> bool {
        self.0.is_match(text)
    }
}
