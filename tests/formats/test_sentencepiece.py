"""SentencePiece models against `sentencepiece`."""

import io
import itertools
import random

import pytest
import sentencepiece
from sentencepiece.sentencepiece_model_pb2 import ModelProto

import brisktok
from tests.formats.common import assert_encodes, assert_survives_saving, texts, write
from tests.support import assert_same, corpus, data_file, hard_texts, hub_file, seeds

REAL = {
    "llama2": lambda: data_file("tokenizers/llama2/tokenizer.model"),
    "mistral-v1": lambda: data_file("tokenizers/mistral-v1/tokenizer.model"),
    "mistral-v3": lambda: data_file("tokenizers/mistral-v3/tokenizer.model"),
    "xlnet": lambda: data_file("tokenizers/xlnet/spiece.model"),
    "t5": lambda: hub_file("t5-small", "spiece.model"),
    "xlm-roberta": lambda: hub_file("xlm-roberta-base", "sentencepiece.bpe.model"),
}
USER_DEFINED = ["<x>", "<x>y", "ﬁ", "▁▁", "'s"]
RESERVED = ["[REFERENCE_DOC_1]", "a [REFERENCE_DOC_10] b", "[INST]<s>", "<eop>", "<x>y<x> ﬁ", "<c>"]


def assert_equals_sentencepiece(path, sample):
    ours, theirs = brisktok.load(path), sentencepiece.SentencePieceProcessor(str(path))
    rows = theirs.encode(sample)
    assert_encodes(ours, sample, rows, add_special_tokens=True)
    chance = random.Random(0)
    # Low ids are the bytes and the unknown piece.
    ids = [id for id in range(min(len(theirs), 1100)) if not theirs.is_control(id)]
    rows += [chance.choices(ids, k=chance.randrange(1, 7)) for _ in range(300)]
    rows += [[theirs.piece_to_id("▁")] * 2 + row for row in rows[-20:]]
    for row, text in zip(rows, ours.decode_batch(rows), strict=True):
        assert_same(text, theirs.decode(row), row)
    return ours


@pytest.mark.parametrize("name", REAL)
def test_real_models(name):
    ours = assert_equals_sentencepiece(REAL[name](), texts() + RESERVED)
    if name != "xlm-roberta":
        assert_survives_saving(ours, texts()[::5] + RESERVED + [" " * 40, "-------"])


@pytest.mark.parametrize("name", ["t5", "xlnet"])
def test_long_documents_round_their_scores_as_sentencepiece_does(name):
    path = REAL[name]()
    sample = [" ------- ".join(corpus("code", 25)), "\n".join(corpus("english", 12))]
    expected = sentencepiece.SentencePieceProcessor(str(path)).encode(sample)
    assert_encodes(brisktok.load(path), sample, expected)


@pytest.mark.parametrize("name", ["xlnet", "xlm-roberta"])
def test_a_text_that_is_cut_into_parts_gives_the_ids_of_the_whole(name):
    """Truncation cuts it wherever the tokens run out, and threads every 32 KB."""
    path = REAL[name]()
    ours, theirs = brisktok.load(path), sentencepiece.SentencePieceProcessor(str(path))
    hard = [" ".join(hard_texts(seed, 12)) for seed in seeds(30)]
    for text, length in zip(hard, itertools.cycle([3, 20, 70])):
        assert (
            ours.encode_flat([text], max_length=length)[0].tolist() == theirs.encode(text)[:length]
        )
    long = "\n".join([*hard, *corpus("multilingual", 60), *corpus("cjk", 30), *corpus("code", 20)])
    assert len(long) > 300_000
    assert_same(ours.encode(long).ids, theirs.encode(long), name)


@pytest.mark.parametrize("name", ["xlnet", "xlm-roberta"])
def test_the_tail_of_a_long_text_gives_the_ids_of_the_whole(name):
    """Near ties in the tail turn on the running score, which has started again by then."""
    path = REAL[name]()
    ours, theirs = brisktok.load(path), sentencepiece.SentencePieceProcessor(str(path))
    start = "\n".join(corpus("english", 20))[:70_000]
    tails = [*corpus("english", 15), *corpus("code", 15), *(f"a {'-' * n} b" for n in range(3, 13))]
    for tail, length in zip(tails, itertools.cycle([8, 60, 400])):
        text = f"{start} {tail[:3000]}"
        kept = ours.encode_flat([text], max_length=length, truncation_side="left")
        assert kept[0].tolist() == theirs.encode(text)[-length:]


def train(folder, **options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(hard_texts(1, 150)),
        model_writer=model,
        vocab_size=1500,
        hard_vocab_limit=False,
        character_coverage=0.98,
        num_threads=1,
        minloglevel=2,
        **options,
    )
    return write(folder, {"trained": model.getvalue()}) / "trained"


@pytest.mark.parametrize("model_type", ["unigram", "bpe"])
@pytest.mark.parametrize(
    "options",
    [
        {"user_defined_symbols": USER_DEFINED, "control_symbols": ["<c>"]},
        {"byte_fallback": True, "remove_extra_whitespaces": False},
        {"add_dummy_prefix": False, "normalization_rule_name": "nfkc_cf", "unk_surface": "?"},
        {"treat_whitespace_as_suffix": True},
        {"split_by_whitespace": False, "normalization_rule_name": "identity"},
    ],
    ids=lambda options: next(iter(options)),
)
def test_trained_models(tmp_path, model_type, options):
    path = train(tmp_path, model_type=model_type, **options)
    sample = hard_texts(2, 300) + RESERVED + ["", " ", "\x01", " \x01 ", "▁", "a ▁", "\u3000a"]
    assert_survives_saving(assert_equals_sentencepiece(path, sample), sample)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("byte_fallback", [False, True])
@pytest.mark.parametrize("model_type", ["unigram", "bpe"])
def test_unused_pieces_and_missing_characters(tmp_path, model_type, byte_fallback):
    path = train(tmp_path, model_type=model_type, byte_fallback=byte_fallback)
    proto, chance = ModelProto.FromString(path.read_bytes()), random.Random(4)
    for piece in proto.pieces:
        if piece.type == piece.NORMAL and chance.random() < 0.3:
            piece.type = chance.choice([piece.UNUSED] * 5 + [piece.CONTROL])
        if piece.piece in ("e", "t", "я"):
            piece.piece = f"<no {piece.piece}>"
    path.write_bytes(proto.SerializeToString())
    sample = hard_texts(1, 150) + hard_texts(2, 100) + ["e", "tet te", "te☃t"]
    assert_survives_saving(assert_equals_sentencepiece(path, sample), sample)


def test_character_model_with_its_own_rules(tmp_path):
    rules = {"in.tsv": "61 62\t78 20 20 79\n61\t7A\n", "out.tsv": "7A\t61\n"}
    write(tmp_path, rules)
    path = train(
        tmp_path,
        model_type="char",
        normalization_rule_tsv=str(tmp_path / "in.tsv"),
        denormalization_rule_tsv=str(tmp_path / "out.tsv"),
    )
    assert_equals_sentencepiece(path, ["ab a aab  b", *hard_texts(3, 100)])


def test_word_models_are_refused(tmp_path):
    with pytest.raises(ValueError, match="model_type is 3"):
        brisktok.load(train(tmp_path, model_type="word"))


def test_offsets_point_at_the_text():
    text = "  Hello   ﬁne wörld "
    encoding = brisktok.load(REAL["t5"]()).encode(text)
    assert [text[start:end].strip() for start, end in encoding.offsets[:2]] == ["Hello", "ﬁne"]


def test_a_folder_adds_what_its_config_says(tmp_path):
    config = {"add_bos_token": True, "added_tokens_decoder": {"32000": {"content": "<pad>"}}}
    config |= {"pad_token": "<pad>", "bos_token": "<s>"}
    files = {"tokenizer.model": REAL["llama2"]().read_bytes(), "tokenizer_config.json": config}
    ours = brisktok.load(write(tmp_path, files))
    assert ours.encode("Hello</s>").ids == [1, 15043, 2]
    assert ours.token_to_id(ours.metadata.pad_token) == 32000
    assert brisktok.load(tmp_path / "tokenizer.model").encode("Hello").ids == [15043]


def test_a_config_may_ask_for_bos_and_eos_without_naming_them(tmp_path):
    config = {"add_bos_token": True, "add_eos_token": True}
    files = {"tokenizer.model": REAL["llama2"]().read_bytes(), "tokenizer_config.json": config}
    assert brisktok.load(write(tmp_path, files)).encode("Hello").ids == [1, 15043, 2]
