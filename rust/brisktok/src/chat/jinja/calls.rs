//! Arguments, and calling macros, functions and methods.

use brisktok_core::{Error, Result};

use super::builtins::{call_function, call_method, has_method};
use super::evaluate::evaluate;
use super::machine::Machine;
use super::syntax::{Argument, Expr, Macro};
use super::{SeqKind, Str, Value, access, budget};

#[derive(Clone, Default)]
pub struct Arguments<'a> {
    pub positional: Vec<Value<'a>>,
    pub named: Vec<(Str<'a>, Value<'a>)>,
}

impl<'a> Arguments<'a> {
    /// The value that was given for each of these parameters.
    pub fn bind<const N: usize>(mut self, names: [&str; N]) -> Result<[Option<Value<'a>>; N]> {
        let mut positional = std::mem::take(&mut self.positional).into_iter();
        let values = names.map(|name| positional.next().or_else(|| self.take(name)));
        match self.named.first() {
            Some((name, _)) => Err(unexpected(name)),
            None if positional.len() > 0 => Err(Error::invalid("a call has too many arguments")),
            None => Ok(values),
        }
    }

    /// The value of the one parameter, which has no default.
    pub fn only(self, name: &str) -> Result<Value<'a>> {
        let [value] = self.bind([name])?;
        required(value)
    }

    pub fn take(&mut self, name: &str) -> Option<Value<'a>> {
        let place = self.named.iter().position(|(given, _)| **given == *name)?;
        Some(self.named.remove(place).1)
    }

    pub fn named_entries(self) -> impl Iterator<Item = (Value<'a>, Value<'a>)> {
        let named = self.named.into_iter();
        named.map(|(name, value)| (Value::Str(name), value))
    }
}

fn unexpected(name: &str) -> Error {
    Error::invalid(format!("a call has the unexpected argument {name:?}"))
}

/// An argument that has no default.
pub fn required(argument: Option<Value<'_>>) -> Result<Value<'_>> {
    argument.ok_or_else(|| Error::invalid("a call lacks an argument"))
}

/// An argument whose default is `None`, unless that is what it is.
pub fn given(argument: Option<Value<'_>>) -> Option<Value<'_>> {
    argument.filter(|value| !matches!(value, Value::None))
}

/// An argument whose default is false.
pub fn flag(argument: Option<Value<'_>>) -> bool {
    argument.is_some_and(|value| value.is_true())
}

pub fn int_or(argument: Option<Value<'_>>, default: i64) -> Result<i64> {
    given(argument).map_or(Ok(default), |value| value.int())
}

pub fn arguments<'a>(machine: &mut Machine<'a>, written: &'a [Argument]) -> Result<Arguments<'a>> {
    machine.step(4);
    let mut all = Arguments::default();
    for argument in written {
        match argument {
            Argument::Positional(value) => all.positional.push(evaluate(machine, value)?),
            Argument::Named(name, value) => {
                all.named
                    .push((name.as_str().into(), evaluate(machine, value)?));
            }
            Argument::Spread(values) => {
                all.positional.extend(evaluate(machine, values)?.to_vec()?);
                budget::check_room(all.positional.len())?;
            }
            Argument::SpreadNamed(values) => match evaluate(machine, values)? {
                Value::Dict(dict) => {
                    budget::spend(dict.entries().len())?;
                    for (name, value) in dict.entries() {
                        all.named.push((name.string()?.clone(), value.clone()));
                    }
                }
                other => return Err(other.cannot("give named arguments")),
            },
        }
    }
    Ok(all)
}

pub fn call<'a>(
    machine: &mut Machine<'a>,
    callee: &'a Expr,
    written: &'a [Argument],
) -> Result<Value<'a>> {
    let callee = match callee {
        Expr::Attribute(value, name) => {
            let value = evaluate(machine, value)?;
            if has_method(&value, name) {
                let arguments = self::arguments(machine, written)?;
                return call_method(machine, &value, name, arguments);
            }
            access::attribute(machine, &value, name)?
        }
        _ => evaluate(machine, callee)?,
    };
    let arguments = self::arguments(machine, written)?;
    match callee {
        Value::Macro(definition) => {
            let bind = |machine: &mut Machine<'a>| bind_parameters(machine, definition, arguments);
            machine.run_macro(definition, bind).map(Value::from)
        }
        Value::Function(name) => call_function(machine, name, arguments),
        Value::Method(pair) => {
            let name = pair.items()[1].string()?;
            call_method(machine, &pair.items()[0], name, arguments)
        }
        other => Err(other.cannot("be called")),
    }
}

fn bind_parameters<'a>(
    machine: &mut Machine<'a>,
    definition: &'a Macro,
    mut given: Arguments<'a>,
) -> Result<()> {
    machine.step(definition.parameters.len() * (1 + given.named.len()));
    let mut positional = std::mem::take(&mut given.positional).into_iter();
    let mut defaulted = Vec::new();
    for parameter in &definition.parameters {
        let value = positional.next().or_else(|| given.take(&parameter.name));
        if let (None, Some(default)) = (&value, &parameter.default) {
            defaulted.push((parameter.variable, default));
        }
        *machine.variable(parameter.variable) = value.unwrap_or(Value::Undefined(&parameter.name));
    }
    if let Some(caller) = definition.caller {
        *machine.variable(caller) = given.take("caller").unwrap_or(Value::Undefined("caller"));
    }
    if let Some(kwargs) = definition.kwargs {
        let entries = std::mem::take(&mut given).named_entries();
        *machine.variable(kwargs) = Value::dict(entries.collect())?;
    }
    match definition.varargs {
        Some(varargs) => {
            *machine.variable(varargs) = Value::seq(SeqKind::Tuple, positional.collect())?
        }
        None => given.positional.extend(positional),
    }
    given.bind([])?;
    for (variable, default) in defaulted {
        *machine.variable(variable) = evaluate(machine, default)?;
    }
    Ok(())
}
