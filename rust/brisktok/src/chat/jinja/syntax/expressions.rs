//! Expressions, from the loosest operator to the tightest.

use brisktok_core::Result;

use super::lexer::TagToken;
use super::parser::TagParser;
use super::{Applied, Argument, Arithmetic, Comparison, Expr};
use crate::chat::jinja::builtins::{filter_named, may_be_method, test_named};

type GrammarRule = fn(&mut TagParser) -> Result<Expr>;

const COMPARISONS: [(&str, Comparison); 7] = [
    ("==", Comparison::Equal),
    ("!=", Comparison::NotEqual),
    ("<", Comparison::Less),
    ("<=", Comparison::AtMost),
    (">", Comparison::Greater),
    (">=", Comparison::AtLeast),
    ("in", Comparison::In),
];
const PRODUCTS: [(&str, Arithmetic); 4] = [
    ("*", Arithmetic::Multiply),
    ("/", Arithmetic::Divide),
    ("//", Arithmetic::FloorDivide),
    ("%", Arithmetic::Remainder),
];

/// One expression, or a tuple of several without brackets.
pub fn tuple(parser: &mut TagParser, item: GrammarRule) -> Result<Expr> {
    let first = parser.nested(item)?;
    if !parser.sees(0, ",") {
        return Ok(first);
    }
    let mut items = vec![first];
    while parser.eat(",") && !parser.is_at(&["}}", "%}", ")"]) {
        items.push(parser.nested(item)?);
    }
    Ok(Expr::Tuple(items))
}

pub fn expression(parser: &mut TagParser) -> Result<Expr> {
    parser.nested(choice)
}

pub fn choice(parser: &mut TagParser) -> Result<Expr> {
    let mut value = or(parser)?;
    while parser.eat("if") {
        let condition = or(parser)?;
        let otherwise = parser.eat("else").then(|| expression(parser)).transpose()?;
        parser.deepen()?;
        value = Expr::Choice(condition.into(), value.into(), otherwise.map(Box::new));
    }
    Ok(value)
}

/// `first` with the operands that `operator` joins to it.
fn chain(
    parser: &mut TagParser,
    first: Expr,
    operator: &str,
    operand: GrammarRule,
    join: fn(Vec<Expr>) -> Expr,
) -> Result<Expr> {
    if !parser.sees(0, operator) {
        return Ok(first);
    }
    let mut operands = vec![first];
    while parser.eat(operator) {
        operands.push(parser.nested(operand)?);
    }
    parser.deepen()?;
    Ok(join(operands))
}

pub fn or(parser: &mut TagParser) -> Result<Expr> {
    let first = and(parser)?;
    chain(parser, first, "or", and, Expr::Or)
}

fn and(parser: &mut TagParser) -> Result<Expr> {
    let first = not(parser)?;
    chain(parser, first, "and", not, Expr::And)
}

fn not(parser: &mut TagParser) -> Result<Expr> {
    match parser.eat("not") {
        true => Ok(Expr::Not(parser.nested(not)?.into())),
        false => comparison(parser),
    }
}

fn eat_operator<T: Copy>(parser: &mut TagParser, operators: &[(&str, T)]) -> Option<T> {
    let found = operators.iter().find(|(symbol, _)| parser.eat(symbol));
    found.map(|(_, operator)| *operator)
}

fn comparison(parser: &mut TagParser) -> Result<Expr> {
    let first = sum(parser)?;
    let mut rest = Vec::new();
    loop {
        let comparison = match eat_operator(parser, &COMPARISONS) {
            Some(comparison) => comparison,
            None if parser.sees(1, "in") && parser.eat("not") && parser.eat("in") => {
                Comparison::NotIn
            }
            None if rest.is_empty() => return Ok(first),
            None => return Ok(Expr::Compare(first.into(), rest)),
        };
        rest.push((comparison, parser.nested(sum)?));
    }
}

fn sum(parser: &mut TagParser) -> Result<Expr> {
    let mut value = concat(parser)?;
    while parser.is_at(&["+", "-"]) {
        value = chain(parser, value, "+", concat, Expr::Sum)?;
        value = arithmetic(parser, value, &[("-", Arithmetic::Subtract)], concat)?;
    }
    Ok(value)
}

fn concat(parser: &mut TagParser) -> Result<Expr> {
    let first = product(parser)?;
    chain(parser, first, "~", product, Expr::Concat)
}

fn arithmetic(
    parser: &mut TagParser,
    mut value: Expr,
    operators: &[(&str, Arithmetic)],
    operand: GrammarRule,
) -> Result<Expr> {
    while let Some(operator) = eat_operator(parser, operators) {
        value = Expr::Arithmetic(value.into(), operator, parser.nested(operand)?.into());
        parser.deepen()?;
    }
    Ok(value)
}

fn product(parser: &mut TagParser) -> Result<Expr> {
    let first = power(parser)?;
    arithmetic(parser, first, &PRODUCTS, power)
}

fn power(parser: &mut TagParser) -> Result<Expr> {
    let first = filtered(parser)?;
    arithmetic(parser, first, &[("**", Arithmetic::Power)], filtered)
}

fn filtered(parser: &mut TagParser) -> Result<Expr> {
    let mut value = signed(parser)?;
    loop {
        value = if parser.eat("|") {
            filter(parser, value)?
        } else if parser.eat("is") {
            test(parser, value)?
        } else if parser.sees(0, "(") {
            Expr::Call(value.into(), arguments(parser)?)
        } else {
            return Ok(value);
        };
        parser.deepen()?;
    }
}

/// A filter's name and arguments.
pub fn filter(parser: &mut TagParser, value: Expr) -> Result<Expr> {
    let name = parser.name()?;
    Ok(Expr::Filter(Box::new(Applied {
        function: filter_named(&name),
        name,
        value,
        arguments: arguments(parser)?,
    })))
}

fn test(parser: &mut TagParser, value: Expr) -> Result<Expr> {
    let is_negated = parser.eat("not");
    let name = parser.name()?;
    let has_bare_argument = match parser.peek(0) {
        TagToken::Symbol(symbol) => matches!(*symbol, "[" | "{"),
        _ => !parser.is_at(&["else", "or", "and"]),
    };
    let arguments = match has_bare_argument {
        true => vec![Argument::Positional(parser.nested(postfixed)?)],
        false => arguments(parser)?,
    };
    let test = Expr::Test(Box::new(Applied {
        function: test_named(&name),
        name,
        value,
        arguments,
    }));
    Ok(match is_negated {
        true => Expr::Not(test.into()),
        false => test,
    })
}

/// The arguments in brackets, if any come next.
fn arguments(parser: &mut TagParser) -> Result<Vec<Argument>> {
    if !parser.eat("(") {
        return Ok(Vec::new());
    }
    parser.listed(")", |parser| {
        if parser.eat("*") {
            expression(parser).map(Argument::Spread)
        } else if parser.eat("**") {
            expression(parser).map(Argument::SpreadNamed)
        } else if parser.sees(1, "=") {
            let name = parser.name()?;
            parser.advance();
            Ok(Argument::Named(name, expression(parser)?))
        } else {
            expression(parser).map(Argument::Positional)
        }
    })
}

fn signed(parser: &mut TagParser) -> Result<Expr> {
    let negative = |value| match value {
        Expr::Int(number) => Expr::Int(-number),
        value => Expr::Negative(value.into()),
    };
    if parser.eat("-") {
        parser.nested(signed).map(negative)
    } else if parser.eat("+") {
        parser.nested(signed).map(negative).map(negative)
    } else {
        postfixed(parser)
    }
}

fn postfixed(parser: &mut TagParser) -> Result<Expr> {
    let mut value = primary(parser)?;
    loop {
        value = if parser.eat(".") {
            attribute(parser, value)?
        } else if parser.eat("[") {
            subscript(parser, value)?
        } else if parser.sees(0, "(") {
            Expr::Call(value.into(), arguments(parser)?)
        } else {
            return Ok(value);
        };
        parser.deepen()?;
    }
}

fn attribute(parser: &mut TagParser, value: Expr) -> Result<Expr> {
    if let TagToken::Int(_) = parser.peek(0) {
        return Ok(Expr::Item(value.into(), primary(parser)?.into()));
    }
    Ok(match parser.name()? {
        name if may_be_method(&name) => Expr::Attribute(value.into(), name),
        name => Expr::Field(value.into(), name),
    })
}

fn subscript(parser: &mut TagParser, value: Expr) -> Result<Expr> {
    let mut bounds = [Expr::None, Expr::None, Expr::None];
    let mut colons = 0;
    loop {
        if !parser.is_at(&[":", "]"]) {
            bounds[colons] = expression(parser)?;
        }
        if colons == 2 || !parser.eat(":") {
            break;
        }
        colons += 1;
    }
    parser.expect("]")?;
    Ok(match bounds {
        [start, stop, step] if colons > 0 => Expr::Slice([value, start, stop, step].into()),
        [Expr::Str(name), ..] if !may_be_method(&name) => Expr::Field(value.into(), name),
        [key, ..] => Expr::Item(value.into(), key.into()),
    })
}

fn primary(parser: &mut TagParser) -> Result<Expr> {
    let token = parser.peek(0).clone();
    if !matches!(token, TagToken::Symbol(_) | TagToken::End) || parser.is_at(&["(", "[", "{"]) {
        parser.advance();
    }
    Ok(match token {
        TagToken::Name(name) => match name.as_str() {
            "true" | "True" => Expr::Bool(true),
            "false" | "False" => Expr::Bool(false),
            "none" | "None" => Expr::None,
            name => Expr::Variable(parser.scopes().read(name)),
        },
        TagToken::Str(mut text) => {
            while let TagToken::Str(more) = parser.peek(0) {
                text.push_str(more);
                parser.advance();
            }
            Expr::Str(text)
        }
        TagToken::Int(value) => Expr::Int(value),
        TagToken::Float(value) => Expr::Float(value),
        TagToken::Symbol("(") if parser.eat(")") => Expr::Tuple(Vec::new()),
        TagToken::Symbol("(") => {
            let value = tuple(parser, choice)?;
            parser.expect(")")?;
            value
        }
        TagToken::Symbol("[") => Expr::List(parser.listed("]", expression)?),
        TagToken::Symbol("{") => Expr::Dict(parser.listed("}", |parser| {
            let key = expression(parser)?;
            parser.expect(":")?;
            Ok((key, expression(parser)?))
        })?),
        _ => return Err(parser.expected("an expression")),
    })
}
