//! Expressions to values.

use brisktok_core::Result;

use super::access::slice;
use super::machine::Machine;
use super::print::display;
use super::syntax::{Applied, Arithmetic, Expr};
use super::{Kind, Text, Value, unsupported};

impl<F: Copy> Applied<F> {
    fn known(&self, what: &str) -> Result<F> {
        let unknown = || unsupported(format_args!("the {what} {}", self.name));
        self.function.ok_or_else(unknown)
    }
}

impl<'a> Machine<'a> {
    /// Most expressions are one of these three, which need no call.
    #[inline(always)]
    pub fn evaluate(&mut self, expr: &'a Expr) -> Result<Value<'a>> {
        self.unpaid_steps += 1;
        match expr {
            Expr::Str(text) => Ok(Value::Str(text.as_str().into())),
            Expr::Variable(mention) => Ok(self.variable(*mention).clone()),
            Expr::Field(value, name) => self.evaluate_field(value, name),
            _ => self.evaluate_compound(expr),
        }
    }

    fn evaluate_field(&mut self, value: &'a Expr, name: &'a str) -> Result<Value<'a>> {
        if let Expr::Variable(mention) = value
            && let Value::Dict(dict) = self.variable(*mention)
        {
            return Ok(dict.field(name)?.cloned().unwrap_or(Value::Undefined(name)));
        }
        let value = self.evaluate(value)?;
        Ok(self.field(&value, name)?.unwrap_or(Value::Undefined(name)))
    }

    fn evaluate_compound(&mut self, expr: &'a Expr) -> Result<Value<'a>> {
        match expr {
            Expr::Str(_) | Expr::Variable(_) | Expr::Field(..) => self.evaluate(expr),
            Expr::None => Ok(Value::None),
            Expr::Bool(value) => Ok(Value::Bool(*value)),
            Expr::Int(value) => Ok(Value::Int(*value)),
            Expr::Float(value) => Ok(Value::Float(*value)),
            Expr::List(items) => Value::seq(Kind::List, self.evaluate_all(items)?),
            Expr::Tuple(items) => Value::seq(Kind::Tuple, self.evaluate_all(items)?),
            Expr::Dict(entries) => self.evaluate_dict(entries),
            Expr::Attribute(value, name) => {
                let value = self.evaluate(value)?;
                self.attribute(&value, name)
            }
            Expr::Item(value, key) => {
                let value = self.evaluate(value)?;
                let key = self.evaluate(key)?;
                self.item(&value, &key)
            }
            Expr::Slice(parts) => {
                let parts = self.evaluate_all(&parts[..])?;
                slice(&parts[0], &parts[1..])
            }
            Expr::Call(callee, arguments) => self.call(callee, arguments),
            Expr::Filter(filter) => {
                let value = self.evaluate(&filter.value)?;
                let arguments = self.arguments(&filter.arguments)?;
                filter.known("filter")?(self, value, arguments)
            }
            Expr::Test(_) | Expr::Not(_) | Expr::Compare(..) => self.holds(expr).map(Value::Bool),
            Expr::Negative(value) => match self.evaluate(value)? {
                Value::Float(value) => Ok(Value::Float(-value)),
                value => Value::Int(0).calculate(Arithmetic::Subtract, &value),
            },
            Expr::And(operands) => self.first_that_is(false, operands),
            Expr::Or(operands) => self.first_that_is(true, operands),
            Expr::Concat(_) => {
                let mut text = Text::default();
                self.print(expr, &mut text)?;
                Ok(text.into())
            }
            Expr::Sum(terms) => {
                let mut text = Text::default();
                Ok(self.sum(terms, &mut text)?.unwrap_or_else(|| text.into()))
            }
            Expr::Arithmetic(left, operator, right) => {
                let left = self.evaluate(left)?;
                left.calculate(*operator, &self.evaluate(right)?)
            }
            Expr::Choice(condition, value, otherwise) => match otherwise {
                _ if self.holds(condition)? => self.evaluate(value),
                Some(otherwise) => self.evaluate(otherwise),
                None => Ok(Value::Undefined("")),
            },
            Expr::Captured(block) => self.capture(block).map(Value::from),
            Expr::Macro(definition) => Ok(Value::Macro(definition)),
        }
    }

    fn evaluate_all(&mut self, items: &'a [Expr]) -> Result<Vec<Value<'a>>> {
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            values.push(self.evaluate(item)?);
        }
        Ok(values)
    }

    fn evaluate_dict(&mut self, entries: &'a [(Expr, Expr)]) -> Result<Value<'a>> {
        let mut values = Vec::with_capacity(entries.len());
        for (key, value) in entries {
            values.push((self.evaluate(key)?, self.evaluate(value)?));
        }
        Value::merged_dict(values)
    }

    /// The first operand with that truth, or else the last.
    fn first_that_is(&mut self, truth: bool, operands: &'a [Expr]) -> Result<Value<'a>> {
        let mut value = Value::None;
        for operand in operands {
            value = self.evaluate(operand)?;
            if value.is_true() == truth {
                break;
            }
        }
        Ok(value)
    }

    /// Whether an expression is true.
    pub fn holds(&mut self, expr: &'a Expr) -> Result<bool> {
        self.unpaid_steps += 1;
        match expr {
            Expr::Not(value) => Ok(!self.holds(value)?),
            Expr::And(operands) | Expr::Or(operands) => {
                let deciding = matches!(expr, Expr::Or(_));
                for operand in operands {
                    if self.holds(operand)? == deciding {
                        return Ok(deciding);
                    }
                }
                Ok(!deciding)
            }
            Expr::Compare(first, rest) => {
                let mut left = self.evaluate(first)?;
                for (comparison, right) in rest {
                    let right = self.evaluate(right)?;
                    if !left.compare(*comparison, &right)? {
                        return Ok(false);
                    }
                    left = right;
                }
                Ok(true)
            }
            Expr::Test(test) => {
                let value = self.evaluate(&test.value)?;
                let operands = match test.arguments.is_empty() {
                    true => Vec::new(),
                    false => self.arguments(&test.arguments)?.positional,
                };
                test.known("test")?.run(&value, &operands)
            }
            _ => Ok(self.evaluate(expr)?.is_true()),
        }
    }

    /// Strings that are joined only to be printed go straight to the output.
    pub fn print(&mut self, expr: &'a Expr, out: &mut Text) -> Result<()> {
        self.unpaid_steps += 1;
        match expr {
            Expr::Str(text) => out.write(text),
            Expr::Concat(parts) => parts.iter().try_for_each(|part| self.print(part, out)),
            Expr::Sum(terms) => match self.sum(terms, out)? {
                Some(value) => display(&value, out),
                None => Ok(()),
            },
            _ => display(&self.evaluate(expr)?, out),
        }
    }

    /// Adds plain strings to the end of `out` and gives nothing. Any other sum is given instead.
    fn sum(&mut self, terms: &'a [Expr], out: &mut Text) -> Result<Option<Value<'a>>> {
        let start = out.len();
        for (place, term) in terms.iter().enumerate() {
            let mut total = match self.evaluate(term)? {
                Value::Str(text) if !text.is_markup() => {
                    out.append(&text)?;
                    continue;
                }
                value if place == 0 => value,
                value => Value::from(out.split_off(start)?).calculate(Arithmetic::Add, &value)?,
            };
            for term in &terms[place + 1..] {
                total = total.calculate(Arithmetic::Add, &self.evaluate(term)?)?;
            }
            return Ok(Some(total));
        }
        Ok(None)
    }
}
