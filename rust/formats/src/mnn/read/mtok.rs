//! The binary sections of `tokenizer.mtok`, in their order.

use super::steps::StepReader;
use super::{MtokReader, Opening, model, set_template};
use crate::{Loaded, Metadata, json, parts};
use brisktok_core::spec::{AddedToken, Decoder, Model, Normalizer, PreTokenizer, Spec};
use brisktok_core::{Error, Result};

pub(super) fn read(body: &[u8], opening: &Opening) -> Result<Loaded> {
    let at = |section| move |error: Error| error.at(section);
    let mut steps = StepReader::new(MtokReader::new(body));
    let mut normalizers = steps.normalizers().map_err(at("normalizer"))?;
    let mut splits = steps.pre_tokenizers().map_err(at("pre-tokenizer"))?;
    let model = model::read(steps.input(), &mut splits).map_err(at("model"))?;
    let decoders = steps.decoders().map_err(at("decoder"))?;
    if matches!(model, Model::Unigram(_)) {
        restore_sentencepiece(&mut normalizers, &mut splits);
    }
    let mut spec = Spec {
        normalizer: parts::in_order(Normalizer::Sequence, normalizers),
        pre_tokenizer: parts::in_order(PreTokenizer::Sequence, splits),
        decoder: parts::in_order(Decoder::Sequence, decoders),
        ..Spec::new(model)
    };
    let added = steps.input().list(added_token);
    let added = added.map_err(at("added tokens"))?;
    let mut findings = json::add_listed_tokens(&mut spec, &added)?;
    findings.extend(steps.finding());
    let input = steps.input();
    let metadata = trailer(input).map_err(at("trailer"))?;
    if input.remaining() > 0 {
        let (mut before, after) = template(input).map_err(at("template"))?;
        if !before.starts_with(&opening.prefix) {
            before.splice(..0, opening.prefix.iter().copied());
        }
        set_template(&mut spec, &before, &after)?;
    }
    Ok(Loaded {
        metadata,
        findings,
        ..Loaded::new(spec, crate::mnn::MTOK.name)
    })
}

/// In front of a Unigram model, a table stands for SentencePiece's character map, which also
/// cleans up control characters, and Metaspace splits.
fn restore_sentencepiece(normalizers: &mut Vec<Normalizer>, splits: &mut [PreTokenizer]) {
    let is_table = |step: &Normalizer| matches!(step, Normalizer::SentencePiece(_));
    if let Some(table) = normalizers.iter().position(is_table) {
        normalizers.insert(table, Normalizer::Nmt);
    }
    for step in splits {
        if let PreTokenizer::Metaspace(settings) = step {
            settings.split = settings.replacement != ' ';
        }
    }
}

fn added_token(input: &mut MtokReader<'_>) -> Result<(u32, AddedToken)> {
    let id = input.u32()?;
    let [special, lstrip, rstrip] = input.array()?.map(|flag| flag != 0);
    let token = AddedToken {
        lstrip,
        rstrip,
        ..parts::raw_token(input.short_string()?, special)
    };
    Ok((id, token))
}

fn trailer(input: &mut MtokReader<'_>) -> Result<Metadata> {
    let given = |text: Option<String>| text.filter(|text| !text.is_empty());
    let template = input.optional(|input| {
        let length = input.u32()?;
        input.string(length.into())
    })?;
    let template = given(template).map(|source| (Metadata::DEFAULT_TEMPLATE.into(), source));
    Ok(Metadata {
        chat_templates: template.into_iter().collect(),
        eos_token: given(input.optional(MtokReader::short_string)?),
        clean_up_tokenization_spaces: input.optional(|input| Ok(input.u8()? & 1 != 0))?,
        bos_token: given(input.optional(MtokReader::short_string)?),
        ..Metadata::default()
    })
}

/// The ids before and after the text, given as a template or as bare ids that follow it.
fn template(input: &mut MtokReader<'_>) -> Result<(Vec<u32>, Vec<u32>)> {
    let count = input.u16()?;
    // One template has this size too: three ids around the text, with a tag before each.
    if input.remaining() == 4 * usize::from(count) {
        let mut trial = input.clone();
        return match template_pieces(&mut trial, count) {
            Ok(sides) if trial.remaining() == 0 => Ok(sides),
            _ => Ok((Vec::new(), input.repeat(count.into(), |input| input.u32())?)),
        };
    }
    template_pieces(input, count)
}

fn template_pieces(input: &mut MtokReader<'_>, count: u16) -> Result<(Vec<u32>, Vec<u32>)> {
    let pieces = input.repeat(count.into(), |input| match input.u8()? {
        0 => Ok(None),
        1 => input.u32().map(Some),
        other => input.unknown(other),
    })?;
    let mut pieces = pieces.into_iter();
    let before = pieces.by_ref().map_while(|id| id).collect();
    Ok((before, pieces.flatten().collect()))
}
