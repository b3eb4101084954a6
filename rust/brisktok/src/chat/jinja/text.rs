//! Strings that remember where each of their bytes came from.

use std::ops::{Deref, Range};
use std::rc::Rc;

use brisktok_core::Result;

use super::budget::Held;

/// Who wrote some text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    Template,
    /// A system message or a variable.
    System,
    /// An assistant's content or reasoning.
    Reply,
    /// The rest of an assistant's message, such as its tool calls.
    Call,
    /// A user, a tool or a document.
    Untrusted,
}

/// Where some text came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    source: Author,
    /// The message's place from 1, or 0. An `Option` would make every value a third larger.
    message: u32,
    is_generated: bool,
}

impl Origin {
    pub const TEMPLATE: Self = Self::new(Author::Template);

    pub const fn new(source: Author) -> Self {
        Self {
            source,
            message: 0,
            is_generated: false,
        }
    }

    pub fn in_message(source: Author, index: usize) -> Self {
        Self {
            message: index as u32 + 1,
            ..Self::new(source)
        }
    }

    pub fn source(self) -> Author {
        self.source
    }

    pub fn message(self) -> Option<usize> {
        (self.message as usize).checked_sub(1)
    }

    /// Whether it was written inside `{% generation %}`.
    pub fn is_generated(self) -> bool {
        self.is_generated
    }
}

/// Python's `str.isspace`, which takes in four more control characters than Unicode does.
pub fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\x1c'..='\x1f').contains(&c)
}

/// Bytes of one origin, up to `end`.
struct OriginRun {
    end: usize,
    origin: Origin,
}

/// A string that is being built, or was.
#[derive(Default)]
pub struct TracedText {
    text: String,
    runs: Vec<OriginRun>,
    /// Jinja's `Markup`, which escapes whatever is added to it.
    is_markup: bool,
    held: Held,
}

impl TracedText {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn into_string(self) -> String {
        self.text
    }

    pub fn len(&self) -> usize {
        self.text.len()
    }

    /// The stretches of one origin that make up `range`.
    pub fn runs(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, Origin)> {
        let first = self.runs.partition_point(|run| run.end <= range.start);
        let mut start = range.start;
        self.runs[first..].iter().map_while(move |run| {
            let piece = start..run.end.min(range.end);
            start = piece.end;
            (!piece.is_empty()).then_some((piece, run.origin))
        })
    }

    /// The stretches that `author` wrote.
    pub fn written_by(&self, author: Author) -> impl Iterator<Item = &str> {
        let runs = self.runs(0..self.len());
        runs.filter_map(move |(bytes, it)| (it.source == author).then(|| &self.text[bytes]))
    }

    #[inline]
    pub fn reserve(&mut self, bytes: usize) -> Result<()> {
        if bytes > self.text.capacity() - self.len() {
            self.grow(bytes)?;
        }
        Ok(())
    }

    fn grow(&mut self, bytes: usize) -> Result<()> {
        let capacity = self.text.capacity();
        let wanted = self.len().saturating_add(bytes).max(capacity * 2).max(64);
        self.held.grow(wanted - capacity)?;
        self.text.reserve_exact(wanted - self.len());
        Ok(())
    }

    #[inline]
    pub fn push(&mut self, piece: &str, origin: Origin) -> Result<()> {
        if piece.is_empty() {
            return Ok(());
        }
        self.reserve(piece.len())?;
        self.text.push_str(piece);
        let end = self.len();
        match self.runs.last_mut() {
            Some(last) if last.origin == origin => last.end = end,
            _ => {
                if self.runs.len() == self.runs.capacity() {
                    let more = self.runs.len().max(8);
                    self.held.grow(more * size_of::<OriginRun>())?;
                    self.runs.reserve_exact(more);
                }
                self.runs.push(OriginRun { end, origin });
            }
        }
        Ok(())
    }

    /// Adds text of the template's own.
    #[inline]
    pub fn write(&mut self, piece: &str) -> Result<()> {
        self.push(piece, Origin::TEMPLATE)
    }

    pub fn repeat(&mut self, piece: &Str<'_>, times: usize) -> Result<()> {
        self.reserve(piece.len().saturating_mul(times))?;
        let times = if piece.is_empty() { 0 } else { times };
        super::budget::spend(times)?;
        (0..times).try_for_each(|_| self.append(piece))
    }

    #[inline]
    pub fn append(&mut self, string: &Str<'_>) -> Result<()> {
        match string {
            Str::Borrowed(piece, origin) => self.push(piece, *origin),
            Str::Built(_) => self.append_part(string, 0..string.len()),
        }
    }

    pub fn append_part(&mut self, string: &Str<'_>, range: Range<usize>) -> Result<()> {
        self.reserve(range.len())?;
        string.each_piece(range, |piece, origin| self.push(piece, origin))
    }

    /// Adds a string with each character for which `escape` gives a replacement replaced.
    pub fn append_escaped<R: AsRef<str>>(
        &mut self,
        string: &Str<'_>,
        mut escape: impl FnMut(char) -> Option<R>,
    ) -> Result<()> {
        super::budget::walk(string)?;
        string.each_piece(0..string.len(), |piece, origin| {
            let mut done = 0;
            for (at, c) in piece.char_indices() {
                if let Some(replacement) = escape(c) {
                    self.push(&piece[done..at], origin)?;
                    self.push(replacement.as_ref(), origin)?;
                    done = at + c.len_utf8();
                }
            }
            self.push(&piece[done..], origin)
        })
    }

    pub fn append_generated(&mut self, block: &TracedText) -> Result<()> {
        for (range, mut origin) in block.runs(0..block.len()) {
            origin.is_generated = true;
            self.push(&block.text[range], origin)?;
        }
        Ok(())
    }

    /// Takes away everything from `start` on, and gives it.
    pub fn split_off(&mut self, start: usize) -> Result<Self> {
        let mut tail = Self::default();
        for (range, origin) in self.runs(start..self.len()) {
            tail.push(&self.text[range], origin)?;
        }
        self.truncate(start);
        Ok(tail)
    }

    pub fn truncate(&mut self, len: usize) {
        self.text.truncate(len);
        let kept = self.runs.partition_point(|run| run.end < len);
        self.runs.truncate(if len == 0 { 0 } else { kept + 1 });
        if let Some(last) = self.runs.last_mut() {
            last.end = len;
        }
    }

    pub fn finish<'a>(self) -> Str<'a> {
        if self.text.is_empty() && !self.is_markup {
            return "".into();
        }
        Str::Built(Rc::new(self))
    }

    pub fn finish_as<'a>(mut self, is_markup: bool) -> Str<'a> {
        self.is_markup = is_markup;
        self.finish()
    }
}

/// A string value. Most are parts of the template or of a message, and are never copied.
#[derive(Clone)]
pub enum Str<'a> {
    Borrowed(&'a str, Origin),
    Built(Rc<TracedText>),
}

impl<'a> Str<'a> {
    /// The string that `write` writes.
    #[inline]
    pub fn build(
        is_markup: bool,
        write: impl FnOnce(&mut TracedText) -> Result<()>,
    ) -> Result<Self> {
        let mut text = TracedText::default();
        write(&mut text)?;
        Ok(text.finish_as(is_markup))
    }

    pub fn is_markup(&self) -> bool {
        matches!(self, Self::Built(text) if text.is_markup)
    }

    pub fn with_markup(&self, is_markup: bool) -> Result<Self> {
        if self.is_markup() == is_markup {
            return Ok(self.clone());
        }
        Self::build(is_markup, |text| text.append(self))
    }

    pub fn part(&self, range: Range<usize>) -> Result<Self> {
        match self {
            Self::Borrowed(text, origin) => Ok(Self::Borrowed(&text[range], *origin)),
            Self::Built(_) if range.len() == self.len() => Ok(self.clone()),
            Self::Built(_) => Self::build(self.is_markup(), |text| text.append_part(self, range)),
        }
    }

    /// The bytes of this string that `piece`, which is a slice of it, takes up.
    pub fn range_of(&self, piece: &str) -> Range<usize> {
        let start = piece.as_ptr().addr() - self.as_ptr().addr();
        start..start + piece.len()
    }

    /// A slice of this string, with its origins.
    pub fn keep(&self, piece: &str) -> Result<Self> {
        self.part(self.range_of(piece))
    }

    pub fn each_piece(
        &self,
        range: Range<usize>,
        mut each: impl FnMut(&str, Origin) -> Result<()>,
    ) -> Result<()> {
        match self {
            Self::Borrowed(text, origin) => each(&text[range], *origin),
            Self::Built(text) => text
                .runs(range)
                .try_for_each(|(range, origin)| each(&text.text[range], origin)),
        }
    }

    /// A copy with each character for which `change` gives a replacement replaced.
    pub fn mapped<R: AsRef<str>>(&self, change: impl FnMut(char) -> Option<R>) -> Result<Self> {
        Self::build(self.is_markup(), |text| text.append_escaped(self, change))
    }

    /// Escaped for HTML, unless it is markup already.
    pub fn escaped(&self) -> Result<Self> {
        if self.is_markup() {
            return Ok(self.clone());
        }
        let entity = |c| match c {
            '&' => Some("&amp;"),
            '<' => Some("&lt;"),
            '>' => Some("&gt;"),
            '\'' => Some("&#39;"),
            '"' => Some("&#34;"),
            _ => None,
        };
        Self::build(true, |text| text.append_escaped(self, entity))
    }
}

impl<'a> From<&'a str> for Str<'a> {
    /// Text of the template's own.
    fn from(text: &'a str) -> Self {
        Self::Borrowed(text, Origin::TEMPLATE)
    }
}

impl Deref for Str<'_> {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        match self {
            Self::Borrowed(text, _) => text,
            Self::Built(text) => &text.text,
        }
    }
}
