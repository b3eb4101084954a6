//! Signs that a tokenizer is damaged, or will surprise its user.

use foldhash::HashSet;
use serde::Serialize;

use crate::merges::subword_prefix;
use crate::writing::{Merging, examples};
use brisktok_core::spec::{Bpe, Decoder, Model, Pattern, PostProcessor, Spec};
use brisktok_core::{Engine, Result, Text, byte_level};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Health {
    pub severity: Severity,
    /// A fixed name for the check, such as `missing_bytes`.
    pub check: &'static str,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Ordinary text is encoded wrongly, or not at all.
    Error,
    /// Some text is lost, or other tools will disagree about it.
    Warning,
    /// Harmless, and common in healthy tokenizers.
    Note,
}

impl Health {
    pub(super) fn new(severity: Severity, check: &'static str, message: String) -> Self {
        Self {
            severity,
            check,
            message,
        }
    }
}

pub(super) fn check(tokenizer: &Engine) -> Result<Vec<Health>> {
    let spec = tokenizer.spec();
    let found = [
        missing_whitespace(spec),
        missing_bytes(spec),
        missing_unknown(spec),
        shared_ids(spec),
        wrong_fixed_ids(spec),
        unreachable_entries(tokenizer)?,
    ];
    Ok(found.into_iter().flatten().collect())
}

fn missing_whitespace(spec: &Spec) -> Option<Health> {
    let expected = if spec.is_byte_level() {
        vec![
            ("space", byte_level::spell(b" ")),
            ("newline", byte_level::spell(b"\n")),
        ]
    } else {
        vec![("space", space_marker(spec)?)]
    };
    let vocab = spec.model.vocab();
    let missing = expected.iter().filter(|(_, it)| vocab.id(it).is_none());
    let missing = Vec::from_iter(missing.map(|(name, token)| format!("{name} ({token:?})")));
    let message = format!(
        "there is no token for {}. That is the mark of a vocabulary converted from another \
         encoding, as by `iconv -f GBK`; the original was UTF-8 already, however garbled it \
         looked, so get it again",
        missing.join(" or ")
    );
    (!missing.is_empty()).then(|| Health::new(Severity::Error, "missing_whitespace", message))
}

/// What stands for a space in the tokens, going by what the decoder turns into one.
fn space_marker(spec: &Spec) -> Option<String> {
    let mut steps = spec.decoder.iter().flat_map(Decoder::steps);
    steps.find_map(|step| match step {
        Decoder::Metaspace(settings) => Some(settings.replacement.into()),
        Decoder::Replace {
            pattern: Pattern::Literal(marker),
            content,
        } if content == " " => Some(marker.clone()),
        _ => None,
    })
}

fn missing_bytes(spec: &Spec) -> Option<Health> {
    if !spec.is_byte_level() && !spec.model.has_byte_fallback() {
        return None;
    }
    let missing = spec.missing_bytes();
    let message = format!(
        "{} bytes have no token, so text with them loses characters: {}",
        missing.len(),
        examples(&missing)?
    );
    Some(Health::new(Severity::Warning, "missing_bytes", message))
}

fn missing_unknown(spec: &Spec) -> Option<Health> {
    let token = spec.model.unk_token()?;
    let message = format!(
        "the unknown token {token:?} is not in the vocabulary, so text that needs it is refused"
    );
    let is_missing = spec.model.vocab().id(token).is_none();
    is_missing.then(|| Health::new(Severity::Warning, "missing_unknown", message))
}

fn shared_ids(spec: &Spec) -> Option<Health> {
    let added = spec
        .added_tokens
        .iter()
        .map(|(id, token)| (token.content.as_str(), id));
    let mut tokens: Vec<_> = spec.model.vocab().iter().chain(added).collect();
    tokens.sort_unstable_by_key(|&(token, id)| (id, token));
    tokens.dedup();
    let sharing = tokens
        .chunk_by(|one, other| one.1 == other.1)
        .filter(|same| same.len() > 1);
    let listed = examples(sharing.flatten().map(|(token, _)| token))?;
    let message = format!("some tokens share an id, so decoding confuses them: {listed}");
    Some(Health::new(Severity::Warning, "shared_ids", message))
}

/// The post-processor and the padding name their tokens by both text and id.
fn wrong_fixed_ids(spec: &Spec) -> Option<Health> {
    let mut fixed = Vec::new();
    for step in spec.post_processor.iter().flat_map(PostProcessor::steps) {
        match step {
            PostProcessor::Template(template) => {
                for special in template.special_tokens.values() {
                    fixed.extend(special.tokens.iter().zip(special.ids.iter().copied()));
                }
            }
            PostProcessor::Bert { sep, cls } | PostProcessor::Roberta { sep, cls, .. } => {
                fixed.extend([(&cls.0, cls.1), (&sep.0, sep.1)]);
            }
            _ => {}
        }
    }
    if let Some(padding) = &spec.padding {
        fixed.push((&padding.pad_token, padding.pad_id));
    }
    fixed.retain(|&(token, id)| spec.token_to_id(token) != Some(id));
    let listed = examples(fixed.iter().map(|(token, _)| token))?;
    let message = format!(
        "the post-processor or the padding disagrees with the vocabulary on the id of {listed}"
    );
    Some(Health::new(Severity::Warning, "wrong_fixed_ids", message))
}

fn unreachable_entries(tokenizer: &Engine) -> Result<Option<Health>> {
    let spec = tokenizer.spec();
    let unreachable = match &*spec.model {
        Model::Bpe(model) if model.ignore_merges => Vec::new(),
        Model::Bpe(model) if model.affix().is_some() => never_merged(spec, model)?,
        Model::Bpe(model) => Merging::new(spec, model).unreachable,
        Model::Unigram(_) => entries_where(spec, |token, id| {
            let is_byte = brisktok_core::decode::fallback_byte(token).is_some();
            let path = tokenizer.tokenize_word(token).unwrap_or_default();
            Ok(!is_byte && !matches!(path[..], [(only, ..)] if only == id))
        })?,
        Model::WordPiece(model) => entries_where(spec, |token, _| {
            // A continuation needs something to continue.
            let rest = token.strip_prefix(&model.continuing_subword_prefix);
            let word = rest.map_or_else(|| token.to_owned(), |rest| format!("0{rest}"));
            Ok(token != model.unk_token && !is_whole_word(tokenizer, &word)?)
        })?,
        Model::WordLevel(model) => entries_where(spec, |token, _| {
            Ok(token != model.unk_token && !is_whole_word(tokenizer, token)?)
        })?,
    };
    Ok(examples(&unreachable).map(|listed| {
        let message = format!(
            "no text gives {} of the entries: {listed}",
            unreachable.len()
        );
        Health::new(Severity::Note, "unreachable_entries", message)
    }))
}

/// The entries that pass `test` and aren't added tokens.
fn entries_where(spec: &Spec, test: impl Fn(&str, u32) -> Result<bool>) -> Result<Vec<&str>> {
    let mut entries = Vec::new();
    for (token, id) in spec.model.vocab().iter_by_id() {
        if spec.added_tokens.id(token).is_none() && test(token, id)? {
            entries.push(token);
        }
    }
    Ok(entries)
}

fn never_merged<'a>(spec: &'a Spec, model: &Bpe) -> Result<Vec<&'a str>> {
    let merged: HashSet<u32> = model.merges.iter().map(|merge| merge.merged).collect();
    let suffix = model.end_of_word_suffix.as_deref().unwrap_or_default();
    entries_where(spec, |token, id| {
        let bare = token.strip_prefix(subword_prefix(model)).unwrap_or(token);
        let is_long = bare.strip_suffix(suffix).unwrap_or(bare).chars().count() > 1;
        Ok(is_long && !merged.contains(&id) && model.unk_token.as_deref() != Some(token))
    })
}

/// Whether the model sees `text` just as it is, and not normalized or split.
fn is_whole_word(tokenizer: &Engine, text: &str) -> Result<bool> {
    let spec = tokenizer.spec();
    if spec.is_byte_level() || space_marker(spec).is_some() {
        return Ok(true); // Such entries aren't spelled as the text is.
    }
    let mut is_whole = false;
    tokenizer.for_each_word(Text::from(text), &mut |word| is_whole |= word == text)?;
    Ok(is_whole)
}
