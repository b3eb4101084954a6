"""Goes through the unsafe code that needs Python, briefly enough to run under valgrind."""

import os
from contextlib import suppress

import brisktok

# Arrow's own allocator would hide a read past a buffer's end.
os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"

LETTERS = "aé中😀"
LENGTHS = [*range(70), 127, 128, 129, 511, 512, 513]
# Each of Python's four kinds of string, ending at each place in a vector.
TEXTS = [(f"{letter}b " * length)[:length] for letter in LETTERS for length in LENGTHS]


def strings(tokenizer, expected):
    assert [tokenizer.encode(text).ids for text in TEXTS] == expected
    # Only the encodings keep these strings alive, and they read them late.
    encodings = tokenizer.encode_batch([text + " a" for text in TEXTS])
    assert [encoding.offsets[-1][1] for encoding in encodings] == [len(t) + 2 for t in TEXTS]
    assert list(tokenizer.count(TEXTS * 4)) == list(map(len, expected)) * 4


def lists(tokenizer, expected):
    assert tokenizer.decode_batch(expected) == TEXTS
    for odd in True, -1, 2**32, 2**80, "a", None:
        with suppress(TypeError, OverflowError):
            tokenizer.decode([1, odd, 2])


def arrow(tokenizer, expected):
    import pyarrow as pa

    for kind in pa.string(), pa.large_string(), pa.string_view(), pa.dictionary("int16", "string"):
        padded = pa.array([None, "x", None, *TEXTS[:50]], kind)
        column = pa.chunked_array([padded[3:], pa.array([], kind), pa.array(TEXTS[50:], kind)])
        assert list(tokenizer.count(padded[3:])) == list(map(len, expected[:50]))
        # The array outlives the result that it was made from.
        assert pa.array(tokenizer.encode_flat(column)).to_pylist() == expected
        with suppress(ValueError):
            tokenizer.count(padded)


def fork(tokenizer, expected):
    brisktok.Regex("a+")
    if not (child := os.fork()):
        brisktok.Regex("b+")
        os._exit(tokenizer.encode(TEXTS[9]).ids != expected[9])
    assert os.waitpid(child, 0)[1] == 0


def main():
    alphabet = sorted(brisktok.pre_tokenizers.ByteLevel.alphabet())
    vocab = {token: id for id, token in enumerate([*alphabet, "ab", "Ġab"])}
    tokenizer = brisktok.Tokenizer(brisktok.models.BPE(vocab, [("a", "b"), ("Ġ", "ab")]))
    tokenizer.pre_tokenizer = brisktok.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = brisktok.decoders.ByteLevel()
    expected = [encoding.ids for encoding in tokenizer.encode_batch(TEXTS)]
    for part in strings, lists, fork, arrow:
        part(tokenizer, expected)
        print(part.__name__, "done", flush=True)


if __name__ == "__main__":
    main()
