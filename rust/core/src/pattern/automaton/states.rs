//! The states of the two passes, made as texts call for them.
//!
//! A *right state* says all that matters about the text from a byte on, and a *left state* all that
//! matters about the text up to it. A later stage sees only the pieces that an earlier one makes,
//! which depend on the left side too. So a stage's right state holds the next stage's for each
//! [`Place`] that it might be in, and a whole sequence needs no more passes than one stage.
//!
//! Making them all beforehand would be too slow: `\s{512}(?!\S)` alone has thousands, and text meets
//! few of them.

use std::sync::Arc;

use foldhash::HashMap;

use super::interner::Interner;
use super::program::{Behind, OpId};
use super::stage::{Place, Stage};
use super::viable::{ViableId, Viables};

/// The number of a left or right state, from 1.
pub type StateId = u16;

/// The left state at the start of a text, and the right state at its end.
pub const FIRST: StateId = 1;

/// A flag of a left state: a piece starts at the byte, or a stretch that is left out.
pub const CUT: u8 = 1;
/// A flag of a left state: the byte is left out.
pub const DROPPED: u8 = 2;
pub const FLAGS: u8 = CUT | DROPPED;

/// The most bytes that the states may take.
const MAX_BYTES: usize = 32 << 20;

/// One stage's views of the text from a character to the end of its piece, by the history before
/// that character. At the end there are none.
type Views = Box<[View]>;

#[derive(PartialEq, Eq, Hash)]
struct View {
    viable: ViableId,
    /// What a look-behind finds after the character.
    behind: Behind,
    /// The next stage's views, for each thing that the character may be part of. Sorted.
    later: Vec<(Place, u32)>,
}

/// The index of the views at the end of a piece.
const PIECE_END: usize = 0;

static NO_VIEW: View = View {
    viable: 0,
    behind: 0,
    later: Vec::new(),
};

impl View {
    fn later(&self, place: Place) -> usize {
        let found = self.later.binary_search_by_key(&place, |&(place, _)| place);
        found.map_or(PIECE_END, |nth| self.later[nth].1 as usize)
    }
}

/// What one stage remembers of the text before a character.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Past {
    place: Place,
    behind: Behind,
}

const PIECE_START: Past = Past {
    place: Place::Start,
    behind: 0,
};

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Right {
    /// The first stage's view from the next character that starts, at this byte or later.
    view: usize,
    is_inside_character: bool,
    /// Whether an earlier step cut here, so that neither side sees the other.
    starts_piece: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Left {
    /// By stage.
    pasts: Box<[Past]>,
    flags: u8,
}

pub struct States {
    stages: Arc<[Stage]>,
    /// By stage.
    views: Vec<Interner<Views>>,
    viables: Vec<Viables>,
    /// By stage, view and the character before it: the view from that character.
    steps_back: HashMap<(usize, usize, u32), usize>,
    rights: Interner<Right>,
    lefts: Interner<Left>,
    bytes: usize,
}

impl States {
    pub fn new(stages: Arc<[Stage]>) -> Self {
        let no_views = |_| Interner::starting_with(Views::default());
        let pasts = vec![PIECE_START; stages.len()].into();
        Self {
            views: stages.iter().map(no_views).collect(),
            viables: stages.iter().map(|_| Viables::default()).collect(),
            steps_back: HashMap::default(),
            rights: Interner::starting_with(Right::default()),
            lefts: Interner::starting_with(Left { pasts, flags: 0 }),
            bytes: 0,
            stages,
        }
    }

    /// One more than the last right state.
    pub fn right_count(&self) -> usize {
        self.rights.len() + 1
    }

    /// The right state one byte earlier, where the character `code` starts, or none does.
    /// `None` if there are too many states.
    pub fn back(
        &mut self,
        right: StateId,
        code: Option<u32>,
        starts_piece: bool,
    ) -> Option<StateId> {
        let after = self.rights[usize::from(right - FIRST)];
        let mut view = match after.starts_piece {
            true => PIECE_END,
            false => after.view,
        };
        if let Some(code) = code {
            view = self.view_from(0, view, code)?;
        }
        numbered(self.rights.intern(Right {
            view,
            is_inside_character: code.is_none(),
            starts_piece,
        }))
    }

    fn view_from(&mut self, nth: usize, next: usize, code: u32) -> Option<usize> {
        if let Some(&known) = self.steps_back.get(&(nth, next, code)) {
            return Some(known);
        }
        let histories = self.stages[nth].program().histories();
        let views = histories.map(|history| self.view_after(nth, next, code, history));
        let views: Views = views.collect::<Option<_>>()?;
        let size_of = |view: &View| size_of_val(view) + size_of_val(&*view.later);
        let size = views.iter().map(size_of).sum();
        let count = self.views[nth].len();
        let index = self.views[nth].intern(views);
        self.steps_back.insert((nth, next, code), index);
        self.spend(if index == count { size } else { 0 })?;
        Some(index)
    }

    fn view_after(&mut self, nth: usize, next: usize, code: u32, history: usize) -> Option<View> {
        let stage = &self.stages[nth];
        let program = stage.program();
        let behind = program.behind(history, code);
        let after = self.views[nth][next].get(program.history(behind));
        let after = after.unwrap_or(&NO_VIEW);
        let answers = self.viables[nth].answers(program, after.viable, behind);
        let is_viable = |&(_, next): &(OpId, OpId)| answers.get(false)[next];
        let viable: Vec<_> = program.takers(code).filter(is_viable).collect();

        let mut places = Vec::new();
        if nth + 1 < self.stages.len() {
            let matches = viable.iter().filter(|&&(op, _)| program.is_in_match(op));
            places.extend(matches.map(|&(_, next)| Place::in_match(next)));
            let gaps = [false, program.reads_search_start()];
            places.extend(gaps.map(|is_search_start| Place::Gap { is_search_start }));
            places.sort_unstable();
            places.dedup();
        }
        let view_after = |&place| match stage.advance(place, &answers) {
            (true, _) => PIECE_END,
            (false, place) => after.later(place),
        };
        let views_after: Vec<_> = places.iter().map(view_after).collect();
        let mut later = Vec::with_capacity(places.len());
        for (place, next) in places.into_iter().zip(views_after) {
            later.push((place, self.view_from(nth + 1, next, code)? as u32));
        }
        let ops = viable.iter().map(|&(op, _)| op as u16).collect();
        let (viable, ops_size) = self.viables[nth].intern(ops);
        self.bytes += ops_size;
        Some(View {
            viable,
            behind,
            later,
        })
    }

    /// The left state after a byte whose right state is `right`, and its flags. `None` if there are
    /// too many states.
    pub fn forward(&mut self, left: StateId, right: StateId) -> Option<(StateId, u8)> {
        let mut left = self.lefts[usize::from(left - FIRST)].clone();
        let right = self.rights[usize::from(right - FIRST)];
        if right.starts_piece {
            left.pasts.fill(PIECE_START);
        }
        let flags = match right.is_inside_character {
            true => left.flags & !CUT,
            false => self.advance(&mut left.pasts, right.view),
        };
        self.spend(size_of_val(&*left.pasts))?;
        Some((numbered(self.lefts.intern(Left { flags, ..left }))?, flags))
    }

    /// Takes a character through every stage, and gives its flags.
    fn advance(&mut self, pasts: &mut [Past], mut view: usize) -> u8 {
        let mut flags = 0;
        for (nth, (stage, past)) in self.stages.iter().zip(pasts).enumerate() {
            if flags != 0 {
                *past = PIECE_START;
            }
            if flags & DROPPED == 0 {
                let here = self.views[nth][view].get(stage.program().history(past.behind));
                let here = here.unwrap_or(&NO_VIEW);
                let answers = self.viables[nth].answers(stage.program(), here.viable, past.behind);
                let (cuts, place) = stage.advance(past.place, &answers);
                flags |= if cuts { CUT } else { 0 };
                let is_dropped = stage.drops(matches!(place, Place::Match(_)));
                flags |= if is_dropped { DROPPED } else { 0 };
                past.place = place;
                past.behind = here.behind;
                view = here.later(place);
            }
        }
        flags
    }

    /// Counts one remembered step, and `bytes` more.
    fn spend(&mut self, bytes: usize) -> Option<()> {
        self.bytes += 48 + bytes;
        (self.bytes <= MAX_BYTES).then_some(())
    }
}

fn numbered(index: usize) -> Option<StateId> {
    (index + usize::from(FIRST)).try_into().ok()
}
