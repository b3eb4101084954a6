//! From fixed-width text to UTF-8.

use std::ops::Range;

use super::Text;
use crate::simd::vectorized;
use crate::{Error, Result};

const BLOCK: usize = 16;

impl<'a> Text<'a> {
    /// Where the character that holds this unit starts.
    pub(crate) fn char_start(self, unit: usize) -> usize {
        if let Self::Utf8(text) = self { text.floor_char_boundary(unit) } else { unit }
    }

    /// The part in a range of the text's own units, with both ends moved back to where a
    /// character starts.
    pub(crate) fn slice(self, range: Range<usize>) -> Self {
        match self {
            Self::Utf8(text) => {
                Self::Utf8(&text[self.char_start(range.start)..self.char_start(range.end)])
            }
            Self::Latin1(units) => Self::Latin1(&units[range]),
            Self::Ucs2(units) => Self::Ucs2(&units[range]),
            Self::Ucs4(units) => Self::Ucs4(&units[range]),
        }
    }

    /// The text as UTF-8, in `buffer` if it needs converting.
    pub fn to_utf8(self, buffer: &'a mut Vec<u8>) -> Result<&'a str> {
        match self {
            Self::Utf8(text) => Ok(text),
            Self::Latin1(units) => convert(units, buffer),
            Self::Ucs2(units) => convert(units, buffer),
            Self::Ucs4(units) => convert(units, buffer),
        }
    }
}

fn convert<'a, U: Copy + Default + Into<u32>>(
    units: &[U],
    out: &'a mut Vec<u8>,
) -> Result<&'a str> {
    let room = (units.len() + BLOCK) * (size_of::<U>() + 1).min(4) + 4 * BLOCK + 4;
    if out.len() < room {
        out.resize(room, 0);
    }
    let (blocks, rest) = units.as_chunks::<BLOCK>();
    let mut last = [U::default(); BLOCK];
    last[..rest.len()].copy_from_slice(rest);
    let written = vectorized(
        #[inline(always)]
        || {
            let mut written = 0;
            for block in blocks {
                written += convert_block(block, &mut out[written..]);
            }
            written + convert_block(&last, &mut out[written..]) - (BLOCK - rest.len())
        },
    );
    // A surrogate comes out as three bytes that aren't valid, so this check finds them too.
    simdutf8::basic::from_utf8(&out[..written]).map_err(|_| {
        let bad =
            units.iter().map(|&unit| unit.into()).find(|&code| char::from_u32(code).is_none());
        Error::invalid(format!(
            "the text has a lone surrogate, U+{:04X}, which is not a character; remove it, or \
             decode the text's source with the right encoding",
            bad.unwrap_or_default()
        ))
    })
}

#[inline(always)]
fn convert_block<U: Copy + Into<u32>>(block: &[U; BLOCK], out: &mut [u8]) -> usize {
    let out = &mut out[..4 * BLOCK + 4];
    let mut all_bits = 0;
    for (byte, &unit) in out.iter_mut().zip(block) {
        *byte = unit.into() as u8;
        all_bits |= unit.into();
    }
    if all_bits < 0x80 {
        return BLOCK;
    }
    let (mut encoded, mut lengths) = ([0; BLOCK], [0; BLOCK]);
    for lane in 0..BLOCK {
        (encoded[lane], lengths[lane]) = encode(block[lane].into());
    }
    let mut written = 0;
    for lane in 0..BLOCK {
        out[written % (4 * BLOCK)..][..4].copy_from_slice(&encoded[lane].to_le_bytes());
        written += lengths[lane] as usize;
    }
    written
}

/// A code point's bytes, first in the lowest, and how many there are.
#[inline(always)]
fn encode(code: u32) -> (u32, u32) {
    let six = |shift: u32| code >> shift & 0x3F;
    let two = 0x80C0 | code >> 6 | six(0) << 8;
    let three = 0x80_80E0 | code >> 12 | six(6) << 8 | six(0) << 16;
    let four = 0x8080_80F0 | (code >> 18).min(15) | six(12) << 8 | six(6) << 16 | six(0) << 24;
    let short = if code < 0x80 { code } else { two };
    let long = if code < 0x1_0000 { three } else { four };
    let length = 1 + u32::from(code >= 0x80) + u32::from(code >= 0x800) + u32::from(code > 0xFFFF);
    (if code < 0x800 { short } else { long }, length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_character_converts_at_every_width() {
        let buffer = &mut Vec::new();
        let up_to = |last: char| ('\0'..=last).chain("a tail".chars()).collect::<String>();
        let text = up_to('\u{FF}');
        let units: Vec<u8> = text.chars().map(|c| c as u8).collect();
        assert_eq!(Text::Latin1(&units).to_utf8(buffer).unwrap(), text);
        let text = up_to('\u{FFFF}');
        let units: Vec<u16> = text.encode_utf16().collect();
        assert_eq!(Text::Ucs2(&units).to_utf8(buffer).unwrap(), text);
        let text = up_to(char::MAX);
        let units: Vec<u32> = text.chars().map(u32::from).collect();
        assert_eq!(Text::Ucs4(&units).to_utf8(buffer).unwrap(), text);
    }

    #[test]
    fn what_is_no_character_is_refused() {
        let error = Text::Ucs2(&[0x61, 0xD83D, 0xDE00]).to_utf8(&mut Vec::new()).unwrap_err();
        assert!(error.to_string().contains("U+D83D"));
        assert!(Text::Ucs4(&[0x11_0000]).to_utf8(&mut Vec::new()).is_err());
        assert!(Text::Ucs4(&[0x0401_0000]).to_utf8(&mut Vec::new()).is_err());
    }
}
