//! JSON to be written, with its keys in order and its large parts borrowed.

use serde::{Serialize, Serializer};

use brisktok_core::spec::{Merge, Unigram, Vocab};
use brisktok_core::{Error, Result};

#[derive(Clone)]
pub(crate) enum Tree<'a> {
    Null,
    Flag(bool),
    Whole(u64),
    Float(f32),
    Text(std::borrow::Cow<'a, str>),
    List(Vec<Tree<'a>>),
    Object(Vec<(&'a str, Tree<'a>)>),
    /// JSON that is already written.
    #[cfg(feature = "export")]
    Raw(Box<serde_json::value::RawValue>),
    /// An object of tokens and ids, in id order.
    Vocab(&'a Vocab),
    /// A list of `[piece, score]`.
    Pieces(&'a Unigram),
    /// A list of `[left, right]`.
    Merges(&'a Vocab, Vec<Merge>),
}

/// `object!("key": value, ...)`, where each value converts into a [`Tree`].
macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {
        $crate::json::tree::Tree::Object(vec![$(($key, $value.into())),*])
    };
}
pub(crate) use object;

/// The name that `choices` gives to `value`.
pub(crate) fn name_of<'a, T: PartialEq>(value: T, choices: &[(&'a str, T)]) -> Option<&'a str> {
    Some(choices.iter().find(|(_, choice)| *choice == value)?.0)
}

impl<'a> Tree<'a> {
    pub fn list<T: Into<Self>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }

    #[cfg(feature = "export")]
    pub fn of(value: &impl Serialize) -> Result<Self> {
        let json = serde_json::value::to_raw_value(value);
        json.map(Self::Raw)
            .map_err(|error| Error::invalid(error.to_string()))
    }

    pub fn try_list(items: impl IntoIterator<Item = Result<Self>>) -> Result<Self> {
        items.into_iter().collect::<Result<_>>().map(Self::List)
    }

    /// This object with more fields at its end.
    pub fn with(mut self, more: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        if let Self::Object(fields) = &mut self {
            fields.extend(more);
        }
        self
    }

    pub fn to_json(&self, pretty: bool) -> Result<String> {
        if pretty {
            serde_json::to_string_pretty(self)
        } else {
            serde_json::to_string(self)
        }
        .map_err(|error| Error::invalid(error.to_string()))
    }
}

impl Serialize for Tree<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => out.serialize_none(),
            Self::Flag(flag) => out.serialize_bool(*flag),
            Self::Whole(number) => out.serialize_u64(*number),
            Self::Float(number) => out.serialize_f32(*number),
            Self::Text(text) => out.serialize_str(text),
            Self::List(items) => out.collect_seq(items),
            Self::Object(fields) => out.collect_map(fields.iter().map(|(key, value)| (key, value))),
            #[cfg(feature = "export")]
            Self::Raw(json) => json.serialize(out),
            Self::Vocab(vocab) => out.collect_map(vocab.iter_by_id()),
            Self::Pieces(model) => {
                let pieces = model.vocab.iter().map(|(piece, _)| piece);
                out.collect_seq(pieces.zip(&*model.scores))
            }
            Self::Merges(vocab, merges) => {
                let pair = |merge: &Merge| (vocab.token(merge.left), vocab.token(merge.right));
                out.collect_seq(merges.iter().map(pair))
            }
        }
    }
}

macro_rules! conversions {
    ($($from:ty => |$value:ident| $tree:expr,)*) => {$(
        impl<'a> From<$from> for Tree<'a> {
            fn from($value: $from) -> Self {
                $tree
            }
        }
    )*};
}

conversions! {
    bool => |flag| Self::Flag(flag),
    u32 => |number| Self::Whole(number.into()),
    usize => |number| Self::Whole(number as u64),
    f32 => |number| Self::Float(number),
    char => |character| character.to_string().into(),
    String => |text| Self::Text(text.into()),
    &'a str => |text| Self::Text(text.into()),
    &'a String => |text| Self::Text(text.into()),
}

impl<'a, T: Into<Tree<'a>>> From<Option<T>> for Tree<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
