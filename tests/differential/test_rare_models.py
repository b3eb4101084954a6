"""Models that random generation seldom makes, against the reference."""

import json

import pytest
import tokenizers

import brisktok

BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
MERGES_MAKE_ANOTHER_TOKEN = {
    "suffix": (BYTE_LEVEL, ["a", "b</w>"], {"end_of_word_suffix": "</w>"}),
    "fallback": ({"type": "WhitespaceSplit"}, ["a", "<0x62>"], {"byte_fallback": True}),
}


@pytest.mark.parametrize("case", MERGES_MAKE_ANOTHER_TOKEN)
def test_ignore_merges_prefers_the_word_to_what_the_merges_make(case):
    pre_tokenizer, merge, settings = MERGES_MAKE_ANOTHER_TOKEN[case]
    vocab = {token: id for id, token in enumerate(["ab", *merge, "".join(merge)])}
    model = {"type": "BPE", "vocab": vocab, "merges": [merge], "ignore_merges": True, **settings}
    text = json.dumps({"version": "1.0", "pre_tokenizer": pre_tokenizer, "model": model})
    for library in tokenizers, brisktok:
        assert library.Tokenizer.from_str(text).encode("ab").ids == [0]
