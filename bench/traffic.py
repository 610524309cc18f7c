"""`riddle pcap` beside `riddle grep`, ngrep and tshark, on generated captures."""

import itertools
import os
import random
import struct
from collections.abc import Iterator
from pathlib import Path

from baseline import COMPILED_LIST, CommandRow
from context import Context
from formatting import format_comparison_row, format_table
from timing import (
    Command,
    time_fastest_run,
)
from web_traffic import SYN, build_dns_query, build_segment, generate_web_traffic

CAPTURE_SIZE = 10**9
WEB_CAPTURE_SIZE = 5 * 10**8
FLOWS = 100_000


def generate_traffic(text: bytes, names: list[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """Frames and their TCP payloads. Flows open with a look-up and a request, then interleave."""
    rng = random.Random(1)
    sequences = []
    for client, name in enumerate(rng.choices(names, k=FLOWS)):
        request = b"POST /upload HTTP/1.1\r\nHost: " + name + b"\r\n\r\n"
        yield build_dns_query(client, name), b""
        yield build_segment(client, 0, flags=SYN), b""
        yield build_segment(client, 1, request), request
        sequences.append(1 + len(request))
    start = 0
    while True:
        client = rng.randrange(FLOWS)
        for _ in range(rng.randint(1, 8)):
            size = rng.choices([0, rng.randint(1, 1460), 1460], [35, 20, 45])[0]
            payload = text[start : start + size]
            yield build_segment(client, sequences[client], payload), payload
            sequences[client] += len(payload)
            start = (start + len(payload)) % len(text)


def write_capture(
    frames: Iterator[tuple[bytes, bytes]], capture: Path, payloads: Path, max_size: int
) -> None:
    partial_path = capture.with_suffix(".part")
    with partial_path.open("wb") as out, payloads.open("wb") as text:
        size = out.write(struct.pack("<IHHQII", 0xA1B2C3D4, 2, 4, 0, 65535, 1))
        for microseconds in itertools.count(10**15, 10):
            packet, payload = next(frames)
            header = struct.pack("<4I", *divmod(microseconds, 10**6), len(packet), len(packet))
            size += out.write(header + packet)
            text.write(payload)
            if size >= max_size:
                break
    partial_path.rename(capture)


def get_capture(context: Context) -> tuple[Path, Path]:
    """Returns the capture and a file of its TCP payloads, which it generates on first use."""
    urls, domains = context.get_workload("urls", 10**6), context.get_workload("domains", 10**6)
    capture, payloads = context.cache / "traffic.pcap", context.cache / "traffic.data"
    if not capture.exists():
        # One name in a hundred is listed.
        listed = domains.entries.read_bytes().split()
        names = [b"x" * (number % 100 > 0) + name for number, name in enumerate(listed)]
        write_capture(
            generate_traffic(urls.data.read_bytes(), names), capture, payloads, CAPTURE_SIZE
        )
    return capture, payloads


def get_web_inputs(context: Context) -> tuple[Path, Path]:
    """Returns a mixed list of a million entries and a capture of QUIC, TLS and compressed HTTP."""
    entries, capture = context.cache / "web.list", context.cache / "web.pcap"
    if capture.exists():
        return entries, capture
    urls, domains = context.get_workload("urls", 10**6), context.get_workload("domains", 10**6)
    rng = random.Random(1)
    names = domains.entries.read_bytes().split()[:400_000]
    lines = names + urls.entries.read_bytes().split()[:200_000]
    lines += [b"%d.%d.%d.%d" % (rng.randint(20, 99), *rng.randbytes(3)) for _ in range(200_000)]
    lines += [rng.randbytes(size).hex().encode() for size in (16, 32) for _ in range(100_000)]
    entries.write_bytes(b"\n".join(lines))
    # One name in a hundred is listed.
    hosts = [b"x" * (number % 100 > 0) + name for number, name in enumerate(names)]
    with urls.data.open("rb") as log:
        frames = generate_web_traffic(log.read(20 << 20), hosts)
    write_capture(((frame, b"") for frame in frames), capture, Path(os.devnull), WEB_CAPTURE_SIZE)
    return entries, capture


def make_web_row(context: Context) -> list[str]:
    entries, capture = get_web_inputs(context)
    compiled = context.compile_list(entries, "--kind=mixed")
    result = time_fastest_run([context.riddle, "pcap", "-j1", compiled, capture])
    fields = ["dns.qry.name", "tls.handshake.extensions_server_name", "http.host", "http.file_data"]
    peer: Command = ["tshark", "-nr", capture, "-Tfields", *(f"-e{field}" for field in fields)]
    gigabits_per_second = capture.stat().st_size * 8e-9 / result.seconds
    label = f"a million mixed entries; QUIC, TLS and gzip; {gigabits_per_second:.1f} Gbit/s"
    return format_comparison_row(label, result, "tshark", time_fastest_run(peer))


def make_traffic_table(context: Context) -> str:
    urls, domains = context.get_workload("urls", 10**6), context.get_workload("domains", 10**6)
    capture, payloads = get_capture(context)
    pcap: Command = [context.riddle, "pcap", "-j1"]

    source = context.compile_list(urls.entries)
    riddle_result = time_fastest_run([*pcap, source, capture])
    gigabits_per_second = capture.stat().st_size * 8e-9 / riddle_result.seconds
    label = f"a million URLs as text; {gigabits_per_second:.1f} Gbit/s"
    rows = [
        format_comparison_row(
            label,
            riddle_result,
            "`riddle grep`",
            time_fastest_run(context.make_grep_command("-c", "-f", source, payloads)),
        )
    ]
    threaded = time_fastest_run([context.riddle, "pcap", source, capture])
    rows.append(
        format_comparison_row("the same, on every core", threaded, "one thread", riddle_result)
    )

    one = context.get_workload("urls", 1).entries
    ngrep: Command = ["ngrep", "-q", "-I", capture, "-X", one.read_bytes().strip().hex()]
    rows.append(
        format_comparison_row(
            "one URL", time_fastest_run([*pcap, one, capture]), "ngrep", time_fastest_run(ngrep)
        )
    )

    riddle_result = time_fastest_run(
        [*pcap, context.compile_list(domains.entries, "--kind=domain"), capture]
    )
    fields = ["-Y", "dns || http.host", "-Tfields", "-edns.qry.name", "-ehttp.host"]
    peer_result = time_fastest_run(["tshark", "-nr", capture, *fields])
    rows.append(format_comparison_row("a million domains", riddle_result, "tshark", peer_result))
    rows.append(make_web_row(context))
    return format_table(["list", "Riddle, ms", "peer, ms", "speed-up"], rows)


def generate_command_rows(context: Context) -> Iterator[CommandRow]:
    capture, _ = get_capture(context)
    for name, option in [("urls", "--kind=text"), ("domains", "--kind=domain")]:
        entries = context.get_workload(name, 10**6).entries
        yield CommandRow(
            f"pcap, {name}", ["pcap", "-j1", COMPILED_LIST, capture], [option, entries]
        )


TABLES = {"traffic": make_traffic_table}
COMMAND_ROWS = {"traffic": generate_command_rows}
