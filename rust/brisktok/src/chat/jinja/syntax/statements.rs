//! Text and tags.

use brisktok_core::Result;

use super::expressions;
use super::lexer::TagToken;
use super::parser::{Enclosing, TagParser};
use super::{
    Action, Argument, AssignTarget, Expr, For, Macro, Parameter, ScopedBody, Statement,
    syntax_error,
};
use crate::chat::jinja::unsupported;

/// What is assigned to, before its scope is known.
enum TargetNames {
    Name(String),
    Unpack(Vec<TargetNames>),
}

impl TargetNames {
    fn bind(&self, mention: &mut impl FnMut(&str) -> usize) -> AssignTarget {
        match self {
            Self::Name(name) => AssignTarget::Variable(mention(name)),
            Self::Unpack(parts) => {
                AssignTarget::Unpack(parts.iter().map(|p| p.bind(mention)).collect())
            }
        }
    }
}

/// Statements up to the name of one of the tags `ends`, or with none to the template's end.
pub fn statements(parser: &mut TagParser, ends: &[&str]) -> Result<Vec<Statement>> {
    let mut body = Vec::new();
    loop {
        let line = parser.line();
        let token = parser.peek(0).clone();
        parser.advance();
        let action = match token {
            TagToken::Text(text) => Action::Text(text),
            TagToken::Symbol("{{") => {
                let value = expressions::tuple(parser, expressions::choice)?;
                parser.expect("}}")?;
                Action::Print(value)
            }
            TagToken::Symbol(_) if parser.is_at(ends) => return Ok(body),
            TagToken::Symbol(_) => {
                let action = parser.nested(tag)?;
                parser.expect("%}")?;
                action
            }
            _ if ends.is_empty() => return Ok(body),
            _ => return Err(parser.expected(ends[ends.len() - 1])),
        };
        body.push(Statement { line, action });
    }
}

/// The rest of a tag's opening, and the statements that it holds.
fn body(parser: &mut TagParser, place: Enclosing, ends: &[&str]) -> Result<Vec<Statement>> {
    parser.eat(":");
    parser.expect("%}")?;
    parser.statements_in(place, ends)
}

/// A body in a scope of its own, through the name of its end tag.
fn block(parser: &mut TagParser, place: Enclosing, end: &str) -> Result<ScopedBody> {
    let scope = parser.scopes().open();
    let body = body(parser, place, &[end])?;
    parser.scopes().close();
    parser.advance();
    Ok(ScopedBody { scope, body })
}

fn tag(parser: &mut TagParser) -> Result<Action> {
    let line = parser.line();
    match parser.name()?.as_str() {
        "if" => conditional(parser),
        "for" => for_loop(parser),
        "set" => assignment(parser),
        "with" => with(parser),
        "print" => expressions::expression(parser).map(Action::Print),
        "filter" => captured(parser, true, "endfilter").map(Action::Print),
        "call" => call_block(parser),
        "macro" => {
            let name = parser.name()?;
            let target = AssignTarget::Variable(parser.assign(&name));
            let mut definition = signature(parser, name)?;
            macro_body(parser, &mut definition, "endmacro")?;
            Ok(Action::Set(target, Expr::Macro(definition)))
        }
        "generation" => {
            parser.note_generation_block();
            let block = block(parser, Enclosing::default(), "endgeneration")?;
            Ok(Action::Generation(block))
        }
        "break" if parser.place().in_loop => Ok(Action::Break),
        "continue" if parser.place().in_loop => Ok(Action::Continue),
        name @ ("block" | "extends" | "include" | "import" | "from" | "autoescape") => {
            Err(unsupported(format_args!("the tag {name}")).at(format_args!("line {line}")))
        }
        name => Err(syntax_error(line, format!("unexpected tag {name}"))),
    }
}

fn conditional(parser: &mut TagParser) -> Result<Action> {
    let place = Enclosing {
        in_if: true,
        ..parser.place()
    };
    let mut branches = Vec::new();
    while branches.is_empty() || parser.eat("elif") {
        let condition = expressions::tuple(parser, expressions::or)?;
        let body = body(parser, place, &["elif", "else", "endif"])?;
        branches.push((condition, body));
    }
    let otherwise = match parser.eat("else") {
        true => body(parser, place, &["endif"])?,
        false => Vec::new(),
    };
    parser.advance();
    Ok(Action::If(branches, otherwise))
}

fn pattern(parser: &mut TagParser) -> Result<TargetNames> {
    let mut parts = Vec::new();
    loop {
        let part = if parser.eat("(") {
            let inner = parser.nested(pattern)?;
            parser.expect(")")?;
            inner
        } else {
            TargetNames::Name(parser.name()?)
        };
        if parts.is_empty() && !parser.sees(0, ",") {
            return Ok(part);
        }
        parts.push(part);
        if !parser.eat(",") || parser.is_at(&["in", "=", ")"]) {
            return Ok(TargetNames::Unpack(parts));
        }
    }
}

fn for_loop(parser: &mut TagParser) -> Result<Action> {
    let pattern = pattern(parser)?;
    parser.expect("in")?;
    let items = expressions::tuple(parser, expressions::or)?;
    let mut condition = None;
    if parser.eat("if") {
        parser.scopes().open();
        let target = pattern.bind(&mut |name| parser.scopes().parameter(name));
        condition = Some((target, expressions::expression(parser)?));
        parser.scopes().close();
    }
    if parser.sees(0, "recursive") {
        return Err(unsupported("a recursive loop").at(format_args!("line {}", parser.line())));
    }
    let scope = parser.scopes().open();
    let target = pattern.bind(&mut |name| parser.scopes().parameter(name));
    let state = parser.scopes().parameter("loop");
    let place = Enclosing {
        in_loop: true,
        ..parser.place()
    };
    let body = body(parser, place, &["else", "endfor"])?;
    parser.scopes().close();
    let has_else = parser.name()? == "else";
    let otherwise = has_else.then(|| block(parser, parser.place(), "endfor"));
    Ok(Action::For(Box::new(For {
        target,
        items,
        condition,
        state,
        block: ScopedBody { scope, body },
        otherwise: otherwise.transpose()?,
    })))
}

fn assignment(parser: &mut TagParser) -> Result<Action> {
    if parser.sees(1, ".") {
        let namespace = parser.name()?;
        parser.advance();
        let target = AssignTarget::Attribute(parser.scopes().read(&namespace), parser.name()?);
        return Ok(Action::Set(target, assigned_value(parser)?));
    }
    let pattern = pattern(parser)?;
    let value = assigned_value(parser)?;
    let target = pattern.bind(&mut |name| parser.assign(name));
    Ok(Action::Set(target, value))
}

fn assigned_value(parser: &mut TagParser) -> Result<Expr> {
    match parser.eat("=") {
        true => expressions::tuple(parser, expressions::choice),
        false => captured(parser, false, "endset"),
    }
}

/// What a block prints, through the filters in its tag.
fn captured(parser: &mut TagParser, starts_with_filter: bool, end: &str) -> Result<Expr> {
    let mut filters = Vec::new();
    while (starts_with_filter && filters.is_empty()) || parser.eat("|") {
        filters.push(expressions::filter(parser, Expr::None)?);
    }
    let mut value = Expr::Captured(block(parser, Enclosing::default(), end)?);
    for mut filter in filters {
        parser.deepen()?;
        if let Expr::Filter(applied) = &mut filter {
            applied.value = value;
        }
        value = filter;
    }
    Ok(value)
}

fn with(parser: &mut TagParser) -> Result<Action> {
    let mut given = Vec::new();
    while !parser.sees(0, "%}") && (given.is_empty() || parser.eat(",")) {
        let pattern = pattern(parser)?;
        parser.expect("=")?;
        given.push((pattern, expressions::expression(parser)?));
    }
    let scope = parser.scopes().open();
    let mut parameter = |name: &str| parser.scopes().parameter(name);
    let bound = given.into_iter();
    let bound = bound.map(|(pattern, value)| (pattern.bind(&mut parameter), value));
    let assignments = bound.collect();
    let body = body(parser, parser.place(), &["endwith"])?;
    parser.scopes().close();
    parser.advance();
    Ok(Action::With(assignments, ScopedBody { scope, body }))
}

/// A macro with no body yet. Its scope is left open.
fn signature(parser: &mut TagParser, name: String) -> Result<Box<Macro>> {
    let mut definition = Box::new(Macro {
        name,
        ..Macro::default()
    });
    definition.block.scope = parser.scopes().open();
    if parser.eat("(") {
        definition.parameters = parser.listed(")", |parser| {
            let name = parser.name()?;
            let variable = parser.scopes().parameter(&name);
            let default = parser.eat("=").then(|| expressions::expression(parser));
            Ok(Parameter {
                name,
                variable,
                default: default.transpose()?,
            })
        })?;
    }
    Ok(definition)
}

fn macro_body(parser: &mut TagParser, definition: &mut Macro, end: &str) -> Result<()> {
    let first = parser.scopes().mention_count();
    definition.block.body = body(parser, Enclosing::default(), &[end])?;
    let mut implied = |name: &str| {
        let is_declared = definition.parameters.iter().any(|each| each.name == name);
        let is_implied = !is_declared && parser.scopes().is_mentioned_since(first, name);
        is_implied.then(|| parser.scopes().parameter(name))
    };
    definition.varargs = implied("varargs");
    definition.kwargs = implied("kwargs");
    definition.caller = implied("caller");
    parser.scopes().close();
    parser.advance();
    Ok(())
}

fn call_block(parser: &mut TagParser) -> Result<Action> {
    let mut caller = signature(parser, "caller".to_owned())?;
    // The call stands between the caller's parameters and its body, but is outside its scope.
    parser.scopes().close();
    let Expr::Call(callee, mut arguments) = expressions::expression(parser)? else {
        return Err(syntax_error(parser.line(), "expected a call"));
    };
    parser.scopes().reopen(caller.block.scope);
    macro_body(parser, &mut caller, "endcall")?;
    arguments.push(Argument::Named("caller".to_owned(), Expr::Macro(caller)));
    Ok(Action::Print(Expr::Call(callee, arguments)))
}
