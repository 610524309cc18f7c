"""Every failure gives a message and exit status 2: never a crash, never "no match"."""

import os
import resource
import signal

import pytest
from harness import (
    RIDDLE,
    SANITIZED,
    assert_error,
    grep,
    make_numbered_lines,
    run,
    search,
    start_grep,
    write,
)


@pytest.mark.parametrize("options", ["-n", "-c", "--tally", "--json"])
def test_full_disk(options):
    with open("/dev/full", "wb") as full:
        result = search(b"line\n", make_numbered_lines(100_000), options, stdout=full)
    assert_error(result, b"write error: No space left")


@pytest.mark.parametrize("threads", ["-j1", "-j2"])
@pytest.mark.parametrize("line_count", [300_000, 1_000_000], ids=["read", "mapped"])
def test_file_that_shrinks(threads, line_count):
    process = start_grep(threads, "line", write("data", make_numbered_lines(line_count)))
    process.stdout.read(1)  # the search has started, and blocks on the full pipe
    os.truncate("data", 100)
    _, message = process.communicate(timeout=60)
    assert process.returncode == 2
    assert message == b"riddle: data: the file shrank while it was being read\n"


@pytest.mark.skipif(SANITIZED, reason="sanitizers reserve more address space than any limit")
def test_out_of_memory_at_any_point():
    lines = make_numbered_lines(1_000_000)
    write("list", lines)
    write("data", b"x" * 20_000_000 + lines)
    statuses = set()
    for megabytes in [*range(16, 160, 6), 2000]:

        def limit_memory(size=megabytes << 20):
            resource.setrlimit(resource.RLIMIT_AS, (size, size))

        result = grep("-c", "-f", "list", "data", preexec_fn=limit_memory)
        if result.out != b"1000000\n":
            assert_error(result, b"out of memory")
        statuses.add(result.status)
    assert statuses == {0, 2}


def test_closed_pipe_is_silent():
    with start_grep("line", write("data", make_numbered_lines(200_000))) as process:
        process.stdout.close()
        assert process.wait(timeout=60) == -signal.SIGPIPE
        assert process.stderr.read() == b""


def test_input_that_is_the_output():
    with open(write("data", b"ant\n"), "ab") as out:
        assert_error(grep("ant", "data", stdout=out), b"data: input file is also the output")


def test_entry_over_the_limit():
    assert_error(search(b"x" * (1 << 24), b"x\n"), b"list: an entry is 16 MiB or longer")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-E a", b"not regular expressions"),
        ("-G a", b"not regular expressions"),
        ("--perl-regexp a", b"not regular expressions"),
        ("", b"no entries given"),
        ("-f absent", b"absent: No such file"),
        ("-f .", b".: Is a directory"),
        ("-A x a", b"invalid context length 'x'"),
        ("-m 1x a", b"invalid max count"),
        ("-j 0 a", b"invalid number of threads"),
        ("--color=red a", b"give one of always, never, auto"),
        ("--nonsense a", b"riddle grep --help"),
    ],
)
def test_bad_arguments(arguments, cause):
    assert_error(grep(*arguments.split()), cause)


def test_bad_commands_and_kernels():
    assert_error(run([RIDDLE, "sieve"]), b"'sieve' is not a command")
    assert_error(run([RIDDLE, "--version"], env={"RIDDLE_KERNEL": "mmx"}), b"no such kernel")
    assert b"portable" in run([RIDDLE, "--version"], env={"RIDDLE_KERNEL": "portable"}).out
