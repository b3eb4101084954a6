//! SentencePiece's own decoding.

use std::iter::repeat_n;

use super::budget::OutputBudget;
use super::bytes::{Ending, REPLACEMENT, fallback_byte};
use super::chain::TokenTexts;
use crate::Result;
use crate::spec::{LeadingMarks, SPACE_MARK, SentencePieceDecoder};

/// All but the denormalizer, which is the chain's next step.
pub(super) fn decode(
    rules: &SentencePieceDecoder,
    tokens: &TokenTexts<'_>,
    budget: OutputBudget,
    ending: Option<&mut Ending>,
) -> Result<String> {
    let mut text = String::new();
    let mut run = Vec::new();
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
        match unknown_surface(rules, token) {
            Some(surface) => text.push_str(surface),
            None => text.extend(with_spaces(piece)),
        }
        budget.check(text.len())?;
    }
    if let Some(ending) = ending {
        ending.cut_partial(&mut run);
    }
    push_bytes(&mut run, &mut text);
    Ok(text)
}

/// The text of a piece that is no byte, once the text has begun.
pub(super) fn surface(rules: &SentencePieceDecoder, piece: &str) -> String {
    unknown_surface(rules, piece).map_or_else(|| with_spaces(piece).collect(), String::from)
}

fn unknown_surface<'a>(rules: &'a SentencePieceDecoder, piece: &str) -> Option<&'a str> {
    let (unknown, surface) = rules.unknown.as_ref()?;
    (unknown == piece).then_some(surface)
}

fn with_spaces(piece: &str) -> impl Iterator<Item = char> {
    piece
        .chars()
        .map(|c| if SPACE_MARK.starts_with(c) { ' ' } else { c })
}

/// Moves a run of bytes to the text, with one U+FFFD for each that is not part of a character.
fn push_bytes(run: &mut Vec<u8>, text: &mut String) {
    for chunk in run.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(repeat_n(REPLACEMENT, chunk.invalid().len()));
    }
    run.clear();
}
