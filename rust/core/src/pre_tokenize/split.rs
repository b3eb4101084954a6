//! Cutting a piece at a pattern's matches, or by length.

use crate::pattern::Matcher;
use crate::spec::SplitBehavior;
use crate::{Result, Span};

pub struct Split {
    pub matcher: Matcher,
    pub behavior: SplitBehavior,
    /// Whether the delimiters are the stretches between the matches.
    pub invert: bool,
}

impl Split {
    pub fn apply(&self, text: &str, piece: Span, out: &mut Vec<Span>) -> Result<()> {
        let mut open = Span {
            start: piece.start,
            end: piece.start,
        };
        let mut previous = None;
        let mut add = |stretch: Span, is_match: bool| {
            let is_delimiter = is_match != self.invert;
            let joins = match self.behavior {
                SplitBehavior::Removed | SplitBehavior::Isolated => false,
                SplitBehavior::MergedWithPrevious => is_delimiter && previous == Some(false),
                SplitBehavior::MergedWithNext => !is_delimiter && previous == Some(true),
                SplitBehavior::Contiguous => previous == Some(is_delimiter),
            };
            if !joins {
                out.extend((!open.is_empty()).then_some(open));
                let is_dropped = is_delimiter && self.behavior == SplitBehavior::Removed;
                open.start = if is_dropped {
                    stretch.end
                } else {
                    stretch.start
                };
            }
            (open.end, previous) = (stretch.end, Some(is_delimiter));
        };
        let mut done = piece.start;
        self.matcher.for_each(&text[piece.range()], |found| {
            let found = found.shifted(piece.start);
            if done < found.start {
                add(
                    Span {
                        start: done,
                        end: found.start,
                    },
                    false,
                );
            }
            add(found, true);
            done = found.end;
        })?;
        if done < piece.end {
            add(
                Span {
                    start: done,
                    end: piece.end,
                },
                false,
            );
        }
        out.extend((!open.is_empty()).then_some(open));
        Ok(())
    }
}

/// Cuts after every `length` characters.
pub fn evenly(text: &str, piece: Span, length: usize, out: &mut Vec<Span>) {
    let starts = text[piece.range()].char_indices().step_by(length);
    cut_at(starts.map(|(at, _)| at), piece, out);
}

/// Makes a piece from each of `starts`, which count from `piece.start`, up to the next.
pub fn cut_at(starts: impl Iterator<Item = usize>, piece: Span, out: &mut Vec<Span>) {
    let mut starts = starts.map(|at| piece.start + at as u32).peekable();
    while let Some(start) = starts.next() {
        out.push(Span {
            start,
            end: starts.peek().copied().unwrap_or(piece.end),
        });
    }
}
