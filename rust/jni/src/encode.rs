//! Encoding, counting and chunking. A result's parts are in the order that its Java class reads.

use brisktok::{ChunkOptions, Columns, Encoding, Input, OffsetUnit, Result, Tokenizer};

use crate::handle::Handle;
use crate::jvm::{Env, JInts, JObject, JString, JStrings};
use crate::native;
use crate::options::{self, if_set};
use crate::tokenizer::NONE;

fn input<'a>(text: &'a str, pair: Option<&'a String>) -> Input<'a> {
    pair.map_or(text.into(), |pair| (text, pair).into())
}

/// Java has checked that there is a pair for each text, if there are any.
fn inputs<'a>(texts: &'a [String], pairs: &'a [String]) -> impl Iterator<Item = Input<'a>> {
    (texts.iter().enumerate()).map(|(row, text)| input(text, pairs.get(row)))
}

fn encoding_parts(env: Env, encoding: &Encoding) -> Result<JObject> {
    let words = Vec::from_iter(encoding.word_ids().iter().map(|word| word.unwrap_or(NONE)));
    let sequences = encoding.sequence_ids().into_iter();
    let sequences = Vec::from_iter(sequences.map(|it| it.map_or(NONE, |it| it as u32)));
    let windows = Vec::from_iter(encoding.overflowing());
    env.parts(&[
        &|| env.ints(encoding.ids()),
        &|| env.ints(encoding.type_ids()),
        &|| env.ints(encoding.attention_mask()),
        &|| env.ints(encoding.special_tokens_mask()),
        &|| env.ints(&words),
        &|| env.ints(&sequences),
        &|| env.sizes(encoding.offsets().flat_map(|span| [span.start, span.end])),
        // One string and its parts' lengths, since a call into the JVM for each token is slow.
        &|| env.string(&String::from_iter(encoding.tokens())),
        &|| env.sizes(encoding.tokens().map(|token| token.encode_utf16().count())),
        &|| env.objects(windows.len(), |index| encoding_parts(env, &windows[index])),
    ])
}

native! {
    fn encodeIds(
        env, tokenizer: Handle<Tokenizer>, text: JString, pair: JString, slots: JInts,
    ) -> JObject {
        let text = env.read_string(text)?;
        let pair = env.read_optional(pair)?;
        env.ints(&tokenizer.encode_with(input(&text, pair.as_ref()), &options::read(env, slots)?)?)
    }

    fn encode(
        env, tokenizer: Handle<Tokenizer>, text: JString, pair: JString, slots: JInts,
    ) -> JObject {
        let text = env.read_string(text)?;
        let pair = env.read_optional(pair)?;
        let options = options::read(env, slots)?;
        encoding_parts(env, &tokenizer.encode_full(input(&text, pair.as_ref()), &options)?)
    }

    fn encodeBatch(
        env, tokenizer: Handle<Tokenizer>, texts: JStrings, pairs: JStrings, slots: JInts,
    ) -> JObject {
        let texts = env.read_strings(texts)?;
        let pairs = env.read_strings(pairs)?;
        let options = options::read(env, slots)?;
        let rows = tokenizer.encode_full_batch(inputs(&texts, &pairs), &options)?;
        env.objects(rows.len(), |row| encoding_parts(env, &rows[row]))
    }

    fn encodeFlat(
        env, tokenizer: Handle<Tokenizer>, texts: JStrings, slots: JInts, target: JInts,
        start: i32,
    ) -> JObject {
        let texts = env.read_strings(texts)?;
        let batch = tokenizer.encode_batch(&texts, &options::read(env, slots)?)?;
        env.parts(&[
            &|| env.ints_into(&target, start, batch.ids()),
            &|| env.sizes(batch.starts().iter().copied()),
        ])
    }

    fn encodePadded(
        env, tokenizer: Handle<Tokenizer>, texts: JStrings, pairs: JStrings, slots: JInts,
    ) -> JObject {
        let texts = env.read_strings(texts)?;
        let pairs = env.read_strings(pairs)?;
        let options = options::read(env, slots)?;
        let columns = Columns { type_ids: true, attention_mask: true, ..Columns::default() };
        let padded = tokenizer.encode_padded(inputs(&texts, &pairs), &options, columns)?;
        env.parts(&[
            &|| env.sizes([padded.rows, padded.width]),
            &|| env.longs(&padded.ids),
            &|| env.longs(padded.type_ids.as_deref().unwrap_or_default()),
            &|| env.longs(padded.attention_mask.as_deref().unwrap_or_default()),
        ])
    }

    fn count(env, tokenizer: Handle<Tokenizer>, texts: JStrings, slots: JInts) -> JObject {
        let texts = env.read_strings(texts)?;
        env.sizes(tokenizer.count_batch(&texts, &options::read(env, slots)?)?)
    }

    fn chunk(
        env, tokenizer: Handle<Tokenizer>, text: JString, max_tokens: i32, overlap: i32,
        markdown: bool, add_special_tokens: bool,
    ) -> JObject {
        let options = ChunkOptions {
            max_tokens: if_set(max_tokens),
            overlap: overlap as usize,
            markdown,
            add_special_tokens,
            offset_unit: OffsetUnit::Utf16,
        };
        let chunks = tokenizer.chunk(&env.read_string(text)?, &options)?;
        env.sizes(chunks.iter().flat_map(|it| [it.span.start, it.span.end, it.count]))
    }
}
