"""Folders whose ids come from a config or a model's own code, and files that must agree."""

import base64
import json

import pytest
import sentencepiece
import tiktoken
import tokenizers

import brisktok
from tests.formats import model_folders as make
from tests.formats.common import assert_encodes, assert_survives_saving, texts, write
from tests.formats.model_folders import listed
from tests.support import data_file, data_folder, hub_folder

pytestmark = pytest.mark.filterwarnings("error")


def test_xlm_roberta_shifts_the_ids_of_its_pieces(tmp_path):
    names = "sentencepiece.bpe.model", "config.json"
    write(tmp_path, {name: (hub_folder("xlm-roberta-base") / name).read_bytes() for name in names})
    assert brisktok.load(tmp_path).encode("Hello world <mask>").ids == [0, 35378, 8999, 250001, 2]


def test_internlm2_renames_its_placeholders():
    folder = data_folder("tokenizers/internlm2")
    ours, sample = brisktok.load(folder), texts()[::10]
    assert ours.encode("<|im_start|><|im_end|>").ids == [1, 92543, 92542]
    assert ours.get_vocab_size() == len(ours.get_vocab()) == 92544
    assert 92543 not in ours.encode("[UNUSED_TOKEN_146]").ids
    theirs = sentencepiece.SentencePieceProcessor(str(folder / "tokenizer.model"))
    sample = [text for text in sample if not any(mark in text for mark in ("s>", "<|", "<unk>"))]
    assert_encodes(ours, sample, theirs.encode(sample, add_bos=True), add_special_tokens=True)
    assert_survives_saving(ours, [*sample, "a<|im_end|>"])


def test_ranks_with_gaps_between_the_listed_ids(tmp_path):
    config = data_file("tokenizers/phi-3-small/tokenizer_config.json").read_bytes()
    ranks = data_file("tokenizers/openai/cl100k_base.tiktoken").read_bytes()
    ours = brisktok.load(write(tmp_path, {"a.tiktoken": ranks, "tokenizer_config.json": config}))
    tokens = json.loads(config)["added_tokens_decoder"]
    text = "".join(token["content"] for token in tokens.values())
    for reader in ours, tokenizers.Tokenizer.from_str(ours.to_str()):
        assert reader.encode(text).ids == list(map(int, tokens))


@pytest.mark.parametrize(
    "files",
    [
        lambda: {"tokenizer.model": make.pieces("llama")},
        lambda: {"tokenizer.model": make.pieces("unigram")},
        make.byte_level_json,
    ],
)
def test_a_class_of_the_models_own_gets_the_listed_ids(tmp_path, files):
    tokens = listed({"<a>": 40, "<b>": 900}) | listed({"Gemüse": 950}, special=False)
    config = {"tokenizer_class": "OwnTokenizer", "add_bos_token": False}
    write(tmp_path, files() | {"tokenizer_config.json": config | {"added_tokens_decoder": tokens}})
    ours = brisktok.load(tmp_path)
    assert ours.encode("<a><b>Gemüse").ids == [40, 900, 950]
    assert ours.decode([40, 900, 950], skip_special_tokens=False) == "<a><b>Gemüse"
    assert_survives_saving(ours, ["<a> the <b>Gemüse", *texts()[::20]])


def test_a_class_of_the_models_own_that_says_nothing_of_its_template(tmp_path):
    config = {"auto_map": {"AutoTokenizer": ["tokenization_own.OwnTokenizer", None]}}
    write(tmp_path, {"tokenizer.model": make.pieces("llama"), "tokenizer_config.json": config})
    with pytest.warns(UserWarning, match="OwnTokenizer.*add_bos_token"):
        assert brisktok.load(tmp_path).encode("").ids == []


def test_an_unlisted_class_loads_from_its_tokenizer_json(tmp_path):
    files = make.byte_level_json("<s>", "</s>", prefix=True)
    write(tmp_path, files | {"tokenizer_config.json": {"tokenizer_class": "PhobertTokenizer"}})
    assert brisktok.load(tmp_path).to_str() == files["tokenizer.json"]


def test_one_file_is_not_changed_by_the_config_beside_it(tmp_path):
    config = {"tokenizer_class": "GPT2Tokenizer", "add_prefix_space": True, "pad_token": "<p>"}
    files = make.byte_level_json("<|endoftext|>")
    write(tmp_path, files | {"tokenizer_config.json": config})
    assert brisktok.load(tmp_path / "tokenizer.json").to_str() == files["tokenizer.json"]


def test_kimi(tmp_path):
    patterns = json.loads(data_file("patterns.json").read_text("utf-8"))
    kimi = next(row for row in patterns if row["family"].startswith("Kimi"))
    pattern = kimi["pre_tokenizer"]["pretokenizers"][0]["pattern"]["Regex"]
    lines = data_file("tokenizers/qwen3/qwen.tiktoken").read_bytes().splitlines()[:110_000]
    ranks = {base64.b64decode(line.split()[0]): rank for rank, line in enumerate(lines)}
    named = {"[BOS]": 110_000, "[EOS]": 110_001, "<|im_end|>": 110_002, "[PAD]": 110_255}
    tool = {"<|tool_call_begin|>": 110_013}
    config = {"tokenizer_class": "TikTokenTokenizer", "pad_token": "[PAD]"}
    config["added_tokens_decoder"] = listed(named) | listed(tool, special=False)
    files = {"tiktoken.model": b"\n".join(lines), "tokenizer_config.json": config}
    ours = brisktok.load(write(tmp_path, files))

    special = named | tool | {"<|reserved_token_110003|>": 110_003}
    theirs = tiktoken.Encoding("", pat_str=pattern, mergeable_ranks=ranks, special_tokens=special)
    sample = [*texts()[::3], " a".join(special), "我们Hello世界's"]
    assert_encodes(ours, sample, theirs.encode_batch(sample, allowed_special="all"), True)
    assert (ours.get_vocab_size(), ours.metadata.eos_token) == (110_256, "[EOS]")
    assert_survives_saving(ours, sample[-20:])


def test_whispers_ranks():
    ranks = data_file("tokenizers/whisper/multilingual.tiktoken")
    with pytest.warns(UserWarning, match="99 languages"):
        ours = brisktok.load(ranks)
    theirs = tokenizers.Tokenizer.from_file(str(hub_folder("whisper-tiny") / "tokenizer.json"))
    sample = [*texts()[::10], "<|startoftranscript|><|su|><|notimestamps|><|0.02|><|30.00|>"]
    rows = theirs.encode_batch(sample, add_special_tokens=False)
    assert_encodes(ours, sample, [row.ids for row in rows])
    assert (ours.get_vocab_size(), ours.decode([50256])) == (51865, "")
    assert_survives_saving(ours, sample)


@pytest.mark.parametrize("kept", [slice(0), slice(1), slice(100), slice(-1), slice(None, None, 2)])
def test_merges_that_fall_short_of_the_vocabulary_are_refused(tmp_path, kept):
    files = make.byte_level()
    files["merges.txt"] = "\n".join(files["merges.txt"].splitlines()[kept])
    for source in write(tmp_path, files), tmp_path / "vocab.json":
        with pytest.raises(ValueError, match=r"merges\.txt"):
            brisktok.load(source)


def test_marians_vocabulary_of_another_model_is_refused(tmp_path):
    vocab = make.letters("абвгд")
    write(tmp_path, make.marian() | {"vocab.json": vocab, "config.json": {"model_type": "marian"}})
    with pytest.raises(ValueError, match=r"vocab\.json: .*pieces of source\.spm"):
        brisktok.load(tmp_path)


def test_spaces_and_blank_lines_that_an_editor_left(tmp_path):
    words, pairs = make.word_piece("[UNK]"), make.byte_level()
    for name, files in {"vocab.txt": words, "merges.txt": pairs}.items():
        config = {"tokenizer_config.json": {"do_lower_case": False}}
        clean = brisktok.load(write(tmp_path / name, files | config))
        write(tmp_path / name, {name: files[name].replace("\n", "  \r\n") + "\n \n"})
        assert brisktok.load(tmp_path / name).to_str() == clean.to_str()
