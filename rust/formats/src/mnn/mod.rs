//! MNN's `tokenizer.mtok` and `tokenizer.txt`.
//!
//! Both open with three lines: the magic number and the kind; the counts of special, stop and
//! prefix ids; and those ids.

mod read;
#[cfg(feature = "export")]
mod write;

use crate::format::{FileName, Format, Peek, Takes};

pub(crate) const MTOK: Format = Format {
    file_names: &[FileName::other(110, "*.mtok")],
    #[cfg(feature = "export")]
    writer: Some(crate::format::Writer {
        runtime: "MNN",
        extension: Some("mtok"),
        write: write::write_mtok,
    }),
    ..Format::new("mtok", |peek| kind_of(peek) == Some(kind::MTOK), read::read)
};

pub(crate) const TEXT: Format = Format {
    file_names: &[FileName::other(120, "tokenizer.txt")],
    takes: Takes::Pattern,
    #[cfg(feature = "export")]
    writer: Some(crate::format::Writer {
        runtime: "MNN",
        extension: None,
        write: write::write_text,
    }),
    ..Format::new(
        "mnn-txt",
        |peek| kind_of(peek).is_some_and(|kind| kind != kind::MTOK),
        read::read,
    )
};

fn kind_of(peek: &Peek<'_>) -> Option<u32> {
    let line = peek.first_line().trim_ascii();
    match line.strip_prefix(MAGIC.as_bytes())? {
        &[b' ', digit] => char::from(digit).to_digit(10),
        _ => None,
    }
}

const MAGIC: &str = "430";

/// What follows the opening lines.
mod kind {
    pub const SENTENCEPIECE: u32 = 0;
    pub const TIKTOKEN: u32 = 1;
    pub const BERT: u32 = 2;
    pub const BYTE_LEVEL: u32 = 3;
    pub const MTOK: u32 = 4;
}

/// The tags of an mtok file's components.
mod tag {
    pub mod normalizer {
        pub const NONE: u8 = 0;
        pub const OBSOLETE: u8 = 1;
        pub const PREPEND: u8 = 2;
        pub const REPLACE: u8 = 3;
        pub const SEQUENCE: u8 = 4;
        pub const BERT: u8 = 5;
        pub const TABLE: u8 = 6;
        pub const BERT_WITH_TABLE: u8 = 7;
        pub const STRIP: u8 = 8;
    }

    pub mod pre_tokenizer {
        pub const NONE: u8 = 0;
        pub const BYTE_LEVEL: u8 = 1;
        pub const DIGITS: u8 = 2;
        pub const METASPACE: u8 = 3;
        pub const SPLIT: u8 = 4;
        pub const BERT: u8 = 5;
        pub const SEQUENCE: u8 = 6;
    }

    pub mod behavior {
        pub const ISOLATED: u8 = 0;
        pub const REMOVED: u8 = 1;
        pub const MERGED_WITH_PREVIOUS: u8 = 2;
    }

    pub mod model {
        pub const BPE: u8 = 0;
        pub const WORD_PIECE: u8 = 1;
        pub const UNIGRAM: u8 = 2;
    }

    pub mod decoder {
        pub const BYTE_LEVEL: u8 = 0;
        pub const BYTE_FALLBACK: u8 = 1;
        pub const METASPACE: u8 = 2;
        pub const WORD_PIECE: u8 = 3;
        pub const FUSE: u8 = 4;
        pub const REPLACE: u8 = 5;
        pub const STRIP: u8 = 6;
        pub const SEQUENCE: u8 = 7;
    }
}
