"""`riddle report` beside `riddle grep --tally`, and `riddle diff` beside sort and comm."""

import subprocess

from context import Context
from formatting import format_comparison_row, format_table
from timing import time_fastest_run

DIFF_ENTRY_COUNT = 10_000_000
# A hundredth of the entries are removed, and as many are added.
CHANGE_SCRIPT = (
    '{ tail -n +100001 "$1"; head -c 1600000 /dev/urandom | basenc --base16 -w32; } >"$2"'
)
COMM_SCRIPT = 'comm -3 <(sort -u --parallel=1 "$1") <(sort -u --parallel=1 "$2")'


def compare_report(context: Context, workload_name: str, kind: str, entry_count: int) -> list[str]:
    workload = context.get_workload(workload_name, entry_count)
    arguments = ["-j1", f"--kind={kind}", "-f", str(workload.entries), str(workload.data)]
    report = time_fastest_run([context.riddle, "report", *arguments], time_budget_seconds=1)
    tally = time_fastest_run([context.riddle, "grep", "--tally", *arguments], time_budget_seconds=1)
    label = f"`report`, {entry_count:,} {workload_name}"
    return format_comparison_row(label, report, "`grep --tally`", tally)


def compare_diff(context: Context) -> list[str]:
    old, new = context.get_digest_list(DIFF_ENTRY_COUNT), context.cache / "digests-changed.list"
    subprocess.run(["sh", "-c", CHANGE_SCRIPT, "sh", old, new], check=True)
    old_compiled = context.compile_list(old).replace(context.cache / "previous.riddle")
    riddle = time_fastest_run([context.riddle, "diff", old_compiled, context.compile_list(new)])
    peer = time_fastest_run(["bash", "-c", COMM_SCRIPT, "bash", old, new])
    if riddle.output is None or peer.output is None:
        raise SystemExit("diff: Riddle or comm failed")
    if sorted(line[1:] for line in riddle.output.split()) != sorted(peer.output.split()):
        raise SystemExit("diff: Riddle's result differs from comm's")
    return format_comparison_row("`diff`, compiled lists of 10M", riddle, "`sort` and `comm`", peer)


def make_reports_table(context: Context) -> str:
    rows = [
        compare_report(context, workload_name, kind, entry_count)
        for workload_name, kind in [("domains", "domain"), ("ips", "ip")]
        for entry_count in [1_000, 1_000_000]
    ]
    return format_table(
        ["job", "Riddle, ms", "peer, ms", "speed-up"], [*rows, compare_diff(context)]
    )


TABLES = {"reports": make_reports_table}
