//! Which neighbours a merge can ever join.
//!
//! A merged token starts as its left part does and ends as its right part does. So if no merge
//! puts one character before another, a word can be cut between the two and each side merged alone.

use super::Bpe;
use crate::model::BytePairs;
use crate::spec;
use crate::text::{Alphabet, byte_level};

/// A token's first and last characters. They are unset for one that is part of no merge.
type EndChars = Option<(char, char)>;

pub struct Joins {
    /// By id.
    edges: Vec<EndChars>,
    /// A bit for the hash of each pair of characters that some merge joins.
    filter: Vec<u64>,
    /// Those pairs.
    pairs: Vec<(char, char)>,
}

impl Joins {
    /// Needs ids that are unique and fairly dense, and merges whose result is their parts' text.
    pub fn new(spec: &spec::Bpe) -> Option<Self> {
        let mut all: Vec<EndChars> = Vec::new();
        for (token, id) in spec.vocab.iter() {
            let id = Some(id as usize).filter(|&id| id < 2 * spec.vocab.len() + 1024)?;
            all.resize(all.len().max(id + 1), None);
            let edges = token.chars().next().zip(token.chars().next_back());
            if std::mem::replace(&mut all[id], edges).is_some() {
                return None;
            }
        }
        let mut joins = Self {
            edges: vec![None; all.len()],
            filter: vec![0; (spec.merges.len() / 8).next_power_of_two()],
            pairs: Vec::new(),
        };
        let mut seen = foldhash::HashSet::default();
        for merge in spec.merges.iter() {
            let [left, right, merged] =
                [merge.left, merge.right, merge.merged].map(|id| id as usize);
            let first = (*all.get(left)?)?;
            let second = (*all.get(right)?)?;
            if *all.get(merged)? != Some((first.0, second.1)) {
                return None;
            }
            joins.edges[left] = Some(first);
            joins.edges[right] = Some(second);
            if seen.insert((first.1, second.0)) {
                let (word, bit) = joins.place(first.1, second.0);
                joins.filter[word] |= bit;
                joins.pairs.push((first.1, second.0));
            }
        }
        Some(joins)
    }

    #[inline(always)]
    fn place(&self, left: char, right: char) -> (usize, u64) {
        let hash = (u64::from(left) << 21 | u64::from(right)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        (
            (hash >> 32) as usize & (self.filter.len() - 1),
            1 << (hash >> 58),
        )
    }

    #[inline(always)]
    fn edges(&self, id: u32) -> EndChars {
        self.edges.get(id as usize).copied().flatten()
    }

    /// False only if no merge can cross from one of these adjacent symbols to the other.
    #[inline(always)]
    pub fn may_join(&self, left: u32, right: u32) -> bool {
        self.edges(left)
            .zip(self.edges(right))
            .is_some_and(|((_, left), (right, _))| {
                let (word, bit) = self.place(left, right);
                self.filter[word] & bit != 0
            })
    }
}

/// Where unspelled text can be cut into parts whose tokens are those of the whole, if
/// anywhere. That needs each character's symbol not to depend on its place in the word.
pub fn byte_pairs(bpe: &Bpe, alphabet: Alphabet) -> Option<BytePairs> {
    let spec = &bpe.spec;
    let has_affix = !bpe.prefix().is_empty() || !bpe.suffix().is_empty();
    if has_affix || spec.ignore_merges || bpe.dropout().is_some() || alphabet.adds_prefix() {
        return None;
    }
    let joins = bpe.joins()?;
    let is_known = |byte: u8| spec.vocab.id(&byte_level::spell(&[byte])).is_some();
    let falls_back = bpe.byte_tokens.0.iter().all(Option::is_some);
    let unk_token = spec.unk_token.as_deref();
    let unk_id = unk_token.and_then(|token| spec.vocab.id(token));
    let mut stand_ins = bpe.byte_tokens.0.iter().flatten().copied().chain(unk_id);
    let drops_nothing = match alphabet {
        Alphabet::Bytes | Alphabet::AsciiBytes => (0..=255).all(is_known),
        _ => (falls_back || unk_id.is_some()) && stand_ins.all(|id| joins.edges(id).is_none()),
    };
    if !drops_nothing {
        return None;
    }
    let mut pairs = BytePairs::new(alphabet);
    for &(left, right) in &joins.pairs {
        pairs.join(left, right);
    }
    if alphabet != Alphabet::Bytes && !falls_back {
        pairs.join_unknowns(|text| spec.vocab.id(text).is_some());
    }
    Some(pairs)
}
