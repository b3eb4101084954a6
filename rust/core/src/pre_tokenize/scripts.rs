//! Cutting where the script changes.

use super::split::cut_at;
use crate::Span;
use crate::pattern::Cut;
use crate::unicode::script_of;

/// Spaces and characters with no script stay with what precedes them, so at the start of a piece
/// they are dropped. Kana counts as Han.
pub fn split(text: &str, piece: Span, out: &mut Vec<Span>) {
    let mut current = None;
    let starts = text[piece.range()]
        .char_indices()
        .filter_map(|(at, character)| {
            let script = script(character)?;
            (current.replace(script) != Some(script)).then_some(at)
        });
    cut_at(starts, piece, out);
}

pub fn cut_between(before: char, after: char) -> Cut {
    match [before, after].map(script) {
        [Some(one), Some(other)] if one == other => Cut::Never,
        [Some(_), Some(_)] => Cut::Always,
        _ => Cut::Unsafe,
    }
}

fn script(character: char) -> Option<&'static str> {
    match (character, script_of(character)?) {
        (' ', _) => None,
        ('ー', _) | (_, "Hiragana" | "Katakana") => Some("Han"),
        (_, script) => Some(script),
    }
}
