//! From ids back to text, as a model makes them.

use crate::{Result, Tokenizer};

/// Turns ids into text as a model makes them, never giving half a character.
///
/// Its pieces join to what [`Tokenizer::decode`] gives for all the ids.
///
/// ```
/// # let tok = brisktok::Tokenizer::from_bytes(include_str!("../examples/bytes.json"))?;
/// let mut stream = tok.decode_stream(&[], true).with_stop(["fé"])?;
/// let mut text = String::new();
/// for id in tok.encode("a face, a café, a fee")? {
///     text.extend(stream.step(id)?);
///     if stream.stopped() {
///         break;
///     }
/// }
/// text.extend(stream.flush()?);
/// assert_eq!(text, "a face, a ca");
/// # Ok::<(), brisktok::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct DecodeStream {
    tokenizer: Tokenizer,
    state: brisktok_core::DecodeStream,
}

impl DecodeStream {
    pub(crate) fn new(tokenizer: Tokenizer, prompt: &[u32], skip_special_tokens: bool) -> Self {
        let state = brisktok_core::DecodeStream::new(prompt.to_vec(), skip_special_tokens);
        Self { tokenizer, state }
    }

    /// Makes the text end before the first of these strings, however many tokens it spans.
    ///
    /// Text that may begin one is withheld until more shows that it doesn't. An empty string is
    /// refused.
    pub fn with_stop(self, strings: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        let strings = strings.into_iter().map(Into::into).collect();
        Ok(Self {
            state: self.state.with_stop(strings)?,
            ..self
        })
    }

    /// Takes the next id, and gives the text that it completes, if any.
    pub fn step(&mut self, id: u32) -> Result<Option<String>> {
        self.step_many(&[id])
    }

    /// Takes several ids as one step.
    pub fn step_many(&mut self, ids: &[u32]) -> Result<Option<String>> {
        let text = self.state.step(self.tokenizer.engine(), ids)?;
        Ok(text.map(String::from))
    }

    /// Gives what is still withheld once the ids have ended: the start of a stop string that never
    /// came, or U+FFFD for an incomplete character.
    pub fn flush(&mut self) -> Result<Option<String>> {
        self.state.flush(self.tokenizer.engine())
    }

    /// Whether a stop string has come. The stream then gives nothing more.
    pub fn stopped(&self) -> bool {
        self.state.stopped()
    }
}
