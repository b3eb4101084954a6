//! Reading tokenizers and vocabulary files.

use std::path::PathBuf;

use brisktok::internals::State;
use brisktok::internals::formats::{json, plain};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyList};

use crate::error::OrRaise;
use crate::tokenizer::Tokenizer;

#[pyfunction]
pub fn read_json(py: Python<'_>, buffer: &[u8]) -> PyResult<Tokenizer> {
    py.detach(|| json::read(buffer).map(State::from_drop_in_file))
        .or_raise()
        .map(Tokenizer::from)
}

#[pyfunction]
pub fn read_json_file(py: Python<'_>, path: PathBuf) -> PyResult<Tokenizer> {
    py.detach(|| json::read_file(path).map(State::from_drop_in_file))
        .or_raise()
        .map(Tokenizer::from)
}

/// Its truncation and padding are the caller's, unless the pickle goes on to say otherwise.
#[pyfunction]
pub fn read_pickled_json(py: Python<'_>, state: &[u8]) -> PyResult<Tokenizer> {
    py.detach(|| json::read(state))
        .or_raise()
        .map(Tokenizer::from)
}

#[pyfunction]
pub fn read_vocab_json(py: Python<'_>, path: PathBuf) -> PyResult<Bound<'_, PyDict>> {
    py.detach(|| plain::read_vocab_json(path))
        .or_raise()?
        .iter()
        .into_py_dict(py)
}

#[pyfunction]
pub fn read_vocab_txt(py: Python<'_>, path: PathBuf) -> PyResult<Bound<'_, PyDict>> {
    py.detach(|| plain::read_vocab_txt(path))
        .or_raise()?
        .iter()
        .into_py_dict(py)
}

#[pyfunction]
pub fn read_merges_txt(py: Python<'_>, path: PathBuf) -> PyResult<Bound<'_, PyList>> {
    PyList::new(
        py,
        py.detach(|| plain::read_merges_txt(path))
            .or_raise()?
            .iter(),
    )
}
