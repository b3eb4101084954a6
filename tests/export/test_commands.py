"""`convert`, `inspect`, `show` and `verify`."""

import gzip
import json
import sys
from html.parser import HTMLParser

import pytest
from click.testing import CliRunner

import brisktok
from brisktok import models, normalizers, pre_tokenizers
from brisktok.cli import main
from tests.support import CASES, data_file, tokenizer_path

HOSTILE = '\x1b]0;title\x07<script>alert("x")</script>\u202e\x9b'


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


@pytest.fixture
def save(tmp_path):
    def save(tokenizer, name="tokenizer.json"):
        tokenizer.save(tmp_path / name)
        return tmp_path / name

    return save


def health(path):
    report = json.loads(run("inspect", path, "--json"))
    return {finding["check"]: finding["message"] for finding in report["health"]}


def test_convert_refuses_and_then_lists_each_loss(tmp_path, byte_level, save):
    byte_level.normalizer = normalizers.NFC()
    byte_level.enable_truncation(9)
    command = ("convert", save(byte_level), tmp_path / "out.gguf", "--to", "GGUF")
    refusal = run(*command, status=1)
    assert "normalizer NFC" in refusal and "--allow-lossy" in refusal
    assert not (tmp_path / "out.gguf").exists()
    labels = [line.split(" ")[:2] for line in run(*command, "--allow-lossy").splitlines()]
    assert labels == [
        ["lost:", "normalizer"],
        ["lost:", "truncation:"],
        ["wrote:", str(command[2])],
    ]


def test_convert_takes_the_format_from_the_extension(tmp_path, byte_level, save):
    for name, format in ("a.GGUF", "gguf"), ("a.mtok", "mtok"), ("a.tiktoken", "tiktoken"):
        run("convert", save(byte_level), tmp_path / name)
        assert json.loads(run("inspect", tmp_path / name, "--json"))["format"] == format
    assert "--to" in run("convert", save(byte_level), tmp_path / "a.txt", status=2)


def test_convert_with_compat(tmp_path, byte_level, save):
    run("convert", save(byte_level), tmp_path / "old.json", "--to", "json", "--compat", "0.13")
    assert json.loads((tmp_path / "old.json").read_bytes())["model"]["merges"][0] == "a b"
    oldest = {
        name: json.loads(run("inspect", tmp_path / name, "--json"))["oldest_tokenizers"]
        for name in ("tokenizer.json", "old.json")
    }
    assert oldest == {"tokenizer.json": "0.20.0", "old.json": "0.13.0"}


def test_no_release_reads_a_file_of_our_own_version(save):
    path = save(brisktok.load(data_file("tokenizers/llama2/tokenizer.model")))
    assert json.loads(path.read_bytes())["version"] == "brisktok-1"
    assert json.loads(run("inspect", path, "--json"))["oldest_tokenizers"] is None


def test_inspect_describes_a_healthy_tokenizer():
    report = json.loads(run("inspect", tokenizer_path("llama2"), "--json"))
    assert (report["format"], report["fast_path"], report["health"]) == ("json", True, [])
    assert report["pipeline"]["normalizer"] == ['Prepend(prepend="▁")', 'Replace(" ", content="▁")']
    assert (report["sizes"]["vocab"], report["sizes"]["added_tokens"]) == (32000, 3)
    assert [token["token"] for token in report["special_tokens"]] == ["<unk>", "<s>", "</s>"]
    assert report["oldest_tokenizers"] == "0.13.3"
    exact = [each["format"] for each in report["exports"] if not each["losses"]]
    assert exact == ["json", "gguf", "mtok", "mnn-txt"]


@pytest.mark.parametrize(
    ("pattern", "is_fast", "reason"),
    [
        (r"\s?\w+|(?:ab)+", True, "one automaton, compiled from the pattern, finds the words"),
        (" [^ ]*", True, "a vector scanner finds the words"),
        (r"(a)\1", False, r"runs on Oniguruma, since it has \1"),
    ],
)
def test_inspect_says_how_a_pattern_runs(pattern, is_fast, reason, byte_level, save):
    tokenizer = brisktok.Tokenizer(byte_level.model)
    tokenizer.pre_tokenizer = pre_tokenizers.Split(brisktok.Regex(pattern), "isolated")
    decision = json.loads(run("inspect", save(tokenizer), "--json"))["decisions"][0]
    assert decision["is_fast"] == is_fast
    assert decision["reason"].endswith(reason)


def test_inspect_finds_a_vocabulary_ruined_by_iconv(tmp_path, byte_level, save):
    aquila = brisktok.Tokenizer(byte_level.model)
    aquila.pre_tokenizer = byte_level.pre_tokenizer
    assert health(save(aquila)) == {}
    ruined = tmp_path / "ruined.json"
    ruined.write_text(save(aquila).read_bytes().decode("gbk"), "utf-8")
    found = health(ruined)
    assert all(word in found["missing_whitespace"] for word in ("space", "newline", "iconv"))
    assert "missing_bytes" in found


@pytest.mark.filterwarnings("ignore:.*pre is missing")
def test_inspect_finds_nothing_missing_in_the_real_aquila():
    assert "missing_whitespace" not in health(data_file("tokenizers/gguf/ggml-vocab-aquila.gguf"))


@pytest.mark.parametrize(
    ("name", "check"),
    [
        ("added_ids_reassigned", "added_id_differs"),
        ("bpe_unreachable_token", "unreachable_entries"),
    ],
)
def test_inspect_finds_the_quirk_of_a_case(name, check):
    assert check in health(CASES / "files" / f"{name}.json")


def test_inspect_finds_unreachable_entries_of_other_models(save):
    pieces = [("?", 0.0), ("a", -1.0), ("b", -1.0), ("ab", -1.5), ("ba", -3.0)]
    unigram = brisktok.Tokenizer(models.Unigram(pieces, 0))
    assert health(save(unigram))["unreachable_entries"].endswith('1 of the entries: "ba"')
    vocab = {"[UNK]": 0, "a": 1, "##b": 2, "a.b": 3, "A": 4}
    word_piece = brisktok.Tokenizer(models.WordPiece(vocab))
    word_piece.normalizer = normalizers.Lowercase()
    word_piece.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    assert health(save(word_piece))["unreachable_entries"].endswith('2 of the entries: "a.b", "A"')


def test_inspect_finds_repeated_ids_and_contradictions(tmp_path, byte_level, save):
    byte_level.add_tokens(["x y"])
    byte_level.enable_padding(pad_id=0, pad_token="<|endoftext|>")
    document = json.loads(byte_level.to_str())
    document["added_tokens"][1]["id"] = document["added_tokens"][0]["id"]
    document["model"]["vocab"]["é!"] = 5
    (tmp_path / "tokenizer.json").write_text(json.dumps(document))
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"eos_token": "<|end|>"}))
    found = health(tmp_path)
    assert found.keys() >= {"added_id_repeats", "shared_ids", "wrong_fixed_ids"}
    assert "<|end|>" in found["config_contradicts"]


def test_show_puts_ids_under_tokens(byte_level, save):
    a, b = map(byte_level.token_to_id, "Ã©")
    path = save(byte_level)
    assert run("show", path, "ab abé\nabc").splitlines() == [
        "ab  ·ab é       \\n",
        f"256 257 {a}+{b} {byte_level.token_to_id('Ċ')}",
        "",
        "abc",
        "258",
        "",
        "6 tokens, 10 characters",
    ]
    assert run("show", path, "ab", "--color").startswith("\x1b[38;5;16;48;5;153mab\x1b[0m")
    wrapped = brisktok.show(byte_level, "ab" + " ab" * 9).text(width=20).splitlines()
    assert wrapped[:4] == ["ab  ·ab ·ab ·ab ·ab", "256 257 257 257 257", "", " ".join(["·ab"] * 5)]


def test_tokens_stay_text_in_terminals_and_pages(tmp_path, byte_level, save):
    byte_level.add_special_tokens([HOSTILE])
    byte_level.normalizer = normalizers.Replace(brisktok.Regex("\x1b\x9b|x"), "\x1b")
    path = save(byte_level)
    byte_level.add_tokens([brisktok.AddedToken(HOSTILE + "!", normalized=False)])
    (tmp_path / "text\x1b.txt").write_text(HOSTILE + "!", "utf-8")
    page = run("show", path, HOSTILE, "--html")
    for output in (
        page,
        run("show", path, HOSTILE),
        run("inspect", path),
        run("inspect", path, "--json"),
        run("convert", path, tmp_path / "out", "--to", "gguf", status=1),
        run(
            "verify",
            path,
            tmp_path / "text\x1b.txt",
            "--against",
            save(byte_level, "b.json"),
            status=1,
        ),
    ):
        assert output.replace("\n", "").isprintable()

    tags, texts = set(), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.update([tag, *dict(attributes)])
    parser.handle_data = texts.append
    parser.feed(page)
    assert "script" not in tags and 'alert("x")' not in tags
    assert '\\x1b]0;title\\x07<script>alert("x")</script>\\u202e\\x9b' in texts
    assert brisktok.show(brisktok.load(path), HOSTILE)._repr_html_() in page


def test_verify_agrees_with_the_reference(tmp_path, byte_level, save):
    (tmp_path / "a.txt").write_bytes("\ufeffab abc\r\n中文\r\n".encode())
    (tmp_path / "b.JSONL.gz").write_bytes(gzip.compress(b'{"text": "ab"}\r\n\r\n{"text": ""}\n'))
    output = run("verify", save(byte_level), tmp_path / "a.txt", tmp_path / "b.JSONL.gz")
    assert "3 texts, 16 bytes" in output and "tokenizers 0.23.3" in output
    assert "speed ratio: " in output and output.endswith("no differences\n")


def test_verify_compares_a_model_file_with_sentencepiece(tmp_path):
    (tmp_path / "a.txt").write_text("Hello <s> wörld")
    output = run("verify", data_file("tokenizers/llama2/tokenizer.model"), tmp_path / "a.txt")
    assert "sentencepiece" in output and "no differences" in output


def test_verify_converts_other_formats_for_the_reference(tmp_path, marked):
    brisktok.export(marked, tmp_path / "a.gguf", "gguf")
    (tmp_path / "a.txt").write_text("ab é</s>")
    output = run("verify", tmp_path / "a.gguf", tmp_path / "a.txt")
    assert "converted copy" in output and "no differences" in output


def test_verify_cuts_the_first_difference_down(tmp_path, byte_level, save):
    one = save(byte_level, "one.json")
    byte_level.normalizer = normalizers.Replace("qz", "ab")
    rows = ["ab " * 500, "ab " * 3000 + "qz" + " abc" * 3000, "qz"]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps({"body": row}) + "\n" for row in rows))
    options = ("--against", save(byte_level), "--field", "body")
    output = run("verify", one, tmp_path / "a.jsonl", *options, status=1)
    assert "2 different, first in" in output and "from line 2" in output
    assert " 'qz'\n" in output and "[256] ['ab']" in output


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.txt", b"\xff\xfea", "a.txt: the file is in UTF-16"),
        ("a.txt", b"", "no text to compare"),
        ("a.jsonl", b'{"text": "a"}\n{"text": 1}', 'line 2: field "text" is not a string'),
        ("a.jsonl", b'{"text": ', "line 1: broken JSON"),
        ("a.txt.gz", gzip.compress(b"ab", mtime=0)[:-5], "can't be read as gzip"),
        ("a.txt.bz2", b"plain text", "a.txt.bz2: can't be read as bz2"),
        pytest.param("a.jsonl", b'{"a":' * 10**6, "a.jsonl, line 1: ", id="deep"),
    ],
)
def test_verify_explains_a_bad_file(tmp_path, byte_level, save, name, content, words):
    (tmp_path / name).write_bytes(content)
    assert words in run("verify", save(byte_level), tmp_path / name, status=1)


@pytest.mark.parametrize(
    ("package", "words"), [(None, "not installed"), (brisktok, "not the reference")]
)
def test_verify_never_compares_brisktok_with_itself(
    tmp_path, byte_level, save, monkeypatch, package, words
):
    monkeypatch.setitem(sys.modules, "tokenizers", package)
    (tmp_path / "a.txt").write_text("ab")
    assert words in run("verify", save(byte_level), tmp_path / "a.txt", status=1)
