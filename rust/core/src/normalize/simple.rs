//! The normalizers that need no tables of their own.

use std::ops::Range;

use unicode_normalization_alignments::char::is_combining_mark;

use crate::simd::ByteSet;
use crate::text::byte_level;
use crate::text::rewrite::Rewriter;

/// The bytes that start anything but printable ASCII.
pub const UNPRINTABLE: ByteSet = ByteSet::LEADS.with(0, 0x1F).with(0x7F, 0x7F);

/// The characters of `text` whose first byte is in `first_bytes`, with their bytes.
pub fn chars_in<'a>(
    text: &'a str,
    first_bytes: &'a ByteSet,
) -> impl Iterator<Item = (Range<usize>, char)> + 'a {
    let mut from = 0;
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let start = first_bytes.find(text.as_bytes(), from)?;
            let character = text[start..].chars().next()?;
            from = start + character.len_utf8();
            Some((start..from, character))
        },
    )
}

/// Character by character, so there is no final sigma.
pub fn lowercase(out: &mut Rewriter<'_>) {
    for (range, character) in chars_in(out.input(), &ByteSet::LEADS) {
        let lower = character.to_lowercase();
        if lower.clone().ne([character]) {
            out.keep_lowercase_to(range.start);
            out.replace(range, &lower.collect::<compact_str::CompactString>());
        }
    }
    out.keep_lowercase_to(out.input().len());
}

pub fn strip(out: &mut Rewriter<'_>, left: bool, right: bool) {
    let input = out.input();
    let rest = if left { input.trim_start() } else { input };
    let start = input.len() - rest.len();
    out.skip_to(start);
    let end = start + if right { rest.trim_end() } else { rest }.len();
    if end < input.len() {
        out.remove(end..input.len());
    }
}

pub fn strip_marks(out: &mut Rewriter<'_>) {
    remove_marks(out, is_combining_mark);
}

pub fn remove_marks(out: &mut Rewriter<'_>, is_mark: impl Fn(char) -> bool) {
    for (range, character) in chars_in(out.input(), &ByteSet::LEADS) {
        if is_mark(character) {
            out.remove(range);
        }
    }
}

pub fn nmt(out: &mut Rewriter<'_>) {
    for (range, character) in chars_in(out.input(), &UNPRINTABLE) {
        match u32::from(character) {
            0x01..=0x08 | 0x0B | 0x0E..=0x1F | 0x7F | 0x8F | 0x9F => out.remove(range),
            0x09 | 0x0A | 0x0C | 0x0D | 0x1680 | 0x200B..=0x200F => out.replace(range, " "),
            0x2028 | 0x2029 | 0x2581 | 0xFEFF | 0xFFFD => out.replace(range, " "),
            _ => {}
        }
    }
}

/// Rewrites `range` in the byte-level alphabet.
pub fn spell_bytes(out: &mut Rewriter<'_>, range: Range<usize>) {
    for at in range {
        let byte = out.input().as_bytes()[at];
        if !byte.is_ascii_graphic() {
            out.remove(at..at + 1);
            out.push_char(byte_level::char_of(byte), at);
        }
    }
}
