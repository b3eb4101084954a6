"""Loads a tokenizer, shows one encoding, and encodes a corpus in one batch."""

import argparse
import sys
import sysconfig
import time
from pathlib import Path

import brisktok


def standard_library():
    """A corpus that comes with every Python: its own source code."""
    root = Path(sysconfig.get_path("stdlib"))
    return sorted([*root.glob("*.py"), *root.glob("*/*.py")])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "tokenizer", nargs="?", default="openai-community/gpt2", help="a hub name, folder or file"
    )
    parser.add_argument("files", nargs="*", type=Path, help="UTF-8 text, one document a file")
    options = parser.parse_args()
    try:
        tokenizer = brisktok.load(options.tokenizer)
        if options.files:
            texts = [path.read_text(encoding="utf-8-sig") for path in options.files]
        else:
            # A few of its test files are in other encodings on purpose.
            texts = [path.read_text("utf-8", errors="replace") for path in standard_library()]
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")

    encoding = tokenizer.encode("Tokenizers needn't be slow.")
    print(f"{options.tokenizer}: {tokenizer.get_vocab_size():,} tokens in the vocabulary")
    print("ids    ", encoding.ids)
    print("tokens ", encoding.tokens)
    print("offsets", encoding.offsets)
    print("decoded", repr(tokenizer.decode(encoding.ids)))

    start = time.perf_counter()
    batch = tokenizer.encode_flat(texts)
    seconds = time.perf_counter() - start
    megabytes = sum(len(text.encode()) for text in texts) / 1e6
    print(f"\n{len(batch):,} documents, {megabytes:.1f} MB -> {len(batch.ids):,} tokens")
    print(f"{seconds * 1000:.0f} ms, {megabytes / seconds:.0f} MB/s")
    print("first row:", batch[0][:10].tolist(), "...")


if __name__ == "__main__":
    main()
