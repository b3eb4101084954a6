//! The vocabulary as most runtimes want it: one list, with a distinct token for every id.

use std::borrow::Cow;

use foldhash::HashSet;

use super::Report;
use crate::pieces::PieceKind;
use brisktok_core::limits::MAX_ID_GAPS;
use brisktok_core::spec::Spec;
use brisktok_core::{Error, Result};

pub(crate) struct ListedToken<'a> {
    pub text: Cow<'a, str>,
    /// `Unused` for a placeholder, which fills an id that no text gives.
    pub kind: PieceKind,
}

impl ListedToken<'_> {
    fn placeholder(id: usize, is_taken: impl Fn(&str) -> bool) -> Self {
        Self {
            text: unused_text(format!("[PAD{id}]"), is_taken).into(),
            kind: PieceKind::Unused,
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
        let Some(length) = tokens.iter().map(|&(id, ..)| id as usize + 1).max() else {
            return Err(Error::invalid(
                "model: the vocabulary is empty; train it first",
            ));
        };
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
            let kind = match added {
                Some(token) if token.special => PieceKind::Control,
                Some(_) => PieceKind::UserDefined,
                None => PieceKind::Normal,
            };
            let entry = ListedToken {
                text: added.map_or_else(|| spell(text), |_| text.into()),
                kind,
            };
            match &mut slots[id as usize] {
                slot @ None if is_found && taken.insert(entry.text.clone()) => *slot = Some(entry),
                _ => crowded_out.push(text),
            }
        }
        report.lose_crowded_out(crowded_out);

        let placeholder = |id| ListedToken::placeholder(id, |text| taken.contains(text));
        let entries = slots.into_iter().enumerate();
        let entries = entries.map(|(id, slot)| slot.unwrap_or_else(|| placeholder(id)));
        Ok(Self(entries.collect()))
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

    pub fn iter(&self) -> impl Iterator<Item = (u32, &ListedToken<'a>)> {
        (0..).zip(&self.0)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Gives each token the kind that `kind_of` has for its id and entry.
    pub fn retype(&mut self, kind_of: impl Fn(u32, &ListedToken<'a>) -> PieceKind) {
        for (id, entry) in (0..).zip(&mut self.0) {
            entry.kind = kind_of(id, entry);
        }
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
