//! Questions about a spec as a whole.

use super::{Normalizer, PreTokenizer, Spec};
use crate::byte_level;

impl Spec {
    /// See [`Normalizer::verbatim_pieces`].
    pub fn verbatim_pieces(&self) -> foldhash::HashSet<&str> {
        self.normalizer
            .as_ref()
            .map(Normalizer::verbatim_pieces)
            .unwrap_or_default()
    }

    /// Whether the model sees bytes, written in the byte-level alphabet.
    pub fn is_byte_level(&self) -> bool {
        let mut normalizers = self.normalizer.iter().flat_map(Normalizer::steps);
        let mut pre_tokenizers = self.pre_tokenizer.iter().flat_map(PreTokenizer::steps);
        normalizers.any(|step| *step == Normalizer::ByteLevel)
            || pre_tokenizers.any(|step| matches!(step, PreTokenizer::ByteLevel(_)))
    }

    /// The bytes that UTF-8 uses and that no single token stands for, written as `<0x0A>`.
    pub fn missing_bytes(&self) -> Vec<String> {
        let vocab = self.model.vocab();
        let is_byte_level = self.is_byte_level();
        let has = |byte| {
            let token = if is_byte_level {
                byte_level::spell(&[byte])
            } else {
                byte_token(byte)
            };
            // A character with a token of its own never falls back.
            let is_character = || byte.is_ascii() && vocab.id_of_bytes(&[byte]).is_some();
            vocab.id(&token).is_some() || (!is_byte_level && is_character())
        };
        (0..=0xBF)
            .chain(0xC2..=0xF4)
            .filter(|&byte| !has(byte))
            .map(byte_token)
            .collect()
    }
}

/// The token that byte fallback uses for `byte`.
pub fn byte_token(byte: u8) -> String {
    format!("<0x{byte:02X}>")
}
