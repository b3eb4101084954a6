//! A model's merges as files list them.

use foldhash::HashSet;

use brisktok_core::limits::{MAX_VOCAB_BYTES, MAX_VOCAB_ENTRIES};
use brisktok_core::spec::{Bpe, Merge, Vocab};
use brisktok_core::{Error, Result};

/// Pairs of tokens in rank order, end to end in one buffer.
#[derive(Clone, Debug, Default)]
pub struct MergeList {
    pool: String,
    /// Where each token ends, two to a merge.
    ends: Vec<u32>,
}

impl MergeList {
    /// Appends one side of a merge: left and right take turns.
    #[inline]
    pub(crate) fn push_token(&mut self, token: &str) -> Result<()> {
        if self.len() >= MAX_VOCAB_ENTRIES || self.pool.len() + token.len() > MAX_VOCAB_BYTES {
            return Err(Error::limit(format!(
                "the merges are past the limit of {MAX_VOCAB_ENTRIES} pairs or {MAX_VOCAB_BYTES} \
                 bytes; check that the file is not damaged"
            )));
        }
        self.pool.push_str(token);
        self.ends.push(self.pool.len() as u32);
        Ok(())
    }

    /// Appends a merge written as `left right`, and skips a `#version` line.
    pub(crate) fn push_line(&mut self, line: &str) -> Result<()> {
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
            let middle = ends[0] as usize;
            let end = ends[1] as usize;
            (
                &self.pool[std::mem::replace(&mut start, end)..middle],
                &self.pool[middle..end],
            )
        })
    }

    /// Looks each merge up. `prefix` is the model's continuing-subword prefix.
    pub fn resolve(&self, vocab: &Vocab, prefix: &str) -> Result<Vec<Merge>> {
        let mut joined = String::new();
        let mut merges = Vec::with_capacity(self.len());
        for ((left, right), rank) in self.iter().zip(0..) {
            let merge = Merge::resolve(vocab, left, right, prefix, rank, &mut joined);
            merges.push(merge?);
        }
        Ok(merges)
    }
}

/// Sorts merges by rank, and makes each rank the place of the first merge that has it.
pub(crate) fn renumber(merges: &mut [Merge]) {
    merges.sort_by_key(|merge| merge.rank);
    let mut place = 0;
    for tied in merges.chunk_by_mut(|one, other| one.rank == other.rank) {
        tied.iter_mut().for_each(|merge| merge.rank = place);
        place += tied.len() as u32;
    }
}

/// Keeps the last of each repeated pair, which is the one that counts.
pub(crate) fn without_repeats(merges: &[Merge]) -> Vec<Merge> {
    let mut seen = HashSet::with_capacity_and_hasher(merges.len(), Default::default());
    let is_last = |merge: &&Merge| seen.insert((merge.left, merge.right));
    let mut kept: Vec<Merge> = merges.iter().rev().filter(is_last).copied().collect();
    kept.reverse();
    kept
}

/// The texts of the two tokens that `merge` joins.
pub(crate) fn sides<'a>(vocab: &'a Vocab, merge: &Merge) -> [&'a str; 2] {
    [merge.left, merge.right].map(|id| vocab.token(id).unwrap_or_default())
}

/// The ids that any of the merges joins or makes.
pub(crate) fn merged_ids(model: &Bpe) -> impl Iterator<Item = u32> {
    (model.merges.iter()).flat_map(|merge| [merge.left, merge.right, merge.merged])
}

/// What the tokens that continue a word start with.
pub(crate) fn subword_prefix(model: &Bpe) -> &str {
    (model.continuing_subword_prefix.as_deref()).unwrap_or_default()
}

/// Whether any two merges have the same rank, which a list of them can't say.
pub(crate) fn has_ties(merges: &[Merge]) -> bool {
    merges.windows(2).any(|pair| pair[0].rank == pair[1].rank)
}

/// Merges are kept as ids. Where tokens share one, a merge may be spelled with the wrong token, and
/// the file would then not load, or would give other ids.
pub(crate) fn check_shared_ids(model: &Bpe) -> Result<()> {
    let vocab = &model.vocab;
    let ids = || vocab.iter_by_id().map(|(_, id)| id);
    let shared: HashSet<u32> = ids()
        .zip(ids().skip(1))
        .filter_map(|(id, next)| (id == next).then_some(id))
        .collect();
    let prefix = subword_prefix(model);
    let mut joined = String::new();
    for merge in model.merges.iter() {
        let Some(&id) = shared.get(&merge.left).or_else(|| shared.get(&merge.right)) else {
            continue;
        };
        let [left, right] = sides(vocab, merge);
        let reread = Merge::resolve(vocab, left, right, prefix, merge.rank, &mut joined);
        if !reread.is_ok_and(|reread| reread.merged == merge.merged) {
            return Err(Error::unsupported(format!(
                "model.vocab: several tokens have the id {id}, so its merges can't be saved; give \
                 each token an id of its own"
            )));
        }
    }
    Ok(())
}
