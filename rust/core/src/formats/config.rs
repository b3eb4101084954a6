//! The files that transformers keeps beside a tokenizer.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use super::json::{self, Node};
use super::parts::{self, Token};
use super::{Finding, Metadata, file};
use crate::spec::{AddedToken, Spec};
use crate::{Error, Result};

const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
const SPECIAL_TOKENS_MAP: &str = "special_tokens_map.json";
const ADDED_TOKENS: &str = "added_tokens.json";
const MODEL_CONFIG: &str = "config.json";
const GENERATION_CONFIG: &str = "generation_config.json";
const CHAT_TEMPLATE: &str = "chat_template.jinja";
const CHAT_TEMPLATE_JSON: &str = "chat_template.json";
const NAMED_TEMPLATES: &str = "additional_chat_templates";

/// The files that are read beside a tokenizer, as glob patterns.
pub const CONFIG_FILES: [&str; 8] = [
    TOKENIZER_CONFIG,
    SPECIAL_TOKENS_MAP,
    ADDED_TOKENS,
    MODEL_CONFIG,
    GENERATION_CONFIG,
    CHAT_TEMPLATE,
    CHAT_TEMPLATE_JSON,
    "additional_chat_templates/*.jinja",
];

/// The standard roles, in the order in which transformers adds their tokens.
const ROLES: [&str; 7] =
    ["bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token"];

/// transformers writes 1e30 to mean no limit.
const NO_MAX_LENGTH: f64 = 1e18;

#[derive(Clone, Default)]
pub(super) struct Config {
    /// All of tokenizer_config.json.
    settings: Value,
    pub class: Option<String>,
    pub model_type: Option<String>,
    /// Tokens by role. `None` is a role that is switched off.
    roles: BTreeMap<String, Option<AddedToken>>,
    /// Special tokens with no role.
    unnamed: Vec<AddedToken>,
    by_id: BTreeMap<u32, AddedToken>,
    stop_ids: Vec<u32>,
    max_length: Option<u64>,
    clean_up: Option<bool>,
    chat_templates: BTreeMap<String, String>,
}

/// Python writes `Infinity`, which is not JSON.
fn parse(text: &str) -> Result<Value> {
    json::parse(text).or_else(|error| json::parse(&text.replace("Infinity", "1e30")).or(Err(error)))
}

/// Reads a text file, if it is there.
fn read_text<T>(path: &Path, read: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
    path.is_file().then(|| file::parse(path, |bytes| read(file::text(bytes)?))).transpose()
}

fn read_json(path: &Path, read: impl FnOnce(&Node<'_>) -> Result<()>) -> Result<()> {
    read_text(path, |text| read(&Node::root(&parse(text)?, ""))).map(drop)
}

/// A token given as its text, or as an object with flags.
fn read_token(node: &Node<'_>, special: bool) -> Result<AddedToken> {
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
    })
}

fn read_ids(node: &Node<'_>) -> Result<Vec<u32>> {
    match node.value() {
        Some(Value::Array(_)) => node.list(|id| id.whole()),
        // Some models write -1 for none.
        Some(id) if id.as_i64().is_none_or(|id| id >= 0) => Ok(vec![node.whole()?]),
        _ => Ok(Vec::new()),
    }
}

impl Config {
    /// Reads the text of a tokenizer_config.json.
    pub fn from_json(text: &str) -> Result<Self> {
        let settings = parse(text)?;
        let root = Node::root(&settings, "");
        let max_length = root.get("model_max_length").optional(Node::number)?;
        let mut config = Self {
            class: root.get("tokenizer_class").optional(Node::string)?,
            max_length: max_length.filter(|&n| (1.0..NO_MAX_LENGTH).contains(&n)).map(|n| n as u64),
            clean_up: root.get("clean_up_tokenization_spaces").optional(Node::flag)?,
            ..Self::default()
        };
        config.read_roles(&root)?;
        config.read_unnamed(&root)?;
        config.read_chat_templates(&root)?;
        let list = root.get("added_tokens_decoder");
        let tokens = list.optional(|list| list.entries(|token| read_token(token, false)))?;
        for (id, token) in tokens.unwrap_or_default() {
            let bad_id = |_| list.error(format_args!("the key {id:?} is not an id; make it one"));
            config.by_id.insert(id.parse().map_err(bad_id)?, token);
        }
        Ok(Self { settings, ..config })
    }

    pub fn from_folder(folder: &Path) -> Result<Self> {
        let config = read_text(&folder.join(TOKENIZER_CONFIG), Self::from_json)?;
        let mut config = config.unwrap_or_default();
        // Two older files count only where tokenizer_config.json doesn't list the added tokens.
        if config.settings.get("added_tokens_decoder").is_none() {
            read_json(&folder.join(SPECIAL_TOKENS_MAP), |root| config.read_roles(root))?;
            read_json(&folder.join(ADDED_TOKENS), |root| config.read_added_tokens(root))?;
            read_json(&folder.join(SPECIAL_TOKENS_MAP), |root| config.read_unnamed(root))?;
        }
        for name in [MODEL_CONFIG, GENERATION_CONFIG] {
            read_json(&folder.join(name), |root| config.read_model_config(root))?;
        }
        if config.chat_templates.is_empty() {
            read_json(&folder.join(CHAT_TEMPLATE_JSON), |root| config.read_chat_templates(root))?;
        }
        config.read_template_files(folder)?;
        Ok(config)
    }

    fn read_roles(&mut self, root: &Node<'_>) -> Result<()> {
        let extra = root.get("extra_special_tokens");
        for object in [root, &extra] {
            let Some(Value::Object(fields)) = object.value() else { continue };
            for (key, value) in fields.iter().filter(|(key, _)| key.ends_with("_token")) {
                let is_token = value.is_string() || value.get("content").is_some();
                if is_token || ROLES.contains(&key.as_str()) {
                    let token = object.get(key).optional(|token| read_token(token, true))?;
                    self.roles.insert(key.clone(), token);
                }
            }
        }
        Ok(())
    }

    fn read_unnamed(&mut self, root: &Node<'_>) -> Result<()> {
        for key in ["extra_special_tokens", "additional_special_tokens"] {
            if self.unnamed.is_empty() && root.get(key).value().is_some_and(Value::is_array) {
                self.unnamed = root.get(key).list(|token| read_token(token, true))?;
            }
        }
        Ok(())
    }

    fn read_added_tokens(&mut self, root: &Node<'_>) -> Result<()> {
        let special: foldhash::HashSet<_> = self.special_tokens().map(str::to_owned).collect();
        for (token, id) in root.entries(|id| id.whole())? {
            let is_special = special.contains(&token);
            self.by_id.insert(id, AddedToken::new(token, is_special));
        }
        Ok(())
    }

    fn read_model_config(&mut self, root: &Node<'_>) -> Result<()> {
        let name = |key| root.get(key).str().ok().map(str::to_owned);
        self.class = self.class.take().or_else(|| name("tokenizer_class"));
        self.model_type = self.model_type.take().or_else(|| name("model_type"));
        if root.has("eos_token_id") {
            self.stop_ids = read_ids(&root.get("eos_token_id"))?;
        }
        Ok(())
    }

    fn read_chat_templates(&mut self, root: &Node<'_>) -> Result<()> {
        let node = root.get("chat_template");
        let named =
            |entry: &Node<'_>| Ok((entry.get("name").string()?, entry.get("template").string()?));
        self.chat_templates.extend(match node.value() {
            None => Vec::new(),
            Some(Value::Array(_)) => node.list(named)?,
            Some(Value::Object(_)) => node.entries(|source| source.string())?,
            Some(_) => vec![(Metadata::DEFAULT_TEMPLATE.into(), node.string()?)],
        });
        Ok(())
    }

    /// Templates in files of their own replace all those in the JSON.
    fn read_template_files(&mut self, folder: &Path) -> Result<()> {
        let mut paths = vec![(Metadata::DEFAULT_TEMPLATE.to_owned(), folder.join(CHAT_TEMPLATE))];
        let named = folder.join(NAMED_TEMPLATES);
        if named.is_dir() {
            for name in file::names_in(&named)? {
                paths.extend(
                    name.strip_suffix(".jinja").map(|stem| (stem.into(), named.join(&name))),
                );
            }
        }
        let mut templates = BTreeMap::new();
        for (name, path) in paths {
            let source = read_text(&path, |text| Ok(text.replace("\r\n", "\n")))?;
            templates.extend(source.map(|source| (name, source)));
        }
        if !templates.is_empty() {
            self.chat_templates = templates;
        }
        Ok(())
    }

    /// Whether there was a tokenizer_config.json.
    pub fn exists(&self) -> bool {
        !self.settings.is_null()
    }

    /// Reads a key of tokenizer_config.json, unless it is missing or null.
    pub fn get<T>(
        &self,
        key: &str,
        read: impl FnOnce(&Node<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        let root = Node::root(&self.settings, "");
        root.get(key).optional(|node| read(node)).map_err(|error| error.at(TOKENIZER_CONFIG))
    }

    pub fn flag_or(&self, key: &str, default: bool) -> Result<bool> {
        Ok(self.get(key, |flag| flag.flag())?.unwrap_or(default))
    }

    /// The texts of the special tokens, with a role or without.
    pub fn special_tokens(&self) -> impl Iterator<Item = &str> {
        self.roles.values().flatten().chain(&self.unnamed).map(|token| token.content.as_str())
    }

    pub fn role(&self, role: &str) -> Option<&str> {
        Some(&self.roles.get(role)?.as_ref()?.content)
    }

    /// Gives a role a token, unless the files say something about it.
    pub fn set_default(&mut self, role: &str, token: &str) {
        self.roles.entry(role.into()).or_insert_with(|| Some(AddedToken::new(token, true)));
    }

    /// Makes a role's token take in the whitespace before it, unless the files give it flags.
    pub fn strip_before(&mut self, role: &str) {
        if let Some(Some(token)) = self.roles.get_mut(role) {
            token.lstrip |= *token == AddedToken::new(token.content.as_str(), true);
        }
    }

    /// A role's token with its id.
    pub fn token(&self, role: &str, spec: &Spec) -> Result<Token> {
        let found =
            self.role(role).and_then(|text| Some((text.to_owned(), spec.token_to_id(text)?)));
        found.ok_or_else(|| Error::invalid(format!("{TOKENIZER_CONFIG} needs a {role}; name one")))
    }

    /// Adds the tokens that the files list, as transformers does.
    pub fn add_tokens(&self, spec: &mut Spec) -> Result<()> {
        let standard = ROLES.iter().filter_map(|&role| self.roles.get(role));
        let others = self.roles.iter().filter(|(role, _)| !ROLES.contains(&role.as_str()));
        let named: Vec<_> = standard.chain(others.map(|(_, token)| token)).flatten().collect();
        let with_roles: foldhash::HashSet<_> = named.iter().map(|token| &token.content).collect();
        spec.add_tokens(self.by_id.values().map(|token| {
            let has_role = with_roles.contains(&token.content);
            AddedToken { special: token.special || has_role, ..token.clone() }
        }))?;
        for token in named.into_iter().chain(&self.unnamed) {
            if spec.added_tokens.id(&token.content).is_none() {
                spec.add_tokens([token.clone()])?;
            }
        }
        spec.split_special_tokens = self.flag_or("split_special_tokens", false)?;
        spec.saves_split_special_tokens = spec.split_special_tokens;
        Ok(())
    }

    /// Sets the template that `add_bos_token` and `add_eos_token` ask for, if either is given.
    pub fn add_bos_and_eos(&self, spec: &mut Spec) -> Result<()> {
        let wanted = |role| self.get(&format!("add_{role}"), |flag| flag.flag());
        let (bos, eos) = (wanted("bos_token")?, wanted("eos_token")?);
        if bos.or(eos).is_some() {
            let token = |role, wanted| self.token(role, spec).ok().filter(|_| wanted == Some(true));
            let (bos, eos) = (token("bos_token", bos), token("eos_token", eos));
            spec.post_processor = parts::surround(bos.as_slice(), eos.as_slice());
        }
        Ok(())
    }

    /// Puts what the files say over what the tokenizer's own file said.
    pub fn describe(&self, metadata: &mut Metadata) {
        for (role, token) in &self.roles {
            if let Some(token) = token {
                metadata.set_token(role, token.content.clone());
            }
        }
        metadata.add_stop_ids(self.stop_ids.iter().copied());
        metadata.max_length = self.max_length.or(metadata.max_length);
        metadata.clean_up_tokenization_spaces =
            self.clean_up.or(metadata.clean_up_tokenization_spaces);
        if !self.chat_templates.is_empty() {
            metadata.chat_templates.clone_from(&self.chat_templates);
        }
    }

    pub fn contradictions(&self, spec: &Spec) -> Vec<Finding> {
        let mut details = Vec::new();
        for (id, AddedToken { content, .. }) in &self.by_id {
            match spec.token_to_id(content) {
                Some(actual) if actual == *id => {}
                Some(actual) => {
                    details.push(format!("it gives {content:?} the id {id}, not {actual}"))
                }
                None => {
                    details.push(format!("it lists {content:?} as {id}, which the tokenizer lacks"))
                }
            }
        }
        for role in self.roles.keys() {
            if let Some(token) = self
                .role(role)
                .filter(|token| !token.is_empty() && spec.token_to_id(token).is_none())
            {
                details.push(format!("its {} {token:?} is not a token", role.escape_debug()));
            }
        }
        let (before, after) = parts::surrounding_ids(spec.post_processor.as_ref());
        for (role, ids) in [("bos_token", before), ("eos_token", after)] {
            let wanted = self.settings.get(format!("add_{role}")).and_then(Value::as_bool);
            let is_added = self.token(role, spec).map(|(_, id)| ids.contains(&id));
            if let Some(wanted) =
                wanted.filter(|&wanted| is_added.is_ok_and(|added| added != wanted))
            {
                let does = if wanted { "doesn't add" } else { "adds" };
                details.push(format!("add_{role} is {wanted}, but the post-processor {does} it"));
            }
        }
        let lowercases = self.settings.get("do_lower_case").and_then(Value::as_bool);
        if let Some(wanted) = lowercases.filter(|&wanted| wanted != parts::lowercases(spec)) {
            details
                .push(format!("do_lower_case is {wanted}, but the normalizer does the opposite"));
        }
        let file = if self.exists() { TOKENIZER_CONFIG } else { ADDED_TOKENS };
        details
            .into_iter()
            .map(|detail| Finding::ConfigContradicts { file: file.into(), detail })
            .collect()
    }
}
