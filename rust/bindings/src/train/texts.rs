//! Draws texts from a Python iterator and counts their words, a few megabytes at a time.

use brisktok::internals::train::{Phase, TrainingProgress, WordCounter};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyString};

use super::Watch;
use crate::error::{OrRaise, wrong_type};
use crate::raw::{HeldStr, HeldStrs};

/// About the memory that a `str` takes beside its characters.
const STR_OVERHEAD: usize = 100;

/// Each item of `texts` is a text or a batch of them. `length` is the caller's guess at how many
/// texts there are, or zero.
pub fn count(
    texts: &Bound<'_, PyAny>,
    length: usize,
    counter: &mut WordCounter<'_>,
    watch: &Watch,
) -> PyResult<()> {
    let mut feed = Feed {
        counter,
        watch,
        held: Vec::new(),
        held_bytes: 0,
        drawn: 0,
        length,
    };
    for item in texts.try_iter()? {
        let item = item?;
        watch.observe(feed.progress()).or_raise()?;
        // Iterating over these would train on a dict's keys, or complain about an int.
        let is_single = item.is_instance_of::<PyString>()
            || item.is_instance_of::<PyDict>()
            || item.is_instance_of::<PyBytes>();
        match (!is_single).then(|| item.try_iter()) {
            Some(Ok(mut batch)) => batch.try_for_each(|text| feed.hold(text?))?,
            _ => feed.hold(item)?,
        }
    }
    feed.count_held(texts.py())?;
    let finished = Phase::ReadTexts.finished(feed.drawn);
    watch.observe(finished).or_raise()
}

struct Feed<'a, 'tokenizer> {
    counter: &'a mut WordCounter<'tokenizer>,
    watch: &'a Watch,
    held: Vec<HeldStr>,
    held_bytes: usize,
    drawn: usize,
    length: usize,
}

impl Feed<'_, '_> {
    fn progress(&self) -> TrainingProgress {
        let was_underestimated = self.drawn > self.length;
        let total = if was_underestimated { 0 } else { self.length };
        Phase::ReadTexts.at(self.drawn, total)
    }

    fn hold(&mut self, text: Bound<'_, PyAny>) -> PyResult<()> {
        let py = text.py();
        let refusal = |_| wrong_type(format_args!("text {}", self.drawn), "a str", &text);
        let text = HeldStr::new(text.cast::<PyString>().map_err(refusal)?.clone())?;
        self.drawn += 1;
        self.held_bytes += text.text().len() + STR_OVERHEAD;
        self.held.push(text);
        if self.held_bytes >= self.counter.batch_bytes() {
            self.count_held(py)?;
        }
        Ok(())
    }

    fn count_held(&mut self, py: Python<'_>) -> PyResult<()> {
        let held = HeldStrs::new(std::mem::take(&mut self.held));
        let progress = self.progress();
        self.held_bytes = 0;
        let counter = &mut *self.counter;
        self.watch.run(py, |observer| {
            counter.add_texts(held.texts(), Some(&|| observer(progress)))
        })
    }
}
