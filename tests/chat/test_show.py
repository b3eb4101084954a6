"""`brisktok show --chat`."""

import json

import pytest
from click.testing import CliRunner

from brisktok.cli import main
from tests.chat.conversations import byte_tokenizer

TEMPLATE = "{% for m in messages %}{{ m.role[0] }}:{{ m.content }}</s>{% endfor %}"
CHAT = [{"role": "user", "content": "\x1b"}, {"role": "assistant", "content": "<"}]
OTHER = [{"role": "user", "content": "other"}]


@pytest.fixture
def show(tmp_path):
    byte_tokenizer(TEMPLATE).save(tmp_path / "tokenizer.json")
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"chat_template": TEMPLATE}))

    def show(content, *options, status=0):
        (tmp_path / "chat.json").write_bytes(content.encode())
        arguments = ["show", str(tmp_path), "--chat", str(tmp_path / "chat.json"), *options]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return show


def test_trained_tokens_are_marked_with_or_without_colour(show):
    assert show(json.dumps(CHAT)).splitlines() == [
        "u  :  \\x1b </s> a  :  <  </s>",
        "84 25 215  257  64 25 27 257",
        "                      ^^ ^^^^",
        "",
        "8 tokens, of which 2 trained (underlined)",
    ]
    page = show(json.dumps(CHAT), "--html")
    assert page.count("border-bottom") == 2 and '#080">&lt;</bdi>' in page and "\x1b" not in page


@pytest.mark.parametrize(
    ("content", "row"),
    [
        ("\ufeff" + json.dumps({"id": 1, "messages": CHAT}, indent=1).replace("\n", "\r\n"), 1),
        (f"\ufeff{json.dumps(OTHER)}\r\n\r\n{json.dumps({'messages': CHAT})}\r\n", 2),
        (json.dumps([OTHER, {"messages": CHAT}]), 2),
        ("\n".join(map(json.dumps, CHAT)), 1),
    ],
)
def test_files_as_people_save_them(show, content, row):
    assert show(content, "--row", str(row)) == show(json.dumps(CHAT))


@pytest.mark.parametrize(
    ("content", "words"),
    [("", "has no row 1"), ("Hi", "is not JSON"), ('{"text": "Hi"}', "row 1: a conversation's")],
)
def test_a_wrong_file_is_explained(show, content, words):
    assert words in show(content, status=1)
