"""GGUF vocabularies against llama.cpp's own expected ids."""

import struct

import pytest
import sentencepiece

import brisktok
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
        tag, code = {bool: (7, "?"), int: (5, "<i"), float: (6, "<f")}[type(value)]
        return tag, struct.pack(code, value)

    content = b"GGUF" + struct.pack("<IQQ", 3, 0, len(keys))
    for key, value in keys.items():
        tag, body = packed(value)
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
        ({"pre": "novel"}, r'tokenizer\.ggml\.pre: "novel"'),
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
