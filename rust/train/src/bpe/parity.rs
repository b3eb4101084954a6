//! Parity-aware BPE: each merge is the best one for the language that is served worst so far.

use std::collections::VecDeque;

use compact_str::CompactString;

use super::{BpeOptions, Corpus, Learned, PairQueue, TokenPair};
use crate::{Observer, Phase, WordCounter, Words};
use brisktok_core::spec::{AddedToken, Bpe, Model, Spec};
use brisktok_core::{Engine, Error, Result};

/// Learns one BPE model from a corpus for each language.
#[derive(Clone, Debug)]
pub struct ParityTrainer {
    pub options: BpeOptions,
    pub special_tokens: Vec<AddedToken>,
    pub num_merges: usize,
    /// Whether `num_merges` is the size of the whole vocabulary instead.
    pub total_symbols: bool,
    /// This many merges come first, chosen from all languages together.
    pub global_merges: usize,
    pub window: Option<ParityWindow>,
}

/// Passes over a language that had more than `alpha` times its share of the last `size` merges.
#[derive(Clone, Copy, Debug)]
pub struct ParityWindow {
    pub size: usize,
    pub alpha: f64,
}

/// How to tell which language is served worst. The lists have one entry for each language.
#[derive(Clone, Copy, Debug)]
pub enum Balance<'a> {
    /// Its training text has the most tokens.
    TrainingLength,
    /// Its version of a held-out text has the most tokens.
    HeldOut(&'a [Words]),
    /// Its compression is the lowest, relative to its target.
    Ratios(&'a [f64]),
}

/// Ties between pairs go to the last in the order of their texts.
type TextQueue = PairQueue<(CompactString, CompactString)>;

struct Language {
    corpus: Corpus,
    held_out: Option<Corpus>,
    ratio: Option<f64>,
    first_length: u64,
    queue: TextQueue,
    is_exhausted: bool,
}

impl Language {
    /// Higher for a language that is served worse.
    fn need(&self) -> f64 {
        let length = self.held_out.as_ref().unwrap_or(&self.corpus).token_count() as f64;
        self.ratio.map_or(length, |ratio| {
            -(self.first_length as f64 / length.max(1.0) / ratio)
        })
    }
}

impl ParityTrainer {
    /// Counts words as the reference does for this trainer: added tokens are ordinary text, the
    /// normalized text is split as if it were the input, and with no pre-tokenizer it is trimmed.
    pub fn word_counter(spec: &Spec) -> WordCounter<'static> {
        let bare = Spec::new(Model::Bpe(Bpe::default()));
        let normalizing = (spec.normalizer.clone()).map(|it| {
            Engine::new(Spec {
                normalizer: Some(it),
                ..bare.clone()
            })
        });
        let trims = spec.pre_tokenizer.is_none();
        let splitting = Engine::new(Spec {
            pre_tokenizer: spec.pre_tokenizer.clone(),
            ..bare
        });
        WordCounter::with_splitter(Box::new(move |text, count| {
            let mut normalized = String::new();
            let mut text = text;
            if let Some(normalizing) = &normalizing {
                normalizing.for_each_word(text, &mut |whole| normalized.push_str(whole))?;
                text = normalized.as_str().into();
            }
            splitting.for_each_word(text, &mut |word| {
                let word = if trims { word.trim() } else { word };
                if !word.is_empty() {
                    count(word);
                }
            })
        }))
    }

    /// Finds what [`Self::train`] would refuse, before any time goes into counting words.
    pub fn check(&self, languages: usize, ratios: Option<&[f64]>) -> Result<()> {
        let is_positive = |number: f64| number.is_finite() && number > 0.0;
        let problem = if let Some(ratios) = ratios
            && (ratios.len() != languages || !ratios.iter().all(|&ratio| is_positive(ratio)))
        {
            format!(
                "ratio is {ratios:?}; give one positive number for each of {languages} languages"
            )
        } else if let Some(ParityWindow { size, alpha }) = self.window
            && (size == 0 || !is_positive(alpha))
        {
            format!("window_size is {size} and alpha is {alpha}; both must be positive numbers")
        } else {
            return Ok(());
        };
        Err(Error::invalid(problem))
    }

    /// `corpora` has the words of each language.
    pub fn train(
        &self,
        corpora: &[Words],
        balance: Balance<'_>,
        observer: Observer<'_>,
    ) -> Result<Model> {
        let (held_out, ratios) = match balance {
            Balance::TrainingLength => (&[][..], None),
            Balance::HeldOut(words) if words.len() == corpora.len() => (words, None),
            Balance::HeldOut(_) => {
                return Err(Error::invalid("give each language a held-out text"));
            }
            Balance::Ratios(ratios) => (&[][..], Some(ratios)),
        };
        self.check(corpora.len(), ratios)?;
        let all_words = corpora.iter().chain(held_out);
        let mut learned = Learned::new(&self.options, &self.special_tokens, all_words)?;
        let mut languages = Vec::new();
        for (number, words) in corpora.iter().enumerate() {
            let spell = |word: &str, ids: &mut Vec<u32>| learned.spell(word, ids);
            let corpus = Corpus::new(words, self.options.max_token_length, spell, observer)?;
            languages.push(Language {
                first_length: corpus.token_count(),
                corpus,
                held_out: None,
                ratio: ratios.map(|ratios| ratios[number]),
                queue: PairQueue::default(),
                is_exhausted: false,
            });
        }
        for (language, words) in languages.iter_mut().zip(held_out) {
            let spell = |word: &str, ids: &mut Vec<u32>| {
                ids.extend(learned.spell_known(word).unwrap_or_default());
                Ok(())
            };
            language.held_out = Some(Corpus::new(words, None, spell, observer)?);
        }
        self.learn_merges(&mut languages, &mut learned, observer)?;
        Ok(Model::Bpe(learned.into_model(&Bpe::default())))
    }

    fn learn_merges(
        &self,
        languages: &mut [Language],
        learned: &mut Learned<'_>,
        observer: Observer<'_>,
    ) -> Result<()> {
        let wanted = match self.total_symbols {
            true => self.num_merges.saturating_sub(learned.vocab().len()),
            false => self.num_merges,
        };
        let mut global_queue = TextQueue::default();
        let mut recent = VecDeque::new();
        while learned.merge_count() < wanted {
            observer(Phase::Merge.at(learned.merge_count(), wanted))?;
            let is_global = learned.merge_count() < self.global_merges;
            let text = |id| learned.token(id).into();
            let texts = |pair: TokenPair| (text(pair.left), text(pair.right));
            let mut new_pairs = Vec::new();
            for Language { corpus, queue, .. } in languages.iter_mut() {
                for pair in corpus.take_new_pairs() {
                    queue.push(pair, corpus.count(pair), texts(pair));
                    new_pairs.extend(is_global.then_some(pair));
                }
            }
            let best = if is_global {
                let count = |pair| languages.iter().map(|it| it.corpus.count(pair)).sum();
                for pair in new_pairs {
                    global_queue.push(pair, count(pair), texts(pair));
                }
                global_queue.pop(self.options.min_frequency, count)
            } else {
                self.best_for_neediest(languages, &mut recent)
            };
            let Some(pair) = best else { break };
            let merged = learned.add_merge(pair)?;
            for language in languages.iter_mut() {
                language.corpus.merge(pair, merged);
                if let Some(corpus) = &mut language.held_out {
                    corpus.merge(pair, merged);
                }
            }
        }
        observer(Phase::Merge.finished(learned.merge_count()))
    }

    /// `recent` lists the languages that had the last turns.
    fn best_for_neediest(
        &self,
        languages: &mut [Language],
        recent: &mut VecDeque<usize>,
    ) -> Option<TokenPair> {
        loop {
            let mut open: Vec<_> = (0..languages.len())
                .filter(|&it| !languages[it].is_exhausted)
                .collect();
            open.sort_by(|&one, &other| languages[other].need().total_cmp(&languages[one].need()));
            let mut chosen = *open.first()?;
            if let Some(ParityWindow { size, alpha }) = self.window {
                let is_within_share = |number: &&usize| {
                    let turns = recent.iter().filter(|other| other == number).count();
                    turns as f64 / size as f64 <= alpha / languages.len() as f64
                };
                chosen = *open.iter().find(is_within_share).or(open.last())?;
                recent.push_front(chosen);
                recent.truncate(size);
            }
            let language = &mut languages[chosen];
            let count = |pair| language.corpus.count(pair);
            match language.queue.pop(self.options.min_frequency, count) {
                Some(pair) => return Some(pair),
                None => language.is_exhausted = true,
            }
        }
    }
}
