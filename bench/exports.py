"""How often each runtime, given an export, has the reference's ids for 500 hard strings.

Run it as `python -m bench.exports`.
"""

import tempfile
from pathlib import Path

import brisktok
from tests.export import runtimes, samples

TOKENIZERS = ("gpt2", "SmolLM2-135M-Instruct", "llama2", "bert-base-uncased", "t5-small")
RUNTIMES = {
    "gguf": lambda path, texts: runtimes.llama_cpp(path, texts)["ids"],
    "mtok": lambda path, texts: runtimes.mnn(path, texts)["ids"],
    "mnn-txt": lambda path, texts: runtimes.mnn(path, texts)["ids"],
    "tiktoken": runtimes.tiktoken,
    "sentencepiece": lambda path, texts: runtimes.sentencepiece(path, texts)["ids"],
}


def cell(name, format):
    tokenizer = samples.load(name)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tokenizer.exported")
        try:
            losses = brisktok.export(tokenizer, path, format, allow_lossy=True)
        except ValueError:
            return "-"
        rows = RUNTIMES[format](path, samples.texts())
    expected = samples.expected(name, special=format == "gguf")
    if format in ("mtok", "mnn-txt"):
        expected = [tokenizer.metadata.prefix_ids + row for row in expected]
    return f"{samples.agreement(rows, expected)}{' (lossy)' if losses else ''}"


def main():
    print("| | " + " | ".join(f"`{format}`" for format in RUNTIMES) + " |")
    print("|---" * (len(RUNTIMES) + 1) + "|")
    for name in TOKENIZERS:
        print(f"| {name} | " + " | ".join(cell(name, format) for format in RUNTIMES) + " |")


if __name__ == "__main__":
    main()
