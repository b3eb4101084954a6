//! A regex as a graph in which nothing is ever tried twice.
//!
//! Every choice that a backtracking matcher makes is one [`Op::If`]: "if a match would succeed from
//! here, go this way, else that way". Alternatives and repeats ask about the way that they prefer,
//! look-ahead asks about its body, and an atomic group asks about a copy of itself that ends where
//! the group does. The answers at a place follow from those at the next place, so they can all be
//! known before a match begins.

use std::ops::Range;

use super::interner::Interner;
use crate::pattern::syntax::{CharSet, Node, Unsupported};

/// Counted repeats are written out. The largest pattern of a real model has about 2,600.
const MAX_OPS: usize = 1 << 13;
// States hold an op in 16 bits.
const _: () = assert!(MAX_OPS <= 1 << u16::BITS);

/// The most characters in all the look-behinds, not counting the last of each. Every one doubles
/// the work of making a state.
const MAX_HISTORY_BITS: usize = 6;

/// An index into a program's ops.
pub type OpId = usize;
pub const FAIL: OpId = 0;
pub const ACCEPT: OpId = 1;

/// An op to ask, where to go if a match succeeds from it, and where to go otherwise.
pub type Choice = [OpId; 3];

#[derive(Clone, Copy)]
pub enum Op {
    Fail,
    Accept,
    Char {
        set: usize,
        next: OpId,
    },
    If(Choice),
    /// A test of this bit of a [`Behind`].
    Behind(usize),
    /// A test of whether the search began here.
    SearchStart,
}

/// A bit for each run of characters that ends at a place, of those that the regex looks behind for
/// and their beginnings.
pub type Behind = u32;

/// A run of characters that has a bit in a [`Behind`].
#[derive(PartialEq, Eq, Hash)]
struct Preceding {
    /// The bit of all but its last character, if there are any.
    beginning: Option<usize>,
    last: CharSet,
}

/// Where following the choices at one place leads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Move {
    Fails,
    Accepts,
    /// It takes the character, and goes on from this op.
    Takes(OpId),
}

#[derive(Default)]
pub struct Program {
    ops: Vec<Op>,
    start: OpId,
    sets: Interner<CharSet>,
    runs: Interner<Preceding>,
    /// The bits of the runs that begin longer ones.
    beginnings: Interner<usize>,
    /// The ops that can be reached, each after those that it asks or goes to at the same place.
    order: Vec<OpId>,
    /// By op: whether a match can pass through it, which it can't in a look-ahead's body.
    is_in_match: Vec<bool>,
    may_be_empty: bool,
    reads_search_start: bool,
}

impl Program {
    pub fn new(tree: &Node) -> Result<Self, Unsupported> {
        let mut program = Self {
            ops: vec![Op::Fail, Op::Accept],
            may_be_empty: tree.may_be_empty(),
            ..Self::default()
        };
        let start = program.add(tree, ACCEPT);
        program.start = start.ok_or_else(|| Unsupported::new("too many parts"))?;
        program.sort();
        program.mark_matching_ops();
        Ok(program)
    }

    pub fn start(&self) -> OpId {
        self.start
    }

    pub fn len(&self) -> usize {
        self.ops.len()
    }

    pub fn may_be_empty(&self) -> bool {
        self.may_be_empty
    }

    pub fn reads_search_start(&self) -> bool {
        self.reads_search_start
    }

    /// Every set that it tells characters apart by.
    pub fn sets(&self) -> impl Iterator<Item = &CharSet> {
        let behind = self.runs.iter().map(|run| &run.last);
        self.sets.iter().chain(behind)
    }

    /// The ops that can be reached, in an order in which to work out answers.
    pub fn ops(&self) -> impl Iterator<Item = (OpId, Op)> {
        self.order.iter().map(|&id| (id, self.ops[id]))
    }

    /// The ops that take `code`, each with the op that follows it.
    pub fn takers(&self, code: u32) -> impl Iterator<Item = (OpId, OpId)> {
        let is_in: Vec<_> = self.sets.iter().map(|set| set.contains(code)).collect();
        self.ops().filter_map(move |(id, op)| match op {
            Op::Char { set, next } if is_in[set] => Some((id, next)),
            _ => None,
        })
    }

    pub fn is_in_match(&self, id: OpId) -> bool {
        self.is_in_match[id]
    }

    /// A *history* numbers the part of a [`Behind`] that still matters one character later. Most
    /// regexes have only 0, which is also that of the start of a text.
    pub fn histories(&self) -> Range<usize> {
        0..1 << self.beginnings.len()
    }

    pub fn history(&self, behind: Behind) -> usize {
        let bits = self.beginnings.iter().enumerate();
        bits.fold(0, |all, (nth, bit)| {
            all | (behind as usize >> bit & 1) << nth
        })
    }

    /// What lies behind once the character `code` has followed `history`.
    pub fn behind(&self, history: usize, code: u32) -> Behind {
        let has_begun = |bit: usize| history & self.history(1 << bit) != 0;
        self.runs.iter().enumerate().fold(0, |all, (bit, run)| {
            all | u32::from(run.last.contains(code) && run.beginning.is_none_or(has_begun)) << bit
        })
    }

    /// By op: whether a match succeeds from it, at a place where `viable` lists the [`Op::Char`]s
    /// from which one does.
    pub fn answers(&self, viable: &[u16], behind: Behind, is_search_start: bool) -> Vec<bool> {
        let mut answers = vec![false; self.ops.len()];
        for &id in viable {
            answers[usize::from(id)] = true;
        }
        for (id, op) in self.ops() {
            answers[id] = match op {
                Op::Fail | Op::Char { .. } => continue,
                Op::Accept => true,
                Op::If([test, then, otherwise]) => {
                    answers[if answers[test] { then } else { otherwise }]
                }
                Op::Behind(bit) => behind >> bit & 1 != 0,
                Op::SearchStart => is_search_start,
            };
        }
        answers
    }

    pub fn follow(&self, mut id: OpId, answers: &[bool]) -> Move {
        loop {
            match self.ops[id] {
                _ if !answers[id] => return Move::Fails,
                Op::If([test, then, otherwise]) => {
                    id = if answers[test] { then } else { otherwise }
                }
                Op::Char { next, .. } => return Move::Takes(next),
                _ => return Move::Accepts,
            }
        }
    }

    fn push(&mut self, op: Op) -> Option<OpId> {
        self.ops.push(op);
        (self.ops.len() <= MAX_OPS).then_some(self.ops.len() - 1)
    }

    fn require(&mut self, test: OpId, is_negated: bool, next: OpId) -> Option<OpId> {
        self.push(Op::If(match is_negated {
            true => [test, FAIL, next],
            false => [test, next, FAIL],
        }))
    }

    /// Adds the ops that match `node` and go on to `next`, and gives the first.
    fn add(&mut self, node: &Node, next: OpId) -> Option<OpId> {
        match *node {
            Node::Char(ref set) => {
                let set = self.sets.intern(set.clone());
                self.push(Op::Char { set, next })
            }
            Node::Sequence(ref parts) => parts
                .iter()
                .try_rfold(next, |next, part| self.add(part, next)),
            Node::Choice(ref parts) => parts.iter().try_rfold(FAIL, |otherwise, part| {
                let first = self.add(part, next)?;
                self.push(prefer(first, otherwise, false))
            }),
            Node::Repeat {
                ref body,
                min,
                max,
                is_lazy,
            } => {
                let mut first = next;
                let mut required = min;
                if let Some(max) = max {
                    for _ in min..max {
                        let again = self.add(body, first)?;
                        first = self.push(prefer(again, next, is_lazy))?;
                    }
                } else {
                    let choice = self.push(Op::Fail)?;
                    let again = self.add(body, choice)?;
                    self.ops[choice] = prefer(again, next, is_lazy);
                    first = if min == 0 { choice } else { again };
                    required = min.saturating_sub(1);
                }
                (0..required).try_fold(first, |next, _| self.add(body, next))
            }
            Node::Atomic(ref body) => self.add_atomic(body, next),
            Node::Ahead {
                ref body,
                is_negated,
            } => {
                let test = self.add(body, ACCEPT)?;
                self.require(test, is_negated, next)
            }
            Node::Behind(ref sets) => {
                let bit = self.add_run(sets)?;
                let test = self.push(Op::Behind(bit))?;
                self.require(test, false, next)
            }
            Node::SearchStart => {
                self.reads_search_start = true;
                let test = self.push(Op::SearchStart)?;
                self.require(test, false, next)
            }
        }
    }

    /// Gives the bit for a run of characters that are in `sets`.
    fn add_run(&mut self, sets: &[CharSet]) -> Option<usize> {
        let mut bit = None;
        for set in sets {
            if let Some(beginning) = bit {
                self.beginnings.intern(beginning);
            }
            bit = Some(self.runs.intern(Preceding {
                beginning: bit,
                last: set.clone(),
            }));
        }
        bit.filter(|_| {
            self.runs.len() <= Behind::BITS as usize && self.beginnings.len() <= MAX_HISTORY_BITS
        })
    }

    /// Adds the body alone, and then a copy that goes on to `next` but asks the first one the way.
    fn add_atomic(&mut self, body: &Node, next: OpId) -> Option<OpId> {
        let start = self.ops.len();
        let first = self.add(body, ACCEPT)?;
        let end = self.ops.len();
        let copied = |id| match id {
            FAIL => FAIL,
            ACCEPT => next,
            _ => id + end - start,
        };
        for id in start..end {
            self.push(match self.ops[id] {
                Op::Char { set, next } => Op::Char {
                    set,
                    next: copied(next),
                },
                Op::If([test, then, otherwise]) => Op::If([test, copied(then), copied(otherwise)]),
                op => op,
            })?;
        }
        Some(copied(first))
    }

    /// There is no loop within one place, since what may be empty is never repeated.
    fn sort(&mut self) {
        let mut is_sorted = vec![false; self.ops.len()];
        let mut roots = vec![self.start, ACCEPT];
        while let Some(root) = roots.pop() {
            let mut path = vec![root];
            while let Some(id) = path.pop() {
                if let Op::If(choice) = self.ops[id]
                    && let Some(first) = choice.into_iter().find(|&to| !is_sorted[to])
                {
                    path.extend([id, first]);
                } else if !std::mem::replace(&mut is_sorted[id], true) {
                    self.order.push(id);
                    if let Op::Char { next, .. } = self.ops[id] {
                        roots.push(next);
                    }
                }
            }
        }
    }

    fn mark_matching_ops(&mut self) {
        self.is_in_match = vec![false; self.ops.len()];
        let mut pending = vec![self.start];
        while let Some(id) = pending.pop() {
            match self.ops[id] {
                _ if std::mem::replace(&mut self.is_in_match[id], true) => {}
                Op::Char { next, .. } => pending.push(next),
                Op::If([_, then, otherwise]) => pending.extend([then, otherwise]),
                _ => {}
            }
        }
    }
}

/// The choice of `first` if a match succeeds that way, else of `second`. Laziness swaps them.
fn prefer(first: OpId, second: OpId, is_lazy: bool) -> Op {
    Op::If(match is_lazy {
        true => [second, second, first],
        false => [first, first, second],
    })
}
