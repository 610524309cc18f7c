"""`riddle grep -c` against the fastest peer, and the library's scan against Hyperscan's."""

import subprocess
from collections.abc import Iterator
from statistics import geometric_mean

import chart
from baseline import CommandRow
from context import DOCS_DIRECTORY, Context, Workload, check_agreement
from formatting import (
    Comparison,
    format_milliseconds,
    format_ratio,
    format_table,
)
from timing import (
    PEER_TIMEOUT_SECONDS,
    Command,
    time_fastest_run,
    time_peers,
)

# Most lines of this workload match, so it measures confirmation and not filtering.
EXCLUDED_FROM_MEANS = "words"


def make_peer_commands(context: Context, workload: Workload) -> dict[str, Command]:
    arguments: Command = ["-c", "-F", "-f", workload.entries, workload.data]
    return {
        "ripgrep": ["rg", "--no-config", "-j1", *arguments],
        "GNU grep": ["grep", *arguments],
        "ugrep": ["ugrep", "-J1", *arguments],
        "Hyperscan": [context.build / "bench_scan", "lines", workload.entries, workload.data],
    }


def compare_with_peers(context: Context, workload: Workload, peer_names: list[str]) -> Comparison:
    riddle = time_fastest_run(
        context.make_grep_command("-c", "-f", workload.entries, workload.data)
    )
    commands = make_peer_commands(context, workload)
    peers = time_peers({name: commands[name] for name in peer_names})
    for name, peer in peers.items():
        check_agreement(f"{workload.entries}, {name}", riddle.output, peer.output)
    for name, peer in peers.items():
        if peer.output is not None:
            return Comparison(riddle.seconds, peer.seconds, name)
    return Comparison(riddle.seconds, PEER_TIMEOUT_SECONDS, "all stopped")


def run_comparisons(context: Context) -> dict[int, dict[str, Comparison]]:
    comparisons: dict[int, dict[str, Comparison]] = {count: {} for count in context.entry_counts}
    for name in context.workload_names:
        previous_fastest = ""
        for count in context.entry_counts:
            workload = context.get_workload(name, count)
            all_peers = make_peer_commands(context, workload)
            # The likely winner runs first, so that the others are stopped early.
            peer_names = sorted(all_peers, key=previous_fastest.__ne__)
            if count <= 10:
                peer_names = ["ripgrep"]
            result = compare_with_peers(context, workload, [] if context.skip_peers else peer_names)
            comparisons[count][name], previous_fastest = result, result.peer_name
            print(f"{name}, {count:,} entries: {format_comparison(context, result)}", flush=True)
    return comparisons


def format_comparison(context: Context, result: Comparison) -> str:
    if context.skip_peers:
        return format_milliseconds(result.riddle)
    return (
        f"**{format_ratio(result.speed_up)}** {format_milliseconds(result.riddle)} / "
        f"{format_milliseconds(result.peer)} {result.peer_name}"
    )


def format_geometric_mean(ratios: dict[str, float]) -> str:
    counted = [ratio for name, ratio in ratios.items() if name != EXCLUDED_FROM_MEANS]
    return f"**{format_ratio(geometric_mean(counted))}**" if counted else ""


def format_comparison_table(context: Context, comparisons: dict[int, dict[str, Comparison]]) -> str:
    rows = [
        [name, *(format_comparison(context, by_name[name]) for by_name in comparisons.values())]
        for name in context.workload_names
    ]
    if not context.skip_peers:
        ratios = (
            {name: r.speed_up for name, r in by_name.items()} for by_name in comparisons.values()
        )
        rows.append(["geometric mean", *map(format_geometric_mean, ratios)])
    return format_table(["entries", *(f"{count:,}" for count in comparisons)], rows)


def make_scan_table(context: Context) -> str:
    columns = []
    trials = [(count, "both") for count in context.entry_counts if count in (1_000, 100_000)]
    trials += [(1_000, size) for size in ("100", "1500") if 1_000 in context.entry_counts]
    for count, step in trials:
        cells, ratios = [], {}
        for name in context.workload_names:
            workload = context.get_workload(name, count)
            command: Command = [context.build / "bench_scan", step, workload.entries, workload.data]
            riddle_count, riddle_result, peer_count, peer_result = subprocess.check_output(
                command
            ).split()
            check_agreement(f"{workload.entries}, Hyperscan's scan", riddle_count, peer_count)
            megabytes = workload.data.stat().st_size / 1e6
            ratios[name] = float(peer_result) / float(riddle_result)
            cells.append(
                f"**{format_ratio(ratios[name])}** {megabytes / float(riddle_result):,.0f} / "
                f"{megabytes / float(peer_result):,.0f}"
            )
        columns.append([*cells, format_geometric_mean(ratios)])
    rows = [
        list(row) for row in zip([*context.workload_names, "geometric mean"], *columns, strict=True)
    ]
    names = [f"{count:,}" + f", {step} B a call" * step.isdigit() for count, step in trials]
    return format_table(["entries", *names], rows)


def make_peer_table(context: Context) -> str:
    comparisons = run_comparisons(context)
    if context.update_docs:
        count = max(comparisons)
        (DOCS_DIRECTORY / "performance.svg").write_text(chart.draw_chart(count, comparisons[count]))
    return format_comparison_table(context, comparisons)


def generate_command_rows(context: Context) -> Iterator[CommandRow]:
    for count in context.entry_counts:
        for name in context.workload_names:
            workload = context.get_workload(name, count)
            arguments: Command = ["grep", "-j1", "-c", "-f", workload.entries, workload.data]
            yield CommandRow(f"{name}, {count:,} entries", arguments)


TABLES = {"peers": make_peer_table, "scan": make_scan_table}
COMMAND_ROWS = {"peers": generate_command_rows}
