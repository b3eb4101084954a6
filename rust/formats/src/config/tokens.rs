//! The tokens that a config names and lists.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::{Config, Named, ROLES, TOKENIZER_CONFIG};
use crate::parts::Token;
use brisktok_core::spec::{AddedToken, Spec};
use brisktok_core::{Error, Result};

impl Config {
    /// The special tokens, in the order in which transformers adds them.
    pub fn named_tokens(&self) -> impl Iterator<Item = &Named> {
        let extra = &self.settings["extra_special_tokens"];
        let standard = ROLES.iter().filter_map(|&role| self.roles.get(role));
        let others = self
            .roles
            .iter()
            .filter(|(role, _)| extra.get(role).is_some());
        (standard.flatten())
            .chain(self.unnamed.iter().flatten())
            .chain(others.filter_map(|(_, named)| named.as_ref()))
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

    pub fn role(&self, role: &str) -> Option<&str> {
        Some(&self.roles.get(role)?.as_ref()?.token.content)
    }

    /// A role's token with its id.
    pub fn token(&self, role: &str, spec: &Spec) -> Result<Token> {
        let found =
            (self.role(role)).and_then(|text| Some((text.to_owned(), spec.token_to_id(text)?)));
        found
            .ok_or_else(|| Error::malformed(format!("{TOKENIZER_CONFIG} needs a {role}; name one")))
    }

    /// Gives a role a token, unless the files say something about it.
    pub fn set_default(&mut self, role: &str, token: &str) {
        self.roles
            .entry(role.into())
            .or_insert_with(|| Some(Named::by_default(token)));
    }

    pub fn add_unnamed<T: AsRef<str>>(&mut self, tokens: impl IntoIterator<Item = T>) {
        let tokens = tokens
            .into_iter()
            .map(|text| Named::by_default(text.as_ref()));
        self.unnamed.get_or_insert_default().extend(tokens);
    }

    /// Makes a role's token take in the whitespace before it, and if told also that `after` it,
    /// unless the files give it flags.
    pub fn strip_around(&mut self, role: &str, after: bool) {
        if let Some(Some(named)) = self.roles.get_mut(role)
            && !named.has_flags
        {
            named.token.lstrip = true;
            named.token.rstrip = after;
            named.has_flags = true;
        }
    }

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
        named
            .map(|named| &mut named.token)
            .chain(self.by_id.values_mut())
    }
}
