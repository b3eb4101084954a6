"""Components written in Python, and the strings that they work on."""

import copy
import random
import threading

import pytest

import brisktok
from tests.api.both import agree, cases, fields, outcome, small_bert
from tests.support import seeds

EDITS = [
    *("nfd()", "nfkd()", "nfc()", "nfkc()", "lowercase()", "uppercase()", "strip()", "lstrip()"),
    *("rstrip()", "prepend('a ')", "append(' ß')", "replace('a', 'the ')", "replace(' ', '')"),
    *("replace(Regex('[ac]+'), 'é')", "filter(str.isascii)", "map(str.swapcase)"),
]
BEHAVIORS = ["removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous"]


def edit(library, text, edits):
    for source in edits:
        eval(f"text.{source}", {"text": text, "Regex": library.Regex})


def stage(**methods):
    return type("Custom", (), {name: staticmethod(each) for name, each in methods.items()})()


def random_text(rng):
    return " ".join(rng.choices(["The", "cats", "café", "ﬁ", "猫", "a,", "ß", ""], k=6))


@agree
@cases(*seeds(40))
def test_custom_normalizers_keep_offsets(library, seed):
    rng = random.Random(seed)
    edits = rng.choices(EDITS, k=3)
    tokenizer = small_bert(library)
    custom = library.normalizers.Normalizer.custom(
        stage(normalize=lambda text: edit(library, text, edits))
    )
    tokenizer.normalizer = library.normalizers.Sequence([library.normalizers.NFC(), custom])
    yield edits, fields(tokenizer.encode(f"{random_text(rng)}[SEP]{random_text(rng)}"))


@agree
@cases(*seeds(40))
def test_custom_pre_tokenizers_keep_offsets(library, seed):
    rng = random.Random(seed)
    edits, behavior = rng.choices(EDITS, k=2), rng.choice(BEHAVIORS)

    def pre_tokenize(pieces):
        pieces.split(lambda _, text: text.split(library.Regex("[ t]"), behavior))
        pieces.split(lambda _, text: [text[:2], text[2:]] if len(str(text)) > 3 else [text])
        for source in edits:
            pieces.normalize(lambda text, source=source: edit(library, text, [source]))
            pieces.split(lambda _, text: [text])  # drops the pieces that the edit emptied

    tokenizer = small_bert(library)
    custom = library.pre_tokenizers.PreTokenizer.custom(stage(pre_tokenize=pre_tokenize))
    tokenizer.pre_tokenizer = library.pre_tokenizers.Sequence(
        [library.pre_tokenizers.Punctuation(), custom]
    )
    yield edits, fields(tokenizer.encode(f"{random_text(rng)}[SEP]{random_text(rng)}"))


@agree
def test_slices_of_a_normalized_string(library):
    text = library.NormalizedString("Café ﬁn")
    text.nfkd()
    for which in (0, 4, 99, -99, (1, 6), (3, 99), (2, 2), slice(2, None), slice(0, 0)):
        yield which, outcome(lambda which=which: repr(text[which]))
    text.clear()
    yield repr(text), outcome(text.map, 1), outcome(text.split, " ", "nothing")


def test_slices_count_characters_from_the_end_too():
    text = brisktok.NormalizedString("猫 café")
    assert (str(text[-1]), str(text[-4:]), text[5, 2]) == ("é", "café", None)


@agree
@cases(*BEHAVIORS)
def test_an_empty_pattern_matches_nowhere(library, behavior):
    text = library.NormalizedString("ab")
    yield [str(piece) for piece in text.split("", behavior)]
    text.replace("", "x")
    yield text.normalized


def test_text_put_in_an_emptied_piece_points_at_that_piece():
    def pre_tokenize(pieces):
        pieces.split(lambda _, text: text.split(" ", "removed"))
        pieces.normalize(lambda text: (text.replace("x", ""), text.append("s")))

    custom = brisktok.pre_tokenizers.PreTokenizer.custom(stage(pre_tokenize=pre_tokenize))
    assert custom.pre_tokenize_str("cat xx") == [("cats", (0, 3)), ("s", (4, 5))]


@agree
def test_a_pipeline_run_by_hand(library):
    pieces = library.PreTokenizedString("The cafés, 猫 sat")
    pieces.normalize(library.normalizers.Lowercase().normalize)
    library.pre_tokenizers.BertPreTokenizer().pre_tokenize(pieces)
    yield pieces.get_splits(), pieces.get_splits(offset_type="byte")
    yield pieces.get_splits("normalized", "byte"), outcome(pieces.to_encoding)
    pieces.tokenize(small_bert(library).model.tokenize)
    yield [[token.as_tuple() for token in tokens] for _, _, tokens in pieces.get_splits()]
    yield fields(pieces.to_encoding()), fields(pieces.to_encoding(1, 7))


@agree
def test_a_custom_decoder(library):
    tokenizer = small_bert(library)
    tokenizer.decoder = library.decoders.Decoder.custom(
        stage(decode_chain=lambda tokens: [f"<{token}>" for token in tokens])
    )
    yield tokenizer.decode([2, 4, 5]), tokenizer.decode_batch([[4], []]), outcome(tokenizer.to_str)
    yield type(tokenizer.decoder).__name__


def test_an_error_in_a_custom_component_keeps_its_cause():
    tokenizer = small_bert()
    tokenizer.normalizer = brisktok.normalizers.Normalizer.custom(stage(normalize=lambda _: 1 / 0))
    with pytest.raises(RuntimeError, match="custom normalizer raised ZeroDivisionError") as caught:
        tokenizer.encode_batch(["a"])
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_a_custom_pre_tokenizer_cannot_make_tokens():
    custom = stage(pre_tokenize=lambda pieces: pieces.tokenize(lambda _: []))
    with pytest.raises(RuntimeError, match="only the model makes tokens"):
        brisktok.pre_tokenizers.PreTokenizer.custom(custom).pre_tokenize_str("a")


def test_custom_components_run_once_and_on_many_threads():
    calls = []
    tokenizer = small_bert()
    tokenizer.normalizer = brisktok.normalizers.Normalizer.custom(stage(normalize=calls.append))
    calls.clear()
    assert tokenizer.encode("the cat").offsets == [(0, 0), (0, 3), (4, 7), (0, 0)]
    assert len(calls) == 1
    counts = []

    def work():
        counts.append(copy.copy(tokenizer).count(["the cat " * 100] * 100).sum())
        counts.append(len(tokenizer.encode("the cat " * 10_099 + "the cat").ids) - 2)

    threads = [threading.Thread(target=work, daemon=True) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(60)
    assert counts == [20_200] * 6
