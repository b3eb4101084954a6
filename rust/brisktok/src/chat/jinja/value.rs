//! The values that a template works with. They are Python's, and none but a namespace can change.

use std::cell::Cell;
use std::rc::Rc;

use brisktok_core::{Error, Result};

use super::budget::{self, Held};
use super::syntax::Macro;
use super::{Str, Text, unsupported};

/// How deep lists and dicts may nest, which bounds the stack of whatever walks them.
pub const MAX_DEPTH: usize = 128;

#[derive(Clone)]
pub enum Value<'a> {
    /// With the name that wasn't found, for messages.
    Undefined(&'a str),
    None,
    Bool(bool),
    Int(i64),
    /// The digits of an integer past 64 bits, which can only be printed.
    BigInt(&'a str),
    Float(f64),
    Str(Str<'a>),
    Seq(Rc<Seq<'a>>),
    Dict(Rc<Dict<'a>>),
    /// A place in the machine's table, so that one that holds itself is still freed.
    Namespace(usize),
    /// A place in the machine's stack of loops.
    Loop(usize),
    Macro(&'a Macro),
    Function(&'static str),
    /// A pair of a value and its method's name.
    Method(Rc<Seq<'a>>),
    /// Something that is there but has no text, such as an image.
    Media,
}

/// Which of Python's types a [`Seq`] stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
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
    kind: Kind,
    items: Vec<Value<'a>>,
    /// How many items a generator has given.
    taken: Cell<usize>,
    depth: usize,
    _held: Held,
}

impl<'a> Seq<'a> {
    pub fn new(kind: Kind, items: Vec<Value<'a>>) -> Result<Rc<Self>> {
        Ok(Rc::new(Self {
            kind,
            taken: Cell::new(0),
            depth: depth_around(items.iter())?,
            _held: Held::new(size_of::<Self>() + items.capacity() * size_of::<Value<'_>>())?,
            items,
        }))
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    pub fn has_index(&self) -> bool {
        !matches!(self.kind, Kind::View(_) | Kind::Generator)
    }

    /// The items, without using a generator up.
    pub fn items(&self) -> &[Value<'a>] {
        &self.items[self.taken.get()..]
    }

    /// The item after the first `seen`, for one who reads them in turn. A generator counts itself.
    pub fn next(&self, seen: usize) -> Option<&Value<'a>> {
        if self.kind != Kind::Generator {
            return self.items.get(seen);
        }
        let item = self.items().first()?;
        self.taken.set(self.taken.get() + 1);
        Some(item)
    }

    /// Reads all the items.
    pub fn read(&self) -> Result<&[Value<'a>]> {
        let items = self.items();
        if self.kind == Kind::Generator {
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
    pub fn entries(&self) -> &[(Value<'a>, Value<'a>)] {
        &self.entries
    }

    #[inline]
    pub fn field(&self, name: &str) -> Result<Option<&Value<'a>>> {
        budget::scan(self.entries.len().saturating_mul(name.len() + 1) / 2)?;
        let is_it = |key: &Value<'_>| matches!(key, Value::Str(key) if **key == *name);
        let found = self.entries.iter().find(|(key, _)| is_it(key));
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

fn place_of<'a>(key: &Value<'a>, entries: &[(Value<'a>, Value<'a>)]) -> Result<Option<usize>> {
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

impl<'a> Value<'a> {
    pub fn seq(kind: Kind, items: Vec<Self>) -> Result<Self> {
        Seq::new(kind, items).map(Self::Seq)
    }

    /// A sequence of however many items there turn out to be, if there is room for them.
    pub fn collect(kind: Kind, items: impl Iterator<Item = Result<Self>>) -> Result<Self> {
        let mut all = Vec::new();
        for item in items {
            budget::check_room(all.len() * 2)?;
            all.push(item?);
        }
        budget::spend(all.len())?;
        Self::seq(kind, all)
    }

    /// A dict of entries whose keys are known to differ.
    pub fn dict(entries: Vec<(Self, Self)>) -> Result<Self> {
        Ok(Self::Dict(Rc::new(Dict {
            depth: depth_around(entries.iter().flat_map(|(key, value)| [key, value]))?,
            _held: Held::new(size_of::<Dict<'_>>() + size_of_val(&entries[..]))?,
            entries,
        })))
    }

    /// A dict in which a key has its first place and its last value.
    pub fn merged_dict(given: Vec<(Self, Self)>) -> Result<Self> {
        let mut entries: Vec<(Self, Self)> = Vec::with_capacity(given.len());
        for (key, value) in given {
            key.check_hashable()?;
            match place_of(&key, &entries)? {
                Some(place) => entries[place].1 = value,
                None => entries.push((key, value)),
            }
        }
        Self::dict(entries)
    }

    pub fn count(count: usize) -> Self {
        Self::Int(count as i64)
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Undefined(_) => "Undefined",
            Self::None => "NoneType",
            Self::Bool(_) => "bool",
            Self::Int(_) | Self::BigInt(_) => "int",
            Self::Float(_) => "float",
            Self::Str(_) => "str",
            Self::Seq(seq) => match seq.kind {
                Kind::List => "list",
                Kind::Tuple => "tuple",
                Kind::Range { .. } => "range",
                Kind::View(name) => name,
                Kind::Generator => "generator",
            },
            Self::Dict(_) => "dict",
            Self::Namespace(_) => "namespace",
            Self::Loop(_) => "loop",
            Self::Macro(_) => "macro",
            Self::Function(_) => "function",
            Self::Method(_) => "method",
            Self::Media => "media",
        }
    }

    /// The error for a value that can't do `what`, such as "be called".
    #[cold]
    pub fn cannot(&self, what: &str) -> Error {
        match self {
            Self::Undefined("") => Error::invalid(format!("an undefined value can't {what}")),
            Self::Undefined(name) => {
                Error::invalid(format!("{name:?} is undefined, so it can't {what}"))
            }
            Self::BigInt(_) => unsupported("working with an integer past 64 bits"),
            _ => Error::invalid(format!("a value of type {} can't {what}", self.type_name())),
        }
    }

    #[inline]
    pub fn is_true(&self) -> bool {
        match self {
            Self::Undefined(_) | Self::None => false,
            Self::Bool(value) => *value,
            Self::Int(value) => *value != 0,
            Self::Float(value) => *value != 0.0,
            Self::Str(text) => !text.is_empty(),
            Self::Seq(seq) => seq.kind == Kind::Generator || !seq.items.is_empty(),
            Self::Dict(dict) => !dict.entries.is_empty(),
            _ => true,
        }
    }

    pub fn as_int(&self) -> Option<i64> {
        match self {
            Self::Int(value) => Some(*value),
            Self::Bool(value) => Some(i64::from(*value)),
            _ => None,
        }
    }

    pub fn as_float(&self) -> Option<f64> {
        match self {
            Self::Float(value) => Some(*value),
            Self::BigInt(digits) => digits.parse().ok(),
            _ => self.as_int().map(|value| value as f64),
        }
    }

    pub fn int(&self) -> Result<i64> {
        self.as_int().ok_or_else(|| self.cannot("be an integer"))
    }

    pub fn string(&self) -> Result<&Str<'a>> {
        match self {
            Self::Str(text) => Ok(text),
            _ => Err(self.cannot("be used as a string")),
        }
    }

    /// Python's `str`.
    pub fn to_str(&self) -> Result<Str<'a>> {
        if let Self::Str(text) = self {
            return Ok(text.clone());
        }
        let mut text = Text::default();
        super::print::display(self, &mut text)?;
        Ok(text.finish())
    }

    pub fn len(&self) -> Result<usize> {
        match self {
            Self::Undefined(_) => Ok(0),
            Self::Str(text) => budget::scan(text.len()).map(|()| text.chars().count()),
            Self::Seq(seq) if seq.kind != Kind::Generator => Ok(seq.items.len()),
            Self::Dict(dict) => Ok(dict.entries.len()),
            _ => Err(self.cannot("have a length")),
        }
    }

    /// What a loop over this value goes through.
    pub fn iterate(&self) -> Result<Rc<Seq<'a>>> {
        let items = match self {
            Self::Seq(seq) => return Ok(Rc::clone(seq)),
            Self::Undefined(_) => Vec::new(),
            Self::Dict(dict) => dict.entries.iter().map(|(key, _)| key.clone()).collect(),
            Self::Str(text) => {
                budget::check_room(text.len())?;
                let text = text.with_markup(false)?;
                let part = |(at, c): (usize, char)| text.part(at..at + c.len_utf8()).map(Self::Str);
                text.char_indices().map(part).collect::<Result<_>>()?
            }
            _ => return Err(self.cannot("be iterated")),
        };
        Seq::new(Kind::List, items)
    }

    pub fn to_vec(&self) -> Result<Vec<Self>> {
        Ok(self.iterate()?.read()?.to_vec())
    }

    pub fn check_hashable(&self) -> Result<()> {
        match self {
            Self::Seq(seq) if seq.kind == Kind::Tuple => {
                seq.read()?.iter().try_for_each(Self::check_hashable)
            }
            Self::Seq(seq) if seq.kind == Kind::List => Err(self.cannot("be a key")),
            Self::Dict(_) => Err(self.cannot("be a key")),
            _ => Ok(()),
        }
    }
}

impl<'a> From<Text> for Value<'a> {
    fn from(text: Text) -> Self {
        Self::Str(text.finish())
    }
}
