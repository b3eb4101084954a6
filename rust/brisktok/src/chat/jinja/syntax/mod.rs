//! A template's source, read into a tree.

mod expressions;
mod lexer;
mod parser;
mod scopes;
mod statements;
mod tree;

pub use scopes::Variables;
pub use tree::*;

use brisktok_core::{Error, Result};

/// A template that is ready to render.
pub struct ParsedTemplate {
    pub body: Vec<Statement>,
    pub variables: Variables,
    /// Its source, and then its strings without their escapes, each after a NUL.
    pub literals: String,
    pub has_generation_blocks: bool,
}

impl ParsedTemplate {
    pub fn parse(source: &str) -> Result<Self> {
        parser::TagParser::new(lexer::tokens(source)?).program(source)
    }
}

fn syntax_error(line: u32, message: impl Into<String>) -> Error {
    Error::malformed(message).at(format_args!("line {line}"))
}
