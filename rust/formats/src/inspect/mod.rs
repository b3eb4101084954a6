//! Describing a tokenizer: what it does, whether it is healthy, and what each export would lose.

mod health;
mod oldest_reader;

use health::{Health, Severity};

use crate::export::{Export, Target, convert};
use crate::json::Component;
use crate::json::tree::{Tree, object};
use crate::writing::{describe, with_settings};
use crate::{Finding, Loaded, completed_metadata, json};
use brisktok_core::decode::{fallback_byte, push_unspelled};
use brisktok_core::spec::{
    Decoder, Model, Normalizer, PadLength, PostProcessor, PreTokenizer, Spec,
};
use brisktok_core::{Engine, Error, Result};

/// The report of `brisktok inspect`, as JSON. docs/cli.md describes its keys.
pub fn inspect(loaded: &Loaded) -> Result<String> {
    let spec = &loaded.spec;
    let tokenizer = Engine::new(spec.clone());
    let metadata = completed_metadata(&loaded.metadata, spec);
    let decisions = tokenizer.decisions()?;
    let slow = || decisions.iter().filter(|decision| !decision.is_fast);
    let mut health = health::check(&tokenizer)?;
    health.extend(loaded.findings.iter().map(Health::from));
    health.sort_by_key(|finding| finding.severity);
    let token = |&id: &u32| Some(object!("id": id, "token": spec.token(id)?));
    let report = object!(
        "format": loaded.format,
        "path": loaded.path.as_ref().map(|path| path.display().to_string()),
        "pipeline": pipeline(spec),
        "sizes": sizes(loaded),
        "special_tokens": Tree::list(metadata.special_ids.iter().filter_map(token)),
        "metadata": Tree::of(&metadata)?,
        "fast_path": slow().next().is_none(),
        "slow_parts": Tree::list(slow().map(|decision| &decision.reason)),
        "decisions": Tree::of(&decisions)?,
        "oldest_tokenizers": oldest_reader(loaded)?.map(|release| release.to_string()),
        "oldest_compat": crate::tokenizer_json::write::oldest_compat(spec).to_string(),
        "exports": Tree::list(Target::all().map(|target| outlook(loaded, target))),
        "health": Tree::of(&health)?,
    );
    report.to_json(false)
}

/// The bytes that each token stands for, with markers such as `▁` and `##` left in.
pub fn token_bytes(spec: &Spec, ids: &[u32]) -> Vec<Vec<u8>> {
    let is_byte_level = spec.is_byte_level();
    let falls_back = spec.model.has_byte_fallback();
    let bytes_of = |&id: &u32| {
        let token = spec.token(id).unwrap_or_default();
        let mut bytes = Vec::new();
        match fallback_byte(token) {
            Some(byte) if falls_back => bytes.push(byte),
            _ if is_byte_level && spec.added_tokens.get(id).is_none() => {
                push_unspelled(token, &mut bytes);
            }
            _ => bytes.extend(token.bytes()),
        }
        bytes
    };
    ids.iter().map(bytes_of).collect()
}

impl From<&Finding> for Health {
    fn from(finding: &Finding) -> Self {
        let severity = match finding.is_assumption() {
            true => Severity::Note,
            false => Severity::Warning,
        };
        Self::new(severity, finding.check, finding.message.clone())
    }
}

/// Each stage's steps, in words.
fn pipeline(spec: &Spec) -> Tree<'_> {
    fn in_words<T: Component>(stage: &Option<T>, steps: fn(&T) -> Vec<&T>) -> Tree<'_> {
        Tree::list(stage.iter().flat_map(steps).map(describe))
    }
    let padding = spec.padding.as_ref().map(|padding| match padding.length {
        PadLength::Fixed(length) => format!("to {length} tokens"),
        PadLength::BatchLongest => "to the longest row".into(),
    });
    object!(
        "normalizer": in_words(&spec.normalizer, Normalizer::steps),
        "pre_tokenizer": in_words(&spec.pre_tokenizer, PreTokenizer::steps),
        "model": describe_model(&spec.model),
        "post_processor": in_words(&spec.post_processor, PostProcessor::steps),
        "decoder": in_words(&spec.decoder, Decoder::steps),
        "truncation": spec.truncation.map(|it| format!("to {} tokens", it.max_length)),
        "padding": padding,
    )
}

fn describe_model(model: &Model) -> String {
    let falls_back = model.has_byte_fallback();
    let mut settings = Vec::from_iter(falls_back.then(|| "byte_fallback".to_owned()));
    if let Model::Bpe(model) = model {
        settings.extend(model.ignore_merges.then(|| "ignore_merges".into()));
        settings.extend(model.affix().map(|affix| format!("affix={affix:?}")));
        settings.extend(model.dropout.map(|dropout| format!("dropout={dropout}")));
    }
    with_settings(model.name(), &settings)
}

fn sizes(Loaded { spec, path, .. }: &Loaded) -> Tree<'_> {
    let merges = match &*spec.model {
        Model::Bpe(model) => model.merges.len(),
        _ => 0,
    };
    let file = path.as_ref().and_then(|path| path.metadata().ok());
    object!(
        "vocab": spec.vocab_size(),
        "added_tokens": spec.added_tokens.iter().len(),
        "merges": merges,
        "file_bytes": file.map(|file| Tree::Whole(file.len())),
    )
}

fn oldest_reader(loaded: &Loaded) -> Result<Option<json::Release>> {
    match (&loaded.path, loaded.format) {
        (Some(path), json::NAME | json::NAME_2) if path.is_file() => {
            let file = std::fs::read(path).map_err(|error| Error::io(path, error))?;
            Ok(oldest_reader::oldest_reader(&file, &loaded.spec))
        }
        _ => Ok(None),
    }
}

/// How an export would turn out. If even a lossy one fails, the only loss is the reason.
fn outlook(loaded: &Loaded, target: Target) -> Tree<'_> {
    let export = convert(&loaded.spec, &loaded.metadata, target, None);
    let (losses, notes) = match export.as_ref().map(Export::report) {
        Ok(report) => (
            report.losses().to_vec(),
            [report.requirements(), report.notes()].concat(),
        ),
        Err(error) => (vec![error.to_string()], Vec::new()),
    };
    object!(
        "format": target.name(),
        "possible": export.is_ok(),
        "losses": Tree::list(losses),
        "notes": Tree::list(notes),
    )
}
