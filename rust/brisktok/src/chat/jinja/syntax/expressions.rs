//! Expressions, from the loosest operator to the tightest.

use brisktok_core::Result;

use super::lexer::Token;
use super::parser::Parser;
use super::{Applied, Argument, Arithmetic, Comparison, Expr};
use crate::chat::jinja::builtins::{filter_named, may_be_method, test_named};

type Rule = fn(&mut Parser) -> Result<Expr>;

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

impl Parser {
    /// One expression, or a tuple of several without brackets.
    pub fn tuple(&mut self, item: Rule) -> Result<Expr> {
        let first = self.nested(item)?;
        if !self.sees(0, ",") {
            return Ok(first);
        }
        let mut items = vec![first];
        while self.eat(",") && !self.is_at(&["}}", "%}", ")"]) {
            items.push(self.nested(item)?);
        }
        Ok(Expr::Tuple(items))
    }

    pub fn expression(&mut self) -> Result<Expr> {
        self.nested(Self::choice)
    }

    pub fn choice(&mut self) -> Result<Expr> {
        let mut value = self.or()?;
        while self.eat("if") {
            let condition = self.or()?;
            let otherwise = self.eat("else").then(|| self.expression()).transpose()?;
            self.deepen()?;
            value = Expr::Choice(condition.into(), value.into(), otherwise.map(Box::new));
        }
        Ok(value)
    }

    /// `first` with the operands that `operator` joins to it.
    fn chain(
        &mut self,
        first: Expr,
        operator: &str,
        operand: Rule,
        join: fn(Vec<Expr>) -> Expr,
    ) -> Result<Expr> {
        if !self.sees(0, operator) {
            return Ok(first);
        }
        let mut operands = vec![first];
        while self.eat(operator) {
            operands.push(self.nested(operand)?);
        }
        self.deepen()?;
        Ok(join(operands))
    }

    pub fn or(&mut self) -> Result<Expr> {
        let first = self.and()?;
        self.chain(first, "or", Self::and, Expr::Or)
    }

    fn and(&mut self) -> Result<Expr> {
        let first = self.not()?;
        self.chain(first, "and", Self::not, Expr::And)
    }

    fn not(&mut self) -> Result<Expr> {
        match self.eat("not") {
            true => Ok(Expr::Not(self.nested(Self::not)?.into())),
            false => self.comparison(),
        }
    }

    fn eat_operator<T: Copy>(&mut self, operators: &[(&str, T)]) -> Option<T> {
        let found = operators.iter().find(|(symbol, _)| self.eat(symbol));
        found.map(|(_, operator)| *operator)
    }

    fn comparison(&mut self) -> Result<Expr> {
        let first = self.sum()?;
        let mut rest = Vec::new();
        loop {
            let comparison = match self.eat_operator(&COMPARISONS) {
                Some(comparison) => comparison,
                None if self.sees(1, "in") && self.eat("not") && self.eat("in") => {
                    Comparison::NotIn
                }
                None if rest.is_empty() => return Ok(first),
                None => return Ok(Expr::Compare(first.into(), rest)),
            };
            rest.push((comparison, self.nested(Self::sum)?));
        }
    }

    fn sum(&mut self) -> Result<Expr> {
        let mut value = self.concat()?;
        while self.is_at(&["+", "-"]) {
            value = self.chain(value, "+", Self::concat, Expr::Sum)?;
            value = self.arithmetic(value, &[("-", Arithmetic::Subtract)], Self::concat)?;
        }
        Ok(value)
    }

    fn concat(&mut self) -> Result<Expr> {
        let first = self.product()?;
        self.chain(first, "~", Self::product, Expr::Concat)
    }

    fn arithmetic(
        &mut self,
        mut value: Expr,
        operators: &[(&str, Arithmetic)],
        operand: Rule,
    ) -> Result<Expr> {
        while let Some(operator) = self.eat_operator(operators) {
            value = Expr::Arithmetic(value.into(), operator, self.nested(operand)?.into());
            self.deepen()?;
        }
        Ok(value)
    }

    fn product(&mut self) -> Result<Expr> {
        let first = self.power()?;
        self.arithmetic(first, &PRODUCTS, Self::power)
    }

    fn power(&mut self) -> Result<Expr> {
        let first = self.filtered()?;
        self.arithmetic(first, &[("**", Arithmetic::Power)], Self::filtered)
    }

    fn filtered(&mut self) -> Result<Expr> {
        let mut value = self.signed()?;
        loop {
            value = if self.eat("|") {
                self.filter(value)?
            } else if self.eat("is") {
                self.test(value)?
            } else if self.sees(0, "(") {
                Expr::Call(value.into(), self.arguments()?)
            } else {
                return Ok(value);
            };
            self.deepen()?;
        }
    }

    /// A filter's name and arguments.
    pub fn filter(&mut self, value: Expr) -> Result<Expr> {
        let name = self.name()?;
        Ok(Expr::Filter(Box::new(Applied {
            function: filter_named(&name),
            name,
            value,
            arguments: self.arguments()?,
        })))
    }

    fn test(&mut self, value: Expr) -> Result<Expr> {
        let is_negated = self.eat("not");
        let name = self.name()?;
        let has_bare_argument = match self.peek(0) {
            Token::Symbol(symbol) => matches!(*symbol, "[" | "{"),
            _ => !self.is_at(&["else", "or", "and"]),
        };
        let arguments = match has_bare_argument {
            true => vec![Argument::Positional(self.nested(Self::postfixed)?)],
            false => self.arguments()?,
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
    fn arguments(&mut self) -> Result<Vec<Argument>> {
        if !self.eat("(") {
            return Ok(Vec::new());
        }
        self.listed(")", |parser| {
            if parser.eat("*") {
                parser.expression().map(Argument::Spread)
            } else if parser.eat("**") {
                parser.expression().map(Argument::SpreadNamed)
            } else if parser.sees(1, "=") {
                let name = parser.name()?;
                parser.advance();
                Ok(Argument::Named(name, parser.expression()?))
            } else {
                parser.expression().map(Argument::Positional)
            }
        })
    }

    fn signed(&mut self) -> Result<Expr> {
        let negative = |value| match value {
            Expr::Int(number) => Expr::Int(-number),
            value => Expr::Negative(value.into()),
        };
        if self.eat("-") {
            self.nested(Self::signed).map(negative)
        } else if self.eat("+") {
            self.nested(Self::signed).map(negative).map(negative)
        } else {
            self.postfixed()
        }
    }

    fn postfixed(&mut self) -> Result<Expr> {
        let mut value = self.primary()?;
        loop {
            value = if self.eat(".") {
                self.attribute(value)?
            } else if self.eat("[") {
                self.subscript(value)?
            } else if self.sees(0, "(") {
                Expr::Call(value.into(), self.arguments()?)
            } else {
                return Ok(value);
            };
            self.deepen()?;
        }
    }

    fn attribute(&mut self, value: Expr) -> Result<Expr> {
        if let Token::Int(_) = self.peek(0) {
            return Ok(Expr::Item(value.into(), self.primary()?.into()));
        }
        Ok(match self.name()? {
            name if may_be_method(&name) => Expr::Attribute(value.into(), name),
            name => Expr::Field(value.into(), name),
        })
    }

    fn subscript(&mut self, value: Expr) -> Result<Expr> {
        let mut bounds = [Expr::None, Expr::None, Expr::None];
        let mut colons = 0;
        loop {
            if !self.is_at(&[":", "]"]) {
                bounds[colons] = self.expression()?;
            }
            if colons == 2 || !self.eat(":") {
                break;
            }
            colons += 1;
        }
        self.expect("]")?;
        Ok(match bounds {
            [start, stop, step] if colons > 0 => Expr::Slice([value, start, stop, step].into()),
            [Expr::Str(name), ..] if !may_be_method(&name) => Expr::Field(value.into(), name),
            [key, ..] => Expr::Item(value.into(), key.into()),
        })
    }

    fn primary(&mut self) -> Result<Expr> {
        let token = self.peek(0).clone();
        if !matches!(token, Token::Symbol(_) | Token::End) || self.is_at(&["(", "[", "{"]) {
            self.advance();
        }
        Ok(match token {
            Token::Name(name) => match name.as_str() {
                "true" | "True" => Expr::Bool(true),
                "false" | "False" => Expr::Bool(false),
                "none" | "None" => Expr::None,
                name => Expr::Variable(self.scopes.read(name)),
            },
            Token::Str(mut text) => {
                while let Token::Str(more) = self.peek(0) {
                    text.push_str(more);
                    self.advance();
                }
                Expr::Str(text)
            }
            Token::Int(value) => Expr::Int(value),
            Token::Float(value) => Expr::Float(value),
            Token::Symbol("(") if self.eat(")") => Expr::Tuple(Vec::new()),
            Token::Symbol("(") => {
                let value = self.tuple(Self::choice)?;
                self.expect(")")?;
                value
            }
            Token::Symbol("[") => Expr::List(self.listed("]", Self::expression)?),
            Token::Symbol("{") => Expr::Dict(self.listed("}", |parser| {
                let key = parser.expression()?;
                parser.expect(":")?;
                Ok((key, parser.expression()?))
            })?),
            _ => return Err(self.expected("an expression")),
        })
    }
}
