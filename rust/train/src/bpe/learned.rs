//! The vocabulary and the merges, as they grow.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use super::{BpeOptions, TokenPair};
use crate::{Words, check_token_length};
use brisktok_core::Result;
use brisktok_core::spec::{AddedToken, Bpe, Merge, Vocab};

/// A character, and whether it takes the prefix and the suffix.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Letter {
    character: char,
    continues: bool,
    ends: bool,
}

pub(crate) struct Learned<'a> {
    vocab: Vocab,
    merges: Vec<Merge>,
    options: &'a BpeOptions,
    /// `None` for a character that the alphabet leaves out.
    letter_ids: HashMap<Letter, Option<u32>>,
}

impl<'a> Learned<'a> {
    /// Starts with the special tokens and then the alphabet, in code point order.
    pub(super) fn new<'w>(
        options: &'a BpeOptions,
        special_tokens: &[AddedToken],
        corpora: impl IntoIterator<Item = &'w Words>,
    ) -> Result<Self> {
        let mut counts = BTreeMap::<char, u64>::new();
        for (character, count) in corpora.into_iter().flat_map(Words::char_counts) {
            *counts.entry(character).or_default() += count;
        }
        for &character in &options.initial_alphabet {
            counts.insert(character, u64::MAX);
        }
        let mut alphabet: Vec<char> = counts.keys().copied().collect();
        alphabet.sort_by_key(|character| Reverse(counts[character]));
        alphabet.truncate(options.limit_alphabet.unwrap_or(usize::MAX));
        alphabet.sort_unstable();

        let mut learned = Self {
            vocab: Vocab::default(),
            merges: Vec::new(),
            options,
            letter_ids: HashMap::default(),
        };
        for token in special_tokens {
            learned.intern(&token.content)?;
        }
        for character in alphabet {
            learned.intern(character.encode_utf8(&mut [0; 4]))?;
        }
        Ok(learned)
    }

    /// Appends the ids of the word's characters, adding their forms with a prefix or a suffix to
    /// the vocabulary as they turn up.
    pub(super) fn spell(&mut self, word: &str, ids: &mut Vec<u32>) -> Result<()> {
        for letter in letters(word) {
            if let Some(&known) = self.letter_ids.get(&letter) {
                ids.extend(known);
                continue;
            }
            let text = self.text_of(letter);
            let id = text.map(|text| self.intern(&text)).transpose()?;
            self.letter_ids.insert(letter, id);
            ids.extend(id);
        }
        Ok(())
    }

    /// The ids of the word's characters, if the vocabulary has them all.
    pub(super) fn spell_known(&self, word: &str) -> Option<Vec<u32>> {
        letters(word)
            .map(|letter| self.vocab.id(&self.text_of(letter)?))
            .collect()
    }

    /// Gives the id of the token that `pair` makes, which the vocabulary may have already.
    pub(super) fn add_merge(&mut self, pair: TokenPair) -> Result<u32> {
        let TokenPair { left, right } = pair;
        let tail = self.token(right);
        let tail = tail.strip_prefix(self.prefix()).unwrap_or(tail);
        let merged = self.intern(&[self.token(left), tail].concat())?;
        self.merges.push(Merge {
            left,
            right,
            merged,
            rank: self.merges.len() as u32,
        });
        Ok(merged)
    }

    pub(super) fn vocab(&self) -> &Vocab {
        &self.vocab
    }

    pub(crate) fn into_vocab(self) -> Vocab {
        self.vocab
    }

    pub(super) fn merge_count(&self) -> usize {
        self.merges.len()
    }

    pub(super) fn token(&self, id: u32) -> &str {
        self.vocab
            .token(id)
            .expect("every id in training comes from `intern`")
    }

    /// The settings that training has no say in come from `old`.
    pub(crate) fn into_model(self, old: &Bpe) -> Bpe {
        Bpe {
            vocab: Arc::new(self.vocab),
            merges: Arc::new(self.merges),
            continuing_subword_prefix: self.options.continuing_subword_prefix.clone(),
            end_of_word_suffix: self.options.end_of_word_suffix.clone(),
            segmenter: None,
            ..old.clone()
        }
    }

    fn prefix(&self) -> &str {
        let prefix = self.options.continuing_subword_prefix.as_deref();
        prefix.unwrap_or_default()
    }

    fn text_of(&self, letter: Letter) -> Option<String> {
        let character = letter.character;
        self.vocab.id(character.encode_utf8(&mut [0; 4]))?;
        let prefix = if letter.continues { self.prefix() } else { "" };
        let suffix = self.options.end_of_word_suffix.as_deref();
        let suffix = suffix.filter(|_| letter.ends).unwrap_or("");
        Some(format!("{prefix}{character}{suffix}"))
    }

    fn intern(&mut self, token: &str) -> Result<u32> {
        if let Some(id) = self.vocab.id(token) {
            return Ok(id);
        }
        check_token_length(token, "set max_token_length or a pre-tokenizer")?;
        self.vocab.push(token)?;
        Ok(self.vocab.len() as u32 - 1)
    }
}

fn letters(word: &str) -> impl Iterator<Item = Letter> {
    word.char_indices().map(|(start, character)| Letter {
        character,
        continues: start > 0,
        ends: start + character.len_utf8() == word.len(),
    })
}
