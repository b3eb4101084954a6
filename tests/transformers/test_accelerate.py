"""What `accelerate` takes over, and how its backend deals with the reference's types."""

import copy
import pickle

import pytest
import tokenizers
from tokenizers import models, normalizers, pre_tokenizers
from tokenizers.decoders import DecodeStream

import brisktok
from tests.support import hub_file, hub_folder


def test_switches_in_place_and_once(plain):
    assert brisktok.accelerate(plain) is plain
    backend = plain.backend_tokenizer
    assert isinstance(backend, brisktok.Tokenizer)
    assert brisktok.accelerate(plain).backend_tokenizer is backend


def test_takes_the_live_pipeline(plain):
    backend = plain.backend_tokenizer
    backend.normalizer.lowercase = False
    backend.encode_special_tokens, backend.note = True, "kept"
    plain.add_tokens(["new"])
    assert brisktok.accelerate(plain).encode("A new") == [4, 7]
    assert (plain.backend_tokenizer.encode_special_tokens, plain._tokenizer.note) == (True, "kept")


def test_keeps_the_scores_that_transformers_gave_the_model():
    from transformers import AutoTokenizer

    tok = AutoTokenizer.from_pretrained(hub_folder("t5-small"))
    texts = ["-" * count for count in range(1, 20)]
    live = tok(texts)["input_ids"]
    assert pickle.loads(pickle.dumps(tok))(texts)["input_ids"] != live, "JSON moves these scores"
    assert brisktok.accelerate(tok)(texts)["input_ids"] == live


def test_stages_are_live_objects_of_the_reference(plain):
    backend = brisktok.accelerate(plain).backend_tokenizer
    assert isinstance(backend.normalizer, normalizers.BertNormalizer)
    assert plain.encode("A é") == [2, 5]
    backend.normalizer.lowercase = False
    assert plain.encode("A é") == [4, 5]
    steps = [backend.normalizer, normalizers.NFD(), normalizers.StripAccents()]
    backend.normalizer = normalizers.Sequence(steps)
    assert plain.encode("A é") == [4, 6]
    backend.normalizer = None
    assert (backend.normalizer, plain.encode("A é")) == (None, [4, 5])


@pytest.mark.parametrize(
    "read",
    [
        lambda backend: backend.encode("A").ids[0],
        lambda backend: backend.encode_batch(["A"])[0].ids[0],
        lambda backend: backend.encode_flat(["A"]).ids[0],
        lambda backend: backend.encode_padded(["A"])["input_ids"][0, 0],
        lambda backend: copy.deepcopy(backend).encode("A").ids[0],
        lambda backend: pickle.loads(pickle.dumps(backend)).encode("A").ids[0],
        lambda backend: tokenizers.Tokenizer.from_str(backend.to_str()).encode("A").ids[0],
    ],
)
def test_every_call_sees_an_edit_in_place(plain, read):
    backend = brisktok.accelerate(plain).backend_tokenizer
    backend.normalizer.lowercase = False
    assert read(backend) == 4


def test_components_read_before_stay_live(plain):
    normalizer, model = plain.backend_tokenizer.normalizer, plain.backend_tokenizer.model
    brisktok.accelerate(plain)
    normalizer.lowercase = False
    model.unk_token = "b"
    assert plain.encode("A z") == [4, 3]


def test_one_character_map_in_the_place_of_another(plain):
    t5 = tokenizers.Tokenizer.from_file(str(hub_file("t5-small"))).normalizer
    backend = brisktok.accelerate(plain).backend_tokenizer
    no_rules = (1024).to_bytes(4, "little") + bytes(1025)
    backend.normalizer = normalizers.Sequence([normalizers.Precompiled(no_rules)])
    assert plain.encode("ａ") == [0]
    backend.normalizer[0] = t5
    assert plain.encode("ａ") == [2]


def test_the_reference_s_stream_takes_either_backend(plain):
    """vLLM swallows a `TypeError` here, and so gave empty text."""
    for backend in (plain.backend_tokenizer, brisktok.accelerate(plain).backend_tokenizer):
        for make in (DecodeStream, tokenizers.decoders.DecodeStream):
            stream = make(ids=[2], skip_special_tokens=True)
            twin = copy.copy(stream)
            assert [stream.step(backend, id) for id in (3, 1, 2)] == [" b", None, " a"]
            assert twin.step(backend, [2, 2]) == " a a"


def test_takes_brisktok_components_and_any_model(plain):
    backend = brisktok.accelerate(plain).backend_tokenizer
    backend.normalizer = ours = brisktok.normalizers.BertNormalizer()
    assert backend.normalizer is ours
    ours.lowercase = False
    assert plain.encode("A") == [4]
    backend.model = models.WordLevel({"[UNK]": 0, "[PAD]": 1, "A": 2}, unk_token="[UNK]")
    assert plain.encode("A b") == [2, 0]


def test_a_foreign_token_becomes_special_as_it_does_in_the_reference(plain):
    token = tokenizers.AddedToken("<x>", rstrip=True)
    brisktok.accelerate(plain).add_tokens([token], special_tokens=True)
    assert token.special and not token.normalized
    assert plain.added_tokens_decoder[7] == token


@pytest.mark.parametrize("value", [None, "gpt2", tokenizers.Tokenizer(models.BPE())])
def test_refuses_what_is_no_fast_tokenizer(value):
    with pytest.raises(TypeError, match="takes a transformers tokenizer"):
        brisktok.accelerate(value)


def test_refuses_custom_components_and_changes_nothing(plain):
    custom, backend = pre_tokenizers.PreTokenizer.custom(object()), plain.backend_tokenizer
    accelerated = brisktok.accelerate(copy.copy(plain))
    with pytest.raises(ValueError, match=r"brisktok\.install"):
        accelerated.backend_tokenizer.pre_tokenizer = custom
    assert accelerated.encode("a b") == [2, 3]
    backend.pre_tokenizer = custom
    with pytest.raises(ValueError, match=r"brisktok\.install"):
        brisktok.accelerate(plain)
    assert plain.backend_tokenizer is backend
