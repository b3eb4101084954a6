//! Bounds on an mtok file's pipeline, since a few bytes of it can ask for a great deal of memory.

use brisktok_core::{Error, Result};

/// Steps in all stages together. An export of ours has about a hundred at most.
const MAX_STEPS: usize = 1 << 10;
/// Bytes in all the regexes, each byte of which may compile to a thousand.
const MAX_REGEX_BYTES: usize = 1 << 14;
/// Bytes in all the character tables once built. NFKC's takes a twentieth of it.
const MAX_TABLE_BYTES: usize = 1 << 23;
/// Bytes that the steps may make of one byte of text.
const MAX_GROWTH: usize = 4096;

/// What the steps read so far have taken.
pub(super) struct StepBudget {
    steps: usize,
    regex_bytes: usize,
    table_bytes: usize,
    growth: f64,
}

impl StepBudget {
    pub fn new() -> Self {
        Self {
            steps: 0,
            regex_bytes: 0,
            table_bytes: 0,
            growth: 1.0,
        }
    }

    pub fn add_steps(&mut self, count: u32) -> Result<()> {
        self.steps = self.steps.saturating_add(count as usize);
        check(self.steps, MAX_STEPS, "steps")
    }

    pub fn add_regex(&mut self, regex: &str) -> Result<()> {
        self.regex_bytes += regex.len();
        check(self.regex_bytes, MAX_REGEX_BYTES, "bytes of regexes")
    }

    pub fn add_table(&mut self, built: &[u8]) -> Result<()> {
        self.table_bytes += built.len();
        let unit = "bytes of character tables";
        check(self.table_bytes, MAX_TABLE_BYTES, unit)
    }

    /// For a step that may make the text `factor` times as long, and then add `bytes`.
    pub fn grow(&mut self, factor: f64, bytes: usize) -> Result<()> {
        self.growth = self.growth * factor.max(1.0) + bytes as f64;
        check(
            self.growth as usize,
            MAX_GROWTH,
            "bytes for each byte of text",
        )
    }
}

fn check(used: usize, limit: usize, unit: &str) -> Result<()> {
    if used > limit {
        return Err(Error::limit(format!(
            "the pipeline is past the limit of {limit} {unit}; check that the file is not damaged"
        )));
    }
    Ok(())
}
