//! Conversations to text and ids, through the model's chat template.
//!
//! The text is what transformers renders. Only the template's own text makes control tokens, so a
//! message can't forge a turn, and [`EncodedChat::assistant`] marks what the model would have
//! generated, which is what a fine-tune should learn.
//!
//! ```no_run
//! use brisktok::Tokenizer;
//! use brisktok::chat::{ChatOptions, Conversation};
//!
//! let tokenizer = Tokenizer::load("SmolLM2-135M-Instruct")?;
//! let conversation = Conversation::from_json(
//!     r#"[{"role": "user", "content": "A river?"}, {"role": "assistant", "content": "The Nile."}]"#,
//! )?;
//! let options = ChatOptions { assistant_mask: true, ..ChatOptions::default() };
//!
//! println!("{}", tokenizer.render_chat(&conversation, &options)?);
//! let chat = tokenizer.encode_chat(&conversation, &options)?;
//! assert_eq!(chat.ids.len(), chat.assistant.len());
//! # Ok::<(), brisktok::Error>(())
//! ```

// A conversation goes through `context` and `jinja` to text whose bytes know where they came from.
// From those origins `guard` decides what may be a control token, and `mask` finds the turns.
mod context;
mod conversation;
mod data;
pub(crate) mod encode;
mod guard;
mod jinja;
mod mask;
mod options;
mod recent;
#[cfg(feature = "internals")]
pub(crate) mod records;
mod render;
mod samples;
mod segments;
mod template;

pub use conversation::Conversation;
pub use data::Data;
pub use encode::{ChatBatch, EncodedChat};
pub(crate) use encode::{encode_chat, encode_chats};
pub use options::ChatOptions;
pub(crate) use render::{check_chat, render_chat};
pub(crate) use segments::encode_segments;
pub(crate) use template::Templates;
