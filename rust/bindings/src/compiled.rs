//! The calls of `tokenizers` 1.x that must be quick. Python's `CompiledTokenizer` adds the rest.

use std::sync::Arc;

use arc_swap::ArcSwapOption;
use brisktok::internals::spec::{PadLength, Padding, Truncation};
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyEllipsis, PyString};

use crate::arguments::choose;
use crate::encoding::{Encoding, Field};
use crate::error::{OrRaise, wrong_type};
use crate::ids::read_ids;
use crate::input::HeldInput;
use crate::length::{DIRECTIONS, STRATEGIES};
use crate::numpy_api::array;
use crate::snapshot::Snapshot;
use crate::tokenizer::Tokenizer;

/// A call's `padding` or `truncation`: `...` for the compiled one, None, or another.
#[derive(Clone, PartialEq)]
enum Setting<T> {
    Compiled,
    Given(Option<T>),
}

impl<T: Default> Setting<T> {
    /// `Padding` and `Truncation` are dicts of so many `keys`, whose values `set` takes one by one.
    fn read(
        value: &Bound<'_, PyAny>,
        class: &str,
        keys: usize,

        set: impl Fn(&mut T, &str, Bound<'_, PyAny>) -> PyResult<bool>,
    ) -> PyResult<Self> {
        if value.is_instance_of::<PyEllipsis>() {
            return Ok(Self::Compiled);
        }
        if value.is_none() {
            return Ok(Self::Given(None));
        }
        let refusal = || wrong_type(class.to_lowercase(), &format!("a {class} or None"), value);
        let mut setting = T::default();
        let dict = value.cast::<PyDict>().ok();
        for (key, field) in dict.filter(|it| it.len() == keys).ok_or_else(refusal)? {
            if !set(&mut setting, key.cast::<PyString>()?.to_str()?, field)? {
                return Err(refusal());
            }
        }
        Ok(Self::Given(Some(setting)))
    }
}

fn read_padding(value: &Bound<'_, PyAny>) -> PyResult<Setting<Padding>> {
    Setting::read(value, "Padding", 6, |padding: &mut Padding, key, value| {
        match key {
            "length" => padding.length = PadLength::new(value.extract()?),
            "pad_to_multiple_of" => padding.pad_to_multiple_of = value.extract()?,
            "pad_id" => padding.pad_id = value.extract()?,
            "pad_token" => padding.pad_token = value.extract()?,
            "pad_type_id" => padding.pad_type_id = value.extract()?,
            "direction" => padding.direction = choose(key, value.extract()?, DIRECTIONS)?,
            _ => return Ok(false),
        }
        Ok(true)
    })
}

fn read_truncation(value: &Bound<'_, PyAny>) -> PyResult<Setting<Truncation>> {
    Setting::read(
        value,
        "Truncation",
        4,
        |cut: &mut Truncation, key, value| {
            match key {
                "max_length" => cut.max_length = value.extract()?,
                "stride" => cut.stride = value.extract()?,
                "strategy" => cut.strategy = choose(key, value.extract()?, STRATEGIES)?,
                "direction" => cut.direction = choose(key, value.extract()?, DIRECTIONS)?,
                _ => return Ok(false),
            }
            Ok(true)
        },
    )
}

#[derive(PartialEq)]
struct CallSettings {
    encode_special_tokens: bool,
    padding: Setting<Padding>,
    truncation: Setting<Truncation>,
}

/// The tokenizer with a call's settings stored, which is what an `Encoding` keeps.
struct Variant {
    settings: CallSettings,
    tokenizer: Arc<Snapshot>,
}

#[pyclass(frozen, subclass, module = "brisktok._native")]
pub struct CompiledTokenizer {
    tokenizer: Arc<Snapshot>,
    /// Calls mostly repeat the last one's settings.
    last_variant: ArcSwapOption<Variant>,
}

impl CompiledTokenizer {
    pub fn snapshot(&self) -> Arc<Snapshot> {
        Arc::clone(&self.tokenizer)
    }

    #[inline]
    fn configured(&self, settings: CallSettings) -> Arc<Snapshot> {
        if let CallSettings {
            encode_special_tokens: false,
            padding: Setting::Compiled,
            truncation: Setting::Compiled,
        } = settings
        {
            return self.snapshot();
        }
        self.variant(settings)
    }

    #[inline(never)]
    fn variant(&self, settings: CallSettings) -> Arc<Snapshot> {
        if let Some(last) = &*self.last_variant.load()
            && last.settings == settings
        {
            return Arc::clone(&last.tokenizer);
        }
        let mut spec = self.tokenizer.spec().clone();
        spec.split_special_tokens |= settings.encode_special_tokens;
        if let Setting::Given(padding) = &settings.padding {
            spec.padding.clone_from(padding);
        }
        if let Setting::Given(truncation) = settings.truncation {
            spec.truncation = truncation;
        }
        let tokenizer = Arc::new(Snapshot::from(self.tokenizer.state().with_spec(spec)));
        self.last_variant.store(Some(Arc::new(Variant {
            settings,
            tokenizer: Arc::clone(&tokenizer),
        })));
        tokenizer
    }
}

#[pymethods]
impl CompiledTokenizer {
    #[new]
    fn new(py: Python<'_>, tokenizer: &Tokenizer) -> PyResult<Self> {
        let tokenizer = tokenizer.snapshot();
        py.detach(|| tokenizer.compile()).or_raise()?;
        Ok(Self {
            tokenizer,
            last_variant: ArcSwapOption::empty(),
        })
    }

    /// Encodes a text, or a pair given as a tuple or a list.
    #[pyo3(signature = (
        input, *, add_special_tokens=true, encode_special_tokens=false, padding=Setting::Compiled,
        truncation=Setting::Compiled
    ))]
    fn encode(
        &self,
        input: Bound<'_, PyAny>,
        add_special_tokens: bool,
        encode_special_tokens: bool,
        #[pyo3(from_py_with = read_padding)] padding: Setting<Padding>,
        #[pyo3(from_py_with = read_truncation)] truncation: Setting<Truncation>,
    ) -> PyResult<Py<CompiledEncoding>> {
        let py = input.py();
        let tokenizer = self.configured(CallSettings {
            encode_special_tokens,
            padding,
            truncation,
        });
        let held = HeldInput::read_row(input, false)?;
        let encoding = Encoding::of_one(py, tokenizer, held, add_special_tokens)?;
        Py::new(py, CompiledEncoding::of(encoding))
    }

    /// Encodes texts or pairs on several threads, and pads them together.
    #[pyo3(signature = (
        inputs, *, add_special_tokens=true, encode_special_tokens=false, padding=Setting::Compiled,
        truncation=Setting::Compiled
    ))]
    fn encode_batch(
        &self,
        inputs: &Bound<'_, PyAny>,
        add_special_tokens: bool,
        encode_special_tokens: bool,
        #[pyo3(from_py_with = read_padding)] padding: Setting<Padding>,
        #[pyo3(from_py_with = read_truncation)] truncation: Setting<Truncation>,
    ) -> PyResult<Vec<Py<CompiledEncoding>>> {
        let py = inputs.py();
        let tokenizer = self.configured(CallSettings {
            encode_special_tokens,
            padding,
            truncation,
        });
        let held = HeldInput::read_rows("inputs", inputs, false)?;
        let encodings = Encoding::of_batch(py, &tokenizer, held, add_special_tokens)?;
        let wrap = |encoding| Py::new(py, CompiledEncoding::of(encoding));
        encodings.into_iter().map(wrap).collect()
    }

    /// Turns ids, or an `Encoding`, back into text.
    #[pyo3(signature = (ids, skip_special_tokens=true))]
    fn decode(&self, ids: &Bound<'_, PyAny>, skip_special_tokens: bool) -> PyResult<String> {
        let py = ids.py();
        let ids = ids_of(ids)?;
        self.tokenizer.run(py, ids.len(), |_| {
            self.tokenizer.decode(&ids, skip_special_tokens)
        })
    }

    /// Each id's token, as the vocabulary spells it. Unknown ids are left out.
    #[pyo3(signature = (ids, skip_special_tokens=false))]
    fn decode_tokens(
        &self,
        ids: &Bound<'_, PyAny>,
        skip_special_tokens: bool,
    ) -> PyResult<Vec<&str>> {
        let added = &self.tokenizer.spec().added_tokens;
        let mut tokens = Vec::new();
        for id in ids_of(ids)? {
            let token = self.tokenizer.id_to_token(id).or_raise()?;
            tokens.extend(token.filter(|token| !(skip_special_tokens && added.is_special(token))));
        }
        Ok(tokens)
    }
}

/// Reads ids, or those of an `Encoding`.
pub fn ids_of(value: &Bound<'_, PyAny>) -> PyResult<Vec<u32>> {
    match value.cast::<Encoding>() {
        Ok(encoding) => Ok(encoding.try_borrow()?.id_slice().to_vec()),
        Err(_) => read_ids(value),
    }
}

/// An `Encoding` that equals another with the same ids, type ids and attention mask.
#[pyclass(extends = Encoding, module = "brisktok._native")]
pub struct CompiledEncoding;

impl CompiledEncoding {
    #[inline]
    fn of(encoding: Encoding) -> PyClassInitializer<Self> {
        PyClassInitializer::from(encoding).add_subclass(Self)
    }
}

#[pymethods]
impl CompiledEncoding {
    #[new]
    fn new() -> PyClassInitializer<Self> {
        Self::of(brisktok::internals::Encoding::default().into())
    }

    fn __eq__(slf: PyRef<'_, Self>, other: PyRef<'_, Encoding>) -> PyResult<bool> {
        let fields = [Field::Ids, Field::TypeIds, Field::AttentionMask];
        let numbers = |encoding: &Encoding| encoding.numbers(slf.py(), &fields);
        Ok(numbers(slf.as_super())? == numbers(&other)?)
    }

    fn __repr__(slf: &Bound<'_, Self>) -> PyResult<String> {
        Ok(format!(
            "Encoding(ids={}, type_ids={}, attention_mask={})",
            slf.getattr("ids")?,
            slf.getattr("type_ids")?,
            slf.getattr("attention_mask")?
        ))
    }
}

/// One field of an `Encoding`. Each library that reads it through DLPack gets an int64 copy.
#[pyclass(frozen, module = "brisktok")]
pub struct DLPackExporter(pub Vec<i64>);

#[pymethods]
impl DLPackExporter {
    #[pyo3(signature = (*, copy=None, **options))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        copy: Option<bool>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        if copy == Some(false) {
            return Err(PyBufferError::new_err(
                "an Encoding's field is always copied; leave out copy=False",
            ));
        }
        array(py, self.0.clone())?.call_method("__dlpack__", (), options)
    }

    /// The first CPU.
    fn __dlpack_device__(&self) -> (u32, u32) {
        (1, 0)
    }
}
