//! GGUF, llama.cpp's format. The tokenizer is a set of keys in the file's header.
//!
//! A file means what llama.cpp means by it, as of commit f5e6915. Where llama.cpp only approximates
//! a model's regex or normalizer, the model's own is used.

mod header;
mod model_file;
mod pre;
mod read;
mod special;
mod tokens;
mod value;
mod write;

pub(super) use model_file::has_no_tensors;
pub(super) use read::read;
pub(super) use write::write;

pub(super) const MAGIC: &[u8; 4] = b"GGUF";

/// The default chat template's key. A named one adds a dot and its name.
const CHAT_TEMPLATE: &str = "tokenizer.chat_template";

/// Our own key for a tokenizer whose special tokens are ordinary text unless the caller asks.
/// llama.cpp leaves that to each call.
const SPLIT_SPECIAL_TOKENS: &str = "tokenizer.brisktok.split_special_tokens";
