"""Programs for `tokenizers` 1.x, on that release and under `install()`."""

import functools
import inspect
import json
import sys

import pytest
import tokenizers

import brisktok
from tests.api.both import small_bert
from tests.hosts import programs_1x
from tests.support import assert_same, environment, tokenizer_path

TEXTS = [
    "Hello, world! It's 2024, and tokenizers aren't enough.",
    "naïve café: 東京タワー, привет 👩‍👩‍👧 again",
    "a [SEP] and a <|endoftext|> and a </s> in a text",
    "one",
]
PLAY = """
library, programs, arguments = request
if library == "brisktok":
    import brisktok
    brisktok.install()
import runpy, tokenizers
programs = runpy.run_path(programs)["PROGRAMS"]
result = {each.__name__: each(tokenizers, *arguments) for each in programs}
"""
NAMES = """
import tokenizers
classes = ["AddedToken", "CompiledTokenizer", "DecodeStream", "Encoding", "Padding", "Truncation"]
result = [tokenizers.__all__, {name: dir(getattr(tokenizers, name)) for name in classes}]
"""

pytestmark = pytest.mark.skipif(sys.version_info < (3, 11), reason="tokenizers 1.x needs 3.11")


def release():
    return environment("tokenizers==1.0.1", "numpy")


@functools.cache
def outcomes(model):
    arguments = [inspect.getfile(programs_1x), [str(tokenizer_path(model)), TEXTS]]
    return [
        release().call(PLAY, [library, *arguments], with_brisktok=True)
        for library in ("brisktok", "tokenizers")
    ]


@pytest.mark.parametrize("program", [each.__name__ for each in programs_1x.PROGRAMS])
@pytest.mark.parametrize("model", ["gpt2", "all-MiniLM-L6-v2", "t5-small"])
def test_agrees_with_the_release(model, program):
    assert_same(*(each[program] for each in outcomes(model)))


def test_all_names_but_those_for_editing_components_are_there():
    exported, members = release().call(NAMES)
    assert set(exported) - set(dir(brisktok)) == {"Component", "piece_normalizers"}
    for name, theirs in members.items():
        assert {each for each in theirs if each[0] != "_"} <= set(dir(getattr(brisktok, name)))


def test_a_control_token_is_saved_so_that_0_23_reads_it(tmp_path):
    tok = small_bert()
    tok.add_special_tokens([brisktok.AddedToken("<c>", control=True)])
    saved = tok.to_str()
    assert [token.get("control") for token in json.loads(saved)["added_tokens"][-2:]] == [
        None,
        True,
    ]
    assert tokenizers.Tokenizer.from_str(saved).token_to_id("<c>") == tok.token_to_id("<c>")
    tok.save(tmp_path / "tokenizer.json")
    assert brisktok.load(tmp_path).get_added_tokens_decoder()[tok.token_to_id("<c>")].control


def test_a_compiled_stream_takes_stop_strings():
    compiled = small_bert().compile()
    stream = compiled.decode_stream(skip_special_tokens=True, stop=[" sat on"])
    assert list(map(stream.step, compiled.encode("cat sat on a").ids)) == [None, "cat", *[None] * 4]
    assert stream.stopped
