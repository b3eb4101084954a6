//! The parser's place in the tokens, and its limit on nesting.

use brisktok_core::{Error, Result};

use super::lexer::TagToken;
use super::scopes::Scopes;
use super::statements;
use super::{Mention, ParsedTemplate, Statement, syntax_error};

/// How deep the tree may get, which bounds the stack of parsing, rendering and dropping it.
const MAX_NESTING: usize = 100;

pub struct TagParser {
    tokens: Vec<(TagToken, u32)>,
    at: usize,
    nesting: usize,
    deepest: usize,
    scopes: Scopes,
    place: Enclosing,
    has_generation_blocks: bool,
}

/// What the statement being read is inside of.
#[derive(Clone, Copy, Default)]
pub struct Enclosing {
    pub in_if: bool,
    pub in_loop: bool,
}

impl TagParser {
    /// The last token must be [`TagToken::End`].
    pub fn new(tokens: Vec<(TagToken, u32)>) -> Self {
        Self {
            tokens,
            at: 0,
            nesting: 0,
            deepest: 0,
            scopes: Scopes::new(),
            place: Enclosing::default(),
            has_generation_blocks: false,
        }
    }

    pub fn program(mut self, source: &str) -> Result<ParsedTemplate> {
        let body = statements::statements(&mut self, &[])?;
        let literals = self.tokens.iter().flat_map(|(token, _)| match token {
            TagToken::Str(text) => ["\0", text],
            _ => ["", ""],
        });
        Ok(ParsedTemplate {
            body,
            literals: [source].into_iter().chain(literals).collect(),
            variables: self.scopes.finish(),
            has_generation_blocks: self.has_generation_blocks,
        })
    }

    pub fn scopes(&mut self) -> &mut Scopes {
        &mut self.scopes
    }

    pub fn place(&self) -> Enclosing {
        self.place
    }

    /// Statements up to one of the tags `ends`, read as being inside `place`.
    pub fn statements_in(&mut self, place: Enclosing, ends: &[&str]) -> Result<Vec<Statement>> {
        let outside = std::mem::replace(&mut self.place, place);
        let body = statements::statements(self, ends);
        self.place = outside;
        body
    }

    /// Mentions a name as assigned in the present scope.
    pub fn assign(&mut self, name: &str) -> Mention {
        self.scopes.assign(name, self.place.in_if)
    }

    pub fn note_generation_block(&mut self) {
        self.has_generation_blocks = true;
    }

    pub fn peek(&self, ahead: usize) -> &TagToken {
        let token = self.tokens.get(self.at + ahead);
        token.map_or(&TagToken::End, |(token, _)| token)
    }

    pub fn line(&self) -> u32 {
        self.tokens[self.at].1
    }

    pub fn advance(&mut self) {
        self.at = (self.at + 1).min(self.tokens.len() - 1);
    }

    /// Whether the token `ahead` of the next is this symbol or name.
    pub fn sees(&self, ahead: usize, word: &str) -> bool {
        match self.peek(ahead) {
            TagToken::Symbol(symbol) => *symbol == word,
            TagToken::Name(name) => name == word,
            _ => false,
        }
    }

    pub fn is_at(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.sees(0, word))
    }

    pub fn eat(&mut self, word: &str) -> bool {
        let is_next = self.sees(0, word);
        if is_next {
            self.advance();
        }
        is_next
    }

    pub fn expect(&mut self, word: &str) -> Result<()> {
        match self.eat(word) {
            true => Ok(()),
            false => Err(self.expected(word)),
        }
    }

    pub fn name(&mut self) -> Result<String> {
        let TagToken::Name(name) = self.peek(0).clone() else {
            return Err(self.expected("a name"));
        };
        self.advance();
        Ok(name)
    }

    pub fn expected(&self, what: &str) -> Error {
        let found = match self.peek(0) {
            TagToken::Name(name) => name,
            TagToken::Symbol(symbol) => *symbol,
            TagToken::End => "the end",
            TagToken::Text(_) | TagToken::Str(_) => "text",
            TagToken::Int(_) | TagToken::Float(_) => "a number",
        };
        syntax_error(self.line(), format!("expected {what}, but found {found}"))
    }

    /// Items with commas between them, and perhaps after them, through `closer`.
    pub fn listed<T>(
        &mut self,
        closer: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(closer) {
            items.push(item(self)?);
            if !self.sees(0, closer) {
                self.expect(",")?;
            }
        }
        Ok(items)
    }

    /// Counts a node that is put above all that the innermost [`Self::nested`] has read so far.
    pub fn deepen(&mut self) -> Result<()> {
        self.deepest += 1;
        if self.deepest > MAX_NESTING {
            let message = format!("it is nested more than {MAX_NESTING} deep");
            return Err(Error::limit(message).at(format_args!("line {}", self.line())));
        }
        Ok(())
    }

    /// Reads something that is a level further down.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let deepest_beside = std::mem::replace(&mut self.deepest, self.nesting);
        self.deepen()?;
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        self.deepest = self.deepest.max(deepest_beside);
        parsed
    }
}
