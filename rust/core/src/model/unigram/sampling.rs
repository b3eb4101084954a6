//! Subword regularization: a random path, with odds of `exp(alpha * score)`.

use super::{Best, Edge, Lattice, ROOT, UNKNOWN, Unigram};
use crate::{Error, Result};

/// A larger `nbest_size` is refused, since each position keeps that many paths.
const MOST_BEST_PATHS: usize = 1024;

/// For each byte position, the pieces that end there with their scores.
type Edges = Vec<Vec<(Edge, f64)>>;

fn log_sum(terms: impl Iterator<Item = f64> + Clone) -> f64 {
    let most = terms.clone().fold(f64::NEG_INFINITY, f64::max);
    most + terms.map(|term| (term - most).exp()).sum::<f64>().ln()
}

/// An index, drawn with these log odds.
fn draw(odds: impl Iterator<Item = f64> + Clone) -> usize {
    let (total, mut left) = (log_sum(odds.clone()), fastrand::f64());
    let mut chances = odds.map(|odds| (odds - total).exp());
    let drawn = chances.position(|chance| {
        left -= chance;
        left < 0.0
    });
    drawn.unwrap_or(0)
}

impl Unigram {
    /// Leaves the drawn path in the lattice.
    pub(super) fn sample(&self, word: &str, alpha: f64, Lattice(path): &mut Lattice) -> Result<()> {
        let edges = self.edges(word)?;
        path.clear();
        path.resize(word.len() + 1, Best::NONE);
        match self.spec.nbest_size {
            Some(count @ 1..=MOST_BEST_PATHS) => draw_among_best(&edges, alpha, count, path),
            Some(count @ 1..) => {
                return Err(Error::invalid(format!(
                    "an nbest_size of {count} is past the limit of {MOST_BEST_PATHS}; leave it \
                     unset to sample among all paths"
                )));
            }
            _ => draw_among_all(&edges, alpha, path),
        }
        Ok(())
    }

    fn edges(&self, word: &str) -> Result<Edges> {
        let mut edges: Edges = vec![Vec::new(); word.len() + 1];
        for (start, character) in word.char_indices() {
            let edge = |node| Edge { start: start as u32, node };
            self.trie.walk(ROOT, &word.as_bytes()[start..], |len, node, piece| {
                edges[start + len].extend(piece.ends_key().then_some((edge(node), piece.value)));
            });
            let end = start + character.len_utf8();
            if edges[end].last().is_none_or(|(edge, _)| edge.start as usize != start) {
                self.check_unknown()?;
                edges[end].push((edge(UNKNOWN), self.unknown_score));
            }
        }
        Ok(edges)
    }
}

fn draw_among_all(edges: &Edges, alpha: f64, path: &mut [Best]) {
    let mut totals = vec![0.0; edges.len()];
    let odds =
        |totals: &[f64], &(edge, score): &(Edge, f64)| totals[edge.start as usize] + alpha * score;
    for (end, edges) in edges.iter().enumerate().skip(1) {
        totals[end] = log_sum(edges.iter().map(|edge| odds(&totals, edge)));
    }
    let mut end = edges.len() - 1;
    while end > 0 {
        path[end].last = edges[end][draw(edges[end].iter().map(|edge| odds(&totals, edge)))].0;
        end = path[end].last.start as usize;
    }
}

fn draw_among_best(edges: &Edges, alpha: f64, count: usize, path: &mut [Best]) {
    // For each position, its best paths: the score, the last piece and which path that extends.
    let mut paths = vec![vec![(0.0, Edge::default(), 0)]];
    for edges in &edges[1..] {
        let mut extended = Vec::new();
        for &(edge, score) in edges {
            let earlier = paths[edge.start as usize].iter().zip(0..);
            extended.extend(earlier.map(|(path, rank)| (path.0 + score, edge, rank)));
        }
        extended.sort_by(|a: &(f64, Edge, usize), b| b.0.total_cmp(&a.0));
        paths.push(extended[..extended.len().min(count)].to_vec());
    }
    let mut end = edges.len() - 1;
    let mut rank = draw(paths[end].iter().map(|path| alpha * path.0));
    while end > 0 {
        (_, path[end].last, rank) = paths[end][rank];
        end = path[end].last.start as usize;
    }
}
