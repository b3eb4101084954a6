//! SentencePiece's `.model`, a protocol buffer.

mod proto;
mod read;
#[cfg(feature = "export")]
mod write;

pub(crate) use read::{SentencePieceFile, is_model, simplest};

use crate::format::{FileName, Format};

pub(crate) const NAME: &str = "sentencepiece";

pub(crate) const FORMAT: Format = Format {
    file_names: &[
        FileName::usual(30, "tokenizer.model"),
        FileName::usual(40, "spiece.model"),
        FileName::other(70, "*.model"),
        FileName::other(80, "tokenizer.model.v*"),
    ],
    #[cfg(feature = "export")]
    writer: Some(crate::format::Writer {
        runtime: "sentencepiece",
        extension: Some("model"),
        write: write::write,
    }),
    ..Format::new(NAME, |peek| is_model(peek.bytes), read::read)
};
