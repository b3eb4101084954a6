//! Which of a regex's atoms match each character: Oniguruma's answers, remembered.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use once_cell::race::OnceBox;

use crate::unicode::decode_at;

/// Each atom has a bit, from the lowest up. These three are left.
pub const MOST_ATOMS: usize = 61;
pub const BEYOND_ASCII: u64 = 1 << 61;
pub const TEXT_END: u64 = 1 << 62;
/// Set in every answer, so that zero means "not asked yet".
pub const ANY: u64 = 1 << 63;

const PAGE: usize = 1024;

pub struct Sets {
    atoms: Vec<onig::Regex>,
    ascii: [u64; 128],
    pages: Vec<OnceBox<[AtomicU64; PAGE]>>,
}

impl Sets {
    /// Each of `atoms` is a regex for one character.
    pub fn new(atoms: &[String]) -> Option<Self> {
        let atoms: Vec<_> =
            atoms.iter().map(|atom| onig::Regex::new(atom).ok()).collect::<Option<_>>()?;
        let ascii = std::array::from_fn(|code| ask(&atoms, &char::from(code as u8).to_string()));
        let pages = (0..=char::MAX as usize / PAGE).map(|_| OnceBox::new()).collect();
        Some(Self { atoms, ascii, pages })
    }

    /// The sets of the character at `at`, and where the next one starts.
    #[inline(always)]
    pub fn at(&self, text: &str, at: usize) -> (u64, usize) {
        match text.as_bytes().get(at) {
            Some(&byte @ ..0x80) => (self.ascii[usize::from(byte)], at + 1),
            Some(_) => {
                let (code, next) = decode_at(text.as_bytes(), at);
                let code = code as usize;
                match self.pages[code / PAGE].get().map(|page| page[code % PAGE].load(Relaxed)) {
                    None | Some(0) => (self.learn(code, &text[at..next]), next),
                    Some(sets) => (sets, next),
                }
            }
            None => (ANY | TEXT_END, at),
        }
    }

    #[cold]
    fn learn(&self, code: usize, character: &str) -> u64 {
        let sets = ask(&self.atoms, character) | BEYOND_ASCII;
        self.pages[code / PAGE].get_or_init(bytemuck::zeroed_box)[code % PAGE].store(sets, Relaxed);
        sets
    }
}

fn ask(atoms: &[onig::Regex], character: &str) -> u64 {
    let matching = atoms.iter().enumerate().filter(|(_, atom)| atom.is_match(character));
    matching.fold(ANY, |sets, (bit, _)| sets | 1 << bit)
}
