//! Reading one string field out of a JSON object, while checking the syntax of the rest.
//!
//! A general parser would take about as long over a line as the tokenizer does. `NaN` and
//! `Infinity` pass as numbers, because Python writes them.

type Result<T> = std::result::Result<T, String>;

/// Unescapes the string in `field` to the start of `out`, and returns its length. `out` must be
/// as long as `line`. The caller checks UTF-8. Of repeated fields, the last counts.
pub(crate) fn read_field(line: &[u8], field: &str, out: &mut [u8]) -> Result<usize> {
    let mut reader = Reader { line, at: 0 };
    if !reader.eat(b'{') {
        return Err("not a JSON object (JSON Lines has one whole object on each line)".into());
    }
    let (mut text, mut other_kind) = (None, None);
    let mut more = !reader.eat(b'}');
    while more {
        // What isn't the text is unescaped behind it, and forgotten.
        let kept = text.map_or(0, |text: Unescaped| text.length);
        let key = reader.key(&mut out[kept..])?;
        if out[kept..][..key.length] != *field.as_bytes() || key.lone_surrogate.is_some() {
            reader.skip_value(&mut out[kept..])?;
        } else if reader.eat(b'"') {
            text = Some(reader.string(out)?);
        } else {
            (text, other_kind) = (None, reader.peek());
            reader.skip_value(out)?;
        }
        more = reader.comma_or(b'}')?;
    }
    if reader.peek().is_some() {
        return Err(match line[reader.at - 1] {
            b'\r' => "a carriage return alone ends no line; save the file with LF or CRLF".into(),
            _ => reader.expected("the end of the line"),
        });
    }
    match (text, other_kind) {
        (
            Some(Unescaped {
                length,
                lone_surrogate: None,
            }),
            _,
        ) => Ok(length),
        (
            Some(Unescaped {
                lone_surrogate: Some(unit),
                ..
            }),
            _,
        ) => Err(format!(
            "field {field:?} has the lone surrogate \\u{unit:04x}"
        )),
        (None, Some(b'n')) => Err(format!("field {field:?} is null")),
        (None, Some(_)) => Err(format!("field {field:?} is not a string")),
        (None, None) => Err(format!("field {field:?} is missing")),
    }
}

#[derive(Clone, Copy)]
struct Unescaped {
    length: usize,
    /// The first one met. It only matters in the text.
    lone_surrogate: Option<u32>,
}

struct Reader<'a> {
    line: &'a [u8],
    at: usize,
}

impl Reader<'_> {
    #[cold]
    fn expected(&self, what: &str) -> String {
        match self.at < self.line.len() {
            true => format!("broken JSON: expected {what} at byte {}", self.at + 1),
            false => format!("broken JSON: expected {what}, but the line ends"),
        }
    }

    /// The next byte that isn't white space.
    fn peek(&mut self) -> Option<u8> {
        while let Some(b' ' | b'\t' | b'\r' | b'\n') = self.line.get(self.at) {
            self.at += 1;
        }
        self.line.get(self.at).copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    /// Whether another member follows.
    fn comma_or(&mut self, closer: u8) -> Result<bool> {
        match self.eat(b',') {
            false if !self.eat(closer) => {
                Err(self.expected(&format!("',' or '{}'", closer as char)))
            }
            more => Ok(more),
        }
    }

    fn key(&mut self, out: &mut [u8]) -> Result<Unescaped> {
        if !self.eat(b'"') {
            return Err(self.expected("a name in double quotes"));
        }
        let key = self.string(out)?;
        if self.eat(b':') {
            Ok(key)
        } else {
            Err(self.expected("':'"))
        }
    }

    /// Keeps its own stack, so that no depth of nesting overflows the thread's.
    fn skip_value(&mut self, scratch: &mut [u8]) -> Result<()> {
        let mut closers = Vec::new();
        loop {
            if closers.last() == Some(&b'}') {
                self.key(scratch)?;
            }
            if self.eat(b'"') {
                self.string(scratch)?;
            } else if let Some(opener @ (b'[' | b'{')) = self.peek() {
                self.at += 1;
                let closer = if opener == b'[' { b']' } else { b'}' };
                if !self.eat(closer) {
                    closers.push(closer);
                    continue;
                }
            } else {
                let rest = &self.line[self.at..];
                let after = skip_scalar(rest).ok_or_else(|| self.expected("a value"))?;
                self.at += rest.len() - after.len();
            }
            loop {
                match closers.last() {
                    None => return Ok(()),
                    Some(&closer) if self.comma_or(closer)? => break,
                    Some(_) => closers.pop(),
                };
            }
        }
    }

    /// Reads on from an opening quote. Unescaping never lengthens, so `out` has room.
    fn string(&mut self, out: &mut [u8]) -> Result<Unescaped> {
        let (line, mut at, mut length, mut lone_surrogate) = (self.line, self.at, 0, None);
        let wanted = loop {
            match line[at..] {
                [b'"', ..] => {
                    self.at = at + 1;
                    return Ok(Unescaped {
                        length,
                        lone_surrogate,
                    });
                }
                [b'\\', b'u', ..] => {
                    let Some((code, used)) = code_point(&line[at..]) else {
                        break "four hex digits after \\u";
                    };
                    match char::from_u32(code) {
                        Some(character) => {
                            length += character.encode_utf8(&mut out[length..]).len()
                        }
                        None => lone_surrogate = lone_surrogate.or(Some(code)),
                    }
                    at += used;
                }
                [b'\\', letter, ..] if ESCAPES[usize::from(letter)] != 0 => {
                    out[length] = ESCAPES[usize::from(letter)];
                    (at, length) = (at + 2, length + 1);
                }
                [b'\\', ..] => break "a valid escape",
                [0..0x20, ..] => break "an escape in place of the control character",
                [] => break "a closing quote",
                _ => {
                    let plain = copy_plain(&line[at..], &mut out[length..]);
                    (at, length) = (at + plain, length + plain);
                }
            }
        };
        self.at = at;
        Err(self.expected(wanted))
    }
}

/// The byte that each letter stands for after a backslash, or zero.
const ESCAPES: [u8; 256] = {
    let (letters, bytes) = (b"\"\\/bfnrt", b"\"\\/\x08\x0c\n\r\t");
    let (mut table, mut i) = ([0; 256], 0);
    while i < letters.len() {
        table[letters[i] as usize] = bytes[i];
        i += 1;
    }
    table
};

/// Each hex digit's value. Other bytes have every bit set.
const HEX: [u32; 256] = {
    let (mut table, mut byte) = ([u32::MAX; 256], 0);
    while byte < table.len() {
        if let Some(value) = (byte as u8 as char).to_digit(16) {
            table[byte] = value;
        }
        byte += 1;
    }
    table
};

/// The value and length of a `\u` escape, or of a surrogate pair of them.
#[inline]
fn code_point(bytes: &[u8]) -> Option<(u32, usize)> {
    let unit = |bytes: &[u8]| {
        let digits = bytes.strip_prefix(b"\\u")?.first_chunk::<4>()?;
        let value = digits
            .iter()
            .fold(0, |value, &digit| value << 4 | HEX[usize::from(digit)]);
        (value <= 0xffff).then_some(value)
    };
    let first = unit(bytes)?;
    if let 0xd800..0xdc00 = first
        && let Some(second @ 0xdc00..0xe000) = unit(&bytes[6..])
    {
        return Some((0x10000 + ((first - 0xd800) << 10) + (second - 0xdc00), 12));
    }
    Some((first, 6))
}

/// Copies up to the first quote, backslash or control character, and returns how far that is.
/// It works a word at a time, and may write up to a word too much.
#[inline]
fn copy_plain(from: &[u8], to: &mut [u8]) -> usize {
    const ONES: u64 = u64::MAX / 0xff;
    let mut copied = 0;
    for (word, slot) in from
        .as_chunks::<8>()
        .0
        .iter()
        .zip(to.as_chunks_mut::<8>().0)
    {
        *slot = *word;
        // A byte that is too small borrows, which sets its top bit. Flipping bit 1 puts the quote
        // right after the control characters. Borrows only spoil bytes after the first find.
        let word = u64::from_le_bytes(*word);
        let quote_or_control = (word ^ (ONES * 2)).wrapping_sub(ONES * 0x21);
        let backslash = (word ^ (ONES * u64::from(b'\\'))).wrapping_sub(ONES);
        let found = (quote_or_control | backslash) & !word & (ONES * 0x80);
        if found != 0 {
            return copied + found.trailing_zeros() as usize / 8;
        }
        copied += 8;
    }
    while let Some(&byte) = from
        .get(copied)
        .filter(|byte| !matches!(byte, b'"' | b'\\' | 0..0x20))
    {
        to[copied] = byte;
        copied += 1;
    }
    copied
}

/// What follows a number or a literal.
fn skip_scalar(bytes: &[u8]) -> Option<&[u8]> {
    fn skip_digits(bytes: &[u8]) -> Option<&[u8]> {
        let digits = bytes
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        (digits > 0).then(|| &bytes[digits..])
    }
    let mut rest = match bytes.strip_prefix(b"-").unwrap_or(bytes) {
        [b'0', rest @ ..] => rest,
        digits @ [b'1'..=b'9', ..] => skip_digits(digits)?,
        _ => {
            let literals = ["null", "true", "false", "NaN", "Infinity", "-Infinity"];
            return literals
                .iter()
                .find_map(|literal| bytes.strip_prefix(literal.as_bytes()));
        }
    };
    if let [b'.', fraction @ ..] = rest {
        rest = skip_digits(fraction)?;
    }
    match rest {
        [b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..] => {
            skip_digits(exponent)
        }
        _ => Some(rest),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use brisktok_core::testing::text_from;

    fn read(line: &[u8]) -> Result<Vec<u8>> {
        let mut out = vec![0; line.len()];
        read_field(line, "text", &mut out).map(|length| out[..length].to_vec())
    }

    #[test]
    fn reads_what_python_writes() {
        let line =
            br#"{"text":1, "a":[NaN,-Infinity,"\ud800"], "te\u0078t":"\ud83d\uDE00\u00e9\/"}"#;
        assert_eq!(read(line).unwrap(), "😀é/".as_bytes());
    }

    #[test]
    fn deep_nesting_is_fine() {
        let line = format!(
            r#"{{"a":{}{},"text":"b"}}"#,
            "[".repeat(999_999),
            "]".repeat(999_999)
        );
        assert_eq!(read(line.as_bytes()).unwrap(), b"b");
    }

    #[test]
    fn a_carriage_return_between_records_is_named() {
        assert!(
            read(b"{\"text\":\"a\"}\r{}")
                .unwrap_err()
                .contains("carriage return")
        );
    }

    #[test]
    fn agrees_with_serde_json_on_whole_and_damaged_lines() {
        let random = &mut fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let text = text_from(random, "abfnrtuz !#\"\\]\n\0\x1f\x7fé中😀", 0..=30);
            let record =
                json!({"a": [-1.5, 0, {"text": null, "b": []}, {}], "text": text, "z": true});
            let mut line = record.to_string().into_bytes();
            for _ in 0..random.usize(..3) {
                let at = random.usize(..line.len());
                let inserted = random.bool().then(|| random.u8(b'\t'..=b'~'));
                line.splice(at..at + random.usize(..2), inserted);
            }
            let parsed = serde_json::from_slice::<Value>(&line).unwrap_or_default();
            let ours = read(&line).ok().filter(|_| str::from_utf8(&line).is_ok());
            let expected = parsed["text"].as_str().map(str::as_bytes);
            assert_eq!(ours.as_deref(), expected, "{}", line.escape_ascii());
        }
    }
}
