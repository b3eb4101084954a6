"""Small model folders of every kind that a tokenizer class reads."""

import functools
import io
import json
import string

import sentencepiece
import tokenizers
from sentencepiece.sentencepiece_model_pb2 import ModelProto
from tokenizers import decoders, models, normalizers, pre_tokenizers, processors, trainers

from tests.formats.transformers_oracle import SENTENCE
from tests.support import hard_texts

LINES = hard_texts(1, 12) + [SENTENCE, "Hello there, and again", "1,000 or 21, 1, 21,"] * 20
LINES += [" ".join(string.printable)] * 5


def listed(tokens, **flags):
    """An `added_tokens_decoder` for a dict of text to id."""
    flags = {"special": True, "normalized": False, "lstrip": False, "rstrip": False} | flags
    return {str(id): {"content": text, **flags} for text, id in tokens.items()}


def _pieces(**options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(LINES),
        model_writer=model,
        **{"vocab_size": 550, "character_coverage": 0.98} | options,
        hard_vocab_limit=False,
        num_threads=1,
        minloglevel=2,
    )
    return model.getvalue()


UNCHANGED = {"normalization_rule_name": "identity", "remove_extra_whitespaces": False}
BYTES = {"model_type": "bpe", "byte_fallback": True, "vocab_size": 800, **UNCHANGED}
PIECES = {
    "unigram": {"required_chars": string.ascii_letters},
    "bpe": {"model_type": "bpe"},
    "t5": {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1},
    "albert": {"pad_id": 0, "unk_id": 1, "bos_id": -1, "eos_id": -1}
    | {"control_symbols": ["[CLS]", "[SEP]", "[MASK]"], "user_defined_symbols": ["(", ")"]}
    | {"split_by_unicode_script": False, "split_by_number": False},
    "deberta": {"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3, "pad_piece": "[PAD]"}
    | {"bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"},
    "llama": BYTES,
    "gemma": BYTES
    | {"add_dummy_prefix": False, "pad_id": 0, "eos_id": 1, "bos_id": 2, "unk_id": 3}
    | {"bos_piece": "<bos>", "eos_piece": "<eos>", "user_defined_symbols": ["<t>", "\t", "▁▁"]},
}


@functools.cache
def pieces(kind):
    return _pieces(**PIECES[kind])


def piece_count(kind):
    return len(ModelProto.FromString(pieces(kind)).pieces)


@functools.cache
def _byte_level(suffix=None):
    tokenizer = tokenizers.Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    options = {"end_of_word_suffix": suffix} if suffix else {}
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=600, initial_alphabet=alphabet, **options)
    tokenizer.train_from_iterator(LINES, trainer)
    return tokenizer.to_str()


def byte_level(*special, suffix=None):
    """A vocab.json with these special tokens at its end, and its merges.txt."""
    model = json.loads(_byte_level(suffix))["model"]
    vocab = model["vocab"]
    letters = [letter + (suffix or "") for letter in sorted(pre_tokenizers.ByteLevel.alphabet())]
    for token in (*letters, *special):
        vocab.setdefault(token, len(vocab))
    merges = "".join(f"{left} {right}\n" for left, right in model["merges"])
    return {"vocab.json": vocab, "merges.txt": "#version: 0.2\n" + merges}


def byte_level_json(*special, prefix=False, nested=False):
    tokenizer = tokenizers.Tokenizer.from_str(_byte_level())
    tokenizer.add_special_tokens(list(special))
    step = pre_tokenizers.ByteLevel(add_prefix_space=prefix)
    steps = pre_tokenizers.Sequence([pre_tokenizers.Digits(True), step])
    tokenizer.pre_tokenizer = steps if nested else step
    if len(special) > 1:
        first, last = ((token, tokenizer.token_to_id(token)) for token in special[:2])
        tokenizer.post_processor = processors.RobertaProcessing(last, first)
    return {"tokenizer.json": tokenizer.to_str()}


def word_piece(*special):
    words = [*SENTENCE.split(), "Hello", "hello", "é", "[unused0]", "世", "##界"]
    letters = [mark + letter for mark in ("", "##") for letter in string.printable[:94]]
    return {"vocab.txt": "\n".join(dict.fromkeys([*special, *letters, *words])) + "\n"}


def word_piece_json(*special):
    vocab = {token: id for id, token in enumerate(word_piece(*special)["vocab.txt"].split())}
    tokenizer = tokenizers.Tokenizer(models.WordPiece(vocab, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False, strip_accents=True)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.decoder = decoders.WordPiece()
    tokenizer.add_special_tokens(list(special))
    return {"tokenizer.json": tokenizer.to_str()}


def marian():
    """Its vocabulary lacks some of the source's pieces, and has some that the source lacks."""
    source = [piece.piece for piece in ModelProto.FromString(pieces("unigram")).pieces[3:]]
    common = sentencepiece.SentencePieceProcessor(model_proto=pieces("unigram"))
    kept = {*source[::2], *source[::3], *common.encode(SENTENCE, out_type=str)}
    tokens = ["</s>", "<unk>", *sorted(kept), ">>fra<<", "☃", "▁Regen", "<pad>"]
    files = dict.fromkeys(["source.spm", "target.spm"], pieces("unigram"))
    return files | {"vocab.json": {token: id for id, token in enumerate(tokens)}}


def letters(alphabet):
    tokens = ["<pad>", "<s>", "</s>", "<unk>", "|", *alphabet, "'", "TH"]
    return {token: id for id, token in enumerate(tokens)}
