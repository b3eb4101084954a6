//! `for`, and its variable `loop`.

use std::rc::Rc;

use brisktok_core::{Error, Result};

use super::budget::Held;
use super::calls::Arguments;
use super::machine::{Flow, Machine};
use super::syntax::For;
use super::value::Seq;
use super::{Kind, Text, Value, unsupported};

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

impl<'a> Machine<'a> {
    pub fn run_loop(&mut self, syntax: &'a For, out: &mut Text) -> Result<Flow> {
        let source = self.evaluate(&syntax.items)?.iterate()?;
        let is_lazy = syntax.condition.is_some() || source.kind() == Kind::Generator;
        let level = self.loops.len();
        self.loops.push(Loop {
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
        while let Some(item) = self.loop_item(level, self.loops[level].index)? {
            self.pay()?;
            self.assign(&syntax.target, item)?;
            *self.variable(syntax.state) = Value::Loop(level);
            match self.run_block(&syntax.block, out)? {
                Flow::Finished => has_finished_a_pass = true,
                Flow::Continue => {}
                Flow::Break => break,
            }
            self.loops[level].index += 1;
        }
        self.loops.pop();
        match &syntax.otherwise {
            Some(block) if !has_finished_a_pass => self.run_block(block, out),
            _ => Ok(Flow::Finished),
        }
    }

    fn loop_item(&mut self, level: usize, index: usize) -> Result<Option<Value<'a>>> {
        loop {
            let state = &mut self.loops[level];
            if state.chosen.is_none() || index < state.items().len() {
                return Ok(state.items().get(index).cloned());
            }
            let Some(item) = state.source.next(state.tested).cloned() else {
                return Ok(None);
            };
            state.tested += 1;
            if let Some((target, condition)) = &state.syntax.condition {
                self.pay()?;
                self.check_stack()?;
                self.assign(target, item.clone())?;
                if !self.holds(condition)? {
                    continue;
                }
            }
            let state = &mut self.loops[level];
            state.held.grow(2 * size_of::<Value<'_>>())?;
            state.chosen.get_or_insert_default().push(item);
        }
    }

    fn loop_length(&mut self, level: usize) -> Result<usize> {
        self.loop_item(level, usize::MAX)?;
        Ok(self.loops[level].items().len())
    }

    fn running(&mut self, level: usize) -> Result<&mut Loop<'a>> {
        let ended = || unsupported("using `loop` after its loop has ended");
        self.loops.get_mut(level).ok_or_else(ended)
    }

    pub fn loop_field(&mut self, level: usize, name: &str) -> Result<Option<Value<'a>>> {
        let index = self.running(level)?.index;
        Ok(Some(match name {
            "index0" => Value::count(index),
            "index" => Value::count(index + 1),
            "first" => Value::Bool(index == 0),
            "last" => Value::Bool(self.loop_item(level, index + 1)?.is_none()),
            "length" => Value::count(self.loop_length(level)?),
            "revindex" => Value::Int(self.loop_length(level)? as i64 - index as i64),
            "revindex0" => Value::Int(self.loop_length(level)? as i64 - index as i64 - 1),
            "depth" => Value::Int(1),
            "depth0" => Value::Int(0),
            "previtem" if index > 0 => return self.loop_item(level, index - 1),
            "nextitem" => return self.loop_item(level, index + 1),
            _ => return Ok(None),
        }))
    }

    /// `loop.cycle` or `loop.changed`.
    pub fn loop_method(
        &mut self,
        level: usize,
        name: &str,
        arguments: Arguments<'a>,
    ) -> Result<Value<'a>> {
        let state = self.running(level)?;
        let mut values = arguments.positional;
        if name == "cycle" {
            let place = state.index.checked_rem(values.len());
            let place = place.ok_or_else(|| Error::invalid("loop.cycle needs values"))?;
            return Ok(values.swap_remove(place));
        }
        let now = Value::seq(Kind::Tuple, values)?;
        Ok(Value::Bool(match state.last_changed.replace(now.clone()) {
            Some(before) => !before.equals(&now)?,
            None => true,
        }))
    }
}
