//! The few kinds of step that all pre-tokenizers are made of.

use super::compile::Compiled;
use super::{Split, scripts};
use crate::pattern::{Cut, Matcher, Splitter};
use crate::scan::Family;
use crate::spec::{Custom, CustomPreTokenizer, SplitBehavior};

/// Why a custom component is slow.
pub(crate) const CUSTOM_REASON: &str = "a custom component runs its own code";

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
    pub fn split(matcher: Matcher, behavior: SplitBehavior, invert: bool) -> Self {
        Self::Split(Split {
            matcher,
            behavior,
            invert,
        })
    }

    /// The text that it splits at, if it leaves other text as it is.
    pub fn split_literal(&self) -> Option<&str> {
        match self {
            Self::Split(split) if !split.invert => split.matcher.as_literal(),
            _ => None,
        }
    }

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

    /// For a step that decides the speed: whether it is fast, and how it runs.
    pub fn describe(&self) -> Option<(bool, String)> {
        match self {
            Self::Scan(_) => Some((true, "a vector scanner finds the words".into())),
            Self::Compiled(compiled) => {
                let is_own = |step: &&Self| !matches!(step, Self::SpellAscii);
                let what = match compiled.steps().iter().filter(is_own).count() {
                    1 => "the pattern".into(),
                    count => format!("{count} steps"),
                };
                let reason = format!("one automaton, compiled from {what}, finds the words");
                Some((true, reason))
            }
            Self::Split(split) => {
                let source = split.matcher.as_regex()?.source();
                let compiled = split.stage().and_then(|stage| Splitter::new(vec![stage]));
                Some((false, compiled.err()?.explain(source)))
            }
            Self::Mark(_) | Self::SpellBytes => {
                Some((false, "a later step needs the whole text rewritten".into()))
            }
            Self::Custom(_) => Some((false, CUSTOM_REASON.into())),
            _ => None,
        }
    }

    /// Whether a quick search shows that it leaves the pieces of `text` as they are.
    pub(super) fn is_idle_in(&self, text: &str) -> bool {
        match self {
            Self::Split(split) => !split.invert && split.matcher.is_absent_from(text),
            Self::SpellBeyondAscii => text.is_ascii(),
            _ => false,
        }
    }
}
