"""The servers' call sequences under `install()`, which is what `brisktok run` gives them."""

import contextlib

import pytest

from tests.support import Unavailable, data_folder, hub_folder
from tests.transformers import servers
from tests.transformers.runner import assert_agrees, play_all

pytestmark = pytest.mark.xdist_group("transformers-servers")

MODELS = ("SmolLM2-135M-Instruct", "llama2", "qwen3")


def folder(model):
    return hub_folder(model) if model == MODELS[0] else data_folder(f"tokenizers/{model}")


@pytest.fixture(scope="module")
def outcomes():
    folders = {}
    for model in MODELS:
        with contextlib.suppress(Unavailable):
            folders[model] = folder(model)
    return play_all("5", servers.__name__, folders, accelerate=False)


@pytest.mark.parametrize("scenario", [each.__name__ for each in servers.SCENARIOS])
@pytest.mark.parametrize("model", MODELS)
def test_agrees_with_the_reference(outcomes, model, scenario):
    folder(model)  # skips a model that is missing
    assert_agrees(outcomes, "install", model, scenario)
