"""The trainer objects, and the calls that take them."""

import copy
import pickle

import pytest
import tokenizers

import brisktok
from brisktok import trainers
from tests.training.recipes import LIBRARIES, MODELS, prose, saved, trainer, untrained

MERGING = {
    "min_frequency": 3,
    "limit_alphabet": 50,
    "initial_alphabet": ["é"],
    "continuing_subword_prefix": "++",
    "end_of_word_suffix": '"',
}
OPTIONS = {
    "BpeTrainer": {"vocab_size": 9, "progress_format": "json", "max_token_length": 7, **MERGING},
    "WordPieceTrainer": {"vocab_size": 9, **MERGING},
    "WordLevelTrainer": {"vocab_size": 9, "min_frequency": 3},
    "UnigramTrainer": {
        "vocab_size": 9,
        "initial_alphabet": ["é"],
        "shrinking_factor": 0.5,
        "unk_token": "?",
        "max_piece_length": 4,
        "n_sub_iterations": 3,
        "seed_size": 77,
    },
    "ParityBpeTrainer": {"num_merges": 9, "variant": "window", "alpha": 1.5, **MERGING},
}


def configured(library, name):
    special = [*"abcdef", library.AddedToken("<m>", lstrip=True)]
    cls = getattr(library.trainers, name)
    return cls(special_tokens=special, show_progress=False, **OPTIONS[name])


def attributes(value, like):
    names = (name for name in dir(like) if not name.startswith("_"))
    return {name: repr(getattr(value, name)) for name in names if not callable(getattr(like, name))}


def test_every_trainer_of_the_reference_exists():
    names = {name for name in dir(tokenizers.trainers) if name.endswith("Trainer")}
    assert set(trainers.__all__) == names


@pytest.mark.parametrize("name", OPTIONS)
@pytest.mark.parametrize(
    "make", [configured, lambda library, name: getattr(library.trainers, name)()]
)
def test_attributes_and_descriptions_are_the_references(name, make):
    ours, theirs = (make(library, name) for library in LIBRARIES)
    assert attributes(ours, like=theirs) == attributes(theirs, like=theirs)
    assert (repr(ours), str(ours)) == (repr(theirs), str(theirs))
    if name != "ParityBpeTrainer":  # the reference's state loses its special tokens' flags
        assert ours.__getstate__() == theirs.__getstate__()


@pytest.mark.parametrize("name", OPTIONS)
@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))]
)
def test_copies_are_equal_and_separate(name, clone):
    original = configured(brisktok, name)
    twin = clone(original)
    assert type(twin) is type(original)
    assert attributes(twin, like=original) == attributes(original, like=original)
    twin.special_tokens = []
    assert len(original.special_tokens) == 7


def test_a_pickle_names_the_public_module():
    assert b"cbrisktok.trainers\nBpeTrainer\n" in pickle.dumps(trainers.BpeTrainer(), protocol=0)


@pytest.mark.parametrize(
    ("option", "value", "error"),
    [
        ("vocab_size", -1, OverflowError),
        ("vocab_size", 1.5, TypeError),
        ("special_tokens", "<s>", TypeError),
        ("special_tokens", [1], TypeError),
        ("initial_alphabet", [1], TypeError),
        ("end_of_word_suffix", 1, TypeError),
    ],
)
def test_a_bad_option_is_refused_by_name(option, value, error):
    with pytest.raises(error, match=option):
        trainers.BpeTrainer(**{option: value})
    with pytest.raises(error, match=option):
        setattr(trainers.BpeTrainer(), option, value)


@pytest.mark.parametrize("options", [{"vocabsize": 5}, {"progress_format": "fancy"}])
def test_an_unknown_option_is_ignored_with_a_warning(options):
    with pytest.warns(UserWarning, match="ignoring"):
        assert repr(trainers.BpeTrainer(**options)) == repr(trainers.BpeTrainer())


@pytest.mark.parametrize("model", MODELS)
def test_a_model_gives_its_default_trainer(model):
    ours, theirs = (untrained(library, model).model.get_trainer() for library in LIBRARIES)
    assert repr(ours) == repr(theirs)


def test_training_reaches_the_model_object_and_keeps_its_settings():
    model = brisktok.models.BPE(unk_token="?", fuse_unk=True, continuing_subword_prefix="##")
    tokenizer = brisktok.Tokenizer(model)
    bpe = trainers.BpeTrainer(special_tokens=["?"])
    tokenizer.train_from_iterator(["ab", "ab", "b"], bpe)
    assert (model.token_to_id("ab"), model.continuing_subword_prefix) == (3, None)
    assert tokenizer.encode("abxx").tokens == ["ab", "?"]
    assert bpe.get_word_count() == 2
    tokenizer.train_from_iterator(["xx"], bpe)
    assert tokenizer.encode("abxx").tokens == ["?", "xx"]


def test_a_trainer_for_another_model_is_refused_before_any_text_is_read():
    texts = iter(["a"])
    with pytest.raises(ValueError, match="UnigramTrainer can only train a Unigram"):
        untrained(brisktok, "BPE").train_from_iterator(texts, trainer(brisktok, "Unigram"))
    assert list(texts) == ["a"]


@pytest.mark.parametrize(
    "given", [tokenizers.trainers.BpeTrainer(), trainers.ParityBpeTrainer(), 5]
)
def test_what_is_not_a_trainer_is_refused(given):
    with pytest.raises(TypeError, match="trainer must be"):
        untrained(brisktok, "BPE").train_from_iterator(["a"], given)


@pytest.mark.parametrize(
    ("options", "arguments", "mention"),
    [
        ({}, {"train_iterators": []}, "train_iterators"),
        ({}, {"dev_iterators": [["a"]]}, "dev_iterators"),
        ({}, {"ratio": [1.0]}, "ratio"),
        ({"ratio": [1.0, float("nan")]}, {}, "ratio"),
        ({"variant": "window", "window_size": 0}, {}, "window_size"),
    ],
)
def test_parity_refuses_settings_that_make_no_sense(options, arguments, mention):
    with pytest.raises(ValueError, match=mention):
        trainers.ParityBpeTrainer(**options).train_from_iterator(
            untrained(brisktok, "BPE"), **{"train_iterators": [["a"], ["b"]], **arguments}
        )


@pytest.mark.parametrize("source", ["file", "iterator"])
@pytest.mark.parametrize(
    "name",
    [
        "BertWordPieceTokenizer",
        "ByteLevelBPETokenizer",
        "CharBPETokenizer",
        "SentencePieceBPETokenizer",
        "SentencePieceUnigramTokenizer",
    ],
)
def test_the_ready_made_tokenizers_train_as_the_references_do(name, source, tmp_path):
    texts = prose(0, 1000)
    path = tmp_path / "corpus.txt"
    path.write_text("\n".join(texts), encoding="utf-8")
    ours, theirs = both = [getattr(library, name)() for library in LIBRARIES]
    for tokenizer in both:
        if source == "file":
            tokenizer.train(str(path), vocab_size=400, show_progress=False)
        else:
            tokenizer.train_from_iterator(texts, vocab_size=400, length=len(texts))

    def settings(tokenizer):
        file = saved(tokenizer)
        return {**file, "model": {**file["model"], "vocab": None, "merges": None}}

    assert settings(ours) == settings(theirs)
    assert ours.get_vocab_size() == theirs.get_vocab_size() == 400
    unseen = " ".join(prose(1, 500))
    assert len(ours.encode(unseen)) == pytest.approx(len(theirs.encode(unseen)), rel=0.01)
