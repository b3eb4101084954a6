//! Reading the plain vocabulary files.

use std::path::Path;

use crate::{MergeList, file, json};
use brisktok_core::limits::MAX_RANKED_TOKEN_CHARS;
use brisktok_core::spec::{Model, Spec, Vocab};
use brisktok_core::{Error, Result};

/// Reads a JSON object of tokens and their ids.
pub fn read_vocab_json(path: impl AsRef<Path>) -> Result<Vocab> {
    file::parse_text(path.as_ref(), json::read_vocab)
}

/// Reads one `left right` merge a line. Blank lines and `#version` lines are skipped.
pub fn read_merges_txt(path: impl AsRef<Path>) -> Result<MergeList> {
    file::parse_text(path.as_ref(), parse_merges_txt)
}

/// Reads one token a line, without trailing whitespace. Its id is the line's number from zero.
pub fn read_vocab_txt(path: impl AsRef<Path>) -> Result<Vocab> {
    file::parse_text(path.as_ref(), parse_vocab_txt)
}

pub(crate) fn parse_merges_txt(text: &str) -> Result<MergeList> {
    let mut merges = MergeList::default();
    for (line, number) in text.lines().zip(1..) {
        // Spaces that an editor left go, unless the last one is what parts the tokens.
        let trimmed = line.trim_end_matches(' ');
        let line = if trimmed.contains(' ') { trimmed } else { line };
        if !line.trim_ascii().is_empty() {
            merges
                .push_line(line)
                .map_err(|error| error.at(format_args!("line {number}")))?;
        }
    }
    Ok(merges)
}

pub(crate) fn parse_vocab_txt(text: &str) -> Result<Vocab> {
    let mut vocab = Vocab::default();
    for (line, id) in text.lines().zip(0..) {
        let inserted = vocab.insert(line.trim_end(), id);
        inserted.map_err(|error| error.at(format_args!("line {}", id + 1)))?;
    }
    Ok(vocab)
}

/// Refuses merges that leave out many of the vocabulary's tokens, or its last ones. Such a file is
/// cut short or belongs to another model, and would give other ids without any error.
pub(crate) fn check_merges(spec: &Spec) -> Result<()> {
    let Model::Bpe(model) = &*spec.model else {
        return Ok(());
    };
    let vocab = &model.vocab;
    let made: foldhash::HashSet<u32> = model.merges.iter().map(|merge| merge.merged).collect();
    let lacks_merge = |&(token, id): &(&str, u32)| {
        // Some models have markers and runs of spaces that no merge makes.
        let is_marker = token.starts_with(['<', '['])
            && token.ends_with(['>', ']'])
            && !token.ends_with("</w>");
        let is_run = token.chars().all(|letter| token.starts_with(letter));
        let joins = |(at, _)| vocab.id(&token[..at]).and(vocab.id(&token[at..])).is_some();
        let mut cuts = token.char_indices().skip(1).take(MAX_RANKED_TOKEN_CHARS);
        !(made.contains(&id) || spec.added_tokens.get(id).is_some() || is_marker || is_run)
            && cuts.any(joins)
    };
    let missing: Vec<_> = vocab.iter_by_id().filter(lacks_merge).collect();
    let Some(&(example, first)) = missing.first() else {
        return Ok(());
    };
    let is_cut = model.merges.last().is_none_or(|it| it.merged + 1 == first);
    if !is_cut && missing.len() <= vocab.len() / 200 {
        return Ok(());
    }
    Err(Error::malformed(format!(
        "none of its {} merges makes {example:?} or {} more of the vocabulary's tokens; it is cut \
         short or belongs to another vocabulary, so download or copy it again",
        model.merges.len(),
        missing.len() - 1
    )))
}
