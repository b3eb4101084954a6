//! What a template can call: Jinja's filters and tests, Python's methods, and a few functions.

mod case;
mod filters;
mod format;
mod functions;
mod methods;
mod numbers;
mod predicates;
mod sequences;
mod strings;

pub use filters::{Filter, filter_named};
pub use format::percent_format;
pub use functions::{FUNCTIONS, call_function};
pub use methods::{call_method, changes_its_value, has_method, may_be_method};
pub use predicates::{Test, test_named};
pub use sequences::sort_by_key;
