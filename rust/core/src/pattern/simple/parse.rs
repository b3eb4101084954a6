//! Reading the simple part of Oniguruma's syntax. Anything else gives `None`.
//!
//! An *atom* matches one character: a literal, an escape, a class or `.`. It is only delimited
//! here, and Oniguruma says what it means. Atoms may be looked ahead for, and repeated: greedily,
//! possessively or in `(?>…)`. Groups may hold alternatives, be optional, or ignore the case of
//! ASCII letters. The only anchors are `$` and `\z`.

use super::sets::{MOST_ATOMS, TEXT_END};

/// This bounds the depth of recursion, both here and in matching.
const MOST_OPS: usize = 256;

#[derive(PartialEq)]
pub enum Op {
    Run(Run),
    /// One of a set of ASCII letters, in either case.
    Caseless(u64),
    Ahead {
        set: u64,
        is_wanted: bool,
    },
    /// Where each alternative starts, in order.
    Choice(Vec<usize>),
    Jump(usize),
    Done,
}

#[derive(PartialEq)]
pub struct Run {
    pub set: u64,
    pub min: usize,
    pub max: usize,
    pub gives_back: bool,
}

/// The ops, and the atom that each bit of their sets stands for.
pub fn parse(source: &str) -> Option<(Vec<Op>, Vec<String>)> {
    let mut parser = Parser {
        rest: source,
        ops: Vec::new(),
        atoms: Vec::new(),
    };
    parser.alternatives(false)?;
    let Parser {
        rest,
        mut ops,
        atoms,
    } = parser;
    ops.push(Op::Done);
    // A jump to the end is the end, which tells a run before it that it needn't give back.
    for at in (0..ops.len()).rev() {
        if matches!(ops[at], Op::Jump(to) if ops[to] == Op::Done) {
            ops[at] = Op::Done;
        }
    }
    rest.is_empty().then_some((ops, atoms))
}

struct Parser<'a> {
    rest: &'a str,
    ops: Vec<Op>,
    atoms: Vec<String>,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest
            .strip_prefix(prefix)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn push(&mut self, op: Op) -> Option<usize> {
        self.ops.push(op);
        (self.ops.len() < MOST_OPS).then_some(self.ops.len() - 1)
    }

    /// Reads up to a closing bracket, and gives the place of the `Choice`.
    fn alternatives(&mut self, ignores_case: bool) -> Option<usize> {
        // `Done` holds the places of the choice and its jumps, until their targets are known.
        let choice = self.push(Op::Done)?;
        let (mut starts, mut exits) = (Vec::new(), Vec::new());
        while starts.is_empty() || self.eat("|") {
            starts.push(self.ops.len());
            while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
                self.item(ignores_case)?;
            }
            exits.push(self.push(Op::Done)?);
        }
        self.ops[choice] = Op::Choice(starts);
        let end = self.ops.len();
        exits
            .into_iter()
            .for_each(|exit| self.ops[exit] = Op::Jump(end));
        Some(choice)
    }

    fn item(&mut self, ignores_case: bool) -> Option<()> {
        if self.eat("(?i:") {
            return self.group(true);
        }
        if self.eat("(?:") || !self.rest.starts_with("(?") && self.eat("(") {
            return self.group(ignores_case);
        }
        let op = if ignores_case {
            self.caseless()?
        } else if self.eat("(?>") {
            let run = Run {
                gives_back: false,
                ..self.run()?
            };
            self.eat(")").then_some(Op::Run(run))?
        } else if self.eat("(?=") {
            self.ahead(true)?
        } else if self.eat("(?!") {
            self.ahead(false)?
        } else if self.eat("$") {
            Op::Ahead {
                set: self.set(r"\n")? | TEXT_END,
                is_wanted: true,
            }
        } else if self.eat(r"\z") {
            Op::Ahead {
                set: TEXT_END,
                is_wanted: true,
            }
        } else {
            Op::Run(self.run()?)
        };
        self.push(op).map(drop)
    }

    fn group(&mut self, ignores_case: bool) -> Option<()> {
        let choice = self.alternatives(ignores_case)?;
        self.eat(")").then_some(())?;
        let end = self.ops.len();
        if self.eat("?")
            && let Op::Choice(starts) = &mut self.ops[choice]
        {
            starts.push(end);
        }
        Some(())
    }

    fn ahead(&mut self, is_wanted: bool) -> Option<Op> {
        let atom = self.atom()?;
        let set = self.set(atom)?;
        self.eat(")").then_some(Op::Ahead { set, is_wanted })
    }

    /// An ASCII literal, or a class of ASCII letters.
    fn caseless(&mut self) -> Option<Op> {
        let atom = self.atom()?;
        let letters = atom
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'));
        if letters
            .unwrap_or(atom)
            .bytes()
            .all(|byte| byte.is_ascii_alphabetic())
        {
            return self.set(&format!("(?i:{atom})")).map(Op::Caseless);
        }
        let set = self.set(atom).filter(|_| atom.len() == 1 && atom != ".")?;
        Some(Op::Run(Run {
            set,
            min: 1,
            max: 1,
            gives_back: false,
        }))
    }

    /// A sign left unread, as in `a+?`, `a{2}+` or `(ab)+`, is no atom, so the next item fails.
    fn run(&mut self) -> Option<Run> {
        let atom = self.atom()?;
        let repeats = [("?", 0, 1), ("*", 0, usize::MAX), ("+", 1, usize::MAX)];
        let (min, max, gives_back) = match repeats.into_iter().find(|(sign, ..)| self.eat(sign)) {
            Some((_, min, max)) => (min, max, !self.eat("+")),
            None if self.eat("{") => self.bounds().map(|(min, max)| (min, max, true))?,
            None => (1, 1, false),
        };
        // Oniguruma skips ahead by rules of its own where `.*` is.
        let set = self.set(atom).filter(|_| atom != "." || max == 1)?;
        Some(Run {
            set,
            min,
            max,
            gives_back,
        })
    }

    fn bounds(&mut self) -> Option<(usize, usize)> {
        let (inside, rest) = self.rest.split_once('}')?;
        self.rest = rest;
        let number = |digits: &str| digits.parse().ok().filter(|_| !digits.starts_with('+'));
        let (min, max) = inside.split_once(',').unwrap_or((inside, inside));
        let (min, max) = (
            number(min)?,
            if max.is_empty() {
                usize::MAX
            } else {
                number(max)?
            },
        );
        (min <= max).then_some((min, max))
    }

    fn atom(&mut self) -> Option<&'a str> {
        let length = match self.rest.chars().next()? {
            '\\' => escape_length(self.rest)?,
            '[' => class_length(self.rest)?,
            ']' | '(' | ')' | '{' | '}' | '|' | '?' | '*' | '+' | '^' | '$' => return None,
            literal => literal.len_utf8(),
        };
        let (atom, rest) = self.rest.split_at(length);
        self.rest = rest;
        Some(atom)
    }

    fn set(&mut self, atom: &str) -> Option<u64> {
        let bit = self
            .atoms
            .iter()
            .position(|known| known == atom)
            .unwrap_or_else(|| {
                self.atoms.push(atom.to_owned());
                self.atoms.len() - 1
            });
        (bit < MOST_ATOMS).then(|| 1 << bit)
    }
}

/// The length of the escape that `text` starts with, if it stands for one whole character.
fn escape_length(text: &str) -> Option<usize> {
    let is_hex = |digits: &[u8]| !digits.is_empty() && digits.iter().all(u8::is_ascii_hexdigit);
    let is_character = |digits: &str| {
        is_hex(digits.as_bytes())
            && u32::from_str_radix(digits, 16).is_ok_and(|code| char::from_u32(code).is_some())
    };
    let in_braces = || Some(text[3..].split_once('}')?.0);
    match text.as_bytes()[1..] {
        [b'p' | b'P', b'{', ..] => in_braces()
            .filter(|name| {
                name.bytes()
                    .all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
            })
            .map(|name| name.len() + 4),
        [b'x', b'{', ..] => in_braces()
            .filter(|code| is_character(code))
            .map(|code| code.len() + 4),
        [b'x', b'0'..=b'7', low, ..] if is_hex(&[low]) => Some(4),
        [b'u', ..] => text.get(2..6).filter(|code| is_character(code)).map(|_| 6),
        [kind, ..] if b"sSdDwWhHrntfv ".contains(&kind) || kind.is_ascii_punctuation() => Some(2),
        _ => None,
    }
}

/// The length of the class that `text` starts with. Classes nest.
fn class_length(text: &str) -> Option<usize> {
    let (mut length, mut depth) = (0, 0);
    while length == 0 || depth > 0 {
        let rest = &text[length..];
        // A leading `]` is a literal, and `[:` may start a POSIX bracket.
        if ["[]", "[^]", "[:"]
            .iter()
            .any(|start| rest.starts_with(start))
        {
            return None;
        }
        let next = rest.chars().next()?;
        depth += isize::from(next == '[') - isize::from(next == ']');
        length += if next == '\\' {
            escape_length(rest)?
        } else {
            next.len_utf8()
        };
    }
    Some(length)
}
