//! Words that one model splits and another's vocabulary numbers. See [`spec::Segmenter`].

use std::sync::Arc;

use super::{ByteTokens, Model, ModelBuffers, Token, unknown_id};
use crate::spec::{self, Vocab};
use crate::{Error, Result};

pub struct Segmenter {
    spec: Arc<spec::Segmenter>,
    model: Model,
    /// The model whose vocabulary gives the ids.
    owner: spec::Model,
    byte_tokens: ByteTokens,
}

impl Segmenter {
    /// The splitting model never makes its `hidden` pieces.
    pub fn new(spec: &Arc<spec::Segmenter>, owner: &spec::Model, hidden: &[u32]) -> Result<Self> {
        let pieces = spec.model.vocab();
        for (&whole, parts) in &spec.resplit {
            let mut rest = pieces.token(whole);
            for &part in parts {
                let part = pieces.token(part).filter(|part| !part.is_empty());
                rest = rest.and_then(|rest| rest.strip_prefix(part?));
            }
            if rest != Some("") {
                return Err(Error::malformed(format!(
                    "the parts of the segmenter's piece {whole} don't spell it; check that the \
                     file is not damaged"
                )));
            }
        }
        Ok(Self {
            spec: Arc::clone(spec),
            model: Model::without(&spec.model, hidden)?,
            owner: owner.clone(),
            byte_tokens: ByteTokens::new(owner.vocab(), owner.has_byte_fallback()),
        })
    }

    pub fn vocab(&self) -> &Vocab {
        self.owner.vocab()
    }

    /// The splitting model, if it is BPE and no token's id depends on its neighbour.
    pub fn context_free_bpe(&self) -> Option<&Model> {
        let has_every_byte = !self.byte_tokens.0.contains(&None);
        (has_every_byte && self.model.as_bpe().is_some()).then_some(&self.model)
    }

    pub fn tokenize(
        &self,
        word: &str,
        space: &mut ModelBuffers,
        out: &mut Vec<Token>,
    ) -> Result<()> {
        let mut tokens = Vec::new();
        self.model.tokenize(word, space, &mut tokens)?;
        let pieces = self.model.vocab();
        let unknown = self.spec.model.unk_token();
        let mut numbered = Vec::with_capacity(tokens.len());
        for token in tokens {
            let mut start = token.span.start as usize;
            let end = token.span.end as usize;
            let Some(parts) = self.spec.resplit.get(&token.id) else {
                let piece = pieces.token(token.id).unwrap_or_default();
                // Unknown text may be a token of the owner's.
                let surface = word
                    .get(start..end)
                    .filter(|&text| Some(piece) == unknown && pieces.id(text).is_none());
                self.number(surface.unwrap_or(piece), token, &mut numbered)?;
                continue;
            };
            for &part in parts {
                let piece = pieces.token(part).unwrap_or_default();
                let next = end.min(start + piece.len());
                self.number(piece, Token::new(part, start, next), &mut numbered)?;
                start = next;
            }
        }
        out.append(&mut numbered);
        Ok(())
    }

    /// Appends the owner's tokens for `piece`, which the splitting model gave as `token`.
    fn number(&self, piece: &str, token: Token, out: &mut Vec<Token>) -> Result<()> {
        let is_withheld = self.spec.withheld.contains(&token.id);
        if let Some(id) = self.vocab().id(piece).filter(|_| !is_withheld) {
            out.push(Token { id, ..token });
        } else if let Some(ids) = self.byte_tokens.of(piece.as_bytes()) {
            let end = token.span.end as usize;
            let bytes = ids.zip(token.span.start as usize..);
            out.extend(bytes.map(|(id, at)| Token::new(id, at.min(end), end.min(at + 1))));
        } else {
            let unk_token = self.owner.unk_token().unwrap_or_default();
            let id = unknown_id(self.vocab(), unk_token, piece)?;
            let fuses = matches!(&self.owner, spec::Model::Bpe(model) if model.fuse_unk);
            match out.last_mut().filter(|last| fuses && last.id == id) {
                Some(last) => last.span.end = token.span.end,
                None => out.push(Token { id, ..token }),
            }
        }
        Ok(())
    }
}
