//! Unicode normalization forms.
//!
//! Nearly all text is in normal form already, so a vector search finds the few characters that may
//! not be. Normalizing every character would make a whole encode of English 6.6 times as slow.

use std::ops::Range;

use unicode_normalization_alignments::UnicodeNormalization;
use unicode_normalization_alignments::char::canonical_combining_class;

use crate::simd::ByteSet;
use crate::text::rewrite::{Rewriter, before};
use crate::unicode::{NORMAL, decode_at, normal};

#[derive(Clone, Copy)]
pub enum Form {
    Nfc,
    Nfd,
    Nfkc,
    Nfkd,
}

/// The flag of the characters that fail a form's quick check, and the first bytes to look at.
const fn quick_check(fails: u8) -> (u8, ByteSet) {
    (fails, NORMAL.first_bytes(fails | normal::NON_STARTER))
}

impl Form {
    /// Runs the quick check over the text, and normalizes only the stretches that fail it.
    pub fn apply(self, out: &mut Rewriter<'_>) {
        let (fails, first_bytes) = match self {
            Self::Nfc => const { quick_check(normal::NOT_NFC) },
            Self::Nfd => const { quick_check(normal::NOT_NFD) },
            Self::Nfkc => const { quick_check(normal::NOT_NFKC) },
            Self::Nfkd => const { quick_check(normal::NOT_NFKD) },
        };
        let text = out.input();
        let unstable = fails | normal::NON_STARTER;
        let is_stable = |character: char| !NORMAL.has(character, unstable);
        // One mark that passes the check is in order by itself.
        let next_change = |from| {
            first_bytes.find_where(
                text.as_bytes(),
                from,
                #[inline(always)]
                |at| {
                    let (code, end) = decode_at(text.as_bytes(), at);
                    let flags = NORMAL.get(code);
                    flags & unstable != 0
                        && (flags & fails != 0 || !text[end..].starts_with(is_stable))
                },
            )
        };
        let mut from = 0;
        while let Some(at) = next_change(from) {
            from = text[at..]
                .find(is_stable)
                .map_or(text.len(), |len| at + len);
            let marks = &text[at..from];
            if marks.chars().any(|character| NORMAL.has(character, fails))
                || !marks.chars().map(canonical_combining_class).is_sorted()
            {
                let starter = text.floor_char_boundary(at.saturating_sub(1));
                self.normalize(out, starter..from);
            }
        }
    }

    fn normalize(self, out: &mut Rewriter<'_>, range: Range<usize>) {
        let text = &out.input()[range.clone()];
        match self {
            Self::Nfc => write_changes(out, range, text.nfc()),
            Self::Nfd => write_changes(out, range, text.nfd()),
            Self::Nfkc => write_changes(out, range, text.nfkc()),
            Self::Nfkd => write_changes(out, range, text.nfkd()),
        }
    }
}

/// A character with a positive change is inserted. Any other takes the place of the next input
/// character, and of as many more as its change is below zero.
fn write_changes(
    out: &mut Rewriter<'_>,
    range: Range<usize>,
    changes: impl Iterator<Item = (char, isize)>,
) {
    let mut unread = out.input()[range.clone()].chars();
    out.remove(range.clone());
    for (character, change) in changes {
        let at = range.end - unread.as_str().len();
        if change > 0 {
            out.push_char(character, before(at));
        } else {
            out.push_char(character, at.min(range.end - 1));
            unread.nth(change.unsigned_abs());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::hard_text;
    use crate::text::rewrite::Layers;

    #[test]
    fn normalizing_stretches_equals_normalizing_everything() {
        let mut random = crate::testing::seeded();
        let mut texts: Vec<String> = (0..3000).map(|_| hard_text(&mut random, 12)).collect();
        texts.push(('\0'..'\u{30000}').collect());
        for form in [Form::Nfc, Form::Nfd, Form::Nfkc, Form::Nfkd] {
            for text in &texts {
                let run = |stage: &dyn Fn(&mut Rewriter<'_>)| {
                    let mut layers = Layers::default();
                    layers.reset(true);
                    layers.rewrite(text, stage).unwrap();
                    (
                        layers.text(text).to_owned(),
                        crate::normalize::rewritten::char_sources(&layers, text),
                    )
                };
                let whole = run(&|out| form.normalize(out, 0..text.len()));
                assert!(run(&|out| form.apply(out)) == whole, "{text:.40}");
            }
        }
    }
}
