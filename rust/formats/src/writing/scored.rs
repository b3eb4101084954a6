//! A model as scored and typed pieces, which SentencePiece defines and GGUF and MNN copy.

use super::{Merging, Report, Source, TokenList, checks};
use crate::pieces::PieceKind;
use brisktok_core::Result;
use brisktok_core::decode::fallback_byte;
use brisktok_core::spec::{Merge, Model, byte_token};

/// `table` and `scores` are indexed by id.
pub(crate) struct Scored<'a> {
    pub table: TokenList<'a>,
    pub scores: Vec<f32>,
    pub unk_id: Option<u32>,
    /// Whether the model falls back to bytes, and has a piece for each of them.
    pub has_bytes: bool,
}

impl<'a> Scored<'a> {
    pub fn new(source: &Source<'a>, report: &mut Report) -> Result<Self> {
        let spec = source.spec;
        let mut table = TokenList::new(spec, report)?;
        let mut unmatched = &[][..];
        let (scores, unk_id) = match &*spec.model {
            Model::Bpe(model) => {
                let merging = Merging::new(spec, model);
                checks::report_bpe(model, &merging, false, report);
                checks::report_ranking(&merging, report);
                (
                    rank_scores(&merging.merges, table.len()),
                    source.id(&model.unk_token),
                )
            }
            Model::Unigram(model) => {
                model.check_scores(f32::MAX.into())?;
                let mut scores: Vec<_> = model.scores.iter().map(|&score| score as f32).collect();
                scores.resize(table.len(), 0.0);
                if let Some(scoring) = &model.sentencepiece {
                    unmatched = &scoring.unmatched;
                }
                (scores, model.unk_id)
            }
            _ => return Err(source.wrong_model(report.runtime(), "BPE or Unigram")),
        };
        let has_bytes = spec.model.has_byte_fallback()
            && (0..=u8::MAX).all(|byte| spec.model.vocab().id(&byte_token(byte)).is_some());
        let verbatim = spec.verbatim_pieces();
        let is_byte = |text: &str| fallback_byte(text).is_some_and(|byte| text == byte_token(byte));
        table.retype(|id, entry| match entry.kind {
            _ if Some(id) == unk_id => PieceKind::Unknown,
            _ if has_bytes && is_byte(&entry.text) => PieceKind::Byte,
            PieceKind::Normal if verbatim.contains(&*entry.text) => PieceKind::UserDefined,
            PieceKind::Normal if unmatched.binary_search(&id).is_ok() => PieceKind::Unused,
            kind => kind,
        });
        Ok(Self {
            table,
            scores,
            unk_id,
            has_bytes,
        })
    }
}

/// For each id, a score that is higher the earlier the token is merged.
fn rank_scores(merges: &[Merge], ids: usize) -> Vec<f32> {
    let mut scores = vec![-(merges.len() as f32 + 1.0); ids];
    let same_rank = merges.chunk_by(|one, other| one.rank == other.rank);
    for (merges, place) in same_rank.zip(1..) {
        for merge in merges {
            scores[merge.merged as usize] = -(place as f32);
        }
    }
    scores
}
