//! Reading a text one character at a time, and the pattern parts that several rules share.

use crate::unicode::{FlagTable, decode_at, pattern};

/// A place in a text, with the character there.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    text: &'a [u8],
    table: &'static FlagTable,
    at: usize,
    next: usize,
    class: u8,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn new(text: &'a [u8], at: usize, table: &'static FlagTable) -> Self {
        let (code, next) = if at < text.len() {
            decode_at(text, at)
        } else {
            (0, at)
        };
        Self {
            text,
            table,
            at,
            next,
            class: table.get(code),
        }
    }

    #[inline(always)]
    pub fn at(&self) -> usize {
        self.at
    }

    #[inline]
    pub fn advance(self, bytes: usize) -> Self {
        Self::new(self.text, self.at + bytes, self.table)
    }

    #[inline]
    pub fn next(self) -> Self {
        Self::new(self.text, self.next, self.table)
    }

    pub fn rest(self) -> &'a [u8] {
        &self.text[self.at..]
    }

    pub fn is_end(self) -> bool {
        self.at == self.text.len()
    }

    pub fn byte_is(self, test: impl Fn(&u8) -> bool) -> bool {
        self.text.get(self.at).is_some_and(test)
    }

    /// Whether the character has any of these flags.
    pub fn is(self, flags: u8) -> bool {
        self.class & flags != 0
    }

    /// Whether there is a character, with none of these flags.
    pub fn lacks(self, flags: u8) -> bool {
        !self.is_end() && !self.is(flags)
    }

    #[inline]
    pub fn skip_while(mut self, test: impl Fn(Self) -> bool) -> Self {
        while !self.is_end() && test(self) {
            self = self.next();
        }
        self
    }

    #[inline]
    pub fn skip(self, flags: u8) -> Self {
        self.skip_while(|cursor| cursor.is(flags))
    }

    pub fn skip_at_most(mut self, count: u8, flags: u8) -> Self {
        for _ in 0..count {
            if self.is(flags) {
                self = self.next();
            }
        }
        self
    }

    /// ` ?`
    pub fn skip_one_space(self) -> Self {
        if self.byte_is(|&byte| byte == b' ') {
            self.next()
        } else {
            self
        }
    }

    /// `\s+(?!\S)|\s+`, where the text counts as ending at any character that `ends` accepts.
    pub fn spaces(self, ends: impl Fn(Self) -> bool) -> Self {
        let mut last = self;
        let mut end = self.next();
        while end.is(pattern::SPACE) {
            last = end;
            end = end.next();
        }
        if last.at == self.at || ends(end) {
            end
        } else {
            last
        }
    }

    /// `\s*[\r\n]+`
    pub fn through_newlines(mut self) -> Option<Self> {
        let mut end = None;
        while self.is(pattern::SPACE) {
            if self.is(pattern::NEWLINE) {
                end = Some(self.next());
            }
            self = self.next();
        }
        end
    }
}

/// The length of `'s|'t|'re|'ve|'m|'ll|'d` at the start of `text`.
#[inline]
pub fn contraction(text: &[u8], any_case: bool) -> Option<usize> {
    let fold = if any_case { 0x20 } else { 0 };
    let byte = |at: usize| text.get(at).map_or(0, |byte| byte | fold);
    match (text.first()?, byte(1), byte(2)) {
        (b'\'', b's' | b't' | b'm' | b'd', _) => Some(2),
        (b'\'', b'r' | b'v', b'e') | (b'\'', b'l', b'l') => Some(3),
        _ if any_case && text.starts_with("'ſ".as_bytes()) => Some(3),
        _ => None,
    }
}
