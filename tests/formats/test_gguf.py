"""GGUF vocabularies against llama.cpp's own expected ids."""

import json
import struct

import pytest
import sentencepiece
import tokenizers
from click.testing import CliRunner

import brisktok
from brisktok.cli import main
from tests.export.runtimes import llama_cpp
from tests.formats.common import assert_encodes, assert_survives_saving, load_quietly, texts, write
from tests.support import corpus_sample, data_file, hub_file

WITH_CASES = "bert-bge deepseek-coder deepseek-llm falcon gemma-4 gpt-2 llama-bpe llama-spm phi-3"
WITH_CASES += " qwen2 qwen35"


def vocabulary(name, ending=""):
    return data_file(f"tokenizers/gguf/ggml-vocab-{name}.gguf{ending}")


def gguf(**keys):
    """A file with these `tokenizer.ggml.` keys, or whole keys if they hold a dot."""

    def packed(value):
        if isinstance(value, list):
            items = [packed(item) for item in value]
            return 9, struct.pack("<IQ", items[0][0], len(items)) + b"".join(b for _, b in items)
        if isinstance(value, str):
            return 8, struct.pack("<Q", len(value.encode())) + value.encode()
        if isinstance(value, bytes):
            return 9, struct.pack("<IQ", 0, len(value)) + value
        tag, code = {bool: (7, "?"), int: (5, "<i"), float: (6, "<f")}[type(value)]
        return tag, struct.pack(code, value)

    content = b"GGUF" + struct.pack("<IQQ", 3, 0, len(keys))
    for key, value in keys.items():
        tag, body = packed(value)
        tag = 4 if key.endswith("_token_id") else tag  # llama.cpp takes only unsigned ids
        name = key if "." in key else f"tokenizer.ggml.{key}"
        content += packed(name)[1] + struct.pack("<I", tag) + body
    return content


SMALL = {"model": "gpt2", "pre": "gpt-2", "tokens": ["a", "b", "ab", "<e>"], "merges": ["a b"]}
SMALL |= {"token_type": [1, 1, 1, 3], "eos_token_id": 3}


@pytest.mark.parametrize("name", WITH_CASES.split())
def test_llama_cpp_cases(name):
    separator = "\n__ggml_vocab_test__\n"
    cases = vocabulary(name, ".inp").read_bytes().decode().removesuffix(separator).split(separator)
    lines = vocabulary(name, ".out").read_text().splitlines()
    ours = brisktok.load(vocabulary(name))
    assert_encodes(ours, cases, [[int(id) for id in line.split()] for line in lines])
    if name in ("bert-bge", "deepseek-coder", "phi-3"):
        assert_survives_saving(ours, cases)


def test_aquila_round_trips():
    path = vocabulary("aquila")
    with pytest.warns(UserWarning, match="tokenizer.ggml.pre is missing"):
        ours = brisktok.load(path)
    for text in "你好，世界！ Hello  world\n\n第二行\n", *corpus_sample("cjk", 5):
        assert ours.decode(ours.encode(text).ids) == text
    assert len(ours.encode("中国").ids) == 1


def test_t5_model_equals_the_sentencepiece_model_that_it_came_from():
    ours = brisktok.load(vocabulary("nomic-bert-moe"))
    source = hub_file("xlm-roberta-base", "sentencepiece.bpe.model")
    sample = corpus_sample("multilingual", 30, 300) + corpus_sample("cjk", 30, 300)
    rows = sentencepiece.SentencePieceProcessor(str(source)).encode(sample)
    # XLM-R moves the unknown piece to 3, and the others up by one.
    expected = [[0, *(id + 1 if id else 3 for id in row), 2] for row in rows]
    assert_encodes(ours, sample, expected, add_special_tokens=True)
    assert_survives_saving(ours, [*texts()[::10], "-------"])


@pytest.mark.parametrize(
    ("name", "tokens"),
    [
        ("bert-bge", ["[CLS]", "hello", "[SEP]"]),
        ("llama-spm", ["<s>", "▁Hello"]),
        ("llama-bpe", ["<|begin_of_text|>", "Hello"]),
        ("gpt-2", ["Hello"]),
    ],
)
def test_special_tokens_follow_the_flags_and_their_defaults(name, tokens):
    assert brisktok.load(vocabulary(name)).encode("Hello").tokens == tokens


def test_only_the_header_of_a_huge_file_is_read(tmp_path):
    extra = {"general.architecture": "x", "x.context_length": 77, "eot_token_id": 2}
    extra |= {"tokenizer.chat_template": "one", "tokenizer.chat_template.tool_use": "two"}
    path = write(tmp_path, {"model.gguf": gguf(**SMALL, **extra)}) / "model.gguf"
    with path.open("r+b") as file:
        file.truncate(8 << 30)
    ours = brisktok.load(tmp_path)
    assert ours.encode("aab<e>").ids == [0, 2, 3]
    metadata = ours.metadata
    assert (metadata.eos_token, metadata.stop_ids, metadata.max_length) == ("<e>", [3, 2], 77)
    assert metadata.chat_templates == {"default": "one", "tool_use": "two"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"pre": "novel"}, r'tokenizer\.ggml\.pre: "novel".*pattern='),
        ({"tokenizer.ggml.metaspace.prepend_scheme": "last"}, 'prepend_scheme: is "last"'),
        ({"model": "rwkv"}, r'tokenizer\.ggml\.model: is "rwkv"'),
        ({"token_type": [1]}, "token_type: has 1 values for 4 tokens"),
        ({"token_type": [1, 1, 9, 1]}, "token 2: 9 is not a token type"),
        ({"tokens": [1, 2]}, "tokens: is not an array of UTF-8 strings"),
        ({"add_bos_token": True}, "bos_token_id: is needed"),
    ],
)
def test_inconsistent_files(tmp_path, keys, message):
    with pytest.raises(ValueError, match=message):
        load_quietly(write(tmp_path, {"x.gguf": gguf(**SMALL | keys)}))


def test_merges_without_their_tokens_are_reported(tmp_path):
    with pytest.warns(UserWarning, match='1 merges, such as "b a"'):
        brisktok.load(write(tmp_path, {"x.gguf": gguf(**SMALL | {"merges": ["b a", "a b"]})}))


ALPHABET = sorted(brisktok.pre_tokenizers.ByteLevel.alphabet())
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]


def byte_level_file(folder, added, **keys):
    """The bytes, "ab", and `added`, which gives each further token's type."""
    tokens = {"tokens": [*ALPHABET, "ab", *added], "token_type": [1] * 257 + [*added.values()]}
    keys = SMALL | tokens | {"general.architecture": "llama", "eos_token_id": 257} | keys
    return write(folder, {"x.gguf": gguf(**keys)}) / "x.gguf"


def marked_file(folder, **keys):
    tokens = ["<unk>", "<s>", "</s>", "▁", "a", "▁a", "é", "▁▁", "\n", "\n\n", *BYTES]
    pieces = {"tokens": tokens, "token_type": [2, 3, 3, 1, 1, 1, 1, 4, 1, 1] + [6] * 256}
    pieces |= {"scores": [-1.0 - id for id in range(len(tokens))], "merges": ["▁ a"]}
    keys = {"general.architecture": "llama", "model": "llama", "bos_token_id": 1} | pieces | keys
    return write(folder, {"x.gguf": gguf(**keys)}) / "x.gguf"


def tokens_of(path, text):
    return brisktok.load(path).encode(text, add_special_tokens=False).tokens


def test_merges_make_user_defined_pieces(tmp_path):
    path, sample = marked_file(tmp_path), ["a    a", "  ", "a▁▁a <s>  a"]
    assert "▁▁" in tokens_of(path, sample[0])
    assert_encodes(brisktok.load(path), sample, llama_cpp(path, sample)["ids"], True)


@pytest.mark.parametrize(
    ("keys", "scheme", "tokens"),
    [
        ({}, "first", "▁a <s> a"),
        ({}, "always", "▁a <s> ▁a"),
        ({}, "never", "a <s> a"),
        ({"add_space_prefix": False}, "first", "a <s> a"),
        ({"model": "t5"}, "first", "▁a <s> a"),
        ({"model": "gpt2", "pre": "domyn-small"}, "first", "▁a <s> a"),
        ({"model": "gpt2", "pre": "mmbert"}, "always", "▁a <s> ▁a"),
    ],
)
def test_prepend_scheme(tmp_path, keys, scheme, tokens):
    path = marked_file(tmp_path, **keys, **{"tokenizer.ggml.metaspace.prepend_scheme": scheme})
    assert tokens_of(path, "a<s>a") == tokens.split()
    ours = brisktok.load(path)
    assert ours.decode(ours.encode("a a").ids) == "a a"


@pytest.mark.parametrize("keys", [{}, {"model": "t5"}, {"model": "gpt2", "pre": "sarvam-moe"}])
def test_nfc_applies_where_the_file_records_it(tmp_path, keys):
    assert "é" not in tokens_of(marked_file(tmp_path, **keys), "e\u0301")
    path = marked_file(tmp_path, **keys, **{"tokenizer.ggml.normalizer.nfc": True})
    assert tokens_of(path, "e\u0301")[-1] == "é"


@pytest.mark.parametrize(
    "added",
    [
        {"<|eot_id|>": 3, "<|end_of_text|>": 3, "<|eom_id|>": 3, "<|other|>": 3},
        {"<|im_end|>": 3, "<|endoftext|>": 1, "</s>": 1, "<|fim_pad|>": 4, "<|file_sep|>": 1},
        {"<|return|>": 3, "<|call|>": 3, "<|end|>": 3, "<|start|>": 1, "<fim_prefix>": 1},
        {"<e>": 3, "<|calls|>": 3, "<|flush|>": 3, "<|end|>": 3},
        {"<eos>": 3, "<turn|>": 3, "<|tool_response>": 4, "</s>": 4},
    ],
)
def test_stop_ids_and_control_tokens_are_those_of_llama_cpp(tmp_path, added):
    path, sample = byte_level_file(tmp_path, added), [f"a {token} b" for token in added]
    ours, theirs = brisktok.load(path), llama_cpp(path, sample)
    assert sorted(ours.metadata.stop_ids) == theirs["stops"]
    assert_encodes(ours, sample, theirs["ids"], True)


@pytest.mark.parametrize(
    "keys",
    [
        {"general.name": "Tiny PHI-3 mini"},
        {"general.name": "phi3"},
        {"general.name": "Phi 3"},
        {"general.name": "my-modern-bert"},
        {"general.name": "phi3", "pre": "jina-v2-es"},
        {"general.architecture": "jina-bert-v3"},
    ],
)
def test_whitespace_is_stripped_as_by_llama_cpp(tmp_path, keys):
    added = dict.fromkeys(["</s>", "<s>", "<unk>", "<|endoftext|>", "<mask>", "[MASK]"], 3)
    path = byte_level_file(tmp_path, added | {"<|user|>": 4}, **keys)
    sample = [f"a \n{token} \t b" for token in [*added, "<|user|>"]]
    assert_encodes(brisktok.load(path), sample, llama_cpp(path, sample)["ids"], True)


def test_an_added_word_decodes_as_written(tmp_path):
    ours = brisktok.load(byte_level_file(tmp_path, {"<e>": 3, "Gemüse": 4, "[PAD259]": 5}))
    assert ours.encode("abGemüse").ids == [256, 258]
    assert ours.decode([256, 258]) == "abGemüse"
    assert_survives_saving(ours, ["ab Gemüse<e>"])


# Every name that llama.cpp has at commit 005fc90.
PRE_NAMES = """
a.x-4.0 afmoe bailingmoe bailingmoe2 bloom chameleon chatglm-bpe codeshell cohere2moe command-r dbrx
deepseek-coder deepseek-llm deepseek-r1-qwen deepseek-v3 default domyn-edge domyn-small exaone
exaone-moe exaone4 f2llmv2 falcon falcon-h1 falcon3 flint gemma4 gigachat glm4 glm5 gpt-2 gpt-4o
gpt3-finnish granite-docling granite-embed-multi-311m granite-embed-multi-97m grok-2 hunyuan
hunyuan-dense hy_v4 inkling2 jais jais-2 jina-de jina-es jina-v1-en jina-v2-code jina-v2-de
jina-v2-es jina-v5-nano joyai-llm k2-horizon kanana2 kimi-k2 kormo laguna lfm2 llada-moe llama-bpe
llama-v3 llama3 llama4 megrez mellum mellum2 midm-2.0 minerva-7b minicpm5 minimax-m2 mmbert
modern-bert mpt nemotron-3.5-embed olmo phi-2 pixtral poro-chat qwen2 qwen35 raon refact roberta-bpe
sarvam-moe seed-coder smaug-bpe smollm solar-open soprano spark2_5 stablelm2 starcoder superbpe
talkie tekken tekken-num3 tiny_aya trillion ufakzeka viking whitespace youtu zonos3
"""


def test_every_name_of_a_way_to_split_loads(tmp_path):
    for name in PRE_NAMES.split():
        ours = brisktok.load(byte_level_file(tmp_path, {"<e>": 3}, pre=name, bos_token_id=257))
        assert ours.encode("ab<e>").ids[-2:] == [256, 257], name


# For each entry of patterns.json.
PATTERN_NAMES = """
qwen2 gpt-2 llama-bpe gpt-4o deepseek-v3 qwen35 pixtral dbrx kimi-k2 smollm
tiny_aya bailingmoe seed-coder laguna minicpm5 exaone-moe jais-2 tekken-num3 afmoe youtu raon
flint ufakzeka zonos3 superbpe bloom falcon deepseek-coder deepseek-llm"""


def test_each_name_splits_as_its_model_does(tmp_path):
    families = json.loads(data_file("patterns.json").read_bytes())
    sample = [text[:300] for text in texts()[::3]] + ["1" * 1025, "İstanbul ½\r\n\n 12345"]
    for name, family in zip(PATTERN_NAMES.split(), families, strict=True):
        ours = brisktok.load(byte_level_file(tmp_path, {"<e>": 3}, pre=name))
        document = json.loads(ours.to_str()) | {"pre_tokenizer": family["pre_tokenizer"]}
        theirs = tokenizers.Tokenizer.from_str(json.dumps(document))
        for text in sample:
            assert ours.encode(text).word_ids == theirs.encode(text).word_ids, (name, text)


def test_a_pattern_overrides_the_name(tmp_path):
    path = byte_level_file(tmp_path, {"<e>": 3}, pre="novel")
    assert brisktok.load(path, pattern=r"\S+|\s").encode("ab").tokens == ["ab"]
    result = CliRunner().invoke(main, ["encode", str(path), "ab", "--pattern", "."])
    assert result.output.split() == [str(ALPHABET.index(letter)) for letter in "ab"]
    with pytest.raises(ValueError, match="pattern is for byte-level BPE"):
        brisktok.load(marked_file(tmp_path), pattern=".")


def test_kimi_needs_no_merges(tmp_path):
    keys = {key: value for key, value in SMALL.items() if key != "merges"} | {"pre": "kimi-k2"}
    assert tokens_of(write(tmp_path, {"x.gguf": gguf(**keys)}), "aab") == ["a", "ab"]
