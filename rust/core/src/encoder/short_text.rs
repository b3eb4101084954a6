//! The ids of one short text, where the pipeline is just a normalizer and a scanner.
//!
//! Such a call runs most of its code once, so its time goes to fetching instructions. This is the
//! general path's stages in a straight line, with nothing queued or copied between them.

use super::Encoder;
use super::easy_words::{BLOCK, STRIDE};
use super::part::{Stages, with_scratch};
use super::plan::Plan;
use super::words::{Words, Workspace};
use crate::model::{ID_MASK, Lane, Share};
use crate::pre_tokenize::Step;
use crate::scan::Family;
use crate::simd::vectorized;
use crate::{Result, Span, Text, normalize};

#[derive(Clone, Copy)]
pub struct ShortPlan {
    scanner: Family,
    /// Whether the normalizer leaves ASCII as it is.
    keeps_ascii: bool,
}

impl ShortPlan {
    /// There is none with a custom step, which mustn't run again if the general path takes over.
    pub fn new(plan: &Plan, words: &Words) -> Option<Self> {
        let [Step::Scan(scanner)] = plan.steps[..] else {
            return None;
        };
        let is_form = |step| matches!(step, &normalize::Step::Form(_));
        let keeps_ascii = plan.normalizer.steps.iter().all(is_form);
        let applies = words.cache.table().is_some() && !plan.has_custom_step();
        applies.then_some(Self {
            scanner,
            keeps_ascii,
        })
    }
}

impl Encoder {
    /// The text's ids between those of `frame`. Gives none if the pipeline needs the general path,
    /// or the text does: it is long, or has an added token.
    pub fn encode_short(
        &self,
        text: Text<'_>,
        frame: (&[u32], &[u32]),
    ) -> Result<Option<Vec<u32>>> {
        let Some(plan) = self.short_plan.filter(|_| text.len() <= BLOCK) else {
            return Ok(None);
        };
        with_scratch(|scratch| {
            let Stages { normalized, pieces } = &mut scratch.stages;
            let (units, mut text) = (text.len(), text.to_utf8(&mut scratch.utf8)?);
            if self.added.raw.may_split(text) {
                return Ok(None);
            }
            if !(self.plan.normalizer.steps.is_empty() || plan.keeps_ascii && text.is_ascii()) {
                normalized.reset(false);
                self.plan.normalizer.run(text, false, normalized)?;
                text = normalized.text(text);
            }
            let words = pieces.scan(plan.scanner, text);
            if words.len() > BLOCK || self.added.normalized.may_split(text) {
                return Ok(None);
            }
            self.words.prime_if_short(units);
            self.words
                .ids_of_block((text, words), frame, &mut scratch.words)
        })
    }
}

impl Words {
    #[inline(always)]
    fn ids_of_block(
        &self,
        (text, words): (&str, &[Span]),
        (before, after): (&[u32], &[u32]),
        Workspace { queue, hard, .. }: &mut Workspace,
    ) -> Result<Option<Vec<u32>>> {
        let table = self.cache.table();
        let Some(table) = table.as_deref() else {
            return Ok(None);
        };
        let (easy, hard_words, places) = queue.serve_now(table, text, words);
        hard.shares.clear();
        if !hard_words.is_empty() {
            self.settle(table, (text, hard_words), words.len(), hard)?;
            hard.tokenized.all.lanes.extend([0; STRIDE]);
        }
        let (found, shares) = (&hard.tokenized.all, &hard.shares);
        let hard_count: usize = shares.iter().map(|share| share.len()).sum();
        let mut ids = Vec::with_capacity(before.len() + easy.len() + hard_count + after.len());
        vectorized(
            #[inline(always)]
            || {
                before.iter().for_each(|&id| ids.push(id));
                let mut done = 0;
                for (place, &share) in places.iter().zip(shares) {
                    push_strides(&easy[done..], place.after as usize - done, &mut ids);
                    done = place.after as usize;
                    match share {
                        Share::Lanes(lanes) => push_strides(
                            &found.lanes[lanes.start as usize..],
                            lanes.len(),
                            &mut ids,
                        ),
                        Share::Tokens(tokens) => {
                            ids.extend(found.tokens[tokens.range()].iter().map(|token| token.id))
                        }
                        Share::Missing => {}
                    }
                }
                push_strides(&easy[done..], easy.len() - STRIDE - done, &mut ids);
                after.iter().for_each(|&id| ids.push(id));
            },
        );
        Ok(Some(ids))
    }
}

/// Appends the ids of the first `len` lanes, after which there is a stride to spare.
#[inline(always)]
fn push_strides(lanes: &[Lane], len: usize, ids: &mut Vec<u32>) {
    let end = ids.len() + len;
    for stride in lanes.as_chunks::<STRIDE>().0 {
        ids.extend_from_slice(&std::array::from_fn::<_, STRIDE, _>(|lane| {
            stride[lane] & ID_MASK
        }));
        if ids.len() >= end {
            break;
        }
    }
    ids.truncate(end);
}
