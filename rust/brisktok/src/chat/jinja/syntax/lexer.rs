//! Source to tokens, with Jinja's `trim_blocks` and `lstrip_blocks` on.

use brisktok_core::{Error, Result};

use super::syntax_error;
use crate::chat::jinja::print::python_escape;
use crate::chat::jinja::{is_space, unsupported};

/// The longest template, which bounds what parsing one takes. Real ones are under 50 kB.
const MAX_SOURCE_BYTES: usize = 4 << 20;

/// Longer ones come before those that they start with.
const SYMBOLS: [&str; 25] = [
    "//", "**", "==", "!=", ">=", "<=", "+", "-", "/", "*", "%", "~", "[", "]", "(", ")", "{", "}",
    ">", "<", "=", ".", ":", "|", ",",
];

#[derive(Clone, Debug, PartialEq)]
pub enum TagToken {
    Text(String),
    Name(String),
    Str(String),
    Int(i64),
    Float(f64),
    /// An operator, a bracket, or one end of a tag.
    Symbol(&'static str),
    End,
}

/// Each token with its line.
pub fn tokens(source: &str) -> Result<Vec<(TagToken, u32)>> {
    if source.len() > MAX_SOURCE_BYTES {
        return Err(Error::limit(format!(
            "it is longer than the limit of {MAX_SOURCE_BYTES} bytes"
        )));
    }
    let source = source.replace("\r\n", "\n").replace('\r', "\n");
    let mut lexer = Lexer {
        rest: source.strip_suffix('\n').unwrap_or(&source),
        line: 1,
        is_at_line_start: true,
        tokens: Vec::new(),
    };
    while !lexer.rest.is_empty() {
        lexer.text_and_tag()?;
    }
    lexer.push(TagToken::End);
    Ok(lexer.tokens)
}

struct Lexer<'s> {
    rest: &'s str,
    line: u32,
    is_at_line_start: bool,
    tokens: Vec<(TagToken, u32)>,
}

/// What follows `word` in a tag that starts with it, such as `{%- raw`.
fn after_tag_name<'s>(tag: &'s str, word: &str) -> Option<&'s str> {
    let inside = tag.strip_prefix("{%")?;
    let inside = inside.strip_prefix(['-', '+']).unwrap_or(inside);
    let after = inside.trim_start_matches(is_space).strip_prefix(word)?;
    let after = after.trim_start_matches(is_space);
    let end = after.strip_prefix(['-', '+']).unwrap_or(after);
    end.starts_with("%}").then_some(after)
}

impl<'s> Lexer<'s> {
    fn push(&mut self, token: TagToken) {
        self.tokens.push((token, self.line));
    }

    fn take(&mut self, len: usize) -> &'s str {
        let (taken, rest) = self.rest.split_at(len);
        self.rest = rest;
        self.line += taken.matches('\n').count() as u32;
        if !taken.is_empty() {
            self.is_at_line_start = taken.ends_with('\n');
        }
        taken
    }

    fn skip_to(&mut self, rest: &str) {
        self.take(self.rest.len() - rest.len());
    }

    fn skip_spaces(&mut self) {
        self.skip_to(self.rest.trim_start_matches(is_space));
    }

    /// Takes the text before a tag, less the whitespace that the tag removes.
    fn text(&mut self, len: usize) {
        let (mut text, tag) = self.rest.split_at(len);
        let sign = tag.as_bytes().get(2);
        if sign == Some(&b'-') {
            text = text.trim_end_matches(is_space);
        } else if !tag.is_empty() && !tag.starts_with("{{") && sign != Some(&b'+') {
            let line = text.rfind('\n').map_or(0, |at| at + 1);
            if (line > 0 || self.is_at_line_start) && text[line..].chars().all(is_space) {
                text = &text[..line];
            }
        }
        if !text.is_empty() {
            self.push(TagToken::Text(text.to_owned()));
        }
        self.take(len);
    }

    fn text_and_tag(&mut self) -> Result<()> {
        let is_tag = |pair: &[u8]| matches!(pair, [b'{', b'{' | b'%' | b'#']);
        let start = self.rest.as_bytes().windows(2).position(is_tag);
        self.text(start.unwrap_or(self.rest.len()));
        if self.rest.is_empty() {
            return Ok(());
        }
        if let Some(after) = after_tag_name(self.rest, "raw") {
            return self.raw(after);
        }
        let opener = self.take(2);
        self.skip_to(self.rest.strip_prefix(['-', '+']).unwrap_or(self.rest));
        match opener {
            "{{" => self.tag("{{", "}}"),
            "{%" => self.tag("{%", "%}"),
            _ => {
                let end = self.rest.find("#}").ok_or_else(|| self.unclosed("#}"))?;
                self.take(end - usize::from(self.rest[..end].ends_with(['-', '+'])));
                self.close("#}");
                Ok(())
            }
        }
    }

    fn raw(&mut self, after_name: &str) -> Result<()> {
        self.skip_to(after_name);
        match self.rest.strip_prefix("%}") {
            Some(rest) => self.skip_to(rest),
            None => _ = self.close("%}"),
        }
        let rest = self.rest;
        let (end, after) = rest
            .match_indices("{%")
            .find_map(|(at, _)| Some((at, after_tag_name(&rest[at..], "endraw")?)))
            .ok_or_else(|| self.unclosed("{% endraw %}"))?;
        self.text(end);
        self.skip_to(after);
        self.close("%}");
        Ok(())
    }

    fn unclosed(&self, closer: &str) -> Error {
        syntax_error(self.line, format!("{closer} is missing"))
    }

    /// Takes the end of a tag, if it comes next, with the whitespace that it removes.
    fn close(&mut self, closer: &str) -> bool {
        let is_block = closer != "}}";
        let signed = |sign| self.rest.strip_prefix(sign)?.strip_prefix(closer);
        let plain = self.rest.strip_prefix(closer);
        let rest = signed('-')
            .map(|rest| rest.trim_start_matches(is_space))
            .or(signed('+').filter(|_| is_block))
            .or(plain.and_then(|rest| rest.strip_prefix('\n').filter(|_| is_block)))
            .or(plain);
        rest.map(|rest| self.skip_to(rest)).is_some()
    }

    fn tag(&mut self, opener: &'static str, closer: &'static str) -> Result<()> {
        self.push(TagToken::Symbol(opener));
        let mut open_brackets = 0;
        loop {
            let follows_dot = matches!(self.tokens.last(), Some((TagToken::Symbol("."), _)));
            self.skip_spaces();
            if open_brackets <= 0 && self.close(closer) {
                self.push(TagToken::Symbol(closer));
                return Ok(());
            }
            let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
            let token = match self.rest.chars().next() {
                None => return Err(self.unclosed(closer)),
                Some('0'..='9') => self.number(follows_dot)?,
                Some(quote @ ('\'' | '"')) => self.string(quote)?,
                Some(first) if is_in_name(first) => {
                    let len = self.rest.len() - self.rest.trim_start_matches(is_in_name).len();
                    TagToken::Name(self.take(len).to_owned())
                }
                Some(other) => {
                    let symbol = SYMBOLS.into_iter().find(|s| self.rest.starts_with(s));
                    let unexpected = || syntax_error(self.line, format!("unexpected {other:?}"));
                    let symbol = symbol.ok_or_else(unexpected)?;
                    open_brackets += i32::from("([{".contains(other));
                    open_brackets -= i32::from(")]}".contains(other));
                    self.take(symbol.len());
                    TagToken::Symbol(symbol)
                }
            };
            self.push(token);
        }
    }

    /// After a dot it is an index, as in `pairs.0.1`.
    fn number(&mut self, follows_dot: bool) -> Result<TagToken> {
        let radix = match self.rest.as_bytes() {
            [b'0', b'x' | b'X', ..] => 16,
            [b'0', b'o' | b'O', ..] => 8,
            [b'0', b'b' | b'B', ..] => 2,
            _ => 10,
        };
        self.take(if radix == 10 { 0 } else { 2 });
        let after_digits = |text: &'s str| {
            let rest = text.trim_start_matches(|c: char| c.is_digit(radix) || c == '_');
            text.starts_with(|c: char| c.is_digit(radix))
                .then_some(rest)
        };
        let after_whole = after_digits(self.rest).unwrap_or(self.rest);
        let mut rest = after_whole;
        if radix == 10 && !follows_dot {
            let after_fraction = rest.strip_prefix('.').and_then(after_digits);
            rest = after_fraction.unwrap_or(rest);
            let exponent = rest.strip_prefix(['e', 'E']);
            let exponent = exponent.map(|text| text.strip_prefix(['+', '-']).unwrap_or(text));
            rest = exponent.and_then(after_digits).unwrap_or(rest);
        }
        let digits = self.take(self.rest.len() - rest.len()).replace('_', "");
        let token = match rest.len() == after_whole.len() {
            true => i64::from_str_radix(&digits, radix).ok().map(TagToken::Int),
            false => digits.parse().ok().map(TagToken::Float),
        };
        token.ok_or_else(|| unsupported(format_args!("the number {digits}")))
    }

    fn string(&mut self, quote: char) -> Result<TagToken> {
        let mut chars = self.rest[1..].chars();
        let mut text = String::new();
        loop {
            match chars.next() {
                None => return Err(self.unclosed("a closing quote")),
                Some('\\') => chars = unescape(chars.as_str(), &mut text)?.chars(),
                Some(c) if c == quote => break,
                Some(c) => text.push(c),
            }
        }
        self.skip_to(chars.as_str());
        Ok(TagToken::Str(text))
    }
}

/// Adds what the escape after a backslash stands for, and gives what follows it.
fn unescape<'s>(escape: &'s str, text: &mut String) -> Result<&'s str> {
    let Some(first) = escape.chars().next() else {
        return Ok(escape);
    };
    let mut coded = |start: usize, end: usize, radix: u32| {
        let code = escape.get(start..end);
        let code = code.and_then(|digits| u32::from_str_radix(digits, radix).ok());
        let shown = || escape.chars().take(end).collect::<String>();
        let refusal = || unsupported(format_args!("the escape \\{}", shown()));
        text.push(code.and_then(char::from_u32).ok_or_else(refusal)?);
        Ok(&escape[end..])
    };
    match first {
        'x' => return coded(1, 3, 16),
        'u' => return coded(1, 5, 16),
        'U' => return coded(1, 9, 16),
        '0'..='7' => {
            let digits = escape.chars().take(3).take_while(|c| c.is_digit(8));
            return coded(0, digits.count(), 8);
        }
        'N' => return Err(unsupported("the escape \\N")),
        '\n' => {}
        '\\' | '\'' | '"' => text.push(first),
        'a' => text.push('\x07'),
        'b' => text.push('\x08'),
        'f' => text.push('\x0c'),
        'n' => text.push('\n'),
        'r' => text.push('\r'),
        't' => text.push('\t'),
        'v' => text.push('\x0b'),
        // Jinja escapes such a character first, and the two backslashes then make one.
        '\u{80}'.. => text.push_str(&python_escape(first)),
        _ => text.extend(['\\', first]),
    }
    Ok(&escape[first.len_utf8()..])
}
