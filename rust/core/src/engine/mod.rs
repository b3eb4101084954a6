//! The compiled tokenizer and its calls.

mod decode;
mod encode;
mod flat;
mod options;
mod padded;
mod row;

use std::sync::Arc;

pub use flat::Flat;
use once_cell::race::OnceBox;
pub use options::Options;
pub use padded::{Columns, Padded};

use crate::added::Added;
use crate::decode::CompiledDecoder;
use crate::encoder::{Encoder, Reusable};
use crate::limits::DEFAULT_CACHE_BYTES;
use crate::model::{Model, Workspace};
use crate::post::Layouts;
use crate::spec::Spec;
use crate::text::rewrite::check_size;
use crate::{Result, Span, Text};

/// A part that is compiled on first use, and shared by the copies whose edits left it alone.
/// Threads that race to compile it don't wait for each other, so a fork can't leave one stuck.
type Lazy<T> = Arc<OnceBox<T>>;

/// A [`Spec`] ready to run. It never changes, so threads can share it.
pub struct Engine {
    spec: Spec,
    cache_limit: usize,
    added: Lazy<Arc<Added>>,
    model: Lazy<Arc<Model>>,
    /// The word cache of the tokenizer that this one was edited from.
    earlier: Option<Reusable>,
    encoder: Lazy<Encoder>,
    layouts: OnceBox<Layouts>,
    decoder: Lazy<CompiledDecoder>,
}

fn keep_if<T>(is_unchanged: bool, part: &Lazy<T>) -> Lazy<T> {
    if is_unchanged {
        Arc::clone(part)
    } else {
        Lazy::default()
    }
}

impl Engine {
    /// Each part is compiled when it is first used.
    pub fn new(spec: Spec) -> Self {
        Self {
            spec,
            cache_limit: DEFAULT_CACHE_BYTES,
            added: Lazy::default(),
            model: Lazy::default(),
            earlier: None,
            encoder: Lazy::default(),
            layouts: OnceBox::new(),
            decoder: Lazy::default(),
        }
    }

    /// What it was made from. To change that, see [`Self::edited`].
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// A tokenizer for an edited copy of the spec, sharing all that the edit left alone.
    pub fn edited(&self, spec: Spec) -> Self {
        let old = &self.spec;
        let same_model = Arc::ptr_eq(&spec.model, &old.model);
        let same_added =
            Arc::ptr_eq(&spec.added_tokens, &old.added_tokens) && spec.normalizer == old.normalizer;
        let same_tokens = same_model && same_added;
        let same_steps =
            spec.pre_tokenizer == old.pre_tokenizer && spec.post_processor == old.post_processor;
        let earlier = self
            .encoder
            .get()
            .map(Encoder::reusable)
            .or_else(|| self.earlier.clone());
        Self {
            cache_limit: self.cache_limit,
            added: keep_if(same_added, &self.added),
            model: keep_if(same_model, &self.model),
            earlier: earlier.filter(|_| same_model),
            encoder: keep_if(same_tokens && same_steps, &self.encoder),
            layouts: OnceBox::new(),
            decoder: keep_if(same_tokens && spec.decoder == old.decoder, &self.decoder),
            spec,
        }
    }

    /// The most bytes that the word cache may take.
    pub fn cache_limit(&self) -> usize {
        self.cache_limit
    }

    /// The bytes that the word cache takes now.
    pub fn cache_size(&self) -> usize {
        let inherited = || self.earlier.as_ref().map_or(0, Reusable::cache_size);
        self.encoder
            .get()
            .map_or_else(inherited, |encoder| encoder.reusable().cache_size())
    }

    /// A tokenizer with an empty cache of its own. Zero turns caching off.
    pub fn with_cache_limit(&self, bytes: usize) -> Self {
        let copy = self.edited(self.spec.clone());
        Self {
            cache_limit: bytes,
            earlier: None,
            encoder: Lazy::default(),
            ..copy
        }
    }

    /// Whether a text always gives the same tokens, so details can be worked out again later.
    #[inline]
    pub fn is_repeatable(&self) -> bool {
        self.encoder().is_ok_and(Encoder::is_repeatable)
    }

    /// A token's text. An added token that matches normalized text has its normalized form.
    pub fn id_to_token(&self, id: u32) -> Result<Option<&str>> {
        let Some(token) = self.spec.added_tokens.get(id) else {
            return Ok(self.spec.model.vocab().token(id));
        };
        let form = if token.normalized {
            self.added()?.normalized_form(id)
        } else {
            None
        };
        Ok(Some(form.unwrap_or(&token.content)))
    }

    /// Calls `word` with each piece that the model would see, and with each added token's text.
    pub fn for_each_word(&self, text: Text<'_>, word: &mut dyn FnMut(&str)) -> Result<()> {
        self.encoder()?
            .for_each_word(text, self.spec.split_special_tokens, word)
    }

    /// The parts of the pipeline that miss the tuned path, each with the reason.
    pub fn slow_parts(&self) -> Result<Vec<String>> {
        Ok(self.encoder()?.slow_parts())
    }

    /// Runs the model alone on one word: each token's id, text and bytes of the word.
    pub fn tokenize_word(&self, word: &str) -> Result<Vec<(u32, String, Span)>> {
        check_size(word.len())?;
        let (model, mut tokens) = (self.model()?, Vec::new());
        model.tokenize(word, &mut Workspace::default(), &mut tokens)?;
        let described = tokens.iter().map(|token| {
            let verbatim = word
                .get(token.span.range())
                .filter(|_| model.verbatim_id() == Some(token.id));
            let text = verbatim.or_else(|| self.spec.model.vocab().token(token.id));
            (token.id, text.unwrap_or_default().to_owned(), token.span)
        });
        Ok(described.collect())
    }

    fn added(&self) -> Result<&Arc<Added>> {
        self.added
            .get_or_try_init(|| Ok(Box::new(Arc::new(Added::new(&self.spec)?))))
    }

    fn model(&self) -> Result<&Arc<Model>> {
        self.model
            .get_or_try_init(|| Ok(Box::new(Arc::new(Model::new(&self.spec.model)?))))
    }

    #[inline]
    pub(crate) fn encoder(&self) -> Result<&Encoder> {
        self.encoder.get_or_try_init(|| {
            let parts = (Arc::clone(self.added()?), Arc::clone(self.model()?));
            Encoder::new(&self.spec, parts, self.cache_limit, self.earlier.as_ref()).map(Box::new)
        })
    }
}
