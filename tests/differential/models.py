"""Small random models, grown from the words that a pipeline really makes."""

import itertools

from .components import flags, part

SPECIAL = ["<unk>", "<s>", "</s>"]
BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]


def _numbered(rng, tokens):
    tokens = [token for token in dict.fromkeys(tokens) if token not in SPECIAL]
    if rng.random() < 0.5:
        rng.shuffle(tokens)
    return {token: id for id, token in enumerate(SPECIAL + tokens)}


def _most_of(rng, items):
    """Usually all of them. What is missing takes the paths for unknown characters."""
    share = rng.choice([1, 1, 1, 0.97, 0.8])
    return [item for item in items if rng.random() < share]


def _substrings(rng, words, count):
    for word in rng.choices(words, k=count):
        start = rng.choice([0, rng.randrange(len(word))])
        yield word[start : start + rng.choice([2, 2, 3, 4, 8, 20])]


def _merges(rng, rows, vocab, prefix):
    """Joins random neighbours in rows of symbols, adding each result to `vocab`."""
    merges = []
    for _ in range(rng.choice([5, 40, 150])):
        pairs = list(itertools.pairwise(rng.choice(rows)))
        if not pairs or not all(map(vocab.__contains__, pair := rng.choice(pairs))):
            continue
        joined = pair[0] + pair[1].removeprefix(prefix)
        merges.append(list(pair))
        vocab[joined] = None
        for row in (row for row in rows if pair[0] in row):
            for at in range(len(row) - 1):
                if tuple(row[at : at + 2]) == pair:
                    row[at : at + 2] = [joined]
    # Real files have these faults too, and each rules a shortcut out.
    if rng.random() < 0.15:
        rng.shuffle(merges)
    if merges and rng.random() < 0.15:
        merges += rng.choices(merges, k=3)
    return merges


def bpe(rng, words, alphabet, affixes):
    prefix, suffix = affixes
    rows = [[word[0], *(prefix + char for char in word[1:])] for word in words]
    for row in rows:
        row[-1] += suffix
    forms = itertools.product(["", prefix], alphabet, ["", suffix])
    vocab = dict.fromkeys(_most_of(rng, dict.fromkeys(map("".join, forms))))
    merges = _merges(rng, rows, vocab, prefix)
    chosen = flags(rng, "fuse_unk", "byte_fallback", "ignore_merges")
    fallback = _most_of(rng, BYTE_TOKENS) if chosen["byte_fallback"] else []
    unreachable = [*rng.choices(words, k=3), *_substrings(rng, words, 3)] * rng.randint(0, 1)
    return part(
        "BPE",
        vocab=_numbered(rng, [*vocab, *fallback, *unreachable]),
        merges=merges,
        unk_token=rng.choice(["<unk>", "<unk>", None]),
        continuing_subword_prefix=prefix or None,
        end_of_word_suffix=suffix or None,
        **chosen,
    )


def unigram(rng, words, alphabet, affixes):
    # Whole numbers tie exactly. Tenths tie or not according to the order of the sum.
    step = rng.choice([1, 0.1, 0.1, 1e-13])
    byte_fallback = rng.random() < 0.3
    pieces = [*SPECIAL, *_most_of(rng, alphabet), *_substrings(rng, words, rng.choice([10, 150]))]
    if rng.random() < 0.8:
        pieces = list(dict.fromkeys(pieces))
    pieces += _most_of(rng, BYTE_TOKENS) if byte_fallback else []
    vocab = [[piece, -round(rng.uniform(0, 8) / step) * step] for piece in pieces]
    unk_id = rng.choice([0] * 15 + [None])
    return part("Unigram", vocab=vocab, unk_id=unk_id, byte_fallback=byte_fallback)


def wordpiece(rng, words, alphabet, affixes):
    prefix = rng.choice(["##", "##", "##", "", "▁"])
    pieces = [*alphabet, *_substrings(rng, words, 60)]
    return part(
        "WordPiece",
        vocab=_numbered(rng, _most_of(rng, [*pieces, *(prefix + piece for piece in pieces)])),
        unk_token="<unk>",
        continuing_subword_prefix=prefix,
        max_input_chars_per_word=rng.choice([100, 100, 100, 12, 3, 0]),
    )


def word_level(rng, words, alphabet, affixes):
    return part("WordLevel", vocab=_numbered(rng, _most_of(rng, words)), unk_token="<unk>")


MODELS = {"BPE": bpe, "Unigram": unigram, "WordPiece": wordpiece, "WordLevel": word_level}
