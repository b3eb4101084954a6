"""Arrow columns into the batch calls, and flat results out."""

import gc

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.corpus.helpers import TEXTS

TYPES = [pa.string(), pa.large_string(), pa.string_view()]
TYPES += [pa.dictionary(key, pa.string()) for key in (pa.uint8(), pa.int16(), pa.int64())]


class Exporter:
    """Offers the interface alone, so nothing can be read through Python strings."""

    def __init__(self, column):
        for name in ("__arrow_c_array__", "__arrow_c_stream__"):
            if hasattr(column, name):
                setattr(self, name, getattr(column, name))


def polars():
    return pytest.importorskip("polars")  # It has no build for free-threaded Python.


def pandas(texts, **options):
    # An older series has no Arrow interface, and is read as any other iterable.
    return pytest.importorskip("pandas", minversion="3").Series(texts, **options)


def chunked(kind):
    padded = pa.array([None, "x", None, *TEXTS[:50], None], kind)
    return pa.chunked_array([padded[3:-1], pa.array([], kind), pa.array(TEXTS[50:], kind)])


COLUMNS = {
    **{f"{kind} array": lambda kind=kind: pa.array(TEXTS, kind) for kind in TYPES},
    **{f"{kind} slices": lambda kind=kind: chunked(kind) for kind in TYPES},
    "polars": lambda: polars().Series(TEXTS),
    "polars categorical": lambda: polars().Series(TEXTS, dtype=polars().Categorical),
    "pandas": lambda: pandas(TEXTS),
    "pandas objects": lambda: pandas(TEXTS, dtype=object),
    "pandas categorical": lambda: pandas(TEXTS, dtype="category"),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_columns_give_what_lists_do(tok, ids_of, name):
    column, expected = Exporter(COLUMNS[name]()), ids_of(TEXTS)
    options = {"add_special_tokens": False, "truncation": False, "split_special_tokens": True}
    flat = tok.encode_flat(column, **options)
    assert [flat[i].tolist() for i in range(len(flat))] == expected
    assert list(tok.count(column, **options)) == list(map(len, expected))
    padding = {"padding": True, "truncation": True, "max_length": 30}
    np.testing.assert_equal(
        tok.encode_padded(column, column, **padding), tok.encode_padded(TEXTS, TEXTS, **padding)
    )


@pytest.mark.parametrize(
    "column",
    [
        *(pa.chunked_array([pa.array(["a"], kind), pa.array(["b", None], kind)]) for kind in TYPES),
        pa.DictionaryArray.from_arrays([1, 1, 0], [None, "a"]),
        pytest.param(lambda: polars().Series(["a", "b", None]), id="polars"),
        pytest.param(lambda: pandas(["a", "b", None]), id="pandas"),
    ],
)
def test_a_null_is_refused_with_its_row(tok, column):
    column = column() if callable(column) else column
    for call in (tok.encode_flat, tok.encode_padded, tok.count):
        with pytest.raises(ValueError, match="row 2: the text is null"):
            call(column)


def test_nulls_are_refused_before_they_are_listed(tok):
    with pytest.raises(ValueError, match="row 0: the text is null"):
        tok.count(pa.Array.from_buffers(pa.null(), 1 << 40, [None]))


def test_other_types_are_refused(tok):
    with pytest.raises(TypeError, match="Int64"):
        tok.count(pa.array([1]))
    with pytest.raises(TypeError, match=r'one of its columns, \["a", "b"\]'):
        tok.count(polars().DataFrame({"a": ["x"], "b": ["y"]}))
    assert len(tok.count(pa.array([]))) == len(tok.count(pd.Series([], dtype=object))) == 0


def test_damaged_arrays_are_refused(tok):
    def strings(offsets, data):
        buffers = [None, pa.py_buffer(np.array(offsets, np.int32)), pa.py_buffer(data)]
        return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)

    with pytest.raises(ValueError, match="row 1: .*UTF-8"):
        tok.count(strings([0, 1, 2], b"a\xff"))
    view = pa.py_buffer(np.array([20, 0, 0, 5], np.int32))
    for broken in (
        strings([0, 99, 2], b"ab"),
        pa.DictionaryArray.from_arrays(pa.array([5]), pa.array(["a"]), safe=False),
        pa.Array.from_buffers(pa.string_view(), 1, [None, view, pa.py_buffer(bytes(21))]),
    ):
        with pytest.raises(ValueError, match="row 0: broken Arrow array"):
            tok.count(broken)


def test_a_column_is_released(tok):
    gc.collect()
    before = pa.total_allocated_bytes()
    tok.count(pa.array(TEXTS))
    tok.count(pa.chunked_array([TEXTS, TEXTS]))
    assert pa.total_allocated_bytes() == before


def test_a_flat_result_becomes_a_list_array_without_a_copy(tok, ids_of):
    flat = tok.encode_flat(TEXTS, add_special_tokens=False, split_special_tokens=True)
    array, series = pa.array(flat), polars().Series(flat)
    assert array.type == pa.large_list(pa.uint32())
    assert array.values.buffers()[1].address == flat.ids.ctypes.data
    assert array.buffers()[1].address == flat.starts.ctypes.data
    del flat
    gc.collect()
    array.validate(full=True)
    assert array.to_pylist() == series.to_list() == ids_of(TEXTS)
    assert pa.array(tok.encode_flat([])).to_pylist() == []
