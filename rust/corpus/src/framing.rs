//! Cutting a block of a file into records at a separator.

use memchr::{memchr_iter, memmem, memrchr};

use brisktok_core::text::without_bom;
use brisktok_core::{Error, Result};

/// What ends a record. A line end is LF or CRLF.
#[derive(Clone, Debug)]
pub struct Framing {
    /// The separator, cut at its line ends.
    parts: Vec<Vec<u8>>,
}

/// The records of a block.
#[derive(Debug, Default, PartialEq)]
pub struct Framed<'a> {
    /// Each without a byte order mark or line ends around it. Blank ones are left out.
    pub records: Vec<&'a [u8]>,
    /// For each record, the line ends in the block before it.
    pub lines: Vec<usize>,
    /// The line ends in the block.
    pub line_ends: usize,
}

impl Framing {
    /// Records end at `separator`, which is `"\n"` for a record per line.
    pub fn new(separator: &str) -> Result<Self> {
        if separator.is_empty() {
            return Err(Error::invalid("the separator is empty"));
        }
        let separator = separator.replace("\r\n", "\n");
        Ok(Self {
            parts: separator.split('\n').map(|part| part.into()).collect(),
        })
    }

    /// Where the last separator in `block` ends, or zero. A file can be cut there.
    pub fn last_cut(&self, block: &[u8]) -> usize {
        match self.is_by_line() {
            true => memrchr(b'\n', block).map_or(0, |end| end + 1),
            false => self.split_whole_records(block).1,
        }
    }

    /// The records of `block`. The last needs no separator after it.
    pub fn split<'a>(&self, block: &'a [u8]) -> Framed<'a> {
        let (mut framed, used) = self.split_whole_records(block);
        framed.advance(&block[used..], block.len() - used);
        framed
    }

    fn is_by_line(&self) -> bool {
        self.parts == [b"", b""]
    }

    /// The records that have a separator after them, and where the last separator ends.
    fn split_whole_records<'a>(&self, block: &'a [u8]) -> (Framed<'a>, usize) {
        let mut framed = Framed::default();
        let mut used = 0;
        if self.is_by_line() {
            for end in memchr_iter(b'\n', block) {
                framed.push(&block[used..end]);
                used = end + 1;
                framed.line_ends += 1;
            }
        } else {
            let finder = memmem::Finder::new(match &self.parts[0][..] {
                [] => &b"\n"[..],
                first => first,
            });
            let mut from = 0;
            while let Some(found) = finder.find(&block[from..]) {
                let start = from + found;
                from = start + 1;
                if let Some(rest) = self.strip_separator(&block[start..]) {
                    from = block.len() - rest.len();
                    framed.advance(&block[used..from], start - used);
                    used = from;
                }
            }
        }
        (framed, used)
    }

    fn strip_separator<'a>(&self, bytes: &'a [u8]) -> Option<&'a [u8]> {
        let mut rest = bytes.strip_prefix(&self.parts[0][..])?;
        for part in &self.parts[1..] {
            rest = rest.strip_prefix(b"\r").unwrap_or(rest);
            rest = rest.strip_prefix(b"\n")?.strip_prefix(&part[..])?;
        }
        Some(rest)
    }
}

impl<'a> Framed<'a> {
    /// Takes a record of `len` bytes from the start of `bytes`. The rest is its separator.
    fn advance(&mut self, bytes: &'a [u8], len: usize) {
        self.push(&bytes[..len]);
        self.line_ends += memchr_iter(b'\n', bytes).count();
    }

    fn push(&mut self, record: &'a [u8]) {
        // Files joined end to end have byte order marks in the middle too.
        let mut record = without_bom(record);
        let mut line = self.line_ends;
        while let [first @ (b'\r' | b'\n'), rest @ ..] = record {
            line += usize::from(*first == b'\n');
            record = rest;
        }
        while let [rest @ .., b'\r' | b'\n'] = record {
            record = rest;
        }
        if !record.trim_ascii_start().is_empty() {
            self.records.push(record);
            self.lines.push(line);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use brisktok_core::testing::{scaled, seeded, text_from};

    /// Each record and its line, when the file comes in blocks that grow by `step` bytes.
    fn read(separator: &str, file: &str, step: usize) -> Vec<(String, usize)> {
        let framing = Framing::new(separator).unwrap();
        let mut found = Vec::new();
        let mut start = 0;
        let mut end = 0;
        let mut line = 0;
        while end < file.len() {
            end = file.len().min(end + step);
            let block = &file.as_bytes()[start..end];
            let cut = if end == file.len() {
                block.len()
            } else {
                framing.last_cut(block)
            };
            let framed = framing.split(&block[..cut]);
            for (record, before) in framed.records.iter().zip(framed.lines) {
                found.push((String::from_utf8(record.to_vec()).unwrap(), line + before));
            }
            start += cut;
            line += framed.line_ends;
        }
        found
    }

    #[test]
    fn records_lose_their_framing_only() {
        let lines = read("\n", "\u{feff}a\r\n\n \t\r\n b \nc", 99);
        assert_eq!(lines, [("a".into(), 0), (" b ".into(), 3), ("c".into(), 4)]);
        let paragraphs = read("\n\n", "a\r\nb\r\n\r\n\r\nc\n", 99);
        assert_eq!(paragraphs, [("a\r\nb".into(), 0), ("c".into(), 4)]);
    }

    #[test]
    fn block_size_and_line_ends_change_nothing() {
        let random = &mut seeded();
        for _ in 0..scaled(2000) {
            let separator = text_from(random, "a\n", 1..=3);
            let file = text_from(random, "ab \n", 0..=40);
            let pieces = file.split(&separator).map(|piece| piece.trim_matches('\n'));
            let expected: Vec<_> = pieces.filter(|piece| !piece.trim().is_empty()).collect();
            let whole = read(&separator, &file, 99);
            let texts: Vec<_> = whole.iter().map(|(text, _)| text).collect();
            assert_eq!(texts, expected, "{separator:?} in {file:?}");
            let mut windows = read(&separator, &file.replace('\n', "\r\n"), random.usize(1..9));
            windows
                .iter_mut()
                .for_each(|(text, _)| *text = text.replace("\r\n", "\n"));
            assert_eq!(windows, whole, "{separator:?} in {file:?}");
        }
    }
}
