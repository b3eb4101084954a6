//! Unigram: the likeliest way to cover a word with pieces.

mod sampling;

use std::hint::select_unpredictable;

use super::trie::{ROOT, Trie};
use super::{ByteTokens, Token};
use crate::{Error, Result, spec};

/// How much less likely than the rarest piece an unknown character is.
const UNKNOWN_PENALTY: f64 = 10.0;

/// Below this, no sum over a text can overflow.
const MAX_SCORE: f64 = 1e290;

/// Stands for an unknown character where a trie node is expected.
const UNKNOWN: u32 = 0;

pub struct Unigram {
    spec: spec::Unigram,
    /// Holds scores. Nodes that end no piece hold minus infinity, so they need no test.
    trie: Trie<f64>,
    /// The id of the piece that ends at each node.
    ids: Vec<u32>,
    unknown_score: f64,
    byte_tokens: ByteTokens,
}

/// For each byte position, the best path that ends there.
#[derive(Default)]
pub struct Lattice(Vec<Best>);

#[derive(Clone, Copy)]
struct Best {
    score: f64,
    last: Edge,
}

/// A piece: where it starts, and its trie node.
#[derive(Clone, Copy, Default)]
struct Edge {
    start: u32,
    node: u32,
}

impl Best {
    const NONE: Self = Self { score: f64::NEG_INFINITY, last: Edge { start: 0, node: UNKNOWN } };

    /// An equal score doesn't win, so ties keep the longest last piece.
    #[inline(always)]
    fn offer(&mut self, score: f64, last: Edge) -> bool {
        let wins = score > self.score;
        self.last = select_unpredictable(wins, last, self.last);
        self.score = if wins { score } else { self.score };
        wins
    }
}

impl Unigram {
    pub fn new(spec: &spec::Unigram) -> Result<Self> {
        let (vocab, scores) = (&spec.vocab, &spec.scores);
        let is_list = vocab.iter().all(|(_, id)| (id as usize) < scores.len());
        if !is_list || spec.unk_id.is_some_and(|id| id as usize >= scores.len()) {
            return Err(Error::invalid(
                "a Unigram model needs a score for each id, unk_id included",
            ));
        }
        if let Some(score) = scores.iter().find(|score| score.is_nan() || score.abs() > MAX_SCORE) {
            return Err(Error::invalid(format!(
                "the Unigram score {score:e} is past the limit of {MAX_SCORE:e}; scores are log \
                 probabilities"
            )));
        }
        let mut ids = vec![0];
        let entries = vocab.iter().map(|(piece, id)| (piece.as_bytes(), id)).collect();
        let trie = Trie::with_values(entries, f64::NEG_INFINITY, |node, id| {
            ids.resize(ids.len().max(node as usize + 1), 0);
            ids[node as usize] = id;
            scores[id as usize]
        })?;
        let lowest = scores.iter().copied().reduce(f64::min).unwrap_or_default();
        Ok(Self {
            spec: spec.clone(),
            trie,
            ids,
            unknown_score: lowest - UNKNOWN_PENALTY,
            byte_tokens: ByteTokens::new(vocab, spec.byte_fallback),
        })
    }

    pub fn unk_id(&self) -> Option<u32> {
        self.spec.unk_id
    }

    pub fn tokenize(&self, word: &str, lattice: &mut Lattice, out: &mut Vec<Token>) -> Result<()> {
        match self.spec.alpha.filter(|&alpha| alpha != 0.0) {
            Some(alpha) => self.sample(word, alpha, lattice)?,
            None => self.find_best(word, lattice)?,
        }
        self.read_path(word, &lattice.0, out);
        Ok(())
    }

    fn find_best(&self, word: &str, Lattice(best): &mut Lattice) -> Result<()> {
        best.clear();
        best.resize(word.len() + 1, Best::NONE);
        best[0].score = 0.0;
        let mut start = 0;
        while let Some(&lead) = word.as_bytes().get(start) {
            let char_len = (lead.leading_ones() as usize).max(1);
            let (so_far, ahead) = (best[start].score, &mut best[start..]);
            let mut is_known = false;
            self.trie.walk(ROOT, &word.as_bytes()[start..], |len, node, piece| {
                ahead[len].offer(piece.value + so_far, Edge { start: start as u32, node });
                is_known |= (len == char_len) & piece.ends_key();
            });
            let unknown = Edge { start: start as u32, node: UNKNOWN };
            if !is_known && ahead[char_len].offer(self.unknown_score + so_far, unknown) {
                self.check_unknown()?;
            }
            start += char_len;
        }
        Ok(())
    }

    fn check_unknown(&self) -> Result<()> {
        // The reference's words, which callers compare with.
        let missing = || Error::invalid("Encountered an unknown token but `unk_id` is missing");
        self.spec.unk_id.map(drop).ok_or_else(missing)
    }

    /// Follows the last pieces back from the end of the word. Adjacent unknowns become one.
    fn read_path(&self, word: &str, best: &[Best], out: &mut Vec<Token>) {
        let first = out.len();
        let id_of = |edge: Edge| match edge.node {
            UNKNOWN => self.spec.unk_id,
            node => Some(self.ids[node as usize]),
        };
        let mut end = word.len();
        while end > 0 {
            let (mut start, id) = (best[end].last.start as usize, id_of(best[end].last));
            if id == self.spec.unk_id {
                while start > 0 && id_of(best[start].last) == id {
                    start = best[start].last.start as usize;
                }
                self.push_unknown_backwards(word, start, end, out);
            } else {
                out.extend(id.map(|id| Token::new(id, start, end)));
            }
            end = start;
        }
        out[first..].reverse();
    }

    fn push_unknown_backwards(&self, word: &str, start: usize, end: usize, out: &mut Vec<Token>) {
        let (text, first) = (&word[start..end], out.len());
        let token = |id| Token::new(id, start, end);
        if let Some(id) = self.spec.vocab.id(text) {
            out.push(token(id));
        } else if let Some(ids) = self.byte_tokens.of(text.as_bytes()) {
            out.extend(ids.map(token));
            out[first..].reverse();
        } else {
            out.extend(self.spec.unk_id.map(token));
        }
    }
}
