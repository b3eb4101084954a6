//! The inner loop of a corpus job: from the bytes of a file to the ids of a shard.
//!
//! [`Framing`] cuts a block of a file into records, [`Documents`] reads the text out of each and
//! encodes it, and [`Packing`] narrows the ids. Files are left to the caller.

mod documents;
mod framing;
mod json;
mod packing;

pub use documents::{Documents, Fault, Syntax};
pub use framing::{Framed, Framing};
pub use packing::{Ids, Packing};
