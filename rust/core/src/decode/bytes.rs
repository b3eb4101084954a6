//! The decoders whose tokens stand for bytes, which need not make whole characters.

use std::borrow::Cow;
use std::iter::repeat_n;

use super::chain::TokenTexts;
use crate::byte_level;

pub(super) const REPLACEMENT: &str = "\u{FFFD}";

/// The most bytes that a character may have while it is still incomplete.
pub(super) const MAX_PARTIAL: usize = 3;

/// How the bytes ended. A stream asks for this, and then an incomplete character is left out.
#[derive(Clone, Copy, Default)]
pub(super) struct Ending {
    /// The bytes of an incomplete last character.
    pub partial: usize,
    /// Whether any run of fallback bytes was invalid, and whether one that is still open is.
    pub any_spoiled: bool,
    pub spoiled: bool,
}

impl Ending {
    /// Takes an incomplete last character off `bytes`, and notes it.
    pub fn cut_partial(&mut self, bytes: &mut Vec<u8>) {
        let partial = partial_len(bytes);
        bytes.truncate(bytes.len() - partial);
        self.partial = self.partial.max(partial);
    }
}

/// The number of bytes at the end that more bytes could make a character of.
fn partial_len(bytes: &[u8]) -> usize {
    let is_partial = |len: &usize| {
        let tail = str::from_utf8(&bytes[bytes.len() - len..]);
        tail.is_err_and(|error| error.valid_up_to() == 0 && error.error_len().is_none())
    };
    (1..=bytes.len().min(MAX_PARTIAL))
        .find(is_partial)
        .unwrap_or(0)
}

/// Appends a byte-level token's bytes. One that isn't in the alphabet stands for its own text.
pub fn push_unspelled(token: &str, bytes: &mut Vec<u8>) {
    let start = bytes.len();
    let push = |character| byte_level::byte_of(character).map(|byte| bytes.push(byte));
    if token.chars().try_for_each(push).is_none() {
        bytes.truncate(start);
        bytes.extend_from_slice(token.as_bytes());
    }
}

pub(super) fn byte_level(tokens: &TokenTexts<'_>, ending: Option<&mut Ending>) -> String {
    let mut bytes = Vec::with_capacity(tokens.iter().map(|token| token.len()).sum());
    for token in tokens {
        push_unspelled(token, &mut bytes);
    }
    if let Some(ending) = ending {
        ending.cut_partial(&mut bytes);
    }
    String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())
}

/// The byte that a token such as `<0x0A>` stands for.
pub fn fallback_byte(token: &str) -> Option<u8> {
    let digits = token.strip_prefix("<0x")?.strip_suffix('>')?;
    if digits.len() != 2 {
        return None;
    }
    u8::from_str_radix(digits, 16).ok()
}

/// The tokens that a run of fallback bytes becomes. One invalid byte spoils them all.
pub(super) fn run_tokens(run: &[u8]) -> impl Iterator<Item = &str> {
    match str::from_utf8(run) {
        Ok(text) => repeat_n(text, usize::from(!text.is_empty())),
        Err(_) => repeat_n(REPLACEMENT, run.len()),
    }
}

pub(super) fn byte_fallback<'a>(
    tokens: TokenTexts<'a>,
    mut ending: Option<&mut Ending>,
) -> TokenTexts<'a> {
    let mut decoded = Vec::with_capacity(tokens.len());
    let mut run = Vec::new();
    for token in tokens.into_iter().map(Some).chain([None]) {
        if let Some(byte) = token.as_deref().and_then(fallback_byte) {
            run.push(byte);
            continue;
        }
        if let (Some(ending), Err(error)) = (&mut ending, str::from_utf8(&run)) {
            if token.is_none() && error.error_len().is_none() {
                ending.cut_partial(&mut run);
            } else {
                ending.any_spoiled = true;
                ending.spoiled |= token.is_none();
            }
        }
        decoded.extend(run_tokens(&run).map(|text| Cow::Owned(text.to_owned())));
        decoded.extend(token);
        run.clear();
    }
    decoded
}
