//! Questions about a spec as a whole.

use super::{Bpe, Model, Normalizer, PreTokenizer, Spec};
use crate::byte_level;

impl Spec {
    /// A token's text as the vocabulary or the list of added tokens has it.
    pub(crate) fn token_of(&self, id: u32) -> Option<&str> {
        let added = self.added_tokens.get(id).map(|token| token.content.as_str());
        added.or_else(|| self.model.vocab().token(id))
    }

    /// Whether the model sees bytes, written in the byte-level alphabet.
    pub(crate) fn is_byte_level(&self) -> bool {
        let mut normalizers = self.normalizer.iter().flat_map(Normalizer::steps);
        let mut pre_tokenizers = self.pre_tokenizer.iter().flat_map(PreTokenizer::steps);
        normalizers.any(|step| *step == Normalizer::ByteLevel)
            || pre_tokenizers.any(|step| matches!(step, PreTokenizer::ByteLevel(_)))
    }

    /// The bytes that UTF-8 uses and that no single token stands for, written as `<0x0A>`.
    pub(crate) fn missing_bytes(&self) -> Vec<String> {
        let (vocab, is_byte_level) = (self.model.vocab(), self.is_byte_level());
        let has = |byte| {
            let token = if is_byte_level { byte_level::spell(&[byte]) } else { byte_token(byte) };
            // A character with a token of its own never falls back.
            let is_character = || byte.is_ascii() && vocab.id_of_bytes(&[byte]).is_some();
            vocab.id(&token).is_some() || (!is_byte_level && is_character())
        };
        (0..=0xBF).chain(0xC2..=0xF4).filter(|&byte| !has(byte)).map(byte_token).collect()
    }
}

/// The token that byte fallback uses for `byte`.
pub(crate) fn byte_token(byte: u8) -> String {
    format!("<0x{byte:02X}>")
}

impl Model {
    /// Its type in tokenizer.json.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Bpe(_) => "BPE",
            Self::Unigram(_) => "Unigram",
            Self::WordPiece(_) => "WordPiece",
            Self::WordLevel(_) => "WordLevel",
        }
    }

    pub(crate) fn has_byte_fallback(&self) -> bool {
        match self {
            Self::Bpe(model) => model.byte_fallback,
            Self::Unigram(model) => model.byte_fallback,
            Self::WordPiece(_) | Self::WordLevel(_) => false,
        }
    }
}

impl Bpe {
    /// The suffix or prefix that marks a token's place in its word, if there is one.
    pub(crate) fn affix(&self) -> Option<&str> {
        let affixes = [&self.end_of_word_suffix, &self.continuing_subword_prefix];
        affixes.into_iter().flatten().map(String::as_str).find(|affix| !affix.is_empty())
    }
}
