"""Every family's split pattern on Qwen3's vocabulary, and Kimi's against the peers.

Run it as `python -m bench.patterns`.
"""

import argparse
import collections
import json
import statistics
import zlib

from tests.support import corpus, data_file, tokenizer_path

from .engines import OURS, PEERS, REFERENCE
from .inputs import prepared
from .processes import WAITING_WORKERS, measure
from .tables import Trial

MEGABYTES = 12


def with_pattern(tokenizer, family):
    def write():
        spec = json.loads(tokenizer_path(tokenizer).read_bytes())
        spec["pre_tokenizer"] = family["pre_tokenizer"]
        return json.dumps(spec, ensure_ascii=False).encode()

    checksum = zlib.crc32(json.dumps(family["pre_tokenizer"]).encode())
    return str(prepared(f"{tokenizer}-{checksum:08x}.json", write))


def second_half(name):
    """The automata were tuned on the first."""

    def write():
        texts = corpus(name)
        return "\n".join(json.dumps({"text": text}) for text in texts[len(texts) // 2 :]).encode()

    return str(prepared(f"{name}-second-half.jsonl", write))


def trials(tokenizer, corpora, engine=OURS, megabytes=MEGABYTES):
    shared = Trial(engine, megabytes=megabytes, tokenizer=tokenizer)
    return [shared._replace(text=second_half(name)) for name in corpora]


def rate(reading):
    return 0 if "error" in reading else reading["amount"] / reading["wall"] / 1e6


def print_table(header, rows):
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |")


def against_qwen(qwen, families, rounds):
    """Each ratio is to a run of Qwen's own pattern in the same few seconds."""
    corpora = ["english", "code"]
    ratios, own_rates = collections.defaultdict(list), collections.defaultdict(list)
    size = WAITING_WORKERS - 1
    for turn in range(rounds):
        for start in range(0, len(families), size):
            wave = families[start : start + size]
            groups = [trials(with_pattern("qwen3", family), corpora) for family in [qwen, *wave]]
            # The first to run is a little slower, so they take turns.
            first = (1 + 3 * turn) % len(groups)
            readings = dict(measure(groups[first:] + groups[:first], turn))
            own, *others = ([rate(readings[trial]) for trial in group] for group in groups)
            for nth, name in enumerate(corpora):
                own_rates[name].append(own[nth])
                for family, rates in zip(wave, others, strict=True):
                    ratios[family["family"], name].append(rates[nth] / own[nth])
    rows = [
        [family["family"] + " (spans words)" * family["spans_words"]]
        + [f"{statistics.median(ratios[family['family'], name]):.2f}" for name in corpora]
        for family in families
    ]
    own = [f"{statistics.median(own_rates[name]):.0f} MB/s" for name in corpora]
    print_table(["Pattern", *corpora], [["Qwen's own", *own], *rows])


def against_no_split(tokenizer, rounds):
    """For a tokenizer whose split never matches."""
    corpora = ["english", "code"]
    paths = [str(tokenizer_path(tokenizer)), with_pattern(tokenizer, {"pre_tokenizer": None})]
    groups = [trials(path, corpora) for path in paths]
    ratios = collections.defaultdict(list)
    for turn in range(rounds):
        readings = dict(measure(groups[:: -1 if turn % 2 else 1], turn))
        for name, own, bare in zip(corpora, *groups, strict=True):
            ratios[name].append(rate(readings[own]) / rate(readings[bare]))
    cells = [f"{statistics.median(ratios[name]):.2f}" for name in corpora]
    print_table(["Against no split", *corpora], [[tokenizer, *cells]])


def against_peers(family, engines, rounds):
    corpora = ["english", "cjk"]
    tokenizer = with_pattern("gpt-oss", family)
    groups = [
        trials("o200k.tiktoken", corpora, "gigatoken-kimi")
        if engine == "gigatoken"
        else trials(tokenizer, corpora, engine)
        for engine in [OURS, *engines]
    ]
    readings = collections.defaultdict(list)
    for turn in range(rounds):
        first = turn % len(groups)
        for trial, reading in measure(groups[first:] + groups[:first], turn):
            readings[trial].append(reading)

    def cell(trial):
        ours = readings[trial._replace(engine=OURS, tokenizer=tokenizer)][0]["sample"]
        if any("error" in reading for reading in readings[trial]):
            return "fails"
        note = "" if readings[trial][0]["sample"] == ours else " (other ids)"
        return f"{statistics.median(map(rate, readings[trial])):.0f}{note}"

    print_table(["MB/s", *corpora], [[group[0].engine, *map(cell, group)] for group in groups])


def main():
    parser = argparse.ArgumentParser(prog="bench.patterns", description=__doc__)
    parser.add_argument("--families", nargs="*", help="parts of their names; default: all")
    peers = [name for name in PEERS if name != REFERENCE]
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=peers)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    qwen, *families = json.loads(data_file("patterns.json").read_bytes())
    kimi = next(family for family in families if family["family"].startswith("Kimi"))
    if options.families is not None:
        families = [f for f in families if any(part in f["family"] for part in options.families)]
    if families:
        against_qwen(qwen, families, options.rounds)
    print()
    against_no_split("chatglm3", options.rounds)
    if options.peers:
        print()
        against_peers(kimi, options.peers, options.rounds)


if __name__ == "__main__":
    main()
