//! Truncation and padding.

use super::JsonNode;
use super::tree::{Tree, name_of, object};
use brisktok_core::Result;
use brisktok_core::limits::MAX_PADDED_LENGTH;
use brisktok_core::spec::{Direction, PadLength, Padding, Truncation, TruncationStrategy};

const DIRECTIONS: &[(&str, Direction)] = &[("Left", Direction::Left), ("Right", Direction::Right)];

const STRATEGIES: &[(&str, TruncationStrategy)] = &[
    ("LongestFirst", TruncationStrategy::LongestFirst),
    ("OnlyFirst", TruncationStrategy::OnlyFirst),
    ("OnlySecond", TruncationStrategy::OnlySecond),
];

pub(super) fn read_truncation(node: &JsonNode<'_>) -> Result<Truncation> {
    let direction = node.get("direction");
    let direction = direction.one_of_or(DIRECTIONS, Direction::Right)?;
    Ok(Truncation {
        max_length: node.get("max_length").whole()?,
        strategy: node.get("strategy").one_of(STRATEGIES)?,
        stride: node.get("stride").whole()?,
        direction,
    })
}

pub(super) fn write_truncation(truncation: &Truncation) -> Tree<'_> {
    object!(
        "direction": name_of(truncation.direction, DIRECTIONS),
        "max_length": truncation.max_length,
        "strategy": name_of(truncation.strategy, STRATEGIES),
        "stride": truncation.stride,
    )
}

pub(super) fn read_padding(node: &JsonNode<'_>) -> Result<Padding> {
    let strategy = node.get("strategy");
    let length = match strategy.get("Fixed").optional(read_length)? {
        Some(length) => PadLength::Fixed(length),
        None if strategy.str().is_ok_and(|name| name == "BatchLongest") => PadLength::BatchLongest,
        None => return Err(strategy.expected(r#""BatchLongest" or {"Fixed": length}"#)),
    };
    Ok(Padding {
        length,
        direction: node.get("direction").one_of(DIRECTIONS)?,
        pad_to_multiple_of: node.get("pad_to_multiple_of").optional(read_length)?,
        pad_id: node.get("pad_id").whole()?,
        pad_type_id: node.get("pad_type_id").whole()?,
        pad_token: node.get("pad_token").string()?,
    })
}

fn read_length(node: &JsonNode<'_>) -> Result<usize> {
    match node.whole()? {
        length if length <= MAX_PADDED_LENGTH => Ok(length),
        _ => Err(node.expected(format_args!(
            "a length within the limit of {MAX_PADDED_LENGTH}"
        ))),
    }
}

pub(super) fn write_padding(padding: &Padding) -> Tree<'_> {
    let strategy = match padding.length {
        PadLength::BatchLongest => "BatchLongest".into(),
        PadLength::Fixed(length) => object!("Fixed": length),
    };
    object!(
        "strategy": strategy,
        "direction": name_of(padding.direction, DIRECTIONS),
        "pad_to_multiple_of": padding.pad_to_multiple_of,
        "pad_id": padding.pad_id,
        "pad_type_id": padding.pad_type_id,
        "pad_token": &padding.pad_token,
    )
}
