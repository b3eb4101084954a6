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
    let mut is_joined = false;
    for (index, step) in steps.iter().enumerate() {
        match step {
            Step::Each(rewrite) if is_joined && !rewrite.is_local() => {}
            Step::Each(rewrite) => token = rewrite.apply(token, place, budget)?,
            Step::ByteLevel => {
                let start = out.len();
                push_unspelled(&token, out);
                if index + 1 == steps.len() {
                    return Ok(Kind::Text);
                }
                let Ok(text) = str::from_utf8(&out[start..]) else {
                    return Ok(Kind::Text);
                };
                token = text.to_owned().into();
                out.truncate(start);
            }
            Step::ByteFallback | Step::SentencePiece(_)
                if step.reads_fallback_bytes()
                    && let Some(byte) = fallback_byte(&token) =>
            {
                out.push(byte);
                return Ok(Kind::FallbackByte);
            }
            Step::SentencePiece(rules) => token = sentencepiece::surface(rules, &token).into(),
            Step::ByteFallback | Step::Fuse | Step::Denormalize(_) => {}
            Step::Ctc { .. } | Step::Custom(_) => {
                token = step.run(vec![token], budget, None)?.concat().into();
            }
        }
        budget.check(token.len())?;
        is_joined |= step.joins();
    }
    out.extend_from_slice(token.as_bytes());
    Ok(Kind::Text)
}
