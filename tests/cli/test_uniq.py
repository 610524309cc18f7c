import gzip
import random
from collections import Counter

import pytest
from harness import Result, assert_error, riddle, start, write


@pytest.fixture(scope="module")
def lines():
    rng = random.Random(1)
    numbers = [rng.randrange(60_000) for _ in range(150_000)]
    return [b"%d" % n * (n % 5) + b"\0\xff" * (300 if n % 999 == 0 else n % 2) for n in numbers]


@pytest.mark.parametrize("threads", ["-j1", "-j3"])
def test_against_a_dictionary(lines, threads):
    first = write("first", b"\n".join(lines[:-100]))
    rest = gzip.compress(b"\n".join(lines[-100:]) + b"\n")
    counts = Counter(lines)
    assert riddle("uniq", threads, first, "-", stdin=rest).out == b"\n".join([*counts, b""])
    counted = b"".join(b"%d\t%s\n" % (count, line) for line, count in counts.items())
    assert riddle("uniq", "-c", threads, first, "-", stdin=rest) == Result(0, counted)


def test_digests_and_lines_that_resemble_them():
    rng = random.Random(2)
    lines = []
    for size in [15, 16, 17, 20, 32, 64, 65] * 200:
        raw = rng.randbytes(size).replace(b"\n", b"a").replace(b"\r", b"b")
        digest, index = raw.hex().encode(), rng.randrange(2 * size)
        lines += [
            raw,
            digest,
            digest.upper(),
            digest[:index] + b"A" + digest[index + 1 :],
            digest + b" ",
        ]
    lines = rng.choices(lines, k=30_000)
    counts = Counter(lines)
    write("data", b"\n".join(lines))
    assert riddle("uniq", "data").out == b"\n".join([*counts, b""])
    counted = b"".join(b"%d\t%s\n" % (count, line) for line, count in counts.items())
    assert riddle("uniq", "-c", "data") == Result(0, counted)


def test_approx_repeats_nothing_and_loses_few():
    numbers = [b"%d" % n for n in range(1_300_000)]
    printed = riddle("uniq", "--approx", "1%", write("data", b"\n".join(numbers * 2))).out.split()
    assert 0.99 * len(numbers) <= len(printed) < len(numbers)
    assert list(map(int, printed)) == sorted(set(map(int, printed)))


def test_line_ends_and_encodings():
    data = b"\xef\xbb\xbfant\r\nant\n\nbee\nbee\r\n\r\nant"
    assert riddle("uniq", stdin=data).out == b"ant\r\n\nbee\n"
    assert riddle("uniq", "-c", stdin=data).out == b"3\tant\r\n2\t\n2\tbee\n"
    assert riddle("uniq", "--verbatim", stdin=data).out == data[:-3]
    assert riddle("uniq", stdin="é\né\n".encode("utf-16")).out == "é\n".encode()
    assert riddle("uniq") == Result(0, b"")


def test_live_pipe():
    with start("uniq") as process:
        for sent, expected in [(b"a\n", b"a\n"), (b"a\nb\n", b"b\n")]:
            process.stdin.write(sent)
            assert process.stdout.read(10) == expected


def test_errors():
    result = riddle("uniq", "absent", write("data", b"a\na\n"))
    assert result == Result(2, b"a\n", b"riddle: absent: No such file or directory\n")
    assert_error(riddle("uniq", stdin=gzip.compress(b"a\n")[:-1]), b"truncated")
    assert_error(riddle("uniq", "-c", "--approx", "1%"), b"cannot count")
    assert_error(riddle("uniq", "--approx", "1"), b"invalid rate")
    with open("data", "ab") as out:
        assert_error(riddle("uniq", "data", stdout=out), b"also the output")
