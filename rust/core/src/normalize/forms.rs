//! Unicode normalization forms.

use std::ops::Range;

use unicode_normalization_alignments::UnicodeNormalization;
use unicode_normalization_alignments::char::canonical_combining_class;

use crate::simd::ByteSet;
use crate::text::rewrite::{Rewriter, before};
use crate::unicode::{NORMAL, normal};

#[derive(Clone, Copy)]
pub enum Form {
    Nfc,
    Nfd,
    Nfkc,
    Nfkd,
}

/// U+0300, the first character that NFC may change, starts with 0xCC. Those that start with 0xE4
/// to 0xE9 are Han, with a few symbols, and no form changes them.
const MAY_COMPOSE: ByteSet = ByteSet::EMPTY.with(0xCC, 0xE3).with(0xEA, 0xFF);
const MAY_DECOMPOSE: ByteSet = MAY_COMPOSE.with(0xC2, 0xCB);

impl Form {
    /// Runs the quick check over the text, and normalizes only the stretches that fail it.
    pub fn apply(self, out: &mut Rewriter<'_>) {
        let (fails, first_bytes) = match self {
            Self::Nfc => (normal::NOT_NFC, &MAY_COMPOSE),
            Self::Nfd => (normal::NOT_NFD, &MAY_DECOMPOSE),
            Self::Nfkc => (normal::NOT_NFKC, &MAY_DECOMPOSE),
            Self::Nfkd => (normal::NOT_NFKD, &MAY_DECOMPOSE),
        };
        let (text, unstable) = (out.input, fails | normal::NON_STARTER);
        let is_stable = |character: char| !NORMAL.has(character, unstable);
        let mut from = 0;
        while let Some(at) = NORMAL.find(text, from, unstable, first_bytes) {
            from = text[at..].find(is_stable).map_or(text.len(), |len| at + len);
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
        let text = &out.input[range.clone()];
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
    let mut unread = out.input[range.clone()].chars();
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
        let mut random = fastrand::Rng::with_seed(4);
        let mut texts: Vec<String> = (0..3000).map(|_| hard_text(&mut random, 12)).collect();
        texts.push(('\0'..'\u{30000}').collect());
        for form in [Form::Nfc, Form::Nfd, Form::Nfkc, Form::Nfkd] {
            for text in &texts {
                let run = |stage: &dyn Fn(&mut Rewriter<'_>)| {
                    let mut layers = Layers::default();
                    layers.reset(true);
                    layers.rewrite(text, stage).unwrap();
                    (layers.text(text).to_owned(), layers.char_sources(text))
                };
                let whole = run(&|out| form.normalize(out, 0..text.len()));
                assert!(run(&|out| form.apply(out)) == whole, "{text:.40}");
            }
        }
    }
}
