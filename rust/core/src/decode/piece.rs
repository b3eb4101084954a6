//! One token's share of a text, as bytes, which need not make whole characters.

use std::borrow::Cow;

use super::budget::OutputBudget;
use super::bytes::{fallback_byte, push_unspelled};
use super::chain::DecodeStep;
use super::rewrite::TokenPlace;
use super::sentencepiece;
use crate::Result;

/// What an id stands for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum DecodedKind {
    Missing,
    Text,
    FallbackByte,
}

/// Appends what `steps` make of one token. Those that need its neighbours are left out.
pub(super) fn push(
    steps: &[DecodeStep],
    mut token: Cow<'_, str>,
    place: TokenPlace,
    budget: OutputBudget,
    out: &mut Vec<u8>,
) -> Result<DecodedKind> {
    for (index, step) in steps.iter().enumerate() {
        if step.reads_fallback_bytes()
            && let Some(byte) = fallback_byte(&token)
        {
            out.push(byte);
            return Ok(DecodedKind::FallbackByte);
        }
        let start = out.len();
        match step {
            DecodeStep::Each(rewrite) => token = rewrite.apply(token, place, budget)?,
            DecodeStep::Ctc { .. } | DecodeStep::Custom(_) => {
                token = step.run(vec![token], budget, None)?.concat().into();
            }
            DecodeStep::ByteFallback | DecodeStep::Denormalize(_) => {}
            DecodeStep::ByteLevel => push_unspelled(&token, out),
            DecodeStep::Fuse => out.extend_from_slice(token.as_bytes()),
            DecodeStep::SentencePiece(rules) => {
                out.extend(sentencepiece::surface(rules, &token).bytes())
            }
        }
        if step.joins() {
            rewrite_joined(&steps[index + 1..], budget, out, start)?;
            return Ok(DecodedKind::Text);
        }
        budget.check(token.len())?;
    }
    out.extend_from_slice(token.as_bytes());
    Ok(DecodedKind::Text)
}

/// Runs the steps that follow a join on the characters in `out` from `start` on.
fn rewrite_joined(
    steps: &[DecodeStep],
    budget: OutputBudget,
    out: &mut Vec<u8>,
    start: usize,
) -> Result<()> {
    let rewrites = steps.iter().filter_map(DecodeStep::rewrite);
    for rewrite in rewrites.filter(|rewrite| rewrite.is_local()) {
        for chunk in out.split_off(start).utf8_chunks() {
            let text = rewrite.apply(chunk.valid().into(), TokenPlace::MIDDLE, budget)?;
            out.extend(text.bytes());
            out.extend_from_slice(chunk.invalid());
            budget.check(out.len() - start)?;
        }
    }
    budget.check(out.len() - start)
}
