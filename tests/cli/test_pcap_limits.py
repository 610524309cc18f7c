"""The memory and size limits of `riddle pcap`."""

import gzip
import itertools
import re
import struct
import subprocess

import brotli
import pytest
from harness import RIDDLE, SANITIZED, Result, assert_error, run, write
from packets import (
    SYN,
    build_client_hello,
    build_connection,
    build_ethernet,
    build_ip,
    build_pcap,
    build_tcp,
    build_udp,
    run_pcap,
)
from packets_quic import build_crypto_frame, build_initial

measures_memory = pytest.mark.skipif(SANITIZED, reason="sanitizers take more memory")


def repeat_for_clients(packets, count, offset=12):
    """Repeats `packets` for `count` source addresses, which are stored at `offset`."""
    return (
        p[:offset] + struct.pack(">I", n) + p[offset + 4 :] for n in range(count) for p in packets
    )


def run_flood(frames, *arguments, link=101):
    """Returns stderr and the peak RSS in MiB. The capture is piped, being too large to store."""
    command = ["time", "-qf", "%M", RIDDLE, "pcap", "-j2", *arguments, "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(build_pcap([], link))
        for frame in frames:
            process.stdin.write(build_pcap([frame])[24:])
        messages = process.communicate()[1]
    return messages, int(messages.split()[-1]) >> 10


@measures_memory
def test_a_flood_of_half_open_flows():
    write("capture", build_pcap(repeat_for_clients([build_ip(build_tcp(0, flags=SYN))], 1_100_000)))
    result = run(["time", "-qf", "%M", RIDDLE, "pcap", write("list", b"evil\n"), "capture"])
    assert b"flows evicted: 51424" in result.err and int(result.err.split()[-1]) < 250_000


@measures_memory
def test_buffered_bytes():
    behind_a_gap = [build_ip(build_tcp(0, flags=SYN)), build_ip(build_tcp(9, bytes(60_000)))]
    messages, peak = run_flood(
        repeat_for_clients(behind_a_gap, 12_000), "--kind=domain", write("list", b"a.test\n")
    )
    assert b"flows evicted" in messages and 500 < peak < 600


@measures_memory
@pytest.mark.parametrize("order", [1, -1], ids=["small first", "large first"])
def test_flood_of_small_and_large_flows(order):
    small = repeat_for_clients([build_ip(build_tcp(0, b"."))], 800_000)
    large = repeat_for_clients(build_connection(b".", bytes(60_000), ports=(7, 80))[::2], 10_000)
    frames = itertools.chain(*[small, large][::order])
    messages, peak = run_flood(frames, "--kind=mixed", write("list", b"a.test\n" + b"x y" * 80))
    assert b"flows evicted" in messages and peak < 512 + 250


@measures_memory
def test_buffer_of_a_long_message_is_released():
    packets = build_connection(b"GET /" + b"a" * 60_000, b" HTTP/1.1\r\n\r\nG")
    messages, peak = run_flood(
        repeat_for_clients(packets, 12_000), "--kind=domain", write("list", b"a.test\n")
    )
    assert b"flows evicted" not in messages and peak < 100


@measures_memory
@pytest.mark.parametrize(
    ("packets", "entry", "message", "max_size"),
    [
        (build_connection(b"GET /"), b"a.test", b"flows evicted", 620),
        (build_connection(b"a", b"b")[::2], b"a.test", b"flows evicted", 620),
        ([build_ip(build_tcp(0, b"a"))], b"0" * 32, b"flows evicted", 620),
        ([build_ip((17, bytes(8)), fragment=(0, True))], b"a.test", b"fragments missing", 150),
    ],
    ids=["message", "early segment", "stream edge", "fragment"],
)
def test_frames_that_wait_to_be_saved(packets, entry, message, max_size):
    frames = [build_ethernet(packet) for packet in packets]
    frames[-1] += bytes(250_000)
    arguments = "--kind=mixed", write("list", entry + b"\n"), "-w", "saved"
    messages, peak = run_flood(repeat_for_clients(frames, 2800, offset=26), *arguments, link=1)
    assert message in messages and peak < max_size


@measures_memory
def test_flood_of_incomplete_quic_handshakes():
    frames = build_crypto_frame(0, b"\1\0\xff\xff" + bytes(60_000))
    packet = build_ip(build_udp(build_initial(frames), (40000, 443)))
    messages, peak = run_flood(repeat_for_clients([packet], 11_000), write("list", b"a.test\n"))
    assert b"QUIC handshakes incomplete: 11000, flows evicted" in messages and peak < 620


@measures_memory
@pytest.mark.parametrize(
    ("coding", "size", "count"),
    [("gzip", 100_000, 8000), ("zstd", 4 << 20, 200), ("br", 4 << 20, 200)],
)
def test_flood_of_unfinished_compressed_bodies(coding, size, count):
    head = b"HTTP/1.1 200 OK\r\nContent-Encoding: %s\r\n\r\n" % coding.encode()
    if coding == "br":
        compressor = brotli.Compressor(quality=4)
        body = compressor.process(bytes(size)) + compressor.flush()
    else:
        tool = {"gzip": ["gzip"], "zstd": ["zstd", "--zstd=wlog=23"]}[coding]
        body = run(tool, stdin=bytes(size)).out[:-3]
    packets = build_connection(head + body, ports=(80, 999))
    messages, peak = run_flood(repeat_for_clients(packets, count), write("list", b"a.test\n"))
    assert b"flows evicted" in messages and peak < 620


@pytest.mark.parametrize(("mebibytes", "status"), [(60, 0), (4000, 2)])
def test_expansion_limit_of_a_body(mebibytes, status):
    body = gzip.compress(gzip.compress(bytes(1 << 20)) * mebibytes + gzip.compress(b"evil"))
    head = b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip, gzip\r\n\r\n"
    result = run_pcap(b"evil\n", build_pcap(build_connection(head, body)))
    assert result.status == status
    assert (b"HTTP bodies not fully decoded: 1" in result.err) == (status == 2)


def test_range_count_limit():
    def run_with_ranges(count):
        segments = [(10 * number, b"ev") for number in range(count)] + [(2, b"il"), (12, b"il")]
        packets = [build_ip(build_tcp(*segment, ports=(40000, 4000))) for segment in segments]
        return run_pcap(b"evil\n", build_pcap(packets), "--tally")

    gaps = b"riddle: not wholly inspected: gaps in TCP streams: "
    assert run_with_ranges(16_384) == Result(
        0, b"2\tevil\n", gaps + b"16383, segments too late: 2\n"
    )
    assert run_with_ranges(16_385) == Result(
        0, b"1\tevil\n", gaps + b"16384, segments too late: 2\n"
    )


def test_the_longest_entry():
    entry = b"a" + b"b" * 65_533
    content = build_pcap(build_connection(entry[:40_000], entry[40_000:]))
    assert run_pcap(entry, content, "--tally") == Result(0, b"1\t" + entry + b"\n")
    assert_error(run_pcap(entry + b"b", content), b"an entry is too long")


def build_long_request(padding):
    return b"GET / HTTP/1.1\r\nA: %s\r\nHost: bad.test\r\n\r\n" % (b"a" * padding)


@pytest.mark.parametrize(
    ("within", "past"),
    [
        (build_long_request(65_000), build_long_request(68_000)),
        (
            build_client_hello(b"bad.test", padding=65_000),
            build_client_hello(b"bad.test", padding=65_500),
        ),
        (
            build_client_hello(b"bad.test", 1, padding=950),
            build_client_hello(b"bad.test", 1, padding=960),
        ),
    ],
    ids=["header", "hello", "records"],
)
def test_the_longest_message(within, past):
    def run_with_message(sent):
        parts = [sent[offset : offset + 20] for offset in range(0, len(sent), 20)]
        content = build_pcap(build_connection(*parts, build_long_request(0)))
        result = run_pcap(b"bad.test\n", content, "--kind=domain")
        return len(re.findall(b"http-host|tls-server-name", result.out)), result.err

    too_long = b"riddle: not wholly inspected: messages too long: 1\n"
    assert run_with_message(within) == (2, b"")
    assert run_with_message(past) == (1, too_long)


@pytest.mark.parametrize(("depth", "found"), [(4, 1), (5, 0)])
def test_the_deepest_tunnel(depth, found):
    packet = build_ip(build_udp(b""), ("10.0.0.1", "203.0.113.5"))
    for _ in range(depth):
        packet = build_ip((4, packet))
    result = run_pcap(b"203.0.113.5\n", build_pcap([packet]), "--kind=ip")
    assert result.out.count(b"\n") == found and (b"not wholly inspected" in result.err) != found


PROTOCOL, BODY = build_udp(b"......evil", (1, 2))
FIRST_HALF = build_ip((PROTOCOL, BODY[:16]), fragment=(0, True))
SECOND_HALF = build_ip((PROTOCOL, BODY[16:]), fragment=(16, False))


@pytest.mark.parametrize(("others", "found"), [(900, 1), (1200, 0)])
def test_fragment_memory_limit(others, found):
    far_out = build_ip((17, bytes(8)), fragment=(60_000, True))
    packets = [FIRST_HALF, *repeat_for_clients([far_out], others), SECOND_HALF]
    assert run_pcap(b"evil\n", build_pcap(packets)).out.count(b"\n") == found


@pytest.mark.parametrize(("seconds", "status"), [(60, 0), (61, 2)])
def test_fragment_timeout(seconds, status):
    late = struct.pack("<I", 10**9 + seconds) + build_pcap([SECOND_HALF])[28:]
    assert run_pcap(b"evil\n", build_pcap([FIRST_HALF]) + late).status == status


def test_more_matches_than_a_batch_holds():
    packets = [build_ip(build_udp(b"a" * 50_000))] * 8 + [
        build_ip(build_tcp(offset, b"b")) for offset in range(3000)
    ]
    entries = b"a\n" + b"b" * 2000 + b"\n"
    result = run_pcap(entries, build_pcap(packets), "--tally", "-j3")
    assert result == Result(0, b"400000\ta\n1001\t" + entries[2:])
