"""The guide's retrieval job and splitters run. They need torch, so only when told where that is:

BRISKTOK_TORCH_PYTHON=/path/to/env/bin/python pytest tests/chunks/test_guide.py
"""

import os
import re
import shutil
from pathlib import Path

import pytest

from tests.support import ROOT, Environment, environment, tokenizer_path

PYTHON = os.environ.get("BRISKTOK_TORCH_PYTHON")
JOB, *SPLITTERS = re.findall(
    r"```py\n(.*?)```", (ROOT / "docs/chunking.md").read_text("utf-8"), re.S
)

pytestmark = pytest.mark.skipif(
    not PYTHON, reason="set BRISKTOK_TORCH_PYTHON to a Python that has torch and transformers"
)


def test_the_retrieval_job_finds_the_right_page(monkeypatch, tmp_path):
    # A few pages, as embedding is slow without a GPU.
    (tmp_path / "docs").mkdir()
    for name in ["chunking.md", "cli.md", "training.md"]:
        shutil.copy(ROOT / "docs" / name, tmp_path / "docs")
    monkeypatch.chdir(tmp_path)
    printed = Environment(Path(PYTHON).parent.parent).run("-c", JOB, with_brisktok=True)
    assert "training.md" in printed


def test_the_splitters_give_our_chunks():
    script = f"""
import brisktok
tok = brisktok.load({str(tokenizer_path("all-MiniLM-L6-v2").parent)!r})
{"".join(SPLITTERS)}
expected = tok.chunk(["The tide turns at noon. " * 200], overlap=32)[0]
assert len(expected) > 1
assert [each.page_content for each in documents] == [each.text for each in nodes] == expected
"""
    packages = environment("langchain-text-splitters==1.1.3", "llama-index-core==0.14.25")
    packages.run("-c", script, with_brisktok=True)
