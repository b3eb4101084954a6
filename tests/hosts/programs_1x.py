"""What programs do with `tokenizers` 1.x. Each takes the library, a file and some texts."""

import copy
import pickle
import random

import numpy

FLAGS = ("content", "single_word", "lstrip", "rstrip", "normalized", "special", "control")


def _fields(encoding):
    return [encoding.ids, encoding.type_ids, encoding.attention_mask, len(encoding)]


def _error(call, *arguments, **options):
    try:
        call(*arguments, **options)
    except (AttributeError, BufferError, OverflowError, TypeError, ValueError) as error:
        return type(error).__name__
    return None


def encoding(library, path, texts):
    compiled = library.Tokenizer.from_file(path).compile()
    rng = random.Random(0)
    sides = ["left", "right"]
    found = []
    for _ in range(60):
        padding = library.Padding(
            rng.choice(sides), 1, 2, "x", rng.choice([None, 20]), rng.choice([None, 8])
        )
        choices = {
            "add_special_tokens": [False],
            "encode_special_tokens": [True],
            "padding": [None, padding],
            "truncation": [None, library.Truncation(12, direction=rng.choice(sides))],
        }
        options = {name: rng.choice(each) for name, each in choices.items() if rng.random() < 0.5}
        inputs = [rng.choice(texts), tuple(rng.sample(texts, 2)), rng.sample(texts, 2)]
        found.append([_fields(each) for each in compiled.encode_batch(inputs, **options)])
        found.append(_fields(compiled.encode(rng.choice(inputs), **options)))
        found.append(compiled.tokenize(inputs[0], **options))
    return found


def decoding(library, path, texts):
    compiled = library.Tokenizer.from_file(path).compile()
    found = []
    for text in texts:
        encoding = compiled.encode(text, padding=None)
        found += [compiled.decode(encoding), compiled.decode(numpy.array(encoding.ids), False)]
        found += [compiled.decode_tokens(encoding), compiled.decode_tokens([10**7, 5], True)]
        for stream in (
            compiled.decode_stream(),
            compiled.decode_stream(encoding, skip_special_tokens=True),
            library.DecodeStream(compiled, ids=[300]),
            library.decoders.DecodeStream(tokenizer=compiled),
        ):
            found.append([*map(stream.step, encoding.ids), stream.step(id=[300, 301])])
    return found


def vocabulary(library, path, texts):
    tokenizer = library.Tokenizer.from_file(path)
    before = tokenizer.compile()
    tokenizer.add_tokens([library.AddedToken("<c>", control=True, normalized=False)])
    compiled = library.Tokenizer.from_str(tokenizer.to_str()).compile()
    return [
        [
            [id, [getattr(token, flag) for flag in FLAGS]]
            for id, token in compiled.added_tokens.items()
        ],
        [before.token_to_id("<c>"), compiled.token_to_id("<c>"), compiled.id_to_token(300)],
        [compiled.get_vocab_size(), compiled.get_vocab_size(False), len(compiled.get_vocab())],
        pickle.loads(pickle.dumps(library.AddedToken("a", control=True))).control,
    ]


def stored_settings(library, path, texts):
    tokenizer = library.Tokenizer.from_file(path)
    found = [tokenizer.padding and tokenizer.padding.length]
    found.append(tokenizer.truncation and tokenizer.truncation.max_length)
    padding = tokenizer.padding = library.Padding(direction="left", length=9)
    truncation = tokenizer.truncation = library.Truncation(max_length=7)
    compiled = tokenizer.compile()
    found += [
        tokenizer.padding == padding,
        tokenizer.truncation == truncation,
        len({padding, padding}),
    ]
    found += [pickle.loads(pickle.dumps(each)) == each for each in (padding, truncation)]
    tokenizer.padding = tokenizer.truncation = None
    for each in (compiled, pickle.loads(pickle.dumps(compiled)), tokenizer.compile()):
        found.append(_fields(each.encode(texts[0])))
    return [
        *found,
        copy.deepcopy(compiled) is compiled,
        isinstance(compiled, library.CompiledTokenizer),
    ]


def encodings(library, path, texts):
    compiled = library.Tokenizer.from_file(path).compile()
    encoding = compiled.encode(texts[:2])
    exporters = [encoding.ids_dlpack, encoding.type_ids_dlpack, encoding.attention_mask_dlpack]
    numpy.from_dlpack(exporters[0])[:] = 0
    return [
        [[str(array.dtype), array.tolist()] for array in map(numpy.from_dlpack, exporters)],
        [encoding == compiled.encode(texts[:2]), encoding != compiled.encode("a"), encoding == 1],
        [pickle.loads(pickle.dumps(encoding)) == encoding, isinstance(encoding, library.Encoding)],
        _error(exporters[0].__dlpack__, copy=False),
        repr(encoding),
    ]


def threads_and_errors(library, path, texts):
    tokenizer = library.Tokenizer.from_file(path)
    compiled = tokenizer.compile()
    library.set_max_threads(1)
    count = library.get_max_threads()
    library.set_max_threads(None)
    return [
        count,
        [_error(library.set_max_threads, value) for value in (0, -1, "2")],
        [_error(compiled.encode, value) for value in (3, ("a",), ["a", "b", "c"], None)],
        [
            _error(compiled.encode, "a", padding=value)
            for value in (True, {}, library.Truncation(3))
        ],
        [_error(compiled.encode_batch, "ab"), _error(compiled.decode, [-1])],
        [_error(library.Padding, "up"), _error(library.Padding, pad_id=-1)],
        [_error(library.Truncation, 3, "x"), _error(setattr, library.Padding(), "length", 3)],
        _error(setattr, tokenizer, "padding", 3),
    ]


PROGRAMS = (encoding, decoding, vocabulary, stored_settings, encodings, threads_and_errors)
