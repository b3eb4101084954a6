//! Token ids from Python.

use pyo3::buffer::{Element, PyBuffer};
use pyo3::exceptions::{PyOverflowError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::arguments::each;
use crate::error::wrong_type;
use crate::raw::plain_ids;

#[inline]
pub fn read_id(value: &Bound<'_, PyAny>) -> PyResult<u32> {
    value.extract().map_err(|error: PyErr| {
        if error.is_instance_of::<PyOverflowError>(value.py()) {
            let shown = value
                .str()
                .map_or_else(|_| "that large".into(), |text| text.to_string());
            PyOverflowError::new_err(format!("an id must be from 0 to {}, not {shown}", u32::MAX))
        } else if error.is_instance_of::<PyTypeError>(value.py()) {
            wrong_type("an id", "an integer", value)
        } else {
            error
        }
    })
}

/// Reads a list, an array or another iterable of ids.
pub fn read_ids(value: &Bound<'_, PyAny>) -> PyResult<Vec<u32>> {
    let quickly = match value.cast_exact::<PyList>() {
        Ok(list) => plain_ids(list),
        Err(_) => from_buffer::<u32>(value)
            .or_else(|| from_buffer::<i64>(value))
            .or_else(|| from_buffer::<i32>(value)),
    };
    quickly.map_or_else(|| each("ids", "item", value, |item| read_id(&item)), Ok)
}

fn from_buffer<T: Element + TryInto<u32>>(value: &Bound<'_, PyAny>) -> Option<Vec<u32>> {
    let buffer = PyBuffer::<T>::get(value).ok()?;
    // A longer format names a byte order, which may not be ours.
    if buffer.dimensions() != 1 || buffer.format().count_bytes() != 1 {
        return None;
    }
    let ids = buffer.to_vec(value.py()).ok()?;
    ids.into_iter().map(|id| id.try_into().ok()).collect()
}
