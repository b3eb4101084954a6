"""What users do with a transformers tokenizer. They run in order, and later ones edit it."""

import copy
import hashlib
import importlib.metadata
import pickle
import random
import sys
import tempfile
import traceback
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support import hard_texts, seeds
from tests.support.compare import FIELDS

TEXTS = [
    "Hello, world! It's 2024, and 12345 tokenizers aren't enough.",
    "",
    "  Ünïcödé naïve café: 東京タワー, 한국어, привет 👩‍👩‍👧\n\ttabs",
    "a rule ------- of dashes, then ............ dots",
    *hard_texts(0, 4, fragments=10),
]
CONTEXT = " ".join(
    f"Item {number} of the inventory weighs {number * 37} kg." for number in range(12)
)
WORDS = [["Hugging", "Face's", "tokenizers", "東京", "42"], ["one"], ["naïve", ",", "too"]]
TEMPLATE = (
    "{% for m in messages %}<{{ m.role }}>{% if m.role == 'assistant' %}{% generation %}"
    "{{ m.content }}{% endgeneration %}{% else %}{{ m.content }}{% endif %}{{ pad_token }}\n"
    "{% endfor %}"
)
CHAT = [
    {"role": "user", "content": "What is 12 × 34?"},
    {"role": "assistant", "content": "It's 408 ✓"},
    {"role": "user", "content": "Thanks!"},
]


def _value(value):
    if hasattr(value, "dtype"):
        rows = [row.tolist() for row in value] if value.dtype == object else value.tolist()
        return [str(value.dtype), value.shape, value.flags.writeable, rows]
    return repr(value)  # which tells lists from tuples


def _encoding(encoding):
    fields = {field: getattr(encoding, field) for field in FIELDS}
    return {**fields, "overflowing": [window.ids for window in encoding.overflowing]}


def shown(batch):
    """All that can be read from a BatchEncoding."""
    return {
        "types": [type(each).__name__ for each in (batch, batch.data, batch.encodings)],
        "keys": list(batch),
        "data": {key: _value(value) for key, value in batch.items()},
        "encodings": [_encoding(encoding) for encoding in batch.encodings],
        "n_sequences": batch.n_sequences,
    }


def padded_batches(tok):
    if tok.pad_token is None:
        tok.pad_token = tok.eos_token
    options = {"truncation": True, "max_length": 24, "return_tensors": "np"}
    return [
        shown(tok(TEXTS, padding=True, **options)),
        shown(tok(TEXTS, TEXTS[::-1], padding="max_length", padding_side="left", **options)),
        shown(tok(TEXTS, padding=True, pad_to_multiple_of=8)),
        shown(tok(TEXTS)),
        shown(tok(TEXTS[0], text_target=TEXTS[2])),
        [[tok.encode(text), tok.tokenize(text)] for text in TEXTS],
    ]


def offsets_and_word_ids(tok):
    batch = tok(TEXTS, padding=True, return_offsets_mapping=True, return_tensors="np")
    return [
        shown(batch),
        [batch.word_ids(row) for row in range(len(TEXTS))],
        [batch.char_to_token(2, at) for at in range(len(TEXTS[2]))],
        [batch.token_to_chars(0, at) for at in range(8)],
        [batch.word_to_tokens(0, word) for word in range(4)],
        _encoding(pickle.loads(pickle.dumps(batch))[0]),
    ]


def question_answering(tok):
    batch = tok(
        ["What does item 3 weigh?", "Which?"],
        [CONTEXT, CONTEXT[:90]],
        truncation="only_second",
        max_length=48,
        stride=12,
        padding="max_length",
        return_overflowing_tokens=True,
        return_offsets_mapping=True,
        return_tensors="np",
    )
    assert len(batch["input_ids"]) > 3
    return [shown(batch), [batch.sequence_ids(row) for row in range(len(batch["input_ids"]))]]


def split_into_words(tok):
    # The byte-level classes of transformers 4 refuse words unless this is set.
    tok = copy.copy(tok)
    tok.add_prefix_space = True
    options = {"is_split_into_words": True, "return_offsets_mapping": True}
    return [
        shown(tok(WORDS, padding=True, return_tensors="np", **options)),
        shown(tok(WORDS, WORDS[::-1], **options)),
        shown(tok(WORDS[0], **options)),
        shown(tok(WORDS[0], WORDS[1], **options)),
    ]


def split_special_tokens(tok):
    text = f"before {tok.pad_token} between{tok.all_special_tokens[0]}after"
    batches = [shown(tok([text], split_special_tokens=each)) for each in (False, True, False)]
    assert batches[0] != batches[1]
    return batches


def chat_templates(tok):
    own = {"chat_template": tok.chat_template or TEMPLATE, "return_dict": True}
    masked = {**own, "chat_template": TEMPLATE, "return_assistant_tokens_mask": True}
    return [
        shown(tok.apply_chat_template(CHAT, add_generation_prompt=True, **own)),
        shown(tok.apply_chat_template([CHAT, CHAT[:1]], padding=True, return_tensors="np", **own)),
        shown(tok.apply_chat_template(CHAT, **masked)),
    ]


def batch_decode(tok):
    ids = tok(TEXTS, padding=True, return_tensors="np")["input_ids"]
    return [
        tok.batch_decode(ids),
        tok.batch_decode(ids.tolist(), skip_special_tokens=True),
        tok.convert_tokens_to_string(tok.convert_ids_to_tokens(ids[0].tolist())),
    ]


def _random_call(rng):
    texts = rng.sample([*TEXTS, CONTEXT], rng.randint(1, 3))
    inputs = rng.choice(
        [
            [texts[0]],
            [texts[0], texts[-1]],
            [texts],
            [tuple(texts)],
            [texts, texts[::-1]],
            [list(zip(texts, texts[::-1], strict=True))],
        ]
    )
    choices = {
        "add_special_tokens": [False],
        "padding": [True, "longest", "max_length", "do_not_pad"],
        "padding_side": ["left", "right"],
        "truncation": [True, False, "longest_first", "only_first", "only_second"],
        "max_length": [16, 20, 64],
        "pad_to_multiple_of": [8],
        "return_tensors": ["np"],
        "return_token_type_ids": [True, False],
        "return_attention_mask": [True, False],
        "return_special_tokens_mask": [True],
        "return_offsets_mapping": [True],
        "return_length": [True],
    }
    options = {name: rng.choice(values) for name, values in choices.items() if rng.random() < 0.45}
    if options.get("padding") == "max_length":
        options.setdefault("max_length", 32)
    if options.get("truncation") is True and "max_length" in options and rng.random() < 0.5:
        options.update(return_overflowing_tokens=True, stride=2)
    return inputs, options


def _attempt(tok, inputs, options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            outcome = shown(tok(*inputs, **options))
        except Exception as error:
            # The backend's own refusals have other words and classes; transformers' must not.
            frames = traceback.extract_tb(error.__traceback__)
            is_backend = any("encode_batch(" in frame.line for frame in frames)
            is_refusal = type(error) is Exception or isinstance(error, TypeError | ValueError)
            outcome = "refused" if is_backend and is_refusal else [type(error).__name__, str(error)]
    return [outcome, [str(warning.message) for warning in caught]]


def random_calls(tok):
    outcomes = {}
    for seed in seeds(25):
        rng = random.Random(f"{seed} {len(tok)}")
        tok.truncation_side = rng.choice(["left", "right"])
        inputs, options = _random_call(rng)
        outcomes[f"{seed} {inputs!a:.200} {options}"] = _attempt(tok, inputs, options)
    tok.truncation_side = "right"
    return outcomes


def odd_calls(tok):
    calls = [
        ([[]], {}),
        ([5], {}),
        ([["a", None]], {}),
        ([["a", "b"], "c"], {}),
        ([["a", "b"], ["c"]], {}),
        (["a", ""], {}),
        ([["", ""]], {"add_special_tokens": False, "return_tensors": "np"}),
        (
            [""],
            {"add_special_tokens": False, "return_offsets_mapping": True, "return_tensors": "np"},
        ),
        ([TEXTS], {"return_tensors": "no such kind"}),
        ([TEXTS[0]], {"no_such_option": 1}),
    ]
    outcomes = [_attempt(tok, inputs, options) for inputs, options in calls]
    limit, tok.model_max_length = tok.model_max_length, 8
    tok.deprecation_warnings.clear()
    for text in ("a", CONTEXT):
        tok([text])
        outcomes.append(list(tok.deprecation_warnings))
    tok.model_max_length = limit
    return outcomes


def threads(tok):
    """The reference fails this, so it gives what eight threads should get, one at a time."""
    is_reference = type(tok.backend_tokenizer).__module__ == "tokenizers"

    tok.pad_token = tok.pad_token or tok.eos_token
    chat = [{"role": "user", "content": CONTEXT}]
    template = tok.chat_template or TEMPLATE

    def lengths(length):
        options = {"truncation": True, "max_length": length}
        found = set()
        for _ in range(1 if is_reference else 20):
            found.add(len(tok.encode(CONTEXT, **options)))
            found.add(tok([CONTEXT] * 16, return_tensors="np", **options)["input_ids"].shape[1])
            found.add(len(tok("a", padding="max_length", **options)["input_ids"]))
            prompt = tok.apply_chat_template(
                chat, None, None, template, return_dict=False, **options
            )
            found.add(len(prompt))
        return sorted(found)

    with ThreadPoolExecutor(1 if is_reference else 8) as pool:
        return list(pool.map(lengths, range(10, 90, 10)))


def _ids(tok):
    return tok([*TEXTS, "a NewWord<tool> [BOX] newword"])["input_ids"]


def component_edits(tok):
    from tokenizers import normalizers, pre_tokenizers

    backend = tok.backend_tokenizer
    normalizer, pre_tokenizer = backend.normalizer, backend.pre_tokenizer
    strip = normalizers.Strip(left=False, right=False)
    backend.normalizer = normalizers.Sequence([normalizers.Lowercase(), strip])
    outcomes = [_ids(tok), isinstance(pre_tokenizer, pre_tokenizers.PreTokenizer)]
    strip.left = True
    outcomes.append(_ids(tok))
    backend.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Digits(), pre_tokenizer])
    outcomes.append(_ids(tok))
    backend.pre_tokenizer[0].individual_digits = True
    outcomes.append(_ids(tok))
    backend.pre_tokenizer[0] = pre_tokenizers.Punctuation()
    outcomes.append(_ids(tok))
    backend.normalizer = normalizer or normalizers.Sequence([])
    backend.pre_tokenizer = pre_tokenizer
    return [*outcomes, _ids(tok)]


def adding_tokens(tok):
    from transformers import AddedToken

    # tokenizers 0.22 decodes an added token as it was written, and 0.23 in its normalized form.
    word = "newword" if importlib.metadata.version("tokenizers") < "0.23" else "NewWord"
    counts = [
        tok.add_tokens([word, AddedToken("[BOX]", lstrip=True, normalized=False)]),
        tok.add_special_tokens({"additional_special_tokens": ["<tool>"], "mask_token": "<gap>"}),
    ]
    added = tok.added_tokens_decoder
    assert all(isinstance(token, AddedToken) for token in added.values())
    decoded = tok.batch_decode(_ids(tok), skip_special_tokens=True)
    return [counts, len(tok), repr(added), tok.all_special_ids, _ids(tok), decoded]


_reloaded = {}


def saving_and_reloading(tok):
    from transformers import AutoTokenizer

    # The reference would save the last call's options, which brisktok never stores.
    tok.backend_tokenizer.no_truncation()
    tok.backend_tokenizer.no_padding()
    with tempfile.TemporaryDirectory() as folder:
        tok.save_pretrained(folder)
        paths = sorted(Path(folder).iterdir())
        files = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}
        if repr(files) not in _reloaded:
            again = AutoTokenizer.from_pretrained(folder)
            _reloaded[repr(files)] = [len(again), _ids(again)]
    return [files, _reloaded[repr(files)]]


def pickling(tok):
    again = pickle.loads(pickle.dumps(tok))
    assert type(again.backend_tokenizer) is type(tok.backend_tokenizer)
    return [len(again), _ids(again), shown(again(TEXTS[0], padding="max_length", max_length=40))]


_mapped = None


def _tokenize_rows(rows):
    return _mapped(rows["text"], truncation=True, max_length=32)


def datasets_map(tok):
    import datasets

    # Forked workers inherit this. datasets takes many seconds to pickle a large vocabulary.
    global _mapped
    _mapped = tok
    # Its pickler, dill, fails on any lambda in Python 3.15.
    is_sent = len(tok) < 30_000 and sys.version_info < (3, 15)
    function = (lambda rows: tok(rows["text"], padding=True)) if is_sent else _tokenize_rows
    rows = datasets.Dataset.from_dict({"text": TEXTS * 2})
    return rows.map(function, batched=True, num_proc=2).to_dict()


SCENARIOS = (
    padded_batches,
    offsets_and_word_ids,
    question_answering,
    split_into_words,
    split_special_tokens,
    chat_templates,
    batch_decode,
    random_calls,
    odd_calls,
    threads,
    component_edits,
    adding_tokens,
    saving_and_reloading,
    pickling,
    datasets_map,
)
