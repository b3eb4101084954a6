//! Appending words' tokens as ids, and with `SPANS` as the bytes that they cover.

use super::Tokens;
use super::misses::STRAY;
use crate::Span;
use crate::model::{ID_BITS, ID_MASK, LONGEST_WORD, Lane, Share, Token, WordTokens};

/// The first lane must start its word. Starts tell the words apart, so with `SPANS` all must be
/// from one text.
#[inline(always)]
pub fn push_lanes<const SPANS: bool>(lanes: &[Lane], word_starts: &[u32], out: &mut Tokens) {
    out.ids.extend(lanes.iter().map(|lane| lane & ID_MASK));
    if SPANS && let Some(first) = lanes.first() {
        let starts = &word_starts[..lanes.len()];
        out.spans.push(Span {
            start: starts[0],
            end: starts[0] + (first >> ID_BITS),
        });
        let pairs = lanes
            .iter()
            .zip(starts)
            .zip(lanes[1..].iter().zip(&starts[1..]));
        out.spans
            .extend(pairs.map(|((previous, previous_word), (lane, word))| Span {
                start: word
                    + if word == previous_word {
                        previous >> ID_BITS
                    } else {
                        0
                    },
                end: word + (lane >> ID_BITS),
            }));
    }
}

/// Appends one word's tokens.
pub fn push_share<const SPANS: bool>(
    (found, share): (&WordTokens, Share),
    word: Span,
    strays: &mut Vec<(usize, Span)>,
    out: &mut Tokens,
) {
    match share {
        Share::Lanes(range) => push_lanes::<SPANS>(
            &found.lanes[range.range()],
            &[word.start; LONGEST_WORD + 1],
            out,
        ),
        Share::Tokens(range) => {
            push_tokens::<SPANS>(&found.tokens[range.range()], word, strays, out)
        }
        Share::Missing => {}
    }
}

#[inline(always)]
pub fn push_tokens<const SPANS: bool>(
    tokens: &[Token],
    word: Span,
    strays: &mut Vec<(usize, Span)>,
    out: &mut Tokens,
) {
    if SPANS {
        out.spans.extend(
            tokens
                .iter()
                .zip(out.ids.len()..)
                .map(|(&Token { span, .. }, index)| {
                    if span.start & STRAY == 0 {
                        return span.shifted(word.start);
                    }
                    strays.push((
                        index,
                        Span {
                            start: span.start & !STRAY,
                            ..span
                        },
                    ));
                    word
                }),
        );
    }
    out.ids.extend(tokens.iter().map(|token| token.id));
}
