//! What a caller asks of the encoder.

use crate::added::Matching;
use crate::threads::Interrupt;
use crate::words::Detail;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub detail: Detail,
    pub matching: Matching<'a>,
    /// Polled between the parts of a long text.
    pub interrupt: Interrupt<'a>,
}
