"""A capture gives the same, whatever its format and however it is read."""

import gzip
import itertools
import os
import pty
import random
import select
import struct
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest
from harness import ENVIRONMENT, RIDDLE, Result, assert_error, riddle, write
from packets import (
    build_block,
    build_dns,
    build_ethernet,
    build_ip,
    build_pcap,
    build_pcapng,
    build_tcp,
    build_udp,
    run_pcap,
)

ENTRIES = b"evil\nbad.test\n192.0.2.9\n" + b"e" * 32 + b"\n"


def generate_traffic():
    """Some megabytes, so that records lie across reads."""
    rng, sent = random.Random(1), [0] * 20
    for _ in range(3000):
        flow = rng.randrange(len(sent))
        payload = b"il" + rng.randbytes(rng.choice([1, 1400, 3001])) + b" " + b"e" * 32 + b" ev"
        yield build_ip(build_tcp(sent[flow], payload, ports=(1000 + flow, 4000)))
        yield build_ip(build_udp(build_dns(rng.choice([b"bad.test", b"good.test"]))))
        sent[flow] += len(payload)


def encode_resolution(value):
    return struct.pack("<HHB3x", 9, 1, value)


FORMATS = {
    "classic": build_pcap,
    "big-endian": lambda frames: build_pcap(frames, order=">"),
    "nanoseconds": lambda frames: build_pcap(frames, magic=0xA1B23C4D),
    "pcapng": build_pcapng,
    "other blocks": lambda frames: build_pcapng(frames, between=build_block(5, bytes(12))),
    "binary clock": lambda frames: build_pcapng(frames, options=encode_resolution(0x8A)),
    "two sections": lambda frames: b"".join(
        build_pcapng(map(build_ethernet, part), 1) for part in (frames[:999], frames[999:])
    ),
    "gzip": lambda frames: gzip.compress(build_pcap(frames), 1),
}


@pytest.mark.parametrize("name", FORMATS)
def test_formats_pipes_and_threads(name):
    def strip_timestamps(result):
        assert (result.status, result.err) == (0, b"")
        return sorted(line.partition(b"\t")[2] for line in result.out.splitlines())

    frames = list(generate_traffic())
    expected = strip_timestamps(run_pcap(ENTRIES, build_pcap(frames), "--kind=mixed", "-j1"))
    content = FORMATS[name](frames)
    result = run_pcap(ENTRIES, content, "--kind=mixed", "-j4")
    assert len(expected) > 7000 and strip_timestamps(result) == expected
    assert riddle("pcap", "--kind=mixed", "-j1", "list", "-", stdin=content) == result


@pytest.mark.parametrize(
    ("content", "time"),
    [
        (lambda frames: build_pcap(frames * 2000, magic=0xA1B23C4D), "2001-09-09T01:46:40.000003Z"),
        (build_pcapng, "1970-01-01T10:44:14.706663Z"),
        (
            lambda frames: build_pcapng(frames, options=encode_resolution(9)),
            "1970-01-01T00:00:38.654706Z",
        ),
        (
            lambda frames: build_pcapng(frames, options=encode_resolution(3)),
            "1971-03-24T09:25:06.663000Z",
        ),
        (
            lambda frames: build_pcapng(frames, options=struct.pack("<HHQ", 14, 8, 86400)),
            "1970-01-02T10:44:14.706663Z",
        ),
    ],
)
def test_timestamp_resolutions(content, time):
    lines = (
        run_pcap(b"evil\n", content([build_ip(build_udp(b"evil"))] * 2)).out.decode().splitlines()
    )
    assert lines[-1].split()[0] == time


def test_record_longer_than_the_snapshot_length_is_searched_whole():
    frames = [build_ip(build_udp(b"." * 99 + b"evil"))]
    assert run_pcap(b"evil\n", build_pcap(frames, snapshot=64), "--tally") == Result(
        0, b"1\tevil\n"
    )


def build_section(order, interfaces, *packets):
    """`interfaces` are link types and snapshot lengths; `packets` are indexes and frames."""
    blocks = [(0x0A0D0D0A, struct.pack(order + "IHHq", 0x1A2B3C4D, 1, 0, -1))]
    blocks += [(1, struct.pack(order + "HHI", link, 0, size)) for link, size in interfaces]
    blocks += [
        (6, struct.pack(order + "5I", index, 0, 0, len(frame), len(frame)) + frame)
        for index, frame in packets
    ]
    return b"".join(build_block(*block, order) for block in blocks)


RAW = build_ip(build_udp(b"evil"))
ETHERNET = build_ethernet(RAW)
RAW_SECTION = build_section("<", [(101, 0)], (0, RAW))
SIZES = struct.pack("<2I", len(RAW), len(RAW))


@pytest.mark.parametrize(
    ("content", "numbers"),
    [
        (build_section("<", [(101, 0), (1, 0)], (1, ETHERNET), (0, RAW)), [1, 2]),
        (build_section(">", [(101, 99), (101, 1500)], (0, RAW), (1, RAW)), [1, 2]),
        (RAW_SECTION + build_section(">", [(1, 0)], (0, ETHERNET)) + RAW_SECTION, [1, 2, 3]),
        (build_section("<", []) + RAW_SECTION + build_section("<", [(147, 0)]), [1]),
        (RAW_SECTION + build_block(3, SIZES[:4] + RAW), [1, 2]),
        (RAW_SECTION + build_block(2, bytes(12) + SIZES + RAW), [1, 2]),
        (RAW_SECTION + build_block(0xBAD, bytes(8)) + RAW_SECTION, [1, 3]),
        (RAW_SECTION + build_block(10, bytes(17 << 20)) + RAW_SECTION, [1, 2]),
        (build_pcap([], magic=0xA1B2CD34) + (bytes(8) + SIZES + bytes(8) + RAW) * 2, [1, 2]),
    ],
    ids=itertools.count(),
)
@pytest.mark.parametrize("options", [[], ["--filter=udp"]])
def test_interfaces_sections_and_blocks(content, numbers, options):
    result = run_pcap(b"evil\n", content, *options)
    assert (result.status, result.err) == (0, b"")
    assert [int(line.split()[1]) for line in result.out.splitlines()] == numbers


@pytest.mark.parametrize(
    ("suffix", "cause"),
    [
        (build_section("<", [], (0, RAW)), b"interface that is not described"),
        (build_block(5, bytes(12))[:-4] + bytes(4), b"sizes at the start and end"),
        (struct.pack("<3I", 6, 13, 0), b"not a multiple of 4"),
        (struct.pack("<3I", 6, 1 << 30, 0), b"limit of 16 MiB"),
        (build_block(6, bytes(12) + SIZES), b"extends past its block"),
        (build_block(1, bytes(8) + encode_resolution(99)), b"timestamp resolution"),
        (RAW_SECTION[:20], b"truncated capture"),
    ],
    ids=itertools.count(),
)
def test_corrupt_block_ends_the_capture(suffix, cause):
    result = run_pcap(b"evil\n", RAW_SECTION + suffix, "--tally")
    assert_error(result, cause)
    assert result.out == b"1\tevil\n" and b"after packet 1" in result.err


@pytest.mark.parametrize("option", ["-w", "--write-flows"])
@pytest.mark.parametrize(
    "content",
    [
        build_section("<", [(101, 0), (1, 0)], (0, RAW), (1, ETHERNET)),
        RAW_SECTION + build_section("<", [(1, 0)], (0, ETHERNET)),
    ],
    ids=["declared first", "declared later"],
)
def test_mixed_link_types_are_saved_as_pcapng(option, content):
    result = run_pcap(b"evil\n", content, option, "saved")
    assert (
        Path("saved").read_bytes()
        == build_section("<", [(101, 0)], (0, RAW))
        + build_section("<", [(1, 0)], (1, ETHERNET))[28:]
    )
    assert riddle("pcap", "list", "saved") == result


def test_pipe_cannot_save_a_link_type_that_is_declared_later():
    result = run_pcap(b"evil\n", RAW_SECTION + build_section("<", [(1, 0)], (0, ETHERNET)), "-w-")
    assert_error(result, b"1 packets were not saved")
    assert result.out[40:] == RAW


@pytest.mark.parametrize("name", ["captures.tar.gz", "captures.zip"])
def test_each_capture_of_an_archive_starts_without_flows(name):
    first = [build_ip(build_tcp(0, b"evil ev"))]
    second = [build_ip(build_tcp(7, b"il")), RAW]
    members = write("a.pcap", build_pcap(first)), write("b.pcapng", build_pcapng(second))
    is_zip = name.endswith(".zip")
    with zipfile.ZipFile(name, "w") if is_zip else tarfile.open(name, "w:gz") as archive:
        for member in members:
            (archive.write if is_zip else archive.add)(member)
    result = riddle("pcap", write("list", b"evil\n"), name, "--write-flows", "saved")
    assert (result.status, result.err) == (0, b"")
    rows = [line.split("\t") for line in result.out.decode().splitlines()]
    assert [(row[0], row[2]) for row in rows] == [
        (f"{name}{{a.pcap}}", "1"),
        (f"{name}{{b.pcapng}}", "2"),
    ]
    assert riddle("pcap", "--tally", "list", "saved") == Result(0, b"2\tevil\n")


def test_progress_is_shown_on_a_terminal():
    controller, terminal = pty.openpty()
    command = ["setsid", "--wait", "sh", "-c", 'exec "$0" pcap --tally "$2" - 2<>"$1"']
    with subprocess.Popen(
        [*command, RIDDLE, os.ttyname(terminal), write("list", b"evil\n")],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=ENVIRONMENT | {"TERM": "xterm"},
    ) as process:
        process.stdin.write(build_pcap([RAW]))
        process.stdin.flush()
        assert select.select([controller], [], [], 20)[0]
        assert b"searching: " in os.read(controller, 4096)
        assert process.communicate()[0] == b"1\tevil\n"
    os.close(controller)
    os.close(terminal)
    assert process.returncode == 0
