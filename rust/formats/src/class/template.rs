//! The tokens that a class puts around a text.

use super::{ClassTemplate, TokenizerClass};
use crate::config::Config;
use crate::languages;
use crate::parts::{self, TextAndId};
use brisktok_core::spec::{self, PostProcessor, SequenceId, Spec, TemplatePiece};
use brisktok_core::{Error, Result};

pub fn post_processor(
    class: &TokenizerClass,
    spec: &Spec,
    config: &Config,
) -> Result<Option<PostProcessor>> {
    let role = |name: &str| config.token(&format!("{name}_token"), spec);
    let template = match class.template {
        ClassTemplate::None => return Ok(None),
        ClassTemplate::BosAndEos { bos } => return bos_and_eos(spec, config, bos),
        ClassTemplate::BosIfAsked if !config.flag_or("add_bos_token", false)? => return Ok(None),
        ClassTemplate::BosIfAsked => filled("bos A", "bos A B:1", role)?,
        ClassTemplate::Fixed(single, pair) => filled(single, pair, role)?,
        ClassTemplate::Roberta => PostProcessor::Roberta {
            cls: role("cls")?,
            sep: role("sep")?,
            trim_offsets: config.flag_or("trim_offsets", true)?,
            add_prefix_space: config.flag_or("add_prefix_space", false)?,
        },
        ClassTemplate::Clip => PostProcessor::Roberta {
            cls: role("bos")?,
            sep: role("eos")?,
            trim_offsets: false,
            add_prefix_space: false,
        },
        ClassTemplate::Whisper => whisper(spec, config)?,
        ClassTemplate::Language { default, is_first } => {
            let code = config.get("src_lang", |code| code.string())?;
            let language = required(spec, code.as_deref().unwrap_or(default), "src_lang")?;
            let token = |name: &str| match name {
                "language" => Ok(language.clone()),
                _ => role(name),
            };
            match is_first && !config.flag_or("legacy_behaviour", false)? {
                true => filled("language A eos", "language A B eos", token)?,
                false => filled("A eos language", "A B eos language", token)?,
            }
        }
    };
    Ok(Some(template))
}

/// The template that `add_bos_token`, whose default is `bos`, and `add_eos_token` ask for.
pub fn bos_and_eos(spec: &Spec, config: &Config, bos: bool) -> Result<Option<PostProcessor>> {
    let token = |role: &str, default| -> Result<Option<TextAndId>> {
        let is_wanted = config.flag_or(&format!("add_{role}"), default)?;
        is_wanted.then(|| config.token(role, spec)).transpose()
    };
    let before = token("bos_token", bos)?;
    let after = token("eos_token", false)?;
    Ok(parts::surround(before.as_slice(), after.as_slice()))
}

/// A template from its two patterns. `token` gives the token for each name in them.
fn filled(
    single: &str,
    pair: &str,
    token: impl Fn(&str) -> Result<TextAndId>,
) -> Result<PostProcessor> {
    let mut special_tokens = std::collections::BTreeMap::new();
    let mut piece = |word: &str| {
        let (name, type_id) = word.split_once(':').unwrap_or((word, "0"));
        let type_id = type_id.parse().unwrap_or_default();
        let text = |id| TemplatePiece::Sequence { id, type_id };
        Ok(match name {
            "A" => text(SequenceId::A),
            "B" => text(SequenceId::B),
            _ => parts::token_piece(&token(name)?, type_id, &mut special_tokens),
        })
    };
    let single = single.split(' ').map(&mut piece).collect::<Result<_>>()?;
    let pair = pair.split(' ').map(&mut piece).collect::<Result<_>>()?;
    Ok(PostProcessor::Template(spec::Template {
        single,
        pair,
        special_tokens,
    }))
}

fn required(spec: &Spec, text: &str, setting: &str) -> Result<TextAndId> {
    let id = spec.token_to_id(text).ok_or_else(|| {
        Error::malformed(format!(
            "{setting} needs the token {text:?}, which the vocabulary lacks; correct \
             tokenizer_config.json, or copy the model's added_tokens.json beside it"
        ))
    })?;
    Ok((text.into(), id))
}

/// Whisper's prompt, which names the language and the task if the config does.
fn whisper(spec: &Spec, config: &Config) -> Result<PostProcessor> {
    let language = config.get("language", |name| {
        languages::whisper_code(name.str()?)
            .ok_or_else(|| name.expected("a language's code or name"))
    })?;
    let tasks = ["transcribe", "translate"].map(|task| (task, task));
    let names = [
        Some("startoftranscript"),
        language,
        config.get("task", |task| task.one_of(&tasks))?,
        (!config.flag_or("predict_timestamps", false)?).then_some("notimestamps"),
    ];
    let prompt = names.into_iter().flatten().collect::<Vec<_>>().join(" ");
    let token = |name: &str| match name {
        "eos" => config.token("eos_token", spec),
        _ => required(spec, &format!("<|{name}|>"), "Whisper's prompt"),
    };
    let single = format!("{prompt} A eos");
    filled(&single, &format!("{prompt} A B:1 eos:1"), token)
}
