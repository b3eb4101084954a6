//! Conversations to ids.

use brisktok_core::threads::{Interrupt, group_rows, run_in_order};

use super::guard;
use super::mask;
use super::render::{Render, with_render};
use super::{ChatOptions, Conversation, Data};
use crate::{Error, Result, Side, Tokenizer};

/// Rendering a template's own text is about as much work as this many bytes of messages.
const TEMPLATE_SIZE: usize = 512;

/// One conversation's ids.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct EncodedChat {
    /// The ids of the rendered text. No special tokens are added, as the template writes them.
    pub ids: Vec<u32>,
    /// For each id, whether the model would have generated it. It is empty unless
    /// [`ChatOptions::assistant_mask`] asked for it.
    pub assistant: Vec<bool>,
    /// The bytes of the whole rendered text.
    pub text_len: usize,
}

/// Many conversations' ids, end to end.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChatBatch {
    /// Every conversation's ids.
    pub ids: Vec<u32>,
    /// Conversation `i` is `ids[starts[i]..starts[i + 1]]`.
    pub starts: Vec<usize>,
    /// As [`EncodedChat::assistant`], for all of `ids`.
    pub assistant: Vec<bool>,
}

pub(crate) fn encode_chat(
    tokenizer: &Tokenizer,
    conversation: &Conversation<'_>,
    options: &ChatOptions<'_>,
) -> Result<EncodedChat> {
    let mut chat = with_render(tokenizer, conversation, options, |render| {
        encode(render, options)
    })?;
    if let Some(most) = options.max_length.filter(|&most| most < chat.ids.len()) {
        let cut = match tokenizer.state().lengths().truncation_side() {
            Side::Left => 0..chat.ids.len() - most,
            Side::Right => most..chat.ids.len(),
        };
        chat.ids.drain(cut.clone());
        if options.assistant_mask {
            chat.assistant.drain(cut);
        }
    }
    Ok(chat)
}

/// A measure of the work of rendering a conversation, in bytes of text.
pub fn conversation_size(conversation: &Conversation<'_>) -> usize {
    let extras = conversation.tools.iter().chain(&conversation.documents);
    extras.chain(&conversation.messages).map(Data::size).sum()
}

/// A measure of the work that options add to each conversation, in bytes of text.
pub fn chat_options_size(options: &ChatOptions<'_>) -> usize {
    let variables = options.variables.iter().map(|(_, value)| value);
    let all = variables.chain(&options.tools).chain(&options.documents);
    all.map(Data::size).sum()
}

/// [`Tokenizer::encode_chats`], which stops when `interrupt` fails.
pub fn encode_chats(
    tokenizer: &Tokenizer,
    conversations: &[Conversation<'_>],
    options: &ChatOptions<'_>,
    interrupt: Interrupt<'_>,
) -> Result<ChatBatch> {
    let shared_size = TEMPLATE_SIZE + chat_options_size(options);
    let sizes = conversations.iter().map(conversation_size);
    let jobs = group_rows(sizes.map(|size| size + shared_size));
    let encode = |row: usize| {
        let chat = encode_chat(tokenizer, &conversations[row], options);
        chat.map_err(|error| error.in_row(row))
    };
    let work = |job: usize| jobs[job].clone().map(encode).collect::<Result<Vec<_>>>();
    let mut batch = ChatBatch::default();
    batch.starts.push(0);
    run_in_order(jobs.len(), interrupt, work, |chats| {
        for chat in chats {
            batch.ids.extend(chat.ids);
            batch.assistant.extend(chat.assistant);
            batch.starts.push(batch.ids.len());
        }
        Ok(())
    })?;
    Ok(batch)
}

fn encode(render: &Render<'_>, options: &ChatOptions<'_>) -> Result<EncodedChat> {
    if options.max_length == Some(0) {
        return Err(Error::invalid("max_length must be at least 1"));
    }
    let text = render.text()?;
    let tokens = match options.sanitize_control_tokens {
        true => guard::encode_safely(render, &text, options.assistant_mask)?,
        false => guard::encode_trustingly(render, &text, options.assistant_mask)?,
    };
    let mask = tokens
        .offsets
        .map(|offsets| mask::of_tokens(render, &text, &tokens.ids, &offsets));
    Ok(EncodedChat {
        assistant: mask.transpose()?.unwrap_or_default(),
        ids: tokens.ids,
        text_len: text.len(),
    })
}
