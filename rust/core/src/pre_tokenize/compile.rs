//! Making one step of each run of steps that only cut.
//!
//! The run becomes a vector scanner if it provably equals one, and otherwise one automaton. Either
//! goes over the text once, whatever the number of steps and however their patterns are spelled.

use super::Step;
use crate::Span;
use crate::pattern::syntax::{Node, parse};
use crate::pattern::{Class, Splitter, Stage};
use crate::scan::{Buffers, Family};
use crate::spec::SplitBehavior::{Isolated, MergedWithNext, Removed};
use crate::text::byte_level;
use crate::unicode::plain;

/// A text on which the scanners differ from each other, and from the patterns that are nearly theirs.
/// It only saves attempts at a proof.
const SAMPLE: &str = "It's I'LL 'tis we'Re camelCase HTTPs x1 1234567  12 ٣²a e\u{301}\u{301}!\u{301} \
    a.b (c);\n/d ...\r\n\r\n\te       f \n \n  g\t\th\u{A0}i 中文a，かな 한글Жж $+_-\0\0j<|endoftext|> \n ";

/// The most steps in one automaton, which recurses through them. Real models have up to six.
const MAX_STEPS: usize = 12;

/// Several steps as one automaton.
pub(crate) struct Compiled {
    splitter: Splitter,
    steps: Vec<Step>,
}

impl Compiled {
    pub fn splitter(&self) -> &Splitter {
        &self.splitter
    }

    /// The steps that it stands for.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Whether it stands for a scanner that would be the sooner done. That starts afresh in each
    /// piece, where the automaton runs on through them all.
    pub fn is_better_scanned(&self, bytes: usize, pieces: usize) -> bool {
        matches!(self.steps[..], [Step::Scan(_)]) && bytes > 48 * pieces
    }
}

/// Steps that give the same pieces as `steps`, sooner.
pub(crate) fn compile(steps: Vec<Step>) -> Vec<Step> {
    let mut compiled = Vec::new();
    let mut steps = steps.into_iter().peekable();
    while steps.peek().is_some() {
        let run = std::iter::from_fn(|| steps.next_if(is_regular));
        compiled.append(&mut fuse(run.take(MAX_STEPS).collect()));
        compiled.extend(steps.next_if(|step| !is_regular(step)));
    }
    // A scanner that follows other cuts may get short pieces.
    let is_cutting = |step: &Step| {
        use Step::*;
        matches!(step, Scan(_) | Compiled(_) | Scripts | FixedLength(_))
    };
    let later = compiled.iter_mut().skip_while(|step| !is_cutting(step));
    for step in later.skip(1) {
        if let Step::Scan(family) = *step
            && let Some(splitter) = splitter_of(&[Step::Scan(family)])
        {
            let steps = vec![Step::Scan(family)];
            *step = Step::Compiled(Compiled { splitter, steps });
        }
    }
    compiled
}

/// Makes one step of those from `first` on, which follow ByteLevel, for text whose ASCII is not yet
/// in its alphabet. False, with nothing changed, unless they only cut.
pub(crate) fn read_ascii_as_spelled(steps: &mut Vec<Step>, first: usize) -> bool {
    let stages = stages_of_steps(&steps[first..]).filter(|_| steps.len() - first <= MAX_STEPS);
    let Some(Ok(splitter)) = stages.map(|it| Splitter::reading_ascii_as(it, byte_level::char_of))
    else {
        return false;
    };
    let mut defined = vec![Step::SpellAscii];
    defined.extend(steps.drain(first..));
    steps.push(Step::Compiled(Compiled {
        splitter,
        steps: defined,
    }));
    true
}

/// The published regex that matches just as `regex` does, among those that match all of any text.
pub fn usual_spelling(regex: &str) -> Option<String> {
    let family = Family::recognize(regex).or_else(|| {
        let matches = Stage::new(&parse(regex).ok()?, Removed, true).ok()?;
        equal_scanner(&Splitter::new(vec![matches]).ok()?)
    })?;
    match family {
        Family::Gpt2 | Family::Tiktoken(_) | Family::HanApart(_) => family.patterns().pop(),
        _ => None,
    }
}

fn is_regular(step: &Step) -> bool {
    match step {
        Step::Split(split) => split.stage().is_ok(),
        _ => matches!(step, Step::Scan(_)),
    }
}

fn fuse(mut steps: Vec<Step>) -> Vec<Step> {
    let mut busy = steps.iter().filter(|step| !is_rare_literal(step));
    if let [None | Some(Step::Scan(_)), None] = [busy.next(), busy.next()] {
        return steps;
    }
    match splitter_of(&steps) {
        Some(splitter) => vec![match equal_scanner(&splitter) {
            Some(family) => Step::Scan(family),
            None => Step::Compiled(Compiled { splitter, steps }),
        }],
        // They are too much for one automaton.
        None if steps.len() > 1 => {
            let later = steps.split_off(steps.len() / 2);
            [steps, later].into_iter().flat_map(fuse).collect()
        }
        None => steps,
    }
}

/// Whether it cuts only at a literal that most texts lack, which a search finds out sooner.
fn is_rare_literal(step: &Step) -> bool {
    step.split_literal().is_some_and(|text| text.len() > 1)
}

fn splitter_of(steps: &[Step]) -> Option<Splitter> {
    Splitter::new(stages_of_steps(steps)?).ok()
}

fn stages_of_steps(steps: &[Step]) -> Option<Vec<Stage>> {
    let mut stages = Vec::new();
    for step in steps {
        match step {
            Step::Split(split) => stages.push(split.stage().ok()?),
            Step::Scan(family) => stages.append(&mut stages_of(*family)?),
            _ => return None,
        }
    }
    Some(stages)
}

/// The splits that a scanner stands for.
pub(super) fn stages_of(family: Family) -> Option<Vec<Stage>> {
    let class = |flags| Node::Char(Class::members(flags));
    let spaces = || Stage::new(&class(plain::SPACE), Removed, false);
    let isolating = |node| vec![spaces(), Stage::new(&node, Isolated, false)];
    let stages = match family {
        Family::Bert => isolating(class(plain::PUNCTUATION)),
        Family::BertAndHan => isolating(class(plain::PUNCTUATION | plain::MAIN_HAN)),
        Family::Whitespace => isolating(class(plain::WORD).run()),
        Family::WhitespaceSplit => vec![spaces()],
        Family::BeforeSpace => vec![Stage::new(&Node::literal(" "), MergedWithNext, false)],
        Family::Gpt2
        | Family::Tiktoken(_)
        | Family::HanApart(_)
        | Family::DeepSeek
        | Family::Clip => {
            let behavior = match family {
                Family::Clip => Removed,
                _ => Isolated,
            };
            let stage = |pattern: &String| Stage::new(&parse(pattern)?, behavior, true);
            family.patterns().iter().map(stage).collect()
        }
    };
    stages.into_iter().map(Result::ok).collect()
}

fn equal_scanner(splitter: &Splitter) -> Option<Family> {
    let whole = Span::new(0, SAMPLE.len());
    let mut pieces = Vec::new();
    splitter.split(SAMPLE, &[whole], &mut pieces)?;
    let mut buffers = Buffers::default();
    Family::all().find(|family| {
        let mut words = Vec::new();
        family.split(SAMPLE, whole, &mut buffers, &mut words);
        words == pieces && stages_of(*family).is_some_and(|stages| splitter.equals(stages))
    })
}
