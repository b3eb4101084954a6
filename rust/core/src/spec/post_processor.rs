//! Post-processors, which put special tokens around the sequences.

use std::collections::BTreeMap;

use super::ByteLevel;

#[derive(Clone, Debug, PartialEq)]
pub enum PostProcessor {
    Template(Template),
    Bert {
        sep: (String, u32),
        cls: (String, u32),
    },
    Roberta {
        sep: (String, u32),
        cls: (String, u32),
        trim_offsets: bool,
        add_prefix_space: bool,
    },
    ByteLevel(ByteLevel),
    Sequence(Vec<PostProcessor>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Template {
    pub single: Vec<TemplatePiece>,
    pub pair: Vec<TemplatePiece>,
    /// By the name that pieces use.
    pub special_tokens: BTreeMap<String, SpecialToken>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TemplatePiece {
    Sequence { id: SequenceId, type_id: u32 },
    SpecialToken { id: String, type_id: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SequenceId {
    A,
    B,
}

/// One name in a template, which may stand for several tokens.
#[derive(Clone, Debug, PartialEq)]
pub struct SpecialToken {
    pub id: String,
    pub ids: Vec<u32>,
    pub tokens: Vec<String>,
}

impl PostProcessor {
    /// The post-processors in running order, with sequences flattened.
    pub fn steps(&self) -> Vec<&Self> {
        match self {
            Self::Sequence(parts) => parts.iter().flat_map(Self::steps).collect(),
            _ => vec![self],
        }
    }
}
