"""How the package behaves in the interpreter: arguments, memory, threads, signals and docs."""

import contextlib
import doctest
import gc
import inspect
import itertools
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness
import pytest
import riddle


class FailingIterable:
    def __iter__(self):
        yield "a"
        raise KeyError

    def __bool__(self):
        raise KeyError


class Exporter:
    def __init__(self, method_name, result):
        setattr(self, method_name, lambda: result)


def create_odd_values():
    return [
        *[None, True, -1, 2**70, 0.5, object(), FailingIterable(), riddle.List],
        *["", "a\0", "\ud800", b"\xff", bytearray(b"a"), [], ["a", 1], [[]], [2**63, -1], {1: 2.5}],
        Exporter("__arrow_c_array__", (1, 2)),
        Exporter("__arrow_c_array__", None),
        Exporter("__arrow_c_stream__", 1),
    ]


def generate_odd_calls():
    """Gives each parameter of each public method each odd value, with the others valid."""
    Path("a").write_text("a\n")
    names, seen = riddle.List({"a": "b"}), riddle.BloomFilter(10)
    functions = [riddle.List, riddle.BloomFilter, names.__contains__, seen.__contains__]
    for owner in [names, seen]:
        attributes = (getattr(owner, name) for name in dir(owner) if not name.startswith("_"))
        functions += filter(callable, attributes)
    valid = {"capacity": 10, "column": ["a"], "entries": ["a"], "path": "saved"}
    for function, value in itertools.product(functions, create_odd_values()):
        first, *others = [*inspect.signature(function).parameters] or [None]
        yield function, [value], {}
        yield from ((function, [valid.get(first, "a")], {name: value}) for name in others)


def make_calls(calls):
    expected = (TypeError, ValueError, OverflowError, OSError, KeyError)
    for function, arguments, keywords in calls:
        with contextlib.suppress(*expected), warnings.catch_warnings(action="ignore"):
            result = function(*arguments, **keywords)
            if inspect.isgenerator(result):
                list(result)


def test_odd_arguments_raise_ordinary_exceptions_and_leak_no_objects():
    calls = list(generate_odd_calls())
    block_counts = []
    for _ in range(3):
        make_calls(calls)
        gc.collect()
        sys._clear_type_cache()  # It keeps the names of attributes.
        block_counts.append(sys.getallocatedblocks())
    assert len(calls) > 500
    assert block_counts[2] - block_counts[1] < 20


def test_instances_cannot_skip_construction():
    for cls in [riddle.List, riddle.BloomFilter, riddle.Column]:
        with pytest.raises(TypeError):
            object.__new__(cls)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ("ann", "column must be an Arrow column or an iterable of values, not str"),
        (["a", b"b"], r"column\[1\] must be str like the items before it, not bytes"),
        ([0.5], r"column\[0\] must be str, bytes, int or None, not float"),
        ([1], "a column of integers cannot be scanned"),
    ],
)
def test_type_errors_name_the_value(column, message):
    with pytest.raises(TypeError, match=message):
        riddle.List(["a"]).contains_any(column)


def get_resident_size():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


@pytest.mark.skipif(harness.SANITIZED, reason="the sanitizer keeps freed memory")
def test_repeated_calls_do_not_grow_the_process():
    rows = ["é ann " * 20] * 100
    Path("a").write_text("\n".join(rows))

    def use_everything():
        names = riddle.List({"ann": "x" * 5000, "bo": "y"})
        names.find_all(rows[0] * 10, whole_words=True)
        names.lookup("ann")
        names.extract_all(rows)
        names.replace_all(rows[:2])
        next(names.search("a"))
        riddle.List.load("a")
        seen = riddle.BloomFilter(10_000)
        seen.update(rows)
        pickle.loads(pickle.dumps(seen)).isin(rows)

    sizes = []
    with warnings.catch_warnings(action="ignore"):
        for _ in range(4):
            for _ in range(100):
                use_everything()
            sizes.append(get_resident_size())
    # A leak would show in every round.
    assert min(after - before for before, after in itertools.pairwise(sizes)) < 200_000


def test_threads_share_a_list_from_its_first_use():
    keys = [f"<{number}>" for number in range(30_000)]
    names = riddle.List(keys[::2])
    seen = riddle.BloomFilter(100)
    text = "".join(keys)

    def check(index):
        seen.update(keys[index::8])
        if index % 2:
            return names.isin(keys) == [True, False] * 15_000
        return [match.entry for match in names.find_all(text)] == keys[::2]

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(check, range(8)))
    assert all(seen.isin(keys))


def test_results_do_not_depend_on_the_thread_count():
    rows = [f"{number} {'x' * (number % 90)}" if number % 7 else None for number in range(40_000)]
    one, four = (riddle.List({"12": "é", "3 x": ""}, threads=count) for count in [1, 4])
    for method in ["isin", "get_labels", "contains_any", "extract_all", "replace_all"]:
        assert getattr(four, method)(rows) == getattr(one, method)(rows)


def test_a_list_reaches_a_spawned_process():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(riddle.List(["a"]).find_all, ["ba"]) == [(1, 2, "a", None)]


@contextlib.contextmanager
def expect_interrupt():
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def test_a_signal_stops_a_search_that_waits_for_a_pipe():
    read_end, write_end = os.pipe()
    with open(read_end), open(write_end, "w"), expect_interrupt():
        next(riddle.List(["a"]).search(f"/dev/fd/{read_end}"))


def test_a_signal_stops_a_search_of_a_fifo_without_a_writer():
    os.mkfifo("fifo")
    with expect_interrupt():
        next(riddle.List(["a"]).search("fifo"))


def join_library_threads():
    for thread in threading.enumerate():
        if thread.name == "riddle":
            thread.join(timeout=60)
            assert not thread.is_alive()


def test_a_signal_stops_a_load_of_a_fifo_and_closes_it():
    os.mkfifo("fifo")
    with expect_interrupt():
        riddle.List.load("fifo")
    join_library_threads()
    with pytest.raises(OSError, match="No such device"):  # It has no reader.
        os.open("fifo", os.O_WRONLY | os.O_NONBLOCK)


def test_a_signal_does_not_wait_for_an_index_and_the_list_stays_usable():
    names = riddle.List(range(10**6, 3 * 10**6), threads=1)

    def interrupt_if_building(*_):
        frames = sys._current_frames().values()
        if any(frame.f_code.co_name == "run_function" for frame in frames):
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    with expect_interrupt():
        signal.signal(signal.SIGALRM, interrupt_if_building)
        signal.setitimer(signal.ITIMER_REAL, 0.002, 0.002)
        names.find_all("a")
    assert names.find_all("a1000000") == [(1, 8, "1000000", None)]
    join_library_threads()


def test_a_signal_stops_an_endless_iterable():
    with expect_interrupt():
        riddle.List(itertools.repeat(None))


def test_the_examples_in_the_docs():
    assert doctest.testmod(riddle) == (0, 4)
    assert riddle.__version__ in harness.riddle("--version").out.decode()
