//! What the writers share: the tokenizer laid out for them, and checks of what a runtime loses.

pub(crate) mod checks;
mod describe;
mod merging;
mod report;
mod request;
mod scored;
mod source;
mod spaces;
mod table;
pub(crate) mod words;

pub(crate) use describe::{describe, label, with_settings};
pub(crate) use merging::Merging;
pub use report::Report;
pub(crate) use report::examples;
pub(crate) use request::{ExportRequest, JsonConfig};
pub(crate) use scored::Scored;
pub(crate) use source::Source;
pub(crate) use spaces::{Spaces, is_space_run};
pub(crate) use table::TokenList;
