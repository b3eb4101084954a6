//! Reading regexes: the one lexer that the engine and every file format share.

mod lexer;

pub use lexer::{Dialect, Group, Lexeme, Repeat, Token, escape, lexemes};
