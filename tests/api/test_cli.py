"""brisktok encode, decode and count."""

import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

import brisktok
from brisktok.cli import main
from tests.api.both import small_bert


@pytest.fixture
def path(tmp_path):
    tokenizer = small_bert()
    tokenizer.enable_truncation(3)
    tokenizer.enable_padding(length=20)
    tokenizer.add_tokens([brisktok.AddedToken("\x1b[31m", normalized=False)])
    tokenizer.save(tmp_path / "tokenizer.json")
    return str(tmp_path / "tokenizer.json")


@pytest.mark.parametrize(
    ("arguments", "stdin", "output"),
    [
        (["encode", "the cats"], b"ignored", "2 4 5 10 3\n"),
        (["encode", ""], b"ignored", "2 3\n"),
        (["encode", "--no-special-tokens"], "\ufeffcafé 猫\r\n".encode(), "13 14\n"),
        (["encode", "--lines"], b"the\r\n\r\ncat", "2 4 3\n2 3\n2 5 3\n"),
        (["encode", "--lines"], b"the\rcat\r", "2 4 3\n2 5 3\n"),
        (["encode", "--lines"], b"", ""),
        (["count", "the cats sat"], b"", "6\n"),
        (["count", "--lines", "--no-special-tokens"], b"the cats\na\n", "3\n1\n"),
        (["decode", "2", "4", "13"], b"", "the café\n"),
        (["decode", "--special-tokens"], b"[2, 4,\r\n 5]\n", "[CLS] the cat\n"),
        (["decode", "--lines"], b"4 5\n16\n", "the cat\n\x1b[31m\n"),
    ],
)
def test_output(path, arguments, stdin, output):
    result = CliRunner().invoke(main, [arguments[0], path, *arguments[1:]], input=stdin)
    assert (result.exit_code, result.stdout) == (0, output)


def test_json_output(path):
    result = CliRunner().invoke(main, ["encode", path, "cats", "--json", "--no-special-tokens"])
    expected = {"ids": [5, 10], "tokens": ["cat", "##s"], "offsets": [[0, 3], [3, 4]]}
    assert json.loads(result.stdout) == expected


@pytest.mark.parametrize(
    ("command", "stdin", "message"),
    [
        ("encode", b"caf\xe9", "not UTF-8 (at byte 3)"),
        ("decode", b"4 cat", "'cat' is not a token id"),
        ("decode", b"-100", "'-100' is not a token id"),
        ("decode", b"4 999", "no token has the id 999"),
    ],
)
def test_bad_input_gives_a_message(path, command, stdin, message):
    result = CliRunner().invoke(main, [command, path], input=stdin)
    assert (result.exit_code, message in result.output) == (1, True)


def test_a_missing_file_gives_a_message(tmp_path):
    result = CliRunner().invoke(main, ["count", str(tmp_path / "absent.json"), "a"])
    assert (result.exit_code, "absent.json" in result.output) == (1, True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_no_control_characters(path):
    screen, terminal = os.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb") as stdout:
        subprocess.run(
            [sys.executable, "-m", "brisktok", "decode", path, "16"], stdout=stdout, check=True
        )
        assert shown.read(100) == b"\\x1b[31m\r\n"
