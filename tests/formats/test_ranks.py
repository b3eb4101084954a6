"""tiktoken ranks against `tiktoken`, and tekken.json against `mistral-common`."""

import base64
import json
import random
import unicodedata

import pytest
import tiktoken

import brisktok
from tests.formats.common import assert_encodes, assert_survives_saving, texts, write
from tests.support import assert_same, data_file, environment, hard_texts

ENCODINGS = ["openai/cl100k_base", "openai/o200k_base", "openai/p50k_base"]
ENCODINGS += ["llama3/llama3", "llama4/llama4", "qwen3/qwen"]
ENDINGS = ["a \n ", "a\n\n  ", " \r\n\t", "a  \n<|endoftext|> \n "]


def sidecar(name):
    return json.loads(data_file(f"tokenizers/{name}.meta.json").read_bytes())


def in_tiktoken(content, pattern, special_tokens):
    pairs = (line.split() for line in content.splitlines())
    ranks = {base64.b64decode(token): int(rank) for token, rank in pairs}
    return tiktoken.Encoding(
        "", pat_str=pattern, mergeable_ranks=ranks, special_tokens=special_tokens
    )


def ranks_file(tokens):
    tokens = [bytes([byte]) for byte in range(256)] + tokens
    return b"".join(b"%s %d\n" % (base64.b64encode(each), i) for i, each in enumerate(tokens))


@pytest.mark.parametrize("name", ENCODINGS)
def test_well_known_encodings_are_recognised_by_content(name, tmp_path):
    content, meta = data_file(f"tokenizers/{name}.tiktoken").read_bytes(), sidecar(name)
    ours = brisktok.load(write(tmp_path, {"ranks": content}) / "ranks")
    special = {token.content: id for id, token in ours.get_added_tokens_decoder().items()}
    assert special == meta["special_tokens"]
    theirs = in_tiktoken(content, meta["pattern"], special)
    sample = texts() + ENDINGS
    given = [unicodedata.normalize("NFC", t) for t in sample] if "normalize" in meta else sample
    # Python's NFC is of a later Unicode version, so both sides start from its result.
    rows = [theirs.encode(text, allowed_special="all") for text in given]
    assert_encodes(ours, given, rows)
    assert (ours.encode("e\u0301").ids == ours.encode("é").ids) == ("normalize" in meta)
    rows += [row[1:-1] for row in rows]
    assert_same(ours.decode_batch(rows, False), [theirs.decode(row) for row in rows])
    if "50k" in name or "100k" in name:
        assert_survives_saving(ours, sample[::5] + ENDINGS + list(special))


def test_a_token_added_after_a_gap_keeps_its_id_when_saved():
    ours = brisktok.load(data_file("tokenizers/openai/cl100k_base.tiktoken"))
    ours.add_tokens(["<new>"])
    assert brisktok.Tokenizer.from_str(ours.to_str()).encode("<new>").ids == [100277]


def test_two_special_tokens_may_share_an_id(tmp_path):
    path = write(tmp_path, {"ranks": ranks_file([])}) / "ranks"
    ours = brisktok.load(path, pattern=r"\S+|\s", special_tokens={"<a>": 300, "<b>": 300})
    assert ours.encode("<b>!<a>").ids == [300, 33, 300]
    assert_survives_saving(ours, ["<b>!<a>"])


@pytest.mark.parametrize(
    "pattern",
    [
        r"\p{N}{1,3}+|\pL+|\s++$|\s|.",
        r"^\s+|(?:ab){1,2}+|\w+|[^\w]{2}?|\W",
        r"(?i)[a-z]+|(?P<digits>\d\d)",
        r"[\U0001F300-\U0001FAFF]+|\U{62}|\u0061{1,2}+|\x31{2}+",
        r"[\x80-\xFF]+|[\x61-\x{7a}]+",
        r"(?i)\b\w|\B\W\W",
        r"\<\w\w|\w\>|[\<\>]",
        r"[]a-f]+|\u{4f60}+|[\p{L}&&[^a-z]]+",
    ],
)
def test_patterns_keep_tiktokens_meaning(pattern, tmp_path):
    chance = random.Random(pattern)
    sample = hard_texts(4, 200) + ["1234567 ababab \n x \n", "".join(chance.choices("ab1", k=300))]
    sample.append("می\u200cخواهم <x²> a\u200d")
    joined = "".join(sample).encode()
    starts = (chance.randrange(len(joined) - 4) for _ in range(4000))
    # Random ranks also put tokens before their own parts.
    content = ranks_file(list({joined[at : at + chance.randint(2, 4)]: 0 for at in starts}))
    path = write(tmp_path, {"ranks": content}) / "ranks"
    theirs = in_tiktoken(content, pattern, {})
    ours = brisktok.load(path, pattern=pattern)
    assert_encodes(ours, sample, [theirs.encode(text) for text in sample])
    assert_survives_saving(ours, sample)


@pytest.mark.parametrize(
    "pattern",
    [
        r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s",
        r"'(?:re|ve|ll|[dmst])|[ ]?(?:\pL+|\pN+|[^\pL\pN\s]+)|\s+(?!\S)|\s",
    ],
)
def test_any_spelling_of_gpt2s_pattern_exports_as_gpt2s(pattern, tmp_path):
    path = write(tmp_path, {"ranks": ranks_file([b"ab"])}) / "ranks"
    ours = brisktok.load(path, pattern=pattern)
    assert isinstance(ours.pre_tokenizer, brisktok.pre_tokenizers.ByteLevel)
    assert brisktok.export(ours, tmp_path / "vocab.gguf") == []


def test_a_pattern_comes_from_the_caller_or_the_sidecar(tmp_path):
    path = write(tmp_path, {"x.tiktoken": ranks_file([b"ab"])}) / "x.tiktoken"
    with pytest.raises(ValueError, match="pass pattern="):
        brisktok.load(path)
    write(tmp_path, {"x.meta.json": {"pattern": ".", "special_tokens": {"<e>": 257}}})
    assert brisktok.load(path).encode("ab<e>").ids == [97, 98, 257]
    assert brisktok.load(path, pattern=".+").encode("ab").ids == [256]


@pytest.mark.parametrize(
    ("more", "options", "message"),
    [
        (b"YWI= 3\n", {}, "two tokens have the id 3"),
        (b"YQ== 256\n", {}, "line 257: .*twice"),
        (b"YW", {}, "line 257: .*cut short"),
        (b"", {"special_tokens": {"<e>": 5}}, "already taken"),
        (b"", {"pattern": "(?s)."}, r"pattern: \(\?s\)"),
        (b"", {"pattern": r"\b{start}a"}, "can't be carried over"),
        (b"", {"pattern": "(" * 2000 + "a" + ")" * 2000}, "nested past the limit"),
        (b"", {"pattern": "(a"}, "pattern: "),
    ],
)
def test_bad_ranks(tmp_path, more, options, message):
    path = write(tmp_path, {"ranks": ranks_file([]) + more}) / "ranks"
    with pytest.raises(ValueError, match=message):
        brisktok.load(path, **{"pattern": "."} | options)


MISTRAL = """
from mistral_common.tokens.tokenizers.tekken import Tekkenizer
theirs = Tekkenizer.from_file(request["path"])
rows = [theirs.encode(text, bos=True, eos=False) for text in request["texts"]]
result = rows, [theirs.decode(row) for row in rows], theirs.vocab()[:1000], theirs.n_words
"""


def test_tekken_equals_mistral_common():
    path, sample = data_file("tokenizers/mistral-tekken/tekken.json"), [*texts(), "[INST]a</s>"]
    request = {"path": str(path), "texts": sample}
    rows, decoded, special, size = environment("mistral-common==1.13.1").call(MISTRAL, request)
    ours = brisktok.load(path)
    assert_encodes(ours, sample, rows, add_special_tokens=True)
    assert_same(ours.decode_batch(rows), decoded)
    assert [ours.id_to_token(id) for id in range(1000)] == special
    assert ours.get_vocab_size() == size
    assert (ours.metadata.prefix_ids, ours.metadata.stop_ids) == ([1], [2])


def small_tekken(**config):
    entries = (line.split() for line in ranks_file([b"ab", b"cd"]).decode().splitlines())
    settings = {"pattern": r"\S+|\s", "default_vocab_size": 261, "default_num_special_tokens": 4}
    return {
        "config": settings | {"version": "v11"} | config,
        "vocab": [{"rank": int(rank), "token_bytes": token} for token, rank in entries],
        "special_tokens": [{"rank": 0, "token_str": "<unk>"}, {"rank": 1, "token_str": "<s>"}],
    }


def test_tekken_with_listed_special_tokens(tmp_path):
    ours = brisktok.load(write(tmp_path, {"tekken.json": small_tekken()}))
    assert ours.encode("ab cd").ids == [1, 260, 36, 103, 104]
    assert ours.id_to_token(3) == "<SPECIAL_3>"
    assert_survives_saving(ours, ["ab <s>"])


@pytest.mark.parametrize("key", ["default_vocab_size", "default_num_special_tokens"])
def test_tekken_counts_are_checked(tmp_path, key):
    with pytest.raises(ValueError, match=f"config.{key}: found 4000000000"):
        brisktok.load(write(tmp_path, {"tekken.json": small_tekken(**{key: 4 * 10**9})}))
