//! Jinja, as transformers sets it up, with Python's values and Python's way of printing them.
//!
//! It is written here rather than taken from a crate for three reasons. Every string remembers the
//! [`Origin`] of each of its bytes, which is what safe ids and masks are made from. Every step and
//! allocation is charged to a [`RenderBudget`]. And a template's text is only right if its values behave
//! as Python's do. What isn't implemented is an error that names it.

mod access;
mod arithmetic;
mod budget;
mod builtins;
mod calls;
mod containers;
mod evaluate;
mod loops;
mod machine;
mod print;
mod syntax;
mod text;
mod value;

pub use budget::RenderBudget;
pub use containers::{MAX_DEPTH, SeqKind};
pub use machine::render;
pub use syntax::ParsedTemplate;
pub use text::{Author, Origin, Str, TracedText, is_space};
pub use value::Value;

use brisktok_core::{Error, Result};

/// Unlike collecting results, this allocates once.
pub fn try_map<'a, T, U>(
    items: &'a [T],
    mut map: impl FnMut(&'a T) -> Result<U>,
) -> Result<Vec<U>> {
    let mut mapped = Vec::with_capacity(items.len());
    for item in items {
        mapped.push(map(item)?);
    }
    Ok(mapped)
}

#[cold]
fn unsupported(what: impl std::fmt::Display) -> Error {
    Error::unsupported(format!("{what} is not supported in chat templates"))
}
