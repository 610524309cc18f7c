"""Starts `riddle serve` on loopback, and sends it requests."""

import contextlib
import http.client
import json
import os
import re
import ssl
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from harness import ENVIRONMENT, RIDDLE, riddle, run


@dataclass
class Server:
    port: int
    ca: Path
    banner: str
    process: subprocess.Popen

    @property
    def url(self):
        return f"https://localhost:{self.port}"

    def connect(self):
        context = ssl.create_default_context(cafile=self.ca)
        connection = http.client.HTTPSConnection(
            "localhost", self.port, context=context, timeout=60
        )
        connection.connect()
        return connection

    def request(self, path, body=None, **headers):
        """Returns the status and the body. An underscore in a header's name becomes a hyphen."""
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        with contextlib.closing(self.connect()) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            return response.status, response.read()

    def request_json_lines(self, path, body=None, **headers):
        status, text = self.request(path, body, **headers)
        assert status == 200, text
        return [json.loads(line) for line in text.splitlines()]

    def send_raw(self, data):
        """Returns all that the server sends until it closes the connection."""
        with contextlib.closing(self.connect()) as connection:
            connection.send(data)
            with connection.sock.makefile("rb") as responses:
                return responses.read()

    def get_metric(self, name, **headers):
        lines = self.request("/metrics", **headers)[1].decode().splitlines()
        return int(dict(line.rsplit(" ", 1) for line in lines)[f"riddle_{name}"])

    def curl(self, path, *options):
        return run(["curl", "-sS", "--fail", "--cacert", self.ca, *options, self.url + path])


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextlib.contextmanager
def serving(keys, *options):
    """Serves the directory `lists`, with stderr in the file `log`. If `keys` is None, the server
    issues its own certificate."""
    os.makedirs("lists", exist_ok=True)
    command = [RIDDLE, "serve", "lists", "--listen=127.0.0.1:0", *options]
    command += ["--certs", keys / "certs"] if keys else []
    env = ENVIRONMENT | {"HOME": os.getcwd()}
    with open("log", "wb") as log:
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, env=env, text=True)
    try:
        banner = "".join(process.stdout.readline() for _ in range(3))
        port, ca = re.search(r":(\d+)\n", banner)[1], re.search(r"cacert (\S+)", banner)[1]
        yield Server(int(port), Path(ca), banner, process)
    finally:
        process.terminate()
        process.communicate(timeout=60)
    assert process.returncode == 0, Path("log").read_text()


def publish(entries, *options, key=None, name="bad.riddle"):
    """Builds lists/NAME, signs it if `key` is given, and returns its contents."""
    os.makedirs("lists", exist_ok=True)
    path = f"lists/{name}"
    assert riddle("build", "--kind=mixed", *options, "-", "-o", path, stdin=entries).status == 0
    if key:
        assert riddle("sign", "--key", key, path).status == 0
    return Path(path).read_bytes()
