"""`riddle pcap` searches WebSocket messages and MIME parts as the receiver decodes them."""

import base64
import email.policy
import gzip
import hashlib
import itertools
import random
import struct
import zlib
from collections import Counter
from email.message import EmailMessage

import pytest
from harness import Result
from packets import (
    assert_unsearched,
    build_connection,
    build_message,
    build_pcap,
    build_segments,
    find_matches,
    run_pcap,
    split_bytes,
    tally_matches,
)

UPGRADE_FIELDS = b"\r\nConnection: Upgrade\r\nUpgrade: WebSocket\r\n\r\n"
REQUEST, RESPONSE = (line + UPGRADE_FIELDS for line in (b"GET / HTTP/1.1", b"HTTP/1.1 101 OK"))
ENTRIES = [b"evil/plan", b"bad.test"]
WORDS = [*ENTRIES, b"bad.test.example", b"z" * 70, b"\n--", b"\n.", b"\nC", b"=41", b"\xc3\xa9"]


def generate_content(rng):
    return b" ".join(rng.choices(WORDS, k=rng.randint(1, 40))) + b" %d\n" % rng.randrange(10**9)


def count_entries(contents):
    """Returns the expected tally: of ENTRIES in `contents`, and of the digest of each content."""
    words = Counter(word for content in contents for word in content.split() if word in ENTRIES)
    return words + Counter(hashlib.sha1(content).hexdigest().encode() for content in contents)


def build_frame(first_byte, payload, mask=b""):
    size, mask_bit = len(payload), 0x80 * bool(mask)
    if size < 126:
        header = struct.pack(">BB", first_byte, mask_bit | size)
    elif size < 1 << 16:
        header = struct.pack(">BBH", first_byte, mask_bit | 126, size)
    else:
        header = struct.pack(">BBQ", first_byte, mask_bit | 127, size)
    keys = itertools.cycle(mask or b"\0")
    return header + mask + bytes(byte ^ key for byte, key in zip(payload, keys, strict=False))


@pytest.mark.parametrize("seed", range(30))
def test_websocket_matches_equal_those_of_the_messages(seed):
    rng, is_client = random.Random(seed), seed % 2
    contents = [generate_content(rng) for _ in range(4)]
    stream, compressor = REQUEST if is_client else RESPONSE, zlib.compressobj(wbits=-15)
    for content in contents:
        flush_mode = rng.choice([None, zlib.Z_SYNC_FLUSH, zlib.Z_SYNC_FLUSH, zlib.Z_FINISH])
        payload = (
            compressor.compress(content) + compressor.flush(flush_mode) if flush_mode else content
        )
        if flush_mode == zlib.Z_FINISH:
            payload, compressor = payload + b"\0", zlib.compressobj(wbits=-15)
        elif flush_mode:
            payload = payload[:-4]
        fragments = split_bytes(payload, rng.choice([7, 200, 9999]))
        for index, fragment in enumerate(fragments):
            first_byte = 0 if index else 0x42 if flush_mode else 1
            first_byte |= 0x80 * (index == len(fragments) - 1)
            stream += build_frame(first_byte, fragment, rng.randbytes(4 * is_client))
            stream += build_frame(0x89, b"ping", rng.randbytes(4 * is_client)) * (index == 1)
    expected = count_entries(contents)
    assert tally_matches([*ENTRIES, *expected], build_segments(rng, stream)) == expected


def test_large_websocket_frame():
    frame = build_frame(0x82, bytes(70_000) + b"evil", b"mask")
    packets = build_connection(REQUEST, *split_bytes(frame, 9001))
    assert find_matches(b"evil\n", packets) == [("websocket", "evil")]


def test_websocket_without_its_handshake():
    frames = [build_frame(0x81, b"an evil", b"mask")] * 2
    packets = build_connection(*frames, ports=(40000, 9000), has_syn=False)
    assert find_matches(b"evil\n", packets) == [("websocket", "evil")] * 2


def test_other_protocol_that_starts_like_websocket_is_not_counted():
    mqtt = build_connection(b"\x82\2\0\1", b"\x30\4good", ports=(40000, 1883), has_syn=False)
    assert run_pcap(b"evil\n", build_pcap(mqtt)) == Result(1, b"")


def test_request_after_a_refused_upgrade():
    packets = build_connection(REQUEST + b"GET / HTTP/1.1\r\nHost: bad.test\r\n\r\n")
    assert find_matches(b"bad.test\n", packets, "--kind=domain") == [("http-host", "bad.test")]


@pytest.mark.parametrize("frames", [b"\x81\0\xff\0", build_frame(0xC1, b"\xff" * 9)])
def test_corrupt_websocket_stream_is_counted(frames):
    content = build_pcap(build_connection(RESPONSE, frames))
    assert_unsearched(run_pcap(b"evil\n", content), b"WebSocket streams not fully decoded: 1")
    assert run_pcap(b"203.0.113.1\n", content, "--kind=ip") == Result(1, b"")


def generate_mail(rng, depth=0):
    """Returns a message of nested parts, and the content of each part."""
    message, contents = EmailMessage(email.policy.SMTP), []
    if depth == 2 or rng.random() < 0.3:
        encoding = rng.choice(["base64", "quoted-printable", *["8bit"] * bool(depth)])
        content = generate_content(rng)
        if encoding == "base64":
            message.set_content(content, "application", "octet-stream", filename="a b.bin")
            return message, [content]
        message.set_content(content.decode(), cte=encoding)
        return message, [content.replace(b"\n", b"\r\n")]
    message.make_mixed(boundary="=_part" + "_nested" * depth + "x" * rng.choice([0, 50]))
    for _ in range(rng.randint(1, 3)):
        part, part_contents = generate_mail(rng, depth + 1)
        message.attach(part)
        contents += part_contents
    return message, contents


def stuff_dots(mail):
    return mail.replace(b"\r\n.", b"\r\n..") + b".\r\n"


CARRIERS = {
    "smtp": ((40000, 2525), lambda mail: b"EHLO a\r\nDATA\r\n" + stuff_dots(mail)),
    "pop3": ((110, 40000), lambda mail: b"+OK\r\n" + stuff_dots(mail)),
    "imap": ((143, 40000), lambda mail: b"* 1 FETCH (BODY[] {%d}\r\n%s)\r\n" % (len(mail), mail)),
    "http": (
        (80, 40000),
        lambda mail: build_message(
            gzip.compress(mail), b"gzip", 99, b"HTTP/1.1 200 OK\r\nContent-Type: message/rfc822"
        ),
    ),
}


@pytest.mark.parametrize("carrier", CARRIERS)
@pytest.mark.parametrize("seed", range(12))
def test_mail_matches_equal_those_of_the_parts(carrier, seed):
    rng, (ports, wrap) = random.Random(seed), CARRIERS[carrier]
    stream, contents = b"", []
    for _ in range(2):
        message, part_contents = generate_mail(rng)
        stream += wrap(b"Subject: test\r\n" + message.as_bytes())
        contents += part_contents
    expected = count_entries(contents)
    packets = build_segments(rng, stream, ports)
    assert tally_matches([*ENTRIES, *expected], packets) == expected


def test_text_matches_both_base64_and_its_content():
    encoded = base64.b64encode(b"an evil plan")
    mail = b"DATA\r\nContent-Transfer-Encoding: BASE64\r\n\r\n" + encoded + b"\r\n.\r\n"
    found = find_matches(b"evil\n" + encoded, build_connection(mail, ports=(40000, 25)))
    assert sorted(found) == [("mime-part", "evil"), ("payload", encoded.decode())]


@pytest.mark.parametrize("size", [1, 1000])
def test_imap_part_without_its_header(size):
    content = b"an evil plan " * 9
    encoded = base64.encodebytes(content).replace(b"\n", b"\r\n").rstrip()
    stream = (
        b"* 1 FETCH (BODY[HEADER] {45}\r\nContent-Type: multipart/mixed; boundary=x\r\n\r\n)\r\n"
    )
    stream += b"* 1 FETCH (BODY[2] {%d}\r\n%s UID 77)\r\n" % (len(encoded), encoded)
    packets = build_connection(*split_bytes(stream, size), ports=(143, 40000))
    digest = hashlib.md5(content).hexdigest().encode()
    assert tally_matches([b"evil", digest], packets) == {b"evil": 9, digest: 1}


@pytest.mark.parametrize("seed", range(12))
def test_uploaded_files_are_recognized(seed):
    rng = random.Random(seed)
    pieces = [b"\r", b"\n", b"\r\n", b"--", b"\r\n--edgeX", b"\r\nContent-Type: a", b"\0" * 99]
    contents = [generate_content(rng) + b"".join(rng.choices(pieces, k=20)) for _ in range(3)]
    part_head = b'--edge\r\nContent-Disposition: form-data; name="file"\r\n\r\n'
    body = b"".join(part_head + content + b"\r\n" for content in contents) + b"--edge--"
    head = b'POST / HTTP/1.1\r\nContent-Type: multipart/form-data; a=";"; Boundary="edge"'
    stream = build_message(body, chunk_size=rng.choice([None, 50]), start_line=head)
    expected = count_entries(contents)
    assert tally_matches([*ENTRIES, *expected], build_segments(rng, stream)) == expected


def test_base64_lines_with_trailing_blanks():
    encoded = base64.encodebytes(b"a" * 99 + b"evil").replace(b"\n", b" \r\n")
    mail = b"Content-Transfer-Encoding: base64\r\n\r\n" + encoded + b".\r\n"
    assert find_matches(b"evil\n", build_connection(mail)) == [("mime-part", "evil")]


def test_soft_line_break_in_a_payload_is_independent_of_the_segments():
    text = b" bad.te=\r\nst "
    for offset in range(1, len(text)):
        packets = build_connection(text[:offset], text[offset:])
        assert tally_matches([b"bad.test"], packets) == {b"bad.test": 1}


def test_archive_is_digested_with_and_without_its_coding():
    archive = gzip.compress(b"content")
    head = b"HTTP/1.1 200 OK\r\nContent-Type: application/x-tar"
    packets = build_connection(build_message(archive, b"gzip", 9, head))
    expected = count_entries([b"content", archive])
    assert tally_matches(expected, packets) == expected
