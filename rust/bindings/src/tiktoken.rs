//! The calls of tiktoken's engine that must be quick, with its exception types.

use std::sync::Arc;

use brisktok::internals::Row;
use brisktok::internals::spec::{AddedToken, AddedTokens};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyString};

use crate::error::OrRaise;
use crate::id_list::id_list;
use crate::ids::{read_id, read_ids};
use crate::loaded::Loaded;
use crate::raw::HeldStr;
use crate::snapshot::Snapshot;

/// A tokenizer of ranks that matches one set of special tokens.
#[pyclass(frozen, module = "brisktok._native")]
pub struct RankEncoder {
    tokenizer: Snapshot,
    /// Every id below this is known.
    dense_ids: u32,
}

impl RankEncoder {
    #[inline]
    fn row(&self, text: &Bound<'_, PyString>) -> PyResult<Row> {
        let held = HeldStr::new(text.clone())?;
        let input = brisktok::internals::Input::from(held.text());
        let tokenizer = &self.tokenizer;
        let row = tokenizer.run_with(text.py(), input.size(), tokenizer.options(), |options| {
            tokenizer.encode_row(input, options)
        });
        // tiktoken mends a text's surrogates when it gets Python's own error for them.
        row.map_err(|error| text.to_str().err().unwrap_or(error))
    }

    fn is_known(&self, id: u32) -> bool {
        id < self.dense_ids || self.tokenizer.spec().token(id).is_some()
    }
}

#[pymethods]
impl RankEncoder {
    #[new]
    fn new(loaded: &Loaded) -> Self {
        let vocab = loaded.0.spec.model.vocab();
        Self {
            dense_ids: (0..).find(|&id| vocab.token(id).is_none()).unwrap_or(0),
            tokenizer: brisktok::internals::State::loaded(loaded.0.clone()).into(),
        }
    }

    /// An encoder that matches these special tokens, and shares this one's tables and cache.
    fn allowing(&self, special_tokens: Vec<(String, u32)>) -> PyResult<Self> {
        let mut added = AddedTokens::default();
        for (text, id) in special_tokens {
            let token = AddedToken::new(text, true);
            added.insert_or_alias(id, token).or_raise()?;
        }
        // Only a cache that exists already is shared.
        self.tokenizer.compile().or_raise()?;
        let mut spec = self.tokenizer.spec().clone();
        spec.added_tokens = Arc::new(added);
        Ok(Self {
            tokenizer: self.tokenizer.state().with_spec(spec).into(),
            dense_ids: self.dense_ids,
        })
    }

    fn encode<'py>(&self, text: &Bound<'py, PyString>) -> PyResult<Bound<'py, PyList>> {
        id_list(text.py(), self.row(text)?.ids())
    }

    /// The ids as native 32-bit numbers.
    fn encode_to_buffer<'py>(&self, text: &Bound<'py, PyString>) -> PyResult<Bound<'py, PyBytes>> {
        let row = self.row(text)?;
        Ok(PyBytes::new(text.py(), bytemuck::cast_slice(row.ids())))
    }

    fn decode_bytes(&self, tokens: &Bound<'_, PyAny>) -> PyResult<Vec<u8>> {
        // tiktoken takes any sequence, `bytes` too, and no other iterable.
        let ids: Vec<u32> = if tokens.is_instance_of::<PyList>() {
            read_ids(tokens)?
        } else {
            tokens.extract()?
        };
        if let Some(id) = ids.iter().find(|&&id| !self.is_known(id)) {
            return Err(PyKeyError::new_err(format!(
                "Invalid token for decoding: {id}"
            )));
        }
        self.tokenizer.run(tokens.py(), ids.len(), |_| {
            self.tokenizer.decode_bytes(&ids, false)
        })
    }

    fn decode_single_token_bytes(&self, token: &Bound<'_, PyAny>) -> PyResult<Vec<u8>> {
        let id = read_id(token)?;
        let bytes = self.tokenizer.token_bytes(id).or_raise()?;
        bytes.ok_or_else(|| PyKeyError::new_err(id.to_string()))
    }
}
