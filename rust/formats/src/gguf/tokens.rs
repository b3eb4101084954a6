//! A header's list of tokens: their types, their roles, and which are cut out of the text.

use std::borrow::Cow;
use std::sync::Arc;

use super::header::{GgufHeader, at_key, bad_value};
use super::pre::{Bos, Pre};
use super::special::{self, Stripping};
use crate::parts::{TextAndId, raw_token};
use crate::pieces::{PieceKind, ScoredPieces};
use brisktok_core::spec::{AddedTokens, SPACE_MARK};
use brisktok_core::{Error, Result};

/// The algorithm, from `tokenizer.ggml.model`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Algorithm {
    /// BPE by the pieces' scores.
    Llama,
    /// BPE by a list of merges.
    Gpt2,
    Gemma4,
    Bert,
    T5,
}

impl Algorithm {
    fn of(header: &GgufHeader) -> Result<Self> {
        let problem = match header.string("model")? {
            Some("llama") => return Ok(Self::Llama),
            Some("gpt2" | "whitespace") => return Ok(Self::Gpt2),
            Some("gemma4") => return Ok(Self::Gemma4),
            Some("bert") => return Ok(Self::Bert),
            Some("t5") => return Ok(Self::T5),
            Some(other) => format!(
                "is {other:?}, and only llama, gpt2, whitespace, gemma4, bert and t5 are known"
            ),
            None => "is missing, so the file holds no tokenizer".into(),
        };
        let message = format!("{problem}; load the model's own tokenizer.json instead");
        Err(at_key("model", Error::unsupported(message)))
    }

    /// The id that a role has when the file gives it none.
    fn default_id(self, role: &str) -> Option<u32> {
        Some(match (self, role) {
            (Self::Llama, "unknown") | (Self::Bert | Self::T5, "padding") => 0,
            (Self::Llama, "bos") | (Self::T5, "eos") => 1,
            (Self::Llama, "eos") | (Self::T5, "unknown") => 2,
            (Self::Gpt2, "bos" | "eos") => 11,
            (Self::Bert, "unknown") => 100,
            (Self::Bert, "bos") => 101,
            (Self::Bert, "seperator") => 102,
            (Self::Bert, "mask") => 103,
            _ => return None,
        })
    }
}

pub(super) struct HeaderTokens<'a> {
    header: &'a GgufHeader,
    family: Algorithm,
    /// With the types that the model goes by, which a token's name has no effect on.
    pieces: ScoredPieces,
    added: Arc<AddedTokens>,
    stop_ids: Vec<u32>,
}

impl<'a> HeaderTokens<'a> {
    /// The id of a role such as `bos`.
    fn id(&self, role: &str) -> Result<Option<u32>> {
        let old_name = match role {
            "fim_pre" => "prefix",
            "fim_suf" => "suffix",
            "fim_mid" => "middle",
            _ => role,
        };
        // Converters write an id past the vocabulary to mean none.
        let is_listed = |id: &f64| (0.0..self.pieces.kinds().len() as f64).contains(id);
        for name in [old_name, role] {
            let id = self.header.number(&format!("{name}_token_id"))?;
            if let Some(id) = id.filter(is_listed) {
                return Ok(Some(id as u32));
            }
        }
        let pre = self.header.string("pre")?.and_then(Pre::named);
        let is_unset = role == "bos" && pre.is_some_and(|pre| pre.bos == Bos::Unset);
        let default = self.family.default_id(role);
        Ok(default.filter(|&id| is_listed(&id.into()) && !is_unset))
    }

    pub fn read(header: &'a GgufHeader) -> Result<Self> {
        let family = Algorithm::of(header)?;
        let texts = header.strings("tokens")?;
        let texts = texts.filter(|texts| !texts.is_empty());
        let texts = texts.ok_or_else(|| bad_value("tokens", "is missing or empty"))?;
        let mut tokens = Self {
            header,
            family,
            pieces: read_pieces(header, family, &texts)?,
            added: Arc::default(),
            stop_ids: Vec::new(),
        };

        let mut kinds = tokens.pieces.kinds().to_vec();
        let pre = header.string("pre")?.unwrap_or_default();
        tokens.stop_ids = special::recognize(&texts, &mut kinds, pre, |role| tokens.id(role))?;
        let stripping = Stripping::of(header)?;
        let added = Arc::make_mut(&mut tokens.added);
        for (text, id) in tokens.pieces.vocab().iter().filter(|it| !it.0.is_empty()) {
            let special = match kinds[id as usize] {
                PieceKind::Unknown | PieceKind::Control => true,
                PieceKind::UserDefined => false,
                // This model adds its runs of newlines, which llama.cpp cuts out in any case.
                _ if pre == "mmbert" && text.bytes().all(|byte| byte == b'\n') => false,
                _ => continue,
            };
            added.insert(id, stripping.apply(raw_token(text, special)))?;
        }
        if family == Algorithm::Llama {
            // Merges make user-defined pieces too. Only those with a mark get that far, as the
            // others are cut out of the text first.
            tokens.pieces.merge_marked_pieces();
        }
        Ok(tokens)
    }

    pub fn family(&self) -> Algorithm {
        self.family
    }

    pub fn pieces(&self) -> &ScoredPieces {
        &self.pieces
    }

    pub fn added(&self) -> &Arc<AddedTokens> {
        &self.added
    }

    pub fn stop_ids(&self) -> &[u32] {
        &self.stop_ids
    }

    /// The token with a role such as `bos`, by the file's id or else llama.cpp's default.
    pub fn named(&self, role: &str) -> Result<Option<TextAndId>> {
        let token = |id| Some((self.pieces.vocab().token(id)?.to_owned(), id));
        Ok(self.id(role)?.and_then(token))
    }

    pub fn required(&self, role: &str) -> Result<TextAndId> {
        let problem = "is needed, but is missing or is not in the vocabulary";
        self.named(role)?
            .ok_or_else(|| bad_value(&format!("{role}_token_id"), problem))
    }

    pub fn text(&self, role: &str) -> Result<Option<String>> {
        Ok(self.named(role)?.map(|(text, _)| text))
    }
}

fn read_pieces(header: &GgufHeader, family: Algorithm, texts: &[&str]) -> Result<ScoredPieces> {
    let column = |key, default| match header.numbers(key)? {
        Some(values) if values.len() < texts.len() => Err(bad_value(
            key,
            format_args!("has {} values for {} tokens", values.len(), texts.len()),
        )),
        values => Ok(values.unwrap_or_else(|| vec![default; texts.len()])),
    };
    let scores = column("scores", 0.0)?;
    let kinds = column("token_type", 1.0)?;
    ScoredPieces::new(texts.iter().enumerate().map(|(id, &text)| {
        // Zero is "undefined", which llama.cpp encodes like a normal token.
        let kind = match kinds[id] as i64 {
            0 => PieceKind::Normal,
            number => PieceKind::from_number(number)?,
        };
        // llama.cpp marks the tokens that start a word, and WordPiece those that continue one.
        let text: Cow<'_, str> = match text.strip_prefix(SPACE_MARK) {
            _ if family != Algorithm::Bert => text.into(),
            Some(word) => word.into(),
            None if kind != PieceKind::Normal => text.into(),
            None => format!("##{text}").into(),
        };
        Ok((text, scores[id] as f32, kind))
    }))
}
