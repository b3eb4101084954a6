//! Describing a tokenizer: what it does, whether it is healthy, and what each export would lose.

mod health;
mod oldest_reader;

use serde::Serialize;

pub use health::{Health, Severity};

use crate::export::{Export, Target, convert};
use crate::writing::Describe;
use crate::{Finding, Loaded, Metadata, json};
use brisktok_core::decode::{fallback_byte, push_unspelled};
use brisktok_core::spec::{
    Decoder, Model, Normalizer, PadLength, PostProcessor, PreTokenizer, Spec,
};
use brisktok_core::{Engine, Error, Result};

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Inspection {
    pub format: &'static str,
    pub path: Option<String>,
    pub pipeline: StageSummary,
    pub sizes: Sizes,
    pub special_tokens: Vec<InspectedToken>,
    pub metadata: Metadata,
    pub fast_path: bool,
    pub slow_parts: Vec<String>,
    pub decisions: Vec<brisktok_core::Decision>,
    /// The oldest `tokenizers` that reads the file as it is. None does, if it isn't tokenizer.json.
    pub oldest_tokenizers: Option<String>,
    /// The oldest that it can be exported for.
    pub oldest_compat: String,
    pub exports: Vec<Outlook>,
    pub health: Vec<Health>,
}

impl Inspection {
    pub fn to_json(&self) -> Result<String> {
        serde_json::to_string(self).map_err(|error| Error::invalid(error.to_string()))
    }
}

/// Each stage's steps, in words.
#[derive(Clone, Debug, Serialize)]
pub struct StageSummary {
    pub normalizer: Vec<String>,
    pub pre_tokenizer: Vec<String>,
    pub model: String,
    pub post_processor: Vec<String>,
    pub decoder: Vec<String>,
    pub truncation: Option<String>,
    pub padding: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Sizes {
    /// With the added tokens.
    pub vocab: usize,
    pub added_tokens: usize,
    pub merges: usize,
    pub file_bytes: Option<u64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct InspectedToken {
    pub id: u32,
    pub token: String,
}

/// How an export would turn out.
#[derive(Clone, Debug, Serialize)]
pub struct Outlook {
    pub format: &'static str,
    /// False if even a lossy export fails. The only loss is then the reason.
    pub possible: bool,
    pub losses: Vec<String>,
    pub notes: Vec<String>,
}

pub fn inspect(loaded: &Loaded) -> Result<Inspection> {
    let spec = &loaded.spec;
    let tokenizer = Engine::new(spec.clone());
    let metadata = loaded.metadata.completed(spec);
    let decisions = tokenizer.decisions()?;
    let slow = decisions.iter().filter(|decision| !decision.is_fast);
    let slow_parts: Vec<_> = slow.map(|decision| decision.reason.clone()).collect();
    let mut health = health::check(&tokenizer)?;
    health.extend(loaded.findings.iter().map(Health::from));
    health.sort_by_key(|finding| finding.severity);
    let token = |&id: &u32| {
        Some(InspectedToken {
            id,
            token: spec.token(id)?.into(),
        })
    };
    Ok(Inspection {
        format: loaded.format,
        path: loaded.path.as_ref().map(|path| path.display().to_string()),
        pipeline: pipeline(spec),
        sizes: sizes(loaded),
        special_tokens: metadata.special_ids.iter().filter_map(token).collect(),
        metadata,
        fast_path: slow_parts.is_empty(),
        slow_parts,
        decisions,
        oldest_tokenizers: oldest_reader(loaded)?.map(|release| release.to_string()),
        oldest_compat: crate::tokenizer_json::write::oldest_compat(spec).to_string(),
        exports: Target::all()
            .map(|target| outlook(loaded, target))
            .collect(),
        health,
    })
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

fn pipeline(spec: &Spec) -> StageSummary {
    fn describe<T: Describe>(stage: &Option<T>, steps: fn(&T) -> Vec<&T>) -> Vec<String> {
        stage.iter().flat_map(steps).map(T::describe).collect()
    }
    StageSummary {
        normalizer: describe(&spec.normalizer, Normalizer::steps),
        pre_tokenizer: describe(&spec.pre_tokenizer, PreTokenizer::steps),
        model: describe_model(&spec.model),
        post_processor: describe(&spec.post_processor, PostProcessor::steps),
        decoder: describe(&spec.decoder, Decoder::steps),
        truncation: spec
            .truncation
            .map(|truncation| format!("to {} tokens", truncation.max_length)),
        padding: spec.padding.as_ref().map(|padding| match padding.length {
            PadLength::Fixed(length) => format!("to {length} tokens"),
            PadLength::BatchLongest => "to the longest row".into(),
        }),
    }
}

fn describe_model(model: &Model) -> String {
    let mut settings = Vec::new();
    settings.extend(
        model
            .has_byte_fallback()
            .then(|| "byte_fallback".to_owned()),
    );
    if let Model::Bpe(model) = model {
        settings.extend(model.ignore_merges.then(|| "ignore_merges".into()));
        settings.extend(model.affix().map(|affix| format!("affix={affix:?}")));
        settings.extend(model.dropout.map(|dropout| format!("dropout={dropout}")));
    }
    let name = model.name();
    if settings.is_empty() {
        name.into()
    } else {
        format!("{name}({})", settings.join(", "))
    }
}

fn sizes(Loaded { spec, path, .. }: &Loaded) -> Sizes {
    Sizes {
        vocab: spec.vocab_size(),
        added_tokens: spec.added_tokens.iter().len(),
        merges: if let Model::Bpe(model) = &*spec.model {
            model.merges.len()
        } else {
            0
        },
        file_bytes: path
            .as_ref()
            .and_then(|path| path.metadata().ok())
            .map(|file| file.len()),
    }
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

fn outlook(loaded: &Loaded, target: Target) -> Outlook {
    let export = convert(&loaded.spec, &loaded.metadata, target, None);
    let report = export.as_ref().map(Export::report);
    Outlook {
        format: target.name(),
        possible: report.is_ok(),
        losses: report.map_or_else(
            |error| vec![error.to_string()],
            |report| report.losses().to_vec(),
        ),
        notes: report.map_or(Vec::new(), |report| {
            [report.requirements(), report.notes()].concat()
        }),
    }
}
