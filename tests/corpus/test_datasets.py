"""`datasets`: its saved folders, and its objects as inputs."""

import json

import pyarrow as pa
import pytest

from brisktok.corpus import CorpusError, count
from tests.support import environment

DATASETS = "datasets==5.2.0"


def test_saved_folders_and_objects(tok_file, ids_of, tmp_path):
    script = """
import datasets, warnings
from brisktok import corpus

tok, folder = request
rows = datasets.Dataset.from_list([{"page": {"body": f"row {n}"}} for n in range(50)])
splits = datasets.DatasetDict(train=rows.select(range(40)), valid=rows.select(range(40, 50)))
splits.save_to_disk(f"{folder}/saved", num_shards={"train": 3})
chosen = datasets.load_from_disk(f"{folder}/saved")["train"].map(lambda row: row).select([7, 3, 30])

def read(inputs, name, **options):
    summary = corpus.tokenize(tok, inputs, f"{folder}/{name}", field="page.body", **options)
    shards = corpus.Shards(f"{folder}/{name}")
    return [ids.tolist() for ids in shards], shards.source(-1), summary.ignored

result = [read(f"{folder}/saved", "a"), read(chosen, "b"), read([chosen, rows], "c", unit_bytes=99)]
"""
    packages = environment(DATASETS, "backports.zstd; python_version < '3.14'", "click")
    saved, chosen, both = packages.call(script, [str(tok_file), str(tmp_path)], with_brisktok=True)
    rows = ids_of([f"row {n}" for n in range(50)])
    assert saved[0] == rows
    assert saved[2] and all("/train/cache-" in name for name in saved[2])
    assert chosen[:2] == [[rows[7], rows[3], rows[30]], ["<dataset 1>", 3]]
    assert both[:2] == [chosen[0] + rows, ["<dataset 2>", 50]]


def test_a_saved_folder_that_lacks_a_file_is_refused(tok, tmp_path):
    table = pa.table({"text": ["a"]})
    with pa.ipc.new_stream(tmp_path / "0.arrow", table.schema) as writer:
        writer.write_table(table)
    (tmp_path / "dataset_info.json").write_text("{}")
    state = {"_data_files": [{"filename": "0.arrow"}, {"filename": "1.arrow"}]}
    (tmp_path / "state.json").write_text(json.dumps(state))
    with pytest.raises(CorpusError, match="lists 1.arrow, which is missing"):
        count(tok, tmp_path)
