//! The files that transformers keeps beside a tokenizer, as they are written.

mod read;
mod tokens;

pub use read::CONFIG_FILES;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::json::Node;
use super::parts;
use super::{Finding, Metadata};
use brisktok_core::Result;
use brisktok_core::spec::{AddedToken, Direction, Spec};

const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
const ADDED_TOKENS: &str = "added_tokens.json";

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
        read: impl FnOnce(&Node<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        let root = Node::root(&self.settings, "");
        root.get(key)
            .optional(|node| read(node))
            .map_err(|error| error.at(TOKENIZER_CONFIG))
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

    /// Puts what the files say over what the tokenizer's own file said.
    pub fn describe(&self, metadata: &mut Metadata) {
        for (role, named) in &self.roles {
            if let Some(named) = named {
                metadata.set_token(role, named.token.content.clone());
            }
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

    pub fn contradictions(&self, spec: &Spec) -> Vec<Finding> {
        let mut details = Vec::new();
        for (id, AddedToken { content, .. }) in &self.by_id {
            match spec.token_to_id(content) {
                Some(actual) if actual == *id => {}
                Some(actual) => {
                    details.push(format!("it gives {content:?} the id {id}, not {actual}"))
                }
                None => details.push(format!(
                    "it lists {content:?} as {id}, which the tokenizer lacks"
                )),
            }
        }
        for role in self.roles.keys() {
            if let Some(token) = self
                .role(role)
                .filter(|token| !token.is_empty() && spec.token_to_id(token).is_none())
            {
                details.push(format!(
                    "its {} {token:?} is not a token",
                    role.escape_debug()
                ));
            }
        }
        let (before, after) = parts::surrounding_ids(spec.post_processor.as_ref());
        for (role, ids) in [("bos_token", before), ("eos_token", after)] {
            let wanted = self
                .settings
                .get(format!("add_{role}"))
                .and_then(Value::as_bool);
            let is_added = self.token(role, spec).map(|(_, id)| ids.contains(&id));
            if let Some(wanted) =
                wanted.filter(|&wanted| is_added.is_ok_and(|added| added != wanted))
            {
                let does = if wanted { "doesn't add" } else { "adds" };
                details.push(format!(
                    "add_{role} is {wanted}, but the post-processor {does} it"
                ));
            }
        }
        let lowercases = self.settings.get("do_lower_case").and_then(Value::as_bool);
        if let Some(wanted) = lowercases.filter(|&wanted| wanted != parts::lowercases(spec)) {
            details.push(format!(
                "do_lower_case is {wanted}, but the normalizer does the opposite"
            ));
        }
        let file = if self.exists() {
            TOKENIZER_CONFIG
        } else {
            ADDED_TOKENS
        };
        details
            .into_iter()
            .map(|detail| Finding::ConfigContradicts {
                file: file.into(),
                detail,
            })
            .collect()
    }
}
