//! The compiled tokenizer and its calls.

mod call;
mod flat;
mod growth;
mod options;
mod padded;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use call::{Call, Extent};
pub use flat::Flat;
use once_cell::race::OnceBox;
pub use options::Options;
pub use padded::{Columns, Padded};

use crate::added::{Added, Guard, Matching};
use crate::decode::{CompiledDecoder, Decodes, Lookup};
use crate::encoder::{self, CutPoints, Decision, Plan};
use crate::limits::DEFAULT_CACHE_BYTES;
use crate::model::{Model, ModelBuffers};
use crate::post::{self, Encoding, Layouts, Row};
use crate::spec::{AddedToken, Spec, Truncation};
use crate::text::rewrite::check_size;
use crate::threads::{Interrupt, map_rows};
use crate::{Input, OffsetUnit, Result, Span, Text};

/// A part that is compiled on first use, and shared by the copies whose edits left it alone.
/// Threads that race to compile it don't wait for each other, so a fork can't leave one stuck.
type Lazy<T> = Arc<OnceBox<T>>;

/// A [`Spec`] ready to run. It never changes, so threads can share it.
pub struct Engine {
    spec: Spec,
    cache_limit: usize,
    /// Tokens that the model mustn't make, in ascending order.
    hidden: Vec<u32>,
    added: Lazy<Arc<Added>>,
    model: Lazy<Arc<Model>>,
    plan: Lazy<Plan>,
    /// The plan of the engine that this one was edited from, for its word cache.
    earlier: Lazy<Plan>,
    layouts: Layouts,
    decoder: Lazy<CompiledDecoder>,
    as_text: OnceBox<Self>,
}

fn keep_if<T>(is_unchanged: bool, part: &Lazy<T>) -> Lazy<T> {
    match is_unchanged {
        true => Arc::clone(part),
        false => Lazy::default(),
    }
}

fn pad(mut encoding: Encoding, options: &Options<'_>) -> Result<Encoding> {
    if let Some(padding) = options.padding {
        encoding.pad(padding)?;
    }
    Ok(encoding)
}

/// Making and editing.
impl Engine {
    /// Each part is compiled when it is first used, or by [`Self::compile`].
    pub fn new(spec: Spec) -> Self {
        Self {
            spec,
            cache_limit: DEFAULT_CACHE_BYTES,
            hidden: Vec::new(),
            added: Lazy::default(),
            model: Lazy::default(),
            plan: Lazy::default(),
            earlier: Lazy::default(),
            layouts: Layouts::default(),
            decoder: Lazy::default(),
            as_text: OnceBox::new(),
        }
    }

    /// Does now all the one-time work of encoding, so that no later call pauses for it.
    pub fn compile(&self) -> Result<()> {
        self.plan()?.words().warm_up();
        Ok(())
    }

    /// What it was made from. To change that, see [`Self::edited`].
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// An engine for an edited copy of the spec, sharing all that the edit left alone.
    pub fn edited(&self, spec: Spec) -> Self {
        self.edited_hiding(spec, self.hidden.clone())
    }

    fn edited_hiding(&self, spec: Spec, hidden: Vec<u32>) -> Self {
        let old = &self.spec;
        let same_model = Arc::ptr_eq(&spec.model, &old.model) && hidden == self.hidden;
        let same_added = Arc::ptr_eq(&spec.added_tokens, &old.added_tokens)
            && spec.normalizer == old.normalizer
            && spec.class_rules == old.class_rules
            && (same_model || !spec.class_rules.language_codes);
        let same_tokens = same_model && same_added;
        let same_steps =
            spec.pre_tokenizer == old.pre_tokenizer && spec.post_processor == old.post_processor;
        Self {
            cache_limit: self.cache_limit,
            hidden,
            added: keep_if(same_added, &self.added),
            model: keep_if(same_model, &self.model),
            plan: keep_if(same_tokens && same_steps, &self.plan),
            earlier: keep_if(same_model, self.latest_plan()),
            decoder: keep_if(same_tokens && spec.decoder == old.decoder, &self.decoder),
            ..Self::new(spec)
        }
    }

    /// This engine, but no text becomes a special token: none is matched, and the model makes
    /// none. A Unigram model such as T5's would otherwise make `</s>` as it does any piece.
    pub fn as_text(&self) -> &Self {
        self.as_text
            .get_or_init(|| Box::new(self.as_text_hiding(&[])))
    }

    /// As [`Self::as_text`], and the model can't make the tokens `ids` either.
    pub fn as_text_hiding(&self, ids: &[u32]) -> Self {
        let added = &self.spec.added_tokens;
        let is_special = |token: &AddedToken| added.is_special(&token.content);
        let special = added.iter().filter(|(_, token)| is_special(token));
        let others = ids.iter().chain(&self.hidden).copied();
        let ids = special.map(|(id, _)| id).chain(others);
        let spec = Spec {
            split_special_tokens: true,
            ..self.spec.clone()
        };
        self.edited_hiding(spec, self.spec.model.among_made_tokens(ids.collect()))
    }

    /// The most bytes that the word cache may take.
    pub fn cache_limit(&self) -> usize {
        self.cache_limit
    }

    /// The bytes that the word cache takes now.
    pub fn cache_size(&self) -> usize {
        let plan = self.latest_plan().get();
        plan.map_or(0, |plan| plan.words().cache_size())
    }

    /// An engine with an empty cache of its own. Zero turns caching off.
    pub fn with_cache_limit(&self, bytes: usize) -> Self {
        Self {
            cache_limit: bytes,
            plan: Lazy::default(),
            earlier: Lazy::default(),
            ..self.edited(self.spec.clone())
        }
    }

    fn latest_plan(&self) -> &Lazy<Plan> {
        match self.plan.get() {
            Some(_) => &self.plan,
            None => &self.earlier,
        }
    }

    fn added(&self) -> Result<&Arc<Added>> {
        self.added
            .get_or_try_init(|| Ok(Box::new(Arc::new(Added::new(&self.spec)?))))
    }

    fn model(&self) -> Result<&Arc<Model>> {
        let compile = || Model::without(&self.spec.model, &self.hidden);
        self.model
            .get_or_try_init(|| Ok(Box::new(Arc::new(compile()?))))
    }

    #[inline]
    fn plan(&self) -> Result<&Plan> {
        self.plan.get_or_try_init(|| {
            let added = Arc::clone(self.added()?);
            let model = Arc::clone(self.model()?);
            let earlier = self.earlier.get();
            Plan::fast(&self.spec, added, model, self.cache_limit, earlier).map(Box::new)
        })
    }
}

/// Encoding.
impl Engine {
    /// The stored settings, with special tokens added.
    #[inline]
    pub fn options(&self) -> Options<'_> {
        Options {
            add_special_tokens: true,
            split_special_tokens: self.spec.split_special_tokens,
            truncation: self.spec.truncation,
            padding: self.spec.padding.as_ref(),
            offset_unit: OffsetUnit::Chars,
            interrupt: None,
        }
    }

    #[inline]
    fn call<'a>(&'a self, options: &'a Options<'a>) -> Result<Call<'a>> {
        Ok(Call::new(&self.spec, self.plan()?, &self.layouts, options))
    }

    /// The ids and masks that [`Self::encode`] gives. Text that truncation cuts off may go unread.
    #[inline]
    pub fn encode_row<'a>(
        &self,
        input: impl Into<Input<'a>>,
        options: &Options<'_>,
    ) -> Result<Row> {
        let mut row = self.call(options)?.row(input.into())?;
        if let Some(padding) = options.padding {
            post::pad_rows(std::slice::from_mut(&mut row), padding)?;
        }
        Ok(row)
    }

    /// Encodes rows on threads, and pads them together.
    pub fn encode_rows(&self, inputs: &[Input<'_>], options: &Options<'_>) -> Result<Vec<Row>> {
        let mut rows = self.call(options)?.rows(inputs)?;
        if let Some(padding) = options.padding {
            post::pad_rows(&mut rows, padding)?;
        }
        Ok(rows)
    }

    /// Encodes one text or a pair. [`Self::encode_row`] is much faster if ids and masks will do.
    pub fn encode<'a>(
        &self,
        input: impl Into<Input<'a>>,
        options: &Options<'_>,
    ) -> Result<Encoding> {
        self.padded_encoding(input.into(), options, Extent::Overflow)
    }

    /// As [`Self::encode`] but with no overflow, so text that truncation cuts off may go unread.
    pub fn encode_without_overflow<'a>(
        &self,
        input: impl Into<Input<'a>>,
        options: &Options<'_>,
    ) -> Result<Encoding> {
        self.padded_encoding(input.into(), options, Extent::MainRow)
    }

    /// The offsets that [`Self::encode`] gives. Text cut off on either side may go unread.
    pub fn encode_offsets<'a>(
        &self,
        input: impl Into<Input<'a>>,
        options: &Options<'_>,
    ) -> Result<Vec<Span>> {
        let encoding = self.padded_encoding(input.into(), options, Extent::Offsets)?;
        Ok(encoding.offsets().to_vec())
    }

    fn padded_encoding(
        &self,
        input: Input<'_>,
        options: &Options<'_>,
        extent: Extent,
    ) -> Result<Encoding> {
        pad(self.call(options)?.encoding(input, extent)?, options)
    }

    /// Encodes inputs on threads, and pads them together.
    pub fn encode_batch(
        &self,
        inputs: &[Input<'_>],
        options: &Options<'_>,
    ) -> Result<Vec<Encoding>> {
        let mut encodings = self.call(options)?.encodings(inputs, Extent::Overflow)?;
        if let Some(padding) = options.padding {
            post::pad_encodings(&mut encodings, padding)?;
        }
        Ok(encodings)
    }

    /// Encodes texts on threads, end to end. It never pads.
    pub fn encode_flat(
        &self,
        texts: &[Text<'_>],
        options: &Options<'_>,
        offsets: bool,
    ) -> Result<Flat> {
        flat::encode(&self.call(options)?, texts, offsets)
    }

    /// The length that each row of [`Self::encode_flat`] would have.
    pub fn count(&self, texts: &[Text<'_>], options: &Options<'_>) -> Result<Vec<usize>> {
        flat::count(&self.call(options)?, texts)
    }

    /// How many more ids the unpadded row of `text` has than that of `text[..end]`, from encoding
    /// little but the difference. None if that can't be proved: then both must be encoded whole.
    pub fn count_growth(
        &self,
        text: &str,
        end: usize,
        options: &Options<'_>,
    ) -> Result<Option<isize>> {
        growth::count(&self.call(options)?, text, end)
    }

    /// Encodes inputs on threads, into arrays for a model. Rows of unequal length are an error.
    pub fn encode_padded(
        &self,
        inputs: &[Input<'_>],
        options: &Options<'_>,
        columns: Columns,
    ) -> Result<Padded> {
        padded::encode(&self.call(options)?, inputs, columns)
    }

    /// One row of [`Self::encode_flat`], in which only `guard` lets text become an added token.
    /// What it refuses is ordinary text, as in [`Self::as_text`].
    pub fn encode_guarded(
        &self,
        text: &str,
        guard: Guard<'_>,
        options: &Options<'_>,
        offsets: bool,
    ) -> Result<Flat> {
        let call = self.as_text().call(options)?.guarded(guard);
        flat::encode_one(&call, text.into(), offsets)
    }

    /// Truncates sequences that are already encoded, runs the post-processor, and pads.
    pub fn post_process(
        &self,
        mut first: Encoding,
        mut second: Option<Encoding>,
        options: &Options<'_>,
    ) -> Result<Encoding> {
        let processor = self.spec.post_processor.as_ref();
        let adds_special = options.add_special_tokens;
        let is_pair = second.is_some();
        let layout = self.layouts.get(processor, is_pair, adds_special)?;
        if let Some(budget) = layout.budget(options.truncation)? {
            budget.cut(&mut first, second.as_mut())?;
        }
        pad(post::join(processor, first, second, adds_special)?, options)
    }

    /// Refuses a stride that is longer than what the special tokens leave of `max_length`. What
    /// depends on the call or on the input is checked when encoding.
    pub fn check_truncation(&self, truncation: &Truncation) -> Result<()> {
        let processor = self.spec.post_processor.as_ref();
        let special = processor.map_or(0, |it| post::added_tokens(it, false));
        post::check_stride(truncation, special)
    }
}

/// Looking inside.
impl Engine {
    /// Whether a text always gives the same tokens, so details can be worked out again later.
    #[inline]
    pub fn is_repeatable(&self) -> bool {
        self.plan().is_ok_and(|plan| plan.is_repeatable())
    }

    /// Which parts of the pipeline take a fast path, and why.
    pub fn decisions(&self) -> Result<Vec<Decision>> {
        let plan = self.plan()?;
        Ok(plan.decisions(CutPoints::new(plan).exist_in_prose()))
    }

    /// Calls `word` with each piece that the model would see, and with each added token's text.
    pub fn for_each_word(&self, text: Text<'_>, word: &mut dyn FnMut(&str)) -> Result<()> {
        let matching = Matching::unless(self.spec.split_special_tokens);
        encoder::for_each_word(self.plan()?, text, matching, word)
    }

    /// Runs the model alone on one word: each token's id, text and bytes of the word.
    pub fn tokenize_word(&self, word: &str) -> Result<Vec<(u32, String, Span)>> {
        check_size(word.len())?;
        let model = self.model()?;
        let mut tokens = Vec::new();
        model.tokenize(word, &mut ModelBuffers::default(), &mut tokens)?;
        let described = tokens.iter().map(|token| {
            let is_verbatim = model.verbatim_id() == Some(token.id);
            let verbatim = word.get(token.span.range()).filter(|_| is_verbatim);
            let text = verbatim.or_else(|| self.spec.model.vocab().token(token.id));
            (token.id, text.unwrap_or_default().to_owned(), token.span)
        });
        Ok(described.collect())
    }

    /// A token's text. An added token that matches normalized text has its normalized form.
    pub fn id_to_token(&self, id: u32) -> Result<Option<&str>> {
        let Some(token) = self.spec.added_tokens.get(id) else {
            return Ok(self.spec.model.vocab().token(id));
        };
        let form = match token.normalized {
            true => self.added()?.normalized_form(id),
            false => None,
        };
        Ok(Some(form.unwrap_or(&token.content)))
    }
}

/// Decoding.
impl Engine {
    /// Turns ids back into text. Unknown ids are left out.
    pub fn decode(&self, ids: &[u32], skip_special_tokens: bool) -> Result<String> {
        Lookup::new(self, skip_special_tokens)?.decode(ids)
    }

    /// The bytes of [`Self::decode`]'s text, but those that are no character stay as they are.
    pub fn decode_bytes(&self, ids: &[u32], skip_special_tokens: bool) -> Result<Vec<u8>> {
        Lookup::new(self, skip_special_tokens)?.decode_bytes(ids)
    }

    /// The bytes that a token adds in the middle of a text, unless the id is unknown.
    pub fn token_bytes(&self, id: u32) -> Result<Option<Vec<u8>>> {
        Lookup::new(self, false)?.token_bytes(id)
    }

    /// Every token's bytes, by id. They are empty for an id that is unused or skipped.
    pub fn vocab_bytes(&self, skip_special_tokens: bool) -> Result<Vec<Vec<u8>>> {
        Lookup::new(self, skip_special_tokens)?.vocab_bytes()
    }

    /// Decodes rows on threads.
    pub fn decode_batch<R: AsRef<[u32]> + Sync>(
        &self,
        rows: &[R],
        skip_special_tokens: bool,
        interrupt: Interrupt<'_>,
    ) -> Result<Vec<String>> {
        // Decoding an id takes about as long as encoding a byte.
        let size = |row: &R| row.as_ref().len();
        map_rows(rows, size, interrupt, |row| {
            self.decode(row.as_ref(), skip_special_tokens)
        })
    }
}

impl Decodes for Engine {
    fn spec(&self) -> &Spec {
        &self.spec
    }

    fn id_to_token(&self, id: u32) -> Result<Option<&str>> {
        Engine::id_to_token(self, id)
    }

    fn compiled_decoder(&self) -> Result<&CompiledDecoder> {
        self.decoder
            .get_or_try_init(|| CompiledDecoder::new(&self.spec).map(Box::new))
    }
}
