//! Cut points: places where a raw text can be cut, so that its parts give the tokens of the whole.
//!
//! They keep a long text's buffers small, let threads share it, and let truncation stop early. Few
//! are needed, so each is proved on the spot, in about a microsecond: a few characters on either
//! side are carried through the pipeline, and any step that can't vouch for the place refuses it.

use std::cell::RefCell;

use compact_str::CompactString;

use super::plan::Plan;
use crate::normalize::NormalizerStep;
use crate::pattern::Cut;
use crate::pre_tokenize::Step;
use crate::spec::SplitBehavior;
use crate::text::byte_level;
use crate::text::rewrite::Layers;
use crate::unicode::{NORMAL, PATTERN, normal, pattern};
use crate::{Span, Text};

/// Characters taken from each side.
const SIDE: usize = 4;
/// Units of text searched at a time, and the most places tried in them.
const WINDOW: usize = 96;
const TRIES: usize = 8;

#[derive(Clone, Copy)]
pub struct CutPoint {
    /// In the text's own units.
    pub at: usize,
    /// Whether one pre-token runs through it, though no token does.
    pub is_inside_piece: bool,
}

impl CutPoint {
    pub const START: Self = Self::new(0, false);

    const fn new(at: usize, is_inside_piece: bool) -> Self {
        Self {
            at,
            is_inside_piece,
        }
    }

    pub fn end_of(text: Text<'_>) -> Self {
        Self::new(text.len(), false)
    }
}

/// Finds the cut points of one pipeline.
#[derive(Clone, Copy)]
pub struct CutPoints<'a> {
    plan: &'a Plan,
}

/// Text that is known to lie on either side of a cut, after some steps.
struct Context {
    left: CompactString,
    right: CompactString,
}

impl<'a> CutPoints<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        Self { plan }
    }

    /// Where a part of about `size` units from `start` ends.
    pub fn end_of_part(self, text: Text<'_>, start: usize, size: usize) -> CutPoint {
        if text.len() - start <= size.saturating_add(size / 2) {
            return CutPoint::end_of(text);
        }
        self.next(text, start + size)
    }

    /// The first cut point found from `from` on, or the end of the text.
    pub fn next(self, text: Text<'_>, mut from: usize) -> CutPoint {
        let margin = self.plan.added().raw().longest() + 4 * (SIDE + 1);
        let mut buffer = Vec::new();
        let mut skip = WINDOW;
        while self.plan.has_cut_points() && from + WINDOW + margin < text.len() {
            let start = text.char_start(from.saturating_sub(margin));
            let lead = text.char_start(from) - start;
            let window = text.slice(start..from + WINDOW + margin);
            if let Ok(window) = window.to_utf8(&mut buffer) {
                let is_utf8 = matches!(text, Text::Utf8(_));
                let places = window.char_indices().enumerate();
                let places = places.map(|(nth, (at, _))| (if is_utf8 { at } else { nth }, at));
                let found = places
                    .skip_while(|&(unit, _)| unit < lead.max(1))
                    .take_while(|&(unit, _)| unit < lead + WINDOW)
                    .filter(|&(_, at)| is_promising(window, at))
                    .take(TRIES)
                    .find_map(|(unit, at)| Some((unit, self.check(window, at)?)));
                if let Some((unit, cut)) = found {
                    return CutPoint::new(start + unit, cut.is_inside_piece);
                }
            }
            // Some pipelines and texts have no cut points, and mustn't pay much to find that out.
            from += skip;
            skip += skip / 2;
        }
        CutPoint::end_of(text)
    }

    /// A cut point shortly before the byte `end`. It holds wherever `text` is ended from there on.
    pub fn shortly_before(self, text: &str, end: usize) -> Option<CutPoint> {
        let places = text[..end].char_indices().rev().map(|(at, _)| at);
        places
            .skip(SIDE - 1)
            .take(WINDOW)
            .filter(|&at| is_promising(text, at))
            .take(TRIES)
            .find_map(|at| self.check(text, at))
    }

    /// Whether ordinary prose has cut points.
    pub fn exist_in_prose(self) -> bool {
        let line = "The tide turns at noon, and the ferry leaves.\n";
        let text = line.repeat(10 + self.plan.added().raw().longest());
        self.next(text.as_str().into(), 0).at < text.len()
    }

    /// Proves the byte `at` a cut point. `text` must reach far enough to hold any added token
    /// that comes near it.
    pub fn check(self, text: &str, at: usize) -> Option<CutPoint> {
        let plan = self.plan;
        require(plan.has_cut_points())?;
        let start = text[..at].char_indices().rev().take(SIDE).last()?.0;
        let ahead = text[at..].chars().take(SIDE);
        let end = at + ahead.map(char::len_utf8).sum::<usize>();
        let mut context = Context {
            left: text[start..at].into(),
            right: text[at..end].into(),
        };
        context.check_unstripped()?;
        require(!plan.added().raw().touches(text, Span::new(start, end)))?;
        // A token further off may still strip whitespace up to here.
        context.trim_outer(char::is_whitespace);
        for step in &plan.normalizer().steps {
            context.normalize(step)?;
        }
        let tokens = &plan.added().normalized();
        if !tokens.is_empty() {
            context.check_solid()?;
            let solid = context.right.trim_start().chars().next()?;
            let end = context.right.find(solid)?;
            require(!tokens.may_contain(context.edges()?.0) && !tokens.may_contain(solid))?;
            require(!tokens.touches(&context.right, Span::new(0, end)))?;
        }
        let mut is_inside_piece = true;
        for step in plan.steps() {
            match context.judge(step)? {
                Cut::Always => return Some(CutPoint::new(at, false)),
                Cut::Never => {}
                Cut::Possibly => is_inside_piece = false,
                Cut::Unsafe => return None,
            }
        }
        // Words are numbered, so it must be known whether a piece ends here.
        require(is_inside_piece)?;
        let last = context.left.bytes().next_back()?;
        let first = context.right.bytes().next()?;
        require(!plan.words().runner().byte_pairs()?.are_joined(last, first))?;
        Some(CutPoint::new(at, true))
    }
}

fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

/// Whether a word usually ends here, with or without the whitespace after it.
fn is_promising(text: &str, at: usize) -> bool {
    let is_letter = |character: char| PATTERN.has(character, pattern::UPPER | pattern::LOWER);
    let (before, after) = text.split_at(at);
    before.ends_with(is_letter)
        && after.starts_with(|after: char| PATTERN.has(after, pattern::SYMBOL))
        || after.starts_with(char::is_whitespace) != before.ends_with(char::is_whitespace)
}

impl Context {
    fn edges(&self) -> Option<(char, char)> {
        self.left.chars().next_back().zip(self.right.chars().next())
    }

    /// No run of whitespace crosses the cut, or hides what lies beyond it on either side.
    fn check_unstripped(&self) -> Option<()> {
        let (before, after) = self.edges()?;
        let is_blank = |side: &str| side.trim_start().is_empty();
        let is_in_run = before.is_whitespace() && after.is_whitespace();
        require(!is_in_run && !is_blank(&self.left) && !is_blank(&self.right))
    }

    /// Nor does the left side end with whitespace.
    fn check_solid(&self) -> Option<()> {
        require(!self.edges()?.0.is_whitespace())?;
        self.check_unstripped()
    }

    fn trim_outer(&mut self, is_trimmed: fn(char) -> bool) {
        self.left = self.left.trim_start_matches(is_trimmed).into();
        self.right = self.right.trim_end_matches(is_trimmed).into();
    }

    /// Keeps only what lies between the cut and the nearest characters that `stops` accepts.
    fn narrow(&mut self, stops: impl Fn(char) -> bool) {
        self.left = self.left.rsplit(&stops).next().unwrap_or_default().into();
        self.right = self.right.split(&stops).next().unwrap_or_default().into();
    }

    /// Drops the outermost characters, which may combine with what lies beyond them.
    fn drop_outermost(&mut self) {
        self.left = self.left[self.left.ceil_char_boundary(1)..].into();
        self.right.pop();
    }

    fn normalize(&mut self, step: &NormalizerStep) -> Option<()> {
        use NormalizerStep::*;
        match step {
            Lowercase | StripAccents | Nmt | ByteLevel | Prepend(_) => {}
            Replace { matcher, .. } if !matcher.matches_blank_runs() => {
                let literal = matcher.as_literal()?;
                if literal.chars().nth(1).is_some() {
                    self.narrow_to_outside(literal)?;
                }
            }
            Form(_) | Precompiled(_) | Bert(_) => {
                self.narrow(|character| NORMAL.has(character, normal::ATTACHES));
                self.drop_outermost();
                self.check_first_is_kept(step)?;
            }
            SentencePiece(rules) => {
                let whole = [self.left.as_str(), &self.right].concat();
                require(rules.maps_each_character_alone(&whole))?;
                self.drop_outermost();
                // The end of a part loses its spaces, and its start must not.
                let last = self.edges()?.0.to_string();
                let is_space = |character| [' ', '▁'].contains(&character);
                let mapped = normalized(step, &(last + "."))?;
                require(mapped.strip_suffix('.')?.ends_with(|last| !is_space(last)))?;
                self.left = normalized(step, &self.left)?.trim_start_matches(' ').into();
                self.right = normalized(step, &self.right)?;
                return self.edges().map(drop);
            }
            Strip { .. } | Replace { .. } => {
                self.check_solid()?;
                self.trim_outer(char::is_whitespace);
            }
            Custom(_) => return None,
        }
        self.left = normalized(step, &self.left)?;
        self.right = normalized(step, &self.right)?;
        self.edges().map(drop)
    }

    /// Keeps what can be no part of a match of `literal`, which has several characters. A match
    /// that held a character would also hold the next or the one before, side by side with it.
    fn narrow_to_outside(&mut self, literal: &str) -> Option<()> {
        let whole: Vec<char> = self.left.chars().chain(self.right.chars()).collect();
        let are_paired = |pair: &[char]| literal.contains(&String::from_iter(pair));
        let may_match = |nth: usize| {
            let pair = |first: usize| whole.get(first..first.wrapping_add(2));
            let pairs = [pair(nth.wrapping_sub(1)), pair(nth)];
            literal.contains(whole[nth])
                && pairs.into_iter().any(|pair| pair.is_none_or(are_paired))
        };
        let cut = self.left.chars().count();
        let before = (0..cut).rfind(|&nth| may_match(nth));
        let after = (cut..whole.len()).find(|&nth| may_match(nth));
        self.left = whole[before.map_or(0, |nth| nth + 1)..cut].iter().collect();
        self.right = whole[cut..after.unwrap_or(whole.len())].iter().collect();
        self.edges().map(drop)
    }

    /// Deleting the first character of a part upsets its alignment.
    fn check_first_is_kept(&self, step: &NormalizerStep) -> Option<()> {
        let first = &self.right[..self.right.ceil_char_boundary(1)];
        require(!normalized(step, first)?.is_empty())
    }

    fn judge(&mut self, step: &Step) -> Option<Cut> {
        let (before, after) = self.edges()?;
        let verdict = |is_safe, verdict| if is_safe { verdict } else { Cut::Unsafe };
        let literal = step.split_literal();
        if let Some(literal) = literal.filter(|it| it.chars().nth(1).is_some()) {
            return self.narrow_to_outside(literal).map(|()| Cut::Never);
        }
        Some(match *step {
            Step::Split(ref split) if !split.invert => {
                let cuts_before = split.behavior != SplitBehavior::MergedWithPrevious;
                match [before, after].map(|character| split.matcher.matches_alone(character)) {
                    [Some(false), Some(false)] => Cut::Never,
                    [Some(false), Some(true)] => verdict(cuts_before, Cut::Always),
                    _ => Cut::Unsafe,
                }
            }
            Step::Prefix {
                prefix,
                alias,
                only_first,
            } => {
                // A piece may start beside either edge, and get the prefix there.
                self.left = CompactString::from_iter([before]);
                self.right = CompactString::from_iter([after]);
                verdict(only_first || [prefix, alias].contains(&after), Cut::Never)
            }
            Step::Mark(marker) => {
                for side in [&mut self.left, &mut self.right] {
                    *side = side.replace(' ', marker.encode_utf8(&mut [0; 4])).into();
                }
                Cut::Never
            }
            Step::SpellBytes | Step::SpellBeyondAscii => {
                let keeps_ascii = matches!(step, Step::SpellBeyondAscii);
                let spell = |byte: u8| match keeps_ascii && byte.is_ascii() {
                    true => char::from(byte),
                    false => byte_level::char_of(byte),
                };
                for side in [&mut self.left, &mut self.right] {
                    *side = side.bytes().map(spell).collect();
                }
                Cut::Never
            }
            _ => step.cut_between(before, after),
        })
    }
}

fn normalized(step: &NormalizerStep, text: &str) -> Option<CompactString> {
    thread_local!(static LAYERS: RefCell<Layers> = RefCell::default());
    let run = |layers: &RefCell<Layers>| {
        let layers = &mut *layers.borrow_mut();
        layers.reset(false);
        step.run(text, true, layers).ok()?;
        Some(layers.text(text).into())
    };
    LAYERS.try_with(run).ok()?
}
