"""Real tokenizers and corpora, from the hub and from a data folder outside the repository."""

import contextlib
import functools
import itertools
import json
import lzma
import os
import shutil
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "tests" / "cases"
DATA = Path(os.environ.get("BRISKTOK_DATA") or ROOT.parent / "shared" / "data")
CACHE = Path(os.environ.get("BRISKTOK_DEV_CACHE") or Path.home() / ".cache" / "brisktok-dev")

CORPORA = ("english", "code", "cjk", "multilingual")
HUB_TOKENIZERS = {
    repo.split("/")[1]: repo
    for repo in (
        "openai-community/gpt2",
        "FacebookAI/roberta-base",
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "answerdotai/ModernBERT-base",
        "openai/whisper-tiny",
        "google-bert/bert-base-uncased",
        "google-bert/bert-base-cased",
        "google-bert/bert-base-multilingual-cased",
        "sentence-transformers/all-MiniLM-L6-v2",
        "sentence-transformers/all-mpnet-base-v2",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "FacebookAI/xlm-roberta-base",
        "google-t5/t5-small",
    )
}
LOCAL_TOKENIZERS = (
    "llama2",
    "mistral-v1",
    "mistral-v3",
    "llama3",
    "qwen3",
    "gpt-oss",
    "deepseek-v3",
    "gemma3",
    "clip",
    "xlnet",
)
TOKENIZERS = (*HUB_TOKENIZERS, *LOCAL_TOKENIZERS)

_HUB_TOKENIZER_FILES = [
    "config.json",
    "tokenizer*",
    "vocab.*",
    "merges.txt",
    "*.model",
    "added_tokens.json",
    "special_tokens_map.json",
    "normalizer.json",
    "chat_template.*",
]


class Unavailable(unittest.SkipTest):
    """Something from outside the repository is missing. pytest shows it as a skip."""


def unavailable(message):
    """What to raise for something missing from outside. A green CI run means that all tests ran."""
    return FileNotFoundError(message) if os.environ.get("CI") == "true" else Unavailable(message)


def available(find, names):
    """`find(name)` for each name that is available. With none, there is nothing to test."""
    found = {}
    for name in names:
        with contextlib.suppress(Unavailable):
            found[name] = find(name)
    if not found:
        raise unavailable(f"none of these is available: {', '.join(names)}")
    return found


def _missing(relative):
    message = f"no {relative} in {DATA}; point BRISKTOK_DATA at the data folder"
    return Unavailable(message) if str(DATA) == "none" else unavailable(message)


def data_file(relative):
    """A path such as "tokenizers/llama2/tokenizer.model", decompressed. Don't write to it."""
    relative = str(relative).removesuffix(".xz")
    plain, packed = DATA / relative, DATA / f"{relative}.xz"
    source = plain if plain.is_file() else packed
    if not source.is_file():
        raise _missing(relative)
    # Plain files are copied too, so that a tokenizer's files stay side by side.
    target = CACHE / "data" / relative
    if not target.exists() or target.stat().st_mtime < source.stat().st_mtime:
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = CACHE / f"partial-{os.getpid()}"
        opener = lzma.open if source is packed else open
        with opener(source, "rb") as reader, partial.open("wb") as writer:
            shutil.copyfileobj(reader, writer)
        partial.replace(target)
    return target


def data_folder(relative):
    """A folder such as "tokenizers/qwen3", with every file decompressed. Don't write to it."""
    if not (DATA / relative).is_dir():
        raise _missing(relative)
    for source in (DATA / relative).iterdir():
        data_file(source.relative_to(DATA))
    return CACHE / "data" / relative


@functools.cache
def hub_file(repo, filename="tokenizer.json"):
    """One file of a hub repository, given in full or as a key of HUB_TOKENIZERS."""
    import huggingface_hub

    repo = HUB_TOKENIZERS.get(repo, repo)
    if isinstance(cached := huggingface_hub.try_to_load_from_cache(repo, filename), str):
        return Path(cached)
    try:
        return Path(huggingface_hub.hf_hub_download(repo, filename))
    except huggingface_hub.errors.RemoteEntryNotFoundError:
        raise  # The hub answered, so the test asks for the wrong file.
    # A mirror may lack a model or two, so this skips even in CI, where `available` wants some.
    except (OSError, huggingface_hub.errors.HfHubHTTPError) as error:
        raise Unavailable(f"the hub didn't give {repo}/{filename}: {error!r:.200}") from error


@functools.cache
def hub_folder(repo):
    """A folder with all the tokenizer files of a hub repository, and no weights."""
    from brisktok._hub import download

    repo = HUB_TOKENIZERS.get(repo, repo)
    # The hub's own client says whether it is there, so that a fault in ours is a failure.
    hub_file(repo, "config.json")
    return Path(download(repo, _HUB_TOKENIZER_FILES))


def tokenizer_path(name):
    """The tokenizer.json of one of TOKENIZERS."""
    if name in HUB_TOKENIZERS:
        return hub_file(name)
    return data_file(f"tokenizers/{name}/tokenizer.json")


def corpus(name, documents=None):
    """The documents of one of CORPORA, or the first few. They are stored shuffled."""
    with data_file(f"corpora/{name}.jsonl").open("rb") as lines:
        return [json.loads(line)["text"] for line in itertools.islice(lines, documents)]


def corpus_sample(name, documents=50, characters=2000):
    """The openings of a corpus's first documents."""
    return [text[:characters] for text in corpus(name, documents)]


def text_cases():
    """The edge cases: dicts with "name", "kind", "text" and sometimes "pair"."""
    return [json.loads(line) for line in (CASES / "text.jsonl").read_bytes().splitlines()]
