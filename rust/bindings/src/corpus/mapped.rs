//! Mapping a file without keeping it open. Python's own `mmap` takes a descriptor for each map, and
//! some systems give a process only 256.
#![allow(unsafe_code)]

use std::fs::File;
use std::path::PathBuf;

use brisktok::Error;
use memmap2::Mmap;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::OrRaise;

/// A file's bytes, for `numpy.asarray`, whose result keeps this alive.
#[pyclass(frozen, module = "brisktok._native")]
pub struct MappedFile(Mmap);

#[pymethods]
impl MappedFile {
    #[new]
    fn new(path: PathBuf) -> PyResult<Self> {
        // SAFETY: Rust never reads the bytes, and a job replaces a shard but never changes one.
        let map = File::open(&path).and_then(|file| unsafe { Mmap::map(&file) });
        let map = map.map_err(|error| Error::io(&path, error));
        map.or_raise().map(Self)
    }

    #[getter]
    fn __array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let is_read_only = true;
        let interface = PyDict::new(py);
        interface.set_item("version", 3)?;
        interface.set_item("typestr", "|u1")?;
        interface.set_item("shape", (self.0.len(),))?;
        interface.set_item("data", (self.0.as_ptr() as usize, is_read_only))?;
        Ok(interface)
    }
}
