//! What a caller asks of the encoder.

use crate::added::Matching;
use crate::threads::Interrupt;
use crate::words::Detail;

/// Which tokens the caller will use. The encoder may stop once it has them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    All,
    /// Gives all tokens, or a run from the start that is longer than this.
    First(usize),
    /// Gives all tokens, or a run up to the end that is longer than this.
    Last(usize),
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub detail: Detail,
    pub matching: Matching<'a>,
    /// Polled between the parts of a long text.
    pub interrupt: Interrupt<'a>,
}
