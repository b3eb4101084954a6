//! Words of megabytes, in memory that is a few times their size.
//!
//! Merging a word whole takes about fifty bytes for each of its own. So BPE merges it a window at
//! a time, and proves each join. If merging `A B` leaves a boundary between them, and so does
//! merging `B C`, then `A B C` has both: the first merge to cross either would have been the
//! lowest in that pair alone too. Each window therefore starts one block before the tokens that
//! are already out, and must find the same boundary there.

use super::writer::WordWriter;
use crate::limits::MAX_TOKEN_BYTES;
use crate::model::{Model, Token};
use crate::text::WordList;
use crate::{Result, Span};

/// Longer than any token, so that `ignore_merges` can't take a window for one.
const WINDOW: usize = 2 * MAX_TOKEN_BYTES;

#[inline]
pub fn is_long(word: Span) -> bool {
    word.len() >= 2 * WINDOW
}

/// Adds the tokens of words of any length.
#[inline]
pub fn push_words<const SPANS: bool>(
    words: WordList<'_>,
    writer: &mut WordWriter<'_>,
) -> Result<()> {
    if words.text.len() < 2 * WINDOW {
        return writer.push_words::<SPANS>(words);
    }
    for run in words.spans.chunk_by(|&a, &b| !is_long(a) && !is_long(b)) {
        if !(is_long(run[0]) && push_long::<SPANS>(words.text, run[0], writer)?) {
            writer.push_words::<SPANS>(WordList::new(words.text, run))?;
        }
    }
    Ok(())
}

/// False if the model has no cheaper way than its usual one.
#[cold]
fn push_long<const SPANS: bool>(
    text: &str,
    word: Span,
    writer: &mut WordWriter<'_>,
) -> Result<bool> {
    writer.flush::<SPANS>()?;
    let runner = writer.runner();
    match runner.model() {
        _ if !runner.takes_long_words_in_parts() => Ok(false),
        Model::Unigram(unigram) => {
            let (out, buffers) = writer.out_and_buffers();
            runner.push_long_path::<SPANS>(unigram, text, word, &mut 0.0, buffers, out)?;
            Ok(true)
        }
        Model::Bpe(_) => {
            let first = writer.out().ids.len();
            let mut window = WINDOW;
            while !merge_in_windows::<SPANS>(text, word, window, writer)? {
                writer.out().truncate(first);
                window *= 4;
            }
            Ok(true)
        }
        _ => Ok(false),
    }
}

/// False if some join can't be proved with windows of this size.
fn merge_in_windows<const SPANS: bool>(
    text: &str,
    word: Span,
    window: usize,
    writer: &mut WordWriter<'_>,
) -> Result<bool> {
    let runner = writer.runner();
    let (out, buffers) = writer.out_and_buffers();
    let first_out = out.ids.len();
    let mut rest = word;
    // The bytes at the start of `rest` whose tokens are out.
    let mut overlap = 0;
    loop {
        let is_last = rest.len() < 2 * window;
        let whole = &text[rest.range()];
        let part = if is_last {
            whole
        } else {
            &whole[..whole.floor_char_boundary(window)]
        };
        let tokens = runner.tokenize_one(part, buffers)?;
        // A character that the model drops moves the later spans.
        let drops_nothing = tokens.last().map(|token| token.span.end) == Some(part.len() as u32);
        let start_of = |index: usize| tokens[index].span.start;
        let mut boundaries = (1..tokens.len()).filter(|&index| is_boundary(&tokens, index, part));
        let first = match overlap {
            0 => Some(0),
            _ => boundaries.find(|&index| start_of(index) == overlap && drops_nothing),
        };
        let Some(first) = first else { return Ok(false) };
        if is_last {
            out.push_wide::<SPANS>(&tokens[first..], rest);
            return Ok(true);
        }
        // The text after the window may still change its last tokens.
        let mut settled = boundaries
            .rev()
            .filter(|&index| start_of(index) as usize <= window - window / 8);
        let (Some(end), Some(block), true) = (settled.next(), settled.next(), drops_nothing) else {
            return Ok(false);
        };
        out.push_wide::<SPANS>(&tokens[first..end], rest);
        out.keep_wanted(first_out);
        overlap = start_of(end) - start_of(block);
        rest.start += start_of(block);
    }
}

/// Whether the token at `index` starts a character, and shares none with the token before.
fn is_boundary(tokens: &[Token], index: usize, word: &str) -> bool {
    let start = tokens[index].span.start;
    tokens[index - 1].span.end == start && word.is_char_boundary(start as usize)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::spec;
    use crate::testing::{hard_text, seeds, specs::random_spec};
    use crate::text::Alphabet;
    use crate::words::{ModelRunner, Tokens, WordBuffers, WordEncoder};

    #[test]
    fn windows_give_the_tokens_of_the_whole_word() {
        let mut proved = 0;
        for mut random in seeds(300) {
            let texts: Vec<String> = (0..8).map(|_| hard_text(&mut random, 60)).collect();
            let spec = random_spec(&mut random, &texts);
            let spec::Model::Bpe(bpe) = &*spec.model else {
                continue;
            };
            let bpe = spec::Bpe {
                ignore_merges: false,
                ..bpe.clone()
            };
            let model = Arc::new(Model::new(&spec::Model::Bpe(bpe)).unwrap());
            let marked = Alphabet::Marked {
                marker: '▁',
                prefixed: false,
            };
            let alphabet = if spec.is_byte_level() {
                Alphabet::Bytes
            } else {
                marked
            };
            let encoder = WordEncoder::new(ModelRunner::fast(model, alphabet, None).unwrap(), 0);
            if !encoder.runner().takes_long_words_in_parts() {
                continue;
            }
            let text = texts.concat() + "a";
            let in_windows = |window| {
                let mut out = Tokens::default();
                let buffers = &mut WordBuffers::default();
                let writer = &mut WordWriter::new(&encoder, buffers, &mut out);
                let word = Span::new(0, text.len());
                let is_proved = merge_in_windows::<true>(&text, word, window, writer).unwrap();
                is_proved.then_some(out)
            };
            let whole = in_windows(text.len()).unwrap();
            for tokens in [16, 40, 100].into_iter().filter_map(in_windows) {
                assert_eq!(tokens, whole, "{text:?}");
                proved += 1;
            }
        }
        assert!(proved > 50, "only {proved} words went in windows");
    }
}
