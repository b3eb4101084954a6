"""tiktoken's encodings from the data folder, so that nothing is fetched from OpenAI's hosts."""

import hashlib
import os

from .data import CACHE, data_file

_ADDRESS = "https://openaipublic.blob.core.windows.net/encodings/{}.tiktoken"


def tiktoken_variables():
    """Variables under which tiktoken finds r50k, p50k, cl100k and o200k in its cache."""
    folder = CACHE / "tiktoken"
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("r50k_base", "p50k_base", "cl100k_base", "o200k_base"):
        source = data_file(f"tokenizers/openai/{name.replace('r50k', 'p50k')}.tiktoken")
        target = folder / hashlib.sha1(_ADDRESS.format(name).encode()).hexdigest()
        if not target.exists():
            lines = source.read_bytes().splitlines(keepends=True)
            partial = folder / f"partial-{os.getpid()}"
            # p50k is r50k and some runs of spaces.
            partial.write_bytes(b"".join(lines[:50256] if name == "r50k_base" else lines))
            partial.replace(target)
    return {"TIKTOKEN_CACHE_DIR": str(folder)}
