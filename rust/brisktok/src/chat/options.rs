//! What a caller may ask of a chat call.

use super::Data;

/// Options for one call. Most have the names and meanings of transformers' `apply_chat_template`.
#[derive(Clone, Debug, PartialEq)]
pub struct ChatOptions<'a> {
    /// The name of one of the model's templates, or a template's source. By default it is the
    /// model's `tool_use` template if there are tools and it has one, and otherwise its default.
    pub template: Option<&'a str>,
    /// A list of JSON schemas.
    pub tools: Option<Data<'a>>,
    /// A list of maps, for templates that cite sources.
    pub documents: Option<Data<'a>>,
    /// Further variables for the template, such as `enable_thinking`.
    pub variables: Vec<(&'a str, Data<'a>)>,
    /// Whether to end with the start of the assistant's turn.
    pub add_generation_prompt: bool,
    /// Ends inside the last message, after this field of it, which is usually `"content"`.
    pub continue_final_message: Option<&'a str>,
    /// Whether control tokens written in messages, tools, documents and variables stay ordinary
    /// text. On by default.
    pub sanitize_control_tokens: bool,
    /// Whether to work out [`EncodedChat::assistant`](super::EncodedChat::assistant).
    pub assistant_mask: bool,
    /// The most ids to keep of a conversation. It is cut on the tokenizer's truncation side.
    pub max_length: Option<usize>,
}

impl Default for ChatOptions<'_> {
    fn default() -> Self {
        Self {
            template: None,
            tools: None,
            documents: None,
            variables: Vec::new(),
            add_generation_prompt: false,
            continue_final_message: None,
            sanitize_control_tokens: true,
            assistant_mask: false,
            max_length: None,
        }
    }
}
