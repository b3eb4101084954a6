//! The pipeline around a plain vocabulary, which transformers takes from the tokenizer's class.

use std::sync::Arc;

use super::json::bert_normalizer;
use super::{Pipeline, TokenizerClass, template, tokens};
use crate::config::Config;
use crate::parts;
use crate::{Finding, Loaded, MergeList};
use brisktok_core::scan::CLIP_PATTERNS;
use brisktok_core::spec::{Bpe, Decoder, Normalizer, PreTokenizer, Spec, Vocab};
use brisktok_core::{Error, Result};

/// Builds the tokenizer that transformers builds from a vocabulary, its merges and its config.
pub fn assemble(vocab: Vocab, merges: Option<&MergeList>, config: &Config) -> Result<Loaded> {
    let mut class = TokenizerClass::of(config);
    if config.class().is_none() && class.pipeline == Pipeline::AsStored && !class.is_remote {
        class = guess(&vocab, merges.is_some(), config)?;
    }
    let mut config = config.clone();
    tokens::name_all(class, &mut config)?;
    if class.pipeline == Pipeline::Clip {
        config.match_normalized_text();
    }
    let mut findings = Vec::new();
    let mut spec = match (class.pipeline, merges) {
        (Pipeline::WordPiece, None) => word_piece(vocab, &config, &mut findings)?,
        (Pipeline::Clip, Some(merges)) => clip(bpe(vocab, merges)?, &config),
        (Pipeline::ByteLevel { regex, nfc }, Some(merges)) => {
            let mut words = parts::split_into_bytes(&[regex]);
            if let PreTokenizer::ByteLevel(step) = &mut words {
                step.add_prefix_space = config.flag_or("add_prefix_space", false)?;
            }
            Spec {
                normalizer: nfc.then_some(Normalizer::Nfc),
                ..parts::byte_level_bpe(bpe(vocab, merges)?, words)
            }
        }
        _ => return Err(class.refusal(&config)),
    };
    tokens::add_at_listed_ids(&mut spec, &config)?;
    spec.post_processor = template::post_processor(class, &spec, &config)?;
    let mut loaded = Loaded {
        findings,
        ..Loaded::new(spec, super::PLAIN_FORMAT)
    };
    config.describe(&mut loaded.metadata);
    Ok(loaded)
}

/// The class whose special tokens are in the vocabulary.
fn guess(vocab: &Vocab, has_merges: bool, config: &Config) -> Result<&'static TokenizerClass> {
    let has = |tokens: &[&str]| tokens.iter().all(|token| vocab.id(token).is_some());
    Ok(TokenizerClass::named(match has_merges {
        true if has(&["<|startoftext|>", "a</w>"]) => "CLIP",
        true if has(&["Ġ", "<s>", "</s>", "<mask>"]) => "Roberta",
        true if has(&["Ġ"]) => "GPT2",
        false if has(&["[UNK]", "<s>", "</s>", "<mask>"]) => "MPNet",
        false if has(&[config.role("unk_token").unwrap_or("[UNK]")]) => "Bert",
        _ => {
            return Err(Error::unsupported(
                "no tokenizer_class is given, and the vocabulary is neither byte-level (with \
                 \"Ġ\") nor WordPiece (with \"[UNK]\"); load the model's whole folder, or its \
                 tokenizer.json",
            ));
        }
    }))
}

/// Refuses a vocabulary that would have no id for unknown text.
pub fn check_unknown(vocab: &Vocab, config: &Config) -> Result<()> {
    let token = config.role("unk_token").unwrap_or_default();
    if vocab.id(token).is_some() {
        return Ok(());
    }
    Err(Error::malformed(format!(
        "the unknown token {token:?} is not among its {} tokens; check that the file is whole, or \
         correct unk_token in tokenizer_config.json",
        vocab.len()
    )))
}

fn word_piece(mut vocab: Vocab, config: &Config, findings: &mut Vec<Finding>) -> Result<Spec> {
    check_unknown(&vocab, config)?;
    // Blank lines at the end of the file are no token.
    if matches!(vocab.iter_by_id().next_back(), Some(("", _))) {
        vocab = parts::vocab_of(vocab.iter().filter(|(token, _)| !token.is_empty()))?;
    }
    if config.flag("do_lower_case")?.is_none() && parts::is_cased(&vocab) {
        findings.push(Finding::assumed(
            "the vocabulary has capital letters, but text is lowercased, as in transformers; to \
             keep case, set \"do_lower_case\": false in tokenizer_config.json",
        ));
    }
    let unk_token = config.role("unk_token").unwrap_or_default().into();
    Ok(parts::bert(
        parts::word_piece(Arc::new(vocab), unk_token),
        bert_normalizer(parts::BERT_NORMALIZER, config)?,
    ))
}

fn bpe(vocab: Vocab, merges: &MergeList) -> Result<Bpe> {
    let merges = merges.resolve(&vocab, "");
    let merges = merges.map_err(|error| error.at("merges.txt"))?;
    Ok(parts::bpe(vocab, merges))
}

fn clip(model: Bpe, config: &Config) -> Spec {
    const SUFFIX: &str = "</w>";
    let unk_token = config.role("unk_token").map(str::to_owned);
    let model = Bpe {
        unk_token,
        end_of_word_suffix: Some(SUFFIX.into()),
        ..model
    };
    let words = vec![
        parts::keep_matches(CLIP_PATTERNS[0]),
        parts::byte_level(true),
    ];
    Spec {
        normalizer: Some(Normalizer::Sequence(vec![
            Normalizer::Nfc,
            parts::replace_regex(r"\s+", " "),
            Normalizer::Lowercase,
        ])),
        decoder: Some(Decoder::Sequence(vec![
            parts::BYTE_LEVEL_DECODER,
            parts::replace_decoded(SUFFIX, " "),
            parts::strip_text(),
        ])),
        ..parts::byte_level_bpe(model, PreTokenizer::Sequence(words))
    }
}
