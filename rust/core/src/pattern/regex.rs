//! A regex's matches, as the reference walks through them.

use once_cell::race::OnceBox;

use super::automaton::{Splitter, Stage};
use super::oniguruma::{self, Search};
use super::syntax::{Unsupported, parse};
use crate::spec::SplitBehavior;
use crate::{Error, Result, Span};

pub(crate) struct Regex {
    source: String,
    compiled: OnceBox<onig::Regex>,
    /// A splitter whose pieces are the matches.
    finder: OnceBox<Result<Splitter, Unsupported>>,
}

impl Regex {
    pub fn new(source: &str) -> Result<Self> {
        let mut regex = Self::lazy(source);
        regex.compiled = OnceBox::with_value(Box::new(oniguruma::compile(source)?));
        Ok(regex)
    }

    /// For a regex that is known to be valid.
    pub fn lazy(source: &str) -> Self {
        Self {
            source: source.to_owned(),
            compiled: OnceBox::new(),
            finder: OnceBox::new(),
        }
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// What makes [`Self::for_each`] run on Oniguruma, if anything does.
    pub fn obstacle(&self) -> Option<&Unsupported> {
        self.finder().as_ref().err()
    }

    fn finder(&self) -> &Result<Splitter, Unsupported> {
        let compile = || {
            let tree = parse(&self.source)?;
            if tree.may_be_empty() {
                return Err(Unsupported::new("empty matches"));
            }
            Splitter::new(vec![Stage::new(&tree, SplitBehavior::Removed, true)?])
        };
        self.finder.get_or_init(|| Box::new(compile()))
    }

    pub fn for_each(&self, text: &str, found: impl FnMut(Span)) -> Result<()> {
        let mut matches = Vec::new();
        let whole = [Span::new(0, text.len())];
        if let Ok(finder) = self.finder()
            && !text.is_empty()
            && finder.split(text, &whole, &mut matches).is_some()
        {
            matches.into_iter().for_each(found);
            return Ok(());
        }
        self.search(text, found)
    }

    /// The same on Oniguruma, which is the definition.
    pub fn search(&self, text: &str, mut found: impl FnMut(Span)) -> Result<()> {
        let source = &self.source;
        let compile = || oniguruma::compile(source).map(Box::new);
        let mut search = Search::new(self.compiled.get_or_try_init(compile)?, source, text);
        let mut from = 0;
        let mut last_end = None;
        while from <= text.len() && !text.is_empty() {
            let Some((start, end)) = search.find(from)? else {
                break;
            };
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
                from = end;
                last_end = Some(end);
            }
        }
        Ok(())
    }
}
