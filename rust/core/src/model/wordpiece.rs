//! WordPiece: the longest known piece, again and again.

use super::trie::{ROOT, Trie};
use super::{Token, unknown_id};
use crate::{Result, spec};

pub struct WordPiece {
    pub(super) spec: spec::WordPiece,
    trie: Trie,
    /// The node that the continuing-subword prefix leads to.
    continuations: Option<u32>,
    unk_id: Option<u32>,
}

impl WordPiece {
    pub fn new(spec: &spec::WordPiece) -> Result<Self> {
        let trie =
            Trie::new(spec.vocab.iter().map(|(token, id)| (token.as_bytes(), id)).collect())?;
        let continuations = trie.place_of(spec.continuing_subword_prefix.as_bytes());
        Ok(Self { spec: spec.clone(), trie, continuations, unk_id: spec.vocab.id(&spec.unk_token) })
    }

    pub fn tokenize(&self, word: &str, out: &mut Vec<Token>) -> Result<()> {
        let (first, limit) = (out.len(), self.spec.max_input_chars_per_word);
        let is_too_long = word.len() > limit && word.chars().count() > limit;
        if is_too_long || self.push_pieces(word.as_bytes(), out).is_none() {
            let missing = || unknown_id(&self.spec.vocab, &self.spec.unk_token, word);
            out.truncate(first);
            out.push(Token::new(self.unk_id.map_or_else(missing, Ok)?, 0, word.len()));
        }
        Ok(())
    }

    fn push_pieces(&self, word: &[u8], out: &mut Vec<Token>) -> Option<()> {
        let (mut start, mut from) = (0, Some(ROOT));
        while start < word.len() {
            let (len, id) = self.trie.longest(from?, &word[start..])?;
            out.push(Token::new(id, start, start + len));
            (start, from) = (start + len, self.continuations);
        }
        Some(())
    }
}
