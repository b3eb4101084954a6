//! One pass over the file. The vocabulary and merges go straight into flat tables, and only the
//! small remainder becomes a tree of values.

use std::fmt::{self, Formatter};

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::node::syntax_error;
use crate::MergeList;
use brisktok_core::spec::{Vocab, VocabBuilder};
use brisktok_core::{Error, Result};

#[derive(Default)]
pub(super) struct RawDocument {
    pub fields: Map<String, Value>,
    pub model: Option<RawModel>,
}

#[derive(Default)]
pub(super) struct RawModel {
    pub fields: Map<String, Value>,
    pub vocab: Option<RawVocab>,
    pub merges: Option<MergeList>,
}

pub(super) struct RawVocab {
    pub tokens: Vocab,
    /// Set if the vocabulary was a list of pieces with scores, and not a map.
    pub scores: Option<Vec<f64>>,
}

pub(super) fn read_document(json: &str) -> Result<RawDocument> {
    run(json, |input, place| {
        input.deserialize_map(DocumentVisitor(place))
    })
}

pub(super) fn read_model(json: &str) -> Result<RawModel> {
    run(json, |input, place| {
        Any(ModelVisitor(place)).deserialize(input)
    })
}

/// Reads an object of tokens and their ids.
#[cfg(feature = "formats")]
pub(crate) fn read_vocab(json: &str) -> Result<Vocab> {
    Ok(run(json, |input, _| input.deserialize_map(VocabVisitor))?.tokens)
}

type JsonInput<'a> = serde_json::Deserializer<serde_json::de::StrRead<'a>>;

/// `read` keeps its second argument set to the JSON path that it is in.
fn run<T>(
    json: &str,
    read: impl FnOnce(&mut JsonInput<'_>, &mut &'static str) -> serde_json::Result<T>,
) -> Result<T> {
    let mut input = JsonInput::from_str(json);
    let mut place = "";
    let result = read(&mut input, &mut place).and_then(|value| input.end().map(|()| value));
    result.map_err(|error| match (error.is_data(), place) {
        (false, _) => syntax_error(&error),
        (true, "") => Error::invalid(format!("{error}; check that this is the right JSON file")),
        (true, place) => Error::invalid(error.to_string()).at(place),
    })
}

/// Gives a visitor whichever kind of value comes next.
struct Any<V>(V);

impl<'de, V: Visitor<'de>> DeserializeSeed<'de> for Any<V> {
    type Value = V::Value;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<V::Value, D::Error> {
        input.deserialize_any(self.0)
    }
}

/// Lends the next string to a function, so that nothing is allocated for it.
struct WithStr<F>(F);

impl<'de, F: FnOnce(&str) -> Result<()>> DeserializeSeed<'de> for WithStr<F> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_str(self)
    }
}

impl<F: FnOnce(&str) -> Result<()>> Visitor<'_> for WithStr<F> {
    type Value = ();

    fn expecting(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str("a token as a string")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.0(text).map_err(E::custom)
    }
}

struct DocumentVisitor<'a>(&'a mut &'static str);

impl<'de> Visitor<'de> for DocumentVisitor<'_> {
    type Value = RawDocument;

    fn expecting(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str("a tokenizer as an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<RawDocument, A::Error> {
        let mut document = RawDocument::default();
        while let Some(key) = map.next_key::<String>()? {
            if key == "model" {
                *self.0 = "model";
                document.model = Some(map.next_value_seed(Any(ModelVisitor(self.0)))?);
            } else {
                document.fields.insert(key, map.next_value()?);
            }
        }
        Ok(document)
    }
}

struct ModelVisitor<'a>(&'a mut &'static str);

impl<'de> Visitor<'de> for ModelVisitor<'_> {
    type Value = RawModel;

    fn expecting(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str("a model as an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<RawModel, A::Error> {
        let mut model = RawModel::default();
        while let Some(key) = map.next_key::<String>()? {
            if key == "vocab" {
                *self.0 = "model.vocab";
                model.vocab = Some(map.next_value_seed(Any(VocabVisitor))?);
            } else if key == "merges" {
                *self.0 = "model.merges";
                model.merges = map.next_value_seed(Any(MergesVisitor))?;
            } else {
                model.fields.insert(key, map.next_value()?);
            }
        }
        Ok(model)
    }
}

struct VocabVisitor;

impl<'de> Visitor<'de> for VocabVisitor {
    type Value = RawVocab;

    fn expecting(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str("a vocabulary of tokens with their ids or scores")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<RawVocab, A::Error> {
        let mut tokens = VocabBuilder::default();
        let mut token = String::new();
        while let Some(()) = map.next_key_seed(WithStr(|key: &str| {
            key.clone_into(&mut token);
            Ok(())
        }))? {
            let id = map.next_value_seed(Any(IdVisitor(&token)))?;
            tokens.add(&token, id).map_err(de::Error::custom)?;
        }
        Ok(RawVocab {
            tokens: tokens.into_map().map_err(de::Error::custom)?,
            scores: None,
        })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<RawVocab, A::Error> {
        let mut tokens = VocabBuilder::default();
        let mut scores = Vec::new();
        while let Some(score) = list.next_element_seed(Any(PieceVisitor(&mut tokens)))? {
            scores.push(score);
        }
        Ok(RawVocab {
            tokens: tokens.into_list(),
            scores: Some(scores),
        })
    }
}

struct IdVisitor<'a>(&'a str);

impl Visitor<'_> for IdVisitor<'_> {
    type Value = u32;

    fn expecting(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "the id of {:?} as a whole number from 0 to 2^32 - 1",
            self.0
        )
    }

    fn visit_u64<E: de::Error>(self, id: u64) -> Result<u32, E> {
        id.try_into()
            .map_err(|_| E::invalid_value(de::Unexpected::Unsigned(id), &self))
    }
}

fn pair<T, E: de::Error>(second: Option<T>, third: Option<de::IgnoredAny>) -> Result<T, E> {
    let problem = "an entry does not have exactly two items; correct or remove the one";
    second
        .filter(|_| third.is_none())
        .ok_or_else(|| E::custom(problem))
}

struct PieceVisitor<'a>(&'a mut VocabBuilder);

impl<'de> Visitor<'de> for PieceVisitor<'_> {
    type Value = f64;

    fn expecting(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str("[piece, score]")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<f64, A::Error> {
        items.next_element_seed(WithStr(|piece: &str| self.0.push(piece)))?;
        pair(items.next_element()?, items.next_element()?)
    }
}

struct MergesVisitor;

impl<'de> Visitor<'de> for MergesVisitor {
    type Value = Option<MergeList>;

    fn expecting(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str("a list of merges")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut merges = MergeList::default();
        while let Some(()) = list.next_element_seed(Any(MergeVisitor(&mut merges)))? {}
        Ok(Some(merges))
    }
}

struct MergeVisitor<'a>(&'a mut MergeList);

impl<'de> Visitor<'de> for MergeVisitor<'_> {
    type Value = ();

    fn expecting(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str("a merge as \"left right\" or [left, right]")
    }

    fn visit_str<E: de::Error>(self, line: &str) -> Result<(), E> {
        self.0.push_line(line).map_err(E::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let mut side = || items.next_element_seed(WithStr(|token: &str| self.0.push_token(token)));
        side()?;
        pair(side()?, items.next_element()?)
    }
}
