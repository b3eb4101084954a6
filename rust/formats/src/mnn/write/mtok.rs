//! Writing `tokenizer.mtok`.

use super::{Section, header, normalizer, pre_tokenizer};
use crate::atomic::NewFile;
use crate::merges::without_repeats;
use crate::mnn::{kind, tag};
use crate::parts;
use crate::pieces::PieceKind;
use crate::writing::{ExportRequest, Merging, Report, Source, TokenList, checks};
use brisktok_core::UNKNOWN_PENALTY;
use brisktok_core::spec::{
    AddedToken, Bpe, Decoder, LeadingMarks, Model, Pattern, PrependScheme, Unigram, WordPiece,
    byte_token,
};
use brisktok_core::{Error, Result};

pub(crate) fn write(
    source: &Source<'_>,
    request: &ExportRequest<'_>,
    report: &mut Report,
) -> Result<Vec<NewFile>> {
    let mut normalizers = normalizer::steps(source, report)?;
    let pre_tokenizers = pre_tokenizer::section(source, &mut normalizers, report)?;
    let sections = [
        Section::of_stage(
            tag::normalizer::NONE,
            tag::normalizer::SEQUENCE,
            normalizers,
        ),
        pre_tokenizers,
        model(source, report)?,
        decoder(source, report)?,
        added_tokens(source, report)?,
        trailer(source)?,
    ];
    // A token in the header is cut out by a cruder rule than the added tokens' own.
    let others: Vec<_> = source.added(|token| !is_plain_special(token)).collect();
    let is_safe = |token: &AddedToken| {
        is_plain_special(token) && !others.iter().any(|other| other.contains(&token.content))
    };
    let header = Section(header(source, kind::MTOK, is_safe, report).into_bytes());
    let file = header.followed_by(&sections);
    Ok(vec![NewFile::new(request.file("tokenizer.mtok"), file.0)])
}

fn is_plain_special(token: &AddedToken) -> bool {
    token.special && !token.lstrip && !token.rstrip
}

fn model(source: &Source<'_>, report: &mut Report) -> Result<Section> {
    // Added tokens are listed too, as MNN decodes from the model's list alone.
    let table = TokenList::new(source.spec, report)?;
    match &*source.spec.model {
        Model::Bpe(model) => bpe(source, model, &table, report),
        Model::WordPiece(model) => word_piece(model, &table, report),
        Model::Unigram(model) => unigram(model, &table, report),
        Model::WordLevel(_) => Err(source.wrong_model("mtok", "BPE, WordPiece or Unigram")),
    }
}

/// Every token and its id in byte order, each followed by its score if there are scores.
fn entries(section: Section, table: &TokenList<'_>, scores: &[f64]) -> Result<Section> {
    let mut sorted: Vec<_> = table.iter().map(|(id, entry)| (&*entry.text, id)).collect();
    sorted.sort_unstable();
    sorted.into_iter().try_fold(section, |section, (text, id)| {
        let section = section.text(text)?.id(id);
        Ok(match scores.get(id as usize) {
            Some(score) => section.raw(&score.to_le_bytes()),
            None => section,
        })
    })
}

fn bpe(
    source: &Source<'_>,
    model: &Bpe,
    table: &TokenList<'_>,
    report: &mut Report,
) -> Result<Section> {
    checks::report_bpe(model, &Merging::new(source.spec, model), false, report);
    checks::report_unknown(source, model, report);
    if !model.byte_fallback && model.vocab.id(&byte_token(0xE0)).is_some() {
        let effect = "MNN always falls back to byte tokens";
        report.lose("model.byte_fallback", effect);
    }
    let mut merges = without_repeats(&model.merges);
    merges.sort_unstable_by_key(|merge| (merge.left, merge.right));
    let section = Section::tagged(tag::model::BPE)
        .count(table.len())
        .flag(model.byte_fallback);
    // The flag would map bytes once more, after the pre-tokenizer has.
    let section = entries(section.flag(false).count(merges.len()), table, &[])?;
    Ok(section.ids(merges.iter().flat_map(|it| [it.left, it.right, it.rank])))
}

fn word_piece(model: &WordPiece, table: &TokenList<'_>, report: &mut Report) -> Result<Section> {
    let limit = model.max_input_chars_per_word;
    if limit < i32::MAX as usize {
        let effect = format_args!("MNN counts bytes, so a word of more than {limit} is unknown");
        report.lose("model.max_input_chars_per_word", effect);
    }
    model.vocab.id(&model.unk_token).ok_or_else(needs_unknown)?;
    let section = Section::tagged(tag::model::WORD_PIECE)
        .count(table.len())
        .text(&model.unk_token)?
        .text(&model.continuing_subword_prefix)?;
    entries(section.count(limit), table, &[])
}

fn unigram(model: &Unigram, table: &TokenList<'_>, report: &mut Report) -> Result<Section> {
    let effect = "of paths with equal scores, as for -------, MNN takes another";
    report.lose("model", effect);
    let unk_id = model.unk_id.ok_or_else(needs_unknown)?;
    let bytes: Option<Vec<_>> = (0..=u8::MAX)
        .map(|byte| model.vocab.id(&byte_token(byte)))
        .collect();
    if model.byte_fallback && bytes.is_none() {
        let effect = "MNN needs all 256 byte tokens for it";
        report.lose("model.byte_fallback", effect);
    }
    let bytes = bytes.filter(|_| model.byte_fallback);

    model.check_scores(f64::MAX)?;
    // MNN takes every entry's score as it stands, even for those that no text should match.
    let lowest = model.scores.iter().copied().fold(0.0, f64::min) - UNKNOWN_PENALTY;
    let mut scores = model.scores.to_vec();
    scores.resize(table.len(), lowest);
    let unused = table.iter().filter(|it| it.1.kind == PieceKind::Unused);
    let unmatched = unused.map(|(id, _)| id).chain([unk_id]);
    for id in unmatched.chain(bytes.iter().flatten().copied()) {
        scores[id as usize] = lowest;
    }
    let section = Section::tagged(tag::model::UNIGRAM)
        .count(table.len())
        .id(unk_id);
    entries(section.flag(bytes.is_some()), table, &scores)
}

fn needs_unknown() -> Error {
    Error::unsupported("model: MNN needs an unknown token that is in the vocabulary; add one")
}

fn decoder(source: &Source<'_>, report: &mut Report) -> Result<Section> {
    let mut steps = Vec::new();
    for &step in &source.decoders {
        add_decoder(step, &mut steps, report)?;
    }
    checks::report_denormalizer(source, report);
    if source.decoders.is_empty() {
        report.note("with no decoder, MNN joins tokens without spaces");
    }
    Ok(Section::of_steps(tag::decoder::SEQUENCE, steps))
}

fn add_decoder(step: &Decoder, steps: &mut Vec<Section>, report: &mut Report) -> Result<()> {
    use tag::decoder as tag;
    steps.push(match step {
        Decoder::ByteLevel(_) => Section::tagged(tag::BYTE_LEVEL),
        Decoder::ByteFallback => Section::tagged(tag::BYTE_FALLBACK),
        Decoder::Fuse => Section::tagged(tag::FUSE),
        Decoder::Metaspace(settings) => Section::tagged(tag::METASPACE)
            .text(&settings.replacement.to_string())?
            .flag(settings.prepend_scheme != PrependScheme::Never),
        Decoder::WordPiece { prefix, cleanup } => Section::tagged(tag::WORD_PIECE)
            .text(prefix)?
            .flag(*cleanup),
        Decoder::Replace {
            pattern: Pattern::Literal(text),
            content,
        } if !text.is_empty() => Section::tagged(tag::REPLACE).text(text)?.text(content)?,
        &Decoder::Strip {
            content,
            start,
            stop,
        } => {
            if start > 1 || stop > 1 {
                report.lose_step(step, "MNN strips one character at most");
            }
            let section = Section::tagged(tag::STRIP).text(&content.to_string())?;
            section.count(start).count(stop)
        }
        Decoder::SentencePiece(rules) => {
            let standard = parts::unmark_spaces(rules.leading_marks != LeadingMarks::Kept);
            let mut parts = standard.steps().into_iter();
            return parts.try_for_each(|part| add_decoder(part, steps, report));
        }
        _ => {
            report.drop_steps([step]);
            return Ok(());
        }
    });
    Ok(())
}

fn added_tokens(source: &Source<'_>, report: &mut Report) -> Result<Section> {
    checks::report_added_matching(source, report);
    let mut stripping = source.added(|token| token.lstrip || token.rstrip);
    if stripping.next().is_some() {
        report.note("MNN's lstrip and rstrip take only ASCII whitespace");
    }
    let mut tokens = source.spec.added_tokens.iter();
    let section = Section::default().count(tokens.len());
    tokens.try_fold(section, |section, (id, token)| {
        let flags = [token.special, token.lstrip, token.rstrip].map(u8::from);
        section.id(id).raw(&flags).text(&token.content)
    })
}

fn trailer(source: &Source<'_>) -> Result<Section> {
    let metadata = &source.metadata;
    let template = metadata.chat_template().unwrap_or_default();
    let section = Section::default()
        .count(template.len())
        .raw(template.as_bytes())
        .text(metadata.eos_token.as_deref().unwrap_or_default())?
        .flag(metadata.clean_up_tokenization_spaces == Some(true))
        .text(metadata.bos_token.as_deref().unwrap_or_default())?;
    // Later releases append these. Written as bare ids they can't be misread, and the prefix ids
    // stay in the header alone, or they would appear twice.
    let suffix = source.suffix_ids.iter().copied();
    match u16::try_from(suffix.len()) {
        Ok(0) | Err(_) => Ok(section),
        Ok(count) => Ok(section.raw(&count.to_le_bytes()).ids(suffix)),
    }
}
