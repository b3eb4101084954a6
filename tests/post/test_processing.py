"""Post-processors, truncation, padding and Encoding's own methods, against the reference."""

import json
import pickle
import random

import pytest
import tokenizers

import brisktok
from tests.post import settings
from tests.support import assert_same_encoding, seeds

ROUNDS = 150
BERT = {"type": "BertProcessing", "sep": ["[SEP]", 11], "cls": ["[CLS]", 10]}


def on_both(call, ours, reference):
    """Both results. If the reference raises or panics, we must raise, and there are none."""
    try:
        expected = call(reference)
    except BaseException as error:
        if type(error).__name__ not in ("Exception", "ValueError", "PanicException"):
            raise
        with pytest.raises(ValueError, match=r"Truncation error|stride"):
            call(ours)
        return None
    return call(ours), expected


def random_tokenizers(rng):
    pair = settings.both_tokenizers(settings.random_processor(rng))
    assert len({tok.num_special_tokens_to_add(False) for tok in pair}) == 1
    assert len({tok.num_special_tokens_to_add(True) for tok in pair}) == 1
    if rng.random() < 0.7:
        least = max(pair[1].num_special_tokens_to_add(is_pair) for is_pair in (False, True))
        truncation = settings.random_truncation(rng, least)
        on_both(lambda tok: tok.enable_truncation(**truncation), *pair)
    if settings.flip(rng):
        padding = settings.random_padding(rng)
        on_both(lambda tok: tok.enable_padding(**padding), *pair)
    return pair


def state(encoding):
    fields = json.loads(encoding.__getstate__())

    def without_version(fields):
        fields.pop("version", None)
        for window in fields["overflowing"]:
            without_version(window)
        return fields

    return without_version(fields)


def assert_same_mappings(ours, expected, context):
    ranges = [range(r["start"], r["end"]) for r in state(expected)["sequence_ranges"].values()]
    # Where ranges overlap, the reference answers in the order of a hash table.
    is_ambiguous = sum(map(len, ranges)) != len({token for r in ranges for token in r})
    for at in range(len(expected) + 2):
        calls = [("token_to_chars", at), ("token_to_word", at)]
        calls += [] if is_ambiguous else [("token_to_sequence", at)]
        for name in ("word_to_tokens", "word_to_chars", "char_to_token", "char_to_word"):
            calls += [(name, at, sequence) for sequence in range(3)]
        for name, *args in calls:
            assert getattr(ours, name)(*args) == getattr(expected, name)(*args), (name, context)


def check_batch(rng):
    ours, reference = random_tokenizers(rng)
    options = {"is_pretokenized": rng.random() < 0.2, "add_special_tokens": rng.random() < 0.8}
    inputs = [settings.random_input(rng, options["is_pretokenized"]) for _ in range(2)]
    context = (reference.to_str(), inputs, options)
    if results := on_both(lambda tok: tok.encode_batch(inputs, **options), ours, reference):
        for actual, expected in zip(*results, strict=True):
            assert_same_encoding(actual, expected, context)
            assert state(actual) == state(expected), context
        assert_same_mappings(actual, expected, context)
    sequences = inputs[0] if isinstance(inputs[0], tuple) else inputs[:1]
    if results := on_both(lambda tok: tok.encode(*sequences, **options), ours, reference):
        assert_same_encoding(*results, context)


def check_edits(rng):
    ours, reference = random_tokenizers(rng)
    texts = [settings.random_text(rng) for _ in range(2)]
    cut = (rng.randrange(2, 9) * (rng.random() < 0.9), rng.randrange(2))
    side, pad = rng.choice(["left", "right"]), settings.random_pad_token(rng)
    length, sequence, flag = rng.randrange(12), rng.randrange(3), settings.flip(rng)
    edits = rng.sample(["truncate", "pad", "sequence", "merge", "post_process", "process"], 3)

    def edit(tok):
        first, second = (tok.encode(text, add_special_tokens=False) for text in texts)
        for name in edits:
            # Each join multiplies the windows, and the reference has no limit on them.
            if sum(part.__getstate__().count(b'"ids"') for part in (first, second)) > 8:
                break
            if name == "truncate":
                first.truncate(*cut, direction=side)
            elif name == "pad":
                first.pad(length, **pad)
            elif name == "sequence":
                first.set_sequence_id(sequence)
            elif name == "merge":
                first = type(first).merge([first, second], growing_offsets=flag)
            elif name == "post_process":
                first = tok.post_process(first, None if flag else second)
            elif tok.post_processor is not None:
                first = tok.post_processor.process(first, add_special_tokens=flag)
        return first

    if results := on_both(edit, ours, reference):
        assert state(results[0]) == state(results[1]), (reference.to_str(), texts, edits)


@pytest.mark.parametrize("check", [check_batch, check_edits])
@pytest.mark.parametrize("seed", seeds(4))
def test_random_settings_match_the_reference(check, seed):
    rng = random.Random(seed)
    for _ in range(ROUNDS):
        check(rng)


def test_saved_encodings_pass_between_the_libraries():
    ours, reference = settings.both_tokenizers(BERT)
    on_both(lambda tok: tok.enable_truncation(6), ours, reference)
    actual, expected = on_both(lambda tok: tok.encode("a bb a", "Ġc eĠ a"), ours, reference)
    assert_same_encoding(pickle.loads(pickle.dumps(actual)), expected)
    for blank, saved in [(brisktok.Encoding(), expected), (tokenizers.Encoding(), actual)]:
        blank.__setstate__(saved.__getstate__())
        assert_same_encoding(blank, expected)


def test_max_length_below_the_special_tokens_is_an_error():
    tok, _ = settings.both_tokenizers(BERT)
    tok.enable_truncation(1)
    assert tok.encode("bb a", add_special_tokens=False).ids == [1]
    with pytest.raises(ValueError, match="max_length 1 is less than the 2 special tokens"):
        tok.encode("bb a")


def test_a_stride_that_fills_the_window_is_an_error_naming_the_row():
    tok, _ = settings.both_tokenizers(BERT)
    tok.enable_truncation(4, stride=2)
    with pytest.raises(ValueError, match=r"row 1: .*stride 2 must be less than the 2 tokens"):
        tok.encode_batch(["a", "a a a"])


def test_a_template_after_a_template_is_an_error():
    pieces = [{"SpecialToken": {"id": "one", "type_id": 0}}] * 2
    pieces.append({"Sequence": {"id": "A", "type_id": 0}})
    template = {**settings.random_template(random.Random(0)), "single": pieces}
    tok, _ = settings.both_tokenizers({"type": "Sequence", "processors": [template, template]})
    with pytest.raises(ValueError, match="combine them into one template"):
        tok.encode("a")


def test_overflow_past_the_limit_is_refused_only_when_read():
    tok, _ = settings.both_tokenizers(BERT)
    tok.enable_truncation(5)
    encoding = tok.encode("a " * 3000, "bb " * 3000)
    assert encoding.offsets == [(0, 0), (0, 1), (0, 0), (0, 2), (0, 0)]
    with pytest.raises(ValueError, match="overflow is past the limit"):
        _ = encoding.overflowing


def test_padding_past_the_limit_is_refused():
    tok, _ = settings.both_tokenizers(None)
    with pytest.raises(ValueError, match="past the limit"):
        tok.encode("a").pad(1 << 40)
    with pytest.raises(ValueError, match="past the limit"):
        tok.encode_padded(["a"] * 1000, padding="max_length", max_length=1 << 24)
