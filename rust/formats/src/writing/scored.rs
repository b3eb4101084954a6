//! A model as scored and typed pieces, which SentencePiece defines and GGUF and MNN copy.

use super::{Merging, Report, Source, TokenList, TokenRole, checks};
use crate::pieces::PieceKind;
use brisktok_core::Result;
use brisktok_core::decode::fallback_byte;
use brisktok_core::spec::{Model, byte_token};

/// The columns are indexed by id.
pub(crate) struct Scored<'a> {
    pub table: TokenList<'a>,
    pub scores: Vec<f32>,
    pub kinds: Vec<PieceKind>,
    pub unk_id: Option<u32>,
    /// Whether the model falls back to bytes, and has a piece for each of them.
    pub has_bytes: bool,
}

impl<'a> Scored<'a> {
    pub fn new(source: &Source<'a>, report: &mut Report) -> Result<Self> {
        let runtime = report.runtime();
        let spec = source.spec;
        let table = TokenList::new(spec, report)?;
        let (scores, unk_id, unmatched) = match &*spec.model {
            Model::Bpe(model) => {
                let merging = Merging::new(spec, model);
                checks::report_bpe(model, &merging, false, report);
                checks::report_ranking(&merging, report);
                (
                    merging.scores(table.len()),
                    source.id(&model.unk_token),
                    &[][..],
                )
            }
            Model::Unigram(model) => {
                model.check_scores(f32::MAX.into())?;
                let mut scores: Vec<_> = model.scores.iter().map(|&score| score as f32).collect();
                scores.resize(table.len(), 0.0);
                let unmatched = model
                    .sentencepiece
                    .as_ref()
                    .map(|scoring| &scoring.unmatched[..]);
                (scores, model.unk_id, unmatched.unwrap_or_default())
            }
            _ => return Err(source.wrong_model(runtime, "BPE or Unigram")),
        };
        let has_bytes = spec.model.has_byte_fallback()
            && (0..=u8::MAX).all(|byte| spec.model.vocab().id(&byte_token(byte)).is_some());
        let verbatim = spec.verbatim_pieces();
        let is_byte = |text: &str| fallback_byte(text).is_some_and(|byte| text == byte_token(byte));
        let kinds = table.iter().map(|(id, entry)| match entry.role {
            _ if Some(id) == unk_id => PieceKind::Unknown,
            _ if has_bytes && is_byte(&entry.text) => PieceKind::Byte,
            TokenRole::Ordinary if verbatim.contains(&*entry.text) => PieceKind::UserDefined,
            TokenRole::Ordinary if unmatched.binary_search(&id).is_ok() => PieceKind::Unused,
            role => role.kind(),
        });
        Ok(Self {
            kinds: kinds.collect(),
            table,
            scores,
            unk_id,
            has_bytes,
        })
    }
}
