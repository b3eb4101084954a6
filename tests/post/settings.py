"""Random post-processors, truncation and padding over a tiny vocabulary."""

import json

import tokenizers

import brisktok

WORDS = ["a", "bb", "Ġc", "ĠĠd", "eĠ", "Ġ", "\N{EM SPACE}f"]
SPECIAL_TOKENS = {
    "one": {"id": "one", "ids": [12], "tokens": ["<1>"]},
    "two": {"id": "two", "ids": [13, 14], "tokens": ["<2>", " <3>"]},
}


def flip(rng):
    return rng.random() < 0.5


def random_template(rng):
    def pieces(sequences):
        chosen = [{"Sequence": {"id": name, "type_id": rng.randrange(3)}} for name in sequences]
        for name in rng.choices(list(SPECIAL_TOKENS), k=rng.randrange(3)):
            chosen.append({"SpecialToken": {"id": name, "type_id": rng.randrange(3)}})
        return rng.sample(chosen, len(chosen))

    return {
        "type": "TemplateProcessing",
        "single": pieces(rng.choice(["A", "A", "A", "AA", ""])),
        "pair": pieces("AB"),
        "special_tokens": SPECIAL_TOKENS,
    }


def random_step(rng):
    ends = {"sep": ["[SEP]", 11], "cls": ["[CLS]", 10]}
    trimming = {"trim_offsets": flip(rng), "add_prefix_space": flip(rng)}
    return rng.choice(
        [
            {"type": "BertProcessing", **ends},
            {"type": "RobertaProcessing", **ends, **trimming},
            {"type": "ByteLevel", **trimming, "use_regex": True},
        ]
    )


def random_processor(rng):
    """At most one template, since a second would make the reference panic."""
    steps = [random_step(rng) for _ in range(rng.randrange(3))]
    if flip(rng):
        steps.insert(rng.randint(0, len(steps)), random_template(rng))
    if len(steps) < 2 and rng.random() < 0.8:
        return steps[0] if steps else None
    return {"type": "Sequence", "processors": steps}


def both_tokenizers(post_processor):
    """Ours, then the reference's."""
    split = {"type": "CharDelimiterSplit", "delimiter": " "}
    model = {"type": "WordLevel", "vocab": {w: i for i, w in enumerate(WORDS)}, "unk_token": "a"}
    text = json.dumps({"pre_tokenizer": split, "model": model, "post_processor": post_processor})
    return brisktok.Tokenizer.from_str(text), tokenizers.Tokenizer.from_str(text)


def random_truncation(rng, least):
    return {
        "max_length": least + rng.randrange(10),
        "stride": rng.choice([0, 0, 1, 2]),
        "strategy": rng.choice(["longest_first", "longest_first", "only_first", "only_second"]),
        "direction": rng.choice(["left", "right"]),
    }


def random_pad_token(rng):
    return {"direction": rng.choice(["left", "right"]), "pad_id": 20, "pad_type_id": 7}


def random_padding(rng):
    return {
        "length": rng.choice([None, rng.randrange(25)]),
        "pad_to_multiple_of": rng.choice([None, rng.randrange(1, 6)]),
        **random_pad_token(rng),
    }


def random_text(rng):
    return " " * rng.randrange(2) + " ".join(rng.choices(WORDS, k=rng.randrange(9)))


def random_input(rng, is_pretokenized):
    def sequence():
        if is_pretokenized:
            return [
                " ".join(rng.choices(WORDS, k=rng.randrange(3))) for _ in range(rng.randrange(5))
            ]
        return random_text(rng)

    return (sequence(), sequence()) if flip(rng) else sequence()
