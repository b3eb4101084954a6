//! The classes that wrap a SentencePiece model. The model itself still says how text is split.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::json::prepend_scheme;
use super::{
    ClassTemplate, CleanUp, Edit, PieceLayout, TokenizerClass, combining, template, tokens,
};
use crate::config::Config;
use crate::file::is_named;
use crate::parts::{metaspace, replace_regex};
use crate::sentencepiece::{SentencePieceFile, is_model, simplest};
use crate::{Finding, Loaded, Metadata, file, parts};
use brisktok_core::spec::{
    Decoder, LeadingMarks, Model, Normalizer, PreTokenizer, PrependScheme, SPACE_MARK, Segmenter,
    SentencePieceNormalizer, Spec,
};
use brisktok_core::{Engine, Result};

/// The model in a file, or `None` if the file has another format.
pub fn open(path: &Path) -> Result<Option<SentencePieceFile>> {
    if !is_named(path, "*.model") && !is_named(path, "tokenizer.model.v*") {
        return Ok(None);
    }
    file::parse(path, |bytes| {
        is_model(bytes)
            .then(|| SentencePieceFile::parse(bytes))
            .transpose()
    })
}

pub fn build(
    class: &TokenizerClass,
    mut file: SentencePieceFile,
    pieces: PieceLayout,
    config: &Config,
) -> Result<Loaded> {
    file.replace_first(pieces.replaced, pieces.first.split_whitespace());
    file.append(pieces.last.iter().flat_map(|list| list.split(' ')));
    let listed = config.listed_tokens();
    let mut among_pieces = listed.range(..file.len() as u32);
    if !among_pieces.any(|(_, token)| token.content == "<extra_id_0>") {
        let sentinels = tokens::sentinels(class, config)?;
        file.append(sentinels.iter().rev().map(String::as_str));
    }
    let mut loaded = file.load()?;
    loaded.metadata = Metadata::default();
    loaded
        .findings
        .extend(unlisted_languages(class, &loaded.spec, config));
    let spec = &mut loaded.spec;
    match_special_tokens(spec);

    let clean_up = clean_up(pieces.clean_up, config)?;
    let mut config = config.clone();
    let is_found_lowercased =
        clean_up.contains(&Normalizer::Lowercase) && config.strip_normalized();
    // Llama's tokens are found with the space that its normalizer puts before them.
    let keeps_flags = is_found_lowercased
        || (matches!(class.template, ClassTemplate::BosAndEos { .. }) && !class.is_remote);
    if !keeps_flags {
        config.match_raw_text();
    }
    tokens::add_at_listed_ids(spec, &config)?;
    if clean_up.contains(&Normalizer::Lowercase) {
        tokens::match_any_case(spec);
    }
    spec.class_rules.fill_token = tokens::fill_token(class, &config)?;

    let scheme = match class.edit {
        Edit::LlamaSpaces | Edit::T5Spaces => prepend_scheme(&config)?,
        _ => PrependScheme::Always,
    };
    let rules = file.normalizer()?;
    let mut steps = clean_up;
    if scheme == PrependScheme::Always && !is_found_lowercased {
        steps.push(simplest(rules));
    } else if scheme == PrependScheme::Never && !rules.remove_extra_whitespaces {
        steps.push(simplest(SentencePieceNormalizer {
            add_dummy_prefix: false,
            ..rules
        }));
    } else {
        steps.extend(unmarked(rules, is_found_lowercased));
        spec.pre_tokenizer = Some(PreTokenizer::Metaspace(metaspace(scheme, false)));
    }
    spec.normalizer = parts::in_order(Normalizer::Sequence, steps);
    drop_prefix_when_decoding(spec, scheme);
    if matches!(pieces.clean_up, CleanUp::Xlnet { .. }) {
        split_commas_from_digits(spec)?;
    }
    spec.post_processor = template::post_processor(class, spec, &config)?;
    Ok(loaded)
}

/// Releases of transformers disagree on where languages go that nothing gives an id.
fn unlisted_languages(class: &TokenizerClass, spec: &Spec, config: &Config) -> Option<Finding> {
    let ClassTemplate::Language { default, .. } = class.template else {
        return None;
    };
    (spec.token_to_id(default).is_none() && config.listed_tokens().is_empty()).then(|| {
        Finding::assumed(
            "no file lists the ids of the languages, so they follow the mask token, as in \
                 transformers 4.57; older models have them before it, so use the model's \
                 tokenizer.json if it has one",
        )
    })
}

/// Under a class, control pieces and the unknown piece are special tokens like any other.
pub fn match_special_tokens(spec: &mut Spec) {
    spec.split_special_tokens = false;
    spec.saves_split_special_tokens = false;
    if let Some(Decoder::SentencePiece(decoder)) = &mut spec.decoder {
        Arc::make_mut(decoder).unknown = None;
    }
}

fn drop_prefix_when_decoding(spec: &mut Spec, scheme: PrependScheme) {
    if let Some(Decoder::SentencePiece(decoder)) = &mut spec.decoder {
        let decoder = Arc::make_mut(decoder);
        decoder.leading_marks = match (scheme, decoder.leading_marks) {
            (PrependScheme::Never, _) => LeadingMarks::Kept,
            (PrependScheme::First, LeadingMarks::Kept) => LeadingMarks::FirstDropped,
            (_, stored) => stored,
        };
    }
}

/// SentencePiece's rules, but with spaces left for a pre-tokenizer to mark. Unless the steps
/// `trim` it, a space at the start stays, since it may follow an added token.
fn unmarked(rules: SentencePieceNormalizer, trim: bool) -> Vec<Normalizer> {
    let squeezes = rules.remove_extra_whitespaces && !trim;
    let rules = SentencePieceNormalizer {
        add_dummy_prefix: false,
        escape_whitespaces: false,
        remove_extra_whitespaces: rules.remove_extra_whitespaces && trim,
        ..rules
    };
    let changes_text = !rules.charsmap.is_empty() || rules.remove_extra_whitespaces;
    let map = changes_text.then(|| Normalizer::SentencePiece(Arc::new(rules)));
    map.into_iter()
        .chain(squeezes.then(|| replace_regex(r" +\z|(?<= ) +", "")))
        .collect()
}

fn clean_up(kind: CleanUp, config: &Config) -> Result<Vec<Normalizer>> {
    let mut steps = Vec::new();
    let lowercases = match kind {
        CleanUp::None => false,
        CleanUp::Xlnet { lowercase } => {
            if config.flag_or("remove_space", true)? {
                // A lone space is left alone, which spares nearly every text a rewrite.
                steps.push(replace_regex(r"[\s\x1c-\x1f]{2,}|[\s\x1c-\x1f&&[^ ]]", " "));
                steps.push(Normalizer::Strip {
                    left: true,
                    right: true,
                });
            }
            steps.push(replace_regex("``|''", "\""));
            if !config.flag_or("keep_accents", false)? {
                steps.extend([Normalizer::Nfkd, replace_regex(&combining::regex(), "")]);
            }
            config.flag_or("do_lower_case", lowercase)?
        }
        CleanUp::Deberta => {
            if config.flag_or("split_by_punct", false)? {
                const MARK: &str = r"[\p{P}!-/:-@\[-`{-~]";
                steps.push(replace_regex(&format!("(?<={MARK})|(?={MARK})"), " "));
            }
            config.flag_or("do_lower_case", false)?
        }
    };
    steps.extend(lowercases.then_some(Normalizer::Lowercase));
    Ok(steps)
}

/// XLNet and ALBERT never give a piece such as `▁1,`: they split its digits again, without the
/// comma.
fn split_commas_from_digits(spec: &mut Spec) -> Result<()> {
    let vocab = spec.model.vocab();
    let engine = Engine::new(Spec::new(Arc::clone(&spec.model)));
    let mut resplit = BTreeMap::new();
    for (piece, id) in vocab.iter() {
        let number = piece.strip_suffix(',');
        let Some(number) = number.filter(|rest| rest.ends_with(char::is_numeric)) else {
            continue;
        };
        let word = [SPACE_MARK, &number.replace(SPACE_MARK, "")].concat();
        let tokens = engine.tokenize_word(&word)?;
        let mut parts: Vec<_> = tokens.into_iter().map(|(_, text, _)| text).collect();
        if let Some(first) = parts.first_mut().filter(|_| !piece.starts_with(SPACE_MARK)) {
            *first = first.replace(SPACE_MARK, "");
        }
        parts.retain(|part| !part.is_empty());
        parts.push(",".into());
        let ids: Option<Vec<_>> = parts.iter().map(|part| vocab.id(part)).collect();
        resplit.extend(ids.filter(|_| parts.concat() == piece).map(|ids| (id, ids)));
    }
    if !resplit.is_empty() {
        let mut segmenter = match spec.model.segmenter() {
            Some(segmenter) => Segmenter::clone(segmenter),
            None => Segmenter::new(Model::clone(&spec.model)),
        };
        segmenter.resplit.append(&mut resplit);
        Arc::make_mut(&mut spec.model).set_segmenter(Some(segmenter));
    }
    Ok(())
}
