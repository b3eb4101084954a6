//! Cutting where the script changes.

use super::split::cut_at;
use crate::Span;
use crate::pattern::Cut;
use crate::simd::{Block, ByteSet, Kernel, dispatch, fill, low_bits, places};
use crate::unicode::script_of;

/// Spaces and characters with no script stay with what precedes them, so at the start of a piece
/// they are dropped. Kana counts as Han.
fn split_one(text: &str, piece: Span, out: &mut Vec<Span>) {
    let mut current = None;
    let changes =
        scripts_in(text, piece).filter(|&(_, script)| current.replace(script) != Some(script));
    cut_at(changes.map(|(at, _)| at), piece, out);
}

/// [`split_one`] on each piece.
pub fn split(text: &str, pieces: &[Span], out: &mut Vec<Span>) {
    dispatch(Scripts { text, pieces, out });
}

struct Scripts<'a> {
    text: &'a str,
    pieces: &'a [Span],
    out: &'a mut Vec<Span>,
}

impl Kernel for Scripts<'_> {
    type Output = ();

    /// ASCII has two scripts, which masks tell apart. A piece is cut where it changes script, so
    /// each window begins afresh at the last cut that the one before found.
    #[inline(always)]
    fn run<B: Block>(self) {
        for &piece in self.pieces {
            let mut rest = piece;
            while !rest.is_empty() {
                let block = B::load_padded(&self.text.as_bytes()[rest.start as usize..]);
                let ascii = rest.len().min(block.any_of(0x80).trailing_zeros() as usize);
                let spaces = block.equal(b' ');
                let letters = block.within(&ByteSet::ASCII_LETTERS);
                let starts_of = |script: u64| script & !((script | fill(script << 1, spaces)) << 1);
                let starts = (starts_of(letters) | starts_of(!letters & !spaces)) & low_bits(ascii);
                let first = rest.start;
                if ascii == rest.len() {
                    cut_at(places(starts), rest, self.out);
                    break;
                } else if starts > 1 {
                    rest.start += starts.ilog2();
                    let known = Span {
                        start: first,
                        end: rest.start,
                    };
                    cut_at(places(starts & low_bits(known.len())), known, self.out);
                } else {
                    rest.start = first_change(self.text, rest);
                    split_one(
                        self.text,
                        Span {
                            start: first,
                            end: rest.start,
                        },
                        self.out,
                    );
                }
            }
        }
    }
}

/// Where the second script of `piece` starts, or else where it ends.
fn first_change(text: &str, piece: Span) -> u32 {
    let mut scripts = scripts_in(text, piece);
    let first = scripts.next().map(|(_, script)| script);
    let change = scripts.find(|&(_, other)| Some(other) != first);
    change.map_or(piece.end, |(at, _)| piece.start + at as u32)
}

/// The place and script of each character of `piece` that has one.
fn scripts_in(text: &str, piece: Span) -> impl Iterator<Item = (usize, &'static str)> {
    let chars = text[piece.range()].char_indices();
    chars.filter_map(|(at, character)| Some((at, script(character)?)))
}

pub fn cut_between(before: char, after: char) -> Cut {
    match [before, after].map(script) {
        [Some(one), Some(other)] if one == other => Cut::Never,
        [Some(_), Some(_)] => Cut::Always,
        _ => Cut::Unsafe,
    }
}

fn script(character: char) -> Option<&'static str> {
    match (character, script_of(character)?) {
        (' ', _) => None,
        ('ー', _) | (_, "Hiragana" | "Katakana") => Some("Han"),
        (_, script) => Some(script),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{hard_text, seeds, text_from};

    #[test]
    fn windows_cut_as_the_definition_does() {
        for mut random in seeds(2000) {
            let random = &mut random;
            let mut stretch = |_| {
                let letters = crate::testing::pick(random, &["aZ  1.\n", "a ", " ", "1 "]);
                text_from(random, letters, 0..=90) + &hard_text(random, 2)
            };
            let text: String = (0..3).map(&mut stretch).collect();
            let middle = text.floor_char_boundary(random.usize(..=text.len()));
            let pieces = [Span::new(0, middle), Span::new(middle, text.len())];
            let [mut found, mut defined] = [Vec::new(), Vec::new()];
            split(&text, &pieces, &mut found);
            pieces
                .iter()
                .for_each(|&piece| split_one(&text, piece, &mut defined));
            assert_eq!(found, defined, "{text:?}");
        }
    }
}
