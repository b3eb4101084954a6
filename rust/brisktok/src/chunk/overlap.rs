//! Choosing what a chunk shares with the one before.

use std::ops::RangeInclusive;

use super::boundaries::{Boundaries, Boundary};
use super::document::{ChunkStart, Document};
use super::gap::Gap;
use crate::Result;

pub struct Overlap {
    pub start: usize,
    pub tokens: usize,
}

/// The end of the chunk from `position.start` to `end` that the next one repeats, if any.
pub fn find(document: &Document<'_>, position: ChunkStart, end: usize) -> Result<Option<Overlap>> {
    let text = document.text;
    let most = document.budget.overlap();
    let outline = document.outline.as_ref();
    if most == 0 || end == text.len() || outline.is_some_and(|it| it.heading(end..=end).is_some()) {
        return Ok(None);
    }
    let boundaries = Boundaries::new(text, position.origin);
    // It starts too long, so that a sentence that just fits isn't passed over.
    let mut bytes = (most as f64 * 1.25 + 2.0) * position.bytes_per_token;
    let before_end = |bytes: f64| text.floor_char_boundary(end.saturating_sub(bytes as usize));
    let late = before_end((most / 4) as f64 * position.bytes_per_token);
    let mut least = position.start + 1;
    for misses in 1.. {
        least = least.max(Gap::at(text, before_end(bytes)).end);
        let block = outline.and_then(|it| it.blocks_across(position.start, least).next());
        least = block.filter(|it| it.end <= end).map_or(least, |it| it.end);
        let Some(start) = choose_start(boundaries, least..=end - 1, late) else {
            break;
        };
        let tokens = document.budget.count_bare(&text[start..end])?;
        if tokens <= most {
            return Ok(Some(Overlap { start, tokens }));
        }
        least = start + 1;
        // Halving bounds the tries, however wrong the estimates are.
        let share = (most + 1) as f64 / tokens as f64;
        bytes = (end - start) as f64 * if misses > 4 { share / 2.0 } else { share };
    }
    Ok(None)
}

/// The earliest start of a sentence up to `late`, or else of a word. An overlap starts inside a
/// word only if the chunk ended inside one.
fn choose_start(
    boundaries: Boundaries<'_>,
    ends: RangeInclusive<usize>,
    late: usize,
) -> Option<usize> {
    let first = |kind| boundaries.first(kind, ends.clone());
    let early = *ends.start()..=late.min(*ends.end());
    let strong = Boundary::STRONG.map(|kind| boundaries.first(kind, early.clone()));
    let end = ends.end() + 1;
    let is_inside_word = || boundaries.first(Boundary::Word, end..=end).is_none();
    let cut = (strong.into_iter().flatten().min_by_key(|cut| cut.end))
        .or_else(|| first(Boundary::Space))
        .or_else(|| first(Boundary::Word))
        .or_else(|| first(Boundary::Grapheme).filter(|_| is_inside_word()))?;
    Some(cut.next)
}
