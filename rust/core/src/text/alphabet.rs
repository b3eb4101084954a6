//! How a word is written in the model's vocabulary.

use super::byte_level;

/// A last rewriting step that goes byte by byte. The fast path puts it off until a word misses
/// the cache, so that most text is never rewritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alphabet {
    Plain,
    /// In the byte-level alphabet.
    Bytes,
    /// Likewise, for a word in which only ASCII is still to be spelled.
    AsciiBytes,
    /// With a marker for each space, and if `prefixed`, at the start of a word that has none.
    Marked {
        marker: char,
        prefixed: bool,
    },
}

impl Alphabet {
    pub fn marker(self) -> Option<char> {
        match self {
            Self::Marked { marker, .. } => Some(marker),
            _ => None,
        }
    }

    pub fn adds_prefix(self) -> bool {
        matches!(self, Self::Marked { prefixed: true, .. })
    }

    /// The marker that goes before this word.
    #[inline]
    pub fn prefix_for(self, word: &str) -> Option<char> {
        self.marker()
            .filter(|&marker| self.adds_prefix() && !word.starts_with([' ', marker]))
    }

    /// How many bytes a byte takes once spelled.
    #[inline]
    pub fn width(self, byte: u8) -> usize {
        match self {
            Self::Bytes => byte_level::char_of(byte).len_utf8(),
            Self::AsciiBytes if byte.is_ascii() => byte_level::char_of(byte).len_utf8(),
            Self::Marked { marker, .. } if byte == b' ' => marker.len_utf8(),
            _ => 1,
        }
    }

    #[inline]
    pub fn of_word<'a>(self, word: &'a str, buffer: &'a mut String) -> &'a str {
        if self == Self::Plain {
            return word;
        }
        buffer.clear();
        buffer.extend(self.prefix_for(word));
        match self.marker() {
            None if self == Self::AsciiBytes => {
                let spell = |c: char| match c.is_ascii() {
                    true => byte_level::char_of(c as u8),
                    false => c,
                };
                buffer.extend(word.chars().map(spell));
            }
            None => buffer.extend(word.bytes().map(byte_level::char_of)),
            Some(marker) => {
                // Few words have a space after their first byte.
                let rest = word
                    .strip_prefix(' ')
                    .inspect(|_| buffer.push(marker))
                    .unwrap_or(word);
                if rest.contains(' ') {
                    buffer.extend(rest.chars().map(|c| if c == ' ' { marker } else { c }));
                } else {
                    buffer.push_str(rest);
                }
            }
        }
        buffer
    }

    /// Appends a word that is spelled as `token`, if there is one and it is short.
    pub fn push_word_for(self, token: &str, out: &mut String) {
        const LONGEST: usize = 32;
        match self {
            Self::Plain => out.push_str(token),
            Self::AsciiBytes => {
                let ascii = |c| byte_level::byte_of(c).filter(u8::is_ascii);
                out.extend(token.chars().map(|c| ascii(c).map_or(c, char::from)));
            }
            Self::Bytes => {
                let mut bytes = [0; LONGEST];
                let mut len = 0;
                for character in token.chars() {
                    match (bytes.get_mut(len), byte_level::byte_of(character)) {
                        (Some(slot), Some(byte)) => *slot = byte,
                        _ => return,
                    }
                    len += 1;
                }
                out.push_str(str::from_utf8(&bytes[..len]).unwrap_or_default());
            }
            Self::Marked { marker, prefixed } if prefixed => {
                out.push_str(token.strip_prefix(marker).unwrap_or_default());
            }
            Self::Marked { marker, .. } => {
                out.extend(token.chars().map(|c| if c == marker { ' ' } else { c }));
            }
        }
    }

    /// Spells some of a word's bytes. Only the part that `starts_word` can get a prefix.
    pub fn of_part(self, part: &[u8], starts_word: bool) -> String {
        let alphabet = match self {
            Self::Bytes => return byte_level::spell(part),
            Self::Marked { marker, prefixed } => Self::Marked {
                marker,
                prefixed: prefixed && starts_word,
            },
            Self::Plain | Self::AsciiBytes => self,
        };
        let text = String::from_utf8_lossy(part);
        alphabet.of_word(&text, &mut String::new()).to_owned()
    }
}
