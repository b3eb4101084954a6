//! Training, for the classes in `brisktok.trainers`.

mod settings;
mod texts;
mod watch;

use std::path::PathBuf;
use std::sync::Arc;

use brisktok::internals::train::{self, Balance, ParityTrainer, WordCounter, Words};
use pyo3::prelude::*;

use self::watch::Watch;
use crate::error::OrRaise;
use crate::model::Model;
use crate::tokenizer::Tokenizer;

/// Learns from `files`, or else from `texts`. Gives the model and the number of distinct words.
#[pyfunction]
pub fn train_model(
    tokenizer: &Bound<'_, Tokenizer>,
    trainer_name: &str,
    settings: &Bound<'_, PyAny>,
    files: Option<Vec<PathBuf>>,
    texts: &Bound<'_, PyAny>,
    length: usize,
    report: Option<Py<PyAny>>,
) -> PyResult<(Model, usize)> {
    let py = tokenizer.py();
    let snapshot = tokenizer.get().snapshot();
    let watch = Watch::new(report);
    let trainer = settings::trainer(trainer_name, settings)?;
    let old = &snapshot.spec().model;
    trainer.check(old).or_raise()?;
    let mut counter = WordCounter::new(&snapshot);
    match files {
        Some(files) => watch.run(py, |observer| counter.add_files(&files, observer))?,
        None => texts::count(texts, length, &mut counter, &watch)?,
    }
    watch.run(py, |observer| {
        let words = counter.finish();
        Ok((trainer.train(old, &words, observer)?.into(), words.len()))
    })
}

/// `corpora` has the texts of each language, and so has `held_out` unless it is empty.
#[pyfunction]
pub fn train_parity_model(
    tokenizer: &Bound<'_, Tokenizer>,
    settings: &Bound<'_, PyAny>,
    corpora: Vec<Bound<'_, PyAny>>,
    held_out: Vec<Bound<'_, PyAny>>,
    report: Option<Py<PyAny>>,
) -> PyResult<Model> {
    let py = tokenizer.py();
    let snapshot = tokenizer.get().snapshot();
    let watch = Watch::new(report);
    let trainer = settings::parity_trainer(settings)?;
    let ratios: Option<Vec<f64>> = settings.get_item("ratio")?.extract()?;
    trainer.check(corpora.len(), ratios.as_deref()).or_raise()?;
    let count = |texts: &Bound<'_, PyAny>| -> PyResult<Words> {
        let mut counter = ParityTrainer::word_counter(snapshot.spec());
        texts::count(texts, 0, &mut counter, &watch)?;
        Ok(py.detach(|| counter.finish()))
    };
    let corpora = corpora.iter().map(count).collect::<PyResult<Vec<_>>>()?;
    let held_out = held_out.iter().map(count).collect::<PyResult<Vec<_>>>()?;
    let balance = match &ratios {
        _ if !held_out.is_empty() => Balance::HeldOut(&held_out),
        Some(ratios) => Balance::Ratios(ratios),
        None => Balance::TrainingLength,
    };
    watch.run(py, |observer| {
        Ok(trainer.train(&corpora, balance, observer)?.into())
    })
}

/// Puts a trained model and its trainer's special tokens into the tokenizer, in one edit.
#[pyfunction]
pub fn adopt_model(
    tokenizer: &Tokenizer,
    model: &Model,
    settings: &Bound<'_, PyAny>,
) -> PyResult<()> {
    let special_tokens = settings::special_tokens(settings)?;
    tokenizer.edit(|spec| {
        *spec = train::with_model(spec, Arc::clone(model.spec()), &special_tokens).or_raise()?;
        Ok(())
    })
}
