"""`riddle join` and `riddle replace` beside Polars, DuckDB, jq and pyahocorasick."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from context import Context
from formatting import format_comparison_row, format_table
from record_inputs import get_input_directory
from timing import Command, measure_peak_memory, time_fastest_run, time_peers

PEER_PYTHON = Path(__file__).resolve().parent.parent / "build/tools/polars/bin/python"
PEER_SCRIPT = Path(__file__).with_name("record_peers.py")
JOIN_TYPES: list[tuple[str, str, list[str]]] = [  # with the list's suffix, and Riddle's options
    ("semi", "txt", []),
    ("anti", "txt", ["-v"]),
    ("label", "csv", ["--column=key", "--label-column=segment"]),
]
JQ_PROGRAM = (
    r'($list | split("\n") | map({key: ., value: true}) | from_entries) as $keys'
    " | inputs | select($keys[.user.email])"
)


@dataclass(frozen=True)
class Job:
    label: str
    arguments: list[str]  # Riddle's
    peer_arguments: list[str]
    peer_names: tuple[str, ...] = ("Polars", "DuckDB")


def generate_jobs() -> Iterator[Job]:
    for field, description in [("email", "e-mail addresses"), ("number", "short numbers")]:
        for join_type, suffix, options in JOIN_TYPES:
            yield Job(
                f"CSV, {join_type} join on 1M {description}",
                ["join", f"--field={field}", f"-f{field}.{suffix}", *options, "data.csv"],
                [join_type, f"{field}.{suffix}", "data.csv", field],
            )
    json_arguments = ["join", "--field=user.email", "-femail.txt", "data.jsonl"]
    yield Job(
        "JSON Lines, a nested field",
        json_arguments,
        ["json", "email.txt", "data.jsonl"],
        ("DuckDB", "Polars"),
    )
    yield Job("the same, beside jq", json_arguments, ["json"], ("jq",))
    yield Job(
        "`replace`, 100,000 pairs",
        ["replace", "-fpairs.csv", "--column=old", "--label-column=new", "data.txt"],
        ["replace", "pairs.csv", "data.txt"],
        ("pyahocorasick", "Polars"),
    )


def make_peer_command(name: str, job: Job) -> Command:
    if name == "jq":
        return ["jq", "-nc", "--rawfile", "list", "email.txt", JQ_PROGRAM, "data.jsonl"]
    return [PEER_PYTHON, PEER_SCRIPT, name, *job.peer_arguments]


def are_outputs_equivalent(job: Job, output: bytes, peer_output: bytes) -> bool:
    """The peers reorder records, and format JSON in their own ways."""
    if job.peer_arguments[0] == "json":
        email = re.compile(rb'"email":"([^"]*)')
        return sorted(email.findall(output)) == sorted(email.findall(peer_output))
    lines, peer_lines = output.split(b"\n"), peer_output.split(b"\n")
    if job.arguments[0] == "join":
        return sorted(lines) == sorted(peer_lines)
    # pyahocorasick's iter_long misses a few entries that start inside a failed longer match.
    difference_count = sum(map(bytes.__ne__, lines, peer_lines))
    return len(lines) == len(peer_lines) and difference_count < len(lines) / 1000


def compare_with_peers(context: Context, job: Job, directory: Path) -> list[str]:
    command: Command = [context.riddle, *job.arguments, "-j1"]
    riddle = time_fastest_run(command, cwd=directory, time_budget_seconds=1)
    commands = {name: make_peer_command(name, job) for name in job.peer_names}
    peers = time_peers(commands, env={"POLARS_MAX_THREADS": "1", "PYTHONUTF8": "1"}, cwd=directory)
    name = next(iter(peers))
    if riddle.output is None or (
        (output := peers[name].output) is not None
        and not are_outputs_equivalent(job, riddle.output, output)
    ):
        raise SystemExit(f"{job.label}: Riddle failed, or its result differs from {name}'s")
    return format_comparison_row(job.label, riddle, name, peers[name])


def make_scaling_rows(context: Context, directory: Path) -> Iterator[list[str]]:
    for name, field in [("data.csv", "email"), ("data.jsonl", "user.email")]:
        arguments: Command = [
            "-cx",
            f"--field={field}",
            "-f",
            directory / "email.txt",
            directory / name,
        ]
        two, one = (
            time_fastest_run(context.make_grep_command(*arguments, threads=count))
            for count in [2, 1]
        )
        yield format_comparison_row(f"counting in {name}, two threads", two, "one thread", one)


def describe_memory(context: Context, directory: Path) -> str:
    command: Command = [context.riddle, "join", "--field=email", "-f", directory / "email.txt"]
    alone, once, ten_times = (
        measure_peak_memory([*command, "/dev/null", *[directory / "data.csv"] * count]) // 1_000_000
        for count in [0, 1, 10]
    )
    return (
        f"\nThe semi join's peak memory is {alone} MB with no data, {once} MB with 250 MB, and"
        f" {ten_times} MB with 2.5 GB.\n"
    )


def make_records_table(context: Context) -> str:
    directory = get_input_directory(context.cache)
    rows = [compare_with_peers(context, job, directory) for job in generate_jobs()]
    rows += make_scaling_rows(context, directory)
    table = format_table(["job, 250 MB", "Riddle, ms", "fastest peer, ms", "speed-up"], rows)
    return table + describe_memory(context, directory)


TABLES = {"records": make_records_table}
