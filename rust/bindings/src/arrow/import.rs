//! Taking over the arrays that an object exports.

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::ffi_stream::{ArrayStreamReader, FFI_ArrowArrayStream};
use arrow_array::{ArrayReader, ArrayRef, make_array};
use arrow_schema::{ArrowError, DataType};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

/// The object's chunks, if `check` passes their type. `None` if it exports nothing.
///
/// Their buffers are as large as they say, but what is in those has yet to be validated.
pub(super) fn import(
    object: &Bound<'_, PyAny>,
    check: impl FnOnce(&DataType) -> PyResult<()>,
) -> PyResult<Option<Vec<ArrayRef>>> {
    if let Some(export) = object.getattr_opt("__arrow_c_array__")? {
        let (schema, array): (Bound<'_, PyCapsule>, Bound<'_, PyCapsule>) =
            export.call0()?.extract()?;
        let schema = schema.pointer_checked(Some(c"arrow_schema"))?;
        let array = array.pointer_checked(Some(c"arrow_array"))?;
        // SAFETY: a capsule of this name holds this struct, and is still alive. A consumer may move
        // the struct out, and `from_raw` marks the original as released.
        let schema = unsafe { FFI_ArrowSchema::from_raw(schema.as_ptr().cast()) };
        // SAFETY: as for the schema.
        let array = unsafe { FFI_ArrowArray::from_raw(array.as_ptr().cast()) };
        if array.is_released() || schema.release().is_none() {
            return Err(PyValueError::new_err(
                "this Arrow data has been consumed already",
            ));
        }
        check(&DataType::try_from(&schema).map_err(unreadable)?)?;
        // SAFETY: the interface gives no buffer sizes, so like every consumer this takes the
        // producer's word for the layout.
        let data = unsafe { from_ffi(array, &schema) }.map_err(unreadable)?;
        return Ok(Some(vec![make_array(data)]));
    }
    let Some(export) = object.getattr_opt("__arrow_c_stream__")? else {
        return Ok(None);
    };
    let capsule = export.call0()?.cast_into::<PyCapsule>()?;
    let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
    // SAFETY: as for the schema.
    let stream = unsafe { FFI_ArrowArrayStream::from_raw(stream.as_ptr().cast()) };
    let reader = ArrayStreamReader::try_new(stream).map_err(unreadable)?;
    check(reader.field().data_type())?;
    let chunks = reader.map(|chunk| {
        object.py().check_signals()?;
        chunk.map_err(unreadable)
    });
    chunks.collect::<PyResult<_>>().map(Some)
}

fn unreadable(error: ArrowError) -> PyErr {
    PyValueError::new_err(format!("the Arrow data can't be read: {error}"))
}
