//! Counting the ends that are tried for one chunk, and estimating from those how far it can reach.
//!
//! Counts are exact. Estimates only say where to look next, so no guarantee rests on them.

use std::ops::Range;

use super::budget::ChunkBudget;
use super::document::{ChunkStart, Document};
use super::gap::{after, is_space};
use crate::{Error, Result};

/// Tokens by which a part of a text may be longer alone than it is inside the text.
pub const SLACK: usize = 8;
/// With fewer bytes than this to save, proving a cut point takes longer than encoding them.
const WORTH_SAVING: usize = if cfg!(test) { 1 } else { 128 };
/// The most that an estimate multiplies the length that has been counted.
const GROWTH: usize = 4;

/// An end, and the tokens of text up to it.
#[derive(Clone, Copy)]
struct Point {
    end: usize,
    tokens: usize,
}

pub struct Counter<'a> {
    text: &'a str,
    budget: &'a ChunkBudget<'a>,
    start: usize,
    /// What is known before any count: the overlap.
    shared: Point,
    bytes_per_token: f64,
    /// The farthest end that was found to fit, and the nearest that was over.
    fitting: Option<Point>,
    over: Option<Point>,
    /// Counting past this byte is given up.
    bound: usize,
}

impl<'a> Counter<'a> {
    pub fn new(document: &Document<'a>, position: ChunkStart, bound: usize) -> Self {
        Self {
            text: document.text,
            budget: document.budget,
            start: position.start,
            shared: Point {
                end: position.fresh,
                tokens: position.shared,
            },
            bytes_per_token: position.bytes_per_token,
            fitting: None,
            over: None,
            bound,
        }
    }

    /// The tokens of the chunk's text if it ends at `end`.
    pub fn count(&mut self, end: usize) -> Result<usize> {
        let known = self.fitting.into_iter().chain(self.over);
        let tokens = match known.min_by_key(|known| known.end.abs_diff(end)) {
            Some(known) => self.count_from(known, end)?,
            None => self.count_alone(self.start..end)?,
        };
        let point = Point { end, tokens };
        if tokens > self.budget.room() {
            self.over = Some(point);
            self.fitting.take_if(|fitting| fitting.end > end);
        } else if self.fitting.is_none_or(|fitting| fitting.end < end) {
            self.fitting = Some(point);
            self.over.take_if(|over| over.end < end);
            self.bytes_per_token = (end - self.start) as f64 / tokens.max(1) as f64;
        }
        Ok(tokens)
    }

    fn count_from(&self, known: Point, end: usize) -> Result<usize> {
        if end == known.end {
            return Ok(known.tokens);
        }
        let shorter = end.min(known.end) - self.start;
        let longer = self.within_bound(self.start..end.max(known.end))?;
        let is_worth_it = end - self.start >= end.abs_diff(known.end) + WORTH_SAVING;
        if is_worth_it && let Some(growth) = self.budget.count_growth(longer, shorter)? {
            let change = if end > known.end { growth } else { -growth };
            return Ok(known.tokens.saturating_add_signed(change));
        }
        self.count_alone(self.start..end)
    }

    /// The tokens of any span's text as a chunk.
    pub fn count_alone(&self, span: Range<usize>) -> Result<usize> {
        self.budget.count(self.within_bound(span)?)
    }

    fn within_bound(&self, span: Range<usize>) -> Result<&'a str> {
        match span.end <= self.bound {
            true => Ok(&self.text[span]),
            false => Err(Error::limit("a chunk runs far past its thread's section")),
        }
    }

    /// The byte up to which the chunk has about `tokens`. It is before any end that was over.
    pub fn reach(&self, tokens: usize) -> usize {
        let near = self.fitting.unwrap_or(self.shared);
        let end = match self.over {
            _ if tokens < near.tokens => between(self.shared, near, tokens),
            Some(over) => between(near, over, tokens).min(over.end - 1),
            None => {
                let counted = self.fitting.map(|fitting| fitting.end - self.start);
                let usual = self.usual_bytes(tokens);
                let most = counted.map_or(usize::MAX, |bytes| (GROWTH * bytes).max(usual));
                near.end
                    .saturating_add(self.bytes_for(tokens - near.tokens).min(most))
            }
        };
        self.text.floor_char_boundary(end)
    }

    /// The same, if what made an end go over lies as late as it may.
    pub fn farthest(&self, tokens: usize) -> usize {
        let Some((near, over)) = self.fitting.zip(self.over) else {
            return self.reach(tokens);
        };
        let end = (near.end).saturating_add(self.bytes_for(tokens.saturating_sub(near.tokens)));
        self.reach(tokens)
            .max(self.text.floor_char_boundary(end.min(over.end - 1)))
    }

    fn bytes_for(&self, tokens: usize) -> usize {
        nearest(tokens as f64 * self.bytes_per_token)
    }

    /// The same, but a stretch with hardly any tokens says little about what follows it.
    fn usual_bytes(&self, tokens: usize) -> usize {
        self.bytes_for(tokens).min(tokens.saturating_mul(16))
    }

    /// About as far as a chunk from `start` reaches, or further.
    pub fn likely_horizon(&self, start: usize) -> usize {
        let bytes = self.usual_bytes(self.budget.room().saturating_add(SLACK));
        start.saturating_add(bytes).saturating_add(bytes / 3 + 1)
    }

    /// Where a chunk from `start` must have ended. Looking no further keeps the time linear.
    pub fn horizon(&self, start: usize) -> Result<usize> {
        let mut end = self.likely_horizon(start);
        loop {
            end = self.text.floor_char_boundary(end);
            // WordPiece makes many tokens of a word's start, and one of a word that is too long.
            let word = after(self.text, end, 128);
            end += word.find(is_space).unwrap_or(word.len());
            if end == self.text.len()
                || self.count_alone(start..end)?.saturating_sub(SLACK) > self.budget.room()
            {
                return Ok(end);
            }
            end += (end - start).max(4);
        }
    }
}

/// Where `tokens` falls on the line from one point to another.
fn between(near: Point, far: Point, tokens: usize) -> usize {
    let share = tokens.saturating_sub(near.tokens) as f64
        / far.tokens.saturating_sub(near.tokens).max(1) as f64;
    near.end + nearest(share.min(1.0) * far.end.saturating_sub(near.end) as f64)
}

fn nearest(bytes: f64) -> usize {
    (bytes + 0.5) as usize
}
