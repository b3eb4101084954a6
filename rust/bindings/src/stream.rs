//! `DecodeStream`.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyInt, PyList, PyString};

use crate::arguments::each;
use crate::error::OrRaise;
use crate::ids::{read_id, read_ids};
use crate::snapshot::Snapshot;
use crate::tokenizer::Tokenizer;

/// Turns ids into text as they are generated, never giving half a character.
///
/// `ids` are those of the prompt, which the text goes on from. The text ends before the first of
/// the strings in `stop`.
#[pyclass(module = "brisktok.decoders")]
#[derive(Clone)]
pub struct DecodeStream {
    state: brisktok::internals::DecodeStream,
    /// That of the last step.
    tokenizer: Option<Arc<Snapshot>>,
}

#[pymethods]
impl DecodeStream {
    #[new]
    #[pyo3(signature = (ids=None, skip_special_tokens=Some(false), *, stop=None))]
    #[pyo3(text_signature = "(ids=None, skip_special_tokens=False, *, stop=None)")]
    fn new(
        ids: Option<&Bound<'_, PyAny>>,
        skip_special_tokens: Option<bool>,
        stop: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let prompt = ids.map(read_ids).transpose()?.unwrap_or_default();
        let stop = stop.map(read_stop).transpose()?.unwrap_or_default();
        let skips = skip_special_tokens.unwrap_or(false);
        let state = brisktok::internals::DecodeStream::new(prompt, skips);
        Ok(Self {
            state: state.with_stop(stop).or_raise()?,
            tokenizer: None,
        })
    }

    /// Takes one id or a list of them, and gives the text that they complete, or None.
    fn step(&mut self, tokenizer: &Tokenizer, id: &Bound<'_, PyAny>) -> PyResult<Option<String>> {
        let is_many =
            !id.is_instance_of::<PyInt>() && (id.is_instance_of::<PyList>() || id.len().is_ok());
        let ids: &[u32] = if is_many {
            &read_ids(id)?
        } else {
            &[read_id(id)?]
        };
        let tokenizer = self.tokenizer.insert(tokenizer.snapshot());
        tokenizer.run(id.py(), ids.len(), |_| self.state.step(tokenizer, ids))
    }

    /// Gives what is still withheld once the ids have ended, or None.
    fn flush(&mut self, py: Python<'_>) -> PyResult<Option<String>> {
        match &self.tokenizer {
            Some(tokenizer) => tokenizer.run(py, 0, |_| self.state.flush(tokenizer)),
            None => Ok(None),
        }
    }

    /// Whether a stop string has come. The stream then gives nothing more.
    #[getter]
    fn stopped(&self) -> bool {
        self.state.stopped()
    }

    fn __copy__(&self) -> Self {
        self.clone()
    }

    fn __deepcopy__(&self, _memo: &Bound<'_, PyAny>) -> Self {
        self.clone()
    }
}

/// One string or several, as servers' requests have them.
fn read_stop(stop: &Bound<'_, PyAny>) -> PyResult<Vec<String>> {
    if stop.is_instance_of::<PyString>() {
        return Ok(vec![stop.extract()?]);
    }
    each("stop", "stop string", stop, |string| string.extract())
}
