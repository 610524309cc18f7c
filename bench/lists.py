"""Compiled and typed lists, and `riddle files`, beside their peers."""

import random
import subprocess
from collections.abc import Iterator
from pathlib import Path

import workloads
from baseline import COMPILED_LIST, CommandRow
from context import Context, check_agreement
from formatting import format_comparison_row, format_milliseconds, format_table
from timing import (
    Command,
    measure_peak_memory,
    redirect_stdin,
    time_fastest_run,
)


def time_single_lookup(context: Context) -> list[list[str]]:
    source = context.get_digest_list(10**8)
    riddle = context.riddle
    with source.open() as lines:
        command: Command = [riddle, "check", context.compile_list(source), next(lines).strip()]
    label = f"one key in 100 million; {measure_peak_memory(command) / 2**20:.1f} MiB resident"
    return [
        format_comparison_row(
            label,
            time_fastest_run(command, max_runs=200),
            "`--version`",
            time_fastest_run([riddle, "-V"], max_runs=200),
        )
    ]


def time_batch_lookups(context: Context) -> list[list[str]]:
    source, keys = context.get_digest_list(10**7), context.cache / "keys.data"
    listed = source.read_bytes().splitlines(True)
    queries = listed[::10] + [line[-2::-1] + b"\n" for line in listed[10**6 :]]
    random.Random(1).shuffle(queries)
    keys.write_bytes(b"".join(queries))
    check: Command = [context.riddle, "check", "-j1"]
    riddle_result = time_fastest_run(redirect_stdin([*check, context.compile_list(source)], keys))
    peer_result = time_fastest_run(redirect_stdin(["grep", "-Fxf", source], keys), 20)
    if peer_result.output not in (None, riddle_result.output):
        raise SystemExit("check and grep disagree")
    rows = [
        format_comparison_row(
            "10 million keys in 10 million", riddle_result, "`grep -Fxf`", peer_result
        )
    ]

    dcso = context.cache / "dcso.bloom"
    subprocess.run(
        redirect_stdin(["bloom", "create", "-p", "0.001", "-n", "10000000", dcso], source),
        check=True,
    )
    riddle_result = time_fastest_run(
        redirect_stdin([*check, context.compile_list(source, "--bloom=0.1%")], keys)
    )
    peer_result = time_fastest_run(redirect_stdin(["bloom", "check", dcso], keys))
    return [
        *rows,
        format_comparison_row(
            "the same in a filter for 0.1%", riddle_result, "`bloom check`", peer_result
        ),
    ]


def time_address_search(context: Context) -> list[list[str]]:
    rows = []
    for count in [1_000, 100_000, 1_000_000]:
        workload = context.get_workload("ips", count)
        search: Command = ["-c", "-f", workload.entries, workload.data]
        riddle_result, peer_result = (
            time_fastest_run(context.make_grep_command("--kind=ip", *search)),
            time_fastest_run(["grepcidr", *search]),
        )
        check_agreement(f"{count} addresses", riddle_result.output, peer_result.output)
        rows.append(
            format_comparison_row(
                f"`--kind ip`, {count:,} entries", riddle_result, "grepcidr", peer_result
            )
        )
    return rows


def time_kind_search(context: Context) -> list[list[str]]:
    rows = []
    logs = "real" if context.real_paths else "domains"
    for kind, name in [("domain", logs), ("digest", "sha256"), ("mixed", logs)]:
        for count in [1_000, 1_000_000]:
            entries, data = (
                context.get_workload(name, count).entries,
                context.get_workload(logs, count).data,
            )
            if kind == "mixed":
                parts = [
                    context.get_workload(n, count).entries for n in (logs, "sha256", "ips", "urls")
                ]
                entries = context.cache / "mixed.list"
                quarters = [part.read_bytes().splitlines(True)[: count // 4] for part in parts]
                entries.write_bytes(b"".join(b"".join(quarter) for quarter in quarters))
            search: Command = ["-c", "-f", entries, data]
            riddle_result, text = (
                time_fastest_run(context.make_grep_command(f"--kind={k}", *search))
                for k in (kind, "text")
            )
            rows.append(
                format_comparison_row(
                    f"`--kind {kind}`, up to {count:,} entries", riddle_result, "as text", text
                )
            )
    return rows


def generate_feeds(context: Context) -> Iterator[tuple[str, Path, str]]:
    """Yields a label, a feed of a million domains, and the option that reads that feed."""
    domains = context.get_workload("domains", 1_000_000).entries.read_text().split()
    feed = context.cache / "feed.list"
    for label, template, option in [
        ("a hosts file", "0.0.0.0 {1}\n", "--kind=domain"),
        ("CSV", "{0},{1},seen\n", "--column=2"),
        ("CSV with quotes", '{0},"{1}",seen\n', "--column=2"),
        ("a mixed feed of URLs", "https://{1}/{0}\n", "--kind=mixed"),
    ]:
        feed.write_text("".join(template.format(*numbered) for numbered in enumerate(domains)))
        yield label, feed, option


def time_feed_loading(context: Context) -> list[list[str]]:
    """Times only the loading of the list: the searched file is empty."""
    plain = context.get_workload("domains", 1_000_000).entries
    rows = []
    search: Command = [context.riddle, "grep", "-c", "/dev/null", "-f"]
    text = time_fastest_run([*search, plain])
    for label, feed, option in generate_feeds(context):
        riddle_result = time_fastest_run([*search, feed, option])
        rows.append(
            format_comparison_row(
                f"reading a million lines of {label}, two threads", riddle_result, "as text", text
            )
        )
    return rows


def write_file_tree(context: Context) -> Path:
    """1 GB, in files from 100 bytes to 30 MB, with a triangular distribution of log(size)."""
    tree, rng, total = context.cache / "tree", random.Random(1), 0
    while total < 10**9:
        size = int(10 ** rng.triangular(2, 7.5, 3))
        path = tree / str(rng.randrange(100)) / str(total)
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.write_bytes(random.Random(total).randbytes(size))
        total += size
    return tree


def time_file_hashing(context: Context) -> list[list[str]]:
    tree, known, rows = write_file_tree(context), context.cache / "known.hashdeep", []
    for algorithm in ["sha256", "md5"]:
        known.write_bytes(subprocess.check_output(["hashdeep", "-c", algorithm, "-r", tree / "7"]))
        riddle_result = time_fastest_run([context.riddle, "files", "-j2", known, tree])
        peer_result = time_fastest_run(
            ["hashdeep", "-j2", "-c", algorithm, "-m", "-k", known, "-r", tree]
        )
        if len((riddle_result.output or b"").split()) != len((peer_result.output or b"").split()):
            raise SystemExit("files and hashdeep disagree")
        rows.append(
            format_comparison_row(
                f"`files`, 1 GB, {algorithm}, two threads", riddle_result, "hashdeep", peer_result
            )
        )
    return rows


def make_speed_table(context: Context) -> str:
    parts = [
        time_single_lookup,
        time_batch_lookups,
        time_address_search,
        time_kind_search,
        time_feed_loading,
        time_file_hashing,
    ]
    rows = [line for part in parts for line in part(context)]
    return format_table(["", "Riddle, ms", "peer, ms", "speed-up"], rows)


def make_size_table(context: Context) -> str:
    rows = []
    kinds = {"sha256": "digest", "ips": "ip", "domains": "domain"}
    for name in workloads.NAMES:
        workload = context.get_workload(name, 1_000_000)
        count = workload.entries.read_bytes().count(b"\n")
        cells = [name, f"{workload.entries.stat().st_size / count - 1:.1f}"]
        for kind in ["text", kinds.get(name)]:
            path = context.compile_list(workload.entries, f"--kind={kind}") if kind else None
            seconds = (
                path
                and time_fastest_run(
                    context.make_grep_command("-c", "-f", path, workload.data)
                ).seconds
            )
            cells += (
                [f"{path.stat().st_size / count:.1f}", format_milliseconds(seconds)]
                if path and seconds
                else ["", ""]
            )
        rows.append(cells)
    return format_table(
        ["list", "an entry's text", "compiled", "search, ms", "as its kind", "search, ms"], rows
    )


def generate_command_rows(context: Context) -> Iterator[CommandRow]:
    search: Command = ["grep", "-j1", "-c", "-f"]
    for kind, name in [
        ("ip", "ips"),
        ("domain", "domains"),
        ("digest", "sha256"),
        ("mixed", "urls"),
    ]:
        option = f"--kind={kind}"
        for count in [1_000, 1_000_000]:
            workload = context.get_workload(name, count)
            label = f"{option}, {count:,} entries"
            yield CommandRow(label, [*search, workload.entries, option, workload.data])
        yield CommandRow(
            f"{label}, compiled",
            [*search, COMPILED_LIST, workload.data],
            [option, workload.entries],
        )
    for label, feed, option in generate_feeds(context):
        yield CommandRow(f"loading {label}", ["grep", "-c", "-f", feed, option, "/dev/null"])
    digests = context.get_digest_list(10**6)
    yield CommandRow("build", ["build", digests, "-o", context.cache / "output.riddle"])
    yield CommandRow("check, one key", ["check", COMPILED_LIST, "0" * 32], [digests])
    for option in ["--kind=text", "--bloom=0.1%"]:
        check: Command = ["check", "-j1", COMPILED_LIST]
        yield CommandRow(f"check, a million keys, {option}", check, [option, digests], digests)


TABLES = {"lists": make_speed_table, "sizes": make_size_table}
COMMAND_ROWS = {"lists": generate_command_rows}
