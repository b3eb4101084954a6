//! Java's strings as Rust's.

use brisktok::{Error, ErrorKind, Result};

/// Units that are tested for ASCII at once, in a loop that the compiler turns into vector code.
const BLOCK: usize = 16;

/// As `String::from_utf16`, which takes a character at a time and so is slower than encoding.
pub fn to_string(units: &[u16]) -> Result<String> {
    let mut bytes = Vec::with_capacity(units.len() + units.len() / 8);
    let mut at = 0;
    while at < units.len() {
        if let Some(block) = units[at..].first_chunk::<BLOCK>()
            && block.iter().fold(0, |all, unit| all | unit) < 0x80
        {
            bytes.extend_from_slice(&block.map(|unit| unit as u8));
            at += BLOCK;
            continue;
        }
        let end = units.len().min(at + BLOCK);
        while at < end {
            at += push_character(&units[at..], &mut bytes).ok_or_else(|| half_a_pair(at))?;
        }
    }
    // SAFETY: only whole characters' UTF-8 was added.
    Ok(unsafe { String::from_utf8_unchecked(bytes) })
}

/// Adds the first character of `units`, and gives the number that it took.
#[inline]
fn push_character(units: &[u16], bytes: &mut Vec<u8>) -> Option<usize> {
    let unit = units[0];
    let six_bits = |shift: u32| 0x80 | (unit >> shift) as u8 & 0x3F;
    match unit {
        0..0x80 => bytes.push(unit as u8),
        0x80..0x800 => bytes.extend_from_slice(&[0xC0 | (unit >> 6) as u8, six_bits(0)]),
        0xD800..0xE000 => {
            let character = char::decode_utf16(units.iter().copied()).next()?.ok()?;
            bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            return Some(2);
        }
        _ => bytes.extend_from_slice(&[0xE0 | (unit >> 12) as u8, six_bits(6), six_bits(0)]),
    }
    Some(1)
}

#[cold]
fn half_a_pair(at: usize) -> Error {
    let message =
        format!("the string has half a surrogate pair at index {at}; cut it between characters");
    Error::new(ErrorKind::InvalidInput, message)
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
            assert_as_std(&[unit, 0xDE00]);
        }
    }

    #[test]
    fn a_character_may_be_anywhere_in_a_block() {
        let odd: [&[u16]; 5] = [&[0x80], &[0x100], &[0xD83D, 0xDE00], &[0xD83D], &[0xDE00]];
        for place in 0..=3 * BLOCK {
            for units in odd {
                let ascii = [0x7F; 3 * BLOCK];
                assert_as_std(&[&ascii[..place], units, &ascii[place..]].concat());
            }
        }
    }
}
