//! The guarantees, on random pipelines and texts. Threads' sections are tiny here, and every
//! count that can be taken from a cut point is.

use brisktok_core::Engine;
use brisktok_core::spec::PostProcessor;
use brisktok_core::testing::specs::random_spec;
use brisktok_core::testing::{hard_text, pick, seeds};
use unicode_segmentation::UnicodeSegmentation;

use super::gap::is_space;
use super::*;
use crate::{EncodeOptions, ErrorKind};

#[rustfmt::skip]
const JOINTS: &[&str] = &[
    "", " ", ". A", "\n", "\n\n", "。", "🇯🇵🇫🇷", "\n# ", "\n- ", "\n```\n", "\n> ", "\n|a|\n|-|\n|",
    "ภาษาไทย",
];

struct Case {
    tokenizer: Tokenizer,
    text: String,
    options: ChunkOptions,
}

impl Case {
    fn count(&self, text: &str, add_special_tokens: bool) -> usize {
        let options = EncodeOptions {
            add_special_tokens,
            ..EncodeOptions::default()
        };
        self.tokenizer.encode_with(text, &options).unwrap().len()
    }

    fn fits(&self, text: &str) -> bool {
        Some(self.count(text, self.options.add_special_tokens)) <= self.options.max_tokens
    }

    fn check(&self, chunks: &[Chunk]) {
        let text = &self.text;
        let mut last = 0..0;
        for Chunk { span, count } in chunks {
            let chunk = &text[span.clone()];
            assert_eq!(*count, self.count(chunk, self.options.add_special_tokens));
            assert!(self.fits(chunk));
            assert!(!chunk.is_empty() && chunk == chunk.trim_matches(is_space));
            assert!(span.end > last.end && (span.start > last.start || last.is_empty()));
            match text.get(span.start..last.end).filter(|it| !it.is_empty()) {
                Some(shared) => {
                    assert!(self.options.overlap >= self.count(shared, false).max(1));
                }
                None => assert!(text[last.end..span.start].chars().all(is_space)),
            }
            last = span.clone();
        }
        assert!(text[last.end..].chars().all(is_space));
        let edges = chunks.iter().flat_map(|it| [it.span.start, it.span.end]);
        let edges: Vec<usize> = edges.collect();
        for (start, grapheme) in text.grapheme_indices(true) {
            let is_inside = |edge: &usize| (start + 1..start + grapheme.len()).contains(edge);
            if edges.iter().any(is_inside) {
                assert!(grapheme.contains(is_space) || !self.fits(grapheme));
            }
        }
    }
}

#[test]
fn chunks_are_exact_and_cover_the_text() {
    let mut checked = 0;
    for mut random in seeds(400) {
        let parts = (0..random.usize(..30))
            .map(|_| hard_text(&mut random, 12) + pick(&mut random, JOINTS))
            .collect::<Vec<_>>();
        let mut spec = random_spec(&mut random, &parts);
        let unknown = ("<unk>".to_owned(), 0);
        spec.post_processor = random.bool().then(|| PostProcessor::Bert {
            sep: unknown.clone(),
            cls: unknown,
        });
        let most = pick(&mut random, &[10, 30, 100]);
        let max_tokens = random.usize(3..most);
        let case = Case {
            tokenizer: crate::state::State::from_spec(spec).into(),
            text: parts.concat(),
            options: ChunkOptions {
                max_tokens: Some(max_tokens),
                overlap: random.usize(..max_tokens - 2) * random.usize(..2),
                markdown: random.bool(),
                add_special_tokens: random.bool(),
                offset_unit: OffsetUnit::Bytes,
            },
        };
        if case.tokenizer.encode(&case.text).is_err() {
            continue;
        }
        let on_threads = |count| {
            crate::set_num_threads(count);
            case.tokenizer.chunk(&case.text, &case.options)
        };
        match on_threads(1) {
            Ok(chunks) => {
                assert_eq!(on_threads(3).unwrap(), chunks);
                case.check(&chunks);
                checked += 1;
            }
            Err(error) => {
                assert_eq!(error.kind(), ErrorKind::InvalidInput);
                let is_too_large = |it: char| !is_space(it) && !case.fits(&it.to_string());
                assert!(case.text.chars().any(is_too_large), "{error}");
            }
        }
    }
    assert!(checked > 200);
}

#[test]
fn spans_index_the_same_text_in_every_unit() {
    let tokenizer = Tokenizer::load("examples/tiny-bert").unwrap();
    for mut random in seeds(30) {
        let text = hard_text(&mut random, 300);
        let spans = |offset_unit| {
            let options = ChunkOptions {
                max_tokens: Some(12),
                overlap: 4,
                offset_unit,
                ..ChunkOptions::default()
            };
            let chunks = tokenizer.chunk_batch(&[&text], &options).unwrap().concat();
            chunks.into_iter().map(|chunk| chunk.span)
        };
        let chars: Vec<char> = text.chars().collect();
        let utf16: Vec<u16> = text.encode_utf16().collect();
        let expected = || spans(OffsetUnit::Bytes).map(|span| &text[span]);
        let by_chars = spans(OffsetUnit::Chars).map(|span| String::from_iter(&chars[span]));
        let by_utf16 = spans(OffsetUnit::Utf16).map(|span| String::from_utf16_lossy(&utf16[span]));
        assert!(by_chars.eq(expected()) && by_utf16.eq(expected()));
    }
}

#[test]
fn growth_from_a_cut_point_is_the_difference_of_two_whole_counts() {
    let mut proved = 0;
    for mut random in seeds(200) {
        let parts: Vec<_> = (0..12).map(|_| hard_text(&mut random, 8)).collect();
        let engine = Engine::new(random_spec(&mut random, &parts));
        let options = engine.options();
        let count = |text: &str| engine.encode_row(text, &options).unwrap().ids().len() as isize;
        let text = parts.join(" ");
        let whole = count(&text);
        for (end, _) in text.char_indices() {
            if let Some(growth) = engine.count_growth(&text, end, &options).unwrap() {
                assert_eq!(count(&text[..end]) + growth, whole, "at {end}");
                proved += 1;
            }
        }
    }
    assert!(proved > 2000, "{proved}");
}
