//! One token's share of a text, as bytes, which need not make whole characters.

use std::borrow::Cow;

use super::budget::Budget;
use super::bytes::{fallback_byte, push_unspelled};
use super::chain::Step;
use super::rewrite::Place;
use super::sentencepiece;
use crate::Result;

/// What an id stands for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Missing,
    Text,
    FallbackByte,
}

/// Appends what `steps` make of one token. Those that need its neighbours are left out.
pub(super) fn push(
    steps: &[Step],
    mut token: Cow<'_, str>,
    place: Place,
    budget: Budget,
    out: &mut Vec<u8>,
) -> Result<Kind> {
    for (index, step) in steps.iter().enumerate() {
        if step.reads_fallback_bytes()
            && let Some(byte) = fallback_byte(&token)
        {
            out.push(byte);
            return Ok(Kind::FallbackByte);
        }
        let start = out.len();
        match step {
            Step::Each(rewrite) => token = rewrite.apply(token, place, budget)?,
            Step::Ctc { .. } | Step::Custom(_) => {
                token = step.run(vec![token], budget, None)?.concat().into();
            }
            Step::ByteFallback | Step::Denormalize(_) => {}
            Step::ByteLevel => push_unspelled(&token, out),
            Step::Fuse => out.extend_from_slice(token.as_bytes()),
            Step::SentencePiece(rules) => out.extend(sentencepiece::surface(rules, &token).bytes()),
        }
        if step.joins() {
            rewrite_joined(&steps[index + 1..], budget, out, start)?;
            return Ok(Kind::Text);
        }
        budget.check(token.len())?;
    }
    out.extend_from_slice(token.as_bytes());
    Ok(Kind::Text)
}

/// Runs the steps that follow a join on the characters in `out` from `start` on.
fn rewrite_joined(steps: &[Step], budget: Budget, out: &mut Vec<u8>, start: usize) -> Result<()> {
    let rewrites = steps.iter().filter_map(Step::rewrite);
    for rewrite in rewrites.filter(|rewrite| rewrite.is_local()) {
        for chunk in out.split_off(start).utf8_chunks() {
            out.extend(
                rewrite
                    .apply(chunk.valid().into(), Place::MIDDLE, budget)?
                    .bytes(),
            );
            out.extend_from_slice(chunk.invalid());
            budget.check(out.len() - start)?;
        }
    }
    budget.check(out.len() - start)
}
