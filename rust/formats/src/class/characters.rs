//! The classes that give a token for each byte, character or residue.

use std::path::Path;
use std::sync::Arc;

use super::tokens;
use crate::config::Config;
use crate::parts::{raw_token, replace_decoded};
use crate::{Loaded, charsmap, file, json, parts};
use brisktok_core::spec::{
    AddedToken, Bpe, Decoder, Model, Normalizer, Spec, SplitBehavior, Vocab, WordLevel,
};
use brisktok_core::{Error, Result, byte_level};

/// ByT5: three special tokens, then the bytes.
pub fn bytes(config: &Config) -> Result<Loaded> {
    let special = ["pad_token", "eos_token", "unk_token"]
        .map(|role| config.role(role).unwrap_or(role).to_owned());
    let bytes = (0..=u8::MAX).map(|byte| byte_level::char_of(byte).to_string());
    let vocab = Vocab::from_list(special.into_iter().chain(bytes))?;
    let model = parts::bpe(vocab, Vec::new());
    let mut spec = parts::byte_level_bpe(model, parts::byte_level(false));
    spec.class_rules.ends_once = true;
    with_tokens(spec, config)
}

/// ESM: every token is cut out wherever it stands, and each word that is left is unknown.
pub fn residues(path: &Path, config: &Config) -> Result<Loaded> {
    let vocab = file::parse_text(path, |text| {
        let vocab = Vocab::from_list(text.trim_end().lines().map(str::trim))?;
        with_unknown(vocab, config)
    })?;
    let model = WordLevel {
        vocab: Arc::clone(&vocab),
        unk_token: config.role("unk_token").unwrap_or_default().into(),
    };
    let spec = Spec {
        pre_tokenizer: Some(parts::split(r"[\s\x1c-\x1f]+", SplitBehavior::Removed)),
        ..Spec::new(Model::WordLevel(model))
    };
    let mut loaded = with_tokens(spec, config)?;
    let added = Arc::clone(&loaded.spec.added_tokens);
    let others = vocab.iter().filter(|(token, _)| added.id(token).is_none());
    loaded
        .spec
        .add_tokens(others.map(|(token, _)| raw_token(token, false)))?;
    Ok(loaded)
}

/// Wav2Vec2: characters, with a mark for the space between words.
pub fn ctc(path: &Path, config: &Config) -> Result<Loaded> {
    let language = config.get("target_lang", |code| code.string())?;
    let vocab = file::parse_text(path, |text| {
        with_unknown(read_letters(text, language.as_deref())?, config)
    })?;
    let setting = |key, default: &str| -> Result<String> {
        let text = config.token_or(key, default)?;
        Ok(text.unwrap_or_else(|| default.into()))
    };
    let delimiter = setting("word_delimiter_token", "|")?;
    let pad_token = config.role("pad_token").unwrap_or_default();
    let changes_case = config.flag_or("do_lower_case", false)?;

    let mut normalizers = Vec::from_iter(changes_case.then(uppercase).transpose()?);
    normalizers.push(parts::replace_text(" ", &delimiter));
    let mut decoders = vec![
        Decoder::Ctc {
            pad_token: pad_token.into(),
            word_delimiter_token: delimiter.clone(),
            cleanup: false,
        },
        replace_decoded(&delimiter, &setting("replace_word_delimiter_char", " ")?),
        Decoder::Fuse,
        parts::strip_text(),
    ];
    if changes_case {
        let mut capitals: Vec<_> = vocab.iter().map(|(token, _)| token).collect();
        capitals.retain(|token| token.to_lowercase() != *token);
        capitals.sort_by_key(|token| std::cmp::Reverse(token.len()));
        for token in capitals {
            decoders.push(replace_decoded(token, &token.to_lowercase()));
        }
    }
    let model = Bpe {
        vocab: Arc::clone(&vocab),
        unk_token: config.role("unk_token").map(str::to_owned),
        ..Bpe::default()
    };
    let spec = Spec {
        normalizer: parts::in_order(Normalizer::Sequence, normalizers),
        decoder: Some(Decoder::Sequence(decoders)),
        ..Spec::new(Model::Bpe(model))
    };
    let mut loaded = with_tokens(spec, config)?;
    let added = Arc::clone(&loaded.spec.added_tokens);
    let long = vocab
        .iter()
        .filter(|(token, _)| token.chars().nth(1).is_some());
    // Lowercased text never spells a token with capitals.
    let long = long.filter(|(token, _)| {
        !changes_case || added.is_special(token) || token.to_lowercase() == *token
    });
    let long = long.map(|(token, id)| {
        // Padding is CTC's blank, which keeps a doubled letter double, so it is never skipped.
        let special = added.is_special(token) && token != pad_token;
        let token = AddedToken {
            lstrip: true,
            rstrip: true,
            ..raw_token(token, special)
        };
        (id, token)
    });
    tokens::place(&mut loaded.spec, &long.collect())?;
    if changes_case {
        tokens::match_any_case(&mut loaded.spec);
    }
    Ok(loaded)
}

/// A vocab.json, which for a model of many languages has a vocabulary for each.
fn read_letters(text: &str, language: Option<&str>) -> Result<Vocab> {
    let fields = json::parse(text)?;
    let root = json::JsonNode::root(&fields, "");
    let is_nested = fields
        .as_object()
        .is_some_and(|map| map.values().any(|value| value.is_object()));
    let letters = match language {
        Some(language) if is_nested => root.get(language),
        None if is_nested => {
            return Err(Error::malformed(
                "it has a vocabulary for each language; set target_lang in tokenizer_config.json",
            ));
        }
        _ => root,
    };
    parts::vocab_of(letters.entries(|id| id.whole())?.into_iter())
}

/// What `do_lower_case` does to a text here, since the vocabulary has capitals.
fn uppercase() -> Result<Normalizer> {
    let upper = |letter: char| letter.to_lowercase().flat_map(char::to_uppercase);
    let table: Vec<_> = ('\0'..='\u{1FFFF}')
        .filter(|&letter| !upper(letter).eq([letter]))
        .map(|letter| (letter, upper(letter).collect()))
        .collect();
    Ok(Normalizer::SentencePiece(charsmap::build(&table)?.into()))
}

fn with_unknown(vocab: Vocab, config: &Config) -> Result<Arc<Vocab>> {
    super::plain::check_unknown(&vocab, config)?;
    Ok(Arc::new(vocab))
}

fn with_tokens(mut spec: Spec, config: &Config) -> Result<Loaded> {
    tokens::add_for_raw_text(&mut spec, config)?;
    Ok(Loaded::new(spec, super::PLAIN_FORMAT))
}
