"""Riddle against itself: options, kernels, threads, start-up, and lists of up to 100 million."""

import shlex
import subprocess
from collections.abc import Iterator

from baseline import CommandRow
from context import Context, Workload
from formatting import format_milliseconds, format_ratio, format_table
from timing import (
    Command,
    measure_peak_memory,
    time_fastest_run,
)

UTF8 = {"LC_ALL": "C.UTF-8"}
MEGABYTE = 1 << 20


def has_avx512(context: Context) -> bool:
    return b"avx512" in subprocess.check_output([context.riddle, "--version"])


def time_options(context: Context, workload: Workload) -> list[str]:
    search: Command = ["-f", workload.entries, workload.data]
    plain = time_fastest_run(context.make_grep_command("-c", *search)).seconds
    timings = [
        time_fastest_run(context.make_grep_command(option, *search))
        for option in ["-cx", "-cv", "-n", "-o"]
    ]
    for option in ["-ci", "-cw"]:
        timings += [
            time_fastest_run(context.make_grep_command(option, *search), env=env)
            for env in (None, UTF8)
        ]
    reader = shlex.join(map(str, context.make_grep_command("-c", "-f", workload.entries)))
    timings.append(
        time_fastest_run(["sh", "-c", f"cat {shlex.quote(str(workload.data))} | {reader}"])
    )
    if has_avx512(context):
        timings.append(
            time_fastest_run(
                context.make_grep_command("-c", *search), env={"RIDDLE_KERNEL": "avx2"}
            )
        )
    return [format_milliseconds(plain), *(f"{timing.seconds / plain:.2f}" for timing in timings)]


def make_option_table(context: Context) -> str:
    header = ["", "-c, ms", "-x", "-v", "-n", "-o", "-i", "UTF-8", "-w", "UTF-8", "pipe"]
    header += ["AVX2"] * has_avx512(context)
    rows = [
        [f"{name}, {count:,}", *time_options(context, context.get_workload(name, count))]
        for count in context.entry_counts
        if count in (1_000, 1_000_000)
        for name in context.workload_names
        if name != "words"  # most lines match, so output would dominate
    ]
    return format_table(header, rows)


def make_thread_table(context: Context) -> str:
    rows = []
    large = context.cache / "large.data"
    for name in context.workload_names:
        workload = context.get_workload(name, max(context.entry_counts))
        with large.open("wb") as out:
            out.writelines([workload.data.read_bytes()] * 8)
        one, two = (
            time_fastest_run(
                context.make_grep_command("-c", "-f", workload.entries, large, threads=threads)
            ).seconds
            for threads in (1, 2)
        )
        rows.append(
            [name, format_milliseconds(one), format_milliseconds(two), format_ratio(one / two)]
        )
    large.unlink()
    return format_table(["", "one thread, ms", "two threads, ms", "speed-up"], rows)


def make_start_up_table(context: Context) -> str:
    commands: dict[str, Command] = {
        "Riddle": [context.riddle, "grep"],
        "ripgrep": ["rg", "--no-config", "-F"],
        "GNU grep": ["grep", "-F"],
    }
    seconds = [
        time_fastest_run([*start, "def", __file__], max_runs=300).seconds
        for start in commands.values()
    ]
    return format_table(list(commands), [[f"{elapsed * 1000:.2f} ms" for elapsed in seconds]])


def make_scale_table(context: Context) -> str:
    lists = {f"MD5, {count:,}": context.get_digest_list(count) for count in (10**6, 10**7, 10**8)}
    for name in context.workload_names:
        lists[name] = context.get_workload(name, max(context.entry_counts)).entries
    data = context.get_workload("sha256", 1).data
    rows = []
    for name, path in lists.items():
        count = int(subprocess.check_output(["wc", "-l", path]).split()[0])
        one, two = (
            time_fastest_run(
                context.make_grep_command("-c", "-f", path, "/dev/null", threads=threads),
                time_budget_seconds=5,
            ).seconds
            for threads in (1, 2)
        )
        peak = measure_peak_memory(context.make_grep_command("-c", "-f", path, data))
        bound = path.stat().st_size + 32 * count + 32 * MEGABYTE
        per_entry = [f"{seconds / count * 1e9:.0f}" for seconds in (one, two)]
        rows.append([name, *per_entry, f"{peak / MEGABYTE:,.0f}", f"{bound / MEGABYTE:,.0f}"])
    return format_table(
        ["list", "build, ns an entry", "on two threads", "peak, MiB", "bound, MiB"], rows
    )


def generate_start_up_rows(context: Context) -> Iterator[CommandRow]:
    yield CommandRow("start-up", ["grep", "def", __file__])


TABLES = {
    "options": make_option_table,
    "threads": make_thread_table,
    "start-up": make_start_up_table,
    "scale": make_scale_table,
}
COMMAND_ROWS = {"start-up": generate_start_up_rows}
