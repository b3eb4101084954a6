//! A byte-level vocabulary that ranks its tokens and lists no merges, as tiktoken defines it.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::parts::{self, TextAndId};
use super::ranking;
use brisktok_core::spec::{AddedToken, AddedTokens, Bpe, PreTokenizer, Spec, Vocab};
use brisktok_core::{Error, Result, byte_level};

/// Tokens in the byte-level alphabet. Each one's id is also its rank.
#[derive(Default)]
pub(crate) struct Ranks {
    vocab: Vocab,
    bytes: Vec<u8>,
    spelled: String,
}

impl Ranks {
    pub fn vocab(&self) -> &Vocab {
        &self.vocab
    }

    pub fn insert(&mut self, base64: &str, id: u32) -> Result<()> {
        self.bytes.clear();
        // Whisper writes its empty token as bare padding.
        BASE64_STANDARD
            .decode_vec(if base64 == "=" { "" } else { base64 }, &mut self.bytes)
            .map_err(|_| {
                Error::malformed(format!(
                    "{base64:.80} is not base64; check that the file is not damaged"
                ))
            })?;
        self.spelled.clear();
        self.spelled
            .extend(self.bytes.iter().map(|&byte| byte_level::char_of(byte)));
        let count = self.vocab.len();
        self.vocab.insert(&self.spelled, id)?;
        if self.vocab.len() == count {
            return Err(Error::malformed(format!(
                "{base64:.80} is listed twice; remove one of them"
            )));
        }
        Ok(())
    }

    pub fn into_spec(
        self,
        pre_tokenizer: PreTokenizer,
        mut special: Vec<TextAndId>,
    ) -> Result<Spec> {
        special.sort_by_key(|&(_, id)| id);
        let mut vocab = self.vocab;
        let mut ids: Vec<u32> = vocab.iter().map(|(_, id)| id).collect();
        ids.sort_unstable();
        if let Some(pair) = ids.windows(2).find(|pair| pair[0] == pair[1]) {
            let id = pair[0];
            return Err(Error::malformed(format!(
                "two tokens have the id {id}; give each its own"
            )));
        }
        let derived = ranking::merges(&vocab, Some)?;
        if let Some(token) = derived.inexpressible.iter().find_map(|&id| vocab.token(id)) {
            return Err(Error::malformed(format!(
                "the token {token:?} holds a byte that has no rank; list all 256 single bytes"
            )));
        }

        // A saved tokenizer.json keeps an added token's id only if it is the next free one, or is
        // in the vocabulary.
        let are_next = special
            .iter()
            .zip(vocab.len() as u32..)
            .all(|(token, next)| token.1 == next);
        let mut added = AddedTokens::default();
        for (token, id) in &special {
            if token.is_empty() || ids.binary_search(id).is_ok() || vocab.id(token).is_some() {
                return Err(Error::invalid(format!(
                    "the special token {token:?} with id {id} is empty, or its text or id is \
                     already taken; give it a text and an id of its own"
                )));
            }
            if !are_next && added.get(*id).is_none() {
                vocab.insert(token, *id)?;
            }
            added.insert_or_alias(*id, AddedToken::new(token, true))?;
        }
        vocab.shrink_to_fit();
        let model = Bpe {
            ignore_merges: true,
            ..parts::bpe(vocab, derived.merges)
        };
        Ok(Spec {
            added_tokens: Arc::new(added),
            ..parts::byte_level_bpe(model, pre_tokenizer)
        })
    }
}
