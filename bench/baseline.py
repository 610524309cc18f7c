"""Times two builds of Riddle in turns, to find regressions."""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from timing import PEER_TIMEOUT_SECONDS, Command, Timing, time_command

# An argument that stands for a list which each build compiles for itself, in its own format.
COMPILED_LIST = "COMPILED_LIST"
MAX_SLOWDOWN = 1.03
ROUND_SECONDS = 0.7
MIN_PAIRS_PER_ROUND = 2
MAX_ROUNDS = 4


@dataclass(frozen=True)
class CommandRow:
    label: str
    arguments: Command  # of `riddle`
    build_arguments: Command = ()  # of the `riddle build` that makes COMPILED_LIST
    stdin: Path | None = None
    cwd: Path | None = None
    locale: str = "C"


@dataclass
class Samples:
    """The runs of one build. Runs with the same index in two builds are adjacent in time."""

    command: Command
    seconds: list[float]


def prepare_command(row: CommandRow, riddle: Path, compiled_path: Path) -> Command:
    if row.build_arguments:
        build: Command = [riddle, "build", *row.build_arguments, "-o", compiled_path]
        subprocess.run(build, stderr=subprocess.DEVNULL, check=False)  # The row reports a failure.
    return [riddle, *(compiled_path if word == COMPILED_LIST else word for word in row.arguments)]


def time_row(row: CommandRow, command: Command) -> Timing:
    return time_command(command, PEER_TIMEOUT_SECONDS, {"LC_ALL": row.locale}, row.cwd, row.stdin)


def run_round(row: CommandRow, builds: list[Samples]) -> None:
    deadline = time.perf_counter() + ROUND_SECONDS
    pair_count = 0
    while pair_count < MIN_PAIRS_PER_ROUND or time.perf_counter() < deadline:
        # The order alternates, because the second command of a pair finds warmer caches.
        for build in builds[:: -1 if pair_count % 2 else 1]:
            build.seconds.append(time_row(row, build.command).seconds)
        pair_count += 1


def compute_slowdown(baseline: Samples, current: Samples) -> float:
    """Returns the median ratio of adjacent runs, which cancels slow changes in machine load."""
    pairs = zip(baseline.seconds, current.seconds, strict=True)
    return statistics.median(new / old for old, new in pairs)


def compare_row(row: CommandRow, baseline_path: Path, current_path: Path) -> bool:
    """Prints the row. Returns false if the current build fails, or is slower than MAX_SLOWDOWN."""
    with tempfile.TemporaryDirectory() as directory:
        baseline, current = (
            Samples(prepare_command(row, riddle, Path(directory, name)), [])
            for riddle, name in [(baseline_path, "baseline"), (current_path, "current")]
        )
        expected, actual = (time_row(row, build.command).output for build in (baseline, current))
        if expected is None or actual is None:
            cause = "FAILED" if actual is None else "skipped: the baseline fails"
            print(f"| `{row.label}` | | | | {cause} |", flush=True)
            return actual is not None
        # A row that seems slower gets more samples, so that noise is not reported as a regression.
        for _ in range(MAX_ROUNDS):
            run_round(row, [baseline, current])
            slowdown = compute_slowdown(baseline, current)
            if slowdown <= MAX_SLOWDOWN:
                break
    notes = ["SLOWER"] if slowdown > MAX_SLOWDOWN else []
    if actual != expected and sorted(actual.split(b"\n")) != sorted(expected.split(b"\n")):
        notes.append("output differs")
    cells = [f"{statistics.median(build.seconds) * 1000:,.2f}" for build in (baseline, current)]
    cells += [f"{slowdown - 1:+.1%}", ", ".join(notes)]
    print(f"| `{row.label}` | {' | '.join(cells)} |", flush=True)
    return slowdown <= MAX_SLOWDOWN


def compare_builds(rows: Iterable[CommandRow], baseline_path: Path, current_path: Path) -> int:
    """Prints a table of median times, and returns the number of regressions."""
    print("| row | baseline, ms | this build, ms | change | |\n| --- | --- | --- | --- | --- |")
    return sum(not compare_row(row, baseline_path, current_path) for row in rows)
