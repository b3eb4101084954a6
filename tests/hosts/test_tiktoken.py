"""tiktoken on brisktok's engine, against tiktoken on its own."""

import copy
import pickle
import random
import subprocess
import sys

import numpy
import pytest
import tiktoken
import tiktoken.load

import brisktok
from brisktok._tiktoken import Engine
from tests.support import assert_same, corpus_sample, environment, hard_texts, seeds, text_cases
from tests.support.ranks import tiktoken_variables

BYTES = {bytes([byte]): byte for byte in range(256)}
CUSTOM = {
    "pat_str": r"\S+|\s",
    "mergeable_ranks": {**BYTES, b"ab": 300, b"abc": 256, b"bcd": 257},
    "special_tokens": {"<|endoftext|>": 400, "Gemüse": 1000, "ab": 401},
}


@pytest.fixture(scope="module", autouse=True)
def offline():
    def refuse(address):
        raise AssertionError(f"tiktoken would fetch {address}")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiktoken.load, "read_file", refuse)
        yield patch


@pytest.fixture(scope="module", params=["custom", "p50k_edit", "cl100k_base", "o200k_harmony"])
def both(request, offline):
    if request.param == "custom":
        theirs = tiktoken.Encoding("custom", **CUSTOM)
    else:
        offline.setenv(*tiktoken_variables().popitem())
        theirs = tiktoken.get_encoding(request.param)
    ours = object.__new__(tiktoken.Encoding)
    vars(ours).update(vars(theirs))
    assert brisktok.accelerate(ours) is ours and isinstance(ours._core_bpe, Engine)
    return ours, theirs


def outcome(encoding, method, *arguments, **options):
    try:
        result = getattr(encoding, method)(*arguments, **options)
    except (KeyError, OverflowError, TypeError, ValueError) as error:
        return [type(error)]
    if isinstance(result, numpy.ndarray):
        return [result.dtype, result.flags.writeable, *result.tolist()]
    if method == "encode_with_unstable":
        return [result[0], sorted(result[1])]
    return result if type(result) is list else [type(result), result]


def assert_agree(both, *call, **options):
    __tracebackhide__ = True
    assert_same(*(outcome(each, *call, **options) for each in both), (call, options))


@pytest.mark.parametrize("seed", seeds(1))
def test_encoding(both, seed):
    rng = random.Random(seed)
    special = sorted(both[1].special_tokens_set)[:4]
    extras = [*special, *special, "\ud83d", "\ud83d\udc4d", "\udc4d", "<|", " abcd ", ""]
    texts = [*hard_texts(seed, 150, fragments=6), *(case["text"] for case in text_cases())]
    for text in texts:
        text = rng.choice(extras) + text[:3000] + rng.choice(extras) + rng.choice(extras)
        some = rng.choice([set, frozenset])(rng.sample(special, rng.randint(0, 2)))
        choices = {
            "allowed_special": ["all", some, some | {"no such token"}, list(some)],
            "disallowed_special": [(), (), "all", {special[0]}, ["e"]],
        }
        options = {name: rng.choice(each) for name, each in choices.items() if rng.random() < 0.8}
        assert_agree(both, "encode_ordinary", text)
        assert_agree(both, "encode", text)
        assert_agree(both, rng.choice(["encode", "encode_to_numpy"]), text, **options)
    assert_agree(both, "encode_batch", texts[:40], allowed_special="all")
    assert_agree(both, "encode_ordinary_batch", texts[:40], num_threads=2)


def test_real_text(both, corpus_name):
    assert_agree(both, "encode_ordinary", "".join(corpus_sample(corpus_name)))


@pytest.mark.parametrize("seed", seeds(1))
def test_decoding(both, seed):
    rng = random.Random(seed)
    size = both[1].n_vocab
    pools = [range(256), range(256), range(size), [both[1].eot_token, size, 100256]]
    for _ in range(300):
        ids = [rng.choice(rng.choice(pools[: rng.randint(3, 4)])) for _ in range(rng.randrange(5))]
        ids = [id for id in ids if id != 200018]  # which has two texts, and tiktoken picks either
        for method in ("decode", "decode_bytes", "decode_tokens_bytes", "decode_with_offsets"):
            assert_agree(both, method, rng.choice([list, tuple, numpy.array])(ids or [0]))
        assert_agree(both, "decode", ids, errors=rng.choice(["strict", "ignore"]))
    for method in ("decode_batch", "decode_bytes_batch"):
        assert_agree(both, method, [[1, 200], [], [3]])


@pytest.mark.parametrize(
    "call",
    [
        ("encode", None),
        ("encode_ordinary", b"a"),
        ("encode_single_token", "a"),
        ("encode_single_token", b"\xff"),
        ("encode_single_token", "<|endoftext|>"),
        ("encode_single_token", b"no such\xff token"),
        ("encode_single_token", 1),
        ("encode_with_unstable", "hello fanta"),
        ("_encode_bytes", b"a \xec\x8b"),
        ("_encode_single_piece", "a piece"),
        ("decode", [-1]),
        ("decode", [2**32]),
        ("decode", [1.0]),
        ("decode", [[1]]),
        ("decode", "1"),
        ("decode", 1),
        ("decode", b"ab"),
        ("decode", range(3)),
        ("decode_single_token_bytes", 10**6),
        ("decode_single_token_bytes", -1),
        ("token_byte_values",),
    ],
    ids=ascii,
)
def test_other_calls(both, call):
    assert_agree(both, *call)


def test_unstable_tokens(both):
    for text in ["a<|endoftext|>", "<|endoftext|> abc", "x \ud83d", "line\n\nbc", "1猫猫猫", ""]:
        for options in ({}, {"allowed_special": "all"}, {"disallowed_special": ()}):
            assert_agree(both, "encode_with_unstable", text, **options)


def test_copies_and_pickles():
    ours = brisktok.accelerate(tiktoken.Encoding("custom", **CUSTOM))
    for twin in (copy.deepcopy(ours), pickle.loads(pickle.dumps(ours))):
        assert twin.encode("abc Gemüse", allowed_special={"Gemüse"}, disallowed_special=()) == [
            256,
            32,
            1000,
        ]


@pytest.mark.parametrize(
    "change", [{"mergeable_ranks": {b"a": 0}}, {"special_tokens": {"<a>": 97}}], ids=str
)
def test_what_we_can_t_run_exactly_stays_with_tiktoken(change):
    encoding = tiktoken.Encoding("odd", **CUSTOM | change)
    expected = encoding.encode("aa")
    with pytest.warns(UserWarning, match="stays on tiktoken's engine"):
        assert brisktok.accelerate(encoding).encode("aa") == expected


def test_load_by_name(both):
    theirs = both[1]
    if theirs.name == "custom":
        assert brisktok._tiktoken.read_named("gpt2", None, None) is None
        return
    tok = brisktok.load(theirs.name)
    text = "Hello<|endoftext|> 12345  wörld" + "".join(sorted(theirs.special_tokens_set))
    assert tok.encode(text).ids == theirs.encode(text, allowed_special="all")


PROGRAM = """
import multiprocessing, pickle, sys
import tiktoken

def engine(encoding):
    return f"{type(encoding._core_bpe).__module__} {encoding.encode('ab')}"

if __name__ == "__main__":
    ranks = {bytes([byte]): byte for byte in range(256)}
    encoding = tiktoken.Encoding("mine", pat_str=".", mergeable_ranks=ranks, special_tokens={})
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(engine(encoding), *pool.map(engine, [encoding]))
    assert encoding.encode_with_unstable("ab") == ([97], [[98]])
    try:
        tiktoken.Encoding("bad", pat_str="(", mergeable_ranks=ranks, special_tokens={})
    except ValueError:
        print("refused")
"""


def test_run_switches_a_program_and_its_workers(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "brisktok", "run", "--tiktoken", tmp_path / "program.py"]
    printed = subprocess.check_output(command, text=True)
    assert printed == "brisktok._tiktoken [97, 98] brisktok._tiktoken [97, 98]\nrefused\n"


def test_install_names_its_libraries():
    with pytest.raises(ValueError, match='"tokenizers" and "tiktoken"'):
        brisktok.install("sentencepiece")


HOSTS = """
import sys, tiktoken, litellm
from langchain_text_splitters import RecursiveCharacterTextSplitter, TokenTextSplitter

def run():
    messages = [{"role": "user", "content": request}]
    splitters = [
        TokenTextSplitter("cl100k_base", chunk_size=50, chunk_overlap=5),
        RecursiveCharacterTextSplitter.from_tiktoken_encoder("o200k_base", chunk_size=300),
    ]
    return [
        [litellm.token_counter(model=model, messages=messages) for model in ("gpt-4", "gpt-4o")],
        [splitter.split_text(request) for splitter in splitters],
    ]

expected = run()
import brisktok
brisktok.install("tiktoken")
engines = {type(each._core_bpe).__module__ for each in tiktoken.registry.ENCODINGS.values()}
result = [run(), expected, sorted(engines)]
"""


def test_litellm_and_langchain():
    where = environment("litellm==1.114.2", "langchain-text-splitters==1.1.3", "tiktoken==0.14.0")
    variables = {**tiktoken_variables(), "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    variables["CUSTOM_TIKTOKEN_CACHE_DIR"] = variables["TIKTOKEN_CACHE_DIR"]
    text = "\n\n".join(corpus_sample("multilingual", 4))
    actual, expected, engines = where.call(HOSTS, text, with_brisktok=True, env=variables)
    assert (actual, engines) == (expected, ["brisktok._tiktoken"])
