//! Truncation and padding, as stored settings and as options of one call.

use brisktok::internals::LengthScope;
use brisktok::internals::spec::{Direction, Padding, Truncation, TruncationStrategy};
use brisktok::{Pad, Truncate};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arguments::{choose, name_of};
use crate::error::wrong_type;

pub const DIRECTIONS: &[(&str, Direction)] =
    &[("left", Direction::Left), ("right", Direction::Right)];

pub const STRATEGIES: &[(&str, TruncationStrategy)] = &[
    ("longest_first", TruncationStrategy::LongestFirst),
    ("only_first", TruncationStrategy::OnlyFirst),
    ("only_second", TruncationStrategy::OnlySecond),
];

/// As pickles store them.
pub const SCOPES: &[(&str, LengthScope)] = &[
    ("all", LengthScope::AllCalls),
    ("drop-in", LengthScope::DropInCalls),
    ("none", LengthScope::NoCalls),
];

pub fn truncation_dict(py: Python<'_>, truncation: Truncation) -> PyResult<Bound<'_, PyDict>> {
    let dict = PyDict::new(py);
    dict.set_item("max_length", truncation.max_length)?;
    dict.set_item("stride", truncation.stride)?;
    dict.set_item("strategy", name_of(truncation.strategy, STRATEGIES))?;
    dict.set_item("direction", name_of(truncation.direction, DIRECTIONS))?;
    Ok(dict)
}

pub fn padding_dict<'py>(py: Python<'py>, padding: &Padding) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    dict.set_item("length", padding.length.fixed())?;
    dict.set_item("pad_to_multiple_of", padding.pad_to_multiple_of)?;
    dict.set_item("pad_id", padding.pad_id)?;
    dict.set_item("pad_token", &padding.pad_token)?;
    dict.set_item("pad_type_id", padding.pad_type_id)?;
    dict.set_item("direction", name_of(padding.direction, DIRECTIONS))?;
    Ok(dict)
}

/// Reads an option that is None, a name, or a bool: true for the first choice, false for the last.
fn switch<T: Copy>(
    name: &str,
    value: &Bound<'_, PyAny>,
    choices: &[(&str, T)],
) -> PyResult<Option<T>> {
    if value.is_none() {
        return Ok(None);
    }
    if let Ok(is_on) = value.extract::<bool>() {
        let choice = if is_on {
            choices.first()
        } else {
            choices.last()
        };
        return Ok(choice.map(|&(_, choice)| choice));
    }
    let refusal = |_| wrong_type("it", "a bool or a str", value);
    choose(name, value.extract().map_err(refusal)?, choices).map(Some)
}

pub fn read_truncate(value: &Bound<'_, PyAny>) -> PyResult<Option<Truncate>> {
    let choices = [
        ("longest_first", Truncate::LongestFirst),
        ("only_first", Truncate::OnlyFirst),
        ("only_second", Truncate::OnlySecond),
        ("do_not_truncate", Truncate::Off),
    ];
    switch("truncation", value, &choices)
}

pub fn read_pad(value: &Bound<'_, PyAny>) -> PyResult<Option<Pad>> {
    let choices = [
        ("longest", Pad::Longest),
        ("max_length", Pad::MaxLength),
        ("do_not_pad", Pad::Off),
    ];
    switch("padding", value, &choices)
}

pub fn side(name: &str, given: Option<&str>) -> PyResult<Option<Direction>> {
    given.map(|it| choose(name, it, DIRECTIONS)).transpose()
}
