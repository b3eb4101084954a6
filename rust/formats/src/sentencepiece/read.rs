//! Reading a SentencePiece model, to encode and decode as `sentencepiece` does.

use std::sync::Arc;

use foldhash::HashSet;
use prost::Message;

use super::proto::{ModelProto, NormalizerSpec, PieceProto, TrainerSpec, model_type};
use crate::format::OpenFile;
use crate::pieces::{PieceKind, ScoredPieces};
use crate::{Loaded, Metadata, parts};
use brisktok_core::UNKNOWN_PENALTY;
use brisktok_core::normalize::check_charsmap;
use brisktok_core::spec::{
    AddedToken, Decoder, LeadingMarks, Model, Normalizer, SentencePieceDecoder,
    SentencePieceNormalizer, SentencePieceScoring, Spec, Unigram,
};
use brisktok_core::{Error, Result};

/// The kinds of piece that no text is encoded as.
const WITHHELD: &[PieceKind] = &[PieceKind::Unused, PieceKind::Control];

/// Whether the bytes start as a model does: with a piece, whose text comes before its score.
pub(crate) fn is_model(bytes: &[u8]) -> bool {
    matches!(bytes, [0x0A, size, 0x0A, length, rest @ ..]
        if length < size && matches!(rest.get(usize::from(*length)), Some(0x15 | 0x18)))
}

fn damaged(problem: impl std::fmt::Display) -> Error {
    Error::malformed(format!(
        "this SentencePiece model is cut short or damaged ({problem}); download or copy it again"
    ))
}

pub(crate) fn read(input: &OpenFile<'_>) -> Result<Loaded> {
    SentencePieceFile::parse(input.bytes)?.load()
}

/// A checked model, whose pieces can be laid out anew before it is loaded.
pub(crate) struct SentencePieceFile {
    proto: ModelProto,
    trainer: TrainerSpec,
    normalizer: NormalizerSpec,
}

impl SentencePieceFile {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let mut proto = ModelProto::decode(bytes).map_err(damaged)?;
        // These follow the pieces, so a file cut between two pieces lacks them.
        let (Some(trainer), Some(normalizer)) =
            (proto.trainer_spec.take(), proto.normalizer_spec.take())
        else {
            return Err(damaged("it has no trainer_spec or no normalizer_spec"));
        };
        check_pieces(&proto.pieces, &trainer)?;
        Ok(Self {
            proto,
            trainer,
            normalizer,
        })
    }

    pub fn len(&self) -> usize {
        self.proto.pieces.len()
    }

    /// Puts control pieces in the place of the first `count`. `<unk>` among them is the unknown one.
    pub fn replace_first<'a>(&mut self, count: usize, texts: impl Iterator<Item = &'a str>) {
        let count = count.min(self.len());
        self.proto.pieces.splice(..count, texts.map(reserved));
    }

    pub fn append<'a>(&mut self, texts: impl Iterator<Item = &'a str>) {
        self.proto.pieces.extend(texts.map(reserved));
    }

    pub fn normalizer(&self) -> Result<SentencePieceNormalizer> {
        let rules =
            read_normalizer(&self.normalizer).map_err(|error| error.at("normalizer_spec"))?;
        let user_defined = (self.proto.pieces.iter())
            .filter(|piece| piece.kind() == PieceKind::UserDefined as i32);
        Ok(SentencePieceNormalizer {
            whitespace_as_suffix: self.trainer.treat_whitespace_as_suffix(),
            user_defined: user_defined.map(|piece| piece.piece.clone()).collect(),
            ..rules
        })
    }

    pub fn load(&self) -> Result<Loaded> {
        let trainer = &self.trainer;
        let rules = self.normalizer()?;
        let pieces = ScoredPieces::new(self.proto.pieces.iter().map(|piece| {
            let kind = match PieceKind::from_number(piece.kind().into())? {
                // `sentencepiece` can't look up a piece with a zero byte, and InternLM2 has one.
                PieceKind::Normal if piece.piece.contains('\0') => PieceKind::Unused,
                kind => kind,
            };
            Ok((&piece.piece, piece.score(), kind))
        }))?;
        let model = match trainer.model_type() {
            model_type::UNIGRAM => Model::Unigram(unigram(&pieces)),
            model_type::BPE => Model::Bpe(
                pieces.bpe_withholding(&[PieceKind::Normal, PieceKind::Unused], WITHHELD)?,
            ),
            model_type::CHAR => Model::Bpe(pieces.bpe_withholding(&[], WITHHELD)?),
            other => {
                return Err(Error::unsupported(format!(
                    "trainer_spec.model_type is {other}; only unigram (1), BPE (2) and character (4) \
                 models can be read, so use sentencepiece for this one"
                )));
            }
        };
        let mut added_tokens = pieces.added_tokens(&[PieceKind::Control])?;
        if matches!(model, Model::Bpe(_)) {
            // BPE takes these whole. In a Unigram model they compete by score instead.
            for (piece, id) in pieces.of_kind(PieceKind::UserDefined) {
                added_tokens.insert(id, AddedToken::new(piece, false))?;
            }
        }
        let spec = Spec {
            added_tokens: Arc::new(added_tokens),
            decoder: Some(self.decoder(&rules, &pieces)?),
            normalizer: Some(simplest(rules)),
            split_special_tokens: true,
            saves_split_special_tokens: true,
            ..Spec::new(model)
        };
        let control = |piece: &str| spec.added_tokens.is_special(piece).then(|| piece.into());
        let metadata = Metadata {
            bos_token: control(trainer.bos_piece()),
            eos_token: control(trainer.eos_piece()),
            pad_token: control(trainer.pad_piece()),
            ..Metadata::default()
        };
        Ok(Loaded {
            metadata,
            ..Loaded::new(spec, super::NAME)
        })
    }

    fn decoder(&self, rules: &SentencePieceNormalizer, pieces: &ScoredPieces) -> Result<Decoder> {
        let leading_marks = match (rules.remove_extra_whitespaces, rules.add_dummy_prefix) {
            (true, _) => LeadingMarks::AllDropped,
            (false, true) => LeadingMarks::FirstDropped,
            (false, false) => LeadingMarks::Kept,
        };
        let unknown = pieces.unknown();
        let denormalizer = self.proto.denormalizer_spec.as_ref();
        let denormalizer = denormalizer.filter(|spec| !spec.precompiled_charsmap().is_empty());
        let denormalizer = denormalizer.map(read_normalizer).transpose();
        Ok(Decoder::SentencePiece(Arc::new(SentencePieceDecoder {
            leading_marks,
            unknown: unknown.map(|(piece, _)| (piece.into(), self.trainer.unk_surface().into())),
            byte_fallback: self.trainer.byte_fallback(),
            denormalizer: denormalizer.map_err(|error| error.at("denormalizer_spec"))?,
        })))
    }
}

fn reserved(text: &str) -> PieceProto {
    let kind = match text {
        "<unk>" => PieceKind::Unknown,
        _ => PieceKind::Control,
    };
    PieceProto {
        piece: text.into(),
        score: None,
        kind: Some(kind as i32),
    }
}

fn check_pieces(pieces: &[PieceProto], trainer: &TrainerSpec) -> Result<()> {
    let mut seen = HashSet::with_capacity_and_hasher(pieces.len(), Default::default());
    for (id, PieceProto { piece, .. }) in pieces.iter().enumerate() {
        if piece.is_empty() || !seen.insert(piece) {
            return Err(damaged(format_args!(
                "piece {id}, {piece:?}, is empty or repeated"
            )));
        }
    }
    let count = |kind: PieceKind| pieces.iter().filter(|it| it.kind() == kind as i32).count();
    let unknown = count(PieceKind::Unknown);
    let bytes = count(PieceKind::Byte);
    if unknown > 1 || unknown + bytes == 0 {
        return Err(damaged(format_args!(
            "it has {unknown} unknown pieces and needs one"
        )));
    }
    let wanted = if trainer.byte_fallback() { 256 } else { 0 };
    if bytes != wanted {
        return Err(damaged(format_args!(
            "it has {bytes} byte pieces and needs {wanted}"
        )));
    }
    Ok(())
}

fn read_normalizer(spec: &NormalizerSpec) -> Result<SentencePieceNormalizer> {
    if !spec.precompiled_charsmap().is_empty() {
        check_charsmap(spec.precompiled_charsmap())?;
    }
    Ok(SentencePieceNormalizer {
        charsmap: spec.precompiled_charsmap().into(),
        add_dummy_prefix: spec.add_dummy_prefix(),
        remove_extra_whitespaces: spec.remove_extra_whitespaces(),
        escape_whitespaces: spec.escape_whitespaces(),
        ..SentencePieceNormalizer::default()
    })
}

/// Ordinary components, where those do exactly the same.
pub(crate) fn simplest(rules: SentencePieceNormalizer) -> Normalizer {
    let only_marks_spaces = SentencePieceNormalizer {
        add_dummy_prefix: rules.add_dummy_prefix,
        escape_whitespaces: true,
        ..SentencePieceNormalizer::default()
    };
    match rules == only_marks_spaces {
        true => parts::mark_spaces(rules.add_dummy_prefix),
        false => Normalizer::SentencePiece(Arc::new(rules)),
    }
}

fn unigram(pieces: &ScoredPieces) -> Unigram {
    let mut model = pieces.unigram();
    for (piece, id) in pieces.of_kind(PieceKind::UserDefined) {
        let score = (0.1 * (piece.len() - 1) as f64) as f32;
        Arc::make_mut(&mut model.scores)[id as usize] = score.into();
    }
    let normal = pieces
        .of_kind(PieceKind::Normal)
        .map(|(_, id)| pieces.scores()[id as usize]);
    let unk_score = normal.fold(f32::MAX, f32::min) - UNKNOWN_PENALTY as f32;
    let is_matched = |kind| matches!(kind, PieceKind::Normal | PieceKind::UserDefined);
    let kinds = (0..).zip(pieces.kinds());
    let unmatched = kinds.filter_map(|(id, &kind)| (!is_matched(kind)).then_some(id));
    model.sentencepiece = Some(Arc::new(SentencePieceScoring {
        unk_score,
        unmatched: unmatched.collect(),
    }));
    model
}
