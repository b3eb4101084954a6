"""What a tokenizer, its cache and a batch may take, and that it is all given back."""

import gc
import itertools
import json
import random
import string
import subprocess
import sys

import numpy
import pytest

import brisktok
from tests.differential.pipelines import RandomTokenizer
from tests.support import ROOT, corpus, data_file, hard_texts, tokenizer_path

from .capped import bytes_in_use, capped, cost, resident_bytes

MB = 1 << 20
FAMILIES = ["gpt2", "llama2", "bert-base-uncased", "t5-small"]


def load(name):
    return brisktok.Tokenizer.from_file(str(tokenizer_path(name)))


def fresh_words(seed, size):
    """Texts of random words from 1 to about 60 letters long, which next to never repeat."""
    letters = numpy.frombuffer(string.ascii_lowercase.encode() + b"  ", numpy.uint8)
    text = numpy.random.default_rng(seed).choice(letters, size).tobytes().decode()
    return [text[at : at + 5000] for at in range(0, size, 5000)]


def loaded_bytes(library, name):
    script = (
        f"import numpy, {library}\n"
        "from tests.stress.capped import resident_bytes\n"
        "before = resident_bytes()\n"
        f"tokenizer = {library}.Tokenizer.from_file({str(tokenizer_path(name))!r})\n"
        "tokenizer.decode(tokenizer.encode('Hello, 世界!').ids)\n"
        "print(resident_bytes() - before)"
    )
    return int(subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, timeout=60))


@pytest.mark.skipif(sys.platform != "linux", reason="memory is read through Linux's interfaces")
@pytest.mark.parametrize("name", [*FAMILIES, "qwen3", "xlm-roberta-base"])
def test_a_loaded_tokenizer_is_no_larger_than_the_reference(name):
    assert loaded_bytes("brisktok", name) <= loaded_bytes("tokenizers", name)


@pytest.mark.parametrize("name", FAMILIES)
@capped()
def test_the_cache_starts_small_and_stays_under_its_limit(name):
    brisktok.set_num_threads(4)
    tokenizer, limit = load(name), 8 * MB
    tokenizer.encode("Hello")
    # Loading primes it with the vocabulary. A new limit starts it again.
    assert tokenizer.cache_size < 9 * MB, tokenizer.cache_size
    tokenizer.cache_limit = tokenizer.cache_limit
    tokenizer.encode("Hello")
    assert tokenizer.cache_size < MB, tokenizer.cache_size

    tokenizer.cache_limit = 0
    tokenizer.count(fresh_words(0, MB))
    assert tokenizer.cache_size == 0
    tokenizer.cache_limit = limit
    before = bytes_in_use()
    for seed in range(1, 13):
        tokenizer.count(fresh_words(seed, MB))
        assert 0 < tokenizer.cache_size <= limit, tokenizer.cache_size
        assert bytes_in_use() - before < limit + 6 * MB, bytes_in_use() - before


@pytest.mark.parametrize("offsets", [False, True])
@pytest.mark.parametrize("one_document", [False, True])
@capped()
def test_the_peak_of_a_batch(offsets, one_document):
    tokenizer, texts = load("gpt2"), corpus("multilingual")
    texts = ["".join(texts)] if one_document else texts
    tokenizer.cache_limit = 8 * MB
    tokenizer.encode_flat(["Hello"])
    flat, _, peak = cost(tokenizer.encode_flat, texts, offsets=offsets)
    output = flat.ids.nbytes + flat.starts.nbytes + (flat.offsets.nbytes if offsets else 0)
    allowed = sum(len(text.encode()) for text in texts) + 1.5 * output + tokenizer.cache_limit
    assert peak < allowed, (peak, allowed)


@capped(megabytes=1500)
def test_much_text_with_few_tokens_needs_no_room_for_more():
    flat = load("bert-base-uncased").encode_flat([" " * 200_000] * 4000)
    assert flat.ids.tolist() == [101, 102] * 4000


@capped()
def test_a_thousand_loads_leave_memory_flat():
    shapes = "byte-level", "sentencepiece-bpe", "bert", None
    specs = [RandomTokenizer(shape, seed).spec for shape in shapes for seed in range(5)]
    specs = [spec | {"truncation": None} for spec in specs if spec["model"].get("unk_token")]
    files, texts = itertools.cycle(map(json.dumps, specs)), hard_texts(0, 20)

    def load_and_drop(times):
        for text in itertools.islice(files, times):
            tokenizer = brisktok.Tokenizer.from_str(text)
            tokenizer.encode_flat(texts, offsets=True)
            assert tokenizer.encode_batch(texts)[0].tokens is not None
        gc.collect()
        return resident_bytes()

    before = load_and_drop(100)
    assert (growth := load_and_drop(1000) - before) < 2 * MB, growth


@pytest.mark.parametrize("name", FAMILIES)
@capped()
def test_a_full_cache_goes_with_its_tokenizer(name):
    texts = fresh_words(0, MB)

    def fill_and_drop(times):
        for _ in range(times):
            tokenizer = load(name)
            tokenizer.count(texts)
            size = tokenizer.cache_size
        del tokenizer
        gc.collect()
        return resident_bytes(), size

    before, size = fill_and_drop(3)
    assert (growth := fill_and_drop(8)[0] - before) < 3 * size, (growth, size)


def _near_twins(rng):
    """Families of words that a weak hash, or a comparison of part of the key, would confuse."""
    stems = ["".join(rng.choices(string.ascii_lowercase, k=4)) for _ in range(40_000)]
    return {
        "same start": ["a" * 10 + stem for stem in stems],
        "same end": [stem + "a" * 10 for stem in stems],
        "equal halves": [stem[1:] + stem + "a" + stem[1:] + stem[:3] for stem in stems],
        "same first 16": ["a" * 16 + stem for stem in stems],
        "only the middle": ["a" * 20 + stem + "a" * 20 for stem in stems],
        "anagrams": list(map("".join, itertools.permutations("abcdefgh"))),
        "trailing zeros": [
            stem + "!" + "\0" * (i % 15) for i, stem in enumerate(stems[:2500] * 16)
        ],
    }


@pytest.mark.parametrize("name", FAMILIES)
@capped(seconds=120)
def test_words_made_to_collide(name):
    cached, uncached = load(name), load(name)
    uncached.cache_limit = 0
    for kind, words in _near_twins(random.Random(0)).items():
        texts = [" ".join(words[at : at + 500]) for at in range(0, len(words), 500)]
        expected, plain_seconds, _ = cost(uncached.encode_flat, texts)
        for _pass in range(2):
            flat, seconds, _ = cost(cached.encode_flat, texts)
            assert numpy.array_equal(flat.ids, expected.ids), kind
            assert seconds < 4 * plain_seconds + 0.2, (kind, seconds, plain_seconds)


@pytest.mark.parametrize("name", ["gpt2", "llama2", "t5-small", "xlnet.model"])
@pytest.mark.parametrize("letters", ["a", string.ascii_lowercase])
@capped()
def test_one_huge_word_takes_under_ten_times_its_size(name, letters):
    is_own_file = name == "xlnet.model"
    path = data_file("tokenizers/xlnet/spiece.model") if is_own_file else tokenizer_path(name)
    tokenizer = brisktok.load(path)
    choices = numpy.frombuffer(letters.encode(), numpy.uint8)
    word = numpy.random.default_rng(0).choice(choices, 8 * MB).tobytes().decode()
    cut = {"offsets": True, "max_length": 512}
    for options in [cut, cut | {"truncation_side": "left"}, {"max_length": 512}, {}]:
        batch, _, grown = cost(tokenizer.encode_flat, [word], **options)
        assert (len(batch[0]) == 512) == ("max_length" in options)
        assert grown < 10 * len(word), (options, grown / len(word))
