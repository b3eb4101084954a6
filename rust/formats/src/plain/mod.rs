//! Plain vocabulary files: `vocab.json` with `merges.txt`, and `vocab.txt`.

mod read;
#[cfg(feature = "export")]
mod write;

pub use read::{read_merges_txt, read_vocab_json, read_vocab_txt};

use crate::file::{self, partner};
use crate::format::{FileName, Format, OpenFile, Peek};
use crate::{Loaded, class, json};
use brisktok_core::{Error, Result};

pub(crate) const FORMAT: Format = Format {
    file_names: &[
        FileName::usual(50, "*vocab.json"),
        FileName::usual(60, "*vocab.txt"),
        FileName::usual(140, "*merges.txt"),
    ],
    #[cfg(feature = "export")]
    writer: Some(crate::format::Writer {
        runtime: "transformers",
        extension: None,
        write: write::write,
    }),
    ..Format::new(
        class::PLAIN_FORMAT,
        |peek| PlainFile::of(peek).is_some(),
        read,
    )
};

/// Which of the files one is. They have no firm marks, so their names count too.
#[derive(Clone, Copy, PartialEq)]
enum PlainFile {
    VocabJson,
    Merges,
    VocabTxt,
}

impl PlainFile {
    fn of(peek: &Peek<'_>) -> Option<Self> {
        let text = peek.trimmed();
        let mut lines = text.split(|&byte| byte == b'\n');
        let mut members = peek.members().peekable();
        let has_ids = members.peek().is_some() && members.all(|each| each.opening.is_ascii_digit());
        if text.is_empty() {
            None
        } else if has_ids || (text.starts_with(b"{") && peek.is_named("*vocab.json")) {
            Some(Self::VocabJson)
        } else if text.starts_with(b"#version") || peek.is_named("*merges.txt") {
            Some(Self::Merges)
        } else if peek.is_named("*vocab.txt") || lines.any(|line| line.trim_ascii() == b"[UNK]") {
            Some(Self::VocabTxt)
        } else {
            None
        }
    }
}

fn read(input: &OpenFile<'_>) -> Result<Loaded> {
    let part = PlainFile::of(&input.peek());
    let text = || file::text(input.bytes);
    if part == Some(PlainFile::VocabTxt) {
        return class::assemble(read::parse_vocab_txt(text()?)?, None, input.config);
    }
    let path = input.path.ok_or_else(|| {
        Error::unsupported("vocab.json and merges.txt need each other; load their folder")
    })?;
    let merges_path =
        (part == Some(PlainFile::VocabJson)).then(|| partner(path, "vocab.json", "merges.txt"));
    let vocab = match merges_path {
        Some(_) => json::read_vocab(text()?)?,
        None => read_vocab_json(partner(path, "merges.txt", "vocab.json"))?,
    };
    let merges = match &merges_path {
        Some(path) => read_merges_txt(path)?,
        None => read::parse_merges_txt(text()?)?,
    };
    let loaded = class::assemble(vocab, Some(&merges), input.config)?;
    read::check_merges(&loaded.spec).map_err(|error| match merges_path {
        Some(path) => error.at(path.display()),
        None => error,
    })?;
    Ok(loaded)
}
