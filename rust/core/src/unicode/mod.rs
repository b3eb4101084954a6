//! Character properties, each in the Unicode version that the reference has for it.

mod flags;
mod scripts;

pub use flags::{normal, pattern, plain};
pub use scripts::script_of;

use crate::simd::ByteSet;

/// Eight flags for each character, in two levels. The first block is ASCII.
pub struct Table {
    index: &'static [u8; 0x11_0000 / 128],
    blocks: &'static [u8; 256 * 128],
}

macro_rules! built {
    ($name:literal) => {
        Table {
            index: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".index")),
            blocks: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".blocks")),
        }
    };
}

pub static PATTERN: Table = built!("pattern");
pub static PLAIN: Table = built!("plain");
pub static NORMAL: Table = built!("normal");

impl Table {
    #[inline(always)]
    pub fn get(&self, code: impl Into<u32>) -> u8 {
        let code = code.into() as usize;
        let block = self.index.get(code / 128);
        block.map_or(0, |&block| self.blocks[usize::from(block) * 128 + code % 128])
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

    #[inline(always)]
    pub fn ascii(&self) -> &'static [u8; 128] {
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
        _ => ((lead & 0x07) << 18 | tail(1) << 12 | tail(2) << 6 | tail(3), at + 4),
    }
}
