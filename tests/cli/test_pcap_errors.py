"""`riddle pcap` loses no match to a slow pipe, a signal or a failure without reporting an error."""

import os
import re
import resource
import select
import signal
import struct
from pathlib import Path

import pytest
from harness import SANITIZED, Result, assert_error, riddle, start, write
from packets import (
    build_block,
    build_ip,
    build_pcap,
    build_pcapng,
    build_udp,
    run_pcap,
)

MATCHING, LARGE, LARGE_MATCHING = (
    build_ip(build_udp(text)) for text in (b"evil", bytes(60_000), b"evil".ljust(60_000))
)


def start_pcap(*arguments):
    return start("pcap", write("list", b"evil\n"), *arguments)


def has_output(process):
    return select.select([process.stdout], [], [], 20)[0]


def wait_until_asleep(process):
    while not re.search(r"\) [SZ] ", Path(f"/proc/{process.pid}/stat").read_text()):
        os.sched_yield()


@pytest.mark.parametrize(
    "content",
    [
        build_pcap([MATCHING, LARGE])[:-9],
        build_pcap([MATCHING, LARGE], order=">")[:-9],
        build_pcapng([MATCHING, LARGE])[:-9],
        build_pcapng([MATCHING], between=build_block(0xBAD, bytes(5000))),
    ],
    ids=["half a packet", "big-endian", "pcapng", "another block"],
)
def test_match_is_printed_before_the_next_record_completes(content):
    with start_pcap("-") as process:
        process.stdin.write(content)
        assert has_output(process) and process.stdout.read(200).endswith(b"evil\n")


@pytest.mark.parametrize("threads", ["-j1", "-j3"])
@pytest.mark.parametrize(
    "last", [b"", build_pcap([MATCHING, MATCHING])[24:-9]], ids=["idle", "busy"]
)
def test_a_signal_ends_a_pipe_that_stays_open(threads, last):
    with start_pcap(threads, "-w", "saved", "-") as process:
        process.stdin.write(build_pcap([MATCHING]))
        process.stdout.readline()
        process.stdin.write(last)
        process.terminate()
        assert (process.wait(timeout=20), process.stderr.read()) == (0, b"")
    assert Path("saved").read_bytes().count(MATCHING) == 1 + bool(last)


def test_a_signal_names_the_captures_that_it_skips():
    with start_pcap("-", write("later", build_pcap([MATCHING]))) as process:
        process.stdin.write(build_pcap([MATCHING]))
        process.stdout.readline()
        process.terminate()
        messages = process.communicate(timeout=20)[1]
    assert (process.returncode, messages) == (2, b"riddle: later: stopped before its end\n")


def test_signal_does_not_truncate_a_saved_packet():
    with start_pcap("-j1", "-w-", write("capture", build_pcap([MATCHING] * 50_000))) as process:
        assert has_output(process)
        wait_until_asleep(process)  # on the full pipe
        process.terminate()
        wait_until_asleep(process)
        saved, messages = process.communicate(timeout=20)
    assert messages == b"riddle: capture: stopped before its end\n"
    assert saved[24:] == build_pcap([MATCHING] * saved.count(b"evil"))[24:]


def test_a_capture_that_shrinks():
    many_matches = build_ip(build_udp(b"evil" * 15_000))
    with start_pcap("-j1", write("capture", build_pcap([many_matches] * 20))) as process:
        process.stdout.readline()
        os.truncate("capture", 24 + 10 * (16 + len(many_matches)))
        rest, messages = process.communicate(timeout=20)
    assert (process.returncode, rest.count(b"\n")) == (2, 10 * 15_000 - 1)
    assert b"the file shrank" in messages


def test_write_rejects_an_exception_list_as_output():
    result = run_pcap(
        b"evil\n", build_pcap([MATCHING]), "--except", write("kept", b"devil\n"), "-w", "kept"
    )
    assert_error(result, b"would be lost")
    assert Path("kept").read_bytes() == b"devil\n"


@pytest.mark.parametrize("count", [1, 200])
def test_a_full_disk(count):
    saving = run_pcap(b"evil\n", build_pcap([LARGE_MATCHING] * count), "-j3", "-w", "/dev/full")
    assert_error(saving, b"/dev/full: No space left")
    with open("/dev/full", "wb") as full:
        assert_error(riddle("pcap", "list", "capture", stdout=full), b"No space left")


@pytest.mark.parametrize("options", [[], ["-w-"]])
def test_a_closed_pipe(options):
    with start_pcap(*options, "-") as process:
        process.stdout.close()
        process.stdin.write(build_pcap([MATCHING]))
        assert (process.wait(timeout=20), process.stderr.read()) == (-signal.SIGPIPE, b"")


@pytest.mark.skipif(SANITIZED, reason="sanitizers reserve more than any such limit")
def test_address_space_limits():
    flows = (MATCHING[:12] + struct.pack(">I", number) + MATCHING[16:] for number in range(200_000))
    arguments = write("list", b"evil\n10.9.9.9\n"), write("capture", build_pcap(flows))
    statuses = set()
    for size in (megabytes << 20 for megabytes in (40, 48, 56, 64, 80, 100, 140, 200, 2000)):
        result = riddle(
            *("pcap", "--kind=mixed", "--tally", "-j4", *arguments),
            preexec_fn=lambda size=size: resource.setrlimit(resource.RLIMIT_AS, (size, size)),
        )
        statuses.add(result.status)
        if result != Result(0, b"200000\tevil\n"):
            assert_error(result, b"memory")
    assert statuses == {0, 2}
