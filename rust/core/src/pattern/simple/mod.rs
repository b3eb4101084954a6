//! A quicker way to run the simple regexes that split patterns nearly all are.
//!
//! It backtracks in Oniguruma's order, over characters whose [`Sets`] Oniguruma has told it. Where
//! that gets long, or case folding might join characters, it leaves the search to Oniguruma.

mod parse;
mod sets;
#[cfg(test)]
mod tests;

use parse::{Op, Run};
use sets::{ANY, BEYOND_ASCII, Sets};

/// The characters read and retries made from one place, past which a retry is left to Oniguruma.
/// So little work is wasted here, and one engine enforces the limits on it.
const MOST_WORK: usize = 256;

pub struct Program {
    steps: Vec<Step>,
    sets: Sets,
}

struct Step {
    op: Op,
    /// A match can go on from here only if the next character is in one of these sets.
    first: u64,
}

/// No match starts before `from`, and Oniguruma must search the rest.
pub struct Undecided {
    pub from: usize,
}

impl Program {
    /// `None` if the regex, which must be valid, isn't simple.
    pub fn new(source: &str) -> Option<Self> {
        let (ops, atoms) = parse::parse(source)?;
        let mut steps: Vec<_> = ops.into_iter().map(|op| Step { op, first: 0 }).collect();
        // Every jump goes forward.
        for at in (0..steps.len()).rev() {
            steps[at].first = match steps[at].op {
                Op::Run(Run { set, min: 1.., .. }) => set,
                Op::Run(Run { set, .. }) => set | steps[at + 1].first,
                Op::Caseless(set) => set | BEYOND_ASCII,
                Op::Ahead { .. } => steps[at + 1].first,
                Op::Choice(ref starts) => starts.iter().fold(0, |all, &to| all | steps[to].first),
                Op::Jump(to) => steps[to].first,
                Op::Done => ANY,
            };
        }
        Some(Self {
            steps,
            sets: Sets::new(&atoms)?,
        })
    }

    /// The first match from `from` on.
    #[inline]
    pub fn find(&self, text: &str, mut from: usize) -> Result<Option<(usize, usize)>, Undecided> {
        loop {
            let (sets, next) = self.sets.at(text, from);
            if sets & self.steps[0].first != 0 {
                let mut attempt = Attempt {
                    program: self,
                    text,
                    work: 0,
                };
                match attempt.run(0, from) {
                    Outcome::EndsAt(end) => return Ok(Some((from, end))),
                    Outcome::GivesUp => return Err(Undecided { from }),
                    Outcome::Fails => {}
                }
            }
            if from == text.len() {
                return Ok(None);
            }
            from = next;
        }
    }
}

enum Outcome {
    EndsAt(usize),
    Fails,
    GivesUp,
}

/// Matching from one place.
struct Attempt<'a> {
    program: &'a Program,
    text: &'a str,
    work: usize,
}

impl Attempt<'_> {
    /// Calls itself only for later steps, so no deeper than the program is long.
    fn run(&mut self, mut step: usize, mut at: usize) -> Outcome {
        let Program { steps, sets } = self.program;
        loop {
            match steps[step].op {
                Op::Run(Run {
                    set,
                    min,
                    max,
                    gives_back,
                }) => {
                    let mut count = 0;
                    while count < max
                        && let (found, next) = sets.at(self.text, at)
                        && found & set != 0
                    {
                        (count, at) = (count + 1, next);
                    }
                    self.work += count;
                    if count < min {
                        return self.fail();
                    }
                    if gives_back && steps[step + 1].op != Op::Done {
                        for _ in min..count {
                            match self.run(step + 1, at) {
                                Outcome::Fails => at = self.text.floor_char_boundary(at - 1),
                                outcome => return outcome,
                            }
                        }
                    }
                }
                Op::Caseless(set) => match sets.at(self.text, at) {
                    // One character may match two letters, as ß does "ss".
                    (found, _) if found & BEYOND_ASCII != 0 => return Outcome::GivesUp,
                    (found, next) if found & set != 0 => at = next,
                    _ => return self.fail(),
                },
                Op::Ahead { set, is_wanted } => {
                    if (sets.at(self.text, at).0 & set != 0) != is_wanted {
                        return self.fail();
                    }
                }
                Op::Choice(ref starts) => {
                    let (found, _) = sets.at(self.text, at);
                    for &start in starts
                        .iter()
                        .filter(|&&start| found & steps[start].first != 0)
                    {
                        match self.run(start, at) {
                            Outcome::Fails => {}
                            outcome => return outcome,
                        }
                    }
                    return self.fail();
                }
                Op::Jump(to) => {
                    step = to;
                    continue;
                }
                Op::Done => return Outcome::EndsAt(at),
            }
            step += 1;
        }
    }

    fn fail(&mut self) -> Outcome {
        self.work += 1;
        if self.work > MOST_WORK {
            Outcome::GivesUp
        } else {
            Outcome::Fails
        }
    }
}
