"""`train_new_from_iterator` under `install()`, against the same call on the reference."""

import json
import subprocess
import sys

import pytest
import tokenizers

from tests.support import corpus_sample, hub_folder

SCRIPT = """
import json, sys
library, folders, texts, unseen = json.load(sys.stdin)
if library == "brisktok":
    import brisktok
    brisktok.install()
from transformers import AutoTokenizer

results = {}
for name, folder in folders.items():
    batches = (texts[start : start + 7] for start in range(0, len(texts), 7))
    new = AutoTokenizer.from_pretrained(folder).train_new_from_iterator(
        batches, 1500, length=len(texts), new_special_tokens=["<new>"], show_progress=False
    )
    assert type(new.backend_tokenizer).__module__.startswith(library)
    results[name] = {
        "file": new.backend_tokenizer.to_str(),
        "ids": new(unseen)["input_ids"],
        "special": dict(zip(new.all_special_tokens, new.all_special_ids)),
        "size": len(new),
    }
print(json.dumps(results))
"""
NAMES = ("gpt2", "roberta-base", "bert-base-uncased", "t5-small", "xlm-roberta-base")

pytestmark = pytest.mark.xdist_group("train_new_from_iterator")


@pytest.fixture(scope="module")
def unseen():
    return [f"{text} <new>" for text in corpus_sample("english", 100, 600)[50:]]


@pytest.fixture(scope="module")
def results(unseen):
    folders = {name: str(hub_folder(name)) for name in NAMES}

    def run(library):
        request = json.dumps([library, folders, corpus_sample("english", 50), unseen])
        printed = subprocess.check_output([sys.executable, "-c", SCRIPT], input=request, text=True)
        return json.loads(printed.splitlines()[-1])

    return run("brisktok"), run("tokenizers")


@pytest.mark.parametrize("name", NAMES)
def test_a_new_tokenizer_matches_the_references(name, results, unseen):
    ours, theirs = (each[name] for each in results)
    assert (ours["special"], ours["size"]) == (theirs["special"], theirs["size"])
    lengths = [sum(map(len, each["ids"])) for each in (ours, theirs)]
    assert lengths[0] == pytest.approx(lengths[1], rel=0.01)
    if json.loads(theirs["file"])["model"]["type"] == "BPE":
        assert ours == theirs
    reloaded = tokenizers.Tokenizer.from_str(ours["file"])
    assert [encoding.ids for encoding in reloaded.encode_batch(unseen)] == ours["ids"]


def test_t5_s_special_tokens_may_exceed_the_size():
    """As transformers' own tests train it."""
    texts = ["This is the first sentence.", "But not this one (of 12)."]
    request = json.dumps(["brisktok", {"t5": str(hub_folder("t5-small"))}, texts, texts])
    script = SCRIPT.replace("1500", "100")
    printed = subprocess.check_output([sys.executable, "-c", script], input=request, text=True)
    new = json.loads(printed.splitlines()[-1])["t5"]
    assert len(new["special"]) > 100
    assert tokenizers.Tokenizer.from_str(new["file"]).decode_batch(new["ids"]) == texts
