//! BERT's normalizer: four passes, and a table that remembers their result for each character.

use once_cell::race::OnceBox;
use unicode_categories::UnicodeCategories;

use super::forms::Form;
use super::simple::{self, UNPRINTABLE, chars_in};
use crate::Result;
use crate::simd::ByteSet;
use crate::spec::BertNormalizer;
use crate::text::rewrite::{CharMap, Layers, Rewriter, map_each};
use crate::unicode::{NORMAL, PLAIN, normal, plain};

const PAGE: usize = 64;
const SLOT: usize = 16;

/// The results for [`PAGE`] characters, each with its length in the last byte. A length that is too
/// great marks a result that depends on the neighbours.
type Page = [[u8; SLOT]; PAGE];

pub struct Bert {
    settings: BertNormalizer,
    /// Whether the scanner sets apart the Han characters from U+5000 to U+9FFF, so this needn't.
    leaves_main_han: bool,
    special: ByteSet,
    flips: [u8; 128],
    pages: OnceBox<Vec<OnceBox<Page>>>,
}

struct ByTable<'a> {
    bert: &'a Bert,
    pages: &'a [OnceBox<Page>],
}

impl CharMap for ByTable<'_> {
    #[inline(always)]
    fn special(&self) -> &ByteSet {
        &self.bert.special
    }

    #[inline(always)]
    fn flips(&self) -> &[u8; 128] {
        &self.bert.flips
    }

    #[inline(always)]
    fn replacement(&self, code: u32) -> Option<(&[u8; SLOT], usize)> {
        let number = code as usize / PAGE;
        let place = code as usize % PAGE;
        let entry = &self.pages[number].get_or_init(|| self.bert.fill_page(number))[place];
        Some((entry, usize::from(entry[SLOT - 1]))).filter(|&(_, len)| len < SLOT)
    }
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
    for (range, character) in chars_in(out.input(), &UNPRINTABLE) {
        if matches!(character, '\t' | '\n' | '\r') {
            out.replace(range, " ");
        } else if character == '\u{FFFD}' || character.is_other() {
            out.remove(range);
        } else if character.is_whitespace() {
            out.replace(range, " ");
        }
    }
}

fn isolate_han(out: &mut Rewriter<'_>, leaves_main: bool) {
    for (range, character) in chars_in(out.input(), &ByteSet::LEADS) {
        if is_han(character) && !(leaves_main && PLAIN.has(character, plain::MAIN_HAN)) {
            let spaced = compact_str::CompactString::from_iter([' ', character, ' ']);
            out.replace(range, &spaced);
        }
    }
}

/// The first bytes of the characters that need the table. Only isolating changes the main Han ones.
fn special_bytes(isolates_main_han: bool) -> ByteSet {
    ByteSet::new(|byte| match byte {
        b'\t' | b'\n' | b'\r' => false,
        0xE5..=0xE9 => isolates_main_han,
        _ => UNPRINTABLE.contains(byte),
    })
}

/// Below this many bytes, filling the table isn't worth it.
const SHORT: usize = 24;

impl Bert {
    pub fn new(settings: BertNormalizer) -> Self {
        let flips = std::array::from_fn(|byte| match byte as u8 {
            b'A'..=b'Z' if settings.lowercase => 0x20,
            byte @ (b'\t' | b'\n' | b'\r') if settings.clean_text => byte ^ b' ',
            _ => 0,
        });
        let special = special_bytes(settings.handle_chinese_chars);
        Self {
            settings,
            leaves_main_han: false,
            special,
            flips,
            pages: OnceBox::new(),
        }
    }

    pub fn isolates_han(&self) -> bool {
        self.settings.handle_chinese_chars
    }

    /// Stops putting spaces around the main Han characters.
    pub fn leave_main_han(&mut self) {
        self.leaves_main_han = true;
        self.special = special_bytes(false);
    }

    pub fn apply(&self, base: &str, layers: &mut Layers) -> Result<()> {
        let is_worth_it = layers.text(base).len() >= SHORT || self.pages.get().is_some();
        if is_worth_it && layers.rewrite(base, |out| self.by_table(out))?.is_some() {
            return Ok(());
        }
        self.by_passes(base, layers)
    }

    fn by_passes(&self, base: &str, layers: &mut Layers) -> Result<()> {
        if self.settings.clean_text {
            layers.rewrite(base, clean)?;
        }
        if self.settings.handle_chinese_chars {
            layers.rewrite(base, |out| isolate_han(out, self.leaves_main_han))?;
        }
        if self.settings.strips_accents() {
            layers.rewrite(base, |out| Form::Nfd.apply(out))?;
            layers.rewrite(base, |out| {
                simple::remove_marks(out, char::is_mark_nonspacing)
            })?;
        }
        if self.settings.lowercase {
            layers.rewrite(base, simple::lowercase)?;
        }
        Ok(())
    }

    /// Gives up on meeting a character that the table can't answer for.
    fn by_table(&self, out: &mut Rewriter<'_>) -> Option<()> {
        let pages = self
            .pages
            .get_or_init(|| Box::new(vec![OnceBox::new(); 0x11_0000 / PAGE]));
        map_each(out, &ByTable { bert: self, pages })
    }

    #[cold]
    #[inline(never)]
    fn fill_page(&self, number: usize) -> Box<Page> {
        let mut page = Box::new([[u8::MAX; SLOT]; PAGE]);
        let mut layers = Layers::default();
        let mut buffer = [0; 4];
        for (place, entry) in page.iter_mut().enumerate() {
            let character = char::from_u32((number * PAGE + place) as u32).unwrap_or_default();
            let text = character.encode_utf8(&mut buffer);
            layers.reset(false);
            let is_done = self.by_passes(text, &mut layers).is_ok();
            let result = layers.text(text);
            // NFD sorts adjacent marks, which shows only in those that are not stripped after it.
            let may_move = self.settings.strips_accents()
                && result
                    .chars()
                    .any(|character| NORMAL.has(character, normal::NON_STARTER));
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
        let mut random = crate::testing::seeded();
        for flags in 0..32 {
            let mut bert = Bert::new(BertNormalizer {
                clean_text: flags & 1 != 0,
                handle_chinese_chars: flags & 2 != 0,
                strip_accents: Some(flags & 4 != 0),
                lowercase: flags & 8 != 0,
            });
            if flags & 16 != 0 {
                bert.leave_main_han();
            }
            for round in 0..300 {
                let text = &hard_text(&mut random, if round % 10 == 0 { 300 } else { 30 });
                let [table, passes] = [Bert::apply, Bert::by_passes].map(|stage| {
                    let mut layers = Layers::default();
                    layers.reset(true);
                    stage(&bert, text, &mut layers).unwrap();
                    (
                        layers.text(text).to_owned(),
                        crate::normalize::rewritten::char_sources(&layers, text),
                    )
                });
                assert_eq!(table, passes, "{text:?}");
            }
        }
    }
}
