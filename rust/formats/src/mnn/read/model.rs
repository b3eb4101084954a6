//! The model section of `tokenizer.mtok`.

use std::sync::Arc;

use super::MtokReader;
use crate::mnn::tag;
use crate::parts;
use brisktok_core::Result;
use brisktok_core::spec::{Bpe, Merge, Model, PreTokenizer, Unigram, Vocab, WordPiece};

pub(super) fn read(input: &mut MtokReader<'_>, splits: &mut Vec<PreTokenizer>) -> Result<Model> {
    let kind = input.u8()?;
    let count = input.u32()?;
    Ok(match kind {
        tag::model::BPE => {
            let byte_fallback = input.flag()?;
            let maps_bytes = input.flag()?;
            let merge_count = input.u32()?;
            splits.extend(maps_bytes.then(|| parts::byte_level(false)));
            let (vocab, _) = vocabulary(input, count, |_| Ok(()))?;
            let merges = merges(input, merge_count, &vocab)?;
            Model::Bpe(Bpe {
                byte_fallback,
                ..parts::bpe(vocab, merges)
            })
        }
        tag::model::WORD_PIECE => Model::WordPiece(WordPiece {
            unk_token: input.short_string()?,
            continuing_subword_prefix: input.short_string()?,
            max_input_chars_per_word: input.u32()? as usize,
            vocab: vocabulary(input, count, |_| Ok(()))?.0,
        }),
        tag::model::UNIGRAM => {
            let unk_id = input.u32()?;
            let byte_fallback = input.flag()?;
            if unk_id >= count {
                return Err(input.damaged(format_args!("no piece has the unknown id {unk_id}")));
            }
            let (vocab, scores) = vocabulary(input, count, score)?;
            Model::Unigram(Unigram {
                vocab,
                scores: Arc::new(scores),
                unk_id: Some(unk_id),
                byte_fallback,
                ..Unigram::default()
            })
        }
        other => return input.unknown(other),
    })
}

/// Entries in id order, each with what follows its id.
fn vocabulary<T>(
    input: &mut MtokReader<'_>,
    count: u32,
    mut more: impl FnMut(&mut MtokReader<'_>) -> Result<T>,
) -> Result<(Arc<Vocab>, Vec<T>)> {
    let mut entries = input.repeat(count, |input| {
        Ok((input.short_string()?, input.u32()?, more(input)?))
    })?;
    entries.sort_by_key(|&(_, id, _)| id);
    if let Some((_, id)) = entries.iter().zip(0..).find(|(entry, id)| entry.1 != *id) {
        return Err(input.damaged(format_args!("the id {id} is missing or repeated")));
    }
    let vocab = Vocab::from_list(entries.iter().map(|(token, ..)| token))?;
    let more = entries.into_iter().map(|(.., more)| more).collect();
    Ok((Arc::new(vocab), more))
}

/// MNN's exporter parses tokenizer.json exactly, which gives back SentencePiece's `f32`. The
/// source tokenizer parses it less exactly, and its ties go by that.
fn score(input: &mut MtokReader<'_>) -> Result<f64> {
    let score = f64::from_bits(input.u64()?);
    if !score.is_finite() {
        return Err(input.damaged(format_args!("a score is {score}")));
    }
    if f64::from(score as f32) != score {
        return Ok(score);
    }
    Ok(serde_json::from_str(&format!("{score:?}")).unwrap_or(score))
}

fn merges(input: &mut MtokReader<'_>, count: u32, vocab: &Vocab) -> Result<Vec<Merge>> {
    let mut joined = String::new();
    let mut merges = input.repeat(count, |input| {
        let left = input.u32()?;
        let right = input.u32()?;
        let rank = input.u32()?;
        let pair = vocab.token(left).zip(vocab.token(right)).ok_or_else(|| {
            input.damaged(format_args!(
                "the merge of ids {left} and {right} is outside the vocabulary"
            ))
        })?;
        Merge::resolve(vocab, pair.0, pair.1, "", rank, &mut joined)
    })?;
    crate::merges::renumber(&mut merges);
    Ok(merges)
}
