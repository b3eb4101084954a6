//! From a valid regex in Oniguruma's syntax to a tree.
//!
//! It refuses what no finite automaton can do, such as back-references, and the corners where
//! Oniguruma's reading is a quirk of its own. Oniguruma then runs the regex.

use super::case::{self, ligatures};
use super::tables::property;
use super::{CharSet, Dialect, Group, Lexeme, Node, RegexToken, Repeat, lexemes};

/// These bound the depth of recursion, and the time that reading takes.
const MAX_DEPTH: usize = 40;
const MAX_BYTES: usize = 1 << 14;
/// The most classes that ignore case and match runs of characters too. Each takes milliseconds.
const MAX_FOLDING_CLASSES: usize = 32;

const FOLDS_TO_SEVERAL: &str = "ignored case where one letter may match two, as ß does ss";

/// What a regex has that can't be compiled, as a noun phrase.
#[derive(Debug)]
pub struct Unsupported(String);

impl Unsupported {
    pub fn new(what: &str) -> Self {
        Self(what.into())
    }

    /// Says why the regex `source` is slow.
    pub fn explain(&self, source: &str) -> String {
        let Self(what) = self;
        format!("the pattern {source:?} runs on Oniguruma, since it has {what}")
    }
}

type Result<T> = std::result::Result<T, Unsupported>;

fn refuse<T>(what: &str) -> Result<T> {
    Err(Unsupported::new(what))
}

pub fn parse(source: &str) -> Result<Node> {
    if source.len() > MAX_BYTES {
        return refuse("too many characters");
    }
    let first = lexemes(source, Dialect::Oniguruma).next();
    let is_spaced = matches!(first.map(|lexeme| lexeme.token), Some(RegexToken::Flags(flags))
        if flags.contains('x') && !flags.contains('-'));
    let lexemes = significant_lexemes(source, is_spaced);
    let mut parser = Parser {
        rest: &lexemes,
        last_caseless: CharSet::default(),
        folding_classes: 0,
    };
    let tree = parser.choice(Scope {
        is_spaced,
        ..Scope::default()
    })?;
    if !parser.rest.is_empty() {
        return refuse("an unmatched bracket");
    }
    if tree.starts_with_any_run() && lexemes.iter().any(|lexeme| lexeme.token == RegexToken::Dot) {
        return refuse("a leading .*");
    }
    Ok(tree)
}

/// The lexemes but for comments, with control characters' escapes read. If `is_spaced`, `#` starts a comment too, and whitespace is left out.
fn significant_lexemes(mut source: &str, is_spaced: bool) -> Vec<Lexeme<'_>> {
    let mut kept = Vec::new();
    // A comment may hold anything, so lexing starts again after it.
    'lexing: loop {
        for lexeme in lexemes(source, Dialect::Oniguruma) {
            source = &source[lexeme.text.len()..];
            let after_comment = match lexeme.text {
                _ if lexeme.in_class => None,
                " " | "\t" | "\n" | "\r" | "\x0C" if is_spaced => continue,
                "#" if is_spaced => Some(source.split_once('\n').map_or("", |(_, rest)| rest)),
                "(?" => source
                    .split_once(')')
                    .filter(|(comment, _)| comment.starts_with('#') && !comment.contains('\\'))
                    .map(|(_, rest)| rest),
                _ => None,
            };
            if let Some(rest) = after_comment {
                source = rest;
                continue 'lexing;
            }
            let token = match lexeme.token {
                RegexToken::Escape('a') => RegexToken::Char('\x07'),
                RegexToken::Escape('e') => RegexToken::Char('\x1B'),
                RegexToken::Escape('0') if !source.starts_with(char::is_numeric) => {
                    RegexToken::CodePoint('\0')
                }
                token => token,
            };
            kept.push(Lexeme { token, ..lexeme });
        }
        return kept;
    }
}

/// What holds inside a group.
#[derive(Clone, Copy, Default)]
struct Scope {
    ignores_case: bool,
    dot_takes_newline: bool,
    /// Whether the regex opens with the flag `x`, which is taken only for the whole of it.
    is_spaced: bool,
    depth: usize,
}

impl Scope {
    fn deeper(mut self) -> Result<Self> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return refuse("too many levels of brackets");
        }
        Ok(self)
    }

    fn with_flags(mut self, flags: &str) -> Result<Self> {
        let mut is_on = true;
        for flag in flags.chars() {
            match flag {
                '-' => is_on = false,
                'i' => self.ignores_case = is_on,
                'm' => self.dot_takes_newline = is_on,
                'x' if is_on && self.is_spaced => {}
                _ => return refuse(&format!("the flag {flag}")),
            }
        }
        Ok(self)
    }
}

struct Parser<'a> {
    rest: &'a [Lexeme<'a>],
    /// The cases of the latest literal, if its case is ignored.
    last_caseless: CharSet,
    folding_classes: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Option<RegexToken<'a>> {
        self.rest.first().map(|lexeme| lexeme.token)
    }

    fn take(&mut self) -> Result<Lexeme<'a>> {
        let first = self.rest.split_off_first();
        first.map_or_else(|| refuse("an unmatched bracket"), |&first| Ok(first))
    }

    fn eat(&mut self, token: RegexToken<'_>) -> bool {
        self.peek() == Some(token) && self.take().is_ok()
    }

    fn choice(&mut self, scope: Scope) -> Result<Node> {
        let scope = scope.deeper()?;
        let mut choices = vec![self.sequence(scope)?];
        while self.eat(RegexToken::Or) {
            self.last_caseless = CharSet::default();
            choices.push(self.sequence(scope)?);
        }
        Ok(only_or(choices, Node::Choice))
    }

    fn sequence(&mut self, scope: Scope) -> Result<Node> {
        let mut parts = Vec::new();
        while !matches!(self.peek(), None | Some(RegexToken::Or | RegexToken::Close)) {
            let mut part = self.atom(scope)?;
            let mut scope = scope;
            while let Some(RegexToken::Repeat(repeat)) = self.peek() {
                scope = scope.deeper()?;
                part = repeated(part, repeat, self.take()?.text)?;
            }
            parts.push(part);
        }
        Ok(only_or(parts, Node::Sequence))
    }

    fn atom(&mut self, scope: Scope) -> Result<Node> {
        let lexeme = self.take()?;
        let newline = || CharSet::of(['\n']);
        let any = || Node::Char(CharSet::all());
        let behind = |set, is_negated| Node::Behind(vec![set]).ahead(is_negated);
        Ok(match lexeme.token {
            RegexToken::Char(only) | RegexToken::CodePoint(only) => self.literal(only, scope)?,
            RegexToken::OpenClass(is_negated) => {
                let set = self.class(scope)?;
                match (scope.ignores_case, is_negated) {
                    (false, _) => Node::Char(set.complement_if(is_negated)),
                    (true, false) => self.caseless_class(&set)?,
                    (true, true) => Node::Char(case::any_case(&set).complement()),
                }
            }
            RegexToken::Dot if scope.dot_takes_newline => any(),
            RegexToken::Dot => Node::Char(newline().complement()),
            RegexToken::Open(group) => self.group(group, lexeme.text, scope)?,
            // The rest of the group is its scope, with all the alternatives that follow.
            RegexToken::Flags(flags) => self.choice(scope.with_flags(flags)?)?,
            RegexToken::Caret => Node::Choice(vec![
                behind(CharSet::all(), true),
                Node::Sequence(vec![behind(newline(), false), any().ahead(false)]),
            ]),
            RegexToken::Dollar => Node::Char(newline().complement()).ahead(true),
            RegexToken::Escape('A') => behind(CharSet::all(), true),
            RegexToken::Escape('z') => any().ahead(true),
            RegexToken::Escape('Z') => {
                let two = Node::Sequence(vec![any(), any()]);
                Node::Choice(vec![Node::Char(newline().complement()), two]).ahead(true)
            }
            RegexToken::Escape('R') => {
                let one = Node::Char(CharSet::of("\n\x0B\x0C\r\u{85}\u{2028}\u{2029}".chars()));
                Node::Atomic(Box::new(Node::Choice(vec![Node::literal("\r\n"), one])))
            }
            RegexToken::Escape('G') => Node::SearchStart,
            RegexToken::Escape(letter @ ('b' | 'B')) => {
                let word = named("word", false)?;
                let sides = [true, false].map(|follows_word| {
                    let ahead = Node::Char(word.clone()).ahead(follows_word == (letter == 'b'));
                    Node::Sequence(vec![behind(word.clone(), !follows_word), ahead])
                });
                Node::Choice(sides.into())
            }
            _ => Node::Char(escaped_class(lexeme)?),
        })
    }

    fn caseless_class(&mut self, set: &CharSet) -> Result<Node> {
        let node = case::of_class(set);
        self.folding_classes += usize::from(matches!(node, Node::Choice(_)));
        if self.folding_classes > MAX_FOLDING_CLASSES {
            return refuse("too many classes that ignore case");
        }
        Ok(node)
    }

    fn literal(&mut self, character: char, scope: Scope) -> Result<Node> {
        let before = std::mem::take(&mut self.last_caseless);
        if !scope.ignores_case {
            return Ok(Node::Char(CharSet::of([character])));
        }
        let first = case::of_character(character)
            .filter(|first| ligatures(&before, first).next().is_none())
            .ok_or_else(|| Unsupported::new(FOLDS_TO_SEVERAL))?;
        self.last_caseless = first.clone();
        // Oniguruma takes two letters together if one character may stand for both.
        if let [next, rest @ ..] = self.rest
            && let RegexToken::Char(next @ ..'\u{80}') = next.token
            && !matches!(rest, [after, ..] if matches!(after.token, RegexToken::Repeat(_)))
            && let Some(second) = case::of_character(next)
            && let folds @ [_, ..] = &ligatures(&first, &second).collect::<Vec<_>>()[..]
            && folds.iter().all(|fold| fold.to.len() == 2)
            && character.is_ascii()
        {
            self.rest = rest;
            self.last_caseless = second.clone();
            let both = Node::Sequence(vec![Node::Char(first), Node::Char(second)]);
            let one = Node::Char(CharSet::of(folds.iter().map(|fold| fold.from)));
            return Ok(Node::Choice(vec![both, one]));
        }
        Ok(Node::Char(first))
    }

    fn group(&mut self, group: Group<'_>, text: &str, scope: Scope) -> Result<Node> {
        let start = self.rest;
        let body = self.choice(match group {
            Group::Verb | Group::Other => return refuse(text),
            Group::Flags(flags) => scope.with_flags(flags)?,
            _ => scope,
        })?;
        let inside = &start[..start.len() - self.rest.len()];
        self.take()?;
        Ok(match group {
            Group::Atomic => Node::Atomic(Box::new(body)),
            Group::Ahead(is_negated) => body.ahead(is_negated),
            Group::Behind(_) if folds_otherwise_behind(&body, inside, scope) => {
                return refuse("ignored case in a look-behind");
            }
            Group::Behind(is_negated) => match body.behind() {
                Some(test) => test.ahead(is_negated),
                None => return refuse("a look-behind that is long, or of no fixed length"),
            },
            _ => body,
        })
    }

    /// Reads through the closing bracket.
    fn class(&mut self, scope: Scope) -> Result<CharSet> {
        let scope = scope.deeper()?;
        let mut set = self.members(scope)?;
        while self.take()?.token == RegexToken::Intersection {
            set = set.intersection(&self.members(scope)?);
        }
        Ok(set)
    }

    fn members(&mut self, scope: Scope) -> Result<CharSet> {
        let mut ranges = Vec::new();
        loop {
            let lexeme = self.take()?;
            let first = code_of(lexeme.token);
            match (first, lexeme.token) {
                (Some(code), _) => ranges.push(code..code + 1),
                (_, RegexToken::OpenClass(is_negated))
                    if self.peek() != Some(RegexToken::Char(':')) =>
                {
                    ranges.extend(self.class(scope)?.complement_if(is_negated).ranges());
                }
                _ => ranges.extend(escaped_class(lexeme)?.ranges()),
            }
            if let [dash, last, rest @ ..] = self.rest
                && dash.token == RegexToken::Dash
                && last.token != RegexToken::CloseClass
            {
                let Some((first, last)) = first.zip(code_of(last.token)) else {
                    return refuse("a dash beside a class");
                };
                ranges.push(first..last + 1);
                self.rest = rest;
            }
            if let Some(RegexToken::CloseClass | RegexToken::Intersection) = self.peek() {
                return Ok(CharSet::new(ranges));
            }
        }
    }
}

/// In a look-behind, Oniguruma has other rules for the letters that may match two.
fn folds_otherwise_behind(body: &Node, inside: &[Lexeme<'_>], scope: Scope) -> bool {
    let has_flags = |lexeme: &Lexeme<'_>| matches!(lexeme.token, RegexToken::Flags(flags) | RegexToken::Open(Group::Flags(flags)) if !flags.is_empty());
    let is_letter = |lexeme: &Lexeme<'_>| matches!(lexeme.token, RegexToken::Char(it) | RegexToken::CodePoint(it) if !lexeme.in_class && (it.is_alphabetic() || !it.is_ascii()));
    inside.iter().any(has_flags)
        || scope.ignores_case && (body.as_set().is_none() || inside.iter().any(is_letter))
}

fn only_or(mut parts: Vec<Node>, join: fn(Vec<Node>) -> Node) -> Node {
    match parts.len() {
        1 => parts.remove(0),
        _ => join(parts),
    }
}

fn code_of(token: RegexToken<'_>) -> Option<u32> {
    match token {
        RegexToken::Char(character) | RegexToken::CodePoint(character) => Some(character.into()),
        RegexToken::Dash => Some('-'.into()),
        _ => None,
    }
}

fn repeated(body: Node, repeat: Repeat, text: &str) -> Result<Node> {
    let Repeat { min, max, suffix } = repeat;
    let is_interval = text.starts_with('{');
    let is_lazy = suffix == Some('?') && (!is_interval || text.contains(','));
    if max.is_some_and(|max| max < min) {
        return refuse(text);
    } else if body.may_be_empty() && max != Some(1) {
        return refuse("a repeat of what may be empty");
    } else if matches!(body, Node::Repeat { is_lazy: inner, .. } if inner || is_lazy) {
        // Oniguruma merges the two, and not always into one that prefers the same matches.
        return refuse("a lazy repeat in or around another");
    }
    let node = Node::Repeat {
        body: Box::new(body),
        min,
        max,
        is_lazy,
    };
    let again = |min, max| Repeat {
        min,
        max,
        suffix: None,
    };
    match suffix {
        Some('+') if is_interval => repeated(node, again(1, None), "+"),
        Some('+') => Ok(Node::Atomic(Box::new(node))),
        Some(_) if !is_lazy => repeated(node, again(0, Some(1)), "?"),
        _ => Ok(node),
    }
}

/// The characters of `\s`, `\p{L}`, `[:alpha:]` and the like.
fn escaped_class(lexeme: Lexeme<'_>) -> Result<CharSet> {
    const POSIX: &str =
        "alnum alpha ascii blank cntrl digit graph lower print space upper xdigit word";
    let (name, is_negated) = match lexeme.token {
        RegexToken::Escape(letter @ ('s' | 'S')) => ("space", letter == 'S'),
        RegexToken::Escape(letter @ ('d' | 'D')) => ("digit", letter == 'D'),
        RegexToken::Escape(letter @ ('h' | 'H')) => ("xdigit", letter == 'H'),
        RegexToken::Escape(letter @ ('w' | 'W')) => ("word", letter == 'W'),
        RegexToken::Property(name, is_negated) => match name.strip_prefix('^') {
            Some(name) => (name, !is_negated),
            None => (name, is_negated),
        },
        RegexToken::Posix("punct") => ("posixpunct", false),
        RegexToken::Posix(name) if POSIX.split(' ').any(|known| known == name) => (name, false),
        _ => return refuse(lexeme.text),
    };
    Ok(named(name, lexeme.in_class)?.complement_if(is_negated))
}

fn named(name: &str, in_class: bool) -> Result<CharSet> {
    let Some(set) = property(name) else {
        return refuse(&format!("the property {name}"));
    };
    // Outside a class, Oniguruma looks word characters up in a table of Latin-1 that has six more.
    let bare = name.replace([' ', '-', '_'], "");
    let has_more = bare.eq_ignore_ascii_case("word") && !in_class;
    let more = if has_more { "²³¹¼½¾" } else { "" };
    Ok(set.union(&CharSet::of(more.chars())))
}
