//! A vocabulary of scored and typed pieces, as SentencePiece defines it and GGUF and MNN copy it.

use std::sync::Arc;

use super::{Finding, merges};
use brisktok_core::spec::{AddedToken, AddedTokens, Bpe, Unigram, Vocab, VocabBuilder};
use brisktok_core::{Error, Result};

/// The numbers are those that the files use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Normal = 1,
    Unknown = 2,
    Control = 3,
    UserDefined = 4,
    Unused = 5,
    Byte = 6,
}

impl Kind {
    pub fn from_number(number: i64) -> Result<Self> {
        use Kind::{Byte, Control, Normal, Unknown, Unused, UserDefined};
        let kinds = [Normal, Unknown, Control, UserDefined, Unused, Byte];
        kinds
            .into_iter()
            .find(|&kind| kind as i64 == number)
            .ok_or_else(|| {
                Error::invalid(format!(
                    "{number} is not a token type (1 to 6); check that the file is not damaged"
                ))
            })
    }
}

/// Ids run from zero, and index `scores` and `kinds`.
pub(crate) struct Pieces {
    pub vocab: Arc<Vocab>,
    pub scores: Vec<f32>,
    pub kinds: Vec<Kind>,
}

impl Pieces {
    pub fn new<T: AsRef<str>>(
        entries: impl IntoIterator<Item = Result<(T, f32, Kind)>>,
    ) -> Result<Self> {
        let (mut vocab, mut scores, mut kinds) = (VocabBuilder::default(), Vec::new(), Vec::new());
        for (id, entry) in entries.into_iter().enumerate() {
            let added = entry.and_then(|(piece, score, kind)| {
                if !score.is_finite() {
                    return Err(Error::invalid(format!(
                        "the score is {score}; set it to a number"
                    )));
                }
                scores.push(score);
                kinds.push(kind);
                vocab.push(piece.as_ref())
            });
            added.map_err(|error| error.at(format_args!("token {id}")))?;
        }
        Ok(Self {
            vocab: Arc::new(vocab.into_list()),
            scores,
            kinds,
        })
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = (&str, u32)> {
        self.vocab
            .iter()
            .filter(move |&(_, id)| self.kinds[id as usize] == kind)
    }

    /// The pieces of these kinds as added tokens that match raw text. All are special, except
    /// user-defined ones.
    pub fn added_tokens(&self, kinds: &[Kind]) -> Result<AddedTokens> {
        let mut added = AddedTokens::default();
        for &kind in kinds {
            for (piece, id) in self.of_kind(kind).filter(|(piece, _)| !piece.is_empty()) {
                let token = AddedToken::new(piece, kind != Kind::UserDefined);
                added.insert(
                    id,
                    AddedToken {
                        normalized: false,
                        ..token
                    },
                )?;
            }
        }
        Ok(added)
    }

    /// BPE that always makes the best-scoring piece of the `mergeable` kinds.
    pub fn bpe(&self, mergeable: &[Kind], findings: &mut Vec<Finding>) -> Result<Bpe> {
        let mut best_first = self.scores.clone();
        best_first.sort_unstable_by(|one, other| other.total_cmp(one));
        let ranks: Vec<_> = (self.scores.iter().zip(&self.kinds))
            .map(|(score, kind)| {
                let rank = best_first.partition_point(|other| other.total_cmp(score).is_gt());
                mergeable.contains(kind).then_some(rank as u32)
            })
            .collect();
        let derived = merges::derive(&self.vocab, |id| ranks[id as usize])?;
        findings.extend(self.finding(
            &derived.inexpressible,
            "hold a character that is not a piece itself, and are never produced here",
        ));
        Ok(Bpe {
            vocab: Arc::clone(&self.vocab),
            merges: Arc::new(derived.merges),
            unk_token: self
                .of_kind(Kind::Unknown)
                .next()
                .map(|(piece, _)| piece.to_owned()),
            fuse_unk: true,
            byte_fallback: self.kinds.contains(&Kind::Byte),
            ..Bpe::default()
        })
    }

    /// Reports the pieces `ids`, if there are any.
    pub fn finding(&self, ids: &[u32], problem: &str) -> Option<Finding> {
        let example = self.vocab.token(*ids.first()?)?;
        Some(Finding::Assumed(format!(
            "{} pieces, such as {example:?}, {problem}",
            ids.len()
        )))
    }

    pub fn unigram(&self) -> Unigram {
        Unigram {
            vocab: Arc::clone(&self.vocab),
            scores: Arc::new(self.scores.iter().copied().map(f64::from).collect()),
            unk_id: self.of_kind(Kind::Unknown).next().map(|(_, id)| id),
            byte_fallback: self.kinds.contains(&Kind::Byte),
            ..Unigram::default()
        }
    }
}
