//! Reads the `int[]` that Java's `EncodeOptions` keeps.

use brisktok::{EncodeOptions, OffsetUnit, Pad, Result, Side, Truncate};

use crate::jvm::{Env, JInts};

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

/// The fields are read in the order of `EncodeOptions.Slot`.
pub fn read(env: Env, slots: JInts) -> Result<EncodeOptions> {
    let mut slots = env.read_ints(slots)?.into_iter();
    let mut next = || if_set(slots.next()? as i32);
    Ok(EncodeOptions {
        add_special_tokens: next() != Some(0),
        split_special_tokens: next().map(|flag| flag != 0),
        max_length: next(),
        truncation: next().map(|choice| TRUNCATIONS[choice]),
        truncation_side: next().map(|choice| SIDES[choice]),
        stride: next(),
        padding: next().map(|choice| PADDINGS[choice]),
        pad_to_multiple_of: next(),
        padding_side: next().map(|choice| SIDES[choice]),
        pad_id: next().map(|id| id as u32),
        offset_unit: OffsetUnit::Utf16,
        ..EncodeOptions::default()
    })
}
