//! Reading a model's folder: which of its files a class takes, and what it builds from them.

use std::path::{Path, PathBuf};

use super::{Class, Pipeline};
#[cfg(feature = "formats")]
use super::{Template, characters, marian, ranks, sentencepiece};
use crate::config::Config;
use crate::folder::{TOKENIZER_JSON, best_file};
use crate::format::Formats;
use crate::loaded::Takes;
use crate::{Finding, Loaded, ReadOptions, json};
use brisktok_core::{Error, Result};

impl Class {
    /// The files that it reads even beside a tokenizer.json, if it has no use for one.
    pub fn own_files(&self) -> Option<&'static [&'static str]> {
        Some(match self.pipeline {
            Pipeline::Marian => &[super::MARIAN_SOURCE, "vocab.json"],
            Pipeline::Bytes => &[],
            Pipeline::Residues => &["vocab.txt"],
            Pipeline::Ctc => &["vocab.json"],
            Pipeline::Kimi => &["tiktoken.model"],
            _ => return None,
        })
    }

    /// Builds the model's tokenizer from its folder.
    pub fn read(
        &self,
        formats: Formats,
        folder: &Path,
        config: &Config,
        options: &ReadOptions,
    ) -> Result<Loaded> {
        let has = |name: &str| folder.join(name).is_file();
        let mut config = config.clone();
        let own_files = self.own_files();
        let mut loaded = match own_files.filter(|own| own.iter().all(|name| has(name))) {
            Some(own) => {
                self.name_tokens(&mut config)?;
                let path = own.first().map(|name| folder.join(name));
                let loaded = self.read_own(path.as_deref().unwrap_or(folder), &config, options)?;
                Loaded { path, ..loaded }
            }
            None => self.read_best(formats, folder, &mut config, options)?,
        };
        loaded.findings.extend(config.contradictions(&loaded.spec));
        self.describe(&config, &loaded.spec, &mut loaded.metadata);
        Ok(loaded)
    }

    #[cfg(not(feature = "formats"))]
    fn read_own(&self, path: &Path, config: &Config, _: &ReadOptions) -> Result<Loaded> {
        let problem = format!(
            "{} needs the Cargo feature `formats`",
            Self::name_in(config)
        );
        Err(Error::unsupported(problem).at(path.display()))
    }

    #[cfg(feature = "formats")]
    fn read_own(&self, path: &Path, config: &Config, options: &ReadOptions) -> Result<Loaded> {
        let mut loaded = match self.pipeline {
            Pipeline::Kimi => return ranks::kimi(path, config, options),
            Pipeline::Marian => marian::read(path, config),
            Pipeline::Residues => characters::residues(path, config),
            Pipeline::Ctc => characters::ctc(path, config),
            _ => characters::bytes(config),
        }?;
        let template = self.post_processor(&loaded.spec, config);
        loaded.spec.post_processor = template.map_err(|error| error.at(path.display()))?;
        options.check(loaded.format, Takes::Nothing)?;
        Ok(loaded)
    }

    fn read_best(
        &self,
        formats: Formats,
        folder: &Path,
        config: &mut Config,
        options: &ReadOptions,
    ) -> Result<Loaded> {
        let mut findings = Vec::new();
        let path = self.best_file(formats, folder, config, &mut findings)?;
        #[cfg(feature = "formats")]
        if let Pipeline::SentencePiece(pieces) = self.pipeline
            && let Some(file) = sentencepiece::open(&path)?
        {
            options.check(crate::sentencepiece::NAME, Takes::Nothing)?;
            self.name_tokens(config)?;
            let loaded = self.with_pieces(file, pieces, config);
            let mut loaded = loaded.map_err(|error| error.at(path.display()))?;
            loaded.findings.extend(findings);
            loaded.path = Some(path);
            return Ok(loaded);
        }
        let loaded = formats.read_file(&path, options, config);
        // Whatever is wrong with the file, mending it would not help.
        let is_lost = self.is_refused() && !path.ends_with(TOKENIZER_JSON);
        let mut loaded = loaded.map_err(|error| match is_lost {
            true => self.refusal(config).at(folder.display()),
            false => error,
        })?;
        let configured = self.configure(&mut loaded, config);
        configured.map_err(|error| error.at(folder.display()))?;
        loaded.findings.extend(findings);
        loaded.path = Some(path);
        Ok(loaded)
    }

    fn best_file(
        &self,
        formats: Formats,
        folder: &Path,
        config: &Config,
        findings: &mut Vec<Finding>,
    ) -> Result<PathBuf> {
        let usual = match self.pipeline {
            Pipeline::WordPiece => "vocab.txt",
            Pipeline::ByteLevel { .. } | Pipeline::Clip => "vocab.json",
            Pipeline::SentencePiece(pieces) => pieces.file,
            _ => TOKENIZER_JSON,
        };
        let mut paths = [TOKENIZER_JSON, usual]
            .map(|name| folder.join(name))
            .into_iter();
        if let Some(path) = paths.find(|path| path.is_file()) {
            return Ok(path);
        }
        let best = best_file(formats, folder, findings);
        let is_whole = |path: &Path| {
            path.extension()
                .is_some_and(|end| end == "gguf" || end == "mtok")
        };
        if best.as_deref().is_ok_and(is_whole) {
            return best;
        }
        let mut own = self.own_files().unwrap_or_default().iter();
        match own.find(|name| !folder.join(name).is_file()) {
            Some(name) => Err(Error::malformed(format!(
                "{} needs {name}, which is missing; copy it from the model",
                Self::name_in(config)
            ))
            .at(folder.display())),
            None if best.is_err() && self.is_refused() => {
                Err(self.refusal(config).at(folder.display()))
            }
            None => best,
        }
    }

    /// Applies the config to a file that was read as its format means it.
    fn configure(&self, loaded: &mut Loaded, config: &mut Config) -> Result<()> {
        match loaded.format {
            json::NAME | json::NAME_2 => self.configure_json(&mut loaded.spec, config),
            #[cfg(feature = "formats")]
            bare if super::BARE_FORMATS.contains(&bare) => {
                // These classes fall back to ranks, as Llama 3's first folders need.
                let takes_ranks = matches!(self.template, Template::BosAndEos { .. });
                let is_taken = self.pipeline == Pipeline::AsStored
                    || bare == crate::tekken::NAME
                    || (bare == crate::tiktoken::NAME && takes_ranks);
                match is_taken {
                    true => self.configure_stored(loaded, config),
                    false => Err(self.refusal(config)),
                }
            }
            _ => Ok(()),
        }
    }
}
