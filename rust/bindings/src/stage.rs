//! The immutable handle behind each normalizer, pre-tokenizer, post-processor and decoder.

use std::sync::{Arc, OnceLock};

use brisktok::internals::decode::decode_chain;
use brisktok::internals::formats::json::Component;
use brisktok::internals::limits::MAX_NESTING;
use brisktok::internals::pattern::Matcher;
use brisktok::internals::post;
use brisktok::internals::spec::{
    Custom, Decoder, Normalizer, Pattern, Piece, PostProcessor, PreTokenizer, Spec,
};
use brisktok::internals::{CompiledNormalizer, CompiledPreTokenizer, byte_level};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::arguments::{choose, each};
use crate::custom::{Callback, InputTextAndSources, TextAndSources};
use crate::encoding::Encoding;
use crate::error::OrRaise;
use crate::threads::detached;

/// Defines all that is the same for each kind of stage. `$slot` is its field in a [`Spec`].
macro_rules! kinds {
    ($($slot:ident: $kind:ident),*) => {
        #[derive(Clone)]
        enum AnyStage {
            $($kind($kind)),*
        }

        /// The place of a stage in a tokenizer.
        #[derive(Clone, Copy)]
        pub enum StageSlot {
            $($kind),*
        }

        const SLOTS: &[(&str, StageSlot)] = &[$((stringify!($slot), StageSlot::$kind)),*];

        impl StageSlot {
            pub fn named(name: &str) -> PyResult<Self> {
                choose("slot", name, SLOTS)
            }

            pub fn get(self, spec: &Spec) -> Option<Stage> {
                match self {
                    $(Self::$kind => spec.$slot.clone().map(AnyStage::$kind).map(Stage::from)),*
                }
            }

            pub fn set(self, spec: &mut Spec, stage: Option<&Stage>) -> PyResult<()> {
                match self {
                    $(Self::$kind => spec.$slot = stage.map(Stage::$slot).transpose()?.cloned()),*
                }
                Ok(())
            }

            fn parse(self, json: &str) -> brisktok::Result<AnyStage> {
                match self {
                    $(Self::$kind => $kind::from_json(json).map(AnyStage::$kind)),*
                }
            }

            fn sequence(self, steps: &[Py<Stage>]) -> PyResult<AnyStage> {
                Ok(match self {
                    $(Self::$kind => {
                        let steps = steps.iter().map(|step| step.get().$slot().cloned());
                        AnyStage::$kind($kind::Sequence(steps.collect::<PyResult<_>>()?))
                    })*
                })
            }
        }

        impl AnyStage {
            fn to_json(&self) -> brisktok::Result<String> {
                match self {
                    $(Self::$kind(stage) => stage.to_json()),*
                }
            }

            fn steps(&self) -> Option<Vec<Self>> {
                match self {
                    $(Self::$kind($kind::Sequence(steps)) => {
                        Some(steps.iter().cloned().map(Self::$kind).collect())
                    })*
                    _ => None,
                }
            }

            fn depth(&self) -> usize {
                let deepest = |steps: Vec<Self>| steps.iter().map(Self::depth).max().unwrap_or(0);
                self.steps().map_or(0, |steps| 1 + deepest(steps))
            }
        }

        impl Stage {
            $(fn $slot(&self) -> PyResult<&$kind> {
                match &self.spec {
                    AnyStage::$kind(stage) => Ok(stage),
                    _ => Err(PyTypeError::new_err(concat!("this is not a ", stringify!($slot)))),
                }
            })*
        }
    };
}

kinds!(
    normalizer: Normalizer,
    pre_tokenizer: PreTokenizer,
    post_processor: PostProcessor,
    decoder: Decoder
);

#[pyclass(frozen, module = "brisktok._native")]
pub struct Stage {
    spec: AnyStage,
    normalizer: OnceLock<CompiledNormalizer>,
    pre_tokenizer: OnceLock<CompiledPreTokenizer>,
}

impl From<AnyStage> for Stage {
    fn from(spec: AnyStage) -> Self {
        Self {
            spec,
            normalizer: OnceLock::new(),
            pre_tokenizer: OnceLock::new(),
        }
    }
}

fn compiled<T>(kept: &OnceLock<T>, compile: impl FnOnce() -> brisktok::Result<T>) -> PyResult<&T> {
    if let Some(compiled) = kept.get() {
        return Ok(compiled);
    }
    let compiled = compile().or_raise()?;
    Ok(kept.get_or_init(|| compiled))
}

#[pymethods]
impl Stage {
    #[new]
    fn new(slot: &str, json: &str) -> PyResult<Self> {
        Ok(StageSlot::named(slot)?.parse(json).or_raise()?.into())
    }

    #[staticmethod]
    fn sequence(slot: &str, steps: Vec<Py<Self>>) -> PyResult<Self> {
        let sequence = StageSlot::named(slot)?.sequence(&steps)?;
        if sequence.depth() > MAX_NESTING {
            return Err(PyValueError::new_err(format!(
                "the nesting of sequences is past the limit of {MAX_NESTING}; use one flat Sequence"
            )));
        }
        Ok(sequence.into())
    }

    #[staticmethod]
    fn custom(slot: &str, function: Py<PyAny>) -> PyResult<Self> {
        let callback = Arc::new(Callback(function));
        Ok(Self::from(match StageSlot::named(slot)? {
            StageSlot::Normalizer => AnyStage::Normalizer(Normalizer::Custom(Custom(callback))),
            StageSlot::PreTokenizer => {
                AnyStage::PreTokenizer(PreTokenizer::Custom(Custom(callback)))
            }
            StageSlot::Decoder => AnyStage::Decoder(Decoder::Custom(Custom(callback))),
            StageSlot::PostProcessor => {
                return Err(PyTypeError::new_err("a post-processor can't be custom"));
            }
        }))
    }

    /// The stage's type in tokenizer.json, or nothing if it has no JSON form.
    #[getter]
    fn type_name(&self) -> String {
        if self.spec.steps().is_some() {
            return "Sequence".to_owned();
        }
        let json = self.spec.to_json().unwrap_or_default();
        let fields: serde_json::Value = serde_json::from_str(&json).unwrap_or_default();
        fields["type"].as_str().unwrap_or_default().to_owned()
    }

    fn to_json(&self) -> PyResult<String> {
        self.spec.to_json().or_raise()
    }

    /// The steps, if this is a sequence.
    fn steps(&self) -> Option<Vec<Self>> {
        Some(self.spec.steps()?.into_iter().map(Self::from).collect())
    }

    fn normalize(&self, sequence: &str) -> PyResult<TextAndSources> {
        let spec = self.normalizer()?;
        let normalizer = compiled(&self.normalizer, || CompiledNormalizer::new(spec))?;
        let rewritten = normalizer.normalize(sequence).or_raise()?;
        Ok((rewritten.text, rewritten.sources))
    }

    fn normalize_str(&self, sequence: &str) -> PyResult<String> {
        Ok(self.normalize(sequence)?.0)
    }

    fn pre_tokenize(
        &self,
        pieces: Vec<String>,
        at_start: bool,
    ) -> PyResult<Vec<InputTextAndSources>> {
        let pieces: Vec<&str> = pieces.iter().map(String::as_str).collect();
        let spec = self.pre_tokenizer()?;
        let splitter = compiled(&self.pre_tokenizer, || CompiledPreTokenizer::new(spec))?;
        let parts = splitter.pre_tokenize(&pieces, at_start).or_raise()?;
        let fields = |Piece { input, content }| (input, content.text, content.sources);
        Ok(parts.into_iter().map(fields).collect())
    }

    fn pre_tokenize_str(&self, sequence: String) -> PyResult<Vec<(String, (usize, usize))>> {
        let word = |(_, text, sources): InputTextAndSources| {
            let start = sources.first().copied().flatten().unwrap_or(0);
            let end = sources.last().copied().flatten().map_or(0, |last| last + 1);
            (text, (start, end))
        };
        let parts = self.pre_tokenize(vec![sequence], true)?;
        Ok(parts.into_iter().map(word).collect())
    }

    fn added_tokens(&self, is_pair: bool) -> PyResult<usize> {
        Ok(post::added_tokens(self.post_processor()?, is_pair))
    }

    fn process(
        &self,
        py: Python<'_>,
        encoding: &Encoding,
        pair: Option<&Encoding>,
        add_special_tokens: bool,
    ) -> PyResult<Encoding> {
        let first = encoding.to_core(py)?;
        let second = pair.map(|pair| pair.to_core(py)).transpose()?;
        let joined = post::join(
            Some(self.post_processor()?),
            first,
            second,
            add_special_tokens,
        );
        Ok(joined.or_raise()?.into())
    }

    fn decode(&self, tokens: &Bound<'_, PyAny>) -> PyResult<String> {
        let decoder = self.decoder()?;
        let texts = each("tokens", "token", tokens, |token| token.extract())?;
        detached(tokens.py(), |_| Ok(decode_chain(decoder, texts)?.concat()))
    }
}

#[pyfunction]
pub fn check_regex(pattern: String) -> PyResult<()> {
    Matcher::new(&Pattern::Regex(pattern)).map(drop).or_raise()
}

#[pyfunction]
pub fn byte_level_alphabet() -> String {
    (0..=u8::MAX).map(byte_level::char_of).collect()
}

/// Python's own tables follow its version, and so differ from those that `Lowercase` uses.
#[pyfunction]
pub fn uppercase_each(text: &str) -> Vec<String> {
    let forms = text.chars().map(char::to_uppercase);
    forms.map(String::from_iter).collect()
}
