//! Marian, which splits with the source language's SentencePiece model and numbers the pieces with
//! a vocabulary that both languages share.

use std::path::Path;
use std::sync::Arc;

use super::sentencepiece::match_special_tokens;
use super::{MARIAN_SOURCE, tokens};
use crate::config::Config;
use crate::sentencepiece::SentencePieceFile;
use crate::{Loaded, file, json};
use brisktok_core::spec::{Model, Segmenter, Unigram, Vocab};
use brisktok_core::{Error, Result};

pub fn read(path: &Path, config: &Config) -> Result<Loaded> {
    let mut loaded = file::parse(path, |bytes| SentencePieceFile::parse(bytes)?.load())?;
    let spec = &mut loaded.spec;
    let source = Model::clone(&spec.model);
    if source.segmenter().is_some() {
        let problem = "Marian with unused pieces is not supported; use transformers for this model";
        return Err(Error::unsupported(problem).at(path.display()));
    }
    let model = file::parse_text(&path.with_file_name("vocab.json"), |text| {
        numbered(source, &json::read_vocab(text)?, config)
    })?;
    let vocab = Arc::clone(&model.vocab);
    spec.model = Arc::new(Model::Unigram(model));
    match_special_tokens(spec);

    let stored = std::mem::take(&mut spec.added_tokens);
    let user_defined = (stored.iter().map(|(_, token)| token.clone()))
        .filter(|token| !token.special && vocab.id(&token.content).is_some());
    spec.add_tokens(user_defined)?;
    spec.class_rules.language_codes = true;
    tokens::add_for_raw_text(spec, config)?;
    loaded.metadata = Default::default();
    Ok(loaded)
}

/// A model that splits as `source` does, and gives the ids of `vocab`.
fn numbered(source: Model, vocab: &Vocab, config: &Config) -> Result<Unigram> {
    if let Some((_, id)) = (vocab.iter_by_id().zip(0..)).find(|&((_, id), place)| id != place) {
        return Err(Error::malformed(format!(
            "no token or several have the id {id}; use the vocab.json that came with {MARIAN_SOURCE}"
        )));
    }
    let unk_token = config.role("unk_token").unwrap_or_default();
    let unk_id = vocab.id(unk_token).ok_or_else(|| {
        Error::malformed(format!(
            "the unknown token {unk_token:?} is missing; use the vocab.json that came with {MARIAN_SOURCE}"
        ))
    })?;
    // A shared vocabulary may be too small for the rarest pieces, but never for most.
    let pieces = source.vocab();
    let known = pieces.iter().flat_map(|(piece, _)| vocab.id(piece)).count();
    if known < pieces.len() / 3 {
        return Err(Error::malformed(format!(
            "it has only {known} of the {} pieces of {MARIAN_SOURCE}; use the two files of one model",
            pieces.len()
        )));
    }
    // Only an export that drops the segmenter goes by these scores.
    const RARE: f64 = -100.0;
    let score = |token| match (&source, source.vocab().id(token)) {
        (Model::Unigram(source), Some(id)) => source.scores[id as usize],
        _ => RARE,
    };
    let tokens = || vocab.iter_by_id().map(|(token, _)| token);
    Ok(Unigram {
        vocab: Arc::new(Vocab::from_list(tokens())?),
        scores: Arc::new(tokens().map(score).collect()),
        unk_id: Some(unk_id),
        segmenter: Some(Arc::new(Segmenter::new(source))),
        ..Unigram::default()
    })
}
