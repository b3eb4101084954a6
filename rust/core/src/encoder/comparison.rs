//! The tuned path against the general one, for the property tests and the fuzzer.

use fastrand::Rng;

use super::*;
use crate::testing::specs::random_spec;
use crate::testing::{hard_text, pick};

impl Encoder {
    /// Runs every step in full, with no cache and no seams.
    pub(crate) fn general(spec: &Spec) -> Self {
        let words = Words::general(Arc::new(Model::new(&spec.model).unwrap()));
        let added = Arc::new(Added::new(spec).unwrap());
        Self {
            cuts_texts: false,
            ..Self::assemble(spec, added, Plan::general(spec).unwrap(), words.into())
        }
    }
}

fn request(detail: Detail, wanted: Wanted) -> Request<'static> {
    Request {
        detail,
        wanted,
        split_special_tokens: false,
        interrupt: None,
    }
}

fn encode<'a>(
    encoder: &Encoder,
    text: impl Into<Sequence<'a>>,
    detail: Detail,
    wanted: Wanted,
) -> Tokens {
    let mut tokens = Tokens::default();
    encoder
        .encode(text.into(), request(detail, wanted), &mut tokens)
        .unwrap();
    tokens
}

/// One random pipeline, compiled both ways.
pub struct Comparison {
    spec: Spec,
    general: Encoder,
    tuned: Encoder,
}

impl Comparison {
    /// The model is trained on `texts`.
    pub fn new(random: &mut Rng, texts: &[String]) -> Self {
        let spec = random_spec(random, texts);
        let parts = (
            Arc::new(Added::new(&spec).unwrap()),
            Arc::new(Model::new(&spec.model).unwrap()),
        );
        let tuned = Encoder::new(
            &spec,
            parts,
            pick(random, &[0, 4096, 1 << 20, 1 << 20]),
            None,
        )
        .unwrap();
        Self {
            general: Encoder::general(&spec),
            tuned,
            spec,
        }
    }

    #[track_caller]
    fn check(&self, holds: bool, claim: &str, text: &str) {
        let steps = (
            &self.spec.normalizer,
            &self.spec.pre_tokenizer,
            &self.spec.added_tokens,
        );
        assert!(holds, "{claim} for {text:.200?} with {steps:?}");
    }

    pub fn check_tokens(&self, text: &str) {
        let expected = encode(&self.general, text, Detail::Words, Wanted::All);
        let tuned = |detail| encode(&self.tuned, text, detail, Wanted::All);
        self.check(tuned(Detail::Words) == expected, "the tokens differ", text);
        self.check(
            tuned(Detail::Ids).ids == expected.ids,
            "the ids differ",
            text,
        );

        let units: Vec<u32> = text.chars().map(u32::from).collect();
        let wide = encode(
            &self.tuned,
            Sequence::Text(Text::Ucs4(&units)),
            Detail::Spans,
            Wanted::All,
        );
        let is_same = (wide.ids, wide.spans) == (expected.ids, expected.spans);
        self.check(is_same, "the fixed-width form differs", text);
    }

    /// Encodes the text by the path for short ones, and says whether that took it.
    pub fn check_short(&self, text: &str) -> bool {
        let expected = encode(&self.general, text, Detail::Ids, Wanted::All).ids;
        let units: Vec<u32> = text.chars().map(u32::from).collect();
        // The second finds the words cached.
        let forms = [
            (Text::Utf8(text), (&[7, 1 << 30][..], &[8][..])),
            (Text::Ucs4(&units), (&[], &[])),
        ];
        forms.into_iter().fold(false, |was_taken, (form, frame)| {
            let Some(ids) = self.tuned.encode_short(form, frame).unwrap() else {
                return was_taken;
            };
            self.check(
                ids == [frame.0, &expected, frame.1].concat(),
                "the short path differs",
                text,
            );
            true
        })
    }

    /// Encodes the texts as rows of one batch, between ids that do and don't fit in a lane.
    pub fn check_rows(&self, texts: &[String]) {
        let frame = (&[7, 1 << 30][..], &[8][..]);
        let rows = texts.iter().map(|text| {
            [
                frame.0,
                &encode(&self.general, text.as_str(), Detail::Ids, Wanted::All).ids,
                frame.1,
            ]
            .concat()
        });
        for skipped in [0, 2] {
            let (mut out, mut lengths) = (Tokens::default(), Vec::new());
            let inputs: Vec<_> = texts.iter().map(|text| Text::Utf8(text)).collect();
            let frame = (&frame.0[skipped..], frame.1);
            self.tuned
                .encode_rows(&inputs, frame, false, (&mut out, &mut lengths))
                .unwrap();
            let rows: Vec<_> = rows.clone().map(|row| row[skipped..].to_vec()).collect();
            let is_same =
                out.ids == rows.concat() && rows.iter().map(|row| row.len() as i64).eq(lengths);
            self.check(is_same, "the rows differ", &texts.concat());
        }
    }

    /// Cuts the start of the text at each seam in turn, and says how many there were.
    pub fn check_seams(&self, text: &str) -> usize {
        let text = &text[..text.floor_char_boundary(300)];
        let expected = encode(&self.general, text, Detail::Spans, Wanted::All);
        let part = |text: &str, continues| {
            let (request, mut out) = (request(Detail::Spans, Wanted::All), Tokens::default());
            let outcome = with_scratch(|scratch| {
                self.tuned
                    .encode_part(text.into(), continues, request, scratch, &mut out)
            });
            (out, outcome.unwrap())
        };
        let is_seam =
            |&at: &usize| self.tuned.cuts_texts && self.tuned.check_seam(text, at).is_some();
        let seams: Vec<_> = text
            .char_indices()
            .map(|(at, _)| at)
            .filter(is_seam)
            .collect();
        for &at in &seams {
            let (mut joined, left) = part(&text[..at], false);
            joined.append(part(&text[at..], true).0, left.chars as u32);
            let is_same = (&joined.ids, &joined.spans) == (&expected.ids, &expected.spans);
            self.check(is_same, &format!("the seam at byte {at} shows"), text);
        }
        seams.len()
    }

    pub fn check_stopping_early(&self, text: &str, count: usize) {
        let all = encode(&self.general, text, Detail::Spans, Wanted::All);
        let first = encode(&self.tuned, text, Detail::Spans, Wanted::First(count));
        let last = encode(&self.tuned, text, Detail::Ids, Wanted::Last(count));
        let is_start = all.ids.starts_with(&first.ids) && all.spans.starts_with(&first.spans);
        self.check(is_start, &format!("the first {count} differ"), text);
        self.check(
            all.ids.ends_with(&last.ids),
            &format!("the last {count} differ"),
            text,
        );
        let is_enough = first.ids.len().min(last.ids.len()) >= all.ids.len().min(count + 1);
        self.check(
            is_enough,
            &format!("there are no more than {count} tokens"),
            text,
        );
    }
}

/// A text like `texts`, long enough to bring in the tables that are built late.
pub fn long_text(random: &mut Rng, texts: &[String]) -> String {
    (0..150)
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
    let mut texts: Vec<_> = rest
        .splitn(12, |&byte| byte == 0xFF)
        .map(crate::testing::text_of)
        .collect();
    let comparison = Comparison::new(random, &texts);
    if random.u8(..8) == 0 {
        texts.insert(0, long_text(random, &texts));
    }
    texts
        .iter()
        .step_by(2)
        .for_each(|text| _ = comparison.check_short(text));
    comparison.check_rows(&texts);
    for text in &texts {
        comparison.check_tokens(text);
        comparison.check_seams(text);
        comparison.check_stopping_early(text, random.usize(..=text.len() / 4));
    }
}
