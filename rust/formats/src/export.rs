//! Writing a tokenizer for another runtime, and saying beforehand what that changes.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::atomic::{NewFile, write_together};
use crate::json::Release;
pub use crate::writing::Report;
use crate::writing::{Request, Source, checks};
use crate::{Metadata, compat, gguf, mnn, plain, sentencepiece, tiktoken};
use brisktok_core::spec::Spec;
use brisktok_core::{Error, Result};

/// The formats that can be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// tokenizer.json, for the present `tokenizers` or for that release and all later ones.
    Json(Option<Release>),
    Gguf,
    Mtok,
    MnnText,
    Tiktoken,
    SentencePiece,
    /// `vocab.json` with `merges.txt`, or `vocab.txt`, and their config.
    Plain,
}

impl Target {
    pub const ALL: [(&str, Self); 7] = [
        ("json", Self::Json(None)),
        ("gguf", Self::Gguf),
        ("mtok", Self::Mtok),
        ("mnn-txt", Self::MnnText),
        ("tiktoken", Self::Tiktoken),
        ("sentencepiece", Self::SentencePiece),
        ("vocab", Self::Plain),
    ];

    /// The name of the target that a file's extension stands for.
    pub fn name_for(path: &Path) -> Option<&'static str> {
        Some(match path.extension()?.to_ascii_lowercase().to_str()? {
            "json" => "json",
            "gguf" => "gguf",
            "mtok" => "mtok",
            "tiktoken" => "tiktoken",
            "model" => "sentencepiece",
            _ => return None,
        })
    }

    /// The target called `name`. `compat` is a release of `tokenizers`, and goes with `json`.
    pub fn parse(name: &str, compat: Option<&str>) -> Result<Self> {
        let found = Self::ALL
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name));
        match (found, compat) {
            (Some(&(_, target)), None) => Ok(target),
            (Some((_, Self::Json(_))), Some(release)) => Ok(Self::Json(Some(release.parse()?))),
            (Some(_), Some(_)) => Err(Error::invalid(format!(
                "compat goes with the format json, not with {name}"
            ))),
            (None, _) => Err(Error::invalid(format!(
                "there is no format {name:?}; choose one of {}",
                Self::ALL.map(|(name, _)| name).join(", ")
            ))),
        }
    }
}

/// A tokenizer in another format, not yet saved.
#[derive(Debug)]
pub struct Export {
    files: Vec<NewFile>,
    report: Report,
}

impl Export {
    /// What the files lose.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Writes the files, making their folder if need be, and gives their paths. None is replaced
    /// until all have been written.
    pub fn save(&self) -> Result<Vec<PathBuf>> {
        for folder in self.files.iter().filter_map(|file| file.path.parent()) {
            fs::create_dir_all(folder).map_err(|error| Error::io(folder, error))?;
        }
        write_together(&self.files)?;
        Ok(self.files.iter().map(|file| file.path.clone()).collect())
    }
}

/// Converts a tokenizer as closely as `target` allows, for `destination`, a file or a folder.
///
/// Nothing is written yet, so look at [`Export::report`] before saving. A GGUF model or a config
/// that is already there keeps all but its tokenizer. It fails if the target has no form for the
/// model at all, or if saving would destroy something other than a tokenizer.
pub fn export(
    spec: &Spec,
    metadata: &Metadata,
    target: Target,
    destination: &Path,
) -> Result<Export> {
    if destination.as_os_str().is_empty() {
        return Err(Error::invalid(
            "the destination is empty; name a file or a folder",
        ));
    }
    let export = convert(spec, metadata, target, Some(destination))?;
    for file in export.files.iter().filter(|file| file.rest.is_none()) {
        check_replaceable(&file.path)?;
    }
    Ok(export)
}

pub(crate) fn convert(
    spec: &Spec,
    metadata: &Metadata,
    target: Target,
    destination: Option<&Path>,
) -> Result<Export> {
    let source = Source::new(spec, metadata);
    let request = Request {
        destination,
        compat: if let Target::Json(release) = target {
            release
        } else {
            None
        },
    };
    let mut report = Report::default();
    let write = match target {
        Target::Json(_) => compat::write,
        Target::Gguf => gguf::write,
        Target::Mtok => mnn::write_mtok,
        Target::MnnText => mnn::write_text,
        Target::Tiktoken => tiktoken::write,
        Target::SentencePiece => sentencepiece::write,
        Target::Plain => plain::write,
    };
    let files = write(&source, &request, &mut report)?;
    if !matches!(target, Target::Json(_)) {
        checks::report_call_settings(&source, &mut report);
    }
    Ok(Export { files, report })
}

/// Refuses a binary file that is not just a tokenizer, as it may be a model's weights.
fn check_replaceable(path: &Path) -> Result<()> {
    const PEEK_BYTES: u64 = 4096;
    let mut start = Vec::new();
    if path.is_file() {
        File::open(path)
            .and_then(|file| file.take(PEEK_BYTES).read_to_end(&mut start))
            .map_err(|error| Error::io(path, error))?;
    }
    let first_line = start
        .split(|&byte| byte == b'\n')
        .next()
        .unwrap_or_default();
    let is_tokenizer = gguf::has_no_tensors(&start)
        || sentencepiece::is_model(&start)
        || mnn::is_first_line(first_line);
    if start.contains(&0) && !is_tokenizer {
        let problem = "this is not a tokenizer file, and may hold a model's weights; write to \
                       another path. Only a GGUF model can take a new tokenizer, as the format gguf";
        return Err(Error::invalid(problem).at(path.display()));
    }
    Ok(())
}
