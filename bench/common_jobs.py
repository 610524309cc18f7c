"""Every command and option group on common jobs, beside the best peer, with default threads."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from baseline import CommandRow
from common_jobs_inputs import write_inputs
from context import Context
from formatting import format_comparison_row, format_table
from timing import (
    Timing,
    time_fastest_run,
)

RIPGREP = "rg --no-config -uuu -F"


@dataclass(frozen=True)
class Job:
    arguments: str
    peers: tuple[str, ...]
    oracle_program: str = "grep"  # the program whose output is the oracle, in any order


def make_search_job(arguments: str) -> Job:
    """ripgrep recurses by default, and its -r means --replace."""
    peers = [f"{RIPGREP} {arguments.removeprefix('-r ')}"]
    return Job(f"grep {arguments}", (*peers, f"grep -F {arguments}", f"ugrep -F {arguments}"))


def generate_search_jobs() -> Iterator[Job]:
    for arguments in [
        "-f domains-1000 tiny.log",
        "-i -f russian-10 tiny.log",
        "-f domains-sorted tiny.log",
        "-f domains-1 access.log",
        "-f domains-1000 access.log",
        "-f domains-sorted access.log",
        "-n -b -H -f domains-1000 access.log",
        "-o -f domains-1000 access.log",
        "-v -f domains-1000 access.log",
        "-m 10 -f domains-1000 access.log",
        "-f paths-300 paths.txt",
        "-f paths-10000 paths.txt",
        "-e e english.txt",
        "-c -e e english.txt",
        "-n -f common-words english.txt",
        "-w -f common-words english.txt",
        "-o -w -f common-words english.txt",
        "-v -n -f english-10 english.txt",
        "-n -C 2 -f english-1000 english.txt",
        "-c -f three-letters english.txt",
        "-o -f three-letters english.txt",
        "-c -w -f dictionary english.txt",
        "-o -w -f dictionary english.txt",
        "-w -f customers orders.csv",
        "-f customers orders.csv",
        "-x -f counted numbers.txt",
        "-v -x -f customers numbers.txt",
        "-c -f counted numbers.txt",
        "-w -A 3 -f read-ids reads.fastq",
        "-c -a -f english-1000 random.bin",
        "-l -f english-1 random.bin",
        "-f russian-1000 russian.txt",
        "-v -f russian-10 russian.txt",
        "-i -f english-1 english.txt",
        "-i -f russian-1 russian.txt",
        "-i -f russian-10 russian.txt",
        "-i -f greek-1000 greek.txt",
        "-i -w -f russian-100000 russian.txt",
        "-f chinese-10 chinese.txt",
        "-i -f chinese-1000 chinese.txt",
        "-f chinese-100000 chinese.txt",
        "--color=always -f common-words english.txt",
        "-r -f english-1 tree",
        "-r -l -f common-words tree",
        "-r -n -f english-1000 tree",
    ]:
        yield make_search_job(arguments)


def generate_format_jobs() -> Iterator[Job]:
    rg = RIPGREP
    for suffix in ("gz", "zst", "xz"):
        arguments = f"-c -f domains-1000 access.log.{suffix}"
        yield Job(f"grep {arguments}", (f"{rg} -z {arguments}", f"ugrep -Fz {arguments}"), "rg")
    for language in ("english", "russian"):
        arguments = f"-f {language}-10 {language}.utf16"
        yield Job(f"grep {arguments}", (f"{rg} {arguments}", f"ugrep -F {arguments}"), "rg")
    arguments = "--json -f domains-1000 access.log"
    yield Job(f"grep {arguments}", (f"{rg} {arguments}", f"ugrep -F {arguments}"), "")
    for option in ("--tally", "--missing"):
        arguments = "-f english-100000 english.txt"
        yield Job(f"grep {option} {arguments}", (f"{rg} -o {arguments}",), "")
    yield Job("grep -f english-1 < english.txt", (f"{rg} -f english-1 < english.txt",), "rg")


def generate_command_jobs() -> Iterator[Job]:
    yield Job("check counted < numbers.txt", ("grep -Fxf counted numbers.txt",))
    yield Job("check -v english-10 < english.txt", ("grep -vFxf english-10 english.txt",))
    for name in ("tiny.log", "english.txt", "numbers.txt", "access.log"):
        yield Job(f"uniq {name}", (f"mawk '!s[$0]++' {name}", f"sort -u {name}"), "mawk")
    for name in ("tiny.log", "access.log", "tree/0/*/*"):
        yield Job(f"sum {name}", (f"sha256sum {name}", f"openssl sha256 {name}"), "sha256sum")


JOBS = [*generate_search_jobs(), *generate_format_jobs(), *generate_command_jobs()]


def parse_command_line(line: str) -> list[str]:
    return ["sh", "-c", line] if set(line) & set("<*") else shlex.split(line)


def time_command_line(line: str, directory: Path, timeout_seconds: float) -> Timing:
    return time_fastest_run(
        parse_command_line(line), timeout_seconds, {"LC_ALL": "C.UTF-8"}, 50, 0.5, directory
    )


def compare_job(context: Context, job: Job, directory: Path) -> list[str]:
    actual = time_command_line(f"{context.riddle} {job.arguments}", directory, 60)
    timeout_seconds = 1 + 10 * actual.seconds
    timings = {
        line.split()[0]: time_command_line(line, directory, timeout_seconds) for line in job.peers
    }
    oracle = timings.get(job.oracle_program)
    if actual.output is None or (
        oracle
        and oracle.output is not None
        and sorted(oracle.output.split(b"\n")) != sorted(actual.output.split(b"\n"))
    ):
        raise SystemExit(f"{job.arguments}: Riddle failed, or differs from {job.oracle_program}")
    name, best = min(timings.items(), key=lambda item: item[1].seconds)
    return format_comparison_row(f"`{job.arguments}`", actual, name, best)


def make_common_jobs_table(context: Context) -> str:
    directory = write_inputs(context.cache)
    rows = []
    for job in JOBS:
        rows.append(compare_job(context, job, directory))
        print(*rows[-1], sep="  ", flush=True)
    return format_table(["riddle …", "ms", "best peer, ms", "speed-up"], rows)


def generate_command_rows(context: Context) -> Iterator[CommandRow]:
    directory = write_inputs(context.cache)
    for job in JOBS:
        command_line, _, stdin_name = job.arguments.partition(" < ")
        arguments: list[str | Path] = []
        for word in shlex.split(command_line):
            arguments += sorted(directory.glob(word)) if "*" in word else [word]
        stdin = directory / stdin_name if stdin_name else None
        yield CommandRow(job.arguments, arguments, stdin=stdin, cwd=directory, locale="C.UTF-8")


TABLES = {"everyday": make_common_jobs_table}
COMMAND_ROWS = {"everyday": generate_command_rows}
