//! The fast path against the reference path, for the property tests and the fuzzer.

use std::sync::Arc;

use fastrand::Rng;

use super::cut_points::CutPoints;
use super::pipeline::{Part, with_scratch};
use super::{Plan, Request, TokenWriter};
use crate::Text;
use crate::added::{Added, Matching};
use crate::model::Model;
use crate::spec::Spec;
use crate::testing::specs::random_spec;
use crate::testing::{hard_text, pick};
use crate::words::{Detail, ScoreBefore, Tokens, Wanted, WordWriter};

fn request(detail: Detail) -> Request<'static> {
    Request {
        detail,
        matching: Matching::All,
        interrupt: None,
    }
}

fn encode<'a>(plan: &Plan, text: impl Into<Text<'a>>, detail: Detail, wanted: Wanted) -> Tokens {
    let mut tokens = Tokens::default();
    TokenWriter::with(plan, &request(detail), &mut tokens, |writer| {
        writer.push_sequence(text.into().into(), wanted)
    })
    .unwrap();
    tokens
}

/// One random pipeline, compiled both ways.
pub struct Comparison {
    spec: Spec,
    reference: Plan,
    fast: Plan,
}

impl Comparison {
    /// The model is trained on `texts`.
    pub fn new(random: &mut Rng, texts: &[String]) -> Self {
        let spec = random_spec(random, texts);
        let added = Arc::new(Added::new(&spec).unwrap());
        let model = Arc::new(Model::new(&spec.model).unwrap());
        let cache_limit = pick(random, &[0, 4096, 1 << 20, 1 << 20]);
        let fast = Plan::fast(&spec, added, model, cache_limit, None).unwrap();
        if random.bool() {
            fast.words().warm_up();
        }
        Self {
            reference: Plan::reference(&spec).unwrap(),
            fast,
            spec,
        }
    }

    #[cfg(test)]
    pub fn fast(&self) -> &Plan {
        &self.fast
    }

    #[track_caller]
    fn check(&self, holds: bool, claim: &str, text: &str) {
        let spec = &self.spec;
        let steps = (&spec.normalizer, &spec.pre_tokenizer, &spec.added_tokens);
        assert!(holds, "{claim} for {text:.200?} with {steps:?}");
    }

    fn expected(&self, text: &str) -> Tokens {
        encode(&self.reference, text, Detail::Words, Wanted::All)
    }

    pub fn check_tokens(&self, text: &str) {
        let expected = self.expected(text);
        let fast = |detail| encode(&self.fast, text, detail, Wanted::All);
        self.check(fast(Detail::Words) == expected, "the tokens differ", text);
        self.check(
            fast(Detail::Ids).ids == expected.ids,
            "the ids differ",
            text,
        );

        let units: Vec<u32> = text.chars().map(u32::from).collect();
        let wide = encode(&self.fast, Text::Ucs4(&units), Detail::Spans, Wanted::All);
        let is_same = wide.ids == expected.ids && wide.spans == expected.spans;
        self.check(is_same, "the fixed-width form differs", text);
    }

    /// Encodes the texts as rows of one batch, between ids that can and can't be packed.
    pub fn check_rows(&self, texts: &[String]) {
        for prefix in [&[7, 1 << 30][..], &[]] {
            let mut expected = Tokens::default();
            let mut found = Tokens::default();
            TokenWriter::with(&self.fast, &request(Detail::Ids), &mut found, |writer| {
                for text in texts {
                    prefix.iter().try_for_each(|&id| writer.push_special(id))?;
                    writer.push_sequence(text.as_str().into(), Wanted::All)?;
                    writer.push_special(8)?;
                    writer.end_row();
                    expected
                        .ids
                        .extend([prefix, &self.expected(text).ids, &[8]].concat());
                    expected.row_ends.push(expected.ids.len());
                }
                Ok(())
            })
            .unwrap();
            self.check(found == expected, "the rows differ", &texts.concat());
        }
    }

    /// Cuts the start of the text at each cut point in turn, and says how many there were.
    pub fn check_cut_points(&self, text: &str) -> usize {
        let text = &text[..text.floor_char_boundary(300)];
        let expected = self.expected(text);
        let encode_part = |part: Part<'_>| {
            let mut out = Tokens::default();
            let end = with_scratch(|scratch| {
                let writer = &mut WordWriter::new(self.fast.words(), &mut scratch.words, &mut out);
                scratch
                    .stages
                    .encode(&self.fast, part, &request(Detail::Words), writer)
            });
            (out, end.unwrap())
        };
        let check = |(at, _)| CutPoints::new(&self.fast).check(text, at);
        let cuts: Vec<_> = text.char_indices().filter_map(check).collect();
        for cut in &cuts {
            let (mut joined, left) = encode_part(Part::new(text[..cut.at].into(), 0));
            let mut part = Part::new(text[cut.at..].into(), cut.at);
            if cut.is_inside_piece {
                part.score = ScoreBefore::Known(left.score);
            }
            let (mut right, _) = encode_part(part);
            right.shift(0, left.chars, left.words - u32::from(cut.is_inside_piece));
            joined.append(right);
            self.check(
                joined == expected,
                &format!("the cut at byte {} shows", cut.at),
                text,
            );
        }
        cuts.len()
    }

    pub fn check_stopping_early(&self, text: &str, count: usize) {
        let all = self.expected(text);
        let first = encode(&self.fast, text, Detail::Words, Wanted::First(count));
        let last = encode(&self.fast, text, Detail::Spans, Wanted::Last(count));
        let is_start = all.ids.starts_with(&first.ids)
            && all.spans.starts_with(&first.spans)
            && all.words.starts_with(&first.words);
        self.check(is_start, &format!("the first {count} differ"), text);
        let is_end = all.ids.ends_with(&last.ids) && all.spans.ends_with(&last.spans);
        self.check(is_end, &format!("the last {count} differ"), text);
        let is_enough = first.ids.len().min(last.ids.len()) >= all.ids.len().min(count + 1);
        self.check(
            is_enough,
            &format!("there are no more than {count} tokens"),
            text,
        );
    }
}

/// A text like `texts`, of about `fragments` times their length.
pub fn long_text(random: &mut Rng, texts: &[String], fragments: usize) -> String {
    (0..fragments)
        .map(|_| pick(random, texts) + &hard_text(random, 3))
        .collect()
}

/// Runs every check. Four bytes choose the pipeline, and the rest are texts with 0xFF between them.
#[cfg(feature = "testing")]
pub fn compare_paths(input: &[u8]) {
    let Some((&seed, rest)) = input.split_first_chunk() else {
        return;
    };
    let random = &mut Rng::with_seed(u32::from_le_bytes(seed).into());
    let texts = rest.splitn(12, |&byte| byte == 0xFF);
    let mut texts: Vec<_> = texts.map(crate::testing::text_of).collect();
    let comparison = Comparison::new(random, &texts);
    if random.u8(..8) == 0 {
        texts.insert(0, long_text(random, &texts, 150));
    }
    comparison.check_rows(&texts);
    for text in &texts {
        comparison.check_tokens(text);
        comparison.check_cut_points(text);
        comparison.check_stopping_early(text, random.usize(..=text.len() / 4));
    }
}
