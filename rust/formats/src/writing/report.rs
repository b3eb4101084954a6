//! What a writer has to tell.

use std::fmt::Display;

use super::label;
use crate::json::Component;

/// What an export changes, and what its user should know.
#[derive(Clone, Debug, Default)]
pub struct Report {
    runtime: &'static str,
    losses: Vec<String>,
    notes: Vec<String>,
    requirements: Vec<String>,
}

impl Report {
    /// Where the runtime would give other ids or text. Each starts with the component's name.
    pub fn losses(&self) -> &[String] {
        &self.losses
    }

    /// What the format leaves to the runtime's caller, and quirks that all its files share.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Which release of the runtime the file needs, where older ones in common use won't do.
    pub fn requirements(&self) -> &[String] {
        &self.requirements
    }

    /// `runtime` names the program that will run the file.
    pub(crate) fn new(runtime: &'static str) -> Self {
        Self {
            runtime,
            ..Self::default()
        }
    }

    pub(crate) fn runtime(&self) -> &'static str {
        self.runtime
    }

    pub(crate) fn require(&mut self, requirement: String) {
        self.requirements.push(requirement);
    }

    /// The runtime would give other ids or text, because of `component`.
    pub(crate) fn lose(&mut self, component: impl Display, effect: impl Display) {
        let loss = format!("{component}: {effect}");
        if !self.losses.contains(&loss) {
            self.losses.push(loss);
        }
    }

    /// As [`Self::lose`], where the effect is that the runtime `does` something.
    pub(crate) fn blame_runtime(&mut self, component: &str, does: &str) {
        self.lose(component, format!("{} {does}", self.runtime));
    }

    /// As [`Self::blame_runtime`], for a step.
    pub(crate) fn blame_step(&mut self, step: &impl Component, does: &str) {
        self.lose_step(step, format!("{} {does}", self.runtime));
    }

    /// As [`Self::blame_runtime`], if there are any `tokens` that it happens to.
    pub(crate) fn blame_tokens(
        &mut self,
        component: &str,
        does: &str,
        tokens: impl IntoIterator<Item: AsRef<str>>,
    ) {
        self.lose_tokens(component, format!("{} {does}", self.runtime), tokens);
    }

    /// As [`Self::lose`], if there are any `tokens` that it happens to.
    pub(crate) fn lose_tokens<T: AsRef<str>>(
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
    pub(crate) fn lose_crowded_out<'a>(&mut self, tokens: impl IntoIterator<Item = &'a str>) {
        let effect = "tokens that share an id or a spelling with another are left out";
        self.lose_tokens("model", effect, tokens);
    }

    pub(crate) fn lose_step(&mut self, step: &impl Component, effect: impl Display) {
        self.lose(label(step), effect);
    }

    /// Steps that the file goes without.
    pub(crate) fn drop_steps<'a, T: Component + 'a>(
        &mut self,
        steps: impl IntoIterator<Item = &'a T>,
    ) {
        for step in steps {
            self.blame_step(step, "can't run it, so it is left out");
        }
    }

    /// Orders reports from the most faithful export to the least.
    pub(crate) fn weight(&self) -> (usize, usize) {
        (self.losses.len(), self.notes.len())
    }

    pub(crate) fn extend(&mut self, other: Self) {
        self.losses.extend(other.losses);
        self.notes.extend(other.notes);
    }

    pub(crate) fn note(&mut self, note: impl Display) {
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
    let quoted = |token: T| format!("{:?}", token.as_ref());
    let shown: Vec<_> = tokens.by_ref().take(SHOWN).map(quoted).collect();
    match (shown.len(), tokens.count()) {
        (0, _) => None,
        (_, 0) => Some(shown.join(", ")),
        (_, more) => Some(format!("{} and {more} more", shown.join(", "))),
    }
}
