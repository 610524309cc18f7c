"""Times the Spark job beside one process. `./dev bench-spark` gives it a local cluster."""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path

from context import Context
from formatting import format_table
from timing import (
    Command,
    Timing,
    time_command,
)

ROOT = Path(__file__).resolve().parent.parent
ENTRY_COUNT = 1_000_000
TIMEOUT_SECONDS = 1800


def time_successful_command(command: Command) -> Timing:
    timing = time_command(command, TIMEOUT_SECONDS, {"LC_ALL": "C.UTF-8"})
    if timing.output is None:
        raise SystemExit(f"command failed: {' '.join(map(str, command))}")
    return timing


def compare_with_one_process(compiled: Path, files: list[Path], runs: int) -> tuple[float, float]:
    """Returns the fastest times of one process and of the job, whose outputs must be equal."""
    out = compiled.with_name("out")
    job = ROOT / "examples/spark/riddle_grep.py"
    single_process, on_spark = [], []
    for _ in range(runs):
        single_process.append(
            time_successful_command(["riddle", "grep", "-ah", "-j2", "-f", compiled, *files])
        )
        on_spark.append(
            time_successful_command(["spark-submit", job, "-f", compiled, "--output", out, *files])
        )
        if (
            b"".join(part.read_bytes() for part in sorted(out.glob("part-*")))
            != single_process[-1].output
        ):
            raise SystemExit("the job and one process disagree")
        shutil.rmtree(out)
    return min(run.seconds for run in single_process), min(run.seconds for run in on_spark)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench-spark", description=__doc__)
    parser.add_argument("--cache", type=Path, required=True, help="directory of generated inputs")
    parser.add_argument("--copies", type=int, default=64, help="times to read a file of 512 MB")
    parser.add_argument("--runs", type=int, default=3, help="report the fastest of RUNS runs")
    args = parser.parse_args()
    workload = Context(ROOT / "build/release", args.cache).get_workload("domains", ENTRY_COUNT)
    with tempfile.TemporaryDirectory(dir=args.cache) as directory:
        compiled, line, large = (Path(directory, name) for name in ("list.riddle", "line", "large"))
        subprocess.run(["riddle", "build", workload.entries, "-o", compiled], check=True)
        line.write_bytes(b"one line\n")
        # The file is larger than one task's input, so that the job splits it.
        large.write_bytes(workload.data.read_bytes() * 4)
        gigabytes = large.stat().st_size * args.copies / 1e9
        start = compare_with_one_process(compiled, [line], args.runs)
        total_seconds = compare_with_one_process(compiled, [large] * args.copies, args.runs)
    rows = [
        [name, f"{first:.2f} s", f"{total:.1f} s", f"{gigabytes / (total - first):.2f} GB/s"]
        for name, first, total in zip(("one process", "Spark"), start, total_seconds, strict=True)
    ]
    print(
        format_table(["two cores", "one line", f"{gigabytes:.0f} GB", "after start-up"], rows),
        end="",
    )


if __name__ == "__main__":
    main()
