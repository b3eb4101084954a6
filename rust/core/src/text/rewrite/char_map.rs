//! Rewriting a whole text character by character, with ASCII done a block at a time.

use super::Rewriter;
use crate::limits::MAX_TEXT_BYTES;
use crate::simd::{Block, ByteSet, Kernel, dispatch, low_bits, pop_lowest};
use crate::unicode::decode_at;

/// A rewriting that goes character by character.
pub trait CharMap {
    /// The first bytes of the characters that need [`Self::replacement`].
    fn special(&self) -> &ByteSet;
    /// For each other ASCII character, the bits to flip. The rest stay as they are.
    fn flips(&self) -> &[u8; 128];
    /// UTF-8 and its length: copying a fixed size is faster than copying a varying one.
    fn replacement(&self, code: u32) -> Option<(&[u8; 16], usize)>;
}

/// Rewrites all the input through `map`, or none of it if that declines a character.
pub fn map_each(out: &mut Rewriter<'_>, map: &impl CharMap) -> Option<()> {
    let outcome = dispatch(MapEach { out, map });
    if outcome.is_none() {
        out.out.text.clear();
        out.out.runs.clear();
        out.read = 0;
    }
    outcome
}

/// Writes bytes whose runs are there already.
#[inline(never)]
fn push_checked(out: &mut Rewriter<'_>, bytes: &[u8]) -> Option<()> {
    if out.written() <= MAX_TEXT_BYTES {
        let text = simdutf8::basic::from_utf8(bytes).ok()?;
        out.out.text.push_str(text);
    }
    Some(())
}

struct MapEach<'a, 'b, M> {
    out: &'a mut Rewriter<'b>,
    map: &'a M,
}

impl<M: CharMap> Kernel for MapEach<'_, '_, M> {
    type Output = Option<()>;

    #[inline(always)]
    fn run<B: Block>(self) -> Option<()> {
        const BUFFER: usize = 512;
        let Self { out, map } = self;
        let mut buffer = [0; BUFFER + 64];
        let input = out.input;
        let mut at = 0;
        let mut filled = 0;
        let mut flipped = [0; 128];
        while at < input.len() {
            let rest = &input.as_bytes()[at..];
            let len = input.floor_char_boundary(at + 64) - at;
            let block = B::load_padded(rest);
            let flips = block.look_up(map.flips()).to_array();
            flipped
                .iter_mut()
                .zip(block.to_array())
                .zip(flips)
                .for_each(|((to, byte), flip)| *to = byte ^ flip);
            let mut special = block.within(map.special()) & low_bits(len);
            let mut done = 0;
            loop {
                if filled >= BUFFER - 64 {
                    push_checked(out, &buffer[..std::mem::take(&mut filled)])?;
                }
                let place = pop_lowest(&mut special).min(len);
                if out.tracks && place > done {
                    out.start_run(out.written() + filled, at + done, true);
                }
                buffer[filled..][..64].copy_from_slice(&flipped[done % 64..][..64]);
                filled += place - done;
                if place == len {
                    break;
                }
                let (code, end) = decode_at(rest, place);
                let (bytes, new_len) = map.replacement(code)?;
                if out.tracks && new_len > 0 {
                    out.start_run(out.written() + filled, at + place, new_len == end - place);
                }
                buffer[filled..][..16].copy_from_slice(bytes);
                filled += new_len;
                done = end;
            }
            at += len;
        }
        out.skip_to(at);
        push_checked(out, &buffer[..filled])
    }
}
