//! A tokenizer as plain, editable data. Every reader makes a [`Spec`] and every writer takes one.

mod added;
mod custom;
mod decoder;
mod length;
mod model;
mod normalizer;
mod post_processor;
mod pre_tokenizer;
mod sentencepiece;
mod survey;
mod vocab;

pub use added::{AddedToken, AddedTokens};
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
pub use survey::byte_token;
pub use vocab::Vocab;
pub use vocab::VocabBuilder;

use std::sync::Arc;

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
        let added = self
            .added_tokens
            .get(id)
            .map(|token| token.content.as_str());
        added.or_else(|| self.model.vocab().token(id))
    }

    /// The number of tokens, added ones included.
    pub fn vocab_size(&self) -> usize {
        let vocab = self.model.vocab();
        let is_new = |(_, token): &(u32, &AddedToken)| vocab.id(&token.content).is_none();
        vocab.len() + self.added_tokens.iter().filter(is_new).count()
    }
}
