//! The encoder of a corpus job, which takes records as bytes.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use brisktok::internals::corpus::{Documents, Fault, Framing, Ids, Packing, Syntax};
use brisktok::internals::{Options, Result};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::arrow::Strings;
use crate::error::{OrRaise, wrong_type};
use crate::numpy_api::array;
use crate::snapshot::Snapshot;
use crate::tokenizer::Tokenizer;

/// Ids end to end, and where each document starts.
type Packed = (Ids, Vec<i64>);

/// Where the last `separator` in `data` ends, or zero.
#[pyfunction]
pub fn last_cut(py: Python<'_>, data: &[u8], separator: &str) -> PyResult<usize> {
    py.detach(|| Ok(Framing::new(separator)?.last_cut(data)))
        .or_raise()
}

/// A fault's file among those given, its line or row counted from zero, and its reason.
type PlacedFault = (usize, usize, String);

/// The ids, the starts, the faults, and how many lines or rows there were.
type Encoded = (Py<PyAny>, Py<PyAny>, Vec<PlacedFault>, usize);

#[pyclass(frozen, module = "brisktok._native")]
pub struct CorpusEncoder {
    tokenizer: Arc<Snapshot>,
    add_special_tokens: bool,
    split_special_tokens: bool,
    packing: Packing,
    /// If not, only the starts are worked out.
    keep_ids: bool,
    /// One for each call in progress. Reusing them saves a page fault every four kilobytes.
    scratch: Mutex<Vec<Vec<u8>>>,
}

#[pymethods]
impl CorpusEncoder {
    #[new]
    fn new(
        py: Python<'_>,
        tokenizer: &Tokenizer,
        add_special_tokens: bool,
        split_special_tokens: bool,
        eos_id: Option<u32>,
        keep_ids: bool,
    ) -> PyResult<Self> {
        let tokenizer = tokenizer.snapshot();
        let options = options(&tokenizer, add_special_tokens, split_special_tokens);
        let packing = py
            .detach(|| Packing::new(&tokenizer, &options, eos_id))
            .or_raise()?;
        let scratch = Mutex::default();
        Ok(Self {
            tokenizer,
            add_special_tokens,
            split_special_tokens,
            packing,
            keep_ids,
            scratch,
        })
    }

    #[getter]
    fn largest_id(&self) -> u32 {
        self.packing.largest_id()
    }

    /// Encodes the records in `data[:end]`. With a `field`, they are JSON.
    fn encode_block(
        &self,
        py: Python<'_>,
        data: &[u8],
        end: usize,
        separator: &str,
        field: Option<String>,
    ) -> PyResult<Encoded> {
        let framing = Framing::new(separator).or_raise()?;
        let framed = py.detach(|| framing.split(data.get(..end).unwrap_or(data)));
        let syntax = field.map_or(Syntax::Text, Syntax::Json);
        let place = |fault: Fault| (0, framed.lines[fault.record] + fault.line, fault.reason);
        self.encode(py, &framed.records, &syntax, place, framed.line_ends)
    }

    fn encode_files(&self, py: Python<'_>, files: Vec<PyBackedBytes>) -> PyResult<Encoded> {
        let records: Vec<&[u8]> = files.iter().map(AsRef::as_ref).collect();
        self.encode(
            py,
            &records,
            &Syntax::Text,
            |fault| (fault.record, fault.line, fault.reason),
            0,
        )
    }

    fn encode_column(&self, column: &Bound<'_, PyAny>) -> PyResult<Encoded> {
        let strings =
            Strings::import(column)?.ok_or_else(|| wrong_type("column", "Arrow", column))?;
        let rows = strings.rows().or_raise()?;
        let place = |fault: Fault| (0, fault.record, fault.reason);
        self.encode(column.py(), &rows, &Syntax::Verbatim, place, rows.len())
    }
}

impl CorpusEncoder {
    fn encode<'a>(
        &self,
        py: Python<'_>,
        records: &[impl Copy + Sync + Into<Option<&'a [u8]>>],
        syntax: &Syntax,
        place: impl Fn(Fault) -> PlacedFault,
        lines: usize,
    ) -> PyResult<Encoded> {
        let mut scratch = self.scratch().pop().unwrap_or_default();
        let encoded = py.detach(|| self.pack(Documents::read(records, syntax, &mut scratch)?));
        self.scratch().push(scratch);
        let ((ids, starts), faults) = encoded.or_raise()?;
        let ids = match ids {
            Ids::U16(ids) => array(py, ids)?.into_py_any(py)?,
            Ids::U32(ids) => array(py, ids)?.into_py_any(py)?,
        };
        let starts = array(py, starts)?.into_py_any(py)?;
        Ok((ids, starts, faults.into_iter().map(place).collect(), lines))
    }

    fn pack(&self, documents: Documents<'_>) -> Result<(Packed, Vec<Fault>)> {
        let Self {
            tokenizer, packing, ..
        } = self;
        let options = options(
            tokenizer,
            self.add_special_tokens,
            self.split_special_tokens,
        );
        documents.encode(|texts| match self.keep_ids {
            true => Ok(packing.pack(tokenizer.encode_flat(texts, &options, false)?)),
            false => Ok((
                Ids::U16(Vec::new()),
                packing.starts(&tokenizer.count(texts, &options)?),
            )),
        })
    }

    fn scratch(&self) -> MutexGuard<'_, Vec<Vec<u8>>> {
        self.scratch.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn options(
    tokenizer: &Snapshot,
    add_special_tokens: bool,
    split_special_tokens: bool,
) -> Options<'_> {
    let mut options = tokenizer.options();
    options.add_special_tokens = add_special_tokens;
    options.split_special_tokens = split_special_tokens;
    options.truncation = None;
    options
}
