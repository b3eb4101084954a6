//! What the model would have generated, found from how the template behaves.
//!
//! Rendering made-up conversations shows what a turn's header and end look like (`format`). In the
//! real text each message's own bytes are known from their origins (`layout`), so only the
//! template's text between them has to be searched for those (`turns`).

mod format;
mod layout;
mod turns;
mod units;

use std::ops::Range;

use brisktok_core::Span;
pub(super) use format::TurnFormat;

use super::jinja::TracedText;
use super::render::Render;
use crate::Result;

/// For each token of the rendered text, whether it is part of an assistant's turn.
pub(super) fn of_tokens(
    render: &Render<'_>,
    text: &TracedText,
    ids: &[u32],
    offsets: &[Span],
) -> Result<Vec<bool>> {
    let is_stated = render.template.program().has_generation_blocks;
    let spans: Vec<Range<usize>> = if is_stated {
        let generated = text.runs(0..text.len()).filter(|(_, it)| it.is_generated());
        generated.map(|(bytes, _)| bytes).collect()
    } else {
        turns::find(render, text)?
    };
    let added = &render.tokenizer.engine().spec().added_tokens;
    let mut mask = vec![false; ids.len()];
    let mut next = 0;
    for span in spans.into_iter().filter(|span| !span.is_empty()) {
        let is_before = |token: &Span| {
            let bytes = token.range();
            bytes.end <= span.start && bytes.start < span.start
        };
        let mut first = next + offsets[next..].partition_point(is_before);
        // A header's token may take in the spaces that the reply starts with.
        let token = ids.get(first).and_then(|&id| added.get(id));
        if !is_stated
            && token.is_some_and(|token| token.rstrip)
            && offsets[first].range().start < span.start
        {
            first += 1;
        }
        next = first + offsets[first..].partition_point(|it| it.range().start < span.end);
        mask[first..next].fill(true);
    }
    Ok(mask)
}
