//! Writing a tokenizer for another runtime, and saying beforehand what that changes.

use std::fs;
use std::path::{Path, PathBuf};

use crate::atomic::{NewFile, write_together};
use crate::format::Writer;
use crate::json::Release;
use crate::table::FORMATS;
pub use crate::writing::Report;
use crate::writing::{ExportRequest, Source, checks};
use crate::{Metadata, class, json, replace};
use brisktok_core::spec::Spec;
use brisktok_core::{Error, Result};

/// A format that can be written.
#[derive(Clone, Copy)]
pub struct Target {
    name: &'static str,
    writer: &'static Writer,
    compat: Option<Release>,
}

impl Target {
    /// Each of them, with no `compat`.
    pub fn all() -> impl Iterator<Item = Self> {
        FORMATS.iter().filter_map(|format| {
            Some(Self {
                name: format.name,
                writer: format.writer.as_ref()?,
                compat: None,
            })
        })
    }

    /// Its name, such as `gguf`.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The name of the target that a file's extension stands for.
    pub fn name_for(path: &Path) -> Option<&'static str> {
        let extension = path.extension()?.to_str()?.to_ascii_lowercase();
        let has_it = |target: &Self| target.writer.extension == Some(&extension);
        Self::all().find(has_it).map(Self::name)
    }

    /// The target called `name`. `compat` goes with `json`, and is the oldest release of
    /// `tokenizers` that must read the file.
    pub fn parse(name: &str, compat: Option<&str>) -> Result<Self> {
        let found = Self::all().find(|target| target.name.eq_ignore_ascii_case(name));
        let target = found.ok_or_else(|| {
            let names = Self::all().map(Self::name).collect::<Vec<_>>().join(", ");
            Error::invalid(format!(
                "there is no format {name:?}; choose one of {names}"
            ))
        })?;
        if compat.is_some() && target.name != json::NAME {
            return Err(Error::invalid(format!(
                "compat goes with the format json, not with {name}"
            )));
        }
        let compat = compat.map(str::parse).transpose()?;
        Ok(Self { compat, ..target })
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
    replace::check_no_config(destination)?;
    let mut export = convert(spec, metadata, target, Some(destination))?;
    for file in export.files.iter().filter(|file| file.rest.is_none()) {
        replace::check_no_weights(&file.path)?;
    }
    if target.name == json::NAME && destination.is_dir() && class::overrides(destination, spec)? {
        let effect = "the folder's config gives other ids with this tokenizer; correct or remove \
                      it, or name the file itself as the destination";
        export.report.lose("model", effect);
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
    let request = ExportRequest {
        destination,
        compat: target.compat,
    };
    let mut report = Report::new(target.writer.runtime);
    let files = (target.writer.write)(&source, &request, &mut report)?;
    if target.name != json::NAME {
        checks::report_call_settings(&source, &mut report);
    }
    Ok(Export { files, report })
}
