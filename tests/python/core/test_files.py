"""Loading, saving, pickling and searching, beside the command."""

import bz2
import gzip
import io
import os
import pickle
import re
import tarfile
import warnings
from pathlib import Path

import harness
import pytest
import riddle


def test_a_compressed_hosts_file():
    Path("hosts.gz").write_bytes(gzip.compress(b"0.0.0.0 bad.test # C2\r\n0.0.0.0 ads.test\r\n"))
    Path("more").write_text("c2.bad.test\n")
    feed = riddle.List.load([Path("hosts.gz"), "more"], kind="domain")
    entry = feed.lookup("x.c2.bad.test")
    assert entry.text == "c2.bad.test"
    assert [source[:3] for source in entry.sources] == [
        ("more", "c2.bad.test", None),
        ("hosts.gz", "bad.test", "C2"),
    ]


def test_a_table_gives_labels_and_attributes():
    Path("t.csv").write_text("id;name;city\n1;Ann;Oslo\n2;Bo;Rome\n")
    names = riddle.List.load("t.csv", column="name", label_column=["city", 1])
    assert names.lookup("Bo").label == "Rome"
    assert names.lookup("Bo").sources[0].attributes == {"city": "Rome", "id": "2"}


def test_compiled_files_are_interchangeable():
    riddle.List({"Änn": "person"}, ignore_case=True).save("a.riddle", serial=7)
    result = harness.grep("-o", "-f", "a.riddle", stdin="x äNN\n".encode())
    assert result.out.decode() == "äNN\n"
    Path("b").write_text("10.0.0.0/8\n")
    assert harness.riddle("build", "--kind=ip", "b", "-o", "b.riddle").status == 0
    feed = riddle.List.load("b.riddle")
    assert (feed.kind, "10.1.1.1" in feed) == ("ip", True)
    feed.save("b.riddle")
    assert list(riddle.List.load("b.riddle")) == ["10.0.0.0/8"]


def test_a_list_that_is_a_bloom_filter():
    Path("a").write_text("ann\nbo\n")
    assert harness.riddle("build", "--bloom=1e-9", "a", "-o", "a.riddle").status == 0
    with pytest.warns(riddle.InputWarning, match="Bloom filter"):
        names = riddle.List.load("a.riddle")
    assert pickle.loads(pickle.dumps(names)).isin(["ann", "cy"]) == [True, False]
    assert (len(names), names.lookup("bo")) == (2, (None, None, []))
    for call in [lambda: list(names), lambda: names.find_all("ann"), lambda: names.save("b")]:
        with pytest.raises(riddle.Error, match="Bloom filter"):
            call()


def test_errors_have_a_path_and_a_line():
    Path("latin").write_bytes(b"a\nb\xe9b\n")
    with pytest.raises(riddle.Error, match="^latin:2: .*encoding=") as caught:
        riddle.List.load("latin")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.path, copy.line_number, str(copy)) == ("latin", 2, str(caught.value))
    assert "béb" in riddle.List.load("latin", encoding="windows-1252")


def test_system_errors_are_os_errors():
    for call in [riddle.List.load, riddle.List(["a"]).save, riddle.BloomFilter.load]:
        with pytest.raises(FileNotFoundError) as caught:
            call("missing/file")
        assert caught.value.filename == "missing/file"


def test_skipped_lines_give_a_warning_at_the_call():
    Path("a").write_text("10.0.0.1\n10.0.0.2\n10.0.0.3\nnonsense\n")
    with pytest.warns(riddle.InputWarning) as caught:
        assert len(riddle.List.load("a", "ip")) == 3
    assert (caught[0].message.path, caught[0].filename) == ("a", __file__)


@pytest.mark.parametrize("entries", [{"Änn": "", "bo": "x"}, {"Änn": None, "a\nb": "x"}, {}])
def test_pickling_keeps_entries_labels_and_case(entries):
    with warnings.catch_warnings(action="error"):
        names = pickle.loads(pickle.dumps(riddle.List(entries, ignore_case=True)))
    assert {entry: names.lookup(entry.upper()).label for entry in names} == entries
    assert list(pickle.loads(pickle.dumps(names))) == list(entries)


def test_search_equals_a_regular_expression():
    text = "".join(f"line {index} é ann{index % 97} bo\r\n" for index in range(30_000)).encode()
    with tarfile.open("logs.tar", "w") as archive:
        compressed = bz2.compress(text, 1)
        member = tarfile.TarInfo("a.bz2")
        member.size = len(compressed)
        archive.addfile(member, io.BytesIO(compressed))
    expected = []
    offset = 0
    for line_number, line in enumerate(text.split(b"\r\n"), 1):
        for match in re.finditer(b"ann1|bo", line):
            word = match[0].decode()
            location = ("logs.tar{a.bz2}", line_number, offset + match.start())
            expected.append((*location, word, word, word.upper(), line.decode()))
        offset += len(line) + 2
    assert list(riddle.List({"ann1": "ANN1", "bo": "BO"}).search("logs.tar")) == expected


def test_search_of_a_field():
    Path("t.csv").write_text('a,b\nann,x\nx,"ann"\nx,joanna\n')
    names = riddle.List(["ann"])
    assert [match.line_number for match in names.search("t.csv", field="b")] == [3, 4]
    assert [match.record for match in names.search("t.csv", 2, whole_lines=True)] == ['x,"ann"']
    with pytest.raises(riddle.Error, match="nothing"):
        list(names.search("t.csv", field="nothing"))


def test_search_of_read_ids_after_a_scan():
    Path("reads.fastq").write_text("@r1 x\nACGT\n+\nIIII\n@r12 x\nACGT\n+\nIIII\n")
    read_ids = riddle.List(["r1"])
    assert read_ids.find_all("r12") == [(0, 2, "r1", None)]
    assert [match.line_number for match in read_ids.search("reads.fastq", "id")] == [1]
    assert "r1" in read_ids


def test_search_reports_each_unreadable_file():
    Path("a").write_text("ann\n")
    names = riddle.List(["ann"])
    with pytest.raises(FileNotFoundError):
        list(names.search(["missing", "a"]))
    errors = []
    assert len(list(names.search(["missing", "a"], on_error=errors.append))) == 1
    assert [error.filename for error in errors] == ["missing"]
    assert list(names.search([])) == []


def test_closing_a_search_stops_its_threads():
    Path("large").write_text("ann\n" * 500_000)
    Path("a").write_text("ann\n")
    names = riddle.List(["ann"])
    descriptors = os.listdir("/proc/self/fd")
    matches = names.search(["a", "large"])
    assert next(matches).path == "a"
    matches.close()
    assert os.listdir("/proc/self/fd") == descriptors


@pytest.mark.parametrize(
    ("kind", "window_size", "entry", "rows"),
    [
        ("dna", 12, "AACCGGTTACGATCGGA", ["TTACCGGTTACGATTT", "ACCGGT", "TACGATC", "AACCGG"]),
        ("passage", 3, "one two three four", ["x Two, three four", "one two", "three", "four"]),
        ("glob", None, "a*z", ["abz", "ab", "bz", "z"]),
    ],
)
def test_patterns_match_within_one_row(kind, window_size, entry, rows):
    Path("a").write_text(entry + "\n")
    built = riddle.List([entry], kind, window_size=window_size)
    loaded = riddle.List.load("a", kind, window_size=window_size)
    for patterns in [built, loaded, pickle.loads(pickle.dumps(loaded))]:
        assert patterns.contains_any(rows) == [True, False, False, False]
        assert [bool(patterns.find_all(row)) for row in rows] == [True, False, False, False]
        assert len(patterns) == 1


def test_a_search_reads_the_format_that_is_named():
    Path("reads").write_text("@ann\nACGT\n+\nIIII\n@bo\nTTTT\n+\nIIII\n")
    names = riddle.List(["ann"])
    assert [match.record for match in names.search("reads")] == ["@ann"]
    assert [match.record for match in names.search("reads", format="fastq")] == [
        "@ann\nACGT\n+\nIIII"
    ]
    with pytest.raises(ValueError, match="format 'xml' is not one of lines, csv"):
        names.search("reads", format="xml")


def test_a_table_without_a_header_keeps_its_first_row():
    Path("table.csv").write_text("name,person\noslo,city\n")
    names = riddle.List.load("table.csv", column=1, label_column=2, header=False)
    assert names.get_labels(["name", "oslo"]) == ["person", "city"]


def test_a_forked_process_keeps_a_compiled_list_whose_file_is_truncated():
    riddle.List(range(100_000)).save("large.riddle")
    numbers = riddle.List.load("large.riddle")
    with warnings.catch_warnings(action="ignore"):  # Other tests' libraries have started threads.
        process_id = os.fork()
    if process_id == 0:
        try:
            os.truncate("large.riddle", 0)
            os._exit(not all(numbers.isin(range(100_000))))
        finally:
            os._exit(2)
    assert os.waitpid(process_id, 0)[1] == 0
    assert "large.riddle" not in Path("/proc/self/maps").read_text()
