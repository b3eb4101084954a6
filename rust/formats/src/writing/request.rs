//! Where an export goes, and what is already there.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf, is_separator};

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::atomic::NewFile;
use crate::file;
use crate::json::{Release, edit_outside_strings};
use brisktok_core::{Error, Result};

/// What the caller asked of a writer.
#[derive(Default)]
pub(crate) struct ExportRequest<'a> {
    /// A file or a folder. With none, only the report is wanted.
    pub destination: Option<&'a Path>,
    /// The oldest release of `tokenizers` that must read a tokenizer.json.
    pub compat: Option<Release>,
}

impl ExportRequest<'_> {
    /// The destination itself, or `usual_name` in it if it is a folder.
    pub fn file(&self, usual_name: &str) -> PathBuf {
        let is_folder =
            |path: &&Path| path.is_dir() || path.to_string_lossy().ends_with(is_separator);
        match self.destination.filter(|path| !is_folder(path)) {
            Some(file) => file.to_owned(),
            None => self.in_folder(usual_name),
        }
    }

    /// For a format whose files have fixed names. With no destination, it is the empty path.
    pub fn in_folder(&self, name: &str) -> PathBuf {
        let path = self.destination.map(|folder| folder.join(name));
        path.unwrap_or_default()
    }
}

/// Python writes these words, which are not JSON. Numbers too large for any file to hold stand in
/// for them while a config is edited.
const INFINITY: &str = "1e99991";
const NAN: &str = "1e99992";

/// A JSON object that an export updates. The keys that it leaves alone keep their exact values.
pub(crate) struct JsonConfig {
    path: PathBuf,
    settings: BTreeMap<String, Box<RawValue>>,
}

impl JsonConfig {
    /// The file's present settings, or none if there is no file.
    pub fn open(path: PathBuf) -> Result<Self> {
        let as_json = |part: &str| part.replace("Infinity", INFINITY).replace("NaN", NAN);
        let parse = |text: &str| match text.trim() {
            "" => Ok(BTreeMap::new()),
            text => serde_json::from_str(&edit_outside_strings(text, as_json)).map_err(|error| {
                Error::malformed(format!(
                    "its settings can't be kept, as it is not a JSON object ({error}); repair or \
                     remove it"
                ))
            }),
        };
        let settings = match path.is_file() {
            true => file::parse_text(&path, parse)?,
            false => BTreeMap::new(),
        };
        Ok(Self { path, settings })
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.settings.get(key)?.get()).ok()
    }

    pub fn remove_where(&mut self, is_stale: impl Fn(&str) -> bool) {
        self.settings.retain(|key, _| !is_stale(key));
    }

    /// The file, with the keys of the object `new` added or replaced.
    pub fn updated(mut self, new: &Value) -> Result<NewFile> {
        let failed = |error: serde_json::Error| Error::invalid(error.to_string());
        for (key, value) in new.as_object().into_iter().flatten() {
            let indented = format!("{value:#}").replace('\n', "\n  ");
            let value = RawValue::from_string(indented).map_err(failed)?;
            self.settings.insert(key.clone(), value);
        }
        let text = serde_json::to_string_pretty(&self.settings).map_err(failed)?;
        let as_python = |part: &str| part.replace(INFINITY, "Infinity").replace(NAN, "NaN");
        let text = edit_outside_strings(&text, as_python);
        Ok(NewFile::new(self.path, text + "\n"))
    }
}
