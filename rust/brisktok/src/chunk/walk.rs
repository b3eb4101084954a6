//! One text's chunks, from the first to the last.
//!
//! A chunk depends only on its [`ChunkStart`], and runs of chunks from different starts soon meet.
//! So threads share a long text by each starting at a guess, and their strides are used from where
//! the true run meets them. The chunks are the same on any number of threads.

use std::ops::Range;

use brisktok_core::threads::{run_in_order, threads_for};

use super::Chunk;
use super::boundaries::{Boundaries, Boundary};
use super::budget::ChunkBudget;
use super::counter::SLACK;
use super::cutter::Cutter;
use super::document::{ChunkStart, Document};
use super::gap::{Gap, after, is_space};
use super::markdown::Outline;
use super::overlap;
use crate::{ErrorKind, Result};

/// The bytes that a thread takes at a time, for each token of a chunk: some hundreds of chunks.
const SECTION_PER_TOKEN: usize = if cfg!(test) { 8 } else { 1024 };
/// Bytes that are counted to see how dense a text is.
const SAMPLE: usize = 96;

/// One chunk, with where it and the next one start.
struct Stride {
    from: ChunkStart,
    chunk: Chunk,
    next: ChunkStart,
}

/// The chunks of `text`, with spans in bytes.
pub fn chunks(text: &str, budget: &ChunkBudget<'_>, is_markdown: bool) -> Result<Vec<Chunk>> {
    let text = text.trim_end_matches(is_space);
    let start = Gap::at(text, 0).next;
    if text.is_empty() {
        return Ok(Vec::new());
    }
    // A text this short usually fits.
    let is_short = (text.len() - start) / 3 < budget.room();
    let sample = after(text, start, if is_short { text.len() } else { SAMPLE });
    let tokens = budget.count(sample)?;
    if tokens <= budget.room() && start + sample.len() == text.len() {
        return Ok(vec![budget.chunk(start..text.len(), tokens)]);
    }
    let document = Document {
        text,
        budget,
        outline: is_markdown.then(|| Outline::new(text)),
    };
    let first = ChunkStart::first(start, density(sample.len(), tokens));
    let mut chunks = walk(&document, first)?;
    join_last(&document, &mut chunks)?;
    Ok(chunks)
}

fn walk(document: &Document<'_>, first: ChunkStart) -> Result<Vec<Chunk>> {
    let len = document.text.len();
    let size = SECTION_PER_TOKEN.saturating_mul(document.budget.room());
    let sections = len.div_ceil(size);
    let is_shared = threads_for(sections) > 1;
    let work = |nth: usize| {
        let section = nth * size..len.min((nth + 1) * size);
        let guessed = match is_shared {
            true => guess(document, section.clone(), first.bytes_per_token)?,
            false => Vec::new(),
        };
        Ok((section, guessed))
    };
    let mut chunks = Vec::new();
    let mut position = first;
    run_in_order(sections, document.budget.interrupt(), work, |done| {
        let (section, guessed) = done;
        let mut guessed = guessed.into_iter().peekable();
        while position.fresh < section.end {
            let is_behind = |stride: &Stride| stride.from.fresh < position.fresh;
            while guessed.next_if(is_behind).is_some() {}
            let met = guessed.next_if(|it| it.from == position);
            let stride = met.map_or_else(|| stride(document, position, len), Ok)?;
            chunks.push(stride.chunk);
            position = stride.next;
        }
        Ok(())
    })?;
    Ok(chunks)
}

/// The strides through `section` from its first strong boundary, as far as they go well.
fn guess(
    document: &Document<'_>,
    section: Range<usize>,
    bytes_per_token: f64,
) -> Result<Vec<Stride>> {
    let from = document.text.floor_char_boundary(section.start);
    let head = after(document.text, from, section.len() / 64 + 8).trim_end_matches(is_space);
    let boundaries = Boundaries::new(head, 0);
    let first = |kind| boundaries.first(kind, 0..=head.len().saturating_sub(1));
    let mut strides = Vec::new();
    let cut = Boundary::RANKED.into_iter().find_map(first);
    let Some(cut) = cut.filter(|cut| cut.next < head.len()) else {
        return Ok(strides);
    };
    let mut position = ChunkStart::first(from + cut.next, bytes_per_token);
    while position.fresh < section.end {
        match stride(document, position, section.end + section.len()) {
            Ok(stride) => {
                position = stride.next;
                strides.push(stride);
            }
            Err(error) if error.kind() == ErrorKind::Callback => return Err(error),
            // If it matters, the true run meets it too.
            Err(_) => break,
        }
    }
    Ok(strides)
}

fn stride(document: &Document<'_>, from: ChunkStart, bound: usize) -> Result<Stride> {
    let mut position = from;
    let last = loop {
        match Cutter::new(document, position, bound).end()? {
            Some(last) => break last,
            None => position = position.starting_at(document.text, position.fresh, 0),
        }
    };
    let span = position.start..last.at;
    let mut next = ChunkStart {
        fresh: Gap::at(document.text, span.end).next,
        bytes_per_token: density(span.len(), last.tokens),
        is_inside_word: last.is_inside_word,
        ..position
    };
    next = match overlap::find(document, next, span.end)? {
        Some(overlap) => next.starting_at(document.text, overlap.start, overlap.tokens),
        None => next.starting_at(document.text, next.fresh, 0),
    };
    let chunk = document.budget.chunk(span, last.tokens);
    Ok(Stride { from, chunk, next })
}

/// Makes one chunk of the last ones if they fit, as they may if the text thins out suddenly.
fn join_last(document: &Document<'_>, chunks: &mut Vec<Chunk>) -> Result<()> {
    let budget = document.budget;
    let most = budget.room().saturating_add(SLACK);
    let mut tokens = 0;
    let joinable = chunks.iter().rev().take_while(|chunk| {
        let fresh = budget.tokens_of(chunk).saturating_sub(budget.overlap());
        tokens += fresh.max(1);
        tokens <= most
    });
    let last = chunks.len().saturating_sub(1);
    let earliest = chunks.len() - joinable.count();
    for first in (earliest..last).take(3) {
        let span = chunks[first].span.start..document.text.len();
        let tokens = budget.count(&document.text[span.clone()])?;
        if tokens <= budget.room() {
            chunks.truncate(first);
            chunks.push(budget.chunk(span, tokens));
            break;
        }
    }
    Ok(())
}

/// A stretch with hardly any tokens says little about what follows it.
fn density(bytes: usize, tokens: usize) -> f64 {
    (bytes as f64 / tokens.max(1) as f64).min(128.0)
}
