//! The native base class of Python's `Tokenizer`: its calls, its settings and their edits.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use arc_swap::ArcSwap;
use brisktok::internals::spec::{self, Bpe, PadLength, Padding, Spec, Truncation};
use brisktok::internals::{Columns, Engine, State, encode_padded, post};
use brisktok::{EncodeOptions, Metadata, OffsetUnit, Pad, Truncate};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyList, PyString};

use crate::added_token::AddedToken;
use crate::arguments::{choose, each, name_of, named, warn_unknown};
use crate::arrays::{FlatBatch, padded_dict, run_on_column, signed};
use crate::encoding::Encoding;
use crate::error::OrRaise;
use crate::ids::{read_id, read_ids};
use crate::input::{HeldInput, Sequences};
use crate::lazy_encoding::stored_options;
use crate::length::{self, DIRECTIONS, SCOPES, STRATEGIES, side};
use crate::model::Model;
use crate::numpy_api::array;
use crate::snapshot::{Snapshot, batch_size};
use crate::stage::{Stage, StageSlot};
use crate::threads::without_gil;

/// A call works on the snapshot that it finds, and an edit puts a new one in its place. So neither
/// waits for the other, and a call sees an edit either whole or not at all.
#[pyclass(frozen, subclass, module = "brisktok._native")]
pub struct Tokenizer(ArcSwap<Snapshot>);

impl From<State> for Tokenizer {
    fn from(state: State) -> Self {
        Self(ArcSwap::from_pointee(state.into()))
    }
}

impl From<Spec> for Tokenizer {
    fn from(spec: Spec) -> Self {
        State::from_spec(spec).into()
    }
}

impl Tokenizer {
    #[inline]
    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.0.load_full()
    }

    /// Puts a new snapshot in place. `change` runs again if another edit got in first.
    pub fn edit<T>(&self, change: impl Fn(&mut Spec) -> PyResult<T>) -> PyResult<T> {
        loop {
            let old = self.snapshot();
            let mut spec = old.spec().clone();
            let result = change(&mut spec)?;
            let new = Arc::new(old.state().with_spec(spec).into());
            if Arc::ptr_eq(&self.0.compare_and_swap(&old, new), &old) {
                return Ok(result);
            }
        }
    }

    /// As [`Self::edit`], for a change that can't fail and may reach past the spec.
    fn replace(&self, change: impl Fn(&State) -> State) {
        self.0.rcu(|old| Snapshot::from(change(old.state())));
    }

    fn add(&self, tokens: &Bound<'_, PyAny>, special: bool) -> PyResult<usize> {
        let read = |token| AddedToken::read(&token, special);
        let tokens = each("tokens", "token", tokens, read)?;
        self.edit(|spec| spec.add_tokens(tokens.iter().cloned()).or_raise())
    }
}

#[pymethods]
#[expect(
    clippy::too_many_arguments,
    reason = "they are Python's keyword arguments"
)]
impl Tokenizer {
    #[new]
    fn new() -> Self {
        Spec::new(spec::Model::Bpe(Bpe::default())).into()
    }

    /// Encodes one text, or a pair. With `is_pretokenized`, each is a list of words.
    #[pyo3(signature = (sequence, pair=None, is_pretokenized=false, add_special_tokens=true))]
    fn encode(
        &self,
        py: Python<'_>,
        sequence: Bound<'_, PyAny>,
        pair: Option<Bound<'_, PyAny>>,
        is_pretokenized: bool,
        add_special_tokens: bool,
    ) -> PyResult<Encoding> {
        let held = HeldInput::read(sequence, pair, is_pretokenized)?;
        Encoding::of_one(py, self.snapshot(), held, add_special_tokens)
    }

    /// Encodes texts or pairs on several threads, and pads them together.
    #[pyo3(signature = (input, is_pretokenized=false, add_special_tokens=true))]
    fn encode_batch(
        &self,
        input: &Bound<'_, PyAny>,
        is_pretokenized: bool,
        add_special_tokens: bool,
    ) -> PyResult<Vec<Encoding>> {
        let held = HeldInput::read_rows("input", input, is_pretokenized)?;
        Encoding::of_batch(input.py(), &self.snapshot(), held, add_special_tokens)
    }

    /// The same as `encode_batch`, which works out offsets only if they are read.
    #[pyo3(signature = (input, is_pretokenized=false, add_special_tokens=true))]
    fn encode_batch_fast(
        &self,
        input: &Bound<'_, PyAny>,
        is_pretokenized: bool,
        add_special_tokens: bool,
    ) -> PyResult<Vec<Encoding>> {
        self.encode_batch(input, is_pretokenized, add_special_tokens)
    }

    /// Encodes texts into one flat array of ids. It never pads.
    #[pyo3(signature = (
        texts, add_special_tokens=true, offsets=false, *, truncation=None, max_length=None,
        stride=None, truncation_side=None, split_special_tokens=None
    ))]
    fn encode_flat(
        &self,
        texts: &Bound<'_, PyAny>,
        add_special_tokens: bool,
        offsets: bool,
        #[pyo3(from_py_with = length::read_truncate)] truncation: Option<Truncate>,
        #[pyo3(from_py_with = named::max_length)] max_length: Option<usize>,
        #[pyo3(from_py_with = named::stride)] stride: Option<usize>,
        truncation_side: Option<&str>,
        split_special_tokens: Option<bool>,
    ) -> PyResult<FlatBatch> {
        let call = EncodeOptions {
            add_special_tokens,
            split_special_tokens,
            max_length,
            truncation,
            truncation_side: side("truncation_side", truncation_side)?,
            stride,
            offset_unit: OffsetUnit::Chars,
            ..EncodeOptions::default()
        };
        let flat = run_on_column(&self.snapshot(), texts, &call, |core, texts, options| {
            core.encode_flat(texts, options, offsets)
        })?;
        FlatBatch::from_core(texts.py(), flat)
    }

    /// The number of tokens in one text, or in each of many, without padding.
    #[pyo3(signature = (
        texts, add_special_tokens=true, *, truncation=None, max_length=None, stride=None,
        truncation_side=None, split_special_tokens=None
    ))]
    fn count<'py>(
        &self,
        texts: &Bound<'py, PyAny>,
        add_special_tokens: bool,
        #[pyo3(from_py_with = length::read_truncate)] truncation: Option<Truncate>,
        #[pyo3(from_py_with = named::max_length)] max_length: Option<usize>,
        #[pyo3(from_py_with = named::stride)] stride: Option<usize>,
        truncation_side: Option<&str>,
        split_special_tokens: Option<bool>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let call = EncodeOptions {
            add_special_tokens,
            split_special_tokens,
            max_length,
            truncation,
            truncation_side: side("truncation_side", truncation_side)?,
            stride,
            offset_unit: OffsetUnit::Chars,
            ..EncodeOptions::default()
        };
        let py = texts.py();
        let count =
            |texts: &Bound<'_, PyAny>| run_on_column(&self.snapshot(), texts, &call, Engine::count);
        if texts.is_instance_of::<PyString>() {
            return count(PyList::new(py, [texts])?.as_any())?[0].into_bound_py_any(py);
        }
        Ok(array(py, signed(count(texts)?))?.into_any())
    }

    /// Encodes texts or pairs into rectangular int64 arrays, under the keys that transformers uses.
    #[pyo3(signature = (
        texts, pairs=None, *, add_special_tokens=true, truncation=None, max_length=None,
        stride=None, truncation_side=None, split_special_tokens=None, padding=None,
        pad_to_multiple_of=None, padding_side=None, pad_id=None, pad_type_id=None,
        is_split_into_words=false, return_token_type_ids=None, return_attention_mask=true,
        return_special_tokens_mask=false, return_offsets_mapping=false,
        return_overflowing_tokens=false
    ))]
    fn encode_padded<'py>(
        &self,
        texts: &Bound<'py, PyAny>,
        pairs: Option<&Bound<'py, PyAny>>,
        add_special_tokens: bool,
        #[pyo3(from_py_with = length::read_truncate)] truncation: Option<Truncate>,
        #[pyo3(from_py_with = named::max_length)] max_length: Option<usize>,
        #[pyo3(from_py_with = named::stride)] stride: Option<usize>,
        truncation_side: Option<&str>,
        split_special_tokens: Option<bool>,
        #[pyo3(from_py_with = length::read_pad)] padding: Option<Pad>,
        #[pyo3(from_py_with = named::pad_to_multiple_of)] pad_to_multiple_of: Option<usize>,
        padding_side: Option<&str>,
        #[pyo3(from_py_with = named::pad_id)] pad_id: Option<u32>,
        #[pyo3(from_py_with = named::pad_type_id)] pad_type_id: Option<u32>,
        is_split_into_words: bool,
        return_token_type_ids: Option<bool>,
        return_attention_mask: bool,
        return_special_tokens_mask: bool,
        return_offsets_mapping: bool,
        return_overflowing_tokens: bool,
    ) -> PyResult<Bound<'py, PyDict>> {
        let call = EncodeOptions {
            add_special_tokens,
            split_special_tokens,
            max_length,
            truncation,
            truncation_side: side("truncation_side", truncation_side)?,
            stride,
            padding,
            pad_to_multiple_of,
            padding_side: side("padding_side", padding_side)?,
            pad_id,
            pad_type_id,
            offset_unit: OffsetUnit::Chars,
        };
        let columns = Columns {
            type_ids: return_token_type_ids.unwrap_or(pairs.is_some()),
            attention_mask: return_attention_mask,
            special_tokens_mask: return_special_tokens_mask,
            offsets: return_offsets_mapping,
            overflow: return_overflowing_tokens,
        };
        let py = texts.py();
        let texts = Sequences::read("texts", texts, is_split_into_words)?;
        let pairs = pairs
            .map(|pairs| Sequences::read_pairs(pairs, is_split_into_words))
            .transpose()?;
        let inputs = texts.inputs(pairs.as_ref())?;
        let snapshot = self.snapshot();
        let size = batch_size(inputs.iter().map(|input| input.size()));
        let padded = snapshot.run(py, size, |interrupt| {
            encode_padded(snapshot.state(), &inputs, &call, columns, interrupt)
        })?;
        padded_dict(py, padded)
    }

    /// Turns ids back into text. Unknown ids are left out.
    #[pyo3(signature = (ids, skip_special_tokens=true))]
    fn decode(&self, ids: &Bound<'_, PyAny>, skip_special_tokens: bool) -> PyResult<String> {
        let py = ids.py();
        let ids = read_ids(ids)?;
        let tokenizer = self.snapshot();
        tokenizer.run(py, ids.len(), |_| {
            tokenizer.decode(&ids, skip_special_tokens)
        })
    }

    /// The bytes of `decode`'s text, but those that make no character stay as they are.
    #[pyo3(signature = (ids, skip_special_tokens=true))]
    fn decode_bytes(&self, ids: &Bound<'_, PyAny>, skip_special_tokens: bool) -> PyResult<Vec<u8>> {
        let py = ids.py();
        let ids = read_ids(ids)?;
        let tokenizer = self.snapshot();
        tokenizer.run(py, ids.len(), |_| {
            tokenizer.decode_bytes(&ids, skip_special_tokens)
        })
    }

    /// The bytes that a token adds in the middle of a text, or None for an unknown id.
    fn token_bytes(&self, id: &Bound<'_, PyAny>) -> PyResult<Option<Vec<u8>>> {
        let py = id.py();
        let id = read_id(id)?;
        let tokenizer = self.snapshot();
        tokenizer.run(py, 1, |_| tokenizer.token_bytes(id))
    }

    /// Every token's bytes, by id. They are empty for an id that is unused or skipped.
    #[pyo3(signature = (skip_special_tokens=false))]
    fn vocab_bytes(&self, py: Python<'_>, skip_special_tokens: bool) -> PyResult<Vec<Vec<u8>>> {
        let tokenizer = self.snapshot();
        without_gil(py, || tokenizer.vocab_bytes(skip_special_tokens))
    }

    /// Decodes rows of ids on several threads.
    #[pyo3(signature = (sequences, skip_special_tokens=true))]
    fn decode_batch(
        &self,
        sequences: &Bound<'_, PyAny>,
        skip_special_tokens: bool,
    ) -> PyResult<Vec<String>> {
        let rows = each("sequences", "row", sequences, |row| read_ids(&row))?;
        let tokenizer = self.snapshot();
        let size = batch_size(rows.iter().map(Vec::len));
        tokenizer.run(sequences.py(), size, |interrupt| {
            tokenizer.decode_batch(&rows, skip_special_tokens, interrupt)
        })
    }

    /// Truncates one or two encodings, joins them with the special tokens, and pads the result.
    #[pyo3(signature = (encoding, pair=None, add_special_tokens=true))]
    fn post_process(
        &self,
        py: Python<'_>,
        encoding: &Encoding,
        pair: Option<&Encoding>,
        add_special_tokens: bool,
    ) -> PyResult<Encoding> {
        let tokenizer = self.snapshot();
        let second = pair.map(|pair| pair.to_core(py)).transpose()?;
        let options = stored_options(&tokenizer, add_special_tokens);
        let joined = tokenizer.post_process(encoding.to_core(py)?, second, &options);
        Ok(joined.or_raise()?.into())
    }

    fn num_special_tokens_to_add(&self, is_pair: bool) -> usize {
        let tokenizer = self.0.load();
        let stage = tokenizer.spec().post_processor.as_ref();
        stage.map_or(0, |stage| post::added_tokens(stage, is_pair))
    }

    fn token_to_id(&self, token: &str) -> Option<u32> {
        self.0.load().spec().token_to_id(token)
    }

    fn id_to_token<'py>(&self, id: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyString>>> {
        let tokenizer = self.0.load();
        let token = tokenizer.id_to_token(read_id(id)?).or_raise()?;
        Ok(token.map(|token| PyString::new(id.py(), token)))
    }

    /// Each token's id, in a new dict.
    #[pyo3(signature = (with_added_tokens=true))]
    fn get_vocab<'py>(
        &self,
        py: Python<'py>,
        with_added_tokens: bool,
    ) -> PyResult<Bound<'py, PyDict>> {
        let tokenizer = self.snapshot();
        let spec = tokenizer.spec();
        let added = spec.added_tokens.iter().filter(|_| with_added_tokens);
        let added = added.map(|(id, token)| (token.content.as_str(), id));
        spec.model.vocab().iter().chain(added).into_py_dict(py)
    }

    #[pyo3(signature = (with_added_tokens=true))]
    fn get_vocab_size(&self, with_added_tokens: bool) -> usize {
        let tokenizer = self.0.load();
        let spec = tokenizer.spec();
        if with_added_tokens {
            spec.vocab_size()
        } else {
            spec.model.vocab().len()
        }
    }

    /// A copy of each added token, by id.
    fn get_added_tokens_decoder(&self) -> BTreeMap<u32, AddedToken> {
        let tokenizer = self.0.load();
        let tokens = tokenizer.spec().added_tokens.iter();
        tokens.map(|(id, it)| (id, it.clone().into())).collect()
    }

    /// The text of a tokenizer.json.
    #[pyo3(signature = (pretty=false))]
    fn to_str(&self, py: Python<'_>, pretty: bool) -> PyResult<String> {
        let snapshot = self.snapshot();
        without_gil(py, || snapshot.tokenizer().to_json(pretty))
    }

    /// Writes a tokenizer.json. If that fails, a file that was there is left as it was.
    #[pyo3(signature = (path, pretty=true))]
    fn save(&self, py: Python<'_>, path: PathBuf, pretty: bool) -> PyResult<()> {
        let snapshot = self.snapshot();
        without_gil(py, || snapshot.tokenizer().save(path, pretty))
    }

    /// Adds tokens, and counts those that were new or changed.
    fn add_tokens(&self, tokens: &Bound<'_, PyAny>) -> PyResult<usize> {
        self.add(tokens, false)
    }

    /// Adds tokens that decoding may skip, and counts those that were new or changed.
    fn add_special_tokens(&self, tokens: &Bound<'_, PyAny>) -> PyResult<usize> {
        self.add(tokens, true)
    }

    /// Whether special tokens in the text are encoded as ordinary text.
    #[getter]
    fn encode_special_tokens(&self) -> bool {
        self.snapshot().spec().split_special_tokens
    }

    #[setter]
    fn set_encode_special_tokens(&self, value: bool) -> PyResult<()> {
        self.edit(|spec| {
            spec.split_special_tokens = value;
            Ok(())
        })
    }

    /// Stores a truncation setting. `max_length` counts the special tokens too.
    #[pyo3(signature = (max_length, stride=0, strategy="longest_first", direction="right", **unknown))]
    fn enable_truncation(
        &self,
        #[pyo3(from_py_with = named::max_length)] max_length: usize,
        #[pyo3(from_py_with = named::stride)] stride: usize,
        strategy: &str,
        direction: &str,
        unknown: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<()> {
        warn_unknown(unknown)?;
        let truncation = Truncation {
            max_length,
            strategy: choose("strategy", strategy, STRATEGIES)?,
            stride,
            direction: choose("direction", direction, DIRECTIONS)?,
        };
        self.snapshot().check_truncation(&truncation).or_raise()?;
        self.replace(|old| old.with_truncation(Some(truncation)));
        Ok(())
    }

    fn no_truncation(&self) {
        self.replace(|old| old.with_truncation(None));
    }

    /// The arguments of `enable_truncation` that `encode` applies, or None.
    #[getter]
    fn truncation<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        let stored = self.snapshot().spec().truncation;
        stored.map(|it| length::truncation_dict(py, it)).transpose()
    }

    /// Stores a padding setting. Without `length`, a batch is padded to its longest row.
    #[pyo3(signature = (
        direction="right", pad_id=0, pad_type_id=0, pad_token="[PAD]", length=None,
        pad_to_multiple_of=None, *, max_length=None, **unknown
    ))]
    fn enable_padding(
        &self,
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
            length: PadLength::new(length.or(max_length)),
            direction: choose("direction", direction, DIRECTIONS)?,
            pad_to_multiple_of,
            pad_id,
            pad_type_id,
            pad_token: pad_token.to_owned(),
        };
        self.replace(|old| old.with_padding(Some(padding.clone())));
        Ok(())
    }

    fn no_padding(&self) {
        self.replace(|old| old.with_padding(None));
    }

    /// The arguments of `enable_padding` that `encode` applies, or None.
    #[getter]
    fn padding<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        let stored = self.snapshot().spec().padding.clone();
        stored.map(|it| length::padding_dict(py, &it)).transpose()
    }

    /// The most bytes that the word cache may take. Setting it empties the cache; zero turns it off.
    #[getter]
    fn cache_limit(&self) -> usize {
        self.snapshot().cache_limit()
    }

    #[setter]
    fn set_cache_limit(&self, bytes: usize) {
        self.replace(|old| old.with_cache_limit(bytes));
    }

    /// The bytes that the word cache takes now.
    #[getter]
    fn cache_size(&self) -> usize {
        self.snapshot().cache_size()
    }

    /// The metadata with all that follows from the pipeline, as JSON.
    fn _full_metadata(&self) -> PyResult<String> {
        self.snapshot().tokenizer().metadata().to_json().or_raise()
    }

    /// The metadata as it was read or set, as JSON. Pickles hold it under this name.
    #[getter]
    fn _stored_metadata(&self) -> PyResult<String> {
        let snapshot = self.snapshot();
        snapshot.state().stated_metadata().to_json().or_raise()
    }

    #[setter(_stored_metadata)]
    fn set_stored_metadata(&self, json: &str) -> PyResult<()> {
        let metadata = Metadata::from_json(json).or_raise()?;
        self.replace(|old| old.with_metadata(metadata.clone()));
        Ok(())
    }

    /// The calls that the truncation and the padding apply to. Pickles hold it under this name.
    #[getter]
    fn _scopes(&self) -> [Option<&'static str>; 2] {
        let scopes = self.snapshot().state().scopes();
        scopes.map(|scope| name_of(scope, SCOPES))
    }

    #[setter(_scopes)]
    fn set_scopes(&self, scopes: [String; 2]) -> PyResult<()> {
        let truncation = choose("a scope", &scopes[0], SCOPES)?;
        let padding = choose("a scope", &scopes[1], SCOPES)?;
        self.replace(|old| old.with_scopes(truncation, padding));
        Ok(())
    }

    fn _get_component(&self, py: Python<'_>, slot: &str) -> PyResult<Py<PyAny>> {
        let snapshot = self.snapshot();
        match slot {
            "model" => Model::of(&snapshot).into_py_any(py),
            _ => StageSlot::named(slot)?.get(snapshot.spec()).into_py_any(py),
        }
    }

    fn _set_component(&self, slot: &str, handle: &Bound<'_, PyAny>) -> PyResult<()> {
        if slot == "model" {
            let model = handle.cast::<Model>()?.get().spec();
            return self.edit(|spec| {
                spec.model = Arc::clone(model);
                Ok(())
            });
        }
        let slot = StageSlot::named(slot)?;
        let stage = handle.extract::<Option<Py<Stage>>>()?;
        self.edit(|spec| slot.set(spec, stage.as_ref().map(Py::get)))
    }

    fn _become(&self, other: &Self) {
        self.0.store(other.snapshot());
    }

    /// Whether both are the same snapshot: one became the other, and neither was edited since.
    fn _is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0.load(), &other.0.load())
    }
}
