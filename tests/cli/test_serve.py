import gzip
import json
import os
import random
import threading
from pathlib import Path

import pytest
from harness import assert_error, riddle, run, write
from serving import publish, serving, wait_until

ENTRIES = b"bad.test # <b>why\n10.0.0.0/8\n"


def test_starts_without_configuration():
    publish(ENTRIES, "--name=Bad")
    ca_certificates = set()
    for _ in range(2):
        with serving(None) as server:
            listing = run(["sh", "-c", server.banner.splitlines()[-1]])
            info = json.loads(riddle("info", "--json", "lists/bad.riddle").out)
            assert json.loads(listing.out) == [info | {"id": "bad", "file": "bad.riddle"}]
            ca_certificates.add(server.ca.read_bytes())
            assert_error(
                riddle(
                    "serve",
                    "lists",
                    f"--listen=127.0.0.1:{server.port}",
                    "--certs",
                    server.ca.parent,
                ),
                b"in use",
            )
    assert len(ca_certificates) == 1 and os.listdir("lists") == ["bad.riddle"]
    assert_error(riddle("serve", "lists", "--listen=0.0.0.0:0"), b"open to other machines")


def test_lookups(keys):
    publish(ENTRIES)
    with serving(keys) as server:
        entry = {"entry": "bad.test", "label": "<b>why"}
        match = {"listed": True, **entry, "sources": [{"name": "(standard input)", **entry}]}
        assert json.loads(server.curl("/lists/bad/check?key=a.BAD%2Etest").out) == match
        assert server.request_json_lines("/lists/bad/check?key=good.test") == [{"listed": False}]
        both = [{"key": "bad.test"} | match, {"key": "secret.test", "listed": False}]
        assert server.request_json_lines("/lists/bad/check", b"bad.test\r\n\nsecret.test") == both
        assert (
            server.request_json_lines("/lists/bad/check?only=listed", b"bad.test\nx.test")
            == both[:1]
        )
        found = server.request_json_lines("/lists/bad/scan", b"no\nto 10.1.1.1:80")
        assert found[0].pop("sources") == [{"name": "(standard input)", "entry": "10.0.0.0/8"}]
        assert found == [{"line_number": 2, "offset": 6, "text": "10.1.1.1", "entry": "10.0.0.0/8"}]
        assert [server.request(f"/lists/bad/{end}")[0] for end in ["check", "scan"]] == [400, 405]
        assert server.request("/healthz") == (200, b"ok\n")
        assert b'riddle_list_entries{list="bad"} 2\n' in server.request("/metrics")[1]
    assert "secret" not in Path("log").read_text()


def test_sources_of_all_covering_entries(keys):
    feeds = [write("a.txt", b"bad.test\n"), write("b.txt", b"c2.bad.test # APT-X\n")]
    os.mkdir("lists")
    assert riddle("build", "--kind=domain", *feeds, "-o", "lists/bad.riddle").status == 0
    expected = [
        {"name": "b.txt", "entry": "c2.bad.test", "label": "APT-X"},
        {"name": "a.txt", "entry": "bad.test"},
    ]
    with serving(keys) as server:
        key = b"c2.bad.test"
        for path, body in [("check?key=c2.bad.test", None), ("check", key), ("scan", key)]:
            [result] = server.request_json_lines(f"/lists/bad/{path}", body)
            assert result["sources"] == expected


def test_unreadable_keys_are_errors(keys):
    publish(b"bad.test\n", "--kind=domain")
    publish(ENTRIES, name="mixed.riddle")
    publish("Müller\n".encode(), "--kind=text", name="text.riddle")
    with serving(keys) as server:
        queries = ["key=not+a+name", "key=", "key=bad.test%00", "key=a.test&key=bad.test"]
        paths = [f"/lists/bad/check?{query}" for query in queries]
        paths += ["/lists/mixed/check?key=not+a+name", "/lists/text/check?key=+"]
        for path in [*paths, "/lists/text/check?key=M%FCller", "/lists/text/check?key=a%0Ab"]:
            status, body = server.request(path)
            assert (status, list(json.loads(body))) == (400, ["error"]), path
        assert server.request("/lists/bad/check?key=bad.test", b"")[0] == 400
        for path, key in [("bad/check", b"not a name"), ("text/check", b"M\xfcller" * 9)]:
            invalid, valid = server.request_json_lines(f"/lists/{path}", key + b"\na.test")
            assert "error" in invalid and "listed" not in invalid
            assert valid == {"key": "a.test", "listed": False}
            assert server.request_json_lines(f"/lists/{path}?only=listed", key) == [invalid]
        assert server.get_metric("invalid_keys_total") == 11


FORM = "application/x-www-form-urlencoded"
MULTIPART = b'--x\r\nContent-Disposition: form-data; name="a"\r\n\r\nbad.test\r\n--x--\r\n'


@pytest.mark.parametrize("kind", ["text", "domain", "mixed"])
def test_bodies_in_other_formats_are_rejected(keys, kind):
    publish(b"bad.test\n", f"--kind={kind}")
    encodings = ["utf-16", "utf-16-le", "utf-16-be", "utf-32-le"]
    for_both = [
        *[("bad.test\n".encode(encoding), FORM) for encoding in encodings],
        (gzip.compress(b"bad.test\n"), FORM),
        (MULTIPART, "multipart/form-data; boundary=x"),
        (b"text=see+bad%2Etest", FORM),
        (b"M\xfcller", "text/plain; charset=ISO-8859-1"),
    ]
    for_check = [
        (b"key=bad.test", FORM),
        (b"key=Blue Heron", FORM),
        (b"keys=bad.test\ngood.test\n", "text/plain"),
        (b"[17, 170]\n", FORM),
        (b'"bad.test"', "application/json"),
        (b'{"key": "bad.test"}', FORM),
        (b'[\n  "bad.test"\n]', "text/plain"),
    ]
    with serving(keys) as server:
        for action, bodies in [("check", for_both + for_check), ("scan", for_both)]:
            for body, content_type in bodies:
                status, _ = server.request(f"/lists/bad/{action}", body, Content_Type=content_type)
                assert status == 415, (action, body)
        for body in [b"bad.test", b"\xef\xbb\xbfbad.test\r\n"]:
            [result] = server.request_json_lines("/lists/bad/check", body, Content_Type=FORM)
            assert result["listed"]
        for key in [b"[192.0.2.1]", b"[2001:db8::1]", b"[17] and more"]:
            assert server.request("/lists/bad/check", key, Content_Type=FORM)[0] == 200
        for body in [b'{"q": "bad.test"}', b"q=bad.test", bytes(9) + b"M\xfcller bad.test"]:
            assert len(server.request_json_lines("/lists/bad/scan", body, Content_Type=FORM)) == 1
        verbatim = {"Content_Type": "application/octet-stream"}
        assert server.request("/lists/bad/check", b'{"a": 1}', **verbatim)[0] == 200


def test_scan_without_a_match_requires_utf8(keys):
    publish("Müller\n".encode(), "--kind=text")
    with serving(keys) as server:
        for body, content_type, expected_status in [
            (b"Herr M\xfcller", "text/plain", 415),
            (b"Herr M\xfcller", "application/octet-stream", 200),
            ("Herr Möller".encode(), "text/plain", 200),
        ]:
            status, _ = server.request("/lists/bad/scan", body, Content_Type=content_type)
            assert status == expected_status


def test_expired_list_is_flagged(keys):
    publish(ENTRIES, "--expires=2020-01-01")
    publish(ENTRIES, "--expires=1d", name="current.riddle")
    requests = [
        ("check?key=bad.test", None),
        ("check?key=good.test", None),
        ("check", b"bad.test\ngood.test\n"),
        ("check?only=listed", b"good.test"),
        ("scan", b"q bad.test"),
        ("scan", b"nothing"),
    ]
    with serving(keys) as server:
        for path, body in requests:
            current = server.request_json_lines(f"/lists/current/{path}", body)
            expected = [result | {"expired": True} for result in current or [{}]]
            assert server.request_json_lines(f"/lists/bad/{path}", body) == expected
            assert not any("expired" in result for result in current)
        assert b"Riddle-Expired: true" in server.curl("/lists/bad/check?key=a.test", "-I").out
        assert server.get_metric('list_expired{list="bad"}') == 1
        assert server.get_metric('list_expired{list="current"}') == 0
        assert server.get_metric("expired_lookups_total") == len(requests) + 1
    assert Path("log").read_text().count("bad.riddle: warning: the list expired at 2020-") == 1


def test_a_large_batch_is_split_at_each_line_end(keys):
    publish(b"bad.test\n", "--kind=text")
    generator = random.Random(1)
    words = [b"bad.test", b"x", b"a b", b"", b" \t"]
    lines = [*generator.choices(words, k=9000), *[b"x"] * 9000, b"y" * 8191, b"y" * 20_000, b"z"]
    body = b"".join(generator.choice([b"\n", b"\r", b"\r\n"]) + line for line in lines)
    with serving(keys) as server:
        responses = server.request_json_lines("/lists/bad/check", body)
    assert [(result["key"].encode(), result["listed"]) for result in responses] == [
        (line, line == b"bad.test") for line in lines if line.strip()
    ]


def test_only_lists_are_served(keys):
    contents = publish(ENTRIES, key=keys / "a.key")
    write("outside.riddle", contents)
    os.symlink("../outside.riddle", "lists/link.riddle")
    for name in ["notes.txt", "text.riddle", "text.riddle.sealed", "sub/a.riddle"]:
        write(f"lists/{name}", b"private\n")
    with serving(keys) as server:
        assert server.curl("/lists/bad.riddle").out == contents
        assert (
            server.request("/lists/bad.riddle.sig")[1] == Path("lists/bad.riddle.sig").read_bytes()
        )
        ignored_names = set(os.listdir("lists")) - {"bad.riddle", "bad.riddle.sig"}
        for name in ["../outside.riddle", "..%2Foutside.riddle", "bad.riddle%00", *ignored_names]:
            assert server.request(f"/lists/{name}")[0] == 404
        header = server.curl("/lists/bad.riddle", "-I").out.decode()
        assert f"Content-Length: {len(contents)}\r" in header
        etag = header.split("ETag: ")[1].split()[0]
        assert server.request("/lists/bad.riddle", If_None_Match=etag) == (304, b"")


def test_each_response_has_a_length(keys):
    contents = publish(ENTRIES)
    with serving(keys) as server:
        response = server.curl("/lists/bad.riddle", "--http1.0", "-i").out
        assert b"Content-Length: %d\r" % len(contents) in response and response.endswith(contents)
        assert b"Content-Length: " in server.curl("/none", "-XCONNECT", "--no-fail", "-im5").out


def test_conditional_requests(keys):
    publish(ENTRIES)
    with serving(keys) as server:
        etag = server.curl("/lists/bad.riddle", "-I").out.decode().split("ETag: ")[1].split()[0]
        for condition in [etag, f'"other", W/{etag}', "*"]:
            header = server.curl("/lists/bad.riddle", "-I", "-H", f"If-None-Match: {condition}").out
            assert header.startswith(b"HTTP/1.1 304") and b"Content-Length" not in header
        assert server.request("/lists/bad.riddle", If_None_Match='"*"')[0] == 200


def test_tls(keys):
    assert not list((keys / "certs").glob("*ca*.key")) and (keys / "certs-ca.key").exists()
    with serving(keys) as server:

        def handshake(*options):
            address = f"127.0.0.1:{server.port}"
            return run(["openssl", "s_client", "-connect", address, *options]).status == 0

        assert handshake("-tls1_3", "-CAfile", server.ca, "-verify_return_error", "-x509_strict")
        assert handshake("-tls1_2")
        assert not handshake("-tls1_2", "-cipher", "ECDHE-ECDSA-AES256-SHA384")
        assert not handshake("-tls1_1", "-cipher", "DEFAULT@SECLEVEL=0")
        assert run(["curl", f"http://127.0.0.1:{server.port}/healthz"]).status


def test_tokens_and_client_certificates(keys):
    publish(ENTRIES)
    with serving(keys, "--token-file", write("token", b"s3cret\r\n")) as server:
        for path in ["/lists", "/metrics", "/lists/bad.riddle", "/lists/bad/check?key=a.test"]:
            for authorization, status in [("", 401), ("Bearer s3cre", 401), ("Bearer s3cret", 200)]:
                assert server.request(path, Authorization=authorization)[0] == status
    riddle("cert", "--client=one", "-o", "other")
    with serving(keys, "--client-ca", keys / "certs/ca.pem") as server:
        assert server.curl("/lists").status
        for directory, is_accepted in [(keys / "certs", True), (Path("other"), False)]:
            result = server.curl(
                "/lists", "--cert", directory / "one.pem", "--key", directory / "one.key"
            )
            assert (result.status == 0) == is_accepted


def test_list_is_replaced_under_load(keys):
    filler = b"".join(b"n%d.test\n" % n for n in range(20_000))
    editions = [publish(b"bad.test # %d\n" % n + filler) for n in range(3)]
    responses, stop_event = [], threading.Event()

    def send_requests():
        connection = server.connect()
        while not stop_event.is_set():
            connection.request("GET", "/lists/bad/check?key=bad.test")
            responses.append(json.loads(connection.getresponse().read()).get("label"))
        responses.append("done")

    with serving(keys) as server:
        client = threading.Thread(target=send_requests)
        client.start()
        try:
            for label, edition in enumerate(editions):
                write("lists/bad.riddle", edition)  # in place, as cp does
                wait_until(lambda label=label: responses[-1:] == [str(label)])
            write("lists/bad.riddle", editions[0][:-9])
            wait_until(lambda: "stays in service" in Path("log").read_text())
            assert server.request("/lists/bad.riddle")[1] == editions[2]
        finally:
            stop_event.set()
            client.join()
    assert set(responses) == {"0", "1", "2", "done"}
