//! Truncation and padding, as stored settings and as options of one call.

use brisktok::Options;
use brisktok::spec::{Direction, PadLength, Padding, Spec, Truncation, TruncationStrategy};
use pyo3::exceptions::PyValueError;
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

fn side(name: &str, given: Option<&str>, stored: Option<Direction>) -> PyResult<Direction> {
    given.map_or(Ok(stored.unwrap_or(Direction::Right)), |given| {
        choose(name, given, DIRECTIONS)
    })
}

/// The options that every call which gives arrays takes. None stands for the stored setting.
pub struct CallOptions<'a> {
    pub add_special_tokens: bool,
    pub split_special_tokens: Option<bool>,
    pub truncation: Option<Switch>,
    pub max_length: Option<usize>,
    pub stride: Option<usize>,
    pub truncation_side: Option<&'a str>,
}

impl CallOptions<'_> {
    /// The core's options, without padding. `pads_to_max_length` says that `max_length` has a use
    /// even if nothing is truncated.
    pub fn resolve<'t>(
        &self,
        tokenizer: &'t brisktok::Tokenizer,
        pads_to_max_length: bool,
    ) -> PyResult<Options<'t>> {
        let mut options = tokenizer.options();
        options.add_special_tokens = self.add_special_tokens;
        options.split_special_tokens = self
            .split_special_tokens
            .unwrap_or(options.split_special_tokens);
        options.truncation = self.truncation(options.truncation, pads_to_max_length)?;
        options.padding = None;
        Ok(options)
    }

    fn truncation(
        &self,
        stored: Option<Truncation>,
        pads_to_max_length: bool,
    ) -> PyResult<Option<Truncation>> {
        let direction = side(
            "truncation_side",
            self.truncation_side,
            stored.map(|s| s.direction),
        )?;
        let strategy = match (&self.truncation, stored) {
            (Some(Switch::Off), _) => return Ok(None),
            (Some(Switch::Named(name)), _) if name == "do_not_truncate" => return Ok(None),
            (Some(Switch::Named(name)), _) => choose("truncation", name, STRATEGIES)?,
            (None, Some(stored)) => stored.strategy,
            (None, None) if self.max_length.is_none() || pads_to_max_length => return Ok(None),
            (None, None) | (Some(Switch::On), _) => TruncationStrategy::LongestFirst,
        };
        let max_length = self.max_length.or(stored.map(|stored| stored.max_length));
        let max_length = max_length.ok_or_else(|| needs_max_length("truncation"))?;
        let stride = self
            .stride
            .or(stored.map(|stored| stored.stride))
            .unwrap_or(0);
        Ok(Some(Truncation {
            max_length,
            strategy,
            stride,
            direction,
        }))
    }
}

fn needs_max_length(what: &str) -> PyErr {
    PyValueError::new_err(format!(
        "{what} needs a length, and none is stored; pass max_length"
    ))
}

/// The padding options of one call. None stands for the stored setting.
pub struct PadOptions<'a> {
    pub padding: Option<Switch>,
    pub max_length: Option<usize>,
    pub pad_to_multiple_of: Option<usize>,
    pub padding_side: Option<&'a str>,
    pub pad_id: Option<u32>,
    pub pad_type_id: Option<u32>,
}

impl PadOptions<'_> {
    pub fn pads_to_max_length(&self) -> bool {
        matches!(&self.padding, Some(Switch::Named(name)) if name == "max_length")
    }

    /// With nothing stored or asked for, rows are padded to the longest.
    pub fn resolve(&self, spec: &Spec, pad_id: u32) -> PyResult<Option<Padding>> {
        const NAMES: &[(&str, bool)] = &[
            ("longest", true),
            ("max_length", true),
            ("do_not_pad", false),
        ];
        let stored = spec.padding.as_ref();
        let direction = side(
            "padding_side",
            self.padding_side,
            stored.map(|s| s.direction),
        )?;
        let stored_length = stored.and_then(fixed_length);
        let length = match &self.padding {
            Some(Switch::Off) => return Ok(None),
            Some(Switch::Named(name)) if !choose("padding", name, NAMES)? => return Ok(None),
            Some(_) if self.pads_to_max_length() => {
                let truncated = spec.truncation.map(|truncation| truncation.max_length);
                let length = self.max_length.or(stored_length).or(truncated);
                Some(length.ok_or_else(|| needs_max_length("padding=\"max_length\""))?)
            }
            Some(_) => None,
            None => stored_length,
        };
        Ok(Some(Padding {
            length: length.map_or(PadLength::BatchLongest, PadLength::Fixed),
            direction,
            pad_to_multiple_of: self
                .pad_to_multiple_of
                .or(stored.and_then(|s| s.pad_to_multiple_of)),
            pad_id,
            pad_type_id: self
                .pad_type_id
                .or(stored.map(|s| s.pad_type_id))
                .unwrap_or(0),
            pad_token: String::new(),
        }))
    }
}
