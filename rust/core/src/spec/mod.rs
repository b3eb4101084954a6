//! A tokenizer as plain, editable data. Every reader makes a [`Spec`] and every writer takes one.

mod added;
mod class_rules;
mod custom;
mod decoder;
mod length;
mod model;
mod normalizer;
mod post_processor;
mod pre_tokenizer;
mod sentencepiece;

mod vocab;

pub use added::{AddedToken, AddedTokens};
pub use class_rules::ClassRules;
pub use custom::{Custom, CustomDecoder, CustomNormalizer, CustomPreTokenizer, Piece, Rewritten};
pub use decoder::Decoder;
pub use length::{Direction, PadLength, Padding, Truncation, TruncationStrategy};
pub use model::{Bpe, Merge, Model, Unigram, WordLevel, WordPiece};
pub use normalizer::{BertNormalizer, Normalizer, Pattern};
pub use post_processor::{PostProcessor, SequenceId, SpecialToken, Template, TemplatePiece};
pub use pre_tokenizer::{ByteLevel, Metaspace, PreTokenizer, PrependScheme, SplitBehavior};
pub use sentencepiece::{
    LeadingMarks, SPACE_MARK, Segmenter, SentencePieceDecoder, SentencePieceNormalizer,
    SentencePieceScoring,
};

pub use vocab::{Vocab, VocabBuilder};

use std::sync::Arc;

use crate::byte_level;

/// Everything that defines a tokenizer. The large parts are shared, so a clone is cheap.
#[derive(Clone, Debug)]
pub struct Spec {
    pub added_tokens: Arc<AddedTokens>,
    pub normalizer: Option<Normalizer>,
    pub pre_tokenizer: Option<PreTokenizer>,
    pub model: Arc<Model>,
    pub post_processor: Option<PostProcessor>,
    pub decoder: Option<Decoder>,
    pub truncation: Option<Truncation>,
    pub padding: Option<Padding>,
    /// Whether special tokens in the text are encoded as ordinary text.
    pub split_special_tokens: bool,
    /// Whether a saved file keeps `split_special_tokens`. Set by the formats that demand it.
    pub saves_split_special_tokens: bool,
    pub class_rules: ClassRules,
}

impl Spec {
    /// A tokenizer with a model and nothing else.
    pub fn new(model: impl Into<Arc<Model>>) -> Self {
        Self {
            added_tokens: Arc::default(),
            normalizer: None,
            pre_tokenizer: None,
            model: model.into(),
            post_processor: None,
            decoder: None,
            truncation: None,
            padding: None,
            split_special_tokens: false,
            saves_split_special_tokens: false,
            class_rules: ClassRules::default(),
        }
    }

    /// Adds tokens in order, and counts those that were new or changed.
    pub fn add_tokens(
        &mut self,
        tokens: impl IntoIterator<Item = AddedToken>,
    ) -> crate::Result<usize> {
        Arc::make_mut(&mut self.added_tokens).add(tokens, self.model.vocab())
    }

    pub fn token_to_id(&self, token: &str) -> Option<u32> {
        self.added_tokens
            .id(token)
            .or_else(|| self.model.vocab().id(token))
    }

    /// An id's token as it was added or listed.
    pub fn token(&self, id: u32) -> Option<&str> {
        match self.added_tokens.get(id) {
            Some(added) => Some(&added.content),
            None => self.model.vocab().token(id),
        }
    }

    /// The number of tokens, added ones included.
    pub fn vocab_size(&self) -> usize {
        let vocab = self.model.vocab();
        let is_new = |(_, token): &(u32, &AddedToken)| vocab.id(&token.content).is_none();
        vocab.len() + self.added_tokens.iter().filter(is_new).count()
    }

    /// The texts that, as added tokens, are matched in normalized text just as they are written.
    pub fn verbatim_pieces(&self) -> foldhash::HashSet<&str> {
        let steps = self.normalizer.iter().flat_map(Normalizer::steps);
        let lists = steps.filter_map(|step| match step {
            Normalizer::SentencePiece(rules) => Some(&rules.user_defined),
            _ => None,
        });
        lists.flatten().map(String::as_str).collect()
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
        let used = (0..=0xBF).chain(0xC2..=0xF4);
        used.filter(|&byte| !has(byte)).map(byte_token).collect()
    }
}

/// The token that byte fallback uses for `byte`.
pub fn byte_token(byte: u8) -> String {
    format!("<0x{byte:02X}>")
}
