"""Columns of pyarrow, Polars, pandas and DuckDB, against brute force."""

import doctest
import gc
import os
import random
import signal
import threading
from pathlib import Path

import duckdb
import harness
import numpy as np
import oracle
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import riddle


def slice_array(rows, arrow_type):
    return pa.array(["padding, longer than a view"] * 3 + rows + ["ab"], arrow_type)[3:-1]


def divide_into_chunks(rows):
    bounds = [0, 0, 1, 700, 700, 1100, len(rows)]
    array = pa.array(rows, pa.string())
    return pa.chunked_array(
        [array[start:end] for start, end in zip(bounds, bounds[1:], strict=False)]
    )


def create_struct(rows):
    """Each null is the struct's own, over a value that would match."""
    values = slice_array(["ab" if row is None else row for row in ["", *rows]], pa.string())
    mask = pa.array([row is None for row in ["", *rows]])
    return pa.StructArray.from_arrays([values], ["text"], mask=mask)[1:]


COLUMNS = {
    "string": lambda rows: slice_array(rows, pa.string()),
    "large string": lambda rows: slice_array(rows, pa.large_string()),
    "string view": lambda rows: slice_array(rows, pa.string_view()),
    "binary": lambda rows: slice_array(rows, pa.binary()),
    "large binary": lambda rows: slice_array(rows, pa.large_binary()),
    "binary view": lambda rows: slice_array(rows, pa.binary_view()),
    "dictionary": lambda rows: pa.array(["", *rows]).dictionary_encode()[1:],
    "dictionary with a null": lambda rows: pa.array(rows).dictionary_encode(null_encoding="encode"),
    "chunks": divide_into_chunks,
    "struct": create_struct,
    "Polars": lambda rows: pl.Series(["", *rows])[1:],
    "Polars categorical": lambda rows: pl.Series(rows, dtype=pl.Categorical),
    "Polars frame": lambda rows: pl.DataFrame({"text": rows}),
    "pandas": pd.Series,
    "pandas object": lambda rows: pd.Series(rows, dtype=object),
    "pandas category": lambda rows: pd.Series(rows, dtype="category"),
    "DuckDB": lambda rows: duckdb.from_arrow(pa.table({"text": rows})),
}


def divide_into_dictionary_chunks(rows):
    """The first two chunks share a dictionary, which starts at an offset."""
    values = list(dict.fromkeys(rows))
    indices = pa.array([values.index(row) for row in rows], pa.int16())
    shared = pa.DictionaryArray.from_arrays(indices, slice_array(values, pa.string()))
    return pa.chunked_array(
        [shared[:5], shared[5:1500], pa.array(rows[1500:]).dictionary_encode().cast(shared.type)]
    )


def decode(value):
    if isinstance(value, list):
        return [decode(item) for item in value]
    return value.decode() if isinstance(value, bytes) else value


def convert_result(result):
    array = pa.array(result)
    array.validate(full=True)
    assert array.to_pylist() == result.to_list()
    return decode(array.to_pylist())


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize(
    "encode",
    [divide_into_dictionary_chunks, COLUMNS["dictionary"], COLUMNS["Polars categorical"]],
)
def test_a_dictionary_of_repeated_values_equals_the_plain_column(encode, threads):
    generator = random.Random(1)
    labels = oracle.generate_labels(generator)
    rows = generator.choices([*oracle.generate_rows(generator, 40), *labels, None], k=34_001)
    names, column = riddle.List(labels, threads=threads), encode(rows)
    for method in ["isin", "get_labels", "contains_any", "extract_all", "replace_all"]:
        assert convert_result(getattr(names, method)(column)) == getattr(names, method)(rows)
    seen = riddle.BloomFilter(100)
    seen.update(labels)
    assert convert_result(seen.isin(column)) == seen.isin(rows)


def test_only_the_used_values_of_a_dictionary_can_fail():
    names = riddle.List({"a": "x", "b": None})
    column = pa.DictionaryArray.from_arrays([0] * 9 + [1], ["a", "b"])
    assert names.replace_all(column[:9]).to_list() == ["x"] * 9
    with pytest.raises(riddle.Error, match="the entry 'b' has no label"):
        names.replace_all(column)


@pytest.mark.parametrize("name", COLUMNS)
def test_each_layout_equals_brute_force(name):
    generator = random.Random(name)
    labels = oracle.generate_labels(generator) | {"ab": "x"}
    rows = oracle.generate_rows(generator, 2500)
    names, seen = riddle.List(labels), riddle.BloomFilter(100, 1e-9)
    seen.update(labels)
    for method, function in [
        (names.isin, labels.__contains__),
        (seen.isin, labels.__contains__),
        (names.get_labels, labels.get),
        (names.contains_any, lambda row: any(entry in row for entry in labels)),
        (names.extract_all, lambda row: oracle.extract_texts(labels, row)),
        (names.replace_all, lambda row: oracle.replace_matches(labels, row)),
    ]:
        assert convert_result(method(COLUMNS[name](rows))) == oracle.map_rows(function, rows)
    distinct_rows = [row for row in dict.fromkeys(rows) if row is not None]
    assert list(riddle.List(COLUMNS[name](rows))) == distinct_rows


@pytest.mark.parametrize("sign", ["", "u"])
@pytest.mark.parametrize("width", [8, 16, 32, 64])
def test_integer_columns(sign, width):
    minimum = 0 if sign else -(2 ** (width - 1))
    maximum = minimum + 2**width - 1
    column = pa.array([1, minimum, None, maximum, 5, maximum - 1], f"{sign}int{width}")[1:]
    seen = riddle.BloomFilter(10, 1e-9)
    seen.add(minimum)
    seen.update([maximum])
    for container in [riddle.List([str(minimum), str(maximum)]), riddle.List(column[:3]), seen]:
        for values in [column, column.dictionary_encode()]:
            assert container.isin(values).to_list() == [True, None, True, False, False]


def test_labels_in_chunks_of_other_sizes():
    keys = [f"k{number}" for number in range(3000)]
    names = riddle.List(divide_into_chunks(keys), labels=pl.Series(range(3000)))
    assert names.get_labels(keys) == [key[1:] for key in keys]
    with pytest.raises(riddle.Error, match="3000 entries but 1 labels"):
        riddle.List(keys, labels=["a"])


def test_fixed_size_binary_values():
    column = pa.array([b"zz", b"ab", None, b"cd"], pa.binary(2))[1:]
    assert riddle.List([b"ab"]).isin(column).to_list() == [True, None, False]
    assert list(riddle.List(column)) == ["ab", "cd"]


def test_missing_values_of_pandas():
    names = riddle.List(["a"])
    assert names.isin(["a", pd.NA, float("nan")]) == [True, None, None]
    with pytest.raises(TypeError, match="floating point"):
        names.isin(pd.Series([42, None]))


def test_a_result_is_a_sequence():
    result = riddle.List(["a"]).isin(pa.array(["a", "b"]))
    assert (result[0], result[-1], np.asarray(result).tolist()) == (True, False, [True, False])


def test_columns_without_values():
    names = riddle.List(["a"])
    assert convert_result(names.extract_all(pa.nulls(3))) == [None] * 3
    assert convert_result(names.extract_all(pa.chunked_array([], pa.string()))) == []
    assert convert_result(names.replace_all(pa.array([""]), "x")) == [""]


def test_each_library_imports_a_result_that_is_then_dropped():
    result = riddle.List(["a"]).extract_all(pa.array(["aba", None, "b"]))
    expected = [["a", "a"], None, []]
    array, chunks, series = pa.array(result), pa.chunked_array(result), pl.Series(result)
    pandas_series = pd.Series.from_arrow(result)
    assert array.values.buffers()[2].address == chunks.chunk(0).values.buffers()[2].address
    assert (len(result), list(result)) == (3, expected)
    del result
    gc.collect()
    assert array.to_pylist() == chunks.to_pylist() == series.to_list() == expected
    assert list(pandas_series[0]) == ["a", "a"]


def test_inputs_are_released():
    allocated_size = pa.total_allocated_bytes()
    names = riddle.List(pa.array(["a"]), labels=pa.chunked_array([["b"]]))
    names.replace_all(divide_into_chunks(["a"] * 2000))
    with pytest.raises(TypeError, match="Arrow format 'g'"):
        names.isin(pa.array([0.5]))
    with pytest.raises(TypeError, match="the table has 2 columns; select one"):
        names.isin(pa.table({"a": ["a"], "b": ["b"]}))
    assert pa.total_allocated_bytes() == allocated_size


def test_an_index_outside_the_dictionary():
    column = pa.DictionaryArray.from_arrays(pa.array([0, -1]), pa.array(["a"]), safe=False)
    with pytest.raises(riddle.Error, match="out of range"):
        riddle.List(["a"]).isin(column)


def test_a_stream_that_fails():
    def generate_batches():
        yield pa.record_batch({"text": ["a"]})
        raise RuntimeError("the disk is gone")

    reader = pa.RecordBatchReader.from_batches(pa.schema({"text": pa.string()}), generate_batches())
    with pytest.raises(riddle.Error, match="the disk is gone"):
        riddle.List(["a"]).isin(reader)


@pytest.mark.parametrize("threads", [1, 2])
def test_another_thread_can_interrupt_a_long_call(threads):
    # This is 1 TB of text, so the test ends only if the call releases the GIL and then stops.
    _, view, text = pa.array(["a" * 1_000_000], pa.string_view()).buffers()
    views = pa.py_buffer(view.to_pybytes()[:16] * 1_000_000)
    rows = pa.Array.from_buffers(pa.string_view(), 1_000_000, [None, views, text])
    names = riddle.List(["b"], threads=threads)
    threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        names.contains_any(rows)


def test_the_examples_in_the_manual():
    os.symlink(harness.ROOT / "examples", "examples")
    page = Path(harness.ROOT, "docs/python.md").read_text().replace("```", "")
    examples = doctest.DocTestParser().get_doctest(page, {}, "python.md", None, 0)
    failed_count, attempted_count = doctest.DocTestRunner().run(examples)
    assert (failed_count, attempted_count > 10) == (0, True)
