"""Tunnels and links; what the exit status says of unsearched traffic; and --write-flows."""

import itertools
import struct
from pathlib import Path

import pytest
from harness import Result, assert_error, compress, riddle, write
from packets import (
    ACK,
    FIN,
    SYN,
    V4,
    V6,
    assert_unsearched,
    build_client_hello,
    build_connection,
    build_dns,
    build_ethernet,
    build_ip,
    build_pcap,
    build_tcp,
    build_udp,
    encode_vector,
    find_matches,
    run_pcap,
)

OUTER = "198.51.100.1", "198.51.100.2"
GET = b"GET /x HTTP/1.1\r\nHost: bad.test\r\n\r\n"
ARP = bytes(12) + b"\x08\x06" + bytes(46)


def over_udp(port, header, wrap=bytes):
    return lambda packet: build_udp(header + wrap(packet), (999, port))


def over_ip(protocol, header, wrap=bytes):
    return lambda packet: (protocol, header + wrap(packet))


TUNNELS = {
    "ip": lambda packet: (4 if packet[0] >> 4 == 4 else 41, packet),
    "gre": lambda packet: (47, b"\x30\0" + build_ethernet(packet)[12:14] + bytes(8) + packet),
    "bridged gre": over_ip(47, b"\0\0\x65\x58", build_ethernet),
    "pptp": over_ip(47, b"\x30\x81\x88\x0b" + bytes(12) + b"\x21"),
    "erspan 1": over_ip(47, b"\0\0\x88\xbe", build_ethernet),
    "erspan 2": over_ip(47, b"\x10\0\x88\xbe" + bytes(4) + b"\x10" + bytes(7), build_ethernet),
    "erspan 3": over_ip(47, b"\0\0\x22\xeb\x20" + bytes(10) + b"\1" + bytes(8), build_ethernet),
    "erspan 3 of ip": over_ip(47, b"\0\0\x22\xeb\x20" + bytes(9) + b"\x08\0"),
    "etherip": over_ip(97, b"\x30\0", build_ethernet),
    "vxlan": over_udp(4789, b"\x08" + bytes(7), build_ethernet),
    "linux vxlan": over_udp(8472, b"\x08" + bytes(7), build_ethernet),
    "vxlan-gpe": over_udp(4790, b"\x0c\0\0\1" + bytes(4)),
    "geneve": over_udp(6081, b"\2\0\x65\x58" + bytes(7) + b"\1" + bytes(4), build_ethernet),
    "gtp-u": over_udp(2152, b"\x30\xff" + bytes(6)),
    "gtp-u with sequence": over_udp(2152, b"\x32\xff" + bytes(9) + b"\x85"),
    "gtp-u with extensions": over_udp(2152, b"\x34\xff" + bytes(9) + b"\x85\1\0\0\x40\1\0\0\0"),
    "mpls": over_udp(6635, b"\0\0\1\0"),
}


def split_into_fragments(transport, addresses, number):
    protocol, body = transport
    return [
        build_ip((protocol, body[:16]), addresses, (0, True), number),
        build_ip((protocol, body[16:]), addresses, (16, False), number),
    ]


@pytest.mark.parametrize("addresses", [V4, V6])
@pytest.mark.parametrize("tunnel", TUNNELS)
def test_tunnels(tunnel, addresses):
    inner = [build_ip(build_tcp(0, GET[:22]), addresses)]
    inner += split_into_fragments(build_tcp(22, GET[22:]), addresses, 1)
    transports = list(map(TUNNELS[tunnel], inner))
    whole = [build_ip(transport, OUTER) for transport in transports]
    parts = [p for n, item in enumerate(transports) for p in split_into_fragments(item, OUTER, n)]
    for packets in whole, parts:
        entries = b"bad.test\n198.51.100.2\n"
        found = find_matches(entries, packets, "--kind=mixed", keys=["where", "source"])
        assert found == [("destination", OUTER[0]), ("http-host", addresses[0])]


QUERY = build_ip(build_udp(build_dns(b"bad.test")))
SNAP = b"\xaa\xaa\3\0\0\0\x08\0" + QUERY
SUBFRAME = bytes(12) + encode_vector(SNAP)
WIRELESS = b"\x08\1" + bytes(22) + SNAP


def build_radiotap(flags):
    """Two presence bitmaps, then the timer, which is aligned to 8 bytes, and the flags."""
    return struct.pack("<HHII4xQB", 0, 25, 0x80000003, 0, 0, flags)


def build_nflog(order):
    prefix = struct.pack(order + "HH", 5, 10) + bytes(4)
    return b"\2\0\0\0" + prefix + struct.pack(order + "HH", 4 + len(QUERY), 9) + QUERY


@pytest.mark.parametrize(
    ("link", "frame", "count"),
    [
        (239, build_nflog("<"), 1),
        (239, build_nflog(">"), 1),
        (105, WIRELESS, 1),
        (105, b"\x88\x83" + bytes(34) + SNAP, 1),
        (
            105,
            b"\x88\1" + bytes(22) + b"\x80\0" + SUBFRAME + bytes(-len(SUBFRAME) % 4) + SUBFRAME,
            2,
        ),
        (127, build_radiotap(0x10) + WIRELESS + bytes(4), 1),
        (127, build_radiotap(0x20) + b"\x88\1" + bytes(26) + SNAP, 1),
        (9, b"\xff\3\0\x21" + QUERY, 1),
        (104, b"\x0f\0\x08\0" + QUERY, 1),
        (1, bytes(12) + encode_vector(SNAP), 1),
        (1, bytes(12) + b"\x88\x64" + bytes(6) + b"\0\x21" + QUERY, 1),
    ],
    ids=itertools.count(),
)
def test_links(link, frame, count):
    result = run_pcap(b"bad.test\n", build_pcap([frame], link), "--tally")
    assert result == Result(0, b"%d\tbad.test\n" % count)


TLS = build_connection(build_client_hello(b"good.test"), b"\x17\3\3\x10\0", *[bytes(99)] * 3)
SSH = build_connection(b"SSH-2.0-x\r\n", *[bytes(99)] * 3)
TEXT = build_connection(*[b"good " * 20] * 3)


@pytest.mark.parametrize(
    ("link", "frames"),
    [
        (1, [ARP]),
        (1, [bytes(12) + b"\0\x26\x42\x42\3" + bytes(43)]),  # STP
        (1, [bytes(12) + b"\x88\xcc" + bytes(46)]),  # LLDP
        (105, [b"\x80\0" + bytes(40), b"\x08\x41" + bytes(40), b"\xd4\0" + bytes(8)]),
        (127, [build_radiotap(0x40) + b"\x08\1"]),
        (101, [build_ip(build_udp(b"\x08" + bytes(7) + ARP, (999, 4789)))]),
        (101, [build_ip(build_udp(b"\x32\1" + bytes(10), (2152, 2152)))]),  # GTP echo
        (101, [build_ip((50, bytes(200)))[:60]]),  # ESP
        (101, [*TLS[:3], TLS[4][:60], TLS[5]]),
        (101, [*SSH[:2], SSH[3]]),
        (101, build_connection(*[bytes(3000)] * 5, ports=(443, 999))[1::2]),
        (101, [build_ip(build_udp(b"\x40" + bytes(999), (443, 999)))[:99]]),
    ],
    ids=itertools.count(),
)
def test_traffic_that_no_list_needs(link, frames):
    entries = b"evil\nbad.test\n203.0.113.1\n"
    assert run_pcap(entries, build_pcap(frames, link), "--kind=mixed") == Result(1, b"")


@pytest.mark.parametrize(
    ("link", "frames", "counts", "is_needed_for_addresses"),
    [
        (1, [bytes(12) + b"\x12\x34" + QUERY], b"packets undecoded: 1", True),
        (101, [build_ip((47, b"\0\0\x12\x34" + QUERY))], b"packets undecoded: 1", True),
        (101, [build_ip((115, bytes(8) + QUERY))] * 2, b"packets undecoded: 2", True),
        (101, [QUERY[:-6]], b"packets truncated: 1", True),
        (101, [build_connection(b"CONNECT 1.2.3.4:5")[1][:-4]], b"packets truncated: 1", True),
        (101, [build_ip(build_udp(b"good", (1, 2)))[:-1]], b"packets truncated: 1", False),
        (101, [frame[:60] for frame in TEXT], b"packets truncated: 3", False),
        (101, [frame[:40] for frame in TEXT], b"packets truncated: 3", False),
        (101, [TLS[0], TLS[1][:200]], b"packets truncated: 1", False),
        (101, [TLS[0], *TLS[2:]], b"gaps in TCP streams: 1", False),
        (101, TEXT[:2] + TEXT[3:], b"gaps in TCP streams: 1", False),
    ],
    ids=itertools.count(),
)
def test_unsearched_traffic(link, frames, counts, is_needed_for_addresses):
    content = build_pcap(frames, link)
    for kind in "text", "domain":
        assert_unsearched(run_pcap(b"other.test\n", content, "--kind", kind), counts)
    status = run_pcap(b"203.0.113.1\n", content, "--kind=ip").status
    assert status == (2 if is_needed_for_addresses else 1)


def test_match_gives_status_0_despite_unsearched_traffic():
    result = run_pcap(b"bad.test\n", build_pcap([QUERY, b"\0"]), "--tally")
    message = b"riddle: not wholly inspected: packets undecoded: 1\n"
    assert result == Result(0, b"1\tbad.test\n", message)


def read_frames(content):
    offset = 24
    while offset < len(content):
        size = struct.unpack_from("<I", content, offset + 8)[0]
        yield content[offset + 16 : (offset := offset + 16 + size)]


def build_exchange(payload, first=0, client_port=40000):
    def reply(sequence, flags):
        return build_ip(build_tcp(first + sequence, b"", flags, (80, client_port)), V4[::-1])

    def send(sequence, data, flags):
        return build_ip(build_tcp(first + sequence, data, flags, (client_port, 80)))

    return [send(0, b"", SYN), reply(0, SYN | ACK), send(1, payload, FIN), reply(1, ACK)]


@pytest.mark.parametrize("threads", ["-j1", "-j3"])
def test_write_flows_saves_whole_flows(threads):
    def tunnel(packets):
        return [build_ip(TUNNELS["vxlan"](packet), OUTER) for packet in packets]

    good, evil = b"good" * 9, b"evil" * 9
    groups = [
        (False, build_exchange(good)),
        (True, build_exchange(evil, 5000)),
        (False, build_exchange(good, 9000)),
        (False, [build_ip(build_udp(bytes(60_000), (3, 4)))] * 20),
        (True, [build_ip(build_udp(good, (2, 1)), V4[::-1])]),
        (True, split_into_fragments(build_udp(evil, (1, 2)), V4, 1)),
        (False, split_into_fragments(build_udp(good, (1, 3)), V4, 2)),
        (True, tunnel(build_exchange(evil, client_port=1001))),
        (False, tunnel(build_exchange(good, client_port=1002))),
    ]
    content = compress("gzip", build_pcap(frame for _, frames in groups for frame in frames))
    result = run_pcap(b"evil\n", content, threads, "--tally", "--write-flows", "saved")
    assert result == Result(0, b"27\tevil\n")
    saved = Path("saved").read_bytes()
    assert list(read_frames(saved)) == [
        f for is_saved, frames in groups if is_saved for f in frames
    ]
    assert riddle("pcap", "--write-flows=-", "list", "capture") == Result(0, saved)


def test_write_flows_without_a_match_saves_an_empty_capture():
    assert run_pcap(b"evil\n", build_pcap([QUERY]), "--write-flows=saved").status == 1
    assert Path("saved").read_bytes() == build_pcap([])


def test_write_flows_rejects_pipes_and_its_inputs():
    content = build_pcap([QUERY])
    arguments = "pcap", write("list", b"evil\n")
    assert_error(riddle(*arguments, "--write-flows=saved", "-", stdin=content), b"capture files")
    assert_error(run_pcap(b"evil\n", content, "--write-flows=capture"), b"would be lost")
    assert_error(run_pcap(b"evil\n", content, "--write-flows=a", "-wa"), b"different files")
