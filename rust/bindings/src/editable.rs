//! The native base class of Python's `Tokenizer`: its settings, and the edits that change them.

use std::sync::Arc;

use brisktok::Metadata;
use brisktok::internals::spec::{self, Bpe, PadLength, Padding, Spec, Truncation};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::added_token::AddedToken;
use crate::arguments::{choose, each, name_of, named, warn_unknown};
use crate::error::OrRaise;
use crate::length::{DIRECTIONS, SCOPES, STRATEGIES, padding_dict, truncation_dict};
use crate::model::Model;
use crate::stage::{Stage, StageSlot};
use crate::tokenizer::Tokenizer;

#[pyclass(frozen, subclass, extends = Tokenizer, module = "brisktok._native")]
pub struct EditableTokenizer;

fn add(tokenizer: &Tokenizer, tokens: &Bound<'_, PyAny>, special: bool) -> PyResult<usize> {
    let read = |token| AddedToken::read(&token, special);
    let tokens = each("tokens", "token", tokens, read)?;
    tokenizer.edit(|spec| spec.add_tokens(tokens.iter().cloned()).or_raise())
}

#[pymethods]
#[expect(
    clippy::too_many_arguments,
    reason = "they are Python's keyword arguments"
)]
impl EditableTokenizer {
    #[new]
    fn new() -> PyClassInitializer<Self> {
        let empty = Tokenizer::from(Spec::new(spec::Model::Bpe(Bpe::default())));
        PyClassInitializer::from(empty).add_subclass(Self)
    }

    /// Adds tokens, and counts those that were new or changed.
    fn add_tokens(slf: PyRef<'_, Self>, tokens: &Bound<'_, PyAny>) -> PyResult<usize> {
        add(slf.as_super(), tokens, false)
    }

    /// Adds tokens that decoding may skip, and counts those that were new or changed.
    fn add_special_tokens(slf: PyRef<'_, Self>, tokens: &Bound<'_, PyAny>) -> PyResult<usize> {
        add(slf.as_super(), tokens, true)
    }

    /// Whether special tokens in the text are encoded as ordinary text.
    #[getter]
    fn encode_special_tokens(slf: PyRef<'_, Self>) -> bool {
        slf.as_super().snapshot().spec().split_special_tokens
    }

    #[setter]
    fn set_encode_special_tokens(slf: PyRef<'_, Self>, value: bool) -> PyResult<()> {
        slf.as_super().edit(|spec| {
            spec.split_special_tokens = value;
            Ok(())
        })
    }

    /// Stores a truncation setting. `max_length` counts the special tokens too.
    #[pyo3(signature = (max_length, stride=0, strategy="longest_first", direction="right", **unknown))]
    fn enable_truncation(
        slf: PyRef<'_, Self>,
        #[pyo3(from_py_with = named::max_length)] max_length: usize,
        #[pyo3(from_py_with = named::stride)] stride: usize,
        strategy: &str,
        direction: &str,
        unknown: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<()> {
        warn_unknown(unknown)?;
        let strategy = choose("strategy", strategy, STRATEGIES)?;
        let direction = choose("direction", direction, DIRECTIONS)?;
        let truncation = Truncation {
            max_length,
            strategy,
            stride,
            direction,
        };
        slf.as_super()
            .snapshot()
            .check_truncation(&truncation)
            .or_raise()?;
        slf.as_super()
            .replace(|old| old.with_truncation(Some(truncation)));
        Ok(())
    }

    fn no_truncation(slf: PyRef<'_, Self>) {
        slf.as_super().replace(|old| old.with_truncation(None));
    }

    /// The arguments of `enable_truncation` that `encode` applies, or None.
    #[getter]
    fn truncation<'py>(slf: PyRef<'py, Self>) -> PyResult<Option<Bound<'py, PyDict>>> {
        slf.as_super()
            .snapshot()
            .spec()
            .truncation
            .map(|stored| truncation_dict(slf.py(), stored))
            .transpose()
    }

    /// Stores a padding setting. Without `length`, a batch is padded to its longest row.
    #[pyo3(signature = (
        direction="right", pad_id=0, pad_type_id=0, pad_token="[PAD]", length=None,
        pad_to_multiple_of=None, *, max_length=None, **unknown
    ))]
    fn enable_padding(
        slf: PyRef<'_, Self>,
        direction: &str,
        #[pyo3(from_py_with = named::pad_id)] pad_id: u32,
        #[pyo3(from_py_with = named::pad_type_id)] pad_type_id: u32,
        pad_token: &str,
        #[pyo3(from_py_with = named::length)] length: Option<usize>,
        #[pyo3(from_py_with = named::pad_to_multiple_of)] pad_to_multiple_of: Option<usize>,
        #[pyo3(from_py_with = named::max_length)] max_length: Option<usize>,
        unknown: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<()> {
        warn_unknown(unknown)?;
        let padding = Padding {
            length: length
                .or(max_length)
                .map_or(PadLength::BatchLongest, PadLength::Fixed),
            direction: choose("direction", direction, DIRECTIONS)?,
            pad_to_multiple_of,
            pad_id,
            pad_type_id,
            pad_token: pad_token.to_owned(),
        };
        slf.as_super()
            .replace(|old| old.with_padding(Some(padding.clone())));
        Ok(())
    }

    fn no_padding(slf: PyRef<'_, Self>) {
        slf.as_super().replace(|old| old.with_padding(None));
    }

    /// The arguments of `enable_padding` that `encode` applies, or None.
    #[getter]
    fn padding<'py>(slf: PyRef<'py, Self>) -> PyResult<Option<Bound<'py, PyDict>>> {
        slf.as_super()
            .snapshot()
            .spec()
            .padding
            .as_ref()
            .map(|stored| padding_dict(slf.py(), stored))
            .transpose()
    }

    /// The most bytes that the word cache may take. Setting it empties the cache; zero turns it off.
    #[getter]
    fn cache_limit(slf: PyRef<'_, Self>) -> usize {
        slf.as_super().snapshot().cache_limit()
    }

    #[setter]
    fn set_cache_limit(slf: PyRef<'_, Self>, bytes: usize) {
        slf.as_super().replace(|old| old.with_cache_limit(bytes));
    }

    /// The bytes that the word cache takes now.
    #[getter]
    fn cache_size(slf: PyRef<'_, Self>) -> usize {
        slf.as_super().snapshot().cache_size()
    }

    /// The metadata with all that follows from the pipeline, as JSON.
    fn _full_metadata(slf: PyRef<'_, Self>) -> PyResult<String> {
        slf.as_super()
            .snapshot()
            .tokenizer()
            .metadata()
            .to_json()
            .or_raise()
    }

    /// The metadata as it was read or set, as JSON. Pickles hold it under this name.
    #[getter]
    fn _stored_metadata(slf: PyRef<'_, Self>) -> PyResult<String> {
        slf.as_super()
            .snapshot()
            .state()
            .stated_metadata()
            .to_json()
            .or_raise()
    }

    #[setter(_stored_metadata)]
    fn set_stored_metadata(slf: PyRef<'_, Self>, json: &str) -> PyResult<()> {
        let metadata = Metadata::from_json(json).or_raise()?;
        slf.as_super()
            .replace(|old| old.with_metadata(metadata.clone()));
        Ok(())
    }

    /// The calls that the truncation and the padding apply to. Pickles hold it under this name.
    #[getter]
    fn _scopes(slf: PyRef<'_, Self>) -> [Option<&'static str>; 2] {
        let scopes = slf.as_super().snapshot().state().scopes();
        scopes.map(|scope| name_of(scope, SCOPES))
    }

    #[setter(_scopes)]
    fn set_scopes(slf: PyRef<'_, Self>, scopes: [String; 2]) -> PyResult<()> {
        let truncation = choose("a scope", &scopes[0], SCOPES)?;
        let padding = choose("a scope", &scopes[1], SCOPES)?;
        slf.as_super()
            .replace(|old| old.with_scopes(truncation, padding));
        Ok(())
    }

    fn _get_component(slf: PyRef<'_, Self>, py: Python<'_>, slot: &str) -> PyResult<Py<PyAny>> {
        match slot {
            "model" => Model::of(&slf.as_super().snapshot()).into_py_any(py),
            _ => StageSlot::named(slot)?
                .get(slf.as_super().snapshot().spec())
                .into_py_any(py),
        }
    }

    fn _set_component(slf: PyRef<'_, Self>, slot: &str, handle: &Bound<'_, PyAny>) -> PyResult<()> {
        if slot == "model" {
            let model = handle.cast::<Model>()?.get().spec();
            return slf.as_super().edit(|spec| {
                spec.model = Arc::clone(model);
                Ok(())
            });
        }
        let slot = StageSlot::named(slot)?;
        let stage = handle.extract::<Option<Py<Stage>>>()?;
        slf.as_super()
            .edit(|spec| slot.set(spec, stage.as_ref().map(Py::get)))
    }
}
