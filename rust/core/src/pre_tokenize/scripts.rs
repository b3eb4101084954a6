//! Cutting where the script changes.

use super::split::cut_at;
use crate::Span;
use crate::unicode::script_of;

/// Spaces and characters with no script stay with what precedes them, so at the start of a piece
/// they are dropped. Kana counts as Han.
pub fn split(text: &str, piece: Span, out: &mut Vec<Span>) {
    let mut current = None;
    let starts = text[piece.range()]
        .char_indices()
        .filter_map(|(at, character)| {
            let script = match (character, script_of(character)?) {
                (' ', _) => return None,
                ('ー', _) | (_, "Hiragana" | "Katakana") => "Han",
                (_, script) => script,
            };
            (current.replace(script) != Some(script)).then_some(at)
        });
    cut_at(starts, piece, out);
}
