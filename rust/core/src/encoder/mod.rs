//! From one sequence to its tokens, before truncation, special tokens and padding.
//!
//! Read [`pipeline`] first: it runs the stages on one part of a text. [`plan`] chooses the fast
//! paths among those stages. [`long_text`] cuts a text into parts at [`cut_points`], so that
//! buffers stay small, threads can share it and truncation can stop early. [`writer`] is how the
//! engine drives all of it.

#[cfg(any(test, feature = "testing"))]
pub mod comparison;
mod cut_points;
mod long_text;
mod pipeline;
mod plan;
mod request;
mod sinks;
#[cfg(test)]
mod tests;
mod writer;

pub use cut_points::CutPoints;
pub use long_text::SHARED_TEXT;
pub use plan::{Decision, Plan};
pub use request::Request;
pub use writer::{TokenWriter, for_each_word};
