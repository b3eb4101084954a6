//! The calls of the feature `chat`.

use brisktok_core::threads::Interrupt;

use super::Tokenizer;
use crate::Result;
use crate::chat::{self, ChatBatch, ChatOptions, Conversation, EncodedChat};

impl Tokenizer {
    /// The text of a conversation, as transformers renders it.
    ///
    /// In text, nothing tells the template's control tokens from any that a message holds. For ids,
    /// call [`Self::encode_chat`] rather than encode this.
    pub fn render_chat(
        &self,
        conversation: &Conversation<'_>,
        options: &ChatOptions<'_>,
    ) -> Result<String> {
        chat::render_chat(self, conversation, options)
    }

    /// Fails if no conversation could be rendered with these options, as when there is no template.
    pub fn check_chat(&self, options: &ChatOptions<'_>) -> Result<()> {
        chat::check_chat(self, options)
    }

    /// The ids of a conversation, in which only the template's own text makes control tokens.
    pub fn encode_chat(
        &self,
        conversation: &Conversation<'_>,
        options: &ChatOptions<'_>,
    ) -> Result<EncodedChat> {
        chat::encode_chat(self, conversation, options)
    }

    /// [`Self::encode_chat`] for many conversations, on threads. The error is that of the first one
    /// that fails, and names its row. To go on past such a row, encode them one by one.
    pub fn encode_chats(
        &self,
        conversations: &[Conversation<'_>],
        options: &ChatOptions<'_>,
    ) -> Result<ChatBatch> {
        self.encode_chats_until(conversations, options, None)
    }

    /// [`Self::encode_chats`], which stops when `interrupt` fails.
    #[doc(hidden)]
    pub fn encode_chats_until(
        &self,
        conversations: &[Conversation<'_>],
        options: &ChatOptions<'_>,
        interrupt: Interrupt<'_>,
    ) -> Result<ChatBatch> {
        chat::encode_chats_until(self, conversations, options, interrupt)
    }

    /// The ids of a prompt that is built by hand, from pieces of text that are each trusted or not.
    ///
    /// The pieces are encoded as one text, with no special tokens added. Only trusted text makes
    /// control tokens: special tokens, and the added tokens that the model's chat template or a
    /// trusted piece uses as markup. With no template, every added token counts as markup unless it
    /// is only words or whitespace.
    ///
    /// ```no_run
    /// # let tokenizer = brisktok::Tokenizer::load("")?;
    /// # let question = "";
    /// let ids = tokenizer.encode_segments(&[("<|user|>", true), (question, false)])?;
    /// # Ok::<(), brisktok::Error>(())
    /// ```
    pub fn encode_segments(&self, segments: &[(&str, bool)]) -> Result<Vec<u32>> {
        chat::encode_segments(self, segments)
    }
}
