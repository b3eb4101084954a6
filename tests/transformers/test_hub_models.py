"""AutoTokenizer with and without brisktok: each hub model, both routes, both major versions."""

import pytest

from tests.support import HUB_TOKENIZERS, available, hub_folder
from tests.transformers import scenarios
from tests.transformers.runner import ROUTES, VERSIONS, assert_agrees, play_all

# A worker plays each version once, for all of that version's tests.
_GROUPED = [
    pytest.param(each, marks=pytest.mark.xdist_group(f"transformers-{each}")) for each in VERSIONS
]


@pytest.fixture(scope="module", params=_GROUPED)
def version(request):
    return request.param


@pytest.fixture(scope="module")
def outcomes(version):
    return play_all(version, scenarios.__name__, available(hub_folder, HUB_TOKENIZERS))


@pytest.mark.parametrize("scenario", [each.__name__ for each in scenarios.SCENARIOS])
@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("model", HUB_TOKENIZERS)
def test_agrees_with_the_reference(outcomes, model, route, scenario):
    hub_folder(model)  # skips a model that the hub refuses
    assert_agrees(outcomes, route, model, scenario)


@pytest.mark.parametrize("route", ROUTES)
def test_eight_threads_get_their_own_lengths(outcomes, route):
    for found in outcomes[route].values():
        assert found["threads"] == {"value": [[length] for length in range(10, 90, 10)]}
