//! GGUF, llama.cpp's format. The tokenizer is a set of keys in the file's header.
//!
//! A file means what llama.cpp means by it, as of commit f5e6915. Where llama.cpp only approximates
//! a model's regex or normalizer, the model's own is used.

mod header;
#[cfg(feature = "export")]
mod model_file;
mod pre;
mod read;
mod special;
mod tokens;
mod value;
#[cfg(feature = "export")]
mod write;

use crate::format::{FileName, Format, Peek, Takes};

pub(crate) const FORMAT: Format = Format {
    file_names: &[FileName::other(130, "*.gguf")],
    has_weights: Some(has_tensors),
    takes: Takes::Pattern,
    #[cfg(feature = "export")]
    writer: Some(crate::format::Writer {
        runtime: "llama.cpp",
        extension: Some("gguf"),
        write: write::write,
    }),
    ..Format::new(NAME, |peek| peek.bytes.starts_with(MAGIC), read::read)
};

const NAME: &str = "gguf";
const MAGIC: &[u8; 4] = b"GGUF";

/// Their count follows the magic number and the version.
fn has_tensors(peek: &Peek<'_>) -> bool {
    peek.bytes.get(8..16) != Some(&[0; 8])
}

/// The default chat template's key. A named one adds a dot and its name.
const CHAT_TEMPLATE: &str = "tokenizer.chat_template";

/// Our own key for a tokenizer whose special tokens are ordinary text unless the caller asks.
/// llama.cpp leaves that to each call.
const SPLIT_SPECIAL_TOKENS: &str = "tokenizer.brisktok.split_special_tokens";
