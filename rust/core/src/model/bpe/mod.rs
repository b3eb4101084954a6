//! Byte-pair encoding.
//!
//! [`Bpe::tokenize`] is the definition: one symbol for each character, then merges from a heap.
//! [`BatchMerger`] gives the same tokens for many words at once, faster.

mod batch;
mod candidates;
mod heap;
mod initial_symbols;
mod joins;
mod packed;
mod premerge;
mod ranks;
mod rounds;
mod whole_words;

pub use batch::BatchMerger;

use joins::Joins;
pub use joins::byte_pairs;
use once_cell::race::OnceBox;
use ranks::RankTable;

use super::{ByteTokens, Token, unknown_id};
use crate::{Result, Span, spec};

pub struct Bpe {
    spec: spec::Bpe,
    ranks: RankTable,
    byte_tokens: ByteTokens,
    joins: OnceBox<Option<Joins>>,
}

/// A token in the making.
#[derive(Clone, Copy, Default)]
struct Symbol {
    id: u32,
    /// Where it ends in its word.
    end: u32,
}

/// The id of a symbol that was merged into a neighbour, and of a token that doesn't exist.
const NO_ID: u32 = u32::MAX;

#[derive(Default)]
pub struct BpeBuffers {
    symbols: Vec<Symbol>,
    text: String,
    heap: heap::MergeHeap,
    batch: batch::BatchBuffers,
}

impl Bpe {
    pub fn new(spec: &spec::Bpe) -> Result<Self> {
        Ok(Self {
            spec: spec.clone(),
            ranks: RankTable::new(&spec.merges)?,
            byte_tokens: ByteTokens::new(&spec.vocab, spec.byte_fallback),
            joins: OnceBox::new(),
        })
    }

    #[inline(always)]
    pub(super) fn spec(&self) -> &spec::Bpe {
        &self.spec
    }

    fn dropout(&self) -> Option<f32> {
        self.spec.dropout.filter(|&dropout| dropout > 0.0)
    }

    fn prefix(&self) -> &str {
        self.spec.continuing_subword_prefix.as_deref().unwrap_or("")
    }

    fn suffix(&self) -> &str {
        self.spec.end_of_word_suffix.as_deref().unwrap_or_default()
    }

    /// Whether a token's span may reach past its word: the bytes of an affix count as text when
    /// they fall back.
    pub fn may_overshoot(&self) -> bool {
        self.spec.byte_fallback && !(self.prefix().is_empty() && self.suffix().is_empty())
    }

    /// Whether a word's first symbols are those of its parts, but for the very last, and their
    /// merges are always the same.
    pub fn merges_parts_alike(&self) -> bool {
        // Fallback bytes overtake an unknown character.
        let has_some_bytes = self.spec.byte_fallback && self.byte_tokens.0.contains(&None);
        self.prefix().is_empty()
            && self.dropout().is_none()
            && !self.may_overshoot()
            && !has_some_bytes
    }

    /// Which neighbours merges can join, unless the ids are too irregular to tell.
    fn joins(&self) -> Option<&Joins> {
        let build = || Box::new(Joins::new(&self.spec));
        self.joins.get_or_init(build).as_ref()
    }

    pub fn tokenize(&self, word: &str, space: &mut BpeBuffers, out: &mut Vec<Token>) -> Result<()> {
        let may_skip_merges = self.spec.ignore_merges && self.dropout().is_none();
        if let Some(id) = may_skip_merges.then(|| self.spec.vocab.id(word)).flatten() {
            out.push(Token::new(id, 0, word.len()));
            return Ok(());
        }
        let symbols = &mut space.symbols;
        self.first_symbols(word, &mut space.text, symbols)?;
        heap::merge(&self.ranks, symbols, self.dropout(), &mut space.heap);
        let mut start = 0;
        for &Symbol { id, end } in symbols.iter().filter(|symbol| symbol.id != NO_ID) {
            let span = Span { start, end };
            out.push(Token { id, span });
            start = end;
        }
        Ok(())
    }

    /// Ends are running sums of lengths, so a character that vanishes moves the later ones left.
    fn first_symbols(
        &self,
        word: &str,
        text: &mut String,
        symbols: &mut Vec<Symbol>,
    ) -> Result<()> {
        symbols.clear();
        let mut end = 0;
        let mut push = |(id, len): (u32, usize)| {
            end += len as u32;
            symbols.push(Symbol { id, end });
        };
        // An unknown waits for the next known character, so fallback bytes overtake it.
        let mut unknown: Option<(u32, usize)> = None;
        for (at, character) in word.char_indices() {
            let len = character.len_utf8();
            text.clear();
            text.push_str(if at > 0 { self.prefix() } else { "" });
            text.push(character);
            if at + len == word.len() {
                text.push_str(self.suffix());
            }
            if let Some(id) = self.spec.vocab.id(text) {
                unknown.take().into_iter().for_each(&mut push);
                push((id, len));
            } else if let Some(ids) = self.byte_tokens.of(text.as_bytes()) {
                ids.for_each(|id| push((id, 1)));
            } else if let Some((_, fused)) = unknown.as_mut().filter(|_| self.spec.fuse_unk) {
                *fused += len;
            } else if let Some(unk_token) = &self.spec.unk_token {
                let id = unknown_id(&self.spec.vocab, unk_token, text)?;
                unknown.replace((id, len)).into_iter().for_each(&mut push);
            }
        }
        unknown.into_iter().for_each(push);
        Ok(())
    }
}
