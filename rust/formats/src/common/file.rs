//! Files' names, and their bytes and text within the size limit.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use brisktok_core::limits::MAX_FILE_BYTES;
use brisktok_core::text::without_bom;
use brisktok_core::{Error, ErrorKind, Result};

/// Parses a whole file. Errors name it.
pub(crate) fn parse<T>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let file = File::open(path).map_err(|error| Error::io(path, error))?;
    let bytes = read_rest(&file, Vec::new(), path)?;
    parse(&bytes).map_err(|error| blame(error).at(path.display()))
}

/// As [`parse`], for a file of [`text`].
pub(crate) fn parse_text<T>(path: &Path, read: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    parse(path, |bytes| read(text(bytes)?))
}

/// Appends what is left of `file` to `bytes`, and gives the whole [`with_line_feeds`].
pub(crate) fn read_rest(file: &File, mut bytes: Vec<u8>, path: &Path) -> Result<Vec<u8>> {
    let failed = |error| Error::io(path, error);
    let size = file.metadata().map_err(failed)?.len();
    let size = usize::try_from(size).unwrap_or(usize::MAX);
    check_size(size).map_err(|error| error.at(path.display()))?;
    bytes.reserve(size);
    // A pipe has no size, so the limit also applies while reading.
    let mut limited = file.take(MAX_FILE_BYTES as u64 + 1);
    limited.read_to_end(&mut bytes).map_err(failed)?;
    check_size(bytes.len()).map_err(|error| error.at(path.display()))?;
    Ok(with_line_feeds(&bytes).unwrap_or(bytes))
}

/// The same text with ordinary line ends, if its lines end in carriage returns alone. Where any
/// line but the last ends in a line feed, a carriage return may be a token, and stays.
pub(crate) fn with_line_feeds(bytes: &[u8]) -> Option<Vec<u8>> {
    let has = |byte, bytes| memchr::memchr(byte, bytes).is_some();
    if has(b'\n', bytes.trim_ascii_end()) || !has(b'\r', bytes) {
        return None;
    }
    let lines = str::from_utf8(bytes).ok()?;
    Some(lines.replace("\r\n", "\n").replace('\r', "\n").into_bytes())
}

fn check_size(bytes: usize) -> Result<()> {
    if bytes > MAX_FILE_BYTES {
        return Err(Error::limit(format!(
            "the file is past the limit of {MAX_FILE_BYTES} bytes; check that it is a tokenizer \
             and not a model's weights"
        )));
    }
    Ok(())
}

/// The text of a UTF-8 file, without its byte order mark.
pub(crate) fn text(bytes: &[u8]) -> Result<&str> {
    check_size(bytes.len())?;
    let bytes = without_bom(bytes);
    if bytes.starts_with(b"version https://git-lfs.") {
        return Err(Error::malformed(
            "this is a Git LFS pointer, not the file that it stands for; run `git lfs pull`",
        ));
    }
    simdutf8::compat::from_utf8(bytes).map_err(|error| {
        let (valid, rest) = bytes.split_at(error.valid_up_to());
        let line = memchr::memchr_iter(b'\n', valid).count() + 1;
        Error::malformed(format!(
            "the file is not UTF-8 (byte {:#04x} on line {line}); get the original, or save it \
             as UTF-8",
            rest[0]
        ))
    })
}

/// The names of a folder's files, sorted.
pub(crate) fn names_in(folder: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    let failed = |error| Error::io(folder, error);
    for entry in folder.read_dir().map_err(failed)? {
        let entry = entry.map_err(failed)?;
        if entry.path().is_file() {
            names.extend(entry.file_name().into_string());
        }
    }
    names.sort();
    Ok(names)
}

/// Whether the name fits a pattern in lower case, with at most one `*`.
pub(crate) fn is_named(path: &Path, pattern: &str) -> bool {
    matches(pattern, &name_of(path))
}

fn name_of(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

pub(crate) fn matches(pattern: &str, name: &str) -> bool {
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
    let name = name_of(path);
    path.with_file_name([name.strip_suffix(ending).unwrap_or_default(), other].concat())
}

/// Blames a file for what would be the caller's mistake in a setting, such as a bad pattern.
pub fn blame(error: Error) -> Error {
    match error.kind() {
        ErrorKind::InvalidInput => error.with_kind(ErrorKind::Malformed),
        _ => error,
    }
}
