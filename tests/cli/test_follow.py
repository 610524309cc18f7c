"""grep --follow: appended lines, rotation, truncation and a replaced list."""

import os
import select
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import assert_error, grep, riddle, start_grep, write

TIMEOUT_SECONDS = 60


def append(path, data):
    with open(path, "ab") as file:
        file.write(data)


def read_line(stream):
    assert select.select([stream], [], [], TIMEOUT_SECONDS)[0]
    return stream.readline()


def append_until_printed(process, path, line):
    """Repeats `line` until it is printed, and returns once all its copies have been read."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not select.select([process.stdout], [], [], 0.05)[0]:
        assert time.monotonic() < deadline
        append(path, line)
    append(path, line[:-1] + b" last\n")
    while not (printed := read_line(process.stdout)).endswith(b" last\n"):
        assert printed.endswith(line)


@contextmanager
def follow(*arguments):
    with start_grep("--follow", *arguments) as process:
        try:
            yield process
        finally:
            process.kill()


def test_files_are_followed_across_rotation_and_truncation():
    with follow("ant", write("a", b"old ant\n"), write("b", b"")) as process:
        append_until_printed(process, "a", b"ant 1\n")
        append_until_printed(process, "b", b"ant 1\n")
        append("b", b"bee\nant 2\n")
        assert read_line(process.stdout) == b"b:ant 2\n"
        os.rename("a", "a.1")
        write("a", b"ant 3\n")
        assert read_line(process.stdout) == b"a:ant 3\n"
        write("b", b"\0\0\0ant 4\n")
        assert read_line(process.stdout) == b"b:ant 4\n"


def test_a_missing_file_is_read_from_its_start_once_it_appears():
    with follow("ant", "later") as process:
        assert b"waiting for it" in read_line(process.stderr)
        write("later", b"ant 1\n")
        assert read_line(process.stdout) == b"ant 1\n"


def test_a_replaced_list_takes_effect_unless_it_is_corrupt():
    def build_list(entry):
        assert riddle("build", write("entries", entry), "-o", "list.riddle").status == 0

    build_list(b"ant\n")
    with follow("-f", "list.riddle", write("log", b"")) as process:
        append_until_printed(process, "log", b"ant\n")
        build_list(b"bee\n")
        append_until_printed(process, "log", b"bee\n")
        os.replace(write("corrupt", Path("list.riddle").read_bytes()[:100]), "list.riddle")
        while b"warning" not in (message := read_line(process.stderr)):
            assert message
        append("log", b"ant 2\nbee 2\n")
        assert read_line(process.stdout) == b"bee 2\n"


def test_following_ends_with_a_pipe():
    result = grep(
        "--follow", "--format=jsonl", "--field=a", "ant", stdin=b'{"a":"ant"}\n{"b":"ant"}'
    )
    assert (result.status, result.out) == (0, b'{"a":"ant"}\n')


@pytest.mark.parametrize("option", ["-c", "-L", "--tally", "-r", "--output=out", "--field=name"])
def test_options_that_need_the_whole_file_are_rejected(option):
    assert_error(grep("--follow", option, "ant", write("log", b"")), b"--follow")
