//! A vocabulary as flat tables.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use once_cell::race::OnceBox;

use crate::limits::{MAX_ID, MAX_TOKEN_BYTES, MAX_VOCAB_BYTES, MAX_VOCAB_ENTRIES};
use crate::{Error, Result};

#[derive(Clone, Copy)]
struct VocabEntry {
    start: u32,
    end: u32,
    id: u32,
}

/// Tokens and their ids, in the order given. Ids may have gaps.
#[derive(Clone, Default)]
pub struct Vocab {
    /// Every token's text, end to end.
    pool: String,
    entries: Vec<VocabEntry>,
    by_text: HashTable<u32>,
    hasher: RandomState,
    /// Entry numbers sorted by id, for vocabularies whose ids aren't their entry numbers.
    by_id: OnceBox<Vec<u32>>,
}

#[inline]
pub(super) fn check_entry(token: &str, id: u32, entries_before: usize) -> Result<()> {
    let problem = if token.len() > MAX_TOKEN_BYTES {
        format!(
            "a token of {} bytes is past the limit of {MAX_TOKEN_BYTES}",
            token.len()
        )
    } else if id > MAX_ID {
        format!("the id {id} of {token:?} is past the limit of {MAX_ID}")
    } else if entries_before >= MAX_VOCAB_ENTRIES {
        format!("the number of tokens is past the limit of {MAX_VOCAB_ENTRIES}")
    } else {
        return Ok(());
    };
    Err(Error::limit(format!(
        "{problem}; check that the vocabulary is not damaged"
    )))
}

impl Vocab {
    /// Room for `entries` tokens. Pass only a count that has been checked against real data.
    pub fn with_capacity(entries: usize) -> Self {
        Self {
            entries: Vec::with_capacity(entries),
            by_text: HashTable::with_capacity(entries),
            ..Self::default()
        }
    }

    /// A vocabulary whose ids are the tokens' places in the list.
    pub fn from_list<T: AsRef<str>>(tokens: impl IntoIterator<Item = T>) -> Result<Self> {
        let mut vocab = VocabBuilder::default();
        tokens
            .into_iter()
            .try_for_each(|token| vocab.push(token.as_ref()))?;
        Ok(vocab.into_list())
    }

    /// Sets a token's id, as in a map: a repeated token keeps only its last id.
    pub fn insert(&mut self, token: &str, id: u32) -> Result<()> {
        self.add(token, id, false)
    }

    /// Appends a token with the next id, as in a list: a repeated token is found under its last
    /// id, and each of its ids still gives its text.
    pub fn push(&mut self, token: &str) -> Result<()> {
        self.add(token, self.entries.len() as u32, true)
    }

    fn add(&mut self, token: &str, id: u32, keep_repeats: bool) -> Result<()> {
        self.append(token, id)?;
        self.by_id = OnceBox::new();
        let last = self.entries.len() - 1;
        if let Some(earlier) = self.index(last, keep_repeats).filter(|_| !keep_repeats) {
            self.entries[earlier].id = id;
            self.pool.truncate(self.entries[last].start as usize);
            self.entries.truncate(last);
        }
        Ok(())
    }

    /// Adds an entry that can't be found by its text yet.
    #[inline]
    fn append(&mut self, token: &str, id: u32) -> Result<()> {
        check_entry(token, id, self.entries.len())?;
        if self.pool.len() + token.len() > MAX_VOCAB_BYTES {
            return Err(Error::limit(format!(
                "the tokens' total size is past the limit of {MAX_VOCAB_BYTES} bytes"
            )));
        }
        let start = self.pool.len() as u32;
        self.pool.push_str(token);
        self.entries.push(VocabEntry {
            start,
            end: self.pool.len() as u32,
            id,
        });
        Ok(())
    }

    /// Makes an entry findable by its text. If another has that text, gives the other's number,
    /// and takes its place only if told to `replace` it.
    #[inline]
    fn index(&mut self, number: usize, replace: bool) -> Option<usize> {
        let bytes = |&number: &u32| self.entries[number as usize].bytes(&self.pool);
        let token = self.entries[number].bytes(&self.pool);
        let number = number as u32;
        let slot = self.by_text.entry(
            self.hasher.hash_one(token),
            |other| bytes(other) == token,
            |other| self.hasher.hash_one(bytes(other)),
        );
        let found = slot.or_insert(number).into_mut();
        let earlier = (*found != number).then_some(*found as usize);
        if replace {
            *found = number;
        }
        earlier
    }

    /// Gives back the room that growing left unused.
    pub fn shrink_to_fit(&mut self) {
        self.pool.shrink_to_fit();
        self.entries.shrink_to_fit();
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    #[inline]
    pub fn id(&self, token: &str) -> Option<u32> {
        self.id_of_bytes(token.as_bytes())
    }

    #[inline]
    pub fn id_of_bytes(&self, token: &[u8]) -> Option<u32> {
        let is_token = |&number: &u32| self.entries[number as usize].bytes(&self.pool) == token;
        let &number = self.by_text.find(self.hasher.hash_one(token), is_token)?;
        Some(self.entries[number as usize].id)
    }

    #[inline]
    pub fn token(&self, id: u32) -> Option<&str> {
        match self.entries.get(id as usize) {
            Some(entry) if entry.id == id => Some(entry.text(&self.pool)),
            _ => self.search(id),
        }
    }

    fn search(&self, id: u32) -> Option<&str> {
        let sorted = self.sorted_by_id();
        let entry = |&number: &u32| &self.entries[number as usize];
        let dense = sorted.get(id as usize).map(entry);
        let found = dense.filter(|entry| entry.id == id).or_else(|| {
            let place = sorted.binary_search_by_key(&id, |number| entry(number).id);
            Some(entry(&sorted[place.ok()?]))
        });
        found.map(|entry| entry.text(&self.pool))
    }

    fn sorted_by_id(&self) -> &[u32] {
        self.by_id.get_or_init(|| {
            let mut numbers: Vec<u32> = (0..self.entries.len() as u32).collect();
            numbers.sort_by_key(|&number| self.entries[number as usize].id);
            Box::new(numbers)
        })
    }

    /// Every entry, in the order given.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, u32)> + Clone {
        self.iter_from(0)
    }

    /// Skips the first `count` entries without reading them.
    pub fn iter_from(&self, count: usize) -> impl ExactSizeIterator<Item = (&str, u32)> + Clone {
        let entries = self.entries.iter().skip(count);
        entries.map(|entry| (entry.text(&self.pool), entry.id))
    }

    /// Every entry, in id order.
    pub fn iter_by_id(&self) -> impl DoubleEndedIterator<Item = (&str, u32)> + ExactSizeIterator {
        let numbers = self.sorted_by_id().iter();
        let entries = numbers.map(|&number| &self.entries[number as usize]);
        entries.map(|entry| (entry.text(&self.pool), entry.id))
    }
}

/// Gathers entries and indexes them at the end, which spares the table from growing many times.
#[derive(Default)]
pub struct VocabBuilder(Vocab);

impl VocabBuilder {
    #[inline]
    pub fn add(&mut self, token: &str, id: u32) -> Result<()> {
        self.0.append(token, id)
    }

    /// Adds a token with the next id.
    #[inline]
    pub fn push(&mut self, token: &str) -> Result<()> {
        self.0.append(token, self.0.len() as u32)
    }

    /// The vocabulary that [`Vocab::push`] would have made, and whether any token was repeated.
    fn index(self) -> (Vocab, bool) {
        let mut vocab = Vocab {
            by_text: HashTable::with_capacity(self.0.len()),
            ..self.0
        };
        vocab.shrink_to_fit();
        let repeats = (0..vocab.len())
            .filter_map(|number| vocab.index(number, true))
            .count();
        (vocab, repeats > 0)
    }

    pub fn into_list(self) -> Vocab {
        self.index().0
    }

    /// The vocabulary that [`Vocab::insert`] would have made.
    pub fn into_map(self) -> Result<Vocab> {
        let (list, has_repeats) = self.index();
        if !has_repeats {
            return Ok(list);
        }
        let mut map = Vocab::default();
        list.iter()
            .try_for_each(|(token, id)| map.insert(token, id))?;
        Ok(map)
    }
}

impl VocabEntry {
    #[inline]
    fn text<'a>(&self, pool: &'a str) -> &'a str {
        &pool[self.start as usize..self.end as usize]
    }

    #[inline]
    fn bytes<'a>(&self, pool: &'a str) -> &'a [u8] {
        &pool.as_bytes()[self.start as usize..self.end as usize]
    }
}

impl PartialEq for Vocab {
    fn eq(&self, other: &Self) -> bool {
        self.iter_by_id().eq(other.iter_by_id())
    }
}

impl std::fmt::Debug for Vocab {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Vocab({} tokens)", self.len())
    }
}
