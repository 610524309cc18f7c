"""Generates the frames of web traffic for traffic.py.

Each connection follows a DNS look-up. Of the connections, 45% are QUIC, 35% TLS over TCP, and 20%
HTTP with a gzip body, which gives cleartext HTTP about a tenth of the bytes: more than it has on
today's networks. The Initial packets come from the tests' encryptor, on python3-cryptography.
"""

import gzip
import importlib
import random
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

FIN, SYN, ACK = 1, 2, 16
CONCURRENT_CONNECTIONS = 1000
CLIENT_PORT = 40000
MEAN_ENCRYPTED_SIZE, MEAN_BODY_SIZE = 60_000, 100_000


def build_frame(client: int, protocol: int, transport: bytes, is_reply: bool = False) -> bytes:
    addresses = 0x0A000000 + client, 0xC6120000 + client % 999
    header = struct.pack(">HHIBBH", 0x4500, 20 + len(transport), 0, 64, protocol, 0)
    header += struct.pack(">II", *(addresses[::-1] if is_reply else addresses))
    return bytes(12) + b"\x08\x00" + header + transport


def pack_ports(port: int, is_reply: bool) -> bytes:
    return struct.pack(">HH", *((port, CLIENT_PORT) if is_reply else (CLIENT_PORT, port)))


def build_segment(
    client: int,
    sequence: int,
    payload: bytes = b"",
    flags: int = ACK,
    port: int = 80,
    is_reply: bool = False,
) -> bytes:
    header = pack_ports(port, is_reply) + struct.pack(">IIBBHI", sequence, 0, 0x50, flags, 65535, 0)
    return build_frame(client, 6, header + payload, is_reply)


def build_datagram(client: int, payload: bytes, port: int, is_reply: bool = False) -> bytes:
    header = pack_ports(port, is_reply) + struct.pack(">HH", 8 + len(payload), 0)
    return build_frame(client, 17, header + payload, is_reply)


def build_dns_query(client: int, name: bytes, answer: bytes = b"") -> bytes:
    """With `answer`, an IPv4 address, it builds the response."""
    labels = b"".join(bytes([len(label)]) + label for label in name.split(b"."))
    header = struct.pack(">6H", 1, 0x8180 if answer else 0x100, 1, bool(answer), 0, 0)
    record = b"\xc0\x0c\0\1\0\1\0\0\0\x3c\0\4" + answer if answer else b""
    return build_datagram(client, header + labels + b"\0\0\1\0\1" + record, 53, bool(answer))


def build_client_hello(name: bytes) -> bytes:
    """The padding stands for a post-quantum key share, which makes the hello span two packets."""
    extensions = struct.pack(">HH", 21, 1600) + bytes(1600)
    extensions += struct.pack(">HHHBH", 0, len(name) + 5, len(name) + 3, 0, len(name)) + name
    body = b"\3\3" + bytes(33) + b"\0\2\x13\1\1\0" + struct.pack(">H", len(extensions)) + extensions
    return struct.pack(">I", 1 << 24 | len(body)) + body


def generate_tcp(client: int, port: int, request: bytes, response: bytes) -> Iterator[bytes]:
    for is_reply in False, True:
        yield build_segment(client, 0, b"", SYN | ACK * is_reply, port, is_reply)
    for is_reply, data in (False, request), (True, response):
        for number, offset in enumerate(range(0, len(data), 1460)):
            yield build_segment(
                client, 1 + offset, data[offset : offset + 1460], ACK, port, is_reply
            )
            if is_reply and number % 2:
                yield build_segment(client, 1 + len(request), b"", ACK, port)
    for is_reply, data in (False, request), (True, response):
        yield build_segment(client, 1 + len(data), b"", FIN | ACK, port, is_reply)


def generate_tls(rng: random.Random, client: int, name: bytes) -> Iterator[bytes]:
    def build_records(size: int) -> bytes:
        sizes = [min(16384, size - offset) for offset in range(0, size, 16384)]
        return b"".join(b"\x17\3\3" + struct.pack(">H", n) + rng.randbytes(n) for n in sizes)

    hello = build_client_hello(name)
    request = b"\x16\3\1" + struct.pack(">H", len(hello)) + hello + build_records(600)
    size = 4000 + int(rng.expovariate(1 / MEAN_ENCRYPTED_SIZE))
    return generate_tcp(client, 443, request, build_records(size))


def generate_quic(rng: random.Random, client: int, name: bytes) -> Iterator[bytes]:
    quic = importlib.import_module("packets_quic")
    hello, key_id, server_id = build_client_hello(name), rng.randbytes(8), rng.randbytes(8)
    for number, offset in enumerate([1000, 0]):
        frames = quic.build_crypto_frame(offset, hello[offset : offset + 1000]).ljust(1200, b"\0")
        initial = quic.build_initial(frames, destination=key_id, number=number)
        yield build_datagram(client, initial, 443)
    ack = b"\2\1\0\0\1".ljust(1200, b"\0")
    initial = quic.build_initial(
        ack, destination=b"", source=server_id, key_id=key_id, sender=b"server"
    )
    yield build_datagram(client, initial, 443, is_reply=True)
    initial = quic.build_initial(ack, destination=server_id, key_id=key_id, number=2)
    yield build_datagram(client, initial, 443)
    for number in range(int(rng.expovariate(1 / MEAN_ENCRYPTED_SIZE)) // 1250 + 3):
        yield build_datagram(client, b"\x40" + rng.randbytes(1249), 443, is_reply=True)
        if number % 4 == 0:
            yield build_datagram(client, b"\x40" + server_id + rng.randbytes(24), 443)


def generate_http(rng: random.Random, client: int, name: bytes, text: bytes) -> Iterator[bytes]:
    start = rng.randrange(len(text))
    body = gzip.compress(text[start : start + int(rng.expovariate(1 / MEAN_BODY_SIZE))], 6)
    chunks = (body[offset : offset + 8192] for offset in range(0, len(body), 8192))
    response = b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n\r\n"
    response += b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in chunks) + b"0\r\n\r\n"
    request = b"GET /%d HTTP/1.1\r\nHost: %s\r\nAccept-Encoding: gzip\r\n\r\n" % (start, name)
    return generate_tcp(client, 80, request, response)


def generate_connection(
    rng: random.Random, client: int, name: bytes, text: bytes
) -> Iterator[bytes]:
    yield build_dns_query(client, name)
    yield build_dns_query(client, name, struct.pack(">I", 0xC6120000 + client % 999))
    protocol = rng.choices(["quic", "tls", "http"], [45, 35, 20])[0]
    if protocol == "http":
        yield from generate_http(rng, client, name, text)
    else:
        yield from (generate_quic if protocol == "quic" else generate_tls)(rng, client, name)


def generate_web_traffic(text: bytes, names: list[bytes]) -> Iterator[bytes]:
    """Interleaves connections in bursts of up to eight frames. HTTP bodies are parts of `text`."""
    sys.path.append(str(Path(__file__).resolve().parents[1] / "tests/cli"))
    rng = random.Random(1)
    connections: list[Iterator[bytes]] = [iter([]) for _ in range(CONCURRENT_CONNECTIONS)]
    client = 0
    while True:
        index = rng.randrange(len(connections))
        for _ in range(rng.randint(1, 8)):
            if frame := next(connections[index], None):
                yield frame
            else:
                client += 1
                connections[index] = generate_connection(rng, client, rng.choice(names), text)
