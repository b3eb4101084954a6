//! A regex as a tree.

use super::CharSet;

/// A look-behind is for fewer characters than this.
const MAX_BEHIND: usize = 8;

/// A part of a regex. Anchors are spelled out as look-around.
#[derive(Clone, Debug)]
pub enum Node {
    Char(CharSet),
    Sequence(Vec<Node>),
    /// The first alternative that lets the whole regex match.
    Choice(Vec<Node>),
    Repeat {
        body: Box<Node>,
        min: u32,
        max: Option<u32>,
        is_lazy: bool,
    },
    Atomic(Box<Node>),
    Ahead {
        body: Box<Node>,
        is_negated: bool,
    },
    /// The characters just before the place are in these sets, one in each. There is at least one.
    Behind(Vec<CharSet>),
    /// `\G`
    SearchStart,
}

impl Node {
    pub fn literal(text: &str) -> Self {
        let character = |only| Self::Char(CharSet::of([only]));
        Self::Sequence(text.chars().map(character).collect())
    }

    /// One or more of it.
    pub fn run(self) -> Self {
        Self::Repeat {
            body: Box::new(self),
            min: 1,
            max: None,
            is_lazy: false,
        }
    }

    pub fn may_be_empty(&self) -> bool {
        match self {
            Self::Char(_) => false,
            Self::Sequence(parts) => parts.iter().all(Self::may_be_empty),
            Self::Choice(parts) => parts.iter().any(Self::may_be_empty),
            Self::Repeat { body, min, .. } => *min == 0 || body.may_be_empty(),
            Self::Atomic(body) => body.may_be_empty(),
            Self::Ahead { .. } | Self::Behind(_) | Self::SearchStart => true,
        }
    }

    pub(super) fn ahead(self, is_negated: bool) -> Self {
        Self::Ahead {
            body: Box::new(self),
            is_negated,
        }
    }

    /// The characters that it matches, if it always takes exactly one.
    pub(super) fn as_set(&self) -> Option<CharSet> {
        match self {
            Self::Char(set) => Some(set.clone()),
            Self::Choice(parts) => parts.iter().try_fold(CharSet::default(), |all, part| {
                Some(all.union(&part.as_set()?))
            }),
            _ => None,
        }
    }

    /// The set of each character that it takes, if those are a fixed few.
    fn as_sets(&self) -> Option<Vec<CharSet>> {
        let sets: Vec<_> = match self {
            Self::Sequence(parts) => {
                let parts: Option<Vec<_>> = parts.iter().map(Self::as_sets).collect();
                parts?.concat()
            }
            Self::Repeat { body, min, max, .. } if *max == Some(*min) => {
                vec![body.as_sets()?; MAX_BEHIND.min(*min as usize)].concat()
            }
            _ => vec![self.as_set()?],
        };
        (1..MAX_BEHIND).contains(&sets.len()).then_some(sets)
    }

    /// What succeeds where a match of this ends, if each alternative is an anchor or a fixed few
    /// characters.
    pub(super) fn behind(&self) -> Option<Self> {
        match self {
            _ if self.is_anchor() => Some(self.clone()),
            Self::Choice(parts) if self.as_set().is_none() => {
                let parts: Option<_> = parts.iter().map(Self::behind).collect();
                parts.map(Self::Choice)
            }
            _ => self.as_sets().map(Self::Behind),
        }
    }

    fn is_anchor(&self) -> bool {
        match self {
            Self::Sequence(parts) | Self::Choice(parts) => {
                !parts.is_empty() && parts.iter().all(Self::is_anchor)
            }
            _ => matches!(self, Self::Ahead { .. } | Self::Behind(_)),
        }
    }

    /// Whether every match may start with `.*` or the like. Oniguruma then tries only some places.
    pub(super) fn starts_with_any_run(&self) -> bool {
        match self {
            Self::Sequence(parts) => {
                let optional = parts.iter().take_while(|part| part.may_be_empty()).count();
                let mut leading = parts.iter().take(optional + 1);
                leading.any(Self::starts_with_any_run)
            }
            Self::Choice(parts) => parts.iter().all(Self::starts_with_any_run),
            Self::Repeat { body, max, .. } => match &**body {
                Self::Char(set) => {
                    max.is_none() && set.union(&CharSet::of(['\n'])) == CharSet::all()
                }
                body => body.starts_with_any_run(),
            },
            Self::Atomic(body) => body.starts_with_any_run(),
            _ => false,
        }
    }
}
