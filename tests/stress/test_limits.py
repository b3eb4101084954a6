"""The limits that test_refusals.py doesn't reach, and small files that ask for a great deal."""

import base64
import json
import struct
from pathlib import Path

import pytest

import brisktok
from brisktok.corpus import tokenize
from tests.differential.components import part
from tests.differential.pipelines import spec_of

from .capped import capped, cost
from .test_refusals import VOCAB, assert_refused, small

LONG = "c" * 60_000
MODEL = part("WordLevel", vocab=VOCAB | {LONG: 3}, unk_token="<unk>")


def load(folder, content, **options):
    path = Path(folder, "file")
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return brisktok.load(path, **options)


def template(pieces):
    special = {"x": {"id": "x", "ids": [1] * 20_000, "tokens": ["a"] * 20_000}}
    return part("TemplateProcessing", single=pieces, pair=[], special_tokens=special)


@capped(megabytes=500)
def test_template_size(tmp_path):
    def refused(content):
        assert_refused(lambda: load(tmp_path, content), "template", "limit", 1 << 20)

    text, token = (
        {"Sequence": {"id": "A", "type_id": 0}},
        {"SpecialToken": {"id": "x", "type_id": 0}},
    )
    allowed = load(tmp_path, spec_of(model=MODEL, post_processor=template([token, text])))
    assert allowed.encode("b").ids == [1] * 20_000 + [2]
    for pieces in [token] * 20_000, [text] * 65:
        refused(spec_of(model=MODEL, post_processor=template(pieces)))
    for pieces in [{"ids": [3] * 100_000}], [{"seq": "A"}] * 65:
        refused(spec_of(model=MODEL, post_processor=template(pieces), version="2.0"))
    refused(b"430 3\n0 0 100000\n" + b"0 " * 100_000 + f"\n1 0\n{LONG}\n".encode())


@capped(megabytes=500)
def test_a_special_id_that_repeats_is_read_once(tmp_path):
    content = b"430 3\n100000 0 0\n" + b"0 " * 100_000 + f"\n1 0\n{LONG}\n".encode()
    assert load(tmp_path, content).encode(LONG).ids == [0]


@capped(megabytes=500)
def test_a_config_with_many_roles_loads_quickly(tmp_path):
    numbers = range(100_000)
    config = {f"{number}_token": f"<a{number:06}>" for number in numbers}
    listed = {number + 3: {"content": f"<b{number:06}>"} for number in numbers}
    config["added_tokens_decoder"] = listed
    Path(tmp_path, "tokenizer_config.json").write_text(json.dumps(config))
    Path(tmp_path, "vocab.txt").write_text("[UNK]\n[CLS]\n[SEP]\n")
    tokenizer, seconds, _ = cost(brisktok.load, tmp_path)
    assert tokenizer.token_to_id("<b000007>") == 10
    assert seconds < 8, seconds


@capped(megabytes=500)
def test_an_added_token_that_the_normalizer_inflates():
    tokenizer = small(normalizers=[part("Replace", pattern={"String": "x"}, content=LONG)])
    tokenizer.add_tokens(["xx"])
    assert_refused(lambda: tokenizer.encode("a"), "added token 3", 1 << 16)


@pytest.mark.parametrize("kind", ["BPEDecoder", "CTC", "Replace"])
@capped(megabytes=300)
def test_decoders_that_multiply_the_text(kind):
    settings = {"suffix": "", "pad_token": "p", "word_delimiter_token": "", "cleanup": True}
    steps = [part(kind, pattern={"String": "c"}, content="cc", **settings)] * 40
    spec = spec_of(model=MODEL, decoder=part("Sequence", decoders=steps))
    decoder = brisktok.Tokenizer.from_str(json.dumps(spec)).decoder
    with pytest.raises(ValueError, match="decoder's output is past the limit"):
        decoder.decode(["c", "a"])


@capped(megabytes=300)
def test_many_ids_that_a_decoder_inflates():
    grow = part("Replace", pattern={"String": "a"}, content="a" * 100_000)
    tokenizer = brisktok.Tokenizer.from_str(json.dumps(spec_of(model=MODEL, decoder=grow)))
    with pytest.raises(ValueError, match="decoder's output is past the limit"):
        tokenizer.decode([tokenizer.token_to_id("a")] * 1_000_000)


@capped(megabytes=500)
def test_ranked_formats(tmp_path):
    long_token = b"YQ== 0\n" + base64.b64encode(b"a" * 2049) + b" 1\n"
    assert_refused(lambda: load(tmp_path, long_token, pattern="a"), "token 1", 2048)
    pattern = "a" + "{1}+" * 1_000_000
    assert_refused(lambda: load(tmp_path, b"YQ== 0\n", pattern=pattern), "pattern", 1 << 16)
    config = {"version": "v3", "default_num_special_tokens": 2**31}
    tekken = {"config": config, "vocab": [{"rank": 0, "token_bytes": "YQ=="}]}
    assert_refused(lambda: load(tmp_path, tekken), "default_num_special_tokens", 1 << 16)


@capped(megabytes=500)
def test_binary_formats(tmp_path):
    gguf = b"GGUF" + struct.pack("<IQQQ", 3, 0, 1, 1) + b"k"
    strings, blob = (gguf + struct.pack("<IIQ", 9, tag, 2**40) for tag in (8, 0))
    assert_refused(lambda: load(tmp_path, strings), "strings", 1 << 24)
    assert_refused(lambda: load(tmp_path, blob), "length", 1 << 30)

    mtok = b"430 4\n0 0 0\n\n"
    assert_refused(lambda: load(tmp_path, mtok + b"\4\1\0\0\0" * 100_000), "nest", 32)
    codes = range(0x10000, 0x110000, 64)
    table = b"".join(struct.pack("<IH", code, 0) for code in codes)
    content = mtok + struct.pack("<BI", 6, len(codes)) + table
    assert_refused(lambda: load(tmp_path, content), "limit", "character map")


@capped(megabytes=500)
def test_unigram_settings():
    def encode(score, **options):
        model = brisktok.models.Unigram([("a", score)], 0, **options)
        return brisktok.Tokenizer(model).encode("a")

    assert_refused(lambda: encode(-1e31), "score", "1e30")
    assert_refused(lambda: encode(-1.0, alpha=0.5, nbest_size=1025), "nbest_size", 1024)


@capped(megabytes=500)
def test_a_score_that_a_format_cannot_hold_is_not_saved(tmp_path):
    def with_score(score):
        tokenizer = brisktok.Tokenizer(brisktok.models.Unigram([("<unk>", 0.0), ("a", score)], 0))
        tokenizer.pre_tokenizer = brisktok.pre_tokenizers.Metaspace()
        return tokenizer

    def export(tokenizer, format):
        return lambda: brisktok.export(tokenizer, Path(tmp_path, "out"), format, allow_lossy=True)

    narrow = ["gguf", "sentencepiece", "mnn-txt"]
    for format in narrow:
        assert_refused(export(with_score(-1e60), format), "score", "-1e60")
    document = json.loads(with_score(-1e60).to_str())
    document["version"], document["model"]["f32_scores"] = "brisktok-1", True
    overflowed = brisktok.Tokenizer.from_str(json.dumps(document))
    for tokenizer in [overflowed, with_score(float("inf")), with_score(float("nan"))]:
        assert_refused(tokenizer.to_str, "score")
        for format in ["json", "mtok", *narrow]:
            assert_refused(export(tokenizer, format), "score")
        assert repr(tokenizer) == object.__repr__(tokenizer)
    assert not any(Path(tmp_path).iterdir())


@capped(megabytes=500)
def test_corpus_units(tmp_path):
    path = Path(tmp_path, "a.jsonl")
    path.write_text('{"text": "a"}\n' * 200_000)
    out = Path(tmp_path, "out")
    assert_refused(lambda: tokenize(small(), path, out, unit_bytes=1), "too many", "--unit-bytes")


@capped(megabytes=3000)
def test_text_size():
    text = "a" * (1 << 31)
    assert_refused(lambda: small().encode(text), "limit", (1 << 31) - 1)


@capped(megabytes=3000)
def test_vocabulary_bytes():
    pieces = [(LONG, -1.0)] * ((1 << 30) // len(LONG) + 1)
    with pytest.raises(ValueError, match="total size is past the limit"):
        brisktok.models.Unigram(pieces, 0)


@capped(megabytes=1000)
def test_number_of_merges(tmp_path):
    Path(tmp_path, "vocab.json").write_text('{"a": 0, "aa": 1}')
    Path(tmp_path, "merges.txt").write_text("a a\n" * ((1 << 24) + 1))
    assert_refused(lambda: brisktok.load(tmp_path), "merges.txt", "line 16777217", 1 << 24)


@capped(megabytes=500)
def test_id_gaps_in_an_export(tmp_path):
    model = brisktok.models.WordPiece({"[UNK]": 0, "a": 2**32 - 2})
    tokenizer, path = brisktok.Tokenizer(model), Path(tmp_path, "out.mtok")
    assert_refused(lambda: brisktok.export(tokenizer, path, format="mtok"), "unused", 1 << 20)
