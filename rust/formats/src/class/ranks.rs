//! Files that say how text is split and little else: tiktoken's ranks, and the files of a class
//! that only a model's own code defines.

use std::path::Path;

use super::sentencepiece::match_special_tokens;
use super::{ClassTemplate, TokenizerClass, template, tokens};
use crate::config::Config;
use crate::parts::regex::KIMI;
use crate::{Finding, Loaded, ReadOptions, file, tiktoken};
use brisktok_core::Result;
use brisktok_core::spec::AddedToken;

/// Kimi keeps this many ids after its ranks for special tokens.
const KIMI_RESERVED: u32 = 256;

pub fn kimi(path: &Path, config: &Config, options: &ReadOptions) -> Result<Loaded> {
    let options = ReadOptions {
        pattern: options.pattern.clone().or(Some(KIMI.into())),
        special_tokens: options.special_tokens.clone().or(Some(Vec::new())),
        ..options.clone()
    };
    let mut loaded = file::parse_text(path, |text| tiktoken::read(text, &options))?;
    let spec = &mut loaded.spec;
    let first = spec.model.vocab().len() as u32;
    let reserved = |id| AddedToken::new(format!("<|reserved_token_{id}|>"), true);
    let free = (first..first + KIMI_RESERVED).filter(|&id| spec.token(id).is_none());
    let listed = free.map(|id| (id, reserved(id))).collect();
    tokens::place(spec, &listed)?;
    tokens::add_for_raw_text(spec, config)?;
    Ok(loaded)
}

/// Gives a SentencePiece, tiktoken or tekken file the tokens and the template of its config.
pub fn configure(class: &TokenizerClass, loaded: &mut Loaded, config: &mut Config) -> Result<()> {
    if !config.exists() {
        return Ok(());
    }
    let spec = &mut loaded.spec;
    // The config may ask for these, and leave their names to the file.
    for (role, token) in [
        ("bos_token", &loaded.metadata.bos_token),
        ("eos_token", &loaded.metadata.eos_token),
    ] {
        if let Some(token) = token {
            config.set_default(role, token);
        }
    }
    match_special_tokens(spec);
    config.match_raw_text();
    tokens::add_at_listed_ids(spec, config)?;
    let adds_bos = class.template == ClassTemplate::BosAndEos { bos: true }
        || loaded.format == crate::tekken::NAME;
    let is_stated = config
        .flag("add_bos_token")?
        .or(config.flag("add_eos_token")?)
        .is_some();
    if is_stated || adds_bos {
        spec.post_processor = template::bos_and_eos(spec, config, adds_bos)?;
    } else if class.is_remote && loaded.format == crate::sentencepiece::NAME {
        loaded.findings.push(Finding::assumed(format!(
            "{} is the model's own code, and the config doesn't say what it puts around a \
                 text, so nothing is added; set add_bos_token in tokenizer_config.json to say",
            TokenizerClass::name_in(config)
        )));
    }
    Ok(())
}
