"""A document is text: nothing in it ends it early, and it ends once."""

import pytest
import tokenizers

import brisktok
from brisktok.corpus import count, tokenize
from tests.corpus.helpers import TEXTS, documents, write_jsonl
from tests.support import data_file, hub_file


@pytest.mark.parametrize("template", [False, True])
@pytest.mark.parametrize("split", [None, False, True])
@pytest.mark.parametrize(("eos", "end"), [(False, []), (True, [1])])
def test_options(tok, oracle, jsonl, tmp_path, template, split, eos, end):
    reference = tokenizers.Tokenizer.from_str(oracle.to_str())
    reference.encode_special_tokens = split is not False
    expected = [e.ids for e in reference.encode_batch(TEXTS, add_special_tokens=template)]
    expected = [ids if ids[-1:] == end else ids + end for ids in expected]
    options = {"eos": eos, "add_special_tokens": template, "split_special_tokens": split}
    summary = tokenize(tok, jsonl, tmp_path / "out", shard_tokens=3000, **options)
    assert documents(tmp_path / "out") == expected
    for totals in (summary, count(tok, jsonl, **options)):
        assert (totals.documents, totals.tokens) == (len(TEXTS), sum(map(len, expected)))
        assert totals.special_documents == sum("<s>" in text or "</s>" in text for text in TEXTS)
        assert totals.end_token == ("</s>" if eos else None)


@pytest.mark.parametrize(
    "find",
    [
        lambda: data_file("tokenizers/llama2/tokenizer.json"),
        lambda: data_file("tokenizers/llama2/tokenizer.model"),
        lambda: hub_file("google-t5/t5-small", "tokenizer.json"),
    ],
    ids=["bpe", "sentencepiece", "unigram"],
)
def test_markup_is_no_end_of_document(tmp_path, find):
    tok = brisktok.load(find())
    path = write_jsonl(tmp_path / "shop.jsonl", ["Price: <s>$20</s> $15", "</s>"])
    tokenize(tok, path, tmp_path / "out", eos="</s>", add_special_tokens=True)
    end = tok.token_to_id("</s>")
    for ids in documents(tmp_path / "out"):
        assert ids.index(end) == len(ids) - 1 > 1


def test_no_document_ends_twice(tok, ids_of, tmp_path):
    path = write_jsonl(tmp_path / "in.jsonl", ["a</s>", "a</s></s>", "</s>", "a"])
    options = {"eos": True, "split_special_tokens": False}
    tokenize(tok, path, tmp_path / "out", **options)
    (a,) = ids_of(["a"])
    assert documents(tmp_path / "out") == [[*a, 1], [*a, 1], [1], [*a, 1]]
    assert count(tok, path, **options).tokens == 7


@pytest.mark.parametrize(("template", "expected"), [("$A </s>", [1]), ("</s> $A", [1, 1])])
def test_the_templates_end_is_not_doubled(tok_file, tmp_path, template, expected):
    tok = brisktok.load(tok_file)
    tok.post_processor = brisktok.processors.TemplateProcessing(template, None, [("</s>", 1)])
    path = write_jsonl(tmp_path / "in.jsonl", ["</s>"])
    tokenize(tok, path, tmp_path / "out", add_special_tokens=True, split_special_tokens=False)
    assert documents(tmp_path / "out") == [expected]


def test_stored_truncation_cuts_no_document(tok_file, ids_of, jsonl, tmp_path):
    tok = brisktok.Tokenizer.from_file(tok_file / "tokenizer.json")
    tokenize(tok, jsonl, tmp_path / "out")
    assert documents(tmp_path / "out") == ids_of(TEXTS)
    assert tok.truncation["max_length"] == 4
