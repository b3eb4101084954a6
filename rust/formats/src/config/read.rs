//! Reading the config files, in their present and older forms.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;
use serde_json::value::RawValue;

use super::{ADDED_TOKENS, Config, Named, ROLES, TOKENIZER_CONFIG};
use crate::json::{self, JsonNode};
use crate::{Metadata, file};
use brisktok_core::Result;
use brisktok_core::spec::{AddedToken, Direction};

const SPECIAL_TOKENS_MAP: &str = "special_tokens_map.json";
const MODEL_CONFIG: &str = "config.json";
const GENERATION_CONFIG: &str = "generation_config.json";
const SENTENCE_CONFIG: &str = "sentence_bert_config.json";
const CHAT_TEMPLATE: &str = "chat_template.jinja";
const CHAT_TEMPLATE_JSON: &str = "chat_template.json";
const NAMED_TEMPLATES: &str = "additional_chat_templates";

/// The files that are read beside a tokenizer, as glob patterns.
pub const CONFIG_FILES: [&str; 9] = [
    TOKENIZER_CONFIG,
    SPECIAL_TOKENS_MAP,
    ADDED_TOKENS,
    MODEL_CONFIG,
    GENERATION_CONFIG,
    SENTENCE_CONFIG,
    CHAT_TEMPLATE,
    CHAT_TEMPLATE_JSON,
    "additional_chat_templates/*.jinja",
];

/// transformers writes 1e30 to mean no limit.
const NO_MAX_LENGTH: f64 = 1e18;

fn parse(text: &str) -> Result<Value> {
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
fn read_extra_roles(text: &str) -> Option<Vec<String>> {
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
fn read_text<T>(path: &Path, read: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
    path.is_file()
        .then(|| file::parse_text(path, read))
        .transpose()
}

/// A token given as its text, or as an object with flags.
fn read_token(node: &JsonNode<'_>, special: bool) -> Result<AddedToken> {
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

fn read_named(node: &JsonNode<'_>) -> Result<Named> {
    Ok(Named {
        token: read_token(node, true)?,
        has_flags: node.has("content"),
        is_default: false,
    })
}

/// The class in `auto_map`, which names it as `module.Class`.
fn read_remote_class(root: &JsonNode<'_>) -> Option<String> {
    let map = root.get("auto_map").value()?;
    let classes = map.get("AutoTokenizer").unwrap_or(map).as_array()?;
    let path = classes.iter().find_map(Value::as_str)?;
    path.rsplit('.').next().map(str::to_owned)
}

fn read_ids(node: &JsonNode<'_>) -> Result<Vec<u32>> {
    match node.value() {
        Some(Value::Array(_)) => node.list(|id| id.whole()),
        // Some models write -1 for none.
        Some(id) if id.as_i64().is_none_or(|id| id >= 0) => Ok(vec![node.whole()?]),
        _ => Ok(Vec::new()),
    }
}

fn read_side(node: &JsonNode<'_>) -> Result<Direction> {
    node.one_of(&[("left", Direction::Left), ("right", Direction::Right)])
}

fn read_length(node: &JsonNode<'_>) -> Result<Option<u64>> {
    let length = node.optional(JsonNode::number)?;
    Ok(length
        .filter(|length| (1.0..NO_MAX_LENGTH).contains(length))
        .map(|length| length as u64))
}

/// Reads the text of a tokenizer_config.json.
pub fn from_json(text: &str) -> Result<Config> {
    let settings = parse(text)?;
    let root = JsonNode::root(&settings, "");
    let mut config = Config {
        class: root.get("tokenizer_class").optional(JsonNode::string)?,
        remote_class: read_remote_class(&root),
        extra_roles: read_extra_roles(text).unwrap_or_default(),
        max_length: read_length(&root.get("model_max_length"))?
            .or(read_length(&root.get("max_len"))?),
        padding_side: root.get("padding_side").optional(read_side)?,
        truncation_side: root.get("truncation_side").optional(read_side)?,
        clean_up: root
            .get("clean_up_tokenization_spaces")
            .optional(JsonNode::flag)?,
        ..Config::default()
    };
    read_special(&mut config, &root)?;
    read_templates(&mut config, &root)?;
    let list = root.get("added_tokens_decoder");
    for (id, token) in list.or_default(|list| list.entries(|token| read_token(token, false)))? {
        let bad_id = |_| list.error(format_args!("the key {id:?} is not an id; make it one"));
        config.by_id.insert(id.parse().map_err(bad_id)?, token);
    }
    config.settings = settings.into();
    Ok(config)
}

pub fn from_folder(folder: &Path) -> Result<Config> {
    let config = read_text(&folder.join(TOKENIZER_CONFIG), from_json)?;
    let mut config = config.unwrap_or_default();
    type Reader = fn(&mut Config, &JsonNode<'_>) -> Result<()>;
    let add = |config: &mut Config, name: &str, read: Reader| {
        let read_root = |text: &str| read(config, &JsonNode::root(&parse(text)?, ""));
        read_text(&folder.join(name), read_root)
    };
    // Two older files count only where tokenizer_config.json doesn't list the added tokens.
    if !config.has_token_list() {
        add(&mut config, SPECIAL_TOKENS_MAP, read_special)?;
        add(&mut config, ADDED_TOKENS, read_added_tokens)?;
    }
    add(&mut config, MODEL_CONFIG, read_model_config)?;
    add(&mut config, GENERATION_CONFIG, read_model_config)?;
    add(&mut config, SENTENCE_CONFIG, |config, root| {
        config.max_seq_length = read_length(&root.get("max_seq_length"))?;
        Ok(())
    })?;
    if config.chat_templates.is_empty() {
        add(&mut config, CHAT_TEMPLATE_JSON, read_templates)?;
    }
    read_template_files(&mut config, folder)?;
    Ok(config)
}

/// Reads the special tokens, with a role and without.
fn read_special(config: &mut Config, root: &JsonNode<'_>) -> Result<()> {
    let extra = root.get("extra_special_tokens");
    for object in [root, &extra] {
        let Some(Value::Object(fields)) = object.value() else {
            continue;
        };
        for (key, value) in fields.iter().filter(|(key, _)| key.ends_with("_token")) {
            let is_token = value.is_string() || value.get("content").is_some();
            if is_token || ROLES.contains(&key.as_str()) {
                let token = object.get(key).optional(read_named)?;
                config.roles.insert(key.clone(), token);
            }
        }
    }
    for key in ["extra_special_tokens", "additional_special_tokens"] {
        if root.get(key).value().is_some_and(Value::is_array) {
            let tokens = root.get(key).list(read_named)?;
            config.unnamed.get_or_insert_default().extend(tokens);
        }
    }
    Ok(())
}

fn read_added_tokens(config: &mut Config, root: &JsonNode<'_>) -> Result<()> {
    let special: foldhash::HashSet<_> = config.special_tokens().map(str::to_owned).collect();
    for (token, id) in root.entries(|id| id.whole())? {
        let is_special = special.contains(&token);
        if let Some(other) = config.by_id.insert(id, AddedToken::new(&token, is_special)) {
            return Err(root.error(format_args!(
                "{:?} and {token:?} both have the id {id}; give each its own",
                other.content
            )));
        }
    }
    Ok(())
}

fn read_model_config(config: &mut Config, root: &JsonNode<'_>) -> Result<()> {
    let name = |key| root.get(key).str().ok().map(str::to_owned);
    config.class = config.class.take().or_else(|| name("tokenizer_class"));
    config.remote_class = config.remote_class.take().or(read_remote_class(root));
    let model_type = match name("model_type").as_deref() {
        Some("encoder-decoder") => root.get("encoder").get("model_type").string().ok(),
        _ => name("model_type"),
    };
    let model_type = model_type.filter(|name| !name.is_empty());
    config.model_type = config.model_type.take().or(model_type);
    if root.has("eos_token_id") {
        config.stop_ids = read_ids(&root.get("eos_token_id"))?;
    }
    Ok(())
}

fn read_templates(config: &mut Config, root: &JsonNode<'_>) -> Result<()> {
    let node = root.get("chat_template");
    let named =
        |entry: &JsonNode<'_>| Ok((entry.get("name").string()?, entry.get("template").string()?));
    config.chat_templates.extend(match node.value() {
        None => Vec::new(),
        Some(Value::Array(_)) => node.list(named)?,
        Some(Value::Object(_)) => node.entries(|source| source.string())?,
        Some(_) => vec![(Metadata::DEFAULT_TEMPLATE.into(), node.string()?)],
    });
    Ok(())
}

/// Templates in files of their own replace all those in the JSON.
fn read_template_files(config: &mut Config, folder: &Path) -> Result<()> {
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
        let source = read_text(&path, |text| Ok(text.replace("\r\n", "\n")))?;
        templates.extend(source.map(|source| (name, source)));
    }
    if !templates.is_empty() {
        config.chat_templates = templates;
    }
    Ok(())
}
