//! The pre-tokenizers: [`lower()`] breaks them down into steps, [`compile()`] fuses those that only
//! cut, and [`Pieces`] runs them. The state between steps is one text and the spans of its pieces.

#[cfg(any(test, feature = "testing"))]
pub(crate) mod comparison;
mod compile;
mod lower;
mod pieces;
mod scripts;
mod split;
mod step;
#[cfg(test)]
mod tests;

pub use compile::usual_spelling;
pub(crate) use compile::{compile, read_ascii_as_spelled};
pub(crate) use lower::{lower, prefix_step, split_step};
pub(crate) use pieces::Pieces;
use split::Split;
pub(crate) use step::{CUSTOM_REASON, Step};

use crate::Result;
use crate::normalize::rewritten::char_sources;
use crate::spec::{Piece, PreTokenizer, Rewritten};
use crate::text::rewrite::check_size;

/// A pre-tokenizer ready to run alone on many texts.
pub struct CompiledPreTokenizer(Vec<Step>);

impl CompiledPreTokenizer {
    pub fn new(pre_tokenizer: &PreTokenizer) -> Result<Self> {
        lower(&pre_tokenizer.steps()).map(compile).map(Self)
    }

    /// `at_start` says whether the first piece begins the text.
    pub fn pre_tokenize(&self, pieces: &[&str], at_start: bool) -> Result<Vec<Piece>> {
        let mut state = Pieces::default();
        let mut results = Vec::new();
        for (input, &base) in pieces.iter().enumerate() {
            check_size(base.len())?;
            state.reset(base.len(), true);
            let leading = base.ceil_char_boundary(usize::from(at_start && input == 0));
            state.run(&self.0, base, leading)?;
            let text = state.layers().text(base);
            let mut sources = char_sources(state.layers(), base).into_iter();
            let mut done = 0;
            for span in state.spans() {
                let skipped = text[done..span.start as usize].chars().count();
                let text = text[span.range()].to_owned();
                let own = sources.by_ref().skip(skipped).take(text.chars().count());
                let sources = own.collect();
                let content = Rewritten { text, sources };
                results.push(Piece { input, content });
                done = span.end as usize;
            }
        }
        Ok(results)
    }
}
