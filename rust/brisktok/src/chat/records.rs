//! The records of a chat corpus: from JSON, in the shapes that data sets have, to a shard's ids.

use brisktok_core::threads::{group_rows, run_in_order};
use brisktok_corpus::{EncodedDocuments, Fault, JsonRecord, SpecialTexts, largest_id};

use crate::chat::{ChatOptions, Conversation, Data, EncodedChat};
use crate::{Error, ErrorKind, Result, Tokenizer};

/// ShareGPT's names for the speakers. A `function_call` is the assistant's too.
const SPEAKERS: [(&str, &[&str]); 4] = [
    ("system", &["system"]),
    ("user", &["human", "user"]),
    (
        "assistant",
        &["gpt", "assistant", "model", "chatgpt", "bing", "bard"],
    ),
    ("tool", &["tool", "observation", "function_response"]),
];

/// Encodes the conversations of one job.
pub struct ChatEncoder {
    tokenizer: Tokenizer,
    sanitize_control_tokens: bool,
    special_texts: SpecialTexts,
}

/// A conversation's ids, and whether its record held the text of a special token.
struct EncodedRecord {
    chat: EncodedChat,
    holds_special: bool,
}

impl ChatEncoder {
    /// `sanitize_control_tokens` is as in [`ChatOptions`].
    pub fn new(tokenizer: &Tokenizer, sanitize_control_tokens: bool) -> Result<Self> {
        tokenizer.check_chat(&ChatOptions::default())?;
        Ok(Self {
            tokenizer: tokenizer.clone(),
            sanitize_control_tokens,
            special_texts: SpecialTexts::new(tokenizer.engine())?,
        })
    }

    /// No conversation will have a larger id.
    pub fn largest_id(&self) -> u32 {
        largest_id(self.tokenizer.engine())
    }

    /// Encodes JSON records on threads. `narrow` gives an id the type that is stored.
    pub fn encode<Id: Send>(
        &self,
        records: &[Option<&[u8]>],
        field: &str,
        narrow: impl Fn(u32) -> Id + Sync,
    ) -> Result<EncodedDocuments<Id>> {
        let bytes = |record: usize| records[record].unwrap_or_default();
        let jobs = group_rows((0..records.len()).map(|record| bytes(record).len()));
        let work = |job: usize| {
            let encode = |record| (record, self.encode_record(bytes(record), field));
            Ok(jobs[job].clone().map(encode).collect::<Vec<_>>())
        };
        let mut batch = EncodedDocuments::default();
        run_in_order(jobs.len(), None, work, |outcomes| {
            for (record, outcome) in outcomes {
                match outcome {
                    Ok(encoded) => {
                        batch.ids.extend(encoded.chat.ids.into_iter().map(&narrow));
                        batch.assistant.extend(encoded.chat.assistant);
                        batch.starts.push(batch.ids.len() as i64);
                        batch.records.push(record);
                        batch.text_bytes += encoded.chat.text_len;
                        batch.special_documents += usize::from(encoded.holds_special);
                    }
                    Err(error) if error.kind() == ErrorKind::Callback => return Err(error),
                    Err(error) => batch.faults.push(Fault {
                        record,
                        line: 0,
                        reason: error.to_string(),
                    }),
                }
            }
            Ok(())
        })?;
        Ok(batch)
    }

    fn encode_record(&self, bytes: &[u8], field: &str) -> Result<EncodedRecord> {
        let record = JsonRecord::parse(bytes).map_err(Error::invalid)?;
        let conversation = Conversation {
            messages: messages(&record, field)?,
            tools: list(&record, "tools")?.map(Data::List),
            documents: list(&record, "documents")?.map(Data::List),
        };
        let variables = match value(&record, "chat_template_kwargs")?.map(unpacked) {
            Some(Ok(Data::Map(entries))) => entries,
            Some(Ok(Data::Null)) | None => Vec::new(),
            Some(_) => return Err(wrong_type("chat_template_kwargs", "an object")),
        };
        let named = (variables.iter()).filter_map(|(name, it)| Some((name.as_str()?, it.clone())));
        let options = ChatOptions {
            variables: named.collect(),
            sanitize_control_tokens: self.sanitize_control_tokens,
            assistant_mask: true,
            ..ChatOptions::default()
        };
        let mut parts = conversation.messages.iter().chain(&conversation.tools);
        Ok(EncodedRecord {
            chat: self.tokenizer.encode_chat(&conversation, &options)?,
            holds_special: parts.any(|part| self.holds_special(part)),
        })
    }

    fn holds_special(&self, data: &Data<'_>) -> bool {
        match data {
            Data::Str(text) => self.special_texts.occur_in(text),
            Data::List(items) => items.iter().any(|item| self.holds_special(item)),
            Data::Map(entries) => entries.iter().any(|(_, value)| self.holds_special(value)),
            _ => false,
        }
    }
}

fn messages<'a>(record: &JsonRecord<'a>, field: &str) -> Result<Vec<Data<'a>>> {
    let is_sharegpt = field == "messages" && record.get("conversations").is_some();
    let found = match list(record, field)? {
        None if is_sharegpt => list(record, "conversations")?,
        found => found,
    };
    let Some(found) = found else {
        let problem = record.get(field).map_or("missing", |_| "empty");
        return Err(Error::invalid(format!("field {field:?} is {problem}")));
    };
    let placed = |(index, message)| {
        with_role(message).map_err(|error| error.at(format_args!("message {}", index + 1)))
    };
    let messages = found.into_iter().enumerate().map(placed);
    let mut messages = messages.collect::<Result<Vec<_>>>()?;
    // Many sets keep the system prompt in a field of its own.
    if let Some(Data::Str(system)) = value(record, "system")?
        && !system.is_empty()
        && messages[0].text("role") != Some("system")
    {
        let entries = [("role", "system".into()), ("content", Data::Str(system))];
        messages.insert(0, Data::map(entries));
    }
    Ok(messages)
}

/// A message with `role` and `content`, which ShareGPT calls `from` and `value`.
fn with_role(message: Data<'_>) -> Result<Data<'_>> {
    if message.text("role").is_some() {
        return Ok(message);
    }
    let speaker = message.text("from").map(str::to_ascii_lowercase);
    let (Some(speaker), Data::Map(mut entries)) = (speaker, message) else {
        return Err(Error::invalid(r#"it has neither "role" nor "from""#));
    };
    let mut take = |name| {
        let place = entries
            .iter()
            .position(|(key, _)| key.as_str() == Some(name));
        place.map(|place| entries.remove(place).1)
    };
    let said = take("value").ok_or_else(|| Error::invalid(r#"it has "from" but no "value""#))?;
    for name in ["from", "role", "content"] {
        take(name);
    }
    let known = SPEAKERS.iter().find(|it| it.1.contains(&speaker.as_str()));
    let first = match known {
        Some(&(role, _)) => vec![("role", role.into()), ("content", said)],
        None if speaker == "function_call" => vec![
            ("role", "assistant".into()),
            ("content", "".into()),
            ("tool_calls", tool_calls(said)?),
        ],
        None => {
            return Err(Error::invalid(format!(
                r#""from" is {speaker:?}, and not one of system, human, gpt, function_call and tool"#
            )));
        }
    };
    let first = first.into_iter().map(|(key, value)| (key.into(), value));
    Ok(Data::Map(first.chain(entries).collect()))
}

/// A `function_call` says the name and the arguments of one call or of several.
fn tool_calls(said: Data<'_>) -> Result<Data<'_>> {
    let functions = match unpacked(said)? {
        Data::List(functions) => functions,
        function => vec![function],
    };
    let call = |function| Data::map([("type", "function".into()), ("function", function)]);
    Ok(Data::List(functions.into_iter().map(call).collect()))
}

fn value<'a>(record: &JsonRecord<'a>, field: &str) -> Result<Option<Data<'a>>> {
    // pandas writes NaN for a value that is missing.
    let json = record.get(field).filter(|json| *json != "NaN");
    let data = json.map(Data::from_json).transpose();
    data.map_err(|error| error.at(format_args!("field {field:?}")))
}

/// The items of a field, or `None` if it has none.
fn list<'a>(record: &JsonRecord<'a>, field: &str) -> Result<Option<Vec<Data<'a>>>> {
    let unpack = |data| unpacked(data).map_err(|_| wrong_type(field, "a list of objects"));
    match value(record, field)?.map(unpack).transpose()? {
        None | Some(Data::Null) => Ok(None),
        Some(Data::List(items)) if items.is_empty() => Ok(None),
        Some(Data::List(items)) => items.into_iter().map(|it| unpack(it).map(Some)).collect(),
        Some(_) => Err(wrong_type(field, "a list of objects")),
    }
}

fn wrong_type(field: &str, wanted: &str) -> Error {
    Error::invalid(format!("field {field:?} is not {wanted}, or JSON for that"))
}

/// A table's column has one schema, so values whose shapes differ are often stored as JSON text.
fn unpacked(data: Data<'_>) -> Result<Data<'_>> {
    match data {
        Data::Str(json) if json.is_empty() => Ok(Data::Null),
        Data::Str(json) => Data::from_json(&json).map(owned),
        other => Ok(other),
    }
}

fn owned(data: Data<'_>) -> Data<'static> {
    let own_entry = |(key, value)| (owned(key), owned(value));
    match data {
        Data::Null => Data::Null,
        Data::Bool(flag) => Data::Bool(flag),
        Data::Int(number) => Data::Int(number),
        Data::BigInt(digits) => Data::BigInt(digits.into_owned().into()),
        Data::Float(number) => Data::Float(number),
        Data::Str(text) => text.into_owned().into(),
        Data::List(items) | Data::Tuple(items) => {
            Data::List(items.into_iter().map(owned).collect())
        }
        Data::Map(entries) => Data::Map(entries.into_iter().map(own_entry).collect()),
        Data::Media => Data::Media,
    }
}
