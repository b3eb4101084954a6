"""Times messages to ids against transformers on `tokenizers`, on one core, and prints a table.

Each library makes one pass over the same conversations, so no text is encoded twice. A figure is
the median of the rounds, and the ids must be equal.
"""

import argparse
import itertools
import os
import statistics
import sys
import time
from typing import NamedTuple

from tests.support import CORPORA, Unavailable, corpus, data_folder

# Where each template prints a reply. transformers needs a generation block around it for a mask.
REPLIES = {
    "qwen3": "{{- '<|im_start|>' + message.role + '\\n' + content }}",
    "llama3": "{{ content }}",
    "deepseek-v3": "{{'<｜Assistant｜>' + message['content'] + '<｜end▁of▁sentence｜>'}}",
    "gpt-oss": '{{- "<|start|>assistant<|channel|>final<|message|>" + message.content'
    ' + "<|end|>" }}',
}


class Case(NamedTuple):
    label: str
    messages: int
    characters: int
    conversations: int
    masks: bool = False


CASES = [
    Case("400 messages of 900 characters", 400, 900, 1),
    Case("3 messages of 60 characters", 3, 60, 200),
    Case("`encode_chat` with masks, 8 messages of 400 characters", 8, 400, 50, masks=True),
]


def with_generation_blocks(template, reply):
    assert reply in template
    block = f"{{%- generation %}}{reply}{{% endgeneration %}}"
    chosen = f"{{%- if message.role == 'assistant' %}}{block}{{% else %}}{reply}{{% endif %}}"
    return template.replace(reply, chosen)


def conversations(case, text):
    """Takes a round's messages from `text`, an iterator of characters."""
    roles = ["system"] * (case.messages % 2) + ["user", "assistant"] * (case.messages // 2)
    return [
        [
            {"role": role, "content": "".join(itertools.islice(text, case.characters))}
            for role in roles
        ]
        for _ in range(case.conversations)
    ]


def one_pass(encode, rounds, as_rows=lambda result: result):
    """The median seconds for a conversation, and a digest of the ids. The first round warms up."""
    seconds, digests = [], []
    for chats in rounds:
        start = time.perf_counter()
        result = encode(chats)
        seconds.append((time.perf_counter() - start) / len(chats))
        digests += [hash(tuple(row)) for row in as_rows(result)]
        del result
    return statistics.median(seconds[1:]), digests


def race(name, documents, rounds):
    """For each case, the seconds that a conversation takes transformers and brisktok."""
    from transformers import PreTrainedTokenizerFast

    import brisktok

    folder = data_folder(f"tokenizers/{name}")
    theirs, ours = PreTrainedTokenizerFast.from_pretrained(folder), brisktok.load(folder)
    marked = with_generation_blocks(theirs.chat_template, REPLIES[name])
    with_masks = {"chat_template": marked, "return_assistant_tokens_mask": True}

    def one_by_one(tokenizer):
        wanted = {"tokenize": True, "return_dict": False}
        return lambda chats: [tokenizer.apply_chat_template(chat, **wanted) for chat in chats]

    def theirs_with_masks(chats):
        return theirs.apply_chat_template(chats, **with_masks)["input_ids"]

    text = itertools.chain.from_iterable(documents)
    for case in CASES:
        inputs = [conversations(case, text) for _ in range(1 + rounds)]
        if case.masks:
            slow, expected = one_pass(theirs_with_masks, inputs)
            fast, found = one_pass(ours.encode_chat, inputs, lambda it: [r.tolist() for r in it])
        else:
            slow, expected = one_pass(one_by_one(theirs), inputs)
            fast, found = one_pass(one_by_one(ours), inputs)
        if found != expected:
            sys.exit(f"brisktok's ids differ from transformers' for {name}")
        yield slow, fast


def main():
    parser = argparse.ArgumentParser(prog=f"python -m {__spec__.name}", description=__doc__)
    parser.add_argument("--models", nargs="+", choices=REPLIES, default=list(REPLIES))
    parser.add_argument("--corpus", choices=CORPORA, default="english")
    parser.add_argument("--rounds", type=int, default=11)
    options = parser.parse_args()
    os.environ |= {"TOKENIZERS_PARALLELISM": "false", "TRANSFORMERS_VERBOSITY": "error"}
    documents = corpus(options.corpus)
    results = {name: list(race(name, documents, options.rounds)) for name in options.models}
    print(
        "| Conversation | Model | transformers, µs | brisktok, µs | Speed |\n|---|---|--:|--:|--:|"
    )
    for place, case in enumerate(CASES):
        speeds = []
        for name, readings in results.items():
            slow, fast = readings[place]
            speeds.append(slow / fast)
            cells = f"{slow * 1e6:,.0f} | {fast * 1e6:,.1f} | {speeds[-1]:.1f}x"
            print(f"| {case.label if len(speeds) == 1 else ''} | {name} | {cells} |")
        print(f"| | **mean** | | | **{statistics.mean(speeds):.1f}x** |")


if __name__ == "__main__":
    try:
        main()
    except Unavailable as error:
        sys.exit(str(error))
