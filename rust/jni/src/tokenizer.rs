//! Loading, and what a tokenizer knows of its tokens.

use brisktok::{ReadOptions, Result, Tokenizer};

use crate::handle::{self, Handle};
use crate::jvm::{JBytes, JInts, JObject, JString, JStrings};
use crate::native;

/// Java's -1, for an id that is absent.
pub const NONE: u32 = u32::MAX;

/// Nothing in Java can repair a tokenizer that can't run, so that is an error of loading.
fn give_compiled(tokenizer: Tokenizer) -> Result<i64> {
    tokenizer.compile()?;
    Ok(handle::give(tokenizer))
}

native! {
    fn load(env, path: JString, pattern: JString, tokens: JStrings, ids: JInts, nfc: bool) -> i64 {
        let ids = env.read_ints(ids)?;
        let tokens = env.read_strings(tokens)?;
        let options = ReadOptions {
            pattern: env.read_optional(pattern)?,
            special_tokens: (!tokens.is_empty()).then(|| tokens.into_iter().zip(ids).collect()),
            nfc,
        };
        give_compiled(Tokenizer::load_with(env.read_string(path)?, &options)?)
    }

    fn fromBytes(env, bytes: JBytes) -> i64 {
        give_compiled(Tokenizer::from_bytes(env.read_bytes(bytes)?)?)
    }

    fn freeTokenizer(env, tokenizer: Handle<Tokenizer>) -> () {
        tokenizer.free();
        Ok(())
    }

    fn setNumThreads(env, count: i32) -> () {
        brisktok::set_num_threads(count as usize);
        Ok(())
    }

    fn numThreads(env) -> i32 {
        Ok(brisktok::num_threads().try_into().unwrap_or(i32::MAX))
    }

    fn metadata(env, tokenizer: Handle<Tokenizer>) -> JObject {
        let model = tokenizer.metadata();
        let roles = [
            &model.bos_token,
            &model.eos_token,
            &model.unk_token,
            &model.cls_token,
            &model.sep_token,
            &model.mask_token,
        ];
        let ids = roles.map(|token| tokenizer.token_to_id(token.as_ref()?).map(|id| id as i64));
        let max_length = model.max_length.and_then(|it| i32::try_from(it).ok()).map(i64::from);
        let sizes = [Some(tokenizer.vocab_size() as i64), max_length];
        let numbers = sizes.into_iter().chain(ids).chain([tokenizer.pad_id().map(i64::from)]);
        let numbers = Vec::from_iter(numbers.map(|number| number.unwrap_or(-1)));
        let assumptions = tokenizer.assumptions();
        env.parts(&[
            &|| env.longs(&numbers),
            &|| env.ints(&model.special_ids),
            &|| env.ints(&model.stop_ids),
            &|| env.objects(assumptions.len(), |index| env.string(&assumptions[index])),
        ])
    }

    fn tokenToId(env, tokenizer: Handle<Tokenizer>, token: JString) -> u32 {
        Ok(tokenizer.token_to_id(&env.read_string(token)?).unwrap_or(NONE))
    }

    fn idToToken(env, tokenizer: Handle<Tokenizer>, id: u32) -> JObject {
        let token = tokenizer.id_to_token(id);
        token.map_or(Ok(JObject::default()), |token| env.string(token))
    }

    fn tokenBytes(env, tokenizer: Handle<Tokenizer>, id: u32) -> JObject {
        let bytes = tokenizer.token_bytes(id)?;
        bytes.map_or(Ok(JObject::default()), |bytes| env.bytes(&bytes))
    }

    fn vocabBytes(env, tokenizer: Handle<Tokenizer>, skip_special_tokens: bool) -> JObject {
        let tokens = tokenizer.vocab_bytes(skip_special_tokens)?;
        env.objects(tokens.len(), |id| env.bytes(&tokens[id]))
    }
}
