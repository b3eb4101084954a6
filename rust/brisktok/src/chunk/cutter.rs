//! Choosing where one chunk ends.

use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};

use super::boundaries::{Boundaries, Boundary};
use super::counter::{Counter, SLACK};
use super::document::{ChunkStart, Document};
use super::gap::Gap;
use crate::Result;

/// Once an end fits, no more are counted than this.
const TRIES: usize = 8;

/// An end to count.
#[derive(Clone, Copy)]
struct Candidate {
    end: usize,
    /// Its kind, if it was simply the last of the strongest.
    kind: Option<Boundary>,
    /// Where the search for that began.
    from: usize,
}

impl Candidate {
    fn at(end: usize) -> Self {
        Self {
            end,
            kind: None,
            from: 0,
        }
    }
}

/// An end that fits.
#[derive(Clone, Copy)]
struct Fit {
    candidate: Candidate,
    tokens: usize,
    /// No better end lies up to here.
    searched: usize,
}

/// Where a chunk ends.
pub struct ChunkEnd {
    pub at: usize,
    /// Those of the chunk's text.
    pub tokens: usize,
    pub is_inside_word: bool,
}

pub struct Cutter<'a> {
    document: &'a Document<'a>,
    text: &'a str,
    room: usize,
    position: ChunkStart,
    boundaries: Boundaries<'a>,
    counter: Counter<'a>,
    /// Whether each of Markdown's wholes fits a chunk, for those that were asked about.
    verdicts: HashMap<Range<usize>, bool>,
}

impl<'a> Cutter<'a> {
    /// It gives up, with an error, rather than count past `bound`.
    pub fn new(document: &'a Document<'a>, position: ChunkStart, bound: usize) -> Self {
        let text = document.text;
        Self {
            document,
            text,
            room: document.budget.room(),
            position,
            boundaries: Boundaries::new(text, position.origin),
            counter: Counter::new(document, position, bound),
            verdicts: HashMap::new(),
        }
    }

    /// None if the overlap leaves no room for what comes next.
    pub fn end(mut self) -> Result<Option<ChunkEnd>> {
        let Some(mut best) = self.first_fit()? else {
            return Ok(None);
        };
        for _ in 0..TRIES {
            let Some(candidate) = self.better_than(best)? else {
                break;
            };
            let tokens = self.counter.count(candidate.end)?;
            if tokens <= self.room {
                best = Fit {
                    candidate,
                    tokens,
                    searched: candidate.end,
                };
            }
        }
        if let Some(earlier) = self.passed_over(best.candidate)? {
            return Ok(Some(earlier));
        }
        Ok(Some(ChunkEnd {
            at: best.candidate.end,
            tokens: best.tokens,
            is_inside_word: best.candidate.kind > Some(Boundary::Word),
        }))
    }

    fn first_fit(&mut self) -> Result<Option<Fit>> {
        let ChunkStart { start, shared, .. } = self.position;
        // Going on from an end is cheaper than going back, but inside a word neither is cheap.
        let spare = match self.position.is_inside_word {
            true => 0,
            false => (self.room - shared) / 32,
        };
        let mut limit = self.counter.reach(self.room - spare);
        let mut misses = 0;
        loop {
            let Some(candidate) = self.choose(limit)? else {
                return Ok(None);
            };
            let tokens = self.counter.count(candidate.end)?;
            if tokens <= self.room {
                return Ok(Some(Fit {
                    candidate,
                    tokens,
                    searched: limit,
                }));
            }
            let chunk = &self.text[start..candidate.end];
            if chunk.chars().nth(1).is_none() {
                return Err(self.document.budget.too_small_for(chunk, tokens));
            }
            misses += 1;
            limit = self.counter.reach(self.room);
            // Halving bounds the tries, however wrong the estimates are.
            if misses > 3 {
                limit = limit.min(self.text.floor_char_boundary(start + chunk.len() / 2));
            }
        }
    }

    /// A later end that may fit too, and would be better if it did.
    fn better_than(&mut self, best: Fit) -> Result<Option<Candidate>> {
        let left = self.room - best.tokens;
        let is_among_words = best.candidate.kind >= Some(Boundary::Space);
        // Inside a word, one place is as good as the next.
        let is_settled = self.position.is_inside_word
            && best.candidate.kind > Some(Boundary::Word)
            && left <= self.room / 16;
        if is_settled || best.candidate.end == self.text.len() {
            return Ok(None);
        }
        // A sentence that just fits is worth a count that may be over, and a word is not.
        let risk = if is_among_words { 0 } else { left.min(2) };
        let likely = self.counter.reach(self.room.saturating_add(risk));
        // To miss a stronger boundary is worse than to miss a later one, so it is worth more risk.
        let possible = (self.counter).farthest(self.room.saturating_add(left / 2 + SLACK));
        let is_filled = best.tokens >= self.filled(2);
        let is_markdown = self.document.outline.is_some();
        let Some(kind) = best.candidate.kind.filter(|_| is_filled && !is_markdown) else {
            let limit = if is_markdown { possible } else { likely };
            if is_filled && limit <= best.searched {
                return Ok(None);
            }
            return Ok(self.choose(limit)?.filter(|it| it.end > best.candidate.end));
        };
        if possible == self.text.len() {
            return Ok(Some(Candidate::at(possible)));
        }
        let from = best.searched + 1;
        let found = (self.strongest(kind.stronger(), from..=possible))
            .or_else(|| self.strongest(&[kind], from..=likely));
        let from = best.candidate.from;
        Ok(found.map(|found| Candidate { from, ..found }))
    }

    /// A stronger end that was taken to be too early, but whose count shows that it is not.
    fn passed_over(&mut self, best: Candidate) -> Result<Option<ChunkEnd>> {
        let Some(kind) = best.kind.filter(|&kind| kind > Boundary::Paragraph) else {
            return Ok(None);
        };
        // Where text turns from one script to another, its bytes say little of its tokens.
        let mut ends = self.filling(16, best.from - 1);
        loop {
            let cut = match &self.document.outline {
                Some(outline) => (outline.heading(ends.clone())).or(outline.joint(ends.clone())),
                None => (self.boundaries.strongest(kind.stronger(), ends.clone())).map(|it| it.1),
            };
            let Some(cut) = cut else {
                return Ok(None);
            };
            let tokens = self.counter.count(cut.end)?;
            if (self.filled(2)..=self.room).contains(&tokens) {
                return Ok(Some(ChunkEnd {
                    at: cut.end,
                    tokens,
                    is_inside_word: false,
                }));
            }
            ends = cut.end + 1..=*ends.end();
        }
    }

    /// The tokens that fill one part in `parts` of what the overlap leaves.
    fn filled(&self, parts: usize) -> usize {
        let shared = self.position.shared;
        shared + (self.room - shared).div_ceil(parts)
    }

    /// The ends up to `limit` that leave about that many tokens or more.
    fn filling(&self, parts: usize, limit: usize) -> RangeInclusive<usize> {
        let least = self.counter.reach(self.filled(parts));
        // A token starts with its space, and so may start after the cut before it.
        Gap::at(self.text, least).end.max(self.position.fresh + 1)..=limit
    }

    fn strongest(&self, kinds: &[Boundary], ends: RangeInclusive<usize>) -> Option<Candidate> {
        let from = *ends.start();
        let (kind, cut) = self.boundaries.strongest(kinds, ends)?;
        Some(Candidate {
            end: cut.end,
            kind: Some(kind),
            from,
        })
    }

    /// The best end by `limit`. It is past that only if it is known to fit, or takes one character.
    fn choose(&mut self, mut limit: usize) -> Result<Option<Candidate>> {
        if limit == self.text.len() {
            return Ok(Some(Candidate::at(limit)));
        }
        let mut end = None;
        let outline = self.document.outline.as_ref();
        if let Some(outline) = outline {
            if let Some(whole) = self.fitting_whole(limit)? {
                if whole.start == self.position.fresh {
                    return Ok(self.end_keeping(whole).map(Candidate::at));
                }
                limit = Gap::at(self.text, whole.start).end;
                end = Some(limit);
            }
            let filling = |parts| self.filling(parts, limit);
            let cut = (outline.heading(filling(2)))
                .or_else(|| outline.heading(filling(4)))
                .or_else(|| outline.joint(filling(2)));
            end = cut.map(|cut| cut.end).or(end);
        }
        if let Some(end) = end {
            return Ok(Some(Candidate::at(end)));
        }
        // After many misses, the limit may be about half of what seems to fit.
        let fresh = self.position.fresh;
        let late = (limit - limit.saturating_sub(fresh) / 4).max(fresh + 1);
        let from = late.min(*self.filling(2, limit).start());
        match self.strongest(&Boundary::RANKED, from..=limit) {
            Some(candidate) => Ok(Some(candidate)),
            None => self.end_in_long_word(limit),
        }
    }

    /// The outermost of Markdown's wholes that runs through `limit` and fits a chunk of its own.
    fn fitting_whole(&mut self, limit: usize) -> Result<Option<Range<usize>>> {
        let outline = self.document.outline.iter();
        let fresh = self.position.fresh;
        let mut horizon = None;
        for whole in outline.flat_map(|it| it.wholes_across(fresh, limit)) {
            let fits = match self.verdicts.get(&whole) {
                Some(&fits) => fits,
                None => {
                    // One horizon serves them all, however deep they nest.
                    if horizon.is_none() && whole.end > self.counter.likely_horizon(limit) {
                        horizon = Some(self.counter.horizon(limit)?);
                    }
                    horizon.is_none_or(|horizon| whole.end <= horizon) && self.fits(&whole)?
                }
            };
            self.verdicts.insert(whole.clone(), fits);
            if fits {
                return Ok(Some(whole));
            }
        }
        Ok(None)
    }

    /// The word at `limit` stays whole if it fits a chunk, with its punctuation or else without.
    /// Failing that, each grapheme does.
    fn end_in_long_word(&self, limit: usize) -> Result<Option<Candidate>> {
        let ChunkStart { start, fresh, .. } = self.position;
        let ends = fresh + 1..=limit;
        for kind in [Boundary::Word, Boundary::BareWord] {
            let word_start = self.boundaries.last(kind, ends.clone());
            let word_start = word_start.map_or(fresh, |cut| cut.next);
            let is_split_already = word_start == fresh && self.position.is_inside_word;
            if !is_split_already && let Some(word) = self.fitting(kind, word_start)? {
                return Ok(self.end_keeping(word).map(Candidate::at));
            }
        }
        for kind in [Boundary::Grapheme, Boundary::SpacedGrapheme] {
            if let Some(candidate) = self.strongest(&[kind], ends.clone()) {
                return Ok(Some(candidate));
            }
            if let Some(grapheme) = self.fitting(kind, fresh)? {
                return Ok(self.end_keeping(grapheme).map(Candidate::at));
            }
        }
        let first_char = self.text.ceil_char_boundary(fresh + 1);
        let end = Gap::at(self.text, limit.max(first_char)).end;
        Ok((start == fresh || limit >= first_char).then_some(Candidate::at(end)))
    }

    /// From `start` to the next boundary of this kind, if that fits a chunk of its own.
    fn fitting(&self, kind: Boundary, start: usize) -> Result<Option<Range<usize>>> {
        let horizon = self.counter.horizon(start)?;
        let Some(cut) = self.boundaries.first(kind, start + 1..=horizon) else {
            return Ok(None);
        };
        let span = start..cut.end;
        Ok(self.fits(&span)?.then_some(span))
    }

    fn fits(&self, span: &Range<usize>) -> Result<bool> {
        Ok(self.counter.count_alone(span.clone())? <= self.room)
    }

    /// The end that leaves `whole` uncut: before it, or after it if the chunk starts with it.
    fn end_keeping(&self, whole: Range<usize>) -> Option<usize> {
        let ChunkStart { start, fresh, .. } = self.position;
        match whole.start > fresh {
            true => Some(Gap::at(self.text, whole.start).end),
            false => (start == fresh).then_some(whole.end),
        }
    }
}
