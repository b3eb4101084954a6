"""Whole random tokenizers, each with texts that exercise its vocabulary."""

import json
import random

import tokenizers

from tests.support import hard_text

from . import components
from .components import SHAPES, flags, part, sequence
from .models import MODELS, SPECIAL
from .oracle import PANICKED, attempt

ONE_TOKEN = part("WordLevel", vocab={"<unk>": 0}, unk_token="<unk>")


def spec_of(normalizers=(), pre_tokenizers=(), model=ONE_TOKEN, **rest):
    return {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": sequence("normalizers", list(normalizers)),
        "pre_tokenizer": sequence("pretokenizers", list(pre_tokenizers)),
        "model": model,
        **rest,
    }


class RandomTokenizer:
    """A variation on one of SHAPES or, without a shape, any components in any order."""

    def __init__(self, shape, seed):
        self.rng = rng = random.Random(f"{shape}/{seed}")
        # Few fragments, so that words repeat, hit the cache and meet the merges.
        self.fragments = [hard_text(rng, 1)[:24] for _ in range(rng.choice([3, 8, 16]))]
        self.fragments += [" ", " ", rng.choice(["\n", "  ", "▁", "a", "'s", "世", "1", "."])]
        normalizers, pre_tokenizers, model = self._stages(shape)
        affixes = "", "</w>" * (shape == "clip")
        if rng.random() < (0.05 if shape else 0.4):
            affixes = rng.choice([("##", ""), ("", "</w>"), ("##", "</w>")])
        self.spec = spec_of(normalizers, pre_tokenizers)
        self.stages = tokenizers.Tokenizer.from_str(json.dumps(self.spec))
        words = self._words()
        alphabet = set("".join(words))
        if "ByteLevel" in (step["type"] for step in pre_tokenizers) and rng.random() < 0.9:
            alphabet.update(tokenizers.pre_tokenizers.ByteLevel.alphabet())
        decoders = [components.decoder(rng, self.fragments) for _ in range(rng.randint(0, 3))]
        self.spec |= {
            "model": MODELS[model](rng, words, sorted(alphabet), affixes),
            "added_tokens": self._added_tokens(),
            "post_processor": components.post_processor(rng),
            "decoder": sequence("decoders", decoders),
            "truncation": self._truncation() if rng.random() < 0.2 else None,
            "padding": self._padding() if rng.random() < 0.15 else None,
        }

    def text(self, fragments):
        rng = self.rng
        parts = rng.choices(self.fragments, k=fragments)
        added = [token["content"] for token in self.spec["added_tokens"]]
        for _ in range(rng.choice([0, 1, 2, fragments // 50])):
            parts.insert(rng.randint(0, len(parts)), rng.choice([*added, hard_text(rng, 2)]))
        return "".join(parts)

    def _stages(self, shape):
        rng = self.rng
        normalizers, pre_tokenizers, model = SHAPES[shape](rng) if shape else ([], [], None)
        # One stray component is what a fast path's preconditions most easily overlook.
        counts = [0] * 6 + [1] if shape else [0, 1, 1, 2, 3]
        makers = (normalizers, components.normalizer), (pre_tokenizers, components.pre_tokenizer)
        for steps, make in makers:
            for _ in range(rng.choice(counts)):
                steps.insert(rng.randint(0, len(steps)), make(rng, self.fragments))
        if not shape or rng.random() < 0.1:
            model = rng.choice(list(MODELS))
        return normalizers, pre_tokenizers, model

    def _normalized(self, text):
        return self.stages.normalizer.normalize_str(text) if self.stages.normalizer else text

    def _pieces(self, text):
        text, splitter = self._normalized(text), self.stages.pre_tokenizer
        return [piece for piece, _ in splitter.pre_tokenize_str(text)] if splitter else [text]

    def _words(self):
        """What the model would see, and at times tokens that reach across word boundaries."""
        found = (attempt(self._pieces, self.text(8)) for _ in range(12))
        words = [word for each in found if isinstance(each, list) for word in each]
        if self.rng.random() < 0.7:
            words = [piece for word in words for piece in word.replace("▁", "\0▁").split("\0")]
        if self.rng.random() < 0.3:
            words += [left + right for left, right in zip(words[:8], words[1:], strict=False)]
        return [word[:40] for word in dict.fromkeys(words) if word] or ["a"]

    def _added_tokens(self):
        rng = self.rng
        candidates = [*SPECIAL, "<s>>", "<|end|>", "[MASK]", " x", "\n", "  ", "ＡÉ", "a b"]
        candidates += [self.text(2)[: rng.randint(1, 6)] for _ in range(5)]
        drawn = rng.sample(candidates, rng.choice([0, 1, 3, 6]))
        # Among tokens that normalize alike, the reference picks another at every load.
        chosen = {attempt(self._normalized, content): content for content in drawn}
        # One that normalizes to nothing never matches in brisktok, on purpose.
        chosen.pop("", None)
        chosen.pop(PANICKED, None)
        rare = rng.choice([0, 0.2, 0.5])
        return [
            {"id": 0, "content": content, **flags(rng, "special")}
            | flags(rng, "single_word", "lstrip", "rstrip", "normalized", chance=rare)
            for content in chosen.values()
        ]

    def _truncation(self):
        # The templates add up to 4 tokens. With less room the reference silently keeps everything.
        return {
            "max_length": self.rng.choice([8, 13, 40]),
            "stride": self.rng.choice([0, 0, 1]),
            "strategy": self.rng.choice(["LongestFirst"] * 3 + ["OnlyFirst", "OnlySecond"]),
            "direction": self.rng.choice(["Right", "Left"]),
        }

    def _padding(self):
        return {
            "strategy": self.rng.choice(["BatchLongest", {"Fixed": self.rng.randint(0, 30)}]),
            "direction": self.rng.choice(["Right", "Left"]),
            "pad_to_multiple_of": self.rng.choice([None, 8]),
            "pad_id": 0,
            "pad_type_id": self.rng.randint(0, 1),
            "pad_token": "<unk>",
        }
