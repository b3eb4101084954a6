//! Reading a GGUF file's tokenizer.

use std::io::Read;
use std::sync::Arc;

use super::header::Header;
use super::{CHAT_TEMPLATE, pre};
use crate::parts::{self, Token};
use crate::pieces::{Kind, Pieces};
use crate::{Finding, Format, Loaded, Metadata};
use brisktok_core::Result;
use brisktok_core::normalize::check_charsmap;
use brisktok_core::spec::{
    BertNormalizer, Bpe, Merge, Model, Normalizer, SPACE_MARK, SentencePieceNormalizer, Spec,
    Unigram, WordPiece,
};

#[derive(Clone, Copy, PartialEq)]
enum Family {
    Llama,
    Gpt2,
    Bert,
    T5,
    Gemma4,
}

/// The kinds of token that are cut out of the text before the model sees it.
const ADDED: &[Kind] = &[Kind::Unknown, Kind::Control, Kind::UserDefined];

pub(crate) fn read(input: impl Read) -> Result<Loaded> {
    let header = Header::read(input)?;
    let family = match header.string("model")? {
        Some("llama") => Family::Llama,
        Some("gpt2") => Family::Gpt2,
        Some("bert") => Family::Bert,
        Some("t5") => Family::T5,
        Some("gemma4") => Family::Gemma4,
        Some(other) => {
            let known = "llama, gpt2, bert, t5 and gemma4";
            return Err(unreadable(
                "model",
                format_args!("is {other:?}, and only {known} are known"),
            ));
        }
        None => {
            return Err(unreadable(
                "model",
                "is missing, so the file holds no tokenizer",
            ));
        }
    };
    let file = File {
        pieces: read_pieces(&header, family)?,
        header,
        family,
    };
    let mut findings = Vec::new();
    let (mut spec, adds_bos) = match family {
        Family::Llama => (file.llama()?, true),
        Family::Gpt2 => file.gpt2(&mut findings)?,
        Family::Bert => (file.bert()?, true),
        Family::T5 => (file.t5()?, false),
        Family::Gemma4 => (file.gemma4(&mut findings)?, true),
    };
    spec.added_tokens = Arc::new(file.pieces.added_tokens(ADDED)?);
    if family != Family::Bert {
        let bos = file.header.flag_or("add_bos_token", adds_bos)? || family == Family::Gemma4;
        let eos = file.header.flag_or("add_eos_token", family == Family::T5)?;
        let before = bos.then(|| file.required("bos")).transpose()?;
        let after = eos.then(|| file.required("eos")).transpose()?;
        spec.post_processor = parts::surround(before.as_slice(), after.as_slice());
    }
    Ok(Loaded {
        metadata: file.metadata()?,
        findings,
        ..Loaded::new(spec, Format::Gguf)
    })
}

fn unreadable(key: &str, problem: impl std::fmt::Display) -> brisktok_core::Error {
    Header::error(
        key,
        format_args!("{problem}; load the model's own tokenizer.json instead"),
    )
}

fn read_pieces(header: &Header, family: Family) -> Result<Pieces> {
    let tokens = header
        .strings("tokens")?
        .ok_or_else(|| unreadable("tokens", "is missing"))?;
    let column = |key, default| match header.numbers(key)? {
        Some(values) if values.len() < tokens.len() => Err(unreadable(
            key,
            format_args!("has {} values for {} tokens", values.len(), tokens.len()),
        )),
        values => Ok(values.unwrap_or_else(|| vec![default; tokens.len()])),
    };
    let (scores, kinds) = (column("scores", 0.0)?, column("token_type", 1.0)?);
    Pieces::new(
        tokens
            .iter()
            .zip(scores)
            .zip(kinds)
            .map(|((&token, score), kind)| {
                // Zero is "undefined", which llama.cpp encodes like a normal token.
                let kind = if kind == 0.0 {
                    Kind::Normal
                } else {
                    Kind::from_number(kind as i64)?
                };
                let token = match token.strip_prefix(SPACE_MARK) {
                    _ if family != Family::Bert => token.into(),
                    Some(word) => word.into(),
                    None if kind != Kind::Normal => token.into(),
                    None => std::borrow::Cow::from(format!("##{token}")),
                };
                Ok((token, score as f32, kind))
            }),
    )
}

struct File {
    header: Header,
    family: Family,
    pieces: Pieces,
}

impl File {
    /// The token with a role such as `bos`, by the file's id or else llama.cpp's default.
    fn token(&self, role: &str) -> Result<Option<Token>> {
        let default = match (self.family, role) {
            (Family::Llama, "unknown") | (Family::Bert | Family::T5, "padding") => Some(0),
            (Family::Llama, "bos") | (Family::T5, "eos") => Some(1),
            (Family::Llama, "eos") | (Family::T5, "unknown") => Some(2),
            (Family::Gpt2, "bos" | "eos") => Some(11),
            (Family::Bert, "unknown") => Some(100),
            (Family::Bert, "bos") => Some(101),
            (Family::Bert, "seperator") => Some(102),
            (Family::Bert, "mask") => Some(103),
            _ => None,
        };
        let token = |id: u32| Some((self.pieces.vocab.token(id)?.to_owned(), id));
        // Converters write an id past the vocabulary to mean none.
        let id = self
            .header
            .number(&format!("{role}_token_id"))?
            .filter(|&id| id >= 0.0);
        Ok(id
            .and_then(|id| token(id as u32))
            .or_else(|| token(default?)))
    }

    fn required(&self, role: &str) -> Result<Token> {
        let problem = "is needed, but is missing or is not in the vocabulary";
        self.token(role)?
            .ok_or_else(|| unreadable(&format!("{role}_token_id"), problem))
    }

    fn text(&self, role: &str) -> Result<Option<String>> {
        Ok(self.token(role)?.map(|(text, _)| text))
    }

    fn llama(&self) -> Result<Spec> {
        let mergeable = [Kind::Normal, Kind::Unused];
        let model = self.pieces.bpe(&mergeable)?;
        let model = Bpe {
            unk_token: self.text("unknown")?,
            byte_fallback: true,
            ..model
        };
        Ok(parts::with_space_marks(
            model,
            self.header.flag_or("add_space_prefix", true)?,
        ))
    }

    fn gemma4(&self, findings: &mut Vec<Finding>) -> Result<Spec> {
        let unk_token = self.text("unknown")?;
        let model = Bpe {
            unk_token,
            fuse_unk: true,
            byte_fallback: true,
            ..self.bpe(findings)?
        };
        Ok(parts::with_space_marks(model, false))
    }

    /// Also says whether the splitting scheme implies a BOS token.
    fn gpt2(&self, findings: &mut Vec<Finding>) -> Result<(Spec, bool)> {
        let name = self.header.string("pre")?.filter(|name| !name.is_empty());
        if name.is_none() {
            findings.push(Finding::Assumed(
                "tokenizer.ggml.pre is missing, so text is split by llama.cpp's default, which \
                 may not be the model's own way"
                    .into(),
            ));
        }
        let name = name.unwrap_or(pre::DEFAULT);
        let pre = pre::named(name).ok_or_else(|| {
            unreadable(
                "pre",
                format_args!("{name:?} is not a known way to split text"),
            )
        })?;
        let model = Bpe {
            ignore_merges: pre.ignore_merges,
            ..self.bpe(findings)?
        };
        Ok((
            parts::byte_level_bpe(model, parts::split_into_bytes(pre.regexes)),
            pre.add_bos,
        ))
    }

    fn bpe(&self, findings: &mut Vec<Finding>) -> Result<Bpe> {
        let lines = self
            .header
            .strings("merges")?
            .ok_or_else(|| unreadable("merges", "is missing"))?;
        let vocab = Arc::clone(&self.pieces.vocab);
        let (mut merges, mut joined) = (Vec::with_capacity(lines.len()), String::new());
        let mut seen = foldhash::HashSet::with_capacity_and_hasher(lines.len(), Default::default());
        let mut skipped = Vec::new();
        for line in lines {
            // The first token may itself be a space.
            let space = line
                .bytes()
                .skip(1)
                .position(|byte| byte == b' ')
                .map(|place| place + 1);
            let merge = space.and_then(|space| {
                let pair = (&line[..space], &line[space + 1..]);
                Merge::resolve(&vocab, pair, "", merges.len() as u32, &mut joined).ok()
            });
            match merge {
                // llama.cpp gives a repeated pair its first rank.
                Some(merge) => {
                    merges.extend(seen.insert((merge.left, merge.right)).then_some(merge))
                }
                None => skipped.push(line),
            }
        }
        findings.extend(skipped.first().map(|example| {
            Finding::Assumed(format!(
                "{} merges, such as {example:?}, need tokens that are not in the vocabulary and \
                 were left out; the vocabulary may be damaged",
                skipped.len()
            ))
        }));
        Ok(Bpe {
            vocab,
            merges: Arc::new(merges),
            ..Bpe::default()
        })
    }

    fn bert(&self) -> Result<Spec> {
        let lowercase = self.header.flag_or("normalizer.lowercase", true)?;
        let strip_accents = self.header.flag_or("normalizer.strip_accents", lowercase)?;
        let normalizer = BertNormalizer {
            strip_accents: (strip_accents != lowercase).then_some(strip_accents),
            lowercase,
            ..parts::BERT_NORMALIZER
        };
        let model = WordPiece {
            // llama.cpp has no limit on a word's length.
            max_input_chars_per_word: u32::MAX as usize,
            ..parts::word_piece(Arc::clone(&self.pieces.vocab), self.required("unknown")?.0)
        };
        let template = parts::classify(self.required("bos")?, self.required("seperator")?);
        Ok(Spec {
            post_processor: Some(template),
            ..parts::bert(model, normalizer)
        })
    }

    fn t5(&self) -> Result<Spec> {
        let charsmap = self
            .header
            .bytes("precompiled_charsmap")?
            .unwrap_or_default();
        if !charsmap.is_empty() {
            check_charsmap(charsmap)
                .map_err(|error| Header::error("precompiled_charsmap", error))?;
        }
        let remove_extra_whitespaces = self.header.flag_or("remove_extra_whitespaces", false)?;
        // llama.cpp marks the start of every word when it removes extra whitespace.
        let add_dummy_prefix =
            self.header.flag_or("add_space_prefix", false)? || remove_extra_whitespaces;
        let rules = SentencePieceNormalizer {
            charsmap: charsmap.into(),
            add_dummy_prefix,
            remove_extra_whitespaces,
            escape_whitespaces: true,
            ..SentencePieceNormalizer::default()
        };
        let unk_id = Some(self.required("unknown")?.1);
        let model = Unigram {
            unk_id,
            byte_fallback: false,
            ..self.pieces.unigram()
        };
        Ok(Spec {
            normalizer: Some(Normalizer::SentencePiece(Arc::new(rules))),
            decoder: Some(parts::unmark_spaces(add_dummy_prefix)),
            ..Spec::new(Model::Unigram(model))
        })
    }

    fn metadata(&self) -> Result<Metadata> {
        let is_bert = self.family == Family::Bert;
        let architecture = self
            .header
            .string("general.architecture")?
            .unwrap_or_default();
        let max_length = self
            .header
            .number(&format!("{architecture}.context_length"))?;
        let mut metadata = Metadata {
            bos_token: self.text("bos")?,
            eos_token: self.text("eos")?,
            pad_token: self.text("padding")?,
            unk_token: self.text("unknown")?,
            sep_token: self.text("seperator")?,
            cls_token: self.text(if is_bert { "bos" } else { "cls" })?,
            mask_token: self.text("mask")?,
            max_length: max_length.map(|length| length as u64),
            ..Metadata::default()
        };
        for role in ["eos", "eot", "eom"] {
            metadata.add_stop_ids(self.token(role)?.map(|(_, id)| id));
        }
        for key in self.header.keys() {
            let name = match key.strip_prefix(CHAT_TEMPLATE) {
                Some("") => Some(Metadata::DEFAULT_TEMPLATE),
                rest => rest.and_then(|rest| rest.strip_prefix('.')),
            };
            let Some(name) = name else { continue };
            let source = self.header.string(key)?.unwrap_or_default();
            metadata.chat_templates.insert(name.into(), source.into());
        }
        Ok(metadata)
    }
}
