"""What training learns, against what the reference learns from the same text."""

import json
import random

import pytest
import tokenizers

import brisktok
from tests.support import assert_same, assert_same_encoding, corpus_sample, hard_texts, seeds
from tests.training.recipes import (
    LIBRARIES,
    MODELS,
    PIPELINES,
    prose,
    saved,
    trained,
    trainer,
    untrained,
)


def assert_same_file(ours, theirs, context=None):
    assert_same(ours.to_str(), theirs.to_str(), context)


def token_count(tokenizer, texts):
    return sum(map(len, tokenizer.encode_batch(texts)))


@pytest.mark.parametrize("pipeline", PIPELINES)
@pytest.mark.parametrize("model", ["BPE", "WordLevel"])
def test_hard_text_gives_the_references_file(model, pipeline):
    for seed in seeds(8):
        rng = random.Random(seed)
        texts = ["", *hard_texts(seed, 60, extra=["<s>", "[UNK]"])]
        options = {"vocab_size": rng.choice([0, 700, 5000]), "min_frequency": rng.randint(0, 3)}
        if model == "BPE":
            options["max_token_length"] = rng.choice([None, 0, 2, 3, 4, 9])
            options["initial_alphabet"] = rng.choice([[], ["☃", "xyz", ""]])
            options["special_tokens"] = rng.choice([[], ["the", "a", "<s>", "the", ""]])
        both = [trained(library, model, texts, pipeline, **options) for library in LIBRARIES]
        assert_same_file(*both, (seed, options))


@pytest.mark.parametrize(
    ("model", "pipeline"), [("BPE", "byte-level"), ("BPE", "none"), ("WordLevel", "bert")]
)
def test_real_text_gives_the_references_file(model, pipeline, corpus_name):
    texts = corpus_sample(corpus_name, documents=60, characters=1500)
    both = [trained(library, model, texts, pipeline, vocab_size=6000) for library in LIBRARIES]
    assert_same_file(*both)


def test_real_pipelines_give_the_references_merges(reference):
    """Training sees the same words whichever splitter and added tokens the pipeline has."""
    emptied = untrained(tokenizers, "BPE")
    emptied.normalizer, emptied.pre_tokenizer = reference.normalizer, reference.pre_tokenizer
    blank = emptied.to_str()
    texts = hard_texts(0, 150, extra=["<mask>", "Hello"])
    models = []
    for library in LIBRARIES:
        tokenizer = library.Tokenizer.from_str(blank)
        tokenizer.add_tokens([library.AddedToken("<mask>", lstrip=True, special=True), "Hello"])
        tokenizer.train_from_iterator(texts, trainer(library, "BPE", vocab_size=3000))
        models.append(json.dumps(saved(tokenizer)["model"]))
    assert_same(*models)


@pytest.mark.parametrize("limit", [0, 5, 11, 100])
def test_a_limited_alphabet_keeps_the_commonest_characters(limit):
    options = {"vocab_size": 400, "limit_alphabet": limit, "initial_alphabet": ["u"]}
    assert_same_file(*(trained(library, "BPE", prose(0, 300), **options) for library in LIBRARIES))


@pytest.mark.parametrize(
    "affixes",
    [
        {"continuing_subword_prefix": "##"},
        {"end_of_word_suffix": "</w>"},
        {"continuing_subword_prefix": "##", "end_of_word_suffix": "</w>"},
    ],
)
def test_affixes_give_the_references_merges_until_counts_tie(affixes):
    """The reference numbers affixed characters at random, and breaks ties by number."""
    options = {"vocab_size": 70, **affixes}
    ours, theirs = (
        saved(trained(library, "BPE", prose(0, 5000), **options))["model"] for library in LIBRARIES
    )
    assert len(ours["merges"]) >= 20
    assert {**ours, "vocab": set(ours["vocab"])} == {**theirs, "vocab": set(theirs["vocab"])}


@pytest.mark.parametrize(("model", "pipeline"), [("WordPiece", "bert"), ("Unigram", "metaspace")])
def test_unseen_text_is_as_short_as_with_the_references_model(model, pipeline, corpus_name):
    texts = corpus_sample(corpus_name, documents=160, characters=600)
    size = len(set("".join(texts[:80]))) + 1500
    ours, theirs = (
        trained(library, model, texts[:80], pipeline, vocab_size=size) for library in LIBRARIES
    )
    assert ours.get_vocab_size() == theirs.get_vocab_size()
    assert token_count(ours, texts[80:]) == pytest.approx(token_count(theirs, texts[80:]), rel=0.01)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"vocab_size": 5000},
        {"max_piece_length": 3},
        {"seed_size": 700},
        {"shrinking_factor": 0.3},
        {"n_sub_iterations": 1},
        {"n_sub_iterations": 0},
        {"unk_token": "<other>", "initial_alphabet": ["☃"]},
    ],
    ids=str,
)
def test_unigram_options_give_the_references_pieces(options):
    options = {"vocab_size": 300, **options}
    ours, theirs = (
        saved(trained(library, "Unigram", prose(0, 300), "metaspace", **options))["model"]
        for library in LIBRARIES
    )
    assert (ours["unk_id"], ours["vocab"][:2]) == (theirs["unk_id"], theirs["vocab"][:2])
    assert dict(ours["vocab"]) == pytest.approx(dict(theirs["vocab"]), abs=0.01)


@pytest.mark.parametrize("model", MODELS)
def test_the_result_ignores_threads_and_the_order_of_texts(model):
    texts = prose(1, 6000) + hard_texts(1, 2000)
    files = set()
    try:
        for threads in (1, 2, 7):
            brisktok.set_num_threads(threads)
            random.Random(threads).shuffle(texts)
            files.add(trained(brisktok, model, texts, "metaspace", vocab_size=12000).to_str())
    finally:
        brisktok.set_num_threads(0)
    assert len(files) == 1


@pytest.mark.parametrize("pipeline", PIPELINES)
@pytest.mark.parametrize(
    ("model", "options"),
    [
        *((model, {}) for model in MODELS),
        ("BPE", {"continuing_subword_prefix": "##", "end_of_word_suffix": "</w>"}),
        ("WordPiece", {"continuing_subword_prefix": "", "limit_alphabet": 80}),
    ],
    ids=str,
)
def test_the_reference_loads_the_result_and_encodes_alike(model, options, pipeline):
    extra = ["<s>", "early", "###a", "a</w>"]
    ours = untrained(brisktok, model, pipeline)
    ours.add_tokens(["early", "never seen"])
    texts = hard_texts(2, 200, extra=extra)
    ours.train_from_iterator(texts, trainer(brisktok, model, vocab_size=2500, **options))
    theirs = tokenizers.Tokenizer.from_str(ours.to_str())
    assert_same_file(ours, theirs)
    for text in [*texts[:40], *hard_texts(3, 40, extra=[*extra, "never seen"])]:
        assert_same_encoding(ours.encode(text), theirs.encode(text), text)


def test_earlier_added_tokens_share_no_id_with_learned_ones():
    tokenizer = untrained(brisktok, "BPE")
    tokenizer.add_tokens(["<early>"])
    tokenizer.train_from_iterator(["ab ab"], trainer(brisktok, "BPE"))
    assert tokenizer.get_vocab() == {"[UNK]": 0, "<s>": 1, "a": 2, "b": 3, "ab": 4, "<early>": 5}


def test_a_special_token_in_the_text_keeps_its_place_in_a_unigram_vocabulary():
    texts = [f"<s>{line}" for line in prose(0, 100)]
    tokenizer = trained(brisktok, "Unigram", texts, "none", special_tokens=["<s>", "e"])
    pieces = [piece for piece, _ in saved(tokenizer)["model"]["vocab"]]
    assert pieces[:3] == ["[UNK]", "<s>", "e"]
    assert len(set(pieces)) == len(pieces)


LANGUAGES = ("etaoinshrdlu", "aeoscnrñé", "оеаинтсрe")


@pytest.mark.parametrize("balance", ["length", "ratio", "held-out"])
@pytest.mark.parametrize("pipeline", ["whitespace", "byte-level", "none", "first-space"])
def test_parity_gives_the_references_file(pipeline, balance):
    for seed in seeds(5):
        rng = random.Random(seed)
        variant = rng.choice(["base", "window"])
        # With a window, the reference can loop for ever once a language has run out of pairs.
        sizes = [2, 30, 60] if variant == "base" else [60, 90]
        corpora = [
            [f" {line} <s>" for line in prose(seed, rng.choice(sizes), letters)]
            for letters in LANGUAGES
        ]
        options = {
            "num_merges": 250 if variant == "base" else 100,
            "variant": variant,
            "window_size": rng.choice([5, 100]),
            "alpha": rng.choice([1.2, 2.0]),
            "min_frequency": rng.choice([0, 3]),
            "global_merges": rng.choice([0, 40]),
            "total_symbols": rng.random() < 0.5,
            "max_token_length": rng.choice([None, 5]),
            "special_tokens": ["<s>"],
            "show_progress": False,
        }
        arguments = {
            "length": {},
            "ratio": {"ratio": [1.0, 1.3, 0.8]},
            "held-out": {"dev_iterators": [prose(99, 9, f"{letters}z") for letters in LANGUAGES]},
        }[balance]
        both = [untrained(library, "BPE", pipeline) for library in LIBRARIES]
        for library, tokenizer in zip(LIBRARIES, both, strict=True):
            parity = library.trainers.ParityBpeTrainer(**options)
            parity.train_from_iterator(tokenizer, corpora, **arguments)
        assert_same_file(*both, (seed, options))


def test_parity_with_a_window_goes_on_after_a_language_runs_out_of_pairs():
    tokenizer = untrained(brisktok, "BPE")
    parity = brisktok.trainers.ParityBpeTrainer(50, "window", window_size=4, alpha=1.0)
    parity.train_from_iterator(tokenizer, [prose(0, 50), ["xy"]])
    merges = saved(tokenizer)["model"]["merges"]
    assert len(merges) == 50
    assert ["x", "y"] in merges
