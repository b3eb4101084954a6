//! Reading regexes: the one lexer that the engine and every file format share, and the parser that
//! makes a tree of its lexemes.

mod case;
mod lexer;
mod node;
mod parse;
mod set;
mod tables;

pub use lexer::{Dialect, Group, Lexeme, RegexToken, Repeat, escape, lexemes};
pub(crate) use node::Node;
pub(crate) use parse::{Unsupported, parse};
pub(crate) use set::{CODES, CharSet};
