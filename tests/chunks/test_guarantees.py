"""What holds of every chunk, for any tokenizer and text."""

import json
import pickle

import numpy as np
import pyarrow as pa
import pytest
import regex

import brisktok
from tests.differential.components import SHAPES
from tests.differential.pipelines import RandomTokenizer
from tests.support import CORPORA, corpus_sample, hard_texts, seeds, tokenizer_path

JOINTS = ["", " ", ". A", "\n", "\n\n", "\r\n", "。", "\n# ", "\n- ", "\n```\n", "\n|a|\n|-|\n|"]


@pytest.fixture(scope="module")
def gpt2():
    return brisktok.load(tokenizer_path("gpt2"))


@pytest.fixture(scope="module")
def bert():
    return brisktok.load(tokenizer_path("bert-base-uncased"))


def check(tok, texts, max_tokens, overlap=0, markdown=False, add_special_tokens=True):
    chunks = tok.chunk(texts, max_tokens, overlap, markdown, add_special_tokens)
    strings = [string for row in chunks for string in row]
    counts = tok.count(strings, add_special_tokens, truncation=False)
    assert chunks.counts.tolist() == counts.tolist()
    assert counts.max(initial=0) <= max_tokens
    assert all(string and string == string.strip() for string in strings)
    for row, text in enumerate(texts):
        spans = chunks.spans[chunks.starts[row] : chunks.starts[row + 1]].tolist()
        assert chunks[row] == [text[start:end] for start, end in spans]
        last_start, last_end = -1, 0
        for start, end in spans:
            assert start > last_start and end > last_end
            assert not text[last_end:start].strip()
            if shared := text[start:last_end]:
                assert overlap >= max(1, tok.count(shared, False, truncation=False))
            last_start, last_end = start, end
        assert not text[last_end:].strip()
    return chunks


@pytest.mark.parametrize("shape", [*SHAPES, None])
def test_random_pipelines(shape):
    checked = 0
    for seed in seeds(25):
        made = RandomTokenizer(shape, f"chunks {seed}")
        rng = made.rng
        tok = brisktok.Tokenizer.from_str(json.dumps(made.spec))
        if truncation := tok.truncation:
            tok.enable_truncation(**truncation)
        for _ in range(4):
            text = "".join(made.text(rng.randint(1, 9)) + rng.choice(JOINTS) for _ in range(25))
            special = rng.random() < 0.7
            try:
                costliest = tok.count([text, *text], special, truncation=False)[1:].max()
            except ValueError:  # its model has no unknown token
                continue
            room = rng.choice([1, 5, 20, 80])
            overlap = rng.choice([0, rng.randrange(room)])
            check(tok, [text], costliest + room, overlap, rng.random() < 0.3, special)
            checked += 1
    assert checked


def test_real_tokenizers(ours, reference):
    texts = [text for name in CORPORA for text in corpus_sample(name, 4, 1500)]
    texts += hard_texts("chunks", 10, 200)
    check(ours, texts, 100, 30, markdown=True)
    chunks = check(ours, texts, 48)
    strings = [string for row in chunks for string in row][::10]
    masks = [each.attention_mask for each in reference.encode_batch_fast(strings)]
    assert list(map(sum, masks)) == chunks.counts[::10].tolist()


@pytest.mark.parametrize("max_tokens", [4, 7, 12, 30])
def test_a_grapheme_is_split_only_if_it_is_over_the_budget(gpt2, max_tokens):
    graphemes = [
        "👨‍👩‍👧",
        "🇯🇵",
        "🇫🇷",
        "👍🏽",
        "e\u0301\u0323",
        "\u1112\u1161\u11ab",
        "नि",
        "ที่",
        "a",
    ]
    for seed in seeds(20):
        text = "".join(np.random.default_rng(seed).choice(graphemes, 60))
        edges = set(check(gpt2, [text], max_tokens, seed % 4).spans.flat)
        for found in regex.finditer(r"\X", text):
            if edges.intersection(range(found.start() + 1, found.end())):
                assert gpt2.count(found[0]) > max_tokens


@pytest.mark.parametrize(
    "unit",
    ["a", "ab1+", "中文", "ภาษาไทย", "🇯🇵", "\u0301", ".", ". ", "- ", "> ", "a\n", "[", " \u0301"],
)
def test_a_long_run_of_anything(gpt2, unit):
    # Past the section that a thread takes. Quadratic work on it would not end.
    text = unit * (300_000 // len(unit.encode()))
    check(gpt2, [text], 128, 16, markdown=True)


def test_long_stretches_with_few_tokens(bert):
    words = "Some words. " * 100
    texts = [words + filler * 1_200_000 + words for filler in ["a", "\n", "\0"]]
    check(bert, texts, 64, 8)


@pytest.mark.parametrize("overlap", [0, 16])
def test_threads_share_a_long_text_and_give_the_same_chunks(bert, overlap):
    text = "\n\n".join(text for name in CORPORA for text in corpus_sample(name, 40, 4000))
    found = []
    try:
        for threads in [1, 3]:
            brisktok.set_num_threads(threads)
            found.append(check(bert, [text], 64, overlap).spans.tolist())
    finally:
        brisktok.set_num_threads(0)
    assert found[0] == found[1]


def test_a_text_that_fits_is_one_chunk_however_it_thins_out(bert):
    text = "1,2,3,4. " * 6 + "Then" + " " * 9000 + "x" * 9000 + " the end."
    assert bert.chunk([text], bert.count(text))[0] == [text]


def test_a_very_long_text_keeps_its_row(bert):
    texts = ["First.", "a" + " " * (8 << 20) + "b", "Last."]
    assert list(bert.chunk(texts, 3)) == [["First", "."], ["a", "b"], ["Last", "."]]


def test_blank_texts_have_no_chunks(bert):
    chunks = bert.chunk(["", " \n\x1c\u3000", " a "], 8)
    assert list(chunks) == [[], [], ["a"]]
    assert (chunks.spans.tolist(), chunks.starts.tolist()) == ([[1, 2]], [0, 0, 0, 1])
    assert bert.chunk([], 8).spans.shape == (0, 2)


def test_every_kind_of_input_gives_the_same(bert):
    texts = ["plain words " * 9, "café " * 20, "中文。" * 20, "😀 smile " * 9] * 300
    expected = list(check(bert, texts, 10))
    arrow = pa.array(texts)
    for column in [
        iter(texts),
        np.array(texts),
        pa.chunked_array([arrow[:3], arrow[3:3], arrow[3:]]),
        arrow.dictionary_encode(),
        arrow.cast(pa.string_view()),
    ]:
        chunks = bert.chunk(column, 10)
        assert list(chunks) == list(pickle.loads(pickle.dumps(chunks))) == expected
    assert chunks[-1] == expected[-1]
    with pytest.raises(IndexError, match="no text 1200 among 1200"):
        chunks[1200]
    with pytest.raises(TypeError, match="texts must be a list"):
        bert.chunk("one text", 10)


def test_the_default_is_what_the_model_reads(tmp_path):
    texts = ["word " * 2000]
    (tmp_path / "tokenizer.json").write_bytes(tokenizer_path("all-MiniLM-L6-v2").read_bytes())
    with pytest.raises(ValueError, match="give max_tokens"):
        brisktok.load(tmp_path).chunk(texts)
    (tmp_path / "tokenizer_config.json").write_text('{"model_max_length": 512}')
    assert brisktok.load(tmp_path).chunk(texts).counts[0] == 512
    (tmp_path / "sentence_bert_config.json").write_text('{"max_seq_length": 256}')
    assert brisktok.load(tmp_path).chunk(texts).counts[0] == 256


def test_impossible_requests_are_refused(bert, gpt2):
    with pytest.raises(ValueError, match="max_tokens is 2, .* beside 2 special tokens"):
        bert.chunk([], 2)
    assert bert.chunk(["a b"], 1, add_special_tokens=False)[0] == ["a", "b"]
    with pytest.raises(ValueError, match="overlap is 8, but must be less than the 8 tokens"):
        bert.chunk(["a"], 10, 8)
    with pytest.raises(ValueError, match='row 1: max_tokens is 2, .* "𠀀" has 4 tokens'):
        gpt2.chunk(["a", "b 𠀀"], 2)
    with pytest.raises(OverflowError, match="overlap: -1 is negative"):
        bert.chunk(["a"], 10, -1)
    assert bert.chunk(["a b"], 2**64 - 1)[0] == ["a b"]
    with pytest.raises(ValueError, match="at random"):
        brisktok.Tokenizer(brisktok.models.BPE({"a": 0}, [], dropout=0.1)).chunk(["a"], 10)


def test_count_takes_one_string(bert):
    count = bert.count("Hello, world")
    assert (count, type(count)) == (5, int)
    assert bert.count("", add_special_tokens=False) == 0
    assert bert.count("Hello, world", max_length=4) == 4
