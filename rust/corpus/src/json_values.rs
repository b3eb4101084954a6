//! Cutting a JSON array into its elements, a block at a time, so that it need not fit in memory.
//!
//! This only matches quotes and brackets. Each element is parsed later and on its own, so that a
//! broken one is a bad record and not the end of the file.

use brisktok_core::text::without_bom;
use memchr::memchr2;

/// The whole values in a block that starts between two of them.
#[derive(Debug, Default)]
pub struct JsonValues<'a> {
    pub records: Vec<&'a [u8]>,
    /// Where the last one ends. The file can be cut there.
    pub end: usize,
}

impl<'a> JsonValues<'a> {
    /// Brackets and commas between values are passed over, so objects that follow each other with
    /// no array around them are read too.
    pub fn split(block: &'a [u8]) -> Self {
        let mut values = Self::default();
        let mut rest = without_bom(block);
        while let Some(start) = rest.iter().position(|&byte| !is_between_values(byte))
            && let Some(length) = value_length(&rest[start..])
        {
            values.records.push(&rest[start..][..length]);
            rest = &rest[start + length..];
            values.end = block.len() - rest.len();
        }
        values
    }
}

fn is_between_values(byte: u8) -> bool {
    matches!(byte, b'[' | b']' | b',') || byte.is_ascii_whitespace()
}

/// `None` if the block ends first.
fn value_length(bytes: &[u8]) -> Option<usize> {
    if !matches!(bytes[0], b'{' | b'"') {
        return bytes.iter().position(|&byte| is_between_values(byte));
    }
    let mut depth = 0_usize;
    let mut at = 0;
    loop {
        match bytes.get(at)? {
            b'"' => at = closing_quote(bytes, at + 1)?,
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        at += 1;
        if depth == 0 {
            return Some(at);
        }
    }
}

fn closing_quote(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr2(b'"', b'\\', bytes.get(at..)?)?;
        if bytes[at] == b'"' {
            return Some(at);
        }
        at += 2;
    }
}

#[cfg(test)]
mod tests {
    use brisktok_core::testing::{scaled, seeded, text_from};
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn any_cut_gives_the_elements_of_the_array() {
        let random = &mut seeded();
        for _ in 0..scaled(2000) {
            let text = text_from(random, "a\"\\[]{}, \n", 0..=8);
            let array = json!([{"a": [text, {"b": []}]}, text, null, -12.5, {}]);
            let file = format!("\u{feff}{array:#}").into_bytes();
            let first = JsonValues::split(&file[..random.usize(3..=file.len())]);
            let second = JsonValues::split(&file[first.end..]);
            let records = first.records.iter().chain(&second.records);
            let parsed = records.map(|record| serde_json::from_slice::<Value>(record).unwrap());
            assert_eq!(parsed.collect::<Value>(), array);
        }
    }
}
