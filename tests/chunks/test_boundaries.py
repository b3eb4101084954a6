"""Where cuts fall."""

import random
import re
import textwrap

import numpy as np
import pytest

import brisktok
from brisktok import models
from tests.support import corpus, corpus_sample, seeds, tokenizer_path

#: Each character is a token, so a budget is a width.
BY_CHARACTER = brisktok.Tokenizer(models.BPE({"?": 0}, [], unk_token="?"))
SENTENCE_END = re.compile(r"""[.!?]["'”’)\]]*$""")
WORDS = ["the", "tide", "turns", "at", "noon,", "and", "London", "ferries", "I", "1984", "(late)"]


def cut(text, width, **options):
    return BY_CHARACTER.chunk([text], width, **options)[0]


def sentence(rng):
    return f"Then {' '.join(rng.choices(WORDS, k=rng.randint(3, 12)))} again{rng.choice('.!?')}"


@pytest.mark.parametrize(
    "marked",
    [
        # ¦ marks the cut, and the budget is all but the last character.
        "One two three four five six.¦\n\nSeven.\nEight. Nine ten",
        "One two three four five six.¦\r\n \r\nSeven.\r\nEight. Nine",
        "One two three four five six.¦\u2029Seven.\nEight. Nine ten",
        "One.\n\nTwo three four five six seven.¦\nEight. Nine ten",
        "One two three four five six seven.¦ Eight nine ten",
        'He said, "one two three four five six."¦ Seven eight',
        "One two three four five six seven eight.¦ Then Mr. J. Smith came",
        'One two three four five six seven eight.¦ "Why?" said the man',
        "one two three four five six seven.¦ eight nine ten",
        "One two three four five six seven¦ eight\xa0nine",
        "One two three four five six seven¦ http://a.b/?C=d",
        "One¦ twothreefourfive",
        "The tide turns at noon and the\nferry leaves.¦ We will go to see\nLondon and",
        "Things to pack. Take them all\n- a rope¦\n- a lamp. Two mats",
        "def f(x):\n    y = g(x)¦\n    return y + 1",
        "alpha beta gamma delta\nalpha beta gamma delta¦\nalpha beta gamma",
        "今天天气很好，我们去公园散步。¦明天，可能下雨",
        "彼は駅まで歩いて行きました。¦「おはよう」と言",
        "彼は駅まで歩いて行きました。そして家に帰りました。¦「\nおはよう」と言",
        "今天天气很好我们去公园散步，¦明天可能下雨",
        "我们明天一起去北京¦旅游",
        "わたしは毎日あたらしい¦コンピューター",
        "ฉันชอบกินข้าวผัดที่¦โรงเรียน",
        "यह पहला लंबा वाक्य यहाँ है।¦ यह दूसरा है",
    ],
)
def test_the_strongest_boundary_that_half_fills_a_chunk(marked):
    text = marked.replace("¦", "")
    assert cut(text, len(text) - 1)[0] == marked.partition("¦")[0]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("width", [30, 72, 120])
def test_wrapped_prose_is_cut_between_sentences(width, newline):
    chunks = []
    for seed in seeds(10):
        rng = random.Random(seed)
        lines = textwrap.wrap(" ".join(sentence(rng) for _ in range(100)), width)
        chunks += cut(newline.join(lines), 400)
    assert np.mean([bool(SENTENCE_END.search(chunk)) for chunk in chunks]) >= 0.95


@pytest.mark.parametrize("width", [None, 72])
def test_english_prose_ends_well_and_fills_chunks(width):
    texts = corpus("english", 60)
    if width:
        paragraphs = (text.split("\n\n") for text in texts)
        texts = ["\n\n".join(textwrap.fill(each, width) for each in row) for row in paragraphs]
    chunks = brisktok.load(tokenizer_path("all-MiniLM-L6-v2")).chunk(texts, 256)
    line_end = "\n\n" if width else "\n"
    rows = np.repeat(range(len(texts)), np.diff(chunks.starts))
    ends_well = [
        bool(SENTENCE_END.search(texts[row][end - 5 : end]))
        or (texts[row][end : end + 9] + "\n\n").lstrip(" ").startswith(line_end)
        for row, (_, end) in zip(rows, chunks.spans, strict=True)
    ]
    assert np.mean(ends_well) >= 0.95
    assert chunks.counts.mean() >= 0.65 * 256


@pytest.mark.parametrize("max_tokens", [64, 256])
@pytest.mark.parametrize("name", ["gpt2", "all-MiniLM-L6-v2"])
def test_paragraphs_stay_whole_however_their_density_differs(name, max_tokens):
    tok = brisktok.load(tokenizer_path(name))
    units = ["The tide turns. ", "Characteristically international responsibilities. "]
    units += ["1 2 3, 4; 5 (6). ", "今天天气很好。", "Привет, как дела? ", "ภาษาไทย เป็นภาษา "]
    # Each fits and half fills a chunk, and no two fit together.
    paragraphs = [(unit * times).strip() for unit in units for times in range(1, 130)]
    counts = tok.count(paragraphs)
    paragraphs = np.array(paragraphs)[(counts > 0.56 * max_tokens) & (counts <= max_tokens)]
    for seed in seeds(30):
        chosen = random.Random(seed).choices(paragraphs.tolist(), k=12)
        assert tok.chunk(["\n\n".join(chosen)], max_tokens)[0] == chosen


def test_code_is_cut_between_lines():
    texts = corpus_sample("code", 60, 6000)
    chunks = brisktok.load(tokenizer_path("gpt2")).chunk(texts, 128)
    rows = np.repeat(range(len(texts)), np.diff(chunks.starts))
    rests = [texts[row][end:] + "\n" for row, (_, end) in zip(rows, chunks.spans, strict=True)]
    assert np.mean([rest.lstrip(" \t\r")[0] == "\n" for rest in rests]) >= 0.95


def test_an_overlap_starts_at_a_sentence_or_else_a_word():
    text = "The tide turns at noon. We leave. The ferry is never late on Sundays"
    assert cut(text, 46, overlap=16) == [text[:33], text[24:]]
    assert cut("aa bb cc dd ee ff", 11, overlap=6) == ["aa bb cc dd", "cc dd ee ff"]
    assert cut("aa bbbb cccc", 8, overlap=3) == ["aa bbbb", "cccc"]
    assert cut("aa bb ccccccc", 8, overlap=3) == ["aa bb", "ccccccc"]
    assert cut("abcdefghij", 6, overlap=2) == ["abcdef", "efghij"]


def test_markdown_prefers_headings_and_keeps_them_with_their_text():
    first = "# Tides\n\nThey turn at noon."
    second = "Ferries\n-------\n\n### Times\n\nOne leaves.\n\nAnother comes back."
    text = f"{first}\n\n{second}"
    assert cut(text, 70, markdown=True) == cut(text, 70, overlap=20, markdown=True)
    assert cut(text, 70, markdown=True) == [first, second]
    assert cut(text, 70) != [first, second]
    assert cut(f"\ufeff{text}".replace("\n", "\r\n"), 75, markdown=True)[1].startswith("Ferries")


def _markdown(rng):
    """Blocks, each with whether it must stay whole."""
    for _ in range(40):
        lines = [sentence(rng) for _ in range(rng.randint(1, 5))]
        yield rng.choice(
            [
                (f"{'#' * rng.randint(1, 4)} Title", False),
                (" ".join(lines), False),
                ("```sh\n# a comment\n" + "\n\n".join(lines) + "\n```", True),
                ("| a | b |\n|---|---|\n" + "\n".join(f"| {line} | b |" for line in lines), True),
                ("- " + "\n\n  ".join(lines), True),
                ("1. " + "\n   - ".join(lines), True),
            ]
        )


@pytest.mark.parametrize("overlap", [0, 20])
def test_markdown_blocks_stay_whole_where_they_fit(overlap):
    tok = brisktok.load(tokenizer_path("roberta-base"))
    for seed in seeds(40):
        rng = random.Random(seed)
        blocks = list(_markdown(rng))
        text = "\n\n".join(block for block, _ in blocks)
        budget = rng.randint(30, 150)
        edges = tok.chunk([text], budget, overlap, markdown=True).spans.flatten()
        start = 0
        for block, is_whole in blocks:
            if is_whole and tok.count(block) <= budget:
                assert not any((start < edges) & (edges < start + len(block))), (seed, block)
            start += len(block) + 2
