//! Merges as text, before they are looked up in a vocabulary.

use crate::limits::{MAX_VOCAB_BYTES, MAX_VOCAB_ENTRIES};
use crate::spec::{Merge, Vocab};
use crate::{Error, Result};

/// Pairs of tokens in rank order, end to end in one buffer.
#[derive(Clone, Debug, Default)]
pub struct MergeList {
    pool: String,
    /// Where each token ends, two to a merge.
    ends: Vec<u32>,
}

impl MergeList {
    /// Appends one side of a merge: left and right take turns.
    pub(super) fn push_token(&mut self, token: &str) -> Result<()> {
        if self.len() >= MAX_VOCAB_ENTRIES || self.pool.len() + token.len() > MAX_VOCAB_BYTES {
            return Err(Error::invalid(format!(
                "the merges are past the limit of {MAX_VOCAB_ENTRIES} pairs or {MAX_VOCAB_BYTES} \
                 bytes; check that the file is not damaged"
            )));
        }
        self.pool.push_str(token);
        self.ends.push(self.pool.len() as u32);
        Ok(())
    }

    /// Appends a merge written as `left right`, and skips a `#version` line.
    pub(super) fn push_line(&mut self, line: &str) -> Result<()> {
        if line.starts_with("#version") {
            return Ok(());
        }
        let mut spaces = line.bytes().enumerate().filter(|&(_, byte)| byte == b' ');
        let (Some((space, _)), None) = (spaces.next(), spaces.next()) else {
            return Err(Error::invalid(format!(
                "{line:?} is not a merge; write two tokens with one space between them"
            )));
        };
        self.push_token(&line[..space])?;
        self.push_token(&line[space + 1..])
    }

    pub fn len(&self) -> usize {
        self.ends.len() / 2
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &str)> {
        let mut start = 0;
        self.ends.chunks_exact(2).map(move |ends| {
            let (middle, end) = (ends[0] as usize, ends[1] as usize);
            (&self.pool[std::mem::replace(&mut start, end)..middle], &self.pool[middle..end])
        })
    }

    /// Looks each merge up. `prefix` is the model's continuing-subword prefix.
    pub fn resolve(&self, vocab: &Vocab, prefix: &str) -> Result<Vec<Merge>> {
        let mut joined = String::new();
        let mut merges = Vec::with_capacity(self.len());
        for (pair, rank) in self.iter().zip(0..) {
            merges.push(Merge::resolve(vocab, pair, prefix, rank, &mut joined)?);
        }
        Ok(merges)
    }
}
