"""The real runtimes. Each runs in a subprocess, since a bad file can crash it."""

import functools
import json
import sys
from pathlib import Path

from tests.support import Environment, conda_program, data_file, environment

_HERE = Environment(Path(sys.prefix))

_TOKENIZERS = """
from tokenizers import Tokenizer
try:
    tokenizer = Tokenizer.from_file(request["path"])
except Exception as error:
    result = str(error)
else:
    result = [tokenizer.encode(text).ids for text in request["texts"]]
"""

_LLAMA_CPP = """
import ctypes as c

class Parameters(c.Structure):  # llama_model_params, as far as vocab_only
    _fields_ = [("before", c.c_byte * 64), ("vocab_only", c.c_bool), ("after", c.c_byte * 7)]

llama = c.CDLL(request["library"])
def call(name, result, *arguments):
    function = getattr(llama, name)
    function.restype = result
    return function(*arguments)

parameters = call("llama_model_default_params", Parameters)
parameters.vocab_only = True
model = call("llama_model_load_from_file", c.c_void_p, request["path"].encode(), parameters)
assert model, "llama.cpp refused the file"
vocab = c.c_void_p(call("llama_model_get_vocab", c.c_void_p, c.c_void_p(model)))
rows = []
for text in map(str.encode, request["texts"]):
    ids = (c.c_int32 * (4 * len(text) + 8))()
    count = call("llama_tokenize", c.c_int32, vocab, text, len(text), ids, len(ids), True, True)
    rows.append(ids[:count])
template = call("llama_model_chat_template", c.c_char_p, c.c_void_p(model), None)
size = call("llama_vocab_n_tokens", c.c_int32, vocab)
result = {
    "ids": rows,
    "template": template and template.decode(),
    "stops": [id for id in range(size) if call("llama_vocab_is_eog", c.c_bool, vocab, id)],
}
"""

_MNN = """
import MNN.llm
model = MNN.llm.create(request["config"])
model.load()  # It complains of the empty weights, but has read the tokenizer by then.
result = {
    "ids": [model.tokenizer_encode(text) for text in request["texts"]],
    "decoded": [model.tokenizer_decode(id) for id in request["decode"]],
    "chat": request["chat"] and model.apply_chat_template(request["chat"]),
}
"""

_TIKTOKEN = """
import tiktoken, tiktoken.load
encoding = tiktoken.Encoding(
    "exported",
    pat_str=request["pattern"],
    mergeable_ranks=tiktoken.load.load_tiktoken_bpe(request["path"]),
    special_tokens=request["special_tokens"],
)
result = [encoding.encode(text, allowed_special="all") for text in request["texts"]]
"""

_SENTENCEPIECE = """
import sentencepiece
model = sentencepiece.SentencePieceProcessor(model_file=request["path"])
ids = [model.encode(text) for text in request["texts"]]
result = {
    "ids": ids,
    "decoded": [model.decode(row) for row in ids],
    "named": [model.unk_id(), model.bos_id(), model.eos_id(), model.pad_id()],
}
"""

_TRANSFORMERS = """
from transformers import AutoTokenizer
loaded = [AutoTokenizer.from_pretrained(folder) for folder in request["folders"]]
result = [tokenizer(request["texts"])["input_ids"] for tokenizer in loaded]
"""


@functools.cache
def mnn_cases():
    """500 hard strings, and the ids that MNN gives with its own exporter's files."""
    return json.loads(data_file("mnn/cases.json").read_bytes())


def old_tokenizers(version, path, texts):
    """The ids, or the message with which that release refuses the file."""
    release = environment(f"tokenizers=={version}", dependencies=False)
    return release.call(_TOKENIZERS, {"path": str(path), "texts": texts})


def llama_cpp(path, texts):
    prefix = conda_program("llama-tokenize", "llama.cpp=9222=cpu*").parents[1]
    library = next((prefix / "lib").glob("libllama.[sd]*"))
    return _HERE.call(_LLAMA_CPP, {"library": str(library), "path": str(path), "texts": texts})


def mnn(path, texts, decode=(), chat=None):
    folder, sidecar = path.parent, path.with_suffix(".config.json")
    config = json.loads(sidecar.read_bytes()) if sidecar.exists() else {}
    (folder / "config.json").write_text(json.dumps({"tokenizer_file": path.name, **config}))
    (folder / "llm_config.json").write_text("{}")
    (folder / "llm.mnn").touch()
    (folder / "llm.mnn.weight").touch()
    request = {
        "config": str(folder / "config.json"),
        "texts": texts,
        "decode": decode,
        "chat": chat,
    }
    return environment("MNN==3.6.1", "numpy==2.2.6", dependencies=False).call(_MNN, request)


def tiktoken(path, texts):
    request = json.loads(path.with_suffix(".meta.json").read_bytes())
    request |= {"path": str(path), "texts": texts}
    return _HERE.call(_TIKTOKEN, request, env={"TIKTOKEN_CACHE_DIR": ""})


def sentencepiece(path, texts):
    return _HERE.call(_SENTENCEPIECE, {"path": str(path), "texts": texts})


def transformers(folders, texts):
    return _HERE.call(_TRANSFORMERS, {"folders": list(map(str, folders)), "texts": texts})
