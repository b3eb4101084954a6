"""Files as people save them load alike, and damaged ones raise ordinary errors."""

import json
import os
import random
import struct

import pytest

from tests.formats.common import load_quietly, write
from tests.formats.test_folders import TINY, WORDS
from tests.formats.test_gguf import SMALL, gguf
from tests.formats.test_ranks import ranks_file, small_tekken
from tests.formats.test_sentencepiece import train
from tests.support import seeds

MNN_TEXT = "430 3\n1 1 0\n3 3 \n4 1\na\nb\nab\n<e>\na b\n"
SIDECAR = {"x.meta.json": {"pattern": r"\S+"}}
VOCAB = {"vocab.json": {"a": 0, "b": 1, "ab": 2, "Ġ": 3}}


def string(text):
    return struct.pack("<H", len(text.encode())) + text.encode()


def mtok(count=3):
    table = b"\6" + struct.pack("<II", 1, ord("é")) + string("a")
    split = b"\6" + struct.pack("<I", 1) + b"\4" + string(r"\d+") + b"\0\0"
    entries = b"".join(string(t) + struct.pack("<I", i) for i, t in enumerate(["a", "ab", "b"]))
    model = struct.pack("<BIBBI", 0, count, 0, 0, 1) + entries + struct.pack("<III", 0, 2, 0)
    added = struct.pack("<IIBBB", 1, 3, 1, 0, 0) + string("<e>")
    return b"430 4\n1 0 0\n3\n" + table + split + model + b"\4" + added


@pytest.fixture(scope="module")
def binary_files(tmp_path_factory):
    model = train(tmp_path_factory.mktemp("model"), normalization_rule_name="identity")
    return {"x.model": model.read_bytes(), "x.gguf": gguf(**SMALL), "x.mtok": mtok()}


TEXT_FILES = [
    ("tokenizer.json", TINY.decode(), {}),
    ("tekken.json", json.dumps(small_tekken(), indent=1), {}),
    ("x.tiktoken", ranks_file([b"ab"]).decode(), SIDECAR),
    ("merges.txt", "#version: 0.2\na b\n", VOCAB),
    ("tokenizer.txt", MNN_TEXT, {}),
    ("vocab.txt", WORDS, {}),
]


@pytest.mark.parametrize(("name", "text", "beside"), TEXT_FILES, ids=[f[0] for f in TEXT_FILES])
def test_bom_and_line_endings_change_nothing(tmp_path, name, text, beside):
    expected = load_quietly(write(tmp_path, {name: text} | beside)).to_str()
    variants = ["\ufeff" + text, text.replace("\n", "\r\n"), text.rstrip("\n")]
    variants += [text.replace("\n", "\r"), text.rstrip("\n").replace("\n", "\r") + "\r\n"]
    # A blank line of vocab.txt takes an id, as it does in transformers.
    for variant in variants + [text + "\n\n"] * (name != "vocab.txt"):
        assert load_quietly(write(tmp_path, {name: variant})).to_str() == expected
    with pytest.raises(ValueError, match="UTF-8"):
        load_quietly(write(tmp_path, {name: text.encode("utf-16")}))
    with pytest.raises(ValueError, match="LFS"):
        load_quietly(write(tmp_path, {name: "version https://git-lfs.github.com/spec/v1\n"}))


@pytest.mark.parametrize(
    ("text", "ids"), [("[UNK]\n[CLS]\n[SEP]\nab\n", [1, 3, 2]), ("#version: 0.2\na b\n", [2])]
)
def test_a_bom_does_not_hide_the_kind_of_a_renamed_file(tmp_path, text, ids):
    path = write(tmp_path, {"renamed": "\ufeff" + text} | VOCAB) / "renamed"
    assert load_quietly(path).encode("ab").ids == ids


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="pipes have no paths here")
def test_a_vocabulary_can_come_through_a_pipe():
    output, input = os.pipe()
    os.write(input, WORDS.encode())
    os.close(input)
    with open(output):
        assert load_quietly(f"/dev/fd/{output}").encode("hellos").ids == [2, 5, 6, 3]


def test_a_carriage_return_among_ordinary_lines_is_text(tmp_path):
    tokenizer = load_quietly(write(tmp_path, {"vocab.txt": "[UNK]\n[CLS]\n[SEP]\na\rb\n"}))
    assert tokenizer.token_to_id("a\rb") == 3


@pytest.mark.parametrize("name", ["x.model", "x.gguf", "x.mtok"])
def test_truncated_files_are_refused(tmp_path, binary_files, name):
    content = binary_files[name]
    assert load_quietly(write(tmp_path, {name: content})).encode("ab").ids
    for length in range(0, len(content), 1 + len(content) // 100):
        with pytest.raises(ValueError, match=name):
            load_quietly(write(tmp_path, {name: content[:length]}))


def test_false_counts_are_refused(tmp_path):
    huge = struct.pack("<Q", 2**62)
    small = gguf(tokens=["a"], scores=[0.0])
    files = [mtok(count=2**32 - 1), small[:16] + huge + small[24:], small[:24] + huge + small[32:]]
    files += [small[:-12] + huge + small[-4:], MNN_TEXT.replace("4 1", "4000000000 1")]
    for content in files:
        with pytest.raises(ValueError, match="cut short|past the limit|near byte"):
            load_quietly(write(tmp_path, {"file": content}) / "file")


@pytest.mark.parametrize("seed", seeds(2))
def test_flipped_bytes_load_or_raise_an_ordinary_error(tmp_path, binary_files, seed):
    chance, refused = random.Random(seed), 0
    files = binary_files | {name: text.encode() for name, text, _ in TEXT_FILES}
    write(tmp_path, SIDECAR | VOCAB)
    for name, content in files.items():
        for _ in range(40):
            changed = bytearray(content)
            changed[chance.randrange(len(changed))] = chance.choice(b'\0\1\xff\x7f9"\n ')
            try:
                ours = load_quietly(write(tmp_path, {name: bytes(changed)}) / name)
                ours.decode(ours.encode("ab é<e> 12").ids)
            except ValueError:
                refused += 1
    assert refused > 100


def sequence(tag, step, count):
    return struct.pack("<BI", tag, count) + step * count


@pytest.mark.parametrize(
    ("normalizer", "pre_tokenizer", "limit"),
    [
        (sequence(4, b"\0", 50_000), b"\0", "steps"),
        (sequence(4, b"\3" + string("a") + string("aa"), 30), b"\0", "for each byte"),
        (sequence(4, b"\2" + string("a" * 60_000), 3), b"\0", "for each byte"),
        (b"\0", sequence(6, b"\1\0", 30), "for each byte"),
        (b"\0", sequence(6, b"\4" + string(r"\p{L}" * 200) + b"\0\0", 200), "of regexes"),
        (
            sequence(
                4,
                struct.pack("<BI", 6, 64)
                + b"".join(struct.pack("<IH", code << 12, 0) for code in range(16, 80)),
                1000,
            ),
            b"\0",
            "of character tables",
        ),
    ],
    ids=range(6),
)
def test_a_small_mtok_file_cant_ask_for_much_memory(tmp_path, normalizer, pre_tokenizer, limit):
    content = b"430 4\n0 0 0\n\n" + normalizer + pre_tokenizer
    with pytest.raises(ValueError, match=f"past the limit of .* {limit}"):
        load_quietly(write(tmp_path, {"x.mtok": content}))


def test_a_small_gguf_file_cant_inflate_its_text(tmp_path):
    charsmap = struct.pack("<I", 1024) + bytes(1024) + b"a" * 60_000 + b"\0"
    content = gguf(model="t5", tokens=["a", "b", "<unk>"], precompiled_charsmap=charsmap)
    with pytest.raises(ValueError, match="charsmap: a replacement is past the limit"):
        load_quietly(write(tmp_path, {"x.gguf": content}))
