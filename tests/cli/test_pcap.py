import gzip
import itertools
import os
import random
import re
import socket
import struct
from collections import Counter
from pathlib import Path

import pytest
from harness import Result, assert_error, riddle, start, write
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
    build_pcapng,
    build_segments,
    build_tcp,
    build_udp,
    encode_vector,
    find_matches,
    run_pcap,
    split_bytes,
)

MD5 = b"0cc175b9c0f1b6a831c399e269772661"


@pytest.mark.parametrize("seed", range(40))
def test_segmented_streams_match_like_whole_streams(seed):
    rng = random.Random(seed)
    words = {bytes(rng.choices(b"xy/", k=rng.choice([1, 3, 5, 40]))) for _ in range(6)}
    parts = [*words, MD5, MD5, b"0", b" ", b"xy/yx/xy", b"z" * 200]
    streams = [b"".join(rng.choices(parts, k=rng.randint(1, 60))) for _ in range(3)]
    options = ["--except", write("allowed", b"xy/yx/xy\n")] * (seed % 3 == 0)
    write("list", b"\n".join([b"x" + word for word in words] + [MD5] * (seed % 2)))
    expected = riddle(
        "grep", "--kind=mixed", "--tally", *options, "-f", "list", stdin=b"\n".join(streams)
    )
    flows = [
        build_segments(rng, data, (1000 + i, 9), rng.random() < 0.5)
        for i, data in enumerate(streams)
    ]
    schedule = [flow for flow in map(iter, flows) for _ in range(flow.__length_hint__())]
    rng.shuffle(schedule)
    content = build_pcap(map(next, schedule))
    actual = riddle("pcap", "--kind=mixed", "--tally", *options, "list", "-", stdin=content)
    assert (actual.status, actual.out) == (expected.status, expected.out)
    total = riddle("grep", "--kind=mixed", "--tally", "-f", "list", stdin=b"\n".join(streams))
    total_count, kept_count = (sum(map(int, r.out.split()[::2])) for r in (total, expected))
    suppressed_count = total_count - kept_count
    assert re.findall(rb"\d+", actual.err) == [b"%d" % suppressed_count] * (suppressed_count > 0)


@pytest.mark.parametrize("seed", range(24))
def test_names_in_any_segmentation(seed):
    rng = random.Random(seed)
    post = b"POST /a HTTP/1.1\r\nhost: A.bad.test:80\r\nContent-Length: 21\r\n\r\n"
    post += b"Host: no.bad.test\r\n\r\n"
    streams = {
        80: post + b"GET /b?c HTTP/1.1\r\nHost: other.test\r\n\r\n",
        443: build_client_hello(b"tls.bad.test", rng.choice([100, 16384])) + b"\x17\3\3\0\1x",
        53: encode_vector(build_dns(b"q.bad.test"))
        + encode_vector(build_dns(b"good.test", b"alias.bad.test")),
    }
    packets = [
        p
        for port, data in streams.items()
        for p in build_segments(rng, data, (999, port), seed % 4)
    ]
    assert Counter(find_matches(b"bad.test\nhttp://other.test/b\n", packets, "--kind=mixed")) == {
        ("http-host", "A.bad.test"): 1,
        ("payload", "no.bad.test"): 1,
        ("url", "http://other.test/b?c"): 1,
        ("tls-server-name", "tls.bad.test"): 1,
        ("dns-question", "q.bad.test"): 1,
        ("dns-answer", "alias.bad.test"): 1,
    }


GET = b"GET /x HTTP/1.1\r\nHost: bad.test\r\n\r\n"
CHUNKED = b"PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s.\r\n0\r\n\r\n" % (
    len(GET) + 1,
    GET,
)
QUESTION = encode_vector(build_dns(b"bad.test"))
EXPECT = b"PUT / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n" % (len(GET) + 1)
RESPONSE = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % len(GET)
TWO_HELLOS = build_client_hello(b"good.test"), b"\x14\3\3\0\1\1" + build_client_hello(b"bad.test")


@pytest.mark.parametrize(
    ("packets", "location"),
    [
        (
            build_connection(b"EHLO me\r\n", b"STARTTLS\r\n", build_client_hello(b"bad.test")),
            ["tls-server-name"],
        ),
        (build_connection(b"EHLO me\r\n", b"DATA\r\nHost: bad.test\r\n\r\n"), ["payload"]),
        (build_connection(GET, b"\r\n" + GET), ["http-host"] * 2),
        (build_connection(CHUNKED + GET), ["payload", "http-host"]),
        (
            build_connection(CHUNKED[:48], CHUNKED[48:], GET[:20], GET[20:])[::-1],
            ["payload", "http-host"],
        ),
        (build_connection(GET, ports=(5353, 80)), ["http-host"]),
        (build_connection(b"GET http://u:p@bad.test?x HTTP/1.1\r\nHost: a\r\n\r\n"), ["http-host"]),
        (build_connection(b"GET / HTTP/1.1\r\nHost: admin.good.test\r\n\r\n"), []),
        (
            build_connection(QUESTION[:2], QUESTION[2:], ports=(999, 53), has_syn=False),
            ["dns-question"],
        ),
        (
            build_connection(*split_bytes(QUESTION, 1), ports=(999, 53), has_syn=False),
            ["dns-question"],
        ),
        (
            build_connection(*split_bytes(QUESTION, 5), ports=(999, 53), has_syn=False),
            ["dns-question"],
        ),
        (
            build_connection(
                bytes(5000), bytes(9), *split_bytes(QUESTION, 3), ports=(999, 53), has_syn=False
            ),
            ["dns-question"],
        ),
        (build_connection(EXPECT, GET), ["http-host"]),
        (build_connection(*split_bytes(EXPECT + GET, 1)), ["http-host"]),
        (build_connection(EXPECT, b"\n" + GET, GET), ["payload", "http-host"]),
        (build_connection(*TWO_HELLOS), ["tls-server-name"]),
        (build_connection(b"".join(TWO_HELLOS)), ["tls-server-name"]),
        (build_connection(*split_bytes(b"".join(TWO_HELLOS), 4)), ["tls-server-name"]),
        (build_connection(TWO_HELLOS[1], has_syn=False), ["tls-server-name"]),
        (build_connection(RESPONSE, GET, ports=(80, 999)), ["payload"]),
        (build_connection(RESPONSE, GET, ports=(80, 999), has_syn=False), ["payload"]),
        (build_connection(RESPONSE, GET, has_syn=False), ["http-host"]),
        (build_connection(GET, RESPONSE, GET), ["http-host"] * 2),
    ],
    ids=itertools.count(),
)
def test_names_among_other_bytes(packets, location):
    assert [
        match[0] for match in find_matches(b"bad.test\n/admin\n", packets, "--kind=mixed")
    ] == location


@pytest.mark.parametrize("has_syn", [False, True])
def test_deferred_match_keeps_its_packet_number(has_syn):
    packets = build_connection(MD5 + b" evil" + b"." * 400, b"." * 400, has_syn=has_syn)
    options = ["--kind=mixed", "--except", write("allowed", b"x" * 50 + b" evil\n")]
    assert (
        find_matches(MD5 + b"\nevil\n", packets, *options, keys=["packet"]) == [(1 + has_syn,)] * 2
    )


@pytest.mark.parametrize("seed", range(30))
def test_match_reports_the_completing_packet(seed):
    rng = random.Random(seed)
    data = b" ".join(rng.choices([MD5, b"evil", b"z" * 9, b"z" * 300], k=30))
    addresses = [0, *sorted(rng.sample(range(1, len(data)), rng.choice([3, 40, 400]))), len(data)]
    spans = list(itertools.pairwise(addresses))
    if seed % 3:
        rng.shuffle(spans)
    packets = [build_ip(build_tcp(offset, data[offset:end])) for offset, end in spans]
    number_of = {offset: number for number, span in enumerate(spans, 1) for offset in range(*span)}
    found = re.finditer(MD5 + b"|evil", data)
    expected = sorted((max(map(number_of.get, range(*match.span()))),) for match in found)
    options = ["--kind=mixed", "-w", "saved"]
    options += ["--except", write("allowed", b"x" * 50 + b" evil\n")] * (seed % 2)
    assert sorted(find_matches(MD5 + b"\nevil\n", packets, *options, keys=["packet"])) == expected
    assert all(packets[number - 1] in Path("saved").read_bytes() for (number,) in expected)


BODY = GET.replace(b"bad", b"body.bad") + b"."
PUT = b"PUT / HTTP/1.1\r\nHost: first.bad.test\r\n"
CHUNKED_HEAD = PUT + b"Transfer-Encoding: gzip, Chunked\r\n\r\n"


@pytest.mark.parametrize(
    "first",
    [
        CHUNKED_HEAD + b"%030x\r\n%s\r\n0\r\n\r\n" % (len(BODY), BODY),
        CHUNKED_HEAD + b"%X;a=b\r\n%s\r\n00;c\r\n\r\n" % (len(BODY), BODY),
        CHUNKED_HEAD + b"0\r\nX-Sum: 1\r\n 2\r\nHost: trailer.bad.test\r\n\r\n",
        CHUNKED_HEAD + b"0\r\n",
        PUT + b"Content-Length: %030d\r\n\r\n%s" % (len(BODY), BODY),
        PUT + b"Content-Length:\r\n %d\r\n\r\n%s" % (len(BODY), BODY),
        PUT + b"Transfer-Encoding: identity\r\nContent-Length: 1\r\n\r\n.",
        *(PUT.replace(b"PUT", method) + b"\r\n" for method in [b"M-SEARCH", b"RPC_IN_DATA"]),
        PUT.replace(b"PUT", b"UPDATEREDIRECTREF") + b"\r\n",
        PUT.replace(b"Host: ", b"Host:\r\n\t") + b"\r\n",
        b"GET\thttp://first.bad.test\tHTTP/1.1\n\n",
        b"GET ftp://first.bad.test/ HTTP/1.0\r\n\r\n",
    ],
    ids=itertools.count(),
)
def test_request_framing_variants(first):
    for size in [1, 1000]:
        packets = build_connection(*split_bytes(first + GET, size))
        found = find_matches(b"bad.test\n", packets, "--kind=domain")
        hosts = [text for location, text in found if location == "http-host"]
        assert hosts == ["first.bad.test", "bad.test"]
        assert len(found) == (first + GET).count(b"bad.test")


@pytest.mark.parametrize("port", [b"", b":80"])
@pytest.mark.parametrize("entry", [b"http://bad.test/x", b"bad.test/x", b"http://bad.test", b"/x?"])
def test_a_proxied_url_is_found_once(entry, port):
    request = b"GET http://bad.test%s/x? HTTP/1.1\r\n\r\n" % port
    location = "payload" if entry in request else "url"
    assert find_matches(entry + b"\n", build_connection(request), "-F", keys=["where"]) == [
        (location,)
    ]


def test_duplicate_fragments():
    def build_fragments(first, second):
        protocol, body = build_udp(b"." * 22 + first + second, (1, 2))
        return build_ip((protocol, body[:32]), V4, (0, True)), build_ip(
            (protocol, body[32:]), V4, (32, False)
        )

    start, end = build_fragments(b"ev", b"il")
    assert len(find_matches(b"evil\n", [start, start, end, end, start])) == 1
    other = build_fragments(b"zz", b"il")
    assert find_matches(b"evil\n", [*other, other[1], *build_fragments(b"ev", b"xx")]) == []


def test_gaps_overlaps_and_new_connections():
    gap = run_pcap(
        b"evil\n",
        build_pcap([build_ip(build_tcp(0, b"an ev")), build_ip(build_tcp(9, b"il plan"))]),
    )
    assert_unsearched(gap, b"gaps in TCP streams: 1")
    overlapping = [
        build_tcp(0, b"ev"),
        build_tcp(0, b"xxil"),
        build_tcp(10, b"good"),
        build_tcp(10, b"evil"),
    ]
    assert find_matches(b"evil\n", map(build_ip, overlapping), keys=["packet"]) == [(2,)]
    twice = [
        build_tcp(n + offset, data, flags)
        for n in (0, 0, 2)
        for offset, data, flags in [(0, b"", SYN), (1, b"evil", FIN)]
    ]
    assert find_matches(b"evil\n", map(build_ip, twice), keys=["packet"]) == [(2,), (6,)]


def test_an_idle_flow_expires():
    def run_after(seconds):
        late = build_pcap([build_ip(build_tcp(2, b"il"))])[24:]
        moved = struct.pack("<I", 10**9 + seconds) + late[4:]
        return run_pcap(b"evil\n", build_pcap([build_ip(build_tcp(0, b"ev"))]) + moved, "--tally")

    assert run_after(600) == Result(0, b"1\tevil\n")
    assert_unsearched(run_after(601), b"open flows expired: 1")


def test_addresses_once_a_flow():
    packets = [
        build_ip(build_tcp(0)),
        build_ip(build_tcp(0, ports=(80, 40000)), V4[::-1]),
        build_ip(build_udp(b"x"), V6),
        build_ip((1, bytes(8))),
    ]
    entries = b"192.0.0.0/8 ; wide\n192.0.2.0/24 ; narrow\n2001:db8::1\n"
    assert find_matches(
        entries, packets, "--kind=ip", keys=["packet", "protocol", "where", "label"]
    ) == [
        (1, "tcp", "destination", "narrow"),
        (3, "udp", "source", None),
        (4, "icmp", "destination", "narrow"),
    ]


@pytest.mark.parametrize("has_syn", [False, True])
def test_addresses_again_for_a_new_connection(has_syn):
    def build_handshake(first):
        return [
            build_ip(build_tcp(first, flags=SYN)),
            build_ip(build_tcp(first, b"", SYN | ACK, (80, 40000)), V4[::-1]),
        ]

    opening = (
        build_handshake(5)
        if has_syn
        else [build_ip(build_tcp(6)), build_ip(build_tcp(6, ports=(80, 40000)), V4[::-1])]
    )
    packets = opening + build_handshake(5) + build_handshake(900) * 2
    assert find_matches(b"192.0.2.9\n", packets, "--kind=ip", keys=["packet"]) == [(1,), (5,)]


def test_undecodable_tunnel_payload_is_searched():
    nested = build_ip(build_udp(b"evil"))
    for _ in range(50):
        nested = build_ip((4, nested))
    packets = [
        nested,
        build_ip(build_udp(b"not VXLAN, but evil", (999, 4789))),
        build_ip((4, build_ip(build_udp(b"")) + b"evil")),
    ]
    assert find_matches(b"evil\n", packets, keys=["packet"]) == [(1,), (2,), (3,)]


@pytest.mark.parametrize("addresses", [V4, V6])
def test_links_and_fragments(addresses):
    protocol, body = build_udp(build_dns(b"a" * 60 + b".bad.test"))
    parts = [
        build_ip(
            (protocol, body[offset : offset + 24]), addresses, (offset, offset + 24 < len(body))
        )
        for offset in range(0, len(body), 24)
    ]
    parts = [*parts[::-1], parts[1]]
    ether_type = build_ethernet(parts[0])[12:14]
    for link, wrap in [
        (1, lambda packet: build_ethernet(packet, b"\x88\xa8\0\1\x81\0\0\2")),
        (1, lambda packet: bytes(12) + b"\x88\x47\0\1\0\1\0\2\1\1" + packet),
        (113, lambda packet: bytes(14) + ether_type + packet),
        (276, lambda packet: ether_type + bytes(18) + packet),
        (0, lambda packet: b"\2\0\0\0" + packet),
    ]:
        for build_file in [build_pcap, build_pcapng]:
            content = gzip.compress(build_file(list(map(wrap, parts)), link))
            assert (
                run_pcap(b"bad.test\n", content, "--kind=domain", "--tally").out == b"1\tbad.test\n"
            )


def test_output_line_filter_and_write():
    packets = [
        build_ip(build_udp(b"\x1b[0m", (1, 2))),
        build_ip(build_udp(b"no")),
        build_ip(build_udp(b"a \x1b[0m \x1b[0m"), V6),
    ]
    result = run_pcap(b"\x1b[0m\n", build_pcap(packets), "--filter", "ip6", "-w", "saved")
    line = b"2001-09-09T01:46:40.000002Z\t3\tudp\t[2001:db8::1]:40000\t[2001:db8::9]:53\tpayload"
    assert result == Result(0, (line + b"\t\\x1b[0m\t\\x1b[0m\n") * 2)
    assert Path("saved").read_bytes()[40:] == packets[2]
    assert_error(riddle("pcap", "list", "capture", "-w", "capture"), b"would be lost")
    assert_error(riddle("pcap", "list", "capture", "--filter", "x y"), b"invalid --filter")


def test_corrupt_captures():
    whole = build_ip(build_udp(b"evil and more"))
    cut = run_pcap(b"evil\n", build_pcap([whole, whole[:-2], b"\0", whole])[:-3], "--tally")
    assert (cut.status, cut.out) == (2, b"2\tevil\n")
    assert re.search(b"after packet 3: trunc.*\n.*undecoded: 1, packets truncated: 1", cut.err)
    assert_error(run_pcap(b"evil\n", b"this is no capture at all"), b"unknown file format")
    assert_error(run_pcap(b"evil\n", build_pcap([whole], link=147)), b"link type")


def test_pipe_matches_are_printed_immediately():
    with start("pcap", write("list", b"evil\n"), "-") as process:
        process.stdin.write(
            build_pcap([build_ip(build_tcp(0, b"ev")), build_ip(build_tcp(2, b"il"))])
        )
        assert process.stdout.read(200).endswith(b"evil\n")


def wait_until_listening(process):
    message = process.stderr.readline()
    if message.startswith(b"riddle: lo: "):
        pytest.skip("this system allows no capture")
    assert message == b"riddle: listening on lo\n"


@pytest.mark.skipif(os.geteuid() != 0, reason="capturing needs root")
def test_live_on_loopback():
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        port_filter = f"udp port {receiver.getsockname()[1]}"
        with start(
            "pcap", write("list", b"evil\n"), "--interface=lo", "--filter", port_filter
        ) as process:
            wait_until_listening(process)
            receiver.sendto(b"an evil plan", receiver.getsockname())
            assert process.stdout.read(200).endswith(b"evil\n")
            receiver.sendto(b"the last evil", receiver.getsockname())
            process.terminate()
            assert process.stdout.read().endswith(b"evil\n")
            assert process.wait(timeout=60) == 0


@pytest.mark.skipif(os.geteuid() != 0, reason="capturing needs root")
def test_live_capture_takes_up_a_replaced_list():
    def build_list(entry):
        assert riddle("build", write("entries", entry), "-o", "list.riddle").status == 0

    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))

        def send_and_read_match():
            receiver.sendto(b"first second", receiver.getsockname())
            return process.stdout.readline().split()[-1]

        build_list(b"first\n")
        port_filter = f"udp port {receiver.getsockname()[1]}"
        with start("pcap", "list.riddle", "--interface=lo", "--filter", port_filter) as process:
            try:
                wait_until_listening(process)
                assert send_and_read_match() == b"first"
                os.replace(write("corrupt", Path("list.riddle").read_bytes()[:-9]), "list.riddle")
                assert b"list.riddle" in process.stderr.readline()
                assert b"previous list stays in use" in process.stderr.readline()
                assert send_and_read_match() == b"first"
                build_list(b"second\n")
                assert b"reloaded the list" in process.stderr.readline()
                assert send_and_read_match() == b"second"
            finally:
                process.terminate()
            assert (process.stdout.read(), process.wait(timeout=60)) == (b"", 0)


@pytest.mark.skipif(os.geteuid() != 0, reason="capturing needs root")
def test_connection_that_spans_a_list_reload_is_counted():
    def build_list(entry):
        assert riddle("build", write("entries", entry), "-o", "list.riddle").status == 0

    build_list(b"first\n")
    with socket.create_server(("127.0.0.1", 0)) as server:
        port_filter = f"tcp port {server.getsockname()[1]}"
        with start("pcap", "list.riddle", "--interface=lo", "--filter", port_filter) as process:
            try:
                wait_until_listening(process)
                with socket.create_connection(server.getsockname()) as client:
                    client.sendall(b"first sec")
                    assert process.stdout.readline().split()[-1] == b"first"
                    build_list(b"second\n")
                    assert b"reloaded the list" in process.stderr.readline()
            finally:
                process.terminate()
            assert process.stderr.read() == b"riddle: not wholly inspected: flows evicted: 1\n"
