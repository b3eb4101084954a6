//! `DecodeStream`.

use std::sync::Arc;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt, PyList, PyString, PyTuple};

use crate::arguments::each;
use crate::compiled::{CompiledTokenizer, ids_of};
use crate::error::OrRaise;
use crate::ids::{read_id, read_ids};
use crate::snapshot::Snapshot;
use crate::tokenizer::Tokenizer;

/// Turns ids into text as they are generated, never giving half a character.
///
/// `ids` are those of the prompt, which the text goes on from. The text ends before the first of
/// the strings in `stop`. As in `tokenizers` 1.x, a `CompiledTokenizer` may come first, and `step`
/// then takes only ids.
#[pyclass(module = "brisktok.decoders")]
#[derive(Clone)]
pub struct DecodeStream {
    state: brisktok::internals::DecodeStream,
    /// The one that it is bound to, or else that of the last step.
    tokenizer: Option<Arc<Snapshot>>,
    is_bound: bool,
}

#[pymethods]
impl DecodeStream {
    #[new]
    #[pyo3(signature = (*arguments, **options))]
    #[pyo3(text_signature = "(ids=None, skip_special_tokens=False, *, stop=None)")]
    fn new(arguments: &Bound<'_, PyTuple>, options: Option<&Bound<'_, PyDict>>) -> PyResult<Self> {
        let first = arguments.iter().next();
        let is_bound = first.is_some_and(|first| first.is_instance_of::<CompiledTokenizer>())
            || options.map_or(Ok(false), |options| options.contains("tokenizer"))?;
        let form = if is_bound { "_bound" } else { "_unbound" };
        let class = arguments.py().get_type::<Self>();
        let stream = class.call_method(form, arguments, options)?;
        Ok(stream.cast_into::<Self>()?.borrow().clone())
    }

    #[staticmethod]
    #[pyo3(signature = (ids=None, skip_special_tokens=None, *, stop=None))]
    fn _unbound(
        ids: Option<&Bound<'_, PyAny>>,
        skip_special_tokens: Option<bool>,
        stop: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let prompt = ids.map(ids_of).transpose()?.unwrap_or_default();
        let stop = stop.map(read_stop).transpose()?.unwrap_or_default();
        let skips = skip_special_tokens.unwrap_or(false);
        let state = brisktok::internals::DecodeStream::new(prompt, skips);
        Ok(Self {
            state: state.with_stop(stop).or_raise()?,
            tokenizer: None,
            is_bound: false,
        })
    }

    #[staticmethod]
    #[pyo3(signature = (tokenizer, ids=None, skip_special_tokens=None, stop=None))]
    fn _bound(
        tokenizer: &CompiledTokenizer,
        ids: Option<&Bound<'_, PyAny>>,
        skip_special_tokens: Option<bool>,
        stop: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        Ok(Self {
            tokenizer: Some(tokenizer.snapshot()),
            is_bound: true,
            ..Self::_unbound(ids, skip_special_tokens, stop)?
        })
    }

    /// Takes one id or a list of them, and gives the text that they complete, or None.
    #[pyo3(signature = (tokenizer=None, id=None), text_signature = "($self, tokenizer, id)")]
    fn step<'py>(
        &mut self,
        tokenizer: Option<&Bound<'py, PyAny>>,
        id: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Option<Bound<'py, PyString>>> {
        let (tokenizer, id) = match (tokenizer, id, &self.tokenizer) {
            (Some(id), None, Some(bound)) | (None, Some(id), Some(bound)) if self.is_bound => {
                (bound, id)
            }
            (Some(given), Some(id), _) if !self.is_bound => {
                let snapshot = given.cast::<Tokenizer>()?.get().snapshot();
                (&*self.tokenizer.insert(snapshot), id)
            }
            _ if self.is_bound => {
                return Err(PyTypeError::new_err("this stream's step takes only an id"));
            }
            _ => return Err(PyTypeError::new_err("step takes a tokenizer and an id")),
        };
        let is_many =
            !id.is_instance_of::<PyInt>() && (id.is_instance_of::<PyList>() || id.len().is_ok());
        let ids: &[u32] = if is_many {
            &read_ids(id)?
        } else {
            &[read_id(id)?]
        };
        let engine = tokenizer.state().engine();
        let text = tokenizer.run(id.py(), ids.len(), |_| self.state.step(engine, ids))?;
        Ok(text.map(|text| PyString::new(id.py(), &text)))
    }

    /// Gives what is still withheld once the ids have ended, or None.
    fn flush(&mut self, py: Python<'_>) -> PyResult<Option<String>> {
        match &self.tokenizer {
            Some(tokenizer) => {
                tokenizer.run(py, 0, |_| self.state.flush(tokenizer.state().engine()))
            }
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
