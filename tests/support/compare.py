"""Comparisons that report the first difference, however long the values are."""

FIELDS = (
    "ids",
    "tokens",
    "offsets",
    "type_ids",
    "word_ids",
    "sequence_ids",
    "attention_mask",
    "special_tokens_mask",
)


def difference(actual, expected):
    """Describes where two lists or strings first differ. None if they are equal."""
    if actual == expected:
        return None
    pairs = enumerate(zip(actual, expected, strict=False))
    at = next((i for i, (a, b) in pairs if a != b), min(len(actual), len(expected)))
    start = max(at - 3, 0)
    return (
        f"at {at} (lengths {len(actual)} and {len(expected)}), shown from {start}:\n"
        f"  actual   {actual[start : at + 6]!a:.600}\n"
        f"  expected {expected[start : at + 6]!a:.600}"
    )


def encoding_difference(actual, expected, fields=FIELDS):
    """Describes the first field in which two Encodings differ, overflow included, or gives None."""
    for field in fields:
        if found := difference(getattr(actual, field), getattr(expected, field)):
            return f"{field} differ {found}"
    if actual.n_sequences != expected.n_sequences:
        return f"n_sequences is {actual.n_sequences}, expected {expected.n_sequences}"
    windows, expected_windows = actual.overflowing, expected.overflowing
    if len(windows) != len(expected_windows):
        return f"{len(windows)} overflowing windows, expected {len(expected_windows)}"
    for index, (window, expected_window) in enumerate(zip(windows, expected_windows, strict=True)):
        if found := encoding_difference(window, expected_window, fields):
            return f"overflowing[{index}]: {found}"
    return None


def _fail_on(found, context):
    __tracebackhide__ = True
    if found:
        raise AssertionError(found if context is None else f"{found}\n  for {context!a:.2000}")


def assert_same(actual, expected, context=None):
    """For lists and strings too long for pytest's own diff."""
    __tracebackhide__ = True
    _fail_on(difference(actual, expected), context)


def assert_same_encoding(actual, expected, context=None, fields=FIELDS):
    __tracebackhide__ = True
    _fail_on(encoding_difference(actual, expected, fields), context)
