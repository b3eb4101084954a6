//! The decoders that rewrite each token on its own.

use std::borrow::Cow;

use crate::limits::MAX_TEXT_BYTES;
use crate::pattern::Matcher;
use crate::spec::{Metaspace, PrependScheme};
use crate::{Error, Result};

/// Where a token stands among those being decoded.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    pub first: bool,
    pub last: bool,
}

pub(super) enum Rewrite {
    /// What a tokenizer with no decoder does: a space between tokens.
    Spaced,
    Metaspace(Metaspace),
    WordPiece {
        prefix: String,
        cleanup: bool,
    },
    Bpe {
        suffix: String,
    },
    Replace {
        matcher: Matcher,
        content: String,
    },
    Strip {
        content: char,
        start: usize,
        stop: usize,
    },
}

impl Rewrite {
    /// The places where a token may come out otherwise than in the middle.
    pub fn special_places(&self) -> Place {
        Place {
            first: matches!(
                self,
                Self::Spaced | Self::Metaspace(_) | Self::WordPiece { .. }
            ),
            last: matches!(self, Self::Bpe { .. }),
        }
    }

    pub fn apply<'a>(&self, token: Cow<'a, str>, place: Place) -> Result<Cow<'a, str>> {
        Ok(match self {
            Self::Spaced if place.first => token,
            Self::Spaced => spaced(&token),
            Self::Metaspace(Metaspace {
                replacement,
                prepend_scheme,
                ..
            }) => {
                let was_prepended = place.first && *prepend_scheme != PrependScheme::Never;
                let space = if was_prepended { "" } else { " " };
                replace(token, replacement.encode_utf8(&mut [0; 4]), space)
            }
            Self::WordPiece { prefix, cleanup } => {
                let len = token.len();
                let token = match (place.first, token.starts_with(prefix)) {
                    (true, _) => token,
                    (false, true) => narrow(token, prefix.len(), len),
                    (false, false) => spaced(&token),
                };
                if *cleanup { clean_up(token) } else { token }
            }
            Self::Bpe { suffix } if place.last => replace(token, suffix, ""),
            Self::Bpe { suffix } => replace_with_space(token, suffix)?,
            Self::Replace { matcher, content } => replace_matches(token, matcher, content)?,
            Self::Strip {
                content,
                start,
                stop,
            } => {
                let is_content = |character: &char| character == content;
                let width = content.len_utf8();
                let from = token.chars().take(*start).take_while(is_content).count() * width;
                let cut = token[from..]
                    .chars()
                    .rev()
                    .take(*stop)
                    .take_while(is_content)
                    .count();
                let to = token.len() - cut * width;
                narrow(token, from, to)
            }
        })
    }
}

fn spaced(token: &str) -> Cow<'static, str> {
    [" ", token].concat().into()
}

fn narrow(token: Cow<'_, str>, from: usize, to: usize) -> Cow<'_, str> {
    match token {
        Cow::Borrowed(text) => text[from..to].into(),
        Cow::Owned(mut text) => {
            text.truncate(to);
            text.drain(..from);
            text.into()
        }
    }
}

pub(super) fn replace<'a>(token: Cow<'a, str>, old: &str, new: &str) -> Cow<'a, str> {
    if token.contains(old) {
        token.replace(old, new).into()
    } else {
        token
    }
}

/// An empty `old` matches around every character, so a row of such steps keeps doubling the text.
pub(super) fn replace_with_space<'a>(token: Cow<'a, str>, old: &str) -> Result<Cow<'a, str>> {
    if old.is_empty() {
        check_size(token.len() + token.chars().count() + 1)?;
    }
    Ok(replace(token, old, " "))
}

pub(super) fn check_size(bytes: usize) -> Result<()> {
    if bytes > MAX_TEXT_BYTES {
        return Err(Error::invalid(format!(
            "a decoder's output is past the limit of {MAX_TEXT_BYTES} bytes; decode fewer ids, or \
             check the decoder's settings"
        )));
    }
    Ok(())
}

fn replace_matches<'a>(
    token: Cow<'a, str>,
    matcher: &Matcher,
    content: &str,
) -> Result<Cow<'a, str>> {
    let (mut replaced, mut copied, mut is_changed) = (String::new(), 0, false);
    matcher.for_each(&token, |found| {
        if replaced.len() <= MAX_TEXT_BYTES {
            replaced.extend([&token[copied..found.start as usize], content]);
        }
        (copied, is_changed) = (found.end as usize, true);
    })?;
    check_size(replaced.len())?;
    Ok(if is_changed {
        (replaced + &token[copied..]).into()
    } else {
        token
    })
}

/// Takes out the spaces that splitting put before punctuation and English contractions.
pub(super) fn clean_up(token: Cow<'_, str>) -> Cow<'_, str> {
    const FIXES: [(&str, &str); 11] = [
        (" .", "."),
        (" ?", "?"),
        (" !", "!"),
        (" ,", ","),
        (" ' ", "'"),
        (" n't", "n't"),
        (" 'm", "'m"),
        (" do not", " don't"),
        (" 's", "'s"),
        (" 've", "'ve"),
        (" 're", "'re"),
    ];
    // Each fix has a space or a mark after its first byte, which most tokens don't.
    if !token.bytes().skip(1).any(|byte| b" .?!,'".contains(&byte)) {
        return token;
    }
    FIXES
        .iter()
        .fold(token, |token, (old, new)| replace(token, old, new))
}
