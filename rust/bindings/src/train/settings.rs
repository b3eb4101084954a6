//! A trainer's attributes, given as a dict that Python has checked, as the core's trainer.

use brisktok::internals::spec;
use brisktok::internals::train::{
    BpeOptions, Method, ParityTrainer, ParityWindow, Trainer, UnigramOptions,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::added_token::AddedToken;
use crate::arguments::get;

pub fn trainer(name: &str, settings: &Bound<'_, PyAny>) -> PyResult<Trainer> {
    let method = match name {
        "BpeTrainer" => Method::Bpe(bpe_options(settings)?),
        "WordPieceTrainer" => Method::WordPiece(bpe_options(settings)?),
        "WordLevelTrainer" => Method::WordLevel {
            min_frequency: get(settings, "min_frequency")?,
        },
        "UnigramTrainer" => Method::Unigram(UnigramOptions {
            initial_alphabet: get(settings, "initial_alphabet")?,
            unk_token: get(settings, "unk_token")?,
            max_piece_length: get(settings, "max_piece_length")?,
            seed_size: get(settings, "seed_size")?,
            shrinking_factor: get(settings, "shrinking_factor")?,
            n_sub_iterations: get(settings, "n_sub_iterations")?,
        }),
        _ => {
            return Err(PyValueError::new_err(format!(
                "there is no trainer called {name:?}"
            )));
        }
    };
    Ok(Trainer {
        method,
        vocab_size: get(settings, "vocab_size")?,
        special_tokens: special_tokens(settings)?,
    })
}

pub fn parity_trainer(settings: &Bound<'_, PyAny>) -> PyResult<ParityTrainer> {
    let window = ParityWindow {
        size: get(settings, "window_size")?,
        alpha: get(settings, "alpha")?,
    };
    Ok(ParityTrainer {
        options: bpe_options(settings)?,
        special_tokens: special_tokens(settings)?,
        num_merges: get(settings, "num_merges")?,
        total_symbols: get(settings, "total_symbols")?,
        global_merges: get(settings, "global_merges")?,
        window: (get::<String>(settings, "variant")? == "window").then_some(window),
    })
}

pub fn special_tokens(settings: &Bound<'_, PyAny>) -> PyResult<Vec<spec::AddedToken>> {
    let tokens = settings.get_item("special_tokens")?.try_iter()?;
    tokens.map(|it| AddedToken::read(&it?, true)).collect()
}

fn bpe_options(settings: &Bound<'_, PyAny>) -> PyResult<BpeOptions> {
    Ok(BpeOptions {
        min_frequency: get(settings, "min_frequency")?,
        limit_alphabet: get(settings, "limit_alphabet")?,
        initial_alphabet: get(settings, "initial_alphabet")?,
        continuing_subword_prefix: get(settings, "continuing_subword_prefix")?,
        end_of_word_suffix: get(settings, "end_of_word_suffix")?,
        max_token_length: get(settings, "max_token_length")?,
    })
}
