//! Normalizers, which rewrite the text.

use std::sync::Arc;

use super::{Custom, CustomNormalizer, SentencePieceNormalizer};

#[derive(Clone, Debug, PartialEq)]
pub enum Normalizer {
    Nfc,
    Nfd,
    Nfkc,
    Nfkd,
    /// A SentencePiece character map, applied grapheme by grapheme.
    Precompiled(Arc<[u8]>),
    Bert(BertNormalizer),
    Lowercase,
    Strip {
        left: bool,
        right: bool,
    },
    StripAccents,
    Replace {
        pattern: Pattern,
        content: String,
    },
    Prepend(String),
    Nmt,
    ByteLevel,
    SentencePiece(Arc<SentencePieceNormalizer>),
    Sequence(Vec<Normalizer>),
    Custom(Custom<dyn CustomNormalizer>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BertNormalizer {
    pub clean_text: bool,
    pub handle_chinese_chars: bool,
    /// Follows `lowercase` when unset.
    pub strip_accents: Option<bool>,
    pub lowercase: bool,
}

impl BertNormalizer {
    pub fn strips_accents(self) -> bool {
        self.strip_accents.unwrap_or(self.lowercase)
    }
}

/// What to look for in a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pattern {
    Literal(String),
    /// In Oniguruma's syntax.
    Regex(String),
}

impl Normalizer {
    /// The normalizers in running order, with sequences flattened.
    pub fn steps(&self) -> Vec<&Self> {
        match self {
            Self::Sequence(parts) => parts.iter().flat_map(Self::steps).collect(),
            _ => vec![self],
        }
    }
}
