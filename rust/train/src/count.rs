//! Counts the words of a corpus, keeping each distinct word once and none of the text.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use compact_str::CompactString;
use foldhash::HashMap;

use super::per_thread::PerThread;
use super::{Observer, Phase, TrainingProgress};
use brisktok_core::limits::{MAX_TEXT_BYTES, MAX_TRAINING_CHARS};
use brisktok_core::threads::{self, Interrupt};
use brisktok_core::{Engine, Error, Result, Text};

/// A thread hands its counts over at this many words, so memory doesn't multiply with threads.
const WORDS_PER_THREAD: usize = 50_000;

type Counts = HashMap<CompactString, u64>;
type ForEachWord<'a> = Box<dyn Fn(Text<'_>, &mut dyn FnMut(&str)) -> Result<()> + Sync + Send + 'a>;

/// Distinct words with their counts, in the order of their bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Words(Vec<(CompactString, u64)>);

impl Words {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, u64)> {
        self.0.iter().map(|(word, count)| (word.as_str(), *count))
    }

    /// The length of all words laid end to end, with a gap before, between and after them.
    /// Any place in that text fits in a `u32`.
    pub(crate) fn joined_length(&self) -> Result<usize> {
        let lengths = self.iter().map(|(word, _)| word.chars().count() + 1);
        let length = 1 + lengths.sum::<usize>();
        if length > MAX_TRAINING_CHARS {
            return Err(Error::limit(format!(
                "the distinct words have {length} characters in all, past the limit of \
                 {MAX_TRAINING_CHARS}; set a pre-tokenizer, or train on a sample"
            )));
        }
        Ok(length)
    }

    pub(crate) fn char_counts(&self) -> BTreeMap<char, u64> {
        let mut counts = HashMap::default();
        for (word, count) in self.iter() {
            word.chars()
                .for_each(|character| *counts.entry(character).or_default() += count);
        }
        counts.into_iter().collect()
    }

    fn sorted(counts: Counts) -> Self {
        let mut words: Vec<_> = counts.into_iter().collect();
        words.sort_unstable();
        Self(words)
    }
}

#[cfg(test)]
impl<T: AsRef<str>> FromIterator<T> for Words {
    fn from_iter<I: IntoIterator<Item = T>>(words: I) -> Self {
        let mut counts = Counts::default();
        words
            .into_iter()
            .for_each(|word| count_one(&mut counts, word.as_ref()));
        Self::sorted(counts)
    }
}

/// Takes a corpus in any number of parts.
pub struct WordCounter<'a> {
    split: ForEachWord<'a>,
    recent: PerThread<Counts>,
    counts: Counts,
    texts: usize,
    batch_bytes: usize,
}

impl<'a> WordCounter<'a> {
    /// Counts the words that `tokenizer` would hand to its model.
    pub fn new(tokenizer: &'a Engine) -> Self {
        Self::with_splitter(Box::new(|text, word| tokenizer.for_each_word(text, word)))
    }

    pub(crate) fn with_splitter(split: ForEachWord<'a>) -> Self {
        let batch_bytes = threads::num_threads().clamp(2, 32) << 20;
        Self {
            split,
            recent: PerThread::default(),
            counts: Counts::default(),
            texts: 0,
            batch_bytes,
        }
    }

    /// Enough text for one call of [`Self::add_texts`] to keep every thread busy.
    pub fn batch_bytes(&self) -> usize {
        self.batch_bytes
    }

    /// An error names the text by its number among all that were added.
    pub fn add_texts(&mut self, texts: &[Text<'_>], interrupt: Interrupt<'_>) -> Result<()> {
        let first = self.texts;
        self.texts += texts.len();
        self.add(texts, interrupt, |row| format!("text {}", first + row))
    }

    /// Each line of each UTF-8 file is one text, with its line ending.
    pub fn add_files(&mut self, paths: &[impl AsRef<Path>], observer: Observer<'_>) -> Result<()> {
        let mut progress = Phase::ReadFiles.at(0, 0);
        for path in paths.iter().map(AsRef::as_ref) {
            let metadata = path.metadata().map_err(|error| Error::io(path, error))?;
            progress.total += metadata.len();
        }
        for path in paths {
            self.add_file(path.as_ref(), &mut progress, observer)?;
        }
        progress.total = progress.done;
        observer(progress)
    }

    pub fn finish(mut self) -> Words {
        for recent in self.recent.into_all() {
            absorb(&mut self.counts, recent);
        }
        Words::sorted(self.counts)
    }

    fn add_file(
        &mut self,
        path: &Path,
        progress: &mut TrainingProgress,
        observer: Observer<'_>,
    ) -> Result<()> {
        let failed = |error| Error::io(path, error);
        let mut file = BufReader::new(File::open(path).map_err(failed)?);
        let mut block = Vec::new();
        let mut lines_before = 0;
        loop {
            read_lines(&mut file, self.batch_bytes, &mut block).map_err(failed)?;
            if block.is_empty() {
                return Ok(());
            }
            let place = |row: usize| format!("{}: line {}", path.display(), lines_before + row + 1);
            let text = str::from_utf8(&block).map_err(|error| {
                let (valid, rest) = block.split_at(error.valid_up_to());
                let problem = format!(
                    "the byte {:#04x} is not valid UTF-8; save the file as plain UTF-8 text",
                    rest[0]
                );
                Error::invalid(problem).at(place(memchr::memchr_iter(b'\n', valid).count()))
            })?;
            let lines: Vec<_> = text.split_inclusive('\n').map(Text::from).collect();
            self.add(&lines, Some(&|| observer(*progress)), place)?;
            lines_before += lines.len();
            progress.done += block.len() as u64;
        }
    }

    fn add(
        &mut self,
        texts: &[Text<'_>],
        interrupt: Interrupt<'_>,
        place: impl Fn(usize) -> String + Sync,
    ) -> Result<()> {
        let jobs = threads::group_rows(texts.iter().map(|text| text.len()));
        let count_job = |job: usize| {
            self.recent.with(|recent| {
                for row in jobs[job].clone() {
                    (self.split)(texts[row], &mut |word| count_one(recent, word))
                        .map_err(|error| error.at(place(row)))?;
                }
                Ok((recent.len() >= WORDS_PER_THREAD).then(|| std::mem::take(recent)))
            })
        };
        threads::run_in_order(jobs.len(), interrupt, count_job, |full| {
            absorb(&mut self.counts, full.unwrap_or_default());
            Ok(())
        })
    }
}

/// Replaces `block` with about `bytes` of whole lines. An endless line is cut once it is too long to be
/// a text, so that it is refused rather than read.
fn read_lines(file: &mut impl BufRead, bytes: usize, block: &mut Vec<u8>) -> std::io::Result<()> {
    block.clear();
    file.take(bytes as u64).read_to_end(block)?;
    file.take(MAX_TEXT_BYTES as u64 + 1)
        .read_until(b'\n', block)?;
    Ok(())
}

#[inline]
fn count_one(counts: &mut Counts, word: &str) {
    match counts.get_mut(word) {
        Some(count) => *count += 1,
        None => drop(counts.insert(word.into(), 1)),
    }
}

fn absorb(counts: &mut Counts, more: Counts) {
    for (word, count) in more {
        *counts.entry(word).or_default() += count;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn too_many_characters_are_refused() {
        // Every word borrows the same megabyte.
        let word = CompactString::const_new("a".repeat((1 << 20) - 1).leak());
        let error = Words(vec![(word, 1); 1 << 12])
            .joined_length()
            .unwrap_err()
            .to_string();
        assert!(
            error.contains("4294967297 characters") && error.contains("4294967294"),
            "{error}"
        );
    }
}
