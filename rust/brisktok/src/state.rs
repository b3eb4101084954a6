//! What a tokenizer holds: an engine, and what the model's files say about using it.

use std::sync::Arc;

use brisktok_core::spec::Spec;
#[cfg(feature = "internals")]
use brisktok_core::spec::{Padding, Truncation};
use brisktok_core::{Engine, Options};
use brisktok_formats::Loaded;
use once_cell::race::OnceBox;

#[cfg(feature = "internals")]
use crate::internals::LengthScope;
use crate::lengths::{FileLengths, Lengths, stored_pad_id};
use crate::{EncodeOptions, Metadata, Result};

/// The inside of a [`Tokenizer`](crate::Tokenizer). An edit makes a new one, which shares all that
/// is still valid of what was compiled.
pub struct State {
    engine: Engine,
    stated: Stated,
    /// Threads that race to fill it don't wait for each other, so a fork can't leave one stuck.
    derived: OnceBox<Derived>,
    #[cfg(feature = "chat")]
    chat_templates: crate::chat::Templates,
}

/// What the files said, besides the pipeline.
#[derive(Clone, Default)]
struct Stated {
    metadata: Arc<Metadata>,
    lengths: FileLengths,
    assumptions: Arc<[String]>,
}

/// What follows from the files and the pipeline together.
struct Derived {
    metadata: Metadata,
    pad_id: Option<u32>,
}

impl State {
    /// As `load` makes it: the file's truncation and padding are kept from the engine.
    pub fn loaded(mut loaded: Loaded) -> Self {
        let stated = Stated {
            assumptions: loaded.assumptions().collect(),
            metadata: Arc::new(loaded.metadata),
            lengths: FileLengths::take_from(&mut loaded.spec),
        };
        Self::compiled(loaded.spec, stated)
    }

    /// Compiles while loading, so that no early call pauses. A fault is left for the first call:
    /// the tokenizer may still be saved, converted or, from Python, repaired.
    fn compiled(spec: Spec, stated: Stated) -> Self {
        let engine = Engine::new(spec);
        _ = engine.compile();
        Self::new(engine, stated)
    }

    fn new(engine: Engine, stated: Stated) -> Self {
        Self {
            engine,
            stated,
            derived: OnceBox::new(),
            #[cfg(feature = "chat")]
            chat_templates: Default::default(),
        }
    }

    /// Its `options()` are those of the `tokenizers` API. Other calls use [`Self::options`].
    #[inline]
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// The engine's options for a call of our own, without padding.
    #[inline]
    pub fn options(&self, call: &EncodeOptions) -> Result<Options<'_>> {
        let mut options = self.engine.options();
        options.add_special_tokens = call.add_special_tokens;
        if let Some(splits) = call.split_special_tokens {
            options.split_special_tokens = splits;
        }
        options.truncation = self.lengths().truncation(call)?;
        options.padding = None;
        options.offset_unit = call.offset_unit;
        Ok(options)
    }

    /// The metadata as it was read or set, without what follows from the pipeline.
    pub fn stated_metadata(&self) -> &Metadata {
        &self.stated.metadata
    }

    /// This state with other metadata.
    pub fn with_metadata(&self, metadata: Metadata) -> Self {
        self.edited(|_, stated| stated.metadata = Arc::new(metadata))
    }

    /// This state with an empty word cache of at most `bytes`.
    pub fn with_cache_limit(&self, bytes: usize) -> Self {
        Self::new(self.engine.with_cache_limit(bytes), self.stated.clone())
    }

    pub(crate) fn compile(&self) -> Result<()> {
        self.derived();
        self.engine.compile()
    }

    pub(crate) fn metadata(&self) -> &Metadata {
        &self.derived().metadata
    }

    pub(crate) fn pad_id(&self) -> Option<u32> {
        self.derived().pad_id
    }

    pub(crate) fn assumptions(&self) -> &[String] {
        &self.stated.assumptions
    }

    #[cfg(feature = "chat")]
    pub(crate) fn chat_templates(&self) -> &crate::chat::Templates {
        &self.chat_templates
    }

    #[inline]
    pub(crate) fn lengths(&self) -> Lengths<'_> {
        Lengths::new(
            self.engine.spec(),
            self.stated_metadata(),
            &self.stated.lengths,
        )
    }

    /// The pipeline as it is saved and converted: with the file's truncation and padding.
    pub(crate) fn whole_spec(&self) -> Spec {
        self.stated.lengths.restored(self.engine.spec())
    }

    fn edited(&self, edit: impl FnOnce(&mut Spec, &mut Stated)) -> Self {
        let mut spec = self.engine.spec().clone();
        let mut stated = self.stated.clone();
        edit(&mut spec, &mut stated);
        Self::new(self.engine.edited(spec), stated)
    }

    fn derived(&self) -> &Derived {
        self.derived.get_or_init(|| {
            let spec = self.whole_spec();
            let metadata = brisktok_formats::completed_metadata(&self.stated.metadata, &spec);
            let pad_id = match self.lengths().stored_padding() {
                Some(stored) => Some(stored_pad_id(stored, &spec, &metadata)),
                None => self.stated.lengths.default_pad_id(&spec, &metadata),
            };
            Box::new(Derived { metadata, pad_id })
        })
    }
}

/// What the `tokenizers` API needs: edits, and stored truncation and padding.
///
/// That API's calls use the engine's own settings. So a file's settings are in the engine only if
/// that API loaded it, and they are known for the file's in either case.
#[cfg(feature = "internals")]
impl State {
    /// One whose truncation and padding count as the caller's. It compiles on first use.
    pub fn from_spec(spec: Spec) -> Self {
        Self::new(Engine::new(spec), Stated::default())
    }

    /// As the `tokenizers` API's loaders make it.
    pub fn from_drop_in_file(spec: Spec) -> Self {
        let stated = Stated {
            lengths: FileLengths::take_from(&mut spec.clone()),
            ..Stated::default()
        };
        Self::compiled(spec, stated)
    }

    /// This state with an edited copy of its engine's spec.
    pub fn with_spec(&self, spec: Spec) -> Self {
        Self::new(self.engine.edited(spec), self.stated.clone())
    }

    /// This state with the caller's truncation in place of any other.
    pub fn with_truncation(&self, truncation: Option<Truncation>) -> Self {
        self.edited(|spec, stated| {
            spec.truncation = truncation;
            stated.lengths.truncation = None;
        })
    }

    /// This state with the caller's padding in place of any other.
    pub fn with_padding(&self, padding: Option<Padding>) -> Self {
        self.edited(|spec, stated| {
            spec.padding = padding;
            stated.lengths.padding = None;
        })
    }

    /// The calls that the truncation and the padding apply to, which a tokenizer.json doesn't say.
    pub fn scopes(&self) -> [LengthScope; 2] {
        let spec = self.engine.spec();
        let file = &self.stated.lengths;
        [
            LengthScope::of(&spec.truncation, &file.truncation),
            LengthScope::of(&spec.padding, &file.padding),
        ]
    }

    /// This state with its truncation and padding applied to other calls.
    pub fn with_scopes(&self, truncation: LengthScope, padding: LengthScope) -> Self {
        self.edited(|spec, Stated { lengths, .. }| {
            *spec = lengths.restored(spec);
            lengths.truncation = truncation.divide(&mut spec.truncation);
            lengths.padding = padding.divide(&mut spec.padding);
        })
    }
}
