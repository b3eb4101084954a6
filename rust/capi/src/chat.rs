//! Conversations in JSON to text and ids.

use brisktok::Result;
use brisktok::chat::{ChatOptions, Conversation, Data};

use crate::error::{BrisktokError, answer};
use crate::memory::{give, start};
use crate::options::unless_zero;
use crate::text::{BrisktokStr, give_text};
use crate::tokenizer::{BrisktokTokenizer, inner};

/// Options for one conversation. Zero is every field's default.
#[repr(C)]
pub struct BrisktokChatOptions {
    /// The name of one of the model's templates, or a template's source.
    pub chat_template: BrisktokStr,
    /// A JSON object of further variables, such as `{"enable_thinking": false}`.
    pub variables: BrisktokStr,
    /// The most ids to keep. They are cut on the tokenizer's truncation side.
    pub max_length: usize,
    /// Ends with the start of the assistant's turn.
    pub add_generation_prompt: bool,
    /// Ends inside the last message's content.
    pub continue_final_message: bool,
    /// Works out which ids the model would have generated.
    pub assistant_mask: bool,
    /// Lets control tokens written in messages become their ids, so that a message can forge a turn.
    pub trust_control_tokens: bool,
}

/// A conversation's ids.
#[repr(C)]
pub struct BrisktokChat {
    pub ids: *const u32,
    /// For each id, whether the model would have generated it. NULL unless it was asked for.
    pub assistant: *const bool,
    pub len: usize,
}

unsafe fn with_request<T>(
    json: BrisktokStr,
    options: Option<&BrisktokChatOptions>,
    call: impl FnOnce(&Conversation<'_>, &ChatOptions<'_>) -> Result<T>,
) -> Result<T> {
    // SAFETY: the crate's contract.
    let conversation = Conversation::from_json(unsafe { json.text("conversation") }?)?;
    let Some(options) = options else {
        return call(&conversation, &ChatOptions::default());
    };
    // SAFETY: the crate's contract.
    let variables = unsafe { options.variables.optional("variables") }?;
    let variables = Data::from_json(variables.unwrap_or("{}"))?;
    let options = ChatOptions {
        // SAFETY: the crate's contract.
        template: unsafe { options.chat_template.optional("chat_template") }?,
        variables: variables.to_variables()?,
        add_generation_prompt: options.add_generation_prompt,
        continue_final_message: options.continue_final_message.then_some("content"),
        sanitize_control_tokens: !options.trust_control_tokens,
        assistant_mask: options.assistant_mask,
        max_length: unless_zero(options.max_length),
        ..ChatOptions::default()
    };
    call(&conversation, &options)
}

/// The ids of a conversation, through the model's chat template. It is JSON: a list of messages, or
/// an object with "messages" and perhaps "tools" and "documents".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn brisktok_encode_chat(
    tokenizer: Option<&BrisktokTokenizer>,
    conversation: BrisktokStr,
    options: Option<&BrisktokChatOptions>,
    out: *mut *mut BrisktokChat,
) -> *mut BrisktokError {
    let encode = |conversation: &Conversation<'_>, options: &ChatOptions<'_>| {
        let chat = inner(tokenizer)?.encode_chat(conversation, options)?;
        let view = BrisktokChat {
            ids: start(&chat.ids),
            assistant: start(&chat.assistant),
            len: chat.ids.len(),
        };
        Ok(give(view, chat))
    };
    // SAFETY: the crate's contract.
    unsafe { answer(out, || with_request(conversation, options, encode)) }
}

/// The text of a conversation, to look at. Encoding it would let messages forge control tokens.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn brisktok_render_chat(
    tokenizer: Option<&BrisktokTokenizer>,
    conversation: BrisktokStr,
    options: Option<&BrisktokChatOptions>,
    out: *mut *mut BrisktokStr,
) -> *mut BrisktokError {
    let render = |conversation: &Conversation<'_>, options: &ChatOptions<'_>| {
        let text = inner(tokenizer)?.render_chat(conversation, options);
        text.map(give_text)
    };
    // SAFETY: the crate's contract.
    unsafe { answer(out, || with_request(conversation, options, render)) }
}
