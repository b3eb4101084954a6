"""What the first release wrote still opens, and the jobs that it left unfinished resume."""

import shutil
from pathlib import Path

import fsspec
import pytest

import brisktok
from brisktok.corpus import CorpusError, Shards, tokenize
from tests.corpus.helpers import documents

SAMPLES = Path(__file__).parent / "samples" / "v1"


@pytest.mark.parametrize("format", ["npy", "megatron", "parquet"])
def test_finished_folders_open(format):
    shards = Shards(SAMPLES / format)
    shards.verify()
    assert [ids.tolist() for ids in shards] == [[1, 2, 0], [0], [2, 2, 1, 0]]
    assert (shards.manifest["skipped"]["records"], len(shards.manifest["shards"])) == (1, 2)
    assert shards.lengths.tolist() == [3, 1, 4]
    assert len(shards.packed(4)) == 2
    with pytest.raises(CorpusError, match="version 1 .* run its job again"):
        shards.source(0)


@pytest.fixture
def resume(tmp_path):
    """Runs the call that left `stopped` after its first shard."""
    memory = fsspec.filesystem("memory")
    lines = b'{"text": "a b </s>"}\n{"text": "b a a"}\n{"text": "b </s>"}\n'
    memory.pipe({"/stopped/a.jsonl": lines, "/stopped/b.jsonl.bz2": b""})
    shutil.copytree(SAMPLES / "stopped", tmp_path / "out")

    def run(words=("</s>", "a", "b", "?"), **options):
        vocab = {word: id for id, word in enumerate(words)}
        tok = brisktok.Tokenizer(brisktok.models.WordLevel(vocab, "?"))
        tok.pre_tokenizer = brisktok.pre_tokenizers.Whitespace()
        tok.add_special_tokens(["</s>"])
        inputs = ["memory://stopped", "memory://stopped/a.jsonl"]
        with pytest.warns(UserWarning, match="b.jsonl.bz2"):
            return tokenize(tok, inputs, tmp_path / "out", eos="</s>", shard_tokens=4, **options)

    return run


@pytest.mark.parametrize("more", [[], ["unused"]], ids=["same hash", "same ids"])
def test_an_unfinished_job_goes_on_as_it_began(resume, tmp_path, more):
    first = (tmp_path / "out" / "0000000-00000.ids.npy").stat().st_ino
    resume(["</s>", "a", "b", "?", *more])
    assert documents(tmp_path / "out") == [[1, 2, 0, 0], [2, 1, 1, 0], [2, 0, 0]] * 2
    assert (tmp_path / "out" / "0000000-00000.ids.npy").stat().st_ino == first
    assert Shards(tmp_path / "out").manifest["version"] == 1
    again = resume()
    assert again.resumed == again.bytes


def test_an_unfinished_job_is_not_mixed_with_another(resume):
    with pytest.raises(CorpusError, match="tokenizer was a different one"):
        resume(["</s>", "b", "a", "?"])
    with pytest.raises(CorpusError, match="split_special_tokens was False"):
        resume(split_special_tokens=True)
