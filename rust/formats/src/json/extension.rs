//! What other formats can say and tokenizer.json can't.
//!
//! A tokenizer that needs any of it is saved under a version of our own, which `tokenizers`
//! refuses. Under "1.0" it would skip the extra fields and give other ids.

use std::collections::BTreeSet;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::normalizer::read_charsmap;
use super::tree::{Tree, name_of, object};
use super::{Component, JsonNode};
use crate::merges::{has_ties, renumber, without_repeats};
use crate::parts;
use brisktok_core::Result;
use brisktok_core::spec::{
    AddedTokens, ClassRules, Decoder, LeadingMarks, Model, Normalizer, SPACE_MARK, Segmenter,
    SentencePieceDecoder, SentencePieceNormalizer, SentencePieceScoring, Spec,
};

pub(crate) const VERSION: &str = "brisktok-1";

const LEADING_MARKS: &[(&str, LeadingMarks)] = &[
    ("Kept", LeadingMarks::Kept),
    ("FirstDropped", LeadingMarks::FirstDropped),
    ("AllDropped", LeadingMarks::AllDropped),
];

/// The parts of `spec` that a standard tokenizer.json can't hold: each one's JSON path, and what
/// would change without it.
pub fn extensions(spec: &Spec) -> Vec<(&'static str, &'static str)> {
    let mut normalizers = spec.normalizer.iter().flat_map(Normalizer::steps);
    let mut decoders = spec.decoder.iter().flat_map(Decoder::steps);
    let uses = [
        (
            normalizers.any(|step| matches!(step, Normalizer::SentencePiece(_))),
            "normalizer",
            "SentencePiece's normalizer has no exact equal: combining marks and the text around \
             user-defined pieces can be normalized differently",
        ),
        (
            matches!(&*spec.model, Model::Unigram(model) if model.sentencepiece.is_some()),
            "model",
            "scores would be added in f64 and not f32, which decides near ties differently",
        ),
        (
            matches!(&*spec.model, Model::Bpe(model) if has_ties(&model.merges)),
            "model.merges",
            "merges of equal score would go in list order and not leftmost first",
        ),
        (
            spec.model.segmenter().is_some(),
            "model",
            "pieces that are split again, or that the vocabulary lacks, would give other ids",
        ),
        (
            spec.added_tokens.need_their_ids(spec.model.vocab()),
            "added_tokens.id",
            "added tokens would be numbered in order after the vocabulary, and get other ids",
        ),
        (
            decoders.any(|step| matches!(step, Decoder::SentencePiece(_))),
            "decoder",
            "the unknown token, invalid bytes and leading spaces would decode differently",
        ),
        (
            spec.saves_split_special_tokens && spec.split_special_tokens,
            "added_tokens",
            "special tokens written in the text would be matched, not encoded as ordinary text",
        ),
        (
            spec.added_tokens.aliases().len() > 0,
            "added_tokens",
            "of the special tokens that share an id, only the first would be matched",
        ),
    ];
    uses.into_iter()
        .filter(|&(is_used, ..)| is_used)
        .map(|(_, path, loss)| (path, loss))
        .chain(class_rule_losses(&spec.class_rules))
        .collect()
}

/// As [`extensions`], for the rules that no other format holds either.
pub(crate) fn class_rule_losses(
    rules: &ClassRules,
) -> impl Iterator<Item = (&'static str, &'static str)> {
    let uses = [
        (
            rules.ends_once,
            "a text that ends with the end token would get a second one",
        ),
        (
            rules.language_codes,
            "a language code such as >>fra<< would be ordinary text",
        ),
        (
            rules.any_case,
            "special tokens written in capitals would be ordinary text",
        ),
        (
            rules.fill_token.is_some(),
            "the token that asks for infilling would be ordinary text",
        ),
    ];
    uses.into_iter()
        .filter_map(|(is_used, loss)| is_used.then_some(("class_rules", loss)))
}

/// The nearest tokenizer that needs none of the [`extensions`].
pub fn without_extensions(spec: &Spec) -> Result<Spec> {
    let mut tokens = Vec::new();
    let verbatim = spec.verbatim_pieces();
    for (_, token) in spec.added_tokens.iter() {
        let mut token = token.clone();
        token.normalized &= !verbatim.contains(token.content.as_str());
        tokens.push(token);
    }
    let mut added_tokens = AddedTokens::default();
    added_tokens.add(tokens, spec.model.vocab())?;
    let mut model = Model::clone(&spec.model);
    model.set_segmenter(None);
    match &mut model {
        Model::Unigram(model) => model.sentencepiece = None,
        Model::Bpe(model) if has_ties(&model.merges) => {
            let merges = Arc::make_mut(&mut model.merges).iter_mut();
            merges.zip(0..).for_each(|(merge, rank)| merge.rank = rank);
        }
        _ => {}
    }
    Ok(Spec {
        added_tokens: Arc::new(added_tokens),
        normalizer: spec.normalizer.as_ref().map(standard_normalizer),
        model: Arc::new(model),
        decoder: spec.decoder.as_ref().map(standard_decoder),
        split_special_tokens: false,
        saves_split_special_tokens: false,
        class_rules: ClassRules::default(),
        ..spec.clone()
    })
}

fn standard_normalizer(normalizer: &Normalizer) -> Normalizer {
    let rules = match normalizer {
        Normalizer::SentencePiece(rules) => rules,
        Normalizer::Sequence(steps) => {
            return Normalizer::Sequence(steps.iter().map(standard_normalizer).collect());
        }
        _ => return normalizer.clone(),
    };
    let space = if rules.escape_whitespaces {
        SPACE_MARK
    } else {
        " "
    };
    let dummy = match rules.whitespace_as_suffix {
        true => parts::replace_regex(r"(?m:(?<=.)\z)", space),
        false => Normalizer::Prepend(space.into()),
    };
    let charsmap = || Normalizer::Precompiled(Arc::clone(&rules.charsmap));
    let squeeze = || parts::replace_regex(r"\A +| +\z|(?<= ) +", "");
    let steps = [
        (!rules.charsmap.is_empty()).then(charsmap),
        rules.remove_extra_whitespaces.then(squeeze),
        rules.add_dummy_prefix.then_some(dummy),
        rules.escape_whitespaces.then(|| parts::mark_spaces(false)),
    ];
    Normalizer::Sequence(steps.into_iter().flatten().collect())
}

fn standard_decoder(decoder: &Decoder) -> Decoder {
    match decoder {
        Decoder::SentencePiece(rules) => {
            parts::unmark_spaces(rules.leading_marks != LeadingMarks::Kept)
        }
        Decoder::Sequence(steps) => Decoder::Sequence(steps.iter().map(standard_decoder).collect()),
        _ => decoder.clone(),
    }
}

pub(super) fn read_class_rules(node: &JsonNode<'_>) -> Result<ClassRules> {
    Ok(ClassRules {
        ends_once: node.get("ends_once").flag()?,
        language_codes: node.get("language_codes").flag()?,
        any_case: node.get("any_case").flag()?,
        fill_token: node.get("fill_token").optional(|text| text.string())?,
    })
}

pub(super) fn write_class_rules(rules: &ClassRules) -> Option<Tree<'_>> {
    (*rules != ClassRules::default()).then(|| {
        object!(
            "ends_once": rules.ends_once,
            "language_codes": rules.language_codes,
            "any_case": rules.any_case,
            "fill_token": rules.fill_token.as_ref(),
        )
    })
}

pub(super) fn read_normalizer(node: &JsonNode<'_>) -> Result<SentencePieceNormalizer> {
    Ok(SentencePieceNormalizer {
        charsmap: node.get("precompiled_charsmap").or_default(read_charsmap)?,
        add_dummy_prefix: node.get("add_dummy_prefix").flag()?,
        remove_extra_whitespaces: node.get("remove_extra_whitespaces").flag()?,
        escape_whitespaces: node.get("escape_whitespaces").flag()?,
        whitespace_as_suffix: node.get("whitespace_as_suffix").flag()?,
        user_defined: node.get("user_defined").list(|piece| piece.string())?,
    })
}

pub(super) fn write_normalizer(rules: &SentencePieceNormalizer) -> Tree<'_> {
    let charsmap = (!rules.charsmap.is_empty()).then(|| BASE64_STANDARD.encode(&rules.charsmap));
    object!(
        "type": "SentencePiece",
        "precompiled_charsmap": charsmap,
        "add_dummy_prefix": rules.add_dummy_prefix,
        "remove_extra_whitespaces": rules.remove_extra_whitespaces,
        "escape_whitespaces": rules.escape_whitespaces,
        "whitespace_as_suffix": rules.whitespace_as_suffix,
        "user_defined": Tree::list(&rules.user_defined),
    )
}

pub(super) fn read_decoder(node: &JsonNode<'_>) -> Result<SentencePieceDecoder> {
    let unknown = |pair: &JsonNode<'_>| Ok((pair.at(0).string()?, pair.at(1).string()?));
    Ok(SentencePieceDecoder {
        leading_marks: node.get("leading_marks").one_of(LEADING_MARKS)?,
        unknown: node.get("unknown").optional(unknown)?,
        byte_fallback: node.get("byte_fallback").flag()?,
        denormalizer: node.get("denormalizer").optional(read_normalizer)?,
    })
}

pub(super) fn write_decoder(rules: &SentencePieceDecoder) -> Tree<'_> {
    object!(
        "type": "SentencePiece",
        "leading_marks": name_of(rules.leading_marks, LEADING_MARKS),
        "unknown": rules.unknown.as_ref().map(|(piece, text)| Tree::list([piece, text])),
        "byte_fallback": rules.byte_fallback,
        "denormalizer": rules.denormalizer.as_ref().map(write_normalizer),
    )
}

/// Adds what [`model_fields`] wrote to a model.
pub(super) fn read_model(node: &JsonNode<'_>, mut model: Model) -> Result<Model> {
    match &mut model {
        Model::Bpe(model) if node.has("merge_ranks") => {
            let list = node.get("merge_ranks");
            let ranks: Vec<u32> = list.list(|rank| rank.whole())?;
            if ranks.len() != model.merges.len() {
                return Err(list.expected("one rank for each merge"));
            }
            let merges = Arc::make_mut(&mut model.merges);
            for (merge, rank) in merges.iter_mut().zip(ranks) {
                merge.rank = rank;
            }
            renumber(merges);
        }
        Model::Unigram(model) => {
            if node.get("f32_scores").flag_or(false)? {
                // Parsing can move a score by its last bit, which this rounding takes back.
                let scores = Arc::make_mut(&mut model.scores).iter_mut();
                scores.for_each(|score| *score = f64::from(*score as f32));
            }
            model.sentencepiece = node.get("sentencepiece").optional(|scoring| {
                let mut unmatched = scoring.get("unmatched").list(|id| id.whole())?;
                unmatched.sort_unstable();
                let unk_score = scoring.get("unk_score").number()? as f32;
                Ok(Arc::new(SentencePieceScoring {
                    unk_score,
                    unmatched,
                }))
            })?;
        }
        _ => {}
    }
    model.set_segmenter(node.get("segmenter").optional(read_segmenter)?);
    Ok(model)
}

fn read_segmenter(node: &JsonNode<'_>) -> Result<Segmenter> {
    let model = node.get("model");
    let json = model.value().filter(|_| !model.has("segmenter"));
    let json = json.ok_or_else(|| model.expected("a model with no segmenter of its own"))?;
    let parts = |pair: &JsonNode<'_>| Ok((pair.at(0).whole()?, pair.at(1).list(|id| id.whole())?));
    Ok(Segmenter {
        model: Model::from_json(&json.to_string()).map_err(|error| node.locate(error))?,
        resplit: node.get("resplit").list(parts)?.into_iter().collect(),
        withheld: BTreeSet::from_iter(node.get("withheld").list(|id| id.whole())?),
    })
}

fn write_segmenter(segmenter: &Segmenter) -> Result<Tree<'_>> {
    let resplit = (segmenter.resplit.iter())
        .map(|(&whole, parts)| Tree::list([Tree::from(whole), Tree::list(parts.iter().copied())]));
    Ok(object!(
        "model": super::model::write(&segmenter.model, true)?,
        "resplit": Tree::list(resplit),
        "withheld": Tree::list(segmenter.withheld.iter().copied()),
    ))
}

pub(super) fn model_fields(model: &Model, is_extended: bool) -> Result<Vec<(&str, Tree<'_>)>> {
    let mut fields = Vec::new();
    match model {
        Model::Bpe(model) if has_ties(&model.merges) => {
            let merges = without_repeats(&model.merges);
            fields.push(("merge_ranks", Tree::list(merges.iter().map(|it| it.rank))));
        }
        Model::Unigram(model) if is_extended || model.sentencepiece.is_some() => {
            let is_f32 = |&score: &f64| f64::from(score as f32) == score;
            fields.push(("f32_scores", model.scores.iter().all(is_f32).into()));
            if let Some(scoring) = &model.sentencepiece {
                let unmatched = Tree::list(scoring.unmatched.iter().copied());
                let scoring = object!("unk_score": scoring.unk_score, "unmatched": unmatched);
                fields.push(("sentencepiece", scoring));
            }
        }
        _ => {}
    }
    if let Some(segmenter) = model.segmenter() {
        fields.push(("segmenter", write_segmenter(segmenter)?));
    }
    Ok(fields)
}
