//! Tokens that are cut out of the text before the model sees it.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::Vocab;
use super::vocab::check_entry;
use crate::Result;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AddedToken {
    pub content: String,
    /// Matches only where no word character touches it.
    pub single_word: bool,
    /// Takes in the whitespace before it.
    pub lstrip: bool,
    /// Takes in the whitespace after it.
    pub rstrip: bool,
    /// Is matched in the normalized text, by its own normalized form.
    pub normalized: bool,
    pub special: bool,
    /// Marks a chat's structure, as `tokenizers` 1.x records. It changes no id.
    pub control: bool,
}

impl AddedToken {
    /// A token with the usual flags: special ones match raw text, others normalized text.
    pub fn new(content: impl Into<String>, special: bool) -> Self {
        Self {
            content: content.into(),
            single_word: false,
            lstrip: false,
            rstrip: false,
            normalized: !special,
            special,
            control: false,
        }
    }
}

/// The added tokens with their ids.
#[derive(Clone, Debug, Default)]
pub struct AddedTokens {
    by_id: BTreeMap<u32, AddedToken>,
    ids: HashMap<String, u32>,
    /// Once special, a text stays special even if it is added again as an ordinary token.
    special: HashSet<String>,
    /// Further texts for ids in `by_id`, as a tiktoken encoding may have.
    aliases: Vec<(u32, AddedToken)>,
    /// Whether a model's files chose any of the ids, which saving must then keep.
    has_chosen_ids: bool,
}

impl PartialEq for AddedTokens {
    fn eq(&self, other: &Self) -> bool {
        self.by_id == other.by_id && self.special == other.special && self.aliases == other.aliases
    }
}

impl AddedTokens {
    /// Gives each token its id in `vocab`, or else a new one, and counts those new or changed.
    ///
    /// As in `tokenizers`, new ids count up from where they stood before the call, even if one of
    /// `tokens` has a higher id in `vocab`.
    pub fn add(
        &mut self,
        tokens: impl IntoIterator<Item = AddedToken>,
        vocab: &Vocab,
    ) -> Result<usize> {
        let after_added = self.by_id.last_key_value().map_or(0, |(id, _)| id + 1);
        let mut next = after_added.max(vocab.len() as u32);
        let mut changed = 0;
        for token in tokens {
            let known = self.id(&token.content);
            if token.content.is_empty() || known.and_then(|id| self.get(id)) == Some(&token) {
                continue;
            }
            let known = known.or_else(|| vocab.id(&token.content));
            self.put(known.unwrap_or(next), token)?;
            next += u32::from(known.is_none());
            changed += 1;
        }
        Ok(changed)
    }

    /// Whether chosen ids would be lost if these tokens were added to `vocab` in order, as a
    /// tokenizer.json's reader does.
    pub fn need_their_ids(&self, vocab: &Vocab) -> bool {
        let mut new_ids = vocab.len() as u32..;
        let moves = |(id, token): (u32, &AddedToken)| {
            vocab.id(&token.content).or_else(|| new_ids.next()) != Some(id)
        };
        self.has_chosen_ids && self.iter().any(moves)
    }

    /// Puts `token` at an id of the caller's choosing.
    pub fn insert(&mut self, id: u32, token: AddedToken) -> Result<()> {
        self.has_chosen_ids = true;
        self.put(id, token)
    }

    fn put(&mut self, id: u32, token: AddedToken) -> Result<()> {
        check_entry(&token.content, id, self.by_id.len() + self.aliases.len())?;
        self.ids.insert(token.content.clone(), id);
        if token.special {
            self.special.insert(token.content.clone());
        }
        self.by_id.insert(id, token);
        Ok(())
    }

    /// Like [`Self::insert`], except that an id already taken keeps its token for decoding.
    pub fn insert_or_alias(&mut self, id: u32, token: AddedToken) -> Result<()> {
        let taken = self.get(id).filter(|first| first.content != token.content);
        let Some(first) = taken.cloned() else {
            return self.insert(id, token);
        };
        self.insert(id, token.clone())?;
        self.aliases.push((id, token));
        self.insert(id, first)
    }

    /// The texts that are matched besides those of [`Self::iter`].
    pub fn aliases(&self) -> impl ExactSizeIterator<Item = (u32, &AddedToken)> {
        self.aliases.iter().map(|(id, token)| (*id, token))
    }

    pub fn id(&self, content: &str) -> Option<u32> {
        self.ids.get(content).copied()
    }

    pub fn get(&self, id: u32) -> Option<&AddedToken> {
        self.by_id.get(&id)
    }

    pub fn is_special(&self, content: &str) -> bool {
        self.special.contains(content)
    }

    /// The tokens in id order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (u32, &AddedToken)> {
        self.by_id.iter().map(|(&id, token)| (id, token))
    }

    /// Every token that is matched in text: those of [`Self::iter`], then the aliases.
    pub fn with_aliases(&self) -> impl Iterator<Item = (u32, &AddedToken)> {
        self.iter().chain(self.aliases())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::limits::MAX_VOCAB_ENTRIES;

    #[test]
    fn too_many_are_refused() {
        // Aliases count too, and are the cheapest to make.
        let aliases = vec![(0, AddedToken::new("", false)); MAX_VOCAB_ENTRIES - 1];
        let mut added = AddedTokens {
            aliases,
            ..AddedTokens::default()
        };
        let mut add = |text| added.add([AddedToken::new(text, false)], &Vocab::default());
        assert_eq!(add("last").unwrap(), 1);
        let error = add("one more").unwrap_err().to_string();
        assert!(error.contains("past the limit of 16777216"), "{error}");
    }
}
