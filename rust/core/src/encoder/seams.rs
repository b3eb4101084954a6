//! Seams: places where a raw text can be cut, so that its parts give the tokens of the whole.
//!
//! They keep a long text's buffers small, let threads share it, and let truncation stop early. Few
//! are needed, so each is proved on the spot: a few characters on either side are carried through
//! the pipeline, and any step that can't vouch for the place refuses it.

use super::Encoder;
use crate::normalize;
use crate::pattern::{Kind, Matcher};
use crate::pre_tokenize::{Split, Step};
use crate::scan::Family;
use crate::spec::SplitBehavior;
use crate::text::rewrite::Layers;
use crate::unicode::{NORMAL, PATTERN, normal, pattern};
use crate::{Span, Text};

/// Characters taken from each side.
const SIDE: usize = 4;
/// Units of text searched at a time, and the most places tried in them.
const WINDOW: usize = 96;
const TRIES: usize = 4;

/// Text that is known to lie on either side of a cut, after some steps.
struct Seam {
    left: String,
    right: String,
}

/// What a pre-tokenizer step makes of a seam that is inside a piece.
enum Verdict {
    BetweenPieces,
    StillInside,
    Unsafe,
}

impl Encoder {
    /// The first seam found from `from` on, or the end of the text.
    pub(super) fn next_seam(&self, text: Text<'_>, mut from: usize, buffer: &mut Vec<u8>) -> usize {
        let margin = self.added.raw.longest() + 4 * (SIDE + 1);
        let mut skip = WINDOW;
        while from + WINDOW + margin < text.len() {
            let start = text.char_start(from.saturating_sub(margin));
            let lead = text.char_start(from) - start;
            if let Ok(window) = text.slice(start..from + WINDOW + margin).to_utf8(buffer) {
                let is_utf8 = matches!(text, Text::Utf8(_));
                let places = window.char_indices().enumerate();
                let places = places.map(|(nth, (at, _))| (if is_utf8 { at } else { nth }, at));
                let found = places
                    .skip_while(|&(unit, _)| unit < lead.max(1))
                    .take_while(|&(unit, _)| unit < lead + WINDOW)
                    .filter(|&(_, at)| is_promising(window, at))
                    .take(TRIES)
                    .find(|&(_, at)| self.check_seam(window, at).is_some());
                if let Some((unit, _)) = found {
                    return start + unit;
                }
            }
            // Some pipelines and texts have no seams, and mustn't pay much to find that out.
            from += skip;
            skip += skip / 2;
        }
        text.len()
    }

    /// `text` reaches far enough to hold any added token that comes near `at`.
    pub(super) fn check_seam(&self, text: &str, at: usize) -> Option<()> {
        let start = text[..at].char_indices().rev().take(SIDE).last()?.0;
        let end = at
            + text[at..]
                .chars()
                .take(SIDE)
                .map(char::len_utf8)
                .sum::<usize>();
        let mut seam = Seam {
            left: text[start..at].to_owned(),
            right: text[at..end].to_owned(),
        };
        seam.check_solid()?;
        require(!self.added.raw.touches(text, Span::new(start, end)))?;
        // A token further off may still strip whitespace up to here.
        seam.trim_outer(char::is_whitespace);
        for step in &self.plan.normalizer.steps {
            seam.normalize(step)?;
        }
        let tokens = &self.added.normalized;
        if !tokens.is_empty() {
            seam.check_solid()?;
            let solid = seam.right.trim_start().chars().next()?;
            let end = seam.right.find(solid)?;
            require(!tokens.may_contain(seam.edges()?.0) && !tokens.may_contain(solid))?;
            require(!tokens.touches(&seam.right, Span::new(0, end)))?;
        }
        let (mut before, mut after) = seam.edges()?;
        for step in &self.plan.steps {
            match judge(step, &mut before, &mut after) {
                Verdict::BetweenPieces => return Some(()),
                Verdict::StillInside => {}
                Verdict::Unsafe => return None,
            }
        }
        let last = before.encode_utf8(&mut [0; 4]).bytes().next_back()?;
        let first = after.encode_utf8(&mut [0; 4]).bytes().next()?;
        require(self.words.speller.carried().is_none())?;
        require(!self.words.byte_pairs.as_ref()?.are_joined(last, first))
    }
}

fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

/// Whether something ends here that usually ends a word.
fn is_promising(text: &str, at: usize) -> bool {
    let is_letter = |character: char| PATTERN.has(character, pattern::UPPER | pattern::LOWER);
    let (before, after) = (&text[..at], &text[at..]);
    before.ends_with(is_letter)
        && after.starts_with(|after: char| PATTERN.has(after, pattern::SYMBOL))
        || after.starts_with(char::is_whitespace) && !before.ends_with(char::is_whitespace)
}

impl Seam {
    fn edges(&self) -> Option<(char, char)> {
        self.left.chars().next_back().zip(self.right.chars().next())
    }

    /// No run of whitespace crosses the seam, or hides what follows it.
    fn check_solid(&self) -> Option<()> {
        require(!self.edges()?.0.is_whitespace() && !self.right.trim_start().is_empty())
    }

    fn trim_outer(&mut self, is_trimmed: fn(char) -> bool) {
        self.left
            .drain(..self.left.len() - self.left.trim_start_matches(is_trimmed).len());
        self.right
            .truncate(self.right.trim_end_matches(is_trimmed).len());
    }

    /// Keeps only what lies between the seam and the nearest characters that `stops` accepts.
    fn narrow(&mut self, stops: impl Fn(char) -> bool) {
        self.left.drain(
            ..self
                .left
                .trim_end_matches(|character| !stops(character))
                .len(),
        );
        self.right
            .truncate(self.right.find(stops).unwrap_or(self.right.len()));
    }

    fn normalize(&mut self, step: &normalize::Step) -> Option<()> {
        use normalize::Step::*;
        match step {
            Lowercase | StripAccents | Nmt | ByteLevel => {}
            Replace {
                matcher: Matcher(Kind::Literal(literal, _)),
                ..
            } => {
                if literal.chars().nth(1).is_some() {
                    self.narrow(|character| literal.contains(character));
                }
            }
            Form(_) | Precompiled(_) | Bert(_) => {
                self.narrow(|character| NORMAL.has(character, normal::ATTACHES));
                // The outermost characters may combine with what lies beyond them.
                self.left.drain(..self.left.ceil_char_boundary(1));
                self.right.pop();
                // Deleting the first character of a part upsets its alignment.
                let first = &self.right[..self.right.ceil_char_boundary(1)];
                require(!normalized(step, first)?.is_empty())?;
            }
            Strip { .. }
            | Replace {
                matcher: Matcher(Kind::Whitespace(_) | Kind::Spaces),
                ..
            } => {
                self.check_solid()?;
                self.trim_outer(char::is_whitespace);
            }
            Prepend(_) => {}
            Replace { .. } | SentencePiece(_) | Custom(_) => return None,
        }
        (self.left, self.right) = (
            normalized(step, &self.left)?,
            normalized(step, &self.right)?,
        );
        self.edges().map(drop)
    }
}

fn normalized(step: &normalize::Step, text: &str) -> Option<String> {
    let mut layers = Layers::default();
    step.run(text, true, &mut layers).ok()?;
    Some(layers.text(text).to_owned())
}

fn judge(step: &Step, before: &mut char, after: &mut char) -> Verdict {
    let verdict = |is_safe, verdict| if is_safe { verdict } else { Verdict::Unsafe };
    match *step {
        Step::Scan(family) if family.always_cuts(*before, *after) => Verdict::BetweenPieces,
        Step::Scan(family) => verdict(family == Family::BeforeSpace, Verdict::StillInside),
        Step::Split(Split {
            ref matcher,
            behavior,
            invert: false,
        }) => match [*before, *after].map(|character| matcher.matches_alone(character)) {
            [Some(false), Some(false)] => Verdict::StillInside,
            [Some(false), Some(true)] => verdict(
                behavior != SplitBehavior::MergedWithPrevious,
                Verdict::BetweenPieces,
            ),
            _ => Verdict::Unsafe,
        },
        Step::Prefix {
            prefix,
            alias,
            only_first,
        } => verdict(
            only_first || [prefix, alias].contains(after),
            Verdict::StillInside,
        ),
        Step::Mark(marker) => {
            [before, after]
                .into_iter()
                .filter(|c| **c == ' ')
                .for_each(|space| *space = marker);
            Verdict::StillInside
        }
        _ => Verdict::Unsafe,
    }
}
