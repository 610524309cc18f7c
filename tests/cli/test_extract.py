"""riddle extract: the distinct indicators in data."""

import gzip
import json
import random
from collections import Counter
from pathlib import Path

import pytest
from harness import assert_error, grep, riddle, write

MD5 = "0cc175b9c0f1b6a831c399e269772661"
TEXT = f"""\
From: <Eve.Co@Example.COM> via 192.000.002.009 and [2001:DB8:0::5]:25, see index.php or notes.txt
GET https://u@WWW.example.org:443/a/../%62?x=1#top. Chrome/126.0.0.0 10.0.0.0/8 icon@2x.png
md5={MD5.upper()} (3)www(7)example(3)net(0) 访问example.co.za获取 Bücher.de 192.0.2.9:81/bin.x86,1
example.com/x?u=http%3A%2F%2Fbad.test%2Fkit&d=1 http://[2001:db8::5]/
""".encode()
INDICATORS = [
    ("email", "eve.co@example.com", 1),
    ("domain", "example.com", 2),
    ("ipv4", "192.0.2.9", 2),
    ("ipv6", "2001:db8::5", 2),
    ("url", "www.example.org/b?x=1", 1),
    ("domain", "www.example.org", 1),
    ("ipv4", "10.0.0.0", 1),
    ("md5", MD5, 1),
    ("domain", "www.example.net", 1),
    ("domain", "example.co.za", 1),
    ("domain", "xn--bcher-kva.de", 1),
    ("url", "192.0.2.9:81/bin.x86", 1),
    ("url", "example.com/x?u=http://bad.test/kit&d=1", 1),
    ("url", "bad.test/kit", 1),
    ("url", "[2001:db8::5]/", 1),
]


def extract_lines(*arguments, **options):
    return riddle("extract", *arguments, **options).out.decode().splitlines()


def test_output_formats():
    assert extract_lines(stdin=TEXT) == [text for _, text, _ in INDICATORS]
    assert extract_lines("-c", stdin=TEXT) == [f"{n}\t{text}" for _, text, n in INDICATORS]
    assert list(map(json.loads, extract_lines("--json", "-c", stdin=TEXT))) == [
        {"type": entry_type, "text": text, "count": count} for entry_type, text, count in INDICATORS
    ]
    assert json.loads(extract_lines("--json", stdin=b"::1\n")[0]) == {"type": "ipv6", "text": "::1"}


@pytest.mark.parametrize("kind", ["domain", "ip", "digest", "url", "email"])
def test_kind(kind):
    types = {"ip": ["ipv4", "ipv6"], "digest": ["md5"]}.get(kind, [kind])
    expected = [text for entry_type, text, _ in INDICATORS if entry_type in types]
    assert extract_lines("--kind", kind, stdin=TEXT) == expected


def test_output_is_a_list_that_matches_the_input():
    write("data", TEXT)
    write("list", riddle("extract", "data").out)
    result = grep("--kind=mixed", "-f", "list", "--missing", "data")
    assert (result.out, result.err) == (b"", b"")


def test_files_and_exit_status():
    write("a", "a.com\r\nb.com".encode("utf-16"))
    write("b.gz", gzip.compress(b"b.com c.com\n"))
    assert extract_lines("a", "b.gz", "-", stdin=b"d.com") == ["a.com", "b.com", "c.com", "d.com"]
    assert riddle("extract", "a").status == 0
    assert riddle("extract", stdin=b"nothing.here1\n").status == 1
    result = riddle("extract", "missing", "a")
    assert (result.status, result.out) == (2, b"a.com\nb.com\n")
    assert_error(riddle("extract", "--kind=text"), b"--kind")


def test_directories_and_utf16_strings():
    Path("logs/old").mkdir(parents=True)
    write("logs/old/a.gz", gzip.compress(b"a.com\n"))
    strings = ["http://b.com/x".encode("utf-16-le"), b"c.com", "192.0.2.9".encode("utf-16-le")]
    write("b.exe", b"MZ\x90\0" + b"\0\0\xff\x01\x02".join(strings))
    expected = ["a.com", "b.com/x", "b.com", "c.com", "192.0.2.9"]
    assert extract_lines("logs", "b.exe") == expected


@pytest.mark.parametrize("threads", [1, 3])
def test_order_and_counts_in_a_large_file(threads):
    rng = random.Random(1)
    makers = [
        lambda number: f"host{number}.com",
        lambda number: f"10.{number >> 8}.{number & 255}.1",
        lambda number: f"{number:040x}",
    ]
    tokens = [rng.choice(makers)(int(20_000 ** rng.random())) for _ in range(120_000)]
    write("data", "".join(token + rng.choice(" \n") for token in tokens).encode())
    counts = Counter(tokens)
    assert extract_lines(f"-j{threads}", "data") == list(counts)
    assert extract_lines(f"-j{threads}", "-c", "data") == [f"{n}\t{t}" for t, n in counts.items()]
