//! The parts of SentencePiece's behaviour that tokenizer.json can't express.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Model;

/// The character that SentencePiece writes for a space.
pub const SPACE_MARK: &str = "\u{2581}";

/// SentencePiece's whole normalizer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SentencePieceNormalizer {
    /// Applied by longest match, with no regard to graphemes. Empty if nothing is mapped.
    pub charsmap: Arc<[u8]>,
    /// Puts a space before a text that isn't empty.
    pub add_dummy_prefix: bool,
    /// Trims spaces, and keeps one of each run.
    pub remove_extra_whitespaces: bool,
    /// Writes spaces as [`SPACE_MARK`].
    pub escape_whitespaces: bool,
    /// The dummy space goes after the text instead.
    pub whitespace_as_suffix: bool,
    /// Pieces that the character map leaves alone. An added token among them is matched in the
    /// normalized text as it is written.
    pub user_defined: Vec<String>,
}

/// Makes a Unigram model add scores as SentencePiece does: in `f32`, over the whole text.
#[derive(Clone, Debug, PartialEq)]
pub struct SentencePieceScoring {
    pub unk_score: f32,
    /// The pieces that no text matches, in ascending order.
    pub unmatched: Vec<u32>,
}

/// Splits words for a model whose own vocabulary and rules can't say how.
///
/// SentencePiece merges through pieces that it never gives out, and some models number its pieces
/// with another vocabulary. Each piece is looked up by its text in the owning model, and one that
/// is missing there becomes that model's bytes or unknown token.
#[derive(Clone, Debug, PartialEq)]
pub struct Segmenter {
    pub model: Model,
    /// Pieces of `model` that are replaced with others, which together spell them.
    pub resplit: BTreeMap<u32, Vec<u32>>,
    /// Pieces of `model` that count as missing, though the owner has them.
    pub withheld: BTreeSet<u32>,
}

impl Segmenter {
    /// One that gives every piece of `model` as it is.
    pub fn new(model: Model) -> Self {
        Self {
            model,
            resplit: BTreeMap::new(),
            withheld: BTreeSet::new(),
        }
    }
}

/// SentencePiece's whole decoder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SentencePieceDecoder {
    pub leading_marks: LeadingMarks,
    /// The unknown piece, and the text that it decodes to.
    pub unknown: Option<(String, String)>,
    /// Whether `<0xNN>` pieces are bytes. Each byte that isn't part of a character gives U+FFFD.
    pub byte_fallback: bool,
    /// Runs over the decoded text.
    pub denormalizer: Option<SentencePieceNormalizer>,
}

/// What becomes of the space marks that start pieces before any text has been decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeadingMarks {
    Kept,
    FirstDropped,
    AllDropped,
}
