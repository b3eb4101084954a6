"""tokenizer.json: every spelling loads, errors name their place, and saving is exact."""

import json
import pickle
import re
import unicodedata

import pytest
import tokenizers

import brisktok
from tests.formats.common import assert_encodes, texts
from tests.support import CASES, assert_same, environment

EXPECTED = json.loads((CASES / "files" / "expected.json").read_bytes())
MODEL = {"type": "WordLevel", "vocab": {"a": 0, "?": 1}, "unk_token": "?"}
BPE = {"type": "BPE", "vocab": {"a": 0, "aa": 1}, "merges": ["a a"]}
PADDING = {"direction": "Right", "pad_id": 0, "pad_type_id": 0, "pad_token": "a"}


def document(**fields):
    return json.dumps({"model": MODEL} | fields)


def template(*single):
    return {"type": "TemplateProcessing", "single": single, "pair": [], "special_tokens": {}}


def nested(depth):
    inner = nested(depth - 1) if depth else {"type": "NFC"}
    return {"type": "Sequence", "normalizers": [inner]}


def with_the_files_lengths(tokenizer, path):
    """The reference cuts and pads as the file says, which `load` does only when asked."""
    stored = brisktok.Tokenizer.from_file(path)
    if stored.truncation:
        tokenizer.enable_truncation(**stored.truncation)
    if stored.padding:
        tokenizer.enable_padding(**stored.padding)
    return tokenizer


@pytest.mark.parametrize("load", [brisktok.load, brisktok.Tokenizer.from_file])
@pytest.mark.parametrize("name", EXPECTED)
def test_case_files(name, load):
    path, expected = CASES / "files" / name, EXPECTED[name]
    if "ids" in expected:
        ours = with_the_files_lengths(load(path), path)
        assert [ours.encode(text).ids for text in expected["texts"]] == expected["ids"]
        return
    with pytest.raises(ValueError) as raised:
        load(path)
    assert str(path) in str(raised.value)
    message = str(raised.value).replace(str(path), "").lower()
    assert all(word.lower() in message for word in expected["error_mentions"]), message


@pytest.mark.parametrize("name", [name for name in EXPECTED if "ids" in EXPECTED[name]])
@pytest.mark.parametrize("pretty", [False, True])
def test_case_files_are_saved_as_the_reference_saves_them(name, pretty):
    path = CASES / "files" / name
    saved = brisktok.Tokenizer.from_file(path).to_str(pretty)
    is_repaired = "repaired" in EXPECTED[name]["source"]
    theirs = tokenizers.Tokenizer.from_str(saved if is_repaired else path.read_text("utf-8"))
    assert saved == theirs.to_str(pretty)


@pytest.mark.parametrize(
    "fields",
    [
        {"normalizer": {"strip_left": True, "strip_right": False}},
        {"normalizer": {"normalizers": [{"prepend": "x"}]}},
        {"normalizer": {"clean_text": True, "handle_chinese_chars": False, "lowercase": True}},
        {"normalizer": {"pattern": {"String": "a"}, "content": "b"}},
        {"pre_tokenizer": {"type": "Punctuation"}},
        {"pre_tokenizer": {"type": "FixedLength"}},
        {"pre_tokenizer": {"type": "Metaspace", "replacement": "_", "str_rep": "_"}},
        {"decoder": {"suffix": "</w>"}},
        {"decoder": {"prefix": "##", "cleanup": True}},
        {"decoder": {"pad_token": "p", "word_delimiter_token": "|", "cleanup": False}},
        {"decoder": {"content": " ", "start": 1, "stop": 0}},
        {"post_processor": {"type": "RobertaProcessing", "sep": ["a", 0], "cls": ["?", 1]}},
        {"truncation": {"max_length": 4, "strategy": "OnlyFirst", "stride": 1}},
        {"model": {"merges": [["a", "a"]], "vocab": {"aa": 7, "a": 3}, "dropout": 0.1}},
        {"model": {"vocab": [["a", -1e-7], ["a", -1e21], ["b", 0]]}},
    ],
    ids=json.dumps,
)
def test_short_spellings_mean_what_they_mean_to_the_reference(fields):
    text = document(**fields)
    assert (
        brisktok.Tokenizer.from_str(text).to_str() == tokenizers.Tokenizer.from_str(text).to_str()
    )


def test_a_repeated_key_of_the_vocabulary_keeps_its_last_id():
    text = '{"model": {"vocab": {"a": 0, "b": 1, "a": 2}, "unk_token": "b"}}'
    assert brisktok.Tokenizer.from_str(text).get_vocab() == {"a": 2, "b": 1}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"version": "3.0"}, r'version: found "3.0"'),
        ({"model": BPE | {"dropout": 2}}, r"model\.dropout: found 2"),
        ({"model": BPE | {"merges": ["a a a"]}}, r'model\.merges: "a a a"'),
        ({"model": BPE | {"merges": [["a"]]}}, r"model\.merges: .*two items"),
        ({"model": BPE | {"vocab": {"a": -1}}}, r'model\.vocab: .*-1.*"a"'),
        ({"model": BPE | {"vocab": {"a": 2**32}}}, r"model\.vocab: .*4294967296"),
        ({"model": BPE | {"type": "Char"}}, r'model\.type: unknown component "Char"'),
        ({"model": {"vocab": [["a", 0]], "unk_id": 1}}, r"model\.unk_id: found 1"),
        ({"normalizer": {"type": "Precompiled", "precompiled_charsmap": None}}, "charsmap: found"),
        ({"normalizer": {"type": "Precompiled", "precompiled_charsmap": "AAEC"}}, "cut short"),
        ({"normalizer": nested(40)}, "nested past the limit"),
        ({"normalizer": nested(1) | {"normalizers": [{"type": "Strip"}]}}, r"\[0\]\.strip_left"),
        ({"pre_tokenizer": {"type": "FixedLength", "length": 0}}, r"length: found 0"),
        ({"padding": PADDING | {"strategy": {"Fixed": 2**40}}}, r"strategy\.Fixed: .*limit"),
        (
            {"post_processor": template({"SpecialToken": {"id": "<s>", "type_id": 0}})},
            r'single\[0\]\.SpecialToken\.id: found "<s>"',
        ),
        ({"post_processor": template({"Sequence": {"id": "B", "type_id": 0}})}, 'found "B"'),
        ({"added_tokens": [{"id": 0}]}, r"added_tokens\[0\]\.content: is missing"),
    ],
)
def test_errors_name_the_place_and_the_value(fields, message):
    with pytest.raises(ValueError, match=message):
        brisktok.Tokenizer.from_str(document(**fields))


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with (tmp_path / "tokenizer.json").open("wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(ValueError, match="past the limit"):
        brisktok.load(tmp_path)


VERSION_2 = """
from tokenizers import Tokenizer
Tokenizer.from_file(request["source"]).save(request["target"])
compiled = Tokenizer.from_file(request["target"]).compile()
rows = [compiled.encode(text, padding=None).ids for text in request["texts"]]
pair = compiled.encode(("Hello there", "and again"), padding=None)
result = rows, [compiled.decode(ids) for ids in rows], [pair.ids, pair.type_ids]
"""


def is_settled(text):
    """Whether no Unicode version since 3.2 has added or reclassified one of the characters."""
    return all(unicodedata.ucd_3_2_0.category(c) == unicodedata.category(c) for c in text)


def test_version_2_equals_tokenizers_1(tokenizer_file, tmp_path):
    target, sample = tmp_path / "second.json", texts()[::3] + ["-------"]
    if re.search(rb'"(BertNormalizer|NFK?[CD])"', tokenizer_file.read_bytes()):
        # In these, tokenizers 1.0 has later Unicode tables than 0.23 and brisktok.
        sample = list(filter(is_settled, sample))
    request = {"source": str(tokenizer_file), "target": str(target), "texts": sample}
    runtime = environment("tokenizers==1.0.0", dependencies=False)
    rows, decoded, pair = runtime.call(VERSION_2, request)
    ours = with_the_files_lengths(brisktok.load(target), target)
    ours.no_padding()
    assert_encodes(ours, sample, rows, add_special_tokens=True)
    assert_same(ours.decode_batch(rows), decoded)
    encoding = ours.encode("Hello there", "and again")
    assert [encoding.ids, encoding.type_ids] == pair


def test_merges_that_a_shared_id_would_misspell_are_not_saved():
    def saved(vocab):
        model = {"type": "BPE", "vocab": vocab, "merges": ["a b"]}
        return brisktok.Tokenizer.from_str(document(model=model)).to_str()

    with pytest.raises(ValueError, match="several tokens have the id 0"):
        saved({"c": 0, "b": 1, "ab": 2, "a": 0})
    harmless = saved({"a": 0, "b": 1, "ab": 2, "c": 2})
    assert brisktok.Tokenizer.from_str(harmless).encode("abc").ids == [2, 2]


@pytest.mark.parametrize("calls", [[["<eos>", "<a>", "<b>"]], [["<a>", "<eos>"], ["<b>"]]])
def test_added_ids_after_a_gap_in_the_vocabulary(calls):
    def built(library):
        model = library.models.WordLevel({"a": 0, "b": 1, "<eos>": 10}, unk_token="a")
        tokenizer = library.Tokenizer(model)
        for tokens in calls:
            tokenizer.add_special_tokens(tokens)
        return tokenizer

    ours, theirs = built(brisktok), built(tokenizers)
    assert ours.get_vocab() == theirs.get_vocab() == pickle.loads(pickle.dumps(ours)).get_vocab()
    reread = tokenizers.Tokenizer.from_str(theirs.to_str())
    assert brisktok.Tokenizer.from_str(ours.to_str()).get_vocab() == reread.get_vocab()
