//! Choosing the fast paths.
//!
//! [`Plan::reference`] runs every stage in full, and defines the behaviour. [`Plan::fast`] makes
//! every decision to do otherwise, from the pipeline's structure and vocabulary alone, and
//! [`Plan::decisions`] says what it chose and why. `tests.rs` compares the two on random pipelines.

use std::sync::Arc;

use crate::Result;
use crate::added::{Added, Finder};
use crate::model::{BytePairs, Model};
use crate::normalize::{NormalizerChain, NormalizerStep};
use crate::pre_tokenize::{self, CUSTOM_REASON, Pieces, Step};
use crate::scan::Family;
use crate::spec::{Pattern, PostProcessor, PreTokenizer, PrependScheme, Spec};
use crate::text::Alphabet;
use crate::words::{ModelRunner, WordEncoder};

/// The compiled stages from a text to its tokens.
pub struct Plan {
    added: Arc<Added>,
    normalizer: NormalizerChain,
    steps: Vec<Step>,
    words: Arc<WordEncoder>,
    has_cut_points: bool,
    is_repeatable: bool,
    looks_for_start: bool,
    trims_spans: bool,
    grain: Grain,
}

/// What the steps leave in one piece. The more that is, the less often a piece comes again.
#[derive(Clone, Copy, PartialEq)]
enum Grain {
    Word,
    /// Words with what follows them, at these places of [`EXPRESSION`]: a bit for each.
    Expression(u64),
    Phrase,
}

const PHRASE: &str = "the tide turns at noon";
const EXPRESSION: &str = "tide[noon]=ebb*flow; at six, a turn.";
// Each of its places has a bit.
const _: () = assert!(EXPRESSION.len() <= u64::BITS as usize);

impl Grain {
    /// Where to cut such pieces into fragments, if that can be done and is worth it.
    fn byte_pairs(self, model: &Model, alphabet: Alphabet) -> Option<BytePairs> {
        match self {
            Self::Word => None,
            // A vocabulary that was trained on such pieces joins nearly everything in them.
            Self::Expression(places) => {
                let pairs = model.as_bpe().and_then(|_| model.byte_pairs(alphabet))?;
                let around = EXPRESSION.as_bytes().windows(2).zip(1..);
                let is_cut = |&(it, at): &(&[u8], u32)| {
                    places >> at & 1 != 0 && !pairs.are_joined(it[0], it[1])
                };
                (around.filter(is_cut).count() >= 3).then_some(pairs)
            }
            Self::Phrase => model.byte_pairs(alphabet),
        }
    }
}

/// How one part of a pipeline runs, and why.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Decision {
    /// Such as "splitting" or "cache".
    pub stage: &'static str,
    /// False if the part runs much slower than it does for the common models.
    pub is_fast: bool,
    pub reason: String,
}

/// The stages before the cache, and the alphabet that is left for a missed word.
struct Rewriting {
    normalizer: NormalizerChain,
    steps: Vec<Step>,
    alphabet: Alphabet,
}

impl Plan {
    /// Every step in full, with no cache and no cut points.
    #[cfg(any(test, feature = "testing"))]
    pub fn reference(spec: &Spec) -> Result<Self> {
        let rewriting = Rewriting::in_full(spec)?;
        let model = Arc::new(Model::new(&spec.model)?);
        let words = WordEncoder::new(ModelRunner::reference(model, rewriting.alphabet), 0);
        Ok(Self {
            has_cut_points: false,
            ..Self::assemble(spec, Arc::new(Added::new(spec)?), rewriting, words.into())
        })
    }

    /// It takes over the cache of `earlier` if it can, which must have the same model and limit.
    pub fn fast(
        spec: &Spec,
        added: Arc<Added>,
        model: Arc<Model>,
        cache_limit: usize,
        earlier: Option<&Self>,
    ) -> Result<Self> {
        let mut rewriting = Rewriting::with_alphabet_put_off(spec, added.normalized())?;
        rewriting.leave_han_to_the_scanner(added.normalized());
        rewriting.put_off_ascii();
        rewriting.steps = pre_tokenize::compile(rewriting.steps);
        let alphabet = rewriting.alphabet;
        let grain = rewriting.grain();
        let fits = |earlier: &&Self| {
            earlier.words.runner().alphabet() == alphabet && earlier.grain == grain
        };
        let words = match earlier.filter(fits) {
            Some(earlier) => Arc::clone(&earlier.words),
            None => {
                let byte_pairs = grain.byte_pairs(&model, alphabet);
                let runner = ModelRunner::fast(model, alphabet, byte_pairs)?;
                let is_random = spec.model.is_random();
                let cache_limit = if is_random { 0 } else { cache_limit };
                Arc::new(WordEncoder::new(runner, cache_limit))
            }
        };
        Ok(Self {
            grain,
            ..Self::assemble(spec, added, rewriting, words)
        })
    }

    fn assemble(
        spec: &Spec,
        added: Arc<Added>,
        rewriting: Rewriting,
        words: Arc<WordEncoder>,
    ) -> Self {
        let has_custom_step = rewriting.has_custom_step();
        let bpe = words.runner().model().as_bpe();
        let is_first_only =
            |step: &Step| matches!(step, Step::Prefix { only_first, .. } if *only_first);
        let mut post_steps = spec.post_processor.iter().flat_map(PostProcessor::steps);
        Self {
            // A language code may be of any length.
            has_cut_points: !has_custom_step
                && !spec.class_rules.language_codes
                && !bpe.is_some_and(|bpe| bpe.may_overshoot()),
            is_repeatable: !has_custom_step && !spec.model.is_random(),
            looks_for_start: rewriting.steps.iter().any(is_first_only),
            trims_spans: post_steps.any(|step| crate::post::trimming(step).is_some()),
            grain: Grain::Word,
            added,
            normalizer: rewriting.normalizer,
            steps: rewriting.steps,
            words,
        }
    }

    #[inline(always)]
    pub fn added(&self) -> &Added {
        &self.added
    }

    #[inline(always)]
    pub fn normalizer(&self) -> &NormalizerChain {
        &self.normalizer
    }

    #[inline(always)]
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    #[inline(always)]
    pub fn words(&self) -> &WordEncoder {
        &self.words
    }

    /// Whether long texts are cut into parts.
    #[inline(always)]
    pub fn has_cut_points(&self) -> bool {
        self.has_cut_points
    }

    /// Whether a text always gives the same tokens.
    #[inline(always)]
    pub fn is_repeatable(&self) -> bool {
        self.is_repeatable
    }

    /// Whether any step needs to know what came from the start of the original text.
    #[inline(always)]
    pub fn looks_for_start(&self) -> bool {
        self.looks_for_start
    }

    /// Whether the post-processor reads tokens' texts to trim their spans.
    #[inline(always)]
    pub fn trims_spans(&self) -> bool {
        self.trims_spans
    }

    #[cfg(test)]
    pub fn cuts_expressions(&self) -> bool {
        matches!(self.grain, Grain::Expression(_)) && self.words.runner().byte_pairs().is_some()
    }

    /// What was chosen for each stage. `cuts_prose` says whether ordinary text has cut points.
    pub fn decisions(&self, cuts_prose: bool) -> Vec<Decision> {
        let mut decisions = Vec::new();
        let mut note = |stage, is_fast, reason: &str| {
            decisions.push(Decision {
                stage,
                is_fast,
                reason: reason.to_owned(),
            });
        };
        for step in &self.normalizer.steps {
            match step {
                NormalizerStep::Replace { matcher, .. } => {
                    let Some(regex) = matcher.as_regex() else {
                        continue;
                    };
                    match regex.obstacle() {
                        Some(obstacle) => {
                            note("normalizing", false, &obstacle.explain(regex.source()))
                        }
                        None => note("normalizing", true, "an automaton finds what to replace"),
                    }
                }
                NormalizerStep::Custom(_) => note("normalizing", false, CUSTOM_REASON),
                _ => {}
            }
        }
        for step in &self.steps {
            if let Some((is_fast, reason)) = step.describe() {
                note("splitting", is_fast, &reason);
            }
        }
        let runner = self.words.runner();
        let (is_fast, reason) = if !self.words.has_cache() {
            (false, "the cache is off, or the model is random")
        } else if runner.byte_pairs().is_some() {
            (true, "long pieces are cut where no token crosses")
        } else if self.grain == Grain::Phrase {
            (false, "pieces hold many words, and can't be cut")
        } else {
            (true, "each word is looked up before the model runs")
        };
        note("cache", is_fast, reason);
        let reason = match runner.is_batched() {
            true => "it takes many new words at once",
            false => "its settings make it take one word at a time",
        };
        note("model", runner.is_batched(), reason);
        let reason = match cuts_prose {
            true => "threads share them, and truncation stops early",
            false => "with no cut points, each is encoded whole on one thread",
        };
        note("long texts", cuts_prose, reason);
        decisions
    }
}

impl Rewriting {
    fn in_full(spec: &Spec) -> Result<Self> {
        Ok(Self {
            normalizer: NormalizerChain::new(&spec.normalizer)?,
            steps: pre_tokenize::lower(&pre_tokenizers(spec))?,
            alphabet: Alphabet::Plain,
        })
    }

    /// The same words, with a last step that goes byte by byte left until a word misses the cache.
    fn with_alphabet_put_off(spec: &Spec, tokens: &Finder) -> Result<Self> {
        let mut this = Self::in_full(spec)?;
        let mut later = pre_tokenizers(spec);
        if let Some(marker) = this.unnoticed_marker(tokens, &later) {
            this.normalizer.steps.pop();
            // Splits at spaces would have found none.
            later.retain(|step| split_literal(step) != Some(" "));
            this.steps = pre_tokenize::lower(&later)?;
            this.alphabet = Alphabet::Marked {
                marker,
                prefixed: false,
            };
        } else if let [earlier @ .., PreTokenizer::Metaspace(metaspace)] = &later[..] {
            let mut steps = pre_tokenize::lower(earlier)?;
            // With no spaces left to cut at, the prefix can wait too.
            let prefixed = metaspace.prepend_scheme == PrependScheme::Always
                && matches!(steps.last(), Some(Step::Scan(Family::WhitespaceSplit)));
            if !prefixed {
                steps.extend(pre_tokenize::prefix_step(*metaspace, ' '));
                steps.extend(metaspace.split.then_some(Step::Scan(Family::BeforeSpace)));
            }
            steps.extend(pre_tokenize::split_step(*metaspace));
            this.steps = steps;
            this.alphabet = Alphabet::Marked {
                marker: metaspace.replacement,
                prefixed,
            };
        } else if let Some(Step::SpellBytes) = this.steps.last() {
            this.steps.pop();
            this.alphabet = Alphabet::Bytes;
        }
        Ok(this)
    }

    /// Steps after ByteLevel may cut inside a character, as Falcon's do. But ASCII can still wait
    /// for a miss, since an automaton can read it as if it were spelled.
    fn put_off_ascii(&mut self) {
        let spells = |step: &Step| matches!(step, Step::SpellBytes);
        if self.alphabet == Alphabet::Plain
            && let Some(at) = self.steps.iter().rposition(spells)
            && pre_tokenize::read_ascii_as_spelled(&mut self.steps, at + 1)
        {
            self.steps[at] = Step::SpellBeyondAscii;
            self.alphabet = Alphabet::AsciiBytes;
        }
    }

    /// The marker, if the last normalizer puts one for each space and nothing after it would
    /// notice the difference.
    fn unnoticed_marker(&self, tokens: &Finder, later: &[&PreTokenizer]) -> Option<char> {
        let NormalizerStep::Replace { matcher, content } = self.normalizer.steps.last()? else {
            return None;
        };
        let marker = content.parse().ok().filter(|&marker| marker != ' ')?;
        let replaces_spaces = matcher.as_literal() == Some(" ");
        let is_blind = |step: &&PreTokenizer| {
            split_literal(step).is_some_and(|text| text == " " || !text.contains([' ', marker]))
        };
        let tokens_notice =
            tokens.looks_around() || tokens.may_contain(' ') || tokens.may_contain(marker);
        (replaces_spaces && !tokens_notice && later.iter().all(is_blind)).then_some(marker)
    }

    /// BERT's normalizer puts spaces around each Han character only for its pre-tokenizer to cut at.
    fn leave_han_to_the_scanner(&mut self, tokens: &Finder) {
        if let Some(NormalizerStep::Bert(bert)) = self.normalizer.steps.last_mut()
            && let Some(Step::Scan(family @ Family::Bert)) = self.steps.first_mut()
            && tokens.is_empty()
            && bert.isolates_han()
        {
            bert.leave_main_han();
            *family = Family::BertAndHan;
        }
    }

    /// Tries the steps on two samples. Only speed depends on the answer.
    fn grain(&self) -> Grain {
        if self.has_custom_step() {
            return match self.steps.is_empty() {
                true => Grain::Phrase,
                false => Grain::Word,
            };
        }
        let split = |sample: &str| {
            let mut pieces = Pieces::default();
            pieces.reset(sample.len(), true);
            pieces.run(&self.steps, sample, 0).ok()?;
            let mut spans = pieces.spans().to_vec();
            pieces.layers().map_back(&mut spans);
            Some(spans)
        };
        let phrase = self.normalizer.normalized(PHRASE).unwrap_or_default();
        if split(&phrase).is_some_and(|pieces| pieces.len() < 3) {
            return Grain::Phrase;
        }
        let is_letter = |at: usize| EXPRESSION.as_bytes()[at].is_ascii_alphabetic();
        let pieces = split(EXPRESSION).unwrap_or_default();
        let insides = pieces.iter().flat_map(|piece| piece.range().skip(1));
        let word_ends = insides.filter(|&at| is_letter(at - 1) && !is_letter(at));
        match word_ends.fold(0, |places, at| places | 1 << at) {
            0 => Grain::Word,
            places => Grain::Expression(places),
        }
    }

    fn has_custom_step(&self) -> bool {
        let mut normalizers = self.normalizer.steps.iter();
        let mut steps = self.steps.iter();
        steps.any(|step| matches!(step, Step::Custom(_)))
            || normalizers.any(|step| matches!(step, NormalizerStep::Custom(_)))
    }
}

fn pre_tokenizers(spec: &Spec) -> Vec<&PreTokenizer> {
    let steps = spec.pre_tokenizer.iter().flat_map(PreTokenizer::steps);
    steps.collect()
}

/// The text that a step splits at, if it leaves other text as it is.
fn split_literal(step: &PreTokenizer) -> Option<&str> {
    match step {
        PreTokenizer::Split {
            pattern: Pattern::Literal(text),
            invert: false,
            ..
        } => Some(text.as_str()).filter(|text| !text.is_empty()),
        _ => None,
    }
}
