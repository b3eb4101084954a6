"""When the short path is taken. Only the ordinary one leaves its options in the backend."""

import copy
import pickle
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import brisktok
from tests.transformers.scenarios import shown

CALL = {"text": ["a b a b", "a"], "padding": True, "truncation": True, "max_length": 3}


def takes_short_path(tok, **options):
    tok.backend_tokenizer.no_truncation()
    assert tok(**CALL, **options)["attention_mask"][1][1] == 0
    return tok.backend_tokenizer.truncation is None


@pytest.mark.parametrize(
    "options",
    [{}, {"return_tensors": "np"}, {"return_offsets_mapping": True, "return_length": True}],
)
def test_equals_the_ordinary_path(plain, options):
    tok = brisktok.accelerate(plain)
    assert takes_short_path(tok, **options)
    assert not takes_short_path(tok, unknown_option=1, **options)
    assert shown(tok(**CALL, **options)) == shown(tok(**CALL, unknown_option=1, **options))


def test_leaves_other_tokenizers_alone(plain):
    assert takes_short_path(brisktok.accelerate(copy.deepcopy(plain)))
    assert not takes_short_path(plain)
    assert plain.__deepcopy__ is None


@pytest.mark.parametrize(
    "name",
    ["_convert_encoding", "set_truncation_and_padding", "_eventual_warn_about_too_long_sequence"],
)
@pytest.mark.parametrize("where", ["subclass", "instance"])
def test_an_override_is_called(plain, name, where):
    tok, calls = brisktok.accelerate(plain), []
    inherited = getattr(tok, name)

    def override(*args, **kwargs):
        calls.append(name)
        return inherited(*args, **kwargs)

    if where == "subclass":
        tok.__class__ = type("Subclass", (type(tok),), {name: staticmethod(override)})
    else:
        setattr(tok, name, override)
    assert not takes_short_path(tok)
    assert calls


@pytest.mark.parametrize("sanitize", [None, False, True])
def test_a_chat_stores_no_option(plain, sanitize):
    tok = brisktok.accelerate(plain)
    tok.chat_template = "{{ messages[0].content }}"
    chat = [{"role": "user", "content": "a b a b"}]
    options = {"truncation": True, "max_length": 3, "sanitize_control_tokens": sanitize}
    assert tok.apply_chat_template(chat, **options)["input_ids"] == [2, 3, 2]
    assert tok.backend_tokenizer.truncation is None


def test_threads_on_the_ordinary_path_get_their_own_lengths(plain):
    tok = brisktok.accelerate(plain)
    configure = tok.set_truncation_and_padding
    tok.set_truncation_and_padding = lambda **options: (configure(**options), time.sleep(0.002))
    with ThreadPoolExecutor(8) as pool:
        rows = pool.map(
            lambda n: tok.encode("a " * 50, truncation=True, max_length=n), range(1, 40)
        )
        assert list(map(len, rows)) == list(range(1, 40))


def test_results_outlive_edits_to_the_input_and_the_tokenizer(plain):
    tok, texts = brisktok.accelerate(plain), ["a b"]
    batch = tok(texts, return_tensors="np")
    texts[0] = "b"
    tok.add_tokens(["a b"])
    assert (batch.tokens(), batch.word_ids()) == (["a", "b"], [0, 1])
    assert tok("a b")["input_ids"] == [7]


def test_many_sets_of_options(plain):
    tok = brisktok.accelerate(plain)
    for length in [*range(1, 200)] * 2:
        assert len(tok.encode("a", padding="max_length", max_length=length)) == length


def test_a_deep_copy_shares_nothing_that_can_change(plain):
    tok = brisktok.accelerate(plain)
    tok._vocab, tok._merges, tok.itself = [("a", 0.0)], [["a", "b"]], tok
    twin = copy.deepcopy(tok)
    assert (type(twin), twin.itself, vars(twin).keys()) == (type(tok), twin, vars(tok).keys())
    assert twin._vocab == tok._vocab and twin._vocab is not tok._vocab
    assert twin._merges == tok._merges and twin._merges[0] is not tok._merges[0]
    twin.add_special_tokens({"pad_token": "<pad>"})
    assert (len(twin), len(tok), tok.pad_token) == (8, 7, "[PAD]")


_UNPICKLE = """
import pickle, sys
{prelude}
tok, _ = pickle.load(sys.stdin.buffer)
print(tok.encode("a b a", truncation=True, max_length=2), tok.backend_tokenizer.truncation is None)
"""
_CLASS = "from transformers import TokenizersBackend as T; "
_NEW_VERSION = f"{_CLASS}sys.modules['transformers'].__version__ = '5.99.0'"
_NEW_SHAPE = (
    f"{_CLASS}old = T._convert_encoding; T._convert_encoding = lambda *a, **k: old(*a, **k)"
)


@pytest.mark.parametrize(
    ("prelude", "is_short"),
    [
        ("import brisktok; brisktok.install()", True),
        (_NEW_VERSION, True),
        (_NEW_SHAPE, False),
    ],
    ids=["installed", "new version", "new shape"],
)
def test_in_another_process(plain, prelude, is_short):
    command = [sys.executable, "-W", "always", "-c", _UNPICKLE.format(prelude=prelude)]
    pickled = pickle.dumps([brisktok.accelerate(plain), copy.deepcopy(plain)])
    done = subprocess.run(command, input=pickled, capture_output=True)
    assert done.stdout.decode().strip() == f"[2, 3] {is_short}", done.stderr.decode()
    assert done.stderr.count(b"short path is off") == (0 if is_short else 1)
