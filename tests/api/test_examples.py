"""The examples in the API pages run, and what they assert holds."""

import re
import subprocess
import sys

import pytest

from tests.support import ROOT, tokenizer_path


@pytest.mark.parametrize("page", ["api.md", "migrating.md"])
def test_examples(page, tmp_path):
    tokenizer_path("bert-base-uncased")  # skips without the Hub
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)
    assert blocks
    (tmp_path / "examples.py").write_text("\n".join(blocks), "utf-8")
    subprocess.run([sys.executable, tmp_path / "examples.py"], check=True)
