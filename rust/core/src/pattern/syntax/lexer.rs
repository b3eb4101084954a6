//! Cutting a regex into lexemes. It takes any text, valid or not, and the lexemes add up to it.

/// Whose syntax a regex is written in. The lexemes differ only in a few escapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// That of tokenizer.json.
    Oniguruma,
    /// That of tiktoken.
    Rust,
}

/// One character, escape, bracket or repeat of a regex.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lexeme<'a> {
    /// What it is.
    pub token: RegexToken<'a>,
    /// How it is written.
    pub text: &'a str,
    /// Whether a class was open before it.
    pub in_class: bool,
}

/// What a lexeme is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegexToken<'a> {
    /// A character, as itself or after a backslash.
    Char(char),
    /// A character given by its number, as in `\x{e9}`.
    CodePoint(char),
    /// A backslash and a letter or digit that is none of the others, as in `\s`.
    Escape(char),
    /// `\p{Name}` or `\P{Name}`, with the name. The flag is set for the second.
    Property(&'a str, bool),
    /// `[` or `[^`. The flag is set for the second.
    OpenClass(bool),
    /// `]`
    CloseClass,
    /// `[:alpha:]` and the like in a class, with what lies between the colons.
    Posix(&'a str),
    /// `-` in a class.
    Dash,
    /// `&&` in a class.
    Intersection,
    /// `(` and whatever says what kind of group it opens.
    Open(Group<'a>),
    /// `(?i)` and the like, with the flags.
    Flags(&'a str),
    /// `)`
    Close,
    /// `|`
    Or,
    /// `*`, `+`, `?` or an interval.
    Repeat(Repeat),
    /// `.`
    Dot,
    /// `^`
    Caret,
    /// `$`
    Dollar,
}

/// A kind of group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group<'a> {
    /// One that captures, with or without a name.
    Capture,
    /// `(?:` or `(?i:` and the like, with the flags.
    Flags(&'a str),
    /// `(?>`
    Atomic,
    /// `(?=` or `(?!`. The flag is set for the second.
    Ahead(bool),
    /// `(?<=` or `(?<!`. The flag is set for the second.
    Behind(bool),
    /// `(*`, as in `(*SKIP)`.
    Verb,
    /// A comment, a condition or the like.
    Other,
}

/// How often something is repeated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Repeat {
    /// The fewest times.
    pub min: u32,
    /// The most times, if there is a limit.
    pub max: Option<u32>,
    /// A `?` or `+` that follows. After an interval, the dialects read it differently.
    pub suffix: Option<char>,
}

/// The lexemes of `regex`, in order.
pub fn lexemes(mut regex: &str, dialect: Dialect) -> impl Iterator<Item = Lexeme<'_>> {
    let mut open_classes = 0_usize;
    let mut previous = None;
    std::iter::from_fn(move || {
        let in_class = open_classes > 0;
        let first = regex.chars().next()?;
        let mut rest = Rest(&regex[first.len_utf8()..]);
        let token = match first {
            '\\' => rest.escape(dialect),
            '[' => match in_class.then(|| rest.enclosed(":", ":]")) {
                Some(Some(name)) => RegexToken::Posix(name),
                _ => RegexToken::OpenClass(rest.eat("^")),
            },
            // A class can't be empty, so a bracket at its start is a member.
            ']' if in_class && !matches!(previous, Some(RegexToken::OpenClass(_))) => {
                RegexToken::CloseClass
            }
            '-' if in_class => RegexToken::Dash,
            '&' if in_class && rest.eat("&") => RegexToken::Intersection,
            _ if in_class => RegexToken::Char(first),
            '(' => rest.group(),
            ')' => RegexToken::Close,
            '|' => RegexToken::Or,
            '.' => RegexToken::Dot,
            '^' => RegexToken::Caret,
            '$' => RegexToken::Dollar,
            '*' => rest.repeat(0, None),
            '+' => rest.repeat(1, None),
            '?' => rest.repeat(0, Some(1)),
            '{' => rest
                .attempt(Rest::interval)
                .unwrap_or(RegexToken::Char(first)),
            _ => RegexToken::Char(first),
        };
        match token {
            RegexToken::OpenClass(_) => open_classes += 1,
            RegexToken::CloseClass => open_classes -= 1,
            _ => {}
        }
        let text = &regex[..regex.len() - rest.0.len()];
        regex = rest.0;
        previous = Some(token);
        Some(Lexeme {
            token,
            text,
            in_class,
        })
    })
}

/// A regex that matches just `text`, in every dialect.
pub fn escape(text: &str) -> String {
    let escaped = |character: char| {
        let backslash = r"\.+*?()|[]{}^$-".contains(character).then_some('\\');
        backslash.into_iter().chain([character])
    };
    text.chars().flat_map(escaped).collect()
}

/// What follows the first character of a lexeme.
#[derive(Clone, Copy)]
struct Rest<'a>(&'a str);

impl<'a> Rest<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        let rest = self.0.strip_prefix(prefix);
        rest.map(|rest| self.0 = rest).is_some()
    }

    fn take(&mut self, bytes: usize) -> Option<&'a str> {
        let (taken, rest) = self.0.split_at_checked(bytes)?;
        self.0 = rest;
        Some(taken)
    }

    fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        let length = self.0.len() - self.0.trim_start_matches(test).len();
        self.take(length).unwrap_or_default()
    }

    /// Reads nothing unless `read` succeeds.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        read(&mut ahead).inspect(|_| *self = ahead)
    }

    /// A name or number between `open` and `close`.
    fn enclosed(&mut self, open: &str, close: &str) -> Option<&'a str> {
        self.attempt(|rest| {
            rest.eat(open).then_some(())?;
            let name = rest.take_while(|c| c.is_alphanumeric() || " _-^=".contains(c));
            rest.eat(close).then_some(name)
        })
    }

    fn escape(&mut self, dialect: Dialect) -> RegexToken<'a> {
        let Some(kind) = self.0.chars().next() else {
            return RegexToken::Escape('\\');
        };
        self.take(kind.len_utf8());
        let longer = self.attempt(|rest| match kind {
            'p' | 'P' => {
                let name = rest.enclosed("{", "}");
                let name = name.or_else(|| rest.take(1).filter(|_| dialect == Dialect::Rust))?;
                Some(RegexToken::Property(name, kind == 'P'))
            }
            _ => rest.code_point(kind, dialect).map(RegexToken::CodePoint),
        });
        longer.unwrap_or(match kind {
            't' => RegexToken::Char('\t'),
            'n' => RegexToken::Char('\n'),
            'v' => RegexToken::Char('\x0B'),
            'f' => RegexToken::Char('\x0C'),
            'r' => RegexToken::Char('\r'),
            _ if kind.is_ascii_alphanumeric() => RegexToken::Escape(kind),
            _ => RegexToken::Char(kind),
        })
    }

    fn code_point(&mut self, kind: char, dialect: Dialect) -> Option<char> {
        let is_rust = dialect == Dialect::Rust;
        let width = match kind {
            'x' => 2,
            'u' => 4,
            'U' if is_rust => 8,
            _ => return None,
        };
        let braced = self.enclosed("{", "}");
        let digits = braced.or_else(|| self.take(width))?;
        let code = u32::from_str_radix(digits, 16).ok()?;
        // To Oniguruma, `\xE9` is a byte.
        let is_character = match braced {
            Some(_) => kind == 'x',
            None => kind == 'u' || code < 0x80,
        };
        char::from_u32(code).filter(|_| (is_rust || is_character) && !digits.starts_with('+'))
    }

    fn group(&mut self) -> RegexToken<'a> {
        if self.eat("*") {
            return RegexToken::Open(Group::Verb);
        } else if !self.eat("?") {
            return RegexToken::Open(Group::Capture);
        }
        let signs = [
            (">", Group::Atomic),
            ("=", Group::Ahead(false)),
            ("!", Group::Ahead(true)),
            ("<=", Group::Behind(false)),
            ("<!", Group::Behind(true)),
        ];
        if let Some((_, group)) = signs.into_iter().find(|(sign, _)| self.eat(sign)) {
            return RegexToken::Open(group);
        }
        let name = self.enclosed("<", ">");
        if name.or_else(|| self.enclosed("P<", ">")).is_some() {
            return RegexToken::Open(Group::Capture);
        }
        let flags = self.take_while(|c| c.is_ascii_alphabetic() || c == '-');
        if self.eat(":") {
            RegexToken::Open(Group::Flags(flags))
        } else if self.eat(")") {
            RegexToken::Flags(flags)
        } else {
            RegexToken::Open(Group::Other)
        }
    }

    fn interval(&mut self) -> Option<RegexToken<'a>> {
        let number = |rest: &mut Self| {
            let digits = rest.take_while(|c| c.is_ascii_digit());
            (!digits.is_empty()).then(|| digits.parse().unwrap_or(u32::MAX))
        };
        let min = number(self);
        let max = if self.eat(",") { number(self) } else { min };
        (min.or(max).is_some() && self.eat("}")).then(|| self.repeat(min.unwrap_or(0), max))
    }

    fn repeat(&mut self, min: u32, max: Option<u32>) -> RegexToken<'a> {
        let suffix = self.0.chars().next().filter(|c| matches!(c, '?' | '+'));
        self.take(usize::from(suffix.is_some()));
        RegexToken::Repeat(Repeat { min, max, suffix })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(regex: &str, dialect: Dialect) -> String {
        let texts: Vec<_> = lexemes(regex, dialect).map(|lexeme| lexeme.text).collect();
        texts.join(" ")
    }

    #[test]
    fn cuts_a_regex_into_lexemes() {
        let regex = r"(?i:é)[^]$\][:alpha:]&&a-z]++\p{Lu}{1,3}+{x$";
        assert_eq!(
            texts(regex, Dialect::Oniguruma),
            r"(?i: é ) [^ ] $ \] [:alpha:] && a - z ] ++ \p{Lu} {1,3}+ { x $"
        );
        let dollars = lexemes(regex, Dialect::Oniguruma).filter(|lexeme| lexeme.text == "$");
        let tokens: Vec<_> = dollars.map(|lexeme| lexeme.token).collect();
        assert_eq!(tokens, [RegexToken::Char('$'), RegexToken::Dollar]);
    }

    #[test]
    fn the_dialects_differ_in_escapes() {
        let regex = r"\pL\xE9\x41\u{e9}";
        assert_eq!(texts(regex, Dialect::Rust), r"\pL \xE9 \x41 \u{e9}");
        assert_eq!(
            texts(regex, Dialect::Oniguruma),
            r"\p L \x E 9 \x41 \u { e 9 }"
        );
    }
}
