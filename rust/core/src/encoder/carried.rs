//! Carrying Unigram's running score through the fragments of a piece.

use super::Tokens;
use super::output::push_tokens;
use super::words::{Words, Workspace};
use crate::model::Unigram;
use crate::{Result, Span};

impl Words {
    /// Takes the cache's answer for each fragment that is certain, and works out the others from
    /// the score so far.
    pub(super) fn encode_carried<const SPANS: bool>(
        &self,
        unigram: &Unigram,
        (text, fragments): (&str, &[Span]),
        space: &mut Workspace,
        out: &mut Tokens,
    ) -> Result<()> {
        let (mut cached, mut score) = (std::mem::take(&mut space.carried), 0.0);
        for block in fragments.chunks(4096) {
            cached.truncate(0);
            self.add_words::<true>((text, block), space, &mut cached)?;
            self.flush::<true>(space, &mut cached)?;
            let (mut copied, mut next) = (0, 0);
            let copy = |range: std::ops::Range<usize>, out: &mut Tokens| {
                out.ids.extend_from_slice(&cached.ids[range.clone()]);
                out.spans
                    .extend_from_slice(if SPANS { &cached.spans[range] } else { &[] });
            };
            for &fragment in block {
                let first = next;
                next += cached.spans[first..]
                    .iter()
                    .take_while(|span| span.start < fragment.end)
                    .count();
                if let Some(sum) =
                    unigram.add_certain(score, &cached.ids[first..next], fragment.len())
                {
                    score = sum;
                    continue;
                }
                copy(std::mem::replace(&mut copied, next)..first, out);
                let tokens = self.speller.continue_path(
                    unigram,
                    &text[fragment.range()],
                    &mut score,
                    &mut space.hard.tokenized,
                )?;
                push_tokens::<SPANS>(tokens, fragment, &mut space.queue.strays, out);
            }
            copy(copied..next, out);
        }
        space.carried = cached;
        Ok(())
    }
}
