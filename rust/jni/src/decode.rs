//! From ids back to text, all at once or in a stream.

use std::sync::{Mutex, MutexGuard, PoisonError};

use brisktok::{DecodeStream, Tokenizer};

use crate::handle::{self, Handle};
use crate::jvm::{JInts, JObject, JStrings};
use crate::native;

type Stream = Mutex<DecodeStream>;

fn locked(stream: &Stream) -> MutexGuard<'_, DecodeStream> {
    stream.lock().unwrap_or_else(PoisonError::into_inner)
}

native! {
    fn decode(env, tokenizer: Handle<Tokenizer>, ids: JInts, skip_special: bool) -> JObject {
        env.string(&tokenizer.decode(&env.read_ints(ids)?, skip_special)?)
    }

    fn decodeBytes(env, tokenizer: Handle<Tokenizer>, ids: JInts, skip_special: bool) -> JObject {
        env.bytes(&tokenizer.decode_bytes(&env.read_ints(ids)?, skip_special)?)
    }

    fn newStream(
        env, tokenizer: Handle<Tokenizer>, prompt: JInts, skip_special: bool, stop: JStrings,
    ) -> i64 {
        let stream = tokenizer.decode_stream(&env.read_ints(prompt)?, skip_special);
        let stream = stream.with_stop(env.read_strings(stop)?)?;
        Ok(handle::give(Stream::new(stream)))
    }

    fn step(env, stream: Handle<Stream>, ids: JInts) -> JObject {
        let ids = env.read_ints(ids)?;
        let text = locked(&stream).step_many(&ids)?;
        env.string(&text.unwrap_or_default())
    }

    fn flush(env, stream: Handle<Stream>) -> JObject {
        let text = locked(&stream).flush()?;
        env.string(&text.unwrap_or_default())
    }

    fn stopped(env, stream: Handle<Stream>) -> bool {
        Ok(locked(&stream).stopped())
    }

    fn freeStream(env, stream: Handle<Stream>) -> () {
        stream.free();
        Ok(())
    }
}
