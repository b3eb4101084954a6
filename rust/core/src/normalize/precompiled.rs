//! A character map applied as `tokenizers` does it: a short grapheme is replaced whole by its
//! shortest matching prefix's replacement, and any other goes character by character.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::{Alignment, Charsmap};
use crate::Result;
use crate::simd::ByteSet;
use crate::text::rewrite::{Layers, Rewriter};
use crate::unicode::{NORMAL, decode_at, normal};

/// Graphemes of this many bytes or more are never looked up whole.
const LONG_GRAPHEME: usize = 6;

pub struct Precompiled {
    map: Charsmap,
    /// A bit for each character below U+10000 that has a replacement.
    mapped: Box<[u64; 1024]>,
    first_bytes: ByteSet,
    /// For each ASCII character that one other replaces, that one.
    swaps: [Option<u8>; 128],
}

fn attaches(character: Option<char>) -> bool {
    character.is_some_and(|character| NORMAL.has(character, normal::ATTACHES))
}

impl Precompiled {
    pub fn new(bytes: &[u8]) -> Result<Self> {
        let map = Charsmap::new(bytes)?;
        let mut mapped = Box::new([0; 1024]);
        let mut first_bytes = NORMAL.first_bytes(normal::ATTACHES).with(0xF0, 0xFF);
        for character in '\0'..='\u{FFFF}' {
            let buffer = &mut [0; 4];
            let bytes = character.encode_utf8(buffer).as_bytes();
            if map.matches(bytes).count() > 0 {
                mapped[character as usize / 64] |= 1 << (character as usize % 64);
                first_bytes = first_bytes.with(bytes[0], bytes[0]);
            }
        }
        let swap = |byte: u8| match map.matches(&[byte]).next()?.1.as_bytes() {
            &[new] if !attaches(Some(char::from(byte))) => Some(new),
            _ => None,
        };
        let swaps = std::array::from_fn(|byte| swap(byte as u8));
        Ok(Self {
            map,
            mapped,
            first_bytes,
            swaps,
        })
    }

    /// If the text starts with characters that are deleted, the reference forgets them, and each
    /// later character takes the span of an earlier one. That is reproduced here.
    pub(crate) fn apply(&self, base: &str, layers: &mut Layers) -> Result<Alignment> {
        let depth = layers.depth();
        let lag = layers.rewrite(base, |out| self.rewrite(out))?;
        if lag == 0 || !layers.tracks() {
            return Ok(Alignment::InStep);
        }
        layers.undo_to(depth);
        layers.rewrite(base, |out| {
            let starts = out.input().char_indices().map(|(at, _)| at);
            let sources = std::iter::repeat_n(0, lag).chain(starts);
            out.skip_to(out.input().len());
            for (character, at) in out.input().chars().zip(sources) {
                out.push_char(character, at);
            }
        })?;
        layers.rewrite(base, |out| self.rewrite(out))?;
        Ok(Alignment::Lagging)
    }

    /// Replaces an ASCII character, such as a newline, if that is all there is to do.
    #[inline(always)]
    fn swap(&self, out: &mut Rewriter<'_>, at: usize) -> bool {
        let text = out.input().as_bytes();
        let Some(&Some(new)) = self.swaps.get(usize::from(text[at])) else {
            return false;
        };
        let is_plain = |at: usize| {
            text.get(at)
                .is_none_or(|&byte| byte.is_ascii() && byte != b'\r')
        };
        let is_alone = is_plain(at.wrapping_sub(1)) && is_plain(at + 1);
        if is_alone {
            out.replace(at..at + 1, char::from(new % 128).encode_utf8(&mut [0; 4]));
        }
        is_alone
    }

    /// Whether the character at `at` has a replacement, or may be in a grapheme that has one.
    #[inline(always)]
    fn may_change(&self, text: &str, at: usize) -> bool {
        let (code, end) = decode_at(text.as_bytes(), at);
        let word = self.mapped.get(code as usize / 64);
        word.is_none_or(|word| word >> (code % 64) & 1 != 0)
            || NORMAL.has(code, normal::ATTACHES) && self.starts_key_with_neighbour(text, at..end)
    }

    fn starts_key_with_neighbour(&self, text: &str, character: Range<usize>) -> bool {
        let starts_key = |pair: &[u8]| {
            pair.len() < LONG_GRAPHEME && self.map.walk(self.map.root(), pair).is_some()
        };
        let start = text.floor_char_boundary(character.start.saturating_sub(1));
        let end = text.ceil_char_boundary(character.end + 1);
        starts_key(&text.as_bytes()[start..character.end])
            || starts_key(&text.as_bytes()[character.start..end])
    }

    /// Gives the number of characters deleted before anything was written.
    fn rewrite(&self, out: &mut Rewriter<'_>) -> usize {
        let text = out.input();
        let mut state = Replacing::default();
        let mut from = 0;
        while let Some(at) = self.first_bytes.find_where(
            text.as_bytes(),
            from,
            #[inline(always)]
            |at| !self.swap(out, at) && self.may_change(text, at),
        ) {
            let is_joined = |at: usize| {
                attaches(text[..at].chars().next_back()) || attaches(text[at..].chars().next())
            };
            let mut start = at;
            let mut end = decode_at(text.as_bytes(), at).1;
            while start > from && is_joined(start) {
                start = text.floor_char_boundary(start - 1);
            }
            while end < text.len() && is_joined(end) {
                end = text.ceil_char_boundary(end + 1);
            }
            self.rewrite_graphemes(out, start..end, &mut state);
            from = end;
        }
        state.lag
    }

    fn rewrite_graphemes(
        &self,
        out: &mut Rewriter<'_>,
        range: Range<usize>,
        state: &mut Replacing,
    ) {
        let text = &out.input()[range.clone()];
        let mut try_replace = |at: usize, old: &str| {
            let found = self.map.matches(old.as_bytes()).next();
            found
                .map(|(_, new)| state.replace(out, range.start + at, old, new))
                .is_some()
        };
        if text.chars().nth(1).is_none() {
            try_replace(0, text);
            return;
        }
        for (start, grapheme) in text.grapheme_indices(true) {
            if grapheme.len() >= LONG_GRAPHEME || !try_replace(start, grapheme) {
                for (at, character) in grapheme.char_indices() {
                    try_replace(start + at, &grapheme[at..at + character.len_utf8()]);
                }
            }
        }
    }
}

#[derive(Default)]
struct Replacing {
    lag: usize,
    /// Where the output ended after the last replacement that was longer than what it replaced.
    extra_end: Option<usize>,
}

impl Replacing {
    /// New characters pair off with old ones, and any extra come from the last old one.
    fn replace(&mut self, out: &mut Rewriter<'_>, start: usize, old: &str, new: &str) {
        if old.len() == 1 && new.len() == 1 {
            return out.replace(start..start + 1, new);
        }
        out.remove(start..start + old.len());
        if new.is_empty() && out.written() == 0 {
            self.lag += old.chars().count();
        } else if new.is_empty() && self.extra_end.take() == Some(out.written()) {
            // The reference pairs the extra character with the deleted one.
            out.repoint_last(start);
        }
        let mut sources = old.char_indices().map(|(at, _)| start + at);
        for character in new.chars() {
            let source = sources.next();
            out.push_char(character, source.unwrap_or(start + old.len() - 1));
            self.extra_end = source.is_none().then(|| out.written());
        }
    }
}
