//! The names of tokenizer files, and picking the best file of a folder.

use std::path::{Path, PathBuf};

use super::{Finding, file};
use brisktok_core::{Error, Result};

/// The files that may hold a vocabulary, as glob patterns, the most faithful kind first.
pub const TOKENIZER_FILES: [&str; 14] = [
    "tokenizer.json",
    "tekken.json",
    "tokenizer.model",
    "spiece.model",
    "*vocab.json",
    "*vocab.txt",
    "*.model",
    "tokenizer.model.v*",
    "tekken*.json",
    "*.tiktoken",
    "*.mtok",
    "tokenizer.txt",
    "*.gguf",
    "*merges.txt",
];

/// The names that transformers gives to the files that its configs go with.
const USUAL_NAMES: [&str; 7] = [
    "tokenizer.json",
    "tekken.json",
    "tokenizer.model",
    "spiece.model",
    "*vocab.json",
    "*vocab.txt",
    "*merges.txt",
];

/// A file under another name may share its folder with other models' files.
pub(crate) fn has_usual_name(path: &Path) -> bool {
    USUAL_NAMES.iter().any(|pattern| is_named(path, pattern))
}

pub(crate) fn is_named(path: &Path, pattern: &str) -> bool {
    matches(
        pattern,
        &path.file_name().unwrap_or_default().to_string_lossy(),
    )
}

fn matches(pattern: &str, name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    match pattern.split_once('*') {
        Some((start, end)) => name
            .strip_prefix(start)
            .is_some_and(|rest| rest.ends_with(end)),
        None => name == pattern,
    }
}

/// The file beside `path` whose name ends in `other` where its own ends in `ending`.
pub(crate) fn partner(path: &Path, ending: &str, other: &str) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.with_file_name([name.strip_suffix(ending).unwrap_or_default(), other].concat())
}

pub(crate) fn best_file(folder: &Path, findings: &mut Vec<Finding>) -> Result<PathBuf> {
    let mut names = file::names_in(folder)?;
    names.retain(|name| {
        let merges = partner(&folder.join(name), "vocab.json", "merges.txt");
        let lacks_merges = matches("*vocab.json", name) && !merges.is_file();
        // An `mmproj` file holds a model's image encoder, and no tokenizer.
        !(lacks_merges || name.starts_with('.') || name.contains("mmproj"))
    });
    for pattern in TOKENIZER_FILES {
        match names
            .iter()
            .filter(|name| matches(pattern, name))
            .collect::<Vec<_>>()[..]
        {
            [] => {}
            [name] => return Ok(folder.join(name)),
            // These are nearly always one model's shards or quantizations.
            [name, ..] if pattern == "*.gguf" => {
                findings.push(Finding::Assumed(format!(
                    "of several GGUF files, {name:?} was read"
                )));
                return Ok(folder.join(name));
            }
            [one, other, ..] => {
                let problem =
                    format!("both {one:?} and {other:?} may be the tokenizer; load one file");
                return Err(Error::invalid(problem).at(folder.display()));
            }
        }
    }
    let problem = format!(
        "no tokenizer is here; looked for {}",
        TOKENIZER_FILES.join(", ")
    );
    Err(Error::io(
        folder,
        std::io::Error::new(std::io::ErrorKind::NotFound, problem),
    ))
}
