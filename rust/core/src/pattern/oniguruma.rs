//! Running a regex on Oniguruma, with a bound on the work that one text may cost.
//!
//! Oniguruma limits the steps from one starting place, and doesn't tell how many it took. So a
//! search first runs with a small limit, which keeps it linear. A place that needs more is tried
//! with ever larger limits, and each limit that it exhausts is charged to the text.

use onig::{MatchParam, Regex, Region, SearchOptions};

use super::retries::limit_search;
use super::syntax::{Dialect, Group, Lexeme, RegexToken, lexemes};
use crate::limits::{
    MAX_PATTERN_NESTING, MAX_PATTERN_STEPS, MAX_PATTERN_STEPS_AT_ONE_PLACE, PATTERN_STEPS_PER_BYTE,
};
use crate::{Error, Result};

const FREE_STEPS: u32 = 256;
const OPTIONS: SearchOptions = SearchOptions::SEARCH_OPTION_NONE;

/// Every regex is compiled here, out of the way of forks.
pub(super) fn compile(regex: &str) -> Result<Regex> {
    check_nesting(regex)?;
    #[cfg(unix)]
    let _forks_wait = super::fork::hold_off();
    Regex::new(regex).map_err(|error| {
        Error::invalid(format!(
            "the pattern {regex:?} is not valid ({}); write it in Oniguruma's syntax",
            error.description()
        ))
    })
}

fn check_nesting(regex: &str) -> Result<()> {
    let mut open = 0_usize;
    let mut repeats = 0;
    for Lexeme { token, .. } in lexemes(regex, Dialect::Oniguruma) {
        match token {
            RegexToken::Open(_) | RegexToken::OpenClass(_) => open += 1,
            RegexToken::Close | RegexToken::CloseClass => open = open.saturating_sub(1),
            _ => {}
        }
        repeats = match token {
            RegexToken::Repeat(_) => repeats + 1,
            _ => 0,
        };
        if open + repeats > MAX_PATTERN_NESTING {
            return Err(Error::limit(format!(
                "a pattern is nested past the limit of {MAX_PATTERN_NESTING} levels; flatten it"
            )));
        }
    }
    Ok(())
}

/// Steps are retries, and also places saved for a retry, which count a scan that never goes back.
/// A repeat that is possessive, or that one fixed character must follow, makes neither.
fn limited_to(steps: u32) -> MatchParam {
    let mut limits = MatchParam::default();
    limits.set_retry_limit_in_match(steps);
    limits.set_match_stack_limit(steps);
    limits
}

/// Whether trying each place in turn could differ from one search. `\G` is where the search began,
/// `(*SKIP)` moves it on, and `(?L)` compares places. A search also skips places where `.*` must fail.
fn needs_whole_search(source: &str) -> bool {
    let mut previous = None;
    lexemes(source, Dialect::Oniguruma).any(|Lexeme { token, .. }| {
        let follows_dot = previous.replace(token) == Some(RegexToken::Dot);
        match token {
            RegexToken::Escape('G') | RegexToken::Open(Group::Verb) => true,
            RegexToken::Flags(flags) | RegexToken::Open(Group::Flags(flags)) => flags.contains('L'),
            RegexToken::Repeat(repeat) => follows_dot && repeat.max.is_none(),
            _ => false,
        }
    })
}

pub(super) struct Search<'a> {
    regex: &'a Regex,
    source: &'a str,
    text: &'a str,
    region: Region,
    budget: RetryBudget,
}

impl<'a> Search<'a> {
    pub fn new(regex: &'a Regex, source: &'a str, text: &'a str) -> Self {
        Self {
            regex,
            source,
            text,
            region: Region::new(),
            budget: RetryBudget::new(text.len()),
        }
    }

    pub fn find(&mut self, from: usize) -> Result<Option<(usize, usize)>> {
        let Self {
            regex,
            source,
            text,
            ref mut region,
            ref mut budget,
        } = *self;
        let mut search =
            |limits| regex.search_with_param(text, from, text.len(), OPTIONS, Some(region), limits);
        let outcome = match search(limited_to(FREE_STEPS)) {
            Ok(outcome) => Ok(outcome),
            // All its places then count as one.
            Err(_) if needs_whole_search(source) => budget.spend(|steps| {
                let mut limits = limited_to(steps);
                limit_search(&mut limits, steps);
                search(limits)
            }),
            Err(_) => (from..=text.len())
                .filter(|&at| text.is_char_boundary(at))
                .find_map(|at| {
                    let attempt = |steps| {
                        regex.match_with_param(text, at, OPTIONS, Some(region), limited_to(steps))
                    };
                    budget.spend(attempt).transpose()
                })
                .transpose(),
        };
        let outcome = outcome.map_err(|TooMuchWork| {
            Error::limit(format!(
                "the pattern {source:?} backtracks too much on this text, past the limit of \
                 {MAX_PATTERN_STEPS_AT_ONE_PLACE} steps from one place or {MAX_PATTERN_STEPS} in \
                 all, and {PATTERN_STEPS_PER_BYTE} more for each byte; simplify it, for example \
                 with atomic groups"
            ))
        })?;
        Ok(outcome.and_then(|_| region.pos(0)))
    }
}

struct TooMuchWork;

struct RetryBudget {
    at_one_place: u32,
    left: u64,
}

impl RetryBudget {
    fn new(bytes: usize) -> Self {
        let for_length = PATTERN_STEPS_PER_BYTE * bytes as u64;
        // Oniguruma counts its stack in an `int`.
        let at_one_place = (MAX_PATTERN_STEPS_AT_ONE_PLACE + for_length).min(1 << 30) as u32;
        Self {
            at_one_place,
            left: MAX_PATTERN_STEPS + for_length,
        }
    }

    /// Repeats `attempt` with growing limits until one is enough.
    fn spend<T>(
        &mut self,
        mut attempt: impl FnMut(u32) -> Result<T, onig::Error>,
    ) -> Result<T, TooMuchWork> {
        let mut steps = FREE_STEPS;
        loop {
            match attempt(steps) {
                Ok(outcome) => return Ok(outcome),
                Err(_) if steps == self.at_one_place => return Err(TooMuchWork),
                Err(_) => self.left = self.left.checked_sub(steps.into()).ok_or(TooMuchWork)?,
            }
            steps = steps.saturating_mul(4).min(self.at_one_place);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Span;
    use crate::pattern::regex;

    #[test]
    fn quadratic_work_uses_up_the_budget() {
        // Many places that fail in one search, many searches, and a scan that never goes back.
        for source in [r"\s+$", r"\s+$|\.+", r"\s*[\r\n]| ", r"(?=\s*)\s"] {
            let regex = compile(source).unwrap();
            let text = " ".repeat(5000) + "!\n";
            let mut search = Search::new(&regex, source, &text);
            search.budget.left = 100_000;
            assert!((0..100).any(|from| search.find(from).is_err()), "{source}");
        }
    }

    #[test]
    fn limits_change_no_match() {
        let patterns = [
            r"\s*[\r\n]+|\s+(?!\S)|\s+|\p{L}+",
            r"\s+$",
            r"a*b|a",
            r"\G\s+|b",
            r"(?<=a)\s*\K\n",
            r"(a|é)\1+\b",
            r".*b",
            r"^ *|é*",
            r"(?:a|b)+(*SKIP)(*FAIL)|\s|a",
            r"(?L)\n|b+",
        ];
        let mut random = crate::testing::seeded();
        for source in patterns {
            let regex = compile(source).unwrap();
            let limited = regex::Regex::lazy(source);
            for _ in 0..10 {
                let mut run = || {
                    let length = if random.bool() {
                        1
                    } else {
                        random.usize(200..400)
                    };
                    [" ", "\n", "a", "b", "é"][random.usize(..5)].repeat(length)
                };
                let text: String = (0..6).map(|_| run()).collect();
                let mut found = Vec::new();
                limited.search(&text, |span| found.push(span)).unwrap();
                let unlimited = regex
                    .find_iter(&text)
                    .map(|(start, end)| Span::new(start, end));
                assert_eq!(found, unlimited.collect::<Vec<_>>(), "{source} in {text:?}");
            }
        }
    }
}
