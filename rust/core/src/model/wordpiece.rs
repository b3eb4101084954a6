//! WordPiece: the longest known piece, again and again.
//!
//! A trie finds each piece in one walk, where the reference hashes every shorter prefix in turn.
//! New words then take a tenth of an encode of English.

use super::trie::{ROOT, Trie};
use super::{ID_BITS, MAX_PACKED_WORD, Token, TokenRange, WordTokens, unknown_id};
use crate::text::WordList;
use crate::{Result, Span, spec};

pub struct WordPiece {
    spec: spec::WordPiece,
    trie: Trie,
    /// The node that the continuing-subword prefix leads to.
    continuations: Option<u32>,
    unk_id: Option<u32>,
}

impl WordPiece {
    pub fn new(spec: &spec::WordPiece) -> Result<Self> {
        let entries = spec.vocab.iter().map(|(token, id)| (token.as_bytes(), id));
        let trie = Trie::new(entries.collect())?;
        let continuations = trie.place_of(spec.continuing_subword_prefix.as_bytes());
        Ok(Self {
            spec: spec.clone(),
            trie,
            continuations,
            unk_id: spec.vocab.id(&spec.unk_token),
        })
    }

    #[inline(always)]
    pub(super) fn spec(&self) -> &spec::WordPiece {
        &self.spec
    }

    pub fn tokenize(&self, word: &str, out: &mut Vec<Token>) -> Result<()> {
        let first = out.len();
        let limit = self.spec.max_input_chars_per_word;
        let is_too_long = word.len() > limit && word.chars().count() > limit;
        let push = |id, start, end| out.push(Token::new(id, start, end));
        if is_too_long || self.for_each_piece(word.as_bytes(), push).is_none() {
            let missing = || unknown_id(&self.spec.vocab, &self.spec.unk_token, word);
            out.truncate(first);
            let id = self.unk_id.map_or_else(missing, Ok)?;
            out.push(Token::new(id, 0, word.len()));
        }
        Ok(())
    }

    /// What [`Self::tokenize`] gives, packed. A word that is unknown or can't be packed is left
    /// [`TokenRange::Missing`].
    pub fn tokenize_all(
        &self,
        words: WordList<'_>,
        tables_are_cold: bool,
        out: &mut WordTokens,
        ranges: &mut [TokenRange],
    ) {
        let text = words.text.as_bytes();
        let words = words.spans;
        if tables_are_cold {
            self.trie.prefetch_paths(text, words);
        }
        let limit = self.spec.max_input_chars_per_word.min(MAX_PACKED_WORD);
        let words = words.iter().zip(ranges);
        for (word, range) in words.filter(|(word, _)| word.len() <= limit) {
            let first = out.packed.len();
            let mut all_ids = 0;
            let push = |id, _, end: usize| {
                all_ids |= id;
                out.packed.push(id | (end as u32) << ID_BITS);
            };
            if self.for_each_piece(&text[word.range()], push).is_some() && all_ids >> ID_BITS == 0 {
                *range = TokenRange::Packed(Span::new(first, out.packed.len()));
            }
        }
    }

    /// Gives `piece` each id with its start and end, and stops where there is no piece.
    #[inline(always)]
    fn for_each_piece(&self, word: &[u8], mut piece: impl FnMut(u32, usize, usize)) -> Option<()> {
        let mut start = 0;
        let mut from = Some(ROOT);
        while start < word.len() {
            let (len, id) = self.trie.longest(from?, &word[start..])?;
            piece(id, start, start + len);
            start += len;
            from = self.continuations;
        }
        Some(())
    }
}
