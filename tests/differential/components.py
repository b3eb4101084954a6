"""Pipeline components as tokenizer.json spells them: random ones, and the shapes of real models."""

import base64
import functools

import sentencepiece

_CONTRACTIONS = "'s|'t|'re|'ve|'m|'ll|'d"
_LEAD = r"[^\r\n\p{L}\p{N}]"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"


def _llama3(digits, letters=r"\p{L}", others=r"[^\s\p{L}\p{N}]"):
    return rf"(?i:{_CONTRACTIONS})|{_LEAD}?{letters}+|{digits}| ?{others}+[\r\n]*|{_SPACES}"


def _cased(digits, ending):
    words = f"{_LEAD}?{_UPPER}*{_LOWER}+{ending}|{_LEAD}?{_UPPER}+{_LOWER}*{ending}"
    return rf"{words}|{digits}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{_SPACES}"


# The splits of real models. Each entry lists patterns that apply one after another.
SPLITS = {
    "gpt2": [_CONTRACTIONS + r"| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"],
    "r50k": [r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s"],
    "cl100k": [
        r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+"
        r"| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
    ],
    "llama3": [_llama3(r"\p{N}{1,3}")],
    "qwen2": [_llama3(r"\p{N}")],
    "qwen3.5": [_llama3(r"\p{N}", r"[\p{L}\p{M}]", r"[^\s\p{L}\p{M}\p{N}]")],
    "o200k": [_cased(r"\p{N}{1,3}", f"(?i:{_CONTRACTIONS})?")],
    "tekken": [_cased(r"\p{N}", "")],
    # Kimi's, but for the slash. No scanner knows it.
    "han-apart": [
        r"[\p{Han}]+|"
        + _cased(r"\p{N}{1,3}", f"(?i:{_CONTRACTIONS})?").replace(r"{M}]", r"{M}&&[^\p{Han}]]")
    ],
    "deepseek": [
        r"\p{N}{1,3}",
        "[一-龥\u3040-ゟ゠-ヿ]+",
        r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+"""
        "|[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+| ?[\\p{P}\\p{S}]+[\r\n]*"
        "|\\s*[\r\n]+|\\s+(?!\\S)|\\s+",
    ],
}
CLIP_PATTERN = (
    rf"<\|startoftext\|>|<\|endoftext\|>|{_CONTRACTIONS}" r"|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+"
)
_REGEXES = (
    *(r"\s+", r"\s", " {2,}", r"\s+$", r"^\s+", r"\w+", r"[\w]+|[^\w\s]+", r"\d{2}", r"\h+"),
    *(r"\p{N}{1,3}+", r"\p{Lu}", r"\p{Han}", "[a-z&&[^aeiou]]", "(?i)ss", "(?m)a.", r"(?<=\s)\S"),
    *(r"\b", "e*", "$", r" ?[^(\s|[.,!?…。，、।۔،])]+", *SPLITS["gpt2"], *SPLITS["llama3"]),
)
_BEHAVIORS = ("Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous")
PLAIN_NORMALIZERS = ("NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "Nmt", "ByteLevel")
PLAIN_PRE_TOKENIZERS = ("BertPreTokenizer", "Whitespace", "WhitespaceSplit", "UnicodeScripts")
BERT_FLAGS = ("clean_text", "handle_chinese_chars", "strip_accents", "lowercase")


def part(kind, **fields):
    return {"type": kind, **fields}


def flags(rng, *names, chance=0.5):
    return {name: rng.random() < chance for name in names}


def sequence(key, parts):
    return parts[0] if len(parts) == 1 else part("Sequence", **{key: parts}) if parts else None


@functools.cache
def precompiled(rules="nmt_nfkc"):
    """A real charsmap. SentencePiece's message holds the rules' name, and then the map."""
    message = sentencepiece.SentencePieceNormalizer(rule_name=rules).serialized_normalizer_spec()
    length_at = len(rules) + 3
    length = sum((byte & 127) << 7 * i for i, byte in enumerate(message[length_at:][:3]))
    charsmap = message[length_at + 3 :][:length]
    return part("Precompiled", precompiled_charsmap=base64.b64encode(charsmap).decode())


def replace(old, new, kind="String"):
    return part("Replace", pattern={kind: old}, content=new)


def split(pattern, behavior="Isolated", invert=False, kind="Regex"):
    return part("Split", pattern={kind: pattern}, behavior=behavior, invert=invert)


def byte_level(**chosen):
    defaults = {"add_prefix_space": False, "trim_offsets": True, "use_regex": True}
    return part("ByteLevel", **defaults | chosen)


def _any_byte_level(rng):
    return byte_level(**flags(rng, "add_prefix_space", "trim_offsets", "use_regex"))


def _metaspace(rng, replacement="▁"):
    scheme = rng.choice(["always", "first", "never"])
    return part("Metaspace", replacement=replacement, prepend_scheme=scheme, **flags(rng, "split"))


def _bert_normalizer(rng):
    chosen = flags(rng, *BERT_FLAGS, chance=0.7)
    return part("BertNormalizer", **chosen | rng.choice([{}, {"strip_accents": None}]))


def _pattern(rng, fragments):
    if rng.random() < 0.5:
        return {"Regex": rng.choice(_REGEXES)}
    return {"String": rng.choice([" ", "▁", "\n", rng.choice(fragments)[: rng.randint(1, 3)]])}


def _any_replace(rng, fragments):
    content = rng.choice(["", " ", "▁", "a b", rng.choice(fragments)])
    pattern = _pattern(rng, fragments)
    # Text put in before the first character makes the reference's later steps panic or garble.
    if pattern.get("Regex") in (r"\b", "e*", "$"):
        pattern["Regex"] = rf"(?!\A){pattern['Regex']}"
    return part("Replace", pattern=pattern, content=content)


def normalizer(rng, fragments):
    return rng.choice(
        [
            *map(part, PLAIN_NORMALIZERS),
            _bert_normalizer(rng),
            precompiled(rng.choice(["nmt_nfkc", "nfkc_cf"])),
            part("Strip", **flags(rng, "strip_left", "strip_right", chance=0.7)),
            part("Prepend", prepend=rng.choice(["▁", " ", rng.choice(fragments)])),
            *(_any_replace(rng, fragments) for _ in range(3)),
        ]
    )


def pre_tokenizer(rng, fragments):
    def any_split():
        pattern, behavior = _pattern(rng, fragments), rng.choice(_BEHAVIORS)
        return part("Split", pattern=pattern, behavior=behavior, **flags(rng, "invert", chance=0.3))

    return rng.choice(
        [
            *map(part, PLAIN_PRE_TOKENIZERS),
            _any_byte_level(rng),
            _metaspace(rng),
            _metaspace(rng, rng.choice(["_", " ", rng.choice(fragments)[0]])),
            part("Digits", **flags(rng, "individual_digits")),
            part("Punctuation", behavior=rng.choice(_BEHAVIORS)),
            part("CharDelimiterSplit", delimiter=rng.choice([" ", rng.choice(fragments)[0]])),
            part("FixedLength", length=rng.randint(1, 6)),
            *(any_split() for _ in range(3)),
        ]
    )


def decoder(rng, fragments):
    return rng.choice(
        [
            _any_byte_level(rng),
            _metaspace(rng),
            _any_replace(rng, fragments),
            part("ByteFallback"),
            part("Fuse"),
            part("WordPiece", prefix="##", **flags(rng, "cleanup")),
            part("BPEDecoder", suffix="</w>"),
            part("CTC", pad_token="<unk>", word_delimiter_token=" ", **flags(rng, "cleanup")),
            part(
                "Strip", content=rng.choice(" ▁"), start=rng.randint(0, 2), stop=rng.randint(0, 1)
            ),
        ]
    )


def post_processor(rng):
    def item(kind, name):
        return {kind: {"id": name, "type_id": rng.randint(0, 2)}}

    def template(*names):
        items = [item("Sequence", name) for name in names]
        items += [item("SpecialToken", rng.choice(list(special))) for _ in range(rng.randint(0, 2))]
        return rng.sample(items, len(items))

    special = {
        "<s>": {"id": "<s>", "ids": [1], "tokens": ["<s>"]},
        "two": {"id": "two", "ids": [2, 1], "tokens": ["</s>", "<s>"]},
    }
    ends = {"cls": ["<s>", 1], "sep": ["</s>", 2]}
    joiner = rng.choice(
        [
            part("BertProcessing", **ends),
            part("RobertaProcessing", **ends, **flags(rng, "trim_offsets", "add_prefix_space")),
            part(
                "TemplateProcessing",
                single=template("A"),
                pair=template("A", "B"),
                special_tokens=special,
            ),
        ]
    )
    trimmer = _any_byte_level(rng)
    return sequence("processors", rng.choice([[], [joiner], [trimmer], [trimmer, joiner]]))


def _byte_level_shape(rng):
    normalizers = rng.choice([[], [], [part("NFC")]])
    plain = byte_level(**flags(rng, "add_prefix_space", chance=0.3))
    if rng.random() < 0.3:
        digits = part("Digits", **flags(rng, "individual_digits", chance=0.7))
        return normalizers, rng.choice([[plain], [plain], [digits, plain]]), "BPE"
    splits = list(map(split, rng.choice(list(SPLITS.values()))))
    if rng.random() < 0.2:
        splits[-1] |= {"behavior": "Removed", "invert": True}
    return normalizers, [*splits, plain | {"use_regex": False}], "BPE"


def _clip_shape(rng):
    normalizers = [part("NFC"), replace(r"\s+", " ", "Regex"), part("Lowercase")]
    return normalizers, [split(CLIP_PATTERN, "Removed", invert=True), byte_level()], "BPE"


def _sentencepiece_bpe_shape(rng):
    return rng.choice(
        [
            ([part("Prepend", prepend="▁"), replace(" ", "▁")], [], "BPE"),
            ([replace(" ", "▁")], [split(" ", "MergedWithPrevious", kind="String")], "BPE"),
            ([], [_metaspace(rng)], "BPE"),
        ]
    )


def _bert_shape(rng):
    return [_bert_normalizer(rng)], [part("BertPreTokenizer")], "WordPiece"


def _unigram_shape(rng):
    albert = [replace("``", '"'), replace("''", '"'), part("NFKD"), part("StripAccents")]
    before = rng.choice([[], [], albert, [*albert, part("Lowercase")]])
    squeeze = replace(" {2,}", rng.choice(" ▁"), "Regex")
    strip = part("Strip", strip_left=False, strip_right=True)
    after = rng.choice([[], [], [squeeze], [strip, squeeze]])
    metaspace = _metaspace(rng) | rng.choice([{}, {"prepend_scheme": "always", "split": True}])
    words = rng.choice([[], [part("WhitespaceSplit")]])
    return [*before, precompiled(), *after], [*words, metaspace], "Unigram"


# Each gives normalizers, pre-tokenizers and a model type. These take the engine's fast paths.
SHAPES = {
    "byte-level": _byte_level_shape,
    "clip": _clip_shape,
    "sentencepiece-bpe": _sentencepiece_bpe_shape,
    "bert": _bert_shape,
    "unigram": _unigram_shape,
}
