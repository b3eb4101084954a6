//! A class's special tokens, and adding those and the config's to a spec.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::{Edit, TokenizerClass, Unnamed};
use crate::config::Config;
use crate::merges::merged_ids;
use crate::parts::{added_token, vocab_of};
use brisktok_core::Result;
use brisktok_core::spec::{AddedToken, AddedTokens, Model, Spec, Vocab, WordLevel, WordPiece};

/// The most sentinels that a config may ask for. Real models have up to a few thousand.
const MAX_SENTINELS: u32 = 1 << 16;

/// Gives the roles that a config leaves out those of the class's tokens that it `keeps`.
pub fn name_roles(class: &TokenizerClass, config: &mut Config, keeps: impl Fn(&str) -> bool) {
    let defaults = class.roles.split(' ').filter_map(|row| row.split_once('='));
    for (roles, token) in defaults.filter(|(_, token)| keeps(token)) {
        for role in roles.split(',') {
            config.set_default(&format!("{role}_token"), token);
        }
    }
}

/// Completes a config with all the special tokens of the class.
pub fn name_all(class: &TokenizerClass, config: &mut Config) -> Result<()> {
    name_roles(class, config, |_| true);
    for role in class.stripping.split_whitespace() {
        let name = format!("{}_token", role.trim_matches(['<', '>']));
        config.strip_around(&name, role.starts_with('<'), role.ends_with('>'));
    }
    let has_sentinels = config
        .special_tokens()
        .any(|token| token.contains("<extra_id_"));
    match class.unnamed {
        Unnamed::Unless(_) if config.lists_unnamed() => {}
        Unnamed::Sentinels(_) if has_sentinels => {}
        Unnamed::Always(list) | Unnamed::Unless(list) => {
            config.add_unnamed(list.split_whitespace())
        }
        Unnamed::Sentinels(_) => config.add_unnamed(sentinels(class, config)?),
        Unnamed::Pegasus => name_reserved(config)?,
    }
    Ok(())
}

/// Pegasus numbers its reserved tokens from 2, or on from the config's list, which ends one sooner.
fn name_reserved(config: &mut Config) -> Result<()> {
    let offset = count_or(config, "offset", 103)? as usize;
    let has_list = config.lists_unnamed();
    if let Some(mask) = config.token_or("mask_token_sent", "<mask_1>")? {
        config.lead_unnamed(&mask);
    }
    let numbers = match has_list {
        true => config.unnamed_count()..offset.saturating_sub(1),
        false => 2..offset,
    };
    config.add_unnamed(numbers.map(|number| format!("<unk_{number}>")));
    Ok(())
}

fn count_or(config: &Config, key: &str, default: u32) -> Result<u32> {
    let count = config.get(key, |count| match count.whole()? {
        count @ ..=MAX_SENTINELS => Ok(count),
        _ => Err(count.expected(format_args!("at most {MAX_SENTINELS}"))),
    })?;
    Ok(count.unwrap_or(default))
}

/// The text that a class takes as a request to fill in code.
pub fn fill_token(class: &TokenizerClass, config: &Config) -> Result<Option<String>> {
    match class.edit {
        Edit::Infilling => config.token_or("fill_token", "<FILL_ME>"),
        _ => Ok(None),
    }
}

/// For a class that lowercases a text before it looks for added tokens.
#[cfg(feature = "formats")]
pub fn match_any_case(spec: &mut Spec) {
    spec.class_rules.any_case = spec.added_tokens.iter().any(|(_, token)| {
        let text = &token.content;
        !token.normalized && text.to_lowercase() == *text && text.to_uppercase() != *text
    });
}

pub fn sentinels(class: &TokenizerClass, config: &Config) -> Result<Vec<String>> {
    let Unnamed::Sentinels(default) = class.unnamed else {
        return Ok(Vec::new());
    };
    let numbers = 0..count_or(config, "extra_ids", default)?;
    Ok(numbers
        .map(|number| format!("<extra_id_{number}>"))
        .collect())
}

/// Gives a config's listed tokens their ids, then adds its special tokens.
#[cfg(feature = "formats")]
pub fn add_at_listed_ids(spec: &mut Spec, config: &Config) -> Result<()> {
    let listed = config.listed_tokens().into_iter();
    let listed = listed.map(|(id, token)| (id, as_added_again(spec, token)));
    place(spec, &listed.collect())?;
    add_named(spec, config, &config.settled_tokens())
}

/// As [`add_at_listed_ids`], with every token matching the text as it is given.
#[cfg(feature = "formats")]
pub fn add_for_raw_text(spec: &mut Spec, config: &Config) -> Result<()> {
    let mut config = config.clone();
    config.match_raw_text();
    add_at_listed_ids(spec, &config)
}

/// In transformers, a token that is added again takes its new flags, but is still found in the raw
/// text if it was before.
pub fn as_added_again(spec: &Spec, mut token: AddedToken) -> AddedToken {
    token.normalized &= added_token(spec, &token.content).is_none_or(|old| old.normalized);
    token
}

/// Adds the special tokens that `spec` lacks. One with flags of its own also replaces what `spec`
/// has, unless the files name it and it is `settled`.
pub fn add_named(spec: &mut Spec, config: &Config, settled: &HashSet<&str>) -> Result<()> {
    let mut seen = HashSet::default();
    let tokens: Vec<_> = (config.named_tokens())
        .filter(|named| {
            let text = named.token.content.as_str();
            let replaces = named.has_flags && (named.is_default || !settled.contains(text));
            seen.insert(text) && (replaces || spec.added_tokens.id(text).is_none())
        })
        .map(|named| as_added_again(spec, named.token.clone()))
        .collect();
    spec.add_tokens(tokens)?;
    if let Some(splits) = config.flag("split_special_tokens")? {
        spec.split_special_tokens = splits;
        spec.saves_split_special_tokens = splits;
    }
    Ok(())
}

/// Puts each token at its id, in the place of any added token with that id or that text.
pub fn place(spec: &mut Spec, listed: &BTreeMap<u32, AddedToken>) -> Result<()> {
    let texts: HashSet<_> = listed.values().map(|token| &token.content).collect();
    let kept = (spec.added_tokens.with_aliases())
        .filter(|(id, token)| !listed.contains_key(id) && !texts.contains(&token.content));
    let mut added = AddedTokens::default();
    for (id, token) in kept.chain(listed.iter().map(|(&id, token)| (id, token))) {
        if !token.content.is_empty() {
            added.insert_or_alias(id, token.clone())?;
        }
    }
    if added.need_their_ids(spec.model.vocab()) {
        rename(Arc::make_mut(&mut spec.model), &added)?;
    }
    spec.added_tokens = Arc::new(added);
    Ok(())
}

/// Makes the vocabulary agree with the added tokens, wherever that changes no other text's ids.
/// A placeholder then loses its old name, and a standard tokenizer.json can hold a gap.
fn rename(model: &mut Model, added: &AddedTokens) -> Result<()> {
    let old = Arc::clone(model.vocab());
    let merged: HashSet<u32> = match model {
        Model::Bpe(model) => merged_ids(model).collect(),
        _ => HashSet::default(),
    };
    let is_spare = |id| {
        let is_letter = |text: &str| text.parse::<char>().is_ok() || text.starts_with("<0x");
        !merged.contains(&id) && !old.token(id).is_some_and(is_letter)
    };
    let names: HashMap<u32, &str> = (added.iter())
        .filter(|&(id, token)| old.id(&token.content).is_none() && is_spare(id))
        .map(|(id, token)| (id, token.content.as_str()))
        .collect();
    let entries = old
        .iter()
        .map(|(text, id)| (*names.get(&id).unwrap_or(&text), id));
    let renamed = |unk_token: &mut String| {
        if let Some(name) = old.id(unk_token).and_then(|id| names.get(&id)) {
            *unk_token = (*name).into();
        }
    };
    let vocab = match model {
        Model::Unigram(model) => {
            model.vocab = Arc::new(Vocab::from_list(entries.map(|(text, _)| text))?);
            if let Some(scoring) = model.sentencepiece.as_mut().map(Arc::make_mut) {
                let ids = names.keys().filter(|&&id| old.token(id).is_some());
                scoring.unmatched.extend(ids);
                scoring.unmatched.sort_unstable();
                scoring.unmatched.dedup();
            }
            return Ok(());
        }
        Model::Bpe(model) => {
            model.unk_token.iter_mut().for_each(renamed);
            &mut model.vocab
        }
        Model::WordPiece(WordPiece {
            unk_token, vocab, ..
        })
        | Model::WordLevel(WordLevel { unk_token, vocab }) => {
            renamed(unk_token);
            vocab
        }
    };
    // Only these are sure to be cut out of the text first, and to decode as they are written.
    let past_the_end = added.iter().filter(|&(id, token)| {
        let is_plain = token.content.bytes().all(|byte| byte.is_ascii_graphic());
        token.special && is_plain && names.contains_key(&id) && old.token(id).is_none()
    });
    let past_the_end = past_the_end.map(|(id, token)| (&*token.content, id));
    *vocab = Arc::new(vocab_of(entries.chain(past_the_end))?);
    Ok(())
}
