"""Decoders and streams, against the reference."""

import itertools
import json
import random

import pytest
import tokenizers

import brisktok
from brisktok import decoders
from tests.support import assert_same, hard_texts, seeds, tokenizer_path

BYTES = ["<0xE4>", "<0xB8>", "<0x80>", "<0xFF>", "<0x41>", "<0x+a>", "<0x4>", "ä", "¸", "Ģ", "ÿ"]
TEXTS = ["a", "▁b", "▁▁c▁", "##d", "##", ".", "'s", "n't", "do not", "' x", "e</w>", "</w>f", "Ġg"]
TOKENS = [*BYTES, *TEXTS, "▁", "|", "<pad>", "h<pad>", "一 ?", "▁a▁token▁of▁many▁more▁bytes", "<s>"]


def random_decoder(rng):
    cleanup = rng.random() < 0.5
    pattern = rng.choice([{"String": "▁"}, {"String": ""}, {"Regex": "^.|a*"}, {"Regex": r"\s+"}])
    scheme = rng.choice(["always", "first", "never"])
    choices = [
        {"type": "ByteLevel", "add_prefix_space": True, "trim_offsets": True},
        {"type": "ByteFallback"},
        {"type": "Fuse"},
        {"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme},
        {"type": "WordPiece", "prefix": rng.choice(["##", "##", ""]), "cleanup": cleanup},
        {"type": "BPEDecoder", "suffix": rng.choice(["</w>", "</w>", ""])},
        {"type": "CTC", "pad_token": "<pad>", "word_delimiter_token": "|", "cleanup": cleanup},
        {"type": "Replace", "pattern": pattern, "content": rng.choice([" ", ""])},
        # A `stop` makes the reference panic on short tokens, so it has a test of its own.
        {"type": "Strip", "content": rng.choice("▁ "), "start": rng.randrange(3), "stop": 0},
    ]
    steps = rng.choices(choices, k=rng.randrange(5))
    return steps[0] if len(steps) == 1 else {"type": "Sequence", "decoders": steps}


def both_tokenizers(decoder):
    model = {"type": "WordLevel", "vocab": {t: i for i, t in enumerate(TOKENS)}, "unk_token": "a"}
    text = json.dumps({"model": model, "decoder": decoder})
    pair = brisktok.Tokenizer.from_str(text), tokenizers.Tokenizer.from_str(text)
    for tok in pair:
        tok.add_special_tokens(["<s>", "<extra>"])
        tok.add_tokens(["two words"])
    return pair


def random_ids(rng):
    groups = [[0, 1, 2], [7, 8, 9], *([index] for index in range(len(TOKENS) + 3))]
    return [index for group in rng.choices(groups, k=rng.randrange(8)) for index in group]


@pytest.mark.parametrize("seed", seeds(4))
def test_random_decoders_match_the_reference(seed):
    rng = random.Random(seed)
    for number in range(120):
        decoder = random_decoder(rng) if number else None
        ours, reference = both_tokenizers(decoder)
        for _ in range(25):
            ids, skip = random_ids(rng), rng.random() < 0.5
            assert ours.decode(ids, skip) == reference.decode(ids, skip), (decoder, ids)
        if decoder:
            tokens = [*rng.choices(TOKENS, k=5), ""]
            assert ours.decoder.decode(tokens) == reference.decoder.decode(tokens), decoder


def test_strip_takes_from_both_ends():
    tokens = ["__a___", "_bb_", "ccc", "___"]
    expected = tokenizers.decoders.Strip("_", 1, 2).decode(tokens)
    assert brisktok.decoders.Strip("_", 1, 2).decode(tokens) == expected == "_a_bbccc"


@pytest.mark.parametrize("word", ["Gemüse", "Ġé", "naïve café", "¿", "Ça"])
@pytest.mark.parametrize("rows", [1, 5000], ids=["chain", "table"])
def test_added_words_decode_as_written(word, rows):
    tok = brisktok.Tokenizer.from_file(tokenizer_path("gpt2"))
    was_known = tok.token_to_id(word) is not None
    before = tok.decode([tok.token_to_id(word)]) if was_known else word
    tok.add_tokens([word])
    ids = tok.encode(f"Obst und {word}!").ids
    assert tok.decode(ids * rows) == f"Obst und {before}!" * rows
    assert (
        "".join(filter(None, chunks(brisktok, tok, [*ids, 0], [], True))) == f"Obst und {before}!!"
    )


def test_the_stream_error_that_vllm_recovers_from():
    tok = brisktok.Tokenizer(brisktok.models.WordLevel({"a": 0, " ": 1, ".": 2}, unk_token="a"))
    tok.decoder = decoders.Sequence([decoders.Fuse(), decoders.Replace(" .", "..")])
    with pytest.raises(ValueError, match="^Invalid prefix encountered"):
        chunks(brisktok, tok, range(3), [], True)


def chunks(library, tok, steps, prompt, skip):
    stream = library.decoders.DecodeStream(ids=prompt, skip_special_tokens=skip)
    return [stream.step(tok, step) for step in steps]


@pytest.mark.parametrize("seed", seeds(2))
def test_random_streams_match_the_reference(seed):
    """On whole characters, and wherever the reference can stream the decoder at all."""
    rng = random.Random(seed)
    ids = [TOKENS.index(token) for token in TEXTS] + list(range(len(TOKENS) - 7, len(TOKENS) + 3))
    compared = 0
    for _ in range(300):
        decoder = random_decoder(rng)
        ours, reference = both_tokenizers(decoder)
        prompt, skip = rng.choices(ids, k=rng.randrange(4)), rng.random() < 0.5
        steps = [rng.choices(ids, k=rng.choice([1, 1, 1, 0, 3])) for _ in range(12)]
        try:
            expected = chunks(tokenizers, reference, steps, prompt, skip)
        except Exception as error:
            assert "Invalid prefix" in str(error)
            continue
        actual = chunks(brisktok, ours, steps, prompt, skip)
        if actual != expected:
            # The reference may lose a space after a token that is only one.
            whole = reference.decode([*prompt, *itertools.chain(*steps)], skip)
            before = reference.decode(prompt, skip)
            joined = [before + "".join(filter(None, each)) for each in (actual, expected)]
            assert joined[0] == whole != joined[1], (decoder, prompt, steps)
        compared += 1
    assert compared > 200


def test_real_tokenizers_decode_any_ids(ours, reference):
    rng = random.Random(0)
    size = reference.get_vocab_size()
    rows = [range(size + 5), *(rng.choices(range(400), k=rng.randrange(6)) for _ in range(300))]
    rows = [list(row) for row in rows]
    for skip in (False, True):
        actual, expected = (tok.decode_batch(rows, skip) for tok in (ours, reference))
        for row, text, expected_text in zip(rows, actual, expected, strict=True):
            assert_same(text, expected_text, row[:10])


def test_real_tokenizers_stream_as_the_reference_does(ours, reference):
    rng = random.Random(0)
    for text in hard_texts(0, 40, fragments=8):
        ids, skip = reference.encode(text).ids, rng.random() < 0.5
        whole = reference.decode(ids, skip)
        assert_same("".join(filter(None, chunks(brisktok, ours, ids, [], skip))), whole, text)
        cut = rng.randint(0, len(ids))
        # The reference withholds a U+FFFD, and repeats a prompt that ends inside a character.
        if "\N{REPLACEMENT CHARACTER}" not in whole + reference.decode(ids[:cut], skip):
            actual = chunks(brisktok, ours, ids[cut:], ids[:cut], skip)
            assert_same(actual, chunks(tokenizers, reference, ids[cut:], ids[:cut], skip), text)
