//! The vocabulary as most runtimes want it: one list, with a distinct token for every id.

use std::borrow::Cow;

use foldhash::HashSet;

use super::Report;
use crate::pieces::PieceKind;
use brisktok_core::limits::MAX_ID_GAPS;
use brisktok_core::spec::{AddedToken, Spec};
use brisktok_core::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TokenRole<'a> {
    Ordinary,
    Added(&'a AddedToken),
    /// A placeholder for an id that no text gives.
    Unused,
}

impl TokenRole<'_> {
    pub fn kind(self) -> PieceKind {
        match self {
            Self::Ordinary => PieceKind::Normal,
            Self::Added(token) if token.special => PieceKind::Control,
            Self::Added(_) => PieceKind::UserDefined,
            Self::Unused => PieceKind::Unused,
        }
    }
}

pub(crate) struct ListedToken<'a> {
    pub text: Cow<'a, str>,
    pub role: TokenRole<'a>,
}

impl ListedToken<'_> {
    fn placeholder(id: usize, is_taken: impl Fn(&str) -> bool) -> Self {
        Self {
            text: unused_text(format!("[PAD{id}]"), is_taken).into(),
            role: TokenRole::Unused,
        }
    }
}

/// Indexed by id.
pub(crate) struct TokenList<'a>(Vec<ListedToken<'a>>);

impl<'a> TokenList<'a> {
    pub fn new(spec: &'a Spec, report: &mut Report) -> Result<Self> {
        Self::spelled(spec, report, |text| text.into())
    }

    /// With each ordinary token as `spell` writes it.
    pub fn spelled(
        spec: &'a Spec,
        report: &mut Report,
        spell: impl Fn(&'a str) -> Cow<'a, str>,
    ) -> Result<Self> {
        let vocab = spec.model.vocab();
        let added = spec.added_tokens.with_aliases();
        let added = added.map(|(id, token)| (id, &*token.content, Some(token)));
        let tokens: Vec<_> = added
            .chain(vocab.iter().map(|(text, id)| (id, text, None)))
            .collect();
        let length = tokens
            .iter()
            .map(|&(id, ..)| id as usize + 1)
            .max()
            .unwrap_or(0);
        if length == 0 {
            return Err(Error::invalid(
                "model: the vocabulary is empty; train it first",
            ));
        }
        if length > spec.vocab_size() + MAX_ID_GAPS {
            return Err(Error::limit(format!(
                "model: the format lists every id, and {} tokens with ids up to {} leave more \
                 than the limit of {MAX_ID_GAPS} unused; renumber them or export as json",
                spec.vocab_size(),
                length - 1
            )));
        }

        let mut slots: Vec<Option<ListedToken<'a>>> = (0..length).map(|_| None).collect();
        let mut taken = HashSet::with_capacity_and_hasher(length, Default::default());
        let mut crowded_out = Vec::new();
        for (id, text, added) in tokens {
            if added.is_none() && spec.added_tokens.id(text) == Some(id) {
                continue;
            }
            let is_found = spec.token_to_id(text) == Some(id);
            let entry = match added {
                Some(token) => ListedToken {
                    text: text.into(),
                    role: TokenRole::Added(token),
                },
                None => ListedToken {
                    text: spell(text),
                    role: TokenRole::Ordinary,
                },
            };
            match &mut slots[id as usize] {
                slot @ None if is_found && taken.insert(entry.text.clone()) => *slot = Some(entry),
                _ => crowded_out.push(text),
            }
        }
        report.lose_crowded_out(crowded_out);

        let placeholder = |id| ListedToken::placeholder(id, |text| taken.contains(text));
        let entries = slots.into_iter().enumerate();
        Ok(Self(
            entries
                .map(|(id, slot)| slot.unwrap_or_else(|| placeholder(id)))
                .collect(),
        ))
    }

    /// Appends placeholders until there are `length` entries.
    pub fn pad_to(&mut self, length: usize) {
        let taken = self.texts();
        let placeholder = |id| ListedToken::placeholder(id, |text| taken.contains(text));
        let padding: Vec<_> = (self.len()..length).map(placeholder).collect();
        self.0.extend(padding);
    }

    fn texts(&self) -> HashSet<&str> {
        self.0.iter().map(|entry| &*entry.text).collect()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (u32, &ListedToken<'a>)> {
        self.0
            .iter()
            .enumerate()
            .map(|(id, entry)| (id as u32, entry))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn kinds(&self) -> Vec<PieceKind> {
        self.0.iter().map(|entry| entry.role.kind()).collect()
    }

    /// A text like `wanted` that no token has.
    pub fn unused_text(&self, wanted: &str) -> String {
        let taken = self.texts();
        unused_text(wanted.into(), |text| taken.contains(text))
    }
}

fn unused_text(mut text: String, is_taken: impl Fn(&str) -> bool) -> String {
    while is_taken(&text) {
        text.push('_');
    }
    text
}
