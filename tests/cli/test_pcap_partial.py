"""`riddle pcap` decodes or counts the traffic of which a capture has only a part."""

import gzip
import hashlib
import random
import struct

import pytest
from harness import Result
from packets import (
    V4,
    V6,
    assert_unsearched,
    build_client_hello,
    build_connection,
    build_dns,
    build_ip,
    build_message,
    build_pcap,
    build_segments,
    build_tcp,
    build_udp,
    find_matches,
    run_pcap,
    split_bytes,
    tally_matches,
)

SERVER_PORTS = (80, 40000)
CONTENT = b"evil " + random.Random(1).randbytes(3000).hex().encode()
DIGEST = hashlib.sha256(CONTENT).hexdigest().encode()
COMPRESSED = gzip.compress(CONTENT)
NOT_FOUND = Result(1, b"")


def run_with_addresses(content):
    return run_pcap(b"203.0.113.1\n", content, "--kind=ip")


def build_icmp(quoted_transport, addresses=V4, is_error=True):
    protocol, types, router = (
        (1, (8, 11), "10.9.9.9") if addresses == V4 else (58, (128, 3), "2001:db8::99")
    )
    message = bytes([types[is_error]]) + bytes(7) + build_ip(quoted_transport, addresses)
    return build_ip((protocol, message), (router, addresses[0]))


@pytest.mark.parametrize("addresses", [V4, V6])
@pytest.mark.parametrize(
    ("quoted", "location"),
    [
        (build_udp(build_dns(b"bad.test")), "dns-question"),
        (build_tcp(1, b"GET / HTTP/1.1\r\nHost: bad.test\r\nAcc"), "http-host"),
        (build_tcp(1, build_client_hello(b"bad.test", padding=0)), "tls-server-name"),
        (build_tcp(1, b"HELO bad.test\r\n"), "payload"),
    ],
)
def test_packet_quoted_by_an_icmp_error(addresses, quoted, location):
    entries = "\n".join([*addresses, "bad.test"]).encode()
    assert find_matches(entries, [build_icmp(quoted, addresses)], "--kind=mixed") == [
        ("destination", addresses[0]),
        ("icmp-quote", addresses[1]),
        (location, "bad.test"),
    ]


@pytest.mark.parametrize("addresses", [V4, V6])
def test_echo_request_quotes_nothing(addresses):
    packets = [build_icmp(build_udp(b""), addresses, is_error=False)]
    assert find_matches(addresses[1].encode(), packets, "--kind=ip") == []


def test_truncated_segment_without_an_ip_length():
    packet = build_ip(build_tcp(1, b"good"))
    content = build_pcap([packet[:2] + bytes(2) + packet[4:]])
    assert run_pcap(b"evil\n", content) == NOT_FOUND
    content = content[:36] + struct.pack("<I", 9000) + content[40:]
    assert_unsearched(run_pcap(b"evil\n", content), b"packets truncated: 1")


def test_missing_fragment_of_a_tunnel_is_counted_once():
    protocol, datagram = build_udp(
        b"\x30\xff" + bytes(6) + build_ip(build_tcp(1, b"a" * 999)), (2152, 2152)
    )
    content = build_pcap([build_ip((protocol, datagram[:800]), fragment=(0, True))])
    assert_unsearched(run_pcap(b"evil\n", content), b"datagrams with fragments missing: 1")


def serve_range(file, first, end, coding=b"identity"):
    head = b"HTTP/1.1 206 OK\r\nContent-Range: bytes %d-%d/%d" % (first, end - 1, len(file))
    return build_connection(build_message(file[first:end], coding, None, head), ports=SERVER_PORTS)


def test_range_of_the_whole_file_is_digested():
    assert tally_matches([DIGEST], serve_range(CONTENT, 0, len(CONTENT))) == {DIGEST: 1}


@pytest.mark.parametrize(("first", "end"), [(0, 99), (99, len(CONTENT))])
def test_partial_range_counts_only_for_digests(first, end):
    content = build_pcap(serve_range(CONTENT, first, end))
    result = run_pcap(DIGEST, content, "--kind=digest")
    assert_unsearched(result, b"partial HTTP bodies not digested: 1")
    assert run_pcap(b"absent\n", content) == NOT_FOUND


def test_compressed_range_is_decoded_only_from_the_start():
    assert tally_matches([b"evil"], serve_range(COMPRESSED, 0, 999, b"gzip")) == {b"evil": 1}
    content = build_pcap(serve_range(COMPRESSED, 9, 999, b"gzip"))
    assert_unsearched(run_pcap(b"evil\n", content), b"HTTP bodies not fully decoded: 1")
    assert run_with_addresses(content) == NOT_FOUND


@pytest.mark.parametrize("seed", range(16))
def test_compressed_body_after_unrecognized_bytes(seed):
    rng = random.Random(seed)
    start_line = [b"HTTP/1.1 200 OK", b"PUT /file HTTP/1.1"][seed % 2]
    message = build_message(gzip.compress(CONTENT[:99]), b"gzip", rng.choice([None, 9]), start_line)
    stream = b"?" * rng.choice([1, 4200]) + message
    packets = build_segments(rng, stream, rng.choice([SERVER_PORTS, (4000, 40000)]))
    assert tally_matches([b"evil"], packets) == {b"evil": 1}


def test_request_after_unrecognized_bytes_gives_its_url():
    packets = build_connection(b"?? GET /a HTTP/1.1\r\nHost: bad.test\r\n\r\n")
    assert find_matches(b"bad.test/a\n", packets, "--kind=url") == [("url", "http://bad.test/a")]


def test_access_log_has_no_messages():
    log = b"10:00 GET /a HTTP/1.1 200 12\r\n10:01 GET /b HTTP/1.1\r\n" * 2000
    assert run_pcap(b"evil\n", build_pcap(build_connection(*split_bytes(log, 1460)))) == NOT_FOUND


@pytest.mark.parametrize(
    ("segments", "ports"),
    [
        ([COMPRESSED], (4000, 40000)),
        ([b"%x\r\n" % len(COMPRESSED) + COMPRESSED], (4000, 40000)),
        ([COMPRESSED[99:]], SERVER_PORTS),
        ([COMPRESSED[99:], build_message(b"good")], (4000, 40000)),
        ([b"Content-Encoding: gzip\r\n\r\n", COMPRESSED], SERVER_PORTS),
    ],
    ids=["start", "chunk", "middle", "before a response", "after part of the header"],
)
def test_compressed_body_without_its_header_is_counted(segments, ports):
    content = build_pcap(build_connection(*segments, ports=ports, has_syn=False))
    assert_unsearched(run_pcap(b"evil\n", content), b"HTTP bodies not fully decoded: 1")
    assert run_with_addresses(content) == NOT_FOUND


def test_text_body_without_its_header_counts_only_for_digests():
    content = build_pcap(build_connection(CONTENT, ports=SERVER_PORTS, has_syn=False))
    result = run_pcap(DIGEST, content, "--kind=digest")
    assert_unsearched(result, b"HTTP bodies not fully decoded: 1")
    assert run_pcap(b"absent\n", content) == NOT_FOUND


@pytest.mark.parametrize("port", [22, 443])
def test_encrypted_stream_without_its_start_is_not_counted(port):
    packets = build_connection(COMPRESSED[99:], ports=(port, 40000), has_syn=False)
    assert run_pcap(b"evil\n", build_pcap(packets)) == NOT_FOUND


def build_http2_frame(frame_type, flags, stream_id, payload):
    return struct.pack(">IBI", len(payload) << 8 | frame_type, flags, stream_id) + payload


@pytest.mark.parametrize("has_syn", [False, True])
def test_http2_without_its_preface_is_counted_once(has_syn):
    frames = build_http2_frame(4, 1, 0, b"") + build_http2_frame(1, 5, 3, b"\x82\x86\x84\xbe")
    client = build_connection(frames, has_syn=has_syn)
    server = [
        build_ip(build_tcp(1, build_http2_frame(0, 1, 3, b"a"), ports=SERVER_PORTS), V4[::-1])
    ]
    for packets in client, server, client + server:
        content = build_pcap(packets)
        assert_unsearched(run_pcap(b"evil\n", content), b"HTTP/2 connections not decoded: 1")
        assert run_with_addresses(content) == NOT_FOUND


@pytest.mark.parametrize(
    ("body", "coding", "chunk_size"),
    [(b"an evil one " * 9, b"identity", 7), (gzip.compress(b"an evil one " * 9, 0), b"gzip", None)],
    ids=["chunked", "stored"],
)
def test_reordered_segments_without_the_syn_are_reported_once(body, coding, chunk_size):
    segments = split_bytes(build_message(body, coding, chunk_size), 50)
    packets = build_connection(*segments, ports=SERVER_PORTS, has_syn=False)
    assert tally_matches([b"evil"], packets[::-1]) == {b"evil": 9}


def test_address_list_finds_a_request_after_skipped_segments():
    request = b"CONNECT 203.0.113.1:443 HTTP/1.1\r\n\r\n"
    packets = build_connection(*[b"x" * 3000] * 4, request, b"x", b"x", request)
    packets += packets[3:6]  # retransmitted
    assert find_matches(b"203.0.113.1\n", packets, "--kind=ip", keys=["packet"]) == [(6,), (9,)]


def test_incomplete_body_counts_only_for_digests():
    content = build_pcap(build_connection(build_message(CONTENT)[:999], ports=SERVER_PORTS))
    result = run_pcap(DIGEST, content, "--kind=digest")
    assert_unsearched(result, b"partial HTTP bodies not digested: 1")
    assert run_pcap(b"absent\n", content) == NOT_FOUND


@pytest.mark.parametrize(
    ("port", "decodable", "undecodable"),
    [
        (25, b"BDAT 2 LAST\r\nab", b"BDAT 2\r\nab"),
        (25, b"DATA\r\n", b"To: a\nContent-Transfer-Encoding: base64\n\nZXZpbA==\n"),
        (143, b"* OK COMPRESS=DEFLATE\r\n", b"1 COMPRESS DEFLATE\r\n"),
        (143, b"* 1 FETCH (BODY[]<0> {2}\r\nab)\r\n", b"* 1 FETCH (BODY[]<2> {2}\r\ncd)\r\n"),
    ],
)
def test_undecodable_mail_is_counted(port, decodable, undecodable):
    assert (
        run_pcap(b"evil\n", build_pcap(build_connection(decodable, ports=(port, port))))
        == NOT_FOUND
    )
    content = build_pcap(build_connection(decodable, undecodable, ports=(port, port)))
    counts = b"mail streams not fully decoded: 1"
    assert_unsearched(run_pcap(b"evil\n", content), counts)
    assert run_with_addresses(content) == NOT_FOUND
