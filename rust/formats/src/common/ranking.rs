//! The merges that a ranking of tokens stands for.

use super::merges::renumber;
use brisktok_core::limits::MAX_RANKED_TOKEN_CHARS;
use brisktok_core::spec::{Merge, Vocab};
use brisktok_core::{Error, Result};

/// The merges of a format that ranks tokens and joins any two neighbours that spell one.
#[derive(Default)]
pub(crate) struct RankedMerges {
    pub merges: Vec<Merge>,
    /// Tokens that are made from a character outside the vocabulary, which no merge can name.
    pub inexpressible: Vec<u32>,
}

/// `rank` gives each id's rank, lowest first, or `None` if merging never makes it.
///
/// Merges inside a stretch of text happen in the same order whatever surrounds it. So a token is
/// only ever made by the last merge of its own text, and that one merge is all it needs.
pub(crate) fn merges(vocab: &Vocab, rank: impl Fn(u32) -> Option<u32>) -> Result<RankedMerges> {
    let mut derived = RankedMerges::default();
    let mut starts = Vec::new();
    let mut ranks = Vec::new();
    for (token, merged) in vocab.iter() {
        let Some(own_rank) = rank(merged) else {
            continue;
        };
        starts.clear();
        starts.extend(token.char_indices().map(|(start, _)| start));
        starts.push(token.len());
        if starts.len() > MAX_RANKED_TOKEN_CHARS + 1 {
            return Err(Error::limit(format!(
                "token {merged} is past the limit of {MAX_RANKED_TOKEN_CHARS} characters; check \
                 that the file is not damaged"
            )));
        }
        let rank_of = |start: usize, end: usize| vocab.id(&token[start..end]).and_then(&rank);
        let Some(cut) = last_cut(&mut starts, &mut ranks, rank_of) else {
            continue;
        };
        match (vocab.id(&token[..cut]), vocab.id(&token[cut..])) {
            (Some(left), Some(right)) => derived.merges.push(Merge {
                left,
                right,
                merged,
                rank: own_rank,
            }),
            _ => derived.inexpressible.push(merged),
        }
    }
    renumber(&mut derived.merges);
    Ok(derived)
}

/// Merges the parts between `starts` until two are left, and gives the place between those.
fn last_cut(
    starts: &mut Vec<usize>,
    ranks: &mut Vec<u32>,
    rank_of: impl Fn(usize, usize) -> Option<u32>,
) -> Option<usize> {
    const NO_MERGE: u32 = u32::MAX;
    let pair_rank =
        |starts: &[usize], left: usize| rank_of(starts[left], starts[left + 2]).unwrap_or(NO_MERGE);
    if starts.len() > 3 {
        ranks.clear();
        ranks.extend((0..starts.len() - 2).map(|left| pair_rank(starts, left)));
    }
    while starts.len() > 3 {
        let lowest = ranks.iter().copied().min().filter(|&it| it != NO_MERGE)?;
        let left = ranks.iter().position(|&rank| rank == lowest)?;
        starts.remove(left + 1);
        ranks.remove(left);
        if starts.len() > 3 {
            for changed in left.saturating_sub(1)..(left + 1).min(ranks.len()) {
                ranks[changed] = pair_rank(starts, changed);
            }
        }
    }
    (starts.len() == 3).then(|| starts[1])
}
