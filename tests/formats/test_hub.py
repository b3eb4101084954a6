"""Loading by a Hub name, from a stand-in for the Hub."""

import logging
from fnmatch import fnmatchcase
from types import SimpleNamespace

import pytest

import brisktok
from tests.formats.common import write
from tests.formats.model_folders import marian
from tests.formats.test_folders import TINY, WORDS
from tests.formats.test_gguf import SMALL, gguf

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Serves some files as any repository, and gives the folder that they are fetched to."""
    served, cache = tmp_path / "served", tmp_path / "cache"

    def matching(patterns):
        names = (path.relative_to(served).as_posix() for path in served.rglob("*.*"))
        return {name for name in names if any(fnmatchcase(name, each) for each in patterns)}

    def snapshot_download(name, allow_patterns, ignore_patterns, **options):
        if not matching(allow_patterns):
            logging.getLogger(__name__).warning("No files matched allow_patterns=[].")
        for file in matching(allow_patterns) - matching(ignore_patterns):
            write(cache, {file: (served / file).read_bytes()})
        return str(cache)

    class FileSystem:
        def __init__(self, token):
            pass

        def glob(self, pattern, revision):
            pattern = pattern.removeprefix("some/model/").replace("**/", "")
            return [f"some/model/{name}" for name in matching([pattern])]

        def open(self, path, mode, revision):
            return (served / path.removeprefix("some/model/")).open(mode)

    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot_download)
    monkeypatch.setattr("huggingface_hub.HfFileSystem", FileSystem)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    return lambda files: write(served, files) and cache


def test_only_the_files_that_are_read_are_fetched(publish):
    cache = publish({"vocab.txt": WORDS, "old/vocab.txt": "", "weights.bin": ""})
    assert brisktok.load("some/model").encode("Hellos").ids == [2, 5, 6, 3]
    assert [path.name for path in cache.rglob("*")] == ["vocab.txt"]


def test_a_class_gets_its_own_files_beside_a_tokenizer_json(publish):
    publish(marian() | {"tokenizer.json": TINY, "config.json": {"model_type": "marian"}})
    assert brisktok.load("some/model").encode("").tokens == ["</s>"]


def test_a_file_for_newer_releases_of_transformers_is_preferred(publish):
    def words(*vocab):
        model = brisktok.models.WordLevel({word: id for id, word in enumerate(vocab)}, "a")
        return brisktok.Tokenizer(model).to_str()

    versions = {"tokenizer.4.0.0.json": words("b", "a"), "tokenizer.9.0.0.json": words("a")}
    config = {"fast_tokenizer_files": list(versions)}
    publish(versions | {"tokenizer.json": words("a", "b"), "tokenizer_config.json": config})
    assert brisktok.load("some/model").encode("a").ids == [1]


def test_a_subfolder(publish):
    config = {"do_lower_case": False}
    cache = publish({"text[1]/vocab.txt": WORDS, "text[1]/tokenizer_config.json": config})
    for source in "some/model", cache:
        assert brisktok.load(source, subfolder="text[1]").encode("Hello").ids == [2, 1, 3]


@pytest.mark.parametrize(
    ("files", "error", "message"),
    [
        ({"tokenizer.json": "{"}, ValueError, r"^some/model.tokenizer\.json: invalid JSON"),
        ({"config.json": "{"}, ValueError, r"^some/model.config\.json: invalid JSON"),
        ({"config.json": {}}, FileNotFoundError, "some/model.*subfolder|subfolder.*some/model"),
        ({"text/vocab.txt": WORDS}, FileNotFoundError, "some/model.*subfolder"),
    ],
)
def test_errors_name_the_repository(publish, files, error, message):
    cache = publish(files)
    with pytest.raises(error, match=message) as raised:
        brisktok.load("some/model")
    assert str(cache) not in str(raised.value)


@pytest.mark.parametrize(
    "models",
    [["m-Q4_K_M.gguf", "m-f16.gguf"], ["m.imatrix.IQ2_XS.gguf"], ["m-00001-of-00002.gguf"]],
)
def test_the_model_is_chosen_among_gguf_files(publish, tmp_path, models, caplog):
    others = ["MMPROJ-f16.gguf", "imatrix.gguf", "a-00002-of-00002.gguf"]
    files = dict.fromkeys(models, gguf(**SMALL)) | dict.fromkeys(others, b"GGUF")
    publish(files | {"config.json": {"model_type": "bloom"}})
    for source in "some/model", tmp_path / "served":
        assert brisktok.load(source).encode("ab").ids == [2]
    assert not caplog.records


def test_a_folder_of_several_gguf_models_says_which_was_read(tmp_path):
    write(tmp_path, dict.fromkeys(["a-Q4_0.gguf", "b-Q4_0.gguf", "b-Q8_0.gguf"], gguf(**SMALL)))
    with pytest.warns(UserWarning, match='"b-Q4_0.gguf" was read'):
        brisktok.load(tmp_path)


@pytest.mark.parametrize("status", [404, 503])
def test_a_mirror_that_lists_only_branches(tmp_path, monkeypatch, status):
    files = {"vocab.txt": WORDS, "tokenizer_config.json": {"do_lower_case": False}, "weights": ""}

    def snapshot_download(*_, **__):
        refusal = OSError()
        refusal.response = SimpleNamespace(status_code=status)
        raise FileNotFoundError("no listing") from refusal

    def hf_hub_download(name, file, **options):
        return str(write(tmp_path, {file: files[file]}) / file)

    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot_download)
    monkeypatch.setattr("huggingface_hub.list_repo_files", lambda *_, **__: list(files))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", hf_hub_download)
    if status == 404:
        assert brisktok.load("some/model").encode("hellos Hello").ids == [2, 5, 6, 1, 3]
        assert not (tmp_path / "weights").exists()
    else:
        with pytest.raises(FileNotFoundError, match="no listing"):
            brisktok.load("some/model")
