//! From one sequence to its tokens, before truncation, special tokens and padding.

mod carried;
#[cfg(any(test, feature = "testing"))]
pub mod comparison;
mod easy_words;
mod fragments;
mod hard_words;
mod long_text;
mod misses;
mod output;
mod part;
mod plan;
mod priming;
mod queue;
mod request;
mod rows;
mod seams;
mod short_text;
#[cfg(test)]
mod tests;
mod words;

use std::sync::Arc;

pub use long_text::SHARED_TEXT;
use part::with_scratch;
use plan::Plan;
pub use request::{Detail, Request, Tokens, Wanted};
use short_text::ShortPlan;
use words::Words;

use crate::added::Added;
use crate::model::Model;
use crate::normalize;
use crate::pattern::{Kind, Matcher};
use crate::pre_tokenize::{Split, Step};
use crate::spec::{PostProcessor, Spec};
use crate::threads::JOB_BYTES;
use crate::{Result, Sequence, Text};

pub struct Encoder {
    added: Arc<Added>,
    plan: Plan,
    words: Arc<Words>,
    is_repeatable: bool,
    looks_for_start: bool,
    /// Whether the post-processor reads tokens' texts to trim their spans.
    trims_spans: bool,
    /// Whether long texts are cut at seams.
    cuts_texts: bool,
    short_plan: Option<ShortPlan>,
}

/// The compiled parts that an encoder can take over from an earlier one, its cache included.
#[derive(Clone)]
pub struct Reusable {
    words: Arc<Words>,
    cuts_words: bool,
}

impl Reusable {
    pub fn cache_size(&self) -> usize {
        self.words.cache.bytes()
    }
}

impl Encoder {
    /// `earlier` must come from an encoder with the same model and cache limit.
    pub fn new(
        spec: &Spec,
        (added, model): (Arc<Added>, Arc<Model>),
        cache_limit: usize,
        earlier: Option<&Reusable>,
    ) -> Result<Self> {
        let plan = Plan::tuned(spec, &added)?;
        let fits = |earlier: &&Reusable| {
            earlier.words.speller.spelling == plan.spelling
                && earlier.cuts_words == plan.cuts_words()
        };
        let words = match earlier.filter(fits) {
            Some(earlier) => Arc::clone(&earlier.words),
            None => {
                let cache_limit = if spec.model.is_random() {
                    0
                } else {
                    cache_limit
                };
                Arc::new(Words::new(
                    model,
                    plan.spelling,
                    !plan.cuts_words(),
                    cache_limit,
                )?)
            }
        };
        Ok(Self::assemble(spec, added, plan, words))
    }

    fn assemble(spec: &Spec, added: Arc<Added>, plan: Plan, words: Arc<Words>) -> Self {
        let trims = |step: &PostProcessor| match step {
            PostProcessor::ByteLevel(settings) => settings.trim_offsets,
            PostProcessor::Roberta { trim_offsets, .. } => *trim_offsets,
            _ => false,
        };
        Self {
            is_repeatable: !spec.model.is_random() && !plan.has_custom_step(),
            looks_for_start: plan.looks_for_start(),
            trims_spans: spec
                .post_processor
                .iter()
                .flat_map(PostProcessor::steps)
                .any(trims),
            cuts_texts: !plan.has_custom_step()
                && !words
                    .speller
                    .model
                    .as_bpe()
                    .is_some_and(|bpe| bpe.may_overshoot()),
            short_plan: ShortPlan::new(&plan, &words),
            added,
            plan,
            words,
        }
    }

    pub fn reusable(&self) -> Reusable {
        Reusable {
            words: Arc::clone(&self.words),
            cuts_words: self.plan.cuts_words(),
        }
    }

    pub fn is_repeatable(&self) -> bool {
        self.is_repeatable
    }

    /// The parts of the pipeline that miss the tuned path, each with the reason.
    pub fn slow_parts(&self) -> Vec<String> {
        let replaced = self
            .plan
            .normalizer
            .steps
            .iter()
            .filter_map(|step| match step {
                normalize::Step::Replace { matcher, .. } => Some(matcher),
                _ => None,
            });
        let split = self.plan.steps.iter().filter_map(|step| match step {
            Step::Split(Split { matcher, .. }) => Some(matcher),
            _ => None,
        });
        let regexes = replaced.chain(split).filter_map(|matcher| match matcher {
            Matcher(Kind::Regex(regex)) => {
                let how = if regex.is_simple() {
                    "has no scanner"
                } else {
                    "runs on Oniguruma"
                };
                Some(format!("the pattern {:?} {how}", regex.source))
            }
            _ => None,
        });
        let is_one_word = !self.plan.cuts_words() && self.words.byte_pairs.is_none();
        let others = [
            (
                self.plan.has_custom_step(),
                "a custom component runs its own code",
            ),
            (
                is_one_word,
                "the model sees each text as one word, which the cache can't hold",
            ),
            (
                self.words.cache.table().is_none(),
                "the cache is off, or the model is random",
            ),
        ];
        regexes
            .chain(
                others
                    .iter()
                    .filter(|(is_slow, _)| *is_slow)
                    .map(|(_, why)| why.to_string()),
            )
            .collect()
    }

    /// Appends the tokens of `sequence` to `out`.
    pub fn encode(
        &self,
        sequence: Sequence<'_>,
        request: Request<'_>,
        out: &mut Tokens,
    ) -> Result<()> {
        match sequence {
            Sequence::Text(text) => self.encode_text(text, request, out),
            Sequence::Words(words) => words.iter().zip(0..).try_for_each(|(&word, number)| {
                let first = out.words.len();
                self.encode_text(
                    word,
                    Request {
                        wanted: Wanted::All,
                        ..request
                    },
                    out,
                )?;
                out.words[first..].fill(number);
                Ok(())
            }),
        }
    }

    /// Calls `word` with each piece that the model would see, and with each added token's text.
    pub fn for_each_word(
        &self,
        text: Text<'_>,
        skip_special: bool,
        word: &mut dyn FnMut(&str),
    ) -> Result<()> {
        // A seam inside a piece would make two words of it.
        let size = if self.words.byte_pairs.is_some() {
            text.len()
        } else {
            JOB_BYTES
        };
        with_scratch(|scratch| {
            self.for_each_part((text, size), scratch, |part, continues, scratch| {
                self.spell_part(part, continues, skip_special, scratch, word)
            })
        })
    }
}
