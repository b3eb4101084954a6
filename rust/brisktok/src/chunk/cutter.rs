//! Choosing one text's chunks, from the first to the last.

use std::ops::{Range, RangeInclusive};

use super::Chunk;
use super::boundaries::{Boundaries, Boundary};
use super::budget::Budget;
use super::cut::{Cut, after, is_space};
use super::markdown::Outline;
use super::token_map::TokenMap;
use crate::Result;

/// The boundaries that no sentence runs through, from the strongest.
const STRONG: [Boundary; 4] = [
    Boundary::Paragraph,
    Boundary::Line,
    Boundary::Sentence,
    Boundary::BareLine,
];
/// Those between words.
const WEAK: [Boundary; 3] = [Boundary::Stop, Boundary::Space, Boundary::Word];

/// Tokens by which a part of a text may be shorter alone than the map says.
const SLACK: usize = 8;

pub struct Cutter<'a> {
    /// Without the whitespace at its end.
    text: &'a str,
    budget: &'a Budget<'a>,
    is_markdown: bool,
    outline: Outline,
    boundaries: Boundaries<'a>,
    map: TokenMap<'a>,
    /// Where the chunk being cut starts.
    start: usize,
    /// Where its text that is in no earlier chunk starts.
    fresh: usize,
}

impl<'a> Cutter<'a> {
    pub fn new(text: &'a str, budget: &'a Budget<'a>, is_markdown: bool) -> Self {
        let text = text.trim_end_matches(is_space);
        let start = Cut::at(text, 0).next;
        Self {
            text,
            budget,
            is_markdown,
            outline: Outline::default(),
            boundaries: Boundaries::new(text),
            map: TokenMap::default(),
            start,
            fresh: start,
        }
    }

    /// The chunks, with spans in bytes.
    pub fn chunks(mut self) -> Result<Vec<Chunk>> {
        let room = self.budget.room();
        let span = self.start..self.text.len();
        // A text this short usually fits, and then needs no offsets.
        if !span.is_empty() && span.len() / 3 < room {
            let count = self.budget.count(&self.text[span.clone()])?;
            if self.budget.excess(count) == 0 {
                return Ok(vec![Chunk { span, count }]);
            }
        }
        if self.is_markdown {
            self.outline = Outline::new(self.text);
        }
        // What starts in a chunk may be kept whole for the next, so two must be in view.
        let in_view = room.saturating_add(SLACK).saturating_mul(2);
        let mut chunks = Vec::new();
        while self.fresh < self.text.len() {
            self.map.seek(self.text, self.start, in_view, self.budget)?;
            self.boundaries.advance(self.start);
            let Some(chunk) = self.next_chunk()? else {
                self.start = self.fresh;
                continue;
            };
            self.fresh = Cut::at(self.text, chunk.span.end).next;
            self.start = self.overlap_start(chunk.span.end)?.unwrap_or(self.fresh);
            chunks.push(chunk);
        }
        Ok(chunks)
    }

    /// None if the overlap leaves no room for what comes next.
    fn next_chunk(&self) -> Result<Option<Chunk>> {
        let room = self.budget.room();
        let mut tokens = room;
        let mut limit = self.text.len();
        let mut misses = 0;
        loop {
            limit = limit.min(self.map.reach(tokens));
            let Some(end) = self.choose_end(tokens, limit)? else {
                return Ok(None);
            };
            let span = self.start..end;
            let chunk = &self.text[span.clone()];
            let count = self.budget.count(chunk)?;
            let excess = self.budget.excess(count);
            if excess == 0 {
                return Ok(Some(Chunk { span, count }));
            }
            if chunk.chars().nth(1).is_none() {
                return Err(self.budget.too_small_for(chunk, count));
            }
            let mapped = tokens.min(self.map.tokens_to(end)) as f64;
            tokens = (mapped * room as f64 / (room + excess) as f64) as usize;
            misses += 1;
            // Halving bounds the tries, however wrong the map is.
            let step = if misses > 3 { chunk.len() / 2 } else { 1 };
            limit = self.text.floor_char_boundary(end - step);
        }
    }

    /// The best end for a chunk that should have at most `tokens` and so stop by `limit`. It is
    /// past `limit` only if it is known to fit, or takes one character.
    fn choose_end(&self, tokens: usize, mut limit: usize) -> Result<Option<usize>> {
        if limit == self.text.len() {
            return Ok(Some(limit));
        }
        let mut end_before_whole = None;
        for whole in self.outline.wholes_across(self.fresh, limit) {
            if self.fits(&whole)? {
                if whole.start == self.fresh {
                    return Ok(self.end_keeping(whole));
                }
                limit = Cut::at(self.text, whole.start).end;
                end_before_whole = Some(limit);
                break;
            }
        }
        let shared = self.map.tokens_to(self.fresh).min(tokens);
        let filling = |share: usize| {
            let least = self.map.reach(shared + (tokens - shared).div_ceil(share));
            // A token starts with its space, and so may start after the cut before it.
            Cut::at(self.text, least).end.max(self.fresh + 1)..=limit
        };
        let ends = filling(2);
        let structural = self.is_markdown.then(|| {
            (self.outline.heading(ends.clone()))
                .or_else(|| self.outline.heading(filling(4)))
                .or_else(|| self.outline.joint(ends.clone()))
        });
        let last = |kind: &Boundary| self.boundaries.last(*kind, ends.clone());
        let end = (structural.flatten().map(|cut| cut.end))
            .or(end_before_whole)
            .or_else(|| Some(STRONG.iter().chain(&WEAK).find_map(last)?.end));
        match end {
            Some(end) => Ok(Some(end)),
            None => self.end_in_long_word(limit),
        }
    }

    /// The word at `limit` stays whole if it fits a chunk, and else each grapheme that does.
    fn end_in_long_word(&self, limit: usize) -> Result<Option<usize>> {
        let ends = self.fresh + 1..=limit;
        let word_start = self.boundaries.last(Boundary::Word, ends.clone());
        let word_start = word_start.map_or(self.fresh, |cut| cut.next);
        if let Some(word) = self.fitting(Boundary::Word, word_start)? {
            return Ok(self.end_keeping(word));
        }
        for kind in [Boundary::Grapheme, Boundary::SpacedGrapheme] {
            if let Some(cut) = self.boundaries.last(kind, ends.clone()) {
                return Ok(Some(cut.end));
            }
            if let Some(grapheme) = self.fitting(kind, self.fresh)? {
                return Ok(self.end_keeping(grapheme));
            }
        }
        let first_char = self.text.ceil_char_boundary(self.fresh + 1);
        let end = Cut::at(self.text, limit.max(first_char)).end;
        Ok((self.start == self.fresh || limit >= first_char).then_some(end))
    }

    /// From `start` to the next boundary of this kind, if that fits a chunk of its own.
    fn fitting(&self, kind: Boundary, start: usize) -> Result<Option<Range<usize>>> {
        let horizon = self.horizon(start).max(start);
        let horizon = horizon + after(self.text, horizon, 64).len();
        let Some(cut) = self.boundaries.first(kind, start + 1..=horizon) else {
            return Ok(None);
        };
        let count = self.budget.count(&self.text[start..cut.end])?;
        Ok((self.budget.excess(count) == 0).then_some(start..cut.end))
    }

    fn fits(&self, span: &Range<usize>) -> Result<bool> {
        let count = || self.budget.count(&self.text[span.clone()]);
        Ok(span.end <= self.horizon(span.start) && self.budget.excess(count()?) == 0)
    }

    /// Where a chunk from `start` must have ended. Looking no further keeps the time linear.
    fn horizon(&self, start: usize) -> usize {
        let most = self.budget.room().saturating_add(SLACK);
        self.map
            .reach(most.saturating_add(self.map.tokens_to(start)))
    }

    /// The end that leaves `whole` uncut: before it, or after it if the chunk starts with it.
    fn end_keeping(&self, whole: Range<usize>) -> Option<usize> {
        match whole.start > self.fresh {
            true => Some(Cut::at(self.text, whole.start).end),
            false => (self.start == self.fresh).then_some(whole.end),
        }
    }

    /// Where the next chunk starts inside the one that ends at `end`, if it does.
    fn overlap_start(&self, end: usize) -> Result<Option<usize>> {
        let overlap = self.budget.overlap();
        if overlap == 0
            || self.fresh == self.text.len()
            || self.outline.heading(end..=end).is_some()
        {
            return Ok(None);
        }
        let total = self.map.tokens_to(end);
        let before_last = |tokens: usize| self.map.reach(total.saturating_sub(tokens));
        let mut tokens = overlap;
        let mut least = self.start + 1;
        let mut step = 1;
        while tokens > 0 {
            least = least.max(Cut::at(self.text, before_last(tokens)).end);
            let block = self.outline.blocks_across(self.start, least).next();
            least = block.filter(|it| it.end <= end).map_or(least, |it| it.end);
            let Some(start) = self.choose_start(least..=end - 1, before_last(tokens / 4)) else {
                break;
            };
            if self.budget.count_bare(&self.text[start..end])? <= overlap {
                return Ok(Some(start));
            }
            least = start + 1;
            tokens = tokens.saturating_sub(step);
            step *= 2;
        }
        Ok(None)
    }

    /// The earliest start of a sentence up to `late`, or else of a word. An overlap starts inside
    /// a word only if the chunk ended inside one.
    fn choose_start(&self, ends: RangeInclusive<usize>, late: usize) -> Option<usize> {
        let first = |kind| self.boundaries.first(kind, ends.clone());
        let early = *ends.start()..=late.min(*ends.end());
        let strong = STRONG.map(|kind| self.boundaries.first(kind, early.clone()));
        let end = ends.end() + 1;
        let is_inside_word = || self.boundaries.first(Boundary::Word, end..=end).is_none();
        let cut = (strong.into_iter().flatten().min_by_key(|cut| cut.end))
            .or_else(|| first(Boundary::Space))
            .or_else(|| first(Boundary::Word))
            .or_else(|| first(Boundary::Grapheme).filter(|_| is_inside_word()))?;
        Some(cut.next)
    }
}
