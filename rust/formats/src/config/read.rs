//! Reading the values in the config files, in their present and older forms.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;
use serde_json::value::RawValue;

use super::{CHAT_TEMPLATE, Named};
use crate::json::{self, JsonNode};
use crate::{Metadata, file};
use brisktok_core::Result;
use brisktok_core::spec::{AddedToken, Direction};

const NAMED_TEMPLATES: &str = "additional_chat_templates";

/// transformers writes 1e30 to mean no limit.
const NO_MAX_LENGTH: f64 = 1e18;

pub fn parse(text: &str) -> Result<Value> {
    json::parse(text).or_else(|_| json::parse(&without_python_numbers(text)))
}

/// Python writes `Infinity` and `NaN`, which are not JSON.
fn without_python_numbers(text: &str) -> String {
    // Each keeps its width, so that an error's column is still the file's.
    json::edit_outside_strings(text, |part| {
        part.replace("Infinity", "1e30    ").replace("NaN", "0.0")
    })
}

/// The keys of `extra_special_tokens` in their order, which a [`Value`] doesn't keep.
pub fn extra_roles(text: &str) -> Option<Vec<String>> {
    type Fields<'a> = BTreeMap<String, &'a RawValue>;
    let text = without_python_numbers(text);
    let root: Fields<'_> = serde_json::from_str(&text).ok()?;
    let extra: Fields<'_> = serde_json::from_str(root.get("extra_special_tokens")?.get()).ok()?;
    let mut roles = Vec::from_iter(extra);
    // The values are slices of the text.
    roles.sort_by_key(|(_, token)| token.get().as_ptr());
    Some(roles.into_iter().map(|(role, _)| role).collect())
}

/// Reads a text file, if it is there.
pub fn text<T>(path: &Path, read: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
    path.is_file()
        .then(|| file::parse_text(path, read))
        .transpose()
}

/// A token given as its text, or as an object with flags.
pub fn token(node: &JsonNode<'_>, special: bool) -> Result<AddedToken> {
    if !node.has("content") {
        return Ok(AddedToken::new(node.str()?, special));
    }
    let special = special || node.get("special").flag_or(false)?;
    Ok(AddedToken {
        content: node.get("content").string()?,
        single_word: node.get("single_word").flag_or(false)?,
        lstrip: node.get("lstrip").flag_or(false)?,
        rstrip: node.get("rstrip").flag_or(false)?,
        normalized: node.get("normalized").flag_or(!special)?,
        special,
        control: node.get("control").flag_or(false)?,
    })
}

pub fn named(node: &JsonNode<'_>) -> Result<Named> {
    Ok(Named {
        token: token(node, true)?,
        has_flags: node.has("content"),
        is_default: false,
    })
}

/// The class in `auto_map`, which names it as `module.Class`.
pub fn remote_class(root: &JsonNode<'_>) -> Option<String> {
    let map = root.get("auto_map").value()?;
    let classes = map.get("AutoTokenizer").unwrap_or(map).as_array()?;
    let path = classes.iter().find_map(Value::as_str)?;
    path.rsplit('.').next().map(str::to_owned)
}

pub fn ids(node: &JsonNode<'_>) -> Result<Vec<u32>> {
    match node.value() {
        Some(Value::Array(_)) => node.list(|id| id.whole()),
        // Some models write -1 for none.
        Some(id) if id.as_i64().is_none_or(|id| id >= 0) => Ok(vec![node.whole()?]),
        _ => Ok(Vec::new()),
    }
}

pub fn side(node: &JsonNode<'_>) -> Result<Direction> {
    node.one_of(&[("left", Direction::Left), ("right", Direction::Right)])
}

pub fn length(node: &JsonNode<'_>) -> Result<Option<u64>> {
    let length = node.optional(JsonNode::number)?;
    let length = length.filter(|length| (1.0..NO_MAX_LENGTH).contains(length));
    Ok(length.map(|length| length as u64))
}

/// The templates that have files of their own, by name.
pub fn template_files(folder: &Path) -> Result<BTreeMap<String, String>> {
    let default = Metadata::DEFAULT_TEMPLATE.to_owned();
    let mut paths = vec![(default, folder.join(CHAT_TEMPLATE))];
    let named = folder.join(NAMED_TEMPLATES);
    if named.is_dir() {
        for name in file::names_in(&named)? {
            let stem = name.strip_suffix(".jinja");
            paths.extend(stem.map(|stem| (stem.into(), named.join(&name))));
        }
    }
    let mut templates = BTreeMap::new();
    for (name, path) in paths {
        let source = text(&path, |text| Ok(text.replace("\r\n", "\n")))?;
        templates.extend(source.map(|source| (name, source)));
    }
    Ok(templates)
}
