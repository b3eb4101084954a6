//! Unigram training: start from far too many pieces, then estimate their probabilities and drop
//! the least useful by turns. The steps and constants are the reference's.

mod estimate;
mod lattice;
mod prune;
mod seeds;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use self::lattice::CorpusLattice;
use super::{Observer, Phase, Trainer, Words};
use brisktok_core::spec::{Unigram, Vocab};
use brisktok_core::{Error, Result};

#[derive(Clone, Debug)]
pub struct UnigramOptions {
    /// Characters to include even if the text lacks them.
    pub initial_alphabet: Vec<char>,
    /// It gets the first id unless it is among the special tokens.
    pub unk_token: Option<String>,
    /// In characters.
    pub max_piece_length: usize,
    /// How many pieces to start from.
    pub seed_size: usize,
    /// The share of the pieces that each round keeps.
    pub shrinking_factor: f64,
    /// Steps of expectation-maximization in each round.
    pub n_sub_iterations: usize,
}

impl UnigramOptions {
    pub(super) fn check(&self) -> Result<()> {
        if (0.0..1.0).contains(&self.shrinking_factor) {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "shrinking_factor is {}; it must be at least 0 and less than 1",
            self.shrinking_factor
        )))
    }
}

pub(super) fn train(
    trainer: &Trainer,
    options: &UnigramOptions,
    words: &Words,
    observer: Observer<'_>,
) -> Result<Unigram> {
    options.check()?;
    let char_counts = words.char_counts();
    let reserved = reserved_tokens(trainer, options)?;
    let characters = char_counts.keys().chain(&options.initial_alphabet);
    let mut alphabet: BTreeSet<_> = characters.map(char::to_string).collect();
    alphabet.retain(|text| reserved.id(text).is_none());
    let Some(spare) = trainer.vocab_size.checked_sub(alphabet.len()) else {
        return Err(Error::invalid(format!(
            "The vocabulary is not large enough to contain all chars: vocab_size is {}, and there \
             are {} characters; raise it to at least that",
            trainer.vocab_size,
            alphabet.len(),
        )));
    };
    // Special tokens that don't fit come on top, as transformers' T5 with its hundred needs.
    let room = spare.checked_sub(reserved.len()).unwrap_or(spare);

    let mut lattice = seeds::find(words, &char_counts, options, observer)?;
    let goal = trainer.vocab_size.saturating_mul(11) / 10;
    shrink(&mut lattice, goal, options, observer)?;

    let mut vocab = reserved;
    let mut scores = vec![0.0; vocab.len()];
    for (text, score) in final_pieces(&lattice, alphabet, &vocab, room) {
        vocab.push(&text)?;
        // With so few digits, a score is read back from a file exactly.
        scores.push((score * 1e12).round() / 1e12);
    }
    let unk_id = options.unk_token.as_ref().and_then(|token| vocab.id(token));
    Ok(Unigram {
        vocab: Arc::new(vocab),
        scores: Arc::new(scores),
        unk_id,
        ..Unigram::default()
    })
}

/// Runs rounds until at most `goal` pieces are left, counting one for the unknown token.
fn shrink(
    lattice: &mut CorpusLattice,
    goal: usize,
    options: &UnigramOptions,
    observer: Observer<'_>,
) -> Result<()> {
    let size = |lattice: &CorpusLattice| lattice.live().len() + 1;
    let mut steps = 0;
    loop {
        let rounds_left = (goal as f64 / size(lattice) as f64).log(options.shrinking_factor);
        let steps_left = (rounds_left.ceil() + 1.0).max(1.0) * options.n_sub_iterations as f64;
        let total = steps + (steps_left as usize).clamp(1, 1 << 20) + 1;
        for _ in 0..options.n_sub_iterations {
            let report = || observer(Phase::Estimate.at(steps, total));
            report()?;
            estimate::step(lattice, Some(&report))?;
            steps += 1;
        }
        if size(lattice) <= goal || lattice.live().iter().all(|piece| piece.length == 1) {
            return observer(Phase::Estimate.finished(steps));
        }
        let kept = goal.max((size(lattice) as f64 * options.shrinking_factor) as usize);
        let interrupt = || observer(Phase::Estimate.at(steps, total));
        prune::keep_most_useful(lattice, kept.saturating_sub(1), Some(&interrupt))?;
    }
}

/// The unknown token and the special tokens, each once.
fn reserved_tokens(trainer: &Trainer, options: &UnigramOptions) -> Result<Vocab> {
    let special = || trainer.special_tokens.iter().map(|token| &token.content);
    let unknown = options.unk_token.iter();
    let unknown = unknown.filter(|&unknown| special().all(|it| it != unknown));
    let mut seen = HashSet::default();
    Vocab::from_list(unknown.chain(special()).filter(|&token| seen.insert(token)))
}

/// Every character and the first `room` longer pieces, from the likeliest down.
fn final_pieces(
    lattice: &CorpusLattice,
    alphabet: BTreeSet<String>,
    reserved: &Vocab,
    room: usize,
) -> Vec<(String, f64)> {
    let scored = |is_single: bool| {
        let live = lattice.live().iter();
        let pieces = live.filter(move |piece| (piece.length == 1) == is_single);
        pieces.map(|piece| (lattice.text_of(piece), piece.score))
    };
    let known: HashMap<_, _> = scored(true).collect();
    let mut pieces: Vec<_> = (alphabet.into_iter())
        .map(|text| {
            let score = known.get(&text).copied().unwrap_or(lattice.lowest_score());
            (text, score)
        })
        .collect();
    let longer = scored(false).filter(|(text, _)| reserved.id(text).is_none());
    pieces.extend(longer.take(room));
    pieces.sort_by(|(_, one), (_, other)| other.total_cmp(one));
    pieces
}
