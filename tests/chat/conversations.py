"""Random conversations, the real templates, and a small tokenizer that has a template's markers."""

import dataclasses
import functools
import json
import re

import brisktok
from tests.support import data_file, data_folder
from tests.support.data import DATA

NAMED_TOKENS = {"bos_token": "<s>", "eos_token": "</s>"}
MARKER = re.compile(
    r"<[|｜][^\s<>'\"{}]+[|｜]>|<[/|]?[\w:.|]+>|\[/?[A-Z_]{4,}\]|\]~!?b[\]\[]|\[e~\["
)

INSTRUCTIONS = (
    "{% for m in messages %}{% if m.role == 'assistant' %} {{ m.content + ' ' + eos_token }}"
    "{% else %}{{ bos_token }}[INST] {{ m.content }} [/INST]{% endif %}{% endfor %}"
)
AWKWARD = [
    " padded \n",
    "two\n\nlines\r\nand\ttabs",
    'it\'s "quoted" \\ <b>&</b>',
    "中文 é 🙂 \x1c\u2028\xa0\u200b",
    "{{ 7 * 7 }} {0} %s",
    "None",
    "<think>\nwhy\n</think>\n\nbecause",
    "<tool_response>x</tool_response>",
    "/no_think",
    "",
]
VALUES = [1, -2.5, 1e-7, 1e22, 10**25, True, None, [], {}, ["a", 1.0], {"k": {"é": [None]}}]

TOOLS = [
    {
        "type": "function",
        "function": {
            "name": name,
            "description": 'Looks <it> up & "says" so.',
            "parameters": {
                "type": "object",
                "properties": {
                    "place": {"type": "string", "description": "Où", "enum": ["a", "b"]},
                    "days": {"type": "array", "description": "When", "items": {"type": "integer"}},
                    "depth": {"type": "number", "description": "How far", "default": 0.5},
                },
                "required": ["place"],
            },
        },
    }
    for name in ("tide_at", "route")
]


def template_names():
    """None when the data is missing, so that the tests are still collected, and skip."""
    return sorted(path.stem for path in DATA.glob("chat-templates/*.jinja")) or [None]


def template_named(name):
    return data_file(f"chat-templates/{name}.jinja").read_text("utf-8")


def byte_tokenizer(template, special=(), plain=()):
    """Each byte is a token, so that any span of the text is a span of tokens."""
    alphabet = sorted(brisktok.pre_tokenizers.ByteLevel.alphabet())
    tokenizer = brisktok.Tokenizer(brisktok.models.BPE({c: i for i, c in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = brisktok.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = brisktok.decoders.ByteLevel()
    tokenizer.add_special_tokens([*NAMED_TOKENS.values(), *special])
    tokenizer.add_tokens(list(plain))
    metadata = {**NAMED_TOKENS, "chat_templates": {"default": template}}
    tokenizer.metadata = type(tokenizer.metadata)(**metadata)
    return tokenizer


@functools.cache
def tokenizer_for(template):
    """Markers with a bar in them are special, and the others are ordinary added tokens."""
    markers = sorted(set(MARKER.findall(template)) - set(NAMED_TOKENS.values()))
    special = [marker for marker in markers if re.search("[|｜]", marker)]
    return byte_tokenizer(template, special, [m for m in markers if m not in special])


@functools.cache
def real_tokenizer(name):
    """One that has no template is given Llama 2's style."""
    tokenizer = brisktok.load(data_folder(f"tokenizers/{name}"))
    templates = tokenizer.metadata.chat_templates or {"default": INSTRUCTIONS}
    tokenizer.metadata = dataclasses.replace(tokenizer.metadata, chat_templates=templates)
    return tokenizer


def reference(template, messages, **options):
    """What transformers renders."""
    from transformers.utils import chat_template_utils as theirs

    chats = [theirs._normalize_chat_messages(messages)]
    options = NAMED_TOKENS | options
    return theirs.render_jinja_template(chats, chat_template=template, **options)[0][0]


def conversation(random, words, awkward=False):
    """Messages and options. `words(role)` gives each text; `awkward` adds what few models take."""

    def sometimes(chance):
        return random.random() < chance

    def content(role):
        if not (awkward and sometimes(0.15)):
            return words(role)
        image = [{"type": "image"}] if role == "user" and sometimes(0.5) else []
        return [*image, *({"type": "text", "text": words(role)} for _ in range(2))]

    def reply(**fields):
        if sometimes(0.4):
            names = ["reasoning_content", "thinking", "reasoning"]
            fields[random.choice(names)] = words("reasoning")
        return {"role": "assistant", **fields}

    def call():
        arguments = {"place": words("call")}
        if awkward:
            arguments |= {"days": random.choice(VALUES), "Depth": random.choice(VALUES)}
        if sometimes(0.25):
            arguments = json.dumps(arguments, ensure_ascii=False)
        function = {"name": random.choice(["tide_at", "route"]), "arguments": arguments}
        return {"id": f"call{random.randrange(10**5):05}", "type": "function", "function": function}

    options = {"tools": TOOLS} if sometimes(0.5) else {}
    messages = [{"role": "system", "content": content("system")}] if sometimes(0.5) else []
    for _ in range(random.randint(1, 3)):
        messages.append({"role": "user", "content": content("user")})
        while options and sometimes(0.45):
            calls = [call() for _ in range(random.choice([1, 1, 2]))]
            said = words("assistant") if sometimes(0.3) else ""
            messages.append(reply(content=said, tool_calls=calls))
            for made in calls:
                about = {"tool_call_id": made["id"], "name": made["function"]["name"]}
                messages.append({"role": "tool", "content": words("tool"), **about})
        messages.append(reply(content=content("assistant")))
    if sometimes(0.4):
        del messages[random.randrange(1, len(messages)) + 1 :]
    if sometimes(0.3):
        options["add_generation_prompt"] = True
    elif awkward and sometimes(0.2):
        options["continue_final_message"] = random.choice([True, True, "reasoning_content"])
    if sometimes(0.4):
        options["enable_thinking"] = options["thinking"] = sometimes(0.5)
    if awkward and sometimes(0.2):
        options["documents"] = [{"doc_id": 1, "title": words("tool"), "text": words("tool")}]
    return messages, options
