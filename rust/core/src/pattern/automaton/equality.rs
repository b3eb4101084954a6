//! Proving that two sequences of stages split every text alike, by running them side by side
//! through every pair of states that any text can reach.

use std::sync::Arc;

use super::interner::Interner;
use super::kinds::Kinds;
use super::stage::Stage;
use super::states::{DROPPED, FIRST, States};

/// Past this many pairs of right states, or of left states, there is no proof.
const MAX_PAIRS: usize = 600;

/// `None` if they differ, or have too many states to tell.
pub fn prove(sides: [&Arc<[Stage]>; 2]) -> Option<()> {
    let stages = sides.iter().flat_map(|stages| stages.iter());
    let kinds = Kinds::new(stages.flat_map(|stage| stage.program().sets()))?;
    let [mut one, mut other] = sides.map(|stages| States::new(Arc::clone(stages)));

    let mut rights = Interner::starting_with([FIRST; 2]);
    // By pair of right states: those that the next character may have.
    let mut followers = vec![Vec::new(); MAX_PAIRS];
    let mut next = 0;
    while let Some(&[first, second]) = rights.get(next) {
        for &code in kinds.examples() {
            let pair = [
                one.back(first, Some(code), false)?,
                other.back(second, Some(code), false)?,
            ];
            let followers = followers.get_mut(rights.intern(pair))?;
            if next > 0 && followers.last() != Some(&next) {
                followers.push(next);
            }
        }
        next += 1;
    }

    let mut lefts = Interner::starting_with([FIRST; 2]);
    let mut is_seen = vec![false; MAX_PAIRS * rights.len()];
    let mut pending: Vec<_> = (1..rights.len()).map(|right| (0, right)).collect();
    while let Some((left, right)) = pending.pop() {
        let pair = [
            one.forward(lefts[left][0], rights[right][0])?,
            other.forward(lefts[left][1], rights[right][1])?,
        ];
        // Cuts within what is left out make no difference.
        let effects = pair.map(|(_, flags)| flags.min(DROPPED));
        (effects[0] == effects[1]).then_some(())?;
        let left = lefts.intern(pair.map(|(state, _)| state));
        for &right in &followers[right] {
            if !std::mem::replace(is_seen.get_mut(left * rights.len() + right)?, true) {
                pending.push((left, right));
            }
        }
    }
    Some(())
}
