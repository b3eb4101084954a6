//! Conversations in JSON to text and ids.

use brisktok::Tokenizer;
use brisktok::chat::{ChatOptions, Conversation, Data};

use crate::handle::Handle;
use crate::jvm::{JObject, JString};
use crate::native;
use crate::options::if_set;

native! {
    fn chat(
        env, tokenizer: Handle<Tokenizer>, json: JString, template: JString, variables: JString,
        max_length: i32, add_generation_prompt: bool, continue_final_message: bool,
        assistant_mask: bool, sanitize_control_tokens: bool, as_text: bool,
    ) -> JObject {
        let json = env.read_string(json)?;
        let template = env.read_optional(template)?;
        let variables = env.read_string(variables)?;
        let variables = Data::from_json(&variables)?;
        let conversation = Conversation::from_json(&json)?;
        let options = ChatOptions {
            template: template.as_deref(),
            variables: variables.to_variables()?,
            max_length: if_set(max_length),
            add_generation_prompt,
            continue_final_message: continue_final_message.then_some("content"),
            assistant_mask,
            sanitize_control_tokens,
            ..ChatOptions::default()
        };
        if as_text {
            return env.string(&tokenizer.render_chat(&conversation, &options)?);
        }
        let chat = tokenizer.encode_chat(&conversation, &options)?;
        let mask = Vec::from_iter(chat.assistant.iter().copied().map(u8::from));
        env.parts(&[&|| env.ints(&chat.ids), &|| env.bytes(&mask)])
    }
}
