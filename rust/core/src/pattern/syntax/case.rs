//! What characters and classes match when case is ignored.

use super::tables::{Fold, case_folds};
use super::{CharSet, Node};

/// `set` with its members' other cases.
pub fn any_case(set: &CharSet) -> CharSet {
    let others = folds_of(set).filter(|fold| fold.to.len() == 1);
    set.union(&CharSet::of(others.map(|fold| fold.to[0])))
}

/// The same for one character. `None` if it may match several, as ß does ss.
pub fn of_character(character: char) -> Option<CharSet> {
    let set = CharSet::of([character]);
    let is_simple = folds_of(&set).all(|fold| fold.to.len() == 1);
    is_simple.then(|| any_case(&set))
}

/// A class that is not negated. Oniguruma tries its members, and then each run of characters that
/// one of them folds to.
pub fn of_class(set: &CharSet) -> Node {
    let members = Node::Char(any_case(set));
    let mut runs: Vec<_> = folds_of(set).map(|fold| &fold.to[..]).collect();
    runs.retain(|run| run.len() > 1);
    runs.dedup();
    if runs.is_empty() {
        return members;
    }
    let character = |&code: &u32| Node::Char(any_case(&CharSet::of([code])));
    let sequence = |run: &[u32]| Node::Sequence(run.iter().map(character).collect());
    let runs = runs.into_iter().map(sequence);
    Node::Choice([members].into_iter().chain(runs).collect())
}

/// The characters that match several, of which the first two are in these sets.
pub fn ligatures(first: &CharSet, second: &CharSet) -> impl Iterator<Item = &'static Fold> {
    let starts_so = |fold: &&Fold| matches!(fold.to[..], [one, two, ..] if first.contains(one) && second.contains(two));
    case_folds().iter().filter(starts_so)
}

fn folds_of(set: &CharSet) -> impl Iterator<Item = &'static Fold> {
    case_folds().iter().filter(|fold| set.contains(fold.from))
}
