//! The state of a render, and running statements.

use brisktok_core::{Error, Result};

use super::budget::{self, Held};
use super::builtins::FUNCTIONS;
use super::loops::{self, Loop};
use super::syntax::{Action, AssignTarget, Expr, Macro, ScopedBody, Statement};
use super::{ParsedTemplate, Str, TracedText, Value, evaluate, unsupported};

/// How much stack macros that call each other may take. A thread of any platform has more.
const MAX_STACK_BYTES: usize = 320 << 10;

/// Renders `program`, with `lookup` giving the caller's variables. A budget must be open.
pub fn render<'a>(
    program: &'a ParsedTemplate,
    mut lookup: impl FnMut(&str) -> Result<Option<Value<'a>>>,
    out: &mut TracedText,
) -> Result<()> {
    let names = program.variables.names();
    let mut slots: Vec<_> = names.iter().map(|name| Value::Undefined(name)).collect();
    for &slot in program.variables.inputs() {
        let function = || FUNCTIONS.into_iter().find(|name| *name == names[slot]);
        if let Some(value) = lookup(&names[slot])?.or_else(|| function().map(Value::Function)) {
            slots[slot] = value;
        }
    }
    let mut machine = Machine {
        program,
        slots,
        namespaces: Vec::new(),
        loops: Vec::new(),
        macros: Vec::new(),
        held: Held::default(),
        unpaid_steps: 0,
        line: 1,
        stack_top: stack_position(),
    };
    match machine.run(&program.body, out) {
        Ok(_) => Ok(()),
        Err(error) => Err(error.at(format_args!("line {}", machine.line))),
    }
}

fn stack_position() -> usize {
    let local = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&local)).addr()
}

pub struct Machine<'a> {
    program: &'a ParsedTemplate,
    slots: Vec<Value<'a>>,
    namespaces: Vec<Vec<(Str<'a>, Value<'a>)>>,
    loops: Vec<Loop<'a>>,
    /// Those that are running, the outermost first.
    macros: Vec<&'a Macro>,
    /// The memory of the namespaces.
    held: Held,
    /// Steps are counted here, and paid for at each pass of a loop and each call of a macro.
    unpaid_steps: usize,
    line: u32,
    stack_top: usize,
}

/// How some statements ended.
#[derive(PartialEq)]
pub enum Flow {
    Finished,
    Break,
    Continue,
}

impl<'a> Machine<'a> {
    pub fn pay(&mut self) -> Result<()> {
        budget::spend(std::mem::take(&mut self.unpaid_steps) + 2)
    }

    /// Counts steps, to be paid for later.
    #[inline]
    pub fn step(&mut self, steps: usize) {
        self.unpaid_steps += steps;
    }

    pub fn check_stack(&self) -> Result<()> {
        if self.stack_top.abs_diff(stack_position()) > MAX_STACK_BYTES {
            return Err(Error::limit(
                "its calls are nested too deeply; look for a macro that calls itself without end",
            ));
        }
        Ok(())
    }

    pub fn run(&mut self, body: &'a [Statement], out: &mut TracedText) -> Result<Flow> {
        for statement in body {
            self.line = statement.line;
            self.unpaid_steps += 1;
            let mut flow = Flow::Finished;
            match &statement.action {
                Action::Text(text) => out.write(text)?,
                Action::Print(value) => evaluate::print(self, value, out)?,
                Action::If(branches, otherwise) => {
                    let mut chosen = otherwise;
                    for (condition, body) in branches {
                        if evaluate::holds(self, condition)? {
                            chosen = body;
                            break;
                        }
                    }
                    if !chosen.is_empty() {
                        flow = self.run(chosen, out)?;
                    }
                }
                Action::For(each) => flow = loops::run_loop(self, each, out)?,
                Action::Set(target, value) => {
                    let value = evaluate::evaluate(self, value)?;
                    self.assign(target, value)?;
                }
                Action::With(assignments, block) => flow = self.with(assignments, block, out)?,
                Action::Generation(block) => out.append_generated(&self.capture(block)?)?,
                Action::Break => flow = Flow::Break,
                Action::Continue => flow = Flow::Continue,
            }
            if flow != Flow::Finished {
                return Ok(flow);
            }
        }
        Ok(Flow::Finished)
    }

    fn with(
        &mut self,
        assignments: &'a [(AssignTarget, Expr)],
        block: &'a ScopedBody,
        out: &mut TracedText,
    ) -> Result<Flow> {
        for (target, value) in assignments {
            let value = evaluate::evaluate(self, value)?;
            self.assign(target, value)?;
        }
        self.run_block(block, out)
    }

    pub fn run_block(&mut self, block: &'a ScopedBody, out: &mut TracedText) -> Result<Flow> {
        let inherited = &self.program.variables.scope(block.scope).inherited;
        self.unpaid_steps += inherited.len();
        for &(slot, outer) in inherited {
            self.slots[slot] = self.slots[outer].clone();
        }
        self.run(&block.body, out)
    }

    pub fn capture(&mut self, block: &'a ScopedBody) -> Result<TracedText> {
        let mut text = TracedText::default();
        self.run_block(block, &mut text)?;
        Ok(text)
    }

    /// What a macro prints, once `bind` has given its parameters their values.
    pub fn run_macro(
        &mut self,
        definition: &'a Macro,
        bind: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<TracedText> {
        self.pay()?;
        self.check_stack()?;
        let scope = self.program.variables.scope(definition.block.scope);
        // A macro has one set of slots, so a call from inside itself puts the outer call's aside.
        let is_running = self.macros.iter().any(|m| std::ptr::eq(*m, definition));
        let slots = match is_running {
            true => scope.slots.clone(),
            false => 0..0,
        };
        let _held = Held::new(slots.len() * size_of::<Value<'_>>())?;
        let outer = self.slots[slots.clone()].to_vec();
        let line = self.line;
        self.macros.push(definition);
        bind(self).map_err(|error| error.at(format_args!("macro {}", definition.name)))?;
        let text = self.capture(&definition.block)?;
        self.macros.pop();
        self.line = line;
        self.slots[slots].clone_from_slice(&outer);
        Ok(text)
    }

    /// Starts a loop, and gives its level: how many others are running around it.
    pub fn enter_loop(&mut self, state: Loop<'a>) -> usize {
        self.loops.push(state);
        self.loops.len() - 1
    }

    pub fn leave_loop(&mut self) {
        self.loops.pop();
    }

    #[inline]
    pub fn running_loop(&mut self, level: usize) -> Result<&mut Loop<'a>> {
        let ended = || unsupported("using `loop` after its loop has ended");
        self.loops.get_mut(level).ok_or_else(ended)
    }

    #[inline]
    pub fn variable(&mut self, mention: usize) -> &mut Value<'a> {
        &mut self.slots[self.program.variables.slot(mention)]
    }

    pub fn assign(&mut self, target: &'a AssignTarget, value: Value<'a>) -> Result<()> {
        match target {
            AssignTarget::Variable(mention) => *self.variable(*mention) = value,
            AssignTarget::Attribute(mention, name) => match *self.variable(*mention) {
                Value::Namespace(namespace) => {
                    self.store(namespace, name.as_str().into(), value)?
                }
                ref other => return Err(other.cannot("be assigned to, as a namespace can")),
            },
            AssignTarget::Unpack(targets) => {
                let items = value.iterate()?;
                let items = items.read()?;
                if items.len() != targets.len() {
                    return Err(Error::invalid(format!(
                        "{} values can't be unpacked into {} names",
                        items.len(),
                        targets.len()
                    )));
                }
                for (target, item) in targets.iter().zip(items) {
                    self.assign(target, item.clone())?;
                }
            }
        }
        Ok(())
    }

    pub fn new_namespace(&mut self) -> Result<usize> {
        self.held.grow(2 * size_of::<Vec<()>>())?;
        self.namespaces.push(Vec::new());
        Ok(self.namespaces.len() - 1)
    }

    pub fn fetch(&mut self, namespace: usize, name: &str) -> Option<Value<'a>> {
        let entries = &self.namespaces[namespace];
        self.unpaid_steps += entries.len() / 8;
        let found = entries.iter().find(|(known, _)| **known == *name);
        found.map(|(_, value)| value.clone())
    }

    pub fn store(&mut self, namespace: usize, name: Str<'a>, value: Value<'a>) -> Result<()> {
        if name.starts_with('_') {
            let name: &str = &name;
            return Err(Error::invalid(format!(
                "a namespace may not have the private name {name:?}"
            )));
        }
        let entries = &mut self.namespaces[namespace];
        self.unpaid_steps += entries.len() / 8;
        match entries.iter_mut().find(|(known, _)| **known == *name) {
            Some((_, place)) => *place = value,
            None => {
                self.held.grow(4 * size_of::<Value<'_>>())?;
                entries.push((name, value));
            }
        }
        Ok(())
    }
}
