//! Subword regularization: a random path, with odds of `exp(alpha * score)`.

use super::{Edge, Lattice, Unigram};
use crate::{Error, Result};

/// A larger `nbest_size` is refused, since each position keeps that many paths.
const MOST_BEST_PATHS: usize = 1024;

/// For each byte position, the pieces that end there with their scores.
type ScoredEdges = [Vec<(Edge, f64)>];

fn log_sum(terms: impl Iterator<Item = f64> + Clone) -> f64 {
    let most = terms.clone().fold(f64::NEG_INFINITY, f64::max);
    most + terms.map(|term| (term - most).exp()).sum::<f64>().ln()
}

/// An index, drawn with these log odds.
fn draw(odds: impl Iterator<Item = f64> + Clone) -> usize {
    let total = log_sum(odds.clone());
    let mut left = fastrand::f64();
    let mut chances = odds.map(|odds| (odds - total).exp());
    let drawn = chances.position(|chance| {
        left -= chance;
        left < 0.0
    });
    drawn.unwrap_or(0)
}

/// Leaves a drawn path for each word in the lattice.
pub(super) fn sample(model: &Unigram, lattice: &mut Lattice, alpha: f64) -> Result<()> {
    let count = model.spec.nbest_size.unwrap_or(0);
    if count > MOST_BEST_PATHS {
        return Err(Error::limit(format!(
            "an nbest_size of {count} is past the limit of {MOST_BEST_PATHS}; leave it unset \
                 to sample among all paths"
        )));
    }
    lattice.reset(0.0);
    let mut edges = vec![Vec::new(); lattice.text.len()];
    lattice.for_each_edge(model, |_, edge| {
        edges[edge.end as usize].push((edge, model.scores[edge.id as usize]))
    });
    let mut ids = edges.iter().flatten().map(|(edge, _)| edge.id);
    model.check_unknown(ids.any(|id| id == model.unknown()))?;
    for word in &lattice.words {
        let edges = &mut edges[word.start as usize..=word.end as usize];
        for (edge, _) in edges.iter_mut().flatten() {
            edge.start -= word.start;
        }
        let path = match count {
            0 => draw_among_all(edges, alpha),
            _ => draw_among_best(edges, alpha, count),
        };
        for edge in path {
            lattice.best[edge.end as usize].last = [word.start + edge.start, edge.id];
        }
    }
    Ok(())
}

fn draw_among_all(edges: &ScoredEdges, alpha: f64) -> Vec<Edge> {
    let mut totals = vec![0.0; edges.len()];
    let odds =
        |totals: &[f64], &(edge, score): &(Edge, f64)| totals[edge.start as usize] + alpha * score;
    for (end, edges) in edges.iter().enumerate().skip(1) {
        totals[end] = log_sum(edges.iter().map(|edge| odds(&totals, edge)));
    }
    let mut end = edges.len() - 1;
    let mut path = Vec::new();
    while end > 0 {
        let (edge, _) = edges[end][draw(edges[end].iter().map(|edge| odds(&totals, edge)))];
        path.push(edge);
        end = edge.start as usize;
    }
    path
}

fn draw_among_best(edges: &ScoredEdges, alpha: f64, count: usize) -> Vec<Edge> {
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
    let mut path = Vec::new();
    let mut rank = draw(paths[end].iter().map(|path| alpha * path.0));
    while end > 0 {
        let (_, edge, earlier) = paths[end][rank];
        path.push(edge);
        end = edge.start as usize;
        rank = earlier;
    }
    path
}
