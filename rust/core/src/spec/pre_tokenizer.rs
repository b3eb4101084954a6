//! Pre-tokenizers, which cut the text into words.

use super::{Custom, CustomPreTokenizer, Pattern};

#[derive(Clone, Debug, PartialEq)]
pub enum PreTokenizer {
    ByteLevel(ByteLevel),
    Metaspace(Metaspace),
    Split {
        pattern: Pattern,
        behavior: SplitBehavior,
        invert: bool,
    },
    Bert,
    Whitespace,
    WhitespaceSplit,
    Digits {
        individual: bool,
    },
    Punctuation(SplitBehavior),
    CharDelimiterSplit(char),
    UnicodeScripts,
    FixedLength(usize),
    Sequence(Vec<PreTokenizer>),
    Custom(Custom<dyn CustomPreTokenizer>),
}

/// The settings that the byte-level pre-tokenizer, post-processor and decoder share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByteLevel {
    pub add_prefix_space: bool,
    pub trim_offsets: bool,
    pub use_regex: bool,
}

/// The settings that the Metaspace pre-tokenizer and decoder share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Metaspace {
    pub replacement: char,
    pub prepend_scheme: PrependScheme,
    pub split: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PrependScheme {
    Always,
    /// Only at the very start of the original text.
    First,
    Never,
}

/// What becomes of the text that a split pattern matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SplitBehavior {
    Removed,
    Isolated,
    MergedWithPrevious,
    MergedWithNext,
    Contiguous,
}

impl SplitBehavior {
    /// Whether a delimiter, or the text between two, stays in one piece with what it follows.
    pub(crate) fn joins(self, follows_delimiter: Option<bool>, is_delimiter: bool) -> bool {
        match self {
            Self::Removed | Self::Isolated => false,
            Self::MergedWithPrevious => is_delimiter && follows_delimiter == Some(false),
            Self::MergedWithNext => !is_delimiter && follows_delimiter == Some(true),
            Self::Contiguous => follows_delimiter == Some(is_delimiter),
        }
    }
}

impl PreTokenizer {
    /// The pre-tokenizers in running order, with sequences flattened.
    pub fn steps(&self) -> Vec<&Self> {
        match self {
            Self::Sequence(parts) => parts.iter().flat_map(Self::steps).collect(),
            _ => vec![self],
        }
    }
}
