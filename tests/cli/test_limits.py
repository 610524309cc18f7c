"""Exceeds each limit in docs/limits.md that is quick to reach, by the smallest step."""

import os

import pytest
from harness import SANITIZED, assert_error, compress, riddle, write

MIB = 1 << 20
FREE_MEMORY = os.sysconf("SC_AVPHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
# The command; its input as a prefix, a unit and a repeat count; the expected message.
CASES = [
    ("build --kind=domain in -o out", (b"a.test # ", b"x", 16 * MIB), b"16 MiB or longer"),
    ("build --kind=domain in -o out", (b"aa", b".a", 126), b"cannot be read as domain"),
    (f"build --name={'n' * 256} in -o out", (b"", b"a", 1), b"at most 255"),
    ("build --column=a in -o out", (b'a,b\n1,"', b"x" * 63 + b"\n", MIB + MIB // 8), b"64 MiB"),
    ("build --column=b in -o out", (b'"a' + b"\n" * 32, b'",b\n1,2\n3,4\n', 1), b"no column"),
    ("build --column=b in -o out", (b"#\n" * 65534 + b"aa,bb\n", b"1,2\n", 9), b"no column"),
    ("build --bloom=0.51 in -o out", (b"", b"a", 1), b"rate"),
    ("analyze --buckets=1073741825 in", (b"", b"a", 1), b"give 2 to 1073741824"),
    ("uniq -j257 in", (b"", b"a", 1), b"give 1 to 256"),
    ("keygen --bits=16386 -o out", (b"", b"", 0), b"from 2048 to 16384"),
    ("keygen --passphrase-file=in -o out", (b"", b"x", 1001), b"1 to 1000 bytes"),
    ("verify --key=in in", (b"", b"x", 65537), b"over 64 KiB"),
    (f"seal{' --key=in' * 1001} in -o out", (b"", b"", 0), b"up to 1000"),
    ("cert --host=a --days=3651 -o out", (b"", b"", 0), b"1 to 3650"),
    (f"cert --client={'c' * 65} -o out", (b"", b"", 0), b"up to 64"),
    (f"prime 0x1{'0' * 2048}", (b"", b"", 0), b"8192 bits"),
]


@pytest.mark.parametrize(("command", "text", "cause"), CASES, ids=[case[0][:30] for case in CASES])
def test_over_a_limit(command, text, cause):
    prefix, unit, count = text
    if SANITIZED and count > MIB:
        pytest.skip("too slow under a sanitizer")
    write("in", prefix + unit * count)
    assert_error(riddle(*command.split()), cause)
    assert os.listdir() == ["in"]


@pytest.mark.skipif(SANITIZED or FREE_MEMORY < 8 << 30, reason="it takes 4 GiB")
def test_compressed_line_over_the_limit():
    write("bomb", compress("gzip", b"ant\n") + compress("gzip", b"a" * 16 * MIB) * 300)
    result = riddle("grep", "ant", "bomb", write("next", b"ant\n"))
    assert_error(result, b"bomb: a line is over 4096 MiB")
    assert result.out == b"bomb:ant\nnext:ant\n"


def test_path_over_the_limit():
    root, name = os.getcwd(), "d" * 255
    for _ in range(16):
        write("file", b"ant\n")
        os.mkdir(name)
        os.chdir(name)
    write("file", b"ant\n")
    os.chdir(root)
    result = riddle("grep", "-rh", "ant")
    assert_error(result, b"File name too long")
    assert result.out == b"ant\n" * 16
    too_long = f"{name}/" * 16 + "out"
    assert_error(riddle("build", "file", "-o", too_long), b"File name too long")


@pytest.mark.skipif(SANITIZED, reason="too slow under a sanitizer")
def test_list_with_an_endless_line():
    assert_error(riddle("build", "/dev/zero", "-o", "out"), b"a line is over 256 MiB")
