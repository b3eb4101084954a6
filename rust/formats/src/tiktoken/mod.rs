//! tiktoken's ranks: a token in base64 and its rank on each line.

mod known;
mod read;
#[cfg(feature = "export")]
mod write;

pub(crate) use read::read;

use crate::format::{FileName, Format, OpenFile, Peek, Takes};
use crate::{Loaded, file};
use brisktok_core::Result;

pub(crate) const NAME: &str = "tiktoken";

pub(crate) const FORMAT: Format = Format {
    file_names: &[FileName::other(100, "*.tiktoken")],
    sidecars: &["*.meta.json"],
    takes: Takes::Everything,
    #[cfg(feature = "export")]
    writer: Some(crate::format::Writer {
        runtime: "tiktoken",
        extension: Some("tiktoken"),
        write: write::write,
    }),
    ..Format::new(NAME, detect, read_with_sidecar)
};

fn detect(peek: &Peek<'_>) -> bool {
    str::from_utf8(peek.first_line()).is_ok_and(read::is_ranks)
}

fn read_with_sidecar(input: &OpenFile<'_>) -> Result<Loaded> {
    let options = match input.path {
        Some(path) => &read::with_sidecar(path, input.options)?,
        None => input.options,
    };
    read(file::text(input.bytes)?, options)
}
