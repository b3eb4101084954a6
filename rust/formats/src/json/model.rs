//! The models.

use std::sync::Arc;

use serde_json::Value;

use super::stream::{RawModel, RawVocab};
use super::tree::{Tree, object};
use super::{JsonNode, extension};
use crate::merges::{MergeList, check_shared_ids, without_repeats};
use brisktok_core::Result;
use brisktok_core::spec::{Bpe, Model, Unigram, Vocab, WordLevel, WordPiece};

pub(super) fn read(raw: RawModel) -> Result<Model> {
    let fields = Value::Object(raw.fields);
    let node = JsonNode::root(&fields, "model");
    let vocab_node = node.get("vocab");
    let missing = || vocab_node.expected("the vocabulary");
    let RawVocab { tokens, scores } = raw.vocab.ok_or_else(missing)?;
    let vocab = Arc::new(tokens);
    let name = match node.get("type").optional(JsonNode::str)? {
        Some(name) => name,
        None if scores.is_some() => "Unigram",
        None if raw.merges.is_some() => "BPE",
        None if node.has("continuing_subword_prefix") && node.has("max_input_chars_per_word") => {
            "WordPiece"
        }
        None => "WordLevel",
    };
    let wrong_vocab = |shape| vocab_node.error(format_args!("a {name} model needs {shape}"));
    let model = match (name, scores) {
        ("BPE", None) => Model::Bpe(read_bpe(&node, vocab, raw.merges)?),
        ("Unigram", Some(scores)) => Model::Unigram(read_unigram(&node, vocab, scores)?),
        ("WordPiece", None) => Model::WordPiece(WordPiece {
            vocab,
            unk_token: node.get("unk_token").string()?,
            continuing_subword_prefix: node.get("continuing_subword_prefix").string()?,
            max_input_chars_per_word: node.get("max_input_chars_per_word").whole()?,
        }),
        ("WordLevel", None) => Model::WordLevel(WordLevel {
            vocab,
            unk_token: node.get("unk_token").string()?,
        }),
        ("Unigram", None) => return Err(wrong_vocab("a list of [piece, score], not an object")),
        ("BPE" | "WordPiece" | "WordLevel", Some(_)) => {
            return Err(wrong_vocab("an object of tokens and ids, not a list"));
        }
        _ => return Err(node.unknown_type(name, "BPE, Unigram, WordPiece, WordLevel")),
    };
    extension::read_model(&node, model)
}

fn read_bpe(node: &JsonNode<'_>, vocab: Arc<Vocab>, merges: Option<MergeList>) -> Result<Bpe> {
    let text = |key| node.get(key).optional(JsonNode::string);
    let prefix = text("continuing_subword_prefix")?;
    let merges = merges
        .ok_or_else(|| node.get("merges").expected("a list of merges"))?
        .resolve(&vocab, prefix.as_deref().unwrap_or_default())
        .map_err(|error| node.get("merges").locate(error))?;
    let dropout = node
        .get("dropout")
        .optional(|dropout| match dropout.number()? as f32 {
            chance @ 0.0..=1.0 => Ok(chance),
            _ => Err(dropout.expected("a number from 0 to 1")),
        })?;
    Ok(Bpe {
        vocab,
        merges: Arc::new(merges),
        dropout,
        unk_token: text("unk_token")?,
        continuing_subword_prefix: prefix,
        end_of_word_suffix: text("end_of_word_suffix")?,
        fuse_unk: node.get("fuse_unk").flag_or(false)?,
        byte_fallback: node.get("byte_fallback").flag_or(false)?,
        ignore_merges: node.get("ignore_merges").flag_or(false)?,
        segmenter: None,
    })
}

fn read_unigram(node: &JsonNode<'_>, vocab: Arc<Vocab>, scores: Vec<f64>) -> Result<Unigram> {
    let unk_id = node
        .get("unk_id")
        .optional(|unk_id| match unk_id.whole::<u32>()? {
            id if (id as usize) < vocab.len() => Ok(id),
            _ => Err(unk_id.expected(format_args!("the id of one of the {} pieces", vocab.len()))),
        })?;
    let byte_fallback = node.get("byte_fallback").flag_or(false)?;
    Ok(Unigram {
        vocab,
        scores: Arc::new(scores),
        unk_id,
        byte_fallback,
        ..Unigram::default()
    })
}

/// `is_extended` says whether the file is one that only brisktok reads.
pub(super) fn write(model: &Model, is_extended: bool) -> Result<Tree<'_>> {
    match model {
        Model::Bpe(model) => check_shared_ids(model)?,
        // JSON has no infinity, and the file would not load.
        Model::Unigram(model) => model.check_scores(f64::MAX)?,
        Model::WordPiece(_) | Model::WordLevel(_) => {}
    }
    Ok(write_standard(model).with(extension::model_fields(model, is_extended)?))
}

fn write_standard(model: &Model) -> Tree<'_> {
    match model {
        Model::Bpe(model) => object!(
            "type": "BPE",
            "dropout": model.dropout,
            "unk_token": model.unk_token.as_ref(),
            "continuing_subword_prefix": model.continuing_subword_prefix.as_ref(),
            "end_of_word_suffix": model.end_of_word_suffix.as_ref(),
            "fuse_unk": model.fuse_unk,
            "byte_fallback": model.byte_fallback,
            "ignore_merges": model.ignore_merges,
            "vocab": Tree::Vocab(&model.vocab),
            "merges": Tree::Merges(&model.vocab, without_repeats(&model.merges)),
        ),
        Model::Unigram(model) => object!(
            "type": "Unigram",
            "unk_id": model.unk_id,
            "vocab": Tree::Pieces(model),
            "byte_fallback": model.byte_fallback,
        ),
        Model::WordPiece(model) => object!(
            "type": "WordPiece",
            "unk_token": &model.unk_token,
            "continuing_subword_prefix": &model.continuing_subword_prefix,
            "max_input_chars_per_word": model.max_input_chars_per_word,
            "vocab": Tree::Vocab(&model.vocab),
        ),
        Model::WordLevel(model) => object!(
            "type": "WordLevel",
            "vocab": Tree::Vocab(&model.vocab),
            "unk_token": &model.unk_token,
        ),
    }
}
