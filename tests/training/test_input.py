"""Where the text comes from, and what happens when it is empty, wrong or too much."""

import gzip
import subprocess
import sys

import numpy as np
import pytest
import tokenizers

import brisktok
from tests.support import assert_same
from tests.training.recipes import LIBRARIES, MODELS, prose, trained, trainer, untrained

TEXTS = [*prose(0, 50), "naïve", "東京", "😀"]


@pytest.mark.parametrize(
    "shape",
    [
        tuple,
        iter,
        np.array,
        lambda texts: [texts[:9], texts[9], [], iter(texts[10:])],
        lambda texts: np.array(texts).reshape(-1, 1),
    ],
)
def test_texts_may_come_singly_or_in_batches(shape):
    assert (
        trained(brisktok, "BPE", shape(TEXTS)).to_str() == trained(brisktok, "BPE", TEXTS).to_str()
    )


@pytest.mark.parametrize(
    "content",
    [
        "",
        "\n",
        "one two\nthree",
        "\ufeffone\r\n\r\ntwo\rthree\r\n",
        "é" * 999 + "\n",
        "a\0b\u2028c\n",
    ],
    ids=ascii,
)
def test_a_file_is_its_lines_with_their_endings(content, tmp_path):
    path = tmp_path / "corpus.txt"
    path.write_bytes(content.encode())
    both = [untrained(library, "WordLevel", "none") for library in LIBRARIES]
    both[0].train([path, str(path)], trainer(brisktok, "WordLevel", min_frequency=2))
    both[1].train([str(path)] * 2, trainer(tokenizers, "WordLevel", min_frequency=2))
    assert both[0].to_str() == both[1].to_str()


def test_a_corpus_of_several_batches_is_counted_whole(tmp_path):
    lines = [
        f"{number % 70_000} {number % 9_973} {'é' * (number % 23)}\n" for number in range(150_000)
    ]
    path = tmp_path / "corpus.txt"
    path.write_bytes("".join(lines).encode())
    from_file = untrained(brisktok, "WordLevel")
    from_file.train([path], trainer(brisktok, "WordLevel", vocab_size=10**5))
    for library in LIBRARIES:
        assert_same(
            from_file.to_str(), trained(library, "WordLevel", lines, vocab_size=10**5).to_str()
        )


@pytest.mark.parametrize("texts", [[], [""], [[]], ["  "]], ids=repr)
@pytest.mark.parametrize("model", MODELS)
def test_no_words_give_the_references_result(model, texts):
    ours, theirs = (trained(library, model, texts).to_str() for library in LIBRARIES)
    assert ours == theirs


@pytest.mark.parametrize("model", ["BPE", "WordPiece", "WordLevel"])
def test_a_size_below_the_alphabet_gives_the_references_tokens(model):
    ours, theirs = (trained(library, model, TEXTS, vocab_size=4) for library in LIBRARIES)
    assert ours.get_vocab().keys() == theirs.get_vocab().keys()


def test_unigram_needs_room_for_the_characters():
    assert trained(brisktok, "Unigram", ["abc abd"], vocab_size=6).get_vocab_size() == 6
    with pytest.raises(ValueError, match="vocab_size is 3, .* 4 characters"):
        trained(brisktok, "Unigram", ["abc abd"], vocab_size=3)


@pytest.mark.parametrize("model", MODELS)
def test_a_huge_size_reserves_nothing(model):
    huge, ample = (trained(brisktok, model, TEXTS, vocab_size=size) for size in (2**64 - 1, 10**5))
    assert huge.to_str() == ample.to_str()


@pytest.mark.parametrize("factor", [1.0, -0.5, float("nan")])
def test_a_shrinking_factor_that_cannot_end_is_refused(factor):
    with pytest.raises(ValueError, match="shrinking_factor"):
        trained(brisktok, "Unigram", TEXTS, shrinking_factor=factor)


@pytest.mark.parametrize(
    ("model", "options", "remedy"),
    [
        ("BPE", {}, "max_token_length"),
        ("WordLevel", {}, "pre-tokenizer"),
        ("Unigram", {"max_piece_length": 10**6}, "max_piece_length"),
    ],
)
def test_tokens_past_the_limit_are_refused_with_a_remedy(model, options, remedy):
    with pytest.raises(ValueError, match="past the limit") as raised:
        trained(brisktok, model, ["a" * 200_000], **options)
    assert remedy in str(raised.value)


@pytest.mark.parametrize(("model", "options"), [("BPE", {"max_token_length": 17}), ("Unigram", {})])
def test_one_very_long_word_trains(model, options):
    assert trained(brisktok, model, ["a" * 200_000], **options).encode("a" * 16).tokens == [
        "a" * 16
    ]


@pytest.mark.parametrize(
    ("content", "place"),
    [
        (b"fine\n" * 500_000 + "café".encode("latin-1"), "line 500001: the byte 0xe9"),
        ("text".encode("utf-16"), "line 1: the byte 0xff"),
        (gzip.compress(b"text", mtime=0), "line 1: the byte 0x8b"),
    ],
    ids=["latin-1", "utf-16", "gzip"],
)
def test_a_file_that_is_not_utf8_is_refused_at_its_line(content, place, tmp_path):
    path = tmp_path / "corpus.txt"
    path.write_bytes(content)
    with pytest.raises(ValueError, match=f"corpus.txt: {place} is not valid UTF-8"):
        untrained(brisktok, "BPE").train([path])


def test_an_unreadable_file_is_named(tmp_path):
    tokenizer = untrained(brisktok, "BPE")
    with pytest.raises(FileNotFoundError, match="missing.txt"):
        tokenizer.train([__file__, tmp_path / "missing.txt"])
    with pytest.raises(OSError, match=tmp_path.name):
        tokenizer.train([__file__, tmp_path])
    with pytest.raises(TypeError, match="files must be a list"):
        tokenizer.train(__file__)
    assert tokenizer.get_vocab() == {}


@pytest.mark.parametrize(
    ("texts", "error", "mention"),
    [
        (["a", None], TypeError, "text 1 .*NoneType"),
        (["a", ["b", 3]], TypeError, "text 2 .*int"),
        (["a", b"b"], TypeError, "text 1 .*bytes"),
        (["a", {"text": "b"}], TypeError, "text 1 .*dict"),
        (["a", "b", "\ud800"], ValueError, "text 2.*surrogate"),
    ],
)
def test_a_bad_text_is_refused_by_number(texts, error, mention):
    with pytest.raises(error, match=mention):
        trained(brisktok, "BPE", texts)


def test_an_iterator_may_use_the_tokenizer_and_its_edits_are_kept():
    tokenizer = untrained(brisktok, "BPE")

    def texts():
        tokenizer.enable_truncation(1)
        yield f"size{tokenizer.get_vocab_size()}"

    tokenizer.train_from_iterator(texts())
    assert tokenizer.encode("size0 size0").tokens == ["size0"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_does_not_grow_with_the_corpus():
    script = r"""
import re, brisktok
brisktok.set_num_threads(2)
def peak_after(megabytes):
    tokenizer = brisktok.Tokenizer(brisktok.models.BPE())
    tokenizer.pre_tokenizer = brisktok.pre_tokenizers.WhitespaceSplit()
    tokenizer.train_from_iterator(f"someword{n % 99} " * 900 for n in range(megabytes * 100))
    return int(re.search(r"VmHWM:\s*(\d+)", open("/proc/self/status").read())[1]) // 1000
print(-peak_after(10) + peak_after(70))
"""
    assert int(subprocess.check_output([sys.executable, "-c", script])) < 15
