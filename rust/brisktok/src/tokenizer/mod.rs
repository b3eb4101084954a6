//! The tokenizer: an engine, and what the model's files say about using it.

#[cfg(feature = "chat")]
mod chat;
mod encode;
#[cfg(feature = "export")]
mod export;
#[cfg(feature = "internals")]
pub(crate) mod internals;
mod load;

use std::fmt;
use std::sync::Arc;

use brisktok_core::spec::Spec;
use brisktok_core::{Engine, Options};
use once_cell::race::OnceBox;

use crate::lengths::{FileLengths, Lengths, stored_pad_id};
use crate::{EncodeOptions, Metadata, Result};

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
pub struct Tokenizer(Arc<Shared>);

struct Shared {
    engine: Engine,
    source: Source,
    /// Threads that race to fill it don't wait for each other, so a fork can't leave one stuck.
    derived: OnceBox<Derived>,
    #[cfg(feature = "chat")]
    chat_templates: crate::chat::Templates,
}

/// What the files said, besides the pipeline.
#[derive(Clone, Default)]
struct Source {
    metadata: Arc<Metadata>,
    lengths: FileLengths,
    assumptions: Arc<[String]>,
}

/// What follows from the files and the pipeline together.
struct Derived {
    metadata: Metadata,
    pad_id: Option<u32>,
}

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
        &self.derived().metadata
    }

    /// This tokenizer with other metadata. The two share all that has been compiled.
    pub fn with_metadata(&self, metadata: Metadata) -> Self {
        let source = Source {
            metadata: Arc::new(metadata),
            ..self.0.source.clone()
        };
        Self::new(self.engine().edited(self.engine().spec().clone()), source)
    }

    /// What rows are padded with: the model's padding token, or else its end token.
    pub fn pad_id(&self) -> Option<u32> {
        self.derived().pad_id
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
        self.derived();
        self.engine().compile()
    }

    /// This tokenizer with an empty word cache of at most `bytes`. Zero turns caching off.
    pub fn with_cache_limit(&self, bytes: usize) -> Self {
        Self::new(self.engine().with_cache_limit(bytes), self.0.source.clone())
    }

    fn new(engine: Engine, source: Source) -> Self {
        Self(Arc::new(Shared {
            engine,
            source,
            derived: OnceBox::new(),
            #[cfg(feature = "chat")]
            chat_templates: Default::default(),
        }))
    }

    #[inline]
    pub(crate) fn engine(&self) -> &Engine {
        &self.0.engine
    }

    #[cfg(feature = "chat")]
    pub(crate) fn chat_templates(&self) -> &crate::chat::Templates {
        &self.0.chat_templates
    }

    #[inline]
    pub(crate) fn lengths(&self) -> Lengths<'_> {
        let source = &self.0.source;
        Lengths::new(self.engine().spec(), &source.metadata, &source.lengths)
    }

    /// The engine's options for a call, without padding.
    #[inline]
    pub(crate) fn resolve(&self, call: &EncodeOptions) -> Result<Options<'_>> {
        let mut options = self.engine().options();
        options.add_special_tokens = call.add_special_tokens;
        if let Some(splits) = call.split_special_tokens {
            options.split_special_tokens = splits;
        }
        options.truncation = self.lengths().truncation(call)?;
        options.padding = None;
        options.offset_unit = call.offset_unit;
        Ok(options)
    }

    /// The pipeline as it is saved and converted: with the file's truncation and padding.
    fn whole_spec(&self) -> Spec {
        self.0.source.lengths.restored(self.engine().spec())
    }

    fn derived(&self) -> &Derived {
        self.0.derived.get_or_init(|| {
            let spec = self.whole_spec();
            let metadata = self.0.source.metadata.completed(&spec);
            let pad_id = match self.lengths().stored_padding() {
                Some(stored) => Some(stored_pad_id(stored, &spec, &metadata)),
                None => self.0.source.lengths.default_pad_id(&spec, &metadata),
            };
            Box::new(Derived { metadata, pad_id })
        })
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
