"""Builds packets and captures, and runs `riddle pcap` on them."""

import ipaddress
import itertools
import json
import struct

from harness import Result, riddle, write

SYN, FIN, ACK = 2, 1, 16
V4, V6 = ("10.0.0.1", "192.0.2.9"), ("2001:db8::1", "2001:db8::9")


def build_tcp(sequence, payload=b"", flags=ACK, ports=(40000, 80)):
    return 6, struct.pack(">HHIIBBHI", *ports, sequence % 2**32, 0, 0x50, flags, 1, 0) + payload


def build_udp(payload, ports=(40000, 53)):
    return 17, struct.pack(">HHHH", *ports, 8 + len(payload), 0) + payload


def build_ip(transport, addresses=V4, fragment=None, datagram=7):
    """`fragment` is an offset, and whether more follow."""
    protocol, body = transport
    addresses = b"".join(ipaddress.ip_address(end).packed for end in addresses)
    offset, more = fragment or (0, False)
    if len(addresses) == 8:
        fragment_field = offset // 8 | more << 13
        return (
            struct.pack(
                ">BBHHHBBH", 0x45, 0, 20 + len(body), datagram, fragment_field, 64, protocol, 0
            )
            + addresses
            + body
        )
    if fragment:
        protocol, body = 44, struct.pack(">BBHI", protocol, 0, offset | more, datagram) + body
    body = bytes([protocol, 0, 1, 4, 0, 0, 0, 0]) + body  # hop-by-hop options
    return struct.pack(">IHBB", 6 << 28, len(body), 0, 64) + addresses + body


def build_ethernet(packet, tags=b""):
    ether_type = b"\x08\x00" if packet[0] >> 4 == 4 else b"\x86\xdd"
    return (bytes(12) + tags + ether_type + packet).ljust(60, b"\0")


def build_pcap(frames, link=101, order="<", magic=0xA1B2C3D4, snapshot=262144):
    records = (
        struct.pack(order + "IIII", 10**9, number % 10**6, len(frame), len(frame)) + frame
        for number, frame in enumerate(frames)
    )
    return struct.pack(order + "IHHQII", magic, 2, 4, 0, snapshot, link) + b"".join(records)


def build_block(kind, body, order="<"):
    body += bytes(-len(body) % 4)
    size = struct.pack(order + "I", len(body) + 12)
    return struct.pack(order + "I", kind) + size + body + size


def build_pcapng(frames, link=101, options=b"", between=b""):
    """`options` are the interface's, and `between` follows each packet."""
    start = build_block(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1))
    start += build_block(1, struct.pack("<HHI", link, 0, 0) + options)
    return start + b"".join(
        build_block(6, struct.pack("<5I", 0, 9, 999 * number, len(frame), len(frame)) + frame)
        + between
        for number, frame in enumerate(frames)
    )


def encode_dns_name(name):
    return b"".join(bytes([len(label)]) + label for label in name.split(b".")) + b"\0"


def build_dns(question, alias=None):
    message = (
        struct.pack(">6H", 1, 0, 1, bool(alias), 0, 0) + encode_dns_name(question) + b"\0\1\0\1"
    )
    if alias:
        message += (
            b"\xc0\x0c" + struct.pack(">HHIH", 5, 1, 60, len(alias) + 2) + encode_dns_name(alias)
        )
    return message


def encode_vector(data, length_size=2):
    return len(data).to_bytes(length_size, "big") + data


def build_handshake_message(name, padding=1500):
    extensions = (
        b"\0\x15"
        + encode_vector(bytes(padding))
        + b"\0\0"
        + encode_vector(encode_vector(b"\0" + encode_vector(name)))
    )
    body = b"\3\3" + bytes(33) + encode_vector(b"\x13\x01") + b"\1\0" + encode_vector(extensions)
    return b"\1" + encode_vector(body, 3)


def build_client_hello(name, record_size=16384, padding=1500):
    hello = build_handshake_message(name, padding)
    starts = range(0, len(hello), record_size)
    return b"".join(
        b"\x16\3\1" + encode_vector(hello[offset : offset + record_size]) for offset in starts
    )


def build_connection(*parts, ports=(40000, 80), has_syn=True):
    starts = itertools.accumulate(map(len, parts), initial=1)
    sent = [
        build_tcp(offset, part, ports=ports) for offset, part in zip(starts, parts, strict=False)
    ]
    return [build_ip(item) for item in [build_tcp(0, flags=SYN, ports=ports)] * has_syn + sent]


def build_segments(rng, data, ports=(40000, 80), has_syn=True):
    """Segments `data`, with overlaps and reordering, across a sequence number wraparound."""
    first, max_size = 2**32 - rng.randrange(len(data)), rng.choice([2, 9, 200, 1400])
    spans, offset = [], 0
    while offset < len(data):
        spans.append((offset, offset := offset + rng.randint(1, max_size)))
    spans += [
        (offset := rng.randrange(len(data)), offset + rng.randint(1, max_size)) for _ in spans[::4]
    ]
    sent = [build_tcp(first + offset, data[offset:end], ports=ports) for offset, end in spans]
    sent += [build_tcp(first + len(data), flags=FIN, ports=ports)] * rng.randint(0, 1)
    if rng.random() < 0.8:
        rng.shuffle(sent)
    addresses = rng.choice([V4, V6])
    return [
        build_ip(item, addresses)
        for item in [build_tcp(first - 1, flags=SYN, ports=ports)] * has_syn + sent
    ]


def split_bytes(data, size):
    return [data[offset : offset + size] for offset in range(0, len(data), size)]


def build_message(body, coding=b"identity", chunk_size=None, start_line=b"HTTP/1.1 200 OK"):
    head = start_line + b"\r\nContent-Encoding: " + coding + b"\r\n"
    if not chunk_size:
        return head + b"Content-Length: %d\r\n\r\n" % len(body) + body
    chunks = b"".join(b"%x\r\n%s\r\n" % (len(c), c) for c in split_bytes(body, chunk_size))
    return head + b"Transfer-Encoding: chunked\r\n\r\n" + chunks + b"0\r\n\r\n"


def run_pcap(entries, content, *options):
    return riddle("pcap", *options, write("list", entries), write("capture", content))


def find_matches(entries, packets, *options, keys=("where", "text")):
    result = run_pcap(entries, build_pcap(packets), "--json", *options)
    assert result.status in (0, 1), result
    return [tuple(map(json.loads(line).get, keys)) for line in result.out.splitlines()]


def tally_matches(entries, packets):
    """Returns the count of each entry found, for a mixed list and wholly searched traffic."""
    result = run_pcap(b"\n".join(entries), build_pcap(packets), "--kind=mixed", "--tally")
    assert result.err == b""
    return {entry: int(count) for count, entry in map(bytes.split, result.out.splitlines())}


def assert_unsearched(result, counts):
    """Asserts that nothing was found, and that `counts` says what was not searched."""
    assert result == Result(2, b"", b"riddle: not wholly inspected: " + counts + b"\n")
