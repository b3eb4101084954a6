"""Embeddings are the same to the bit. This needs torch, so it runs only when told where that is:

BRISKTOK_TORCH_PYTHON=/path/to/env/bin/python pytest tests/transformers -k sentence_transformers
"""

import os
from pathlib import Path

import pytest

from tests.support import HUB_TOKENIZERS, Environment, corpus_sample
from tests.transformers.runner import call
from tests.transformers.scenarios import TEXTS

PYTHON = os.environ.get("BRISKTOK_TORCH_PYTHON")
MODELS = ("all-MiniLM-L6-v2", "paraphrase-multilingual-MiniLM-L12-v2")

pytestmark = [
    pytest.mark.skipif(
        not PYTHON, reason="set BRISKTOK_TORCH_PYTHON to a Python that has sentence-transformers"
    ),
    pytest.mark.xdist_group("sentence-transformers"),
]

SCRIPT = """
import brisktok
routes, models, texts = request
if "install" in routes:
    brisktok.install()
from sentence_transformers import SentenceTransformer

result = {route: {} for route in routes}
for name, repo in models.items():
    model = SentenceTransformer(repo, device="cpu")
    for route in routes:
        if route == "accelerate":
            brisktok.accelerate(model.tokenizer)
        backend = model.tokenizer.backend_tokenizer
        assert isinstance(backend, brisktok.Tokenizer) == (route != "reference")
        batch = model.tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
        result[route][name] = {
            "tensors": {key: [str(t.dtype), t.tolist()] for key, t in batch.items()},
            "embeddings": [row.tobytes().hex() for row in model.encode(texts, batch_size=8)],
        }
"""


@pytest.fixture(scope="module")
def outcomes():
    texts = [*TEXTS, *corpus_sample("english", 4), *corpus_sample("multilingual", 8, 300)]
    where, models = Environment(Path(PYTHON).parent.parent), {m: HUB_TOKENIZERS[m] for m in MODELS}
    return {
        **call(where, SCRIPT, [["reference", "accelerate"], models, texts]),
        **call(where, SCRIPT, [["install"], models, texts]),
    }


@pytest.mark.parametrize("route", ["install", "accelerate"])
@pytest.mark.parametrize("model", MODELS)
def test_embeddings_are_identical(outcomes, model, route):
    assert outcomes[route][model] == outcomes["reference"][model]
