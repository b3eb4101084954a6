//! Picking the best file of a folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::Finding;
use crate::file::{self, matches, partner};
use crate::format::Formats;
use brisktok_core::{Error, Result};

pub(crate) const TOKENIZER_JSON: &str = "tokenizer.json";

/// Whether a file goes with a GGUF model and has no tokenizer: an image encoder, an importance
/// matrix, or a shard after the first.
fn is_accessory(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let shard = name.rsplit_once("-of-");
    let shard = shard.and_then(|(start, _)| start.rsplit('-').next()?.parse::<u32>().ok());
    // Quantizations made with a matrix are often named after it too, but name their type.
    let is_matrix = name.contains("imatrix") && !words_of(&name).any(is_quantization);
    name.ends_with(".gguf") && (name.contains("mmproj") || is_matrix || shard > Some(1))
}

fn words_of(path: &str) -> impl Iterator<Item = &str> {
    let name = path.rsplit_once('/').map_or(path, |(_, name)| name);
    name.split(['-', '.', '_'])
}

/// Whether a word starts the name of a tensor type, as in `Q4_K_M` or `bf16`.
fn is_quantization(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    let letters = word.trim_end_matches(|last: char| last.is_ascii_digit());
    letters != word && ["q", "iq", "tq", "f", "fp", "bf", "mxfp", "nvfp"].contains(&letters)
}

/// The words of a GGUF file's name that its other quantizations share.
fn model_of(path: &str) -> Vec<&str> {
    let ends = |word: &str| is_quantization(word) || ["UD", "00001", "gguf"].contains(&word);
    words_of(path).take_while(|word| !ends(word)).collect()
}

/// The file to read among a model's GGUF files: the first of the model that most of them hold.
pub fn model_gguf(paths: &[String]) -> Option<&str> {
    let mut models = BTreeMap::<_, Vec<&str>>::new();
    for path in paths {
        if matches("*.gguf", path) && !is_accessory(path) {
            models.entry(model_of(path)).or_default().push(path);
        }
    }
    let most = models.into_values().rev().max_by_key(Vec::len)?;
    most.into_iter().min()
}

pub(crate) fn best_file(
    formats: Formats,
    folder: &Path,
    findings: &mut Vec<Finding>,
) -> Result<PathBuf> {
    let mut names = file::names_in(folder)?;
    let lone_vocab = names
        .iter()
        .find(|name| matches("*vocab.json", name))
        .cloned();
    names.retain(|name| {
        let merges = partner(&folder.join(name), "vocab.json", "merges.txt");
        let lacks_merges = matches("*vocab.json", name) && !merges.is_file();
        !(lacks_merges || name.starts_with('.') || is_accessory(name))
    });
    let patterns = formats.patterns();
    for &pattern in &patterns {
        let fitting: Vec<_> = names.iter().filter(|name| matches(pattern, name)).collect();
        match fitting[..] {
            [] => {}
            [name] => return Ok(folder.join(name)),
            [first, ..] if pattern == "*.gguf" => {
                let name = model_gguf(&names).unwrap_or(first);
                let is_other =
                    |other: &&String| matches(pattern, other) && model_of(other) != model_of(name);
                findings.extend(names.iter().find(is_other).map(|other| {
                    Finding::assumed(format!("{name:?} was read, and {other:?} may be another model; load one file to choose"))
                }));
                return Ok(folder.join(name));
            }
            [one, other, ..] => {
                let problem =
                    format!("both {one:?} and {other:?} may be the tokenizer; load one file");
                return Err(Error::invalid(problem).at(folder.display()));
            }
        }
    }
    if let Some(name) = lone_vocab {
        // Reading it will name the merges that are missing.
        return Ok(folder.join(name));
    }
    let problem = format!(
        "no tokenizer is here; looked for {}. If it is in a subfolder, name that",
        patterns.join(", ")
    );
    Err(Error::io(
        folder,
        std::io::Error::new(std::io::ErrorKind::NotFound, problem),
    ))
}
