//! Reading ranks, to encode as `tiktoken` does with every special token allowed.

use std::path::Path;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{known, pre_tokenizer};
use crate::parts::{self, Token};
use crate::{Finding, Format, Loaded, Metadata, ReadOptions, file, json, merges};
use brisktok_core::spec::{AddedToken, AddedTokens, Bpe, Normalizer, PreTokenizer, Spec, Vocab};
use brisktok_core::{Error, Result, byte_level};

/// Tokens in the byte-level alphabet. Each one's id is also its rank.
#[derive(Default)]
pub(crate) struct Ranks {
    pub vocab: Vocab,
    bytes: Vec<u8>,
    spelled: String,
}

impl Ranks {
    pub fn insert(&mut self, base64: &str, id: u32) -> Result<()> {
        self.bytes.clear();
        // Whisper writes its empty token as bare padding.
        BASE64_STANDARD
            .decode_vec(if base64 == "=" { "" } else { base64 }, &mut self.bytes)
            .map_err(|_| {
                Error::invalid(format!(
                    "{base64:.80} is not base64; check that the file is not damaged"
                ))
            })?;
        self.spelled.clear();
        self.spelled
            .extend(self.bytes.iter().map(|&byte| byte_level::char_of(byte)));
        let count = self.vocab.len();
        self.vocab.insert(&self.spelled, id)?;
        if self.vocab.len() == count {
            return Err(Error::invalid(format!(
                "{base64:.80} is listed twice; remove one of them"
            )));
        }
        Ok(())
    }

    pub fn into_spec(self, pre_tokenizer: PreTokenizer, mut special: Vec<Token>) -> Result<Spec> {
        special.sort_by_key(|&(_, id)| id);
        let mut vocab = self.vocab;
        let mut ids: Vec<u32> = vocab.iter().map(|(_, id)| id).collect();
        ids.sort_unstable();
        if let Some(pair) = ids.windows(2).find(|pair| pair[0] == pair[1]) {
            let id = pair[0];
            return Err(Error::invalid(format!(
                "two tokens have the id {id}; give each its own"
            )));
        }
        let derived = merges::derive(&vocab, Some)?;
        if let Some(token) = derived
            .inexpressible
            .first()
            .and_then(|&id| vocab.token(id))
        {
            return Err(Error::invalid(format!(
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
        let (vocab, merges) = (Arc::new(vocab), Arc::new(derived.merges));
        let model = Bpe {
            vocab,
            merges,
            ignore_merges: true,
            ..Bpe::default()
        };
        Ok(Spec {
            added_tokens: Arc::new(added),
            ..parts::byte_level_bpe(model, pre_tokenizer)
        })
    }
}

fn parse_line(line: &str) -> Option<(&str, u32)> {
    let mut fields = line.split_ascii_whitespace();
    let entry = (fields.next()?, fields.next()?.parse().ok()?);
    fields.next().is_none().then_some(entry)
}

pub(crate) fn is_ranks(first_line: &str) -> bool {
    parse_line(first_line).is_some_and(|(token, _)| BASE64_STANDARD.decode(token).is_ok())
}

/// Fills in the options from `NAME.meta.json` beside the ranks, unless a pattern is given.
pub(crate) fn with_sidecar(ranks: &Path, options: &ReadOptions) -> Result<ReadOptions> {
    let sidecar = ranks.with_extension("meta.json");
    if options.pattern.is_some() || !sidecar.is_file() {
        return Ok(options.clone());
    }
    file::parse(&sidecar, |bytes| {
        let fields = json::parse(file::text(bytes)?)?;
        let root = json::Node::root(&fields, "");
        let special = root
            .get("special_tokens")
            .optional(|list| list.entries(|id| id.whole()))?;
        Ok(ReadOptions {
            pattern: Some(root.get("pattern").string()?),
            special_tokens: options.special_tokens.clone().or(special),
            nfc: root
                .get("normalize")
                .optional(|form| form.one_of(&[("NFC", ())]))?
                .is_some(),
        })
    })
}

pub(crate) fn read(text: &str, options: &ReadOptions) -> Result<Loaded> {
    let mut ranks = Ranks::default();
    for (line, number) in text
        .lines()
        .zip(1..)
        .filter(|(line, _)| !line.trim_ascii().is_empty())
    {
        let entry = parse_line(line).ok_or_else(|| {
            Error::invalid("expected a token in base64 and its rank; the file may be cut short")
        });
        let inserted = entry.and_then(|(token, rank)| ranks.insert(token, rank));
        inserted.map_err(|error| error.at(format_args!("line {number}")))?;
    }
    let known = known::recognize(&ranks.vocab);
    let (pre_tokenizer, nfc) = match (&options.pattern, known) {
        (Some(pattern), _) => (
            pre_tokenizer(pattern).map_err(|error| error.at("pattern"))?,
            options.nfc,
        ),
        (None, Some(known)) => (parts::split_into_bytes(&[known.regex]), known.nfc),
        (None, None) => {
            return Err(Error::invalid(format!(
                "these {} tiktoken ranks are not a well-known encoding, and the file doesn't say \
                 how to split text; pass pattern= (tiktoken's pat_str) and any special_tokens=, \
                 or check that the file is whole",
                ranks.vocab.len()
            )));
        }
    };
    let special = options
        .special_tokens
        .clone()
        .or_else(|| Some(known?.special_tokens()));
    let normalizer = nfc.then_some(Normalizer::Nfc);
    let spec = Spec {
        normalizer,
        ..ranks.into_spec(pre_tokenizer, special.unwrap_or_default())?
    };
    let find = |names: &[&str]| {
        names
            .iter()
            .find(|name| spec.added_tokens.id(name).is_some())
            .map(|&name| name.to_owned())
    };
    let metadata = Metadata {
        bos_token: find(&["<|begin_of_text|>", "<|startoftext|>"]),
        eos_token: find(&["<|end_of_text|>", "<|endoftext|>"]),
        ..Metadata::default()
    };
    let assumed = known.and_then(|known| known.assumption);
    let assumed = assumed.filter(|_| options.special_tokens.is_none());
    Ok(Loaded {
        metadata,
        findings: Vec::from_iter(assumed.map(|text| Finding::Assumed(text.into()))),
        ..Loaded::new(spec, Format::Tiktoken)
    })
}
