//! Text and tags.

use brisktok_core::Result;

use super::lexer::Token;
use super::parser::{Parser, Place};
use super::{
    Action, Argument, Block, Expr, For, Macro, Parameter, Statement, Target, syntax_error,
};
use crate::chat::jinja::unsupported;

/// What is assigned to, before its scope is known.
enum Pattern {
    Name(String),
    Unpack(Vec<Pattern>),
}

impl Pattern {
    fn bind(&self, mention: &mut impl FnMut(&str) -> usize) -> Target {
        match self {
            Self::Name(name) => Target::Variable(mention(name)),
            Self::Unpack(parts) => Target::Unpack(parts.iter().map(|p| p.bind(mention)).collect()),
        }
    }
}

impl Parser {
    /// Statements up to the name of one of the tags `ends`, or with none to the template's end.
    pub fn statements(&mut self, ends: &[&str]) -> Result<Vec<Statement>> {
        let mut body = Vec::new();
        loop {
            let line = self.line();
            let token = self.peek(0).clone();
            self.advance();
            let action = match token {
                Token::Text(text) => Action::Text(text),
                Token::Symbol("{{") => {
                    let value = self.tuple(Self::choice)?;
                    self.expect("}}")?;
                    Action::Print(value)
                }
                Token::Symbol(_) if self.is_at(ends) => return Ok(body),
                Token::Symbol(_) => {
                    let action = self.nested(Self::tag)?;
                    self.expect("%}")?;
                    action
                }
                _ => return ends.last().map_or(Ok(body), |end| Err(self.expected(end))),
            };
            body.push(Statement { line, action });
        }
    }

    /// The rest of a tag's opening, and the statements that it holds.
    fn body(&mut self, place: Place, ends: &[&str]) -> Result<Vec<Statement>> {
        self.eat(":");
        self.expect("%}")?;
        let outside = std::mem::replace(&mut self.place, place);
        let body = self.statements(ends);
        self.place = outside;
        body
    }

    /// A body in a scope of its own, through the name of its end tag.
    fn block(&mut self, place: Place, end: &str) -> Result<Block> {
        let scope = self.scopes.open();
        let body = self.body(place, &[end])?;
        self.scopes.close();
        self.advance();
        Ok(Block { scope, body })
    }

    fn tag(&mut self) -> Result<Action> {
        let line = self.line();
        match self.name()?.as_str() {
            "if" => self.conditional(),
            "for" => self.for_loop(),
            "set" => self.assignment(),
            "with" => self.with(),
            "print" => self.expression().map(Action::Print),
            "filter" => self.captured(true, "endfilter").map(Action::Print),
            "call" => self.call_block(),
            "macro" => {
                let name = self.name()?;
                let target = Target::Variable(self.scopes.assign(&name, self.place.in_if));
                let mut definition = self.signature(name)?;
                self.macro_body(&mut definition, "endmacro")?;
                Ok(Action::Set(target, Expr::Macro(definition)))
            }
            "generation" => {
                self.has_generation_blocks = true;
                let block = self.block(Place::default(), "endgeneration")?;
                Ok(Action::Generation(block))
            }
            "break" if self.place.in_loop => Ok(Action::Break),
            "continue" if self.place.in_loop => Ok(Action::Continue),
            name @ ("block" | "extends" | "include" | "import" | "from" | "autoescape") => {
                Err(unsupported(format_args!("the tag {name}")).at(format_args!("line {line}")))
            }
            name => Err(syntax_error(line, format!("unexpected tag {name}"))),
        }
    }

    fn conditional(&mut self) -> Result<Action> {
        let place = Place {
            in_if: true,
            ..self.place
        };
        let mut branches = Vec::new();
        while branches.is_empty() || self.eat("elif") {
            let condition = self.tuple(Self::or)?;
            branches.push((condition, self.body(place, &["elif", "else", "endif"])?));
        }
        let otherwise = match self.eat("else") {
            true => self.body(place, &["endif"])?,
            false => Vec::new(),
        };
        self.advance();
        Ok(Action::If(branches, otherwise))
    }

    fn pattern(&mut self) -> Result<Pattern> {
        let mut parts = Vec::new();
        loop {
            let part = if self.eat("(") {
                let inner = self.nested(Self::pattern)?;
                self.expect(")")?;
                inner
            } else {
                Pattern::Name(self.name()?)
            };
            if parts.is_empty() && !self.sees(0, ",") {
                return Ok(part);
            }
            parts.push(part);
            if !self.eat(",") || self.is_at(&["in", "=", ")"]) {
                return Ok(Pattern::Unpack(parts));
            }
        }
    }

    fn for_loop(&mut self) -> Result<Action> {
        let pattern = self.pattern()?;
        self.expect("in")?;
        let items = self.tuple(Self::or)?;
        let mut condition = None;
        if self.eat("if") {
            self.scopes.open();
            let target = pattern.bind(&mut |name| self.scopes.parameter(name));
            condition = Some((target, self.expression()?));
            self.scopes.close();
        }
        if self.sees(0, "recursive") {
            return Err(unsupported("a recursive loop").at(format_args!("line {}", self.line())));
        }
        let scope = self.scopes.open();
        let target = pattern.bind(&mut |name| self.scopes.parameter(name));
        let state = self.scopes.parameter("loop");
        let place = Place {
            in_loop: true,
            ..self.place
        };
        let body = self.body(place, &["else", "endfor"])?;
        self.scopes.close();
        let has_else = self.name()? == "else";
        let otherwise = has_else.then(|| self.block(self.place, "endfor"));
        Ok(Action::For(Box::new(For {
            target,
            items,
            condition,
            state,
            block: Block { scope, body },
            otherwise: otherwise.transpose()?,
        })))
    }

    fn assignment(&mut self) -> Result<Action> {
        if self.sees(1, ".") {
            let namespace = self.name()?;
            self.advance();
            let target = Target::Attribute(self.scopes.read(&namespace), self.name()?);
            return Ok(Action::Set(target, self.assigned_value()?));
        }
        let pattern = self.pattern()?;
        let value = self.assigned_value()?;
        let target = pattern.bind(&mut |name| self.scopes.assign(name, self.place.in_if));
        Ok(Action::Set(target, value))
    }

    fn assigned_value(&mut self) -> Result<Expr> {
        match self.eat("=") {
            true => self.tuple(Self::choice),
            false => self.captured(false, "endset"),
        }
    }

    /// What a block prints, through the filters in its tag.
    fn captured(&mut self, starts_with_filter: bool, end: &str) -> Result<Expr> {
        let mut filters = Vec::new();
        while (starts_with_filter && filters.is_empty()) || self.eat("|") {
            filters.push(self.filter(Expr::None)?);
        }
        let mut value = Expr::Captured(self.block(Place::default(), end)?);
        for mut filter in filters {
            self.deepen()?;
            if let Expr::Filter(applied) = &mut filter {
                applied.value = value;
            }
            value = filter;
        }
        Ok(value)
    }

    fn with(&mut self) -> Result<Action> {
        let mut given = Vec::new();
        while !self.sees(0, "%}") && (given.is_empty() || self.eat(",")) {
            let pattern = self.pattern()?;
            self.expect("=")?;
            given.push((pattern, self.expression()?));
        }
        let scope = self.scopes.open();
        let mut parameter = |name: &str| self.scopes.parameter(name);
        let bound = given.into_iter();
        let bound = bound.map(|(pattern, value)| (pattern.bind(&mut parameter), value));
        let assignments = bound.collect();
        let body = self.body(self.place, &["endwith"])?;
        self.scopes.close();
        self.advance();
        Ok(Action::With(assignments, Block { scope, body }))
    }

    /// A macro with no body yet. Its scope is left open.
    fn signature(&mut self, name: String) -> Result<Box<Macro>> {
        let scope = self.scopes.open();
        let mut parameters = Vec::new();
        if self.eat("(") {
            parameters = self.listed(")", |parser| {
                let name = parser.name()?;
                Ok(Parameter {
                    variable: parser.scopes.parameter(&name),
                    default: parser.eat("=").then(|| parser.expression()).transpose()?,
                    name,
                })
            })?;
        }
        Ok(Box::new(Macro {
            name,
            parameters,
            varargs: None,
            kwargs: None,
            caller: None,
            block: Block {
                scope,
                body: Vec::new(),
            },
        }))
    }

    fn macro_body(&mut self, definition: &mut Macro, end: &str) -> Result<()> {
        let first = self.scopes.mention_count();
        definition.block.body = self.body(Place::default(), &[end])?;
        let mut implied = |name: &str| {
            let is_declared = definition.parameters.iter().any(|each| each.name == name);
            let is_implied = !is_declared && self.scopes.is_mentioned_since(first, name);
            is_implied.then(|| self.scopes.parameter(name))
        };
        definition.varargs = implied("varargs");
        definition.kwargs = implied("kwargs");
        definition.caller = implied("caller");
        self.scopes.close();
        self.advance();
        Ok(())
    }

    fn call_block(&mut self) -> Result<Action> {
        let mut caller = self.signature("caller".to_owned())?;
        // The call stands between the caller's parameters and its body, but is outside its scope.
        self.scopes.close();
        let Expr::Call(callee, mut arguments) = self.expression()? else {
            return Err(syntax_error(self.line(), "expected a call"));
        };
        self.scopes.reopen(caller.block.scope);
        self.macro_body(&mut caller, "endcall")?;
        arguments.push(Argument::Named("caller".to_owned(), Expr::Macro(caller)));
        Ok(Action::Print(Expr::Call(callee, arguments)))
    }
}
