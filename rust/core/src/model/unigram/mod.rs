//! Unigram: the likeliest way to cover a word with pieces.

pub mod carried;
mod edges;
pub mod long_word;
mod sampling;

use std::hint::select_unpredictable;

use edges::{Edge, Edges, FirstStep, STRETCH, WORD_END};

use super::trie::Trie;
use super::{ByteTokens, Token};
use crate::simd::Pages;
use crate::{Error, Result, Span, spec};

/// How much less likely than the rarest piece an unknown character is.
pub const UNKNOWN_PENALTY: f64 = 10.0;

/// Below this, no sum over a text can overflow.
const MAX_SCORE: f64 = 1e30;

pub struct Unigram {
    spec: spec::Unigram,
    trie: Trie,
    /// By code point below U+10000, so that a walk takes its first character in one step.
    first_steps: Pages<FirstStep>,
    /// By id, and last for an unknown character.
    scores: Vec<f64>,
    /// The size of the score furthest from zero.
    largest_score: f64,
    byte_tokens: ByteTokens,
}

/// Some words end to end, and for each byte position the best path that ends there.
#[derive(Default)]
pub struct Lattice {
    text: Vec<u8>,
    words: Vec<Span>,
    best: Vec<Best>,
    /// The score of the next best path to each position, if margins were asked for.
    seconds: Vec<f64>,
    edges: Box<Edges>,
}

#[derive(Clone, Copy)]
struct Best {
    score: f64,
    /// Where the path's last piece starts, and its id.
    last: [u32; 2],
}

impl Best {
    const UNREACHED: Self = Self {
        score: f64::NEG_INFINITY,
        last: [0; 2],
    };
}

/// What a search has seen so far.
#[derive(Default)]
struct PathSearch {
    /// The furthest position that a piece ends at.
    reached: usize,
    has_unknown: bool,
}

impl Lattice {
    pub fn clear(&mut self) {
        self.text.clear();
        self.words.clear();
    }

    pub fn push(&mut self, word: &str) {
        let start = self.text.len();
        self.words.push(Span::new(start, start + word.len()));
        self.text.extend_from_slice(word.as_bytes());
        self.text.push(WORD_END);
    }

    /// Forgets all paths, and starts each word's sums from `score`.
    fn reset(&mut self, score: f64) {
        self.best.clear();
        self.best.resize(self.text.len(), Best::UNREACHED);
        for word in &self.words {
            self.best[word.start as usize].score = score;
        }
    }

    pub fn word_len(&self, word: usize) -> usize {
        self.words[word].len()
    }

    /// The score of a word's best path.
    pub fn score(&self, word: usize) -> f64 {
        self.best[self.words[word].end as usize].score
    }

    fn for_each_edge(&mut self, model: &Unigram, mut visit: impl FnMut(&mut [Best], Edge)) {
        for from in (0..self.text.len()).step_by(STRETCH) {
            let best = self.best.as_mut_slice();
            let edges = self.edges.find(model, &self.text, from);
            edges.iter().for_each(|&edge| visit(best, edge));
        }
    }
}

impl Unigram {
    /// It never matches the `hidden` pieces, which are in ascending order.
    pub fn new(spec: &spec::Unigram, hidden: &[u32]) -> Result<Self> {
        let vocab = &spec.vocab;
        let scoring = spec.sentencepiece.as_deref();
        let mut ids = vocab.iter().map(|(_, id)| id).chain(spec.unk_id);
        if ids.any(|id| id as usize >= spec.scores.len()) {
            return Err(Error::invalid(
                "a Unigram model needs a score for each id, unk_id included",
            ));
        }
        spec.check_scores(MAX_SCORE)?;
        let given = spec.scores.iter().copied();
        let scores: Vec<f64> = match scoring {
            Some(scoring) => {
                let rounded = given.map(|score| score as f32);
                rounded.chain([scoring.unk_score]).map(f64::from).collect()
            }
            None => {
                let lowest = given.clone().reduce(f64::min).unwrap_or_default();
                given.chain([lowest - UNKNOWN_PENALTY]).collect()
            }
        };
        let unmatched = scoring.map_or(&[][..], |scoring| &scoring.unmatched);
        let is_in = |ids: &[u32], id| ids.binary_search(&id).is_ok();
        let is_matched = |id| !is_in(unmatched, id) && !is_in(hidden, id);
        let matched = vocab.iter().filter(|&(_, id)| is_matched(id));
        let trie = Trie::new(matched.map(|(piece, id)| (piece.as_bytes(), id)).collect())?;
        let mut first_steps = Pages::zeroed(0x1_0000)?;
        for character in '\0'..='\u{FFFF}' {
            let step = FirstStep::new(&trie, character.encode_utf8(&mut [0; 4]).as_bytes());
            if step.is_known() {
                first_steps[character as usize] = step;
            }
        }
        Ok(Self {
            spec: spec.clone(),
            first_steps,
            trie,
            largest_score: scores.iter().map(|score| score.abs()).fold(0.0, f64::max),
            scores,
            byte_tokens: ByteTokens::new(vocab, spec.byte_fallback),
        })
    }

    #[inline(always)]
    pub(super) fn spec(&self) -> &spec::Unigram {
        &self.spec
    }

    pub fn unk_id(&self) -> Option<u32> {
        self.spec.unk_id
    }

    /// The id of an unknown character in the lattice.
    fn unknown(&self) -> u32 {
        self.scores.len() as u32 - 1
    }

    /// Whether it picks paths at random.
    pub fn samples(&self) -> bool {
        self.alpha().is_some()
    }

    fn alpha(&self) -> Option<f64> {
        self.spec.alpha.filter(|&alpha| alpha != 0.0)
    }

    pub fn tokenize(&self, word: &str, lattice: &mut Lattice, out: &mut Vec<Token>) -> Result<()> {
        lattice.clear();
        lattice.push(word);
        self.solve(lattice, 0.0)?;
        self.read_path(lattice, 0, out);
        Ok(())
    }

    /// Finds a path through each word of the lattice, with sums that start from `score`.
    pub fn solve(&self, lattice: &mut Lattice, score: f64) -> Result<()> {
        match (self.alpha(), &self.spec.sentencepiece) {
            (Some(alpha), _) => sampling::sample(self, lattice, alpha),
            (None, Some(_)) => self.find_best::<true>(lattice, score, |_, _| ()),
            (None, None) => self.find_best::<false>(lattice, score, |_, _| ()),
        }
    }

    /// `beaten` gets the end and the score of each path that loses.
    fn find_best<const F32: bool>(
        &self,
        lattice: &mut Lattice,
        score: f64,
        mut beaten: impl FnMut(usize, f64),
    ) -> Result<()> {
        let mut search = PathSearch::default();
        lattice.reset(score);
        lattice.for_each_edge(self, |best, edge| {
            let loser = self.relax::<F32>(best, edge, &mut search);
            beaten(edge.end as usize, loser);
        });
        self.check_unknown(search.has_unknown)
    }

    /// Offers the path that ends with `edge`, and gives the score of the one that loses. With
    /// `F32`, sums are SentencePiece's: rounded to `f32`, and started again when they get large.
    #[inline(always)]
    fn relax<const F32: bool>(
        &self,
        best: &mut [Best],
        edge: Edge,
        search: &mut PathSearch,
    ) -> f64 {
        let round = |sum: f64| if F32 { f64::from(sum as f32) } else { sum };
        let from = edge.start as usize;
        search.reached = search.reached.max(edge.end as usize);
        if F32 && best[from].score.abs() > carried::F32_RANGE.0 {
            let offset = best[from].score;
            for best in &mut best[from..=search.reached] {
                best.score = round(best.score - offset);
            }
        }
        let score = round(self.scores[edge.id as usize] + best[from].score);
        let rival = &mut best[edge.end as usize];
        // An equal score doesn't win, so ties keep the longest last piece.
        let wins = score > rival.score;
        let loser = if score < rival.score {
            score
        } else {
            rival.score
        };
        rival.last = select_unpredictable(wins, [edge.start, edge.id], rival.last);
        rival.score = if wins { score } else { rival.score };
        search.has_unknown |= wins & (edge.id == self.unknown());
        loser
    }

    fn check_unknown(&self, has_unknown: bool) -> Result<()> {
        if has_unknown && self.spec.unk_id.is_none() {
            // The reference's words, which callers compare with.
            return Err(Error::invalid(
                "Encountered an unknown token but `unk_id` is missing",
            ));
        }
        Ok(())
    }

    fn is_unknown(&self, id: u32) -> bool {
        id == self.unknown() || Some(id) == self.spec.unk_id
    }

    /// Appends a word's tokens, following the last pieces back. Adjacent unknowns become one.
    pub fn read_path(&self, lattice: &Lattice, word: usize, out: &mut Vec<Token>) {
        let first = out.len();
        let word = lattice.words[word];
        let mut end = word.end;
        while end > word.start {
            let [mut start, id] = lattice.best[end as usize].last;
            let span = |start: u32| Span {
                start: start - word.start,
                end: end - word.start,
            };
            if self.is_unknown(id) {
                while start > word.start && self.is_unknown(lattice.best[start as usize].last[1]) {
                    start = lattice.best[start as usize].last[0];
                }
                let text = &lattice.text[start as usize..end as usize];
                self.push_unknown_backwards(text, span(start), out);
            } else {
                let span = span(start);
                out.push(Token { id, span });
            }
            end = start;
        }
        out[first..].reverse();
    }

    fn push_unknown_backwards(&self, text: &[u8], span: Span, out: &mut Vec<Token>) {
        let first = out.len();
        let token = |id| Token { id, span };
        let whole = self.trie.get(text);
        if let Some(id) = whole.filter(|_| self.spec.sentencepiece.is_none()) {
            out.push(token(id));
        } else if let Some(ids) = self.byte_tokens.of(text) {
            out.extend(ids.map(token));
            out[first..].reverse();
        } else {
            out.extend(self.spec.unk_id.map(token));
        }
    }
}
