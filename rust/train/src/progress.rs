//! How a run tells its caller where it is, and how the caller stops it.

use brisktok_core::Result;

/// Called often, and only on the calling thread. An error stops the run and is passed on.
pub type Observer<'a> = &'a (dyn Fn(TrainingProgress) -> Result<()> + Sync);

/// A stage's last report has `done` equal to `total`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TrainingProgress {
    pub stage: Phase,
    pub done: u64,
    /// An estimate until the stage ends, or zero if there is none.
    pub total: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// Counts bytes.
    ReadFiles,
    ReadTexts,
    SpellWords,
    CountPairs,
    Merge,
    FindSeeds,
    /// Counts steps of expectation-maximization.
    Estimate,
}

impl Phase {
    /// The name that `tokenizers` shows for it.
    pub fn label(self) -> &'static str {
        match self {
            Self::ReadFiles => "Pre-processing files",
            Self::ReadTexts => "Pre-processing sequences",
            Self::SpellWords => "Tokenize words",
            Self::CountPairs => "Count pairs",
            Self::Merge => "Compute merges",
            Self::FindSeeds => "Suffix array seeds",
            Self::Estimate => "EM training",
        }
    }

    pub fn at(self, done: usize, total: usize) -> TrainingProgress {
        TrainingProgress {
            stage: self,
            done: done as u64,
            total: total as u64,
        }
    }

    pub fn finished(self, done: usize) -> TrainingProgress {
        self.at(done, done)
    }

    /// Reports now and then, for a loop whose steps are too short to report each.
    #[inline]
    pub(crate) fn tick(self, done: usize, total: usize, observer: Observer<'_>) -> Result<()> {
        if done.is_multiple_of(1 << 10) {
            observer(self.at(done, total))?;
        }
        Ok(())
    }
}
