"""Assistant masks: what the model would have generated, from templates that don't say."""

import itertools
import pickle
import random
import re

import pytest

import brisktok
from tests.chat import conversations
from tests.chat.conversations import byte_tokenizer, template_named, tokenizer_for
from tests.support import hub_folder


def say(role, content, **fields):
    return {"role": role, "content": content, **fields}


CALL = {"id": "call00001", "type": "function", "function": {"name": "f", "arguments": {"a": "b"}}}
PLAIN = [say("system", "S"), say("user", "U"), say("assistant", "A")] + [
    say("user", "V"),
    say("assistant", "B", reasoning_content="R"),
]
CALLING = [
    say("user", "U"),
    say("assistant", "", tool_calls=[CALL]),
    say("tool", "T", tool_call_id="call00001", name="f"),
    say("assistant", "A"),
]
EMPTY = [say("user", ""), say("assistant", "")] * 2


def stretches(tokenizer, messages, **options):
    """The text in stretches, each with whether it is marked."""
    batch = tokenizer.encode_chat([messages], **options)
    groups = itertools.groupby(
        zip(batch.ids.tolist(), batch.assistant, strict=True), lambda x: x[1]
    )
    return [
        (tokenizer.decode([id_ for id_, _ in group], skip_special_tokens=False), bool(is_marked))
        for is_marked, group in groups
    ]


def marked(tokenizer, messages, **options):
    return [text for text, is_marked in stretches(tokenizer, messages, **options) if is_marked]


QWEN_CALL = '<tool_call>\n{"name": "f", "arguments": {"a": "b"}}\n</tool_call><|im_end|>'
NO_THOUGHT = "<think>\n\n</think>\n\n"


@pytest.mark.parametrize(
    ("name", "messages", "options", "expected"),
    [
        # It rewrites earlier turns, and its prompt may fill in an empty thought.
        ("Qwen-Qwen3-0.6B", PLAIN, {}, ["A<|im_end|>", "<think>\nR\n</think>\n\nB<|im_end|>"]),
        ("Qwen-Qwen3-0.6B", CALLING, {}, [QWEN_CALL, NO_THOUGHT + "A<|im_end|>"]),
        ("Qwen-Qwen3-0.6B", CALLING, {"enable_thinking": False}, [QWEN_CALL, "A<|im_end|>"]),
        ("Qwen-Qwen3-0.6B", EMPTY, {}, ["<|im_end|>", NO_THOUGHT + "<|im_end|>"]),
        ("Qwen-Qwen3-0.6B", PLAIN[:2], {"add_generation_prompt": True}, []),
        ("Qwen-Qwen2.5-7B-Instruct", PLAIN[:3], {"continue_final_message": True}, ["A"]),
        ("Qwen-Qwen2.5-7B-Instruct", [*PLAIN[1:3], PLAIN[2]], {}, ["A<|im_end|>"] * 2),
        ("Qwen-Qwen2.5-7B-Instruct", PLAIN[2:3], {}, ["A<|im_end|>"]),
        ("Qwen3.5-4B", PLAIN, {}, ["A<|im_end|>", "R\n</think>\n\nB<|im_end|>"]),
        # A system message switches reasoning off.
        (
            "HuggingFaceTB-SmolLM3-3B",
            [say("system", "/no_think"), *PLAIN[1:3]],
            {},
            ["A<|im_end|>"],
        ),
        # The next role's marker is the stop token.
        (
            "GLM-4.6",
            PLAIN,
            {"add_generation_prompt": True},
            ["\n<think></think>\nA<|user|>", "\n<think>R</think>\nB"],
        ),
        (
            "GLM-4.6",
            CALLING,
            {"enable_thinking": False},
            [
                "\n<tool_call>f\n<arg_key>a</arg_key>\n<arg_value>b</arg_value>\n</tool_call>"
                "<|observation|>",
                "\nA",
            ],
        ),
        # One turn has several parts, and the tool's header repeats the function's name.
        (
            "openai-gpt-oss-120b",
            PLAIN,
            {},
            [
                "<|channel|>final<|message|>A<|end|>",
                "<|channel|>analysis<|message|>R<|end|>"
                "<|start|>assistant<|channel|>final<|message|>B<|return|>",
            ],
        ),
        (
            "openai-gpt-oss-120b",
            CALLING,
            {},
            [
                ' to=functions.f<|channel|>commentary json<|message|>{"a": "b"}<|call|>',
                "<|channel|>final<|message|>A<|return|>",
            ],
        ),
        (
            "openai-gpt-oss-120b",
            [*CALLING[:2], CALLING[2] | {"content": ""}, CALLING[3]],
            {},
            [
                ' to=functions.f<|channel|>commentary json<|message|>{"a": "b"}<|call|>',
                "<|channel|>final<|message|>A<|return|>",
            ],
        ),
        # A system turn is added at the end.
        (
            "CohereForAI-c4ai-command-r-plus-tool_use",
            PLAIN,
            {"tools": conversations.TOOLS},
            ["A<|END_OF_TURN_TOKEN|>", "B<|END_OF_TURN_TOKEN|>"],
        ),
        # The user's turn writes the header, and the system message moves to the last of them.
        ("mistralai-Mistral-Nemo-Instruct-2407", PLAIN[:4], {}, ["A</s>"]),
        ("mistralai-Mistral-Nemo-Instruct-2407", EMPTY, {}, ["</s>", "</s>"]),
        ("microsoft-Phi-3.5-mini-instruct", PLAIN, {}, ["A<|end|>", "B<|end|>"]),
        ("Kimi-K2-Instruct", [PLAIN[1], say("assistant", "A", name="Bo")], {}, ["A<|im_end|>"]),
    ],
)
def test_masks_of_real_templates(name, messages, options, expected):
    assert marked(tokenizer_for(template_named(name)), messages, **options) == expected


def each_turn(turn, prompt=""):
    return (
        f"{{% for m in messages %}}{turn}{{% endfor %}}"
        f"{{% if add_generation_prompt %}}{prompt}{{% endif %}}"
    )


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        # No generation prompt.
        (each_turn("<|go|>{{ m.role }}\n{{ m.content }}<|stop|>\n"), "{}<|stop|>"),
        # One that is always there.
        (each_turn("<|{{ m.role }}|>{{ m.content }}<|stop|>") + "<|assistant|>", "{}<|stop|>"),
        # Part of it is, and roles must alternate.
        (
            each_turn(
                "{{ raise_exception('') if m.role == (loop.previtem or {}).role }}"
                "<|go|><|{{ m.role }}|>{{ '<|say|>' if m.role == 'assistant' }}"
                "{{ m.content }}<|stop|>"
            )
            + "<|go|><|assistant|>{{ '<|say|>' if add_generation_prompt }}",
            "{}<|stop|>",
        ),
        # The prompt stops before the space, so the model writes it.
        (conversations.INSTRUCTIONS, " {} </s>"),
        # No markers at all.
        (each_turn("{{ m.role | title }}: {{ m.content }}\n\n", "Assistant:"), " {}\n\n"),
        (
            each_turn("### {{ m.role }}\n{{ m.content }}{{ eos_token }}", "### assistant\n"),
            "{}</s>",
        ),
        (
            each_turn(
                "{% if m.role == 'assistant' %}{{ m.content + ' ' + eos_token }}"
                "{% else %}{{ bos_token }}[INST] {{ m.content }} [/INST] {% endif %}"
            ),
            "{} </s>",
        ),
        # Blocks are followed, even in a macro whose text is changed afterwards.
        (
            "{% macro say(m) %} ({% if m.role == 'assistant' %}{% generation %}{{ m.content }}!"
            "{% endgeneration %}{% endif %}) {% endmacro %}"
            + each_turn("{{ '>' + say(m) | trim }}"),
            "{}!",
        ),
    ],
)
def test_masks_of_other_styles(template, expected):
    assert marked(tokenizer_for(template), PLAIN) == [expected.format(text) for text in "AB"]


@pytest.mark.parametrize(
    "words",
    [
        "{% for part in m.content %}{{ part.text }}{% endfor %}",  # drops a string
        "{{ m.content[0].text + '' }}",  # refuses one
    ],
)
def test_masks_of_templates_that_read_only_content_parts(words):
    template = each_turn("{{ m.role | title }}: " + words + "<end>\n", "Assistant:")
    messages = [it | {"content": [{"type": "text", "text": it["content"]}]} for it in PLAIN]
    assert marked(tokenizer_for(template), messages) == [" A<end>", " B<end>"]


def mask_faults(tokenizer, messages, options):
    """Checks a mask against the words of each role, and against the generation prompt."""
    parts = stretches(tokenizer, messages, **options)
    for text, is_marked in parts:
        wrong = "system|user|tool" if is_marked else "assistant|reasoning|call"
        yield from re.findall(rf"(?:{wrong})word\d+", text)
    whole = "".join(text for text, _ in parts)
    starts = list(itertools.accumulate((len(text) for text, _ in parts), initial=0))
    starts = [start for start, (_, is_marked) in zip(starts, parts, strict=False) if is_marked]
    for index, message in enumerate(messages):
        if message["role"] == "assistant":
            before = options | {"add_generation_prompt": True}
            prompt = tokenizer.apply_chat_template(messages[:index], **before)
            if whole.startswith(prompt) and len(prompt) not in starts:
                yield f"message {index} doesn't start after its prompt"


@pytest.mark.parametrize("name", conversations.template_names())
def test_every_ordinary_conversation_has_the_right_mask(name, rounds=20):
    template, chance, numbers = template_named(name), random.Random(name), itertools.count()
    tokenizer = tokenizer_for(template)
    for _ in range(rounds):
        messages, options = conversations.conversation(
            chance, lambda it: f"{it}word{next(numbers)}"
        )
        try:
            tokenizer.apply_chat_template(messages, **options)
        except ValueError:
            continue  # The template doesn't take it.
        try:
            faults = list(mask_faults(tokenizer, messages, options))
        except ValueError:
            # It writes no header before the calls of a second user turn.
            assert name == "deepseek-ai-DeepSeek-R1-Distill-Qwen-32B"
            continue
        if "endgeneration" in template:  # It may count the header in.
            faults = [fault for fault in faults if "prompt" not in fault]
        assert not faults, stretches(tokenizer, messages, **options)


@pytest.mark.parametrize(
    ("template", "messages", "words"),
    [
        (each_turn("{{ m.content }}"), [say("human", "U"), say("gpt", "A")], 'role "assistant"'),
        (
            each_turn(
                "<|{{ 'x' if loop.index == 5 else m.role }}|>{{ m.content }}", "<|assistant|>"
            ),
            PLAIN,
            "message 4: no assistant mask can be derived",
        ),
        (
            each_turn("<|{{ m.role }}|>{{ m.content }}{{ m.tool_responses }}", "<|assistant|>"),
            [PLAIN[1], say("assistant", "A", tool_responses=["T"])],
            "holds a tool's results",
        ),
    ],
)
def test_a_mask_that_cannot_be_derived_is_refused(template, messages, words):
    with pytest.raises(ValueError, match=f"row 1: .*{words}"):
        tokenizer_for(template).encode_chat([PLAIN[:2], messages])


def test_a_header_that_takes_in_spaces_is_not_marked():
    header = brisktok.AddedToken("<|assistant|>", rstrip=True)
    template = each_turn("<|{{ m.role }}|>\n{{ m.content }}</s>", "<|assistant|>\n")
    tokenizer = byte_tokenizer(template, [header])
    assert marked(tokenizer, [say("user", "U"), say("assistant", "  A")]) == ["A</s>"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("llama3", "The Nile.<|eot_id|>"),
        ("deepseek-v3", "The Nile.<｜end▁of▁sentence｜>"),
        ("gemma3", "The Nile.<end_of_turn>"),
        ("mistral-tekken", "The Nile.</s>"),
        ("llama2", "The Nile. </s>"),
    ],
)
def test_masks_with_real_tokenizers(name, expected):
    tokenizer = conversations.real_tokenizer(name)
    messages = [say("user", "A river, 河?"), say("assistant", "The Nile.")] * 2
    assert [text.lstrip() for text in marked(tokenizer, messages)] == [expected] * 2


@pytest.fixture(scope="module")
def smol():
    return brisktok.load(hub_folder("SmolLM2-135M-Instruct"))


def test_a_batch_has_the_rows_of_single_calls(smol):
    chats = [[say("user", f"{n}? " * n), say("assistant", f"{n}.")] for n in range(400)]
    batch = pickle.loads(pickle.dumps(smol.encode_chat(iter(chats))))
    assert isinstance(batch, brisktok.FlatBatch) and batch.assistant.dtype == bool
    wanted = {"tokenize": True, "return_dict": True, "return_assistant_tokens_mask": True}
    for row, chat in enumerate(chats):
        alone = smol.apply_chat_template(chat, **wanted)
        assert batch[row].tolist() == alone["input_ids"]
        mask = batch.assistant[batch.starts[row] : batch.starts[row + 1]]
        assert mask.tolist() == alone["assistant_masks"]
    assert marked(smol, chats[7]) == ["7.<|im_end|>"]
    assert smol.encode_chat([]).starts.tolist() == [0]


@pytest.mark.parametrize(("side", "kept"), [("right", slice(9)), ("left", slice(-9, None))])
def test_max_length_cuts_ids_and_mask_on_the_tokenizers_side(side, kept):
    tokenizer = byte_tokenizer(each_turn("{{ m.role[0] }}:{{ m.content }}</s>", "a:"))
    whole = tokenizer.encode_chat([PLAIN[1:]])
    tokenizer.enable_truncation(2, direction=side)
    assert tokenizer.encode_chat([PLAIN[1:]]).ids.tolist() == whole.ids.tolist()
    cut = tokenizer.encode_chat([PLAIN[1:]] * 2, max_length=9)
    assert cut.ids.tolist() == whole.ids[kept].tolist() * 2
    assert cut.assistant.tolist() == whole.assistant[kept].tolist() * 2
