//! Expressions to values.

use brisktok_core::Result;

use super::machine::Machine;
use super::print::display;
use super::syntax::{Applied, Arithmetic, Expr};
use super::{SeqKind, Str, TracedText, Value, access, calls, try_map, unsupported};

fn known<F: Copy>(applied: &Applied<F>, what: &str) -> Result<F> {
    let unknown = || unsupported(format_args!("the {what} {}", applied.name));
    applied.function.ok_or_else(unknown)
}

/// Most expressions are one of these three, which need no call.
#[inline(always)]
pub fn evaluate<'a>(machine: &mut Machine<'a>, expr: &'a Expr) -> Result<Value<'a>> {
    machine.step(1);
    match expr {
        Expr::Str(text) => Ok(Value::Str(text.as_str().into())),
        Expr::Variable(mention) => Ok(machine.variable(*mention).clone()),
        Expr::Field(value, name) => evaluate_field(machine, value, name),
        _ => evaluate_compound(machine, expr),
    }
}

fn evaluate_field<'a>(
    machine: &mut Machine<'a>,
    value: &'a Expr,
    name: &'a str,
) -> Result<Value<'a>> {
    if let Expr::Variable(mention) = value
        && let Value::Dict(dict) = machine.variable(*mention)
    {
        return Ok(dict.field(name)?.cloned().unwrap_or(Value::Undefined(name)));
    }
    let value = evaluate(machine, value)?;
    Ok(access::field(machine, &value, name)?.unwrap_or(Value::Undefined(name)))
}

fn evaluate_compound<'a>(machine: &mut Machine<'a>, expr: &'a Expr) -> Result<Value<'a>> {
    match expr {
        Expr::Str(_) | Expr::Variable(_) | Expr::Field(..) => evaluate(machine, expr),
        Expr::None => Ok(Value::None),
        Expr::Bool(value) => Ok(Value::Bool(*value)),
        Expr::Int(value) => Ok(Value::Int(*value)),
        Expr::Float(value) => Ok(Value::Float(*value)),
        Expr::List(items) => Value::seq(SeqKind::List, evaluate_all(machine, items)?),
        Expr::Tuple(items) => Value::seq(SeqKind::Tuple, evaluate_all(machine, items)?),
        Expr::Dict(entries) => evaluate_dict(machine, entries),
        Expr::Attribute(value, name) => {
            let value = evaluate(machine, value)?;
            access::attribute(machine, &value, name)
        }
        Expr::Item(value, key) => {
            let value = evaluate(machine, value)?;
            let key = evaluate(machine, key)?;
            access::item(machine, &value, &key)
        }
        Expr::Slice(parts) => {
            let parts = evaluate_all(machine, &parts[..])?;
            access::slice(&parts[0], &parts[1..])
        }
        Expr::Call(callee, arguments) => calls::call(machine, callee, arguments),
        Expr::Filter(filter) => {
            let value = evaluate(machine, &filter.value)?;
            let arguments = calls::arguments(machine, &filter.arguments)?;
            known(filter, "filter")?(machine, value, arguments)
        }
        Expr::Test(_) | Expr::Not(_) | Expr::Compare(..) => holds(machine, expr).map(Value::Bool),
        Expr::Negative(value) => match evaluate(machine, value)? {
            Value::Float(value) => Ok(Value::Float(-value)),
            value => Value::Int(0).calculate(Arithmetic::Subtract, &value),
        },
        Expr::And(operands) => first_that_is(machine, false, operands),
        Expr::Or(operands) => first_that_is(machine, true, operands),
        Expr::Concat(_) => Str::build(false, |text| print(machine, expr, text)).map(Value::Str),
        Expr::Sum(terms) => {
            let mut text = TracedText::default();
            Ok(sum(machine, terms, &mut text)?.unwrap_or_else(|| text.into()))
        }
        Expr::Arithmetic(left, operator, right) => {
            let left = evaluate(machine, left)?;
            left.calculate(*operator, &evaluate(machine, right)?)
        }
        Expr::Choice(condition, value, otherwise) => match otherwise {
            _ if holds(machine, condition)? => evaluate(machine, value),
            Some(otherwise) => evaluate(machine, otherwise),
            None => Ok(Value::Undefined("")),
        },
        Expr::Captured(block) => machine.capture(block).map(Value::from),
        Expr::Macro(definition) => Ok(Value::Macro(definition)),
    }
}

fn evaluate_all<'a>(machine: &mut Machine<'a>, items: &'a [Expr]) -> Result<Vec<Value<'a>>> {
    try_map(items, |item| evaluate(machine, item))
}

fn evaluate_dict<'a>(machine: &mut Machine<'a>, entries: &'a [(Expr, Expr)]) -> Result<Value<'a>> {
    Value::merged_dict(try_map(entries, |(key, value)| {
        Ok((evaluate(machine, key)?, evaluate(machine, value)?))
    })?)
}

/// The first operand with that truth, or else the last.
fn first_that_is<'a>(
    machine: &mut Machine<'a>,
    truth: bool,
    operands: &'a [Expr],
) -> Result<Value<'a>> {
    let mut value = Value::None;
    for operand in operands {
        value = evaluate(machine, operand)?;
        if value.is_true() == truth {
            break;
        }
    }
    Ok(value)
}

/// Whether an expression is true.
pub fn holds<'a>(machine: &mut Machine<'a>, expr: &'a Expr) -> Result<bool> {
    machine.step(1);
    match expr {
        Expr::Not(value) => Ok(!holds(machine, value)?),
        Expr::And(operands) | Expr::Or(operands) => {
            let deciding = matches!(expr, Expr::Or(_));
            for operand in operands {
                if holds(machine, operand)? == deciding {
                    return Ok(deciding);
                }
            }
            Ok(!deciding)
        }
        Expr::Compare(first, rest) => {
            let mut left = evaluate(machine, first)?;
            for (comparison, right) in rest {
                let right = evaluate(machine, right)?;
                if !left.compare(*comparison, &right)? {
                    return Ok(false);
                }
                left = right;
            }
            Ok(true)
        }
        Expr::Test(test) => {
            let value = evaluate(machine, &test.value)?;
            let operands = match test.arguments.is_empty() {
                true => Vec::new(),
                false => calls::arguments(machine, &test.arguments)?.positional,
            };
            known(test, "test")?.run(&value, &operands)
        }
        _ => Ok(evaluate(machine, expr)?.is_true()),
    }
}

/// Strings that are joined only to be printed go straight to the output.
pub fn print<'a>(machine: &mut Machine<'a>, expr: &'a Expr, out: &mut TracedText) -> Result<()> {
    machine.step(1);
    match expr {
        Expr::Str(text) => out.write(text),
        Expr::Concat(parts) => parts.iter().try_for_each(|part| print(machine, part, out)),
        Expr::Sum(terms) => match sum(machine, terms, out)? {
            Some(value) => display(&value, out),
            None => Ok(()),
        },
        _ => display(&evaluate(machine, expr)?, out),
    }
}

/// Adds plain strings to the end of `out` and gives nothing. Any other sum is given instead.
fn sum<'a>(
    machine: &mut Machine<'a>,
    terms: &'a [Expr],
    out: &mut TracedText,
) -> Result<Option<Value<'a>>> {
    let start = out.len();
    for (place, term) in terms.iter().enumerate() {
        let mut total = match evaluate(machine, term)? {
            Value::Str(text) if !text.is_markup() => {
                out.append(&text)?;
                continue;
            }
            value if place == 0 => value,
            value => Value::from(out.split_off(start)?).calculate(Arithmetic::Add, &value)?,
        };
        for term in &terms[place + 1..] {
            total = total.calculate(Arithmetic::Add, &evaluate(machine, term)?)?;
        }
        return Ok(Some(total));
    }
    Ok(None)
}
