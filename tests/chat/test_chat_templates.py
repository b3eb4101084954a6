"""Chat templates against transformers, and the sandbox they run in."""

import dataclasses
import datetime
import enum
import functools
import json
import subprocess
import sys
from typing import Any, Literal

import jinja2
import numpy
import pandas
import pyarrow
import pytest

import brisktok
from tests.support import data_file, data_folder, hub_folder
from tests.support.releases import needs_new_transformers


class Unit(enum.Enum):
    CELSIUS = "celsius"
    KELVIN = "kelvin"


def weather(
    city: str,
    days: list[int],
    point: tuple[float, float],
    extra: dict[str, Any],
    either: int | str,
    mixed: list[str] | int | None,
    unit: Unit = Unit.CELSIUS,
    detail: Literal["low", 2] = "low",
    language: str | None = None,
) -> float:
    """Gets the weather <today> & "later", in Zürich too.

    Args:
        city: The city,
            over two lines, such as
            https://example.com/a or
            days: none of them.
        days (list): Which days
        point: Where
        extra: Anything
        either: One or the other
        mixed: Several kinds
        unit: The unit
        detail: How much
        language: The language (choices: ["en", " de "])

    Returns:
        The temperature.
    """


def add(a: int, b: int = 1):
    """Adds.

    Args:
        a: The first
        b: The second
    """


USER = {"role": "user", "content": " What's <b>2 + 2</b> in 中文? "}
CALL = {"id": "abcdefghi", "type": "function", "function": {"name": "add", "arguments": {"a": 2}}}
CALLS = {
    "one turn": ([USER], {}),
    "prompt": ([{"role": "system", "content": "Be brief."}, USER], {"add_generation_prompt": True}),
    "two turns": ([USER, {"role": "assistant", "content": "四", "tool_calls": None}, USER], {}),
    "continued": (
        [USER, {"role": "assistant", "content": "It is "}],
        {"continue_final_message": True},
    ),
    "reasoning": ([USER, {"role": "assistant", "content": "4", "reasoning": "Easy."}], {}),
    "variables": (
        [USER],
        {"add_generation_prompt": True, "enable_thinking": False, "bos_token": "!"},
    ),
    "batch": ([[USER], [USER, {"role": "assistant", "content": "4"}]], {}),
    "out of turn": ([USER, USER], {}),
    "tools": (
        [
            USER,
            {"role": "assistant", "content": "", "tool_calls": [CALL]},
            {"role": "tool", "tool_call_id": "abcdefghi", "name": "add", "content": "3"},
        ],
        {"tools": [add, weather], "add_generation_prompt": True},
    ),
}
MODELS = ["llama3", "qwen3", "gpt-oss", "deepseek-v3", "gemma3", "mistral-tekken", "SmolLM2"]


def theirs_for(folder):
    """Rendering needs the templates and named tokens, so a tiny vocabulary saves seconds."""
    from tokenizers import Tokenizer, models
    from transformers import PreTrainedTokenizerFast

    config_file, template_file = folder / "tokenizer_config.json", folder / "chat_template.jinja"
    config = json.loads(config_file.read_bytes())
    kept = {key: value for key, value in config.items() if key.endswith(("_token", "_template"))}
    kept = {
        key: value.get("content") if isinstance(value, dict) else value
        for key, value in kept.items()
    }
    if template_file.exists():
        kept["chat_template"] = template_file.read_text("utf-8")
    kept = {key: value for key, value in kept.items() if isinstance(value, str)}
    return PreTrainedTokenizerFast(tokenizer_object=Tokenizer(models.BPE()), **kept)


@pytest.fixture(scope="module", params=MODELS)
def pair(request, tmp_path_factory):
    if request.param == "SmolLM2":
        folder = hub_folder("SmolLM2-135M-Instruct")
    elif request.param == "mistral-tekken":
        template = data_file("tokenizers/mistral-tekken/chat_template.jinja").read_text("utf-8")
        folder = tiny_folder(tmp_path_factory.mktemp("nemo"), template)
    else:
        folder = data_folder(f"tokenizers/{request.param}")
    return brisktok.load(folder), theirs_for(folder)


def tiny_folder(folder, template):
    words = {"[UNK]": 0, "<s>": 1, "</s>": 2, "user": 3, "assistant": 4, "hi": 5, "yes": 6}
    tokenizer = brisktok.Tokenizer(brisktok.models.WordLevel(words, "[UNK]"))
    tokenizer.pre_tokenizer = brisktok.pre_tokenizers.WhitespaceSplit()
    tokenizer.enable_truncation(2)
    tokenizer.save(folder / "tokenizer.json")
    config = {"bos_token": "<s>", "eos_token": "</s>", "chat_template": template}
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    return folder


@pytest.fixture
def tiny(tmp_path):
    return lambda template: brisktok.load(tiny_folder(tmp_path, template))


@pytest.mark.parametrize("call", CALLS)
@needs_new_transformers
def test_renders_as_transformers_does(pair, call):
    messages, options = CALLS[call]

    def outcome(tokenizer):
        try:
            return tokenizer.apply_chat_template(messages, tokenize=False, **options)
        except (jinja2.TemplateError, TypeError, ValueError):  # by the template itself
            assert call in ("out of turn", "tools")
            return None

    assert outcome(pair[0]) == outcome(pair[1])


def test_ids_equal_those_of_transformers():
    from transformers import AutoTokenizer

    folder = hub_folder("SmolLM2-135M-Instruct")
    ours, theirs = brisktok.load(folder), AutoTokenizer.from_pretrained(folder)
    marked = (
        "{% for m in messages %}<|im_start|>{{ m.role }}\n{% if m.role == 'assistant' %}"
        "{% generation %}{{ m.content }}<|im_end|>{% endgeneration %}"
        "{% else %}{{ m.content }}{% endif %}{% endfor %}"
    )
    for messages in (CALLS["two turns"][0], CALLS["batch"][0]):
        options = {"tokenize": True, "return_dict": False}
        assert ours.apply_chat_template(messages, **options) == theirs.apply_chat_template(
            messages, **options
        )
        options |= {
            "return_dict": True,
            "return_assistant_tokens_mask": True,
            "chat_template": marked,
        }
        expected = dict(theirs.apply_chat_template(messages, **options))
        assert ours.apply_chat_template(messages, **options) == expected


@needs_new_transformers
def test_functions_become_the_schemas_of_transformers(tiny):
    from transformers.utils import get_json_schema

    rendered = tiny("{{ tools | tojson }}").apply_chat_template([USER], tools=[weather, add])
    assert rendered == json.dumps(
        [get_json_schema(weather), get_json_schema(add)], ensure_ascii=False
    )


def test_named_templates(tiny):
    names = ("default", "tool_use", "rag")
    tokenizer = tiny([{"name": name, "template": f"{name}!"} for name in names])
    apply = functools.partial(tokenizer.apply_chat_template, [USER])
    assert [apply(), apply(tools=[]), apply(chat_template="rag")] == [f"{name}!" for name in names]
    assert apply(chat_template="{{ documents[0].title }}", documents=[{"title": "T"}]) == "T"
    with pytest.raises(ValueError, match="no chat template is named 'rug'.*'rag'"):
        apply(chat_template="rug")
    with pytest.raises(ValueError, match="no default.*'rag'"):
        tiny([{"name": "rag", "template": "x"}]).apply_chat_template([USER])


def test_stored_truncation_does_not_cut_a_prompt(tiny):
    tokenizer = tiny("{{ bos_token }} user {{ messages[0].content }} assistant")
    messages = [{"role": "user", "content": "hi"}]
    assert tokenizer.apply_chat_template(messages, tokenize=True) == [1, 3, 5, 4]


@pytest.mark.parametrize(
    ("template", "messages", "options", "words"),
    [
        (None, [USER], {}, "no chat template"),
        ("x", [], {}, "must be a list"),
        ("x", ["hi"], {}, "a message is a dict"),
        ("x", [USER], {"return_tensors": "pt"}, "no return_tensors option"),
        ("x", [USER], {"continue_final_message": True}, "can't be continued"),
        ("x", [USER], {"tools": [lambda a: a]}, "no docstring"),
        ("x", [USER], {"tools": {"name": "add"}}, "tools must be a list"),
        ("x", "Hi", {}, "must be a list"),
        ("x", USER, {}, "must be a list"),
        ("x", [[USER], []], {"tokenize": True}, "row 1: .*must be a list"),
    ],
)
def test_a_wrong_call_is_explained(tiny, template, messages, options, words):
    with pytest.raises((TypeError, ValueError), match=words):
        tiny(template).apply_chat_template(messages, **options)


@pytest.mark.parametrize(
    "template",
    [
        "{{ messages.__class__.__mro__ }}",
        "{{ raise_exception.__globals__.keys() }}",
        "{{ messages.append(1) }}",
        "{{ dict.update(messages[0], role=1) }}",
        "{{ namespace(__html__=raise_exception) }}",
    ],
)
def test_a_template_stays_in_the_sandbox(tiny, template):
    with pytest.raises(ValueError, match="undefined|may not"):
        tiny(template).apply_chat_template([USER])


def test_a_template_sees_plain_data_and_messages_stay_text(tiny, tmp_path):
    @dataclasses.dataclass
    class Message:
        content: str
        image: object

    tokenizer = tiny("{{ messages[0].content }} {{ messages[0].image }}")
    assert (
        tokenizer.apply_chat_template([Message("{{ 7 * 7 }}", object())]) == "{{ 7 * 7 }} <object>"
    )
    with pytest.raises(ValueError, match="undefined"):
        tiny("{{ file.touch() }}").apply_chat_template([USER], file=tmp_path / "made")
    assert not (tmp_path / "made").exists()


def planning(towns, **reply):
    call = {"type": "function", "function": {"name": "route", "arguments": {"towns": towns}}}
    return [USER, {"role": "assistant", "content": "", "tool_calls": [call], **reply}]


def test_messages_as_they_come_from_parquet(tiny, tmp_path):
    tokenizer, chat = tiny("{{ messages | tojson }}{{ tools }}"), planning(["Ely", "Rye"])
    record = {"messages": chat, "tools": [{"name": "route", "required": ["towns"]}]}
    pandas.DataFrame([record]).to_parquet(tmp_path / "chats.parquet")
    frame = pandas.read_parquet(tmp_path / "chats.parquet")
    expected = json.loads(tiny("{{ messages | tojson }}").apply_chat_template(chat))
    arrow = pyarrow.array([chat])
    for messages in (frame.messages[0], arrow[0], pandas.DataFrame(chat).to_dict("records")):
        text = tokenizer.apply_chat_template(messages, tools=frame.tools[0])
        assert json.JSONDecoder().raw_decode(text)[0] == expected
        assert text.endswith(str(record["tools"]))
    tokenizer = tiny("user {{ 'yes' if tools }} {% generation %}hi{% endgeneration %}")
    for conversations in (frame.messages, frame.messages.to_numpy(), arrow):
        assert tokenizer.encode_chat(conversations).ids.tolist() == [3, 5]
    assert tokenizer.encode_chat(frame.to_dict("records")).ids.tolist() == [3, 6, 5]


def test_other_data_is_rendered_as_data(tiny):
    class Model:  # as Pydantic's
        def model_dump(self):
            return {"role": "user", "content": Unit.KELVIN}

    values = [
        numpy.array([[1, 2]]),
        numpy.array([(1, "a")], dtype=[("n", "i4"), ("s", "U1")]),
        numpy.float32(0.5),
        numpy.bool_(False),
        datetime.date(2026, 1, 2),
        {"b", "a"},
    ]
    tokenizer = tiny("{{ messages[0].content }} {{ values }}")
    assert tokenizer.apply_chat_template([Model()], values=values) == (
        "kelvin [[[1, 2]], [{'n': 1, 's': 'a'}], 0.5, False, '2026-01-02', ['a', 'b']]"
    )
    image = numpy.zeros((512, 512, 3), numpy.uint8)
    assert tiny("{{ 'seen' if image }}").apply_chat_template([USER], image=image) == "seen"
    with pytest.raises(ValueError, match="printing a media value"):
        tiny("{{ image }}").apply_chat_template([USER], image=image)
    values.append(values)
    with pytest.raises(ValueError, match="holds itself"):
        tokenizer.apply_chat_template([USER], values=values)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("'has' if 'content' in m else 'lacks'", "lacks"),
        ("'[' + m.content + ']'", "[]"),
        ("'[' ~ m.get('content') ~ ']'", "[]"),
        ("'None ' ~ ('content' in m)", "None False"),
    ],
)
def test_null_content_is_left_out_unless_that_fails_or_prints_none(tiny, expression, expected):
    tokenizer = tiny(f"{{% set m = messages[1] %}}{{{{ {expression} }}}}")
    assert tokenizer.apply_chat_template(planning([], content=None)) == expected


def test_a_template_that_wants_null_content_keeps_its_tool_calls():
    """As the OpenAI client gives them."""
    function = {"name": "tide_at", "arguments": '{"port": "Rye"}'}
    call = {"id": "c1", "type": "function", "function": function}
    chat = [USER, {"role": "assistant", "content": None, "tool_calls": [call] * 2}]
    tokenizer = brisktok.load(data_folder("tokenizers/deepseek-v3"))
    text = tokenizer.apply_chat_template(chat)
    assert text.count("tide_at") == 2 and "None" not in text
    batch = tokenizer.encode_chat([chat])
    trained = tokenizer.decode(batch.ids[batch.assistant].tolist(), skip_special_tokens=False)
    assert trained == text.split("<｜Assistant｜>")[1]


def test_neither_transformers_nor_jinja_is_imported(tmp_path):
    code = (
        "import sys, brisktok\n"
        "assert brisktok.load(sys.argv[1]).apply_chat_template([{}]) == '<s>'\n"
        "assert not {'transformers', 'jinja2'} & set(sys.modules)"
    )
    subprocess.run(
        [sys.executable, "-c", code, tiny_folder(tmp_path, "{{ bos_token }}")], check=True
    )
