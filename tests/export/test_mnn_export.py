"""mtok and tokenizer.txt, checked with MNN."""

import pytest

import brisktok
from brisktok import Regex, normalizers, pre_tokenizers
from tests.export import samples
from tests.export.runtimes import mnn, mnn_cases
from tests.support import hub_folder

SMOLLM2 = "SmolLM2-135M-Instruct"


def agreement(name, format, tmp_path):
    tokenizer, path = samples.load(name), tmp_path / f"tokenizer.{format}"
    losses = brisktok.export(tokenizer, path, format, allow_lossy=True)
    prefix = tokenizer.metadata.prefix_ids
    expected = [prefix + row for row in samples.expected(name, special=False)]
    return samples.agreement(mnn(path, samples.texts())["ids"], expected), losses


@pytest.mark.parametrize(
    ("name", "format", "sample"),
    [
        ("gpt2", "mtok", "gpt2.mtok"),
        ("gpt2", "mnn-txt", "gpt2.kind3.txt"),
        ("bert-base-uncased", "mtok", "bert-base-uncased.mtok"),
        ("bert-base-uncased", "mnn-txt", "bert-base-uncased.kind2.txt"),
        ("t5-small", "mtok", "t5-small.mtok"),
        ("t5-small", "mnn-txt", "t5-small.kind0.txt"),
    ],
)
def test_agrees_at_least_as_often_as_mnns_exporter(tmp_path, name, format, sample):
    theirs = mnn_cases()["files"][sample]
    ours, losses = agreement(name, format, tmp_path)
    assert ours >= samples.agreement(theirs["mnn"], theirs["tokenizers"])
    assert (ours == 500) == (losses == [])


@pytest.mark.parametrize(
    ("name", "format"), [(SMOLLM2, "mtok"), ("llama2", "mtok"), ("llama2", "mnn-txt")]
)
def test_agrees_on_all_500(tmp_path, name, format):
    assert agreement(name, format, tmp_path) == (500, [])
    read_back = brisktok.load(tmp_path / f"tokenizer.{format}")
    assert samples.ids(read_back, samples.texts()) == samples.expected(name)


@pytest.mark.parametrize("format", ["mtok", "mnn-txt"])
def test_special_and_stop_ids_and_the_chat_template(tmp_path, format):
    tokenizer, path = brisktok.load(hub_folder(SMOLLM2)), tmp_path / "tokenizer.out"
    tokenizer.add_tokens(["<想 法>"])
    brisktok.export(tokenizer, path, format, allow_lossy=True)
    added = tokenizer.token_to_id("<想 法>")
    result = mnn(path, ["a<想 法><|im_end|>"], decode=[added], chat="Hi")
    assert result["ids"] == [[tokenizer.token_to_id("a"), added, 2]]
    assert result["decoded"] == ["<想 法>"]
    messages = [{"role": "user", "content": "Hi"}]
    assert result["chat"] == tokenizer.apply_chat_template(messages, add_generation_prompt=True)
    metadata = brisktok.load(path).metadata
    assert metadata.stop_ids == tokenizer.metadata.stop_ids == [2]
    assert set(metadata.special_ids) >= set(tokenizer.metadata.special_ids)


def split(pattern, behavior, **options):
    return pre_tokenizers.Split(pattern, behavior, **options)


@pytest.mark.parametrize(
    "step",
    [
        pre_tokenizers.Digits(),
        pre_tokenizers.Punctuation(),
        pre_tokenizers.WhitespaceSplit(),
        pre_tokenizers.CharDelimiterSplit("."),
        pre_tokenizers.FixedLength(3),
        pre_tokenizers.Metaspace(),
        split(".", "merged_with_next"),
        split(".", "merged_with_previous"),
        split(Regex("[ab]"), "contiguous"),
        split(Regex("[一-龥]+"), "isolated"),
    ],
    ids=str,
)
def test_steps_that_mnns_exporter_loses_are_kept(tmp_path, step):
    texts = ["ab.ab..b a", "▁a  ab ▁ b", "a12٣b$a 中文ab", ".a<mask>b  <mask> a", " a   b"]
    # A vocabulary in which any two neighbours merge, so that every cut shows.
    letters = sorted(set(brisktok.normalizers.ByteLevel().normalize_str("".join(texts))))
    pairs = [(left, right) for left in letters for right in letters]
    tokens = [*letters, *(left + right for left, right in pairs)]
    vocab = {token: id for id, token in enumerate(tokens)}
    tokenizer = brisktok.Tokenizer(brisktok.models.BPE(vocab, pairs))
    tokenizer.normalizer = normalizers.Replace(Regex(" {2,}"), " ")
    prefixed = pre_tokenizers.ByteLevel(add_prefix_space=True, use_regex=False)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([step, prefixed])
    tokenizer.add_special_tokens([brisktok.AddedToken("<mask>", lstrip=True, normalized=False)])
    assert brisktok.export(tokenizer, tmp_path, "mtok") == []
    assert mnn(tmp_path / "tokenizer.mtok", texts)["ids"] == samples.ids(tokenizer, texts)


@pytest.mark.parametrize(
    "regex", [r"\p{Lu}+", r"(?<=a)b", r"a(?=b)", r"\bab", r"a$", r"a++", r"[é\p{N}]"]
)
def test_a_regex_that_mnn_misreads_is_refused(tmp_path, byte_level, regex):
    steps = [split(Regex(regex), "isolated"), byte_level.pre_tokenizer]
    byte_level.pre_tokenizer = pre_tokenizers.Sequence(steps)
    with pytest.raises(brisktok.LossyExportError, match="pre_tokenizer Split.*misreads"):
        brisktok.export(byte_level, tmp_path, "mtok")
