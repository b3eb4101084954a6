"""Real Ray clusters, on the loopback address."""

import contextlib
import threading

import pytest

from brisktok.corpus import CorpusError, tokenize
from brisktok.corpus._ray import private_cluster
from tests.corpus.helpers import TEXTS, contents, write_jsonl

ray = pytest.importorskip("ray")
pytestmark = pytest.mark.xdist_group("ray")


def test_a_local_ray_keeps_to_this_machine(tok, jsonl, tmp_path):
    seen = set()

    def look(_):
        from ray._common.usage.usage_lib import usage_stats_enabled

        seen.update(node["NodeManagerAddress"] for node in ray.nodes())
        assert not usage_stats_enabled()
        assert "dashboard" not in ray._private.worker.global_worker.node.all_processes

    tokenize(tok, jsonl, tmp_path / "here", unit_bytes=9000)
    tokenize(tok, jsonl, tmp_path / "ray", unit_bytes=9000, ray=True, progress=look)
    assert seen == {"127.0.0.1"}
    assert not ray.is_initialized()
    assert contents(tmp_path / "ray") == contents(tmp_path / "here")


def test_two_nodes_with_one_killed_midway(tok, tmp_path):
    from ray.cluster_utils import Cluster

    texts = [None if i % 500 == 499 else text for i, text in enumerate(TEXTS * 100)]
    path, out = write_jsonl(tmp_path / "in.jsonl", texts), tmp_path / "ray"
    options = {"shard_tokens": 3000, "unit_bytes": 300_000, "on_error": "skip"}
    tokenize(tok, path, tmp_path / "here", **options)
    over, killed = threading.Event(), threading.Event()

    def kill_when_both_are_writing():
        while not over.wait(0.002):
            with contextlib.suppress(FileNotFoundError):
                if len({file.parent for file in out.glob(".unfinished/partial/*/*.npy")}) == 2:
                    cluster.remove_node(second, allow_graceful=False)
                    killed.set()
                    return

    with private_cluster():
        cluster = Cluster()
        killer = threading.Thread(target=kill_when_both_are_writing)
        try:
            cluster.add_node(num_cpus=1, include_dashboard=False)
            second = cluster.add_node(num_cpus=1)
            killer.start()
            tokenize(tok, path, out, ray=cluster.address, **options)
            with pytest.raises(CorpusError, match=r"in\.jsonl, line \d+00: .* is null"):
                tokenize(tok, path, tmp_path / "bad", ray=cluster.address, unit_bytes=2_000_000)
        finally:
            over.set()
            cluster.shutdown()
    killer.join()
    assert killed.is_set()
    assert contents(out) == contents(tmp_path / "here")
