//! `for`, and its variable `loop`.

use std::rc::Rc;

use brisktok_core::{Error, Result};

use super::budget::Held;
use super::calls::Arguments;
use super::containers::Seq;
use super::machine::{Flow, Machine};
use super::syntax::For;
use super::{SeqKind, TracedText, Value, evaluate};

/// A loop that is running.
pub struct Loop<'a> {
    syntax: &'a For,
    source: Rc<Seq<'a>>,
    /// The items so far, unless they are simply the source's. A condition is tested no earlier than
    /// Jinja tests it, since it may read what the body has changed.
    chosen: Option<Vec<Value<'a>>>,
    tested: usize,
    index: usize,
    last_changed: Option<Value<'a>>,
    held: Held,
}

impl<'a> Loop<'a> {
    fn items(&self) -> &[Value<'a>] {
        self.chosen.as_deref().unwrap_or(self.source.items())
    }
}

pub fn run_loop<'a>(
    machine: &mut Machine<'a>,
    syntax: &'a For,
    out: &mut TracedText,
) -> Result<Flow> {
    let source = evaluate::evaluate(machine, &syntax.items)?.iterate()?;
    let is_lazy = syntax.condition.is_some() || source.kind() == SeqKind::Generator;
    let level = machine.enter_loop(Loop {
        syntax,
        source,
        chosen: is_lazy.then(Vec::new),
        tested: 0,
        index: 0,
        last_changed: None,
        held: Held::default(),
    });
    // Jinja runs `else` unless a pass reached the end of the body.
    let mut has_finished_a_pass = false;
    for index in 0.. {
        machine.running_loop(level)?.index = index;
        let Some(item) = loop_item(machine, level, index)? else {
            break;
        };
        machine.pay()?;
        machine.assign(&syntax.target, item)?;
        *machine.variable(syntax.state) = Value::Loop(level);
        match machine.run_block(&syntax.block, out)? {
            Flow::Finished => has_finished_a_pass = true,
            Flow::Continue => {}
            Flow::Break => break,
        }
    }
    machine.leave_loop();
    match &syntax.otherwise {
        Some(block) if !has_finished_a_pass => machine.run_block(block, out),
        _ => Ok(Flow::Finished),
    }
}

fn loop_item<'a>(
    machine: &mut Machine<'a>,
    level: usize,
    index: usize,
) -> Result<Option<Value<'a>>> {
    loop {
        let state = machine.running_loop(level)?;
        if state.chosen.is_none() || index < state.items().len() {
            return Ok(state.items().get(index).cloned());
        }
        let Some(item) = state.source.next(state.tested).cloned() else {
            return Ok(None);
        };
        state.tested += 1;
        if let Some((target, condition)) = &state.syntax.condition {
            machine.pay()?;
            machine.check_stack()?;
            machine.assign(target, item.clone())?;
            if !evaluate::holds(machine, condition)? {
                continue;
            }
        }
        let state = machine.running_loop(level)?;
        state.held.grow(2 * size_of::<Value<'_>>())?;
        state.chosen.get_or_insert_default().push(item);
    }
}

fn loop_length(machine: &mut Machine<'_>, level: usize) -> Result<usize> {
    loop_item(machine, level, usize::MAX)?;
    Ok(machine.running_loop(level)?.items().len())
}

pub fn loop_field<'a>(
    machine: &mut Machine<'a>,
    level: usize,
    name: &str,
) -> Result<Option<Value<'a>>> {
    let index = machine.running_loop(level)?.index;
    Ok(Some(match name {
        "index0" => Value::count(index),
        "index" => Value::count(index + 1),
        "first" => Value::Bool(index == 0),
        "last" => Value::Bool(loop_item(machine, level, index + 1)?.is_none()),
        "length" => Value::count(loop_length(machine, level)?),
        "revindex" => Value::Int(loop_length(machine, level)? as i64 - index as i64),
        "revindex0" => Value::Int(loop_length(machine, level)? as i64 - index as i64 - 1),
        "depth" => Value::Int(1),
        "depth0" => Value::Int(0),
        "previtem" if index > 0 => return loop_item(machine, level, index - 1),
        "nextitem" => return loop_item(machine, level, index + 1),
        _ => return Ok(None),
    }))
}

/// `loop.cycle` or `loop.changed`.
pub fn loop_method<'a>(
    machine: &mut Machine<'a>,
    level: usize,
    name: &str,
    arguments: Arguments<'a>,
) -> Result<Value<'a>> {
    let state = machine.running_loop(level)?;
    let mut values = arguments.positional;
    if name == "cycle" {
        let place = state.index.checked_rem(values.len());
        let place = place.ok_or_else(|| Error::invalid("loop.cycle needs values"))?;
        return Ok(values.swap_remove(place));
    }
    let now = Value::seq(SeqKind::Tuple, values)?;
    Ok(Value::Bool(match state.last_changed.replace(now.clone()) {
        Some(before) => !before.equals(&now)?,
        None => true,
    }))
}
