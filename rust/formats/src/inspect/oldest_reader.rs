//! Which releases of `tokenizers` read a file as it is spelled.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::json::{EXTENDED_VERSION, Release, VERSION_2};
use crate::tokenizer_json::write::{BARE_METASPACE, MERGE_PAIRS, oldest_compat};
use brisktok_core::spec::Spec;

/// The parts of a file whose spelling has changed.
#[derive(Deserialize)]
struct FileSpelling<'a> {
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
pub(super) fn oldest_reader(file: &[u8], spec: &Spec) -> Option<Release> {
    let spelling: FileSpelling<'_> = serde_json::from_slice(file).ok()?;
    match spelling.version.as_deref() {
        Some(VERSION_2) => return Some(Release(1, 0, 0)),
        Some(EXTENDED_VERSION) => return None,
        _ => {}
    }
    let merges = spelling.model.merges.map_or("", RawValue::get);
    let items = merges.strip_prefix('[').unwrap_or_default();
    let pairs = items.trim_start().starts_with('[').then_some(MERGE_PAIRS);
    let is_bare =
        has_bare_metaspace(&spelling.pre_tokenizer) || has_bare_metaspace(&spelling.decoder);
    let for_spelling = pairs.max(is_bare.then_some(BARE_METASPACE));
    for_spelling.max(Some(oldest_compat(spec)))
}

fn has_bare_metaspace(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_bare_metaspace),
        Value::Object(_) if value["type"] == "Metaspace" => value.get("add_prefix_space").is_none(),
        Value::Object(fields) => fields.values().any(has_bare_metaspace),
        _ => false,
    }
}
