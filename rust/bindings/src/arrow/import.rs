//! Taking over the arrays that an object exports.

use std::ffi::{CStr, c_char, c_int, c_void};

use arrow_data::ffi::FFI_ArrowArray;
use arrow_schema::ffi::FFI_ArrowSchema;
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

/// The C interface's `ArrowArrayStream`. arrow-rs has it only in a heavy crate, and only for tables.
#[repr(C)]
struct Stream {
    get_schema: Option<unsafe extern "C" fn(*mut Stream, *mut FFI_ArrowSchema) -> c_int>,
    get_next: Option<unsafe extern "C" fn(*mut Stream, *mut FFI_ArrowArray) -> c_int>,
    get_last_error: Option<unsafe extern "C" fn(*mut Stream) -> *const c_char>,
    release: Option<unsafe extern "C" fn(*mut Stream)>,
    private_data: *mut c_void,
}

/// The object's chunks, and what `read_schema` makes of their type. `None` if it exports nothing.
pub(super) fn import<T>(
    object: &Bound<'_, PyAny>,
    read_schema: impl FnOnce(&FFI_ArrowSchema) -> PyResult<T>,
) -> PyResult<Option<(T, Vec<FFI_ArrowArray>)>> {
    if let Some(export) = object.getattr_opt("__arrow_c_array__")? {
        let (schema, array): (Bound<'_, PyCapsule>, Bound<'_, PyCapsule>) =
            export.call0()?.extract()?;
        let schema = schema.pointer_checked(Some(c"arrow_schema"))?;
        let array = array.pointer_checked(Some(c"arrow_array"))?;
        // SAFETY: capsules of these names hold these structs, and both are still alive. A consumer
        // may move the structs out, and `from_raw` marks the originals as released.
        let (schema, array) = unsafe {
            (
                FFI_ArrowSchema::from_raw(schema.as_ptr().cast()),
                FFI_ArrowArray::from_raw(array.as_ptr().cast()),
            )
        };
        if array.is_released() || schema.release().is_none() {
            return Err(used_up());
        }
        return Ok(Some((read_schema(&schema)?, vec![array])));
    }
    let Some(export) = object.getattr_opt("__arrow_c_stream__")? else {
        return Ok(None);
    };
    let capsule = export.call0()?.cast_into::<PyCapsule>()?;
    let stream = capsule
        .pointer_checked(Some(c"arrow_array_stream"))?
        .as_ptr()
        .cast::<Stream>();
    // SAFETY: a capsule of this name holds a stream, which lives as long as the capsule does.
    let Stream {
        get_schema: Some(get_schema),
        get_next: Some(get_next),
        release: Some(_),
        ..
    } = (unsafe { stream.read() })
    else {
        return Err(used_up());
    };
    let check = |code: c_int| {
        if code == 0 {
            return Ok(());
        }
        // SAFETY: the stream's last call failed, which is when it may be asked why. The message is
        // null or a C string, and is copied at once.
        let reason = unsafe {
            let message = (*stream).get_last_error.map(|get| get(stream));
            message
                .filter(|text| !text.is_null())
                .map(|text| CStr::from_ptr(text).to_string_lossy())
        };
        Err(PyOSError::new_err(format!(
            "the Arrow stream failed: {}",
            reason.unwrap_or_default()
        )))
    };
    let mut schema = FFI_ArrowSchema::empty();
    // SAFETY: the stream is not released, and `schema` is a place for it to write to.
    check(unsafe { get_schema(stream, &mut schema) })?;
    let (kind, mut chunks) = (read_schema(&schema)?, Vec::new());
    loop {
        let mut chunk = FFI_ArrowArray::empty();
        // SAFETY: as for the schema. A chunk stays valid after its stream is released.
        check(unsafe { get_next(stream, &mut chunk) })?;
        if chunk.is_released() {
            return Ok(Some((kind, chunks)));
        }
        chunks.push(chunk);
        object.py().check_signals()?;
    }
}

fn used_up() -> PyErr {
    PyValueError::new_err("this Arrow data has been consumed already")
}
