//! The options of the encoding calls. Choices are integers, since C can put anything in an enum.

use brisktok::{EncodeOptions, Pad, Result, Side, Truncate};

use crate::error::invalid;

/// Nothing is cut, whatever `max_length` is.
pub const BRISKTOK_TRUNCATE_OFF: u32 = 1;
/// Tokens go from whichever text of a pair is longer.
pub const BRISKTOK_TRUNCATE_LONGEST_FIRST: u32 = 2;
pub const BRISKTOK_TRUNCATE_ONLY_FIRST: u32 = 3;
pub const BRISKTOK_TRUNCATE_ONLY_SECOND: u32 = 4;

pub const BRISKTOK_PAD_OFF: u32 = 1;
/// Rows are padded to the longest of the batch.
pub const BRISKTOK_PAD_LONGEST: u32 = 2;
/// Rows are padded to `max_length`. They are cut only if `truncation` is set too.
pub const BRISKTOK_PAD_MAX_LENGTH: u32 = 3;

pub const BRISKTOK_SIDE_LEFT: u32 = 1;
pub const BRISKTOK_SIDE_RIGHT: u32 = 2;

/// Special tokens written in the text become their ids.
pub const BRISKTOK_SPECIAL_MATCH: u32 = 1;
/// They are ordinary text, as they should be in text that you don't trust.
pub const BRISKTOK_SPECIAL_AS_TEXT: u32 = 2;

/// Options for one call. Zero is every field's default: special tokens are added, and nothing is
/// cut, whatever the tokenizer's file says.
#[repr(C)]
pub struct BrisktokEncodeOptions {
    /// The most tokens in a row, special ones included. It turns truncation on, unless `padding` is
    /// BRISKTOK_PAD_MAX_LENGTH. An option that needs it falls back on the model's.
    pub max_length: usize,
    /// The tokens that each overflow window shares with the one before.
    pub stride: usize,
    /// Rounds the padded length up.
    pub pad_to_multiple_of: usize,
    /// A BRISKTOK_TRUNCATE_ value.
    pub truncation: u32,
    /// A BRISKTOK_SIDE_ value. By default it is the model's, or else the right.
    pub truncation_side: u32,
    /// A BRISKTOK_PAD_ value.
    pub padding: u32,
    /// A BRISKTOK_SIDE_ value. By default it is the model's, or else the right.
    pub padding_side: u32,
    /// A BRISKTOK_SPECIAL_ value. By default they match, unless the format says otherwise.
    pub special_tokens_in_text: u32,
    /// What to pad with, if `has_pad_id`.
    pub pad_id: u32,
    pub has_pad_id: bool,
    /// Leaves out the tokens that the model's template puts around the text.
    pub omit_special_tokens: bool,
}

pub(crate) fn unless_zero(number: usize) -> Option<usize> {
    (number != 0).then_some(number)
}

const TRUNCATIONS: &[(u32, Truncate)] = &[
    (BRISKTOK_TRUNCATE_OFF, Truncate::Off),
    (BRISKTOK_TRUNCATE_LONGEST_FIRST, Truncate::LongestFirst),
    (BRISKTOK_TRUNCATE_ONLY_FIRST, Truncate::OnlyFirst),
    (BRISKTOK_TRUNCATE_ONLY_SECOND, Truncate::OnlySecond),
];
const PADDINGS: &[(u32, Pad)] = &[
    (BRISKTOK_PAD_OFF, Pad::Off),
    (BRISKTOK_PAD_LONGEST, Pad::Longest),
    (BRISKTOK_PAD_MAX_LENGTH, Pad::MaxLength),
];
const SIDES: &[(u32, Side)] = &[
    (BRISKTOK_SIDE_LEFT, Side::Left),
    (BRISKTOK_SIDE_RIGHT, Side::Right),
];
const SPLITS: &[(u32, bool)] = &[
    (BRISKTOK_SPECIAL_MATCH, false),
    (BRISKTOK_SPECIAL_AS_TEXT, true),
];

/// The choice with this number, or none for zero.
fn choose<T: Copy>(name: &str, number: u32, choices: &[(u32, T)]) -> Result<Option<T>> {
    let choice = choices.iter().find(|choice| choice.0 == number);
    if choice.is_none() && number != 0 {
        let message = format!("{name} is {number}; use one of its constants, or zero");
        return Err(invalid(message));
    }
    Ok(choice.map(|choice| choice.1))
}

pub(crate) fn read(options: Option<&BrisktokEncodeOptions>) -> Result<EncodeOptions> {
    let Some(options) = options else {
        return Ok(EncodeOptions::default());
    };
    let in_text = options.special_tokens_in_text;
    Ok(EncodeOptions {
        add_special_tokens: !options.omit_special_tokens,
        split_special_tokens: choose("special_tokens_in_text", in_text, SPLITS)?,
        max_length: unless_zero(options.max_length),
        truncation: choose("truncation", options.truncation, TRUNCATIONS)?,
        truncation_side: choose("truncation_side", options.truncation_side, SIDES)?,
        stride: unless_zero(options.stride),
        padding: choose("padding", options.padding, PADDINGS)?,
        pad_to_multiple_of: unless_zero(options.pad_to_multiple_of),
        padding_side: choose("padding_side", options.padding_side, SIDES)?,
        pad_id: options.has_pad_id.then_some(options.pad_id),
        ..EncodeOptions::default()
    })
}
