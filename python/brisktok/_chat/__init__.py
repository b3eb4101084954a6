"""Chat templates, rendered as transformers renders them."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from .sandbox import Rendered, plain, render
from .schema import tool_schema

if TYPE_CHECKING:
    from .. import Tokenizer

Message = dict[str, Any]

_REASONING_KEYS = ("reasoning_content", "thinking", "reasoning")
_CONTINUE_HERE = "BRISKTOK_CONTINUES_HERE"
# transformers' options for tensors. As template variables they would be ignored without a word.
_NOT_VARIABLES = (
    "padding",
    "truncation",
    "max_length",
    "return_tensors",
    "tokenizer_kwargs",
    "sanitize_control_tokens",
)


def apply_chat_template(
    tokenizer: Tokenizer,
    messages: Sequence[Any],
    tools: Sequence[Mapping[str, Any] | Callable[..., Any]] | None = None,
    documents: Sequence[Mapping[str, Any]] | None = None,
    chat_template: str | None = None,
    add_generation_prompt: bool = False,
    continue_final_message: bool | str = False,
    tokenize: bool = False,
    return_dict: bool = False,
    return_assistant_tokens_mask: bool = False,
    **variables: Any,
) -> Any:
    if isinstance(messages, str | Mapping) or not messages:
        raise ValueError('messages must be a list such as [{"role": "user", "content": "Hi"}]')
    if continue_final_message and add_generation_prompt:
        raise ValueError("pass continue_final_message or add_generation_prompt, not both")
    if return_assistant_tokens_mask and not (tokenize and return_dict):
        raise ValueError("return_assistant_tokens_mask needs tokenize=True and return_dict=True")
    for name in _NOT_VARIABLES:
        if variables.pop(name, None):
            raise TypeError(
                f"apply_chat_template has no {name} option; for padded arrays, pass its text to "
                "encode_padded with add_special_tokens=False"
            )

    metadata = tokenizer.metadata
    template = _choose(metadata.chat_templates, chat_template, tools is not None)
    variables = {
        **metadata.special_tokens,
        **variables,
        "tools": None if tools is None else [_tool(tool) for tool in tools],
        "documents": documents,
        "add_generation_prompt": add_generation_prompt,
    }
    batched = isinstance(messages[0], list | tuple)
    chats = [
        _render_chat(template, [_message(item) for item in chat], variables, continue_final_message)
        for chat in (messages if batched else [messages])
    ]
    if not tokenize:
        return [chat.text for chat in chats] if batched else chats[0].text
    columns = _encode(tokenizer, chats, return_assistant_tokens_mask)
    result = {key: rows if batched else rows[0] for key, rows in columns.items()}
    return result if return_dict else result["input_ids"]


def _choose(templates: Mapping[str, str], wanted: str | None, has_tools: bool) -> str:
    if wanted is not None:
        if wanted not in templates and wanted.isidentifier():
            raise ValueError(f"no chat template is named {wanted!r}; there are {sorted(templates)}")
        return templates.get(wanted, wanted)
    if has_tools and "tool_use" in templates:
        return templates["tool_use"]
    if "default" in templates:
        return templates["default"]
    if templates:
        raise ValueError(
            f"no default chat template; pass chat_template= one of {sorted(templates)}"
        )
    raise ValueError(
        "this tokenizer has no chat template; load the folder or hub name that holds its "
        "tokenizer_config.json or chat_template.jinja, or pass chat_template="
    )


def _tool(tool: Any) -> Any:
    if inspect.isroutine(tool):
        return tool_schema(tool)
    if not isinstance(tool, Mapping):
        raise TypeError(f"a tool is a JSON schema or a function, not {type(tool).__name__}")
    return tool


def _message(given: Any) -> Message:
    message = plain(given)
    if not isinstance(message, dict):
        raise TypeError(f"a message is a dict, not {type(given).__name__}")
    # Templates test for a key, and would print an API client's None.
    message = {key: value for key, value in message.items() if value is not None}
    for key in _REASONING_KEYS:
        if key in message:  # Templates differ in which name they read.
            return {"thinking": message[key]} | message | {"reasoning_content": message[key]}
    return message


def _render_chat(
    template: str, chat: list[Message], variables: dict[str, Any], continued: bool | str
) -> Rendered:
    if not continued:
        return render(template, variables | {"messages": chat})
    key = continued if isinstance(continued, str) else "content"
    _mark_end(chat[-1] if chat else {}, key)
    rendered = render(template, variables | {"messages": chat})
    text, mark, after = rendered.text.rpartition(_CONTINUE_HERE)
    if not mark:
        raise ValueError(f"the template leaves out the last {key}, so it can't be continued")
    # The space after the mark tells whether the template trims messages.
    rendered.text = text if after.startswith(" ") else text.rstrip()
    return rendered


def _mark_end(message: Message, key: str) -> None:
    value = message.get(key)
    if isinstance(value, str):
        names = _REASONING_KEYS if key in _REASONING_KEYS else (key,)
        places = [(message, name) for name in names if message.get(name) == value]
    else:
        places = [(block, "text") for block in value or () if "text" in block][-1:]
    if not places:
        raise ValueError(f"the last message has no text in {key!r} to continue")
    for holder, name in places:
        holder[name] += f"{_CONTINUE_HERE} "


def _encode(tokenizer: Tokenizer, chats: list[Rendered], masks: bool) -> dict[str, list[list[int]]]:
    texts = [chat.text for chat in chats]
    batch = tokenizer.encode_flat(
        texts, add_special_tokens=False, offsets=masks, truncation=False, split_special_tokens=False
    )
    rows = [batch[row].tolist() for row in range(len(chats))]
    columns = {"input_ids": rows, "attention_mask": [[1] * len(row) for row in rows]}
    if batch.offsets is not None:
        columns["assistant_masks"] = [
            [
                int(any(start < last and first < end for first, last in chat.generated))
                for start, end in batch.offsets[batch.starts[row] : batch.starts[row + 1]].tolist()
            ]
            for row, chat in enumerate(chats)
        ]
    return columns
