//! Converting between layers and [`Rewritten`], the form that callers see.

use std::ops::Range;

use crate::spec::Rewritten;
use crate::text::rewrite::{Layers, NOWHERE, Rewriter};
use crate::text::{CharIndex, Span};
use crate::{Error, Result};

/// The newest text's characters, each with the index of its source character in `base`.
pub fn char_sources(layers: &Layers, base: &str) -> Vec<Option<usize>> {
    let starts = layers.text(base).char_indices();
    let mut spans: Vec<Span> = starts.map(|(at, _)| Span::new(at, at + 1)).collect();
    layers.map_back(&mut spans);
    for span in spans.iter_mut().filter(|span| span.end == 0) {
        span.start = 0;
    }
    CharIndex::default().convert(base, &mut spans);
    let source = |span: &Span| (!span.is_empty()).then_some(span.start as usize);
    spans.iter().map(source).collect()
}

/// Where each character of `text[range]` starts in `text`.
pub fn char_starts(text: &str, range: Range<usize>) -> Vec<usize> {
    let characters = text[range.clone()].char_indices();
    characters.map(|(at, _)| range.start + at).collect()
}

/// Writes a custom component's result. `starts` are the [`char_starts`] of its input.
pub fn push_rewritten(
    out: &mut Rewriter<'_>,
    rewritten: &Rewritten,
    starts: &[usize],
) -> Result<()> {
    let mut sources = rewritten.sources.iter();
    for character in rewritten.text.chars() {
        let source = sources.next().and_then(|source| match source {
            Some(index) => starts.get(*index).copied(),
            None => Some(NOWHERE),
        });
        let source = source.ok_or_else(|| {
            Error::invalid("a custom component must give each character a source in its input")
        })?;
        out.push_char(character, source);
    }
    Ok(())
}
