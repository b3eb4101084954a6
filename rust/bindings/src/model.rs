//! The immutable handle behind each model. Its vocabulary is shared, never copied.

use std::sync::Arc;

use brisktok::internals::Engine;
use brisktok::internals::formats::json::Component;
use brisktok::internals::spec::{self, Bpe, Merge, Spec, Unigram, Vocab, WordLevel, WordPiece};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};

use crate::arguments::{each, get, items};
use crate::encoding::pair_of;
use crate::error::{OrRaise, brief, locate, wrong_type};
use crate::ids::read_id;

/// Held as a tokenizer with no other stage, which keeps what `tokenize` compiles.
#[pyclass(frozen, module = "brisktok._native")]
pub struct Model(Engine);

impl Model {
    /// The tokenizer's model, sharing what has been compiled for it.
    pub fn of(tokenizer: &Engine) -> Self {
        Self(tokenizer.edited(Spec::new(Arc::clone(&tokenizer.spec().model))))
    }

    pub fn spec(&self) -> &Arc<spec::Model> {
        &self.0.spec().model
    }

    fn configured(mut model: spec::Model, settings: &Bound<'_, PyDict>) -> PyResult<Self> {
        apply_settings(&mut model, settings)?;
        Ok(model.into())
    }
}

impl From<spec::Model> for Model {
    fn from(model: spec::Model) -> Self {
        Self(Engine::new(Spec::new(model)))
    }
}

/// Lists the fields that each model has as Python attributes.
macro_rules! settings {
    ($($kind:ident: $($field:ident),*;)*) => {
        fn settings_of<'py>(py: Python<'py>, model: &spec::Model) -> PyResult<Bound<'py, PyDict>> {
            let settings = PyDict::new(py);
            match model {
                $(spec::Model::$kind(model) => {
                    $(settings.set_item(stringify!($field), &model.$field)?;)*
                })*
            }
            Ok(settings)
        }

        fn apply_settings(model: &mut spec::Model, settings: &Bound<'_, PyDict>) -> PyResult<()> {
            match model {
                $(spec::Model::$kind(model) => {
                    $(model.$field = get(settings, stringify!($field))?;)*
                })*
            }
            Ok(())
        }
    };
}

settings! {
    Bpe: dropout, unk_token, continuing_subword_prefix, end_of_word_suffix, fuse_unk, byte_fallback,
        ignore_merges;
    Unigram: alpha, nbest_size;
    WordPiece: unk_token, continuing_subword_prefix, max_input_chars_per_word;
    WordLevel: unk_token;
}

fn token_text<'a>(token: &'a Bound<'_, PyAny>) -> PyResult<&'a str> {
    let refusal = |_| wrong_type("a token", "a str", token);
    token.cast::<PyString>().map_err(refusal)?.to_str()
}

fn read_vocab(value: Option<&Bound<'_, PyAny>>) -> PyResult<Arc<Vocab>> {
    let Some(value) = value else {
        return Ok(Arc::default());
    };
    let entries = value
        .cast::<PyDict>()
        .map_err(|_| wrong_type("vocab", "a dict or a path", value))?;
    let mut vocab = Vocab::with_capacity(entries.len());
    // Iterating over a dict that changes meanwhile is a panic, and nothing can change a copy.
    for (token, id) in entries.copy()? {
        let mut insert = || vocab.insert(token_text(&token)?, read_id(&id)?).or_raise();
        insert()
            .map_err(|error| locate(value.py(), format_args!("vocab[{}]", brief(&token)), error))?;
    }
    vocab.shrink_to_fit();
    Ok(Arc::new(vocab))
}

fn read_two<'py>(name: &str, value: &Bound<'py, PyAny>) -> PyResult<[Bound<'py, PyAny>; 2]> {
    match value.cast_exact::<PyTuple>() {
        Ok(tuple) if tuple.len() == 2 => Ok([tuple.get_item(0)?, tuple.get_item(1)?]),
        _ => (items(name, value)
            .ok()
            .and_then(|items| items.try_into().ok()))
        .ok_or_else(|| wrong_type(name, "a tuple of two items", value)),
    }
}

fn read_merges(value: &Bound<'_, PyAny>, vocab: &Vocab, prefix: &str) -> PyResult<Vec<Merge>> {
    let mut joined = String::new();
    let mut count = 0;
    each("merges", "merge", value, |merge| {
        let [left, right] = read_two("a merge", &merge)?;
        let left = token_text(&left)?;
        let right = token_text(&right)?;
        let rank = count;
        count += 1;
        Merge::resolve(vocab, left, right, prefix, rank, &mut joined).or_raise()
    })
}

#[pymethods]
impl Model {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        spec::Model::from_json(json).or_raise().map(Self::from)
    }

    #[staticmethod]
    fn bpe(
        vocab: Option<&Bound<'_, PyAny>>,
        merges: Option<&Bound<'_, PyAny>>,
        settings: &Bound<'_, PyDict>,
    ) -> PyResult<Self> {
        let vocab = read_vocab(vocab)?;
        let prefix: Option<String> = get(settings, "continuing_subword_prefix")?;
        let merges = merges.map(|merges| read_merges(merges, &vocab, &prefix.unwrap_or_default()));
        let merges = Arc::new(merges.transpose()?.unwrap_or_default());
        let model = Bpe {
            vocab,
            merges,
            ..Bpe::default()
        };
        Self::configured(spec::Model::Bpe(model), settings)
    }

    #[staticmethod]
    fn word_piece(
        vocab: Option<&Bound<'_, PyAny>>,
        settings: &Bound<'_, PyDict>,
    ) -> PyResult<Self> {
        let model = WordPiece {
            vocab: read_vocab(vocab)?,
            ..WordPiece::default()
        };
        Self::configured(spec::Model::WordPiece(model), settings)
    }

    #[staticmethod]
    fn word_level(
        vocab: Option<&Bound<'_, PyAny>>,
        settings: &Bound<'_, PyDict>,
    ) -> PyResult<Self> {
        let model = WordLevel {
            vocab: read_vocab(vocab)?,
            ..WordLevel::default()
        };
        Self::configured(spec::Model::WordLevel(model), settings)
    }

    #[staticmethod]
    fn unigram(
        pieces: &Bound<'_, PyAny>,
        unk_id: Option<u32>,
        byte_fallback: bool,
        settings: &Bound<'_, PyDict>,
    ) -> PyResult<Self> {
        let mut vocab = Vocab::default();
        let scores = each("vocab", "vocab entry", pieces, |piece| {
            let [token, score] = read_two("an entry", &piece)?;
            vocab.push(token_text(&token)?).or_raise()?;
            score.extract::<f64>()
        })?;
        vocab.shrink_to_fit();
        if let Some(id) = unk_id.filter(|&id| id as usize >= vocab.len()) {
            return Err(PyValueError::new_err(format!(
                "unk_id is {id}, but the vocabulary has only {} tokens",
                vocab.len()
            )));
        }
        let model = Unigram {
            vocab: Arc::new(vocab),
            scores: Arc::new(scores),
            unk_id,
            byte_fallback,
            ..Unigram::default()
        };
        Self::configured(spec::Model::Unigram(model), settings)
    }

    #[getter]
    fn type_name(&self) -> &'static str {
        self.spec().name()
    }

    fn to_json(&self, py: Python<'_>) -> PyResult<String> {
        py.detach(|| self.spec().to_json()).or_raise()
    }

    fn settings<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        settings_of(py, self.spec())
    }

    fn with_settings(&self, settings: &Bound<'_, PyDict>) -> PyResult<Self> {
        Self::configured(spec::Model::clone(self.spec()), settings)
    }

    #[expect(clippy::type_complexity, reason = "it is the tuple that Python gets")]
    fn tokenize(&self, sequence: &str) -> PyResult<Vec<(u32, String, (u32, u32))>> {
        let tokens = self.0.tokenize_word(sequence).or_raise()?;
        let token = |(id, text, bytes)| (id, text, pair_of(bytes));
        Ok(tokens.into_iter().map(token).collect())
    }

    fn token_to_id(&self, token: &str) -> Option<u32> {
        self.spec().vocab().id(token)
    }

    fn id_to_token(&self, id: &Bound<'_, PyAny>) -> PyResult<Option<&str>> {
        Ok(self.spec().vocab().token(read_id(id)?))
    }
}
