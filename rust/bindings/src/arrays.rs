//! Batches as NumPy arrays, which take over the core's buffers without a copy.

use brisktok::EncodeOptions;
use brisktok::internals::{Engine, Flat, Options, Padded, Text};
use numpy::PyArrayMethods;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PySlice};

use crate::arrow::{Capsules, list_capsules};
use crate::error::OrRaise;
use crate::input::Column;
use crate::numpy_api::array;
use crate::snapshot::{Snapshot, batch_size};

/// A batch's rows end to end. Row `i` is `ids[starts[i]:starts[i + 1]]`, or `batch[i]`.
#[pyclass(frozen, subclass, sequence, get_all, module = "brisktok")]
pub struct FlatBatch {
    /// Every row's ids, as uint32.
    pub ids: Py<PyAny>,
    /// Where each row starts, and then where the last one ends, as int64.
    pub starts: Py<PyAny>,
    /// Each token's start and end in the characters of its text, or None if not asked for.
    pub offsets: Option<Py<PyAny>>,
}

impl FlatBatch {
    pub fn from_core(py: Python<'_>, flat: Flat) -> PyResult<Self> {
        let offsets = flat.offsets.map(|spans| {
            let shape = [spans.len(), 2];
            let numbers = array(py, bytemuck::cast_vec::<_, u32>(spans))?;
            numbers.reshape(shape)?.into_py_any(py)
        });
        Ok(Self {
            ids: array(py, flat.ids)?.into_py_any(py)?,
            starts: array(py, signed(flat.starts))?.into_py_any(py)?,
            offsets: offsets.transpose()?,
        })
    }
}

#[pymethods]
impl FlatBatch {
    #[new]
    #[pyo3(signature = (ids, starts, offsets=None))]
    fn new(ids: Py<PyAny>, starts: Py<PyAny>, offsets: Option<Py<PyAny>>) -> Self {
        Self {
            ids,
            starts,
            offsets,
        }
    }

    fn __getnewargs__(&self) -> (&Py<PyAny>, &Py<PyAny>, Option<&Py<PyAny>>) {
        (&self.ids, &self.starts, self.offsets.as_ref())
    }

    fn __len__(&self, py: Python<'_>) -> PyResult<usize> {
        Ok(self.starts.bind(py).len()?.saturating_sub(1))
    }

    fn __getitem__<'py>(&self, py: Python<'py>, row: isize) -> PyResult<Bound<'py, PyAny>> {
        let rows = self.__len__(py)? as isize;
        if !(-rows..rows).contains(&row) {
            let message = format!("there is no row {row} among {rows}");
            return Err(PyIndexError::new_err(message));
        }
        let start = |row: isize| self.starts.bind(py).get_item(row)?.extract::<isize>();
        let row = row.rem_euclid(rows);
        let slice = PySlice::new(py, start(row)?, start(row + 1)?, 1);
        self.ids.bind(py).get_item(slice)
    }

    /// The ids as an Arrow `large_list<uint32>`, sharing their memory. A consumer that asks for
    /// another type casts to it.
    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_array__<'py>(
        &self,
        py: Python<'py>,
        #[expect(unused_variables)] requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Capsules<'py>> {
        list_capsules(self.ids.extract(py)?, self.starts.extract(py)?)
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        let rows = self.__len__(py)?;
        let tokens = self.ids.bind(py).len()?;
        Ok(format!("FlatBatch(rows={rows}, tokens={tokens})"))
    }
}

/// Runs a call that takes whole texts and never pads.
pub fn run_on_column<T: Send>(
    snapshot: &Snapshot,
    texts: &Bound<'_, PyAny>,
    call: &EncodeOptions,
    work: impl Send + FnOnce(&Engine, &[Text<'_>], &Options<'_>) -> brisktok::Result<T>,
) -> PyResult<T> {
    let py = texts.py();
    let column = Column::read("texts", texts)?;
    let texts = column.texts()?;
    let options = snapshot.state().options(call).or_raise()?;
    let size = batch_size(texts.iter().map(|text| text.len()));
    snapshot.run_with(py, size, options, |it| work(snapshot, &texts, it))
}

/// The arrays under the keys that transformers uses.
pub fn padded_dict(py: Python<'_>, padded: Padded) -> PyResult<Bound<'_, PyDict>> {
    let Padded { rows, width, .. } = padded;
    let dict = PyDict::new(py);
    for (key, values) in [
        ("input_ids", Some(padded.ids)),
        ("token_type_ids", padded.type_ids),
        ("attention_mask", padded.attention_mask),
        ("special_tokens_mask", padded.special_tokens_mask),
    ] {
        if let Some(values) = values {
            dict.set_item(key, array(py, values)?.reshape([rows, width])?)?;
        }
    }
    if let Some(offsets) = padded.offsets {
        let offsets = array(py, offsets)?.reshape([rows, width, 2])?;
        dict.set_item("offset_mapping", offsets)?;
    }
    if let Some(samples) = padded.overflow_to_sample_mapping {
        dict.set_item("overflow_to_sample_mapping", array(py, samples)?)?;
    }
    Ok(dict)
}

/// Counts as NumPy has them.
pub fn signed(counts: Vec<usize>) -> Vec<i64> {
    counts.into_iter().map(|count| count as i64).collect()
}
