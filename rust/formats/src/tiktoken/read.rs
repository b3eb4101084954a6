//! Reading ranks, to encode as `tiktoken` does with every special token allowed.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::known;
use crate::common::ranks::Ranks;
use crate::rust_regex::pre_tokenizer;
use crate::{Finding, Loaded, Metadata, ReadOptions, file, json, parts};
use brisktok_core::spec::{Normalizer, Spec};
use brisktok_core::{Error, Result};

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
    file::parse_text(&sidecar, |text| {
        let fields = json::parse(text)?;
        let root = json::JsonNode::root(&fields, "");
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
    let lines = text.lines().zip(1..);
    for (line, number) in lines.filter(|(line, _)| !line.trim_ascii().is_empty()) {
        let entry = parse_line(line).ok_or_else(|| {
            Error::malformed("expected a token in base64 and its rank; the file may be cut short")
        });
        let inserted = entry.and_then(|(token, rank)| ranks.insert(token, rank));
        inserted.map_err(|error| error.at(format_args!("line {number}")))?;
    }
    let known = known::recognize(ranks.vocab());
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
                ranks.vocab().len()
            )));
        }
    };
    let special = options.special_tokens.clone();
    let special = special.or_else(|| Some(known?.special_tokens()));
    let normalizer = nfc.then_some(Normalizer::Nfc);
    let spec = Spec {
        normalizer,
        ..ranks.into_spec(pre_tokenizer, special.unwrap_or_default())?
    };
    let find = |names: &[&str]| {
        let found = names.iter().find(|it| spec.added_tokens.id(it).is_some());
        found.map(|&name| name.to_owned())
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
        findings: Vec::from_iter(assumed.map(Finding::assumed)),
        ..Loaded::new(spec, super::NAME)
    })
}
