"""HTTP framing and connection limits of a `riddle serve` that each test starts on loopback."""

import contextlib
import json
import re
import resource
import select
import socket
import time
from pathlib import Path

import pytest
from harness import SANITIZED, write
from serving import publish, serving, wait_until

AUTHORIZATION = {"Authorization": "Bearer s3cret"}
POST = b"POST /lists/bad/check HTTP/1.1\r\nHost: a\r\n"
LAST_REQUEST = b"GET /healthz HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n"


@pytest.fixture(autouse=True)
def published_list(in_empty_directory):
    publish(b"bad.test\n", "--kind=text")
    write("token", b"s3cret")


def get_statuses(responses):
    return [int(part[:3]) for part in responses.split(b"HTTP/1.1 ")[1:]]


def test_body_is_never_parsed_as_a_request(keys):
    with serving(keys) as server:
        for method, fields in [
            (b"HEAD", b"Content-Length: %d"),
            (b"TRACE", b"Content-Length: %d"),
            (b"POST", b"Content-Length: 0\r\nContent-Length: %d"),
            (b"POST", b"Content-Length : %d"),
            (b"POST", b"Transfer-Encoding: chunked\r\nContent-Length: %d"),
            (b"POST", b"Transfer-Encoding: identity\r\nIgnored: %d"),
        ]:
            header = b"%s /lists/bad/check HTTP/1.1\r\nHost: a\r\n%s\r\n\r\n"
            request = header % (method, fields % len(LAST_REQUEST)) + LAST_REQUEST
            assert get_statuses(server.send_raw(request)) in [[400], [405]], fields


def test_request_needs_one_host(keys):
    with serving(keys) as server:
        for version_and_fields, status in [
            (b"1.1", 400),
            (b"1.1\r\nhOST: a", 200),
            (b"1.1\r\nHost:", 200),
            (b"1.1\r\nHost: a\r\nhost: a", 400),
            (b"1.0", 200),
            (b"1.0\r\nHost: a\r\nHost: b", 400),
        ]:
            request = b"GET /healthz HTTP/%s\r\nConnection: close\r\n\r\n" % version_and_fields
            assert get_statuses(server.send_raw(request)) == [status]


def test_pipelined_and_fragmented_requests(keys):
    chunked = b"Transfer-Encoding: chunked\r\n\r\n3;ext=1\r\nbad\r\n5\r\n.test\r\n0\r\nA: b\r\n\r\n"
    requests = POST + chunked + POST + b"Content-Length: 8\r\n\r\nbad.test"
    with serving(keys) as server:
        responses = server.send_raw(requests * 200 + LAST_REQUEST)
        assert get_statuses(responses) == [200] * 401
        assert responses.count(b'"listed":true') == 400
        with contextlib.closing(server.connect()) as connection:
            for byte in requests + LAST_REQUEST:
                connection.send(bytes([byte]))
            with connection.sock.makefile("rb") as stream:
                assert stream.read().count(b'"listed":true') == 2


def test_token_is_checked_before_the_body_is_read(keys):
    fields = b"Expect: 100-continue\r\nContent-Length: 15000000\r\n\r\n"
    with serving(keys, "--token-file=token") as server:
        for start in [POST, b"POST /healthz HTTP/1.1\r\nHost: a\r\n"]:
            assert get_statuses(server.send_raw(start + fields)) == [401]
        assert get_statuses(server.send_raw(POST + b"Transfer-Encoding: chunked\r\n\r\n")) == [401]
        assert get_statuses(server.send_raw(LAST_REQUEST[:-21] + fields)) == [200]
        # A client that sends its whole body first must still receive the response.
        assert server.request("/lists/bad/check", b"a\n" * 4_000_000)[0] == 401
        with contextlib.closing(server.connect()) as connection:
            connection.send(
                POST + b"Authorization: Bearer s3cret\r\n" + fields[:-12] + b"8\r\n\r\n"
            )
            assert connection.sock.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
            connection.send(b"bad.test")
            assert b'"listed":true' in connection.sock.recv(1000)


def is_served(connection):
    connection.request("GET", "/lists/bad/check?key=bad.test", headers=AUTHORIZATION)
    return json.loads(connection.getresponse().read())["listed"]


@pytest.mark.parametrize("access", ["--token-file=token", "--public"])
@pytest.mark.parametrize("idle_after", ["connect", "handshake", "request"])
def test_idle_connections_do_not_lock_clients_out(keys, access, idle_after):
    options = [access, "--max-connections=8", "-j2"]
    with serving(keys, *options) as server, contextlib.ExitStack() as stack:
        established = stack.enter_context(contextlib.closing(server.connect()))
        assert is_served(established)
        if idle_after == "connect":
            address = ("127.0.0.1", server.port)
            idle = [stack.enter_context(socket.create_connection(address, 60)) for _ in range(24)]
            # An evicted socket is readable. Before that, connections may still await accept().
            wait_until(lambda: len(select.select(idle, [], [], 0)[0]) >= 24 - 8)
        else:
            for _ in range(24):
                connection = stack.enter_context(contextlib.closing(server.connect()))
                if idle_after == "request":
                    connection.request("GET", "/healthz")
                    assert connection.getresponse().read() == b"ok\n"
        assert server.request("/healthz") == (200, b"ok\n")
        assert server.get_metric("evicted_connections_total", **AUTHORIZATION) > 0
        assert server.get_metric("refused_connections_total", **AUTHORIZATION) == 0
        assert server.get_metric("connections", **AUTHORIZATION) <= 8
        assert access == "--public" or is_served(established)


def get_peak_memory(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) << 10


def test_default_limits_under_idle_connections_and_stalled_bodies(keys):
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard_limit < 8192:
        pytest.skip("the hard limit on open files is under 8192")
    with serving(keys, "--token-file=token") as server, contextlib.ExitStack() as stack:
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, (soft_limit, hard_limit))
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard_limit, hard_limit))
        for _ in range(4100):
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port), 60))
        assert server.request("/healthz") == (200, b"ok\n")
        initial_memory = get_peak_memory(server.process)
        for _ in range(8):
            connection = stack.enter_context(contextlib.closing(server.connect()))
            connection.send(POST + b"Content-Length: 15000000\r\n\r\n" + bytes(14_000_000))
        assert is_served(stack.enter_context(contextlib.closing(server.connect())))
        assert SANITIZED or get_peak_memory(server.process) < initial_memory + 14_000_000


def test_authenticated_connections_are_never_evicted(keys):
    with serving(keys, "--token-file=token", "--max-connections=1") as server:
        with contextlib.closing(server.connect()) as connection:
            assert is_served(connection)
            assert server.curl("/healthz").status != 0
            assert is_served(connection)
        wait_until(lambda: server.curl("/healthz").status == 0)
        assert server.get_metric("refused_connections_total", **AUTHORIZATION) > 0


def test_size_limits(keys):
    with serving(keys) as server:
        assert server.request("/healthz", Long="x" * 17000)[0] == 400
        assert server.request("/healthz", **{f"F{n}": "x" for n in range(256)})[0] == 400
        assert server.request("/lists/bad/scan", b"", Content_Length=str(17 << 20))[0] == 413
        assert server.request("/lists/bad/scan", iter([b"x" * (1 << 20)] * 17))[0] == 413
        assert server.request("/lists/bad/check", b"a\n" * 3_000_000)[0] == 413
        assert server.request("/lists/bad/check", b"\x0b\x01", Content_Encoding="br")[0] == 415
        assert server.request("/lists/bad/check", b"a", Content_Encoding="UTF-8")[0] == 200


def test_timeout_closes_idle_slow_and_stalled_connections(keys):
    with serving(keys, "--timeout=1") as server, contextlib.ExitStack() as stack:
        idle = stack.enter_context(socket.create_connection(("127.0.0.1", server.port), 60))
        stalled = stack.enter_context(contextlib.closing(server.connect()))
        stalled.send(POST + b"Content-Length: 15000000\r\n\r\n" + b"a" * 2_000_000)
        slow = stack.enter_context(contextlib.closing(server.connect()))
        with pytest.raises(OSError):
            for byte in POST + b"A: " + b"b" * 300:
                slow.send(bytes([byte]))
                time.sleep(0.1)
        assert idle.recv(1) == b""
        wait_until(lambda: server.get_metric("dropped_connections_total") == 3)


def test_shutdown_completes_a_request_in_progress(keys):
    with serving(keys) as server, contextlib.closing(server.connect()) as connection:
        connection.send(POST + b"Expect: 100-continue\r\nContent-Length: 8\r\n\r\n")
        assert b"100 Continue" in connection.sock.recv(100)
        server.process.terminate()
        wait_until(lambda: server.curl("/healthz").status != 0)
        connection.send(b"bad.test")
        assert b'"listed":true' in connection.sock.recv(1000)
