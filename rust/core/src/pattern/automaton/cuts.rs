//! Proving that a text can be cut between two characters, whatever lies beyond them.
//!
//! The left side splits as it does alone if nothing that takes its last character can tell the next
//! one from the end of the text. The right side does if a search there can't tell the previous
//! character from the start of the text, and no later look-behind reaches across.

use super::interner::Interner;
use super::program::{ACCEPT, Behind, Choice, FAIL, Move, Op, OpId, Program};
use super::stage::{Answers, Stage};

/// What a split does at the place between two characters of a piece.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    /// The pieces are those of the two sides, each split alone.
    Always,
    /// Likewise, except that the two pieces which meet there are one.
    Never,
    /// One or the other, by what lies further off.
    Possibly,
    /// One side may change how the other is split.
    Unsafe,
}

/// `examples` has a character of each kind.
pub fn between(stage: &Stage, before: u32, after: u32, examples: &[u32]) -> Cut {
    let program = stage.program();
    let behinds = distinct_behinds(program, &[before]).into_iter();
    let cuts = behinds.map(|behind| given(behind, stage, before, after, examples));
    let either = |one, other| match [one, other] {
        [Cut::Unsafe, _] | [_, Cut::Unsafe] => Cut::Unsafe,
        _ if one == other => one,
        _ => Cut::Possibly,
    };
    cuts.reduce(either).unwrap_or(Cut::Unsafe)
}

/// All that a look-behind may find after one of `codes`.
fn distinct_behinds(program: &Program, codes: &[u32]) -> Vec<Behind> {
    let mut behinds = Vec::new();
    for history in program.histories() {
        behinds.extend(codes.iter().map(|&code| program.behind(history, code)));
    }
    behinds.sort_unstable();
    behinds.dedup();
    behinds
}

/// [`between`], where a look-behind at the place finds `behind`.
fn given(behind: Behind, stage: &Stage, before: u32, after: u32, examples: &[u32]) -> Cut {
    let program = stage.program();
    if program.behind(program.history(behind), after) != program.behind(0, after) {
        return Cut::Unsafe;
    }
    let mut choices = Choices::new(program);
    let inside = choices.settle(after, behind, false);
    let at_end = program.answers(&[], behind, false);
    let takers: Vec<_> = program.takers(before).collect();
    let ends_alike =
        |&(_, next): &(OpId, OpId)| inside[next] == if at_end[next] { ACCEPT } else { FAIL };
    let search = inside[program.start()];
    let starts_alike = |behind| choices.settle(after, behind, true)[program.start()] == search;
    if !takers.iter().all(ends_alike) || ![behind, 0].into_iter().all(starts_alike) {
        return Cut::Unsafe;
    }

    let viable = takers.iter().filter(|&&(_, next)| at_end[next]);
    let viable: Vec<_> = viable.map(|&(op, _)| op as u16).collect();
    let mut earlier = distinct_behinds(program, examples);
    earlier.push(0);
    let may_be_skipped = |behind| {
        let answers = Answers::new(program, &viable, behind);
        let search =
            |is_search_start| program.follow(program.start(), answers.get(is_search_start));
        !matches!([true, false].map(search), [Move::Takes(_), Move::Takes(_)])
    };
    // By whether it is in a match: whether the character on each side can be so.
    let left = [
        earlier.into_iter().any(may_be_skipped),
        viable.iter().any(|&op| program.is_in_match(op.into())),
    ];
    let right = [!choices.succeeds[search], search != FAIL];
    let may_join = |follows_match: bool, is_match: bool| {
        let joins = match (follows_match, is_match) {
            (false, false) => !stage.drops(false),
            // An empty match doesn't count after another, so a gap may follow that one.
            (true, true) if program.may_be_empty() && stage.joins(Some(true), false) => true,
            _ => stage.joins(Some(follows_match), is_match),
        };
        joins && left[usize::from(follows_match)] && right[usize::from(is_match)]
    };
    let may_join_after =
        |follows_match| may_join(follows_match, false) || may_join(follows_match, true);
    if !may_join_after(false) && !may_join_after(true) {
        Cut::Always
    } else if left[1] || right[1] {
        Cut::Possibly
    } else {
        Cut::Never
    }
}

/// Numbers for what is left of an op's choices once the characters around a place are known. Equal
/// numbers do the same. An op that makes no choice keeps its own.
struct Choices<'a> {
    program: &'a Program,
    open: Interner<Choice>,
    /// By number: whether a match succeeds from it on any text.
    succeeds: Vec<bool>,
}

impl<'a> Choices<'a> {
    fn new(program: &'a Program) -> Self {
        let mut always = vec![false; program.len()];
        for (id, op) in program.ops() {
            always[id] = match op {
                Op::If(choice) => is_sure(choice, &always),
                _ => id == ACCEPT,
            };
        }
        let mut succeeds = always.clone();
        for (id, op) in program.ops() {
            if let Op::Char { next, .. } = op {
                succeeds[id] = always[next];
            }
        }
        Self {
            program,
            open: Interner::default(),
            succeeds,
        }
    }

    /// Each op's number at a place before the character `after`.
    fn settle(&mut self, after: u32, behind: Behind, is_search_start: bool) -> Vec<usize> {
        let mut numbers = vec![FAIL; self.program.len()];
        for (id, _) in self.program.takers(after) {
            numbers[id] = id;
        }
        for (id, op) in self.program.ops() {
            numbers[id] = match op {
                Op::If(choice) => self.choose(choice.map(|id| numbers[id])),
                Op::Accept => ACCEPT,
                Op::Behind(bit) if behind >> bit & 1 != 0 => ACCEPT,
                Op::SearchStart if is_search_start => ACCEPT,
                _ => continue,
            };
        }
        numbers
    }

    fn choose(&mut self, choice: Choice) -> usize {
        let [test, then, otherwise] = choice;
        if test == FAIL {
            return otherwise;
        } else if self.succeeds[test] || then == otherwise {
            return then;
        }
        let number = self.program.len() + self.open.intern(choice);
        if number == self.succeeds.len() {
            self.succeeds.push(is_sure(choice, &self.succeeds));
        }
        number
    }
}

/// Whether a choice succeeds whatever its test says.
fn is_sure(choice: Choice, succeeds: &[bool]) -> bool {
    let [test, then, otherwise] = choice;
    succeeds[then] && succeeds[test] || succeeds[otherwise] && (succeeds[then] || test == then)
}
