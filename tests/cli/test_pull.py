import contextlib
import datetime
import gzip
import http.server
import os
import ssl
import threading
import time
from pathlib import Path

import pytest
from archives import flip_bit
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from harness import riddle, write
from serving import publish, serving


def pull(keys, url, *options):
    trust = ["--key", keys / "a.pub", "--ca", keys / "certs/ca.pem"]
    return riddle("pull", *trust, *options, url, "-o", "own/bad.riddle")


@pytest.fixture
def installed(keys):
    content = publish(b"old.test\n", "--name=bad", "--serial=5", key=keys / "a.key")
    write("own/bad.riddle", content)
    return content


def assert_rejected(result, status, cause, installed):
    assert result.status == status and cause in result.err, result
    assert os.listdir("own") == ["bad.riddle"] and Path("own/bad.riddle").read_bytes() == installed


@contextlib.contextmanager
def serving_handler(keys, respond, certificate=None):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            with contextlib.suppress(OSError):
                respond(self)

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate or keys / "certs/server.pem", keys / "certs/server.key")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as host:
        host.socket = context.wrap_socket(host.socket, server_side=True)
        threading.Thread(target=host.serve_forever, args=[0.02], daemon=True).start()
        yield f"https://localhost:{host.server_port}/lists/bad.riddle"
        host.shutdown()


def send_file(request, transform=None, content_encoding=None):
    path = request.path.split("?")[0]
    body = Path(path[1:]).read_bytes()
    body = transform(path, body) if transform else body
    request.send_response(200)
    request.send_header("Content-Length", str(len(body)))
    if content_encoding:
        request.send_header("Content-Encoding", content_encoding)
    request.end_headers()
    request.wfile.write(body)


def serving_files(keys, transform=None, certificate=None, content_encoding=None):
    """A static file server. `transform(path, body)` returns the body to send instead."""
    return serving_handler(
        keys, lambda request: send_file(request, transform, content_encoding), certificate
    )


def test_installs_and_then_skips_until_it_expires(keys, installed):
    expiry = int(time.time()) + 5
    new = publish(b"new.test\n", "--name=bad", f"--expires=@{expiry}", key=keys / "a.key")
    with serving(keys, "--token-file", write("token", b"s3cret")) as server:
        url = f"{server.url}/lists/bad.riddle"
        assert_rejected(pull(keys, url), 2, b"401", installed)
        assert b"installed" in pull(keys, url, "--token-file=token").out
        inode = os.stat("own/bad.riddle").st_ino
        assert b"unchanged" in pull(keys, url, "--token-file=token").out
        assert os.stat("own/bad.riddle").st_ino == inode
        time.sleep(max(0, expiry - time.time()) + 0.1)
        assert_rejected(pull(keys, url, "--token-file=token"), 1, b"expired", new)


@pytest.mark.parametrize(
    ("options", "signer", "cause"),
    [
        ("--name=bad --serial=4", "a", b"is older"),
        ("--name=bad --serial=5", "a", b"has the same serial"),
        ("--name=other", "a", b"another list"),
        ("--name=bad --expires=2001-01-01", "a", b"expired"),
        ("--name=bad", "b", b"signature is not valid"),
    ],
)
def test_rejected_lists(keys, installed, options, signer, cause):
    publish(b"new.test\n", *options.split(), key=keys / f"{signer}.key")
    with serving_files(keys) as url:
        assert_rejected(pull(keys, url), 1, cause, installed)


def test_first_pull_rejects_another_list_of_the_same_signer(keys):
    os.mkdir("own")
    expected = publish(b"bad.test\n", key=keys / "a.key")
    publish(b"good.test\n", key=keys / "a.key", name="allow.riddle")

    def substitute(path, _):
        return Path(path[1:].replace("bad", "allow")).read_bytes()

    with serving_files(keys, substitute) as url:
        result = pull(keys, url)
        assert result.status == 1 and b"another list" in result.err and b"'allow'" in result.err
        assert os.listdir("own") == []
    with serving_files(keys) as url:
        assert pull(keys, url).out.endswith(b"name 'bad'\n")
    with serving_files(keys, substitute) as url:
        assert_rejected(pull(keys, url), 1, b"another list", expected)
        assert_rejected(pull(keys, url, "--name=allow"), 1, b"remove that file", expected)


@pytest.mark.parametrize(
    ("url_name", "list_name", "options"),
    [("feed", "feed", []), ("latest", "bad", []), ("feed", "Threats", ["--name=Threats"])],
)
def test_sources_of_the_expected_name(keys, url_name, list_name, options):
    os.mkdir("own")
    with serving_files(keys) as url:
        for pull_options in [options, []]:
            publish(b"a.test", f"--name={list_name}", key=keys / "a.key", name=f"{url_name}.riddle")
            result = pull(keys, url.replace("bad", url_name), *pull_options)
            assert b"installed" in result.out and f"name '{list_name}'".encode() in result.out


@pytest.mark.parametrize(("name", "status"), [("", 0), ("bad", 0), ("allow", 1)])
def test_unnamed_installed_list_still_updates(keys, name, status):
    write("own/bad.riddle", publish(b"old.test\n", "--name=", "--serial=5"))
    publish(b"new.test\n", f"--name={name}", "--serial=6", key=keys / "a.key")
    with serving_files(keys) as url:
        result = pull(keys, url)
    assert result.status == status and (b"has no name" in result.err) == (name == "")
    assert riddle("check", "own/bad.riddle", "new.test").status == status


def test_warns_of_a_much_smaller_list(keys):
    write("own/bad.riddle", publish(b"".join(b"n%d.test\n" % n for n in range(11)), "--name=bad"))
    publish(b"new.test\n", "--name=bad", key=keys / "a.key")
    with serving_files(keys) as url:
        result = pull(keys, url, "-q")
    assert (result.status, result.out) == (0, b"") and b"under a tenth" in result.err


def test_messages_omit_the_secrets_in_a_url(keys, installed):
    def assert_hides_secrets(url, cause):
        result = pull(keys, url.replace("//", "//user:SECRET@", 1) + "?sig=SECRET#SECRET")
        assert result.status != 0 and cause in result.err and b"SECRET" not in result.err, result

    with serving_handler(keys, lambda request: request.send_error(503)) as url:
        assert_hides_secrets(url, url.encode() + b": HTTP status 503")
        assert_hides_secrets(url.replace("https", "http"), b"invalid URL")
        assert_hides_secrets(url.replace("localhost:", "localhost:x"), b"invalid URL")
    with serving_files(keys) as url:
        publish(b"new.test\n", "--name=other", key=keys / "a.key")
        assert_hides_secrets(url, b"another list")
        write("lists/bad.riddle.sig", bytes(65537))
        assert_hides_secrets(url, url.encode() + b".sig: ")


def test_corrupt_list_is_replaced_at_the_same_serial(keys):
    entries = b"".join(b"n%d.test\n" % n for n in range(20_000))
    installed = publish(entries, "--name=bad", key=keys / "a.key")
    write("own/bad.riddle", flip_bit(installed, installed.index(b"n10000.test")))
    with serving_files(keys) as url:
        assert b"installed" in pull(keys, url).out
        assert b"unchanged" in pull(keys, url).out
    assert Path("own/bad.riddle").read_bytes() == installed


def test_builds_in_quick_succession(keys, installed):
    with serving_files(keys) as url:
        for entry in [b"a.test", b"b.test", b"c.test"]:
            publish(entry, "--name=bad", key=keys / "a.key")
            assert b"installed" in pull(keys, url).out


def make_expired_certificate(keys):
    valid = x509.load_pem_x509_certificate((keys / "certs/server.pem").read_bytes())
    signer = serialization.load_pem_private_key((keys / "certs-ca.key").read_bytes(), None)
    years = [datetime.datetime(year, 1, 1) for year in (2001, 2002)]
    fields = [valid.issuer, valid.subject, valid.public_key(), 1, *years, list(valid.extensions)]
    certificate = x509.CertificateBuilder(*fields).sign(signer, hashes.SHA256())
    return certificate.public_bytes(serialization.Encoding.PEM)


def test_untrusted_servers(keys, installed):
    riddle("cert", "--host=localhost", "-o", "other")
    with serving_files(keys) as url:
        assert_rejected(pull(keys, url, "--ca=other/ca.pem"), 2, b"certificate", installed)
        assert_rejected(
            pull(keys, url.replace("localhost", "127.0.0.1")), 2, b"subject name", installed
        )
        assert_rejected(pull(keys, url.replace("https", "http")), 2, b"invalid URL", installed)
        write("wide.pem", (keys / "certs/ca.pem").read_text().encode("utf-16"))
        assert_rejected(pull(keys, url, "--ca=wide.pem"), 2, b"ASCII or UTF-8", installed)
        assert_rejected(pull(keys, url, "--max-size=100"), 2, b"over the limit", installed)
    write("expired.pem", make_expired_certificate(keys))
    with serving_files(keys, certificate="expired.pem") as url:
        assert_rejected(pull(keys, url), 2, b"expired", installed)
    truncated = OK + b"Content-Length: 9\r\n\r\nshort"
    with serving_handler(keys, lambda request: request.wfile.write(truncated)) as url:
        assert_rejected(pull(keys, url), 2, b"bad.riddle: ", installed)


def test_one_retry_across_a_change(keys, installed):
    new, stale = publish(b"new.test\n", "--name=bad", key=keys / "a.key"), [bytes(256)]
    with serving_files(
        keys, lambda path, body: stale.pop() if ".sig" in path and stale else body
    ) as url:
        assert pull(keys, url + "?v=1").status == 0
    assert Path("own/bad.riddle").read_bytes() == new


def test_a_sealed_list_and_a_client_certificate(keys, installed):
    new = publish(b"new.test\n", "--name=bad", key=keys / "a.key")
    riddle("seal", "--key", keys / "b.pub", "lists/bad.riddle", "-o", "lists/bad.riddle.sealed")
    os.remove("lists/bad.riddle")
    client = ["--cert", keys / "certs/one.pem", "--cert-key", keys / "certs/one.key"]
    with serving(keys, "--client-ca", keys / "certs/ca.pem") as server:
        url = f"{server.url}/lists/bad.riddle.sealed"
        assert_rejected(pull(keys, url, *client), 2, b"use --unseal", installed)
        assert_rejected(
            pull(keys, url, *client, "--unseal", keys / "a.key"), 1, b"not sealed for", installed
        )
        assert pull(keys, url, *client, "--unseal", keys / "b.key").status == 0
    assert Path("own/bad.riddle").read_bytes() == new


CHUNKED, FIELD = b"Transfer-Encoding: chunked\r\n\r\n", b"A: " + b"b" * 999 + b"\r\n"
OK, MOVED = b"HTTP/1.1 200 OK\r\n", b"HTTP/1.1 302 Found\r\nLocation: %s\r\n"
CHUNK = b"1000\r\n" + bytes(4096) + b"\r\n"


@pytest.mark.parametrize(
    ("start", "repeated", "cause"),
    [
        (OK, FIELD, b"headers are over the limit"),
        (OK + CHUNKED + b"0\r\n", FIELD, b"headers are over the limit"),
        (b"", b"HTTP/1.1 103 Early Hints\r\n" + FIELD + b"\r\n", b"headers are over the limit"),
        (OK + CHUNKED, CHUNK, b"over the limit of 1.0 MiB"),
        (MOVED % b"/next" + CHUNKED, CHUNK, b"over the limit of 1.0 MiB"),
    ],
    ids=["headers", "trailers", "hints", "body", "redirect's body"],
)
def test_endless_response(keys, installed, start, repeated, cause):
    def respond(request):
        request.wfile.write(start + repeated * 2000)

    with serving_handler(keys, respond) as url:
        assert_rejected(pull(keys, url, "--max-size=1MiB"), 2, cause, installed)


def test_sizes_past_the_default_limits(keys, installed):
    huge = OK + b"Content-Length: %d\r\n\r\n" % (2**33 + 1)
    with serving_handler(keys, lambda request: request.wfile.write(huge)) as url:
        assert_rejected(pull(keys, url), 2, b"over the limit of 8.0 GiB", installed)
    write("lists/bad.riddle.sig", bytes(65537))
    with serving_files(keys) as url:
        assert_rejected(
            pull(keys, url), 2, b".sig: the download is over the limit of 64.0 KiB", installed
        )


def test_redirects(keys, installed):
    def redirect(count, start=""):
        def respond(request):
            if request.path.count("?") == count:
                return send_file(request)
            target = start.format(request.server.server_port) + request.path + "?x"
            request.wfile.write(MOVED % target.encode() + b"Connection: close\r\n\r\n")

        with serving_handler(keys, respond) as url:
            return pull(keys, url)

    assert redirect(5).status == 0
    assert_rejected(redirect(6), 2, b"redirects", installed)
    assert_rejected(redirect(1, "http://localhost:{}"), 2, b"not HTTPS", installed)


@pytest.mark.parametrize(("coding", "encode"), [("gzip", gzip.compress), ("UTF-8", bytes)])
def test_content_encoding(keys, installed, coding, encode):
    new = publish(b"new.test\n", "--name=bad", key=keys / "a.key")
    with serving_files(keys, lambda _, body: encode(body), content_encoding=coding) as url:
        assert pull(keys, url).status == 0
    assert Path("own/bad.riddle").read_bytes() == new


def test_size_limit_applies_to_the_decoded_body(keys, installed):
    compressed = gzip.compress(bytes(2 << 20))
    with serving_files(keys, lambda *_: compressed, content_encoding="gzip") as url:
        result = pull(keys, url, "--max-size=1MiB")
    assert_rejected(result, 2, b"over the limit of 1.0 MiB", installed)


def test_a_server_that_compresses_unless_told_not_to(keys, installed):
    def respond(request):
        wants_identity = request.headers["Accept-Encoding"] == "identity"
        send_file(request, lambda _, body: body if wants_identity else gzip.compress(body))

    with serving_handler(keys, respond) as url:
        assert pull(keys, url).status == 0
