//! GGUF, llama.cpp's format. The tokenizer is a set of keys in the file's header.

mod header;
mod keys;
mod pre;
mod read;
mod write;

pub(super) use read::read;
pub(super) use write::write;

pub(super) const MAGIC: &[u8; 4] = b"GGUF";

/// The types of values.
mod tag {
    pub const U8: u32 = 0;
    pub const I8: u32 = 1;
    pub const U16: u32 = 2;
    pub const I16: u32 = 3;
    pub const U32: u32 = 4;
    pub const I32: u32 = 5;
    pub const F32: u32 = 6;
    pub const BOOL: u32 = 7;
    pub const STRING: u32 = 8;
    pub const ARRAY: u32 = 9;
    pub const U64: u32 = 10;
    pub const I64: u32 = 11;
    pub const F64: u32 = 12;
}

/// The default chat template's key. A named one adds a dot and its name.
const CHAT_TEMPLATE: &str = "tokenizer.chat_template";

/// A short name such as `tokens` stands for `tokenizer.ggml.tokens`. Other keys are whole.
fn full_key(key: &str) -> String {
    match key.split_once('.') {
        None | Some(("normalizer" | "metaspace", _)) => format!("tokenizer.ggml.{key}"),
        Some(_) => key.into(),
    }
}
