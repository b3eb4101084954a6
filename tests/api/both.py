"""Running one piece of code on brisktok and on the reference."""

import pytest
import tokenizers

import brisktok

FIELDS = (
    "ids",
    "type_ids",
    "tokens",
    "offsets",
    "word_ids",
    "sequence_ids",
    "n_sequences",
    "attention_mask",
    "special_tokens_mask",
)
WORDS = "[PAD] [UNK] [CLS] [SEP] the cat sat on a mat ##s . , café 猫 The"
VOCAB = {word: id for id, word in enumerate(WORDS.split())}


def agree(program):
    """Turns `program(library, ...)` into a test that both libraries give the same result.

    A program that yields is compared step by step.
    """

    def test(case):
        expected, actual = (list(program(library, *case)) for library in (tokenizers, brisktok))
        assert expected
        assert actual == expected

    cases = getattr(program, "cases", [()])
    return pytest.mark.parametrize("case", cases, ids=lambda case: ascii(case)[:70])(test)


def cases(*arguments):
    def mark(program):
        program.cases = [each if isinstance(each, tuple) else (each,) for each in arguments]
        return program

    return mark


def fields(encoding):
    own = {field: getattr(encoding, field) for field in FIELDS}
    return {**own, "overflowing": [fields(window) for window in encoding.overflowing]}


def outcome(call, *arguments, **options):
    """The result, or the kind of refusal. Any other error is a fault, and fails the test."""
    try:
        return call(*arguments, **options)
    except Exception as error:
        # Only the reference raises a plain Exception, and it does so for a bad value.
        if type(error) is Exception:
            return ValueError
        for kind in (TypeError, OverflowError, IndexError, ValueError):
            if isinstance(error, kind):
                return kind
        raise


def small_bert(library=brisktok):
    tokenizer = library.Tokenizer(library.models.WordPiece(VOCAB))
    tokenizer.add_special_tokens(WORDS.split()[:4])
    tokenizer.normalizer = library.normalizers.BertNormalizer(strip_accents=False)
    tokenizer.pre_tokenizer = library.pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = library.processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer.decoder = library.decoders.WordPiece()
    return tokenizer
