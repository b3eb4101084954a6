//! BPE training: join the commonest pair of adjacent tokens, again and again.

mod corpus;
mod learned;
mod parity;
mod queue;
#[cfg(test)]
mod tests;

pub use parity::{Balance, ParityTrainer, ParityWindow};

use std::cmp::Reverse;

use self::corpus::Corpus;
use self::learned::Learned;
use self::queue::PairQueue;
use super::{Observer, Phase, Trainer, Words};
use brisktok_core::Result;

/// The ids of two adjacent tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct TokenPair {
    left: u32,
    right: u32,
}

#[derive(Clone, Debug, Default)]
pub struct BpeOptions {
    /// A pair that occurs less often is never merged.
    pub min_frequency: u64,
    /// Keeps only this many characters, the commonest. Words are spelled without the others.
    pub limit_alphabet: Option<usize>,
    /// Characters to include even if the text lacks them.
    pub initial_alphabet: Vec<char>,
    pub continuing_subword_prefix: Option<String>,
    pub end_of_word_suffix: Option<String>,
    /// Tokens have fewer characters than this, except that two characters may always merge.
    pub max_token_length: Option<usize>,
}

pub(super) fn train<'a>(
    trainer: &Trainer,
    options: &'a BpeOptions,
    words: &Words,
    observer: Observer<'_>,
) -> Result<Learned<'a>> {
    let mut learned = Learned::new(options, &trainer.special_tokens, [words])?;
    let spell = |word: &str, ids: &mut Vec<u32>| learned.spell(word, ids);
    let mut corpus = Corpus::new(words, options.max_token_length, spell, observer)?;
    let mut queue = PairQueue::default();
    let wanted = trainer.vocab_size.saturating_sub(learned.vocab().len());
    while learned.vocab().len() < trainer.vocab_size {
        observer(Phase::Merge.at(learned.merge_count(), wanted.max(learned.merge_count() + 1)))?;
        for pair in corpus.take_new_pairs() {
            queue.push(pair, corpus.count(pair), Reverse(pair));
        }
        let Some(pair) = queue.pop(options.min_frequency, |pair| corpus.count(pair)) else {
            break;
        };
        corpus.merge(pair, learned.add_merge(pair)?);
    }
    observer(Phase::Merge.finished(learned.merge_count()))?;
    Ok(learned)
}
