//! One split of a sequence, a character at a time: the search for matches, the restart after each,
//! and what becomes of them and of the gaps between them.

use super::program::{Behind, Move, OpId, Program};
use crate::pattern::syntax::{Node, Unsupported};
use crate::spec::SplitBehavior;

/// A pattern, and how its matches cut a piece.
pub struct Stage {
    program: Program,
    behavior: SplitBehavior,
    /// Whether the delimiters are the gaps, and not the matches.
    invert: bool,
}

/// What the previous character was part of.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place {
    /// There is none: a piece starts here.
    Start,
    /// A gap. After an empty match, the search starts again one character on.
    Gap { is_search_start: bool },
    /// A match, which goes on from this op.
    Match(u16),
}

impl Place {
    pub fn in_match(next: OpId) -> Self {
        Self::Match(next as u16)
    }
}

/// From which ops a match succeeds at one place.
pub struct Answers {
    elsewhere: Vec<bool>,
    /// If they differ where the search starts.
    at_search_start: Option<Vec<bool>>,
}

impl Answers {
    pub fn new(program: &Program, viable: &[u16], behind: Behind) -> Self {
        let answers = |is_search_start| program.answers(viable, behind, is_search_start);
        Self {
            elsewhere: answers(false),
            at_search_start: program.reads_search_start().then(|| answers(true)),
        }
    }

    pub fn get(&self, is_search_start: bool) -> &[bool] {
        let special = self.at_search_start.as_ref().filter(|_| is_search_start);
        special.unwrap_or(&self.elsewhere)
    }
}

impl Stage {
    pub fn new(tree: &Node, behavior: SplitBehavior, invert: bool) -> Result<Self, Unsupported> {
        Ok(Self {
            program: Program::new(tree)?,
            behavior,
            invert,
        })
    }

    pub(super) fn program(&self) -> &Program {
        &self.program
    }

    /// Whether it leaves out the matches, or else the gaps.
    pub(super) fn drops(&self, is_match: bool) -> bool {
        self.behavior == SplitBehavior::Removed && is_match != self.invert
    }

    /// Whether it may change a piece because the character `code` is in it.
    pub(super) fn reacts_to(&self, code: u32) -> bool {
        self.program.may_be_empty()
            || self.drops(false)
            || self.program.takers(code).next().is_some()
    }

    /// Whether a match or gap stays in one piece with the one before it.
    pub(super) fn joins(&self, follows_match: Option<bool>, is_match: bool) -> bool {
        let follows_delimiter = follows_match.map(|is_match| is_match != self.invert);
        self.behavior
            .joins(follows_delimiter, is_match != self.invert)
    }

    /// Takes one character. Gives whether a piece starts with it, and what it is part of.
    pub(super) fn advance(&self, place: Place, answers: &Answers) -> (bool, Place) {
        let program = &self.program;
        let (mut follows_match, mut is_search_start) = match place {
            Place::Start => (None, true),
            Place::Gap { is_search_start } => (Some(false), is_search_start),
            Place::Match(op) => match program.follow(op.into(), answers.get(false)) {
                Move::Takes(next) => return (false, Place::in_match(next)),
                _ => (Some(true), true),
            },
        };
        let search =
            |is_search_start| program.follow(program.start(), answers.get(is_search_start));
        let mut outcome = search(is_search_start);
        let mut cuts = false;
        // An empty match counts, unless another match has just ended.
        if outcome == Move::Accepts && follows_match != Some(true) {
            cuts = !self.joins(follows_match, true);
            follows_match = Some(true);
            outcome = search(true);
        }
        if let Move::Takes(next) = outcome {
            cuts |= !self.joins(follows_match, true);
            return (cuts, Place::in_match(next));
        }
        cuts |= follows_match != Some(false) && !self.joins(follows_match, false);
        is_search_start = outcome == Move::Accepts && program.reads_search_start();
        (cuts, Place::Gap { is_search_start })
    }
}
