//! A compiled decoder, and one call's view of it: the token, bytes and text that ids stand for.

use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use once_cell::race::OnceBox;

use super::budget::OutputBudget;
use super::bytes::REPLACEMENT;
use super::chain::{Chain, TokenTexts};
use super::rewrite::TokenPlace;
use super::table::Table;
use super::{Decodes, piece};
use crate::limits::MAX_ID_GAPS;
use crate::spec::{Normalizer, Spec};
use crate::{Error, Result, byte_level};

/// The table is built once the ids decoded without it come to this share of the vocabulary, so
/// that a program which decodes a few tokens doesn't wait for it.
const TABLE_AFTER_ONE_IN: usize = 16;

pub struct CompiledDecoder {
    chain: Chain,
    /// Whether the normalizer spells the added tokens that it sees in the byte-level alphabet.
    normalizer_spells: bool,
    /// Holds `None` if no table can stand in for the chain.
    table: OnceBox<Option<Table>>,
    ids_without_table: AtomicUsize,
}

impl CompiledDecoder {
    pub fn new(spec: &Spec) -> Result<Self> {
        let mut normalizers = spec.normalizer.iter().flat_map(Normalizer::steps);
        Ok(Self {
            chain: Chain::new(spec.decoder.as_ref()).map_err(|error| error.at("decoder"))?,
            normalizer_spells: normalizers.any(|step| matches!(step, Normalizer::ByteLevel)),
            table: OnceBox::new(),
            ids_without_table: AtomicUsize::new(0),
        })
    }

    /// The table, if there is one by the time that `ids` more are decoded.
    #[inline]
    fn table(&self, lookup: Lookup<'_>, ids: usize) -> Option<&Table> {
        if let Some(table) = self.table.get() {
            return table.as_ref();
        }
        let decoded = self.ids_without_table.fetch_add(ids, Relaxed) + ids;
        if decoded < lookup.spec().model.vocab().len() / TABLE_AFTER_ONE_IN {
            return None;
        }
        let table = self.table.get_or_init(|| Box::new(Table::new(lookup)));
        table.as_ref()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Lookup<'a> {
    tokenizer: &'a dyn Decodes,
    decoder: &'a CompiledDecoder,
    skip_special: bool,
}

impl<'a> Lookup<'a> {
    #[inline]
    pub fn new(tokenizer: &'a impl Decodes, skip_special: bool) -> Result<Self> {
        Ok(Self {
            tokenizer,
            decoder: tokenizer.compiled_decoder()?,
            skip_special,
        })
    }

    pub fn decode(self, ids: &[u32]) -> Result<String> {
        match self.decoder.table(self, ids.len()) {
            Some(table) => table.decode(self, ids),
            None => self.chain().decode(self.tokens(ids)?),
        }
    }

    /// The bytes of [`Self::decode`], where those that are no character stay as they are.
    pub fn decode_bytes(self, ids: &[u32]) -> Result<Vec<u8>> {
        let text = self.decode(ids)?;
        if !text.contains(REPLACEMENT) {
            return Ok(text.into());
        }
        let mut bytes = Vec::with_capacity(text.len());
        self.push_all(ids.iter().copied(), &mut bytes, |_| {})?;
        // Only the whole text shows which spaces the decoder drops from its ends.
        if !text.ends_with(char::is_whitespace) {
            bytes.truncate(bytes.trim_ascii_end().len());
        }
        let spaces = |bytes: &[u8]| bytes.iter().take_while(|&&byte| byte == b' ').count();
        bytes.drain(..spaces(&bytes).saturating_sub(spaces(text.as_bytes())));
        Ok(bytes)
    }

    /// The bytes that a token adds in the middle of a text.
    pub fn token_bytes(self, id: u32) -> Result<Option<Vec<u8>>> {
        let mut bytes = Vec::new();
        self.push_bytes(id, &mut bytes)?;
        Ok((!bytes.is_empty() || self.token(id)?.is_some()).then_some(bytes))
    }

    /// The bytes of every id up to the last. They are empty for one that is unknown or skipped.
    pub fn vocab_bytes(self) -> Result<Vec<Vec<u8>>> {
        let count = self.ids().max().map_or(0, |last| last + 1);
        let unused = (count as usize).saturating_sub(self.spec().vocab_size());
        if unused > MAX_ID_GAPS {
            return Err(Error::limit(format!(
                "the vocabulary has {unused} unused ids, past the limit of {MAX_ID_GAPS} for a list \
                 by id; ask for each token's bytes instead"
            )));
        }
        let mut tokens = Vec::with_capacity(count as usize);
        self.push_all(0..count, &mut Vec::new(), |bytes| tokens.push(bytes.into()))?;
        Ok(tokens)
    }

    /// Appends each id's bytes, on one budget for them all, and shows them to `each`.
    fn push_all(
        self,
        ids: impl Iterator<Item = u32>,
        out: &mut Vec<u8>,
        mut each: impl FnMut(&[u8]),
    ) -> Result<()> {
        let mut read = 0;
        for id in ids {
            let start = out.len();
            self.push_bytes(id, out)?;
            read += self.token(id)?.map_or(0, |token| token.len() + 1);
            OutputBudget::for_bytes(read).check(out.len())?;
            each(&out[start..]);
        }
        Ok(())
    }

    /// Appends the bytes of [`Self::token_bytes`], if any.
    #[inline]
    pub(super) fn push_bytes(self, id: u32, out: &mut Vec<u8>) -> Result<()> {
        let chain = self.chain();
        if chain.is_piecewise()
            && let Some(table) = self.decoder.table(self, 1)
        {
            table.push_id(self, id, out)?;
        } else if let Some(token) = self.token(id)? {
            let budget = OutputBudget::for_tokens([&token]);
            piece::push(chain.steps(), token, TokenPlace::MIDDLE, budget, out)?;
        }
        Ok(())
    }

    /// Those bytes, if they are whole characters and the table has them at hand.
    #[inline]
    pub(super) fn whole_text(self, id: u32) -> Option<&'a str> {
        let table = self.decoder.table.get()?.as_ref()?;
        let text = str::from_utf8(table.short_bytes(id, self.skip_special)?).ok()?;
        (!text.is_empty()).then_some(text)
    }

    /// The token that the decoder gets for an id, unless that is unknown or skipped.
    pub(super) fn token(self, id: u32) -> Result<Option<Cow<'a, str>>> {
        let Some(token) = self.tokenizer.id_to_token(id)? else {
            return Ok(None);
        };
        if self.skip_special && self.spec().added_tokens.is_special(token) {
            return Ok(None);
        }
        Ok(Some(if self.would_be_misread(id, token) {
            byte_level::spell(token.as_bytes()).into()
        } else {
            token.into()
        }))
    }

    /// Whether an added word, such as "Gemüse", only looks as if it were spelled in the byte-level
    /// alphabet. One that the model has too is the model's token, and is spelled so.
    fn would_be_misread(self, id: u32, token: &str) -> bool {
        let spec = self.spec();
        self.chain().is_byte_level()
            && !token.is_ascii()
            && spec.added_tokens.get(id).is_some_and(|added| {
                spec.model.vocab().token(id) != Some(&added.content)
                    && !(added.normalized && self.decoder.normalizer_spells)
                    && byte_level::unspell(token).is_some()
            })
    }

    pub(super) fn tokens(self, ids: &[u32]) -> Result<TokenTexts<'a>> {
        ids.iter()
            .filter_map(|&id| self.token(id).transpose())
            .collect()
    }

    /// The ids of the model's tokens, then of the added ones.
    pub(super) fn ids(self) -> impl Iterator<Item = u32> {
        let spec = self.spec();
        let added = spec.added_tokens.iter().map(|(id, _)| id);
        spec.model.vocab().iter().map(|(_, id)| id).chain(added)
    }

    pub(super) fn is_special(self, id: u32) -> Result<bool> {
        let token = self.tokenizer.id_to_token(id)?;
        Ok(token.is_some_and(|token| self.spec().added_tokens.is_special(token)))
    }

    pub(super) fn keeping_special(self) -> Self {
        Self {
            skip_special: false,
            ..self
        }
    }

    pub(super) fn skips_special(self) -> bool {
        self.skip_special
    }

    #[inline]
    pub(super) fn chain(self) -> &'a Chain {
        &self.decoder.chain
    }

    pub(super) fn spec(self) -> &'a Spec {
        self.tokenizer.spec()
    }
}
