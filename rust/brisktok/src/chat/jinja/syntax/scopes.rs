//! Gives each variable a slot, by Jinja's rules of scope.
//!
//! A scope has a slot for each name that it assigns. When the scope is entered, which for a loop is
//! on every pass, the slot starts with the value that the name has outside.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::Mention;

/// Where a template's variables live.
pub struct Variables {
    slots: Vec<usize>,
    names: Vec<String>,
    scopes: Vec<VariableScope>,
    inputs: Vec<usize>,
}

pub struct VariableScope {
    /// Its slots, each with the one outside that it starts as.
    pub inherited: Vec<(usize, usize)>,
    /// Its slots with those of the scopes inside it.
    pub slots: Range<usize>,
}

impl Variables {
    #[inline]
    pub fn slot(&self, mention: Mention) -> usize {
        self.slots[mention]
    }

    /// The name of each slot.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn scope(&self, scope: usize) -> &VariableScope {
        &self.scopes[scope]
    }

    /// The slots that start with the caller's variable of their name.
    pub fn inputs(&self) -> &[usize] {
        &self.inputs
    }
}

#[derive(Default)]
struct ScopeDraft {
    parent: usize,
    /// The first scope that isn't inside this one.
    end: usize,
    assigned: BTreeSet<String>,
    parameters: BTreeSet<String>,
}

/// Collects the mentions of variables while a template is parsed. Scope 0 is the outermost.
pub struct Scopes {
    drafts: Vec<ScopeDraft>,
    current: usize,
    mentions: Vec<(usize, String)>,
    /// For the names of the outermost scope: whether the caller's value can be seen. It can't if
    /// the first thing that the scope itself does with the name is to assign it, outside any `if`.
    is_input: BTreeMap<String, bool>,
}

impl Scopes {
    pub fn new() -> Self {
        Self {
            drafts: vec![ScopeDraft::default()],
            current: 0,
            mentions: Vec::new(),
            is_input: BTreeMap::new(),
        }
    }

    pub fn open(&mut self) -> usize {
        self.drafts.push(ScopeDraft {
            parent: self.current,
            ..ScopeDraft::default()
        });
        self.current = self.drafts.len() - 1;
        self.current
    }

    /// Goes back into the scope that was closed last.
    pub fn reopen(&mut self, scope: usize) {
        self.current = scope;
    }

    pub fn close(&mut self) {
        self.drafts[self.current].end = self.drafts.len();
        self.current = self.drafts[self.current].parent;
    }

    fn mention(&mut self, name: &str, is_input: bool) -> Mention {
        if self.current == 0 {
            self.is_input.entry(name.to_owned()).or_insert(is_input);
        }
        self.mentions.push((self.current, name.to_owned()));
        self.mentions.len() - 1
    }

    pub fn read(&mut self, name: &str) -> Mention {
        self.mention(name, true)
    }

    pub fn assign(&mut self, name: &str, is_conditional: bool) -> Mention {
        self.drafts[self.current].assigned.insert(name.to_owned());
        self.mention(name, is_conditional)
    }

    /// A variable that is given its value whenever the scope is entered.
    pub fn parameter(&mut self, name: &str) -> Mention {
        self.drafts[self.current].parameters.insert(name.to_owned());
        self.assign(name, false)
    }

    pub fn mention_count(&self) -> usize {
        self.mentions.len()
    }

    pub fn is_mentioned_since(&self, first: Mention, name: &str) -> bool {
        self.mentions[first..].iter().any(|(_, seen)| seen == name)
    }

    pub fn finish(mut self) -> Variables {
        // Every name has a slot in the outermost scope, so every search ends.
        self.drafts[0].assigned = self.mentions.iter().map(|(_, name)| name.clone()).collect();
        self.drafts[0].end = self.drafts.len();
        let mut names = Vec::new();
        let mut firsts = vec![0];
        let mut slots = BTreeMap::new();
        for (scope, draft) in self.drafts.iter().enumerate() {
            for name in &draft.assigned {
                slots.insert((scope, name.as_str()), names.len());
                names.push(name.clone());
            }
            firsts.push(names.len());
        }
        let find = |mut scope: usize, name: &str| loop {
            match slots.get(&(scope, name)) {
                Some(&slot) => return slot,
                None => scope = self.drafts[scope].parent,
            }
        };
        let drafts = self.drafts.iter().enumerate();
        let scopes = drafts.map(|(scope, draft)| VariableScope {
            inherited: (draft.assigned.difference(&draft.parameters))
                .map(|name| (find(scope, name), find(draft.parent, name)))
                .collect(),
            slots: firsts[scope]..firsts[draft.end],
        });
        let mentions = self.mentions.iter();
        Variables {
            slots: mentions.map(|(scope, name)| find(*scope, name)).collect(),
            scopes: scopes.collect(),
            inputs: (0..firsts[1])
                .filter(|&slot| self.is_input.get(&names[slot]) != Some(&false))
                .collect(),
            names,
        }
    }
}
