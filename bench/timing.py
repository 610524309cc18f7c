"""Measures the elapsed time and the memory of whole processes."""

import os
import select
import shlex
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

PEER_TIMEOUT_SECONDS = 60.0
Command = Sequence[str | Path]


@dataclass(frozen=True)
class Timing:
    seconds: float
    output: bytes | None  # None if the command timed out, or its exit status was above 1


def time_command(
    command: Command,
    timeout_seconds: float,
    env: Mapping[str, str],
    cwd: Path | None = None,
    stdin: Path | None = None,
) -> Timing:
    # The output goes to a file, because the greps stop at the first match if it is /dev/null.
    with tempfile.TemporaryFile() as output, open(stdin or os.devnull, "rb") as input_file:
        start = time.perf_counter()
        process = subprocess.Popen(
            command,
            stdin=input_file,
            stdout=output,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "LC_ALL": "C", **env},
            cwd=cwd,
            start_new_session=True,
        )
        # Popen.wait with a timeout polls, which would add an error of a few milliseconds.
        pidfd = os.pidfd_open(process.pid)
        finished = select.select([pidfd], [], [], timeout_seconds)[0]
        seconds = time.perf_counter() - start
        os.close(pidfd)
        if not finished:
            os.killpg(process.pid, signal.SIGKILL)
        if process.wait() not in (0, 1):
            return Timing(timeout_seconds, None)
        output.seek(0)
        return Timing(seconds, output.read())


def time_fastest_run(
    command: Command,
    timeout_seconds: float = PEER_TIMEOUT_SECONDS,
    env: Mapping[str, str] | None = None,
    max_runs: int = 9,
    time_budget_seconds: float = 1.5,
    cwd: Path | None = None,
) -> Timing:
    """Returns the fastest of `max_runs` runs, or of those that start in `time_budget_seconds`."""
    deadline = time.perf_counter() + time_budget_seconds
    timings = [time_command(command, timeout_seconds, env or {}, cwd)]
    # The first run may have filled the page cache, so a short one is always repeated.
    min_runs = 2 if timings[0].seconds < 1 else 1
    while len(timings) < max_runs and (len(timings) < min_runs or time.perf_counter() < deadline):
        timings.append(time_command(command, timeout_seconds, env or {}, cwd))
    return min(timings, key=lambda timing: (timing.output is None, timing.seconds))


def time_peers(
    commands: Mapping[str, Command],
    timeout_seconds: float = PEER_TIMEOUT_SECONDS,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
) -> dict[str, Timing]:
    """Returns the timings by name, the fastest first. A peer is stopped once it cannot be that."""
    timings = {}
    for name, command in commands.items():
        timings[name] = time_fastest_run(
            command, timeout_seconds, env, time_budget_seconds=1, cwd=cwd
        )
        # The margin lets a peer finish whose first run is slower than its others.
        timeout_seconds = min(timeout_seconds, timings[name].seconds + 1)
    return dict(sorted(timings.items(), key=lambda item: (item[1].output is None, item[1].seconds)))


def measure_peak_memory(command: Command) -> int:
    """Returns the maximum resident set size of `command`, in bytes."""
    # A direct child of this process would count the pages that it had before exec.
    result = subprocess.run(["time", "-qf", "%M", *command], capture_output=True, check=False)
    return 1024 * int(result.stderr.split()[-1])


def redirect_stdin(command: Command, path: Path) -> Command:
    return ["sh", "-c", f"exec {shlex.join(map(str, command))} < {shlex.quote(str(path))}"]
