"""--tally, --missing and --json."""

import base64
import json
import random
import re

import pytest
from harness import UTF8, Result, grep, search, write


def parse_objects(result):
    return [json.loads(line) for line in result.out.split(b"\n")[:-1]]


def test_tally_counts_overlaps_in_list_order():
    result = search(b"sun\nsunset\nmoon\nsettle\nsun\naa\n", b"sunsettle aaa\nsun\n", "--tally")
    assert result == Result(0, b"2\tsun\n1\tsunset\n1\tsettle\n2\taa\n")
    assert search(b"moon\n", b"sun\n", "--tally") == Result(1, b"")


def test_missing_names_each_entry_once():
    result = search(b"id7\nid77\nid9\nid9\n", b"row id77\n", "-w", "--missing")
    assert result == Result(0, b"id7\nid9\n")
    assert search(b"id7\nid7\n", b"id7\n", "--missing") == Result(1, b"")
    assert search(b"id7\n", b"", "--missing", "-q") == Result(0, b"")


def test_entries_that_differ_in_case_are_one_under_i():
    assert search(b"Ant\nANT\n", b"ant\n", "-i", "--tally").out == b"1\tAnt\n"
    assert search(b"Ant\nANT\n", b"ant\n", "-i", "--missing").out == b""


def test_tally_and_json_agree_with_brute_force():
    rng = random.Random(1)
    words = [bytes(rng.choices(b"abc", k=rng.randint(1, 9))) for _ in range(900)]
    entries = list(dict.fromkeys(words))
    texts = [bytes(rng.choices(b"aabbcc\n", k=3000)) for _ in range(3)]
    files = [write(f"data{i}", text) for i, text in enumerate(texts)]
    found = [
        (path, text.count(b"\n", 0, offset) + 1, offset, entry)
        for path, text in zip(files, texts, strict=True)
        for offset in range(len(text))
        for size in range(9, 0, -1)
        if len(entry := text[offset : offset + size]) == size and entry in words
    ]
    arguments = ["-f", write("list", b"\n".join(words)), *files]
    reported = parse_objects(grep("--json", *arguments))
    assert [
        (o["path"], o["line_number"], o["offset"], o["entry"].encode()) for o in reported
    ] == found
    found_entries = [match[3] for match in found]
    tally = b"".join(
        b"%d\t%s\n" % (found_entries.count(e), e) for e in entries if e in found_entries
    )
    assert grep("--tally", *arguments).out == tally
    assert grep("--missing", *arguments).out.split() == [
        e for e in entries if e not in found_entries
    ]


def test_json_distinguishes_the_entry_from_the_text():
    assert parse_objects(search(b"Ant\n", b"no\r\nan ANT hill\r\n", "-i", "--json")) == [
        {
            "path": "data",
            "line_number": 2,
            "offset": 7,
            "line": "an ANT hill",
            "text": "ANT",
            "entry": "Ant",
            "list": "list",
            "sources": [{"name": "list", "entry": "Ant"}],
        }
    ]


def test_json_names_each_list():
    lists = ["-f", write("one", b"ant\n"), "-e", "bee", "-f", write("two", b"ant\ncow\n")]
    result = grep("--json", *lists, stdin=b"cow bee ant\n")
    assert [o["list"] for o in parse_objects(result)] == ["two", "(command line)", "one"]


def test_json_keeps_any_text_as_text():
    line = bytes(range(128)).replace(b"\n", b"") + "é中\u2028".encode()
    assert parse_objects(search(b"abc\n", line, "-a", "--json"))[0]["line"] == line.decode()


@pytest.mark.parametrize("line", [b"ant\xff", b"ant\xff\xfe", b"ant\xed\xa0\x80"])
def test_json_puts_other_bytes_in_base64(line):
    [found] = parse_objects(search(b"ant\n", line, "--json", env=UTF8))
    assert base64.b64decode(found["line_base64"], validate=True) == line
    assert "line" not in found
    assert found["text"] == "ant"


def test_json_reports_binary_data_and_obeys_m():
    result = search(b"ant\n", b"\0ant ant\0ant\n", "--json", "-m1")
    assert [o["offset"] for o in parse_objects(result)] == [1, 5]


def test_tally_as_json():
    result = search(b"ant\nbee\n", b"ant ant\n", "--tally", "--json")
    assert parse_objects(result) == [
        {"count": 2, "entry": "ant", "list": "list", "sources": [{"name": "list", "entry": "ant"}]}
    ]


def test_an_empty_entry_occurs_once_in_each_line():
    assert grep("--tally", "-e", "", "-e", "a", stdin=b"aaa\n\n").out == b"2\t\n3\ta\n"
    assert parse_objects(grep("--json", "", stdin=b"x\n"))[0]["text"] == ""


@pytest.mark.parametrize(
    "options",
    [
        "--tally -v",
        "--tally -m1",
        "--missing -v",
        "--missing -m1",
        "--tally --missing",
        "--json -v",
    ],
)
def test_meaningless_combinations_are_rejected(options):
    result = search(b"ant\n", b"ant\n", *options.split())
    assert (result.status, result.out) == (2, b"")
    assert b"cannot be used with" in result.err


def test_nested_typed_entries_all_count():
    entries, data = b"bad.test\nc2.bad.test\n", b"q c2.bad.test\n"
    assert search(entries, data, "--kind=domain", "--tally").out == b"1\tbad.test\n1\tc2.bad.test\n"
    assert search(entries, data, "--kind=domain", "--missing") == Result(1, b"")
    assert len(parse_objects(search(entries, data, "--kind=domain", "--json"))) == 1


@pytest.mark.parametrize("options", [[], ["-c"], ["--tally"], ["-v", "-C1", "--color=always"]])
@pytest.mark.parametrize("prefix", [b"", b"text\n" * 30_000 + b"\0"], ids=["text", "binary"])
def test_suppressed_matches_are_counted_once(options, prefix):
    write("allowed", b"good.bad.test\n")
    data = prefix + b"good.bad.test\nbad.test\nwww.good.bad.test\n"
    result = search(b"bad.test\n", data, "--kind=domain", "--except=allowed", "-a", *options)
    assert re.findall(rb"\d+", result.err) == [b"2"]


def test_json_cuts_a_long_line_around_each_match():
    line = "ant" + "".join(f"{'é' * 35_000}<{number}>ant" for number in range(58))
    result = search(b"ant\n", line.encode(), "--json")
    found = parse_objects(result)
    assert len(found) == 59
    assert found[0]["line"].startswith("antéé")
    for number, match in enumerate(found[1:]):
        assert f"é<{number}>ant" in match["line"]
    assert all(4090 < len(match["line"].encode()) <= 4096 for match in found)
    assert all(match["line_truncated"] is True for match in found)


def test_json_with_o_gives_leftmost_longest_matches():
    result = search(b"sun\nsunset\nsettle\n", b"sunsettle sun\n", "--json", "-o")
    assert [(o["offset"], o["text"]) for o in parse_objects(result)] == [(0, "sunset"), (10, "sun")]
