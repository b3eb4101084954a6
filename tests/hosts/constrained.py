"""Constrained decoding with a model that picks at random among the tokens that a grammar allows."""

import random
import sys
from unittest import mock

import numpy

import brisktok
from brisktok import grammars

PATTERN = r'\{"name": "[a-z]{2,6} [a-z]{2,4}", "age": [1-9][0-9]\}'
WITH_BYTES = PATTERN + "\n(猫|🦊){2}"
# For vocabularies that put a space before every word.
WORDS = r"( [a-z]{2,6}){2} [1-9][0-9]"
SPARE_LOGITS = 70


def _xgrammar(tok, pattern, size):
    import tvm_ffi  # noqa: F401, which looks for the real torch

    # xgrammar imports these for helpers that aren't used here, and torch takes gigabytes.
    for name in ("torch", "transformers"):
        sys.modules.setdefault(name, mock.MagicMock())
    import xgrammar

    compiler = xgrammar.GrammarCompiler(grammars.for_xgrammar(tok, size))
    matcher = xgrammar.GrammarMatcher(compiler.compile_regex(pattern))
    return matcher, size, matcher.fill_next_token_bitmask, matcher.accept_token


def _llguidance(tok, pattern, size):
    import llguidance.numpy

    grammar = llguidance.LLMatcher.grammar_from_regex(pattern)
    vocabulary = grammars.for_llguidance(tok, size)
    matcher = llguidance.LLMatcher(vocabulary, grammar)
    fill = llguidance.numpy.fill_next_token_bitmask
    return matcher, vocabulary.vocab_size, lambda mask: fill(matcher, mask), matcher.consume_token


ENGINES = {"xgrammar": _xgrammar, "llguidance": _llguidance}


def generate(path, pattern):
    """Some texts for each engine, as `decode` gives them, special tokens and all."""
    tok = brisktok.load(path)
    size = len(tok.vocab_bytes()) + SPARE_LOGITS
    stops = tok.metadata.stop_ids or [tok.token_to_id(tok.metadata.sep_token)]
    rng = random.Random(0)
    texts = {}
    for name, start in ENGINES.items():
        matcher, width, fill, accept = start(tok, pattern, size)
        texts[name] = []
        for _ in range(4):
            matcher.reset()
            ids = []
            while not ids or ids[-1] not in stops:
                mask = numpy.zeros((1, (width + 31) // 32), numpy.int32)
                fill(mask)
                allowed = numpy.unpackbits(mask.view(numpy.uint8), bitorder="little")[:size]
                ids.append(int(rng.choice(numpy.flatnonzero(allowed))))
                assert tok.id_to_token(ids[-1]) is not None and accept(ids[-1]), (name, ids)
            texts[name].append(tok.decode(ids[:-1], skip_special_tokens=False))
    return texts
