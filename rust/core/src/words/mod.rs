//! From pre-tokens to tokens: a cache of words, with the model behind it.
//!
//! Most words of a text have been seen before, and looking one up takes a few nanoseconds where
//! the model takes a hundred. So the work is split by how likely a word is to be at hand:
//!
//! 1. [`probe`] tries one cache line for each word. A *hit* is copied out; any other word is
//!    *deferred*, and waits in the [`queue`].
//! 2. [`resolve`] takes many deferred words at once, so that their waits for memory overlap. It
//!    searches the cache properly, and gives the misses to the [`runner`] of the model.
//!
//! Before that, [`pieces`] cuts pre-tokens that are too long for the cache into [`fragments`].

mod cache;
mod carried;
mod fragments;
mod long_word;
mod pieces;
mod priming;
mod probe;
mod queue;
mod resolve;
mod runner;
mod tokens;
mod word_encoder;
mod writer;

pub use carried::ScoreBefore;
pub use pieces::push_pieces;
pub use runner::ModelRunner;
pub use tokens::{Detail, Tokens, Wanted};
pub use word_encoder::WordEncoder;
pub use writer::{WordBuffers, WordWriter};
