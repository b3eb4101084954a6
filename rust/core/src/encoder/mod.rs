//! From one sequence to its tokens, before truncation, special tokens and padding.

mod carried;
mod fragments;
mod gather;
mod misses;
mod part;
mod plan;
mod priming;
mod request;
mod seams;
#[cfg(test)]
mod tests;
mod words;

use std::cell::Cell;
use std::sync::Arc;

use part::Scratch;
use plan::Plan;
pub use request::{Detail, Request, Tokens, Wanted};
use words::Words;

use crate::added::Added;
use crate::model::Model;
use crate::normalize::{self, Alignment};
use crate::pattern::{Kind, Matcher};
use crate::pre_tokenize::{Split, Step};
use crate::spec::{PostProcessor, Spec};
use crate::text::rewrite::check_size;
use crate::threads::{self, JOB_BYTES};
use crate::{Result, Sequence, Text};

/// A text of this many units is shared between threads.
pub const SHARED_TEXT: usize = 8 * JOB_BYTES;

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
}

/// Lends the thread's buffers. A custom component that encodes in its turn gets fresh ones.
fn with_scratch<R>(work: impl FnOnce(&mut Scratch) -> R) -> R {
    thread_local!(static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) });
    let mut scratch = SCRATCH.try_with(Cell::take).ok().flatten().unwrap_or_default();
    let result = work(&mut scratch);
    if scratch.most_bytes <= 4 * JOB_BYTES {
        SCRATCH.try_with(|kept| kept.set(Some(scratch))).ok();
    }
    result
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
                let cache_limit = if spec.model.is_random() { 0 } else { cache_limit };
                Arc::new(Words::new(model, plan.spelling, !plan.cuts_words(), cache_limit)?)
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
            trims_spans: spec.post_processor.iter().flat_map(PostProcessor::steps).any(trims),
            cuts_texts: !plan.has_custom_step()
                && !words.speller.model.as_bpe().is_some_and(|bpe| bpe.may_overshoot()),
            added,
            plan,
            words,
        }
    }

    pub fn reusable(&self) -> Reusable {
        Reusable { words: Arc::clone(&self.words), cuts_words: self.plan.cuts_words() }
    }

    pub fn is_repeatable(&self) -> bool {
        self.is_repeatable
    }

    /// The parts of the pipeline that miss the tuned path, each with the reason.
    pub fn slow_parts(&self) -> Vec<String> {
        let replaced = self.plan.normalizer.steps.iter().filter_map(|step| match step {
            normalize::Step::Replace { matcher, .. } => Some(matcher),
            _ => None,
        });
        let split = self.plan.steps.iter().filter_map(|step| match step {
            Step::Split(Split { matcher, .. }) => Some(matcher),
            _ => None,
        });
        let regexes = replaced.chain(split).filter_map(|matcher| match matcher {
            Matcher(Kind::Regex(regex, _)) => {
                Some(format!("the pattern {regex:?} runs on Oniguruma"))
            }
            _ => None,
        });
        let is_one_word = !self.plan.cuts_words() && self.words.byte_pairs.is_none();
        let others = [
            (self.plan.has_custom_step(), "a custom component runs its own code"),
            (is_one_word, "the model sees each text as one word, which the cache can't hold"),
            (self.words.cache.table().is_none(), "the cache is off, or the model is random"),
        ];
        regexes
            .chain(others.iter().filter(|(is_slow, _)| *is_slow).map(|(_, why)| why.to_string()))
            .collect()
    }

    /// Appends the tokens of `sequence` to `out`.
    pub fn encode(&self, sequence: Sequence<'_>, request: Request, out: &mut Tokens) -> Result<()> {
        match sequence {
            Sequence::Text(text) => self.encode_text(text, request, out),
            Sequence::Words(words) => words.iter().zip(0..).try_for_each(|(&word, number)| {
                let first = out.words.len();
                self.encode_text(word, Request { wanted: Wanted::All, ..request }, out)?;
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
        with_scratch(|scratch| {
            let mut start = 0;
            while start < text.len() {
                // A seam inside a piece would make two words of it.
                let step = if self.words.byte_pairs.is_some() { text.len() } else { JOB_BYTES };
                let end = self.part_end(text, start, step, scratch);
                self.spell_part(text.slice(start..end), start > 0, skip_special, scratch, word)?;
                start = end;
            }
            Ok(())
        })
    }

    /// Where a part of about `size` units from `start` ends.
    fn part_end(&self, text: Text<'_>, start: usize, size: usize, scratch: &mut Scratch) -> usize {
        if !self.cuts_texts || text.len() - start <= size.saturating_add(size / 2) {
            return text.len();
        }
        self.next_seam(text, start + size, &mut scratch.utf8)
    }

    fn encode_text(&self, text: Text<'_>, request: Request, out: &mut Tokens) -> Result<()> {
        check_size(text.len())?;
        with_scratch(|scratch| match request.wanted {
            // Words are numbered from the start, and are wanted too seldom to be worth more code.
            _ if request.detail == Detail::Words || text.len() < 256 => {
                self.encode_part(text, false, request, scratch, out).map(drop)
            }
            Wanted::Last(count) if request.detail == Detail::Ids => {
                self.encode_tail(text, count, request, scratch, out)
            }
            Wanted::First(count) if count < text.len() => {
                self.encode_in_turn(text, Some(count), request, scratch, out)
            }
            _ if text.len() >= SHARED_TEXT && threads::threads_for(text.len() / JOB_BYTES) > 1 => {
                self.encode_on_threads(text, request, scratch, out)
            }
            _ => self.encode_in_turn(text, None, request, scratch, out),
        })
    }

    /// Encodes part after part, stopping once there are more tokens than `enough`.
    fn encode_in_turn(
        &self,
        text: Text<'_>,
        enough: Option<usize>,
        request: Request,
        scratch: &mut Scratch,
        out: &mut Tokens,
    ) -> Result<()> {
        let (first, mut start, mut chars) = (out.ids.len(), 0, 0);
        while start < text.len() {
            let part_first = out.ids.len();
            let size = match enough.map(|enough| enough.checked_sub(part_first - first)) {
                Some(None) => break,
                Some(Some(missing)) => units_for(missing, start, part_first - first).min(JOB_BYTES),
                None => JOB_BYTES,
            };
            let mut end = self.part_end(text, start, size, scratch);
            let outcome =
                self.encode_part(text.slice(start..end), start > 0, request, scratch, out)?;
            if outcome.alignment == Alignment::Lagging && end < text.len() {
                out.truncate(part_first);
                end = text.len();
                self.encode_part(text.slice(start..end), start > 0, request, scratch, out)?;
            }
            if chars > 0 {
                out.spans[part_first..].iter_mut().for_each(|span| *span = span.shifted(chars));
            }
            (start, chars) = (end, chars + outcome.chars as u32);
        }
        Ok(())
    }

    /// Encodes ever longer tails until one has more tokens than `enough`.
    fn encode_tail(
        &self,
        text: Text<'_>,
        enough: usize,
        request: Request,
        scratch: &mut Scratch,
        out: &mut Tokens,
    ) -> Result<()> {
        let first = out.ids.len();
        let mut size = units_for(enough, 0, 0);
        while self.cuts_texts && size < text.len() / 2 {
            let start = self.next_seam(text, text.len() - size, &mut scratch.utf8);
            self.encode_part(text.slice(start..text.len()), true, request, scratch, out)?;
            let count = out.ids.len() - first;
            if count > enough {
                return Ok(());
            }
            out.truncate(first);
            size = units_for(enough, text.len() - start, count).max(size + size / 2);
        }
        self.encode_in_turn(text, None, request, scratch, out)
    }

    fn encode_on_threads(
        &self,
        text: Text<'_>,
        request: Request,
        scratch: &mut Scratch,
        out: &mut Tokens,
    ) -> Result<()> {
        let mut bounds = vec![0];
        while let Some(&start) = bounds.last().filter(|&&start| start < text.len()) {
            bounds.push(self.part_end(text, start, JOB_BYTES, scratch));
        }
        let (first, mut chars, mut lags) = (out.ids.len(), 0, false);
        let work = |part: usize| {
            let (text, mut tokens) =
                (text.slice(bounds[part]..bounds[part + 1]), Tokens::default());
            tokens.reserve(text.len() / 3, request.detail);
            let outcome = with_scratch(|scratch| {
                self.encode_part(text, part > 0, request, scratch, &mut tokens)
            })?;
            Ok((tokens, outcome))
        };
        threads::run_in_order(bounds.len() - 1, None, work, |(tokens, outcome)| {
            out.append(tokens, chars);
            chars += outcome.chars as u32;
            lags |= outcome.alignment == Alignment::Lagging;
            Ok(())
        })?;
        if lags {
            out.truncate(first);
            return self.encode_in_turn(text, None, request, scratch, out);
        }
        Ok(())
    }
}

/// A guess at the units of text that hold just over `tokens` tokens, given a sample.
fn units_for(tokens: usize, sample_units: usize, sample_tokens: usize) -> usize {
    let per_token = sample_units.max(1) as f64 / sample_tokens.max(1) as f64;
    (tokens as f64 * per_token * 1.125 + 32.0) as usize
}
