"""Keys, signing, sealing and pulling beside openssl, age and curl; the service beside nginx."""

import contextlib
import random
import re
import shlex
import shutil
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from context import Context
from formatting import format_comparison_row, format_ratio, format_table
from timing import (
    PEER_TIMEOUT_SECONDS,
    Command,
    Timing,
    measure_peak_memory,
    redirect_stdin,
    time_command,
    time_fastest_run,
)

NGINX = """daemon off; worker_processes 1; pid {0}/pid; error_log {0}/log; events {{}}
http {{ access_log off; keepalive_requests 1000000000; client_body_temp_path {0}/body;
  server {{ listen 127.0.0.1:{1} ssl; root {0}; ssl_protocols TLSv1.3;
    ssl_certificate {0}/certs/server.pem; ssl_certificate_key {0}/certs/server.key; }} }}"""
DGST = ["openssl", "dgst", "-sha256", "-sigopt", "rsa_padding_mode:pss"]
CERT = ["cert", "--host", "127.0.0.1", "-o"]
KEYGEN_SAMPLE_COUNT = 50  # the time of a search for primes varies widely


def run_command(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)


def chain_commands(*commands: Command) -> Command:
    return ["sh", "-c", " && ".join(shlex.join(map(str, command)) for command in commands)]


def compare_commands(
    label: str, riddle_result: Command, peer: Command, peer_name: str = ""
) -> list[str]:
    # time_command accepts exit status 1, which for these commands is a failure.
    for command in riddle_result, peer:
        run_command(*command)
    return format_comparison_row(
        label,
        time_fastest_run(riddle_result, max_runs=50),
        peer_name or str(peer[0]),
        time_fastest_run(peer, max_runs=50),
    )


def make_file_commands(riddle: Path, data: Path) -> dict[str, tuple[Command, Command]]:
    key, public, identity = (data.with_name(name) for name in ["k.key", "k.pub", "age"])
    riddle_result, peer_result, signature = (
        data.with_suffix(end) for end in [".sealed", ".age", ".sig"]
    )
    recipient = run_command("age-keygen", "-y", identity).strip()
    run_command(riddle, "sign", "--key", key, data)
    run_command(riddle, "seal", "--key", public, data, "-o", riddle_result)
    run_command("age", "-r", recipient, "-o", peer_result, data)
    sink = ["-o", "/dev/null"]
    return {
        "sign": (
            [riddle, "sign", "--key", key, data, *sink],
            [*DGST, "-sign", key, "-out", "/dev/null", data],
        ),
        "verify": (
            [riddle, "verify", "--key", public, data],
            [*DGST, "-verify", public, "-signature", signature, data],
        ),
        "seal": (
            [riddle, "seal", "--key", public, data, *sink],
            ["age", "-r", recipient, *sink, data],
        ),
        "unseal": (
            [riddle, "unseal", "--key", key, riddle_result, *sink],
            ["age", "-d", "-i", identity, *sink, peer_result],
        ),
    }


def time_large_files(context: Context, directory: Path) -> list[list[str]]:
    data = directory / "data"
    with data.open("wb") as out:
        out.writelines([context.get_workload("sha256", 1).data.read_bytes()] * 8)
    rows = []
    for name, (riddle_result, peer) in make_file_commands(context.riddle, data).items():
        label = f"`{name}`, 1 GB, in {measure_peak_memory(riddle_result) / 2**20:.0f} MiB"
        rows.append(
            format_comparison_row(
                label, time_fastest_run(riddle_result), str(peer[0]), time_fastest_run(peer)
            )
        )
    return rows


def time_small_files(riddle: Path, directory: Path) -> list[list[str]]:
    data, digests, known = directory / "small", directory / "digests", directory / "known"
    data.write_bytes(random.Random(1).randbytes(2000))
    digests.write_text(run_command(riddle, "sum", data))
    hashdeep = ["hashdeep", "-c", "sha256"]
    known.write_text(run_command(*hashdeep, data))
    comparisons = make_file_commands(riddle, data)
    comparisons["files"] = [riddle, "files", digests, data], [*hashdeep, "-m", "-k", known, data]
    return [
        compare_commands(f"`{name}`, 2 KB", *commands) for name, commands in comparisons.items()
    ]


def time_mean_run(commands: Iterable[Command]) -> Timing:
    timings = [time_command(command, PEER_TIMEOUT_SECONDS, {}) for command in commands]
    return Timing(statistics.fmean(timing.seconds for timing in timings), timings[0].output)


def time_key_commands(riddle: Path, directory: Path) -> list[list[str]]:
    keygen = time_mean_run(
        [riddle, "keygen", "--bits=2048", "-o", directory / f"k{i}"]
        for i in range(KEYGEN_SAMPLE_COUNT)
    )
    genpkey = ["openssl", "genpkey", "-algorithm", "RSA", "-pkeyopt", "rsa_keygen_bits:2048"]
    request = shlex.split(
        f"openssl req -x509 -subj /CN=a -addext subjectAltName=IP:127.0.0.1"
        f" -out {directory}/new.pem -key {directory}/certs/server.key"
        f" -CA {directory}/certs/ca.pem -CAkey {directory}/certs-ca.key"
    )
    prime = str(2**1279 - 1)
    return [
        format_comparison_row(
            f"`keygen`, 2,048 bits, mean of {KEYGEN_SAMPLE_COUNT}",
            keygen,
            "openssl",
            time_mean_run([genpkey] * KEYGEN_SAMPLE_COUNT),
        ),
        compare_commands("`cert`, renewing", [riddle, *CERT, directory / "certs"], request),
        compare_commands(
            "`prime`, 1,279 bits", [riddle, "prime", prime], ["openssl", "prime", prime]
        ),
    ]


def find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextlib.contextmanager
def run_server(command: Command, port: int) -> Iterator[str]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and socket.socket().connect_ex(("127.0.0.1", port)):
                time.sleep(0.1)
            yield f"https://127.0.0.1:{port}"
        finally:
            server.terminate()


@contextlib.contextmanager
def run_riddle_server(riddle: Path, directory: Path) -> Iterator[str]:
    port = find_free_port()
    serve: Command = [riddle, "serve", "-j1", directory / "lists", "--certs", directory / "certs"]
    with run_server([*serve, f"--listen=127.0.0.1:{port}"], port) as url:
        yield f"{url}/lists"


def time_pull(riddle: Path, directory: Path, url: str, name: str) -> list[str]:
    url, size = f"{url}/{name}", (directory / "lists" / name).stat().st_size
    out, signature = directory / "pulled", directory / "pulled.sig"
    public, ca = directory / "k.pub", directory / "certs/ca.pem"
    remove_output: Command = ["rm", "-f", out]
    return compare_commands(
        f"`pull`, {size / 1000:,.0f} KB",
        chain_commands(
            remove_output, [riddle, "pull", url, "--key", public, "--ca", ca, "-o", out]
        ),
        chain_commands(
            remove_output,
            ["curl", "-sf", "--cacert", ca, url, "-o", out, f"{url}.sig", "-o", signature],
            [*DGST, "-verify", public, "-signature", signature, out],
        ),
        "curl, openssl",
    )


def measure_request_rate(url: str, *options: str | Path) -> float:
    report = run_command("wrk", "-t1", "-d4", *options, url)
    if "Non-2xx" in report or not (found := re.search(r"Requests/sec: +(\S+)", report)):
        raise SystemExit(report)
    return float(found[1])


def measure_service(context: Context, directory: Path) -> list[list[str]]:
    riddle, source = context.riddle, context.get_digest_list(10**6)
    listed = source.read_bytes().splitlines(True)[:100_000]
    batch = b"".join(key if i % 10 == 0 else key[-2::-1] + b"\n" for i, key in enumerate(listed))
    (directory / "batch").write_bytes(batch)
    (directory / "keys").write_bytes(batch * 100)
    (directory / "tiny").write_text('{"listed":false}\n')
    (directory / "post.lua").write_text(
        f'wrk.method = "POST"; wrk.body = io.open("{directory}/batch"):read("*a")'
    )
    port = find_free_port()
    (directory / "nginx.conf").write_text(NGINX.format(directory, port))
    with run_server(
        [shutil.which("nginx") or "/usr/sbin/nginx", "-c", directory / "nginx.conf"], port
    ) as url:
        nginx = measure_request_rate(f"{url}/tiny", "-c32")
    command: Command = [riddle, "check", "-j1", directory / "lists/large.riddle"]
    check = 10**7 / time_fastest_run(redirect_stdin(command, directory / "keys")).seconds
    with run_riddle_server(riddle, directory) as url:
        url += "/large/check"
        rates = [
            (
                "single look-ups",
                measure_request_rate(f"{url}?key={'0' * 32}", "-c32"),
                nginx,
                "nginx",
            )
        ]
        for query in ["", "?only=listed"]:
            rate = len(listed) * measure_request_rate(
                url + query, "-c4", "-s", directory / "post.lua"
            )
            rates.append((f"keys, by `POST check{query}`", rate, check, "`riddle check`"))
    return [
        [
            label,
            f"{riddle_result:,.0f}",
            f"{peer_result:,.0f} {peer}",
            f"**{format_ratio(riddle_result / peer_result)}**",
        ]
        for label, riddle_result, peer_result, peer in rates
    ]


def publish_lists(context: Context, directory: Path) -> None:
    riddle = context.riddle
    run_command(riddle, "keygen", "-o", directory / "k")
    run_command("age-keygen", "-o", directory / "age")
    run_command(riddle, *CERT, directory / "certs")
    (directory / "lists").mkdir()
    for name, source in [
        ("small.riddle", context.get_workload("sha256", 1000).entries),
        ("large.riddle", context.get_digest_list(10**6)),
    ]:
        run_command(riddle, "build", source, "-o", directory / "lists" / name)
        run_command(riddle, "sign", "--key", directory / "k.key", directory / "lists" / name)


def make_trust_table(context: Context) -> str:
    riddle = context.riddle
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        directory.chmod(0o755)  # for nginx's worker
        publish_lists(context, directory)
        rows = time_small_files(riddle, directory) + time_key_commands(riddle, directory)
        with run_riddle_server(riddle, directory) as url:
            rows += [
                time_pull(riddle, directory, url, f"{size}.riddle") for size in ["small", "large"]
            ]
        rates = format_table(
            ["a second", "Riddle", "peer", "ratio"], measure_service(context, directory)
        )
        # This runs last, because the writeback of its files would slow the other rows.
        rows = time_large_files(context, directory) + rows
        return format_table(["", "Riddle, ms", "peer, ms", "speed-up"], rows) + "\n" + rates


TABLES = {"trust": make_trust_table}
