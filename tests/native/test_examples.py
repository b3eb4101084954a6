"""scripts/example.py prints the same ids in every language."""

import sys

import pytest
import tokenizers

from tests.native.tools import libraries, program, run
from tests.support import ROOT, tokenizer_path

LINES = ["Héllo 👩‍🔬 tokens!", "", " one\rtwo\0 ", "\ufeff", "", "no line end\r"]
NEEDS = {"rust": "cargo", "c": "cc", "java": "javac"}


@pytest.mark.parametrize("language", NEEDS)
def test_a_file_as_windows_saves_it(language, tmp_path):
    program(NEEDS[language])
    (tmp_path / "some lines.txt").write_bytes("\r\n".join(LINES).encode("utf-8-sig"))
    path = tokenizer_path("gpt2")
    script = [sys.executable, ROOT / "scripts/example.py", "--built", libraries().parent]
    printed = run(*script, language, path, "some lines.txt", cwd=tmp_path)
    rows = tokenizers.Tokenizer.from_file(str(path)).encode_batch(LINES)
    assert printed.splitlines() == [" ".join(map(str, row.ids)) for row in rows]
