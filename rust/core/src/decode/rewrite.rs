//! The decoders that rewrite each token on its own.

use std::borrow::Cow;

use super::budget::OutputBudget;
use crate::Result;
use crate::pattern::Matcher;
use crate::spec::{Metaspace, PrependScheme};

/// Where a token stands among those being decoded.
#[derive(Clone, Copy)]
pub(super) struct TokenPlace {
    pub first: bool,
    pub last: bool,
}

impl TokenPlace {
    pub const MIDDLE: Self = Self {
        first: false,
        last: false,
    };

    pub const LAST: Self = Self {
        first: false,
        last: true,
    };

    pub fn union(self, other: Self) -> Self {
        Self {
            first: self.first || other.first,
            last: self.last || other.last,
        }
    }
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
        is_literal: bool,
    },
    Strip {
        content: char,
        start: usize,
        stop: usize,
    },
}

impl Rewrite {
    /// The places where a token may come out otherwise than in the middle.
    pub fn special_places(&self) -> TokenPlace {
        TokenPlace {
            first: matches!(
                self,
                Self::Spaced | Self::Metaspace(_) | Self::WordPiece { .. }
            ),
            last: matches!(self, Self::Bpe { .. }),
        }
    }

    /// Whether it does the same to a token inside a longer text as to the token alone.
    pub fn is_local(&self) -> bool {
        match self {
            Self::Replace { is_literal, .. } => *is_literal,
            _ => matches!(self, Self::Metaspace(_) | Self::Bpe { .. }),
        }
    }

    /// Whether it may drop the end of a text, which a longer text would keep.
    pub fn may_trim_end(&self) -> bool {
        match self {
            Self::Replace { is_literal, .. } => !is_literal,
            _ => matches!(self, Self::Strip { stop: 1.., .. }),
        }
    }

    pub fn apply<'a>(
        &self,
        token: Cow<'a, str>,
        place: TokenPlace,
        budget: OutputBudget,
    ) -> Result<Cow<'a, str>> {
        Ok(match self {
            Self::Spaced if place.first => token,
            Self::Spaced => spaced(&token),
            Self::Metaspace(settings) => {
                let was_prepended = place.first && settings.prepend_scheme != PrependScheme::Never;
                let space = if was_prepended { "" } else { " " };
                replace(token, settings.replacement.encode_utf8(&mut [0; 4]), space)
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
            Self::Bpe { suffix } => replace_with_space(token, suffix, budget)?,
            Self::Replace {
                matcher, content, ..
            } => replace_matches(token, matcher, content, budget)?,
            Self::Strip {
                content,
                start,
                stop,
            } => {
                let is_content = |character: &char| character == content;
                let width = content.len_utf8();
                let from = token.chars().take(*start).take_while(is_content).count() * width;
                let from_end = token[from..].chars().rev();
                let to = token.len() - from_end.take(*stop).take_while(is_content).count() * width;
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
pub(super) fn replace_with_space<'a>(
    token: Cow<'a, str>,
    old: &str,
    budget: OutputBudget,
) -> Result<Cow<'a, str>> {
    if old.is_empty() {
        budget.check(token.len() + token.chars().count() + 1)?;
    }
    Ok(replace(token, old, " "))
}

fn replace_matches<'a>(
    token: Cow<'a, str>,
    matcher: &Matcher,
    content: &str,
    budget: OutputBudget,
) -> Result<Cow<'a, str>> {
    let mut replaced = String::new();
    let mut copied = None;
    matcher.for_each(&token, |found| {
        if budget.allows(replaced.len()) {
            replaced.extend([&token[copied.unwrap_or(0)..found.start as usize], content]);
        }
        copied = Some(found.end as usize);
    })?;
    budget.check(replaced.len())?;
    Ok(match copied {
        Some(copied) => (replaced + &token[copied..]).into(),
        None => token,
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
