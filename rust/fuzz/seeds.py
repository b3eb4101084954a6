"""Writes small valid inputs for each target into corpus/, beside this file."""

import base64
import json
import random
import struct
from itertools import cycle
from pathlib import Path

HERE = Path(__file__).parent
CASES = HERE.parents[1] / "tests" / "cases"
TOKENS = ["<unk>", "<s>", "</s>", "▁", "a", "b", "c", "ab", "▁ab", "abc", "[UNK]", "##b"]
KINDS = [2, 3, 3, 1, 1, 1, 1, 1, 1, 1, 4, 5]
VOCAB = {token: id for id, token in enumerate(TOKENS)}
MERGES = [("a", "b"), ("▁", "ab"), ("ab", "c")]
RANKED = [base64.b64encode(token).decode() for token in (b"a", b"b", b" ", b"ab", b" ab")]


def charsmap():
    """A double array that maps "c" to "ab"."""
    units = [0] * 8
    units[0], units[1], units[2] = (1 ^ ord("c")) << 10, 3 << 10 | 1 << 8 | ord("c"), 1 << 31
    return struct.pack("<9I", 32, *units) + b"ab\0"


def part(type, **settings):
    return {"type": type, **settings}


def added(content, **flags):
    defaults = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized", "special"], False)
    return {"content": content, **defaults, **flags}


def json_seeds():
    yield from (path.read_bytes() for path in sorted((CASES / "files").glob("*.json")))
    byte_level = part("ByteLevel", add_prefix_space=True, trim_offsets=True, use_regex=True)
    metaspace = part("Metaspace", replacement="▁", prepend_scheme="first", split=True)
    replace = part("Replace", pattern={"String": " "}, content="▁")
    encoded = base64.b64encode(charsmap()).decode()
    flags = dict.fromkeys(["add_dummy_prefix", "remove_extra_whitespaces"], True)
    flags |= {"escape_whitespaces": True, "whitespace_as_suffix": False}
    rules = part("SentencePiece", precompiled_charsmap=encoded, user_defined=["ab"], **flags)
    plain = ["NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "Nmt", "ByteLevel"]
    normalizers = [
        *map(part, plain),
        replace,
        rules,
        part("Replace", pattern={"Regex": "a*"}, content="b"),
        part("Prepend", prepend="▁"),
        part("Strip", strip_left=True, strip_right=True),
        part("Precompiled", precompiled_charsmap=encoded),
        part("BertNormalizer", clean_text=True, handle_chinese_chars=True, lowercase=True),
    ]
    pre_tokenizers = [
        *map(part, ["Whitespace", "WhitespaceSplit", "BertPreTokenizer", "UnicodeScripts"]),
        byte_level,
        metaspace,
        part("Digits", individual_digits=True),
        part("Punctuation", behavior="Contiguous"),
        part("CharDelimiterSplit", delimiter="b"),
        part("FixedLength", length=3),
        part("Split", pattern={"Regex": "b|\\s"}, behavior="MergedWithNext", invert=True),
    ]
    decoders = [
        *map(part, ["ByteFallback", "Fuse"]),
        byte_level,
        metaspace,
        replace,
        part("WordPiece", prefix="##", cleanup=True),
        part("BPEDecoder", suffix="b"),
        part("Strip", content="a", start=1, stop=1),
        part("CTC", pad_token="<s>", word_delimiter_token="c", cleanup=True),
        part("SentencePiece", leading_marks="AllDropped", byte_fallback=True, denormalizer=rules),
    ]
    first, second = ({"Sequence": {"id": name, "type_id": 1}} for name in "AB")
    start = {"SpecialToken": {"id": "<s>", "type_id": 0}}
    special = {"<s>": {"id": "<s>", "ids": [1], "tokens": ["<s>"]}}
    ends = {"cls": ["<s>", 1], "sep": ["</s>", 2]}
    template = {"single": [start, first], "pair": [first, start, second]}
    processors = [
        byte_level,
        part("BertProcessing", **ends),
        part("RobertaProcessing", trim_offsets=True, add_prefix_space=True, **ends),
        part("TemplateProcessing", special_tokens=special, **template),
    ]
    bpe = part("BPE", vocab=VOCAB, merges=MERGES, unk_token="<unk>", fuse_unk=True)
    unigram = part("Unigram", vocab=[[token, -1.5] for token in TOKENS], unk_id=0)
    word_piece = {"continuing_subword_prefix": "##", "max_input_chars_per_word": 10}
    models = [
        bpe,
        bpe | {"byte_fallback": True, "ignore_merges": True, "merge_ranks": [0, 0, 1]},
        bpe | {"dropout": 0.5, "end_of_word_suffix": "c", "continuing_subword_prefix": ""},
        unigram,
        unigram | {"f32_scores": True, "sentencepiece": {"unk_score": -9.0, "unmatched": [0]}},
        part("WordPiece", vocab=VOCAB, unk_token="[UNK]", **word_piece),
        part("WordLevel", vocab=VOCAB, unk_token="<unk>"),
    ]
    truncation = {"max_length": 9, "stride": 1, "strategy": "LongestFirst", "direction": "Left"}
    padding = {"strategy": {"Fixed": 12}, "direction": "Left", "pad_to_multiple_of": 8}
    padding |= {"pad_id": 0, "pad_type_id": 0, "pad_token": "<unk>"}
    stages = [
        ("normalizer", "normalizers", normalizers),
        ("pre_tokenizer", "pretokenizers", pre_tokenizers),
        ("decoder", "decoders", decoders),
        ("post_processor", "processors", processors),
    ]
    rng = random.Random(0)
    for model in models * 12:
        token = added("b a", lstrip=rng.random() < 0.5, normalized=rng.random() < 0.5)
        document = {"version": rng.choice(["1.0", "brisktok-1"]), "model": model}
        document["added_tokens"] = [{"id": len(TOKENS), **token}]
        document |= rng.choice([{}, {"truncation": truncation}, {"padding": padding}])
        for stage, key, choices in stages:
            document[stage] = part("Sequence", **{key: rng.sample(choices, rng.randrange(3))})
        yield json.dumps(document).encode()

    marks = part("Metaspace", replacement="▁", prepend="always", whitespace_match="only_space")
    single, second = [{"ids": [1]}, {"seq": "A"}], {"seq": "B", "type_id": 1}
    for model, piece_normalizer in zip(models, cycle([marks, part("PrefixSpace")])):
        document = {
            "version": "2.0",
            "model": model | {"byte_level": piece_normalizer != marks},
            "piece_normalizer": piece_normalizer,
            "post_processor": part("TemplateProcessing", single=single, pair=[*single, second]),
            "role_to_token": {"bos": "<s>"},
        }
        yield json.dumps(document).encode()


def sentencepiece(model_type):
    def nested(number, content):
        return bytes([number << 3 | 2, len(content)]) + content

    pieces = b"".join(
        nested(1, nested(1, token.encode()) + struct.pack("<BfBB", 0x15, -id, 0x18, kind))
        for id, (token, kind) in enumerate(zip(TOKENS, KINDS, strict=True))
    )
    rules = nested(2, charsmap()) + b"\x18\x01\x20\x01\x28\x01"
    return pieces + nested(2, bytes([0x18, model_type])) + nested(3, rules) + nested(5, rules)


def string(text, length="H"):
    return struct.pack(f"<{length}", len(text.encode())) + text.encode()


def gguf(family):
    def array(tag, items):
        return struct.pack("<IIQ", 9, tag, len(items)) + b"".join(items)

    def text(value):
        return struct.pack("<I", 8) + string(value, "Q")

    values = {
        "model": text(family),
        "pre": text("llama3"),
        "tokens": array(8, [string(token, "Q") for token in TOKENS]),
        "scores": array(6, [struct.pack("<f", -id) for id in VOCAB.values()]),
        "token_type": array(5, [struct.pack("<i", kind) for kind in KINDS]),
        "merges": array(8, [string(" ".join(pair), "Q") for pair in MERGES]),
        "precompiled_charsmap": array(0, [bytes([byte]) for byte in charsmap()]),
        "add_space_prefix": struct.pack("<IB", 7, 1),
    }
    for role, id in {"unknown": 0, "bos": 1, "eos": 2, "seperator": 2}.items():
        values[f"{role}_token_id"] = struct.pack("<II", 4, id)
    values = {f"tokenizer.ggml.{key}": value for key, value in values.items()}
    values["tokenizer.chat_template"] = text("x")
    body = b"".join(string(key, "Q") + value for key, value in values.items())
    return b"GGUF" + struct.pack("<IQQ", 3, 0, len(values)) + body


def mnn_opening(kind):
    return f"430 {kind}\n1 1 1\n1 2 1\n".encode()


def mtok_seeds():
    def sequence(tag, *steps):
        return struct.pack("<BI", tag, len(steps)) + b"".join(steps)

    def entries(score=b""):
        return b"".join(string(text) + struct.pack("<I", id) + score for text, id in VOCAB.items())

    marks, replace = string("▁") + b"\1", string(" ") + string("▁")
    table = b"\6" + struct.pack("<II", 1, ord("É")) + string("ab")
    normalizers = [sequence(4, b"\2" + string("▁"), b"\3" + replace), b"\5\1\1\1\1", table]
    splits = [b"\1\1", sequence(6, b"\5", b"\2\1", b"\4" + string(r"\d") + b"\0\0"), b"\3" + marks]
    merges = b"".join(
        struct.pack("<3I", VOCAB[left], VOCAB[right], rank)
        for rank, (left, right) in enumerate(MERGES)
    )
    count = len(TOKENS)
    models = [
        struct.pack("<BIBBI", 0, count, 1, 0, len(MERGES)) + entries() + merges,
        struct.pack("<BI", 1, count) + string("[UNK]") + string("##") + b"\x09\0\0\0" + entries(),
        struct.pack("<BIIB", 2, count, 0, 0) + entries(struct.pack("<d", -1.5)),
    ]
    strip = b"\6" + string(" ") + struct.pack("<II", 1, 0)
    decoders = [sequence(7, b"\5" + replace, b"\1", b"\4", strip), b"\3\0\0\1", b"\2" + marks]
    rest = struct.pack("<II3B", 1, 1, 1, 0, 0) + string("<s>")
    rest += string("x", "I") + string("</s>") + b"\1" + string("<s>")
    rest += struct.pack("<HBIB", 2, 1, 1, 0)
    for sections in zip(normalizers, splits, models, decoders, strict=True):
        yield mnn_opening(4) + b"".join(sections) + rest


def mnn_text_seeds():
    encoded = [base64.b64encode(token.encode()).decode() for token in TOKENS]
    scored = [f"{token} {{}} {kind}" for token, kind in zip(encoded, KINDS, strict=True)]
    bodies = [
        (0, [len(TOKENS), *(line.format(-1) for line in scored)]),
        (0, [len(TOKENS), *(line.format(-1.5) for line in scored)]),
        (1, [len(RANKED) + 2, *encoded[:2], *RANKED]),
        (2, [len(TOKENS), *encoded]),
        (3, [f"{len(TOKENS)} {len(MERGES)}", *TOKENS, *map(" ".join, MERGES)]),
    ]
    for kind, lines in bodies:
        yield mnn_opening(kind) + "".join(f"{line}\n" for line in lines).encode()


def folder(*files):
    return b"\xfe".join(
        file if isinstance(file, bytes) else json.dumps(file).encode() for file in files
    )


def configs(name):
    roles = {"bos_token": "<s>", "eos_token": added("</s>"), "unk_token": "<unk>"}
    settings = {"tokenizer_class": name, "model_max_length": 8, "add_bos_token": True, **roles}
    settings["added_tokens_decoder"] = {"12": added("<x>", special=True)}
    more = {"additional_special_tokens": ["<y>"]}
    model, generation = {"model_type": "gpt2"}, {"eos_token_id": [2]}
    return settings, more, {"<x>": 12}, model, generation, b"x", {"chat_template": "x"}


def format_seeds():
    families = ["llama", "gpt2", "bert", "t5", "gemma4"]
    config = {"version": "v11", "pattern": r"\p{L}++|\s+$|.", "default_vocab_size": 8}
    tekken = {
        "config": config | {"default_num_special_tokens": 3},
        "vocab": [{"rank": rank, "token_bytes": token} for rank, token in enumerate(RANKED)],
        "special_tokens": [{"rank": 0, "token_str": "<s>"}],
    }
    files = [*map(sentencepiece, [1, 2, 4]), *map(gguf, families), folder(tekken)]
    yield from (b"b" + file for file in [*files, *mtok_seeds(), *mnn_text_seeds()])

    ranks = "".join(f"{token} {rank}\n" for rank, token in enumerate(RANKED)).encode()
    sidecar = {"pattern": r"(?i:'s)|[a-c]{1,3}+|\s", "special_tokens": {"<s>": 9}}
    merges = "\n".join(["#version: 0.2", *map(" ".join, MERGES)]).encode()
    yield b"p" + ranks
    yield b"r" + folder(ranks, sidecar | {"normalize": "NFC"})
    yield b"s" + folder(sentencepiece(2), *configs("LlamaTokenizer"))
    for name in ["GPT2", "Roberta", "Qwen2", "CLIP"]:
        yield b"m" + folder(VOCAB, merges, *configs(f"{name}Tokenizer"))
    for name in ["Bert", "MPNet"]:
        yield b"v" + folder("\n".join(TOKENS).encode(), *configs(f"{name}Tokenizer"))


def fast_path_seeds():
    rng = random.Random(0)
    for _ in range(200):
        alphabet = rng.choices(b"    ab\n\xff" + bytes(range(0x80, 0x100)), k=rng.choice([4, 30]))
        yield rng.randbytes(4) + bytes(rng.choices(alphabet, k=rng.choice([20, 200])))


def pattern_seeds():
    patterns = [
        r"(?i:'s|'t|[dm]|ss)| ?\p{L}++|\d{1,3}|\s+(?!\S)",
        r"[a-c&&[^b]]*(a|\x62)?\s+$|(?>\w{2,})(?=\.)|.",
        r"[^\]\-\x{e9}]?+\u4e2d{2}\z|(?:a|)b*",
        r"(?<=^|\s)a|(?<!\d{2})\d|(?<=[a-z]')s|(?<=\b)\W",
        r"(?ix) [\p{L}ß]{2} \b | (?<=[a-c]) \. (?#stop) | \s+ # the rest",
    ]
    for pattern in patterns:
        texts = b"\xff".join(text.encode() for text in ["It's 1234  aab. \n", "ßé]中中"])
        yield b"\0" + pattern.encode() + b"\xff" + texts
        yield b"\6" + rb"\d{1,3}(?=(?:\d{3})*\b)" + b"\xfe\3" + pattern.encode() + b"\xff" + texts


if __name__ == "__main__":
    targets = {"json": json_seeds(), "formats": format_seeds(), "fast_path": fast_path_seeds()}
    targets["pattern"] = pattern_seeds()
    for target, seeds in targets.items():
        corpus = HERE / "corpus" / target
        corpus.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds):
            (corpus / f"seed-{number}").write_bytes(seed)
