"""Components are made, shown, stored and shared as the reference's are."""

import copy
import gc
import json
import pickle
import tempfile
import weakref
from pathlib import Path

import pytest
import tokenizers

import brisktok
from tests.api.both import VOCAB, agree, cases, fields, outcome, small_bert

TEXT = " Héllo,  wörld 123 ﬁ猫!"
BPE = "{'a': 0, 'b': 1, 'ab': 2, 'é': 3}, [('a', 'b')]"
COMPONENTS = {
    "normalizers": [
        *("NFC()", "NFD()", "NFKC()", "NFKD()", "Lowercase()", "StripAccents()", "Nmt()"),
        *("ByteLevel()", "BertNormalizer()", "BertNormalizer(False, False, True, False)"),
        *("Strip()", "Strip(left=False)", "Prepend()", "Prepend('x')", "Replace('l', '\"')"),
        *("Replace(Regex(r'\\s+'), '_')", "Sequence([])", "Sequence([NFD(), Sequence([Strip()])])"),
    ],
    "pre_tokenizers": [
        *("BertPreTokenizer()", "Whitespace()", "WhitespaceSplit()", "UnicodeScripts()"),
        *("ByteLevel()", "ByteLevel(False, use_regex=False, retired=1)", "Metaspace()"),
        *("Metaspace('_', 'first', False)", "Split(' ', 'merged_with_next')", "Punctuation()"),
        *("Split(Regex(r'\\w+'), 'removed', invert=True)", "Punctuation('contiguous')"),
        *("CharDelimiterSplit('l')", "Digits()", "Digits(True)", "FixedLength()", "FixedLength(2)"),
        "Sequence([Digits(), Sequence([Metaspace()])])",
    ],
    "processors": [
        *("BertProcessing(('s', 1), ('c', 2))", "RobertaProcessing(('s', 1), ('c', 2), False)"),
        *("ByteLevel()", "ByteLevel(trim_offsets=False)", "TemplateProcessing()"),
        "TemplateProcessing('x $1 y:2', ['$b:3', 'x', '$'], [('x', 1), (2, 'y')])",
        "TemplateProcessing('$A x', None, [{'id': 'x', 'ids': [1, 2], 'tokens': ['a', 'b']}])",
        "Sequence([ByteLevel(), Sequence([BertProcessing(('s', 1), ('c', 2))])])",
    ],
    "decoders": [
        *("ByteLevel()", "ByteFallback()", "Fuse()", "Metaspace()", "Metaspace('_', 'never')"),
        *("WordPiece()", "WordPiece('@', False)", "BPEDecoder()", "CTC()", "CTC('a', 'b', False)"),
        *("Strip()", "Strip('a', 1, 0)", "Replace('a', 'b')", "Sequence([Sequence([Fuse()])])"),
    ],
    "models": [
        *("BPE()", f"BPE({BPE})", f"BPE({BPE}, dropout=0.0, unk_token='a', fuse_unk=True)"),
        *("WordPiece()", f"WordPiece({VOCAB}, max_input_chars_per_word=9)", "WordLevel()"),
        *(f"WordLevel({VOCAB}, '[UNK]')", "Unigram()", "Unigram([('a', -1.5), ('b', -1e-7)], 0)"),
    ],
}
EVERY = [(module, source) for module, sources in COMPONENTS.items() for source in sources]
BAD = [
    ("normalizers", "BertNormalizer(clean_text=1)"),
    ("normalizers", "Replace(1, 'a')"),
    ("normalizers", "Replace(Regex('('), 'a')"),
    ("normalizers", "Sequence([1])"),
    ("normalizers", "Normalizer()"),
    ("normalizers", "Precompiled(b'')"),
    ("pre_tokenizers", "Metaspace('ab')"),
    ("pre_tokenizers", "Metaspace(prepend_scheme='sometimes')"),
    ("pre_tokenizers", "Split('a', 'Removed')"),
    ("pre_tokenizers", "FixedLength(-1)"),
    ("processors", "BertProcessing(('s', -1), ('c', 2))"),
    ("processors", "BertProcessing('s', 'c')"),
    ("processors", "TemplateProcessing('$C')"),
    ("processors", "TemplateProcessing('a:b:1')"),
    ("processors", "TemplateProcessing('$A x')"),
    ("processors", "TemplateProcessing(pair='$A')"),
    ("processors", "TemplateProcessing(special_tokens=[{'id': 'x', 'ids': [1], 'tokens': []}])"),
    ("decoders", "Strip('ab')"),
    ("models", "BPE({'a': 0})"),
    ("models", "BPE({'a': 0}, 'merges.txt')"),
    ("models", "BPE({'a': 0, 'long': 1}, [('a', 'b')])"),
    ("models", "BPE(dropout=1.5)"),
    ("models", "WordPiece({1: 1})"),
    ("models", "Unigram([('a', 0.0)], 1)"),
    ("models", "Unigram(unk_id=0)"),
]


def make(library, module, source):
    return eval(source, {**vars(getattr(library, module)), "Regex": library.Regex})


def settings(module, component):
    """The names of the attributes that the reference lets one read."""
    cls = getattr(getattr(tokenizers, module), type(component).__name__)
    attributes = (name for name, value in vars(cls).items() if hasattr(value, "__set__"))
    return sorted(name for name in attributes if name != "pattern" and name[0] != "_")


@agree
@cases(*EVERY)
def test_a_component_looks_the_same(library, module, source):
    component = make(library, module, source)
    family = {"pre_tokenizers": "PreTokenizer", "processors": "PostProcessor"}.get(module)
    assert isinstance(component, getattr(getattr(library, module), family or module[:-1].title()))
    yield repr(component), str(component), component.__getstate__(), bool(component)
    yield [getattr(component, name) for name in settings(module, component)]
    for clone in copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value)):
        # The reference can't copy a Replace, so its original stands for what a copy must be.
        twin = clone(component) if library is brisktok else component
        yield type(twin).__name__, twin.__getstate__()


@agree
@cases(*EVERY)
def test_a_component_alone_does_the_same(library, module, source):
    component = make(library, module, source)
    if module == "normalizers":
        yield [component.normalize_str(text) for text in (TEXT, "")]
    elif module == "pre_tokenizers":
        yield [component.pre_tokenize_str(text) for text in (TEXT, "é a", "")]
    elif module == "processors":
        one, two = small_bert(library).encode_batch(["the cats", "sat"], add_special_tokens=False)
        yield fields(component.process(one)), fields(component.process(one, two))
        yield component.num_special_tokens_to_add(False), component.num_special_tokens_to_add(True)
    elif module == "decoders":
        yield component.decode(["▁a", "##b", "b", "<0x61>", "Ġc</w>", "_d", "."])
    else:
        yield outcome(lambda: [token.as_tuple() for token in component.tokenize("abéa")])
        yield component.token_to_id("a"), component.id_to_token(1), component.id_to_token(99)


@agree
@cases(*EVERY)
def test_each_setting_reaches_the_tokenizer(library, module, source):
    slot = {"processors": "post_processor"}.get(module, module[:-1])
    tokenizer = library.Tokenizer(library.models.BPE())
    setattr(tokenizer, slot, component := make(library, module, source))
    special = {"behavior": "removed", "prepend_scheme": "first", "single": "$A:7", "dropout": 0.5}
    special |= {"strip_accents": True, "alpha": 0.5, "nbest_size": 2}
    by_type = {str: "z", type(None): "z", int: 3, tuple: ("z", 9)}
    yield tokenizer.to_str()
    for name in settings(module, component):
        old = getattr(component, name)
        setattr(component, name, special.get(name, by_type.get(type(old), not old)))
        yield name, getattr(getattr(tokenizer, slot), name), tokenizer.to_str()


@agree
@cases(*BAD)
def test_bad_arguments_raise_the_same_kind_of_error(library, module, source):
    error = outcome(make, library, module, source)
    assert isinstance(error, type)
    yield error


@agree
def test_edits_take_effect_for_all_who_share_a_component(library):
    one, two = small_bert(library), small_bert(library)
    shared = library.normalizers.BertNormalizer()
    one.normalizer, two.normalizer = shared, library.normalizers.Sequence([shared])
    apart = copy.deepcopy(one)

    def state():
        return [each.encode("The cat").ids for each in (one, two, apart)], shared.lowercase

    yield state()
    two.normalizer[0].lowercase = False
    yield state()
    one.normalizer = library.normalizers.Lowercase()
    shared.lowercase = False
    yield state()
    one.model.unk_token = "."
    yield one.encode("dog").tokens, apart.encode("dog").tokens


@agree
def test_a_sequence_takes_a_copy_of_a_step_that_is_put_in(library):
    tokenizer = small_bert(library)
    tokenizer.pre_tokenizer = library.pre_tokenizers.Sequence([library.pre_tokenizers.Whitespace()])
    tokenizer.pre_tokenizer[0] = step = library.pre_tokenizers.CharDelimiterSplit(",")
    step.delimiter = "."
    yield tokenizer.encode("a,cat.").tokens, [repr(each) for each in tokenizer.pre_tokenizer]
    yield outcome(tokenizer.pre_tokenizer.__setitem__, 1, step)


@agree
@cases(*COMPONENTS["models"])
def test_a_model_saves_the_same_files(library, source):
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(path) for path in make(library, "models", source).save(folder, "x")]
        read = json.loads if source.startswith("Unigram") else bytes
        yield {path.name: read(path.read_bytes()) for path in paths}


def test_models_read_the_files_that_they_save(tmp_path):
    for source in (f"BPE({BPE})", f"WordPiece({VOCAB})", f"WordLevel({VOCAB})"):
        model = make(brisktok, "models", source)
        paths = model.save(tmp_path)
        for again in type(model).from_file(*paths), type(model)(*map(Path, paths)):
            assert again.__getstate__() == model.__getstate__()


def test_a_failed_save_replaces_none_of_a_models_files(tmp_path):
    (tmp_path / "vocab.json").write_text("old")
    (tmp_path / "merges.txt").mkdir()
    with pytest.raises(OSError, match=r"merges\.txt"):
        brisktok.models.BPE().save(tmp_path)
    assert (tmp_path / "vocab.json").read_text() == "old"


def test_sampling_settings_survive_a_pickle():
    model = brisktok.models.Unigram([("a", -1.0)], alpha=0.5, nbest_size=3)
    for twin in (
        pickle.loads(pickle.dumps(model)),
        pickle.loads(pickle.dumps(brisktok.Tokenizer(model))).model,
    ):
        assert (twin.alpha, twin.nbest_size) == (0.5, 3)


def test_a_component_keeps_no_tokenizer_alive():
    gc.disable()
    try:
        tokenizer = small_bert()
        normalizer, watch = tokenizer.normalizer, weakref.ref(tokenizer)
        del tokenizer
        assert watch() is None
    finally:
        gc.enable()
    normalizer.lowercase = False


def test_components_and_tokenizers_can_be_subclassed():
    class Lower(brisktok.normalizers.Lowercase):
        pass

    class Mine(brisktok.Tokenizer):
        pass

    tokenizer = Mine.from_str(small_bert().to_str())
    tokenizer.normalizer = Lower()
    assert type(copy.deepcopy(tokenizer)) is Mine
    assert tokenizer.encode("CAT").ids == [2, 5, 3]


def test_deep_nesting_is_refused():
    decoder = brisktok.decoders.Fuse()
    with pytest.raises(ValueError, match="nesting"):
        for _ in range(10_000):
            decoder = brisktok.decoders.Sequence([decoder])
    assert pickle.loads(pickle.dumps(decoder)).decode(["a", "b"]) == "ab"


def test_a_component_of_the_other_library_is_named_as_such():
    with pytest.raises(TypeError, match=r"from the tokenizers package.*install"):
        small_bert().normalizer = tokenizers.normalizers.NFC()


@agree
def test_added_tokens(library):
    token = library.AddedToken("<x>", lstrip=True)
    yield repr(token), str(token), token.__getstate__(), token == "<x>"
    tokenizer = small_bert(library)
    yield tokenizer.add_special_tokens([token, token, "cat"]), tokenizer.add_tokens(["dog", ""])
    yield repr(token), repr(tokenizer.get_added_tokens_decoder()), tokenizer.get_vocab()
    token.content, token.note = "<y>", "any attribute"
    twin = pickle.loads(pickle.dumps(token))
    yield repr(twin), twin == token, hash(twin) == hash(token), len({twin, token})
    yield tokenizer.encode("a  <x> DOG <y>").tokens, outcome(tokenizer.add_tokens, [1])
    tokenizer.encode_special_tokens = True
    yield tokenizer.encode("a <x>").tokens


@agree
@cases(
    f"BertWordPieceTokenizer({VOCAB}, lowercase=False)",
    "BertWordPieceTokenizer()",
    f"ByteLevelBPETokenizer({BPE}, lowercase=True, unicode_normalizer='nfc')",
    "ByteLevelBPETokenizer(add_prefix_space=True)",
    f"CharBPETokenizer({BPE}, unk_token='a')",
    "CharBPETokenizer(lowercase=True, split_on_whitespace_only=True)",
    f"SentencePieceBPETokenizer({BPE}, unk_token='b', add_prefix_space=False)",
    "SentencePieceUnigramTokenizer()",
)
def test_ready_made_pipelines(library, source):
    tokenizer = make(library, "implementations", source)
    tokenizer.enable_truncation(4, stride=1)
    tokenizer.enable_padding("left", 8)
    yield repr(tokenizer), tokenizer.to_str(), tokenizer.padding, tokenizer.truncation
    yield outcome(lambda: fields(tokenizer.encode("ab The cats"))), outcome(tokenizer.encode, None)
    tokenizer.normalizer = library.normalizers.Lowercase()
    yield tokenizer.normalize("A"), copy.deepcopy(tokenizer).to_str()
