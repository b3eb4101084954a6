//! The library's calls, each with its documentation. The modules that they name do the work.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use brisktok_core::Engine;
use brisktok_formats::{check_replaceable, json, read_bytes, read_path, write_atomically};

#[cfg(feature = "chat")]
use crate::chat::{self, ChatBatch, ChatOptions, Conversation, EncodedChat};
#[cfg(feature = "chunk")]
use crate::chunk::{self, Chunk, ChunkOptions};
use crate::input::{as_texts, for_engine};
use crate::state::State;
use crate::{
    Batch, Columns, DecodeStream, EncodeOptions, Encoding, Input, Metadata, Padded, ReadOptions,
    Result, Token, encode,
};

/// A model's tokenizer.
///
/// It never changes, so threads can share one. A clone is cheap, and shares the word cache.
///
/// ```
/// let tokenizer = brisktok::Tokenizer::load("examples/tiny-bert")?;
/// let shared = tokenizer.clone();
/// let ids = std::thread::spawn(move || shared.encode("hello")).join().unwrap()?;
/// assert_eq!(ids, tokenizer.encode("hello")?);
/// # Ok::<(), brisktok::Error>(())
/// ```
#[derive(Clone)]
pub struct Tokenizer(Arc<State>);

/// Loading and saving.
impl Tokenizer {
    /// Loads a model's folder, or one file in any format.
    ///
    /// A folder gives the ids that the model was trained on, since its config is read too.
    ///
    /// ```
    /// use brisktok::{ErrorKind, Tokenizer};
    ///
    /// assert_eq!(Tokenizer::load("examples/tiny-bert")?.vocab_size(), 13);
    /// assert_eq!(Tokenizer::load("missing.json").unwrap_err().kind(), ErrorKind::Io);
    /// # Ok::<(), brisktok::Error>(())
    /// ```
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path, &ReadOptions::default())
    }

    /// As [`Self::load`], for a file that lacks its pattern or special tokens, as tiktoken's do.
    pub fn load_with(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        read_path(path, options).map(State::loaded).map(Self::new)
    }

    /// Loads the content of a file in any format that needs no other file beside it.
    ///
    /// ```
    /// let json = r#"{"model": {"vocab": {"a": 0, "b": 1, "ab": 2}, "merges": [["a", "b"]]}}"#;
    /// assert_eq!(brisktok::Tokenizer::from_bytes(json)?.encode("abb")?, [2, 1]);
    /// # Ok::<(), brisktok::Error>(())
    /// ```
    pub fn from_bytes(bytes: impl AsRef<[u8]>) -> Result<Self> {
        let loaded = read_bytes(bytes.as_ref(), &ReadOptions::default())?;
        Ok(Self::new(State::loaded(loaded)))
    }

    /// What the files left open, and how it was read. Show these to your user.
    pub fn assumptions(&self) -> &[String] {
        self.0.assumptions()
    }

    /// Makes sure that the tokenizer can run, so that a server finds any fault as it starts.
    ///
    /// It builds what the first call would. Loading does that too, but leaves a fault to the call.
    ///
    /// ```
    /// # let tokenizer = brisktok::Tokenizer::load("examples/tiny-bert")?;
    /// tokenizer.compile()?;
    /// # Ok::<(), brisktok::Error>(())
    /// ```
    pub fn compile(&self) -> Result<()> {
        self.0.compile()
    }

    /// This tokenizer with an empty word cache of at most `bytes`. Zero turns caching off.
    pub fn with_cache_limit(&self, bytes: usize) -> Self {
        Self::new(self.0.with_cache_limit(bytes))
    }

    /// The text of a tokenizer.json. It keeps any truncation and padding that the file had.
    ///
    /// ```
    /// # let tokenizer = brisktok::Tokenizer::load("examples/tiny-bert")?;
    /// let copy = brisktok::Tokenizer::from_bytes(tokenizer.to_json(false)?)?;
    /// assert_eq!(copy.encode("hello")?, tokenizer.encode("hello")?);
    /// # Ok::<(), brisktok::Error>(())
    /// ```
    pub fn to_json(&self, pretty: bool) -> Result<String> {
        json::write(&self.0.whole_spec(), pretty)
    }

    /// Writes a tokenizer.json. If that fails, a file that was there is left as it was. It
    /// refuses to replace a model's weights or config.
    pub fn save(&self, path: impl AsRef<Path>, pretty: bool) -> Result<()> {
        check_replaceable(path.as_ref())?;
        write_atomically(path.as_ref(), self.to_json(pretty)?.as_bytes())
    }

    /// Converts this tokenizer for `destination`, a file or a folder, and writes nothing yet.
    ///
    /// `format` is `json`, `gguf`, `mtok`, `mnn-txt`, `tiktoken`, `sentencepiece` or `vocab`. With
    /// `json`, `compat` names the oldest release of `tokenizers` that must read it, such as `0.15`.
    /// Look at the losses in [`report`](crate::Export::report) before saving.
    ///
    /// ```
    /// # let tokenizer = brisktok::Tokenizer::load("examples/tiny-bert")?;
    /// let converted = tokenizer.export("old/tokenizer.json", "json", Some("0.15"))?;
    /// assert!(converted.report().losses().is_empty());
    /// # Ok::<(), brisktok::Error>(())
    /// ```
    #[cfg(feature = "export")]
    pub fn export(
        &self,
        destination: impl AsRef<Path>,
        format: &str,
        compat: Option<&str>,
    ) -> Result<crate::Export> {
        use brisktok_formats::export::{Target, export};

        let target = Target::parse(format, compat)?;
        let metadata = self.0.stated_metadata();
        export(&self.0.whole_spec(), metadata, target, destination.as_ref())
    }
}

/// The vocabulary and metadata.
impl Tokenizer {
    /// The model's special tokens by role, stop ids, maximum length and chat templates.
    ///
    /// ```
    /// # let tokenizer = brisktok::Tokenizer::load("examples/tiny-bert")?;
    /// assert_eq!(tokenizer.metadata().max_length, Some(8));
    /// assert_eq!(tokenizer.metadata().sep_token.as_deref(), Some("[SEP]"));
    /// # Ok::<(), brisktok::Error>(())
    /// ```
    pub fn metadata(&self) -> &Metadata {
        self.0.metadata()
    }

    /// This tokenizer with other metadata. The two share all that has been compiled.
    pub fn with_metadata(&self, metadata: Metadata) -> Self {
        Self::new(self.0.with_metadata(metadata))
    }

    /// What rows are padded with: the model's padding token, or else its end token.
    pub fn pad_id(&self) -> Option<u32> {
        self.0.pad_id()
    }

    /// The number of tokens, added ones included.
    pub fn vocab_size(&self) -> usize {
        self.engine().spec().vocab_size()
    }

    /// The id of a token, spelled as in the vocabulary.
    ///
    /// ```
    /// # let tokenizer = brisktok::Tokenizer::load("examples/tiny-bert")?;
    /// assert_eq!(tokenizer.token_to_id("##s"), Some(7));
    /// assert_eq!(tokenizer.id_to_token(7), Some("##s"));
    /// # Ok::<(), brisktok::Error>(())
    /// ```
    pub fn token_to_id(&self, token: &str) -> Option<u32> {
        self.engine().spec().token_to_id(token)
    }

    /// An id's token, as the vocabulary spells it. For its text, decode it.
    pub fn id_to_token(&self, id: u32) -> Option<&str> {
        self.engine().spec().token(id)
    }
}

/// Encoding: from ids alone, which is fastest, to every detail.
impl Tokenizer {
    /// The ids that the model expects for `text`, special tokens included. Nothing is cut.
    ///
    /// ```
    /// # let tokenizer = brisktok::Tokenizer::load("examples/tiny-bert")?;
    /// assert_eq!(tokenizer.encode("Hello world!")?, [2, 4, 5, 8, 3]);
    /// # Ok::<(), brisktok::Error>(())
    /// ```
    pub fn encode(&self, text: &str) -> Result<Vec<u32>> {
        let options = self.0.options(&EncodeOptions::default())?;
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
        encode::ids(&self.0, for_engine(input), options)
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
        encode::tokens(&self.0, text)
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
        let options = self.0.options(options)?;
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
        let options = self.0.options(options)?;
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
        encode::padded(&self.0, &inputs, options, columns, None)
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
        encode::full(&self.0, for_engine(input), options)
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
        encode::full_batch(&self.0, &inputs, options)
    }
}

/// Decoding.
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
        DecodeStream::new(self.clone(), prompt, skip_special_tokens)
    }
}

/// Chunking, with the feature `chunk`.
#[cfg(feature = "chunk")]
impl Tokenizer {
    /// Cuts `text` into chunks of at most `max_tokens`, and leaves out only whitespace.
    ///
    /// Each ends at the strongest boundary that leaves it about half full or more: that of a
    /// paragraph, a line, a sentence, a word or a grapheme. Stored truncation and padding play no
    /// part.
    ///
    /// It is an error if the budget can't hold the special tokens, the overlap or some character,
    /// or if the model picks tokens at random.
    ///
    /// ```
    /// use brisktok::{ChunkOptions, Tokenizer};
    ///
    /// let tokenizer = Tokenizer::load("examples/tiny-bert")?;
    /// let text = "The tide turns at noon. The ferry leaves at one.";
    /// let options = ChunkOptions { max_tokens: Some(10), ..ChunkOptions::default() };
    /// let chunks = tokenizer.chunk(text, &options)?;
    /// assert_eq!(&text[chunks[0].span.clone()], "The tide turns at noon.");
    /// assert_eq!(chunks[0].count, tokenizer.encode("The tide turns at noon.")?.len());
    /// # Ok::<(), brisktok::Error>(())
    /// ```
    pub fn chunk(&self, text: &str, options: &ChunkOptions) -> Result<Vec<Chunk>> {
        chunk::chunk(self, text, options)
    }

    /// The chunks of each text, as from [`Self::chunk`], on several threads.
    pub fn chunk_batch(
        &self,
        texts: &[impl AsRef<str>],
        options: &ChunkOptions,
    ) -> Result<Vec<Vec<Chunk>>> {
        chunk::chunk_texts(self, &as_texts(texts), options, None)
    }
}

/// Conversations, with the feature `chat`.
#[cfg(feature = "chat")]
impl Tokenizer {
    /// The text of a conversation, as transformers renders it.
    ///
    /// In text, nothing tells the template's control tokens from any that a message holds. For ids,
    /// call [`Self::encode_chat`] rather than encode this.
    pub fn render_chat(
        &self,
        conversation: &Conversation<'_>,
        options: &ChatOptions<'_>,
    ) -> Result<String> {
        chat::render_chat(self, conversation, options)
    }

    /// Fails if no conversation could be rendered with these options, as when there is no template.
    pub fn check_chat(&self, options: &ChatOptions<'_>) -> Result<()> {
        chat::check_chat(self, options)
    }

    /// The ids of a conversation, in which only the template's own text makes control tokens.
    pub fn encode_chat(
        &self,
        conversation: &Conversation<'_>,
        options: &ChatOptions<'_>,
    ) -> Result<EncodedChat> {
        chat::encode_chat(self, conversation, options)
    }

    /// [`Self::encode_chat`] for many conversations, on threads. The error is that of the first one
    /// that fails, and names its row. To go on past such a row, encode them one by one.
    pub fn encode_chats(
        &self,
        conversations: &[Conversation<'_>],
        options: &ChatOptions<'_>,
    ) -> Result<ChatBatch> {
        chat::encode_chats(self, conversations, options, None)
    }

    /// The ids of a prompt that is built by hand, from pieces of text that are each trusted or not.
    ///
    /// The pieces are encoded as one text, with no special tokens added. Only trusted text makes
    /// control tokens: special tokens, and the added tokens that the model's chat template or a
    /// trusted piece uses as markup. With no template, every added token counts as markup unless it
    /// is only words or whitespace.
    ///
    /// ```no_run
    /// # let tokenizer = brisktok::Tokenizer::load("")?;
    /// # let question = "";
    /// let ids = tokenizer.encode_segments(&[("<|user|>", true), (question, false)])?;
    /// # Ok::<(), brisktok::Error>(())
    /// ```
    pub fn encode_segments(&self, segments: &[(&str, bool)]) -> Result<Vec<u32>> {
        chat::encode_segments(self, segments)
    }
}

impl Tokenizer {
    pub(crate) fn new(state: State) -> Self {
        Self(Arc::new(state))
    }

    #[cfg(any(feature = "chat", feature = "chunk", feature = "internals"))]
    #[inline]
    pub(crate) fn state(&self) -> &State {
        &self.0
    }

    #[inline]
    pub(crate) fn engine(&self) -> &Engine {
        self.0.engine()
    }
}

/// A summary, since a vocabulary would fill the screen.
impl fmt::Debug for Tokenizer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Tokenizer")
            .field("vocab_size", &self.vocab_size())
            .field("bos_token", &self.metadata().bos_token)
            .field("eos_token", &self.metadata().eos_token)
            .finish_non_exhaustive()
    }
}
