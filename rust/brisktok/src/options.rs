//! What a caller may ask of one call.

pub use brisktok_core::spec::Direction as Side;

use crate::OffsetUnit;

/// Options for one call. They have transformers' names and meanings.
///
/// By default, special tokens are added and nothing is cut, whatever the tokenizer's file says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EncodeOptions {
    /// Whether the model's template puts its tokens around the text. On by default.
    pub add_special_tokens: bool,
    /// Whether special tokens written in the text are ordinary text, as they should be in text
    /// that you don't trust. By default they are matched, unless the format says otherwise.
    pub split_special_tokens: Option<bool>,
    /// The most tokens in a row, special ones included. Giving it turns truncation on, unless
    /// `padding` is [`Pad::MaxLength`]. An option that needs it falls back on the model's.
    pub max_length: Option<usize>,
    /// Which text of a pair is cut.
    pub truncation: Option<Truncate>,
    /// The end that is cut off. By default it is the model's, or else the right.
    pub truncation_side: Option<Side>,
    /// The tokens that each overflow window shares with the one before. None by default.
    pub stride: Option<usize>,
    /// The length that rows are padded to.
    pub padding: Option<Pad>,
    /// Rounds that length up.
    pub pad_to_multiple_of: Option<usize>,
    /// The end that is padded. By default it is the model's, or else the right.
    pub padding_side: Option<Side>,
    /// What to pad with, in place of [`Tokenizer::pad_id`](crate::Tokenizer::pad_id).
    pub pad_id: Option<u32>,
    /// The type id of padding. Zero by default.
    pub pad_type_id: Option<u32>,
    /// What offsets count. Bytes by default, so that they index a `str`.
    pub offset_unit: OffsetUnit,
}

impl Default for EncodeOptions {
    #[inline]
    fn default() -> Self {
        Self {
            add_special_tokens: true,
            split_special_tokens: None,
            max_length: None,
            truncation: None,
            truncation_side: None,
            stride: None,
            padding: None,
            pad_to_multiple_of: None,
            padding_side: None,
            pad_id: None,
            pad_type_id: None,
            offset_unit: OffsetUnit::Bytes,
        }
    }
}

/// How an input is cut to [`EncodeOptions::max_length`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Truncate {
    /// It isn't.
    Off,
    /// Tokens go from whichever text of a pair is longer.
    LongestFirst,
    /// Tokens go from the first text alone.
    OnlyFirst,
    /// Tokens go from the second text alone, as for a question and a passage.
    OnlySecond,
}

/// The length that rows are padded to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pad {
    /// They aren't padded.
    Off,
    /// That of the batch's longest row.
    Longest,
    /// [`EncodeOptions::max_length`].
    MaxLength,
}
