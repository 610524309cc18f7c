"""`riddle pcap` searches and digests HTTP bodies as the receiver decodes them."""

import gzip
import hashlib
import random
import zlib
from collections import Counter

import brotli
import pytest
from harness import Result, compress, riddle, write
from packets import (
    assert_unsearched,
    build_client_hello,
    build_connection,
    build_message,
    build_pcap,
    build_segments,
    find_matches,
    run_pcap,
    split_bytes,
    tally_matches,
)

SERVER_PORTS = (80, 40000)
MD5 = b"0cc175b9c0f1b6a831c399e269772661"
ENCODERS = [
    (b"identity", bytes),
    (b"gzip", gzip.compress),
    (b"GZIP", lambda content: gzip.compress(content, 0)),
    (b"x-gzip", lambda content: gzip.compress(content[:7]) + gzip.compress(content[7:])),
    (b"deflate", zlib.compress),
    (b"deflate", lambda content: zlib.compress(content)[2:-4]),
    (b"zstd", lambda content: compress("zstd", content)),
    (b"br", brotli.compress),
    (b"deflate, gzip", lambda content: gzip.compress(zlib.compress(content))),
    (b"gzip", bytes),  # as after a proxy that decodes the body but keeps the field
]


def serve(*parts):
    return build_connection(*parts, ports=SERVER_PORTS)


@pytest.mark.parametrize("seed", range(60))
def test_matches_equal_those_of_the_decoded_content(seed):
    rng = random.Random(seed)
    words = [b"evil/plan", b"a.bad.test", b"not-bad.test", b"bad.test.example", MD5, b"z" * 200]
    start_line = rng.choice([b"HTTP/1.1 200 OK", b"PUT / HTTP/1.1"])
    algorithm = rng.choice(["md5", "sha1", "sha256", "sha512"])
    expected, stream = Counter(), b""
    entries = [b"evil/plan", b"bad.test", *[MD5] * (seed % 2)]
    for index in range(2):
        content = b" ".join(rng.choices(words, k=rng.randint(1, 25))) + b" %d\n" % index
        coding, encode = ENCODERS[(seed + index * seed // 9) % len(ENCODERS)]
        stream += build_message(encode(content), coding, rng.choice([None, 5, 300]), start_line)
        found = Counter(content.replace(b"a.bad.test", b"bad.test").split())
        expected.update({entry: found[entry] for entry in entries[: 2 + seed % 2]})
        if seed % 2:
            entries.append(hashlib.new(algorithm, content).hexdigest().encode())
            expected[entries[-1]] = 1
    assert tally_matches(entries, build_segments(rng, stream, SERVER_PORTS)) == +expected


@pytest.mark.parametrize("coding", [b"gzip", b"zstd", b"br"])
def test_large_download_is_recognized(coding):
    content = random.Random(1).randbytes(150_000).hex().encode() + b" evil"
    digest = hashlib.sha256(content).hexdigest()
    body = dict(ENCODERS[:-1])[coding](content)
    packets = serve(*split_bytes(build_message(body, coding), 1460))
    packets.append(packets.pop(3))  # retransmitted last
    found = find_matches(b"evil\n" + digest.encode(), packets, "--kind=mixed")
    assert found == [("http-body", "evil"), ("http-body", digest)]


def test_body_that_ends_with_the_connection():
    packets = serve(b"HTTP/1.0 200 OK\r\n\r\n", b"a")
    assert find_matches(MD5, packets, "--kind=digest", keys=["packet", "where"]) == [
        (3, "http-body")
    ]


@pytest.mark.parametrize(
    "first",
    [
        b"HTTP/1.1 100 Continue\r\n\r\n",
        b"HTTP/1.1 304 Not Modified\r\nContent-Length: 9\r\n\r\n",
        b"HTTP/1.1 200 HEAD\r\nContent-Encoding: gzip\r\nContent-Length: 999\r\n\r\n",
        b"HTTP/1.1 200 HEAD\r\nTransfer-Encoding: chunked\r\n\r\n",
        b"HTTP/1.1 200 Connection established\r\n\r\n",
        b"\5\0\5\0\0\1" + bytes(6),
        b"\0\x5a" + bytes(6),
        build_message(b"H"),
    ],
)
@pytest.mark.parametrize("size", [1, 1000])
def test_response_after_a_message_without_body(first, size):
    packets = serve(*split_bytes(first + build_message(gzip.compress(b"a"), b"gzip"), size))
    assert find_matches(MD5, packets, "--kind=digest") == [("http-body", MD5.decode())]


def test_chunk_framing_is_not_content():
    head = b"PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
    body = b"8;evil\r\nbad.test\r\n8\r\n.example\r\n0\r\nA: a.bad.test\r\n\r\n"
    found = find_matches(b"bad.test\nevil\n", build_connection(head + body), "--kind=mixed")
    assert sorted(found) == [("payload", "a.bad.test"), ("payload", "evil")]


def test_exception_applies_to_the_content():
    packets = serve(build_message(gzip.compress(b"devil evil"), b"gzip", 3))
    options = "--tally", "--except", write("allowed", b"devil\n")
    result = run_pcap(b"evil\n", build_pcap(packets), *options)
    assert result.out == b"1\tevil\n" and b"suppressed 1 match" in result.err


def test_match_after_a_gap_reports_the_packet_that_filled_it():
    packets = serve(b"HTTP/1.1 200 OK\r\n\r\n", b"ev", b"il")
    packets[2:] = packets[3], packets[2]
    assert find_matches(b"evil\n", packets, keys=["packet"]) == [(4,)]


@pytest.mark.parametrize(
    ("body", "coding"),
    [
        (b"\x1f\x9d\x90", b"compress"),
        (b"\xff" * 20, b"br"),
        (gzip.compress(b"good")[:10] + b"\xff" * 20, b"gzip"),
        (b"\x28\xb5\x2f\xfd\0\x88" + bytes(9), b"zstd"),  # a window of 128 MiB
    ],
)
def test_undecodable_body(body, coding):
    content = build_pcap(serve(build_message(body, coding)))
    assert_unsearched(run_pcap(b"evil\n", content), b"HTTP bodies not fully decoded: 1")
    assert run_pcap(b"203.0.113.1\n", content, "--kind=ip") == Result(1, b"")


def test_tls_after_connect_is_no_body():
    records = build_client_hello(b"good.test") + b"\x17\3\3\x10\0"
    packets = serve(b"HTTP/1.1 200 OK\r\n\r\n", records, b"lost", b" bad.test ")
    del packets[3]
    assert run_pcap(b"bad.test\n", build_pcap(packets), "--kind=domain") == Result(1, b"")


@pytest.mark.parametrize("ports", [(80, 40000), (50000, 40000)])
@pytest.mark.parametrize("chunk_size", [None, 5])
def test_response_without_the_syn_is_decoded_on_any_port(ports, chunk_size):
    message = build_message(gzip.compress(b"evil " + b"a" * 99), b"gzip", chunk_size)
    packets = build_connection(message, ports=ports, has_syn=False)
    assert find_matches(b"evil\n", packets) == [("http-body", "evil")]


def test_head_that_arrives_after_its_body_without_the_syn_is_counted():
    body = gzip.compress(random.Random(1).randbytes(6000).hex().encode() + b" evil")
    head = build_message(body, b"gzip").removesuffix(body)
    packets = build_connection(head, body, ports=SERVER_PORTS, has_syn=False)
    counts = b"segments too late: 1, HTTP bodies not fully decoded: 1"
    assert_unsearched(run_pcap(b"evil\n", build_pcap(packets[::-1])), counts)


def test_incomplete_zstd_block_is_counted():
    message = build_message(compress("zstd", b"evil " + b"abc" * 999), b"zstd")
    result = run_pcap(b"evil\n", build_pcap(serve(message[:-6])))
    assert_unsearched(result, b"HTTP bodies not fully decoded: 1")


@pytest.mark.parametrize("size", [1, 1000])
def test_cleartext_http2_is_counted(size):
    preface = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
    content = build_pcap(build_connection(*split_bytes(preface, size)))
    assert_unsearched(run_pcap(b"evil\n", content), b"HTTP/2 connections not decoded: 1")
    assert run_pcap(b"203.0.113.1\n", content, "--kind=ip") == Result(1, b"")


@pytest.mark.parametrize(
    "kernel", sorted({"portable", riddle("--version").out.decode().split()[-1]})
)
def test_digests_of_interleaved_downloads(kernel):
    """MD5 runs on several bodies at once."""
    rng = random.Random(1)
    sizes = [*range(54, 66), 1, 119, 120, 128, *(rng.randrange(200_000) for _ in range(20))]
    contents = [rng.randbytes(size) for size in sizes]
    connections = [
        build_connection(
            *split_bytes(build_message(content), rng.randint(99, 9000)), ports=(80, port)
        )
        for port, content in enumerate(contents, 1000)
    ]
    del connections[-1][3:], contents[-1]  # an abandoned download
    order = [index for index, packets in enumerate(connections) for _ in packets]
    rng.shuffle(order)
    digests = [hashlib.md5(content).hexdigest().encode() for content in contents]
    capture = write("capture", build_pcap(connections[index].pop(0) for index in order))
    arguments = "--kind=digest", "--tally", write("list", b"\n".join(digests)), capture
    result = riddle("pcap", *arguments, env={"RIDDLE_KERNEL": kernel})
    assert sorted(result.out.splitlines()) == sorted(b"1\t" + digest for digest in digests)


def test_only_text_is_searched_in_ciphertext():
    packets = serve(b"\x17\3\3\0\x27 evil " + MD5 + b" ", b" " + MD5)
    assert find_matches(MD5, packets, "--kind=digest", keys=["packet"]) == [(3,)]
    assert find_matches(b"evil\n", packets, keys=["packet"]) == [(2,)]
