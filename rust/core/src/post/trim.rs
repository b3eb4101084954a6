//! Taking a token's outer whitespace out of its offsets.

use std::ops::Range;

use compact_str::CompactString;

use crate::Span;
use crate::spec::Vocab;

/// One post-processor's trimming.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trim {
    /// Whether one space before the first token is taken to have been added, and so is spared.
    pub(super) add_prefix_space: bool,
    /// Whether the sequence's first token is still the first when this trimming runs.
    pub(super) sequence_leads: bool,
}

/// Whitespace, or the byte-level alphabet's space.
fn is_space(character: &char) -> bool {
    *character == 'Ġ' || character.is_whitespace()
}

impl Trim {
    /// Trims one token's span. `is_first` says whether it is the first of its sequence.
    #[inline]
    pub fn apply(self, token: &str, span: &mut Span, is_first: bool) {
        let leading = token.chars().take_while(is_space).count() as u32;
        let trailing = token.chars().rev().take_while(is_space).count() as u32;
        let is_first = is_first && self.sequence_leads || span.start == 0;
        let is_spared = leading == 1 && is_first && self.add_prefix_space;
        if leading > 0 && !is_spared {
            span.start = span.start.saturating_add(leading).min(span.end);
        }
        if (1..=span.end).contains(&trailing) {
            span.end = (span.end - trailing).max(span.start);
        }
    }
}

/// The text of each token in `range`: the one that the encoder noted, or else the vocabulary's.
pub(crate) fn token_texts<'a>(
    vocab: &'a Vocab,
    ids: &'a [u32],
    noted: &'a [(usize, CompactString)],
    range: Range<usize>,
) -> impl Iterator<Item = &'a str> {
    let skipped = noted.partition_point(|(at, _)| *at < range.start);
    let mut noted = noted[skipped..].iter().peekable();
    range.map(move |index| match noted.next_if(|(at, _)| *at == index) {
        Some((_, text)) => text.as_str(),
        None => vocab.token(ids[index]).unwrap_or_default(),
    })
}
