//! From ids back to text or bytes, all at once or as a model makes them.

use crate::{Result, Tokenizer};

impl Tokenizer {
    /// The text that `ids` stand for.
    ///
    /// Unknown ids are left out, and bytes that make no character become U+FFFD.
    ///
    /// ```
    /// # let tok = brisktok::Tokenizer::from_bytes(include_str!("../examples/bytes.json"))?;
    /// let ids = tok.encode("a café")?;
    /// assert_eq!(tok.decode(&ids, true)?, "a café");
    /// # Ok::<(), brisktok::Error>(())
    /// ```
    pub fn decode(&self, ids: &[u32], skip_special_tokens: bool) -> Result<String> {
        self.engine().decode(ids, skip_special_tokens)
    }

    /// Decodes rows of ids on several threads.
    pub fn decode_batch<R: AsRef<[u32]> + Sync>(
        &self,
        rows: &[R],
        skip_special_tokens: bool,
    ) -> Result<Vec<String>> {
        self.engine().decode_batch(rows, skip_special_tokens, None)
    }

    /// The bytes of [`decode`](Self::decode)'s text, but those that make no character stay as they
    /// are.
    pub fn decode_bytes(&self, ids: &[u32], skip_special_tokens: bool) -> Result<Vec<u8>> {
        self.engine().decode_bytes(ids, skip_special_tokens)
    }

    /// The bytes that a token adds in the middle of a text, or `None` for an unknown id.
    ///
    /// They need not make whole characters. A text's tokens' bytes join to what
    /// [`decode`](Self::decode) gives, but for a space that it may drop from the start.
    ///
    /// ```
    /// # let tok = brisktok::Tokenizer::from_bytes(include_str!("../examples/bytes.json"))?;
    /// let ids = tok.encode("é")?;
    /// assert_eq!(tok.token_bytes(ids[0])?, Some(vec![0xC3]));
    /// # Ok::<(), brisktok::Error>(())
    /// ```
    pub fn token_bytes(&self, id: u32) -> Result<Option<Vec<u8>>> {
        self.engine().token_bytes(id)
    }

    /// Every token's bytes, by id, as a grammar engine needs them.
    ///
    /// They are empty for an unused id, and for a special token if those are skipped.
    pub fn vocab_bytes(&self, skip_special_tokens: bool) -> Result<Vec<Vec<u8>>> {
        self.engine().vocab_bytes(skip_special_tokens)
    }

    /// A stream that goes on from `prompt`, whose own text it never gives.
    pub fn decode_stream(&self, prompt: &[u32], skip_special_tokens: bool) -> DecodeStream {
        DecodeStream {
            tokenizer: self.clone(),
            state: brisktok_core::DecodeStream::new(prompt.to_vec(), skip_special_tokens),
        }
    }
}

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
        self.state.step(self.tokenizer.engine(), ids)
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
