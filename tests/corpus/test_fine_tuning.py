"""Packed rows under real training code. This needs torch, so it runs only when told where that is:

BRISKTOK_TORCH_PYTHON=/path/to/env/bin/python pytest tests/corpus/test_fine_tuning.py
"""

import os
from pathlib import Path

import pytest

from brisktok.corpus import Shards, tokenize
from tests.corpus.helpers import segments, write_records
from tests.support import Environment

PYTHON = os.environ.get("BRISKTOK_TORCH_PYTHON")
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

pytestmark = pytest.mark.skipif(
    not PYTHON, reason="set BRISKTOK_TORCH_PYTHON to a Python that has torch and trl"
)

CHATS = [
    [
        {"role": "system", "content": "Be brief."},
        *[
            {"role": "user", "content": f"When does ferry {number} leave?"},
            {"role": "assistant", "content": f"At {number + 3} o'clock, from the old quay."},
        ]
        * (1 + number % 2),
    ]
    for number in range(8)
]

SCRIPT = r"""
import datasets, torch, transformers, trl
from torch.utils.data import DataLoader, DistributedSampler
from brisktok.corpus import Shards

name, folder, chats = request
rows = Shards(f"{folder}/shards").packed(128)
model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
model.config.use_cache = False
result = {}

result["loaded"] = [
    row
    for rank in range(2)
    for batch in DataLoader(rows, 2, sampler=DistributedSampler(rows, 2, rank), num_workers=2)
    for row in batch["input_ids"].tolist()
]

first = transformers.default_data_collator([rows[0]])
start, stop = [*(first["position_ids"][0] == 0).nonzero()[:, 0].tolist(), 128][1:3]
with torch.no_grad():
    before = model(**first)
    alone = model(first["input_ids"][:, start:stop]).logits
result["leak"] = (before.logits[:, start:stop] - alone).abs().max().item()

common = {"output_dir": f"{folder}/model", "use_cpu": True, "report_to": [], "save_strategy": "no"}
transformers.Trainer(
    model,
    transformers.TrainingArguments(max_steps=3, per_device_train_batch_size=1, **common),
    train_dataset=rows,
    data_collator=transformers.default_data_collator,
).train()
with torch.no_grad():
    result["losses"] = [before.loss.item(), model.eval()(**first).loss.item()]

peer = trl.SFTTrainer(
    model,
    trl.SFTConfig(assistant_only_loss=True, bf16=False, **common),
    train_dataset=datasets.Dataset.from_list([{"messages": chat} for chat in chats]),
)
batches = (peer.data_collator([example]) for example in peer.train_dataset)
result["trl"] = [[batch[key][0].tolist() for key in ("input_ids", "labels")] for batch in batches]
result["end_of_turn"] = peer.processing_class.encode("<|im_end|>\n")
"""


def test_fine_tuning(tmp_path):
    path = write_records(tmp_path / "chats.jsonl", [{"messages": chat} for chat in CHATS])
    tokenize(MODEL, path, tmp_path / "shards", chat=True)
    rows = Shards(tmp_path / "shards").packed(128)
    result = Environment(Path(PYTHON).parent.parent).call(
        SCRIPT, [MODEL, str(tmp_path), CHATS], with_brisktok=True, timeout=1200
    )
    assert set(map(tuple, result["loaded"])) == {tuple(row["input_ids"].tolist()) for row in rows}
    assert result["leak"] < 1e-3
    assert result["losses"][1] < result["losses"][0]

    expected = []
    for ids, labels in result["trl"]:
        ends = [at for at in range(1, len(ids)) if ids[at - 1 : at + 1] == result["end_of_turn"]]
        labels = [-100 if at in (0, *ends) else label for at, label in enumerate(labels)]
        expected.append((ids, labels))
    parts = [part for row in rows for part in segments(row) if any(part["input_ids"])]
    assert sorted((part["input_ids"], part["labels"]) for part in parts) == sorted(expected)
