"""The map, the filter, the string hash and `riddle uniq`, beside their peers."""

import json
import os
import random
import subprocess
import tempfile
from pathlib import Path
from statistics import geometric_mean

import workloads
from context import Context
from formatting import format_milliseconds, format_ratio, format_table
from timing import Command, Timing, time_fastest_run

Measurements = dict[str, float]
HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
MAP_COUNTS = [1_000, 100_000, 1_000_000, 20_000_000]
OPERATIONS = ["insert", "hit", "miss", "erase"]
FAMILY_CALLS = {
    "one key": ["division", "multiplication", "mid_square", "matrix"],
    "8 and 65,536 keys": ["matrix_many", "spread_measure"],
    "8 and 65,536 bytes": [
        "radix",
        "dot",
        "dot_draw",
        "rolling_hash",
        "rolling_prefixes",
        "rolling_slide",
        "rolling_power",
    ],
    "8 and 64 rows": ["matrix_draw"],
    "48 and about 2^32": ["prime_from"],
    "8 and 65,536 keys a bucket": ["spread_expected"],
}


def run_benchmark(
    program: Path, *arguments: object, env: dict[str, str] | None = None
) -> Measurements:
    command = [str(part) for part in (program, *arguments)]
    measurements: Measurements = json.loads(
        subprocess.check_output(command, env=os.environ | (env or {}))
    )
    return measurements


def format_comparison(riddle_result: float, peer_result: float) -> str:
    return (
        f"**{format_ratio(peer_result / riddle_result)}** {riddle_result:,.1f} / {peer_result:,.1f}"
    )


def merge_minimums(runs: list[Measurements]) -> Measurements:
    return {name: min(run[name] for run in runs) for name in runs[0]}


def make_map_table(context: Context) -> str:
    program = context.build / "bench_map"
    rows, large, ratios = [], [], []
    for keys in ["integer", "string"]:
        for count in MAP_COUNTS:
            arguments = [keys, count, *(["worst"] if count == MAP_COUNTS[-1] else [])]
            riddle_result = run_benchmark(program, "riddle", *arguments)
            peer = merge_minimums(
                [run_benchmark(program, name, *arguments) for name in ["boost", "absl"]]
            )
            ratios += [peer[name] / riddle_result[name] for name in OPERATIONS]
            row = [
                f"{keys}, {count:,}",
                *(format_comparison(riddle_result[name], peer[name]) for name in OPERATIONS),
            ]
            row += [
                format_comparison(riddle_result[f"batched {name}"], peer[name])
                for name in OPERATIONS[:2]
            ]
            rows.append(row)
        tuned = run_benchmark(program, "boost", keys, count, env=HUGE_PAGES)
        large.append(
            [
                f"{keys}, {count:,}",
                format_comparison(riddle_result["bytes"], peer["bytes"]),
                format_comparison(riddle_result["worst"] / 1e6, peer["worst"] / 1e6),
                *(
                    format_comparison(riddle_result[f"batched {name}"], tuned[name])
                    for name in OPERATIONS[:2]
                ),
            ]
        )
    header = ["", "peak bytes a key", "worst insert, ms"]
    header += [f"batched {name}, if boost has huge pages" for name in OPERATIONS[:2]]
    return (
        format_table(["keys", *OPERATIONS, "batched insert", "batched hit"], rows)
        + "\nGeometric mean of the single operations: "
        f"**{format_ratio(geometric_mean(ratios))}**.\n\n" + format_table(header, large)
    )


def make_filter_table(context: Context) -> str:
    program = context.build / "bench_bloom"
    rows = []
    for count in [1_000_000, 100_000_000]:
        for rate in [0.01, 0.001]:
            riddle_result, libbloom, boost = (
                run_benchmark(program, name, count, rate)
                for name in ["riddle", "libbloom", "boost"]
            )
            for name in ["add", "query"]:
                batched = riddle_result[f"batched {name}"]
                row = [
                    f"{count:,} at {rate:.1%}, {name}",
                    format_comparison(riddle_result[name], libbloom[name]),
                ]
                row += [
                    format_comparison(batched, libbloom[name]),
                    format_comparison(batched, boost[f"batched {name}"]),
                ]
                rows.append([*row, f"{riddle_result['bits']:.2f}", f"{riddle_result['rate']:.4%}"])
    largest = run_benchmark(program, "rate", 400_000_000, 0.001)
    header = [
        "",
        "single / libbloom",
        "batched / libbloom",
        "batched / boost",
        "bits a key",
        "rate",
    ]
    return format_table(header, rows) + (
        f"\nWith 400 million keys, in {largest['bits'] * 0.4:.1f} billion bits, a filter for 0.1% "
        f"gives {largest['rate']:.4%}.\n"
    )


def make_families_table(context: Context) -> str:
    measurements = run_benchmark(context.build / "bench_families")

    def format_cell(name: str) -> str:
        if f"{name} plain" in measurements:
            return format_comparison(measurements[name], measurements[f"{name} plain"])
        return f"{measurements[name]:,.1f}" if name in measurements else ""

    rows = [
        [f"`{call}`", inputs, format_cell(f"{call} small"), format_cell(f"{call} large")]
        for inputs, calls in FAMILY_CALLS.items()
        for call in calls
    ]
    return format_table(["call, against a plain loop", "inputs", "small", "large"], rows)


def make_hash_table(context: Context) -> str:
    sizes = [8, 16, 24, 32, 64, 256, 1024, 65536]
    runs = [run_benchmark(context.build / "bench_hash", size) for size in sizes]
    row = [format_comparison(run["riddle"], run["xxh3"]) for run in runs]
    return (
        format_table([f"{size:,} B" for size in sizes], [row]) + "\n" + make_families_table(context)
    )


def write_duplicate_lines(context: Context, kind: str, distinct_count: int) -> Path:
    path = context.cache / f"uniq-{kind}-{distinct_count}.data"
    if not path.exists():
        make, generator = workloads.KINDS[kind][0], workloads.ValueGenerator(1)
        values = [make(generator) for _ in range(distinct_count)]
        values += random.Random(1).choices(values, k=10_000_000 - distinct_count)
        random.Random(2).shuffle(values)
        path.write_text("\n".join(values) + "\n")
    return path


def measure_time_and_memory(command: Command) -> tuple[Timing, float]:
    """Takes the timing and the peak in MiB from the same runs, since a peer needs seconds."""
    with tempfile.NamedTemporaryFile("r") as report:
        timing = time_fastest_run(["time", "-qf", "%M", "-o", report.name, *command])
        if timing.output is None:
            raise SystemExit(f"{command}: failed or timed out")
        return timing, int(report.read()) / 1024


def make_uniq_table(context: Context) -> str:
    rows = []
    for kind, distinct_count in [("ips", 100_000), ("domains", 3_000_000), ("sha256", 10_000_000)]:
        path = write_duplicate_lines(context, kind, distinct_count)
        commands: list[Command] = [
            [context.riddle, "uniq", path],
            [context.riddle, "uniq", "--approx", "0.1%", path],
            ["env", "LC_ALL=C", "sort", "-u", path],
            ["mawk", "!s[$0]++", path],
        ]
        results = [measure_time_and_memory(command) for command in commands]
        timings = [timing for timing, _ in results]
        exact = {len(timing.output or b"") for timing in [timings[0], *timings[2:]]}
        if len(exact) != 1:
            raise SystemExit(f"{path}: the outputs differ in size")
        peer = min([2, 3], key=lambda index: timings[index].seconds)
        row = [
            f"{kind}, {distinct_count:,} distinct",
            format_ratio(timings[peer].seconds / timings[0].seconds),
        ]
        row += [
            f"{format_milliseconds(timing.seconds)} ms, {peak:,.0f} MiB" for timing, peak in results
        ]
        rows.append(row)
    return format_table(["", "speed-up", "riddle uniq", "--approx 0.1%", "sort -u", "mawk"], rows)


TABLES = {
    "map": make_map_table,
    "filter": make_filter_table,
    "hash": make_hash_table,
    "uniq": make_uniq_table,
}
