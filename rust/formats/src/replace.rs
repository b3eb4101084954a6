//! Which files a tokenizer may be written over.

use std::path::Path;

use crate::table::FORMATS;
use crate::{CONFIG_FILES, file, json};
use brisktok_core::{Error, Result};

/// Fails if putting a tokenizer at `path` would destroy a model's weights or its config.
pub fn check_replaceable(path: &Path) -> Result<()> {
    check_no_weights(path)?;
    check_no_config(path)
}

pub(crate) fn check_no_weights(path: &Path) -> Result<()> {
    if FORMATS.may_hold_weights(path)? {
        let problem = "this is not just a tokenizer, and may hold a model's weights; write to \
                       another path, or export onto a GGUF model in the format gguf";
        return Err(Error::invalid(problem).at(path.display()));
    }
    Ok(())
}

pub(crate) fn check_no_config(path: &Path) -> Result<()> {
    let is_named = CONFIG_FILES.iter().any(|name| file::is_named(path, name));
    // Some people call a tokenizer's own file config.json.
    if is_named && path.is_file() && json::read_file(path).is_err() {
        let problem = "this is a model's config, which would be lost; write to another path, such \
                       as tokenizer.json";
        return Err(Error::invalid(problem).at(path.display()));
    }
    Ok(())
}
