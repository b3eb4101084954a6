//! Reading a tekken file, to encode as `mistral-common` does.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;

use crate::common::ranks::Ranks;
use crate::json::{JsonNode, syntax_error};
use crate::parts::{self, TextAndId};
use crate::rust_regex::pre_tokenizer;
use crate::{Loaded, Metadata};
use brisktok_core::Result;
use brisktok_core::limits::MAX_RESERVED_TOKENS;
use brisktok_core::spec::Spec;

/// The special tokens of files up to version 7, which don't list them.
const EARLY_SPECIAL_TOKENS: &str = "<unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] \
    [/AVAILABLE_TOOLS] [TOOL_RESULTS] [/TOOL_RESULTS] [TOOL_CALLS] [IMG] <pad> [IMG_BREAK] \
    [IMG_END] [PREFIX] [MIDDLE] [SUFFIX] [SYSTEM_PROMPT] [/SYSTEM_PROMPT] [TOOL_CONTENT]";

#[derive(Deserialize)]
struct File<'a> {
    config: Value,
    #[serde(borrow)]
    vocab: Vec<RankedToken<'a>>,
    #[serde(default)]
    special_tokens: Value,
}

#[derive(Deserialize)]
struct RankedToken<'a> {
    rank: usize,
    #[serde(borrow)]
    token_bytes: Cow<'a, str>,
}

pub(crate) fn read(json: &str) -> Result<Loaded> {
    let file: File<'_> = serde_json::from_str(json).map_err(|error| syntax_error(&error))?;
    let config = JsonNode::root(&file.config, "config");
    let list = JsonNode::root(&file.special_tokens, "special_tokens");
    let special = special_tokens(&config, &list)?;
    let size = config.get("default_vocab_size");
    let ordinary = size.whole::<usize>()?.checked_sub(special.len());
    let entries = ordinary
        .and_then(|count| file.vocab.get(..count))
        .ok_or_else(|| {
            let least = special.len();
            let most = special.len() + file.vocab.len();
            size.expected(format_args!(
                "a size from {least} to {most}, which the file's tokens fill"
            ))
        })?;

    let mut ranks = Ranks::default();
    for (rank, entry) in entries.iter().enumerate() {
        let inserted = match entry.rank {
            found if found == rank => {
                ranks.insert(&entry.token_bytes, (special.len() + rank) as u32)
            }
            found => Err(brisktok_core::Error::malformed(format!(
                "has the rank {found}; list tokens in order"
            ))),
        };
        inserted.map_err(|error| error.at(format_args!("vocab[{rank}]")))?;
    }
    let pattern = config.get("pattern");
    let splitter = pre_tokenizer(pattern.str()?).map_err(|error| pattern.locate(error))?;
    let find = |name: &str| special.iter().find(|(token, _)| token == name).cloned();
    let text_of = |name| find(name).map(|(token, _)| token);
    let metadata = Metadata {
        bos_token: text_of("<s>"),
        eos_token: text_of("</s>"),
        pad_token: text_of("<pad>"),
        unk_token: text_of("<unk>"),
        ..Metadata::default()
    };
    let spec = Spec {
        post_processor: parts::surround(find("<s>").as_slice(), &[]),
        split_special_tokens: true,
        saves_split_special_tokens: true,
        ..ranks.into_spec(splitter, special)?
    };
    Ok(Loaded {
        metadata,
        ..Loaded::new(spec, super::NAME)
    })
}

/// The listed tokens, then fillers up to the reserved count.
fn special_tokens(config: &JsonNode<'_>, list: &JsonNode<'_>) -> Result<Vec<TextAndId>> {
    let version = config.get("version").str()?.trim_start_matches('v');
    let is_early = version.parse::<u32>().is_ok_and(|version| version <= 7);
    let mut tokens = match list.value() {
        None if is_early => (EARLY_SPECIAL_TOKENS.split(' ').map(str::to_owned).zip(0..)).collect(),
        _ => {
            list.list(|entry| Ok((entry.get("token_str").string()?, entry.get("rank").whole()?)))?
        }
    };
    let reserved = config.get("default_num_special_tokens");
    let count = reserved.whole::<usize>()?;
    if !(tokens.len()..=MAX_RESERVED_TOKENS).contains(&count) {
        let least = tokens.len();
        return Err(reserved.expected(format_args!(
            "a count from {least} to {MAX_RESERVED_TOKENS}"
        )));
    }
    tokens.extend((tokens.len() as u32..count as u32).map(|id| (format!("<SPECIAL_{id}>"), id)));
    Ok(tokens)
}
