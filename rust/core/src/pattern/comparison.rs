//! Simple regexes against Oniguruma alone, for the property tests and the fuzzer.

use super::regex::Regex;
use crate::{Result, Span};

pub(super) fn matches(regex: &Regex, text: &str) -> Result<Vec<Span>> {
    let mut spans = Vec::new();
    regex
        .for_each(text, |span| spans.push(span))
        .map(|()| spans)
}

/// Gives whether `source` is valid and simple, and so had anything to compare.
pub(super) fn compare(source: &str, texts: impl IntoIterator<Item = String>) -> bool {
    let Some(quick) = Regex::new(source).ok().filter(Regex::is_simple) else {
        return false;
    };
    let general = Regex::general(source);
    for text in texts {
        // Oniguruma may refuse for the work that a branch costs it, where we skip the branch.
        if let Ok(expected) = matches(&general, &text) {
            assert_eq!(
                matches(&quick, &text).unwrap(),
                expected,
                "{source} in {text:?}"
            );
        }
    }
    true
}

/// A regex and then texts, with 0xFF between them.
#[cfg(feature = "testing")]
pub fn compare_matchers(input: &[u8]) {
    let mut parts = input
        .split(|&byte| byte == 0xFF)
        .map(crate::testing::text_of);
    compare(&parts.next().unwrap_or_default(), parts);
}
