//! Batches as NumPy arrays, which take over the core's buffers without a copy.

use brisktok::{Columns, Flat, Input, Options, Padded, Text};
use numpy::PyArrayMethods;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyIndexError, PyUserWarning};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PySlice};

use crate::arrow::{Capsules, list_capsules};
use crate::input::Column;
use crate::length::{CallOptions, PadOptions};
use crate::numpy_api::array;
use crate::snapshot::{Snapshot, batch_size};

/// A batch's rows end to end. Row `i` is `ids[starts[i]:starts[i + 1]]`, or `batch[i]`.
#[pyclass(frozen, sequence, get_all, module = "brisktok")]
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
            array(py, bytemuck::cast_vec::<_, u32>(spans))?
                .reshape(shape)?
                .into_py_any(py)
        });
        Ok(Self {
            ids: array(py, flat.ids)?.into_py_any(py)?,
            starts: array(py, flat.starts)?.into_py_any(py)?,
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
            return Err(PyIndexError::new_err(format!(
                "there is no row {row} among {rows}"
            )));
        }
        let start = |row: isize| self.starts.bind(py).get_item(row)?.extract::<isize>();
        let row = row.rem_euclid(rows);
        self.ids
            .bind(py)
            .get_item(PySlice::new(py, start(row)?, start(row + 1)?, 1))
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
        Ok(format!(
            "FlatBatch(rows={}, tokens={})",
            self.__len__(py)?,
            self.ids.bind(py).len()?
        ))
    }
}

/// Runs a call that takes whole texts and never pads.
pub fn run_on_column<T: Send>(
    tokenizer: &Snapshot,
    texts: &Bound<'_, PyAny>,
    call: &CallOptions<'_>,
    work: impl Send + FnOnce(&brisktok::Tokenizer, &[Text<'_>], &Options<'_>) -> brisktok::Result<T>,
) -> PyResult<T> {
    let (py, column) = (texts.py(), Column::read("texts", texts)?);
    let (texts, options) = (column.texts()?, call.resolve(tokenizer, false)?);
    tokenizer.run(
        py,
        batch_size(texts.iter().map(|text| text.len())),
        |interrupt| {
            let mut options = options;
            options.interrupt = interrupt;
            work(tokenizer, &texts, &options)
        },
    )
}

/// `owner` is the Python tokenizer, which is asked for a pad id if there is no other.
pub fn encode_padded<'py>(
    owner: &Bound<'py, PyAny>,
    tokenizer: &Snapshot,
    inputs: &[Input<'_>],
    call: &CallOptions<'_>,
    pad: &PadOptions<'_>,
    columns: Columns,
) -> PyResult<Bound<'py, PyDict>> {
    let (py, spec) = (owner.py(), tokenizer.spec());
    let pad_id = match pad
        .pad_id
        .or(spec.padding.as_ref().map(|stored| stored.pad_id))
    {
        None => owner.call_method0("_default_pad_id")?.extract()?,
        known => known,
    };
    let padding = pad.resolve(spec, pad_id.unwrap_or(0))?;
    let options = call.resolve(tokenizer, pad.pads_to_max_length())?;
    let size = batch_size(inputs.iter().map(|input| input.size()));
    let padded = tokenizer.run(py, size, |interrupt| {
        let mut options = options;
        options.padding = padding.as_ref();
        options.interrupt = interrupt;
        tokenizer.encode_padded(inputs, &options, columns)
    })?;
    let may_be_padded = || {
        padded
            .attention_mask
            .as_ref()
            .is_none_or(|mask| mask.contains(&0))
    };
    if pad_id.is_none() && padding.is_some() && may_be_padded() {
        let message = c"this tokenizer has no padding token, so rows are padded with the id 0; \
                        pass pad_id to choose";
        PyErr::warn(py, &py.get_type::<PyUserWarning>(), message, 1)?;
    }
    padded_dict(py, padded)
}

/// The arrays under the keys that transformers uses.
fn padded_dict(py: Python<'_>, padded: Padded) -> PyResult<Bound<'_, PyDict>> {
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
        dict.set_item(
            "offset_mapping",
            array(py, offsets)?.reshape([rows, width, 2])?,
        )?;
    }
    if let Some(samples) = padded.overflow_to_sample_mapping {
        dict.set_item("overflow_to_sample_mapping", array(py, samples)?)?;
    }
    Ok(dict)
}
