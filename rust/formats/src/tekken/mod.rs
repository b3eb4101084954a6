//! Mistral's `tekken.json`: tiktoken ranks with a pattern, after a block of special tokens.

mod read;

use crate::file;
use crate::format::{FileName, Format, Peek};

pub(crate) const NAME: &str = "tekken";

pub(crate) const FORMAT: Format = Format {
    file_names: &[
        FileName::usual(20, "tekken.json"),
        FileName::other(90, "tekken*.json"),
    ],
    ..Format::new(NAME, detect, |input| read::read(file::text(input.bytes)?))
};

fn detect(peek: &Peek<'_>) -> bool {
    peek.members()
        .any(|member| member.key == "vocab" && member.opening == b'[')
}
