//! Java's strings as Rust's.

use brisktok::{Error, Result};

/// Units that are converted at once, in loops that the compiler turns into vector code.
const BLOCK: usize = 16;

/// As `String::from_utf16`, which takes a character at a time and so is slower than encoding.
pub fn to_string(units: &[u16]) -> Result<String> {
    let mut bytes = Vec::with_capacity(units.len() + units.len() / 8);
    let mut at = 0;
    while at < units.len() {
        let blocks = units[at..].as_chunks::<BLOCK>().0.iter();
        let is_ascii = |block: &&[u16; BLOCK]| block.iter().fold(0, |all, unit| all | unit) < 0x80;
        let ascii = &units[at..][..blocks.take_while(is_ascii).count() * BLOCK];
        bytes.extend(ascii.iter().map(|&unit| unit as u8));
        at += ascii.len();
        if let Some(block) = units[at..].first_chunk()
            && push_block(block, &mut bytes)
        {
            at += BLOCK;
            continue;
        }
        let end = units.len().min(at + BLOCK);
        let mut characters = char::decode_utf16(units[at..].iter().copied());
        while at < end {
            let character = characters.next().and_then(|it| it.ok());
            let character = character.ok_or_else(|| half_a_pair(at))?;
            bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            at += character.len_utf16();
        }
    }
    // SAFETY: only whole characters' UTF-8 was added.
    Ok(unsafe { String::from_utf8_unchecked(bytes) })
}

/// Adds a block's characters, unless it has a surrogate.
#[inline]
fn push_block(block: &[u16; BLOCK], bytes: &mut Vec<u8>) -> bool {
    if (block.iter()).fold(false, |any, unit| any | (unit >> 11 == 0xD800 >> 11)) {
        return false;
    }
    // Real text mixes widths at random, so nothing here branches on one.
    let mut heads = [0; BLOCK];
    let mut tails = [0; BLOCK];
    let mut lengths = [0; BLOCK];
    for (lane, &unit) in block.iter().enumerate() {
        let two = 0x80C0 | unit >> 6 | (unit & 0x3F) << 8;
        let three = 0x80E0 | unit >> 12 | (unit >> 6 & 0x3F) << 8;
        let wide = if unit < 0x800 { two } else { three };
        heads[lane] = if unit < 0x80 { unit } else { wide };
        tails[lane] = 0x80 | unit & 0x3F;
        lengths[lane] = 1 + u16::from(unit >= 0x80) + u16::from(unit >= 0x800);
    }
    let mut end = bytes.len();
    bytes.extend_from_slice(&[0; 3 * BLOCK]);
    for lane in 0..BLOCK {
        let place = &mut bytes[end..end + 3];
        place[..2].copy_from_slice(&heads[lane].to_le_bytes());
        place[2] = tails[lane] as u8;
        end += usize::from(lengths[lane]);
    }
    bytes.truncate(end);
    true
}

#[cold]
fn half_a_pair(at: usize) -> Error {
    let message =
        format!("the string has half a surrogate pair at index {at}; cut it between characters");
    Error::invalid(message)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_as_std(units: &[u16]) {
        assert_eq!(to_string(units).ok(), String::from_utf16(units).ok());
    }

    #[test]
    fn every_unit_converts_as_in_the_standard_library() {
        for unit in 0..=u16::MAX {
            assert_as_std(&[unit]);
            assert_as_std(&[unit; BLOCK]);
            assert_as_std(&[unit, 0xDE00]);
        }
    }

    #[test]
    fn a_character_may_be_anywhere_in_a_block() {
        let odd: [&[u16]; 5] = [
            &[0x80],
            &[0x7FF, 0x800],
            &[0xD83D, 0xDE00],
            &[0xD83D],
            &[0xDE00],
        ];
        for place in 0..=3 * BLOCK {
            for units in odd {
                let ascii = [0x7F; 3 * BLOCK];
                assert_as_std(&[&ascii[..place], units, &ascii[place..]].concat());
            }
        }
    }
}
