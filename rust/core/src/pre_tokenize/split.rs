//! Cutting a piece at a pattern's matches, or by length.

use crate::pattern::syntax::Unsupported;
use crate::pattern::{Matcher, Stage};
use crate::spec::SplitBehavior;
use crate::{Result, Span};

pub struct Split {
    pub matcher: Matcher,
    pub behavior: SplitBehavior,
    /// Whether the delimiters are the stretches between the matches.
    pub invert: bool,
}

impl Split {
    /// The same split, for an automaton.
    pub fn stage(&self) -> Result<Stage, Unsupported> {
        Stage::new(&self.matcher.tree()?, self.behavior, self.invert)
    }

    /// The definition of a split. A regex runs on Oniguruma.
    pub fn apply(&self, text: &str, piece: Span, out: &mut Vec<Span>) -> Result<()> {
        let mut open = Span {
            end: piece.start,
            ..piece
        };
        let mut previous = None;
        let mut add = |end: u32, is_match: bool| {
            let is_delimiter = is_match != self.invert;
            if !self.behavior.joins(previous, is_delimiter) {
                out.extend((!open.is_empty()).then_some(open));
                let is_dropped = is_delimiter && self.behavior == SplitBehavior::Removed;
                open.start = if is_dropped { end } else { open.end };
            }
            open.end = end;
            previous = Some(is_delimiter);
        };
        let mut done = piece.start;
        let found = |found: Span| {
            let found = found.shifted(piece.start);
            if done < found.start {
                add(found.start, false);
            }
            add(found.end, true);
            done = found.end;
        };
        match self.matcher.as_regex() {
            Some(regex) => regex.search(&text[piece.range()], found)?,
            None => self.matcher.for_each(&text[piece.range()], found)?,
        }
        if done < piece.end {
            add(piece.end, false);
        }
        out.extend((!open.is_empty()).then_some(open));
        Ok(())
    }
}

/// Cuts after every `length` characters.
pub fn evenly(text: &str, piece: Span, length: usize, out: &mut Vec<Span>) {
    if piece.len() <= length {
        return out.push(piece);
    }
    let starts = text[piece.range()].char_indices().step_by(length);
    cut_at(starts.map(|(at, _)| at), piece, out);
}

/// Makes a piece from each of `starts`, which count from `piece.start`, up to the next.
pub fn cut_at(starts: impl Iterator<Item = usize>, piece: Span, out: &mut Vec<Span>) {
    let mut starts = starts.map(|at| piece.start + at as u32).peekable();
    while let Some(start) = starts.next() {
        let end = starts.peek().copied().unwrap_or(piece.end);
        out.push(Span { start, end });
    }
}
