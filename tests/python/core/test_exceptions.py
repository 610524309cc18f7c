"""Exception lists, from Python objects and from files."""

import gzip
import pickle
from pathlib import Path

import harness
import pytest
import riddle

ENTRIES = ["bad.test", "evil.pages.dev"]
EXCEPTIONS = ["good.bad.test", "pages.dev"]
HOSTS = ["a.bad.test", "a.good.bad.test", "evil.pages.dev", "other.test"]


def write_lines(path, lines):
    Path(path).write_text("".join(f"{line}\n" for line in lines))
    return path


def write_compressed_exceptions():
    Path("allowed.gz").write_bytes(gzip.compress("\r\n".join(EXCEPTIONS).encode()))
    return "allowed.gz"


CONSTRUCTORS = {
    "iterable": lambda: riddle.List(ENTRIES, "domain", exceptions=iter(EXCEPTIONS)),
    "List": lambda: riddle.List(ENTRIES, "domain", exceptions=riddle.List(EXCEPTIONS, "domain")),
    "file": lambda: riddle.List.load("feed", "domain", exceptions=write_compressed_exceptions()),
    "files": lambda: riddle.List.load(
        "feed", "domain", exceptions=[write_lines(host, [host]) for host in EXCEPTIONS]
    ),
    "file and List": lambda: riddle.List.load(
        "feed", "domain", exceptions=riddle.List(EXCEPTIONS, "domain")
    ),
}


@pytest.mark.parametrize("name", CONSTRUCTORS)
def test_exceptions_suppress_what_the_command_does(name):
    write_lines("feed", ENTRIES)
    write_lines("hosts", HOSTS)
    write_lines("allowed", EXCEPTIONS)
    options = ["--kind", "domain", "-f", "feed", "--except", "allowed"]
    expected = harness.riddle("grep", *options, "hosts").out.decode().split()
    assert expected == ["a.bad.test", "evil.pages.dev"]
    original = CONSTRUCTORS[name]()
    copy = pickle.loads(pickle.dumps(original))
    for feed in [original, copy, pickle.loads(pickle.dumps(copy))]:
        assert [host for host in HOSTS if host in feed] == expected
        assert feed.isin(HOSTS) == feed.contains_any(HOSTS) == [host in expected for host in HOSTS]
        assert [match.text for match in feed.search("hosts")] == expected
        assert list(feed) == ENTRIES


def test_text_exceptions_ignore_case_if_the_list_does():
    names = riddle.List(
        ["sun", "moon"], exceptions=riddle.List(["Sunset", "MOON"]), ignore_case=True
    )
    for copy in [names, pickle.loads(pickle.dumps(names))]:
        assert copy.replace("SUNSET, Sunday, moon", "_") == "SUNSET, _day, moon"
        assert copy.isin(["sun", "moon"]) == [True, False]


def test_exceptions_are_never_dropped_silently():
    names = riddle.List(["sun"], exceptions=["sunset"])
    with pytest.raises(riddle.Error, match="cannot be saved"):
        names.save("names.riddle")
    with pytest.raises(ValueError, match="has exceptions itself"):
        riddle.List(["s"], exceptions=names)
    with pytest.raises(FileNotFoundError, match="missing"):
        riddle.List.load(write_lines("feed", ["a"]), exceptions="missing")


@pytest.mark.filterwarnings("ignore::riddle.InputWarning")
def test_a_bloom_filter_is_rejected_as_exceptions():
    harness.riddle("build", "--bloom", "1%", write_lines("feed", ["a"]), "-o", "filter")
    with pytest.raises(riddle.Error, match="Bloom filter"):
        riddle.List(["a"], exceptions=riddle.List.load("filter"))
    with pytest.raises(riddle.Error, match="Bloom filter"):
        riddle.List.load("feed", exceptions="filter")


@pytest.mark.parametrize("exception", ["sun\n", "sun\nday", "\nsun"])
def test_an_exception_does_not_span_two_rows(exception):
    names = riddle.List(["sun"], exceptions=[exception])
    rows = ["a", "sun", "day", exception]
    for copy in [names, pickle.loads(pickle.dumps(names))]:
        assert copy.contains_any(rows) == [False, True, False, False]
        assert copy.replace_all(rows, "_") == ["a", "_", "day", exception]


def test_load_takes_none_for_no_exceptions():
    names = riddle.List.load(write_lines("feed", ["sun"]), exceptions=None)
    names.save("names.riddle")
    assert "sun" in names
