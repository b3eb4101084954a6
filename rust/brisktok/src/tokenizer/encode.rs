//! Encoding: from ids alone, which is fastest, to every detail.

use brisktok_core::spec::Padding;
use brisktok_core::threads::Interrupt;
use brisktok_core::{Columns, Options, Padded, Text};

use super::Tokenizer;
use crate::input::for_engine;
use crate::{Batch, EncodeOptions, Encoding, Error, Input, Result, Token};

/// Pads for a tokenizer that has nothing to pad with, which is an error only if a row needs it.
const NO_PAD_ID: u32 = u32::MAX;

impl Tokenizer {
    /// The ids that the model expects for `text`, special tokens included. Nothing is cut.
    ///
    /// ```
    /// # let tokenizer = brisktok::Tokenizer::load("examples/tiny-bert")?;
    /// assert_eq!(tokenizer.encode("Hello world!")?, [2, 4, 5, 8, 3]);
    /// # Ok::<(), brisktok::Error>(())
    /// ```
    pub fn encode(&self, text: &str) -> Result<Vec<u32>> {
        let options = self.resolve(&EncodeOptions::default())?;
        Ok(self.engine().encode_row(text, &options)?.into_ids())
    }

    /// The ids of a text or a pair, with options. Text that truncation cuts off may go unread.
    ///
    /// ```
    /// # use brisktok::EncodeOptions;
    /// # let tokenizer = brisktok::Tokenizer::load("examples/tiny-bert")?;
    /// let options = EncodeOptions { max_length: Some(6), ..Default::default() };
    /// let ids = tokenizer.encode_with(("hello", "one two three four"), &options)?;
    /// assert_eq!(ids, [2, 4, 3, 9, 10, 3]);
    /// # Ok::<(), brisktok::Error>(())
    /// ```
    pub fn encode_with<'a>(
        &self,
        input: impl Into<Input<'a>>,
        options: &EncodeOptions,
    ) -> Result<Vec<u32>> {
        let input = for_engine(input);
        let ids = self.with_asked_padding(options, |options| {
            Ok(self.engine().encode_row(input, options)?.into_ids())
        })?;
        self.check_pad_id(options, || ids.contains(&NO_PAD_ID))?;
        Ok(ids)
    }

    /// The tokens of [`Self::encode`], each with the bytes of `text` that it came from.
    ///
    /// ```
    /// # let tokenizer = brisktok::Tokenizer::load("examples/tiny-bert")?;
    /// let text = "Héllo tokens";
    /// let parts: Vec<_> = tokenizer.tokens(text)?.into_iter().map(|it| &text[it.bytes]).collect();
    /// assert_eq!(parts, ["", "Héllo", "token", "s", ""]);
    /// # Ok::<(), brisktok::Error>(())
    /// ```
    pub fn tokens(&self, text: &str) -> Result<Vec<Token>> {
        let options = self.resolve(&EncodeOptions::default())?;
        let flat = self.engine().encode_flat(&[text.into()], &options, true)?;
        let places = flat.offsets.iter().flatten().map(|span| span.range());
        let tokens = flat.ids.into_iter().zip(places);
        Ok(tokens.map(|(id, bytes)| Token { id, bytes }).collect())
    }

    /// The ids of many texts, encoded on every core into one array. It never pads.
    ///
    /// ```
    /// # let tokenizer = brisktok::Tokenizer::load("examples/tiny-bert")?;
    /// let batch = tokenizer.encode_batch(&["hello world", "tokens"], &Default::default())?;
    /// assert_eq!(batch[1], [2, 6, 7, 3]);
    /// assert_eq!(batch.starts(), [0, 4, 8]);
    /// # Ok::<(), brisktok::Error>(())
    /// ```
    pub fn encode_batch(
        &self,
        texts: &[impl AsRef<str>],
        options: &EncodeOptions,
    ) -> Result<Batch> {
        let options = self.resolve(options)?;
        let flat = self.engine().encode_flat(&as_texts(texts), &options, false);
        flat.map(Batch::new)
    }

    /// The number of ids that [`Self::encode`] gives.
    ///
    /// ```
    /// # let tokenizer = brisktok::Tokenizer::load("examples/tiny-bert")?;
    /// assert_eq!(tokenizer.count("one two three four")?, 6);
    /// # Ok::<(), brisktok::Error>(())
    /// ```
    pub fn count(&self, text: &str) -> Result<usize> {
        Ok(self.encode(text)?.len())
    }

    /// The length of each row of [`Self::encode_batch`], without keeping the ids.
    ///
    /// ```
    /// # use brisktok::EncodeOptions;
    /// # let tokenizer = brisktok::Tokenizer::load("examples/tiny-bert")?;
    /// let bare = EncodeOptions { add_special_tokens: false, ..Default::default() };
    /// assert_eq!(tokenizer.count_batch(&["hello", "", "tokens"], &bare)?, [1, 0, 2]);
    /// # Ok::<(), brisktok::Error>(())
    /// ```
    pub fn count_batch(
        &self,
        texts: &[impl AsRef<str>],
        options: &EncodeOptions,
    ) -> Result<Vec<usize>> {
        let options = self.resolve(options)?;
        self.engine().count(&as_texts(texts), &options)
    }

    /// Texts or pairs as the rectangular arrays that a model takes, encoded on every core.
    ///
    /// Rows are padded to the longest, unless the options say otherwise. It is an error if they
    /// end up with different lengths, or need padding and there is no [`Self::pad_id`].
    ///
    /// ```
    /// # use brisktok::Columns;
    /// # let tokenizer = brisktok::Tokenizer::load("examples/tiny-bert")?;
    /// let columns = Columns { attention_mask: true, ..Default::default() };
    /// let arrays = tokenizer.encode_padded(["hello", "one two"], &Default::default(), columns)?;
    /// assert_eq!((arrays.rows, arrays.width), (2, 4));
    /// assert_eq!(arrays.ids, [2, 4, 3, 0, 2, 9, 10, 3]);
    /// assert_eq!(arrays.attention_mask.unwrap(), [1, 1, 1, 0, 1, 1, 1, 1]);
    /// # Ok::<(), brisktok::Error>(())
    /// ```
    pub fn encode_padded<'a>(
        &self,
        inputs: impl IntoIterator<Item: Into<Input<'a>>>,
        options: &EncodeOptions,
        columns: Columns,
    ) -> Result<Padded> {
        let inputs: Vec<_> = inputs.into_iter().map(for_engine).collect();
        self.pad_inputs(&inputs, options, columns, None)
    }

    /// Every detail of a text's or a pair's tokens, and the windows that truncation cut off.
    ///
    /// ```
    /// # use brisktok::{EncodeOptions, Truncate};
    /// # let tokenizer = brisktok::Tokenizer::load("examples/tiny-bert")?;
    /// let options = EncodeOptions {
    ///     max_length: Some(7),
    ///     truncation: Some(Truncate::OnlySecond),
    ///     stride: Some(1),
    ///     ..Default::default()
    /// };
    /// let encoding = tokenizer.encode_full(("hello", "one two three four"), &options)?;
    /// assert_eq!(encoding.type_ids(), [0, 0, 0, 1, 1, 1, 1]);
    ///
    /// let window = encoding.overflowing().next().unwrap();
    /// assert!(window.tokens().eq(["[CLS]", "hello", "[SEP]", "three", "four", "[SEP]"]));
    /// assert_eq!(window.offsets().nth(4), Some(14..18));
    /// # Ok::<(), brisktok::Error>(())
    /// ```
    pub fn encode_full<'a>(
        &self,
        input: impl Into<Input<'a>>,
        options: &EncodeOptions,
    ) -> Result<Encoding> {
        let input = for_engine(input);
        let encoding =
            self.with_asked_padding(options, |options| self.engine().encode(input, options))?;
        self.check_pad_id(options, || has_no_pad_id(&encoding))?;
        Ok(Encoding::new(encoding))
    }

    /// [`Self::encode_full`] for many inputs on every core. Any padding is to one length for all.
    ///
    /// ```
    /// # use brisktok::{EncodeOptions, Pad};
    /// # let tokenizer = brisktok::Tokenizer::load("examples/tiny-bert")?;
    /// let options = EncodeOptions { padding: Some(Pad::Longest), ..Default::default() };
    /// let rows = tokenizer.encode_full_batch(["hello", "one two"], &options)?;
    /// assert!(rows[0].tokens().eq(["[CLS]", "hello", "[SEP]", "[PAD]"]));
    /// # Ok::<(), brisktok::Error>(())
    /// ```
    pub fn encode_full_batch<'a>(
        &self,
        inputs: impl IntoIterator<Item: Into<Input<'a>>>,
        options: &EncodeOptions,
    ) -> Result<Vec<Encoding>> {
        let inputs: Vec<_> = inputs.into_iter().map(for_engine).collect();
        let encodings = self.with_asked_padding(options, |options| {
            self.engine().encode_batch(&inputs, options)
        })?;
        self.check_pad_id(options, || encodings.iter().any(has_no_pad_id))?;
        Ok(encodings.into_iter().map(Encoding::new).collect())
    }

    pub(super) fn pad_inputs(
        &self,
        inputs: &[brisktok_core::Input<'_>],
        call: &EncodeOptions,
        columns: Columns,
        interrupt: Interrupt<'_>,
    ) -> Result<Padded> {
        let padding = self.padding(call)?;
        let mut options = self.resolve(call)?;
        options.padding = padding.as_ref();
        options.interrupt = interrupt;
        let padded = self.engine().encode_padded(inputs, &options, columns)?;
        self.check_pad_id(call, || padded.ids.contains(&NO_PAD_ID.into()))?;
        Ok(padded)
    }

    /// Runs a call that pads only if it is asked to.
    fn with_asked_padding<T>(
        &self,
        call: &EncodeOptions,
        encode: impl FnOnce(&Options<'_>) -> Result<T>,
    ) -> Result<T> {
        let is_asked = call.padding.is_some() || call.pad_to_multiple_of.is_some();
        let padding = if is_asked { self.padding(call)? } else { None };
        let mut options = self.resolve(call)?;
        options.padding = padding.as_ref();
        encode(&options)
    }

    fn padding(&self, call: &EncodeOptions) -> Result<Option<Padding>> {
        let id = call.pad_id.or_else(|| self.pad_id()).unwrap_or(NO_PAD_ID);
        let token = self.id_to_token(id).unwrap_or_default();
        self.lengths().padding(call, id, token)
    }

    fn check_pad_id(&self, call: &EncodeOptions, was_needed: impl FnOnce() -> bool) -> Result<()> {
        if call.pad_id.is_none() && self.pad_id().is_none() && was_needed() {
            return Err(Error::invalid(
                "this tokenizer has no padding token and no end token to pad with; pass pad_id, \
                 or load the model's folder, whose config names them",
            ));
        }
        Ok(())
    }
}

fn as_texts(texts: &[impl AsRef<str>]) -> Vec<Text<'_>> {
    texts.iter().map(|text| text.as_ref().into()).collect()
}

fn has_no_pad_id(encoding: &brisktok_core::Encoding) -> bool {
    encoding.ids().contains(&NO_PAD_ID) || encoding.overflowing().iter().any(has_no_pad_id)
}
