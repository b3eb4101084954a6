//! What a writer has to tell.

use std::fmt::Display;

use crate::Describe;

#[derive(Default)]
pub(crate) struct Report {
    pub losses: Vec<String>,
    pub notes: Vec<String>,
    pub requirements: Vec<String>,
}

impl Report {
    /// The runtime would give other ids or text, because of `component`.
    pub fn lose(&mut self, component: impl Display, effect: impl Display) {
        let loss = format!("{component}: {effect}");
        if !self.losses.contains(&loss) {
            self.losses.push(loss);
        }
    }

    /// As [`Self::lose`], if there are any `tokens` that it happens to.
    pub fn lose_tokens<T: AsRef<str>>(
        &mut self,
        component: &str,
        effect: impl Display,
        tokens: impl IntoIterator<Item = T>,
    ) {
        if let Some(examples) = examples(tokens) {
            self.lose(component, format_args!("{effect} ({examples})"));
        }
    }

    /// For a format in which ids and texts pair off one to one.
    pub fn lose_crowded_out<'a>(&mut self, tokens: impl IntoIterator<Item = &'a str>) {
        let effect = "tokens that share an id or a spelling with another are left out";
        self.lose_tokens("model", effect, tokens);
    }

    pub fn lose_step<T: Describe>(&mut self, step: &T, effect: impl Display) {
        self.lose(format_args!("{} {}", T::STAGE, step.describe()), effect);
    }

    /// Steps that the file goes without.
    pub fn drop_steps<'a, T: Describe + 'a>(
        &mut self,
        steps: impl IntoIterator<Item = &'a T>,
        runtime: impl Display,
    ) {
        for step in steps {
            self.lose_step(
                step,
                format_args!("{runtime} can't run it, so it is left out"),
            );
        }
    }

    /// Orders reports from the most faithful export to the least.
    pub fn weight(&self) -> (usize, usize) {
        (self.losses.len(), self.notes.len())
    }

    pub fn extend(&mut self, other: Self) {
        self.losses.extend(other.losses);
        self.notes.extend(other.notes);
    }

    pub fn note(&mut self, note: impl Display) {
        let note = note.to_string();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}

/// The first few tokens and how many more there are, unless there are none.
pub(crate) fn examples<T: AsRef<str>>(tokens: impl IntoIterator<Item = T>) -> Option<String> {
    const SHOWN: usize = 3;
    let mut tokens = tokens.into_iter().fuse();
    let shown: Vec<_> = tokens
        .by_ref()
        .take(SHOWN)
        .map(|token| format!("{:?}", token.as_ref()))
        .collect();
    match (shown.len(), tokens.count()) {
        (0, _) => None,
        (_, 0) => Some(shown.join(", ")),
        (_, more) => Some(format!("{} and {more} more", shown.join(", "))),
    }
}
