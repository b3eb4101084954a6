//! The normalizers. Each looks for the few characters that it changes and copies the rest.

mod bert;
mod charsmap;
mod forms;
mod precompiled;
pub(crate) mod rewritten;
mod sentencepiece;
pub(crate) mod simple;

use bert::Bert;
pub use charsmap::Charsmap;
use forms::Form;
use precompiled::Precompiled;
use rewritten::char_starts;
use sentencepiece::SentencePiece;

use crate::Result;
use crate::pattern::Matcher;
use crate::spec::{Custom, CustomNormalizer, Normalizer, Pattern, Rewritten, SPACE_MARK};
use crate::text::rewrite::{Layers, Rewriter, before};

/// Refuses bytes that aren't a whole SentencePiece character map.
pub fn check_charsmap(bytes: &[u8]) -> Result<()> {
    Charsmap::new(bytes).map(drop)
}

pub(crate) enum NormalizerStep {
    Form(Form),
    Precompiled(Precompiled),
    SentencePiece(SentencePiece),
    Bert(Bert),
    Lowercase,
    Strip { left: bool, right: bool },
    StripAccents,
    Replace { matcher: Matcher, content: String },
    Prepend(String),
    Nmt,
    ByteLevel,
    Custom(Custom<dyn CustomNormalizer>),
}

/// What normalizing a text did to the alignment of whatever follows it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Alignment {
    #[default]
    InStep,
    /// See [`Precompiled::apply`].
    Lagging,
}

/// A compiled normalizer.
#[derive(Default)]
pub(crate) struct NormalizerChain {
    pub steps: Vec<NormalizerStep>,
}

impl NormalizerChain {
    pub fn new<'a>(normalizers: impl IntoIterator<Item = &'a Normalizer>) -> Result<Self> {
        let mut steps = Vec::new();
        for normalizer in normalizers.into_iter().flat_map(Normalizer::steps) {
            let step = match normalizer {
                Normalizer::Nfc => NormalizerStep::Form(Form::Nfc),
                Normalizer::Nfd => NormalizerStep::Form(Form::Nfd),
                Normalizer::Nfkc => NormalizerStep::Form(Form::Nfkc),
                Normalizer::Nfkd => NormalizerStep::Form(Form::Nfkd),
                Normalizer::Precompiled(bytes) => {
                    NormalizerStep::Precompiled(Precompiled::new(bytes)?)
                }
                Normalizer::Bert(settings) => NormalizerStep::Bert(Bert::new(*settings)),
                Normalizer::Lowercase => NormalizerStep::Lowercase,
                &Normalizer::Strip { left, right } => NormalizerStep::Strip { left, right },
                Normalizer::StripAccents => NormalizerStep::StripAccents,
                Normalizer::Replace { pattern, content } => NormalizerStep::Replace {
                    matcher: Matcher::new(pattern)?,
                    content: content.clone(),
                },
                Normalizer::Prepend(prefix) => NormalizerStep::Prepend(prefix.clone()),
                Normalizer::Nmt => NormalizerStep::Nmt,
                Normalizer::ByteLevel => NormalizerStep::ByteLevel,
                Normalizer::Custom(custom) => NormalizerStep::Custom(custom.clone()),
                Normalizer::SentencePiece(rules) => {
                    steps.push(NormalizerStep::SentencePiece(SentencePiece::new(rules)?));
                    if !rules.escape_whitespaces {
                        continue;
                    }
                    let matcher = Matcher::new(&Pattern::Literal(" ".into()))?;
                    NormalizerStep::Replace {
                        matcher,
                        content: SPACE_MARK.into(),
                    }
                }
                // `steps` has flattened it.
                Normalizer::Sequence(_) => continue,
            };
            steps.push(step);
        }
        Ok(Self { steps })
    }

    /// Normalizes `text` into `layers`. If it `continues` an earlier part, nothing is done to its
    /// start.
    pub fn run(&self, text: &str, continues: bool, layers: &mut Layers) -> Result<Alignment> {
        let mut alignment = Alignment::InStep;
        for step in &self.steps {
            if step.run(text, continues, layers)? == Alignment::Lagging {
                alignment = Alignment::Lagging;
            }
        }
        Ok(alignment)
    }

    /// Whether it can ever give [`Alignment::Lagging`].
    pub fn may_lag(&self) -> bool {
        self.steps
            .iter()
            .any(|step| matches!(step, NormalizerStep::Precompiled(_)))
    }

    pub fn normalized(&self, text: &str) -> Result<String> {
        let mut layers = Layers::default();
        self.run(text, false, &mut layers)?;
        Ok(layers.text(text).to_owned())
    }
}

impl NormalizerStep {
    pub fn run(&self, base: &str, continues: bool, layers: &mut Layers) -> Result<Alignment> {
        match self {
            Self::Precompiled(precompiled) => return precompiled.apply(base, layers),
            Self::SentencePiece(rules) => rules.apply(base, continues, layers),
            Self::Bert(bert) => bert.apply(base, layers),
            Self::Form(form) => layers.rewrite(base, |out| form.apply(out)),
            Self::Lowercase => layers.rewrite(base, simple::lowercase),
            Self::Strip { left, right } => {
                layers.rewrite(base, |out| simple::strip(out, *left && !continues, *right))
            }
            Self::StripAccents => layers.rewrite(base, simple::strip_marks),
            Self::Replace { matcher, content } => {
                layers.try_rewrite(base, |out| replace(out, matcher, content))
            }
            Self::Prepend(prefix) if !continues && !layers.text(base).is_empty() => {
                layers.rewrite(base, |out| out.push(prefix, 0))
            }
            Self::Prepend(_) => Ok(()),
            Self::Nmt => layers.rewrite(base, simple::nmt),
            Self::ByteLevel => {
                layers.rewrite(base, |out| simple::spell_bytes(out, 0..out.input().len()))
            }
            Self::Custom(custom) => layers.try_rewrite(base, |out| {
                out.skip_to(out.input().len());
                let starts = char_starts(out.input(), 0..out.input().len());
                rewritten::push_rewritten(out, &custom.0.normalize(out.input())?, &starts)
            }),
        }
        .map(|()| Alignment::InStep)
    }
}

/// The new text comes from the last character that it replaces.
fn replace(out: &mut Rewriter<'_>, matcher: &Matcher, content: &str) -> Result<()> {
    matcher.for_each(out.input(), |found| {
        if found.len() != 1 || out.input()[found.range()] != *content {
            out.remove(found.range());
            out.push(content, before(found.end as usize));
        }
    })
}

/// Runs a normalizer alone, once.
pub fn normalize(normalizer: &Normalizer, text: &str) -> Result<Rewritten> {
    CompiledNormalizer::new(normalizer)?.normalize(text)
}

/// A normalizer ready to run alone on many texts.
pub struct CompiledNormalizer(NormalizerChain);

impl CompiledNormalizer {
    pub fn new(normalizer: &Normalizer) -> Result<Self> {
        NormalizerChain::new([normalizer]).map(Self)
    }

    pub fn normalize(&self, text: &str) -> Result<Rewritten> {
        crate::text::rewrite::check_size(text.len())?;
        let mut layers = Layers::default();
        layers.reset(true);
        self.0.run(text, false, &mut layers)?;
        Ok(Rewritten {
            text: layers.text(text).to_owned(),
            sources: rewritten::char_sources(&layers, text),
        })
    }
}
