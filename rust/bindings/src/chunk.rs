//! Chunks as arrays, with the texts that their spans index.

use brisktok::{ChunkOptions, OffsetUnit};
use numpy::PyArrayMethods;
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use crate::arguments::named;
use crate::arrays::signed;
use crate::input::Column;
use crate::numpy_api::array;
use crate::snapshot::batch_size;
use crate::tokenizer::Tokenizer;

/// The texts of a call. An Arrow row becomes a string only when it is asked for.
#[pyclass(frozen, sequence, module = "brisktok._native")]
struct HeldTexts(Column);

#[pymethods]
impl HeldTexts {
    fn __getitem__<'py>(&self, py: Python<'py>, row: usize) -> PyResult<Bound<'py, PyString>> {
        let missing = || PyIndexError::new_err(format!("there is no text {row}"));
        match &self.0 {
            Column::Python(strings) => Ok(strings.get(row).ok_or_else(missing)?.bind(py).clone()),
            Column::Arrow(strings) => {
                PyString::from_bytes(py, strings.get(row).ok_or_else(missing)?)
            }
        }
    }
}

/// The texts, spans, counts and starts that make a `Chunks`.
#[pyfunction]
pub fn chunk<'py>(
    tokenizer: &Tokenizer,
    texts: &Bound<'py, PyAny>,
    #[pyo3(from_py_with = named::max_tokens)] max_tokens: Option<usize>,
    #[pyo3(from_py_with = named::overlap)] overlap: usize,
    markdown: bool,
    add_special_tokens: bool,
) -> PyResult<Bound<'py, PyTuple>> {
    let py = texts.py();
    let options = ChunkOptions {
        max_tokens,
        overlap,
        markdown,
        add_special_tokens,
        offset_unit: OffsetUnit::Chars,
    };
    let snapshot = tokenizer.snapshot();
    let column = Column::read("texts", texts)?;
    let texts = column.texts()?;
    let size = batch_size(texts.iter().map(|text| text.len()));
    let rows = snapshot.run(py, size, |interrupt| {
        brisktok::internals::chunk_texts(snapshot.tokenizer(), &texts, &options, interrupt)
    })?;
    let mut spans = Vec::new();
    let mut counts = Vec::new();
    let mut starts = vec![0];
    for chunks in rows {
        for chunk in chunks {
            spans.extend([chunk.span.start, chunk.span.end]);
            counts.push(chunk.count);
        }
        starts.push(counts.len());
    }
    let spans = array(py, signed(spans))?.reshape([counts.len(), 2])?;
    let counts = array(py, signed(counts))?;
    (HeldTexts(column), spans, counts, array(py, signed(starts))?).into_pyobject(py)
}
