"""Seeded text that is hard to tokenize."""

# ruff: noqa: SIM905

import os
import random
import string

_SPACES = [" "] * 12 + ["  ", "   ", "\n", "\n\n", "\r\n", "\r", "\t", " \n", "\n ", "\x0b", "\x0c"]
_ODD_SPACES = "\x1c\x1f\x85\xa0\u1680\u180e\u2003\u2009\u200b\u2028\u2029\u202f\u3000\ufeff"
_WORDS = (
    "the The THE a I of and token Tokenizer camelCase HTTPServer snake_case naïve cafe\u0301 "
    "İstanbul STRAẞE straße ΟΔΟΣ ǅungla ﬁnal Привет مرحبا नमस्ते สวัสดี 你好 世界 東京タワー "
    "こんにちは 한국어 \u1112\u1161\u11ab ｆｕｌｌ ｶﾞ ½ x² Ⅷ ㍿ \ufdfa "
    "3.14 1,000 2024 1234567 ٣٤٥ http://a.b/c?d=e"
).split()
_JOINTS = (
    "'s 't 're 've 'm 'll 'd 'S 'LL 'ſ ’s ' '' `` . , ... !? - -- ------- / // _ __ # ## ( ) {} "
    '[ ] < > </ >▁</ " \\ $ + = @ ▁ ▁▁ Ġ Ċ </w> <0x41> <unk> [UNK] <s> </s> 。 、 「 ー ・ … — ¨ ´'
).split()
_EMOJI = "😀 👍🏽 👨\u200d👩\u200d👧 🇯🇵 ❤\ufe0f 1\ufe0f\u20e3 🫨".split()
_INVISIBLE = (
    "\x00\x01\x16\x7f\x9f\xad\u200c\u200d\u200e\u2060\ufe0f\ufffd\ue000\U000e0001\U0010ffff"
)
_MARKS = "\u0300\u0301\u0308\u0323\u0327\u0338\u0345\u05b0\u093c\u093e\u094d\u0e31\u20dd\u3099"
_BLOCKS = (
    (0x20, 0x7E),
    (0xA0, 0x24F),
    (0x250, 0x36F),
    (0x370, 0x52F),
    (0x590, 0x6FF),
    (0x900, 0xEFF),
    (0x1100, 0x11FF),
    (0x1E00, 0x1FFF),
    (0x2000, 0x2BFF),
    (0x3000, 0x33FF),
    (0x4E00, 0x4FFF),
    (0x4E00, 0x9FFF),
    (0xAC00, 0xD7A3),
    (0xF900, 0xFFFF),
    (0x10000, 0x1FAFF),
    (0x2B800, 0x2B930),
    (0xE000, 0x10FFFF),
)


def seeds(count):
    """`count` seeds, times BRISKTOK_SEED_SCALE, starting at BRISKTOK_FIRST_SEED."""
    first = int(os.environ.get("BRISKTOK_FIRST_SEED", "0"))
    scale = float(os.environ.get("BRISKTOK_SEED_SCALE", "1"))
    return range(first, first + max(1, round(count * scale)))


def _from_block(rng):
    low, high = rng.choice(_BLOCKS)
    return "".join(chr(rng.randint(low, high)) for _ in range(rng.randint(1, 5)))


_MAKERS = (
    lambda rng: rng.choice(_SPACES),
    lambda rng: rng.choice(_SPACES),
    lambda rng: " " + rng.choice(_WORDS),
    lambda rng: rng.choice(_WORDS),
    lambda rng: rng.choice(_JOINTS),
    lambda rng: rng.choice(_ODD_SPACES),
    lambda rng: rng.choice(_EMOJI),
    lambda rng: rng.choice(_INVISIBLE),
    lambda rng: rng.choice(_MARKS),
    lambda rng: "".join(rng.choices(string.ascii_letters, k=rng.randint(1, 20))),
    lambda rng: "".join(rng.choices(string.digits, k=rng.randint(1, 8))),
    lambda rng: "".join(rng.choices(string.punctuation, k=rng.randint(1, 3))),
    _from_block,
    _from_block,
)


def hard_text(rng, fragments=20, extra=()):
    """Joins random fragments. `extra` adds some of the caller's, such as special tokens."""
    # A text draws on a few kinds only, so that rare kinds meet each other.
    makers = rng.sample(_MAKERS, rng.randint(2, len(_MAKERS)))
    if extra:
        makers.append(lambda rng: rng.choice(extra))
    parts = (rng.choice(makers)(rng) for _ in range(fragments))
    # Runs cross the 64-byte blocks of the vector code and outgrow the cache's short keys.
    return "".join(part * rng.randint(2, 70) if rng.random() < 0.02 else part for part in parts)


def hard_texts(seed, count, fragments=20, extra=()):
    """`count` texts of up to `fragments` fragments each."""
    rng = random.Random(seed)
    return [hard_text(rng, rng.randint(1, fragments), extra) for _ in range(count)]
