//! Token ids as a Python list. For a short text, making its ints can cost as much as encoding it.

#[cfg(not(Py_GIL_DISABLED))]
mod reused;

use std::sync::OnceLock;

use pyo3::prelude::*;
use pyo3::types::{PyInt, PyList};

/// Int objects are kept for the ids below this, which are the common ones. Sharing an object is
/// quicker than making one only while it stays in the CPU's cache.
const SHARED_IDS: u32 = 1 << 13;

#[inline]
pub fn id_list<'py>(py: Python<'py>, ids: &[u32]) -> PyResult<Bound<'py, PyList>> {
    static OBJECTS: OnceLock<Vec<Py<PyInt>>> = OnceLock::new();
    let shared = OBJECTS.get_or_init(|| {
        (0..SHARED_IDS)
            .map(|id| PyInt::new(py, id).unbind())
            .collect()
    });
    #[cfg(not(Py_GIL_DISABLED))]
    if let Some(list) = reused::list(py, ids, shared) {
        return list;
    }
    // With no branch between them, these reads wait for memory together and not in turn.
    let touch = |&id: &u32| {
        shared[id.min(SHARED_IDS - 1) as usize]
            .bind(py)
            .get_type_ptr()
            .addr()
    };
    std::hint::black_box(
        ids.iter()
            .take(256)
            .map(touch)
            .fold(0, |all, address| all | address),
    );
    let object = |&id: &u32| match shared.get(id as usize) {
        Some(object) => object.bind(py).clone(),
        None => PyInt::new(py, id),
    };
    PyList::new(py, ids.iter().map(object))
}
