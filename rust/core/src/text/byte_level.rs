//! The byte-level alphabet: one printable character for each of the 256 bytes.

const fn stands_for_itself(byte: usize) -> bool {
    matches!(byte, 0x21..=0x7E | 0xA1..=0xAC | 0xAE..=0xFF)
}

/// The other 68 bytes take the characters from U+0100 up, in order.
const CHARS: [char; 256] = {
    let mut chars = ['\0'; 256];
    let mut byte = 0;
    let mut next = 0x100;
    while byte < 256 {
        chars[byte] = byte as u8 as char;
        if !stands_for_itself(byte) {
            chars[byte] = char::from_u32(next).unwrap();
            next += 1;
        }
        byte += 1;
    }
    chars
};

const BYTES: [Option<u8>; 0x144] = {
    let mut bytes = [None; 0x144];
    let mut byte = 0;
    while byte < 256 {
        bytes[CHARS[byte] as usize] = Some(byte as u8);
        byte += 1;
    }
    bytes
};

#[inline]
pub fn char_of(byte: u8) -> char {
    CHARS[usize::from(byte)]
}

#[inline]
pub fn byte_of(character: char) -> Option<u8> {
    BYTES.get(character as usize).copied().flatten()
}

/// Writes bytes in the alphabet.
pub fn spell(bytes: &[u8]) -> String {
    bytes.iter().map(|&byte| char_of(byte)).collect()
}

/// The bytes that a token stands for, unless it has a character outside the alphabet.
pub fn unspell(token: &str) -> Option<Vec<u8>> {
    token.chars().map(byte_of).collect()
}
