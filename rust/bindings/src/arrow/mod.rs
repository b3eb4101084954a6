//! Arrow's PyCapsule interface: strings in and lists of ids out, neither of them copied.
#![allow(unsafe_code)]

mod export;
mod import;
mod strings;

pub use export::{Capsules, list_capsules};
pub use strings::Strings;
