"""Each kind of entry is found wherever it can be in traffic, and only once for the same bytes."""

import ipaddress
import itertools
import random
import struct

import pytest
from harness import Result, write
from packets import (
    assert_unsearched,
    build_client_hello,
    build_connection,
    build_dns,
    build_ip,
    build_pcap,
    build_segments,
    build_udp,
    encode_dns_name,
    encode_vector,
    find_matches,
    run_pcap,
    split_bytes,
)

ADDRESSES = b"203.0.113.0/24\n2001:db8:bad::/48\n"
IPV4, IPV6 = "203.0.113.7", "2001:db8:bad::7"
PACKED_IPV4, PACKED_IPV6 = (ipaddress.ip_address(text).packed for text in (IPV4, IPV6))
NAME = encode_dns_name(b"www.bad.test")
HELLO = build_client_hello(b"tls.bad.test", padding=20)
GET = b"GET /a/b?c HTTP/1.1\r\nHost: www.bad.test\r\n\r\n"
PROXY_SIGNATURE = b"\r\n\r\n\0\r\nQUIT\n"


def build_answer(record_type, data):
    message = struct.pack(">6H", 1, 0x8000, 1, 1, 0, 0) + encode_dns_name(b"q.test") + b"\0\1\0\1"
    message += b"\xc0\x0c" + struct.pack(">HHI", record_type, 1, 60) + encode_vector(data)
    return [build_ip(build_udp(message, (53, 40000)))]


@pytest.mark.parametrize(
    ("record_type", "data"),
    [
        (2, NAME),
        (6, NAME + b"\0" + bytes(20)),
        (6, b"\0" + NAME + bytes(20)),
        (15, bytes(2) + NAME),
        (33, bytes(6) + NAME),
        (35, bytes(4) + b"\1s\3SIP\0" + NAME),
        (64, b"\0\0" + NAME),
        (65, b"\0\1" + NAME + b"\0\1\0\3\2h3"),
    ],
)
@pytest.mark.parametrize("kind", ["domain", "text"])
def test_names_in_dns_records(record_type, data, kind):
    found = find_matches(b"bad.test\n", build_answer(record_type, data), "--kind", kind)
    assert found == [("dns-answer", "www.bad.test")]


@pytest.mark.parametrize(
    ("record_type", "data", "texts"),
    [
        (1, PACKED_IPV4, [IPV4]),
        (28, PACKED_IPV6, [IPV6]),
        (65, b"\0\1\0\0\4\0\x08\1\1\1\1" + PACKED_IPV4 + b"\0\6\0\x10" + PACKED_IPV6, [IPV4, IPV6]),
        (16, PACKED_IPV4, []),
    ],
)
def test_addresses_in_dns_records(record_type, data, texts):
    found = find_matches(ADDRESSES, build_answer(record_type, data), "--kind=ip")
    assert found == [("dns-answer", text) for text in texts]


def test_domain_in_a_text_record():
    text = b"bad.test " + b"x" * 242 + b" a.bad.test"
    data = b"".join(encode_vector(part, 1) for part in [text[:48], *split_bytes(text, 255)])
    found = find_matches(b"bad.test\n", build_answer(16, data), "--kind=domain", keys=["text"])
    assert found == [("bad.test",), ("bad.test",), ("a.bad.test",)]


@pytest.mark.parametrize(
    ("entry", "packets", "location"),
    [
        (b"bad.test", [build_ip(build_udp(build_dns(b"bad.test")))], "dns-question"),
        (b"bad", [build_ip(build_udp(build_dns(b"bad.test")))], "payload"),
        (b"bad.test", build_connection(HELLO), "payload"),
        (b"bad.test", build_connection(build_client_hello(b"bad.test", 3, 0)), "tls-server-name"),
        (b"bad", build_connection(build_client_hello(b"bad.test", 64, 0)), "payload"),
        (b"bad.test", build_connection(GET), "payload"),
        (b"bad.test/a", build_connection(GET), "url"),
    ],
    ids=itertools.count(),
)
def test_text_matches_a_name_or_url_once(entry, packets, location):
    assert find_matches(entry + b"\n", packets, "-F", keys=["where"]) == [(location,)]


PREAMBLES = [
    (b"PROXY TCP4 203.0.113.7 10.0.0.9 1 443\r\n", [("proxy-header", IPV4)]),
    (b"PROXY TCP6 ::1 2001:db8:bad::7 1 443\r\n", [("proxy-header", IPV6)]),
    (b"PROXY UNKNOWN\r\n", []),
    (PROXY_SIGNATURE + b"\x21\x11\0\x0c" + PACKED_IPV4 + bytes(8), [("proxy-header", IPV4)]),
    (b"CONNECT 203.0.113.7:443 HTTP/1.1\r\nHost: 203.0.113.7\r\n\r\n", [("http-host", IPV4)]),
    (b"CONNECT [2001:db8:bad::7]:443 HTTP/1.0\r\n\r\n", [("http-host", IPV6)]),
    (b"CONNECT bad.test:443 HTTP/1.1\r\nHost: bad.test:443\r\n\r\n", [("http-host", "bad.test")]),
    (b"\4\1\1\xbb" + PACKED_IPV4 + b"user\0", [("socks-target", IPV4)]),
    (b"\4\1\1\xbb\0\0\0\1\0bad.test\0", [("socks-target", "bad.test")]),
    (b"\5\1\0\5\1\0\1" + PACKED_IPV4 + b"\1\xbb", [("socks-target", IPV4)]),
    (b"\5\2\0\2\1\1u\2pw\5\1\0\4" + PACKED_IPV6 + b"\1\xbb", [("socks-target", IPV6)]),
    (b"\5\1\0\5\1\0\3\x08bad.testPP", [("socks-target", "bad.test")]),
    (b"EHLO me.bad.test\r\nSTARTTLS\r\n", [("payload", "me.bad.test")]),
    (b"a1 STARTTLS\r\n", []),
    (b"<starttls xmlns='urn:ietf:params:xml:ns:xmpp-tls'/>", []),
    (b"\0\0\0\x08\x04\xd2\x16\x2f", []),  # PostgreSQL's SSLRequest
]


@pytest.mark.parametrize(("preamble", "matches"), PREAMBLES, ids=itertools.count())
def test_hello_behind_a_preamble(preamble, matches):
    data = preamble + HELLO
    for packets in [
        build_connection(data),
        build_connection(*split_bytes(data, 1)),
        build_connection(preamble, HELLO, has_syn=False),
        build_segments(random.Random(len(data)), data),
    ]:
        found = find_matches(ADDRESSES + b"bad.test\n", packets, "--kind=mixed")
        assert sorted(found) == [*matches, ("tls-server-name", "tls.bad.test")]


def test_host_that_is_the_destination_is_found_once():
    packets = build_connection(b"GET / HTTP/1.1\r\nHost: 192.0.2.9\r\n\r\n")
    assert find_matches(b"192.0.2.9\n", packets, "--kind=ip") == [("destination", "192.0.2.9")]


@pytest.mark.parametrize("seed", range(20))
def test_domains_in_cleartext(seed):
    rng = random.Random(seed)
    lines = [
        b"RCPT TO:<ann@Bad.Test>\r\n",
        b"DATA\r\n",
        b"not-bad.test bad.test.example\r\n",
        b"see http://a.bad.test/x\r\n",
    ]
    data = b"".join(rng.choices(lines, k=30))
    packets = build_segments(rng, data, (40000, 25), has_syn=seed % 4 > 0)
    expected = ["Bad.Test"] * data.count(lines[0]) + ["a.bad.test"] * data.count(lines[3])
    found = find_matches(b"bad.test\n", packets, "--kind=domain")
    assert sorted(found) == [("payload", text) for text in expected]


def test_domains_in_datagrams_and_header_fields():
    request = b"GET http://bad.test/?a.bad.test HTTP/1.1\r\nReferer: //b.bad.test\r\n"
    packets = build_connection(request + b"Host: bad.test\r\n\r\n")
    packets += [build_ip(build_udp(b"c.bad.test", ports)) for ports in [(1, 514), (999, 53)]]
    assert sorted(find_matches(b"bad.test\n", packets, "--kind=domain")) == [
        ("http-host", "bad.test"),
        *(("payload", f"{label}.bad.test") for label in "abcc"),
    ]


def test_cleartext_without_delimiters():
    data = b"," * 70_000 + b",bad.test" * 20_000
    packets = build_connection(*split_bytes(data, 1459))
    result = run_pcap(b"bad.test\n", build_pcap(packets), "--kind=domain", "--tally")
    assert result == Result(0, b"20000\tbad.test\n")


def test_tally_counts_nested_entries():
    entries = [b"bad.test", b"www.bad.test", b"192.0.2.0/24", b"192.0.2.9"]
    packets = build_connection(GET, b"see www.bad.test")
    result = run_pcap(b"\n".join(entries), build_pcap(packets), "--kind=mixed", "--tally")
    counts = dict(line.split()[::-1] for line in result.out.splitlines())
    assert counts == dict(zip(entries, [b"2", b"2", b"1", b"1"], strict=True))


def test_suppressed_matches_are_counted():
    allowed = write("allowed", b"www.bad.test\n192.0.2.9\ndevil\n")
    packets = build_connection(*split_bytes(GET + b"a devil at www.bad.test", 3))
    entries = b"bad.test\n192.0.2.0/24\nevil\n"
    result = run_pcap(entries, build_pcap(packets), "--kind=mixed", "--except", allowed)
    assert result.status == 1 and b"suppressed 4 matches" in result.err


MAIL = b"RCPT TO:<Ann@bad.test>\r\nDATA\r\nsee http://bad.test/a/b now\r\nrun a.exe /s\r\n"
PROXIED = b"GET http://www.bad.test:80/a/b HTTP/1.1\r\nHost: www.bad.test\r\n\r\n"
REDIRECT = b"GET /r?to=http%3A%2F%2Fbad.test%2Fa HTTP/1.1\r\nHost: good.test\r\n\r\n"


@pytest.mark.parametrize(
    ("kind", "entry", "data", "locations"),
    [
        ("url", b"https://bad.test/a", GET, ["url"]),
        ("url", b"https://bad.test/a/c", GET, []),
        ("url", b"bad.test/", GET, ["url"]),
        ("url", b"bad.test/a", PROXIED, ["url"]),
        ("url", b"bad.test/a", REDIRECT, ["payload"]),
        ("url", b"bad.test/a", MAIL, ["payload"]),
        ("url", b"http://bad.test/", HELLO, ["tls-server-name"]),
        ("url", b"http://bad.test/a", HELLO, []),
        ("url", b"http://bad.test/", b"CONNECT bad.test:443 HTTP/1.1\r\n\r\n", ["http-host"]),
        ("email", b"ann@bad.test", MAIL, ["payload"]),
        ("email", b"nn@bad.test", MAIL, []),
        ("glob", b"*run*.exe*/s*", MAIL, ["payload"]),
        ("glob", b"*see*.exe*", MAIL, []),
        ("glob", b"t?s.*.test", HELLO, ["tls-server-name"]),
        ("glob", b"Host: *.test", GET, ["payload"]),
        ("glob", b"*b?d.test*", GET, ["payload"]),
        ("glob", b"*bad.test/*b*", GET, ["url"]),
        ("mixed", b"ann@bad.test\nhttp://bad.test/a/b", MAIL, ["payload"] * 2),
        ("glob", b"*run*.exe*/s*", MAIL, ["payload"]),
        ("glob", b"*see*.exe*", MAIL, []),
        ("glob", b"t?s.*.test", HELLO, ["tls-server-name"]),
        ("glob", b"Host: *.test", GET, ["payload"]),
        ("glob", b"*b?d.test*", GET, ["payload"]),
        ("glob", b"*bad.test/*b*", GET, ["url"]),
    ],
    ids=itertools.count(),
)
@pytest.mark.parametrize("size", [3, 1000])
def test_urls_and_email_addresses(kind, entry, data, locations, size):
    packets = build_connection(*split_bytes(data, size))
    assert [match[0] for match in find_matches(entry, packets, "--kind", kind)] == locations


def test_reordering_without_the_syn_is_counted():
    packets = build_connection(b"see bad.t", b"est " + b"x " * 3000, has_syn=False)
    result = run_pcap(b"bad.test\n", build_pcap(packets[::-1]), "--kind=domain")
    assert_unsearched(result, b"segments too late: 1")
    assert find_matches(b"bad.test\n", packets[::-1]) == [("payload", "bad.test")]


@pytest.mark.parametrize(
    ("packets", "location"),
    [
        ([build_ip(build_udp(build_dns(b"wWw.BaD.test")))], "dns-question"),
        (build_connection(build_client_hello(b"wWw.BaD.test")), "tls-server-name"),
        (build_connection(b"GET / HTTP/1.1\r\nHost: wWw.BaD.test\r\n\r\n"), "http-host"),
    ],
    ids=itertools.count(),
)
def test_text_matches_a_name_in_mixed_case(packets, location):
    assert find_matches(b"bad.test\n", packets) == [(location, "wWw.BaD.test")]
    assert find_matches(b"BAD.test\n", packets) == []
    assert len(find_matches(b"bad.test\n", packets, "-i")) == 1
    for entry in (b"BaD.test\n", b".test\n", b"test\n"):
        assert len(find_matches(entry, packets)) == 1
