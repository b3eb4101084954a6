"""For every format: a stream's pieces, and the tokens' bytes, join to what `decode` gives."""

import random

import pytest

import brisktok
from tests.support import data_file, data_folder, hard_texts, hub_file, seeds

FILES = {
    "byte-level JSON": lambda: hub_file("gpt2"),
    "byte-fallback JSON": lambda: data_file("tokenizers/llama2/tokenizer.json"),
    "Metaspace JSON": lambda: hub_file("t5-small"),
    "vocab.txt": lambda: hub_file("bert-base-uncased", "vocab.txt"),
    "vocab.json": lambda: data_folder("tokenizers/clip") / "vocab.json",
    "SentencePiece Unigram": lambda: hub_file("t5-small", "spiece.model"),
    "SentencePiece BPE": lambda: data_file("tokenizers/llama2/tokenizer.model"),
    "tiktoken": lambda: data_folder("tokenizers/openai") / "p50k_base.tiktoken",
    "tekken": lambda: data_file("tokenizers/mistral-tekken/tekken.json"),
    "GGUF BPE": lambda: data_file("tokenizers/gguf/ggml-vocab-gpt-2.gguf"),
    "GGUF SentencePiece": lambda: data_file("tokenizers/gguf/ggml-vocab-llama-spm.gguf"),
    "GGUF Unigram": lambda: data_file("tokenizers/gguf/ggml-vocab-nomic-bert-moe.gguf"),
    "GGUF WordPiece": lambda: data_file("tokenizers/gguf/ggml-vocab-bert-bge.gguf"),
    "MNN text": lambda: data_file("mnn/t5-small.kind0.txt"),
    "MNN byte-level": lambda: data_file("mnn/gpt2.kind3.txt"),
    "MNN binary": lambda: data_file("mnn/t5-small.mtok"),
}


@pytest.fixture(scope="module", params=FILES)
def tok(request):
    return brisktok.load(FILES[request.param]())


def random_rows(tok, seed):
    """Texts' ids, with runs of the tokens that a decoder treats specially between them."""
    rng = random.Random(seed)
    odd = [tok.token_to_id(each) for each in ("▁", "▁▁", "Ġ", " ", "<0x20>", ".", "<unk>")]
    odd = [id for id in [*odd, *list(tok.get_added_tokens_decoder())[:3]] if id is not None]
    words = [tok.encode(text).ids for text in hard_texts(seed, 30, fragments=3)]
    for _ in range(60):
        runs = [[rng.choice(odd)] * rng.choice([1, 1, 2, 3, 45]) for _ in range(4)]
        parts = rng.sample([*runs, *rng.sample(words, 3)], rng.randint(1, 7))
        yield [id for part in parts for id in part]


@pytest.mark.parametrize("seed", seeds(1))
@pytest.mark.parametrize("skip", [False, True])
def test_a_stream_s_pieces_join_to_the_decoded_text(tok, skip, seed):
    rng = random.Random(seed)
    for ids in random_rows(tok, seed):
        cut = rng.choice([0, rng.randint(0, len(ids))])
        text = tok.decode(ids[:cut], skip)
        if text.endswith("\N{REPLACEMENT CHARACTER}"):
            cut, text = 0, ""
        stream = brisktok.decoders.DecodeStream(ids[:cut], skip)
        text += "".join(stream.step(tok, id) or "" for id in ids[cut:])
        assert text == tok.decode(ids, skip), (ids, cut)


def test_tokens_bytes_join_to_the_decoded_text(tok):
    vocab = tok.vocab_bytes()
    assert len(vocab) == max(tok.get_vocab().values()) + 1
    for text in hard_texts(0, 60, fragments=6):
        ids = tok.encode(f"So {text}.", add_special_tokens=False).ids
        assert [vocab[id] for id in ids] == list(map(tok.token_bytes, ids))
        decoded = tok.decode(ids, False).encode()
        assert tok.decode_bytes(ids, False) == decoded
        # CLIP's tokens end in their space.
        assert b"".join(vocab[id] for id in ids).removeprefix(b" ").removesuffix(b" ") == decoded


@pytest.mark.parametrize("seed", seeds(1))
def test_a_stream_ends_before_a_stop_string(tok, seed):
    rng = random.Random(seed)
    for ids in random_rows(tok, seed):
        whole = tok.decode(ids, False)
        start = rng.randint(0, len(whole))
        stop = whole[start : start + rng.randint(1, 9)] + rng.choice(["", "", "never"]) or "x"
        stream = brisktok.decoders.DecodeStream(stop=[stop])
        text = "".join(stream.step(tok, id) or "" for id in ids) + (stream.flush() or "")
        assert (text, stream.stopped) == (whole.partition(stop)[0], stop in whole), (ids, stop)
