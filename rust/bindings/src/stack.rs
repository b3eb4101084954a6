//! Encodings as arrays, with no Python list in between.

use numpy::{PyArrayDyn, PyArrayMethods};
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;

use crate::arguments::choose;
use crate::encoding::{Encoding, Field};
use crate::numpy_api::array;

const FIELDS: &[(&str, Field)] = &[
    ("ids", Field::Ids),
    ("type_ids", Field::TypeIds),
    ("attention_mask", Field::AttentionMask),
    ("special_tokens_mask", Field::SpecialTokensMask),
    ("offsets", Field::Offsets),
];

/// An attribute of each encoding, as one int64 array. None if they are empty or differ in length.
#[pyfunction]
pub fn stack_column<'py>(
    py: Python<'py>,
    encodings: Vec<PyRef<'py, Encoding>>,
    attribute: &str,
) -> PyResult<Option<Bound<'py, PyArrayDyn<i64>>>> {
    let field = choose("attribute", attribute, FIELDS)?;
    let width = encodings.first().map_or(0, |first| first.__len__());
    if width == 0 || encodings.iter().any(|encoding| encoding.__len__() != width) {
        return Ok(None);
    }
    let mut shape = vec![encodings.len(), width];
    if field == Field::Offsets {
        shape.push(2);
    }
    let mut values = Vec::new();
    values
        .try_reserve_exact(shape.iter().product())
        .map_err(|_| PyMemoryError::new_err(format!("no memory for an array of {shape:?}")))?;
    for encoding in &encodings {
        encoding.append_field(py, field, &mut values)?;
    }
    array(py, values)?.reshape(shape).map(Some)
}
