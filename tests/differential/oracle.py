"""Asks brisktok and the reference the same questions."""

import json

import numpy
import tokenizers

import brisktok
from tests.support.compare import difference, encoding_difference

REFUSED, PANICKED = "refused", "panicked"
_ALPHABET = set(tokenizers.pre_tokenizers.ByteLevel.alphabet())


def attempt(call, *arguments, **options):
    try:
        return call(*arguments, **options)
    except Exception as error:
        # The reference refuses with a plain Exception. Any other class is a fault.
        if type(error) is not Exception and not isinstance(error, ValueError):
            raise
        return REFUSED
    except BaseException as error:
        if type(error).__name__ != "PanicException":
            raise
        return PANICKED


def load_both(spec):
    text = json.dumps(spec)
    return brisktok.Tokenizer.from_str(text), tokenizers.Tokenizer.from_str(text)


def _outcome_difference(actual, expected, compare):
    """Where the reference panics, any answer or error will do. Elsewhere they must agree."""
    if actual is PANICKED:
        return "brisktok panicked"
    if expected is PANICKED or actual is expected is REFUSED:
        return None
    if actual is REFUSED or expected is REFUSED:
        return f"only {'brisktok' if actual is REFUSED else 'the reference'} raised an error"
    return compare(actual, expected)


def _flat_difference(ours, text, expected, **options):
    """`encode_flat` and `count` never pad, and each runs its own instance of the engine's loop."""
    is_token = numpy.array(expected.attention_mask, bool)
    ids = numpy.array(expected.ids, int)[is_token].tolist()
    offsets = numpy.array(expected.offsets, int).reshape(-1, 2)[is_token]
    if cut := ours.truncation:  # These calls cut only when asked.
        options |= {"truncation": cut["strategy"], "truncation_side": cut["direction"]}
        options |= {"max_length": cut["max_length"], "stride": cut["stride"]}
    with_offsets = ours.encode_flat([text], offsets=True, **options)
    found = {
        "encode_flat": difference(ours.encode_flat([text], **options).ids.tolist(), ids),
        "encode_flat with offsets": difference(with_offsets.ids.tolist(), ids),
        "count": difference(list(ours.count([text], **options)), [len(ids)]),
    }
    if not numpy.array_equal(with_offsets.offsets, offsets):
        found["flat offsets"] = difference(with_offsets.offsets.tolist(), offsets.tolist())
    return next((f"{call} differs {each}" for call, each in found.items() if each), None)


def _misread_ids(reference):
    """Added words that the reference decodes as if they were spelled in the byte-level alphabet."""
    if "ByteLevel" not in repr(reference.decoder):
        return set()
    added = reference.get_added_tokens_decoder()
    outside = (id for id in added if reference.model.id_to_token(id) != added[id].content)
    spelled = {id: set(reference.id_to_token(id)) for id in outside}
    return {id for id, each in spelled.items() if each <= _ALPHABET and max(each, default="") > "~"}


def decode_difference(ours, reference, ids):
    def compare(ids):
        for skip in (False, True):
            texts = (attempt(each.decode, ids, skip) for each in (ours, reference))
            if found := _outcome_difference(*texts, difference):
                return f"decode({ids[:30]}, skip_special_tokens={skip}): {found}"
        return None

    if not compare(ids):
        return None
    misread = _misread_ids(reference)
    return compare([id for id in ids if id not in misread])


def input_difference(ours, reference, inputs, **options):
    """Describes how the two differ on a text, a pair or lists of words. None if they don't."""
    is_words = isinstance(inputs[0], list)

    def compare(actual, expected):
        found = encoding_difference(actual, expected)
        if len(inputs) == 1 and not is_words:
            found = found or _flat_difference(ours, inputs[0], expected, **options)
        return found or decode_difference(ours, reference, expected.ids)

    encodings = [
        attempt(each.encode, *inputs, is_pretokenized=is_words, **options)
        for each in (ours, reference)
    ]
    return _outcome_difference(*encodings, compare)
