//! A regex's matches, as the reference walks through them.

use once_cell::race::OnceBox;

use super::oniguruma::{self, Search};
use super::simple::{Program, Undecided};
use crate::{Error, Result, Span};

pub(crate) struct Regex {
    pub source: String,
    compiled: OnceBox<onig::Regex>,
    program: OnceBox<Option<Program>>,
}

impl Regex {
    pub fn new(source: &str) -> Result<Self> {
        let compiled = OnceBox::with_value(Box::new(oniguruma::compile(source)?));
        Ok(Self {
            compiled,
            ..Self::lazy(source)
        })
    }

    /// For a regex that is known to be valid.
    pub fn lazy(source: &str) -> Self {
        Self {
            source: source.to_owned(),
            compiled: OnceBox::new(),
            program: OnceBox::new(),
        }
    }

    /// Oniguruma's reading, with no shortcut.
    #[cfg(any(test, feature = "testing"))]
    pub fn general(source: &str) -> Self {
        Self {
            program: OnceBox::with_value(Box::new(None)),
            ..Self::lazy(source)
        }
    }

    pub fn is_simple(&self) -> bool {
        self.program().is_some()
    }

    fn program(&self) -> Option<&Program> {
        self.program
            .get_or_init(|| Box::new(Program::new(&self.source)))
            .as_ref()
    }

    pub fn for_each(&self, text: &str, mut found: impl FnMut(Span)) -> Result<()> {
        let (source, program) = (&self.source, self.program());
        let compiled = self
            .compiled
            .get_or_try_init(|| oniguruma::compile(source).map(Box::new))?;
        let mut search = Search::new(compiled, source, text);
        let (mut from, mut last_end) = (0, None);
        while from <= text.len() && !text.is_empty() {
            let next = match program.map(|program| program.find(text, from)) {
                Some(Ok(next)) => next,
                Some(Err(Undecided { from })) => search.find(from)?,
                None => search.find(from)?,
            };
            let Some((start, end)) = next else { break };
            if start < from || text.get(start..end).is_none() {
                return Err(Error::invalid(format!(
                    "the pattern {source:?} matches part of a character or reaches backwards; \
                     remove its byte escapes or \\K"
                )));
            }
            if start == end && last_end == Some(end) {
                from += text[from..].chars().next().map_or(1, char::len_utf8);
            } else {
                found(Span::new(start, end));
                (from, last_end) = (end, Some(end));
            }
        }
        Ok(())
    }
}
