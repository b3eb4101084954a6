"""xgrammar and llguidance keep a text to a grammar, whatever the tokenizer's format."""

import inspect
import re

import pytest

import brisktok
from tests.hosts import constrained
from tests.hosts.constrained import PATTERN, WITH_BYTES, WORDS
from tests.support import data_file, data_folder, environment, hub_file, hub_folder

CASES = {
    "byte-level": (lambda: hub_folder("gpt2"), WITH_BYTES),
    "SentencePiece BPE": (lambda: data_file("tokenizers/llama2/tokenizer.model"), WITH_BYTES),
    "SentencePiece Unigram": (lambda: hub_file("t5-small", "spiece.model"), WORDS),
    "tekken": (lambda: data_file("tokenizers/mistral-tekken/tekken.json"), WITH_BYTES),
    "tiktoken": (lambda: data_folder("tokenizers/openai") / "cl100k_base.tiktoken", WITH_BYTES),
    "GGUF": (lambda: data_file("tokenizers/gguf/ggml-vocab-phi-3.gguf"), PATTERN),
    "WordPiece": (lambda: hub_folder("bert-base-uncased"), WORDS),
}
GENERATE = "import runpy; result = runpy.run_path(request[0])['generate'](*request[1:])"


@pytest.mark.parametrize("case", CASES)
def test_generated_text_matches_the_grammar(case):
    find, pattern = CASES[case]
    where = environment(
        *("xgrammar==0.2.9", "llguidance==1.9.1", "apache-tvm-ffi", "numpy", "typing-extensions"),
        *("pydantic==2.14.4", "pydantic-core==2.50.5", "annotated-types", "typing-inspection"),
        dependencies=False,
    )
    request = [inspect.getfile(constrained), str(find()), pattern]
    texts = where.call(GENERATE, request, with_brisktok=True)
    for engine in constrained.ENGINES:
        assert len(set(texts[engine])) > 1
        for text in texts[engine]:
            assert re.fullmatch(pattern, f" {text}" if pattern == WORDS else text), engine


def test_a_tokenizer_with_no_end_token_says_what_to_pass():
    tok = brisktok.Tokenizer(brisktok.models.WordLevel({"a": 0}, unk_token="a"))
    with pytest.raises(ValueError, match="pass stop_ids"):
        brisktok.grammars.for_xgrammar(tok)
