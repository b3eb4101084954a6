//! Releases of `tokenizers`.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::compat::{BARE_METASPACE, MERGE_PAIRS, oldest_compat};
use super::{extension, v2};
use brisktok_core::spec::Spec;
use brisktok_core::{Error, Result};

/// A version such as `0.15.2`. One given as `0.15` means the first of that series.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(pub(super) u32, pub(super) u32, pub(super) u32);

impl Release {
    /// The oldest that can be written for.
    pub const OLDEST: Self = Self(0, 13, 0);
}

impl std::fmt::Display for Release {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}.{}.{}", self.0, self.1, self.2)
    }
}

impl std::str::FromStr for Release {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers: Option<Vec<u32>> = text.split('.').map(|part| part.parse().ok()).collect();
        match numbers.as_deref() {
            Some(&[major, minor]) => Some(Self(major, minor, 0)),
            Some(&[major, minor, patch]) => Some(Self(major, minor, patch)),
            _ => None,
        }
        .filter(|&release| release >= Self::OLDEST)
        .ok_or_else(|| {
            Error::invalid(format!(
                "compat {text:?} is not a release of tokenizers from {} on; give one such as \
                 0.15 or 0.13.3",
                Self::OLDEST
            ))
        })
    }
}

/// The parts of a file whose spelling has changed.
#[derive(Deserialize)]
struct Spelling<'a> {
    version: Option<String>,
    #[serde(default)]
    pre_tokenizer: Value,
    #[serde(default)]
    decoder: Value,
    #[serde(borrow)]
    model: ModelSpelling<'a>,
}

#[derive(Deserialize)]
struct ModelSpelling<'a> {
    #[serde(borrow)]
    merges: Option<&'a RawValue>,
}

/// The oldest release that reads this very tokenizer.json rightly, if any does. `spec` is its content.
pub fn oldest_reader(file: &[u8], spec: &Spec) -> Option<Release> {
    let spelling: Spelling<'_> = serde_json::from_slice(file).ok()?;
    match spelling.version.as_deref() {
        Some(v2::VERSION) => return Some(Release(1, 0, 0)),
        Some(extension::VERSION) => return None,
        _ => {}
    }
    let merges = spelling
        .model
        .merges
        .and_then(|merges| merges.get().strip_prefix('['));
    let has_pairs = merges.is_some_and(|items| items.trim_start().starts_with('['));
    let is_bare =
        has_bare_metaspace(&spelling.pre_tokenizer) || has_bare_metaspace(&spelling.decoder);
    let needs = [
        has_pairs.then_some(MERGE_PAIRS),
        is_bare.then_some(BARE_METASPACE),
    ];
    needs
        .into_iter()
        .flatten()
        .chain([oldest_compat(spec)])
        .max()
}

fn has_bare_metaspace(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_bare_metaspace),
        Value::Object(_) if value["type"] == "Metaspace" => value.get("add_prefix_space").is_none(),
        Value::Object(fields) => fields.values().any(has_bare_metaspace),
        _ => false,
    }
}
