//! Sequences and dicts, which are charged to the budget and can't nest without bound.

use std::cell::Cell;
use std::rc::Rc;

use brisktok_core::{Error, Result};

use super::Value;
use super::budget::{self, Held};

/// How deep lists and dicts may nest, which bounds the stack of whatever walks them.
pub const MAX_DEPTH: usize = 128;

/// Which of Python's types a [`Seq`] stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum SeqKind {
    List,
    Tuple,
    Range {
        start: i64,
        stop: i64,
        step: i64,
    },
    /// A dict's keys, values or items, with the type's name.
    View(&'static str),
    /// Always true, with no length, and empty once it has been read.
    Generator,
}

pub struct Seq<'a> {
    kind: SeqKind,
    items: Vec<Value<'a>>,
    /// How many items a generator has given.
    taken: Cell<usize>,
    depth: usize,
    _held: Held,
}

impl<'a> Seq<'a> {
    pub fn new(kind: SeqKind, items: Vec<Value<'a>>) -> Result<Rc<Self>> {
        Ok(Rc::new(Self {
            kind,
            taken: Cell::new(0),
            depth: depth_around(items.iter())?,
            _held: Held::new(size_of::<Self>() + items.capacity() * size_of::<Value<'_>>())?,
            items,
        }))
    }

    pub fn kind(&self) -> SeqKind {
        self.kind
    }

    pub fn has_index(&self) -> bool {
        !matches!(self.kind, SeqKind::View(_) | SeqKind::Generator)
    }

    /// The items, without using a generator up.
    pub fn items(&self) -> &[Value<'a>] {
        &self.items[self.taken.get()..]
    }

    /// The item after the first `seen`, for one who reads them in turn. A generator counts itself.
    pub fn next(&self, seen: usize) -> Option<&Value<'a>> {
        if self.kind != SeqKind::Generator {
            return self.items.get(seen);
        }
        let item = self.items().first()?;
        self.taken.set(self.taken.get() + 1);
        Some(item)
    }

    /// Reads all the items.
    pub fn read(&self) -> Result<&[Value<'a>]> {
        let items = self.items();
        if self.kind == SeqKind::Generator {
            self.taken.set(self.items.len());
        }
        budget::spend(items.len())?;
        Ok(items)
    }
}

/// Entries in the order in which they were made. A chat's dicts are too small to gain from hashing.
pub struct Dict<'a> {
    entries: Vec<(Value<'a>, Value<'a>)>,
    depth: usize,
    _held: Held,
}

impl<'a> Dict<'a> {
    /// The keys must differ.
    pub fn new(entries: Vec<(Value<'a>, Value<'a>)>) -> Result<Rc<Self>> {
        Ok(Rc::new(Self {
            depth: depth_around(entries.iter().flat_map(|(key, value)| [key, value]))?,
            _held: Held::new(size_of::<Self>() + size_of_val(&entries[..]))?,
            entries,
        }))
    }

    pub fn entries(&self) -> &[(Value<'a>, Value<'a>)] {
        &self.entries
    }

    #[inline]
    pub fn field(&self, name: &str) -> Result<Option<&Value<'a>>> {
        budget::scan(self.entries.len().saturating_mul(name.len() + 1) / 2)?;
        let found = self.entries.iter().find(|(key, _)| key.is_str(name));
        Ok(found.map(|(_, value)| value))
    }

    pub fn get(&self, key: &Value<'a>) -> Result<Option<&Value<'a>>> {
        if let Value::Str(name) = key {
            return self.field(name);
        }
        key.check_hashable()?;
        Ok(place_of(key, &self.entries)?.map(|place| &self.entries[place].1))
    }
}

pub fn place_of<'a>(key: &Value<'a>, entries: &[(Value<'a>, Value<'a>)]) -> Result<Option<usize>> {
    budget::spend(entries.len())?;
    for (place, (other, _)) in entries.iter().enumerate() {
        if key.equals(other)? {
            return Ok(Some(place));
        }
    }
    Ok(None)
}

fn depth_around<'v, 'a: 'v>(items: impl Iterator<Item = &'v Value<'a>>) -> Result<usize> {
    let depth = |value: &Value<'_>| match value {
        Value::Seq(seq) | Value::Method(seq) => seq.depth,
        Value::Dict(dict) => dict.depth,
        _ => 0,
    };
    match items.map(depth).max().unwrap_or(0) {
        MAX_DEPTH.. => Err(Error::limit(format!(
            "lists and dicts are nested more than {MAX_DEPTH} deep"
        ))),
        depth => Ok(depth + 1),
    }
}
