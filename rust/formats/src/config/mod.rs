//! The files that transformers keeps beside a tokenizer, and what they do to it.

mod read;

pub use read::CONFIG_FILES;

use std::collections::BTreeMap;

use serde_json::Value;

use super::json::Node;
use super::parts::{self, Token};
use super::{Finding, Metadata};
use brisktok_core::spec::{AddedToken, Direction, Spec};
use brisktok_core::{Error, Result};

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

    pub fn flag_or(&self, key: &str, default: bool) -> Result<bool> {
        Ok(self.get(key, |flag| flag.flag())?.unwrap_or(default))
    }

    /// The texts of the special tokens, with a role or without.
    pub fn special_tokens(&self) -> impl Iterator<Item = &str> {
        self.roles
            .values()
            .flatten()
            .chain(&self.unnamed)
            .map(|token| token.content.as_str())
    }

    pub fn role(&self, role: &str) -> Option<&str> {
        Some(&self.roles.get(role)?.as_ref()?.content)
    }

    /// Gives a role a token, unless the files say something about it.
    pub fn set_default(&mut self, role: &str, token: &str) {
        self.roles
            .entry(role.into())
            .or_insert_with(|| Some(AddedToken::new(token, true)));
    }

    /// Makes a role's token take in the whitespace before it, unless the files give it flags.
    pub fn strip_before(&mut self, role: &str) {
        if let Some(Some(token)) = self.roles.get_mut(role) {
            token.lstrip |= *token == AddedToken::new(token.content.as_str(), true);
        }
    }

    /// A role's token with its id.
    pub fn token(&self, role: &str, spec: &Spec) -> Result<Token> {
        let found = self
            .role(role)
            .and_then(|text| Some((text.to_owned(), spec.token_to_id(text)?)));
        found.ok_or_else(|| Error::invalid(format!("{TOKENIZER_CONFIG} needs a {role}; name one")))
    }

    /// Adds the tokens that the files list, as transformers does.
    pub fn add_tokens(&self, spec: &mut Spec) -> Result<()> {
        let standard = ROLES.iter().filter_map(|&role| self.roles.get(role));
        let others = self
            .roles
            .iter()
            .filter(|(role, _)| !ROLES.contains(&role.as_str()));
        let named: Vec<_> = standard
            .chain(others.map(|(_, token)| token))
            .flatten()
            .collect();
        let with_roles: foldhash::HashSet<_> = named.iter().map(|token| &token.content).collect();
        spec.add_tokens(self.by_id.values().map(|token| {
            let has_role = with_roles.contains(&token.content);
            AddedToken {
                special: token.special || has_role,
                ..token.clone()
            }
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
