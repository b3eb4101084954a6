//! `DecodeStream`.

use pyo3::prelude::*;
use pyo3::types::{PyInt, PyList};

use crate::ids::{read_id, read_ids};
use crate::tokenizer::Tokenizer;

/// Turns ids into text as they are generated, never giving half a character.
///
/// `ids` are those of the prompt, which the text goes on from.
#[pyclass(module = "brisktok.decoders")]
pub struct DecodeStream(brisktok::internals::DecodeStream);

#[pymethods]
impl DecodeStream {
    #[new]
    #[pyo3(signature = (ids=None, skip_special_tokens=Some(false)))]
    #[pyo3(text_signature = "(ids=None, skip_special_tokens=False)")]
    fn new(ids: Option<&Bound<'_, PyAny>>, skip_special_tokens: Option<bool>) -> PyResult<Self> {
        let prompt = ids.map(read_ids).transpose()?.unwrap_or_default();
        Ok(Self(brisktok::internals::DecodeStream::new(
            prompt,
            skip_special_tokens.unwrap_or(false),
        )))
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
        let tokenizer = tokenizer.snapshot();
        tokenizer.run(id.py(), ids.len(), |_| self.0.step(&tokenizer, ids))
    }

    fn __copy__(&self) -> Self {
        Self(self.0.clone())
    }

    fn __deepcopy__(&self, _memo: &Bound<'_, PyAny>) -> Self {
        self.__copy__()
    }
}
