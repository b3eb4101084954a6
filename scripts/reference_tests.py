"""Runs the Python tests of `tokenizers` on it and on brisktok, and lists those that only it passes.

    pip download tokenizers==0.23.3 --no-deps --no-binary tokenizers
    python scripts/reference_tests.py tokenizers-0.23.3.tar.gz [PYTEST_ARGUMENTS]

The tests are unpacked into a temporary folder. They need pytest-asyncio. This file is also the
pytest plugin that gives them our test data in the place of their own downloads.
"""

import os
import re
import subprocess
import sys
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parent.parent

# Tests that pass only with a fault that brisktok doesn't have.
EXPECTED = {
    "test_multiprocessing_with_parallelism": "expects a forked child to hang",
    "test_decode_stream_fallback": "expects a stream to repeat its prompt",
}


def stand_ins(folder):
    """Our file for each of theirs, by file name or by repository."""
    sys.path.insert(0, str(ROOT))
    from tests.support import corpus_sample, data_file, hub_file, tokenizer_path

    for name, documents in (("small.txt", 5), ("big.txt", 200)):
        (folder / name).write_text("\n".join(corpus_sample("english", documents)), encoding="utf-8")
    return {
        "small.txt": folder / "small.txt",
        "big.txt": folder / "big.txt",
        "roberta-base-vocab.json": hub_file("FacebookAI/roberta-base", "vocab.json"),
        "roberta-base-merges.txt": hub_file("FacebookAI/roberta-base", "merges.txt"),
        "bert-base-uncased-vocab.txt": hub_file("google-bert/bert-base-uncased", "vocab.txt"),
        "openai-gpt-vocab.json": data_file("tokenizers/clip/vocab.json"),
        "openai-gpt-merges.txt": data_file("tokenizers/clip/merges.txt"),
        "albert-base-v1-tokenizer.json": tokenizer_path("xlnet"),
        "gpt2": tokenizer_path("gpt2"),
        "bert-base-cased": tokenizer_path("bert-base-cased"),
        "t5-base": tokenizer_path("t5-small"),
        "hf-internal-testing/Llama-3.1-8B-Instruct": tokenizer_path("llama3"),
        "hf-internal-testing/llama-new-metaspace": tokenizer_path("mistral-v1"),
        "hf-internal-testing/gpt-oss-20b": tokenizer_path("gpt2"),
    }


def pytest_configure():
    import huggingface_hub

    def download(repo_id, filename, **_):
        link = Path(os.environ["STAND_INS"]) / re.sub(r"\W", "_", filename)
        for path in (link, link.with_name(re.sub(r"\W", "_", repo_id))):
            if path.exists():
                return str(path)
        raise FileNotFoundError(f"there is no stand-in for {filename} of {repo_id}")

    huggingface_hub.hf_hub_download = download
    if os.environ["LIBRARY"] == "brisktok":
        import brisktok

        brisktok.install()


def passing(library, archive, links, arguments):
    with tarfile.open(archive) as source:
        source.extractall(links.parent / library, filter="data")
    [tests] = (links.parent / library).glob("*/bindings/python")
    report = tests / f"{library}.xml"
    search_path = os.pathsep.join([str(Path(__file__).resolve().parent), *sys.path[1:]])
    settings = {"LIBRARY": library, "STAND_INS": str(links), "PYTHONPATH": search_path}
    command = [sys.executable, "-m", "pytest", "-p", Path(__file__).stem, f"--junitxml={report}"]
    command += ["-q", "--tb=no", "--continue-on-collection-errors", *arguments]
    run = subprocess.run(command, cwd=tests, env=os.environ | settings, stdout=subprocess.PIPE)
    print(f"On {library}:\n{run.stdout.decode(errors='replace')}", flush=True)
    cases = ElementTree.parse(report).iter("testcase")
    return {f"{case.get('classname')}::{case.get('name')}" for case in cases if len(case) == 0}


def main(archive, *arguments):
    with tempfile.TemporaryDirectory() as scratch:
        links = Path(scratch) / "stand-ins"
        links.mkdir()
        for name, path in stand_ins(Path(scratch)).items():
            (links / re.sub(r"\W", "_", name)).symlink_to(path)
        arguments = arguments or ["tests", "--ignore=tests/test_benchmarks.py"]
        with ThreadPoolExecutor() as pool:
            theirs, ours = pool.map(
                lambda library: passing(library, archive, links, arguments),
                ["tokenizers", "brisktok"],
            )
    print(f"\n{len(theirs)} pass on tokenizers, and {len(theirs & ours)} of those on brisktok")
    reasons = {test: EXPECTED.get(test.rpartition("::")[2]) for test in sorted(theirs - ours)}
    for test, reason in reasons.items():
        print(f"  {test} {reason or 'FAILS'}")
    return not theirs or None in reasons.values()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
