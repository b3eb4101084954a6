//! What offsets count. The stages give characters, as `tokenizers` does, and others follow.

use super::{Span, Text};

/// What a token's offsets count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OffsetUnit {
    /// Code points, which index a Python string.
    #[default]
    Chars,
    /// UTF-8 bytes, which index a `str`.
    Bytes,
    /// UTF-16 code units, which index a Java string.
    Utf16,
}

impl OffsetUnit {
    /// Turns spans of the characters of `text` into this unit.
    pub(crate) fn convert_all(self, text: Text<'_>, spans: &mut [Span]) {
        if self != Self::Chars {
            let mut converter = UnitConverter::new(text, self);
            for span in spans {
                *span = converter.convert(*span);
            }
        }
    }
}

/// Turns one text's character offsets into another unit, reading no further than it must.
pub(crate) struct UnitConverter<'a> {
    unread: Text<'a>,
    unit: OffsetUnit,
    /// Where each character that was read starts, and then where the next does.
    starts: Vec<u32>,
}

impl<'a> UnitConverter<'a> {
    pub fn new(text: Text<'a>, unit: OffsetUnit) -> Self {
        Self {
            unread: text,
            unit,
            starts: vec![0],
        }
    }

    /// An offset past the text's end, as a few odd pipelines give, becomes its end.
    #[inline]
    pub fn convert(&mut self, span: Span) -> Span {
        while span.start.max(span.end) as usize >= self.starts.len() && !self.unread.is_empty() {
            self.read_more();
        }
        let last = self.starts.len() - 1;
        let [start, end] = [span.start, span.end].map(|at| self.starts[last.min(at as usize)]);
        Span { start, end }
    }

    fn read_more(&mut self) {
        let len = self.unread.len().min(4096);
        let mut at = self.starts[self.starts.len() - 1];
        let unit = self.unit;
        let mut past = |code: u32| {
            at += match (unit, code) {
                (OffsetUnit::Chars, _) | (_, ..0x80) | (OffsetUnit::Utf16, ..0x1_0000) => 1,
                (OffsetUnit::Utf16, _) | (_, ..0x800) => 2,
                (_, ..0x1_0000) => 3,
                _ => 4,
            };
            at
        };
        let starts = &mut self.starts;
        match self.unread.slice(0..len) {
            Text::Utf8(text) if text.is_ascii() => starts.extend(text.bytes().map(|_| past(0))),
            Text::Utf8(text) => starts.extend(text.chars().map(|code| past(code.into()))),
            Text::Latin1(units) => starts.extend(units.iter().map(|&code| past(code.into()))),
            Text::Ucs2(units) => starts.extend(units.iter().map(|&code| past(code.into()))),
            Text::Ucs4(units) => starts.extend(units.iter().map(|&code| past(code))),
        }
        self.unread = self.unread.slice(len..self.unread.len());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{hard_text, seeds};

    #[test]
    fn offsets_index_the_same_characters_in_every_unit() {
        for mut random in seeds(40) {
            let text = hard_text(&mut random, 4000);
            let chars: Vec<char> = text.chars().collect();
            let codes: Vec<u32> = text.chars().map(u32::from).collect();
            let utf16: Vec<u16> = text.encode_utf16().collect();
            let mut to_bytes = UnitConverter::new(Text::Ucs4(&codes), OffsetUnit::Bytes);
            let mut to_utf16 = UnitConverter::new(Text::Utf8(&text), OffsetUnit::Utf16);
            for _ in 0..10 {
                let end = random.usize(..=chars.len());
                let span = Span::new(random.usize(..=end), end);
                let expected = String::from_iter(&chars[span.range()]);
                assert_eq!(text[to_bytes.convert(span).range()], expected);
                let units = &utf16[to_utf16.convert(span).range()];
                assert_eq!(String::from_utf16_lossy(units), expected);
            }
        }
    }
}
