//! Choosing the steps that run before the cache.

use crate::Result;
use crate::added::{Added, Finder};
use crate::normalize::{self, Chain};
use crate::pattern::Kind;
use crate::pre_tokenize::{self, Step};
use crate::scan::Family;
use crate::spec::{Pattern, PreTokenizer, PrependScheme, Spec};
use crate::text::Spelling;

/// The steps from a text between added tokens to its words.
pub struct Plan {
    pub normalizer: Chain,
    pub steps: Vec<Step>,
    /// What is left to do to a word before the model sees it.
    pub spelling: Spelling,
}

impl Plan {
    /// Every step, in full.
    #[cfg(any(test, feature = "testing"))]
    pub fn general(spec: &Spec) -> Result<Self> {
        let pre_tokenizers: Vec<_> = spec.pre_tokenizer.iter().collect();
        Ok(Self {
            normalizer: Chain::new(&spec.normalizer)?,
            steps: pre_tokenize::lower(&pre_tokenizers)?,
            spelling: Spelling::Plain,
        })
    }

    /// The same words, with a last rewriting step put off where there is one.
    pub fn tuned(spec: &Spec, added: &Added) -> Result<Self> {
        let mut normalizer = Chain::new(&spec.normalizer)?;
        let pre_tokenizers = spec
            .pre_tokenizer
            .as_ref()
            .map_or(Vec::new(), PreTokenizer::steps);
        let (mut steps, spelling) =
            if let Some(marker) = marker_of(&normalizer, &added.normalized, &pre_tokenizers) {
                normalizer.steps.pop();
                (
                    Vec::new(),
                    Spelling::Marked {
                        marker,
                        prefixed: false,
                    },
                )
            } else if let [earlier @ .., PreTokenizer::Metaspace(metaspace)] = &pre_tokenizers[..] {
                let mut steps = pre_tokenize::lower(earlier)?;
                // With no spaces left to cut at, the prefix can wait too.
                let prefixed = metaspace.prepend_scheme == PrependScheme::Always
                    && matches!(steps.last(), Some(Step::Scan(Family::WhitespaceSplit)));
                if !prefixed {
                    steps.extend(metaspace.prefix_step(' '));
                    steps.extend(metaspace.split.then_some(Step::Scan(Family::BeforeSpace)));
                }
                steps.extend(metaspace.split_step());
                (
                    steps,
                    Spelling::Marked {
                        marker: metaspace.replacement,
                        prefixed,
                    },
                )
            } else {
                let mut steps = pre_tokenize::lower(&pre_tokenizers)?;
                let last = steps.pop_if(|step| matches!(step, Step::SpellBytes));
                (
                    steps,
                    if last.is_some() {
                        Spelling::Bytes
                    } else {
                        Spelling::Plain
                    },
                )
            };
        if let Some(normalize::Step::Bert(bert)) = normalizer.steps.last_mut()
            && let Some(Step::Scan(family @ Family::Bert)) = steps.first_mut()
            && added.normalized.is_empty()
            && bert.isolates_han()
        {
            bert.leave_main_han();
            *family = Family::BertAndHan;
        }
        Ok(Self {
            normalizer,
            steps,
            spelling,
        })
    }

    /// Whether any step cuts the text into words.
    pub fn cuts_words(&self) -> bool {
        self.steps
            .iter()
            .any(|step| !matches!(step, Step::Prefix { .. } | Step::Mark(_)))
    }

    pub fn has_custom_step(&self) -> bool {
        self.steps
            .iter()
            .any(|step| matches!(step, Step::Custom(_)))
            || self
                .normalizer
                .steps
                .iter()
                .any(|step| matches!(step, normalize::Step::Custom(_)))
    }

    /// Whether any step needs to know what came from the start of the original text.
    pub fn looks_for_start(&self) -> bool {
        self.steps.iter().any(|step| {
            matches!(
                step,
                Step::Prefix {
                    only_first: true,
                    ..
                }
            )
        })
    }
}

/// The marker, if the last normalizer puts one for each space and nothing after it would notice
/// the difference. A split at spaces finds none by then.
fn marker_of(normalizer: &Chain, tokens: &Finder, later: &[&PreTokenizer]) -> Option<char> {
    let normalize::Step::Replace { matcher, content } = normalizer.steps.last()? else {
        return None;
    };
    let marker = content.parse().ok().filter(|&marker| marker != ' ')?;
    let does_nothing = |step: &&PreTokenizer| matches!(step, PreTokenizer::Split { pattern: Pattern::Literal(text), invert: false, .. } if text == " ");
    let replaces_spaces = matches!(&matcher.0, Kind::Literal(text, _) if text == " ");
    let tokens_notice =
        tokens.looks_around() || tokens.may_contain(' ') || tokens.may_contain(marker);
    (replaces_spaces && !tokens_notice && later.iter().all(does_nothing)).then_some(marker)
}
