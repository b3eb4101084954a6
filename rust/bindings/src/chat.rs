//! Chat templates: Python's arguments in, and text, lists or arrays out.

use brisktok::chat::{ChatOptions, Conversation, Data};
use brisktok::internals::{chat_options_size, conversation_size, threads::map_rows};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};

use crate::arguments::{each, named};
use crate::arrays::{FlatBatch, signed};
use crate::chat_data::DataReader;
use crate::error::{OrRaise, locate, wrong_type};
use crate::id_list::id_list;
use crate::numpy_api::array;
use crate::tokenizer::Tokenizer;

/// Options of transformers' that a call lacks. As variables they would be ignored without a word.
const NOT_VARIABLES: [&str; 9] = [
    "padding",
    "truncation",
    "truncation_side",
    "max_length",
    "return_tensors",
    "tokenizer_kwargs",
    "tokenize",
    "return_dict",
    "return_assistant_tokens_mask",
];

/// A [`FlatBatch`] of conversations, with what the model would have generated marked.
#[pyclass(frozen, extends = FlatBatch, module = "brisktok._native")]
pub struct ChatBatch {
    /// A bool for each of `ids`.
    #[pyo3(get)]
    assistant: Py<PyAny>,
}

#[pymethods]
impl ChatBatch {
    #[new]
    fn new(ids: Py<PyAny>, starts: Py<PyAny>, assistant: Py<PyAny>) -> PyClassInitializer<Self> {
        let flat = FlatBatch {
            ids,
            starts,
            offsets: None,
        };
        PyClassInitializer::from(flat).add_subclass(Self { assistant })
    }

    fn __getnewargs__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        let flat = this.as_super().get();
        (&flat.ids, &flat.starts, &this.get().assistant).into_bound_py_any(this.py())
    }
}

/// Reads a call's keywords. `own` is offered each first, and says whether it took it.
fn read_options<'a, 'py>(
    reader: &'a DataReader<'py>,
    tools: Option<&Bound<'py, PyAny>>,
    keywords: &Bound<'py, PyDict>,
    mut own: impl FnMut(&str, &Bound<'py, PyAny>) -> PyResult<bool>,
) -> PyResult<ChatOptions<'a>> {
    let mut options = ChatOptions {
        tools: tools.map(|tools| reader.tools(tools)).transpose()?,
        ..ChatOptions::default()
    };
    for (name, value) in keywords {
        let is_text = value.is_instance_of::<PyString>();
        match reader.text(&name)? {
            name if own(name, &value)? => {}
            "chat_template" | "documents" | "sanitize_control_tokens" if value.is_none() => {}
            "chat_template" if is_text => options.template = Some(reader.text(&value)?),
            name @ "chat_template" => return Err(wrong_type(name, "str", &value)),
            "documents" => options.documents = Some(reader.data(&value)?),
            "sanitize_control_tokens" => options.sanitize_control_tokens = value.is_truthy()?,
            "add_generation_prompt" => options.add_generation_prompt = value.is_truthy()?,
            "continue_final_message" if value.is_truthy()? => {
                let field = is_text.then(|| reader.text(&value)).transpose()?;
                options.continue_final_message = field.or(Some("content"));
            }
            "continue_final_message" => {}
            name if !NOT_VARIABLES.contains(&name) => {
                options.variables.push((name, reader.data(&value)?));
            }
            name if value.is_truthy()? => {
                return Err(PyTypeError::new_err(format!(
                    "this call has no {name} option; for arrays with masks, cut to max_length, \
                     call encode_chat(conversations, max_length=...)"
                )));
            }
            _ => {}
        }
    }
    Ok(options)
}

fn work_size(conversations: &[Conversation<'_>], options: &ChatOptions<'_>) -> usize {
    let sizes = conversations.iter().map(conversation_size);
    sizes.sum::<usize>() + conversations.len() * chat_options_size(options)
}

/// What `apply_chat_template` is asked to return.
#[derive(Default)]
struct ChatReturn {
    ids: bool,
    dict: bool,
    mask: bool,
}

#[pyfunction]
pub fn apply_chat_template<'py>(
    tokenizer: &Tokenizer,
    messages: &Bound<'py, PyAny>,
    tools: Option<&Bound<'py, PyAny>>,
    keywords: &Bound<'py, PyDict>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = messages.py();
    let reader = DataReader::new();
    let mut wanted = ChatReturn::default();
    let mut options = read_options(&reader, tools, keywords, |name, value| {
        match name {
            "tokenize" => wanted.ids = value.is_truthy()?,
            "return_dict" => wanted.dict = value.is_truthy()?,
            "return_assistant_tokens_mask" => wanted.mask = value.is_truthy()?,
            _ => return Ok(false),
        }
        Ok(true)
    })?;
    if wanted.mask && !(wanted.ids && wanted.dict) {
        return Err(PyValueError::new_err(
            "return_assistant_tokens_mask needs tokenize=True and return_dict=True",
        ));
    }
    options.assistant_mask = wanted.mask;
    let (rows, is_batch) = match reader.data(messages)? {
        Data::List(rows) | Data::Tuple(rows)
            if matches!(rows.first(), Some(Data::List(_) | Data::Tuple(_))) =>
        {
            (rows, true)
        }
        one => (vec![one], false),
    };
    let conversations = rows.into_iter().map(Conversation::from_data);
    let conversations = conversations.collect::<Result<Vec<_>, _>>().or_raise()?;

    let snapshot = tokenizer.snapshot();
    let tokenizer = snapshot.tokenizer();
    let size = work_size(&conversations, &options);
    if !wanted.ids {
        let render = |conversation: &_| tokenizer.render_chat(conversation, &options);
        return match is_batch {
            true => snapshot
                .run(py, size, |stop| {
                    map_rows(&conversations, conversation_size, stop, render)
                })?
                .into_bound_py_any(py),
            false => snapshot
                .run(py, size, |_| render(&conversations[0]))?
                .into_bound_py_any(py),
        };
    }
    let encode = |conversation: &_| tokenizer.encode_chat(conversation, &options);
    let chats = snapshot.run(py, size, |stop| match is_batch {
        true => map_rows(&conversations, conversation_size, stop, encode),
        false => encode(&conversations[0]).map(|chat| vec![chat]),
    })?;
    let column = |row: &dyn Fn(usize) -> PyResult<Bound<'py, PyList>>| match is_batch {
        true => PyList::new(py, (0..chats.len()).map(row).collect::<PyResult<Vec<_>>>()?),
        false => row(0),
    };
    let ids = column(&|row| id_list(py, &chats[row].ids))?;
    if !wanted.dict {
        return Ok(ids.into_any());
    }
    let dict = PyDict::new(py);
    dict.set_item("input_ids", ids)?;
    let ones = column(&|row| id_list(py, &vec![1; chats[row].ids.len()]))?;
    dict.set_item("attention_mask", ones)?;
    if wanted.mask {
        let bits = |row: usize| chats[row].assistant.iter().map(|&bit| u32::from(bit));
        let masks = column(&|row| id_list(py, &bits(row).collect::<Vec<_>>()))?;
        dict.set_item("assistant_masks", masks)?;
    }
    Ok(dict.into_any())
}

#[pyfunction]
pub fn encode_chat<'py>(
    tokenizer: &Tokenizer,
    conversations: &Bound<'py, PyAny>,
    tools: Option<&Bound<'py, PyAny>>,
    #[pyo3(from_py_with = named::max_length)] max_length: Option<usize>,
    keywords: &Bound<'py, PyDict>,
) -> PyResult<Bound<'py, ChatBatch>> {
    let py = conversations.py();
    let reader = DataReader::new();
    let options = ChatOptions {
        assistant_mask: true,
        max_length,
        ..read_options(&reader, tools, keywords, |_, _| Ok(false))?
    };
    let conversations = each("conversations", "row", conversations, |row| {
        reader.conversation(&row)
    })?;
    let snapshot = tokenizer.snapshot();
    let tokenizer = snapshot.tokenizer();
    let batch = snapshot.run(py, work_size(&conversations, &options), |interrupt| {
        brisktok::internals::encode_chats(tokenizer, &conversations, &options, interrupt)
    })?;

    let batch = ChatBatch::new(
        array(py, batch.ids)?.into_py_any(py)?,
        array(py, signed(batch.starts))?.into_py_any(py)?,
        array(py, batch.assistant)?.into_py_any(py)?,
    );
    Bound::new(py, batch)
}

#[pyfunction]
pub fn encode_segments<'py>(
    tokenizer: &Tokenizer,
    segments: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyList>> {
    let py = segments.py();
    let reader = DataReader::new();
    let segments = each("segments", "segment", segments, |segment| {
        let pair = segment.extract::<[Bound<'py, PyAny>; 2]>().ok();
        let wrong = || wrong_type("it", "a pair of a str and a bool", &segment);
        let [text, is_trusted] = pair.ok_or_else(wrong)?;
        let explain = |error| locate(py, "whether it is trusted", error);
        Ok((reader.text(&text)?, is_trusted.extract().map_err(explain)?))
    })?;
    let size = segments.iter().map(|(text, _)| text.len()).sum();
    let snapshot = tokenizer.snapshot();
    let ids = snapshot.run(py, size, |_| {
        snapshot.tokenizer().encode_segments(&segments)
    })?;
    id_list(py, &ids)
}
