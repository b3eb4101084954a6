//! Training: text is counted into [`Words`], and a [`Trainer`] learns a model from the counts.
//! [`with_model`] then puts that model into a tokenizer's spec.
//!
//! The result depends on the counts alone, never on the order of the texts or on the number of
//! threads. Nothing is changed in place, so a run that fails or is stopped leaves no trace.

mod bpe;
mod count;
mod per_thread;
mod progress;
mod unigram;
mod word_level;

pub use bpe::{Balance, BpeOptions, ParityTrainer, ParityWindow};
pub use count::{WordCounter, Words};
pub use progress::{Observer, Phase, TrainingProgress};
pub use unigram::UnigramOptions;

use std::sync::Arc;

use brisktok_core::limits::MAX_TOKEN_BYTES;
use brisktok_core::spec::{AddedToken, Model, Spec, WordLevel, WordPiece};
use brisktok_core::{Error, Result};

/// What to learn, and how much of it.
#[derive(Clone, Debug)]
pub struct Trainer {
    pub method: Method,
    /// The size to aim for, special tokens included.
    pub vocab_size: usize,
    /// They get the first ids, and become added tokens.
    pub special_tokens: Vec<AddedToken>,
}

#[derive(Clone, Debug)]
pub enum Method {
    Bpe(BpeOptions),
    /// Learns BPE merges and keeps only their vocabulary.
    WordPiece(BpeOptions),
    WordLevel {
        min_frequency: u64,
    },
    Unigram(UnigramOptions),
}

impl Trainer {
    /// Finds what [`Self::train`] would refuse, before any time goes into counting words.
    pub fn check(&self, model: &Model) -> Result<()> {
        match (&self.method, model) {
            (Method::Unigram(options), Model::Unigram(_)) => options.check(),
            (Method::Bpe(_), Model::Bpe(_))
            | (Method::WordPiece(_), Model::WordPiece(_))
            | (Method::WordLevel { .. }, Model::WordLevel(_)) => Ok(()),
            _ => Err(self.wrong_model()),
        }
    }

    /// A model learned from `words`. The settings that training has no say in come from `model`.
    pub fn train(&self, model: &Model, words: &Words, observer: Observer<'_>) -> Result<Model> {
        Ok(match (&self.method, model) {
            (Method::Bpe(options), Model::Bpe(old)) => {
                Model::Bpe(bpe::train(self, options, words, observer)?.into_model(old))
            }
            (Method::WordPiece(options), Model::WordPiece(old)) => {
                let prefix = options.continuing_subword_prefix.as_deref().unwrap_or("##");
                Model::WordPiece(WordPiece {
                    vocab: Arc::new(bpe::train(self, options, words, observer)?.into_vocab()),
                    continuing_subword_prefix: prefix.to_owned(),
                    ..old.clone()
                })
            }
            (&Method::WordLevel { min_frequency }, Model::WordLevel(old)) => {
                let vocab = Arc::new(word_level::train(self, min_frequency, words)?);
                Model::WordLevel(WordLevel {
                    vocab,
                    ..old.clone()
                })
            }
            (Method::Unigram(options), Model::Unigram(_)) => {
                Model::Unigram(unigram::train(self, options, words, observer)?)
            }
            _ => return Err(self.wrong_model()),
        })
    }

    fn wrong_model(&self) -> Error {
        let (trainer, model) = match self.method {
            Method::Bpe(_) => ("Bpe", "BPE"),
            Method::WordPiece(_) => ("WordPiece", "WordPiece"),
            Method::WordLevel { .. } => ("WordLevel", "WordLevel"),
            Method::Unigram(_) => ("Unigram", "Unigram"),
        };
        Error::invalid(format!(
            "{trainer}Trainer can only train a {model}; use the trainer that matches the \
             tokenizer's model, which model.get_trainer() gives"
        ))
    }
}

/// A copy of `spec` with a trained model and its trainer's special tokens. Earlier added tokens are
/// numbered afresh, as their old ids now belong to other tokens.
pub fn with_model(spec: &Spec, model: Arc<Model>, special_tokens: &[AddedToken]) -> Result<Spec> {
    let mut trained = Spec {
        model,
        added_tokens: Arc::default(),
        ..spec.clone()
    };
    let earlier = spec.added_tokens.iter().map(|(_, token)| token);
    trained.add_tokens(earlier.chain(special_tokens).cloned())?;
    Ok(trained)
}

fn check_token_length(token: &str, remedy: &str) -> Result<()> {
    if token.len() <= MAX_TOKEN_BYTES {
        return Ok(());
    }
    Err(Error::limit(format!(
        "training made a token of {} bytes, past the limit of {MAX_TOKEN_BYTES}; {remedy}",
        token.len()
    )))
}
