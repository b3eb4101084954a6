//! From a valid regex in Oniguruma's syntax to a tree.
//!
//! It refuses what no finite automaton can do, such as back-references, and the corners where
//! Oniguruma's reading is a quirk of its own. Oniguruma then runs the regex.

use super::tables::{Fold, case_folds, property};
use super::{CharSet, Dialect, Group, Lexeme, RegexToken, Repeat, lexemes};

/// These bound the depth of recursion, and the time that reading takes.
const MAX_DEPTH: usize = 40;
const MAX_BYTES: usize = 1 << 14;

/// What a regex has that can't be compiled, as a noun phrase.
#[derive(Debug)]
pub struct Unsupported(String);

impl Unsupported {
    pub fn new(what: &str) -> Self {
        Self(what.into())
    }

    /// Says why the regex `source` is slow.
    pub fn explain(&self, source: &str) -> String {
        format!(
            "the pattern {source:?} runs on Oniguruma, since it has {}",
            self.0
        )
    }
}

type Result<T> = std::result::Result<T, Unsupported>;

fn refuse<T>(what: &str) -> Result<T> {
    Err(Unsupported::new(what))
}

/// A part of a regex. Anchors are spelled out as look-around.
#[derive(Clone, Debug)]
pub enum Node {
    Char(CharSet),
    Sequence(Vec<Node>),
    /// The first alternative that lets the whole regex match.
    Choice(Vec<Node>),
    Repeat {
        body: Box<Node>,
        min: u32,
        max: Option<u32>,
        is_lazy: bool,
    },
    Atomic(Box<Node>),
    Ahead {
        body: Box<Node>,
        is_negated: bool,
    },
    Behind {
        set: CharSet,
        is_negated: bool,
    },
    /// `\G`
    SearchStart,
}

impl Node {
    pub fn literal(text: &str) -> Self {
        Self::Sequence(
            text.chars()
                .map(|only| Self::Char(CharSet::of([only])))
                .collect(),
        )
    }

    /// One or more of it.
    pub fn run(self) -> Self {
        Self::Repeat {
            body: Box::new(self),
            min: 1,
            max: None,
            is_lazy: false,
        }
    }

    pub fn may_be_empty(&self) -> bool {
        match self {
            Self::Char(_) => false,
            Self::Sequence(parts) => parts.iter().all(Self::may_be_empty),
            Self::Choice(parts) => parts.iter().any(Self::may_be_empty),
            Self::Repeat { body, min, .. } => *min == 0 || body.may_be_empty(),
            Self::Atomic(body) => body.may_be_empty(),
            Self::Ahead { .. } | Self::Behind { .. } | Self::SearchStart => true,
        }
    }

    fn ahead(self, is_negated: bool) -> Self {
        Self::Ahead {
            body: Box::new(self),
            is_negated,
        }
    }

    /// The characters that it matches, if it always takes exactly one.
    fn as_set(&self) -> Option<CharSet> {
        match self {
            Self::Char(set) => Some(set.clone()),
            Self::Choice(parts) => parts.iter().try_fold(CharSet::default(), |all, part| {
                Some(all.union(&part.as_set()?))
            }),
            _ => None,
        }
    }

    /// Whether every match may start with `.*` or the like. Oniguruma then tries only some places.
    fn starts_with_any_run(&self) -> bool {
        match self {
            Self::Sequence(parts) => {
                let optional = parts.iter().take_while(|part| part.may_be_empty()).count();
                parts
                    .iter()
                    .take(optional + 1)
                    .any(Self::starts_with_any_run)
            }
            Self::Choice(parts) => parts.iter().all(Self::starts_with_any_run),
            Self::Repeat { body, max, .. } => match &**body {
                Self::Char(set) => {
                    max.is_none() && set.union(&CharSet::of(['\n'])) == CharSet::all()
                }
                body => body.starts_with_any_run(),
            },
            Self::Atomic(body) => body.starts_with_any_run(),
            _ => false,
        }
    }
}

pub fn parse(source: &str) -> Result<Node> {
    if source.len() > MAX_BYTES {
        return refuse("too many characters");
    }
    let lexemes: Vec<_> = lexemes(source, Dialect::Oniguruma).collect();
    let mut parser = Parser {
        rest: &lexemes,
        last_caseless: CharSet::default(),
    };
    let tree = parser.choice(Scope::default())?;
    if !parser.rest.is_empty() {
        return refuse("an unmatched bracket");
    }
    if tree.starts_with_any_run() && lexemes.iter().any(|lexeme| lexeme.token == RegexToken::Dot) {
        return refuse("a leading .*");
    }
    Ok(tree)
}

/// What holds inside a group.
#[derive(Clone, Copy, Default)]
struct Scope {
    ignores_case: bool,
    dot_takes_newline: bool,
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
        let behind = |set, is_negated| Node::Behind { set, is_negated };
        Ok(match lexeme.token {
            RegexToken::Char(only) | RegexToken::CodePoint(only) => self.literal(only, scope)?,
            RegexToken::OpenClass(is_negated) => {
                let mut set = self.class(scope)?;
                if scope.ignores_case {
                    set = in_any_case(&set, is_negated)?;
                }
                Node::Char(set.complement_if(is_negated))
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
                let more = [
                    Node::Char(newline().complement()),
                    Node::Sequence(vec![any(), any()]),
                ];
                Node::Choice(more.into()).ahead(true)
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

    fn literal(&mut self, character: char, scope: Scope) -> Result<Node> {
        let before = std::mem::take(&mut self.last_caseless);
        let set = CharSet::of([character]);
        if !scope.ignores_case {
            return Ok(Node::Char(set));
        }
        let first = in_any_case(&set, false)?;
        if ligatures(&before, &first).next().is_some() {
            return refuse(FOLDS_TO_SEVERAL);
        }
        self.last_caseless = first.clone();
        // Oniguruma takes two letters together if one character may stand for both.
        if let [next, rest @ ..] = self.rest
            && let RegexToken::Char(next @ ..'\u{80}') = next.token
            && !matches!(
                rest.first().map(|after| after.token),
                Some(RegexToken::Repeat(_))
            )
            && let second = in_any_case(&CharSet::of([next]), false)?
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
            // Oniguruma folds case by other rules there.
            Group::Behind(_)
                if scope.ignores_case
                    || inside.iter().any(|lexeme| lexeme.text.starts_with("(?")) =>
            {
                return refuse("flags in a look-behind");
            }
            Group::Behind(is_negated) => match body.as_set() {
                Some(set) => Node::Behind { set, is_negated },
                None => return refuse("a look-behind for other than one character"),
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
            if matches!(
                self.peek(),
                Some(RegexToken::CloseClass | RegexToken::Intersection)
            ) {
                return Ok(CharSet::new(ranges));
            }
        }
    }
}

fn only_or(mut parts: Vec<Node>, join: fn(Vec<Node>) -> Node) -> Node {
    if parts.len() == 1 {
        parts.remove(0)
    } else {
        join(parts)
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
    let is_word = name
        .replace([' ', '-', '_'], "")
        .eq_ignore_ascii_case("word");
    let more = if is_word && !in_class {
        "²³¹¼½¾"
    } else {
        ""
    };
    Ok(set.union(&CharSet::of(more.chars())))
}

const FOLDS_TO_SEVERAL: &str = "ignored case where one letter may match two, as ß does ss";

/// `set` with its members' other cases. A class that `is_negated` never matches two characters.
fn in_any_case(set: &CharSet, is_negated: bool) -> Result<CharSet> {
    let mut others = Vec::new();
    for fold in case_folds().iter().filter(|fold| set.contains(fold.from)) {
        match fold.to[..] {
            [other] => others.push(other),
            _ if is_negated => {}
            _ => return refuse(FOLDS_TO_SEVERAL),
        }
    }
    Ok(set.union(&CharSet::of(others)))
}

/// The characters that match several, of which the first two are in these sets.
fn ligatures(first: &CharSet, second: &CharSet) -> impl Iterator<Item = &'static Fold> {
    let starts_so = |fold: &&Fold| matches!(fold.to[..], [one, two, ..] if first.contains(one) && second.contains(two));
    case_folds().iter().filter(starts_so)
}
