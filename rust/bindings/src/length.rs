//! Truncation and padding, as stored settings and as options of one call.

use brisktok::internals::LengthScope;
use brisktok::internals::spec::{Direction, PadLength, Padding, Truncation, TruncationStrategy};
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
    dict.set_item("length", fixed_length(padding))?;
    dict.set_item("pad_to_multiple_of", padding.pad_to_multiple_of)?;
    dict.set_item("pad_id", padding.pad_id)?;
    dict.set_item("pad_token", &padding.pad_token)?;
    dict.set_item("pad_type_id", padding.pad_type_id)?;
    dict.set_item("direction", name_of(padding.direction, DIRECTIONS))?;
    Ok(dict)
}

fn fixed_length(padding: &Padding) -> Option<usize> {
    match padding.length {
        PadLength::Fixed(length) => Some(length),
        PadLength::BatchLongest => None,
    }
}

/// A `truncation` or `padding` option: on, off, or a strategy's name.
pub enum Switch {
    On,
    Off,
    Named(String),
}

impl FromPyObject<'_, '_> for Switch {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if let Ok(is_on) = value.extract::<bool>() {
            return Ok(if is_on { Self::On } else { Self::Off });
        }
        let name = value
            .extract()
            .map_err(|_| wrong_type("it", "a bool or a str", &value))?;
        Ok(Self::Named(name))
    }
}

impl Switch {
    pub fn truncation(self) -> PyResult<Truncate> {
        const NAMES: &[(&str, Truncate)] = &[
            ("longest_first", Truncate::LongestFirst),
            ("only_first", Truncate::OnlyFirst),
            ("only_second", Truncate::OnlySecond),
            ("do_not_truncate", Truncate::Off),
        ];
        match self {
            Self::On => Ok(Truncate::LongestFirst),
            Self::Off => Ok(Truncate::Off),
            Self::Named(name) => choose("truncation", &name, NAMES),
        }
    }

    pub fn padding(self) -> PyResult<Pad> {
        const NAMES: &[(&str, Pad)] = &[
            ("longest", Pad::Longest),
            ("max_length", Pad::MaxLength),
            ("do_not_pad", Pad::Off),
        ];
        match self {
            Self::On => Ok(Pad::Longest),
            Self::Off => Ok(Pad::Off),
            Self::Named(name) => choose("padding", &name, NAMES),
        }
    }
}

pub fn side(name: &str, given: Option<&str>) -> PyResult<Option<Direction>> {
    given
        .map(|given| choose(name, given, DIRECTIONS))
        .transpose()
}
