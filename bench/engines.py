"""Each engine's fastest calls, behind one interface. None adds special tokens.

Workers import this in the engines' own environments, so it needs the standard library alone.
"""

import base64
import itertools
import json
from pathlib import Path


class Engine:
    """`bulk`, `one` and `decode` are timed. `rows` turns `bulk`'s result into lists."""

    module: str
    requirement: str

    def __init__(self, module, path):
        self.tokenizer = self.load(module, path)

    def load(self, module, path):
        return module.Tokenizer.from_file(path)

    def bulk(self, texts):
        return self.tokenizer.encode_batch(texts, add_special_tokens=False)

    def rows(self, result):
        return [row.ids for row in result]

    def one(self, text):
        return self.tokenizer.encode(text, add_special_tokens=False).ids

    def decode(self, ids):
        return self.tokenizer.decode(ids, skip_special_tokens=False)


def _cut(ids, starts):
    return [ids[start:end].tolist() for start, end in itertools.pairwise(starts)]


class Brisktok(Engine):
    module = "brisktok"

    def load(self, module, path):
        return module.load(path)

    def bulk(self, texts):
        return self.tokenizer.encode_flat(texts, add_special_tokens=False)

    def offsets(self, texts):
        return self.tokenizer.encode_flat(texts, add_special_tokens=False, offsets=True)

    def rows(self, result):
        return _cut(result.ids, result.starts)


class Reference(Engine):
    module, requirement = "tokenizers", "tokenizers==0.23.3"

    def bulk(self, texts):
        return self.tokenizer.encode_batch_fast(texts, add_special_tokens=False)


class Tokenizers1(Engine):
    module, requirement = "tokenizers", "tokenizers==1.0.1"

    def load(self, module, path):
        return module.Tokenizer.from_file(path).compile()


class Gigatoken(Engine):
    module, requirement = "gigatoken", "gigatoken==0.10.0"

    def load(self, module, path):
        return module.Tokenizer(path)

    def bulk(self, texts):
        return self.tokenizer.encode_batch(texts)

    def rows(self, result):
        return result.to_list()

    def one(self, text):
        return self.tokenizer.encode(text).tolist()

    def decode(self, ids):
        return self.tokenizer.decode(ids).decode(errors="replace")


class GigatokenKimi(Gigatoken):
    """It takes Kimi's pattern only by name, with a file of ranks."""

    def load(self, module, path):
        return module.Tokenizer.from_tiktoken(path, pretokenizer="kimi")


class Nanotoken(Engine):
    module, requirement = "nanotoken", "nanotoken==0.1.0"

    def load(self, module, path):
        return module.Tokenizer(path)

    def rows(self, result):
        return [result[row].tolist() for row in range(len(result))]

    def one(self, text):
        return self.tokenizer.encode(text, add_special_tokens=False).tolist()


class Fastokens(Engine):
    module, requirement = "fastokens", "fastokens==0.3.5"

    def bulk(self, texts):
        return self.tokenizer.encode_batch_flat(texts, add_special_tokens=False)

    def rows(self, result):
        return _cut(memoryview(result[0]).cast("I"), memoryview(result[1]).cast("Q"))


class Snaptokens(Fastokens):
    module, requirement = "snaptokens", "snaptokens==0.2.6"


class Tokie(Fastokens):
    module, requirement = "tokie", "tokie==0.1.4"

    def load(self, module, path):
        return module.Tokenizer.from_json(path)

    def rows(self, result):
        return _cut(result[0], [0, *itertools.accumulate(result[1].tolist())])

    def decode(self, ids):
        return self.tokenizer.decode(ids)


class Sentencepiece(Engine):
    module, requirement = "sentencepiece", "sentencepiece==0.2.3"

    def load(self, module, path):
        return module.SentencePieceProcessor(model_file=path)

    def bulk(self, texts):
        return self.tokenizer.encode(texts, num_threads=1, return_type="numpy")

    def rows(self, result):
        return [row.tolist() for row in result]


class Tiktoken(Engine):
    module, requirement = "tiktoken", "tiktoken==0.14.0"

    def load(self, module, path):
        meta = json.loads(Path(path).with_suffix(".meta.json").read_bytes())
        lines = map(bytes.split, Path(path).read_bytes().splitlines())
        return module.Encoding(
            meta["name"],
            pat_str=meta["pattern"],
            mergeable_ranks={base64.b64decode(token): int(rank) for token, rank in lines},
            special_tokens=meta["special_tokens"],
        )

    def bulk(self, texts):
        return [self.tokenizer.encode_to_numpy(text, allowed_special="all") for text in texts]

    rows = Sentencepiece.rows


OURS, REFERENCE, REFERENCE_1 = "brisktok", "tokenizers-0.23", "tokenizers-1.0"
PEERS = {
    REFERENCE: Reference,
    REFERENCE_1: Tokenizers1,
    "gigatoken": Gigatoken,
    "nanotoken": Nanotoken,
    "fastokens": Fastokens,
    "snaptokens": Snaptokens,
    "tokie": Tokie,
}
ENGINES = {OURS: Brisktok, **PEERS, "sentencepiece": Sentencepiece, "tiktoken": Tiktoken}
ENGINES["gigatoken-kimi"] = GigatokenKimi
