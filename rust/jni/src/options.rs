//! Reads the `int[]` that Java's `EncodeOptions` keeps.

use brisktok::{EncodeOptions, OffsetUnit, Pad, Result, Side, Truncate};

use crate::jvm::{Env, JInts};

/// The array's slots, in the order of `EncodeOptions.Slot`.
enum OptionSlot {
    AddSpecialTokens,
    SplitSpecialTokens,
    MaxLength,
    Truncation,
    TruncationSide,
    Stride,
    Padding,
    PadToMultipleOf,
    PaddingSide,
    PadId,
}

// In the order of Java's enums.
const TRUNCATIONS: [Truncate; 4] = [
    Truncate::Off,
    Truncate::LongestFirst,
    Truncate::OnlyFirst,
    Truncate::OnlySecond,
];
const PADDINGS: [Pad; 3] = [Pad::Off, Pad::Longest, Pad::MaxLength];
const SIDES: [Side; 2] = [Side::Left, Side::Right];

/// Java passes -1 for a number that wasn't set.
pub fn if_set(number: i32) -> Option<usize> {
    number.try_into().ok()
}

pub fn read(env: Env, slots: JInts) -> Result<EncodeOptions> {
    let slots = env.read_ints(slots)?;
    let get = |slot: OptionSlot| if_set(slots[slot as usize] as i32);
    Ok(EncodeOptions {
        add_special_tokens: get(OptionSlot::AddSpecialTokens) != Some(0),
        split_special_tokens: get(OptionSlot::SplitSpecialTokens).map(|flag| flag != 0),
        max_length: get(OptionSlot::MaxLength),
        truncation: get(OptionSlot::Truncation).map(|choice| TRUNCATIONS[choice]),
        truncation_side: get(OptionSlot::TruncationSide).map(|choice| SIDES[choice]),
        stride: get(OptionSlot::Stride),
        padding: get(OptionSlot::Padding).map(|choice| PADDINGS[choice]),
        pad_to_multiple_of: get(OptionSlot::PadToMultipleOf),
        padding_side: get(OptionSlot::PaddingSide).map(|choice| SIDES[choice]),
        pad_id: get(OptionSlot::PadId).map(|id| id as u32),
        offset_unit: OffsetUnit::Utf16,
        ..EncodeOptions::default()
    })
}
