//! Writing a SentencePiece model.

use prost::Message;

use super::proto::{ModelProto, NormalizerSpec, PieceProto, TrainerSpec, model_type};
use crate::atomic::NewFile;
use crate::pieces::PieceKind;
use crate::writing::{ExportRequest, Report, Scored, Source, Spaces, checks};
use brisktok_core::spec::{Decoder, Model, SentencePieceDecoder, SentencePieceNormalizer};
use brisktok_core::{Error, Result};

const RUNTIME: &str = "sentencepiece";
/// sentencepiece refuses a model with a piece this long.
const PIECE_BYTES: usize = 8000;

pub(crate) fn write(
    source: &Source<'_>,
    request: &ExportRequest<'_>,
    report: &mut Report,
) -> Result<Vec<NewFile>> {
    let spaces = Spaces::new(source, report)
        .ok_or_else(|| source.wrong_model(RUNTIME, "BPE or Unigram with ▁ for a space"))?;
    let scored = Scored::new(source, report)?;
    report_model(source, &scored, report);
    report_added_tokens(source, &spaces, report);
    checks::note_chat_template(source, report);

    let mut pieces = Vec::with_capacity(scored.table.len());
    for (id, entry) in scored.table.iter() {
        let piece = entry.text.to_string();
        if piece.is_empty() || piece.len() >= PIECE_BYTES || piece.contains('\0') {
            return Err(Error::unsupported(format!(
                "model.vocab: token {id} is empty, has a NUL or is {PIECE_BYTES} bytes long, and \
                 sentencepiece refuses such pieces; choose another format"
            )));
        }
        pieces.push(PieceProto {
            piece,
            score: Some(scored.scores[id as usize]),
            kind: Some(entry.kind as i32),
        });
    }
    let unk_id = scored.unk_id.map_or(pieces.len(), |id| id as usize);
    if scored.unk_id.is_none() {
        let piece = scored.table.unused_text("<unk>");
        let effect = format_args!("sentencepiece needs an unknown token, so {piece} is added");
        report.lose("model", effect);
        pieces.push(PieceProto {
            piece,
            score: Some(0.0),
            kind: Some(PieceKind::Unknown as i32),
        });
    }

    let decoder = source.decoders.iter().find_map(|step| match step {
        Decoder::SentencePiece(decoder) => Some(&**decoder),
        _ => None,
    });
    let trainer = TrainerSpec {
        vocab_size: Some(pieces.len() as i32),
        treat_whitespace_as_suffix: Some(spaces.rules.whitespace_as_suffix),
        unk_id: Some(unk_id as i32),
        unk_piece: Some(pieces[unk_id].piece.clone()),
        ..trainer_spec(source, &scored, decoder)
    };
    let proto = ModelProto {
        pieces,
        trainer_spec: Some(trainer),
        normalizer_spec: Some(normalizer_spec(&spaces.rules)),
        denormalizer_spec: decoder.and_then(|all| all.denormalizer.as_ref().map(normalizer_spec)),
    };
    let path = request.file("tokenizer.model");
    Ok(vec![NewFile::new(path, proto.encode_to_vec())])
}

fn trainer_spec(
    source: &Source<'_>,
    scored: &Scored<'_>,
    decoder: Option<&SentencePieceDecoder>,
) -> TrainerSpec {
    let bos = source.bos_id();
    let eos = source.eos_id();
    let pad = source.id(&source.metadata.pad_token);
    let number = |id: Option<u32>| Some(id.map_or(-1, |id| id as i32));
    let piece = |id: Option<u32>| source.spec.token(id?).map(Into::into);
    TrainerSpec {
        model_type: Some(match &*source.spec.model {
            Model::Bpe(_) => model_type::BPE,
            _ => model_type::UNIGRAM,
        }),
        byte_fallback: Some(scored.has_bytes),
        bos_id: number(bos),
        eos_id: number(eos),
        pad_id: number(pad),
        bos_piece: piece(bos),
        eos_piece: piece(eos),
        pad_piece: piece(pad),
        unk_surface: decoder.and_then(|all| Some(all.unknown.clone()?.1)),
        ..TrainerSpec::default()
    }
}

fn normalizer_spec(rules: &SentencePieceNormalizer) -> NormalizerSpec {
    NormalizerSpec {
        name: Some(match rules.charsmap.is_empty() {
            true => "identity".into(),
            false => "user_defined".into(),
        }),
        precompiled_charsmap: Some(rules.charsmap.to_vec()),
        add_dummy_prefix: Some(rules.add_dummy_prefix),
        remove_extra_whitespaces: Some(rules.remove_extra_whitespaces),
        escape_whitespaces: Some(rules.escape_whitespaces),
    }
}

fn report_model(source: &Source<'_>, scored: &Scored<'_>, report: &mut Report) {
    if source.spec.model.has_byte_fallback() && !scored.has_bytes {
        let effect = "sentencepiece needs all 256 byte tokens for it";
        report.lose("model.byte_fallback", effect);
    }
    match &*source.spec.model {
        Model::Bpe(model) if !model.fuse_unk && !scored.has_bytes => {
            let effect = "sentencepiece gives one id for a run of unknowns";
            report.lose("model.fuse_unk", effect);
        }
        Model::Unigram(model) if model.sentencepiece.is_none() => {
            let effect = "sentencepiece adds scores in f32, so near ties can differ";
            report.lose("model", effect);
        }
        _ => {}
    }
}

fn report_added_tokens(source: &Source<'_>, spaces: &Spaces, report: &mut Report) {
    let spec = source.spec;
    if !spec.split_special_tokens {
        let effect = "special ones become control pieces, which sentencepiece never finds in text";
        report.lose_tokens("added_tokens", effect, source.added(|token| token.special));
    }
    // The others become user-defined pieces, which are found in the marked text.
    let verbatim = spec.verbatim_pieces();
    let rules = &spaces.rules;
    let restarts = rules.add_dummy_prefix || rules.remove_extra_whitespaces;
    let is_unigram = matches!(&*spec.model, Model::Unigram(_));
    let differing = source.added(|token| {
        let has_flags = token.single_word || token.lstrip || token.rstrip;
        let is_native = token.normalized && verbatim.contains(token.content.as_str());
        let is_remarked = restarts || token.content.contains([' ', '▁']);
        !token.special && (has_flags || is_unigram || (is_remarked && !is_native))
    });
    let effect = "sentencepiece marks spaces first and finds these afterwards, with no flags";
    report.lose_tokens("added_tokens", effect, differing);

    checks::report_templates(source, report);
    checks::report_long_template(source, report);
    for (ids, option) in [
        (&source.metadata.prefix_ids, "add_bos"),
        (&source.suffix_ids, "add_eos"),
    ] {
        if !ids.is_empty() {
            report.note(format_args!(
                "encode with {option}=True, as the post-processor does"
            ));
        }
    }
}
