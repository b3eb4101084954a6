//! The few kinds of step that all pre-tokenizers are made of.

use super::compile::Compiled;
use super::{Split, scripts};
use crate::pattern::{Cut, Matcher, MatcherKind, Splitter};
use crate::scan::Family;
use crate::spec::{Custom, CustomPreTokenizer};

pub(crate) enum Step {
    Scan(Family),
    Compiled(Compiled),
    Split(Split),
    Scripts,
    FixedLength(usize),
    /// Puts `prefix` before each piece that starts with neither it nor `alias`.
    Prefix {
        prefix: char,
        alias: char,
        only_first: bool,
    },
    /// Turns spaces into a marker.
    Mark(char),
    SpellBytes,
    /// The same for all but ASCII, which is left to the alphabet.
    SpellBeyondAscii,
    /// The rest of that, for steps that must see it after all.
    SpellAscii,
    Custom(Custom<dyn CustomPreTokenizer>),
}

impl Step {
    /// What a step that only cuts does between two characters of one piece.
    pub fn cut_between(&self, before: char, after: char) -> Cut {
        match self {
            Self::Scan(family) if family.always_cuts(before, after) => Cut::Always,
            Self::Scan(Family::BeforeSpace) => Cut::Never,
            Self::Compiled(compiled) => compiled.splitter().cut_between(before, after),
            Self::Scripts => scripts::cut_between(before, after),
            _ => Cut::Unsafe,
        }
    }

    /// For a step that has a pattern: whether it is fast, and how it runs.
    pub fn describe(&self) -> Option<(bool, String)> {
        match self {
            Self::Scan(_) => Some((true, "a vector scanner finds the words".into())),
            Self::Compiled(compiled) => {
                let what = match compiled
                    .steps()
                    .iter()
                    .filter(|step| !matches!(step, Self::SpellAscii))
                    .count()
                {
                    1 => "the pattern".into(),
                    count => format!("{count} steps"),
                };
                Some((
                    true,
                    format!("one automaton, compiled from {what}, finds the words"),
                ))
            }
            Self::Split(
                split @ Split {
                    matcher: Matcher(MatcherKind::Regex(regex)),
                    ..
                },
            ) => {
                let obstacle = split
                    .stage()
                    .and_then(|stage| Splitter::new(vec![stage]))
                    .err()?;
                Some((false, obstacle.explain(regex.source())))
            }
            _ => None,
        }
    }

    /// Whether a quick search shows that it leaves the pieces of `text` as they are.
    pub(super) fn is_idle_in(&self, text: &str) -> bool {
        match self {
            Self::Split(Split {
                matcher: Matcher(MatcherKind::Literal(_, finder)),
                invert: false,
                ..
            }) => finder.find(text.as_bytes()).is_none(),
            Self::SpellBeyondAscii => text.is_ascii(),
            _ => false,
        }
    }
}
