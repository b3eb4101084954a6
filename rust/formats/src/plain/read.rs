//! Reading the plain vocabulary files.

use std::path::Path;

use crate::{MergeList, file, json};
use brisktok_core::Result;
use brisktok_core::spec::Vocab;

/// Reads a JSON object of tokens and their ids.
pub fn read_vocab_json(path: impl AsRef<Path>) -> Result<Vocab> {
    file::parse(path.as_ref(), parse_vocab_json)
}

/// Reads one `left right` merge a line. Blank lines and `#version` lines are skipped.
pub fn read_merges_txt(path: impl AsRef<Path>) -> Result<MergeList> {
    file::parse(path.as_ref(), parse_merges_txt)
}

/// Reads one token a line, without trailing whitespace. Its id is the line's number from zero.
pub fn read_vocab_txt(path: impl AsRef<Path>) -> Result<Vocab> {
    file::parse(path.as_ref(), parse_vocab_txt)
}

pub(crate) fn parse_vocab_json(bytes: &[u8]) -> Result<Vocab> {
    json::read_vocab(file::text(bytes)?)
}

pub(crate) fn parse_merges_txt(bytes: &[u8]) -> Result<MergeList> {
    let mut merges = MergeList::default();
    for (line, number) in file::text(bytes)?.lines().zip(1..) {
        if !line.trim_ascii().is_empty() {
            merges
                .push_line(line)
                .map_err(|error| error.at(format_args!("line {number}")))?;
        }
    }
    Ok(merges)
}

pub(crate) fn parse_vocab_txt(bytes: &[u8]) -> Result<Vocab> {
    let mut vocab = Vocab::default();
    for (line, id) in file::text(bytes)?.lines().zip(0..) {
        let inserted = vocab.insert(line.trim_end(), id);
        inserted.map_err(|error| error.at(format_args!("line {}", id + 1)))?;
    }
    Ok(vocab)
}
