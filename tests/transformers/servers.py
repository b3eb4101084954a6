"""The calls that vLLM 0.36 and SGLang 1.0 make on a tokenizer, without the servers around them."""

import copy
import hashlib
import json
import pickle

from tests.transformers.scenarios import CHAT, CONTEXT, TEMPLATE, TEXTS, threads

PROMPT = "Translate into Japanese, with an emoji: good morning."
ANSWER = " おはようございます 👩‍👩‍👧, naïve 12345!\n"


def _generated(tok):
    return [*tok.encode(ANSWER, add_special_tokens=False), tok.eos_token_id]


def vllm_startup(tok):
    """It swaps the class of a shallow copy, and serves from a pool of deep copies."""
    vocab = tok.get_vocab()
    cached = copy.copy(tok)
    cached.__class__ = type("Cached", (type(tok),), {"get_vocab": lambda self: vocab})
    pool = [copy.deepcopy(cached), pickle.loads(pickle.dumps(tok))]
    sizes = [len(tok), tok.vocab_size, max(vocab.values()), max(map(len, vocab))]
    return [sizes, tok.all_special_ids, [member.encode(PROMPT) for member in pool]]


def vllm_prompts(tok):
    chat = tok.apply_chat_template(
        CHAT, chat_template=tok.chat_template or TEMPLATE, tokenize=False
    )
    return [
        tok.encode(chat, add_special_tokens=False),
        tok.encode(CONTEXT, truncation=True, max_length=17),
        dict(tok(PROMPT, return_special_tokens_mask=True)),
    ]


def vllm_detokenizer(tok):
    """A stream is primed with the prompt or its tail, then stepped on the backend itself."""
    import tokenizers.decoders

    backend, prompt, deltas = tok._tokenizer, tok.encode(PROMPT), []
    assert getattr(backend, "added_token_ids", None) is None
    added = backend.get_added_tokens_decoder()
    backend.added_token_ids = {id: token.content for id, token in added.items()}
    for skip in (True, False):
        deltas.append([backend.decode([id], skip_special_tokens=skip) for id in prompt])
        for seed in (prompt, prompt[-5:], [], None):
            stream = tokenizers.decoders.DecodeStream(ids=seed, skip_special_tokens=skip)
            deltas.append([stream.step(backend, id) for id in _generated(tok)])
    try:
        stream.step(backend, -1)
    except (OverflowError, TypeError):  # the two that it recovers from
        deltas.append("recovered")
    return [deltas, backend.added_token_ids]


def vllm_logprobs(tok):
    ids = _generated(tok)
    pre_tokenizer = json.loads(tok.backend_tokenizer.to_str())["pre_tokenizer"]
    return [pre_tokenizer, tok.convert_ids_to_tokens(ids), [tok.decode([id]) for id in ids]]


def sglang_startup(tok):
    """It puts back the stages of tokenizer.json that transformers replaced, and the BOS flag."""
    from tokenizers import Tokenizer

    backend, stored = tok._tokenizer, Tokenizer.from_file(f"{tok.name_or_path}/tokenizer.json")
    kinds = []
    for slot in ("pre_tokenizer", "decoder", "normalizer"):
        stages = [getattr(each, slot) for each in (backend, stored)]
        kinds.append([type(stage).__name__ if stage else None for stage in stages])
        setattr(backend, slot, stages[1])
    tok._add_bos_token = tok.bos_token is not None
    tok.update_post_processor()
    return [kinds, tok(TEXTS)["input_ids"]]


def sglang_long_prompts(tok):
    """It checks that the tokenizer is stock, then gives the backend a prompt in chunks."""
    from tokenizers.processors import PostProcessor

    backend = tok._tokenizer
    added = backend.get_added_tokens_decoder().values()
    chunks = backend.encode_batch([CONTEXT, ANSWER], add_special_tokens=False)
    return [
        [type(tok)._encode_plus.__module__, "_encode_plus" in vars(tok)],
        sorted([t.content, t.lstrip, t.rstrip, t.single_word, t.normalized] for t in added),
        isinstance(backend.post_processor, PostProcessor),
        backend.post_processor.num_special_tokens_to_add(False),
        [backend.truncation, backend.padding, backend.encode_special_tokens],
        [chunk.ids for chunk in chunks],
    ]


def sglang_detokenizer(tok):
    """It decodes two overlapping windows at each step, and sends their difference."""
    ids, texts = tok.encode(PROMPT) + _generated(tok), []
    for skip in (True, False):
        options = {"skip_special_tokens": skip, "spaces_between_special_tokens": True}
        for end in range(6, len(ids) + 1):
            texts.append(tok.batch_decode([ids[end - 6 : end - 1], ids[end - 6 : end]], **options))
    return [texts, tok.batch_decode([[id] for id in ids])]


def structured_output(tok):
    """Both hand the backend's JSON to a grammar engine."""
    import llguidance.hf

    guide = llguidance.hf.from_tokenizer(tok)
    document = hashlib.sha256(tok.backend_tokenizer.to_str().encode()).hexdigest()
    return [document, guide.vocab_size, guide.tokenize_str(ANSWER)]


SCENARIOS = (
    threads,
    vllm_startup,
    vllm_prompts,
    vllm_detokenizer,
    vllm_logprobs,
    sglang_startup,
    sglang_long_prompts,
    sglang_detokenizer,
    structured_output,
)
