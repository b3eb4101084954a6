"""What transformers makes of some folders. It runs in an environment of its own."""

import os

os.environ["TRANSFORMERS_VERBOSITY"] = "error"

ROLES = ["bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token"]
PAIR = "Hello there", "and again"
SENTENCE = "the rain fell on the old stone"


def observe(folder, texts, use_fast):
    from transformers import AutoTokenizer

    theirs = AutoTokenizer.from_pretrained(folder, use_fast=use_fast)
    added = theirs.get_added_vocab()
    tokens = sorted(added, key=added.get)
    texts = texts + [
        text
        for token in tokens[:8] + tokens[8:][-8:]
        for text in (f"A {token} b", f"{token}b{token}{token}c d")
    ]
    pair = theirs(*PAIR)
    return {
        "texts": texts,
        "ids": theirs(texts)["input_ids"],
        "pair": pair["input_ids"],
        "type_ids": pair.get("token_type_ids"),
        "decoded": theirs.decode(theirs(SENTENCE)["input_ids"], skip_special_tokens=True),
        "added": added,
        "is_slow_t5": type(theirs).__name__ in ("T5Tokenizer", "MT5Tokenizer"),
        "size": len(theirs),
        "roles": {role: getattr(theirs, role) for role in ROLES},
        "padding_side": theirs.padding_side if theirs.is_fast else None,
    }
