//! Character properties, each in the Unicode version that the reference has for it.

mod flags;
mod scripts;

pub use flags::{normal, pattern, plain};
pub use scripts::script_of;

use crate::simd::{Block, ByteSet, pop_lowest};

/// Eight flags for each character, in two levels. The first block is ASCII.
pub struct FlagTable {
    index: &'static [u8; 0x11_0000 / 128],
    blocks: &'static [u8; 256 * 128],
    /// The flags of the characters below U+0800, in one level.
    two_bytes: &'static [u8; 0x800],
    /// By first byte: the flags that any character has.
    leads: &'static [u8; 256],
}

macro_rules! built {
    ($name:literal) => {
        FlagTable {
            index: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".index")),
            blocks: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".blocks")),
            two_bytes: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".start")),
            leads: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".leads")),
        }
    };
}

pub static PATTERN: FlagTable = built!("pattern");
pub static HAN_APART: FlagTable = built!("han_apart");
pub static PLAIN: FlagTable = built!("plain");
pub static NORMAL: FlagTable = built!("normal");

impl FlagTable {
    #[inline(always)]
    pub fn get(&self, code: impl Into<u32>) -> u8 {
        let code = code.into() as usize;
        let block = self.index.get(code / 128);
        block.map_or(0, |&block| {
            self.blocks[usize::from(block) * 128 + code % 128]
        })
    }

    #[inline(always)]
    pub fn has(&self, code: impl Into<u32>, flags: u8) -> bool {
        self.get(code) & flags != 0
    }

    /// The first character from `from` on with any of `flags`. Only those that start with one of
    /// `first_bytes` are looked at.
    pub fn find(&self, text: &str, from: usize, flags: u8, first_bytes: &ByteSet) -> Option<usize> {
        let text = text.as_bytes();
        first_bytes.find_where(
            text,
            from,
            #[inline(always)]
            |at| self.has(decode_at(text, at).0, flags),
        )
    }

    /// The first bytes of the characters that have any of `flags`.
    pub const fn first_bytes(&self, flags: u8) -> ByteSet {
        let mut set = ByteSet::EMPTY;
        let mut byte = 0;
        while byte < 256 {
            if self.leads[byte] & flags != 0 {
                set = set.with(byte as u8, byte as u8);
            }
            byte += 1;
        }
        set
    }

    /// Sets the flags at each character's first byte in the 64 bytes that `text` starts with, and
    /// zero at the other bytes. A character outside ASCII may get none unless it starts with one of
    /// `wanted`.
    #[inline(always)]
    pub fn classify<B: Block>(&self, text: &[u8], wanted: &ByteSet, flags: &mut [u8; 64]) {
        let bytes = B::load_padded(text);
        *flags = bytes.look_up(self.ascii()).to_array();
        if bytes.any_of(0x80) == 0 {
            return;
        }
        // From here to U+8FFF all characters have the same flags.
        let han = self.get('\u{5000}');
        for (flags, byte) in flags.iter_mut().zip(bytes.to_array()) {
            *flags |= if (0xE5..=0xE8).contains(&byte) {
                han
            } else {
                0
            };
        }
        let mut window = [0; 64 + 4];
        let window: &[u8; 68] = text.first_chunk().unwrap_or_else(|| {
            window[..text.len()].copy_from_slice(text);
            &window
        });
        // A loop for each length has no branch that is hard to predict.
        let tail = |at: usize| u32::from(window[at] & 0x3F);
        let wanted = bytes.within(wanted);
        let mut leads = wanted & bytes.within(&const { ByteSet::EMPTY.with(0xC0, 0xDF) });
        while leads != 0 {
            let at = pop_lowest(&mut leads) % 64;
            flags[at] = self.two_bytes[usize::from(window[at] & 0x1F) << 6 | tail(at + 1) as usize];
        }
        let mut leads =
            wanted & bytes.within(&const { ByteSet::EMPTY.with(0xE0, 0xE4).with(0xE9, 0xFF) });
        while leads != 0 {
            let at = pop_lowest(&mut leads) % 64;
            flags[at] = match window[at] {
                lead @ ..0xF0 => {
                    self.get(u32::from(lead & 0x0F) << 12 | tail(at + 1) << 6 | tail(at + 2))
                }
                _ => self.get(decode_at(window, at).0),
            };
        }
    }

    #[inline(always)]
    fn ascii(&self) -> &'static [u8; 128] {
        &self.blocks.as_chunks().0[0]
    }
}

/// The code point that starts at `at` in valid UTF-8, and where the next one starts.
#[inline(always)]
pub fn decode_at(text: &[u8], at: usize) -> (u32, usize) {
    let lead = u32::from(text[at]);
    let tail = |nth: usize| u32::from(text[at + nth] & 0x3F);
    match lead {
        ..0x80 => (lead, at + 1),
        0x80..0xE0 => ((lead & 0x1F) << 6 | tail(1), at + 2),
        0xE0..0xF0 => ((lead & 0x0F) << 12 | tail(1) << 6 | tail(2), at + 3),
        _ => (
            (lead & 0x07) << 18 | tail(1) << 12 | tail(2) << 6 | tail(3),
            at + 4,
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::Scalar;

    #[test]
    fn blocks_are_classified_as_single_characters_are() {
        let text: String = ('\0'..'\u{12000}').collect();
        for table in [&PATTERN, &HAN_APART, &PLAIN, &NORMAL] {
            let mut flags = vec![0xFF; text.len().next_multiple_of(64)];
            for (start, block) in (0..).step_by(64).zip(flags.as_chunks_mut().0) {
                table.classify::<Scalar>(&text.as_bytes()[start..], &ByteSet::LEADS, block);
            }
            let of_bytes = |c: char| [table.get(c), 0, 0, 0].into_iter().take(c.len_utf8());
            assert!(
                text.chars()
                    .flat_map(of_bytes)
                    .eq(flags[..text.len()].iter().copied())
            );
        }
    }
}
