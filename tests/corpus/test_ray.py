"""Real Ray clusters, on the loopback address."""

import contextlib
import os
import shutil
import threading
from pathlib import Path
from unittest import mock

import pytest

import brisktok
from brisktok.corpus import CorpusError, tokenize
from tests.corpus.helpers import TEXTS, contents, write_jsonl

ray = pytest.importorskip("ray")
pytestmark = pytest.mark.xdist_group("ray")


@contextlib.contextmanager
def kept_to_this_machine():
    """While this lasts, a Ray that is started stays on this machine and contacts no other."""
    # Whatever its name says, the second is what keeps Ray on the loopback address.
    variables = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    with (
        mock.patch.dict(os.environ, variables),
        # This process read the variable when it imported Ray.
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # Even with the dashboard and reporting off, the API server asks the clouds' metadata
        # addresses where it runs. Tasks don't need it, and Ray has no setting to leave it out.
        mock.patch("ray._private.node.Node.start_api_server"),
    ):
        yield


@pytest.fixture(scope="module")
def cluster():
    from ray.cluster_utils import Cluster

    with kept_to_this_machine():
        cluster = Cluster()
        try:
            cluster.add_node(num_cpus=1, include_dashboard=False)
            yield cluster
        finally:
            cluster.shutdown()


def test_the_guard_keeps_ray_from_starting_its_api_server():
    from ray._private.node import Node

    with kept_to_this_machine(), mock.patch("ray._private.services.start_api_server") as start:
        Node.start_api_server(mock.MagicMock(), include_dashboard=False, raise_on_failure=False)
    start.assert_not_called()


@pytest.mark.parametrize("address", [True, "local", "127.0.0.1:6379"])
def test_without_a_cluster_none_is_started(tok, jsonl, tmp_path, address):
    with (
        mock.patch.object(ray, "init", side_effect=ConnectionError) as init,
        pytest.raises(CorpusError, match="ray start --head"),
    ):
        tokenize(tok, jsonl, tmp_path / "out", ray=address)
    asked = {True: ["auto"], "local": []}.get(address, [address])
    assert [call.args[0] for call in init.call_args_list] == asked
    assert not (tmp_path / "out").exists()


def test_a_worker_with_another_brisktok_is_refused(cluster, tok, jsonl, tmp_path):
    other = tmp_path / "path" / "brisktok"
    shutil.copytree(Path(brisktok.__file__).parent, other)
    (other / "corpus" / "_ray.py").write_text("")
    ray.init(cluster.address, runtime_env={"env_vars": {"PYTHONPATH": str(other.parent)}})
    try:
        assert {node["NodeManagerAddress"] for node in ray.nodes()} == {"127.0.0.1"}
        assert "dashboard" not in cluster.head_node.all_processes
        with pytest.raises(CorpusError, match="worker .* has brisktok .* on every node"):
            tokenize(tok, jsonl, tmp_path / "out", ray=True)
    finally:
        ray.shutdown()


def test_a_chat_job(cluster, chat_tok, chats, tmp_path):
    tokenize(chat_tok, chats, tmp_path / "here", chat=True, unit_bytes=3000)
    tokenize(chat_tok, chats, tmp_path / "ray", chat=True, unit_bytes=3000, ray=cluster.address)
    assert contents(tmp_path / "ray") == contents(tmp_path / "here")


def test_two_nodes_with_one_killed_midway(cluster, tok, tmp_path):
    texts = [None if i % 500 == 499 else text for i, text in enumerate(TEXTS * 100)]
    path = write_jsonl(tmp_path / "in.jsonl", texts)
    out = tmp_path / "ray"
    options = {"shard_tokens": 3000, "unit_bytes": 300_000, "on_error": "skip"}
    tokenize(tok, path, tmp_path / "here", **options)
    over = threading.Event()
    killed = threading.Event()

    def kill_when_both_are_writing():
        while not over.wait(0.002):
            with contextlib.suppress(FileNotFoundError):
                if len({file.parent for file in out.glob(".unfinished/partial/*/*.npy")}) == 2:
                    cluster.remove_node(second, allow_graceful=False)
                    killed.set()
                    return

    second = cluster.add_node(num_cpus=1)
    killer = threading.Thread(target=kill_when_both_are_writing)
    killer.start()
    try:
        tokenize(tok, path, out, ray=cluster.address, **options)
    finally:
        over.set()
        killer.join()
    assert killed.is_set()
    assert not ray.is_initialized()
    assert contents(out) == contents(tmp_path / "here")
    with pytest.raises(CorpusError, match=r"in\.jsonl, line 500: .* is null"):
        tokenize(tok, path, tmp_path / "bad", ray=cluster.address, unit_bytes=2_000_000)
