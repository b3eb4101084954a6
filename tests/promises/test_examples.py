"""The examples in the docs run, and what they assert or print holds."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT, hub_file, hub_folder, tokenizer_path

PAGES = [
    page
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    if "```python" in page.read_text("utf-8") and page.name != "development.md"
]

# The files and objects that a page takes its reader to have.
SET_UP = {
    "formats.md": """
import brisktok
gpt2 = brisktok.load("openai-community/gpt2")
brisktok.export(gpt2, "model.gguf", format="gguf")
import base64
with open("my.tiktoken", "w") as ranks:
    for byte in range(256):
        print(base64.b64encode(bytes([byte])).decode(), byte, file=ranks)
""",
    "export.md": """
import json
from pathlib import Path
import brisktok, tiktoken, tiktoken.load
brisktok.export(brisktok.load("openai-community/gpt2"), "tokenizer.tiktoken", format="tiktoken")
text = "Hello"
""",
    "chat-templates.md": "import brisktok",
    "transformers.md": """
class sentence_model:
    import brisktok
    brisktok.install()
    from transformers import AutoTokenizer
    tokenizer = AutoTokenizer.from_pretrained("google-bert/bert-base-uncased")
""",
}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path):
    hub_folder("SmolLM2-135M-Instruct" if page.name == "chat-templates.md" else "gpt2")  # may skip
    blocks = re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S)
    (tmp_path / "examples.py").write_text("\n".join([SET_UP.get(page.name, ""), *blocks]), "utf-8")
    subprocess.run([sys.executable, "examples.py"], cwd=tmp_path, check=True)


def run_command(line, folder):
    command = [sys.executable, "-m", *shlex.split(line, comments=True)]
    return subprocess.check_output(command, cwd=folder, encoding="utf-8")


def test_commands_print_what_is_shown(tmp_path):
    hub_folder("gpt2")  # may skip
    page = (ROOT / "docs/cli.md").read_text("utf-8")
    shown = re.findall(r"^\$ ([^\n]*gpt2[^\n]*)\n(.*?)^(?=\$ |```)", page, re.S | re.M)
    assert len(shown) == 4
    for line, output in shown:
        assert run_command(line, tmp_path) == output


def test_the_readmes_commands(tmp_path):
    shutil.copy(tokenizer_path("gpt2"), tmp_path / "tokenizer.json")
    shutil.copy(hub_file("t5-small", "spiece.model"), tmp_path / "tokenizer.model")
    (tmp_path / "data").mkdir()
    (tmp_path / "data/a.jsonl").write_text('{"text": "Hello, world!"}\n')
    for line in re.findall(r"^brisktok .*", (ROOT / "README.md").read_text("utf-8"), re.M):
        run_command(line, tmp_path)
    assert (tmp_path / "vocab.gguf").exists() and any((tmp_path / "shards").iterdir())
