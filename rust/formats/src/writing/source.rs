//! The tokenizer being exported, laid out for the writers.

use crate::{Metadata, completed_metadata, parts};
use brisktok_core::normalize::normalize;
use brisktok_core::spec::{AddedToken, Decoder, Normalizer, Pattern, PreTokenizer, Spec};
use brisktok_core::{Error, Result};

/// A lone tokenizer.json doesn't name its EOS token, and runtimes need one.
const USUAL_EOS: [&str; 4] = ["</s>", "<eos>", "<|end_of_text|>", "<|endoftext|>"];

#[derive(Clone)]
pub(crate) struct Source<'a> {
    pub spec: &'a Spec,
    pub metadata: Metadata,
    pub normalizers: Vec<&'a Normalizer>,
    /// Without those that can have no effect.
    pub pre_tokenizers: Vec<&'a PreTokenizer>,
    pub decoders: Vec<&'a Decoder>,
    /// The ids that end every encoding with special tokens.
    pub suffix_ids: Vec<u32>,
}

impl<'a> Source<'a> {
    pub fn new(spec: &'a Spec, metadata: &Metadata) -> Self {
        let normalizers: Vec<_> = spec.normalizer.iter().flat_map(Normalizer::steps).collect();
        let steps = spec.pre_tokenizer.iter().flat_map(PreTokenizer::steps);
        let is_idle = |step: &&PreTokenizer| never_splits(step, normalizers.last().copied());
        Self {
            spec,
            metadata: completed_metadata(metadata, spec),
            pre_tokenizers: steps.skip_while(is_idle).collect(),
            normalizers,
            decoders: spec.decoder.iter().flat_map(Decoder::steps).collect(),
            suffix_ids: parts::surrounding_ids(spec.post_processor.as_ref()).1,
        }
    }

    pub fn id(&self, token: &Option<String>) -> Option<u32> {
        self.spec.token_to_id(token.as_ref()?)
    }

    /// The token that starts an encoding, or else the one that the config names.
    pub fn bos_id(&self) -> Option<u32> {
        let first = self.metadata.prefix_ids.first().copied();
        first.or_else(|| self.id(&self.metadata.bos_token))
    }

    /// The token that ends an encoding, or else the one that the config names, or a usual one.
    pub fn eos_id(&self) -> Option<u32> {
        let added = &self.spec.added_tokens;
        let last = self.suffix_ids.last().copied();
        last.or_else(|| self.id(&self.metadata.eos_token))
            .or_else(|| USUAL_EOS.iter().find_map(|token| added.id(token)))
    }

    /// What the normalizer makes of `text`.
    pub fn normalized(&self, text: &str) -> Result<String> {
        match &self.spec.normalizer {
            Some(all) => Ok(normalize(all, text)?.text),
            None => Ok(text.into()),
        }
    }

    /// The texts of `ids`, for a message.
    pub fn tokens(&self, ids: &[u32]) -> Vec<String> {
        let text = |&id: &u32| self.spec.token(id).map_or(id.to_string(), Into::into);
        ids.iter().map(text).collect()
    }

    pub fn added(&self, test: impl Fn(&AddedToken) -> bool) -> impl Iterator<Item = &'a str> {
        let tokens = self.spec.added_tokens.iter();
        tokens.filter_map(move |(_, token)| test(token).then_some(&*token.content))
    }

    /// The refusal for a model that `format` has no form for, even a lossy one.
    pub fn wrong_model(&self, format: &str, holds: &str) -> Error {
        let level = if self.spec.is_byte_level() {
            "byte-level "
        } else {
            ""
        };
        Error::unsupported(format!(
            "model: {format} holds {holds}, and this is {level}{}; choose another format",
            self.spec.model.name()
        ))
    }
}

/// Whether `step` splits at a character that the last normalizer has just replaced.
fn never_splits(step: &PreTokenizer, last: Option<&Normalizer>) -> bool {
    let (
        PreTokenizer::Split {
            pattern: split @ Pattern::Literal(text),
            invert: false,
            ..
        },
        Some(Normalizer::Replace { pattern, content }),
    ) = (step, last)
    else {
        return false;
    };
    split == pattern && text.chars().count() == 1 && !content.contains(text)
}
