//! The files that transformers keeps beside a tokenizer, as they are written.

mod contradictions;
mod read;

pub use contradictions::contradictions;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;
use serde_json::Value;

use super::Metadata;
use super::json::JsonNode;
use super::parts::TextAndId;
use brisktok_core::spec::{AddedToken, Direction, Spec};
use brisktok_core::{Error, Result};

const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
const ADDED_TOKENS: &str = "added_tokens.json";
const SPECIAL_TOKENS_MAP: &str = "special_tokens_map.json";
const MODEL_CONFIG: &str = "config.json";
const GENERATION_CONFIG: &str = "generation_config.json";
const SENTENCE_CONFIG: &str = "sentence_bert_config.json";
const CHAT_TEMPLATE: &str = "chat_template.jinja";
const CHAT_TEMPLATE_JSON: &str = "chat_template.json";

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

/// The standard roles, in the order in which transformers adds their tokens.
const ROLES: [&str; 7] = [
    "bos_token",
    "eos_token",
    "unk_token",
    "sep_token",
    "pad_token",
    "cls_token",
    "mask_token",
];

/// A special token as a config names it.
#[derive(Clone)]
pub(super) struct Named {
    pub token: AddedToken,
    /// Whether it came with flags, and not only as a text.
    pub has_flags: bool,
    /// Whether it is the class's, and no file names it.
    pub is_default: bool,
}

impl Named {
    fn by_default(text: &str) -> Self {
        Self {
            token: AddedToken::new(text, true),
            has_flags: false,
            is_default: true,
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Config {
    /// All of tokenizer_config.json.
    settings: Arc<Value>,
    class: Option<String>,
    /// The class of the model's own code, from `auto_map`.
    remote_class: Option<String>,
    model_type: Option<String>,
    /// Tokens by role. `None` is a role that is switched off.
    roles: BTreeMap<String, Option<Named>>,
    /// The roles of `extra_special_tokens` as they are written, which is how new tokens get ids.
    extra_roles: Vec<String>,
    /// Special tokens with no role, if the files have a list of them.
    unnamed: Option<Vec<Named>>,
    by_id: BTreeMap<u32, AddedToken>,
    stop_ids: Vec<u32>,
    max_length: Option<u64>,
    max_seq_length: Option<u64>,
    padding_side: Option<Direction>,
    truncation_side: Option<Direction>,
    clean_up: Option<bool>,
    chat_templates: BTreeMap<String, String>,
}

/// Reading the files.
impl Config {
    /// Reads the text of a tokenizer_config.json.
    pub fn from_json(text: &str) -> Result<Self> {
        let settings = read::parse(text)?;
        let root = JsonNode::root(&settings, "");
        let mut config = Self {
            class: root.get("tokenizer_class").optional(JsonNode::string)?,
            remote_class: read::remote_class(&root),
            extra_roles: read::extra_roles(text).unwrap_or_default(),
            max_length: read::length(&root.get("model_max_length"))?
                .or(read::length(&root.get("max_len"))?),
            padding_side: root.get("padding_side").optional(read::side)?,
            truncation_side: root.get("truncation_side").optional(read::side)?,
            clean_up: root
                .get("clean_up_tokenization_spaces")
                .optional(JsonNode::flag)?,
            ..Self::default()
        };
        config.read_special(&root)?;
        config.read_templates(&root)?;
        let list = root.get("added_tokens_decoder");
        let listed = list.or_default(|list| list.entries(|token| read::token(token, false)))?;
        for (id, token) in listed {
            let bad_id = |_| list.error(format_args!("the key {id:?} is not an id; make it one"));
            config.by_id.insert(id.parse().map_err(bad_id)?, token);
        }
        config.settings = settings.into();
        Ok(config)
    }

    pub fn from_folder(folder: &Path) -> Result<Self> {
        let config = read::text(&folder.join(TOKENIZER_CONFIG), Self::from_json)?;
        let mut config = config.unwrap_or_default();
        type Reader = fn(&mut Config, &JsonNode<'_>) -> Result<()>;
        let add = |config: &mut Config, name: &str, read: Reader| {
            let read_root = |text: &str| read(config, &JsonNode::root(&read::parse(text)?, ""));
            read::text(&folder.join(name), read_root)
        };
        // Two older files count only where tokenizer_config.json doesn't list the added tokens.
        if !config.has_token_list() {
            add(&mut config, SPECIAL_TOKENS_MAP, Self::read_special)?;
            add(&mut config, ADDED_TOKENS, Self::read_added_tokens)?;
        }
        add(&mut config, MODEL_CONFIG, Self::read_model_config)?;
        add(&mut config, GENERATION_CONFIG, Self::read_model_config)?;
        add(&mut config, SENTENCE_CONFIG, |config, root| {
            config.max_seq_length = read::length(&root.get("max_seq_length"))?;
            Ok(())
        })?;
        if config.chat_templates.is_empty() {
            add(&mut config, CHAT_TEMPLATE_JSON, Self::read_templates)?;
        }
        // Templates in files of their own replace all those in the JSON.
        let templates = read::template_files(folder)?;
        if !templates.is_empty() {
            config.chat_templates = templates;
        }
        Ok(config)
    }

    /// Reads the special tokens, with a role and without.
    fn read_special(&mut self, root: &JsonNode<'_>) -> Result<()> {
        let extra = root.get("extra_special_tokens");
        for object in [root, &extra] {
            let Some(Value::Object(fields)) = object.value() else {
                continue;
            };
            for (key, value) in fields.iter().filter(|(key, _)| key.ends_with("_token")) {
                let is_token = value.is_string() || value.get("content").is_some();
                if is_token || ROLES.contains(&key.as_str()) {
                    let token = object.get(key).optional(read::named)?;
                    self.roles.insert(key.clone(), token);
                }
            }
        }
        for key in ["extra_special_tokens", "additional_special_tokens"] {
            if root.get(key).value().is_some_and(Value::is_array) {
                let tokens = root.get(key).list(read::named)?;
                self.unnamed.get_or_insert_default().extend(tokens);
            }
        }
        Ok(())
    }

    fn read_added_tokens(&mut self, root: &JsonNode<'_>) -> Result<()> {
        let special: HashSet<_> = self.special_tokens().map(str::to_owned).collect();
        for (token, id) in root.entries(|id| id.whole())? {
            let is_special = special.contains(&token);
            if let Some(other) = self.by_id.insert(id, AddedToken::new(&token, is_special)) {
                return Err(root.error(format_args!(
                    "{:?} and {token:?} both have the id {id}; give each its own",
                    other.content
                )));
            }
        }
        Ok(())
    }

    fn read_model_config(&mut self, root: &JsonNode<'_>) -> Result<()> {
        let name = |key| root.get(key).str().ok().map(str::to_owned);
        self.class = self.class.take().or_else(|| name("tokenizer_class"));
        self.remote_class = self.remote_class.take().or(read::remote_class(root));
        let model_type = match name("model_type").as_deref() {
            Some("encoder-decoder") => root.get("encoder").get("model_type").string().ok(),
            _ => name("model_type"),
        };
        let model_type = model_type.filter(|name| !name.is_empty());
        self.model_type = self.model_type.take().or(model_type);
        if root.has("eos_token_id") {
            self.stop_ids = read::ids(&root.get("eos_token_id"))?;
        }
        Ok(())
    }

    fn read_templates(&mut self, root: &JsonNode<'_>) -> Result<()> {
        let node = root.get("chat_template");
        let named = |entry: &JsonNode<'_>| {
            Ok((entry.get("name").string()?, entry.get("template").string()?))
        };
        self.chat_templates.extend(match node.value() {
            None => Vec::new(),
            Some(Value::Array(_)) => node.list(named)?,
            Some(Value::Object(_)) => node.entries(|source| source.string())?,
            Some(_) => vec![(Metadata::DEFAULT_TEMPLATE.into(), node.string()?)],
        });
        Ok(())
    }
}

impl Config {
    /// Whether there was a tokenizer_config.json.
    pub fn exists(&self) -> bool {
        !self.settings.is_null()
    }

    pub fn class(&self) -> Option<&str> {
        self.class.as_deref()
    }

    pub fn remote_class(&self) -> Option<&str> {
        self.remote_class.as_deref()
    }

    pub fn model_type(&self) -> Option<&str> {
        self.model_type.as_deref()
    }

    /// Reads a key of tokenizer_config.json, unless it is missing or null.
    pub fn get<T>(
        &self,
        key: &str,
        read: impl FnOnce(&JsonNode<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        let root = JsonNode::root(&self.settings, "");
        let found = root.get(key).optional(|node| read(node));
        found.map_err(|error| error.at(TOKENIZER_CONFIG))
    }

    /// The file that `fast_tokenizer_files` has for transformers 4.57, in place of tokenizer.json.
    pub fn versioned_file(&self) -> Option<&str> {
        let release = |name: &str| -> Option<Vec<u32>> {
            let version = name.strip_prefix("tokenizer.")?.strip_suffix(".json")?;
            version.split('.').map(|part| part.parse().ok()).collect()
        };
        let names = self.settings["fast_tokenizer_files"].as_array()?;
        (names.iter().filter_map(Value::as_str))
            .filter(|name| release(name).is_some_and(|release| release < vec![4, 58]))
            .max()
    }

    /// Whether tokenizer_config.json has a key, even as null.
    pub fn mentions(&self, key: &str) -> bool {
        self.settings.get(key).is_some()
    }

    pub fn flag(&self, key: &str) -> Result<Option<bool>> {
        self.get(key, |flag| flag.flag())
    }

    pub fn flag_or(&self, key: &str, default: bool) -> Result<bool> {
        Ok(self.flag(key)?.unwrap_or(default))
    }

    /// The text of a token that has no standard role, or `None` if it is switched off.
    pub fn token_or(&self, key: &str, default: &str) -> Result<Option<String>> {
        if !self.mentions(key) {
            return Ok(Some(default.into()));
        }
        self.get(key, |token| match token.has("content") {
            true => token.get("content").string(),
            false => token.string(),
        })
    }

    /// Puts what the files say over what the tokenizer's own file said.
    pub fn describe(&self, metadata: &mut Metadata) {
        for (role, token) in self.role_tokens() {
            metadata.set_token(role, token.to_owned());
        }
        metadata.add_stop_ids(self.stop_ids.iter().copied());
        metadata.max_length = self.max_length.or(metadata.max_length);
        metadata.max_seq_length = self.max_seq_length;
        metadata.padding_side = self.padding_side.or(metadata.padding_side);
        metadata.truncation_side = self.truncation_side.or(metadata.truncation_side);
        metadata.clean_up_tokenization_spaces =
            self.clean_up.or(metadata.clean_up_tokenization_spaces);
        if !self.chat_templates.is_empty() {
            metadata.chat_templates.clone_from(&self.chat_templates);
        }
    }

    /// The special tokens, in the order in which transformers adds them.
    pub fn named_tokens(&self) -> impl Iterator<Item = &Named> {
        let standard = ROLES.iter().filter_map(|&role| self.roles.get(role));
        let others = (self.extra_roles.iter()).filter_map(|role| self.roles.get(role));
        (standard.flatten())
            .chain(self.unnamed.iter().flatten())
            .chain(others.flatten())
    }

    /// The texts of the special tokens, with a role or without.
    pub fn special_tokens(&self) -> impl Iterator<Item = &str> {
        self.named_tokens().map(|named| &*named.token.content)
    }

    /// The added tokens by id, from `added_tokens_decoder` or else added_tokens.json.
    pub fn listed_tokens(&self) -> BTreeMap<u32, AddedToken> {
        let special: HashSet<_> = self.special_tokens().collect();
        let mut listed = self.by_id.clone();
        for token in listed.values_mut() {
            token.special |= special.contains(&*token.content);
        }
        listed
    }

    /// Whether there is an `added_tokens_decoder`, which leaves the older files unread.
    pub fn has_token_list(&self) -> bool {
        self.mentions("added_tokens_decoder")
    }

    /// The texts whose flags `added_tokens_decoder` decides.
    pub fn settled_tokens(&self) -> HashSet<&str> {
        let listed = self.by_id.values().filter(|_| self.has_token_list());
        listed.map(|token| &*token.content).collect()
    }

    pub fn lists_unnamed(&self) -> bool {
        self.unnamed.is_some()
    }

    /// Starts the special tokens with no role with `text`, unless it is among them.
    pub fn lead_unnamed(&mut self, text: &str) {
        let unnamed = self.unnamed.get_or_insert_default();
        if unnamed.iter().all(|named| named.token.content != text) {
            unnamed.insert(0, Named::by_default(text));
        }
    }

    pub fn unnamed_count(&self) -> usize {
        self.unnamed.as_ref().map_or(0, Vec::len)
    }

    pub fn role(&self, role: &str) -> Option<&str> {
        Some(&self.roles.get(role)?.as_ref()?.token.content)
    }

    /// The roles that are switched on, each with its token's text.
    pub fn role_tokens(&self) -> impl Iterator<Item = (&str, &str)> {
        (self.roles.keys()).filter_map(|role| Some((role.as_str(), self.role(role)?)))
    }

    /// A role's token with its id.
    pub fn token(&self, role: &str, spec: &Spec) -> Result<TextAndId> {
        let missing = || Error::malformed(format!("{TOKENIZER_CONFIG} needs a {role}; name one"));
        let text = self.role(role).ok_or_else(missing)?;
        Ok((text.to_owned(), spec.token_to_id(text).ok_or_else(missing)?))
    }

    /// Gives a role a token, unless the files say something about it.
    pub fn set_default(&mut self, role: &str, token: &str) {
        let entry = self.roles.entry(role.into());
        entry.or_insert_with(|| Some(Named::by_default(token)));
    }

    pub fn add_unnamed<T: AsRef<str>>(&mut self, tokens: impl IntoIterator<Item = T>) {
        let named = |text: T| Named::by_default(text.as_ref());
        let unnamed = self.unnamed.get_or_insert_default();
        unnamed.extend(tokens.into_iter().map(named));
    }

    /// Makes a role's token take in the whitespace `before` and `after` it, or not, unless the
    /// files give it flags.
    pub fn strip_around(&mut self, role: &str, before: bool, after: bool) {
        if let Some(Some(named)) = self.roles.get_mut(role)
            && !named.has_flags
        {
            named.token.lstrip = before;
            named.token.rstrip = after;
            named.has_flags = true;
        }
    }
}

/// What the classes that build a pipeline themselves do with the tokens.
#[cfg(feature = "formats")]
impl Config {
    /// Makes every token match the text as it is given, as it does in a class written in Python.
    pub fn match_raw_text(&mut self) {
        self.tokens_mut().for_each(|token| token.normalized = false);
    }

    /// Makes the roles' tokens match normalized text, unless the files give them flags.
    pub fn match_normalized_text(&mut self) {
        for named in self.roles.values_mut().flatten() {
            named.token.normalized |= !named.has_flags;
        }
    }

    /// Leaves only ordinary words to be matched in normalized text, with the whitespace around
    /// them. False if there are none.
    pub fn strip_normalized(&mut self) -> bool {
        let mut has_words = false;
        for token in self.tokens_mut() {
            token.normalized &= !token.special;
            token.lstrip |= token.normalized;
            token.rstrip |= token.normalized;
            has_words |= token.normalized;
        }
        has_words
    }

    fn tokens_mut(&mut self) -> impl Iterator<Item = &mut AddedToken> {
        let named = (self.roles.values_mut().flatten()).chain(self.unnamed.iter_mut().flatten());
        let tokens = named.map(|named| &mut named.token);
        tokens.chain(self.by_id.values_mut())
    }
}
