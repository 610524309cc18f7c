"""Text as it is found in evidence: other encodings, any locale, CR line ends and binary data."""

import json
import os
import pty
import random
import select

import pytest
from harness import UTF8, Result, assert_error, grep, riddle, search, start_grep, write

BINARY_NOTICE = b"riddle: data: binary file matches; give -a to print its lines\n"
DOMAIN = "--kind=domain"
LOCALES = [{"LC_ALL": "C"}, {"LC_ALL": ""}, UTF8]


def encode_utf16(text):
    return text.encode("utf-16-le")


def parse_objects(result):
    return [json.loads(line) for line in result.out.splitlines()]


def search_on_terminal(entries, data, *options):
    controller, terminal = pty.openpty()
    try:
        assert search(entries, data, "--color=never", *options, stdout=terminal).status == 0
        return os.read(controller, 4096).replace(b"\r\n", b"\n")
    finally:
        os.close(controller)
        os.close(terminal)


@pytest.mark.parametrize("env", LOCALES)
def test_case_and_words_are_unicode_in_every_locale(env):
    assert grep("-ci", "-e", "Müller", stdin="MÜLLER\n".encode(), env=env).out == b"1\n"
    assert grep("-cw", "-e", "ber", stdin="über\n".encode(), env=env).out == b"0\n"


def test_verbatim_follows_the_locale():
    arguments = ["--verbatim", "-ci", "-e", "Müller"]
    assert grep(*arguments, stdin="MÜLLER\n".encode()).out == b"0\n"
    assert grep(*arguments, stdin="MÜLLER\n".encode(), env=UTF8).out == b"1\n"


@pytest.mark.parametrize("env", LOCALES)
@pytest.mark.parametrize("kind", ["--kind=text", DOMAIN])
def test_a_line_with_invalid_utf8_is_printed_in_every_locale(env, kind):
    line = b"user=M\xfcller q=bad.test\n"
    assert search(b"bad.test\n", line, kind, env=env) == Result(0, line)


@pytest.mark.parametrize("encoding", ["windows-1252", "shift_jis", "utf-16le", "cp037"])
def test_encoding_converts_the_data(encoding):
    name = "山田" if encoding == "shift_jis" else "Müller"
    data = f"one\nuser {name}\n".encode(encoding)
    option = f"--encoding={encoding}"
    assert search(name.encode(), data, option, "-n") == Result(0, f"2:user {name}\n".encode())


def test_an_unknown_encoding_is_an_error():
    assert_error(search(b"ant\n", b"ant\n", "--encoding=martian"), b"martian")


def test_cr_alone_ends_lines():
    data = b"q ok.test\rq bad.test\rbad.test"
    assert search(b"bad.test\n", data, DOMAIN, "-nb").out == b"2:10:q bad.test\n3:21:bad.test\n"
    assert search(b"bad.test\n", data, "-vx").out == b"q ok.test\nq bad.test\n"
    assert search(b"bad.test\n", data, "--verbatim").out == data + b"\n"


def test_cr_lines_of_a_large_file():
    lines = [b"line %d" % number for number in range(300_000)]
    expected = search(b"line 7\n", b"\n".join(lines), "-nb")
    assert search(b"line 7\n", b"\r".join(lines), "-nb", "-j3") == expected


def test_cr_within_lf_lines_is_an_ordinary_byte():
    assert search(b"ant\n", b"10%\r20% ant\n").out == b"10%\r20% ant\n"


@pytest.mark.parametrize(
    ("writes", "lines"),
    [
        ([b"q ok.test\rq bad.test\r", b"bad.test\r"], [b"q bad.test\n", b"bad.test\n"]),
        (
            [b"\0\0q ok.test\nq bad.test\n", b"\xfc bad.test\n"],
            [b"q bad.test\n", b"\xfc bad.test\n"],
        ),
    ],
)
def test_a_live_pipe_continues(writes, lines):
    with start_grep(DOMAIN, "bad.test") as process:
        for data, expected in zip(writes, lines, strict=True):
            process.stdin.write(data)
            assert select.select([process.stdout], [], [], 60)[0]
            assert process.stdout.read(100) == expected


def test_a_typed_match_is_printed_among_nuls():
    data = b"\0\0\0\0q ok.test\nq bad.test\n\x01\0bad.test\0\xff"
    assert search(b"bad.test\n", data, DOMAIN, "-n") == Result(0, b"2:q bad.test\n3:bad.test\n")
    assert search(b"bad.test\n", data, DOMAIN, "-m1", "-nB1").out == b"1-q ok.test\n2:q bad.test\n"
    assert search(b"bad.test\n", data) == Result(0, b"", BINARY_NOTICE)


def test_a_terminal_gets_no_control_bytes_from_evidence():
    line = b"\x1b]0;title\x07 \xfc bad.test\n"
    expected = b"\\x1b]0;title\\x07 \\xfc bad.test\n"
    assert search_on_terminal(b"bad.test\n", line, DOMAIN) == expected
    assert search_on_terminal(b"bad.test\n", line) == expected
    assert search_on_terminal(b"ant\n", b"\x1b[1mant\n") == b"\x1b[1mant\n"


@pytest.mark.parametrize("before", [b"", b"\0", b"\x01\x02", b"MZ\x90\0", b"junk", b"junk\0"])
@pytest.mark.parametrize("after", [b"", b"\0\0", b"\x03\x04", b"\xff\0more"])
def test_utf16_strings_in_binary_data(before, after):
    data = before + encode_utf16("bad.test") + after
    assert search(b"bad.test\n", data, DOMAIN, "-ob").out == b"%d:bad.test\n" % len(before)


def test_utf16_strings_in_every_mode():
    data = encode_utf16("ok.test\r\nMüller asked c2.bad.test twice\r\n")
    line = "Müller asked c2.bad.test twice"
    entries = b"bad.test\nabsent.test\n"
    assert search(entries, data, DOMAIN, "-n").out == f"2:{line}\n".encode()
    assert search(entries, data, DOMAIN, "-c").out == b"1\n"
    assert search(entries, data, DOMAIN, "--tally").out == b"1\tbad.test\n"
    assert search(entries, data, DOMAIN, "--color=always").out.count(b"\x1b[Kc2.bad.test\x1b") == 1
    [found] = parse_objects(search(entries, data, DOMAIN, "--json"))
    assert (found["line"], found["text"]) == (line, "c2.bad.test")
    assert found["offset"] == data.index(encode_utf16("c2"))
    assert search("Müller\n".encode(), data) == Result(0, b"", BINARY_NOTICE)
    assert search("Müller\n".encode(), data, "-ao").out == "Müller\n".encode()
    assert search("Müller\n".encode(), data, "-avc").out == b"2\n"
    assert search(entries, data, DOMAIN, "--verbatim") == Result(1, b"")


@pytest.mark.parametrize(
    "kernel", sorted({"portable", riddle("--version").out.decode().split()[-1]})
)
def test_utf16_strings_at_every_offset(kernel):
    rng = random.Random(1)
    data, offsets = bytearray(b"text\n" * 50_000), []
    for _ in range(9000):
        data += bytes(rng.choices(b"\0\n\x01\xff", k=rng.randrange(200)))
        offsets.append(len(data))
        data += rng.choice([b"\xffant\xff", b"\xff" + encode_utf16("ant") + b"\xff"])
    write("data", data)
    for threads in ["-j1", "-j3"]:
        result = grep(threads, "--json", "ant", "data", env={"RIDDLE_KERNEL": kernel})
        assert [found["offset"] - 1 for found in parse_objects(result)] == offsets
