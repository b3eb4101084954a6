//! From fixed-width text to UTF-8.
//!
//! Python holds a string in one, two or four bytes a character, and its own conversion needs the
//! GIL and keeps a copy. Here each thread converts its own part, 64 characters at a time, in about
//! 4% of an encode.

use crate::simd::{Block, Kernel, dispatch, pop_lowest};
use crate::{Error, Result};

const BLOCK: usize = 64;
/// What a block may write to, since it copies in fixed sizes.
const BLOCK_ROOM: usize = 5 * BLOCK;
/// With more characters outside ASCII than this, a block is converted lane by lane.
const FEW: u32 = 16;

pub(super) fn convert<'a, U: Copy + Default + Into<u32>>(
    units: &[U],
    out: &'a mut Vec<u8>,
) -> Result<&'a str> {
    let room = units.len() * (size_of::<U>() + 1).min(4) + BLOCK_ROOM;
    if out.len() < room {
        out.resize(room, 0);
    }
    let written = dispatch(Transcode { units, out });
    // A surrogate comes out as three bytes that aren't valid, so this check finds them too.
    simdutf8::basic::from_utf8(&out[..written]).map_err(|_| {
        let mut codes = units.iter().map(|&unit| unit.into());
        let bad = codes.find(|&code| char::from_u32(code).is_none());
        Error::invalid(format!(
            "the text has a lone surrogate, U+{:04X}, which is not a character; remove it, or \
             decode the text's source with the right encoding",
            bad.unwrap_or_default()
        ))
    })
}

struct Transcode<'a, U> {
    units: &'a [U],
    out: &'a mut [u8],
}

impl<U: Copy + Default + Into<u32>> Kernel for Transcode<'_, U> {
    type Output = usize;

    #[inline(always)]
    fn run<B: Block>(self) -> usize {
        let (blocks, rest) = self.units.as_chunks::<BLOCK>();
        let mut written = 0;
        for block in blocks {
            written += convert_block::<B, U>(block, &mut self.out[written..]);
        }
        let mut last = [U::default(); BLOCK];
        last[..rest.len()].copy_from_slice(rest);
        written + convert_block::<B, U>(&last, &mut self.out[written..]) - (BLOCK - rest.len())
    }
}

#[inline(always)]
fn convert_block<B: Block, U: Copy + Into<u32>>(block: &[U; BLOCK], out: &mut [u8]) -> usize {
    let out = &mut out[..BLOCK_ROOM].as_chunks_mut::<BLOCK_ROOM>().0[0];
    let mut narrow = [0; BLOCK];
    narrow
        .iter_mut()
        .zip(block)
        .for_each(|(byte, &unit)| *byte = unit.into().min(0xFF) as u8);
    out[..BLOCK].copy_from_slice(&narrow);
    let mut wide = B::load(&narrow).any_of(0x80);
    if wide == 0 {
        return BLOCK;
    } else if wide.count_ones() <= FEW {
        let mut padded = [0; 2 * BLOCK];
        let mut extra = 0;
        padded[..BLOCK].copy_from_slice(&narrow);
        while wide != 0 {
            let lane = pop_lowest(&mut wide) % BLOCK;
            let (bytes, len) = encode(block[lane].into());
            out[lane + extra..][..4].copy_from_slice(&bytes.to_le_bytes());
            extra += len as usize - 1;
            out[lane + extra + 1..][..BLOCK].copy_from_slice(&padded[lane + 1..][..BLOCK]);
        }
        return BLOCK + extra;
    }
    let mut encoded = [0; BLOCK];
    let mut lengths = [0; BLOCK];
    for lane in 0..BLOCK {
        (encoded[lane], lengths[lane]) = encode(block[lane].into());
    }
    B::pack_bytes(&encoded, &lengths, out)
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
    use crate::Text;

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
    fn any_mix_of_widths_converts() {
        let mut random = crate::testing::seeded();
        for share in (0..=100).cycle().take(2000) {
            let wide =
                |random: &mut fastrand::Rng| crate::testing::pick(random, &['é', 'я', '中', '😀']);
            let text: String = (0..random.usize(..200))
                .map(|_| {
                    if random.u8(..100) < share {
                        wide(&mut random)
                    } else {
                        random.alphanumeric()
                    }
                })
                .collect();
            let units: Vec<u32> = text.chars().map(u32::from).collect();
            assert_eq!(Text::Ucs4(&units).to_utf8(&mut Vec::new()).unwrap(), text);
        }
    }

    #[test]
    fn what_is_no_character_is_refused() {
        let error = Text::Ucs2(&[0x61, 0xD83D, 0xDE00])
            .to_utf8(&mut Vec::new())
            .unwrap_err();
        assert!(error.to_string().contains("U+D83D"));
        assert!(Text::Ucs4(&[0x11_0000]).to_utf8(&mut Vec::new()).is_err());
        assert!(Text::Ucs4(&[0x0401_0000]).to_utf8(&mut Vec::new()).is_err());
    }
}
