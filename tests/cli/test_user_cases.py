"""Lists and data in the line endings, encodings and compression formats that users have."""

import gzip
import os
import time

import pytest
from harness import (
    UTF8,
    Result,
    compress,
    gnu_grep,
    grep,
    make_numbered_lines,
    search,
    start_grep,
    write,
)

COMPRESSORS = ["gzip", "zstd", "xz"]
FASTQ = b"@r1/1\nAC\n+\nII\n@r11/1\nGG\n+\nII\n"
CASES = {
    "saved on Windows": (
        b"ant\r\nbee\r\ncow",
        b"ant 1\nbee 2\ncow 3\n",
        "",
        b"ant 1\nbee 2\ncow 3\n",
    ),
    "saved on an old Mac": (b"ant\rbee\r", b"ant\nfox\nbee\n", "", b"ant\nbee\n"),
    "Windows data": (b"ant\n", b"ant\r\nants\r\n", "-x", b"ant\r\n"),
    "blank lines": (b"ant\n\n \nbee\n", b"ant\nred fox\n", "", b"ant\n"),
    "BOM in the list": (b"\xef\xbb\xbfant\n", b"ant\n", "", b"ant\n"),
    "BOMs of concatenated lists": (b"\xef\xbb\xbfant\n\xef\xbb\xbfbee\n", b"bee\n", "", b"bee\n"),
    "BOM in the data": (b"ant\n", b"\xef\xbb\xbfant\n", "-xb", b"0:ant\n"),
    "UTF-16 list": (b"\xff\xfea\0n\0t\0\r\0\n\0", b"ant\nfox\n", "", b"ant\n"),
    "UTF-16 data": (b"ant\nfox\n", b"\xff\xfea\0n\0t\0\r\0\n\0", "-x", b"ant\r\n"),
    "# and spaces": (b"#tag\nred fox\n", b"a #tag\nred\nred fox\n", "", b"a #tag\nred fox\n"),
    "overlap under -w": (b"red fo\nfox\n", b"red fox\n", "-wo", b"fox\n"),
    "-o": (b"sun\nsunset\nsettle\n", b"sunsettle\n", "-o", b"sunset\n"),
    "-o, other order": (b"settle\nsunset\nsun\n", b"sunsettle\n", "-o", b"sunset\n"),
    "FASTQ": (b"r1\n", FASTQ, "-w -A3 --no-group-separator", b"@r1/1\nAC\n+\nII\n"),
    "-w in UTF-8": (b"ber\n", "über\n".encode(), "-w", b""),
    "-i in UTF-8": ("Σſ\n".encode(), "xςS\nß\n".encode(), "-iob", "1:ςS\n".encode()),
}


@pytest.mark.parametrize("case", CASES)
def test_default_settings(case):
    entries, data, options, expected = CASES[case]
    assert search(entries, data, *options.split(), env=UTF8) == Result(int(not expected), expected)


@pytest.mark.parametrize("case", CASES)
def test_verbatim_is_gnu_grep(case):
    entries, data, options, _ = CASES[case]
    actual = search(entries, data, "--verbatim", *options.split())
    assert actual == gnu_grep(*options.split(), "-f", "list", "data")


def test_an_empty_list_selects_nothing_and_warns():
    warning = b"riddle: list: warning: the list has no entries\n"
    assert search(b"", b"ant\n") == Result(1, b"", warning)
    assert search(b"\r\n", b"ant\n", "-v") == Result(0, b"ant\n", warning)


def test_an_empty_argument_matches_every_line():
    assert grep("-e", "", stdin=b"ant\n\n").out == b"ant\n\n"
    assert grep("-xn", "", stdin=b"ant\r\n\r\n").out == b"2:\r\n"


def test_a_list_on_standard_input():
    assert grep("-f", "-", write("data", b"ant\nbee\n"), stdin=b"bee\r\n").out == b"bee\n"


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_utf16_and_utf32_are_searched_as_utf8(encoding):
    text = "é𐐀 ant\n" * 70_000
    result = search("\ufeff𐐀 a\n".encode(encoding), f"\ufeff{text}".encode(encoding))
    assert result == Result(0, text.encode())


def test_utf16_too_short_to_detect_is_named_as_the_cause():
    result = search("ant".encode("utf-16-le"), b"ant\n")
    assert result.status == 2
    assert b"UTF-16 without a byte order mark" in result.err


@pytest.mark.parametrize("tool", COMPRESSORS)
def test_compressed_as_if_plain(tool):
    entries, data = b"line 7\r\nline 31 \r\n", make_numbered_lines(60_000)
    expected = search(entries, data, "-nb")
    assert expected.status == 0
    members = compress(tool, data[:1234]) + compress(tool, b"") + compress(tool, data[1234:])
    assert search(compress(tool, entries), members, "-nb") == expected
    assert grep("-nb", "-f", "list", stdin=members) == expected
    assert search(entries, compress(tool, data.decode().encode("utf-16")), "-nb") == expected


@pytest.mark.parametrize("first", range(0x50, 0x60))
def test_zstd_that_starts_with_a_skippable_frame(first):
    skippable = bytes([first]) + b"\x2a\x4d\x18\4\0\0\0ant\n"
    assert search(b"ant\n", skippable + compress("zstd", b"an ant\n")) == Result(0, b"an ant\n")


def test_gzip_padded_with_zeros():
    assert search(b"ant\n", gzip.compress(b"ant\n") + bytes(500)) == Result(0, b"ant\n")


@pytest.mark.parametrize("tool", [*COMPRESSORS, "utf-8-sig", "utf-16"])
def test_input_that_comes_a_byte_at_a_time(tool):
    if tool == "gzip":
        os.system("echo ant > named; gzip named")  # so that the header holds a name
        with open("named.gz", "rb") as member:
            data = member.read() * 2
    else:
        data = compress(tool, b"ant\n") * 2 if tool in COMPRESSORS else "ant\nant\n".encode(tool)
    process = start_grep("-x", "ant")
    for byte in data:
        process.stdin.write(bytes([byte]))
        time.sleep(0.002)
    assert process.communicate(timeout=60) == (b"ant\nant\n", b"")
