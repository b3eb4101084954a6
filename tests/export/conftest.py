"""A tiny tokenizer of each family, to vary one component at a time."""

import pytest

import brisktok
from brisktok import decoders, models, normalizers, pre_tokenizers


@pytest.fixture
def byte_level():
    tokens = [*sorted(pre_tokenizers.ByteLevel.alphabet()), "ab", "Ġab", "abc"]
    vocab = {token: id for id, token in enumerate(tokens)}
    tokenizer = brisktok.Tokenizer(models.BPE(vocab, [("a", "b"), ("Ġ", "ab"), ("ab", "c")]))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(["<|endoftext|>"])
    return tokenizer


@pytest.fixture
def marked():
    bytes_ = [f"<0x{byte:02X}>" for byte in range(256)]
    tokens = ["<unk>", *bytes_, "▁", "a", "b", "ab", "▁ab"]
    vocab = {token: id for id, token in enumerate(tokens)}
    model = models.BPE(vocab, [("a", "b"), ("▁", "ab")], unk_token="<unk>", byte_fallback=True)
    tokenizer = brisktok.Tokenizer(model)
    steps = [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
    tokenizer.normalizer = normalizers.Sequence(steps)
    tokenizer.add_special_tokens(["<unk>", "</s>"])
    return tokenizer
