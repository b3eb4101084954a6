"""transformers' call from texts to a `BatchEncoding`, without its work for each row.

It starts where transformers has resolved the options, so defaults, warnings and target modes stay
transformers' own. Unlike the ordinary path it never stores a call's options in the shared backend.
Each function gives None for a call that it doesn't cover.
"""

from __future__ import annotations

import sys
import weakref
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from .._native import Encoding, stack_column
from .._tokenizer import Tokenizer

# The most sets of options that one backend keeps a configured copy for.
_KEPT_COPIES = 64

_Truncation = tuple[int, int, str, str]
_Padding = tuple[str, int, int, str, int | None, int | None]
_Settings = tuple[_Truncation | None, _Padding | None, bool]

_copies: weakref.WeakKeyDictionary[Tokenizer, tuple[Tokenizer, dict[_Settings, Tokenizer]]]
_copies = weakref.WeakKeyDictionary()


def _configured(backend: Tokenizer, settings: _Settings) -> Tokenizer:
    """A copy of the backend, as it is now, with other settings. It shares the tables and cache."""
    original, copies = _copies.get(backend) or (None, {})
    if original is None or not backend._is_same(original) or len(copies) > _KEPT_COPIES:
        original, copies = _copies[backend] = backend._frozen(), {}
    if (copy := copies.get(settings)) is None:
        truncation, padding, splits_special_tokens = settings
        copy = original._frozen()
        copy.enable_truncation(*truncation) if truncation else copy.no_truncation()
        copy.enable_padding(*padding) if padding else copy.no_padding()
        copy.encode_special_tokens = splits_special_tokens
        copies[settings] = copy
    return copy


def _column(encodings: list[Encoding], attribute: str, return_tensors: Any) -> Any:
    """An array if one is wanted and the rows make one. transformers converts what else is given."""
    torch = sys.modules.get("torch") if return_tensors == "pt" else None
    if (torch or return_tensors == "np") and (
        array := stack_column(encodings, attribute)
    ) is not None:
        # Unlike `from_numpy`, this follows the default device and gives resizable storage.
        return torch.tensor(array) if torch else array
    return list(map(attrgetter(attribute), encodings))


def encode_rows(
    tokenizer: Any,
    rows: Sequence[Any],
    is_single: bool,
    /,
    *,
    add_special_tokens: bool = True,
    padding_strategy: Any = "do_not_pad",
    truncation_strategy: Any = "do_not_truncate",
    max_length: Any = None,
    stride: int = 0,
    is_split_into_words: bool = False,
    pad_to_multiple_of: int | None = None,
    padding_side: str | None = None,
    return_tensors: Any = None,
    return_token_type_ids: bool | None = None,
    return_attention_mask: bool | None = None,
    return_overflowing_tokens: bool = False,
    return_special_tokens_mask: bool = False,
    return_offsets_mapping: bool = False,
    return_length: bool = False,
    verbose: bool = True,
    split_special_tokens: bool = False,
    **unknown: object,
) -> Any:
    """Encodes texts or pairs. With `is_single`, lists come without the batch axis."""
    if not unknown.get("sanitize_control_tokens", True):
        del unknown["sanitize_control_tokens"]  # `apply_chat_template` names it even when it is off
    if unknown or not isinstance(rows, (list, tuple)) or not rows:
        return None
    truncation = padding = None
    if truncation_strategy != "do_not_truncate":
        truncation = (max_length, stride, truncation_strategy.value, tokenizer.truncation_side)
    if padding_strategy != "do_not_pad":
        padding = (
            tokenizer.padding_side if padding_side is None else padding_side,
            tokenizer.pad_token_id,
            tokenizer.pad_token_type_id,
            tokenizer.pad_token,
            max_length if padding_strategy == "max_length" else None,
            pad_to_multiple_of,
        )
    try:
        backend = _configured(tokenizer._tokenizer, (truncation, padding, split_special_tokens))
    except TypeError:  # an option that can't be hashed, or that the ordinary path will refuse
        return None
    encodings = backend.encode_batch(rows, is_split_into_words, add_special_tokens)
    if return_overflowing_tokens:
        windows = [[encoding, *encoding.overflowing] for encoding in encodings]
        encodings = [window for row in windows for window in row]

    if return_token_type_ids is None:
        return_token_type_ids = "token_type_ids" in tokenizer.model_input_names
    if return_attention_mask is None:
        return_attention_mask = "attention_mask" in tokenizer.model_input_names
    is_flat = is_single and return_tensors is None and not return_overflowing_tokens
    data = {}
    for key, attribute, is_wanted in (
        ("input_ids", "ids", True),
        ("token_type_ids", "type_ids", return_token_type_ids),
        ("attention_mask", "attention_mask", return_attention_mask),
        ("special_tokens_mask", "special_tokens_mask", return_special_tokens_mask),
        ("offset_mapping", "offsets", return_offsets_mapping),
    ):
        if is_wanted and is_flat:
            data[key] = getattr(encodings[0], attribute)
        elif is_wanted:
            data[key] = _column(encodings, attribute, return_tensors)
    if return_length:
        data["length"] = list(map(len, encodings))
    if return_overflowing_tokens:
        data["overflow_to_sample_mapping"] = [at for at, row in enumerate(windows) for _ in row]

    if max_length is None and max(map(len, encodings)) > tokenizer.model_max_length:
        for encoding in encodings:
            tokenizer._eventual_warn_about_too_long_sequence(encoding.ids, None, verbose)

    batch = sys.modules["transformers.tokenization_utils_base"].BatchEncoding(None, encodings)
    batch.data = data
    return batch if return_tensors is None else batch.convert_to_tensors(return_tensors)


# The options of the method that it stands in for, with their defaults.
OPTIONS = encode_rows.__kwdefaults__ or {}


def _is_text(value: object) -> bool:
    """Whether it starts as a text, a list of them, or a list of such lists."""
    for _ in range(2):
        if isinstance(value, (list, tuple)) and value:
            value = value[0]
    return isinstance(value, str)


def encode_plus(tokenizer: Any, text: Any, text_pair: Any = None, **options: Any) -> Any:
    """`_encode_plus` of transformers 5, which takes one input or a batch."""
    if not (isinstance(text, str) or _is_text(text)):
        return None
    if text_pair is not None and not _is_text(text_pair):
        return None
    if options.get("split_special_tokens") is None:
        options["split_special_tokens"] = tokenizer.split_special_tokens
    if isinstance(text, str) or (options.get("is_split_into_words") and isinstance(text[0], str)):
        return encode_rows(tokenizer, [(text, text_pair) if text_pair else text], True, **options)
    if text_pair is None:
        return encode_rows(tokenizer, text, False, **options)
    if isinstance(text_pair, str) or len(text_pair) != len(text):
        return None
    return encode_rows(tokenizer, list(zip(text, text_pair, strict=True)), False, **options)


def batch_encode_plus(tokenizer: Any, batch_text_or_text_pairs: Any, **options: Any) -> Any:
    """`_batch_encode_plus` of transformers 4, which its single calls go through too."""
    return encode_rows(tokenizer, batch_text_or_text_pairs, False, **options)
