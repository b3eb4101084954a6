//! A template's text in pieces that stand or fall whole: markers, words and single characters.
//!
//! `<|user|>` and `<|end|>` have nothing in common, though they start alike.

use crate::chat::guard::Markers;

/// The longest text in brackets that is taken for a marker.
const MAX_MARKER_BYTES: usize = 64;

#[derive(Clone, Copy)]
pub struct Units<'a>(pub &'a Markers);

impl Units<'_> {
    fn token_at(self, text: &str) -> Option<usize> {
        let tokens = self.0.texts().filter(|token| text.starts_with(token));
        tokens.map(str::len).max()
    }

    /// Such as `<end>` or `[/INST]`, which is a marker even if the tokenizer has no token for it.
    fn bracketed_at(text: &str) -> Option<usize> {
        let closer = match text.as_bytes().first()? {
            b'<' => b'>',
            b'[' => b']',
            _ => return None,
        };
        let inside = text.bytes().take(MAX_MARKER_BYTES).skip(1);
        let mut inside = inside.take_while(|byte| !b" \n<[{\"".contains(byte));
        inside.position(|byte| byte == closer).map(|at| at + 2)
    }

    pub fn split(self, mut rest: &str) -> impl Iterator<Item = &str> {
        std::iter::from_fn(move || {
            let first = rest.chars().next()?.len_utf8();
            let word = rest.bytes().take_while(u8::is_ascii_alphanumeric).count();
            let marker = self.token_at(rest).or_else(|| Self::bracketed_at(rest));
            let (unit, after) = rest.split_at(marker.unwrap_or(word.max(first)));
            rest = after;
            Some(unit)
        })
    }

    /// Where each unit ends.
    pub fn ends(self, text: &str) -> Vec<usize> {
        let mut end = 0;
        let ends = self.split(text).map(|unit| {
            end += unit.len();
            end
        });
        ends.collect()
    }

    /// The units that both start with.
    pub fn common<'t>(self, text: &'t str, other: &str) -> &'t str {
        let pairs = self.split(text).zip(self.split(other));
        let shared = pairs.take_while(|(unit, twin)| unit == twin);
        &text[..shared.map(|(unit, _)| unit.len()).sum()]
    }

    /// The marker that a text starts with.
    pub fn leading_marker(self, text: &str) -> Option<&str> {
        let first = self.markers(text).first().copied();
        first.filter(|marker| text.starts_with(marker))
    }

    /// The markers in a text: its added tokens, or if it has none, what it has in brackets.
    pub fn markers(self, text: &str) -> Vec<&str> {
        let units: Vec<_> = self.split(text).collect();
        let has_token = units.iter().any(|unit| self.token_at(unit).is_some());
        let is_marker = |unit: &&str| match has_token {
            true => self.token_at(unit).is_some(),
            false => Self::bracketed_at(unit).is_some(),
        };
        units.into_iter().filter(is_marker).collect()
    }
}
