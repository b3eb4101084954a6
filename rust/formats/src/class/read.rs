//! Reading a model's folder: which of its files a class takes, and what it builds from them.

use std::path::{Path, PathBuf};

#[cfg(feature = "formats")]
use super::{ClassTemplate, characters, marian, ranks, sentencepiece, template};
use super::{Pipeline, TokenizerClass, json, tokens};
use crate::config::{Config, contradictions};
use crate::folder::{TOKENIZER_JSON, best_file};
use crate::format::Formats;
#[cfg(feature = "formats")]
use crate::format::Takes;
use crate::{Finding, Loaded, ReadOptions};
use brisktok_core::{Error, Result};

/// The files that it reads even beside a tokenizer.json, if it has no use for one.
pub fn own_files(class: &TokenizerClass) -> Option<&'static [&'static str]> {
    Some(match class.pipeline {
        Pipeline::Marian => &[super::MARIAN_SOURCE, "vocab.json"],
        Pipeline::Bytes => &[],
        Pipeline::Residues => &["vocab.txt"],
        Pipeline::Ctc => &["vocab.json"],
        Pipeline::Kimi => &["tiktoken.model"],
        _ => return None,
    })
}

/// Builds the model's tokenizer from its folder.
pub fn read_folder(
    class: &TokenizerClass,
    formats: Formats,
    folder: &Path,
    config: &Config,
    options: &ReadOptions,
) -> Result<Loaded> {
    let has = |name: &str| folder.join(name).is_file();
    let mut config = config.clone();
    let own_files = own_files(class);
    let mut loaded = match own_files.filter(|own| own.iter().all(|name| has(name))) {
        Some(own) => {
            tokens::name_all(class, &mut config)?;
            let path = own.first().map(|name| folder.join(name));
            let loaded = read_own(class, path.as_deref().unwrap_or(folder), &config, options)?;
            Loaded { path, ..loaded }
        }
        None => read_best(class, formats, folder, &mut config, options)?,
    };
    loaded
        .findings
        .extend(contradictions(&config, &loaded.spec));
    class.describe(&config, &loaded.spec, &mut loaded.metadata);
    Ok(loaded)
}

/// Whether `spec` would give other ids as the tokenizer.json of `folder` than it does alone.
#[cfg(feature = "export")]
pub fn overrides(folder: &Path, spec: &brisktok_core::spec::Spec) -> Result<bool> {
    use crate::parts::surrounding_ids;

    let mut config = Config::from_folder(folder)?;
    let class = TokenizerClass::of(&config);
    if own_files(class).is_some() {
        return Ok(false);
    }
    let mut read = spec.clone();
    Ok(json::configure(class, &mut read, &mut config).is_err()
        || !read.added_tokens.iter().eq(spec.added_tokens.iter())
        || read.normalizer != spec.normalizer
        || read.pre_tokenizer != spec.pre_tokenizer
        || read.split_special_tokens != spec.split_special_tokens
        || surrounding_ids(read.post_processor.as_ref())
            != surrounding_ids(spec.post_processor.as_ref()))
}

#[cfg(not(feature = "formats"))]
fn read_own(_: &TokenizerClass, path: &Path, config: &Config, _: &ReadOptions) -> Result<Loaded> {
    let problem = format!(
        "{} needs the Cargo feature `formats`",
        TokenizerClass::name_in(config)
    );
    Err(Error::unsupported(problem).at(path.display()))
}

#[cfg(feature = "formats")]
fn read_own(
    class: &TokenizerClass,
    path: &Path,
    config: &Config,
    options: &ReadOptions,
) -> Result<Loaded> {
    let mut loaded = match class.pipeline {
        Pipeline::Kimi => return ranks::kimi(path, config, options),
        Pipeline::Marian => marian::read(path, config),
        Pipeline::Residues => characters::residues(path, config),
        Pipeline::Ctc => characters::ctc(path, config),
        _ => characters::bytes(config),
    }?;
    let template = template::post_processor(class, &loaded.spec, config);
    loaded.spec.post_processor = template.map_err(|error| error.at(path.display()))?;
    Takes::Nothing.check(loaded.format, options)?;
    Ok(loaded)
}

fn read_best(
    class: &TokenizerClass,
    formats: Formats,
    folder: &Path,
    config: &mut Config,
    options: &ReadOptions,
) -> Result<Loaded> {
    let mut findings = Vec::new();
    let path = file_for(class, formats, folder, config, &mut findings)?;
    #[cfg(feature = "formats")]
    if let Pipeline::SentencePiece(pieces) = class.pipeline
        && let Some(file) = sentencepiece::open(&path)?
    {
        Takes::Nothing.check(crate::sentencepiece::NAME, options)?;
        tokens::name_all(class, config)?;
        let loaded = sentencepiece::build(class, file, pieces, config);
        let mut loaded = loaded.map_err(|error| error.at(path.display()))?;
        loaded.findings.extend(findings);
        loaded.path = Some(path);
        return Ok(loaded);
    }
    let loaded = formats.read_file(&path, options, config);
    // Whatever is wrong with the file, mending it would not help.
    let is_lost = class.is_refused() && !path.ends_with(TOKENIZER_JSON);
    let mut loaded = loaded.map_err(|error| match is_lost {
        true => class.refusal(config).at(folder.display()),
        false => error,
    })?;
    let configured = configure(class, &mut loaded, config);
    configured.map_err(|error| error.at(folder.display()))?;
    loaded.findings.extend(findings);
    loaded.path = Some(path);
    Ok(loaded)
}

fn file_for(
    class: &TokenizerClass,
    formats: Formats,
    folder: &Path,
    config: &Config,
    findings: &mut Vec<Finding>,
) -> Result<PathBuf> {
    let usual = match class.pipeline {
        Pipeline::WordPiece => "vocab.txt",
        Pipeline::ByteLevel { .. } | Pipeline::Clip => "vocab.json",
        Pipeline::SentencePiece(pieces) => pieces.file,
        _ => TOKENIZER_JSON,
    };
    let names = [config.versioned_file().unwrap_or(TOKENIZER_JSON), usual];
    if let Some(name) = names.iter().find(|name| folder.join(name).is_file()) {
        return Ok(folder.join(name));
    }
    let best = best_file(formats, folder, findings);
    let is_whole = |path: &Path| {
        path.extension()
            .is_some_and(|end| end == "gguf" || end == "mtok")
    };
    if best.as_deref().is_ok_and(is_whole) {
        return best;
    }
    let mut own = own_files(class).unwrap_or_default().iter();
    match own.find(|name| !folder.join(name).is_file()) {
        Some(name) => Err(Error::malformed(format!(
            "{} needs {name}, which is missing; copy it from the model",
            TokenizerClass::name_in(config)
        ))
        .at(folder.display())),
        None if best.is_err() && class.is_refused() => {
            Err(class.refusal(config).at(folder.display()))
        }
        None => best,
    }
}

/// Applies the config to a file that was read as its format means it.
fn configure(class: &TokenizerClass, loaded: &mut Loaded, config: &mut Config) -> Result<()> {
    match loaded.format {
        crate::json::NAME | crate::json::NAME_2 => json::configure(class, &mut loaded.spec, config),
        #[cfg(feature = "formats")]
        bare if super::BARE_FORMATS.contains(&bare) => {
            // These classes fall back to ranks, as Llama 3's first folders need.
            let takes_ranks = matches!(class.template, ClassTemplate::BosAndEos { .. });
            let is_taken = class.pipeline == Pipeline::AsStored
                || bare == crate::tekken::NAME
                || (bare == crate::tiktoken::NAME && takes_ranks);
            match is_taken {
                true => ranks::configure(class, loaded, config),
                false => Err(class.refusal(config)),
            }
        }
        _ => Ok(()),
    }
}
