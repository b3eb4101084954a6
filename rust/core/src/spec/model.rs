//! The models, which turn one word into tokens.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Segmenter, SentencePieceScoring, Vocab, byte_token};
use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq)]
pub enum Model {
    Bpe(Bpe),
    Unigram(Unigram),
    WordPiece(WordPiece),
    WordLevel(WordLevel),
}

impl Model {
    pub fn vocab(&self) -> &Arc<Vocab> {
        match self {
            Self::Bpe(model) => &model.vocab,
            Self::Unigram(model) => &model.vocab,
            Self::WordPiece(model) => &model.vocab,
            Self::WordLevel(model) => &model.vocab,
        }
    }

    /// Its type in tokenizer.json.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Bpe(_) => "BPE",
            Self::Unigram(_) => "Unigram",
            Self::WordPiece(_) => "WordPiece",
            Self::WordLevel(_) => "WordLevel",
        }
    }

    pub fn has_byte_fallback(&self) -> bool {
        match self {
            Self::Bpe(model) => model.byte_fallback,
            Self::Unigram(model) => model.byte_fallback,
            Self::WordPiece(_) | Self::WordLevel(_) => false,
        }
    }

    /// The token that the model names for unknown text. It may be missing from the vocabulary.
    pub fn unk_token(&self) -> Option<&str> {
        match self {
            Self::Bpe(model) => model.unk_token.as_deref(),
            Self::Unigram(model) => model.vocab.token(model.unk_id?),
            Self::WordPiece(model) => Some(&model.unk_token),
            Self::WordLevel(model) => Some(&model.unk_token),
        }
    }

    pub fn segmenter(&self) -> Option<&Arc<Segmenter>> {
        match self {
            Self::Bpe(model) => model.segmenter.as_ref(),
            Self::Unigram(model) => model.segmenter.as_ref(),
            Self::WordPiece(_) | Self::WordLevel(_) => None,
        }
    }

    /// Has no effect on a model other than BPE or Unigram.
    pub fn set_segmenter(&mut self, segmenter: Option<Segmenter>) {
        match self {
            Self::Bpe(model) => model.segmenter = segmenter.map(Arc::new),
            Self::Unigram(model) => model.segmenter = segmenter.map(Arc::new),
            Self::WordPiece(_) | Self::WordLevel(_) => {}
        }
    }

    /// Those of `ids` that the model could make from text and can do without, in ascending order.
    /// It can't do without single characters and fallback bytes, since they would lose text.
    pub(crate) fn among_made_tokens(&self, mut ids: Vec<u32>) -> Vec<u32> {
        let is_spare = |token: &str| {
            let is_byte =
                token.starts_with("<0x") && (0..=255).any(|byte| token == byte_token(byte));
            token.chars().nth(1).is_some() && !is_byte
        };
        ids.retain(|&id| self.vocab().token(id).is_some_and(is_spare));
        match self {
            _ if self.segmenter().is_some() => {
                ids.retain(|&id| !self.hidden_pieces([id]).is_empty())
            }
            Self::Bpe(model) if !model.ignore_merges && !ids.is_empty() => {
                let wanted: foldhash::HashSet<u32> = ids.drain(..).collect();
                let made = model.merges.iter().map(|merge| merge.merged);
                ids.extend(made.filter(|id| wanted.contains(id)));
            }
            Self::Unigram(Unigram {
                sentencepiece: Some(scoring),
                ..
            }) => {
                ids.retain(|id| scoring.unmatched.binary_search(id).is_err());
            }
            _ => {}
        }
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    /// The segmenter's pieces that would become the tokens `ids`, in ascending order.
    pub(crate) fn hidden_pieces(&self, ids: impl IntoIterator<Item = u32>) -> Vec<u32> {
        let Some(segmenter) = self.segmenter() else {
            return Vec::new();
        };
        let piece = |id| segmenter.model.vocab().id(self.vocab().token(id)?);
        segmenter
            .model
            .among_made_tokens(ids.into_iter().filter_map(piece).collect())
    }

    /// The model with no entry or merge for the sorted `ids`, but for its unknown token's entry.
    /// Unigram's vocabulary is a list, and stays as it is.
    pub(crate) fn without(&self, ids: &[u32]) -> Result<Cow<'_, Self>> {
        let is_kept = |id: u32| ids.binary_search(&id).is_err();
        let mut model = Cow::Borrowed(self);
        if ids.is_empty() {
            return Ok(model);
        }
        let vocab = match model.to_mut() {
            Self::Bpe(bpe) => {
                let keeps =
                    |it: &Merge| is_kept(it.left) && is_kept(it.right) && is_kept(it.merged);
                Arc::make_mut(&mut bpe.merges).retain(keeps);
                &mut bpe.vocab
            }
            Self::WordPiece(WordPiece { vocab, .. }) | Self::WordLevel(WordLevel { vocab, .. }) => {
                vocab
            }
            Self::Unigram(_) => return Ok(model),
        };
        let mut kept = Vocab::with_capacity(vocab.len());
        for (token, id) in vocab.iter() {
            if is_kept(id) || Some(token) == self.unk_token() {
                kept.insert(token, id)?;
            }
        }
        *vocab = Arc::new(kept);
        Ok(model)
    }

    /// Whether the same word may give other tokens next time.
    pub fn is_random(&self) -> bool {
        match self {
            Self::Bpe(model) => model.dropout.is_some_and(|dropout| dropout > 0.0),
            Self::Unigram(model) => model.alpha.is_some_and(|alpha| alpha != 0.0),
            Self::WordPiece(_) | Self::WordLevel(_) => false,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bpe {
    pub vocab: Arc<Vocab>,
    /// In rank order. A repeated pair takes its last rank.
    pub merges: Arc<Vec<Merge>>,
    pub dropout: Option<f32>,
    pub unk_token: Option<String>,
    pub continuing_subword_prefix: Option<String>,
    pub end_of_word_suffix: Option<String>,
    pub fuse_unk: bool,
    pub byte_fallback: bool,
    pub ignore_merges: bool,
    /// Splits words in place of `merges`, which then only come near it.
    pub segmenter: Option<Arc<Segmenter>>,
}

impl Bpe {
    /// The suffix or prefix that marks a token's place in its word, if there is one.
    pub fn affix(&self) -> Option<&str> {
        let affixes = [&self.end_of_word_suffix, &self.continuing_subword_prefix];
        let mut given = affixes.into_iter().filter_map(Option::as_deref);
        given.find(|affix| !affix.is_empty())
    }
}

/// Two adjacent tokens, and the token that they become.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Merge {
    pub left: u32,
    pub right: u32,
    pub merged: u32,
    /// The lowest rank goes first, and among equals the leftmost pair. It is the merge's place in
    /// the list, except that a format which orders merges by score gives equal scores one rank.
    pub rank: u32,
}

impl Merge {
    /// Looks up a merge given as text. `prefix` is the model's continuing-subword prefix, and
    /// `joined` a buffer to reuse.
    pub fn resolve(
        vocab: &Vocab,
        left: &str,
        right: &str,
        prefix: &str,
        rank: u32,
        joined: &mut String,
    ) -> Result<Self> {
        let id = |token: &str| {
            vocab.id(token).ok_or_else(|| {
                Error::invalid(format!(
                    "the merge of {left:?} and {right:?} needs the token {token:?}, which is not \
                     in the vocabulary; use the merges that were made with this vocabulary"
                ))
            })
        };
        let tail = right.get(prefix.len()..).ok_or_else(|| {
            Error::invalid(format!(
                "the merge of {left:?} and {right:?} lacks the continuing_subword_prefix \
                 {prefix:?} on its second token; remove the prefix or the merge"
            ))
        })?;
        joined.clear();
        joined.push_str(left);
        joined.push_str(tail);
        Ok(Self {
            left: id(left)?,
            right: id(right)?,
            merged: id(joined)?,
            rank,
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Unigram {
    /// A list: ids run from zero without gaps.
    pub vocab: Arc<Vocab>,
    /// Each id's log probability.
    pub scores: Arc<Vec<f64>>,
    pub unk_id: Option<u32>,
    pub byte_fallback: bool,
    /// If set and not zero, paths are sampled with this sharpness. Files don't keep it.
    pub alpha: Option<f64>,
    /// Samples among this many best paths only. Files don't keep it.
    pub nbest_size: Option<usize>,
    pub sentencepiece: Option<Arc<SentencePieceScoring>>,
    /// Splits words in place of `scores`, which then only come near it.
    pub segmenter: Option<Arc<Segmenter>>,
}

impl Unigram {
    /// Refuses a score that is not a number within `limit` of zero.
    pub fn check_scores(&self, limit: f64) -> Result<()> {
        let unknown = self.sentencepiece.iter().map(|it| f64::from(it.unk_score));
        let mut scores = self.scores.iter().copied().chain(unknown);
        match scores.find(|score| score.is_nan() || score.abs() > limit) {
            Some(score) => Err(Error::limit(format!(
                "the Unigram score {score:e} is past the limit of {limit:e}; scores are log \
                 probabilities"
            ))),
            None => Ok(()),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct WordPiece {
    pub vocab: Arc<Vocab>,
    pub unk_token: String,
    pub continuing_subword_prefix: String,
    pub max_input_chars_per_word: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct WordLevel {
    pub vocab: Arc<Vocab>,
    pub unk_token: String,
}
