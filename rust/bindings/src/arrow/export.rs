//! Lending a flat batch's NumPy arrays out as an Arrow list array.

use std::panic::AssertUnwindSafe;
use std::ptr::NonNull;
use std::sync::Arc;

use arrow_buffer::Buffer;
use arrow_data::ArrayData;
use arrow_data::ffi::FFI_ArrowArray;
use arrow_schema::ffi::FFI_ArrowSchema;
use arrow_schema::{ArrowError, DataType, Field};
use numpy::{Element, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

pub type Capsules<'py> = (Bound<'py, PyCapsule>, Bound<'py, PyCapsule>);

/// The schema and the array of a `large_list<uint32>`.
pub fn list_capsules<'py>(
    ids: PyReadonlyArray1<'py, u32>,
    starts: PyReadonlyArray1<'py, i64>,
) -> PyResult<Capsules<'py>> {
    let refuse = |error: ArrowError| PyValueError::new_err(error.to_string());
    let tokens = ids.as_slice()?.len();
    let rows = starts.as_slice()?.len().saturating_sub(1);
    let values = ArrayData::builder(DataType::UInt32)
        .len(tokens)
        .add_buffer(lend(&ids)?);
    let kind = DataType::new_large_list(DataType::UInt32, true);
    let schema = FFI_ArrowSchema::try_from(Field::new("", kind.clone(), true)).map_err(refuse)?;
    let lists = ArrayData::builder(kind)
        .len(rows)
        .add_buffer(lend(&starts)?);
    let lists = lists
        .add_child_data(values.build().map_err(refuse)?)
        .build()
        .map_err(refuse)?;
    Ok((
        PyCapsule::new_with_value(ids.py(), schema, c"arrow_schema")?,
        PyCapsule::new_with_value(ids.py(), FFI_ArrowArray::new(&lists), c"arrow_array")?,
    ))
}

fn lend<T: Element>(array: &PyReadonlyArray1<'_, T>) -> PyResult<Buffer> {
    let items = array.as_slice()?;
    let owner = Arc::new(AssertUnwindSafe(array.as_any().clone().unbind()));
    // SAFETY: the buffer holds a reference to the array, and NumPy neither frees nor moves the
    // memory of an array that is referred to.
    Ok(unsafe {
        Buffer::from_custom_allocation(NonNull::from(items).cast(), size_of_val(items), owner)
    })
}
