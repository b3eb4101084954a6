//! Which of a regex's atoms match each character: Oniguruma's answers, remembered.
//!
//! A character's *sets* are one word. Each atom has a bit, from the lowest up.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use once_cell::race::OnceBox;

use crate::pattern::oniguruma;
use crate::unicode::decode_at;

pub const MOST_ATOMS: usize = 56;
/// The bits that hold a remembered character's Unicode plane.
const PLANE: u64 = 0x1F << MOST_ATOMS;
/// The set of all characters but ASCII's.
pub const BEYOND_ASCII: u64 = 1 << 61;
/// The only set, besides [`ANY`], that the end of the text is in.
pub const TEXT_END: u64 = 1 << 62;
/// Set in every answer, so that zero means "not asked yet".
pub const ANY: u64 = 1 << 63;

const PLANE_SIZE: usize = 1 << 16;

pub struct Sets {
    atoms: Vec<onig::Regex>,
    ascii: [u64; 128],
    /// The planes share these slots, so no text makes a pattern keep more.
    others: OnceBox<[AtomicU64; PLANE_SIZE]>,
}

impl Sets {
    /// Each of `atoms` is a regex for one character.
    pub fn new(atoms: &[String]) -> Option<Self> {
        let atoms: Vec<_> = atoms
            .iter()
            .map(|atom| oniguruma::compile(atom).ok())
            .collect::<Option<_>>()?;
        let ascii = std::array::from_fn(|code| ask(&atoms, &char::from(code as u8).to_string()));
        Some(Self {
            atoms,
            ascii,
            others: OnceBox::new(),
        })
    }

    /// The sets of the character at `at`, and where the next one starts.
    #[inline(always)]
    pub fn at(&self, text: &str, at: usize) -> (u64, usize) {
        match text.as_bytes().get(at) {
            Some(&byte @ ..0x80) => (self.ascii[usize::from(byte)], at + 1),
            Some(_) => {
                let (code, next) = decode_at(text.as_bytes(), at);
                let slot = code as usize % PLANE_SIZE;
                let tag = ANY | ((code as usize / PLANE_SIZE) as u64) << MOST_ATOMS;
                match self.others.get().map(|others| others[slot].load(Relaxed)) {
                    Some(sets) if sets & (ANY | PLANE) == tag => (sets, next),
                    _ => (self.learn(&text[at..next], slot, tag), next),
                }
            }
            None => (ANY | TEXT_END, at),
        }
    }

    #[cold]
    fn learn(&self, character: &str, slot: usize, tag: u64) -> u64 {
        let sets = ask(&self.atoms, character) | BEYOND_ASCII | tag;
        self.others.get_or_init(bytemuck::zeroed_box)[slot].store(sets, Relaxed);
        sets
    }
}

fn ask(atoms: &[onig::Regex], character: &str) -> u64 {
    let matching = atoms
        .iter()
        .enumerate()
        .filter(|(_, atom)| atom.is_match(character));
    matching.fold(ANY, |sets, (bit, _)| sets | 1 << bit)
}
