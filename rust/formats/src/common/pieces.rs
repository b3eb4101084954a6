//! A vocabulary of scored and typed pieces, as SentencePiece defines it and GGUF and MNN copy it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::parts::raw_token;
use super::ranking;
use brisktok_core::spec::{
    AddedTokens, Bpe, Merge, Model, SPACE_MARK, Segmenter, Unigram, Vocab, VocabBuilder,
};
use brisktok_core::{Error, Result};

/// The numbers are those that the files use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PieceKind {
    Normal = 1,
    Unknown = 2,
    Control = 3,
    UserDefined = 4,
    Unused = 5,
    Byte = 6,
}

impl PieceKind {
    pub fn from_number(number: i64) -> Result<Self> {
        use PieceKind::{Byte, Control, Normal, Unknown, Unused, UserDefined};
        let kinds = [Normal, Unknown, Control, UserDefined, Unused, Byte];
        let found = kinds.into_iter().find(|&kind| kind as i64 == number);
        found.ok_or_else(|| {
            Error::malformed(format!(
                "{number} is not a token type (1 to 6); check that the file is not damaged"
            ))
        })
    }
}

/// Ids run from zero, and index `scores` and `kinds`.
pub(crate) struct ScoredPieces {
    vocab: Arc<Vocab>,
    scores: Vec<f32>,
    kinds: Vec<PieceKind>,
}

impl ScoredPieces {
    pub fn new<T: AsRef<str>>(
        entries: impl IntoIterator<Item = Result<(T, f32, PieceKind)>>,
    ) -> Result<Self> {
        let mut vocab = VocabBuilder::default();
        let mut scores = Vec::new();
        let mut kinds = Vec::new();
        for (id, entry) in entries.into_iter().enumerate() {
            let added = entry.and_then(|(piece, score, kind)| {
                if !score.is_finite() {
                    return Err(Error::malformed(format!(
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

    pub fn vocab(&self) -> &Arc<Vocab> {
        &self.vocab
    }

    pub fn scores(&self) -> &[f32] {
        &self.scores
    }

    pub fn kinds(&self) -> &[PieceKind] {
        &self.kinds
    }

    /// Makes normal pieces of the user-defined ones that hold a space mark.
    pub fn merge_marked_pieces(&mut self) {
        for (text, id) in self.vocab.iter() {
            let kind = &mut self.kinds[id as usize];
            if *kind == PieceKind::UserDefined && text.contains(SPACE_MARK) {
                *kind = PieceKind::Normal;
            }
        }
    }

    /// The unknown piece and its id.
    pub fn unknown(&self) -> Option<(&str, u32)> {
        self.of_kind(PieceKind::Unknown).next()
    }

    pub fn of_kind(&self, kind: PieceKind) -> impl Iterator<Item = (&str, u32)> {
        self.vocab
            .iter()
            .filter(move |&(_, id)| self.kinds[id as usize] == kind)
    }

    /// The pieces of these kinds as added tokens that match raw text. All are special, except
    /// user-defined ones.
    pub fn added_tokens(&self, kinds: &[PieceKind]) -> Result<AddedTokens> {
        let mut added = AddedTokens::default();
        for &kind in kinds {
            for (piece, id) in self.of_kind(kind).filter(|(piece, _)| !piece.is_empty()) {
                added.insert(id, raw_token(piece, kind != PieceKind::UserDefined))?;
            }
        }
        Ok(added)
    }

    /// BPE that always makes the best-scoring piece of the `mergeable` kinds.
    pub fn bpe(&self, mergeable: &[PieceKind]) -> Result<Bpe> {
        self.bpe_withholding(mergeable, &[])
    }

    /// Like [`Self::bpe`], but pieces of the `withheld` kinds are only steps on the way to others.
    /// One that is left over is split again, or is unknown if it is one character.
    pub fn bpe_withholding(&self, mergeable: &[PieceKind], withheld: &[PieceKind]) -> Result<Bpe> {
        let is_withheld = |id: u32| withheld.contains(&self.kinds[id as usize]);
        let mut best_first = self.scores.clone();
        best_first.sort_unstable_by(|one, other| other.total_cmp(one));
        let ranks: Vec<_> = (self.scores.iter().zip(&self.kinds))
            .map(|(score, kind)| {
                let rank = best_first.partition_point(|other| other.total_cmp(score).is_gt());
                mergeable.contains(kind).then_some(rank as u32)
            })
            .collect();
        let rank = |id: u32| *ranks.get(id as usize)?;
        let derived = ranking::merges(&self.vocab, rank)?;
        let mut model = Bpe {
            vocab: Arc::clone(&self.vocab),
            merges: Arc::new(derived.merges),
            unk_token: self.unknown().map(|(piece, _)| piece.to_owned()),
            fuse_unk: true,
            byte_fallback: self.kinds.contains(&PieceKind::Byte),
            ..Bpe::default()
        };
        let mut exact = model.clone();
        if !derived.inexpressible.is_empty() {
            exact.vocab = Arc::new(self.with_characters_of(&derived.inexpressible)?);
            exact.merges = Arc::new(ranking::merges(&exact.vocab, rank)?.merges);
        }
        let left_over = exact.merges.iter().filter(|it| is_withheld(it.merged));
        let resplit = self.parts_of(left_over.collect());
        let withheld: BTreeSet<_> = (self.vocab.iter())
            .filter(|&(piece, id)| is_withheld(id) && piece.parse::<char>().is_ok())
            .map(|(_, id)| id)
            .collect();
        if !(derived.inexpressible.is_empty() && resplit.is_empty() && withheld.is_empty()) {
            let is_used = |id| rank(id).filter(|_| !is_withheld(id));
            model.merges = Arc::new(ranking::merges(&self.vocab, is_used)?.merges);
            model.segmenter = Some(Arc::new(Segmenter {
                model: Model::Bpe(exact),
                resplit,
                withheld,
            }));
        }
        Ok(model)
    }

    /// The vocabulary, and after it the characters that the pieces `ids` hold and it lacks.
    fn with_characters_of(&self, ids: &[u32]) -> Result<Vocab> {
        let mut vocab = Vocab::clone(&self.vocab);
        let pieces = ids.iter().filter_map(|&id| self.vocab.token(id));
        for character in pieces.flat_map(str::chars).map(String::from) {
            if vocab.id(&character).is_none() {
                vocab.push(&character)?;
            }
        }
        Ok(vocab)
    }

    /// For each piece that `merges` make, the pieces that are left when all of them are undone.
    fn parts_of(&self, mut merges: Vec<&Merge>) -> BTreeMap<u32, Vec<u32>> {
        // Shortest first, so that a piece's halves are done before it.
        merges.sort_by_key(|merge| self.vocab.token(merge.merged).map(str::len));
        let mut parts = BTreeMap::<u32, Vec<u32>>::new();
        for merge in merges {
            let halves = [merge.left, merge.right]
                .map(|half| parts.get(&half).cloned().unwrap_or_else(|| vec![half]));
            parts.insert(merge.merged, halves.concat());
        }
        parts
    }

    pub fn unigram(&self) -> Unigram {
        Unigram {
            vocab: Arc::clone(&self.vocab),
            scores: Arc::new(self.scores.iter().copied().map(f64::from).collect()),
            unk_id: self.unknown().map(|(_, id)| id),
            byte_fallback: self.kinds.contains(&PieceKind::Byte),
            ..Unigram::default()
        }
    }
}
