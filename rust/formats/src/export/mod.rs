//! Writing a tokenizer for another runtime, and saying beforehand what that changes.
//!
//! Each format's writer lives beside its reader. This folder holds what they share.

mod checks;
mod merging;
mod report;
mod scored;
mod source;
mod spaces;
mod table;
pub(super) mod words;

pub(crate) use merging::Merging;
pub(super) use report::Report;
pub(crate) use report::examples;
pub(super) use scored::Scored;
pub(super) use source::Source;
pub(super) use spaces::{Spaces, is_space_run};
pub(super) use table::{Role, Table};

use std::path::{Path, PathBuf};

use super::json::{self, Release};
use super::{Metadata, gguf, mnn, plain, sentencepiece, tiktoken};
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
#[derive(Clone, Debug)]
pub struct Export {
    files: Files,
    /// Where the runtime would give other ids or text. Each starts with the component's name.
    pub losses: Vec<String>,
    /// What the format leaves to the runtime's caller, and quirks that all its files share.
    pub notes: Vec<String>,
}

impl Export {
    /// Each file's place and content. `path` may be a folder, and is taken for one by a format
    /// whose files have fixed names.
    pub fn files(&self, path: &Path) -> Vec<(PathBuf, &[u8])> {
        match &self.files {
            Files::Folder(files) => files
                .iter()
                .map(|(name, bytes)| (path.join(name), &bytes[..]))
                .collect(),
            Files::Single {
                usual_name,
                bytes,
                sidecar,
            } => {
                let is_folder =
                    path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator);
                let main = if is_folder {
                    path.join(usual_name)
                } else {
                    path.to_owned()
                };
                let sidecar = sidecar
                    .as_ref()
                    .map(|(extension, bytes)| (main.with_extension(extension), &bytes[..]));
                [(main, &bytes[..])].into_iter().chain(sidecar).collect()
            }
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Files {
    /// One file, and maybe another that is named after it with that extension.
    Single {
        usual_name: &'static str,
        bytes: Vec<u8>,
        sidecar: Option<(&'static str, Vec<u8>)>,
    },
    /// Files with fixed names.
    Folder(Vec<(&'static str, Vec<u8>)>),
}

impl Files {
    pub(super) fn single(usual_name: &'static str, bytes: Vec<u8>) -> Self {
        Self::Single {
            usual_name,
            bytes,
            sidecar: None,
        }
    }
}

/// Converts a tokenizer as closely as `target` allows. It fails only if the target has no form
/// for the model at all, so look at [`Export::losses`] before saving.
pub fn export(spec: &Spec, metadata: &Metadata, target: Target) -> Result<Export> {
    let source = Source::new(spec, metadata);
    let mut report = Report::default();
    let files = match target {
        Target::Json(release) => json::export(&source, release, &mut report),
        Target::Gguf => gguf::write(&source, &mut report),
        Target::Mtok => mnn::write_mtok(&source, &mut report),
        Target::MnnText => mnn::write_text(&source, &mut report),
        Target::Tiktoken => tiktoken::write(&source, &mut report),
        Target::SentencePiece => sentencepiece::write(&source, &mut report),
        Target::Plain => plain::write(&source, &mut report),
    }?;
    if spec.split_special_tokens {
        report_split_special_tokens(target, &mut report);
    }
    if !matches!(target, Target::Json(_)) {
        source.report_call_settings(&mut report);
    }
    Ok(Export {
        files,
        losses: report.losses,
        notes: report.notes,
    })
}

fn report_split_special_tokens(target: Target, report: &mut Report) {
    let as_text = "to encode special tokens in the text as ordinary text";
    match target {
        Target::SentencePiece | Target::Plain => {}
        Target::Gguf => report.note(format_args!("{as_text}, turn parse_special off")),
        Target::Tiktoken => report.note(format_args!("{as_text}, pass disallowed_special=()")),
        _ => report.lose(
            "added_tokens",
            "special tokens written in the text are now matched",
        ),
    }
}
