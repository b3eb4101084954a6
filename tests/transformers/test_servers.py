"""The servers' call sequences by both routes, on their newest and oldest transformers."""

import functools

import pytest

from tests.support import available, data_folder, hub_folder
from tests.transformers import servers
from tests.transformers.runner import OLDEST_SERVED, ROUTES, assert_agrees, play_all

pytestmark = pytest.mark.xdist_group("transformers-servers")

SMALL = "SmolLM2-135M-Instruct"
MODELS = {"5": (SMALL, "llama2", "qwen3"), OLDEST_SERVED: (SMALL,)}


def folder(model):
    return hub_folder(model) if model == SMALL else data_folder(f"tokenizers/{model}")


@functools.cache
def outcomes(version):
    return play_all(version, servers.__name__, available(folder, MODELS[version]))


@pytest.mark.parametrize("scenario", [each.__name__ for each in servers.SCENARIOS])
@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("version", "model"), [(version, model) for version in MODELS for model in MODELS[version]]
)
def test_agrees_with_the_reference(version, model, route, scenario):
    folder(model)  # skips a model that is missing
    assert_agrees(outcomes(version), route, model, scenario)
