//! Reading tokenizers and vocabulary files.

use std::path::PathBuf;

use brisktok::internals::State;
use brisktok::internals::formats::{json, plain};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyList};

use crate::threads::without_gil;
use crate::tokenizer::Tokenizer;

#[pyfunction]
pub fn read_json(py: Python<'_>, buffer: &[u8]) -> PyResult<Tokenizer> {
    without_gil(py, || json::read(buffer).map(State::from_drop_in_file)).map(Tokenizer::from)
}

#[pyfunction]
pub fn read_json_file(py: Python<'_>, path: PathBuf) -> PyResult<Tokenizer> {
    without_gil(py, || json::read_file(path).map(State::from_drop_in_file)).map(Tokenizer::from)
}

/// Its truncation and padding are the caller's, unless the pickle goes on to say otherwise.
#[pyfunction]
pub fn read_pickled_json(py: Python<'_>, state: &[u8]) -> PyResult<Tokenizer> {
    without_gil(py, || json::read(state)).map(Tokenizer::from)
}

#[pyfunction]
pub fn read_vocab_json(py: Python<'_>, path: PathBuf) -> PyResult<Bound<'_, PyDict>> {
    let vocab = without_gil(py, || plain::read_vocab_json(path))?;
    vocab.iter().into_py_dict(py)
}

#[pyfunction]
pub fn read_vocab_txt(py: Python<'_>, path: PathBuf) -> PyResult<Bound<'_, PyDict>> {
    let vocab = without_gil(py, || plain::read_vocab_txt(path))?;
    vocab.iter().into_py_dict(py)
}

#[pyfunction]
pub fn read_merges_txt(py: Python<'_>, path: PathBuf) -> PyResult<Bound<'_, PyList>> {
    PyList::new(py, without_gil(py, || plain::read_merges_txt(path))?.iter())
}
