//! Exports, and the reports of `inspect` and `show`.

use std::ffi::OsString;
use std::path::PathBuf;

use brisktok::internals::formats::{self, export::Target};
use pyo3::prelude::*;

use crate::loaded::Loaded;
use crate::threads::without_gil;
use crate::tokenizer::Tokenizer;

/// A tokenizer in another format, not yet saved.
#[pyclass(frozen, module = "brisktok._native")]
pub struct Export(brisktok::Export);

#[pymethods]
impl Export {
    #[new]
    fn new(
        py: Python<'_>,
        tokenizer: &Tokenizer,
        destination: PathBuf,
        format: &str,
        compat: Option<&str>,
    ) -> PyResult<Self> {
        let snapshot = tokenizer.snapshot();
        let convert = || snapshot.tokenizer().export(destination, format, compat);
        without_gil(py, convert).map(Self)
    }

    #[getter]
    fn losses(&self) -> Vec<String> {
        self.0.report().losses().to_vec()
    }

    #[getter]
    fn notes(&self) -> Vec<String> {
        self.0.report().notes().to_vec()
    }

    #[getter]
    fn requirements(&self) -> Vec<String> {
        self.0.report().requirements().to_vec()
    }

    fn save(&self, py: Python<'_>) -> PyResult<Vec<OsString>> {
        let paths = without_gil(py, || self.0.save())?;
        Ok(paths.into_iter().map(PathBuf::into_os_string).collect())
    }
}

/// Replaces each file whole, and none until all have been written.
#[pyfunction]
pub fn write_files(py: Python<'_>, files: Vec<(PathBuf, Vec<u8>)>) -> PyResult<()> {
    without_gil(py, || formats::write_all_atomically(files))
}

#[pyfunction]
pub fn export_formats() -> Vec<&'static str> {
    Target::all().map(Target::name).collect()
}

/// The format that a destination's extension stands for.
#[pyfunction]
pub fn format_for(path: PathBuf) -> Option<&'static str> {
    Target::name_for(&path)
}

/// The report as JSON.
#[pyfunction]
pub fn inspect(py: Python<'_>, loaded: &Loaded) -> PyResult<String> {
    without_gil(py, || formats::inspect::inspect(&loaded.0))
}

#[pyfunction]
pub fn token_bytes(tokenizer: &Tokenizer, ids: Vec<u32>) -> Vec<Vec<u8>> {
    formats::inspect::token_bytes(tokenizer.snapshot().spec(), &ids)
}
