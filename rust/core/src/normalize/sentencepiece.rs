//! SentencePiece's own normalizer, which maps the longest key at each place.
//!
//! It leaves spaces as they are. Writing them as marks is a separate, ordinary step.

use foldhash::HashSet;

use super::charsmap::{Charsmap, MapNode};
use crate::Result;
use crate::simd::ByteSet;
use crate::spec::SentencePieceNormalizer;
use crate::text::rewrite::{Layers, Rewriter, before};
use crate::unicode::decode_at;

pub struct SentencePiece {
    map: Option<Charsmap>,
    inner_characters: Vec<(u8, MapNode)>,
    verbatim: HashSet<String>,
    /// The characters that stand side by side in some piece of `verbatim`.
    verbatim_pairs: HashSet<(char, char)>,
    /// The lengths in `verbatim`, longest first.
    verbatim_lengths: Vec<usize>,
    /// A bit for each character below U+10000 that a key or a verbatim piece may start with. An
    /// ASCII character has none if its keys all go on with other than ASCII, as letters' do.
    starts: Box<[u64; 1024]>,
    first_bytes: ByteSet,
    /// What is trimmed from the end, if extra whitespace is removed.
    trimmed: &'static [char],
    adds_prefix: bool,
    adds_suffix: bool,
}

impl SentencePiece {
    pub fn new(rules: &SentencePieceNormalizer) -> Result<Self> {
        let map = (!rules.charsmap.is_empty())
            .then(|| Charsmap::new(&rules.charsmap))
            .transpose()?;
        let changes_text = map.is_some() || rules.remove_extra_whitespaces;
        let pieces = rules.user_defined.iter().filter(|_| changes_text);
        let verbatim: HashSet<String> = pieces.filter(|it| !it.is_empty()).cloned().collect();
        let mut verbatim_lengths: Vec<_> = verbatim.iter().map(String::len).collect();
        verbatim_lengths.sort_unstable_by(|one, other| other.cmp(one));
        verbatim_lengths.dedup();

        let mut starts = Box::new([0; 1024]);
        let keys = map
            .iter()
            .flat_map(|map| ('\0'..='\u{FFFF}').filter(|&c| starts_key(map, c)));
        for character in keys.chain(verbatim.iter().filter_map(|piece| piece.chars().next())) {
            if let Some(word) = starts.get_mut(character as usize / 64) {
                *word |= 1 << (character as usize % 64);
            }
        }
        let first_bytes = ByteSet::new(|byte| match byte {
            b' ' if rules.remove_extra_whitespaces => true,
            ..0x80 => has(&starts, byte.into()),
            0x80..0xC0 => false,
            0xC0..0xF0 => {
                may_start(&starts, byte) || map.as_ref().is_some_and(|map| follows_ascii(map, byte))
            }
            _ => changes_text,
        });
        let trimmed: &[char] = match (rules.remove_extra_whitespaces, rules.escape_whitespaces) {
            (true, true) => &[' ', '\u{2581}'],
            (true, false) => &[' '],
            (false, _) => &[],
        };
        Ok(Self {
            inner_characters: map.as_ref().map_or(Vec::new(), Charsmap::inner_characters),
            verbatim_pairs: verbatim.iter().flat_map(|piece| pairs(piece)).collect(),
            map,
            verbatim,
            verbatim_lengths,
            starts,
            first_bytes,
            trimmed,
            adds_prefix: rules.add_dummy_prefix && !rules.whitespace_as_suffix,
            adds_suffix: rules.add_dummy_prefix && rules.whitespace_as_suffix,
        })
    }

    /// Whether no key or verbatim piece can hold two neighbours in `text`, wherever it stands, and
    /// nothing is put at the end of a part.
    pub(crate) fn maps_each_character_alone(&self, text: &str) -> bool {
        let is_joined = |pair: (char, char)| {
            self.verbatim_pairs.contains(&pair) || self.may_continue_key(pair.1)
        };
        !self.adds_suffix && !pairs(text).any(is_joined)
    }

    fn may_continue_key(&self, character: char) -> bool {
        let Some(map) = &self.map else { return false };
        let mut buffer = [0; 4];
        let bytes = character.encode_utf8(&mut buffer).as_bytes();
        let inner = &self.inner_characters;
        let first = inner.partition_point(|&(byte, _)| byte < bytes[0]);
        inner[first..]
            .iter()
            .take_while(|&&(byte, _)| byte == bytes[0])
            .any(|&(_, node)| map.walk(node, &bytes[1..]).is_some())
    }

    pub(crate) fn apply(&self, base: &str, continues: bool, layers: &mut Layers) -> Result<()> {
        if layers.text(base).is_empty() {
            return Ok(());
        }
        let is_blank = layers.rewrite(base, |out| self.map_text(out, continues))?;
        layers.rewrite(base, |out| {
            let end = out.input().trim_end_matches(self.trimmed).len();
            let adds_suffix = self.adds_suffix && !is_blank;
            if end < out.input().len() || adds_suffix {
                out.remove(end..out.input().len());
                out.push(if adds_suffix { " " } else { "" }, before(end));
            }
        })
    }

    /// Gives true if there was nothing but spaces, and they were removed.
    fn map_text(&self, out: &mut Rewriter<'_>, continues: bool) -> bool {
        let text = out.input();
        let squeezes = !self.trimmed.is_empty();
        if self.adds_prefix && !continues {
            out.push(" ", 0);
        }
        let mut from = 0;
        let mut after_space = !continues;
        let mut is_blank = squeezes;
        while let Some(at) = self.next_change(text, from) {
            if at > from {
                after_space = text.as_bytes()[at - 1] == b' ';
                is_blank = false;
            }
            let (length, mapped) = self.longest_match(&text[at..]);
            let kept = if squeezes && after_space {
                mapped.trim_start_matches(' ')
            } else {
                mapped
            };
            from = at + length;
            if kept != &text[at..from] {
                out.remove(at..from);
                out.push(kept, at);
            }
            if !kept.is_empty() {
                after_space = kept.ends_with(' ');
            }
            is_blank &= mapped == " ";
        }
        is_blank && from == text.len()
    }

    /// The next place from `from` on that may not be copied as it is.
    #[inline]
    fn next_change(&self, text: &str, from: usize) -> Option<usize> {
        let bytes = text.as_bytes();
        let continues_key = |at: usize| {
            let walk = |map: &Charsmap| map.child(map.child(map.root(), bytes[at - 1])?, bytes[at]);
            at > from && bytes[at - 1].is_ascii() && self.map.as_ref().and_then(walk).is_some()
        };
        let at = self.first_bytes.find_where(
            bytes,
            from,
            #[inline(always)]
            |at| match bytes[at] {
                b' ' if at == from || bytes[at - 1] == b' ' => true,
                byte @ ..0x80 => has(&self.starts, byte.into()),
                _ => has(&self.starts, decode_at(bytes, at).0) || continues_key(at),
            },
        )?;
        Some(at - usize::from(continues_key(at)))
    }

    /// The length of what is taken from the start of `rest`, and what it becomes.
    fn longest_match<'a>(&'a self, rest: &'a str) -> (usize, &'a str) {
        let lengths = self.verbatim_lengths.iter();
        let mut prefixes = lengths.filter_map(|&length| rest.get(..length));
        if let Some(piece) = prefixes.find(|&prefix| self.verbatim.contains(prefix)) {
            return (piece.len(), piece);
        }
        // No real key is this long, and a damaged map may have loops.
        const LONGEST_KEY: usize = 256;
        let start = &rest.as_bytes()[..rest.len().min(LONGEST_KEY)];
        let keys = self.map.iter().flat_map(|map| map.matches(start));
        keys.filter(|&(length, _)| rest.is_char_boundary(length))
            .last()
            .unwrap_or_else(|| {
                let length = rest.ceil_char_boundary(1);
                (length, &rest[..length])
            })
    }
}

fn pairs(text: &str) -> impl Iterator<Item = (char, char)> {
    text.chars().zip(text.chars().skip(1))
}

#[inline(always)]
fn has(characters: &[u64; 1024], code: u32) -> bool {
    characters
        .get(code as usize / 64)
        .is_none_or(|word| word >> (code % 64) & 1 != 0)
}

/// Whether any of `characters` has this first byte, of two or three.
fn may_start(characters: &[u64; 1024], lead: u8) -> bool {
    let words = match usize::from(lead) {
        lead @ ..0xE0 => lead - 0xC0..lead - 0xC0 + 1,
        lead => (lead - 0xE0) * 64..(lead - 0xE0 + 1) * 64,
    };
    characters[words].iter().any(|&word| word != 0)
}

/// Whether any key has this byte after an ASCII character.
fn follows_ascii(map: &Charsmap, byte: u8) -> bool {
    (0..0x80)
        .filter_map(|first| map.child(map.root(), first))
        .any(|node| map.child(node, byte).is_some())
}

fn starts_key(map: &Charsmap, character: char) -> bool {
    let mut buffer = [0; 4];
    let bytes = character.encode_utf8(&mut buffer).as_bytes();
    map.walk(map.root(), bytes).is_some_and(|node| {
        !character.is_ascii()
            || map.replacement(node).is_some()
            || (0..0x80).any(|next| map.child(node, next).is_some())
    })
}
