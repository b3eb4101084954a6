//! Replacing files so that a reader, a crash or a full disk never leaves half of one.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use brisktok_core::{Error, Result};
use tempfile::TempPath;

/// Replaces the file's content whole, or fails and leaves it as it was.
pub fn write_atomically(path: &Path, content: &[u8]) -> Result<()> {
    write_together(&[NewFile::new(path.to_owned(), content)])
}

/// As [`write_atomically`] for each path and content, replacing none until all have been written.
pub fn write_all_atomically(files: Vec<(PathBuf, Vec<u8>)>) -> Result<()> {
    let files = files
        .into_iter()
        .map(|(path, content)| NewFile::new(path, content));
    write_together(&files.collect::<Vec<_>>())
}

/// What a file is to hold.
#[derive(Debug)]
pub(crate) struct NewFile {
    pub path: PathBuf,
    pub start: Vec<u8>,
    pub rest: Option<Tail>,
}

/// All of a file from an offset on, which may be too large to hold in memory.
#[derive(Debug)]
pub(crate) struct Tail {
    pub file: File,
    pub offset: u64,
}

impl NewFile {
    pub fn new(path: PathBuf, content: impl Into<Vec<u8>>) -> Self {
        Self {
            path,
            start: content.into(),
            rest: None,
        }
    }

    fn write_to(&self, out: &mut File) -> io::Result<()> {
        out.write_all(&self.start)?;
        if let Some(rest) = &self.rest {
            let mut file = &rest.file;
            file.seek(SeekFrom::Start(rest.offset))?;
            io::copy(&mut file, out)?;
        }
        Ok(())
    }

    /// Writes it under a temporary name, and gives that with the file that it is to replace. A pipe
    /// or a device can't be replaced, so it is written at once.
    fn draft(&self) -> io::Result<Option<(TempPath, PathBuf)>> {
        let old = fs::metadata(&self.path).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            self.write_to(&mut File::create(&self.path)?)?;
            return Ok(None);
        }
        let target = follow_links(&self.path)?;
        let folder = target.parent().unwrap_or(&target);
        let mut draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        if let Some(old) = old {
            draft.as_file().set_permissions(old.permissions())?;
        }
        self.write_to(draft.as_file_mut())?;
        draft.as_file().sync_all()?;
        Ok(Some((draft.into_temp_path(), target)))
    }
}

/// The file that `path` stands for, which need not exist.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    match (fs::canonicalize(path), fs::read_link(path)) {
        (Err(error), _) if error.kind() != io::ErrorKind::NotFound => Err(error),
        (Err(_), Ok(link)) => follow_links(&path.with_file_name("").join(link)),
        (Err(_), Err(_)) => std::path::absolute(path),
        (found, _) => found,
    }
}

/// Replaces none of the files until all have been written.
pub(crate) fn write_together(files: &[NewFile]) -> Result<()> {
    let mut drafts = Vec::new();
    for file in files {
        drafts.extend(file.draft().map_err(|error| Error::io(&file.path, error))?);
    }
    for (written, target) in drafts {
        written
            .persist(&target)
            .map_err(|failure| Error::io(&target, failure.error))?;
    }
    Ok(())
}
