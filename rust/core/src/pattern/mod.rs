//! Finding a pattern's matches.

mod automaton;
#[cfg(unix)]
mod fork;
mod oniguruma;
mod regex;
mod retries;
pub mod syntax;

use memchr::memmem;
use once_cell::race::OnceBox;

pub(crate) use self::automaton::{Cut, Splitter, Stage};
pub(crate) use self::regex::Regex;
use self::syntax::{CharSet, Node, Unsupported, parse};
use crate::scan::Family;
use crate::simd::ByteSet;
use crate::spec::Pattern;
use crate::unicode::{PLAIN, decode_at, plain};
use crate::{Result, Span};

/// A compiled [`Pattern`].
pub struct Matcher(MatcherKind);

enum MatcherKind {
    Literal(String, Box<memmem::Finder<'static>>),
    /// Each character that has a flag of [`PLAIN`].
    Class(Class),
    /// `\s+`
    Whitespace(Class),
    /// ` {2,}`
    Spaces,
    Regex(Regex),
}

pub(crate) struct Class {
    flag: u8,
    first_bytes: ByteSet,
}

impl Class {
    fn new(flag: u8) -> Self {
        let may_start = |byte: u8| byte >= 0xC0 || (byte.is_ascii() && PLAIN.has(byte, flag));
        Self {
            flag,
            first_bytes: ByteSet::new(may_start),
        }
    }

    /// The characters that have any of `flags`.
    pub fn members(flags: u8) -> CharSet {
        static SETS: [OnceBox<CharSet>; 8] = [const { OnceBox::new() }; 8];
        let bits = (0..8).filter(|bit| flags >> bit & 1 != 0);
        bits.fold(CharSet::default(), |all, bit| {
            let members = || CharSet::of(('\0'..=char::MAX).filter(|&c| PLAIN.has(c, 1 << bit)));
            all.union(SETS[bit].get_or_init(|| Box::new(members())))
        })
    }

    fn find(&self, text: &str, from: usize) -> Option<Span> {
        let start = PLAIN.find(text, from, self.flag, &self.first_bytes)?;
        Some(Span::new(start, decode_at(text.as_bytes(), start).1))
    }
}

impl Matcher {
    pub fn new(pattern: &Pattern) -> Result<Self> {
        match pattern {
            Pattern::Literal(text) => Ok(Self::literal(text)),
            Pattern::Regex(regex) if regex == r"\s+" => {
                Ok(Self(MatcherKind::Whitespace(Class::new(plain::SPACE))))
            }
            Pattern::Regex(regex) if regex == " {2,}" => Ok(Self(MatcherKind::Spaces)),
            // A known pattern is valid, takes milliseconds to compile, and is seldom run this way.
            Pattern::Regex(regex) if Family::recognize(regex).is_some() => Ok(Self::lazy(regex)),
            Pattern::Regex(regex) => Ok(Self(MatcherKind::Regex(Regex::new(regex)?))),
        }
    }

    pub(crate) fn literal(text: &str) -> Self {
        if text.is_empty() {
            return Self::lazy("");
        }
        let finder = memmem::Finder::new(text).into_owned();
        Self(MatcherKind::Literal(text.to_owned(), Box::new(finder)))
    }

    pub(crate) fn class(flag: u8) -> Self {
        Self(MatcherKind::Class(Class::new(flag)))
    }

    fn lazy(regex: &str) -> Self {
        Self(MatcherKind::Regex(Regex::lazy(regex)))
    }

    pub(crate) fn as_literal(&self) -> Option<&str> {
        match &self.0 {
            MatcherKind::Literal(literal, _) => Some(literal),
            _ => None,
        }
    }

    /// The regex, unless a simpler search stands in for it.
    pub(crate) fn as_regex(&self) -> Option<&Regex> {
        match &self.0 {
            MatcherKind::Regex(regex) => Some(regex),
            _ => None,
        }
    }

    /// Whether its matches are whole runs of whitespace, or of spaces.
    pub(crate) fn matches_blank_runs(&self) -> bool {
        matches!(self.0, MatcherKind::Whitespace(_) | MatcherKind::Spaces)
    }

    /// Whether it is a literal that `text` lacks.
    #[inline]
    pub(crate) fn is_absent_from(&self, text: &str) -> bool {
        matches!(&self.0, MatcherKind::Literal(_, finder) if finder.find(text.as_bytes()).is_none())
    }

    /// The pattern as a regex.
    pub(crate) fn tree(&self) -> Result<Node, Unsupported> {
        match &self.0 {
            MatcherKind::Literal(literal, _) => Ok(Node::literal(literal)),
            MatcherKind::Class(class) => Ok(Node::Char(Class::members(class.flag))),
            MatcherKind::Whitespace(class) => Ok(Node::Char(Class::members(class.flag)).run()),
            MatcherKind::Spaces => parse(" {2,}"),
            MatcherKind::Regex(regex) => parse(regex.source()),
        }
    }

    /// Whether `character` is a match, for a pattern whose matches are single characters.
    pub(crate) fn matches_alone(&self, character: char) -> Option<bool> {
        match &self.0 {
            MatcherKind::Literal(literal, _) => Some(literal.parse::<char>().ok()? == character),
            MatcherKind::Class(class) => Some(PLAIN.has(character, class.flag)),
            _ => None,
        }
    }

    /// Calls `found` with the bytes of each match, left to right. An empty text has none.
    pub fn for_each(&self, text: &str, mut found: impl FnMut(Span)) -> Result<()> {
        let mut from = 0;
        let run_from = |start: usize, is_in_run: fn(char) -> bool| {
            let rest = text[start..].trim_start_matches(is_in_run);
            Span::new(start, text.len() - rest.len())
        };
        loop {
            let next = match &self.0 {
                MatcherKind::Literal(literal, finder) => finder
                    .find(&text.as_bytes()[from..])
                    .map(|at| Span::new(from + at, from + at + literal.len())),
                MatcherKind::Class(class) => class.find(text, from),
                MatcherKind::Whitespace(class) => class
                    .find(text, from)
                    .map(|at| run_from(at.start as usize, char::is_whitespace)),
                MatcherKind::Spaces => memmem::find(&text.as_bytes()[from..], b"  ")
                    .map(|at| run_from(from + at, |character| character == ' ')),
                MatcherKind::Regex(regex) => return regex.for_each(text, found),
            };
            let Some(span) = next else { return Ok(()) };
            found(span);
            from = span.end as usize;
        }
    }
}
