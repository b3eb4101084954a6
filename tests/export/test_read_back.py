"""An export that reports no loss reads back with the same ids."""

import contextlib

import pytest

import brisktok
from tests.export import samples
from tests.formats.common import assert_encodes, ids_of, load_quietly
from tests.support import CASES, data_file

FORMATS = brisktok._native.export_formats()
pytestmark = pytest.mark.filterwarnings("ignore:the file needs a newer")


def exact_formats(tokenizer, folder, texts, formats=FORMATS):
    """Checks each format that has no loss, and lists those."""
    added = [token.content for token in tokenizer.get_added_tokens_decoder().values()]
    texts = texts + [f"{each}a {each} b{each}\n{each}  " for each in added[:30] + added[-30:]]
    encodable = []
    for text in texts:
        with contextlib.suppress(ValueError):
            tokenizer.encode(text)
            encodable.append(text)
    expected, exact = ids_of(tokenizer, encodable, True), []
    for format in formats:
        try:
            brisktok.export(tokenizer, f"{folder}/{format}/", format)
        except ValueError:
            continue
        assert_encodes(load_quietly(folder / format), encodable, expected, True)
        exact.append(format)
    return exact


@pytest.mark.parametrize(
    "name",
    [
        "llama2/tokenizer.model",
        "openai/p50k_base.tiktoken",
        "gguf/ggml-vocab-deepseek-coder.gguf",
        "gguf/ggml-vocab-llama-spm.gguf",
    ],
)
def test_real_tokenizers(tmp_path, name):
    tokenizer = brisktok.load(data_file(f"tokenizers/{name}"))
    assert "gguf" in exact_formats(tokenizer, tmp_path, samples.texts())


def test_user_defined_pieces_that_merges_make(tmp_path):
    texts = [*samples.texts(), "def f():\n    return 1"]
    assert exact_formats(samples.load("gemma3"), tmp_path, texts, ["gguf"])


def test_small_tokenizers_with_a_quirk_each(tmp_path):
    texts, exact = ["", " ab abc a b c", "a  b\n", "Hello, wörld 12"], set()
    for path in sorted((CASES / "files").glob("*.json")):
        try:
            tokenizer = load_quietly(path)
        except ValueError:
            continue
        exact.update(exact_formats(tokenizer, tmp_path / path.stem, texts))
    assert exact >= {"json", "mtok"}


@pytest.mark.parametrize("format", ["json", "gguf", "mtok", "mnn-txt", "tiktoken", "vocab"])
def test_an_added_word_still_decodes_as_written(tmp_path, byte_level, format):
    byte_level.add_tokens(["Gemüse"])
    brisktok.export(byte_level, tmp_path, format, allow_lossy=True)
    copy = load_quietly(tmp_path)
    assert copy.encode("abGemüse").ids == [256, 260]
    assert copy.decode([256, 260], skip_special_tokens=False) == "abGemüse"
