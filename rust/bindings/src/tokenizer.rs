//! A tokenizer's calls: encoding, decoding, looking up tokens and saving.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use arc_swap::ArcSwap;
use brisktok::internals::spec::Spec;
use brisktok::internals::{Columns, Engine, State, post};
use brisktok::{EncodeOptions, OffsetUnit};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyList, PyString};

use crate::added_token::AddedToken;
use crate::arguments::{each, named};
use crate::arrays::{FlatBatch, encode_padded, run_on_column};
use crate::encoding::Encoding;
use crate::error::OrRaise;
use crate::ids::{read_id, read_ids};
use crate::input::{HeldInput, Sequences};
use crate::length::{Switch, side};
use crate::numpy_api::array;
use crate::snapshot::{Snapshot, batch_size};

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
    pub fn replace(&self, change: impl Fn(&State) -> State) {
        self.0.rcu(|old| Snapshot::from(change(old.state())));
    }
}

#[pymethods]
#[expect(
    clippy::too_many_arguments,
    reason = "they are Python's keyword arguments"
)]
impl Tokenizer {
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
        let held = each("input", "row", input, |row| {
            HeldInput::read_row(row, is_pretokenized)
        })?;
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
        truncation: Option<Switch>,
        #[pyo3(from_py_with = named::max_length)] max_length: Option<usize>,
        #[pyo3(from_py_with = named::stride)] stride: Option<usize>,
        truncation_side: Option<&str>,
        split_special_tokens: Option<bool>,
    ) -> PyResult<FlatBatch> {
        let call = EncodeOptions {
            add_special_tokens,
            split_special_tokens,
            max_length,
            truncation: truncation.map(Switch::truncation).transpose()?,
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
        truncation: Option<Switch>,
        #[pyo3(from_py_with = named::max_length)] max_length: Option<usize>,
        #[pyo3(from_py_with = named::stride)] stride: Option<usize>,
        truncation_side: Option<&str>,
        split_special_tokens: Option<bool>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let call = EncodeOptions {
            add_special_tokens,
            split_special_tokens,
            max_length,
            truncation: truncation.map(Switch::truncation).transpose()?,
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
        Ok(array(py, crate::arrays::signed(count(texts)?))?.into_any())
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
        truncation: Option<Switch>,
        #[pyo3(from_py_with = named::max_length)] max_length: Option<usize>,
        #[pyo3(from_py_with = named::stride)] stride: Option<usize>,
        truncation_side: Option<&str>,
        split_special_tokens: Option<bool>,
        padding: Option<Switch>,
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
            truncation: truncation.map(Switch::truncation).transpose()?,
            truncation_side: side("truncation_side", truncation_side)?,
            stride,
            padding: padding.map(Switch::padding).transpose()?,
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
        encode_padded(py, &self.snapshot(), &inputs, &call, columns)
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
        py.detach(|| tokenizer.vocab_bytes(skip_special_tokens))
            .or_raise()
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
        tokenizer.run(
            sequences.py(),
            batch_size(rows.iter().map(Vec::len)),
            |interrupt| tokenizer.decode_batch(&rows, skip_special_tokens, interrupt),
        )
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
        let mut options = tokenizer.options();
        options.add_special_tokens = add_special_tokens;
        tokenizer
            .post_process(encoding.to_core(py)?, second, &options)
            .or_raise()
            .map(Encoding::from)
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
        tokenizer
            .spec()
            .added_tokens
            .iter()
            .map(|(id, token)| (id, token.clone().into()))
            .collect()
    }

    /// The text of a tokenizer.json.
    #[pyo3(signature = (pretty=false))]
    fn to_str(&self, py: Python<'_>, pretty: bool) -> PyResult<String> {
        let snapshot = self.snapshot();
        py.detach(|| snapshot.tokenizer().to_json(pretty))
            .or_raise()
    }

    /// Writes a tokenizer.json. If that fails, a file that was there is left as it was.
    #[pyo3(signature = (path, pretty=true))]
    fn save(&self, py: Python<'_>, path: PathBuf, pretty: bool) -> PyResult<()> {
        let snapshot = self.snapshot();
        py.detach(|| snapshot.tokenizer().save(path, pretty))
            .or_raise()
    }

    fn _become(&self, other: &Self) {
        self.0.store(other.snapshot());
    }

    /// Whether both are the same snapshot: one became the other, and neither was edited since.
    fn _is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0.load(), &other.0.load())
    }
}
