//! Finding a pattern's matches.

use crate::spec::Pattern;
use crate::{Error, Result, Span};

/// A compiled [`Pattern`].
pub struct Matcher(onig::Regex);

impl Matcher {
    pub fn new(pattern: &Pattern) -> Result<Self> {
        match pattern {
            Pattern::Literal(text) => onig::Regex::with_options(
                text,
                onig::RegexOptions::REGEX_OPTION_NONE,
                onig::Syntax::asis(),
            ),
            Pattern::Regex(regex) => onig::Regex::new(regex),
        }
        .map(Self)
        .map_err(|error| Error::invalid(error.to_string()))
    }

    /// Calls `found` with the bytes of each match, left to right. An empty text has none.
    pub fn for_each(&self, text: &str, mut found: impl FnMut(Span)) -> Result<()> {
        if !text.is_empty() {
            self.0.find_iter(text).for_each(|(start, end)| found(Span::new(start, end)));
        }
        Ok(())
    }
}
