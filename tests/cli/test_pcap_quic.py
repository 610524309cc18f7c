"""`riddle pcap` reads the server name from QUIC Initial packets."""

import itertools
import random

import pytest
from harness import Result
from packets import (
    V4,
    assert_unsearched,
    build_handshake_message,
    build_ip,
    build_pcap,
    build_udp,
    find_matches,
    run_pcap,
)
from packets_quic import (
    PARAMETERS,
    SAMPLE_ID,
    VERSION_1,
    VERSION_2,
    build_crypto_frame,
    build_initial,
    derive_keys,
)

HELLO = build_handshake_message(b"www.bad.test")
WHOLE_HELLO = build_crypto_frame(0, HELLO)
FIRST_PART, LAST_PART = build_crypto_frame(0, HELLO[:900]), build_crypto_frame(900, HELLO[900:])
MATCH = ("tls-server-name", "www.bad.test")
OTHER_FRAMES = [b"\1", bytes(21), b"\2\5\0\1\0\1\1", b"\3\5\0\0\0\1\2\3", b"\x1c\0\0\2no"]


def send(datagram, port=443):
    return build_ip(build_udp(datagram, (40000, port)))


def reply(datagram):
    return build_ip(build_udp(datagram, (443, 40000)), V4[::-1])


@pytest.mark.parametrize(
    ("version", "key"),
    [
        (VERSION_1, "1f369613dd76d5467730efcbe3b1a22d"),
        (VERSION_2, "8b1a0bc121284290a29e0971b5cd045d"),
    ],
)
def test_encryptor_derives_the_sample_keys_of_the_rfcs(version, key):
    assert derive_keys(version, SAMPLE_ID)[0].hex() == key


@pytest.mark.parametrize("seed", range(30))
def test_hello_in_reordered_frames_and_packets(seed):
    rng = random.Random(seed)
    offsets = [0, *sorted(rng.sample(range(1, len(HELLO)), rng.choice([0, 2, 40]))), len(HELLO)]
    frames = [
        build_crypto_frame(start, HELLO[start : end + rng.choice([0, 0, 30])])
        for start, end in itertools.pairwise(offsets)
    ]
    frames += rng.choices(frames + OTHER_FRAMES, k=6)
    rng.shuffle(frames)
    count, version = rng.randint(1, 4), list(PARAMETERS)[seed % 3]
    fields = {"destination": rng.randbytes(rng.randint(8, 20)), "token": bytes(rng.choice([0, 70]))}
    packets = [
        build_initial(
            b"".join(frames[i::count]), version, number=i, number_size=rng.randint(1, 4), **fields
        )
        for i in range(count)
    ]
    rng.shuffle(packets)
    datagrams = [b"".join(packets) + bytes(9)] if seed % 5 == 0 else packets * 2
    port, kind = rng.choice([443, 8443]), rng.choice(["domain", "text", "mixed"])
    sent = [send(datagram, port) for datagram in datagrams]
    assert find_matches(b"bad.test\n", sent, "--kind", kind) == [MATCH]


def test_later_packets_carry_the_id_of_the_server_and_short_numbers():
    packets = [
        send(build_initial(FIRST_PART, source=b"me", number=0x12FF, number_size=4)),
        reply(build_initial(b"\1", destination=b"me", key_id=SAMPLE_ID, sender=b"server")),
        send(
            build_initial(
                LAST_PART, destination=b"server-id", key_id=SAMPLE_ID, number=0x1300, number_size=1
            )
        ),
    ]
    assert find_matches(b"bad.test\n", packets, keys=["packet", "source_port"]) == [(3, 40000)]


def test_each_connection_between_the_same_ports_is_read():
    packets = [send(build_initial(WHOLE_HELLO, destination=bytes([n]) * 8)) for n in (1, 1, 2)]
    assert find_matches(b"bad.test\n", packets, keys=["packet"]) == [(1,), (3,)]


def test_incomplete_hello():
    for frames in FIRST_PART, LAST_PART:
        result = run_pcap(b"bad.test\n", build_pcap([send(build_initial(frames))]))
        assert_unsearched(result, b"QUIC handshakes incomplete: 1")
    truncated = send(build_initial(WHOLE_HELLO))[:-1]
    assert_unsearched(run_pcap(b"bad.test\n", build_pcap([truncated])), b"packets truncated: 1")


def test_encrypted_packets_are_no_loss():
    initial = build_initial(WHOLE_HELLO)
    packets = [
        send(initial[:-1] + bytes([initial[-1] ^ 1])),
        send(build_initial(build_crypto_frame(0, build_handshake_message(b"good.test")))),
        reply(build_initial(WHOLE_HELLO, sender=b"server")),
        reply(b"\x40" + bytes(1200))[:200],
    ]
    assert run_pcap(b"bad.test\n", build_pcap(packets)) == Result(1, b"")
