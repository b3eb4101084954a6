//! BERT's normalizer: four passes, and a table that remembers their result for each character.

use once_cell::race::OnceBox;
use unicode_categories::UnicodeCategories;

use super::forms::Form;
use super::simple::{self, UNPRINTABLE, chars_in};
use crate::Result;
use crate::simd::ByteSet;
use crate::spec::BertNormalizer;
use crate::text::rewrite::{Layers, Rewriter};
use crate::unicode::{NORMAL, normal};

const PAGE: usize = 64;
const SLOT: usize = 16;

/// The results for [`PAGE`] characters, each with its length in the last byte. A length that is too
/// great marks a result that depends on the neighbours.
type Page = [[u8; SLOT]; PAGE];

pub struct Bert {
    settings: BertNormalizer,
    pages: OnceBox<Vec<OnceBox<Page>>>,
}

fn is_han(character: char) -> bool {
    matches!(
        u32::from(character),
        0x3400..=0x4DBF
            | 0x4E00..=0x9FFF
            | 0xF900..=0xFAFF
            | 0x2_0000..=0x2_A6DF
            | 0x2_A700..=0x2_B81F
            | 0x2_B920..=0x2_CEAF
            | 0x2_F800..=0x2_FA1F
    )
}

fn clean(out: &mut Rewriter<'_>) {
    for (range, character) in chars_in(out.input, &UNPRINTABLE) {
        if matches!(character, '\t' | '\n' | '\r') {
            out.replace(range, " ");
        } else if character == '\u{FFFD}' || character.is_other() {
            out.remove(range);
        } else if character.is_whitespace() {
            out.replace(range, " ");
        }
    }
}

fn isolate_han(out: &mut Rewriter<'_>) {
    for (range, character) in chars_in(out.input, &ByteSet::LEADS) {
        if is_han(character) {
            out.replace(range, &compact_str::CompactString::from_iter([' ', character, ' ']));
        }
    }
}

/// Below this many bytes, filling the table isn't worth it.
const SHORT: usize = 24;

impl Bert {
    pub fn new(settings: BertNormalizer) -> Self {
        Self { settings, pages: OnceBox::new() }
    }

    pub fn apply(&self, base: &str, layers: &mut Layers) -> Result<()> {
        if layers.text(base).len() >= SHORT || self.pages.get().is_some() {
            let depth = layers.depth();
            if layers.rewrite(base, |out| self.by_table(out))?.is_some() {
                return Ok(());
            }
            layers.undo_to(depth);
        }
        self.by_passes(base, layers)
    }

    fn strips_accents(&self) -> bool {
        self.settings.strip_accents.unwrap_or(self.settings.lowercase)
    }

    fn by_passes(&self, base: &str, layers: &mut Layers) -> Result<()> {
        if self.settings.clean_text {
            layers.rewrite(base, clean)?;
        }
        if self.settings.handle_chinese_chars {
            layers.rewrite(base, isolate_han)?;
        }
        if self.strips_accents() {
            layers.rewrite(base, |out| Form::Nfd.apply(out))?;
            layers.rewrite(base, |out| simple::remove_marks(out, char::is_mark_nonspacing))?;
        }
        if self.settings.lowercase {
            layers.rewrite(base, simple::lowercase)?;
        }
        Ok(())
    }

    /// Gives up on meeting a character that the table can't answer for.
    fn by_table(&self, out: &mut Rewriter<'_>) -> Option<()> {
        let pages = self.pages.get_or_init(|| Box::new(vec![OnceBox::new(); 0x11_0000 / PAGE]));
        let text = out.input.as_bytes();
        let mut from = 0;
        loop {
            let start = UNPRINTABLE.find(text, from).unwrap_or(text.len());
            if self.settings.lowercase {
                out.keep_lowercase_to(start);
            }
            if start == text.len() {
                return Some(());
            }
            // Single spaces and marks between other characters aren't worth leaving the table for.
            from = out.replace_each(
                start,
                #[inline(always)]
                |code, rest| {
                    if (0x20..0x7F).contains(&code)
                        && rest.first_chunk::<5>().is_some_and(|next| next.is_ascii())
                    {
                        return None;
                    }
                    // The common Han characters all fare alike, and are too many for the CPU's cache.
                    if let (0x4E00..=0x9FFF, true, &[a, b, c, ..]) =
                        (code, self.settings.handle_chinese_chars, rest)
                    {
                        return Some((
                            u128::from(u64::from_le_bytes([b' ', a, b, c, b' ', 0, 0, 0]))
                                .to_le_bytes(),
                            5,
                        ));
                    }
                    let (number, place) = (code as usize / PAGE, code as usize % PAGE);
                    let entry = &pages[number].get_or_init(|| self.fill_page(number))[place];
                    Some((*entry, usize::from(entry[SLOT - 1]))).filter(|&(_, len)| len < SLOT)
                },
            );
            if from == start {
                return None;
            }
        }
    }

    #[cold]
    fn fill_page(&self, number: usize) -> Box<Page> {
        let mut page = Box::new([[u8::MAX; SLOT]; PAGE]);
        let (mut layers, mut buffer) = (Layers::default(), [0; 4]);
        for (place, entry) in page.iter_mut().enumerate() {
            let character = char::from_u32((number * PAGE + place) as u32).unwrap_or_default();
            let text = character.encode_utf8(&mut buffer);
            layers.reset(false);
            let is_done = self.by_passes(text, &mut layers).is_ok();
            let result = layers.text(text);
            // NFD sorts adjacent marks, which shows only in those that are not stripped after it.
            let may_move = self.strips_accents()
                && result.chars().any(|character| NORMAL.has(character, normal::NON_STARTER));
            if is_done && !may_move && result.len() < SLOT {
                entry[..result.len()].copy_from_slice(result.as_bytes());
                entry[SLOT - 1] = result.len() as u8;
            }
        }
        page
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::hard_text;

    #[test]
    fn the_table_equals_the_passes() {
        let mut random = fastrand::Rng::with_seed(5);
        for flags in 0..16 {
            let bert = Bert::new(BertNormalizer {
                clean_text: flags & 1 != 0,
                handle_chinese_chars: flags & 2 != 0,
                strip_accents: Some(flags & 4 != 0),
                lowercase: flags & 8 != 0,
            });
            for _ in 0..500 {
                let text = &hard_text(&mut random, 30);
                let [table, passes] = [Bert::apply, Bert::by_passes].map(|stage| {
                    let mut layers = Layers::default();
                    layers.reset(true);
                    stage(&bert, text, &mut layers).unwrap();
                    (layers.text(text).to_owned(), layers.char_sources(text))
                });
                assert_eq!(table, passes, "{text:?}");
            }
        }
    }
}
