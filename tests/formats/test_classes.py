"""A folder against transformers 4.57, for each tokenizer class and the settings that it reads."""

import shutil
import string
import warnings

import pytest
import transformers

import brisktok
from tests.formats import model_folders as make
from tests.formats.common import assert_encodes, assert_survives_saving, load_quietly, write
from tests.formats.model_folders import listed, pieces
from tests.formats.transformers_oracle import PAIR, SENTENCE, observe
from tests.support import ROOT, data_folder, environment, hard_texts, hub_folder
from tests.support.releases import needs_new_transformers

TEXTS = list(hard_texts(7, 40))
TEXTS += ["", " ", "Hello  World ", "a\n\tb", "``É'' ß ﬁ ™", "世界 é ☃"]
TEXTS += ["1,000 or 21, a21,", "(so), it's", ">>fra<< the rain", "MKV LA<mask>XZ?? j", "a Foo b"]
TEXTS += ["a</s>", "</s>", "a</s></s> ", "a <PAD> b<Un\u212a>c</S>d [cls]", "a <mask> [MASK] b"]
TEXTS += ["a >>fra<< b", " >>fra<<", ">>fra<<>>fra<<", "a</s>>>fra<< b", ">>no such<< a", ">>a"]

END = "<|endoftext|>"
BERT = "[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"
ROBERTA = "<s>", "</s>", "<pad>", "<unk>", "<mask>"
WHISPER = "endoftext startoftranscript en zh de translate transcribe startofprev notimestamps"
WHISPER = [f"<|{name}|>" for name in WHISPER.split()]
FAIRSEQ = {"sentencepiece.bpe.model": "unigram"}
LLAMA = {"tokenizer.model": "llama"}
T5 = {"spiece.model": "t5"}
ALBERT = {"spiece.model": "albert"}
WORD = {"content": "foo", "special": False, "normalized": True}
OLDER_FILES = {
    "special_tokens_map.json": {
        "pad_token": "<p>",
        "mask_token": {"content": "<m>", "lstrip": True},
        "additional_special_tokens": ["<x>", "<y>"],
    }
}


def following(files, *tokens):
    """Ids for `tokens`, from the first free one."""
    if "vocab.json" in files:
        size = len(files["vocab.json"])
    else:
        size = make.piece_count(next(iter(files.values())))
    return {token: size + place for place, token in enumerate(tokens)}


def cases():
    """Gives each class's name, its files, its settings, and which of its two forms to equal.

    The slow form runs SentencePiece itself, and keeps listed ids. The fast one is the default.
    """
    gpt2, roberta = make.byte_level(END), make.byte_level(*ROBERTA)
    bert, bert_json = make.word_piece(*BERT), make.word_piece_json(*BERT)
    gpt2_json, roberta_json = make.byte_level_json(END), make.byte_level_json(*ROBERTA)
    casing = [{}, {"do_lower_case": False, "tokenize_chinese_chars": False}]
    casing.append({"do_lower_case": True, "strip_accents": False, "padding_side": "left"})
    for settings in casing:
        yield "Bert", bert, settings, "fast"
        yield "Bert", bert_json, settings, "fast"
    for name in [
        "ConvBert",
        "DistilBert",
        "Electra",
        "LayoutLM",
        "Lxmert",
        "MobileBert",
        "SqueezeBert",
    ]:
        yield name, bert, {}, "fast"
    for name in "DPRContextEncoder", "DPRQuestionEncoder", "Realm", "RetriBert":
        yield name, bert, {}, "fast"
    yield "Funnel", make.word_piece(*ROBERTA, "<cls>", "<sep>"), {}, "fast"
    mpnet_json = make.word_piece_json(*ROBERTA, "[UNK]")
    yield "MPNet", mpnet_json, {"tokenize_chinese_chars": False}, "fast"
    yield "MPNet", make.word_piece(*ROBERTA, "[UNK]"), {}, "fast"

    older = OLDER_FILES | {"added_tokens.json": following(gpt2, "<p>", "foo", "<x>")}
    extra = {"additional_special_tokens": ["<b>", "<a>"], "pad_token": "<p>"}
    extra["extra_special_tokens"] = {"image_token": "<i>", "audio_token": "<u>"}
    for files in gpt2, gpt2_json:
        yield "GPT2", files, {"add_prefix_space": True, "add_bos_token": True}, "fast"
        yield "GPT2", files, {"add_eos_token": True, "split_special_tokens": True}, "fast"
        yield "GPT2", files | older, {}, "fast"
        yield "GPT2", files, extra, "fast"
        yield "CodeGen", files, {}, "fast"
        yield "Qwen2", files, {"add_bos_token": True, "unk_token": None}, "fast"
    gap = {"added_tokens_decoder": listed({"<a>": 700, "<b>": 705}, rstrip=True)}
    yield "GPT2", gpt2, gap, "slow"
    yield "GPT2", gpt2_json, gap, "fast"
    yield "GPT2", gpt2_json | OLDER_FILES, {"added_tokens_decoder": {}}, "fast"
    for name in "GPT2", "PreTrained", "Llama":
        yield name, make.byte_level_json(END, prefix=True), {"add_bos_token": False}, "fast"
    yield "PreTrained", roberta_json, {"add_bos_token": False, "do_lower_case": True}, "fast"
    yield "GPTNeoX", gpt2_json, {"add_eos_token": True}, "fast"
    for name in "Bloom", "Cohere":
        yield name, make.byte_level_json(END, nested=True), {"add_prefix_space": True}, "fast"
    yield "Blenderbot", roberta_json, {}, "fast"
    for name in "BigBird", "FNet", "Pegasus":
        yield name, gpt2_json, {}, "fast"
    yield "Pegasus", gpt2_json, {"additional_special_tokens": ["<a>"], "offset": 6}, "fast"
    for name in "Roberta", "Bart", "LED", "Longformer", "Mvp":
        yield name, roberta, {}, "fast"
    yield "Roberta", roberta_json, {"add_prefix_space": True}, "fast"
    yield "Deberta", make.byte_level(*BERT), {}, "fast"
    yield "CLIP", make.byte_level("<|startoftext|>", END, suffix="</w>"), {}, "fast"
    prompt = {"language": "German", "task": "translate", "additional_special_tokens": WHISPER[1:]}
    yield "Whisper", make.byte_level(*WHISPER), prompt, "fast"
    yield "Whisper", make.byte_level_json(*WHISPER), prompt, "fast"

    for name in "XLMRoberta", "Camembert", "MBart", "MBart50", "XGLM":
        yield name, FAIRSEQ, {}, "slow"
    yield "XGLM", FAIRSEQ | OLDER_FILES, {}, "slow"
    yield "MBart", FAIRSEQ, {"src_lang": "ro_RO"}, "slow"
    yield "MBart50", FAIRSEQ, {"src_lang": "pl_PL"}, "slow"
    yield "Nllb", {"sentencepiece.bpe.model": "bpe"}, {}, "slow"
    codes = {"added_tokens_decoder": listed({"eng_Latn": 600, "fra_Latn": 601, "<mask>": 602})}
    codes |= {"additional_special_tokens": ["eng_Latn", "fra_Latn"], "src_lang": "fra_Latn"}
    yield "Nllb", FAIRSEQ, codes | {"legacy_behaviour": True}, "slow"
    yield "T5", T5, {}, "slow"
    yield "MT5", T5, {"extra_ids": 0}, "slow"
    yield "T5", T5, {"extra_ids": 3, "legacy": False}, "both"
    yield "T5", T5, {"legacy": False, "add_prefix_space": False}, "both"
    word = {"added_tokens_decoder": {str(following(ALBERT, "foo")["foo"]): WORD}}
    for settings in {}, {"do_lower_case": False, "keep_accents": True, "remove_space": False}, word:
        yield "Albert", ALBERT, settings, "slow"
    yield "XLNet", {"spiece.model": "unigram"}, {}, "slow"
    for settings in {}, {"do_lower_case": True, "split_by_punct": True}:
        yield "DebertaV2", {"spm.model": "deberta"}, settings, "slow"
    flagged = {"__type": "AddedToken", "content": "</s>", "normalized": True}
    for settings in [
        {},
        {"add_bos_token": False, "add_eos_token": True, "pad_token": "<pad>"},
        {"legacy": False},
        {"legacy": False, "add_prefix_space": False},
        {"legacy": True, "add_prefix_space": False},
        {"eos_token": flagged},
    ]:
        yield "Llama", LLAMA, settings, "fast"
    yield "Llama", LLAMA, {"added_tokens_decoder": listed({"<a>": 900, "<b>": 905})}, "slow"
    yield "CodeLlama", LLAMA, {}, "fast"
    yield "Gemma", {"tokenizer.model": "gemma"}, {"add_eos_token": True}, "slow"
    yield "Marian", make.marian(), {}, "slow"

    yield "ByT5", {}, {}, "slow"
    residues = "\n".join(["<cls>", "<pad>", "<eos>", "<unk>", *"LAGVMKX-", "<mask>", "the"])
    yield "Esm", {"vocab.txt": residues}, {}, "slow"
    capitals = make.letters(string.ascii_uppercase)
    for settings in {}, {"do_lower_case": True}:
        yield "Wav2Vec2CTC", {"vocab.json": capitals}, settings, "slow"
    nested = {"eng": capitals, "fra": make.letters(string.ascii_lowercase + "é")}
    yield "Wav2Vec2CTC", {"vocab.json": nested}, {"target_lang": "fra"}, "slow"

    # These folders get a tokenizer.json from transformers first, and then the settings.
    for name, files, settings in [
        ("Llama", LLAMA, {"add_bos_token": False, "add_eos_token": True}),
        ("Llama", LLAMA, {"legacy": False, "add_prefix_space": None}),
        ("Llama", LLAMA, {"legacy": False, "add_prefix_space": True}),
        ("Llama", LLAMA, {"legacy": True, "add_prefix_space": False}),
        ("Gemma", {"tokenizer.model": "gemma"}, {"add_bos_token": False}),
        ("T5", T5, {"add_prefix_space": False}),
        ("MBart", FAIRSEQ, {"src_lang": "de_DE"}),
        ("Nllb", FAIRSEQ, {"src_lang": "deu_Latn"}),
        ("Albert", ALBERT, {"do_lower_case": False}),
    ]:
        yield name, files, settings, "saved"


ORACLE = """
import json
from pathlib import Path
from transformers import AutoTokenizer
from tests.formats.transformers_oracle import observe
result = []
for folder, form, settings in request["folders"]:
    if form == "saved":
        AutoTokenizer.from_pretrained(folder).save_pretrained(folder)
        config = Path(folder, "tokenizer_config.json")
        config.write_text(json.dumps(json.loads(config.read_text()) | settings))
    forms = {"slow": [False], "both": [False, True]}.get(form, [True])
    result.append([observe(folder, request["texts"], use_fast) for use_fast in forms])
"""


def write_model(folder, name, files, settings):
    files = {
        file: pieces(kind) if file.endswith(".model") else kind for file, kind in files.items()
    }
    suffix = "TokenizerFast" if name == "PreTrained" else "Tokenizer"
    config = {"tokenizer_class": name + suffix} | settings
    return write(folder, files | {"tokenizer_config.json": config})


def assert_equals(folder, seen, *others):
    """With several forms of a class, only the texts that they agree on count."""
    ours = load_quietly(folder)
    agreed = [
        (text, ids)
        for text, ids in zip(seen["texts"], seen["ids"], strict=True)
        if all((text, ids) in zip(other["texts"], other["ids"], strict=True) for other in others)
    ]
    if seen["is_slow_t5"]:  # unlike the default form, it adds no end token after another
        agreed = [(text, ids) for text, ids in agreed if not text.rstrip().endswith("</s>")]
    assert len(agreed) > len(TEXTS) / 3
    assert_encodes(ours, *map(list, zip(*agreed, strict=True)), add_special_tokens=True)
    pair = ours.encode(*PAIR)
    if "CodeLlama" not in str(folder):  # it takes a pair for code to fill in
        assert pair.ids == seen["pair"]
        assert seen["type_ids"] in (None, pair.type_ids)
    assert ours.decode(ours.encode(SENTENCE).ids).strip() == seen["decoded"].strip()
    assert {token: ours.token_to_id(token) for token in seen["added"]} == seen["added"]
    assert ours.get_vocab_size() == seen["size"]
    assert {role: getattr(ours.metadata, role) for role in seen["roles"]} == seen["roles"]
    assert seen["padding_side"] in (None, ours.metadata.padding_side or "right")
    assert_survives_saving(ours, seen["texts"])


def assert_all_equal(folders, subtests):
    """`folders` has each one's path, the form to equal, and any settings to add after saving."""
    older = environment(
        "transformers==4.57.6", "tokenizers==0.22.2", "sentencepiece==0.2.3", "protobuf", "tiktoken"
    )
    request = {"folders": [(str(path), *rest) for path, *rest in folders], "texts": TEXTS}
    results = older.call(ORACLE, request, env={"PYTHONPATH": str(ROOT)})
    for (folder, form, _), seen in zip(folders, results, strict=True):
        with subtests.test(folder=folder.name, form=form):
            assert_equals(folder, *seen)


def test_every_class_equals_transformers_4(tmp_path, subtests):
    folders = []
    for number, (name, files, settings, form) in enumerate(cases()):
        folder = tmp_path / f"{number}-{name}"
        write_model(folder, name, files, {} if form == "saved" else settings)
        folders.append((folder, form, settings))
    assert_all_equal(folders, subtests)


def test_real_models_equal_transformers_4(tmp_path, subtests):
    def without_json(source, name, **config):
        ignore = shutil.ignore_patterns("tokenizer.json")
        folder = shutil.copytree(source, tmp_path / name, ignore=ignore)
        return write(folder, {"tokenizer_config.json": config} if config else {})

    def stored(name, **config):
        return without_json(data_folder(f"tokenizers/{name}"), name, **config)

    fast = [hub_folder("t5-small"), data_folder("tokenizers/deepseek-v3")]
    fast += [data_folder("tokenizers/llama2"), stored("llama2")]
    fast += [without_json(hub_folder("roberta-base"), "roberta")]
    fast += [stored("clip", tokenizer_class="CLIPTokenizer")]
    slow = [without_json(hub_folder("t5-small"), "t5")]
    slow += [stored("xlnet", tokenizer_class="XLNetTokenizer")]
    slow += [hub_folder("facebook/wav2vec2-base-960h")]
    folders = [(path, "fast", {}) for path in fast] + [(path, "slow", {}) for path in slow]
    assert_all_equal(folders, subtests)


def test_byt5_ends_each_sequence_once(tmp_path):
    ours = brisktok.load(write_model(tmp_path, "ByT5", {}, {}))
    assert ours.encode("a</s>", "b</s>").ids == [100, 1, 101, 1]
    assert ours.encode("a</s>").tokens == ["a", "</s>"]
    assert ours.encode("a</s>", add_special_tokens=False).ids == [100, 1]
    assert ours.count("a</s>") == 2


def test_code_llama_refuses_to_fill_in(tmp_path):
    text = "a <FILL_ME> b"
    off = brisktok.load(write_model(tmp_path / "off", "CodeLlama", LLAMA, {"fill_token": None}))
    off.save(str(tmp_path / "tokenizer.json"))
    ours = brisktok.load(write_model(tmp_path / "on", "CodeLlama", LLAMA, {}))
    from_json = brisktok.load(write_model(tmp_path, "CodeLlama", {}, {}))
    for twin in ours, from_json, brisktok.Tokenizer.from_str(ours.to_str()):
        with pytest.raises(Exception, match="<FILL_ME>.*infilling"):
            twin.encode(text)
        twin.encode_special_tokens = True
        assert twin.encode(text).ids == off.encode(text).ids


@pytest.mark.parametrize("format", ["json", "gguf"])
def test_exports_report_a_lost_class_rule(tmp_path, format):
    ours = brisktok.load(write_model(tmp_path / "model", "CodeLlama", LLAMA, {}))
    with pytest.raises(ValueError, match="class_rules: .*infilling"):
        brisktok.export(ours, tmp_path / f"out.{format}", format=format)


@needs_new_transformers
@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("Qwen3_5", lambda: make.byte_level_json(END)),
        ("GPTNeoX", lambda: make.byte_level(END, "<|padding|>")),
    ],
)
def test_what_only_transformers_5_reads(tmp_path, name, files):
    write_model(tmp_path, name, files(), {"pad_token": END})
    assert_equals(tmp_path, observe(tmp_path, TEXTS, True))


@needs_new_transformers
def test_siglip_2_lowercases(tmp_path):
    gemma = write_model(tmp_path / "gemma", "Gemma", {"tokenizer.model": "gemma"}, {})
    brisktok.export(brisktok.load(gemma), tmp_path / "tokenizer.json", allow_lossy=True)
    write_model(tmp_path, "Siglip2", {}, {})
    theirs = transformers.AutoTokenizer.from_pretrained(tmp_path)
    assert_encodes(brisktok.load(tmp_path), TEXTS, theirs(TEXTS)["input_ids"], True)


@needs_new_transformers
def test_every_class_and_model_type_of_transformers_5_is_proven_or_refused_by_name(tmp_path):
    from transformers.models.auto.tokenization_auto import TOKENIZER_MAPPING_NAMES

    # A class that the table lacks would be given this file, with a warning about its own code.
    write(tmp_path, {"tokenizer.model": pieces("llama")})
    proven = {f"{name}Tokenizer" for name, *_ in cases()} | {"Qwen3_5Tokenizer"}
    generic = {"AutoTokenizer", "TokenizersBackend", "TorchvisionBackend"}
    names = {name for name in dir(transformers) if name.endswith(("Tokenizer", "Backend"))}
    folders = [(name, {"tokenizer_class": name}) for name in sorted(names - generic)]
    folders += [(name, {"model_type": kind}) for kind, name in TOKENIZER_MAPPING_NAMES.items()]
    refused = set()
    for name, config in folders:
        write(tmp_path, {"config.json": config, "tokenizer_config.json": {}})
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                brisktok.load(tmp_path)
        except ValueError as error:
            assert next(iter(config.values())) in str(error)
            assert any(advice in str(error) for advice in ("transformers", "copy"))
            refused.add(name)
        else:
            assert not any("own code" in str(warning.message) for warning in caught), config
            assert name in proven | generic or "model_type" in config
            if name not in proven | generic:
                # Release 4 gave this type a class, which is the one that counts.
                assert brisktok.load(tmp_path).encode("").ids, config
    assert len(refused) > 60
