//! The index of packed rows, and the shuffle that splits documents.

use std::num::NonZeroU32;

use brisktok::internals::corpus::{RowIndex, Segment, Shuffler, document_count};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;

use crate::error::OrRaise;
use crate::numpy_api::array;

/// The numbers below `count`, in the order that `seed` gives.
#[pyfunction]
pub fn shuffled(py: Python<'_>, count: usize, seed: u64) -> PyResult<Bound<'_, PyArray1<u32>>> {
    let mut numbers: Vec<_> = (0..document_count(count).or_raise()?).collect();
    py.detach(|| Shuffler::new(seed).shuffle(&mut numbers));
    array(py, numbers)
}

#[pyclass(frozen, name = "RowIndex", module = "brisktok._native")]
pub struct PyRowIndex(RowIndex);

#[pymethods]
impl PyRowIndex {
    #[new]
    fn new(
        lengths: PyReadonlyArray1<'_, u32>,
        row_length: NonZeroU32,
        seed: u64,
        whole_documents: bool,
    ) -> PyResult<Self> {
        let build = match whole_documents {
            true => RowIndex::best_fit,
            false => RowIndex::end_to_end,
        };
        let copied = lengths.as_array().to_vec();
        let index = lengths.py().detach(|| build(copied, row_length, seed));
        index.map(Self).or_raise()
    }

    fn __len__(&self) -> usize {
        self.0.row_count()
    }

    /// The document, first token and end of each part of a row.
    fn segments(&self, row: usize) -> PyResult<Vec<(u32, u32, u32)>> {
        let segments = self.0.segments(row);
        let segments = segments.ok_or_else(|| PyIndexError::new_err(row))?;
        let flatten = |Segment { document, tokens }| (document, tokens.start, tokens.end);
        Ok(segments.into_iter().map(flatten).collect())
    }
}
