//! The values that a template works with. They are Python's, and none but a namespace can change.

use std::cmp::Ordering;
use std::mem::discriminant;
use std::rc::Rc;

use brisktok_core::{Error, Result};

use super::arithmetic::{too_large, with_floats, with_integers};
use super::builtins::percent_format;
use super::containers::{Dict, Seq, place_of};
use super::syntax::{Arithmetic, Comparison, Macro};
use super::{SeqKind, Str, TracedText, budget};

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

impl<'a> Value<'a> {
    pub fn seq(kind: SeqKind, items: Vec<Self>) -> Result<Self> {
        Seq::new(kind, items).map(Self::Seq)
    }

    /// A sequence of however many items there turn out to be, if there is room for them.
    pub fn collect(kind: SeqKind, items: impl Iterator<Item = Result<Self>>) -> Result<Self> {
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
        Dict::new(entries).map(Self::Dict)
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
            Self::Seq(seq) => match seq.kind() {
                SeqKind::List => "list",
                SeqKind::Tuple => "tuple",
                SeqKind::Range { .. } => "range",
                SeqKind::View(name) => name,
                SeqKind::Generator => "generator",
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
            Self::BigInt(_) => too_large(),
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
            Self::Seq(seq) => seq.kind() == SeqKind::Generator || !seq.items().is_empty(),
            Self::Dict(dict) => !dict.entries().is_empty(),
            _ => true,
        }
    }

    #[inline]
    pub fn is_str(&self, wanted: &str) -> bool {
        matches!(self, Self::Str(text) if **text == *wanted)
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
        match self {
            Self::Str(text) => Ok(text.clone()),
            _ => Str::build(false, |text| super::print::display(self, text)),
        }
    }

    pub fn len(&self) -> Result<usize> {
        match self {
            Self::Undefined(_) => Ok(0),
            Self::Str(text) => budget::scan(text.len()).map(|()| text.chars().count()),
            Self::Seq(seq) if seq.kind() != SeqKind::Generator => Ok(seq.items().len()),
            Self::Dict(dict) => Ok(dict.entries().len()),
            _ => Err(self.cannot("have a length")),
        }
    }

    /// What a loop over this value goes through.
    pub fn iterate(&self) -> Result<Rc<Seq<'a>>> {
        let items = match self {
            Self::Seq(seq) => return Ok(Rc::clone(seq)),
            Self::Undefined(_) => Vec::new(),
            Self::Dict(dict) => dict.entries().iter().map(|(key, _)| key.clone()).collect(),
            Self::Str(text) => {
                budget::check_room(text.len())?;
                let text = text.with_markup(false)?;
                let part = |(at, c): (usize, char)| text.part(at..at + c.len_utf8()).map(Self::Str);
                text.char_indices().map(part).collect::<Result<_>>()?
            }
            _ => return Err(self.cannot("be iterated")),
        };
        Seq::new(SeqKind::List, items)
    }

    pub fn to_vec(&self) -> Result<Vec<Self>> {
        Ok(self.iterate()?.read()?.to_vec())
    }

    pub fn check_hashable(&self) -> Result<()> {
        match self {
            Self::Seq(seq) if seq.kind() == SeqKind::Tuple => {
                seq.read()?.iter().try_for_each(Self::check_hashable)
            }
            Self::Seq(seq) if seq.kind() == SeqKind::List => Err(self.cannot("be a key")),
            Self::Dict(_) => Err(self.cannot("be a key")),
            _ => Ok(()),
        }
    }

    #[inline]
    pub fn equals(&self, other: &Self) -> Result<bool> {
        if let (Self::Str(left), Self::Str(right)) = (self, other) {
            budget::scan(left.len().min(right.len()))?;
            return Ok(**left == **right);
        }
        self.equals_other_than_text(other)
    }

    fn equals_other_than_text(&self, other: &Self) -> Result<bool> {
        Ok(match (self, other) {
            (Self::Undefined(_), Self::Undefined(_)) | (Self::None, Self::None) => true,
            (Self::BigInt(left), Self::BigInt(right)) => left == right,
            (Self::Seq(left), Self::Seq(right)) => {
                Rc::ptr_eq(left, right) || sequences_equal(left, right)?
            }
            (Self::Dict(left), Self::Dict(right)) => {
                if left.entries().len() != right.entries().len() {
                    return Ok(false);
                }
                budget::spend(left.entries().len())?;
                for (key, value) in left.entries() {
                    match right.get(key)? {
                        Some(twin) if value.equals(twin)? => {}
                        _ => return Ok(false),
                    }
                }
                true
            }
            (Self::Namespace(left), Self::Namespace(right)) => left == right,
            (Self::Macro(left), Self::Macro(right)) => std::ptr::eq(*left, *right),
            _ => self.order_as_numbers(other) == Some(Some(Ordering::Equal)),
        })
    }

    /// Nothing unless both are numbers, and then no order if one is NaN.
    fn order_as_numbers(&self, other: &Self) -> Option<Option<Ordering>> {
        if let (Some(left), Some(right)) = (self.as_int(), other.as_int()) {
            return Some(Some(left.cmp(&right)));
        }
        Some(self.as_float()?.partial_cmp(&other.as_float()?))
    }

    pub fn order(&self, other: &Self) -> Result<Option<Ordering>> {
        match (self, other) {
            (Self::Str(left), Self::Str(right)) => {
                budget::scan(left.len().min(right.len()))?;
                Ok(Some(str::cmp(left, right)))
            }
            (Self::Seq(left), Self::Seq(right)) if are_both_lists_or_tuples(left, right) => {
                for (left, right) in left.read()?.iter().zip(right.items()) {
                    if !left.equals(right)? {
                        return left.order(right);
                    }
                }
                Ok(Some(left.items().len().cmp(&right.items().len())))
            }
            _ => self
                .order_as_numbers(other)
                .ok_or_else(|| mismatch(self, "be compared with", other)),
        }
    }

    pub fn contains(&self, item: &Self) -> Result<bool> {
        match self {
            Self::Str(text) => {
                budget::scan(text.len())?;
                Ok(text.contains(&**item.string()?))
            }
            Self::Dict(dict) => Ok(dict.get(item)?.is_some()),
            _ => {
                let items = self.iterate()?;
                let mut seen = 0;
                while let Some(other) = items.next(seen) {
                    seen += 1;
                    if item.equals(other)? {
                        return budget::spend(seen).map(|()| true);
                    }
                }
                budget::spend(seen).map(|()| false)
            }
        }
    }

    #[inline]
    pub fn compare(&self, comparison: Comparison, other: &Self) -> Result<bool> {
        Ok(match comparison {
            Comparison::Equal => self.equals(other)?,
            Comparison::NotEqual => !self.equals(other)?,
            Comparison::In => other.contains(self)?,
            Comparison::NotIn => !other.contains(self)?,
            Comparison::Less => self.order(other)?.is_some_and(Ordering::is_lt),
            Comparison::AtMost => self.order(other)?.is_some_and(Ordering::is_le),
            Comparison::Greater => self.order(other)?.is_some_and(Ordering::is_gt),
            Comparison::AtLeast => self.order(other)?.is_some_and(Ordering::is_ge),
        })
    }

    pub fn calculate(&self, operator: Arithmetic, other: &Self) -> Result<Self> {
        if let (Some(left), Some(right)) = (self.as_int(), other.as_int()) {
            return with_integers(left, operator, right);
        }
        match (self, operator, other) {
            (Self::Str(left), Arithmetic::Add, Self::Str(right)) => {
                let is_markup = left.is_markup() || right.is_markup();
                let mut text = TracedText::default();
                for side in [left, right] {
                    match is_markup {
                        true => text.append(&side.escaped()?)?,
                        false => text.append(side)?,
                    }
                }
                Ok(Self::Str(text.finish_as(is_markup)))
            }
            (Self::Seq(left), Arithmetic::Add, Self::Seq(right))
                if are_both_lists_or_tuples(left, right) =>
            {
                budget::check_room(left.items().len() + right.items().len())?;
                Self::seq(left.kind(), [left.items(), right.items()].concat())
            }
            (Self::Str(format), Arithmetic::Remainder, _) => percent_format(format, other),
            (Self::Str(_) | Self::Seq(_), Arithmetic::Multiply, _) => self.repeated(other.int()?),
            (_, Arithmetic::Multiply, Self::Str(_) | Self::Seq(_)) => other.repeated(self.int()?),
            (Self::BigInt(_), ..) | (.., Self::BigInt(_)) => Err(too_large()),
            _ => match (self.as_float(), other.as_float()) {
                (Some(left), Some(right)) => with_floats(left, operator, right),
                _ if operator == Arithmetic::Add => Err(mismatch(self, "be added to", other)),
                _ => Err(mismatch(self, "be in a calculation with", other)),
            },
        }
    }

    fn repeated(&self, times: i64) -> Result<Self> {
        let times = usize::try_from(times).unwrap_or(0);
        match self {
            Self::Str(piece) => {
                Str::build(piece.is_markup(), |text| text.repeat(piece, times)).map(Self::Str)
            }
            Self::Seq(seq) if are_both_lists_or_tuples(seq, seq) => {
                let len = seq.items().len().saturating_mul(times);
                budget::check_room(len)?;
                let items = seq.items().iter().cycle().take(len).cloned();
                Self::seq(seq.kind(), items.collect())
            }
            _ => Err(self.cannot("be repeated")),
        }
    }
}

fn are_both_lists_or_tuples(left: &Seq<'_>, right: &Seq<'_>) -> bool {
    matches!(left.kind(), SeqKind::List | SeqKind::Tuple) && left.kind() == right.kind()
}

fn sequences_equal<'a>(left: &Rc<Seq<'a>>, right: &Rc<Seq<'a>>) -> Result<bool> {
    let is_alike = match left.kind() {
        SeqKind::Generator | SeqKind::View("dict_values") => false,
        SeqKind::View(_) => left.kind() == right.kind(),
        kind => discriminant(&kind) == discriminant(&right.kind()),
    };
    if !is_alike || left.items().len() != right.items().len() {
        return Ok(false);
    }
    for (item, twin) in left.read()?.iter().zip(right.items()) {
        let is_matched = match left.kind() {
            SeqKind::View(_) => Value::Seq(Rc::clone(right)).contains(item)?,
            _ => item.equals(twin)?,
        };
        if !is_matched {
            return Ok(false);
        }
    }
    Ok(true)
}

#[cold]
fn mismatch(left: &Value<'_>, verb: &str, right: &Value<'_>) -> Error {
    match right {
        Value::Undefined(_) => right.cannot(&format!("{verb} a {}", left.type_name())),
        _ => left.cannot(&format!("{verb} a {}", right.type_name())),
    }
}

impl<'a> From<TracedText> for Value<'a> {
    fn from(text: TracedText) -> Self {
        Self::Str(text.finish())
    }
}
