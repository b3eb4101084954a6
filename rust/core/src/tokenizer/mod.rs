//! The compiled tokenizer and its calls.

mod decode;
mod encode;
mod flat;
mod options;
mod padded;
mod row;

pub use flat::Flat;
pub use options::Options;
pub use padded::{Columns, Padded};

use std::sync::Arc;

use once_cell::race::OnceBox;

use crate::encoder::Encoder;
use crate::spec::{Normalizer, Piece, PreTokenizer, Rewritten, Spec};
use crate::{Result, Span, Text};

/// A [`Spec`] ready to run. It never changes, so threads can share it.
pub struct Tokenizer {
    spec: Spec,
    layouts: OnceBox<crate::post::Layouts>,
    decoder: Arc<OnceBox<crate::decode::CompiledDecoder>>,
}

#[allow(unused_variables)]
impl Tokenizer {
    /// Each part is compiled when it is first used.
    pub fn new(spec: Spec) -> Self {
        Self { spec, layouts: OnceBox::new(), decoder: Arc::default() }
    }

    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// A tokenizer for an edited copy of the spec, sharing all that the edit left alone.
    pub fn edited(&self, spec: Spec) -> Self {
        Self { spec, layouts: OnceBox::new(), decoder: Arc::default() }
    }

    /// The most bytes that the word cache may take.
    pub fn cache_limit(&self) -> usize {
        todo!()
    }

    /// The bytes that the word cache takes now.
    pub fn cache_size(&self) -> usize {
        todo!()
    }

    /// A tokenizer with an empty cache of its own. Zero turns caching off.
    pub fn with_cache_limit(&self, bytes: usize) -> Self {
        todo!()
    }

    /// Whether a text always gives the same tokens, so details can be worked out again later.
    pub fn is_repeatable(&self) -> bool {
        todo!()
    }

    /// A token's text. An added token that matches normalized text has its normalized form.
    pub fn id_to_token(&self, id: u32) -> Result<Option<&str>> {
        todo!()
    }

    /// Calls `word` with each piece that the model would see, and with each added token's text.
    pub fn for_each_word(&self, text: Text<'_>, word: &mut dyn FnMut(&str)) -> Result<()> {
        todo!()
    }

    /// The parts of the pipeline that miss the tuned path, each with the reason.
    pub fn slow_parts(&self) -> Result<Vec<String>> {
        todo!()
    }

    /// Runs the model alone on one word: each token's id, text and bytes of the word.
    pub fn tokenize_word(&self, word: &str) -> Result<Vec<(u32, String, Span)>> {
        todo!()
    }

    pub(crate) fn encoder(&self) -> Result<&Encoder> {
        todo!()
    }
}

#[allow(unused_variables)]
impl Normalizer {
    /// Runs this normalizer alone.
    pub fn normalize(&self, text: &str) -> Result<Rewritten> {
        todo!()
    }
}

#[allow(unused_variables)]
impl PreTokenizer {
    /// Runs this pre-tokenizer alone. `at_start` says whether the first piece begins the text.
    pub fn pre_tokenize(&self, pieces: &[&str], at_start: bool) -> Result<Vec<Piece>> {
        todo!()
    }
}
