//! Compiled steps against Oniguruma, for the property tests and the fuzzer.

use super::{Pieces, Step, compile};
use crate::pattern::{Cut, Matcher};
use crate::spec::{Pattern, SplitBehavior};
use crate::{Result, Span};

pub(super) const BEHAVIORS: [SplitBehavior; 5] = [
    SplitBehavior::Isolated,
    SplitBehavior::Removed,
    SplitBehavior::MergedWithPrevious,
    SplitBehavior::MergedWithNext,
    SplitBehavior::Contiguous,
];

/// A regex, its behavior and whether it is inverted.
#[derive(Debug)]
pub(super) struct SplitRule(pub String, pub SplitBehavior, pub bool);

/// `None` if a regex is not valid.
pub(super) fn steps_of(rules: &[SplitRule]) -> Option<Vec<Step>> {
    let step = |&SplitRule(ref regex, behavior, invert)| {
        let matcher = Matcher::new(&Pattern::Regex(regex.clone())).ok()?;
        Some(Step::split(matcher, behavior, invert))
    };
    rules.iter().map(step).collect()
}

pub(super) fn pieces(steps: &[Step], text: &str) -> Result<Vec<Span>> {
    let mut pieces = Pieces::default();
    pieces.reset(text.len(), false);
    pieces.run(steps, text, 0).map(|()| pieces.spans().to_vec())
}

/// Checks the pieces of each text, and each cut that is claimed in the short ones. Gives how many
/// of those were certain, or `None` if the rules don't compile to one step.
pub(super) fn compare(
    rules: &[SplitRule],
    texts: impl IntoIterator<Item = String>,
) -> Option<usize> {
    let compiled = compile(steps_of(rules)?);
    let [step @ (Step::Compiled(_) | Step::Scan(_))] = &compiled[..] else {
        return None;
    };
    let defined = steps_of(rules)?;
    let mut certain = 0;
    for text in texts {
        // Oniguruma may refuse for the work that a text costs it.
        let Ok(expected) = pieces(&defined, &text) else {
            continue;
        };
        assert_eq!(
            pieces(&compiled, &text).unwrap(),
            expected,
            "{rules:?} in {text:?}"
        );
        // An earlier step may have left many pieces.
        let short = [Step::FixedLength(1 + text.len() % 7)];
        let after_short = |steps| {
            let mut pieces = Pieces::default();
            pieces.reset(text.len(), false);
            pieces.run(&short, &text, 0).ok()?;
            pieces.run(steps, &text, 0).ok()?;
            Some(pieces.spans().to_vec())
        };
        if let Some(expected) = after_short(&defined) {
            let found = after_short(&compiled);
            assert_eq!(found, Some(expected), "{rules:?} in pieces of {text:?}");
        }
        let places = text.chars().zip(text.char_indices().skip(1));
        for (before, (at, after)) in places.filter(|_| text.len() < 60) {
            let cut = step.cut_between(before, after);
            if cut != Cut::Unsafe
                && let Ok(mut sides) = pieces(&defined, &text[..at])
                && let Ok(right) = pieces(&defined, &text[at..])
            {
                let meeting = sides.len();
                sides.extend(right.iter().map(|piece| piece.shifted(at as u32)));
                let is_inside = cut == Cut::Never || cut == Cut::Possibly && sides != expected;
                if is_inside {
                    assert_eq!(
                        [sides[meeting - 1].end, sides[meeting].start],
                        [at as u32; 2]
                    );
                    sides[meeting - 1].end = sides.remove(meeting).end;
                }
                assert_eq!(sides, expected, "{rules:?} in {text:?}: {cut:?} at {at}");
                certain += usize::from(cut == Cut::Always);
            }
        }
    }
    Some(certain)
}

/// Up to three rules with 0xFE between them, each a byte of settings and a regex. Then texts, with
/// 0xFF before each.
#[cfg(feature = "testing")]
pub fn compare_splitters(input: &[u8]) {
    use crate::testing::text_of;
    let mut parts = input.split(|&byte| byte == 0xFF);
    let rules = parts.next().unwrap_or_default().split(|&byte| byte == 0xFE);
    let rules = rules
        .filter_map(<[u8]>::split_first)
        .map(|(&settings, regex)| {
            SplitRule(
                text_of(regex),
                BEHAVIORS[usize::from(settings / 2) % 5],
                settings % 2 == 1,
            )
        });
    compare(&rules.take(3).collect::<Vec<_>>(), parts.map(text_of));
}
