//! Reading a tokenizer in any format, with its metadata.

use std::path::PathBuf;

use brisktok::internals::State;
use brisktok::internals::formats::{self, ReadOptions};
use pyo3::prelude::*;

use crate::error::OrRaise;
use crate::threads::without_gil;
use crate::tokenizer::Tokenizer;

/// A tokenizer as it was read.
#[pyclass(frozen, module = "brisktok._native")]
pub struct Loaded(pub formats::Loaded);

#[pymethods]
impl Loaded {
    fn tokenizer(&self, py: Python<'_>) -> Tokenizer {
        py.detach(|| State::loaded(self.0.clone())).into()
    }

    /// The format's name, the file, and all that was found amiss.
    #[getter]
    fn origin(&self) -> (&'static str, Option<std::ffi::OsString>, Vec<String>) {
        let findings = self.0.findings.iter().map(|it| it.message.clone());
        let path = self.0.path.clone().map(Into::into);
        (self.0.format, path, findings.collect())
    }

    #[getter]
    fn assumptions(&self) -> Vec<String> {
        self.0.assumptions().collect()
    }
}

fn options(pattern: Option<String>, special_tokens: Option<Vec<(String, u32)>>) -> ReadOptions {
    ReadOptions {
        pattern,
        special_tokens,
        nfc: false,
    }
}

#[pyfunction]
pub fn read_path(
    py: Python<'_>,
    path: PathBuf,
    pattern: Option<String>,
    special_tokens: Option<Vec<(String, u32)>>,
) -> PyResult<Loaded> {
    let options = options(pattern, special_tokens);
    without_gil(py, || formats::read_path(path, &options)).map(Loaded)
}

/// Reads a file's content. `name` is for errors.
#[pyfunction]
pub fn read_bytes(
    py: Python<'_>,
    content: &[u8],
    name: &str,
    pattern: Option<String>,
    special_tokens: Option<Vec<(String, u32)>>,
) -> PyResult<Loaded> {
    let options = options(pattern, special_tokens);
    let read = || formats::read_bytes(content, &options).map_err(|error| error.at(name));
    without_gil(py, read).map(Loaded)
}

/// The patterns of what is left to fetch, once a folder has its configs and any tokenizer.json.
#[pyfunction]
pub fn vocabulary_files(folder: PathBuf) -> PyResult<Vec<&'static str>> {
    formats::vocabulary_files(&folder).or_raise()
}

/// The file to read among a repository's GGUF files.
#[pyfunction]
pub fn model_gguf(paths: Vec<String>) -> Option<String> {
    formats::model_gguf(&paths).map(str::to_owned)
}

#[pyfunction]
pub fn has_tokenizer_extension(name: &str) -> bool {
    formats::has_tokenizer_extension(name)
}
