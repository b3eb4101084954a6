//! SentencePiece's own decoding.

use std::iter::repeat_n;

use super::bytes::{Ending, REPLACEMENT, fallback_byte};
use super::chain::Tokens;
use super::rewrite::check_size;
use crate::Result;
use crate::spec::{LeadingMarks, SPACE_MARK, SentencePieceDecoder};

/// All but the denormalizer, which is the chain's next step.
pub(super) fn decode(
    rules: &SentencePieceDecoder,
    tokens: &Tokens<'_>,
    ending: Option<&mut Ending>,
) -> Result<String> {
    let (mut text, mut run) = (String::new(), Vec::new());
    let mut drops_mark = rules.leading_marks != LeadingMarks::Kept;
    for token in tokens {
        if let Some(byte) = fallback_byte(token).filter(|_| rules.byte_fallback) {
            run.push(byte);
            continue;
        }
        push_bytes(&mut run, &mut text);
        let mut piece: &str = token;
        if let Some(rest) = piece
            .strip_prefix(SPACE_MARK)
            .filter(|_| drops_mark && text.is_empty())
        {
            piece = rest;
            drops_mark = rules.leading_marks == LeadingMarks::AllDropped;
        }
        match &rules.unknown {
            Some((unknown, surface)) if unknown == token => text.push_str(surface),
            _ => text.extend(
                piece
                    .chars()
                    .map(|c| if SPACE_MARK.starts_with(c) { ' ' } else { c }),
            ),
        }
        check_size(text.len())?;
    }
    if let Some(ending) = ending {
        ending.cut_partial(&mut run);
    }
    push_bytes(&mut run, &mut text);
    Ok(text)
}

/// Moves a run of bytes to the text, with one U+FFFD for each that is not part of a character.
fn push_bytes(run: &mut Vec<u8>, text: &mut String) {
    for chunk in run.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(repeat_n(REPLACEMENT, chunk.invalid().len()));
    }
    run.clear();
}
