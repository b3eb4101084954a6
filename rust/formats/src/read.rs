//! Reading a tokenizer in any format, and the names of the files that may hold one.

use std::path::Path;

use crate::class::{self, TokenizerClass};
use crate::config::{Config, contradictions};
use crate::folder::TOKENIZER_JSON;
use crate::format::FileName;
use crate::table::FORMATS;
use crate::{Loaded, ReadOptions, file};
use brisktok_core::Result;

/// Reads a model's folder, or one file, whose format is told by its content.
///
/// A folder gives the ids of the model, for which its config and tokenizer class count too. A file
/// means what its own format says, and the config files beside it give only the metadata, except
/// that a plain vocabulary takes its whole pipeline from them.
pub fn read_path(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Loaded> {
    let path = path.as_ref();
    if path.is_dir() {
        let config = Config::from_folder(path)?;
        return class::read_folder(TokenizerClass::of(&config), FORMATS, path, &config, options);
    }
    let is_usual = |name: &FileName| name.is_usual && file::is_named(path, name.pattern);
    let config = match FORMATS.iter().flat_map(|row| row.file_names).any(is_usual) {
        true => Config::from_folder(path.parent().unwrap_or(Path::new("")))?,
        false => Config::default(),
    };
    let mut loaded = FORMATS.read_file(path, options, &config)?;
    // These lack the tokens that their folder's config adds.
    if !class::BARE_FORMATS.contains(&loaded.format) {
        loaded
            .findings
            .extend(contradictions(&config, &loaded.spec));
    }
    TokenizerClass::of(&config).describe(&config, &loaded.spec, &mut loaded.metadata);
    loaded.path = Some(path.to_owned());
    Ok(loaded)
}

/// Reads a format that takes one file, telling it by its content.
pub fn read_bytes(bytes: &[u8], options: &ReadOptions) -> Result<Loaded> {
    FORMATS.read_bytes(bytes, options)
}

/// The files that may hold a vocabulary, as glob patterns, the most faithful kind first.
pub fn tokenizer_files() -> Vec<&'static str> {
    FORMATS.patterns()
}

/// Those of the [`tokenizer_files`] that may hold weights too. Their start is enough to read.
pub fn weight_files() -> Vec<&'static str> {
    let large = FORMATS.iter().filter(|format| format.has_weights.is_some());
    large
        .flat_map(|format| format.file_names)
        .map(|name| name.pattern)
        .collect()
}

/// Whether a name ends as one of the [`tokenizer_files`] does.
pub fn has_tokenizer_extension(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let ending = |pattern: &'static str| pattern.get(pattern.rfind('.')?..);
    let mut endings = tokenizer_files().into_iter().filter_map(ending);
    endings.any(|ending| name.ends_with(ending))
}

/// What is left to fetch of a model, as glob patterns, once `folder` has its config files and any
/// tokenizer.json. The [`weight_files`] are not among them.
pub fn vocabulary_files(folder: &Path) -> Result<Vec<&'static str>> {
    let config = Config::from_folder(folder)?;
    if let Some(own) = class::own_files(TokenizerClass::of(&config)) {
        return Ok(own.to_vec());
    }
    let mut patterns = Vec::from_iter(config.versioned_file().map(|_| "tokenizer.*.json"));
    if !folder.join(TOKENIZER_JSON).is_file() {
        for format in FORMATS.iter().filter(|format| format.has_weights.is_none()) {
            patterns.extend(format.file_names.iter().map(|name| name.pattern));
            patterns.extend(format.sidecars);
        }
    }
    Ok(patterns)
}
